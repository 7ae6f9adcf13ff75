#!/bin/sh
# Fills a cube of 3 nm with SPC/E water, relaxes it, and makes water.tpr for mdrun.
set -e
cat >water.top <<END
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"

[ system ]
Water

[ molecules ]
END
gmx -quiet solvate -cs spc216.gro -box 3 3 3 -o box.gro -p water.top
printf '%s\n' 'integrator = steep' 'nsteps = 50' 'coulombtype = reaction-field' >relax.mdp
gmx -quiet grompp -f relax.mdp -c box.gro -p water.top -o relax.tpr
OMP_NUM_THREADS=1 gmx -quiet mdrun -deffnm relax -ntmpi 1 -nb cpu
gmx -quiet grompp -f water.mdp -c relax.gro -p water.top -o water.tpr
