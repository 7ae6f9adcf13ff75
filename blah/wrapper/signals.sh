# shellcheck shell=sh disable=SC2034,SC2154 # script.ts joins these files, which share their variables.
#
# Signals. When the end is near, the job's programs get TERM and time to checkpoint, and their output is returned.

crema_interrupted='' crema_child='' crema_helpers='' crema_is_stopped='' crema_is_running='' crema_was_told=''
# In the environment of the job's programs, so that they are found even when their parent has died.
crema_mark=$crema_tag:$$:

crema_add_pid() {
  case "$crema_pids " in *" $1 "*) ;; *) crema_pids="$crema_pids $1" ;; esac
}

crema_add_tree() {
  crema_add_pid "$1"
  for crema_list in /proc/"$1"/task/*/children; do
    crema_children=''
    read -r crema_children <"$crema_list"
    for crema_each in $crema_children; do crema_add_tree "$crema_each"; done
  done
} 2>/dev/null

# Adds the processes whose mark starts with $1, and their descendants. With -F, BusyBox's grep would read only the first
# variable.
crema_add_marked() {
  # shellcheck disable=SC2013 # These names hold no blanks.
  for crema_marked in $(grep -ls "CREMA_MARK=$1" /proc/[0-9]*/environ); do
    crema_marked=${crema_marked#/proc/}
    crema_marked=${crema_marked%/*}
    case "$crema_pids " in *" $crema_marked "*) ;; *) crema_add_tree "$crema_marked" ;; esac
  done
}

# Sets $crema_pids to the processes of the job's programs, and fails if there are none.
crema_find_programs() {
  crema_pids=''
  [ -z "$crema_child" ] || crema_add_tree "$crema_child"
  crema_add_marked "$crema_mark"
  [ -n "$crema_pids" ]
}

crema_signal_programs() {
  # shellcheck disable=SC2086
  [ -n "$crema_is_running" ] && crema_find_programs && kill -s "$1" $crema_pids 2>/dev/null
}

# Once only: to many programs a second TERM means "do not bother to checkpoint".
crema_tell_programs() {
  [ -n "$crema_was_told" ] || crema_signal_programs TERM
  crema_was_told=yes
}

# crema_interrupt OUTCOME [HAVE-THEY-HEARD]
crema_interrupt() {
  crema_woken=yes
  if [ -z "$crema_interrupted" ] && [ -n "$crema_is_running" ]; then
    # KILL may come before the programs have ended. Then this is what there is to return.
    (sleep 1 && crema_snapshot) >/dev/null 2>&1 &
    crema_helpers="$crema_helpers $!"
  fi
  crema_interrupted=${crema_interrupted:-$1} crema_was_told=${crema_was_told:-${2:-}}
  crema_tell_programs
}

crema_on_alarm() {
  crema_woken=yes
  if [ -n "${crema_rang:-}" ]; then crema_signal_programs KILL; else crema_interrupt timed-out; fi
  crema_rang=yes
}

# Slurm lets an owner stop only this script's process group, which timeout and mpirun leave. So the CE sends
# URG first, which does nothing to other programs, and this stops the rest.
crema_on_urgent() {
  crema_woken=yes crema_is_stopped=yes
  # The second round stops a process that was forked during the first.
  crema_signal_programs STOP
  crema_signal_programs STOP
}

crema_on_continue() {
  crema_woken=yes
  [ -z "$crema_is_stopped" ] || crema_signal_programs CONT
  crema_is_stopped=''
}

crema_catch_signals() {
  trap 'crema_interrupt interrupted "$crema_signals_all"' TERM
  trap 'crema_interrupt interrupted' HUP INT XCPU
  trap 'crema_woken=yes' USR1 USR2
  trap crema_on_alarm ALRM
  trap crema_on_urgent URG
  trap crema_on_continue CONT
  for crema_each in $crema_end_signals; do trap 'crema_interrupt interrupted' "$crema_each"; done
  for crema_each in $crema_ignored_signals; do trap '' "$crema_each"; done
}

# In short steps, so that time spent suspended does not count, as it does not for most batch systems.
crema_sleep() {
  crema_left=$1
  while [ "$crema_left" -gt 20 ]; do
    sleep 20 && kill -0 $$ || return
    crema_left=$((crema_left - 20))
  done
  sleep "$crema_left"
}

crema_start_timer() {
  [ -n "$crema_term_after" ] || return 0
  (
    trap '' USR1 USR2
    crema_sleep "$crema_term_after" && kill -s ALRM $$ && crema_sleep "$crema_kill_after" && kill -s ALRM $$
  ) 2>/dev/null &
  crema_helpers="$crema_helpers $!"
}

crema_stop_helpers() {
  crema_pids=''
  for crema_helper in $crema_helpers; do
    ! kill -0 "$crema_helper" || crema_add_tree "$crema_helper"
  done
  # shellcheck disable=SC2086
  [ -z "$crema_pids" ] || { kill -s KILL $crema_pids; wait $crema_helpers; }
  crema_helpers=''
} 2>/dev/null

# A batch system signals one process after another, so its TERM may end the child before it reaches this script.
crema_expect_term() {
  crema_left=20
  while [ -z "$crema_interrupted" ] && [ "$crema_left" -gt 0 ]; do
    sleep 0.1 2>/dev/null
    crema_left=$((crema_left - 1))
  done
}

# Waits for $crema_child, and leaves its exit status in $crema_status. A shell handles signals only while it waits so.
crema_await() {
  [ -z "$crema_interrupted" ] || crema_signal_programs TERM
  while crema_woken=''; do
    wait "$crema_child"
    crema_status=$?
    if [ "$crema_status" -le 128 ] || [ -z "$crema_woken" ]; then break; fi
  done
  crema_child=''
  [ "$crema_status" != 143 ] || [ -z "$crema_signals_all" ] || crema_expect_term
  # A script dies of TERM at once, while the program that it started is still writing its checkpoint.
  while [ -n "$crema_interrupted" ] && crema_find_programs; do sleep 0.2 2>/dev/null || sleep 1; done
}
