"""Between the library and what it calls while a simulation advances."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from ._run_options import ALL_STEPS, whole

if TYPE_CHECKING:
    from ._simulation import Simulation


@runtime_checkable
class Reporter(Protocol):
    """A reporter that says when it is next due."""

    def next_report(self, simulation: "Simulation", /) -> int | None:
        """In so many steps, or never. It is asked at first, and after each report."""

    def report(self, simulation: "Simulation", /) -> object:
        """If it returns True, the advance stops."""


def steps_until(reporter: Reporter, simulation: "Simulation") -> int:
    wait = reporter.next_report(simulation)
    return ALL_STEPS if wait is None else whole("What next_report gave", wait, 1)


@dataclass(eq=False)
class ReportAdapter:
    # A weak reference, so that a simulation frees its device and its files when it is dropped.
    simulation: Callable[[], "Simulation | None"]
    reporter: Reporter | Callable[["Simulation"], object]

    def __call__(self, step: int, next_step: int) -> tuple[bool, int]:
        simulation = self.simulation()
        assert simulation is not None
        simulation._is_reporting = True
        try:
            if isinstance(self.reporter, Reporter):
                answer = self.reporter.report(simulation)
                next_step = step + steps_until(self.reporter, simulation)
            else:
                answer = self.reporter(simulation)
        finally:
            simulation._is_reporting = False
        # A lambda that writes to a file returns a count, which is no wish to stop.
        return answer is True or answer is np.True_, next_step


@dataclass(eq=False)
class Watch:
    """It is called wherever the run can stop at a checkpoint."""

    interruption: BaseException | None = None
    """What came while a reporter had its turn."""
    show: Callable[[int], None] | None = None

    def __call__(self, step: int) -> None:
        self._pass_on()
        if self.show is not None:
            self.show(step)

    def _pass_on(self) -> None:
        interruption, self.interruption = self.interruption, None
        if interruption is not None:
            raise interruption

    @contextmanager
    def during_advance(self, show: Callable[[int], None] | None) -> Iterator[None]:
        earlier, self.show = self.show, show
        try:
            yield
        finally:
            self.show = earlier
            self._pass_on()
