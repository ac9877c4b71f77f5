#!/usr/bin/env bash
# Takes a peptide in water through minimisation, NVT, NPT and production, in the current folder.
# Arguments go to every mdrun: `run.sh -nsteps 200` is a quick trial. It needs gmx and quadrille on PATH.
set -euo pipefail
here=$(dirname "$0")

gmx -quiet pdb2gmx -f "$here/helix.pdb" -ff amber99sb-ildn -water tip3p -o dry.gro
gmx -quiet editconf -f dry.gro -bt dodecahedron -d 0.9 -o boxed.gro
gmx -quiet solvate -cp boxed.gro -cs -p topol.top -o wet.gro

gmx -quiet grompp -f "$here/em.mdp" -c wet.gro -o em.tpr
quadrille mdrun -deffnm em "$@"

gmx -quiet grompp -f "$here/nvt.mdp" -c em.gro -r em.gro -o nvt.tpr
quadrille mdrun -deffnm nvt "$@"

gmx -quiet grompp -f "$here/npt.mdp" -c nvt.gro -r nvt.gro -t nvt.cpt -o npt.tpr
quadrille mdrun -deffnm npt "$@"

gmx -quiet grompp -f "$here/md.mdp" -c npt.gro -t npt.cpt -o md.tpr
quadrille mdrun -deffnm md "$@"

printf '%s\n' Potential Temperature Pressure Density | gmx -quiet energy -f md.edr -o energy.xvg
printf '%s\n' Backbone Backbone | gmx -quiet rms -s md.tpr -f md.xtc -o rmsd.xvg
