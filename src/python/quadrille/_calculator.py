from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _exchange, _native
from ._errors import ArgumentError
from ._guarded import OnDevice
from ._mesh import Mesh, mesh_of, numbers_of
from ._options import Options, TprOptions, to_native
from ._systems import System, Tpr, dense


class Tensor(Protocol):
    """An array of any library that speaks DLPack."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


Vectors = ArrayLike | Tensor
Output = NDArray[Any] | Tensor | None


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


def _outputs(out: Output, potentials: Output) -> dict[str, object]:
    return {"out": out} | ({} if potentials is None else {"potentials": potentials})


class Calculator(OnDevice[_native.Calculator]):
    """Nonbonded forces and energies, for any positions and any box.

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
        source = dense(system) if isinstance(system, System) else system
        given = source._native if isinstance(source, Tpr) else source
        native = _native.Calculator(given, to_native(options))
        super().__init__(native, native.backend(), native.device())
        self._atom_count = native.atom_count()
        self._is_slab = options.get("periodic_axes") == 2
        # What a copy is made from.
        self._system: dict[str, Any] | Tpr = deepcopy(source)
        self._options = options
        self._charges: _arrays.Reals | None = None
        self._fixes_mesh = False

    def compute(
        self,
        positions: Vectors,
        box: ArrayLike,
        *,
        out: Output = None,
        numbers: ArrayLike | None = None,
        charges: Vectors | None = None,
        potentials: Output = None,
    ) -> tuple[Energies, Any]:
        """The energies, and the forces as `compute_forces` gives them."""
        outputs = _outputs(out, potentials)
        terms = self._call(positions, box, numbers, charges, outputs, energies=True)
        return _energies(terms), outputs["out"]

    def compute_forces(
        self,
        positions: Vectors,
        box: ArrayLike,
        *,
        out: Output = None,
        numbers: ArrayLike | None = None,
        charges: Vectors | None = None,
        potentials: Output = None,
        wait: bool = True,
    ) -> Any:
        """The forces without the energies, which is faster.

        `positions` has a row for each atom, and `box` one for each of its vectors.
        `numbers` says which atoms of the system these are, if not all in their order.
        `charges` stand in for the calculator's in this call, and `potentials` gets dE/dq.
        The result is `out`, or else a new array: of NumPy for positions on the host,
        and of the positions' own library for those on a GPU. Unless it is to `wait`,
        a call with such arrays only joins their library's current stream: see `check`.
        """
        outputs = _outputs(out, potentials)
        self._call(positions, box, numbers, charges, outputs, wait=wait)
        return outputs["out"]

    def compute_energies(
        self,
        positions: Vectors,
        box: ArrayLike,
        *,
        numbers: ArrayLike | None = None,
        charges: Vectors | None = None,
    ) -> Energies:
        """The energies alone."""
        return _energies(
            self._call(positions, box, numbers, charges, {}, energies=True)
        )

    def compute_potentials(
        self,
        positions: Vectors,
        box: ArrayLike,
        *,
        numbers: ArrayLike | None = None,
        charges: Vectors | None = None,
        wait: bool = True,
    ) -> Any:
        """The electrostatic potential at each atom, dE/dq, in kJ/mol/e."""
        outputs: dict[str, object] = {"potentials": None}
        self._call(positions, box, numbers, charges, outputs, wait=wait)
        return outputs["potentials"]

    def check(self) -> None:
        """Waits for the calls that did not, and raises the error of the first that failed."""
        with self._lock:
            self._open().check()

    def set_charges(self, charges: ArrayLike) -> None:
        """Of the whole system, and the same on every rank."""
        values = _arrays.doubles("charges", charges, (self._atom_count,))
        with self._lock:
            self._open().set_charges(_native.Tensor(values))
            self._charges = values.copy()

    @property
    def mesh(self) -> Mesh | None:
        """The fixed mesh, or else that of the last computation, if it had one."""
        with self._lock:
            numbers = self._open().mesh()
        return None if numbers is None else mesh_of(numbers)

    def fix_mesh(self, mesh: Mesh | None = None) -> None:
        """Keeps a mesh, whatever the box and the charges do, until it is released.

        By default that is the present one, or if there is none the next. Every rank
        must do the same.
        """
        numbers = None if mesh is None else numbers_of(mesh)
        with self._lock:
            self._open().fix_mesh(numbers)
            self._fixes_mesh = True

    def release_mesh(self) -> None:
        """Lets the calculator choose its mesh again."""
        with self._lock:
            self._open().release_mesh()
            self._fixes_mesh = False

    @property
    def atom_count(self) -> int:
        return self._atom_count

    @property
    def search_count(self) -> int:
        """How often the pair list has been built."""
        with self._lock:
            return self._open().search_count()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the same system, options, charges and fixed mesh, and a device of its own."""
        if self._options.get("communicator") is not None:
            raise TypeError(
                "A Calculator with a communicator can't be pickled or copied, "
                "as all ranks have to make one together."
            )
        with self._lock:
            mesh = self.mesh if self._fixes_mesh else None
            system = (
                self._system
                if isinstance(self._system, Tpr)
                else System(**self._system)
            )
            make = partial(Calculator, system, **self._options)
            return make, (), (self._charges, self._fixes_mesh, mesh)

    def __setstate__(
        self, state: tuple[_arrays.Reals | None, bool, Mesh | None]
    ) -> None:
        charges, fixes_mesh, mesh = state
        if charges is not None:
            self.set_charges(charges)
        if fixes_mesh:
            self.fix_mesh(mesh)

    def _call(
        self,
        positions: object,
        box: object,
        numbers: object,
        charges: object,
        outputs: dict[str, object],
        energies: bool = False,
        wait: bool = True,
    ) -> list[float]:
        """Any of the `outputs` that is None becomes a new array."""
        with self._lock:
            try:
                others = {"charges": charges, **outputs}
                arrays, wait = _exchange.prepare(positions, others, self._gpu, wait)
                taken = None if charges is None else arrays.take("charges", charges)
                filled = {}
                for name, out in outputs.items():
                    row = (3,) if name == "out" else ()
                    outputs[name], filled[name] = arrays.fill(name, out, *row)
                vectors = _arrays.doubles("box", box, (3, 3)).ravel().tolist()
                which = None
                if numbers is not None:
                    shape = (arrays.positions.shape[0],)
                    which = _native.Tensor(_arrays.indices("numbers", numbers, shape))
            except Exception:
                self._open().refuse()
                raise
            terms = self._open().compute(
                arrays.positions,
                vectors,
                taken,
                filled.get("out"),
                filled.get("potentials"),
                None,
                which,
                arrays.stream,
                wait,
                energies,
            )
            arrays.deliver()
            return terms
