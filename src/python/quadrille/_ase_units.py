"""Between the library's nm and kJ/mol, and ASE's Angstrom and eV."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ase import units

from ._errors import ArgumentError, Error
from ._mesh import Mesh

# The library's units, in ASE's.
NM: float = units.nm
KJ_PER_MOL: float = units.kJ / units.mol

# As messages spell them, with their sizes and names in ASE.
_UNITS = {
    "kJ/mol nm^12": (KJ_PER_MOL * NM**12, "eV Å^12"),
    "kJ/mol nm^6": (KJ_PER_MOL * NM**6, "eV Å^6"),
    "kJ/mol/nm": (KJ_PER_MOL / NM, "eV/Å"),
    "kJ/mol": (KJ_PER_MOL, "eV"),
    "nm": (NM, "Å"),
}

# Of the fields of a System, the options, and the fields of a Mesh.
_UNIT_OF = {
    **dict.fromkeys(["sigmas", "pair_sigmas", "thickness", "height"], "nm"),
    **dict.fromkeys(["cutoff", "lj_cutoff", "lj_switch", "pme_cutoff"], "nm"),
    **dict.fromkeys(["epsilons", "pair_epsilons"], "kJ/mol"),
    "c6": "kJ/mol nm^6",
    "c12": "kJ/mol nm^12",
}

# The library writes each quantity in a message as one number and then its unit.
_NUMBER = r"-?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf|nan)"
_QUANTITY = re.compile(rf"({_NUMBER}) ({'|'.join(map(re.escape, _UNITS))})(?![\w/^])")


def _scaled(values: Mapping[str, Any], power: int) -> dict[str, Any]:
    scaled = dict(values)
    for name, value in values.items():
        if name not in _UNIT_OF or value is None:
            continue
        size = _UNITS[_UNIT_OF[name]][0]
        try:
            scaled[name] = value * size if power > 0 else value / size
        except TypeError as error:
            raise ArgumentError(
                f"{name} is {value!r}, but must be a number."
            ) from error
    return scaled


def to_library(values: Mapping[str, Any]) -> dict[str, Any]:
    """Each by its name."""
    return _scaled(values, -1)


def mesh_to_library(mesh: Mesh) -> Mesh:
    return replace(mesh, **_scaled(vars(mesh), -1))


def mesh_to_ase(mesh: Mesh) -> Mesh:
    return replace(mesh, **_scaled(vars(mesh), 1))


@contextmanager
def errors_in_ase_units() -> Iterator[None]:
    def convert(quantity: re.Match[str]) -> str:
        size, name = _UNITS[quantity[2]]
        return f"{float(quantity[1]) * size:g} {name}"

    try:
        yield
    except Error as error:
        error.args = (_QUANTITY.sub(convert, str(error)),)
        raise
