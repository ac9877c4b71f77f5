"""Times the settings of a program, and prepares many at once in processes of their own."""

import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from multiprocessing.connection import Connection

from charges import Task

FORCES = "Forces"
ENERGY = "Energy and forces"
AUTOGRAD = "Autograd by positions and new charges"

# Errors are estimated from a sample, and may have been tuned on a smaller box.
ERROR_SLACK = 1.1

Row = tuple[str, str]  # the work, and who does it


@dataclass(frozen=True)
class Setting:
    """One way to do a task. Each loop makes so many calls, and then waits for the device."""

    description: str
    error: float
    loops: dict[Row, Callable[[int], None]]
    batch: int = 250  # enough calls for all that recurs, such as searches and sorting


@dataclass(frozen=True)
class Result:
    description: str
    error: float
    microseconds: dict[Row, float]


def tell(text: str) -> None:
    print(time.strftime("%T"), text, file=sys.stderr, flush=True)


def microseconds_of(loop: Callable[[int], None], batch: int, seconds: float) -> float:
    """For each call, in the median batch."""
    times: list[float] = []
    while not times or sum(times) < seconds:
        start = time.perf_counter()
        loop(batch)
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times) / batch


def rough_time(setting: Setting) -> float:
    (name,) = (name for work, name in setting.loops if work == ENERGY)
    loop = setting.loops[ENERGY, name]
    batch = max(setting.batch // 5, 1)
    least = min(microseconds_of(loop, batch, 0.01) for _ in range(2))
    tell(f"{name}, {setting.description}: error {setting.error:.1e}, {least:.0f} us.")
    return least


def measure(setting: Setting) -> Result:
    times = {
        row: microseconds_of(loop, setting.batch, 0.2)
        for row, loop in setting.loops.items()
    }
    return Result(setting.description, setting.error, times)


def warm_up(setting: Setting) -> None:
    for loop in setting.loops.values():
        loop(3)


def _serve(
    pipe: Connection, task: Task, prepare: Callable[[], Iterable[Setting]]
) -> None:
    settings = [s for s in prepare() if s.error <= ERROR_SLACK * task.allowed_error]
    for setting in settings:
        warm_up(setting)
    pipe.send("ready")
    pipe.recv()
    pipe.send(measure(min(settings, key=rough_time)))


class Worker:
    """Compiles and warms up some settings, and later times the best, with the device to itself."""

    def __init__(
        self, name: str, task: Task, prepare: Callable[[], Iterable[Setting]]
    ) -> None:
        self.name, self.task = name, task
        spawn = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawn.Pipe()
        self._process = spawn.Process(target=_serve, args=(theirs, task, prepare))
        self._process.start()
        theirs.close()

    def _receive(self, seconds: float) -> object:
        """None if it is late or has failed, as for want of memory. Then it is stopped."""
        try:
            if self._pipe.poll(max(seconds, 0)):
                return self._pipe.recv()
            fate = "was not ready in time"
        except EOFError:
            fate = "has failed"
        tell(f"{self.name} {fate}, for {3 * self.task.side**3} atoms.")
        self._stop()
        return None

    def _stop(self) -> None:
        self._process.kill()
        self._process.join()

    def is_ready_by(self, deadline: float) -> bool:
        return self._receive(deadline - time.monotonic()) is not None

    def result(self) -> Result | None:
        self._pipe.send("go")
        result = self._receive(60)
        self._stop()
        return result if isinstance(result, Result) else None
