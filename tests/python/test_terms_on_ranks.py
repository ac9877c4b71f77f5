"""A slab with scaled pairs, and a gas, on several ranks. Each runs this file as a script."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sums import ions, relative_error

import quadrille


def test_ranks_agree_with_one():
    launcher = Path(__file__).parents[1] / "support" / "mpirun.sh"
    script = [sys.executable, "-m", "mpi4py", __file__]
    subprocess.run([launcher, "mpirun", "3", *script], check=True, timeout=300)


def compare(world, system, states, **options):
    own = np.arange(world.rank, len(system.charges), world.size)
    for reproducible in (False, True):
        options["reproducible"] = reproducible
        alone = quadrille.Calculator(system, **options)
        with quadrille.Calculator(system, communicator=world, **options) as shared:
            for positions, box in states:
                whole, part = np.zeros(len(positions)), np.zeros(len(own))
                expected, forces = alone.compute(positions, box, potentials=whole)
                energies, found = shared.compute(
                    positions[own], box, numbers=own, potentials=part
                )
                error = 0 if reproducible else 1e-4
                # A gas has forces that are not far above their resolution.
                assert abs(found - forces[own]).max() <= error * max(
                    abs(forces).max(), 10
                )
                assert relative_error(part, whole[own]) <= error
                assert relative_error(energies.total, expected.total) <= error
                assert relative_error(energies.virial, expected.virial) <= error
            if world.rank == 1:
                shared.fix_mesh()
            with pytest.raises(quadrille.ArgumentError, match="must be the same"):
                shared.compute(positions[own], box, numbers=own)


def on_each_rank():
    from mpi4py.MPI import COMM_WORLD as world

    charges, places = ions((8, 8, 4))
    count, box = len(charges), np.diag([3.2, 3.2, 1.6])
    system = quadrille.System(
        charges=charges + 0.05,
        sigmas=np.full(count, 0.2),
        epsilons=np.full(count, 0.5),
        scaled_pairs=[(n, (n + 32) % count) for n in range(count)],
        coulomb_scales=0.8,
    )
    parted = places @ box
    parted[5, 2] += 4
    compare(world, system, [(places @ box, box), (parted, box)], periodic_axes=2)

    # The second state overflows the mesh's sums on one rank alone.
    _, places = ions((10, 10, 10))
    states = [(side * places, 400 * np.eye(3)) for side in (400, 4)]
    system = quadrille.System(charges=np.ones(len(places)))
    compare(world, system, states)


if __name__ == "__main__":
    on_each_rank()
