# shellcheck shell=sh disable=SC2015,SC2034,SC2154 # container.ts joins these files, which share their variables.
#
# The first process in the container: `entry NOTE`. It needs only a POSIX sh. The job's Environment and Arguments are
# expanded here, so they see the image's files and variables.

crema_note=$1 crema_was_told=''

# Only what is in a process's environment when it starts can be seen from outside.
if [ "${CREMA_MARK:-}" != "${crema_mark}in:${1##*/}" ]; then
  export CREMA_MARK="${crema_mark}in:${1##*/}"
  exec /bin/sh "$0" "$@"
fi

crema_give_up() {
  printf '%s\n' "$1" >"$crema_box/problem"
  exit 1
}

crema_expand() {
  crema_value=$(eval "command -p cat <<CREMA_END_OF_TEXT$crema_nl$1.${crema_nl}CREMA_END_OF_TEXT") || return
  crema_value=${crema_value%.}
}

# crema_set NUMBER NAME TEXT: expands the text for the first of the job's programs, and keeps the value for the others.
crema_set() {
  if [ -f "$crema_box/value.$1" ]; then
    crema_value=$(command -p cat "$crema_box/value.$1") && crema_value=${crema_value%.}
  else
    crema_expand "$3" || crema_give_up "the value of $2 in Environment is not valid shell text"
    [ -n "$crema_is_rank" ] || printf %s. "$crema_value" >"$crema_box/value.$1"
  fi
  export "$2=$crema_value"
}

crema_locate() {
  case $1 in
    \$*) crema_expand "$1" ;;
    /*) crema_value=$1 ;;
    *) crema_value=./$1 ;;
  esac
}

# Many images have no bash, and sh would say that the script itself was not found. The wrapper tells of a CR.
crema_check_interpreter() {
  read -r crema_first crema_second _ <"$1" 2>/dev/null
  case $crema_first in '#!') ;; '#!'*) crema_second=${crema_first#??} ;; *) return 0 ;; esac
  case $crema_second in '' | *[![:print:]]*) return 0 ;; esac
  [ -x "$crema_second" ] || crema_give_up "$crema_attribute $crema_program needs $crema_second, which is not in the container"
}

crema_execute() {
  # shellcheck disable=SC1090,SC1091
  . "$crema_note" && crema_confine && export HOME="$crema_work" && . "$crema_box/environment" && crema_confine || exit
  export CREMA_MARK="${crema_mark}in:$$:"
  if [ -n "$crema_stdin" ]; then
    crema_locate "$crema_stdin" && [ -r "$crema_value" ] || crema_give_up "StdInput $crema_stdin cannot be read"
    exec <"$crema_value"
  fi
  crema_locate "$crema_program"
  [ -f "$crema_value" ] && [ -x "$crema_value" ] ||
    crema_give_up "$crema_attribute $crema_program is missing or not executable in the container"
  case $crema_value in ./*) crema_check_interpreter "$crema_value" ;; esac
  exec /bin/sh -c "trap : USR1 USR2; trap exit HUP INT TERM XCPU; \"\$0\" $crema_arguments" "$crema_value"
}

# Sets $crema_pids to the processes of the job's programs, and fails if there are none.
crema_find_programs() {
  crema_pids=''
  # shellcheck disable=SC2013 # These names hold no blanks.
  for crema_each in $(grep -ls "CREMA_MARK=${crema_mark}in:$$:" /proc/[0-9]*/environ); do
    crema_each=${crema_each#/proc/}
    crema_add_tree "${crema_each%/*}"
  done
  [ -n "$crema_pids" ]
} 2>/dev/null

crema_add_tree() {
  case "$crema_pids " in *" $1 "*) return ;; esac
  crema_pids="$crema_pids $1"
  for crema_list in /proc/"$1"/task/*/children; do
    crema_children=''
    read -r crema_children <"$crema_list"
    for crema_child in $crema_children; do crema_add_tree "$crema_child"; done
  done
}

# shellcheck disable=SC2086
crema_signal() { crema_find_programs && kill -s "$1" $crema_pids; }

# Podman and Docker start a container where the batch system may not find it. So it is stopped, continued and killed
# from within, as the wrapper is, and tells the wrapper whether the batch system's TERM has reached it.
# /.crema-wrapper is the wrapper's /proc/PID/stat.
crema_follow_wrapper() {
  trap 'true >"$crema_box/told"' TERM
  trap '' HUP INT USR1 USR2 XCPU
  crema_was=''
  while read -r crema_state </.crema-wrapper; do
    case ${crema_state##*) } in
      Z*) break ;;
      T*) crema_was=stopped && crema_signal STOP ;;
      *) [ -z "$crema_was" ] || { crema_was='' && crema_signal CONT; } ;;
    esac
    sleep 1 &
    wait $!
  done
  crema_signal STOP
  crema_signal KILL
} >/dev/null 2>&1

crema_main() {
  umask "$crema_umask"
  trap 'crema_was_told=yes' HUP INT TERM XCPU
  trap : USR1 USR2
  # shellcheck disable=SC2086
  [ -z "$crema_deaf_to" ] || trap '' $crema_deaf_to
  cd "$crema_work" && true >"$crema_note.started" || exit
  crema_follower=''
  if [ -n "$crema_is_detached" ]; then
    crema_follow_wrapper &
    crema_follower=$!
  fi
  if [ -e "$crema_box/ending" ]; then
    crema_status=143
  elif [ -n "$crema_is_rank" ]; then
    (crema_execute)
    crema_status=$?
  else
    (crema_execute) >>"${crema_out:-/dev/null}" 2>>"${crema_err:-/dev/null}"
    crema_status=$?
  fi
  # The container ends with this process, while a program may still be writing its checkpoint.
  while [ -n "$crema_was_told" ] && crema_find_programs; do sleep 0.2 2>/dev/null || sleep 1; done
  [ -z "$crema_follower" ] || kill -s KILL "$crema_follower"
  times >"$crema_note.times"
  echo "$crema_status" >"$crema_note.status"
}
