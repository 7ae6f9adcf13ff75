# shellcheck shell=sh disable=SC2034,SC2154 # script.ts joins these files, which share their variables.
#
# The job wrapper: claims the attempt, stages in, runs prologue, payload and epilogue, stages out and reports.
# The files that it names are described in files.ts, and its reports in report.ts.

crema_outcome=ran crema_reason='' crema_exit='' crema_warnings='' crema_unlisted=0 crema_scratch=''

# The first failure is the job's reason, and later ones are warnings.
crema_fail() {
  if [ "$crema_outcome" = failed ]; then crema_warn "$1"; else crema_reason=$1; fi
  crema_outcome=failed
  return 1
}

# A report has room for only so many. The others are counted, and go to the log.
crema_warn() {
  if [ "${#crema_warnings}" -gt 8000 ]; then
    crema_unlisted=$((crema_unlisted + 1))
    printf 'warning: %s\n' "$1"
  else
    crema_warnings="${crema_warnings}warning=$1$crema_nl"
  fi
}

# Sets $crema_now. Where the kernel tells the time since boot, date is not started twice in one second.
crema_read_clock() {
  crema_value=''
  { read -r crema_value </proc/uptime; } 2>/dev/null
  [ -n "$crema_value" ] && [ "${crema_value%%.*}" = "${crema_uptime:-}" ] || crema_now=$(date +%s)
  crema_uptime=${crema_value%%.*}
}

# Expands $VAR, $(...) and backquotes in $1 into $crema_value, and leaves quotes and blanks as they are.
crema_expand() {
  crema_value=$(eval "command -p cat <<CREMA_END_OF_TEXT$crema_nl$1.${crema_nl}CREMA_END_OF_TEXT") || return
  crema_value=${crema_value%.}
}

# Makes $crema_scratch, a private folder on this node's own disk.
crema_make_scratch() {
  crema_expand "${crema_scratch_dir:-\$TMPDIR}"
  crema_scratch=$(mktemp -d "${crema_value:-/tmp}/crema.XXXXXXXX") ||
    crema_fail "no working folder could be made in ${crema_value:-/tmp} on node $(uname -n)"
}

# A batch system's prelude may replace these two.
crema_acquire() { :; }
crema_release() { :; }

# gpu-use.sh replaces these.
crema_start_measuring() { :; }
crema_stop_measuring() { :; }
crema_await_measuring() { :; }

# environments.sh replaces these.
crema_enter_environments() { :; }
crema_leave_environments() { :; }

# Each is replaced by the part of its name, for a job that uses it.
crema_load_software() { :; }
crema_open_service() { :; }
crema_prepare_container() { :; }
crema_end_container() { :; }
crema_remove_container() { :; }
crema_prepare_mpi() { :; }
crema_add_to_result() { :; }

# It runs in this shell, to set variables. So a file that it sources can end the wrapper, which must still report.
crema_site_command() {
  crema_blame="a command that the site adds to jobs failed on node $(uname -n): $1" crema_command=$1
  # A file that is sourced would take it for its own argument.
  shift
  trap 'crema_fail "$crema_blame"; crema_finish' EXIT
  command eval "$crema_command" || crema_fail "$crema_blame"
  trap - EXIT
  [ "$crema_outcome" = ran ]
}

crema_input_folder() { mkdir -p "./$1" || crema_fail "input folder $1 could not be made"; }
crema_let_run() { chmod u+x "./$1" || crema_fail "input file $1 could not be made executable"; }

crema_prepare() {
  [ ! -f "$crema_folder/proxy.pem" ] || export X509_USER_PROXY="$crema_folder/proxy.pem"
  # Unset means "all": a job that was given no GPU would see everybody's.
  [ -n "$crema_wants_gpus" ] || export CUDA_VISIBLE_DEVICES="${CUDA_VISIBLE_DEVICES-}"
  crema_acquire && crema_each_site_command || return
  crema_start_measuring
  cd -P "$crema_work" || crema_fail 'the working folder is missing' || return
  crema_each_input && crema_stream stdout "$crema_stdout" && crema_stream stderr "$crema_stderr" || return
  crema_enter_environments && crema_load_software && crema_open_service || return
  # The job's variables are expanded once, and set only for its programs: they cannot upset the wrapper.
  crema_exports=$(crema_environment && export -p) || crema_fail 'a value in Environment is not valid shell text' ||
    return
  crema_prepare_container && crema_prepare_mpi
}

# The outcome comes last: a file that has been cut short is no result.
crema_write_result() {
  times
  crema_add_to_result
  [ -z "${crema_container_times:-}" ] || printf '%s\n' "$crema_container_times"
  printf '%s' "$crema_warnings"
  [ "$crema_unlisted" = 0 ] || echo "warning=$crema_unlisted more warnings are in crema logs --stream batch"
  printf '%s\n' "reason=$crema_reason" "exit=$crema_exit" "batch=$crema_batch_id" "start=$crema_start" \
    "end=$crema_end" "outcome=${crema_interrupted:-$crema_outcome}"
}

# A full disk must not turn a job that has run into one that left no result. The job tells the CE from this node's
# disk instead, or else waits up to ten minutes for one way or the other to open.
crema_leave_result() {
  until crema_write_result >"$crema_folder/result"; do
    if [ -n "$crema_ce" ] && crema_spare=$(mktemp); then
      crema_write_result >"$crema_spare" && crema_report "@$crema_spare"
      set -- $?
      rm -f "$crema_spare"
      [ "$1" != 0 ] || return 0
    fi
    crema_waited=$(($(date +%s) - crema_end))
    [ -w "$crema_folder" ] && [ -z "$crema_interrupted" ] && [ "$crema_waited" -lt 600 ] || return
    sleep $((1 + crema_waited / 10))
  done
  crema_report_end "@$crema_folder/result"
}

crema_main() {
  umask 077
  # If a submit was repeated, only one of the twins gets the attempt; the others write nothing.
  crema_claim || exit 0
  exec </dev/null >>"$crema_folder/batch.log" 2>&1
  crema_read_clock
  crema_start=$crema_now
  crema_catch_signals
  crema_start_timer

  [ "$crema_outcome" = ran ] && crema_check_proxy && crema_open && crema_prepare &&
    crema_hook Prologue "$crema_prologue" "$crema_prologue_arguments" "$crema_prologue_success" &&
    crema_payload &&
    crema_hook Epilogue "$crema_epilogue" "$crema_epilogue_arguments" "$crema_epilogue_success"
  crema_leave_environments
  crema_finish
}

crema_finish() {
  crema_stop_helpers
  crema_end_container
  crema_stop_measuring
  crema_release
  crema_stage_out
  crema_await_measuring

  cd / || exit 1
  crema_remove_container
  crema_read_clock
  crema_end=$crema_now
  crema_leave_result
  rm -rf "$crema_folder/callback" "$crema_folder/proxy.pem" "$crema_folder/transfer" "$crema_folder/work" \
    "$crema_folder/mpi" ${crema_scratch:+"$crema_scratch"}

  # The payload's own code stays in the result, since some codes are commands to a batch system.
  [ "${crema_interrupted:-$crema_outcome}" = ran ] && { [ "$crema_exit" = 0 ] || [ "$crema_exit" = "$crema_success" ]; }
}
