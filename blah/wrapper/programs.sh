# shellcheck shell=sh disable=SC2034,SC2154 # script.ts joins these files, which share their variables.
#
# The job's own programs: prologue, payload and epilogue.

# Text for sh that goes in front of the payload's command. mpi.sh sets it.
crema_launcher=''

# Sets $crema_value to the file that a program path or StdInput means.
crema_locate() {
  case $1 in
    \$*) crema_value=$(eval "$crema_exports" && crema_expand "$1" && printf %s "$crema_value") ;;
    /*) crema_value=$1 ;;
    *) crema_value=./$1 ;;
  esac
}

# crema_become ATTRIBUTE ARGUMENTS: becomes the program $crema_value, with the arguments as sh reads them.
crema_become() {
  # A shell starts its background commands deaf to these two. Bash undoes that itself, and dash needs env.
  trap - INT QUIT
  crema_env=/usr/bin/env
  "$crema_env" --default-signal=INT >/dev/null 2>&1 || crema_env=''
  crema_defaults=INT,QUIT
  for crema_each in $crema_end_signals; do
    trap '' "$crema_each"
    [ "$crema_each" != INT ] || crema_defaults=QUIT
  done
  [ "$1" = Executable ] || crema_launcher=''
  # The traps make this sh outlive the program, and so keep its exit status.
  set -- /bin/sh -c "trap : USR1 USR2; trap exit HUP INT TERM XCPU; $crema_launcher \"\$0\" $2" "$crema_value"
  [ -z "$crema_env" ] || set -- "$crema_env" "--default-signal=$crema_defaults" "$@"
  set -- "$crema_mark" "$@"
  eval "$crema_exports" && export CREMA_MARK="$1" && shift && exec "$@"
}

# crema_run ATTRIBUTE PROGRAM ARGUMENTS: leaves the program's exit status in $crema_status.
crema_run() {
  [ -z "$crema_interrupted" ] || return
  crema_locate "$2"
  crema_found=$crema_value
  case $crema_found in ./*) [ ! -f "$crema_found" ] || chmod u+x "$crema_found" ;; esac
  [ -f "$crema_found" ] && [ -x "$crema_found" ] ||
    crema_fail "$1 $2 is missing or not executable on node $(uname -n)" || return
  crema_become "$1" "$3" <&3 >&4 2>&5 3<&- 4>&- 5>&- &
  crema_child=$! crema_is_running=yes
  crema_await
  crema_is_running=''
  crema_check_line_ends "$@"
}

crema_check_line_ends() {
  if [ "$crema_status" = 127 ] && [ -n "$crema_found" ] && head -n 1 "$crema_found" | grep -q "^#!.*$(printf '\r')"; then
    crema_fail "$1 $2 has Windows line ends (CRLF); convert it with dos2unix"
  fi
}

# crema_hook ATTRIBUTE PROGRAM ARGUMENTS SUCCESS
crema_hook() {
  [ -n "$2" ] || return 0
  crema_run "$@" 3</dev/null 4>&1 5>&2 || return
  [ "$4" = any ] || [ "$crema_status" = "$4" ] || crema_fail "$1 $2 exited with code $crema_status"
}

# Sets $crema_value to the file that the payload reads.
crema_open_stdin() {
  crema_locate "${crema_stdin:-/dev/null}"
  [ -r "$crema_value" ] || crema_fail "StdInput $crema_stdin cannot be read"
}

crema_payload() {
  crema_open_stdin || return
  crema_announce "outcome=started${crema_nl}batch=$crema_batch_id" || return
  crema_out=${crema_stdout:+$crema_folder/stdout} crema_err=${crema_stderr:+$crema_folder/stderr}
  # Both streams append, so that they can share one file.
  crema_run Executable "$crema_program" "$crema_arguments" \
    3<"$crema_value" 4>>"${crema_out:-/dev/null}" 5>>"${crema_err:-/dev/null}" || return
  crema_exit=$crema_status
  # Why a signal came is for the batch system to say.
  [ "$crema_success" = any ] || [ "$crema_exit" = "$crema_success" ] || [ "$crema_exit" -gt 128 ] ||
    [ -n "$crema_interrupted" ] || crema_fail "the job exited with code $crema_exit, and its description asks for $crema_success"
}
