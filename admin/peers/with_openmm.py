"""OpenMM in single precision, within the loops of its own integrators."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import openmm
from charges import DRIFT, Task, Water
from ewald import Ewald, Split
from numpy.typing import NDArray
from timing import ENERGY, ERROR_SLACK, FORCES, Setting

SPACINGS = (
    0.08,
    0.1,
    0.125,
    0.16,
    0.2,
    0.25,
    0.32,
)  # of the mesh. Its order is always 5
STEP = 0.001  # ps


def system_of(water: Water) -> tuple[Any, Any]:
    """With its NonbondedForce, in group 0. The atoms are too heavy to be deflected."""
    system, coulomb = openmm.System(), openmm.NonbondedForce()
    system.setDefaultPeriodicBoxVectors(*water.length * np.eye(3))
    for charge in water.charges.tolist():
        system.addParticle(1e15)
        coulomb.addParticle(charge, 0.1, 0)
    coulomb.setNonbondedMethod(openmm.NonbondedForce.PME)
    coulomb.setUseDispersionCorrection(False)
    system.addForce(coulomb)

    # The bonds are never computed. They let OpenMM sort whole molecules, for compact tiles.
    bonds = openmm.HarmonicBondForce()
    for oxygen in range(0, len(water.charges), 3):
        bonds.addBond(oxygen, oxygen + 1, 0.1, 0)
        bonds.addBond(oxygen, oxygen + 2, 0.1, 0)
    bonds.setForceGroup(1)
    system.addForce(bonds)
    return system, coulomb


def forces_of(context: Any, group: int) -> NDArray[np.float64]:
    state = context.getState(forces=True, groups={group})
    return np.asarray(state.getForces(asNumpy=True), float)


def mesh_size(water: Water, spacing: float) -> int:
    """The smallest that has at most this spacing, and no prime factor above 7."""
    size = max(int(np.ceil(water.length / spacing - 1e-6)), 6)
    while 210**10 % size:
        size += 1
    return size


def find_splits(
    water: Water, ewald: Ewald, errors: list[float]
) -> dict[float, dict[float, Split]]:
    """By error and spacing, the four with the shortest cut-offs from 0.45 nm up.

    They serve larger boxes too, as a new context takes seconds on a GPU.
    """
    system, coulomb = system_of(water)
    coulomb.setCutoffDistance(0.1)
    coulomb.setReciprocalSpaceForceGroup(2)

    @cache
    def mesh_forces(size: int, alpha: float) -> NDArray[np.float64]:
        coulomb.setPMEParameters(alpha, size, size, size)
        platform = openmm.Platform.getPlatform("Reference")
        context = openmm.Context(system, openmm.VerletIntegrator(STEP), platform)
        context.setPositions(water.positions.astype(float))
        return forces_of(context, 2)[ewald.sample]

    found: dict[float, dict[float, Split]] = {error: {} for error in errors}
    for error, splits in found.items():
        for size in (mesh_size(water, spacing) for spacing in SPACINGS):
            if len(splits) == 4:
                break
            split = ewald.best_split(partial(mesh_forces, size), error)
            if split and split.cutoff >= 0.45:
                splits[water.length / size] = split
    return found


def setting_of(task: Task, system: Any, description: str) -> Setting:
    with_energy = openmm.CustomIntegrator(STEP)
    with_energy.addComputePerDof("x", "x + dt * v + 1e-30 * (f + energy)")
    integrator = openmm.CompoundIntegrator()
    for part in (openmm.VerletIntegrator(STEP), with_energy):
        part.setIntegrationForceGroups({0})
        integrator.addIntegrator(part)
    on_gpu = task.device == "cuda"
    context = openmm.Context(
        system,
        integrator,
        openmm.Platform.getPlatform("CUDA" if on_gpu else "CPU"),
        {"Precision": "single", "UseBlockingSync": "false"}
        if on_gpu
        else {"Threads": "1"},
    )
    context.setPositions(task.water.positions.astype(float))
    context.setVelocities(np.tile(DRIFT / STEP, (len(task.water.charges), 1)))

    def run(part: int, count: int) -> None:
        # The energy of the last step waits for the device, without copying an array.
        for which, steps in ((part, count - 1), (1, 1)):
            context.getIntegrator().setCurrentIntegrator(which)
            integrator.step(steps)

    loops = {(FORCES, "OpenMM"): partial(run, 0), (ENERGY, "OpenMM"): partial(run, 1)}
    return Setting(description, task.error_of(forces_of(context, 0)), dict(loops))


def settings(task: Task, splits: dict[float, Split]) -> Iterator[Setting]:
    system, coulomb = system_of(task.water)
    for spacing, split in splits.items():
        coulomb.setCutoffDistance(split.cutoff)
        for refinement in (1, 1.05, 1.1):
            size = mesh_size(task.water, spacing / refinement)
            coulomb.setPMEParameters(split.alpha, size, size, size)
            setting = setting_of(
                task, system, f"cut-off {split.cutoff:.2f} nm, mesh {size}"
            )
            if setting.error <= ERROR_SLACK * task.allowed_error:
                yield setting
                break
