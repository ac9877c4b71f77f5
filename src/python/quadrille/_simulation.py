import operator
from contextlib import suppress
from typing import Unpack

from numpy.typing import ArrayLike

from . import _arrays, _native, _user_force
from ._arrays import Reals
from ._errors import ArgumentError, DeviceError, Error, UnsupportedError
from ._guarded import Guarded
from ._options import Execution, to_native
from ._systems import Tpr

# Python sees Ctrl-C only between calls of the library.
_STEPS_PER_CALL = 100


def _check_force(
    name: object, callback: object, numbers: object, has_virial: object, cuda: object
) -> _native.Tensor | None:
    """Gives the numbers as the library takes them."""
    if not isinstance(name, str) or not name.isprintable():
        raise ArgumentError(f"name is {name!r}, but must be a printable str.")
    if not callable(callback):
        raise ArgumentError(f"callback is {callback!r}, which can't be called.")
    for keyword, value in [("has_virial", has_virial), ("cuda", cuda)]:
        if not isinstance(value, bool):
            raise ArgumentError(f"{keyword} is {value!r}, but must be True or False.")
    if numbers is None:
        return None
    atoms = _arrays.indices("numbers", numbers, (None,))
    if atoms.size == 0:
        raise ArgumentError("numbers is empty. For all atoms, leave it out.")
    return _native.Tensor(atoms)


class Simulation(Guarded[_native.Simulation]):
    """Molecular dynamics as `quadrille mdrun` runs it, without files.

    With a communicator, all ranks make every call together. Each array is a new copy.
    """

    def __init__(self, tpr: Tpr, **execution: Unpack[Execution]) -> None:
        if not isinstance(tpr, Tpr):
            raise ArgumentError(f"tpr is a {type(tpr).__name__}, not a Tpr.")
        super().__init__(_native.Simulation(tpr._native, to_native(execution)))
        self._adapters: list[_user_force.Adapter] = []  # which the library only borrows

    def add_force(
        self,
        name: str,
        callback: _user_force.Callback,
        *,
        numbers: ArrayLike | None = None,
        has_virial: bool = False,
        cuda: bool = False,
    ) -> None:
        """Adds a force of your own, before the first step. `name` joins `energies`.

        `callback` gets a `UserCall` exactly once for each step, and returns
        `(energy, forces)`, or with `has_virial` `(energy, forces, virial)`. `numbers`
        are the atoms that it sees and acts on, if not all. With `cuda`, positions and
        forces stay on the GPU. Whatever it raises ends the simulation, and comes out
        of `advance`.
        """
        with self._lock:
            try:
                atoms = _check_force(name, callback, numbers, has_virial, cuda)
            except Exception:
                # This fails on every rank, so that none is left waiting for this one.
                with suppress(ArgumentError):
                    self._open().add_force("", None, False, False, None)
                raise
            count = self.atom_count if atoms is None else atoms.shape[0]
            adapter = (
                _user_force.OnCuda(name, callback, count, has_virial, self._open())
                if cuda
                else _user_force.OnHost(name, callback, count, has_virial)
            )
            # It is kept first, as Ctrl-C may come between the two.
            self._adapters.append(adapter)
            try:
                self._open().add_force(name, atoms, has_virial, cuda, adapter)
            except Error:
                self._adapters.pop()
                raise

    def close(self) -> None:
        """Frees the device now. With a communicator, all ranks do so together."""
        with self._lock:
            if self._native is not None:
                with suppress(DeviceError, UnsupportedError):  # which a fork causes
                    self._native.step()  # which raises within a callback
            super().close()
            self._adapters.clear()

    def advance(self, step_count: int) -> None:
        """Runs so many steps, or as many as are left."""
        if not hasattr(step_count, "__index__") or step_count < 0:
            raise ArgumentError(
                f"step_count is {step_count!r}, but must be a whole number from 0 up."
            )
        left = operator.index(step_count)
        with self._lock:
            while left > 0 and not self._open().finished():
                self._open().advance(min(left, _STEPS_PER_CALL))
                left -= _STEPS_PER_CALL

    @property
    def atom_count(self) -> int:
        with self._lock:
            return self._open().atom_count()

    @property
    def step(self) -> int:
        """The first that has not been run."""
        with self._lock:
            return self._open().step()

    @property
    def finished(self) -> bool:
        with self._lock:
            return self._open().finished()

    @property
    def energy_step(self) -> int | None:
        """The latest step that had energies; None before the first."""
        with self._lock:
            step = self._open().energy_step()
        return step if step >= 0 else None

    @property
    def energies(self) -> dict[str, float]:
        """Of `energy_step`, with the names and units of `gmx energy`."""
        with self._lock:
            return self._open().energies()

    @property
    def positions(self) -> Reals:
        """As `step` will find them."""
        with self._lock:
            return _arrays.from_bytes(self._open().positions(), -1, 3)

    @property
    def velocities(self) -> Reals:
        """Half a step before the positions."""
        with self._lock:
            return _arrays.from_bytes(self._open().velocities(), -1, 3)

    @property
    def box(self) -> Reals:
        with self._lock:
            return _arrays.from_bytes(self._open().box(), 3, 3)
