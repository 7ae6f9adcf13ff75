# shellcheck shell=sh disable=SC2154 # mpi.sh puts the job's variables in front of this.
#
# One rank of an MPI job, on any of its nodes. Launchers differ in what they pass on, so nothing is left to them.

crema_list_descendants() {
  for crema_list in /proc/"$1"/task/*/children; do
    crema_children=''
    read -r crema_children <"$crema_list"
    for crema_each in $crema_children; do
      [ "$crema_each" = "$crema_watcher" ] || { echo "$crema_each" && crema_list_descendants "$crema_each"; }
    done
  done
}

# The wrapper writes this file when the wall time is nearly over. It is read only when that is near.
crema_watch() {
  trap '' USR1 USR2
  trap 'kill $!; exit' TERM
  read -r crema_watcher _ </proc/self/stat
  until [ "$(date +%s)" -ge $((crema_term_at - 30)) ] && crema_pause=0.3 && read -r _ <"$crema_mpi/end"; do
    kill -0 $$ || return
    sleep "${crema_pause:-10}" &
    wait $!
  done
  # Parents come first, or a script would take the end of its program for its own.
  crema_all=$(crema_list_descendants $$) crema_inside=''
  # Of a container, only what is inside: the runtime's helpers would take the image away from under it.
  for crema_each in $crema_all; do
    ! grep -qs "CREMA_MARK=${crema_mark}in:" "/proc/$crema_each/environ" || crema_inside="$crema_inside $crema_each"
  done
  # shellcheck disable=SC2086
  kill -s TERM ${crema_inside:-$crema_all}
}

cd "$crema_work" && crema_times=$(mktemp "$crema_mpi/times/XXXXXXXXXX") || exit 125
crema_watcher=''
if [ -n "$crema_term_at" ]; then
  crema_watch </dev/null >/dev/null 2>&1 &
  crema_watcher=$!
fi

# Launchers and batch systems signal all of a rank's processes. This one stays, to tell the rank's time.
trap : HUP INT TERM USR1 USR2 XCPU ALRM
(crema_environment && export CREMA_MARK="$crema_mark" && exec "$@")
crema_status=$?
[ -z "$crema_watcher" ] || kill "$crema_watcher" 2>/dev/null
times >"$crema_times"
[ "$crema_status" != 0 ] || exit 0
ln -s "$crema_status" "$crema_mpi/failed" 2>/dev/null
# The launcher would kill the ranks that are still writing their checkpoints.
read -r _ <"$crema_mpi/end" || exit "$crema_status"
