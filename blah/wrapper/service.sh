# shellcheck shell=sh disable=SC2034,SC2154 # script.ts joins these files, which share their variables.
#
# A service's port and secret. The node knows which ports are in use, and the CE which it has promised to other jobs.

# Ports of the site's range on which something listens here, as words.
crema_busy_ports() {
  cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | while read -r _ crema_each _ crema_value _; do
    [ "$crema_value" = 0A ] || continue
    crema_each=$((0x${crema_each##*:}))
    [ "$crema_each" -lt "$crema_first_port" ] || [ "$crema_each" -gt "$crema_last_port" ] || printf '%s ' "$crema_each"
  done
}

crema_open_service() {
  crema_tries=0
  until crema_call service --max-time 30 --output "$crema_folder/service" --header 'Content-Type: text/plain' \
    --data-binary "$(crema_busy_ports)"; do
    case $crema_code in
      000) crema_problem="node $(uname -n) cannot reach or verify the CE" ;;
      *) crema_problem=$(sed -n 's/.*"message":"\(.*\)".*/\1/p' "$crema_folder/service") ;;
    esac
    # Long enough for the CE to restart.
    case $crema_code in 000 | 50[0-47]) crema_tries=$((crema_tries + 1)) ;; *) crema_tries=30 ;; esac
    [ "$crema_tries" -lt 30 ] && [ -z "$crema_interrupted" ] ||
      crema_fail "the service could not be given a port: $crema_problem" || return
    sleep 2
  done
  read -r CREMA_SERVICE_PORT CREMA_SERVICE_SECRET <"$crema_folder/service"
  rm -f "$crema_folder/service"
  export CREMA_SERVICE_PORT CREMA_SERVICE_SECRET CREMA_SERVICE_IDLE_SECONDS="$crema_idle_seconds"
}
