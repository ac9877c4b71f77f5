"""A calculator for the Atomic Simulation Environment, in eV and Angstrom."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from ase import Atoms, units
from ase.calculators.calculator import BaseCalculator
from ase.stress import full_3x3_to_voigt_6_stress

from . import _native
from ._arrays import Reals
from ._calculator import Calculator
from ._errors import ArgumentError, UnsupportedError
from ._options import Options
from ._supercell import Supercell
from ._systems import System, Tpr, dense

__all__ = ["Quadrille"]

# The library's units, in ASE's.
_NM: float = units.nm
_KJ_PER_MOL: float = units.kJ / units.mol
_UNITS = {
    "sigmas": _NM,
    "epsilons": _KJ_PER_MOL,
    "c6": _KJ_PER_MOL * _NM**6,
    "c12": _KJ_PER_MOL * _NM**12,
    "cutoff": _NM,
    "lj_cutoff": _NM,
    "lj_switch": _NM,
    "pme_cutoff": _NM,
    "pair_sigmas": _NM,
    "pair_epsilons": _KJ_PER_MOL,
}
_PER_ATOM = ("charges", "sigmas", "epsilons", "types")


def _in_library_units(name: str, value: Any) -> Any:
    try:
        return value / _UNITS[name] if name in _UNITS and value is not None else value
    except TypeError as error:
        raise ArgumentError(f"{name} is {value!r}, but must be a number.") from error


class Quadrille(BaseCalculator):
    """Energy, forces and stress. The system and the options are in eV and Angstrom too.

    A `System` without charges takes the atoms' initial charges. Its cell may be of any
    size and shape, and need be periodic only for PME. That of a `Tpr` must be periodic,
    and hold the cut-off.
    """

    def __init__(
        self, system: System | Tpr | None = None, **options: Unpack[Options]
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.implemented_properties = ["energy", "free_energy", "forces", "stress"]
        if options.get("communicator") is not None:
            raise UnsupportedError("communicator is set, but ASE shares out no atoms.")
        self._options = {k: _in_library_units(k, v) for k, v in options.items()}
        self._fields: dict[str, Any] | None = None
        self._calculator: Calculator | None = None
        self._built_for: tuple[int, bytes] | None = None
        self._charges: Reals | None = None
        if system is None or isinstance(system, System):
            fields = dense(system or System()).items()
            self._fields = {k: _in_library_units(k, v) for k, v in fields}
        else:
            self._calculator = Calculator(system, **self._options)

    def calculate(
        self, atoms: Atoms, properties: Sequence[str], system_changes: Sequence[str]
    ) -> None:
        if self._fields is None:
            if not atoms.pbc.all():
                raise UnsupportedError("atoms must be periodic to go with a Tpr.")
            positions, box, copies = atoms.positions, atoms.cell.array, 1
        else:
            cell = self._prepare(atoms, self._fields)
            positions, box, copies = cell.positions, cell.box, cell.count
        assert self._calculator is not None
        energies, forces = self._calculator.compute(positions / _NM, box / _NM)

        energy = energies.total * _KJ_PER_MOL / copies
        self.results = {
            "energy": energy,
            "free_energy": energy,
            "forces": forces.reshape(copies, -1, 3).mean(axis=0) * _KJ_PER_MOL / _NM,
        }
        if atoms.cell.rank == 3:
            stress = 2 * energies.virial * _KJ_PER_MOL / (copies * atoms.cell.volume)
            self.results["stress"] = full_3x3_to_voigt_6_stress(stress)

    def _prepare(self, atoms: Atoms, fields: dict[str, Any]) -> Supercell:
        """Leaves a calculator for the copies of the atoms that the result holds."""
        fields = dict(fields)
        if fields["charges"] is None:
            fields["charges"] = atoms.get_initial_charges()
        pairs = fields["exclusions"]
        pairs = np.empty((0, 2), np.intc) if pairs is None else pairs
        _check_sizes(len(atoms), fields, pairs)
        is_pme = self._options.get("coulomb") in (None, "pme")
        if is_pme and not atoms.pbc.all() and fields["charges"].any():
            raise UnsupportedError(
                "atoms is not periodic along every axis, as PME needs. "
                "Set its pbc, or choose another coulomb."
            )

        cell = Supercell(atoms, self._reach() * _NM)
        fields["exclusions"] = cell.exclusions(pairs)
        for name in _PER_ATOM:
            if fields[name] is not None:
                fields[name] = np.tile(fields[name], cell.count)
        layout = (len(cell.positions), fields["exclusions"].tobytes())
        if self._calculator is None or layout != self._built_for:
            self._calculator = Calculator(System(**fields), **self._options)
        elif not np.array_equal(fields["charges"], np.asarray(self._charges)):
            self._calculator.set_charges(fields["charges"])
        self._built_for, self._charges = layout, fields["charges"]
        return cell

    def _reach(self) -> float:
        """The longer cut-off, in nm."""
        cutoff = self._options.get("cutoff")
        cutoff = _native.DEFAULT_CUTOFF if cutoff is None else cutoff
        lj_cutoff = self._options.get("lj_cutoff") or cutoff
        for name, nm in (("cutoff", cutoff), ("lj_cutoff", lj_cutoff)):
            if not 0 < nm < np.inf:
                raise ArgumentError(f"{name} is {nm * _NM}, which is no length.")
        return float(max(cutoff, lj_cutoff))


def _check_sizes(count: int, fields: dict[str, Any], pairs: Any) -> None:
    """In a supercell, an index past the end would name an atom of the next copy."""
    if count == 0:
        raise ArgumentError("atoms is empty.")
    for name in _PER_ATOM:
        if fields[name] is not None and len(fields[name]) != count:
            size = len(fields[name])
            raise ArgumentError(f"{name} is for {size} atoms, but there are {count}.")
    if (bad := pairs[(pairs < 0) | (pairs >= count)]).size > 0:
        raise ArgumentError(f"exclusions holds {bad[0]}, but there are {count} atoms.")
