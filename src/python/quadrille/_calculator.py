from dataclasses import dataclass
from typing import Any, Literal, Protocol, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _exchange, _native
from ._errors import ArgumentError
from ._guarded import Guarded
from ._options import Options, TprOptions, to_native
from ._systems import System, Tpr, dense


class Tensor(Protocol):
    """An array of any library that speaks DLPack."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


Vectors = ArrayLike | Tensor


@dataclass(frozen=True, eq=False)
class Energies:
    """Of the whole system. The terms after `lj` and `coulomb` are parts of those two."""

    total: float
    lj: float
    coulomb: float
    lj_real: float
    lj_mesh: float
    coulomb_real: float
    coulomb_mesh: float
    virial: _arrays.Reals
    """-1/2 the sum over pairs of r (x) F: half the slope of the energy with strain."""
    lj_14: float = 0.0
    coulomb_14: float = 0.0
    dispersion_correction: float = 0.0


def _energies(numbers: list[float]) -> Energies:
    terms: list[Any] = [*numbers[:7], np.reshape(numbers[-9:], (3, 3)), *numbers[7:-9]]
    return Energies(*terms)


class Calculator(Guarded[_native.Calculator]):
    """Nonbonded forces and energies, for any positions and any box that holds the cut-off.

    Threads that share a calculator take turns. With a communicator, every rank gives
    the whole system, and all make, use and close the calculator together.
    """

    @overload
    def __init__(self, system: System, **options: Unpack[Options]) -> None: ...
    @overload
    def __init__(self, system: Tpr, **options: Unpack[TprOptions]) -> None: ...
    def __init__(self, system: System | Tpr, **options: object) -> None:
        if not isinstance(system, System | Tpr):
            kind = type(system).__name__
            raise ArgumentError(f"system is a {kind}, not a System or a Tpr.")
        source = dense(system) if isinstance(system, System) else system._native
        native = _native.Calculator(source, to_native(options))
        super().__init__(native)
        self._atom_count = native.atom_count()
        self._backend = native.backend()
        self._device = native.device() if native.device() >= 0 else None

    def compute(
        self,
        positions: Vectors,
        box: ArrayLike,
        *,
        out: NDArray[Any] | Tensor | None = None,
        numbers: ArrayLike | None = None,
    ) -> tuple[Energies, Any]:
        """The energies, and the forces as `compute_forces` gives them."""
        terms, forces = self._call(positions, box, out, numbers, True, True)
        return _energies(terms), forces

    def compute_forces(
        self,
        positions: Vectors,
        box: ArrayLike,
        *,
        out: NDArray[Any] | Tensor | None = None,
        numbers: ArrayLike | None = None,
    ) -> Any:
        """The forces alone, which is faster. They are complete on return.

        `positions` has a row for each atom, and `box` one for each of its vectors.
        `numbers` says which atoms of the system these are, if not all in their order.
        The result is `out`, or else a new array: of NumPy for positions on the host,
        and of the positions' own library for those on a GPU.
        """
        return self._call(positions, box, out, numbers, False, True)[1]

    def compute_energies(
        self, positions: Vectors, box: ArrayLike, *, numbers: ArrayLike | None = None
    ) -> Energies:
        """The energies alone."""
        return _energies(self._call(positions, box, None, numbers, True, False)[0])

    def set_charges(self, charges: ArrayLike) -> None:
        """Of the whole system, and the same on every rank."""
        values = _arrays.doubles("charges", charges, (self._atom_count,))
        with self._lock:
            self._open().set_charges(_native.Tensor(values))

    @property
    def atom_count(self) -> int:
        return self._atom_count

    @property
    def backend(self) -> Literal["cpu", "cuda", "opencl"]:
        return self._backend

    @property
    def device(self) -> int | None:
        """Its id, which under CUDA is the device's ordinal; None for the CPU."""
        return self._device

    @property
    def search_count(self) -> int:
        """How often the pair list has been built."""
        with self._lock:
            return self._open().search_count()

    def _call(
        self,
        positions: object,
        box: object,
        out: object,
        numbers: object,
        want_energies: bool,
        want_forces: bool,
    ) -> tuple[list[float], Any]:
        with self._lock:
            try:
                gpu = self._device if self._backend == "cuda" else None
                arrays = _exchange.prepare(positions, out, want_forces, gpu)
                vectors = _arrays.doubles("box", box, (3, 3)).ravel().tolist()
                which = None
                if numbers is not None:
                    shape = (arrays.positions.shape[0],)
                    which = _native.Tensor(_arrays.indices("numbers", numbers, shape))
            except Exception:
                self._open().refuse()
                raise
            terms = self._open().compute(
                arrays.positions, vectors, arrays.forces, which, want_energies
            )
            return terms, arrays.deliver()
