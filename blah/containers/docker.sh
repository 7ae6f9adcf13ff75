# shellcheck shell=sh disable=SC2034,SC2154 # container.ts joins these files, which share their variables.
#
# Docker. Its daemon keeps the images, and starts the container outside the batch system's limits, so those are repeated.

crema_configure() {
  export DOCKER_CONFIG="${DOCKER_CONFIG:-$crema_store/home}"
}

# shellcheck disable=SC2086
crema_pull() { "$crema_runtime_command" pull --quiet $crema_pull_options "${crema_image#docker://}"; }

crema_launch() {
  set -- "${crema_image#docker://}" "$@"
  # Where NVIDIA's runtime is the default, it would obey an image that asks for all cards.
  crema_visible=void
  case $crema_vendor in
    nvidia) crema_visible=$CUDA_VISIBLE_DEVICES && set -- "--gpus=\"device=$crema_visible\"" "$@" ;;
    amd) set -- --device=/dev/kfd --device=/dev/dri "$@" ;;
  esac
  for crema_each in $crema_mounts; do set -- "--volume=$crema_each" "$@"; done
  for crema_each in $(id -G | tr ' ' '\n'); do set -- "--group-add=$crema_each" "$@"; done
  crema_cpus=$(sed -n 's/^Cpus_allowed_list:[^0-9]*//p' /proc/self/status)
  # shellcheck disable=SC2086
  "$crema_runtime_command" run --rm --pull=never "--label=crema.job=$crema_mark" "--user=$crema_uid:$crema_gid" --cap-drop=all \
    --security-opt=no-new-privileges --network=host --volume=/dev/shm:/dev/shm --uts=host --sig-proxy=false \
    --log-driver=none --no-healthcheck --entrypoint= "--env=NVIDIA_VISIBLE_DEVICES=$crema_visible" \
    ${crema_cpus:+"--cpuset-cpus=$crema_cpus"} ${crema_memory_mib:+"--memory=${crema_memory_mib}m"} $crema_run_options "$@"
}

crema_tidy() {
  for crema_each in $("$crema_runtime_command" ps --all --quiet "--filter=label=crema.job=$crema_mark"); do
    "$crema_runtime_command" rm --force "$crema_each" >/dev/null
  done
}
