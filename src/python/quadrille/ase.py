"""A calculator for the Atomic Simulation Environment, in eV and Angstrom."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from ase import Atoms
from ase.calculators.calculator import BaseCalculator
from ase.geometry import complete_cell
from ase.stress import full_3x3_to_voigt_6_stress

from . import _ase_units, _native
from ._arrays import Reals
from ._ase_units import KJ_PER_MOL, NM, errors_in_ase_units, to_library
from ._calculator import Calculator
from ._errors import ArgumentError, UnsupportedError
from ._mesh import Mesh
from ._options import Options, TprOptions
from ._systems import System, Tpr, dense

__all__ = ["Quadrille"]


class _AnyOptions(Options, TprOptions, total=False):
    pass


class Quadrille(BaseCalculator):
    """Energy, forces, stress and potentials. The arguments are in eV and Angstrom too.

    A `System` without charges takes the atoms' initial charges. The cell may be of any
    size and shape. PME needs two periodic axes or three, and a `Tpr` three.
    `Quadrille(**calculator.todict())` is a calculator like that one.
    """

    def __init__(
        self,
        system: System | Tpr | Mapping[str, Any] | None = None,
        *,
        mesh: Mesh | Mapping[str, Any] | None = None,
        **options: Unpack[_AnyOptions],
    ) -> None:
        super().__init__(options)  # type: ignore[no-untyped-call]
        self.implemented_properties = [
            "energy",
            "free_energy",
            "forces",
            "stress",
            "potentials",
        ]
        if options.get("communicator") is not None:
            raise UnsupportedError("communicator is set, but ASE shares out no atoms.")
        if "periodic_axes" in options:
            raise ArgumentError("periodic_axes is set, but it follows from atoms.pbc.")
        self._options = to_library(options)
        self._system = _own_copy(system)
        self._calculator: Calculator | None = None
        self._built_for: tuple[int, bool] | None = None
        self._charges: Reals | None = None
        self._fixes_mesh = False
        self._fixed_mesh: Mesh | None = None  # in the library's units
        if mesh is not None:
            self.fix_mesh(Mesh(**mesh) if isinstance(mesh, Mapping) else mesh)
        if isinstance(self._system, Tpr):
            with errors_in_ase_units():
                self._calculator = self._make(self._system)

    @errors_in_ase_units()
    def calculate(
        self, atoms: Atoms, properties: Sequence[str], system_changes: Sequence[str]
    ) -> None:
        calculator, box = self._prepare(atoms), self._box_of(atoms)
        potentials = np.empty(len(atoms)) if "potentials" in properties else None
        energies, forces = calculator.compute(
            atoms.positions / NM, box, potentials=potentials
        )
        if self._fixes_mesh:
            self._fixed_mesh = calculator.mesh

        energy = energies.total * KJ_PER_MOL
        self.results = {
            "energy": energy,
            "free_energy": energy,
            "forces": forces * KJ_PER_MOL / NM,
        }
        if atoms.cell.rank == 3:
            stress = 2 * energies.virial * KJ_PER_MOL / atoms.cell.volume
            self.results["stress"] = full_3x3_to_voigt_6_stress(stress)
        if potentials is not None:
            self.results["potentials"] = potentials * KJ_PER_MOL

    def get_potentials(self, atoms: Atoms | None = None) -> Reals:
        """The electrostatic potential at each atom, dE/dq, in volts."""
        atoms = self.atoms if atoms is None else atoms
        potentials: Reals = self.get_property("potentials", atoms)  # type: ignore[no-untyped-call]
        return potentials

    @property
    def mesh(self) -> Mesh | None:
        """As for a `Calculator`, like the next two, but with lengths in Angstrom."""
        mesh = self._calculator.mesh if self._calculator else self._fixed_mesh
        return mesh and _ase_units.mesh_to_ase(mesh)

    @errors_in_ase_units()
    def fix_mesh(self, mesh: Mesh | None = None) -> None:
        if not isinstance(mesh, Mesh | None):
            raise ArgumentError(f"mesh is a {type(mesh).__name__}, not a Mesh.")
        given = mesh and _ase_units.mesh_to_library(mesh)
        if self._calculator:
            self._calculator.fix_mesh(given)
            given = self._calculator.mesh
        self._fixes_mesh, self._fixed_mesh = True, given or self._fixed_mesh
        if mesh:
            self.results = {}

    def release_mesh(self) -> None:
        if self._calculator:
            self._calculator.release_mesh()
        self._fixes_mesh, self._fixed_mesh = False, None

    def todict(self) -> dict[str, Any]:
        """The arguments as a trajectory or a database can store them. A `Tpr` is its path."""
        parameters = dict(self.parameters)
        if isinstance(self._system, Tpr):
            parameters["system"] = {"tpr": self._system._path}
        elif fields := {
            k: v
            for k, v in self._system.items()
            if v is not None and not _is_default(k, v)
        }:
            parameters["system"] = copy.deepcopy(fields)
        if self._fixed_mesh:
            parameters["mesh"] = vars(_ase_units.mesh_to_ase(self._fixed_mesh))
        return parameters

    def __getstate__(self) -> dict[str, Any]:
        """A copy keeps the results, and opens a device of its own when it next computes."""
        own = {"results": dict(self.results), "parameters": dict(self.parameters)}
        return {**vars(self), **own, "_calculator": None}

    def _make(self, system: System | Tpr, **options: Any) -> Calculator:
        calculator = Calculator(system, **self._options, **options)
        if self._fixes_mesh:
            calculator.fix_mesh(self._fixed_mesh)
        return calculator

    def _prepare(self, atoms: Atoms) -> Calculator:
        axes = atoms.pbc.sum()
        if isinstance(self._system, Tpr):
            if axes < 3:
                raise UnsupportedError("atoms must be periodic to go with a Tpr.")
            self._calculator = self._calculator or self._make(self._system)
            return self._calculator

        if len(atoms) == 0:
            raise ArgumentError("atoms is empty.")
        charges = self._system["charges"]
        charges = atoms.get_initial_charges() if charges is None else charges
        if axes < 2 and self._options.get("coulomb") in (None, "pme") and charges.any():
            raise UnsupportedError(
                "atoms is periodic along fewer than the two axes that PME needs. "
                "Set its pbc, or choose another coulomb."
            )
        if axes < 3 and self._options.get("dispersion_correction"):
            raise UnsupportedError(
                "atoms must be periodic for a dispersion_correction."
            )

        layout = (len(atoms), axes == 2)
        if self._calculator is None or layout != self._built_for:
            system = System(**{**to_library(self._system), "charges": charges})
            self._calculator = self._make(system, periodic_axes=2 if axes == 2 else 3)
        elif not np.array_equal(charges, np.asarray(self._charges)):
            self._calculator.set_charges(charges)
        self._built_for, self._charges = layout, charges
        return self._calculator

    def _box_of(self, atoms: Atoms) -> Reals:
        """In nm, with the periodic vectors first. A wire or a molecule gets a vacuum."""
        axes, positions = atoms.pbc.sum(), atoms.positions / NM
        box: Reals = np.zeros((3, 3))
        box[:axes] = atoms.cell.array[atoms.pbc] / NM
        if not np.isfinite(box).all() or not np.isfinite(positions).all():
            raise ArgumentError("atoms has a position or a cell that is not finite.")
        if np.linalg.matrix_rank(box, tol=1e-7) < axes:
            raise ArgumentError("atoms has a cell that is flat where it is periodic.")
        if axes >= 2:
            return box

        cutoffs = (self._options.get(name) or 0 for name in ("lj_cutoff", "pme_cutoff"))
        reach = max(self._options.get("cutoff") or _native.DEFAULT_CUTOFF, *cutoffs)
        # The vectors that this adds are of unit length, and normal to the others.
        box = complete_cell(box)
        for vector in box[axes:]:
            # No pair is nearer through the vacuum. It grows in steps, and so seldom changes.
            vector *= reach * (2 * np.ceil(np.ptp(positions @ vector) / reach) + 3)
        return box


def _is_default(name: str, value: object) -> bool:
    return name == "combination_rule" and value == System.combination_rule


def _own_copy(system: object) -> dict[str, Any] | Tpr:
    """A `Tpr`, or the fields of a `System`."""
    if isinstance(system, Mapping):
        system = Tpr(system["tpr"]) if "tpr" in system else System(**system)
    if isinstance(system, System | None):
        return copy.deepcopy(dense(system or System()))
    if not isinstance(system, Tpr):
        raise ArgumentError(
            f"system is a {type(system).__name__}, not a System or a Tpr."
        )
    return system
