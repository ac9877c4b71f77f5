"""The arrays of one call, wherever the caller keeps them."""

import sys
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


def _is_of_torch(array: object) -> bool:
    """Its DLPack takes as long as a small system's forces, so we go round that."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor) and array.is_cuda


def view_of_torch(tensor: Any) -> _native.Tensor:
    """Of a contiguous tensor of floats, which the caller keeps alive."""
    bits = 8 * tensor.element_size()
    return _native.Tensor(tensor.data_ptr(), tensor.shape, bits, tensor.is_cuda)


def gpu_of(name: str, array: Any) -> int | None:
    """The CUDA device that holds it, or None for the host."""
    if _is_of_torch(array):
        return int(array.get_device())
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, ordinal = array.__dlpack_device__()
    if kind not in _HOST + _CUDA:
        raise ArgumentError(f"{name} is neither on the host nor on a CUDA device.")
    return int(ordinal) if kind in _CUDA else None


def place(gpu: int | None) -> str:
    return "the host" if gpu is None else f"CUDA device {gpu}"


class OnHost:
    """Whatever does not fit the positions is copied."""

    stream = 0

    def __init__(self, positions: object) -> None:
        self._x = _arrays.vectors("positions", positions)
        self.positions = _native.Tensor(self._x)
        self._used = [self._x]
        self._copies: list[tuple[Any, Any]] = []

    def take(self, name: str, array: object) -> _native.Tensor:
        """An input with a number for each atom."""
        values = _arrays.doubles(name, array, (len(self._x),))
        self._used.append(values.astype(self._x.dtype, copy=False))
        return _native.Tensor(self._used[-1])

    def fill(self, name: str, out: Any, *row: int) -> tuple[Any, _native.Tensor]:
        """An output, which is `out` unless that is None."""
        shape = (len(self._x), *row)
        if out is None:
            out = np.empty(shape, self._x.dtype)
        target = filled = _writable(name, out, shape)
        is_dense = target.flags.c_contiguous and target.flags.aligned
        is_apart = not any(np.may_share_memory(target, used) for used in self._used)
        if not (is_dense and is_apart and target.dtype == self._x.dtype):
            filled = np.empty(shape, self._x.dtype)
            self._copies.append((target, filled))
        self._used.append(filled)
        return out, _native.Tensor(filled)

    def deliver(self) -> None:
        for target, filled in self._copies:
            target[...] = filled


def _writable(name: str, out: Any, shape: _arrays.Shape) -> np.ndarray[Any, Any]:
    """A view of it, and never a copy."""
    try:
        view = out if isinstance(out, np.ndarray) else np.from_dlpack(out)
    except (AttributeError, TypeError, RuntimeError, BufferError) as error:
        raise ArgumentError(f"{name} is no array to write to: {error}") from error
    if view.dtype.type not in (np.float32, np.float64):
        raise ArgumentError(f"{name} holds {view.dtype}, not float32 or float64.")
    if not view.flags.writeable:
        raise ArgumentError(f"{name} is read-only.")
    _arrays.require_shape(name, view.shape, shape)
    return view


class OnGpu:
    """Nothing is copied, so all must be alike."""

    def __init__(self, positions: Any, stream: int) -> None:
        self.stream = stream
        self._x = positions
        self._is_on_torchs_stream = _is_of_torch(positions)
        self.positions = self._borrow("positions", positions, (None, 3))
        self._count = self.positions.shape[0]
        self._used = {"positions": self.positions}

    def _borrow(self, name: str, array: Any, shape: _arrays.Shape) -> _native.Tensor:
        if (
            self._is_on_torchs_stream
            and _is_of_torch(array)
            and array.is_floating_point()
            and array.element_size() >= 4
            and array.is_contiguous()
            and not (array.requires_grad or array.is_neg())
        ):
            if array.shape != shape:
                _arrays.require_shape(name, array.shape, shape)
            return view_of_torch(array)
        return borrow(name, array, shape, self.stream)

    def take(self, name: str, array: object, *row: int) -> _native.Tensor:
        tensor = self._borrow(name, array, (self._count, *row))
        if tensor.float_bits != self.positions.float_bits:
            raise ArgumentError(f"{name} must have the dtype of positions on a GPU.")
        self._used[name] = tensor
        return tensor

    def fill(self, name: str, out: Any, *row: int) -> tuple[Any, _native.Tensor]:
        if out is None:
            # Arithmetic is the one way to a new array that all libraries share. It gives the
            # caller's own kind of array, from the caller's own pool of memory.
            try:
                out = (self._x if row else self._x[:, 0]) * 0
            except TypeError as error:
                message = (
                    f"{name} is needed, as positions can't make another of its kind."
                )
                raise ArgumentError(message) from error
        earlier = dict(self._used)
        tensor = self.take(name, out, *row)
        for other, used in earlier.items():
            if tensor.overlaps(used):
                raise ArgumentError(f"{name} shares memory with {other}.")
        return out, tensor

    def deliver(self) -> None:
        pass


def borrow(
    name: str, array: Any, shape: _arrays.Shape, stream: int = LEGACY_DEFAULT_STREAM
) -> _native.Tensor:
    try:
        tensor = _native.Tensor(array.__dlpack__(stream=stream))
    except (BufferError, RuntimeError) as error:
        raise ArgumentError(f"{name} can't be shared: {error}") from error
    _arrays.require_shape(name, tensor.shape, shape)
    if tensor.float_bits not in (32, 64):
        raise ArgumentError(f"{name} must hold float32 or float64 on a GPU.")
    if not tensor.is_contiguous:
        raise ArgumentError(f"{name} must be C-contiguous on a GPU.")
    return tensor


def current_stream(array: object, gpu: int) -> int | None:
    """That of its library, where we know how to ask: DLPack has no way to."""
    cupy = sys.modules.get("cupy")
    if _is_of_torch(array):
        handle = sys.modules["torch"].cuda.current_stream(gpu).cuda_stream
    elif cupy is not None and isinstance(array, cupy.ndarray):
        handle = cupy.cuda.get_current_stream(gpu).ptr
    else:
        return None
    return int(handle) or LEGACY_DEFAULT_STREAM


def require_device(gpu: int | None, own_gpu: int | None) -> None:
    """`own_gpu` is the calculator's CUDA device, if it has one."""
    if gpu is not None and gpu != own_gpu:
        raise ArgumentError(
            f"positions is on {place(gpu)}, but the calculator or batch is not. "
            f'Make it with backend="cuda" and device={gpu}.'
        )


def prepare(
    positions: object, others: dict[str, object], own_gpu: int | None, wait: bool
) -> tuple[OnHost | OnGpu, bool]:
    """And whether the call has to wait."""
    gpu = gpu_of("positions", positions)
    for name, array in others.items():
        if array is not None and (other := gpu_of(name, array)) != gpu:
            where = f"{place(other)}, and positions on {place(gpu)}"
            raise ArgumentError(f"{name} is on {where}.")
    if gpu is None:
        return OnHost(positions), True
    require_device(gpu, own_gpu)
    stream = current_stream(positions, gpu)
    return OnGpu(positions, stream or LEGACY_DEFAULT_STREAM), wait or stream is None
