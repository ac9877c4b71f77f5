"""The positions and the forces of one call, wherever the caller keeps them."""

from typing import Any

import numpy as np

from . import _arrays, _native
from ._errors import ArgumentError

# DLPack's kinds of memory.
_HOST = (1, 3)  # plain, and pinned by CUDA
CUDA_MEMORY = 2
_CUDA = (CUDA_MEMORY, 13)  # plain and managed

# A producer that is asked for a tensor on this stream makes it wait for its own work.
LEGACY_DEFAULT_STREAM = 1


def gpu_of(name: str, array: Any) -> int | None:
    """The CUDA device that holds it, or None for the host."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, ordinal = array.__dlpack_device__()
    if kind not in _HOST + _CUDA:
        raise ArgumentError(f"{name} is neither on the host nor on a CUDA device.")
    return int(ordinal) if kind in _CUDA else None


def place(gpu: int | None) -> str:
    return "the host" if gpu is None else f"CUDA device {gpu}"


class OnHost:
    def __init__(self, positions: object, out: Any, want_forces: bool) -> None:
        x = _arrays.vectors("positions", positions)
        self.positions = _native.Tensor(x)
        self.forces: _native.Tensor | None = None
        self._result = out
        self._target = self._filled = None
        if out is not None:
            self._target = _writable(out, x.shape)
            is_dense = self._target.flags.c_contiguous and self._target.flags.aligned
            is_apart = not np.may_share_memory(self._target, x)
            is_fit = is_dense and is_apart and self._target.dtype == x.dtype
            self._filled = self._target if is_fit else np.empty_like(x)
        elif want_forces:
            self._result = self._target = self._filled = np.empty_like(x)
        if self._filled is not None:
            self.forces = _native.Tensor(self._filled)

    def deliver(self) -> Any:
        if self._target is not None and self._filled is not self._target:
            self._target[...] = self._filled
        return self._result


def _writable(out: Any, shape: _arrays.Shape) -> np.ndarray[Any, Any]:
    """A view of it, and never a copy."""
    try:
        view = out if isinstance(out, np.ndarray) else np.from_dlpack(out)
    except (AttributeError, TypeError, RuntimeError, BufferError) as error:
        raise ArgumentError(f"out is no array to write to: {error}") from error
    if view.dtype.type not in (np.float32, np.float64):
        raise ArgumentError(f"out holds {view.dtype}, not float32 or float64.")
    if not view.flags.writeable:
        raise ArgumentError("out is read-only.")
    _arrays.require_shape("out", view.shape, shape)
    return view


class OnGpu:
    def __init__(self, positions: Any, out: Any, want_forces: bool) -> None:
        self.positions = borrow("positions", positions, (None, 3))
        self.forces: _native.Tensor | None = None
        if want_forces and out is None:
            # Arithmetic is the one way to a new array that all libraries share. It gives the
            # caller's own kind of array, from the caller's own pool of memory.
            try:
                out = positions * 0
            except TypeError as error:
                message = "out is needed, as positions can't make another of its kind."
                raise ArgumentError(message) from error
        self._result = out
        if want_forces:
            self.forces = borrow("out", out, tuple(self.positions.shape))
            if self.forces.float_bits != self.positions.float_bits:
                raise ArgumentError("out must have the dtype of positions on a GPU.")
            if self.forces.overlaps(self.positions):
                raise ArgumentError("out shares memory with positions.")

    def deliver(self) -> Any:
        return self._result


def borrow(name: str, array: Any, shape: _arrays.Shape) -> _native.Tensor:
    try:
        tensor = _native.Tensor(array.__dlpack__(stream=LEGACY_DEFAULT_STREAM))
    except (BufferError, RuntimeError) as error:
        raise ArgumentError(f"{name} can't be shared: {error}") from error
    _arrays.require_shape(name, tensor.shape, shape)
    if tensor.float_bits not in (32, 64):
        raise ArgumentError(f"{name} must hold float32 or float64 on a GPU.")
    if not tensor.is_contiguous:
        raise ArgumentError(f"{name} must be C-contiguous on a GPU.")
    return tensor


def prepare(
    positions: object, out: object, want_forces: bool, own_gpu: int | None
) -> OnHost | OnGpu:
    """`own_gpu` is the calculator's CUDA device, if it has one."""
    gpu = gpu_of("positions", positions)
    if out is not None and (other := gpu_of("out", out)) != gpu:
        raise ArgumentError(f"out is on {place(other)}, and positions on {place(gpu)}.")
    if gpu is None:
        return OnHost(positions, out, want_forces)
    if gpu != own_gpu:
        raise ArgumentError(
            f"positions is on {place(gpu)}, but the calculator is not. "
            f'Make it with backend="cuda" and device={gpu}.'
        )
    return OnGpu(positions, out, want_forces)
