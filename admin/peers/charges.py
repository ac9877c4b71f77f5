"""The point charges that every program is given, in nm, e and kJ/mol."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

COULOMB = 138.935458
SPACING = 0.31  # of the molecules, for the density of water
JITTER = 0.02  # the most that a molecule is off its site, along each axis
BOND = 0.1

# All atoms move this far between calls, as the fastest of water do in a femtosecond. Pair
# lists then age as they do in dynamics, but no atom runs into another.
DRIFT = 0.005 * np.array([2, 3, 6]) / 7


@dataclass(frozen=True)
class Water:
    """Molecules of SPC/E, turned at random, in the rows of a cubic lattice.

    Each plane and each row has slid at random, lest some meshes fit the lattice.
    """

    side: int
    positions: NDArray[np.float32]
    charges: NDArray[np.float32]

    @property
    def length(self) -> float:
        return self.side * SPACING


@cache
def water_of(side: int) -> Water:
    random = np.random.default_rng(side)
    lattice = np.indices((side, side, side), float)
    lattice[1] += random.uniform(-0.5, 0.5, (side, 1, 1))
    lattice[2] += random.uniform(-0.5, 0.5, (side, side, 1))
    sites = lattice.reshape(3, -1).T
    oxygens = SPACING * (sites + 0.5) + random.uniform(-JITTER, JITTER, sites.shape)
    first = random.normal(size=sites.shape)
    across = np.cross(first, random.normal(size=sites.shape))
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    second = (np.sqrt(8) * across - first) / 3  # at the tetrahedral angle
    atoms = np.stack([oxygens, oxygens + BOND * first, oxygens + BOND * second], axis=1)
    charges = np.tile(np.array([-0.8476, 0.4238, 0.4238], np.float32), len(sites))
    return Water(side, atoms.reshape(-1, 3).astype(np.float32), charges)


@dataclass(frozen=True)
class Task:
    """To give the forces on some water, to within a relative error."""

    side: int
    allowed_error: float
    device: str
    sample: NDArray[np.int64]
    exact_forces: NDArray[np.float64]

    @property
    def water(self) -> Water:
        return water_of(self.side)

    def error_of(self, forces: ArrayLike) -> float:
        """The root mean square on the sample, over that of the forces."""
        errors = np.asarray(forces)[self.sample] - self.exact_forces
        return float(np.linalg.norm(errors) / np.linalg.norm(self.exact_forces))
