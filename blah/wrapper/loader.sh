# shellcheck shell=sh disable=SC1090 # What it sources is the site's.
#
# Runs in a shell of its own: on a node, to load a job's software, and on the CE's host, to list the site's modules.
# Results go to descriptor 6, since the site's scripts may print anything. The last line of stderr says what failed.

exec 6>&1 >&2
crema_host=$(uname -n) crema_path=$PATH

# crema_stop WHAT [OUTPUT]
crema_stop() {
  PATH=$crema_path
  printf '%s\n' "${2:-}" >&2
  set -- "$1" "$(printf %s "${2:-}" | LC_ALL=C tr -cs '!-~' ' ' | sed 's/^ //; s/ $//' | cut -c -400)"
  printf 'crema: %s on node %s%s\n' "$1" "$crema_host" "${2:+: $2}" >&2
  exit 1
}

# crema_init_modules FILE FOLDER...: the last folder is searched first.
crema_init_modules() {
  crema_init=$1
  shift
  for crema_each in lmod z00_lmod modules; do
    [ -n "$crema_init" ] || [ ! -r "/etc/profile.d/$crema_each.sh" ] || crema_init=/etc/profile.d/$crema_each.sh
  done
  [ -n "$crema_init" ] || crema_stop 'neither Lmod nor Environment Modules is in /etc/profile.d'
  [ -r "$crema_init" ] || crema_stop "$crema_init, which defines the module command, cannot be read"
  crema_source_init
  command -v module >/dev/null || crema_stop "$crema_init defines no module command"
  for crema_each; do
    [ -d "$crema_each" ] || crema_stop "the folder of modules $crema_each is missing"
    module use "$crema_each" || crema_stop "the folder of modules $crema_each cannot be used"
  done
}

# Some of these files do nothing within a job, which they expect to bring its modules from a login.
crema_source_init() {
  set -- "${SLURM_NODELIST:-}" "${PBS_NODEFILE:-}"
  unset SLURM_NODELIST PBS_NODEFILE
  crema_source "$crema_init"
  [ -z "$1" ] || export SLURM_NODELIST="$1"
  [ -z "$2" ] || export PBS_NODEFILE="$2"
}

crema_source() {
  crema_file=$1
  shift
  . "$crema_file"
}

# crema_list_modules COMMAND: both systems print their lists on stderr.
crema_list_modules() {
  crema_listing=$(module -t "$1" 2>&1) || crema_stop "module $1 failed" "$crema_listing"
  printf '%s\n' "$crema_listing" >&6
}

# A module file may give up without an error, and the oldest systems report none at all.
crema_load_module() {
  crema_loaded=${LOADEDMODULES:-}
  crema_log=$(mktemp) || crema_stop "no temporary file could be made for module $1"
  module load "$1" >"$crema_log" 2>&1 && { [ "${LOADEDMODULES:-}" != "$crema_loaded" ] || module is-loaded "$1"; }
  set -- "$1" $? "$(command -p cat "$crema_log" && command -p rm "$crema_log")"
  [ "$2" = 0 ] || crema_stop "module $1 failed to load" "$3"
  [ -z "$3" ] || printf '%s\n' "$3"
}

# Sets the variables of a JSON file of conda's, in which every pair of strings is one.
crema_set_from() {
  [ -f "$1" ] || return 0
  crema_pairs=$(grep -oE '"[A-Za-z_][A-Za-z0-9_]*" *: *"([^"\\]|\\.)*"' "$1" | grep -v '"\*\*\*unset\*\*\*"$')
  ! printf '%s\n' "$crema_pairs" | sed 's/\\["\\/]//g' | grep -q '[\\]' ||
    crema_stop "$1 has a value that is not plain text, and so cannot be read"
  eval "$(printf '%s\n' "$crema_pairs" |
    sed "s/'/'\"'\"'/g; s/^\"\([^\"]*\)\" *: *\"\(.*\)\"\$/export \1='\2'/; s/\\\\\(.\)/\1/g")"
}

# crema_activate NAME PREFIX: what `conda activate` does, so that nodes need no conda.
crema_activate() {
  [ -d "$2/conda-meta" ] || crema_stop "there is no conda environment in $2"
  for crema_each in "$2"/etc/conda/env_vars.d/* "$2/conda-meta/state"; do crema_set_from "$crema_each"; done
  export CONDA_DEFAULT_ENV="$1" CONDA_PREFIX="$2" CONDA_SHLVL=1 PATH="$2/bin:$PATH"
  for crema_each in "$2"/etc/conda/activate.d/*.sh; do
    # As in conda, their status means nothing: many end with a test.
    [ ! -f "$crema_each" ] || crema_source "$crema_each"
  done
  return 0
}

# As the wrapper's shell reads them, and without what belongs to a shell.
crema_print_exports() {
  exec /bin/sh -c 'unset PWD OLDPWD SHLVL _; export -p' >&6
}
