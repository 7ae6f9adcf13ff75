# shellcheck shell=sh disable=SC2034,SC2154 # container.ts joins these files, which share their variables.
#
# udocker, with a repository of the job's own. A new repository would download udocker's tools from the web, and so
# would every job: they come only from where the site says.

crema_configure() {
  export UDOCKER_DIR="$crema_store/udocker" UDOCKER_TMP="$TMPDIR" UDOCKER_TARBALL="${UDOCKER_TARBALL-}"
  # After it has unpacked its tools, it would ask the web for news.
  [ -f "$crema_store/udocker.conf" ] || printf '[DEFAULT]\ninstallinfo =\n' >"$crema_store/udocker.conf"

  # udocker cannot read a registry's port in the name of an image.
  crema_name=${crema_image#*://}
  crema_registry=${crema_name%%/*}
  [ "$crema_registry" != docker.io ] || crema_registry=''
  case $crema_pull_options in *--registry=*) crema_registry='' ;; esac
  # Nor does it take @, but a digest serves as a tag.
  crema_name=$(printf %s "${crema_name#*/}" | tr @ :)
}

crema_udocker() { "$crema_runtime_command" --quiet "--config=$crema_store/udocker.conf" "$@"; }

# shellcheck disable=SC2086
crema_pull() { crema_udocker pull $crema_pull_options ${crema_registry:+"--registry=https://$crema_registry"} "$crema_name"; }
crema_save() { tar -C "$UDOCKER_DIR" -cf "$1" repos layers; }
crema_restore() { crema_udocker images >/dev/null && tar -C "$UDOCKER_DIR" -xf "$1"; }

crema_import() {
  crema_name=$(crema_udocker load "--input=$1") && crema_name=${crema_name##*"$crema_nl"}
}

crema_ready() {
  # It has no read-only mounts, so the folder's own permissions must do.
  for crema_each in $crema_mounts; do
    [ "${crema_each##*:}" != ro ] || [ ! -w "${crema_each%%:*}" ] ||
      crema_die "udocker cannot mount ${crema_each%%:*} read-only, and the job's account may write there"
  done
  crema_udocker create --name=job "$crema_name" || return
  [ -z "$crema_wants_gpus" ] || [ ! -e /dev/nvidiactl ] || crema_udocker setup --nvidia job
}

crema_launch() {
  crema_binds=''
  if [ -n "$crema_is_rank" ]; then
    for crema_each in /tmp "$crema_node_tmp" /var/spool/slurmd; do
      [ ! -d "$crema_each" ] || crema_binds=$crema_binds$crema_nl--volume=$crema_each
    done
  fi
  for crema_each in $crema_mounts; do crema_binds=$crema_binds$crema_nl--volume=${crema_each%:*}; done
  # With no user it would pretend to be root. It takes few names.
  crema_user=$(id -un 2>/dev/null | grep -x '[A-Za-z_][A-Za-z0-9_-]*') || crema_user=$crema_uid:$crema_gid
  # shellcheck disable=SC2086
  crema_udocker run --nobanner --pull=never "--user=$crema_user" --entrypoint= "--workdir=$crema_work" $crema_binds \
    $crema_run_options job "$@"
}
