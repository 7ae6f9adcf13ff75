# shellcheck shell=sh disable=SC2034,SC2154 # script.ts joins these files, which share their variables.
#
# Runs sampler.sh beside the job's programs. Only a job that may have NVIDIA cards gets this file.

crema_gpu_log=''

# The mark finds a process whose parent has died, and the line of parents one that has cleared its environment. In a
# container that a daemon has started, that line does not lead to this script, but to a process with the mark.
crema_owns() {
  while [ "$1" != $$ ]; do
    ! grep -qs "CREMA_MARK=$crema_mark" "/proc/$1/environ" || return 0
    set -- "$(sed -n 's/^PPid:[^0-9]*//p' "/proc/$1/status")"
    [ "${1:-0}" -gt 0 ] || return
  done
}

crema_goes_on() { kill -0 $$; }

# The batch system's warnings to the job are not for the sampler.
crema_aside() {
  (
    trap '' HUP INT TERM USR1 USR2 XCPU
    "$1"
  ) &
}

crema_start_measuring() {
  command -v nvidia-smi >/dev/null || return 0
  crema_gpu_log=$crema_folder/gpu.log
  if crema_first_sample "${CUDA_VISIBLE_DEVICES-}" ''; then
    crema_aside crema_keep_sampling
    crema_helpers="$crema_helpers $!"
  else
    crema_gpu_log=''
  fi
}

# Beside the stage-out, which a hung driver must not hold up.
crema_stop_measuring() {
  [ -n "$crema_gpu_log" ] || return 0
  crema_aside crema_last_sample
  crema_sampler=$!
}

crema_await_measuring() {
  [ -n "$crema_gpu_log" ] || return 0
  while kill -0 "$crema_sampler" 2>/dev/null; do wait "$crema_sampler"; done
  crema_send_logs
}
