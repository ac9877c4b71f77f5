import os
import threading
import weakref
from typing import Any, Generic, Self, TypeVar

from ._errors import ArgumentError

Native = TypeVar("Native")


class Guarded(Generic[Native]):
    """Owns an object of the library, which works without the GIL, for one thread at a time."""

    def __init__(self, native: Native) -> None:
        self._native: Native | None = native
        self._lock = threading.RLock()
        _everyone.add(self)

    def _open(self) -> Native:
        """For whoever holds the lock."""
        if self._native is None:
            raise ArgumentError(f"The {type(self).__name__} is closed.")
        return self._native

    def close(self) -> None:
        """Frees the device now. With a communicator, all ranks do so together."""
        with self._lock:
            self._native = None

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(
            f"A {type(self).__name__} can't be pickled or copied, as its state is on a "
            "device. Make another from its Tpr, and resume from a checkpoint."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


_everyone: weakref.WeakSet[Guarded[Any]] = weakref.WeakSet()


def _renew_locks() -> None:
    """A fork leaves behind the threads that held them. The library refuses what those left half done."""
    for guarded in _everyone:
        guarded._lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_locks)
