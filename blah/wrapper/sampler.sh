# shellcheck shell=sh disable=SC2034,SC2154 # The wrapper and conf/gpu-prolog both use this, and share its variables.
#
# Follows the NVIDIA driver's table of processes, and logs what changes. accounting/attribution/ reads the log, and
# decides what was the job's. The user of this file sets $crema_gpu_log, and defines crema_owns PID and crema_goes_on.

crema_gpu_log_bytes=4194304 crema_smi_seconds=10 crema_smi_pid=''

# Leaves nvidia-smi's answer in $crema_gpu_log.part. A call that is stuck in the driver survives even KILL, so nothing
# waits for it (as timeout would), and no other is started beside it.
crema_smi() {
  [ -z "$crema_smi_pid" ] || ! kill -0 "$crema_smi_pid" || return
  rm -f "$crema_gpu_log.part"
  nvidia-smi "$@" >"$crema_gpu_log.part" &
  crema_smi_pid=$! crema_ticks=$((crema_smi_seconds * 20))
  while kill -0 "$crema_smi_pid"; do
    [ "$crema_ticks" -gt 0 ] || { kill -s KILL "$crema_smi_pid"; return 1; }
    sleep 0.05 || { sleep 1 && crema_ticks=$((crema_ticks - 19)); }
    crema_ticks=$((crema_ticks - 1))
  done
  set -- "$crema_smi_pid"
  crema_smi_pid=''
  wait "$1"
}

# Prints the rows that the last table did not have; with $1, also the processes that still run. One that runs has a time
# of 0, unless a finished one had its pid: then that one's row comes twice.
crema_changes() {
  awk -F ', ' -v all="$1" '
    NF != 5 { next }
    { id = $1 ", " $2; isOld = FILENAME == ARGV[1]; isTwin = (isOld, id) in time }
    $5 != "0" && !isTwin {
      time[isOld, id] = $5
      if (!isOld && !((1, id) in time && time[1, id] == $5)) print "done, " $0
      next
    }
    { live[isOld, id] = isTwin ? time[isOld, id] : 0 }
    !isOld && (all || !((1, id) in live && live[1, id] == live[0, id])) {
      print "live, " id ", " ($5 == "0" ? $3 ", " $4 : "N/A, N/A")
    }' "$crema_gpu_log.last" "$crema_gpu_log.part"
}

crema_add_owners() {
  while IFS=', ' read -r crema_kind crema_gpu crema_pid crema_figures; do
    if [ "$crema_kind" != live ]; then
      crema_owner=''
    elif crema_owns "$crema_pid"; then
      crema_owner=', job'
    elif grep -qs . "/proc/$crema_pid/cmdline"; then
      crema_owner=', other'
    else
      crema_owner=', hidden'
    fi
    printf '%s\n' "$crema_kind, $crema_gpu, $crema_pid, $crema_figures$crema_owner"
  done
}

# crema_sample [all]: with the argument, the cards' state and every running process are logged too.
crema_sample() {
  [ "$(wc -c <"$crema_gpu_log")" -lt "$crema_gpu_log_bytes" ] || return
  crema_lines=''
  if [ -n "${1:-}" ]; then
    crema_smi --query-gpu=index,uuid,accounting.mode,power.draw,name --format=csv,noheader,nounits || return
    crema_lines=$(sed 's/^/gpu, /' "$crema_gpu_log.part")
    # The driver tells a container of no finished processes, which leaves the load of the whole card.
    if [ "$crema_view" = container ] && crema_smi --query-gpu=uuid,utilization.gpu,memory.used --format=csv,noheader,nounits; then
      crema_lines=$(printf '%s\n' "$crema_lines" && sed 's/^/load, /' "$crema_gpu_log.part")
    fi
  fi
  crema_smi --query-accounted-apps=gpu_uuid,pid,gpu_utilization,max_memory_usage,time --format=csv,noheader,nounits ||
    return
  crema_changed=$(crema_changes "${1:-}" | crema_add_owners)
  [ -z "$crema_lines$crema_changed" ] ||
    printf '%s\n' "at, $(date +%s)" "$crema_lines" "$crema_changed" >>"$crema_gpu_log" || return
  mv -f "$crema_gpu_log.part" "$crema_gpu_log.last"
}

# crema_first_sample DEVICES ACCOUNT: fails if there is nothing to follow.
crema_first_sample() {
  # The kernel gives its first pid namespace this number.
  case $(readlink /proc/self/ns/pid) in '' | *4026531836*) crema_view=host ;; *) crema_view=container ;; esac
  printf '%s\n' "job, $(date +%s), $2, $crema_view, $(printf %s "$1" | tr ',\n' '  ')" >"$crema_gpu_log" &&
    true >"$crema_gpu_log.last" && crema_sample all && grep -q -e '^gpu, .*, Enabled, ' -e '^load, ' "$crema_gpu_log"
} 2>/dev/null

# The table is read every 5 s. All else is logged less often as the job ages, so that a month takes 1,000 samples.
crema_keep_sampling() {
  crema_round=0
  while crema_goes_on && sleep $((crema_round < 20 ? 1 : 5)); do
    crema_round=$((crema_round + 1))
    if [ $((crema_round % (crema_round / 100 + 1))) = 0 ]; then crema_sample all; else crema_sample; fi
  done
} >/dev/null 2>&1

crema_last_sample() {
  crema_sample all && echo end >>"$crema_gpu_log"
  rm -f "$crema_gpu_log.part" "$crema_gpu_log.last"
} 2>/dev/null
