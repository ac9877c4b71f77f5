"""The Coulomb terms of many small structures in one call."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _exchange, _native
from ._calculator import Vectors
from ._errors import ArgumentError
from ._guarded import OnDevice
from ._options import Execution, to_native

TOTALS = 10  # for each structure: its energy and its virial


@dataclass(frozen=True, eq=False)
class BatchResults:
    """Arrays of NumPy for positions on the host, and else of the positions' library."""

    energies: Any
    """One for each structure, in float64."""
    forces: Any
    potentials: Any
    """dE/dq of each atom."""
    virials: Any
    """3 x 3 for each structure, in float64: half the slope of its energy with strain."""


class Batch(OnDevice[_native.Batch]):
    """Ewald's sum for structures of any size, shape and charge, all in one call.

    Nothing is kept from one call to the next. Threads that share a batch take turns.
    """

    def __init__(
        self,
        *,
        pme_tolerance: float | None = None,
        epsilon_r: float | None = None,
        **execution: Unpack[Execution],
    ) -> None:
        options = {"pme_tolerance": pme_tolerance, "epsilon_r": epsilon_r, **execution}
        native = _native.Batch(to_native(options))
        super().__init__(native, native.backend(), native.device())
        self._options: dict[str, Any] = options

    def compute(
        self,
        positions: Vectors,
        boxes: ArrayLike | None,
        charges: Vectors,
        atom_counts: ArrayLike,
        *,
        wait: bool = True,
    ) -> BatchResults:
        """`positions` and `charges` hold the atoms of one structure after another.

        `atom_counts` and `boxes` have one entry for each structure, and are on the
        host. A vector of zeros is an axis that is not periodic: a slab has one, and a
        molecule three. With `boxes=None`, all are molecules.

        With `wait=False` and tensors on a GPU, a faulty structure gets NaN, and its
        error comes from a later call or from `check`.
        """
        counts = _arrays.indices("atom_counts", atom_counts, (None,))
        cells = boxes_of(boxes, len(counts))
        arrays, wait = _exchange.prepare(
            positions, {"charges": charges}, self._gpu, wait
        )
        _arrays.require_shape(
            "positions", arrays.positions.shape, (atoms_in(counts), 3)
        )
        q = arrays.take("charges", charges)
        forces, f = arrays.fill("forces", None, 3)
        potentials, v = arrays.fill("potentials", None)
        totals, t = _new_totals(forces, len(counts), arrays)
        with self._lock:
            self._open().compute(
                _native.Tensor(counts),
                arrays.positions,
                q,
                _native.Tensor(cells),
                f,
                v,
                t,
                arrays.stream,
                wait,
            )
        virials = totals[:, 1:].reshape(len(counts), 3, 3)
        return BatchResults(totals[:, 0], forces, potentials, virials)

    def check(self) -> None:
        """Waits for all calls so far, and raises if one of them has failed."""
        with self._lock:
            self._open().check()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is a new batch with the same options."""
        return partial(type(self), **self._options), ()


def atoms_in(counts: NDArray[np.intc]) -> int:
    if counts.min(initial=0) < 0:
        raise ArgumentError(f"atom_counts holds {counts.min()}.")
    return int(counts.sum(dtype=np.int64))


def boxes_of(boxes: object, count: int) -> _arrays.Reals:
    if boxes is None:
        return np.zeros((count, 3, 3))
    return _arrays.doubles("boxes", boxes, (count, 3, 3))


def _new_totals(
    like: Any, count: int, arrays: _exchange.OnHost | _exchange.OnGpu
) -> tuple[Any, _native.Tensor]:
    """Doubles of the same library, on the same device."""
    shape = (count, TOTALS)
    if isinstance(arrays, _exchange.OnHost):
        totals: Any = np.empty(shape)
        return totals, _native.Tensor(totals)
    if hasattr(like, "new_empty"):
        totals = like.new_empty(0).double().new_empty(shape)
    elif hasattr(like, "__array_function__"):
        totals = np.empty_like(like, np.float64, shape=shape)
    else:
        totals = like.__array_namespace__().zeros(
            shape, dtype="float64", device=like.device
        )
    tensor = _exchange.borrow("totals", totals, shape, arrays.stream)
    if tensor.float_bits != 64:
        raise ArgumentError(
            "The energies need float64, which positions' library has turned off."
        )
    return totals, tensor
