"""torch-pme in single precision. It is handed its neighbour list, which is not timed."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import torch
import torchpme
from charges import BOND, COULOMB, JITTER, SPACING, Task
from ewald import Ewald, Split
from numpy.typing import NDArray
from tensors import Atoms, Energy
from timing import (
    AUTOGRAD,
    ENERGY,
    ERROR_SLACK,
    Result,
    Setting,
    measure,
    rough_time,
    tell,
)
from torch import Tensor

METHODS = (
    ("P3M", 3),
    ("P3M", 4),
    ("P3M", 5),
    ("PME", 4),
    ("PME", 6),
)  # with their orders
MOST_PAIRS = 2e8  # which take about 20 GB


@dataclass(frozen=True)
class Mesh:
    method: str
    order: int
    size: int  # torch-pme has only powers of two


def neighbours(task: Task, x: Tensor, cutoff: float) -> tuple[Tensor, Tensor]:
    """Each pair once, in the order of its first atom, and its periodic shift."""
    side, length = task.side, task.water.length
    numbers = torch.arange(len(x), device=x.device).reshape(side, side, side, 3)
    reach = (cutoff + 2 * BOND + 2 * math.sqrt(3) * JITTER) / SPACING + math.sqrt(2)
    steps = range(-min(int(reach), side // 2), min(int(reach), (side - 1) // 2) + 1)
    found = []
    for offset in itertools.product(steps, repeat=3):
        if math.hypot(*offset) > reach:
            continue
        i, j = torch.broadcast_tensors(
            numbers[..., None], numbers.roll(offset, (0, 1, 2))[..., None, :]
        )
        d = x[j] - x[i]
        near = (i < j) & ((d - length * torch.round(d / length)).norm(dim=-1) < cutoff)
        found.append((i * len(x) + j)[near])
    keys = torch.cat(found).sort().values
    i, j = keys // len(x), keys % len(x)
    return torch.stack([i, j]).T, -length * torch.round((x[j] - x[i]) / length)


def energy_of(
    task: Task, mesh: Mesh, alpha: float, pairs: Tensor, shifts: Tensor
) -> Energy:
    kind = torchpme.P3MCalculator if mesh.method == "P3M" else torchpme.PMECalculator
    potential = torchpme.CoulombPotential(1 / (math.sqrt(2) * alpha), prefactor=COULOMB)
    spacing = 2 * task.water.length / (mesh.size - 1.5)  # from which it gets that size
    calculator: Any = kind(potential, spacing, mesh.order).to(
        task.device, torch.float32
    )
    cell = task.water.length * torch.eye(3, device=task.device)

    def energy(x: Tensor, q: Tensor) -> Tensor:
        vectors = (
            x.index_select(0, pairs[:, 1]) - x.index_select(0, pairs[:, 0]) + shifts
        )
        potentials: Tensor = calculator(q[:, None], cell, x, pairs, vectors.norm(dim=1))
        return (q * potentials[:, 0]).sum()

    return energy


def gradient_of(energy: Energy, atoms: Atoms) -> Tensor:
    x = atoms.positions.detach().requires_grad_()
    return torch.autograd.grad(energy(x, atoms.charges), x)[0]


def setting_of(task: Task, mesh: Mesh, split: Split, compiled: bool = False) -> Setting:
    atoms = Atoms(task)
    energy = energy_of(
        task, mesh, split.alpha, *neighbours(task, atoms.positions, split.cutoff)
    )
    if compiled:
        energy = torch.compile(energy, dynamic=False)
    name = "torch-pme, `torch.compile`" if compiled else "torch-pme"
    gradient = partial(gradient_of, energy, atoms)
    return Setting(
        f"cut-off {split.cutoff:.2f} nm, {mesh.method} of order {mesh.order}, mesh {mesh.size}",
        task.error_of(-gradient().cpu()),
        {
            (ENERGY, name): atoms.loop(gradient),
            (AUTOGRAD, name): atoms.autograd_loop(energy),
        },
        batch=3,
    )


def compiled_settings(task: Task, mesh: Mesh, split: Split) -> Iterator[Setting]:
    yield setting_of(task, mesh, split, compiled=True)


class Search:
    """For the boxes in rising order. Above 50,000 atoms it tries only the methods that have won before."""

    def __init__(self) -> None:
        self._winners: set[tuple[str, int]] = set()

    def _meshes(self, task: Task) -> list[Mesh]:
        sizes = [2**n for n in range(3, 10) if 0.05 < task.water.length / 2**n < 0.3]
        is_large = len(task.water.charges) > 50_000 and self._winners
        methods = sorted({("P3M", 5), *self._winners}) if is_large else METHODS
        return [Mesh(*method, size) for method in methods for size in sizes]

    def run(
        self, tasks: list[Task], ewald: Ewald
    ) -> Iterator[tuple[Task, Mesh, Split, Result]]:
        """The fastest setting for each task, all of which have the same water."""
        atoms = Atoms(tasks[0])
        no_pairs = (
            atoms.positions.new_zeros(0, 2).long(),
            atoms.positions.new_zeros(0, 3),
        )

        @cache
        def mesh_forces(mesh: Mesh, alpha: float) -> NDArray[np.float64]:
            gradient = gradient_of(energy_of(tasks[0], mesh, alpha, *no_pairs), atoms)
            return -np.asarray(gradient[ewald.sample].cpu(), float)

        for task in tasks:
            least, best = math.inf, None
            for mesh in self._meshes(task):
                try:
                    split = ewald.best_split(
                        partial(mesh_forces, mesh), task.allowed_error
                    )
                    pairs_in_unit_sphere = len(atoms.charges) * 2 * math.pi / SPACING**3
                    if not split or pairs_in_unit_sphere * split.cutoff**3 > MOST_PAIRS:
                        continue
                    setting = setting_of(task, mesh, split)
                    if setting.error > ERROR_SLACK * task.allowed_error:
                        continue
                    if (time := rough_time(setting)) < least:
                        least, best = time, (mesh, split, setting)
                except torch.OutOfMemoryError:
                    tell(f"torch-pme is out of memory with {mesh}.")
            if best:
                mesh, split, setting = best
                self._winners.add((mesh.method, mesh.order))
                setting.loops[AUTOGRAD, "torch-pme"](1)
                yield task, mesh, split, measure(setting)
