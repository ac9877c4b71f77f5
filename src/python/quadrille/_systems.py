import os
import tempfile
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native
from ._arrays import Reals
from ._errors import ArgumentError


@dataclass(frozen=True, eq=False)
class System:
    """Arrays for a `Calculator` to copy. Leave out whatever the system lacks.

    Lennard-Jones is either 4 epsilon ((sigma/r)^12 - (sigma/r)^6), with each atom's own
    `sigmas` and `epsilons`, or c12/r^12 - c6/r^6, with each atom's `types` and two
    square, symmetric tables. `exclusions` has a row of two atoms for each pair.

    So has `scaled_pairs`, whose pairs are excluded too, and have plain Coulomb and
    Lennard-Jones terms instead. The four fields after it have a number for each of
    them, or one for all. Scales are 1 by default, and Lennard-Jones is the two atoms'.
    """

    _: KW_ONLY
    charges: ArrayLike | None = None
    sigmas: ArrayLike | None = None
    epsilons: ArrayLike | None = None
    combination_rule: Literal["lorentz-berthelot", "geometric"] = "lorentz-berthelot"
    types: ArrayLike | None = None
    c6: ArrayLike | None = None
    c12: ArrayLike | None = None
    exclusions: ArrayLike | None = None
    scaled_pairs: ArrayLike | None = None
    coulomb_scales: ArrayLike | None = None
    lj_scales: ArrayLike | None = None
    pair_sigmas: ArrayLike | None = None
    pair_epsilons: ArrayLike | None = None


PER_PAIR = ("coulomb_scales", "lj_scales", "pair_sigmas", "pair_epsilons")


def dense(system: System) -> dict[str, object]:
    """Its fields, with each array as the library takes it."""
    fields = dict(vars(system))
    length: int | None = None
    side: int | None = None
    pair_count: int | None = None
    for name, values in fields.items():
        if values is None or name == "combination_rule":
            continue
        if name == "exclusions":
            fields[name] = _arrays.indices(name, values, (None, 2))
        elif name == "scaled_pairs":
            pairs = fields[name] = _arrays.indices(name, values, (None, 2))
            pair_count = len(pairs)
        elif name in PER_PAIR:
            if pair_count is None:
                raise ArgumentError(f"{name} is given, but scaled_pairs is not.")
            is_one = np.isscalar(values) or getattr(values, "shape", None) == ()
            numbers = _arrays.doubles(name, values, () if is_one else (pair_count,))
            fields[name] = np.full(pair_count, numbers)
        elif name in ("c6", "c12"):
            table = fields[name] = _arrays.doubles(name, values, (side, side))
            side = len(table)
            _arrays.require_shape(name, table.shape, (side, side))
        else:
            read = _arrays.indices if name == "types" else _arrays.doubles
            column = fields[name] = read(name, values, (length,))
            length = len(column)
    return fields


class Tpr:
    """A GROMACS run input, and the state that it starts from. Each array is a new copy."""

    def __init__(self, path: str | bytes | os.PathLike[str]) -> None:
        name = os.fsencode(path)
        if b"\0" in name:
            raise ArgumentError("path holds a null character.")
        self._native = _native.Tpr(name)
        self._path = os.path.abspath(os.fsdecode(name))
        # A pickle may be read where the file is not, or after it has changed.
        file = Path(self._path)
        self._contents = file.read_bytes() if file.is_file() else None

    def __getstate__(self) -> tuple[str, bytes]:
        if self._contents is None:
            raise TypeError(
                f"A Tpr can't be pickled if its path, {self._path}, is no file."
            )
        return self._path, self._contents

    def __setstate__(self, state: tuple[str, bytes]) -> None:
        self._path, self._contents = state
        with tempfile.NamedTemporaryFile(suffix=".tpr") as file:
            file.write(state[1])
            file.flush()
            self._native = _native.Tpr(os.fsencode(file.name))

    def __copy__(self) -> Self:
        return self  # as it never changes

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    @property
    def atom_count(self) -> int:
        return self._native.atom_count()

    @property
    def positions(self) -> Reals:
        return _arrays.from_bytes(self._native.positions(), -1, 3)

    @property
    def velocities(self) -> Reals:
        return _arrays.from_bytes(self._native.velocities(), -1, 3)

    @property
    def charges(self) -> Reals:
        return _arrays.from_bytes(self._native.charges(), -1)

    @property
    def masses(self) -> Reals:
        return _arrays.from_bytes(self._native.masses(), -1)

    @property
    def box(self) -> Reals:
        """Its rows are the vectors."""
        return _arrays.from_bytes(self._native.box(), 3, 3)
