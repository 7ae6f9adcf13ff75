# shellcheck shell=sh disable=SC2034,SC2154 # script.ts joins these files, which share their variables.
#
# MPI. The site's launcher starts rank.sh once for each rank, and that starts the payload.

# Prints the environment as sh, a variable on each line.
crema_list_variables() {
  # shellcheck disable=SC2016 # It is for awk.
  "$crema_awk" -v q="'" 'BEGIN {
    for (name in ENVIRON) {
      if (name !~ /^[A-Za-z_][A-Za-z0-9_]*$/ || name ~ /^(_|PWD|OLDPWD|SHLVL)$/) continue
      value = ENVIRON[name]
      gsub(q, q "\"" q "\"" q, value)
      gsub(/\n/, q "\"$crema_nl\"" q, value)
      print "export " name "=" q value q
    }
  }'
}

# What the batch system has set is true of this node alone, its GPUs above all. Only the rest is given to every rank.
crema_awk=$(command -v awk)
crema_given=$(crema_list_variables)

crema_quote() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\"'\"'/g")"; }

# Prints the job's nodes, each with a number of its CPUs. A node may come more than once.
crema_list_slots() {
  if [ "$crema_nodes" = 1 ]; then
    echo "localhost $crema_ranks"
  elif [ -n "${SLURM_JOB_NODELIST:-}" ]; then
    # Slurm writes 4,4,2 as 4(x2),2.
    scontrol show hostnames "$SLURM_JOB_NODELIST" | awk -v counts="$SLURM_TASKS_PER_NODE" '
      BEGIN { split(counts, group, ",") }
      !left { left = split(group[++at], part, /[(x)]+/) > 1 ? part[2] : 1 }
      { print $1, part[1]; left-- }'
  elif [ -n "${PE_HOSTFILE:-}" ]; then
    awk '{ print $1, $2 }' "$PE_HOSTFILE"
  else
    awk '{ print $1, 1 }' "${PBS_NODEFILE:-${LSB_DJOB_HOSTFILE:-/dev/null}}"
  fi
}

# A line for each rank, which every MPI reads. The layout is how many nodes are fuller, their ranks, and the others'.
crema_write_hostfile() {
  crema_list_slots | awk -v left="$crema_ranks" -v layout="$crema_layout" '
    NF == 2 { if (!($1 in slots)) hosts[++n] = $1; slots[$1] += $2 }
    END {
      isLaidOut = split(layout, part, " ")
      for (i = 1; i <= n; i++)
        for (here = isLaidOut ? part[i <= part[1] ? 2 : 3] : slots[hosts[i]]; here-- > 0 && left > 0; left--) print hosts[i]
      exit left > 0
    }' >"$crema_hostfile" ||
    crema_fail "the batch system does not tell node $(uname -n) where the job's $crema_ranks ranks are to run"
}

crema_write_rank_script() {
  printf '%s\n' "crema_nl='$crema_nl'" "crema_mpi=$(crema_quote "$crema_mpi")" "crema_work=$(crema_quote "$PWD")" \
    "crema_term_at=${crema_term_after:+$((crema_start + crema_term_after))}" \
    "crema_mark=$(crema_quote "$crema_mark")" "umask $(umask)" 'crema_environment() {' &&
    printf '%s\n' "$crema_given" >"$crema_mpi/given" &&
    (eval "$crema_exports" && crema_list_variables) | awk 'NR == FNR { given[$0]; next } !($0 in given)' "$crema_mpi/given" - &&
    printf '%s\n' ': ; }' "$crema_rank_script"
}

crema_set_launcher() {
  (eval "$crema_exports" && command -v "$1" >/dev/null) ||
    crema_fail "the site's MPI launcher $1 was not found on node $(uname -n)" || return
  # The job's exit code is that of the rank that failed first. srun would give that of the others, which it has killed.
  # shellcheck disable=SC2016
  set -- /bin/sh -c 'trap : HUP INT TERM USR1 USR2 XCPU; "$@"; set -- $?; exit "$(readlink "$0" || echo "$1")"' \
    "$crema_mpi/failed" "$@" /bin/sh "$crema_mpi/rank.sh"
  crema_launcher=''
  for crema_each; do crema_launcher="$crema_launcher $(crema_quote "$crema_each")"; done
}

crema_prepare_mpi() {
  crema_mpi=$crema_folder/mpi crema_hostfile=$crema_folder/mpi/hosts
  [ -z "$crema_is_one_thread" ] || crema_exports="$crema_exports${crema_nl}export OMP_NUM_THREADS=1"
  mkdir "$crema_mpi" "$crema_mpi/times" && true >"$crema_mpi/end" && crema_write_rank_script >"$crema_mpi/rank.sh" ||
    crema_fail "the files for the job's ranks could not be written on node $(uname -n)" || return
  [ -z "$crema_needs_hostfile" ] || crema_write_hostfile || return
  crema_with_launcher crema_set_launcher
}

# On TERM a launcher kills its ranks at once. So at the end of the wall time it is left alone, and rank.sh tells them.
crema_on_alarm() {
  crema_woken=yes
  if [ -n "${crema_rang:-}" ]; then
    crema_signal_programs KILL
  elif [ -z "$crema_interrupted$crema_exit" ] && [ -n "$(ls "$crema_folder/mpi/times" 2>/dev/null)" ]; then
    crema_interrupt timed-out yes
    echo end >"$crema_mpi/end"
  else
    crema_interrupt timed-out
  fi
  crema_rang=yes
}

# Most ranks are started by the batch system's daemons, so that the wrapper's own `times` misses them.
crema_add_to_result() {
  [ -d "${crema_mpi:-}/times" ] || return 0
  find "$crema_mpi/times" -type f -exec cat {} + |
    awk -F '[ms ]+' '{ all += 60 * ($1 + $3) + $2 + $4 } END { printf "ranks=%.2f\n", all }'
}
