#!/usr/bin/env python3
"""Minimises, equilibrates and runs. If it is stopped or killed, run it again to resume.

Usage: stages.py [MINUTES between checkpoints]

The folder needs topol.top, conf.gro, em.mdp, eq.mdp and md.mdp, and `gmx` must be on the
PATH. Each stage writes the files that `quadrille mdrun -deffnm NAME -cpi` would.
"""

import subprocess
import sys
from pathlib import Path

import quadrille

MINUTES = float(sys.argv[1]) if len(sys.argv) > 1 else 15


def stage(name: str, *start: str) -> None:
    if Path(f"{name}.gro").exists():  # It is written last.
        return
    if not Path(f"{name}.log").exists():
        grompp = ["gmx", "-quiet", "grompp", "-f", name, "-o", name, *start]
        subprocess.run(grompp, check=True)
    tpr = quadrille.Tpr(f"{name}.tpr")
    with quadrille.Simulation(
        tpr, prefix=name, resume=True, checkpoint_minutes=MINUTES
    ) as simulation:
        print(f"{name}: from step {simulation.step}")
        simulation.run(progress=True)
        print(f"{name}: ends at {simulation.energies['Potential']:.1f} kJ/mol")


stage("em", "-c", "conf.gro")
stage("eq", "-c", "em.gro")
stage("md", "-c", "eq.gro", "-t", "eq.cpt")
