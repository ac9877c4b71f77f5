import os
import threading
import weakref
from typing import Any, Generic, Literal, Self, TypeVar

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


class OnDevice(Guarded[Native]):
    """One that takes the caller's arrays, and so says where it computes."""

    def __init__(
        self, native: Native, backend: Literal["cpu", "cuda", "opencl"], device: int
    ) -> None:
        super().__init__(native)
        self._backend = backend
        self._device = device if device >= 0 else None

    @property
    def backend(self) -> Literal["cpu", "cuda", "opencl"]:
        return self._backend

    @property
    def device(self) -> int | None:
        """Its id, which under CUDA is the device's ordinal; None for the CPU."""
        return self._device

    @property
    def _gpu(self) -> int | None:
        """The CUDA device whose arrays it takes."""
        return self._device if self._backend == "cuda" else None


_everyone: weakref.WeakSet[Guarded[Any]] = weakref.WeakSet()


def _renew_locks() -> None:
    """A fork leaves behind the threads that held them. The library refuses what those left half done."""
    for guarded in _everyone:
        guarded._lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_locks)
