# shellcheck shell=sh disable=SC2034,SC2154 # script.ts joins these files, which share their variables.
#
# Modules and conda. They are loaded in another shell, and what they set is only for the job's programs: their
# libraries would break the wrapper's own tools.

crema_load_software() {
  crema_value=$crema_folder/software.log
  # Many sites' scripts are for bash alone.
  crema_software=$("$(command -v bash || echo /bin/sh)" -c "$crema_loader" sh 2>"$crema_value")
  set -- $? "$(tail -n 1 "$crema_value")"
  cat "$crema_value"
  rm -f "$crema_value"
  [ "$1" != 0 ] || [ -z "$crema_software" ] || return 0
  case $2 in
    'crema: '*) crema_fail "${2#crema: }" ;;
    *) crema_fail "the job's software could not be loaded on node $(uname -n); see crema logs --stream batch" ;;
  esac
}
