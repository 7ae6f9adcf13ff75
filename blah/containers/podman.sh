# shellcheck shell=sh disable=SC2034,SC2154 # container.ts joins these files, which share their variables.
#
# Rootless Podman, with storage of the job's own. It has no cgroup of its own to write in, so the container stays in the job's.

crema_configure() {
  # Podman takes only a short path for its sockets.
  [ -h "$crema_store/run" ] || ln -s "$(mktemp -d /tmp/crema.XXXXXXXX)" "$crema_store/run" || exit
  XDG_RUNTIME_DIR=$(readlink "$crema_store/run")
  export XDG_RUNTIME_DIR HOME="$crema_store/home" XDG_DATA_HOME="$crema_store/data" XDG_CONFIG_HOME="$crema_store/home"
  # With a session bus, it would move to a scope of systemd's.
  unset DBUS_SESSION_BUS_ADDRESS
}

crema_podman() {
  "$crema_runtime_command" --cgroup-manager=cgroupfs --events-backend=none "--root=$XDG_DATA_HOME" "$@"
}

crema_image_id() { crema_podman images --quiet --no-trunc | sed -n '1s/^sha256://p'; }

# shellcheck disable=SC2086
crema_pull() { crema_podman pull --quiet $crema_pull_options "$crema_image"; }
crema_save() { crema_podman save --quiet --format=oci-archive "--output=$1" "$(crema_image_id)"; }
crema_restore() { crema_podman load --quiet <"$1"; }
crema_import() { crema_restore "$1"; }

crema_ready() { crema_image_id >"$crema_store/id"; }

crema_launch() {
  set -- "$(cat "$crema_store/id")" "$@"
  case $crema_vendor in
    nvidia) for crema_each in $crema_cards; do set -- "--device=nvidia.com/gpu=$crema_each" "$@"; done ;;
    amd) set -- --device=/dev/kfd --device=/dev/dri "$@" ;;
  esac
  for crema_each in $crema_mounts; do set -- "--volume=$crema_each" "$@"; done
  # runc knows neither of these.
  [ "$(crema_podman info '--format={{.Host.OCIRuntime.Name}}')" != crun ] ||
    set -- --cgroups=disabled --group-add=keep-groups "$@"
  # An account with no subordinate ids is the container's only user, which Podman numbers 0.
  if [ "$(crema_podman unshare cat /proc/self/uid_map | wc -l)" -gt 1 ]; then
    set -- --userns=keep-id "--user=$crema_uid:$crema_gid" "$@"
  else
    set -- --user=0:0 "$@"
  fi
  # NVIDIA's hook would obey an image that asks for all cards.
  # shellcheck disable=SC2086
  crema_podman run --rm --pull=never --cap-drop=all \
    --security-opt=no-new-privileges --security-opt=label=disable --network=host \
    --volume=/dev/shm:/dev/shm --uts=host --sig-proxy=false --log-driver=none --no-healthcheck --entrypoint= \
    --env=NVIDIA_VISIBLE_DEVICES=void $crema_run_options "$@"
}

# Some of its files belong to the account's subordinate ids.
crema_tidy() {
  crema_podman rm --all --force --time=0 >/dev/null
  crema_podman rmi --all --force >/dev/null
  # Podman leaves this process behind, to hold its user namespace.
  crema_each=$(cat "$XDG_RUNTIME_DIR/libpod/tmp/pause.pid") && kill -s KILL "$crema_each"
  rm -rf "$XDG_RUNTIME_DIR"
}
