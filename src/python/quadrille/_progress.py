"""A progress bar. It only rewrites one line, which terminals and notebooks both show."""

import time
from datetime import timedelta

_WIDTH = 20
_SECONDS_APART = 0.2


class Bar:
    """For one simulation or several, which are to run so many steps each, or None."""

    def __init__(self, counts: list[int | None], time_steps: list[float]) -> None:
        self._total = None if None in counts else sum(filter(None, counts))
        self._time_steps = time_steps
        self._done = [0] * len(counts)
        self._start = time.monotonic()
        self._shown_at = self._start
        self._length = 0
        self._draw("")

    def update(self, index: int, done: int) -> None:
        self._done[index] = done
        # The pauses grow, lest a long run fill the file that its output goes to.
        pause = max(_SECONDS_APART, (self._shown_at - self._start) / 300)
        if time.monotonic() - self._shown_at >= pause:
            self._draw("")

    def close(self, done: list[int]) -> None:
        self._done = done
        self._draw("\n")

    def _draw(self, end: str) -> None:
        self._shown_at = time.monotonic()
        seconds, done, total = (
            self._shown_at - self._start,
            sum(self._done),
            self._total,
        )
        parts = [f"{done} steps"]
        if total:
            bar = "#" * (_WIDTH * done // total)
            parts = [
                f"{100 * done // total:3}% |{bar:{_WIDTH}}| {done} of {total} steps"
            ]
        if ps := sum(n * dt for n, dt in zip(self._done, self._time_steps)):
            parts.append(f"{86.4 * ps / seconds:.1f} ns/day")
        if total and done and not end:
            parts.append(
                f"{timedelta(seconds=round(seconds * (total / done - 1)))} left"
            )
        else:
            parts.append(f"in {timedelta(seconds=round(seconds))}")
        line = ", ".join(parts)
        print(f"\r{line:{self._length}}", end=end, flush=True)
        self._length = len(line)
