"""Quadrille chooses its own split and mesh. The search is for its cut-off and its tolerance."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from charges import Task
from tensors import Atoms
from timing import AUTOGRAD, ENERGY, FORCES, Setting
from torch import Tensor, empty_like

import quadrille
import quadrille.torch


def setting_of(task: Task, cutoff: float, tolerance: float) -> Setting:
    calculator = quadrille.Calculator(
        quadrille.System(charges=task.water.charges),
        cutoff=cutoff,
        pme_cutoff=cutoff,
        pme_tolerance=tolerance,
        backend="cuda" if task.device == "cuda" else "cpu",
    )
    atoms, box = Atoms(task), task.water.length * np.eye(3)
    x, forces = atoms.positions, empty_like(atoms.positions)
    calculator.compute(x, box, out=forces)

    def energy(x: Tensor, q: Tensor, wait: bool) -> Tensor:
        return quadrille.torch.energy(calculator, x, box, q, wait=wait)

    compute_forces = partial(calculator.compute_forces, x, box, out=forces)
    ours, unwaited = "Quadrille", "Quadrille, `wait=False`"
    loops = {
        (FORCES, ours): atoms.loop(compute_forces),
        (FORCES, unwaited): atoms.loop(partial(compute_forces, wait=False)),
        (ENERGY, ours): atoms.loop(partial(calculator.compute, x, box, out=forces)),
        (AUTOGRAD, ours): atoms.autograd_loop(partial(energy, wait=True)),
        (AUTOGRAD, unwaited): atoms.autograd_loop(partial(energy, wait=False)),
    }
    description = f"cut-off {cutoff} nm, `pme_tolerance` {tolerance:.2g}"
    return Setting(description, task.error_of(forces.cpu()), loops)


def settings(task: Task) -> Iterator[Setting]:
    """The tolerance is set by the force between neighbours, which the bonds' far exceed."""
    for cutoff in (0.6, 0.75, 0.9):
        tolerance = min(30 * task.allowed_error, 0.1)
        while (
            setting := setting_of(task, cutoff, tolerance)
        ).error > task.allowed_error:
            tolerance *= min(0.85, (task.allowed_error / setting.error) ** 0.7)
        yield setting
