# shellcheck shell=sh disable=SC2034,SC2154 # container.ts joins these files, which share their variables.
#
# Apptainer, or Singularity. $crema_store/image is a SIF file or a folder, or a link to one.

crema_configure() {
  for crema_each in APPTAINER SINGULARITY; do
    export "${crema_each}_TMPDIR=$TMPDIR" "${crema_each}_CACHEDIR=$crema_store/layers" \
      "${crema_each}_CONFIGDIR=$crema_store/home"
  done
}

# shellcheck disable=SC2086
crema_pull() { "$crema_runtime_command" pull --disable-cache $crema_pull_options "$crema_store/image" "$crema_image"; }
crema_save() { cp "$crema_store/image" "$1" && crema_restore "$1"; }
crema_restore() { ln -sf "$1" "$crema_store/image"; }

crema_import() {
  case $1 in
    *.tar) ln -s "$1" "$crema_store/archive" &&
      "$crema_runtime_command" build --disable-cache "$crema_store/image" "docker-archive:$crema_store/archive" ;;
    *) crema_restore "$1" ;;
  esac
}

# --contain leaves a small /dev, to which only --nv and --rocm add GPUs.
crema_launch() {
  set -- "$crema_store/image" "$@"
  case $crema_vendor in nvidia) set -- --nv "$@" ;; amd) set -- --rocm "$@" ;; esac
  crema_binds=''
  if [ -n "$crema_is_rank" ]; then
    # Ranks meet each other and their launcher in these.
    for crema_each in /tmp "$crema_node_tmp" /dev/shm /dev/infiniband /var/spool/slurmd; do
      [ ! -d "$crema_each" ] || case $crema_binds$crema_nl in
        *"=$crema_each$crema_nl"*) ;;
        *) crema_binds=$crema_binds$crema_nl--bind=$crema_each ;;
      esac
    done
  else
    set -- --workdir "$TMPDIR" "$@"
  fi
  for crema_each in $crema_mounts; do crema_binds=$crema_binds$crema_nl--bind=$crema_each; done
  # shellcheck disable=SC2086
  "$crema_runtime_command" --silent exec --contain --cleanenv --no-home --pwd "$crema_work" $crema_binds $crema_run_options "$@"
}
