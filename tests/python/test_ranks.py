"""With a communicator of mpi4py. Each rank runs this file as a script."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import quadrille


def test_ranks_get_their_own_atoms_forces(tpr_path):
    launcher = Path(__file__).parents[1] / "support" / "mpirun.sh"
    script = [sys.executable, "-m", "mpi4py", __file__, tpr_path]
    subprocess.run([launcher, "mpirun", "2", *script], check=True, timeout=300)


def on_each_rank(tpr):
    from mpi4py.MPI import COMM_WORLD as world

    x, box = tpr.positions, tpr.box
    expected, all_forces = quadrille.Calculator(tpr).compute(x, box)
    everyone = np.arange(len(x))
    with quadrille.Calculator(tpr, communicator=world) as calculator:
        # The ranks that are right must not wait for the one that is wrong.
        with pytest.raises(quadrille.ArgumentError):
            calculator.compute("wrong" if world.rank == 1 else x, box)
        for own in (everyone[world.rank :: 2], everyone[: len(x) * world.rank]):
            energies, forces = calculator.compute(x[own], box, numbers=own)
            assert energies.total == pytest.approx(expected.total, rel=1e-6)
            np.testing.assert_allclose(forces, all_forces[own], atol=0.05)

    # With a mesh, and an exclusion that reaches into the other domain.
    system = quadrille.System(charges=tpr.charges, exclusions=[[0, 1], [2, 600]])
    options = {"cutoff": 0.6, "reproducible": True}
    charges = np.random.default_rng(1).normal(size=len(x))
    alone = quadrille.Calculator(system, **options)
    expected = alone.compute_potentials(x, box, charges=charges)
    with quadrille.Calculator(system, communicator=world, **options) as calculator:
        for own in (everyone[world.rank :: 2], everyone[: len(x) * world.rank]):
            given = {"numbers": own, "charges": charges[own]}
            found = calculator.compute_potentials(x[own], box, **given)
            assert np.array_equal(found, expected[own])

        # In a cell that has to be repeated, and then in one that need not be.
        for scale in (0.6, 1):
            own, scaled = everyone[world.rank :: 2], (scale * x, scale * box)
            expected = alone.compute_potentials(*scaled, charges=charges)
            given = {"numbers": own, "charges": charges[own]}
            found = calculator.compute_potentials(scaled[0][own], scaled[1], **given)
            assert np.array_equal(found, expected[own])
            with pytest.raises(quadrille.ArgumentError, match="same on every rank"):
                calculator.compute(x[own], box / (1 + world.rank), numbers=own)

    with quadrille.Simulation(tpr, communicator=world) as simulation:
        steps = []

        def count(call):
            steps.append(call.step)
            return 7, np.zeros_like(call.positions)

        with pytest.raises(quadrille.ArgumentError):
            simulation.add_force("Count", "wrong" if world.rank == 1 else count)
        simulation.add_force("Count", count)
        simulation.advance(3)
        assert steps == ([0, 1, 2] if world.rank == 0 else [])
        assert simulation.energies["Count"] == 7

    def steer(simulation):
        simulation.set_box(1.01 * box)
        simulation.set_positions(1.01 * x)
        simulation.minimise(steps=2)
        simulation.draw_velocities(200, seed=3)
        simulation.advance(3)
        return simulation.velocities, simulation.forces

    with quadrille.Simulation(tpr, communicator=world, steps=-1) as shared:
        with pytest.raises(quadrille.ArgumentError):
            shared.set_positions("wrong" if world.rank == 1 else x)
        shared.add_reporter(lambda own: world.rank == 1, 1000, offset=4)
        shared.run()
        assert shared.step == 4
        found = steer(shared)
    alone = quadrille.Simulation(tpr)
    alone.advance(4)
    for ours, expected, tolerance in zip(found, steer(alone), [1e-2, 2]):
        np.testing.assert_allclose(ours, expected, atol=tolerance)


if __name__ == "__main__":
    on_each_rank(quadrille.Tpr(sys.argv[1]))
