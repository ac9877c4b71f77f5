"""Between the library and the callback of the user's own force."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import _arrays, _cuda, _exchange, _native
from ._arrays import Reals
from ._errors import ArgumentError


@dataclass(frozen=True, eq=False)
class UserCall:
    """What the callback of `Simulation.add_force` gets at each step."""

    step: int
    time: float
    positions: Any
    """A row for each atom, in any periodic image: a new NumPy array, or with
    `cuda=True` an object for `from_dlpack`, whose numbers last only for this call."""
    box: Reals
    wants_energy: bool
    """Whether the energy and the virial of this step are used."""


Callback = Callable[[UserCall], tuple[Any, ...]]
_EnergyAndVirial = tuple[float, list[float]]


@dataclass(eq=False)
class Adapter:
    name: str
    callback: Callback
    atom_count: int
    has_virial: bool

    def _ask(self, call: UserCall) -> tuple[_EnergyAndVirial, Any]:
        """The forces are as the callback gave them."""
        answer = self.callback(call)
        wanted = ("energy", "forces", "virial")[: 3 if self.has_virial else 2]
        if not isinstance(answer, tuple) or len(answer) != len(wanted):
            found = (
                f"{len(answer)} values"
                if isinstance(answer, tuple)
                else f"a {type(answer).__name__}"
            )
            raise ArgumentError(
                f"{self._part('The callback')} returned {found}, but with "
                f"has_virial={self.has_virial} must return ({', '.join(wanted)})."
            )
        energy, virial = 0.0, [0.0] * 9
        if call.wants_energy:
            energy = self._read("energy", answer[0], ()).item()
            if self.has_virial:
                virial = self._read("virial", answer[2], (3, 3)).ravel().tolist()
        return (energy, virial), answer[1]

    def _read(self, part: str, values: Any, shape: _arrays.Shape) -> Reals:
        """Of a few numbers, which may be on a GPU."""
        if _exchange.gpu_of(self._part(part), values) is not None:
            values = values.tolist()
        return _arrays.doubles(self._part(part), values, shape)

    def _part(self, part: str) -> str:
        return f'{part} of "{self.name}"'


class OnHost(Adapter):
    def __call__(
        self,
        step: int,
        time: float,
        box: bytearray,
        wants_energy: bool,
        positions: bytearray,
    ) -> tuple[float, list[float], Reals]:
        x = _arrays.from_bytes(positions, -1, 3)
        call = UserCall(step, time, x, _arrays.from_bytes(box, 3, 3), wants_energy)
        sums, forces = self._ask(call)
        name = self._part("forces")
        if _exchange.gpu_of(name, forces) is not None:
            raise ArgumentError(f"{name} is on a GPU, which needs cuda=True.")
        return *sums, _arrays.doubles(name, forces, (self.atom_count, 3))


@dataclass(eq=False)
class OnCuda(Adapter):
    owner: object
    """Of the memory that the positions are in."""
    _context: _cuda.Context | None = None
    _being_copied: _native.Tensor | None = None

    def __call__(
        self,
        step: int,
        time: float,
        box: bytearray,
        wants_energy: bool,
        positions: int,
        target: int,
        stream: int,
    ) -> _EnergyAndVirial:
        context = self._context = self._context or _cuda.Context()
        context.order(stream, _exchange.LEGACY_DEFAULT_STREAM)
        x = _cuda.LentPositions(context, positions, self.atom_count, self.owner)
        call = UserCall(step, time, x, _arrays.from_bytes(box, 3, 3), wants_energy)
        try:
            sums, forces = self._ask(call)
        finally:
            x.is_current = False
        # Its library could reuse the memory on another stream, before the copy is done.
        self._being_copied = self._borrow(forces, context.device)
        context.copy(target, self._being_copied.address, 3 * 4 * self.atom_count)
        context.order(_exchange.LEGACY_DEFAULT_STREAM, stream)
        return sums

    def _borrow(self, forces: object, device: int) -> _native.Tensor:
        name = self._part("forces")
        if (gpu := _exchange.gpu_of(name, forces)) != device:
            raise ArgumentError(
                f"{name} is on {_exchange.place(gpu)}, but with cuda=True must be on "
                f"{_exchange.place(device)}."
            )
        tensor = _exchange.borrow(name, forces, (self.atom_count, 3))
        if tensor.float_bits != 32:
            raise ArgumentError(f"{name} must hold float32 on a GPU.")
        return tensor
