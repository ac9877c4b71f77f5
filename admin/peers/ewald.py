"""A plain Ewald sum in double precision, for the forces on a sample of the atoms."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from charges import COULOMB, Water
from numpy.typing import NDArray
from torch import Tensor

SAMPLE_SIZE = 1000
# With alpha = 9 / length, what either sum leaves out is below exp(-20).
ALPHA_LENGTH = 9
MOST_WAVES = 14

LONGEST_CUTOFF = 1.2
CUTOFF_STEP = 0.01


@dataclass(frozen=True)
class Split:
    alpha: float  # 1/nm
    cutoff: float


def screened_forces(products: Tensor, vectors: Tensor, alpha: float) -> Tensor:
    """Of the potential erfc(alpha r) / r, for pairs with these products of charges."""
    r = vectors.norm(dim=-1)
    z = alpha * r
    slope = torch.erfc(z) + 2 / math.sqrt(math.pi) * z * torch.exp(-z * z)
    size = torch.where(r > 0, COULOMB * products * slope / r**3, 0)
    return size[..., None] * vectors


class Ewald:
    def __init__(self, water: Water, device: str) -> None:
        count = len(water.charges)
        self.sample = np.random.default_rng(0).permutation(count)[:SAMPLE_SIZE]
        self._length = water.length
        self._x = torch.tensor(water.positions, dtype=torch.float64, device=device)
        self._q = torch.tensor(water.charges, dtype=torch.float64, device=device)
        atoms = torch.tensor(self.sample, device=device)
        real, products, vectors = zip(
            *map(self._real_space, atoms.split(50)), strict=True
        )
        self._forces = torch.cat(real) + self._reciprocal_space(atoms)
        self._near_products, self._near_vectors = (
            torch.cat(products),
            torch.cat(vectors),
        )
        self.forces: NDArray[np.float64] = self._forces.cpu().numpy()

    def _real_space(self, atoms: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The forces, and the products and vectors of all pairs within the longest cut-off."""
        vectors = self._x[atoms, None] - self._x
        vectors -= self._length * torch.round(vectors / self._length)
        products = self._q[atoms, None] * self._q
        forces = screened_forces(products, vectors, ALPHA_LENGTH / self._length).sum(1)
        near = vectors.norm(dim=-1).topk(min(1000, len(self._q)), largest=False).indices
        rows = torch.arange(len(atoms), device=atoms.device)[:, None]
        return forces, products[rows, near], vectors[rows, near]

    def _reciprocal_space(self, atoms: Tensor) -> Tensor:
        whole = torch.arange(-MOST_WAVES, MOST_WAVES + 1).to(self._x)
        k = 2 * math.pi / self._length * whole

        def waves(x: Tensor) -> tuple[Tensor, Tensor]:
            """exp(i k.x) is the first, by k_x, times the second, by k_y and k_z."""
            a, b, c = torch.exp(1j * x.T[..., None] * k)
            return a, (b[:, :, None] * c[:, None, :]).flatten(1)

        structure = torch.zeros(
            len(k), len(k) ** 2, dtype=torch.complex128, device=k.device
        )
        for x, q in zip(self._x.split(50_000), self._q.split(50_000), strict=True):
            a, bc = waves(x)
            structure += (q[:, None] * a).T @ bc

        vectors = torch.cartesian_prod(k, k, k).reshape(len(k), -1, 3)
        squares = (vectors**2).sum(-1)
        gaussian = torch.exp(-squares * (self._length / ALPHA_LENGTH / 2) ** 2)
        gain = torch.where(squares > 0, 4 * math.pi * gaussian / squares, 0)
        field = (gain * structure.conj())[..., None] * vectors / self._length**3
        a, bc = waves(self._x[atoms])
        sums = torch.einsum("na,nad->nd", a, torch.einsum("nb,abd->nad", bc, field))
        return COULOMB * self._q[atoms, None] * sums.imag

    def _shortest_cutoff(self, alpha: float, mesh: Tensor, error: float) -> float:
        """At which the pairs and these forces of a mesh are within the error, or else infinity."""
        count = int(min(LONGEST_CUTOFF, self._length / 2) / CUTOFF_STEP)
        shells = (self._near_vectors.norm(dim=-1) / CUTOFF_STEP).long().clamp(max=count)
        by_shell = mesh.new_zeros(len(mesh), count + 1, 3).scatter_add_(
            1,
            shells[..., None].expand(-1, -1, 3),
            screened_forces(self._near_products, self._near_vectors, alpha),
        )
        errors = by_shell[:, :count].cumsum(1) + (mesh - self._forces)[:, None]
        enough = (errors.norm(dim=(0, 2)) <= error * self._forces.norm()).nonzero()
        return CUTOFF_STEP * (int(enough[0]) + 1) if len(enough) else math.inf

    def best_split(
        self, mesh_forces: Callable[[float], NDArray[np.float64]], error: float
    ) -> Split | None:
        """The one with the shortest cut-off, for a mesh whose forces on the sample follow from alpha.

        A larger alpha shortens the cut-off, until the mesh alone has all of the error.
        """
        best = None
        for alpha in np.geomspace(1.2, 8, 33).tolist():
            pairs = screened_forces(self._near_products, self._near_vectors, alpha)
            exact_mesh = self._forces - pairs.sum(1)
            if self._shortest_cutoff(alpha, exact_mesh, error) == math.inf:
                continue
            mesh = torch.tensor(mesh_forces(alpha)).to(self._forces)
            cutoff = self._shortest_cutoff(alpha, mesh, error)
            if cutoff < (best.cutoff if best else math.inf):
                best = Split(alpha, cutoff)
            elif (mesh - exact_mesh).norm() > 2 * error * self._forces.norm():
                break
        return best
