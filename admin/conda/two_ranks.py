"""The recipe's test: two ranks with an ion each get the energy that one rank does."""

import numpy as np
from mpi4py.MPI import COMM_WORLD as world

import quadrille

system = quadrille.System(charges=[1, -1])
positions, box = np.array([[0.1, 0, 0], [0.5, 0, 0]]), 4 * np.eye(3)
alone, _ = quadrille.Calculator(system).compute(positions, box)

assert world.size == 2
own = np.array([world.rank])
with quadrille.Calculator(system, communicator=world) as calculator:
    together, _ = calculator.compute(positions[own], box, numbers=own)
assert abs(together.total / alone.total - 1) < 1e-4, (together, alone)
