# shellcheck shell=sh disable=SC2015,SC2034,SC2154 # container.ts joins these files, which share their variables.
#
# Speaks to the container runtime, in a process of its own on the node: `start fetch|run|tidy|guard`.
# An MPI launcher runs it once for each rank. The runtime's own file defines crema_configure, crema_pull, crema_launch
# and, if it can keep images in files, crema_save, crema_restore and crema_import.

crema_uid=$(id -u) crema_gid=$(id -g)

# Lists have one item on each line, and are expanded with no quotes.
IFS=$crema_nl
set -f

crema_die() {
  printf 'Error: %s\n' "$1" >&2
  exit 1
}

crema_import() { crema_die 'this runtime reads no image files'; }
crema_ready() { :; }
crema_tidy() { :; }

# Prints the node's variables as text for sh. Those that lead to the node's own files stay out, and the image's own win,
# except over those that describe the job.
crema_describe_node() {
  awk -v q="'" '
    function word(text,  parts, count, i, all) {
      count = split(text, parts, q)
      all = parts[1]
      for (i = 2; i <= count; i++) all = all q "\\" q q parts[i]
      return q all q
    }
    BEGIN {
      for (name in ENVIRON) {
        if (name !~ /^[A-Za-z][A-Za-z0-9_]*$/ || name == "CREMA_MARK") continue
        line = "export " name "=" word(ENVIRON[name])
        if (name ~ /^(CREMA_|X509_USER_PROXY$|OMPI_|PMIX?_|SLURM_|USER$|LOGNAME$)/) print line
        else if (name !~ /^(LD_|PYTHON|PERL|CONDA|XDG_|BASH|LC_|LMOD_|MODULE|OPAL_|APPTAINER|SINGULARITY|UDOCKER)/ &&
          name !~ /PATH$|^(HOME|PWD|OLDPWD|SHELL|SHLVL|TMPDIR|TMP|TEMP|ENV|IFS|LANG|LANGUAGE)$/)
          print "[ -n \"${" name "+set}\" ] || " line
      }
    }'
}

# Sets $crema_vendor to nvidia or amd if the job has GPUs and this node their driver.
crema_find_gpus() {
  crema_vendor=''
  if [ -z "$crema_wants_gpus" ]; then
    export CUDA_VISIBLE_DEVICES='' ROCR_VISIBLE_DEVICES=''
  elif command -v nvidia-smi >/dev/null && [ -z "${ROCR_VISIBLE_DEVICES:-}" ]; then
    [ -z "${CUDA_VISIBLE_DEVICES-all}" ] || crema_vendor=nvidia
  elif [ -e /dev/kfd ]; then
    crema_vendor=amd
  fi
}

# Names the job's cards by UUID. A number means another card outside the job's cgroup, and again in a container that has
# only some of the cards.
crema_name_gpus() {
  crema_cards=$(nvidia-smi --query-gpu=index,uuid --format=csv,noheader) || crema_die 'nvidia-smi fails'
  crema_cards=$(printf '%s\n' "$crema_cards" | awk -F ', ' -v given="${CUDA_VISIBLE_DEVICES-all}" '
    { uuid[$1] = $2; if (given == "all") print $2 }
    END {
      count = given == "all" ? 0 : split(given, names, ",")
      for (i = 1; i <= count; i++) {
        found = names[i] ~ /^MIG-/ ? names[i] : ""
        for (number in uuid) if (number == names[i] || index(uuid[number], names[i]) == 1) found = uuid[number]
        if (found == "") exit 1
        print found
      }
    }') && [ -n "$crema_cards" ] || crema_die "nvidia-smi does not list the job's GPUs ${CUDA_VISIBLE_DEVICES-}"
  CUDA_VISIBLE_DEVICES=$(printf %s "$crema_cards" | tr '\n' ,)
  export CUDA_VISIBLE_DEVICES
}

# Prints a function for the container, which sets these variables just as they are here.
crema_describe_gpus() {
  echo 'crema_confine() {'
  for crema_name in CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES GPU_DEVICE_ORDINAL; do
    if crema_value=$(printenv "$crema_name"); then
      echo "export $crema_name='$(printf %s "$crema_value" | tr -cd 'A-Za-z0-9,/_-')'"
    else
      echo "unset $crema_name"
    fi
  done
  echo "export NVIDIA_VISIBLE_DEVICES='$(printf %s "${CUDA_VISIBLE_DEVICES-all}" | tr -cd 'A-Za-z0-9,/_-' | grep . || echo void)'"
  echo '}'
}

crema_check_mounts() {
  for crema_mount in $crema_mounts; do
    [ -e "${crema_mount%%:*}" ] || crema_die "the folder ${crema_mount%%:*}, which is to be mounted, is missing"
  done
}

crema_set_up() {
  unset CREMA_MARK
  export TMPDIR="$crema_store/tmp"
  # shellcheck disable=SC2163 # Each is NAME=VALUE.
  for crema_each in $crema_runtime_environment; do export "$crema_each"; done
  command -v "$crema_runtime_command" >/dev/null || crema_die "$crema_runtime_command is not installed"
  # Its helpers may lie beside it, as in a conda environment.
  case $crema_runtime_command in /*) PATH=$PATH:${crema_runtime_command%/*} ;; esac
  crema_configure
}

# The variables travel in a file, since anybody can read a command line.
crema_run() {
  crema_note=$(mktemp "$crema_box/run.XXXXXXXX") && crema_describe_node >"$crema_note" || exit
  crema_node_tmp=${TMPDIR:-/tmp}
  crema_set_up
  crema_check_mounts
  crema_find_gpus
  [ -z "$crema_is_detached" ] || crema_mounts=$crema_mounts$crema_nl/proc/$crema_wrapper/stat:/.crema-wrapper:ro
  [ -z "$crema_is_detached" ] || [ "$crema_vendor" != nvidia ] || crema_name_gpus
  crema_describe_gpus >>"$crema_note" || exit
  trap : HUP INT TERM USR1 USR2 XCPU
  crema_launch /bin/sh "$crema_box/entry" "$crema_note"
  crema_status=$?
  [ -f "$crema_note.started" ] || exit $((crema_status ? crema_status : 1))

  # A signal may end the runtime's command and leave the container running.
  set +f
  while [ ! -s "$crema_note.status" ] && grep -qs "CREMA_MARK=${crema_mark}in:${crema_note##*/}" /proc/[0-9]*/environ; do
    sleep 0.2 2>/dev/null || sleep 1
  done
  # Nothing here has waited for those processes, so their CPU time is not yet counted.
  [ -z "$crema_is_detached" ] && [ "$crema_status" = 0 ] || cat "$crema_note.times" >>"$crema_box/times" 2>/dev/null
  { read -r crema_status <"$crema_note.status"; } 2>/dev/null || crema_status=137
  exit "$crema_status"
}

# A wrapper that is killed cannot tidy up.
crema_guard() {
  trap '' HUP INT TERM USR1 USR2 XCPU
  while grep -qs . "/proc/$crema_wrapper/cmdline"; do sleep 1; done
  crema_tidy
  [ ! -h "$crema_store/held" ] || rm -rf "$(readlink "$crema_store/held")"
  chmod -R u+rwx "$crema_store"
  rm -rf "$crema_store"
}

crema_main() {
  [ "$1" != run ] || crema_run
  crema_set_up
  "crema_$1"
}
