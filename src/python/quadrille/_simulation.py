import secrets
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _native, _user_force
from ._arrays import Reals
from ._errors import ArgumentError, DeviceError, Error, UnsupportedError
from ._guarded import Guarded
from ._progress import Bar
from ._reporters import ReportAdapter, Reporter, Watch, steps_until
from ._run_options import ALL_STEPS, RunOptions, run_to_native, whole
from ._systems import Tpr

_LAMBDAS = ("fep", "mass", "coul", "vdw", "bonded", "restraint")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The potential at a simulation's present positions."""

    energies: dict[str, float]
    """Its terms, and their sum "Potential"."""
    forces: Reals
    dhdl: dict[str, float]
    """By each of `Simulation.lambdas`. "fep" has those that the .tpr gives no vector."""
    differences: Reals
    """The energy in each lambda state, less the present one."""


def native_of(tpr: object) -> _native.Tpr:
    if not isinstance(tpr, Tpr):
        raise ArgumentError(f"tpr is a {type(tpr).__name__}, not a Tpr.")
    return tpr._native


def _number(name: str, value: object) -> float:
    return float(_arrays.doubles(name, value, ()).item())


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
    """Dynamics or a minimisation as `quadrille mdrun` runs it.

    Only with a `prefix` are files written. With a communicator, all ranks make every
    call together. Each array is a new copy. docs/simulations.md is the manual.
    """

    def __init__(self, tpr: Tpr, **options: Unpack[RunOptions]) -> None:
        self._adopt(_native.Simulation(native_of(tpr), run_to_native(options)))
        self._shows_progress = getattr(options.get("communicator"), "rank", 0) == 0

    @classmethod
    def _of(cls, native: _native.Simulation) -> Self:
        member = cls.__new__(cls)
        member._adopt(native)
        return member

    def _adopt(self, native: _native.Simulation) -> None:
        Guarded.__init__(self, native)
        self._adapters: list[object] = []  # which the library only borrows
        self._watch = Watch()  # and this too
        self._is_reporting = False
        self._shows_progress = True
        native.set_watch(self._watch)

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
        of `advance`. `evaluate` and `minimise` call it too, with the step that is next.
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

    def add_reporter(
        self,
        reporter: Reporter | Callable[["Simulation"], object],
        interval: int | None = None,
        *,
        offset: int = 0,
    ) -> None:
        """Has `reporter(simulation)` called whenever `step` has reached `offset` plus a
        multiple of `interval`. A `Reporter` takes neither, and says when it is due.

        It may read and set the simulation. If it returns True or raises, the advance
        ends, and the simulation can go on.
        """
        with self._lock:
            if isinstance(reporter, Reporter):
                if interval is not None or offset != 0:
                    raise ArgumentError("A Reporter takes no interval or offset.")
                interval, offset = steps_until(reporter, self), self.step
            elif not callable(reporter):
                raise ArgumentError(
                    f"reporter is {reporter!r}, which is neither callable nor a Reporter."
                )
            due = whole("interval", interval, 1), whole("offset", offset, -ALL_STEPS)
            self._adapters.append(ReportAdapter(weakref.ref(self), reporter))
            self._open().add_reporter(*due, self._adapters[-1], self._watch)

    def close(self) -> None:
        """Frees the device and the files now. With a communicator, all ranks do so together."""
        with self._lock:
            if self._is_reporting:
                raise ArgumentError("A reporter can't close its simulation.")
            if self._native is not None:
                with suppress(DeviceError, UnsupportedError):  # which a fork causes
                    self._native.step()  # which raises within a callback
            super().close()
            self._adapters.clear()

    def advance(self, step_count: int, *, progress: bool = False) -> None:
        """Runs so many steps, or as many as are left, unless it is stopped.

        `progress` shows a bar. Ctrl-C stops it at the next pair search, with a
        checkpoint if it has those, and it can go on from there.
        """
        count = whole("step_count", step_count)
        with self._lock, advancing([self], count, progress):
            self._open().advance(count)

    def run(self, *, progress: bool = False) -> None:
        """Advances to the end."""
        self.advance(ALL_STEPS, progress=progress)

    def checkpoint(self) -> None:
        """Writes one of the present state."""
        with self._lock:
            self._open().checkpoint()

    def minimise(
        self, tolerance: float | None = None, steps: int | None = None
    ) -> float:
        """Runs a minimiser's .tpr, or lowers the energy of the present positions.

        It returns the greatest force that is left. `tolerance` is for that, and is by
        default emtol. `steps` is by default a minimiser's nsteps, or else unlimited.
        """
        limit = 0 if tolerance is None else _number("tolerance", tolerance)
        if tolerance is not None and not limit > 0:
            raise ArgumentError(f"tolerance is {tolerance!r}, but must be positive.")
        count = -1 if steps is None else whole("steps", steps)
        with self._lock, self._watch.during_advance(None):
            return self._open().minimise(limit, count)

    def evaluate(self) -> Evaluation:
        """Computes the forces and the potential afresh, and changes no bit of the run."""
        with self._lock:
            energies, forces, dhdl, differences = self._open().evaluate()
        by_lambda = dict(zip(_LAMBDAS, dhdl))
        vectors = _arrays.from_bytes(forces, -1, 3)
        return Evaluation(energies, vectors, by_lambda, np.array(differences))

    def set_positions(self, positions: ArrayLike) -> None:
        """Constraints are applied, and virtual sites placed, before the next step."""
        with self._lock:
            given = self._checked("positions", positions, (self.atom_count, 3))
            self._open().set_positions(given)

    def set_velocities(self, velocities: ArrayLike) -> None:
        """Those of half a step before the positions, as `velocities` gives them."""
        with self._lock:
            given = self._checked("velocities", velocities, (self.atom_count, 3))
            self._open().set_velocities(given)

    def set_box(self, box: ArrayLike) -> None:
        """It does not scale the positions."""
        with self._lock:
            self._open().set_box(self._checked("box", box, (3, 3)).ravel().tolist())

    def draw_velocities(self, temperature: float, seed: int | None = None) -> None:
        """From Maxwell's distribution at so many K, along the constraints."""
        key = secrets.randbits(62) if seed is None else whole("seed", seed, 0, 2**64)
        with self._lock:
            self._open().draw_velocities(
                _number("temperature", temperature), key % 2**63
            )

    def set_temperature(self, temperature: float | Sequence[float]) -> None:
        """The thermostat's, for all temperature groups or for each. It ends annealing."""
        shape = (None,) if np.iterable(temperature) else ()
        with self._lock:
            given = self._checked("temperature", temperature, shape)
            self._open().set_temperatures(given.reshape(-1))

    def set_lambda(self, value: float | Mapping[str, float]) -> None:
        """All of `lambdas` alike, or some of them by name."""
        named = value if isinstance(value, Mapping) else dict.fromkeys(_LAMBDAS, value)
        if unknown := [name for name in named if name not in _LAMBDAS]:
            raise ArgumentError(f"lambda {unknown[0]!r} is none of {_LAMBDAS}.")
        with self._lock:
            lambdas = {**self.lambdas, **named}.values()
            self._open().set_lambdas([_number("lambda", one) for one in lambdas])

    def set_lambda_state(self, state: int) -> None:
        """One of those that the .tpr's lambda vectors give."""
        with self._lock:
            self._open().set_lambda_state(whole("state", state, 0, 2**31 - 1))

    def _checked(self, name: str, values: object, shape: _arrays.Shape) -> Reals:
        try:
            return _arrays.doubles(name, values, shape)
        except ArgumentError:
            # This fails on every rank, so that none is left waiting for this one.
            with suppress(ArgumentError):
                self._open().set_positions(None)
            raise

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
    def stopped(self) -> bool:
        """Whether a reporter, a signal, `max_hours` or PLUMED ended the last advance."""
        with self._lock:
            return self._open().stopped()

    @property
    def last_step(self) -> int | None:
        with self._lock:
            step = self._open().last_step()
        return step if step >= 0 else None

    @property
    def time(self) -> float:
        """Of `step`."""
        with self._lock:
            return self._open().time()

    @property
    def time_step(self) -> float:
        with self._lock:
            return self._open().time_step()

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
        """As `step` will find them, or as they were set."""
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

    @property
    def forces(self) -> Reals:
        """Those of `evaluate()`."""
        return self.evaluate().forces

    @property
    def temperatures(self) -> Reals:
        """The thermostat's, by temperature group."""
        with self._lock:
            return _arrays.from_bytes(self._open().temperatures(), -1)

    @property
    def lambdas(self) -> dict[str, float]:
        """By the names of their vectors in an .mdp file, such as "coul"."""
        with self._lock:
            return dict(zip(_LAMBDAS, self._open().lambdas()))

    @property
    def lambda_state(self) -> int | None:
        """None if the lambdas were not given as a state."""
        with self._lock:
            state = self._open().lambda_state()
        return state if state >= 0 else None


@contextmanager
def advancing(
    simulations: Sequence[Simulation], count: int, progress: bool
) -> Iterator[None]:
    """Watches an advance of so many steps, perhaps with a bar."""
    firsts = [one.step for one in simulations]  # which raises if one is closed

    def count_of(one: Simulation) -> int | None:
        if one.last_step is not None:
            return min(count, one.last_step + 1 - one.step)
        return count if count < ALL_STEPS else None

    def show(bar: Bar, index: int) -> Callable[[int], None]:
        return lambda step: bar.update(index, step - firsts[index])

    bar = None
    if progress and simulations[0]._shows_progress:
        bar = Bar([*map(count_of, simulations)], [one.time_step for one in simulations])
    try:
        with ExitStack() as stack:
            for index, one in enumerate(simulations):
                shown = show(bar, index) if bar else None
                stack.enter_context(one._watch.during_advance(shown))
            yield
    finally:
        if bar:
            bar.close([one.step - first for one, first in zip(simulations, firsts)])
