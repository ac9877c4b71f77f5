"""Callers' arrays on the host, as the dense ones that the library takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError

Reals = NDArray[np.float64]
Shape = tuple[int | None, ...]  # None stands for any length


def require_shape(name: str, found: Sequence[int], shape: Shape) -> None:
    if len(found) != len(shape) or any(
        wanted not in (None, length) for length, wanted in zip(found, shape)
    ):
        wanted = str(shape).replace("None", "n")
        raise ArgumentError(f"{name} has shape {tuple(found)}, but needs {wanted}.")


def _read(name: str, values: object, shape: Shape, kinds: str) -> NDArray[Any]:
    if np.ma.is_masked(values):
        raise ArgumentError(f"{name} has masked values.")
    # NumPy would drop the units of pint and its like.
    if hasattr(values, "unit") or hasattr(values, "units"):
        raise ArgumentError(f"{name} has units. Give plain numbers.")
    try:
        speaks_only_dlpack = not hasattr(values, "__array__")
        if speaks_only_dlpack and hasattr(values, "__dlpack__"):
            values = np.from_dlpack(values)
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError, BufferError) as error:
        raise ArgumentError(f"{name} is no array on the host: {error}") from error
    if array.shape == (0,) and len(shape) == 2:
        array = array.reshape(0, shape[1] or 0)
    # An empty list has no type of its own.
    if array.size > 0 and array.dtype.kind not in kinds:
        wanted = "real" if "f" in kinds else "whole"
        raise ArgumentError(f"{name} holds {array.dtype}, not {wanted} numbers.")
    require_shape(name, array.shape, shape)
    return array


def doubles(name: str, values: object, shape: Shape) -> Reals:
    # A box comes with every call, and is mostly right as it is.
    if (
        type(values) is np.ndarray
        and values.dtype == np.float64
        and values.shape == shape
        and values.flags.carray
    ):
        return values
    return np.require(_read(name, values, shape, "fiu"), np.float64, ["C", "A", "E"])


def vectors(name: str, values: object) -> NDArray[Any]:
    """In single precision if they are, and otherwise in double."""
    array = _read(name, values, (None, 3), "fiu")
    is_single = array.dtype.type is np.float32
    return np.require(array, np.float32 if is_single else np.float64, ["C", "A", "E"])


def indices(name: str, values: object, shape: Shape) -> NDArray[np.intc]:
    array = _read(name, values, shape, "iu")
    narrow: NDArray[np.intc] = np.require(array, np.intc, ["C", "A", "E"])
    if narrow is not array and (lost := array[narrow != array]).size > 0:
        raise ArgumentError(f"{name} holds {lost[0]}, which is no index.")
    return narrow


def from_bytes(memory: bytearray, *shape: int) -> Reals:
    return np.frombuffer(memory, np.float64).reshape(shape)
