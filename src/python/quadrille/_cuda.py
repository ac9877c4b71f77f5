"""Arrays that a simulation lends to the user's own force on a CUDA device.

DLPack leaves it to the lender of an array to order the streams, which takes a few
functions of the driver. They meet on the legacy default stream, which is where PyTorch
and CuPy work unless they are told otherwise.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

from . import _native
from ._errors import DeviceError
from ._exchange import CUDA_MEMORY, LEGACY_DEFAULT_STREAM

_EVENT_WITHOUT_TIMING = 2
_NO_STREAM = -1  # what a consumer gives that orders its work by itself


class Context:
    """The CUDA context that is current when this is made."""

    def __init__(self) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._handle = c_void_p()
        ordinal = c_int()
        self._call("cuCtxGetCurrent", byref(self._handle))
        self._call("cuCtxGetDevice", byref(ordinal))
        self.device = ordinal.value

    def order(self, earlier: int, later: int) -> None:
        """Further work on `later` follows all that the stream `earlier` has so far."""
        event = c_void_p()
        with self._current():
            self._call("cuEventCreate", byref(event), _EVENT_WITHOUT_TIMING)
            try:
                self._call("cuEventRecord", event, c_void_p(earlier))
                self._call("cuStreamWaitEvent", c_void_p(later), event, 0)
            finally:
                self._call("cuEventDestroy_v2", event)

    def copy(self, target: int, source: int, size: int) -> None:
        """So many bytes, on the legacy default stream."""
        with self._current():
            self._call(
                "cuMemcpyDtoDAsync_v2",
                c_uint64(target),
                c_uint64(source),
                c_size_t(size),
                c_void_p(LEGACY_DEFAULT_STREAM),
            )

    @contextmanager
    def _current(self) -> Iterator[None]:
        """The user's code may have turned to another GPU."""
        self._call("cuCtxPushCurrent_v2", self._handle)
        try:
            yield
        finally:
            self._call("cuCtxPopCurrent_v2", byref(c_void_p()))

    def _call(self, function: str, *arguments: object) -> None:
        if code := getattr(self._driver, function)(*arguments):
            raise DeviceError(f"{function} failed with CUDA's error {code}.")


class LentPositions:
    """Vectors of float32 on a CUDA device, for any library's `from_dlpack`.

    They are ready on the legacy default stream. `owner` keeps their memory.
    """

    def __init__(
        self, context: Context, address: int, count: int, owner: object
    ) -> None:
        self._context = context
        self._view = (address, count, context.device, owner)
        self.is_current = True

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA_MEMORY, self._context.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if not self.is_current:
            raise BufferError("These positions are of a call that has returned.")
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("The positions are lent only as they are, on their GPU.")
        if stream and stream not in (_NO_STREAM, LEGACY_DEFAULT_STREAM):
            self._context.order(LEGACY_DEFAULT_STREAM, stream)
        return _native.lend_vectors(*self._view)
