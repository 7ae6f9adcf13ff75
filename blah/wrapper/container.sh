# shellcheck shell=sh disable=SC2015,SC2034,SC2154 # script.ts joins these files, which share their variables.
#
# Runs the job's programs in a container. $crema_box, which the container sees too, has the scripts of blah/containers/
# and what they tell each other. $crema_store has the image and the runtime's own files.

crema_box='' crema_store='' crema_has_told=''

crema_as_word() {
  crema_value=$(printf '%s.' "$1" | LC_ALL=C sed "s/'/'\\\\''/g") && crema_value="'${crema_value%.}'"
}

# Prints the named variables as text for sh.
crema_describe() {
  for crema_each; do
    eval "crema_value=\$crema_$crema_each"
    case $crema_value in *\'*) crema_as_word "$crema_value" ;; *) crema_value="'$crema_value'" ;; esac
    printf 'crema_%s=%s\n' "$crema_each" "$crema_value"
  done
}

crema_mount_own() {
  case $1 in *[:,\"]*) crema_fail "the folder $1 cannot be mounted, since its name has one of : , \"" || return ;; esac
  crema_mounts=$crema_mounts$crema_nl$1:$1:$2
}

crema_make_store() {
  # Ranks on other nodes need it too.
  if [ -n "$crema_has_ranks" ]; then
    crema_value=$crema_folder
  else
    crema_expand "${crema_scratch_dir:-\$TMPDIR}"
  fi
  crema_store=$(mktemp -d "${crema_value:-/tmp}/crema.XXXXXXXX") && mkdir "$crema_store/tmp" "$crema_store/home" ||
    crema_fail "no folder for the container could be made in ${crema_value:-/tmp} on node $(uname -n)"
}

# Sets $crema_value to the runtime's complaint, and adds all that it said to the log.
crema_read_complaint() {
  crema_value=$({ grep -iE 'error|fatal' "$crema_box/log" || cat "$crema_box/log"; } | tail -n 3 | tr -s '\n\r\t ' ' ' |
    cut -c 1-700)
  crema_value=${crema_value% }
  cat "$crema_box/log"
}

crema_start_script() {
  crema_as_word "$crema_box/start"
  set -- "$1" "$crema_value $2"
  crema_value=/bin/sh
  crema_become "$@"
}

# As one of the job's programs, so that a cancel or the wall time ends it.
crema_fetch_image() {
  [ -z "$crema_interrupted" ] || return
  crema_launcher=$(command -v timeout >/dev/null && echo "timeout -k 10 $crema_pull_seconds")
  crema_start_script Executable fetch >"$crema_box/log" 2>&1 &
  crema_child=$! crema_is_running=yes crema_launcher=''
  crema_await
  crema_is_running=''
  [ ! -f "$crema_box/warning" ] || crema_warn "$(cat "$crema_box/warning")"
  crema_read_complaint
  [ -z "$crema_interrupted" ] || return
  [ "$crema_status" != 124 ] || crema_value="it took more than the site's limit of $crema_pull_seconds s"
  [ "$crema_status" = 0 ] ||
    crema_fail "ContainerImage $crema_image could not be fetched on node $(uname -n): ${crema_value:-exit code $crema_status}"
}

crema_prepare_container() {
  [ -z "$crema_overruled" ] || crema_warn "Environment cannot choose a container's GPUs, so $crema_overruled was not set"
  crema_mount_own "$crema_folder" rw || return
  case $crema_work in "$crema_folder"/*) ;; *) crema_mount_own "$crema_work" rw || return ;; esac
  case ${CREMA_EARLIER_OUTPUT:-} in
    '' | "$crema_folder"/*) ;;
    *) [ ! -d "$CREMA_EARLIER_OUTPUT" ] || crema_mount_own "$CREMA_EARLIER_OUTPUT" rw || return ;;
  esac
  crema_make_store || return
  crema_box=$crema_folder/container crema_wrapper=$$ crema_umask=$(umask)
  crema_deaf_to=$crema_end_signals${crema_ignored_signals:+ $crema_ignored_signals}
  mkdir -m 700 "$crema_box" && crema_write_start >"$crema_box/start" && crema_write_entry >"$crema_box/entry" &&
    printf '%s\n' "$crema_container_environment" >"$crema_box/environment" && true >"$crema_box/task" &&
    crema_describe nl box store work mark wrapper umask deaf_to is_detached wants_gpus memory_mib image mounts runtime_command \
      runtime_environment pull_options run_options cache_dir cache_key cache_minutes >"$crema_box/settings" ||
    crema_fail "the container's files could not be written on node $(uname -n)" || return
  crema_fetch_image || return
  [ -n "$crema_is_detached" ] || return 0
  setsid /bin/sh "$crema_box/start" guard >/dev/null 2>&1 &
  crema_helpers="$crema_helpers $!"
}

# The container opens the streams itself, so that the runtime's messages stay out of them. Only ranks get theirs from
# their launcher, which can read no file of the image.
crema_open_stdin() {
  crema_value=/dev/null
  [ -z "$crema_has_ranks" ] || case $crema_stdin in '' | [/\$]*) ;; *) crema_value=./$crema_stdin crema_stdin='' ;; esac
  [ -r "$crema_value" ] || crema_fail "StdInput ${crema_value#./} cannot be read"
}

crema_write_task() (
  crema_attribute=$1 crema_program=$2 crema_arguments=$3
  [ "$1" = Executable ] || crema_stdin='' crema_out=$crema_folder/batch.log crema_err=$crema_folder/batch.log
  crema_describe attribute program arguments stdin out err is_rank
)

crema_run() {
  [ -z "$crema_interrupted" ] || return
  case $2 in [/\$]*) crema_found='' ;; *) crema_found=./$2 ;; esac
  [ ! -f "$crema_found" ] || chmod u+x "$crema_found"
  crema_is_rank=''
  [ "$1" != Executable ] || crema_is_rank=$crema_has_ranks
  rm -f "$crema_box"/run.*
  crema_write_task "$@" >"$crema_box/task" && true >"$crema_box/log" ||
    crema_fail "the container's files could not be written on node $(uname -n)" || return
  if [ -n "$crema_is_rank" ]; then
    crema_start_script "$1" run <&3 >&4 2>&5 3<&- 4>&- 5>&- &
  else
    crema_start_script "$1" run >"$crema_box/log" 2>&1 3<&- 4>&- 5>&- &
  fi
  crema_child=$! crema_is_running=yes
  crema_await
  crema_is_running=''
  crema_read_complaint
  [ -z "$crema_interrupted" ] || return 0
  [ ! -f "$crema_box/problem" ] || crema_fail "$(head -n 1 "$crema_box/problem")" || return
  set -- "$1" "$2" "$crema_box"/run.*.started
  [ -f "$3" ] ||
    crema_fail "ContainerImage $crema_image could not be started on node $(uname -n): ${crema_value:-see the standard error of the job}" ||
    return
  crema_check_line_ends "$@"
}

# TERM is for the programs alone: the runtime's helpers would take the image away from under them.
crema_tell_programs() {
  [ -z "$crema_has_told" ] && [ -n "$crema_is_running" ] || return 0
  crema_has_told=yes
  true >"$crema_box/ending"
  if [ -n "$crema_was_told" ]; then
    [ -n "$crema_is_detached" ] || return 0
    sleep 1
    [ ! -e "$crema_box/told" ] || return 0
  fi
  crema_pids=''
  crema_add_marked "${crema_mark}in:"
  if [ -z "$crema_pids" ] || [ -n "${crema_is_rank:-}" ]; then
    crema_signal_programs TERM
  else
    # shellcheck disable=SC2086
    kill -s TERM $crema_pids 2>/dev/null
  fi
}

crema_end_container() {
  [ -n "$crema_box" ] || return 0
  crema_pids=''
  crema_add_marked "${crema_mark}in:"
  # shellcheck disable=SC2086
  [ -z "$crema_pids" ] || kill -s KILL $crema_pids 2>/dev/null
  crema_container_times=$(cat "$crema_box/times" 2>/dev/null)
}

crema_remove_container() {
  [ -n "$crema_store" ] || return 0
  [ -z "$crema_is_detached" ] || [ ! -f "$crema_box/settings" ] || /bin/sh "$crema_box/start" tidy
  [ ! -h "$crema_store/held" ] || rm -rf "$(readlink "$crema_store/held")"
  # Images have folders that not even their owner may write in.
  rm -rf "$crema_store" 2>/dev/null || { chmod -R u+rwx "$crema_store" 2>/dev/null; rm -rf "$crema_store"; }
  rm -rf ${crema_box:+"$crema_box"}
}
