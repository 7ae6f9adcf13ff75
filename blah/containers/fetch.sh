# shellcheck shell=sh disable=SC2034,SC2154 # container.ts joins these files, which share their variables.
#
# Brings the job's image into $crema_store. The cache has a file for each image and a folder for each account, so that
# no user decides what another runs.

crema_unused_days=30

crema_open_cache() {
  crema_cache=$crema_cache_dir/$crema_uid
  mkdir -m 700 "$crema_cache" 2>/dev/null
  # shellcheck disable=SC3067 # Every sh has -O.
  [ -d "$crema_cache" ] && [ ! -h "$crema_cache" ] && [ -O "$crema_cache" ] && [ -w "$crema_cache" ] && return
  echo "the image is not cached: $crema_cache cannot be made, or is another account's" >"$crema_box/warning"
  return 1
}

# A tag may come to mean another image, and a digest never does.
crema_is_fresh() {
  case $crema_image in
    *@*) [ -f "$1" ] && touch "$1" ;;
    *) [ -n "$(find "$1" -mmin "-$crema_cache_minutes" 2>/dev/null)" ] ;;
  esac
}

# crema_through_cache FILE, with the lock on descriptor 9. It is closed for the runtime, which may leave a process behind.
crema_through_cache() {
  # Of many jobs that start together, one pulls. With no flock, each does.
  flock 9 2>/dev/null
  # This second name keeps the file whole while the job runs, even on NFS and when a newer one takes its place.
  crema_held=$(mktemp -d "$crema_cache/job.XXXXXXXX") && ln -s "$crema_held" "$crema_store/held" || return
  if crema_is_fresh "$1" && ln "$1" "$crema_held/image"; then
    flock -u 9 2>/dev/null
    crema_restore "$crema_held/image" 9>&- && return
    rm -f "$1" "$crema_held/image"
  fi
  find "$crema_cache" -mindepth 1 -maxdepth 1 -mtime "+$crema_unused_days" -exec rm -rf {} +
  crema_pull 9>&- || return
  crema_save "$crema_held/image" 9>&- && ln "$crema_held/image" "$crema_held/new" && mv -f "$crema_held/new" "$1" ||
    echo "the image is not cached: it could not be written to $crema_cache" >"$crema_box/warning"
}

crema_fetch() {
  crema_check_mounts
  case $crema_image in
    /* | ./*)
      [ "${crema_image#/}" != "$crema_image" ] || crema_image=$crema_work/${crema_image#./}
      [ -r "$crema_image" ] || crema_die 'there is no such file, or it cannot be read'
      crema_import "$crema_image"
      ;;
    *)
      if [ -n "$crema_cache_dir" ] && crema_open_cache; then
        crema_through_cache "$crema_cache/$crema_cache_key" 9>"$crema_cache/$crema_cache_key.lock"
      else
        crema_pull
      fi
      ;;
  esac && crema_ready
}
