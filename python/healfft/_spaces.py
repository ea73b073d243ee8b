"""Array libraries. A call takes its arrays, its results, its workspace and its stream from that of its first input."""

import functools
import importlib
import math
import sys
from typing import Any, Protocol

import numpy as np

from . import _native
from ._device import HOST
from ._library_array import Allocation, LibraryArray
from ._masks import without_mask

Array = Any  # of NumPy, CuPy or PyTorch, or anything else with DLPack
_DLPACK_CUDA = (2, 13)  # kDLCUDA, kDLCUDAManaged


class Space(Protocol):
    device: int
    array_type: type

    def take(self, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        """As a contiguous array of this library, device and type; the same memory if it is one already."""

    def is_usable(self, array: Any, dtype: np.dtype[Any]) -> bool:
        """Whether the library may write straight into it."""

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array: ...
    def address(self, array: Array) -> int: ...
    def stream(self) -> int: ...
    def written(self, array: Array) -> None: ...


def cuda_ordinal(array: Any) -> int | None:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return None
    kind, ordinal = array.__dlpack_device__()
    return int(ordinal) if kind in _DLPACK_CUDA else None


def is_gpu_array(array: Any) -> bool:
    """Whether it is CuPy's, or PyTorch's on a GPU."""
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    return bool(
        (cupy and isinstance(array, cupy.ndarray)) or (torch and isinstance(array, torch.Tensor) and array.is_cuda)
    )


@functools.cache
def _name_of(dtype: object) -> str:
    return str(getattr(dtype, "name", dtype))


def dtype_name(array: Any) -> str:
    """In any byte order, such as "float32"; PyTorch's have a prefix."""
    return _name_of(getattr(array, "dtype", None))


def is_narrow(array: Any) -> bool:
    """Whether it runs in single precision."""
    return dtype_name(array).endswith(("float16", "float32", "complex32", "complex64"))


def is_complex(array: Any) -> bool:
    return "complex" in dtype_name(array) if hasattr(array, "dtype") else bool(np.iscomplexobj(array))


def check_cast(name: str, given: np.dtype[Any], wanted: np.dtype[Any]) -> None:
    if given.kind == "c" and wanted.kind != "c":
        raise TypeError(f"{name} is {given}, but must be real here; complex maps need field='complex'")
    if given.kind not in "biufc":
        raise TypeError(f"{name} has dtype {given}, which is not a number")


def _check_device(name: str, ordinal: int, wanted: int) -> None:
    if ordinal != wanted:
        raise ValueError(f"{name} is on cuda:{ordinal}, but the first input is on cuda:{wanted}")


class NumPySpace:
    device = HOST
    array_type: type = np.ndarray

    def take(self, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        if type(array) is not np.ndarray:
            if cuda_ordinal(array) is not None:
                raise ValueError(f"{name} is on a GPU, but the first input is in host memory")
            array = without_mask(name, array)
            only_dlpack = hasattr(array, "__dlpack__") and not hasattr(array, "__array__")
            array = np.from_dlpack(array) if only_dlpack else np.asarray(array)
        if self.is_readable(array, dtype):
            return array
        check_cast(name, array.dtype, dtype)
        return np.array(array, dtype, order="C")

    @staticmethod
    def is_readable(array: Array, dtype: np.dtype[Any]) -> bool:
        return bool(array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned)

    def is_usable(self, array: Any, dtype: np.dtype[Any]) -> bool:
        return isinstance(array, np.ndarray) and self.is_readable(array, dtype) and array.flags.writeable

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        return np.empty(shape, dtype)

    def address(self, array: Array) -> int:
        return _native.address_of(array)

    def stream(self) -> int:
        return 0

    def written(self, array: Array) -> None:
        pass


NUMPY = NumPySpace()


class CuPySpace:
    def __init__(self, device: int) -> None:
        self.device = device
        self._cupy = importlib.import_module("cupy")
        self.array_type: type = self._cupy.ndarray

    def _is_current(self) -> bool:
        return bool(self._cupy.cuda.runtime.getDevice() == self.device)

    def take(self, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        if self.is_usable(array, dtype):
            return array
        with self._cupy.cuda.Device(self.device):
            ordinal = cuda_ordinal(array)
            if ordinal is None:
                return self._cupy.asarray(NUMPY.take(name, array, dtype))
            _check_device(name, ordinal, self.device)
            if not isinstance(array, self._cupy.ndarray):
                array = self._cupy.from_dlpack(array)
            check_cast(name, array.dtype, dtype)
            return self._cupy.asarray(array, dtype=dtype, order="C")

    def is_usable(self, array: Any, dtype: np.dtype[Any]) -> bool:
        return bool(
            isinstance(array, self._cupy.ndarray)
            and array.dtype == dtype
            and array.flags.c_contiguous
            and array.data.device_id == self.device
        )

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        if self._is_current():
            return self._cupy.ndarray(shape, dtype)
        with self._cupy.cuda.Device(self.device):
            return self._cupy.ndarray(shape, dtype)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream(self.device).ptr)

    def written(self, array: Array) -> None:
        pass


class TorchSpace:
    def __init__(self, device: int) -> None:
        self.device = device
        self._torch = torch = importlib.import_module("torch")
        self.array_type: type = torch.Tensor
        self._place = torch.device("cpu") if device == HOST else torch.device("cuda", device)
        names = ("float32", "float64", "complex64", "complex128", "int32", "int64", "uint8")
        self.dtypes = {np.dtype(name): getattr(torch, name) for name in names}
        # The public call builds a Stream object, which takes as long as the rest of a call together.
        self._raw_stream = getattr(
            torch._C, "_cuda_getCurrentRawStream", lambda ordinal: torch.cuda.current_stream(ordinal).cuda_stream
        )

    def take(self, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        if self.is_usable(array, dtype):
            return array
        torch = self._torch
        if not isinstance(array, torch.Tensor):
            on_host = cuda_ordinal(array) is None
            array = torch.tensor(NUMPY.take(name, array, dtype)) if on_host else torch.from_dlpack(array)
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{name} requires grad, which only healfft.torch records: use that, or .detach()")
        if array.is_complex():
            check_cast(name, np.dtype("complex64" if is_narrow(array) else "complex128"), dtype)
        if array.is_cuda:
            if self.device == HOST:
                raise ValueError(f"{name} is on a GPU, but the first input is in host memory")
            _check_device(name, array.get_device(), self.device)
        return array.detach().to(self._place, self.dtypes[dtype]).resolve_conj().resolve_neg().contiguous()

    def is_usable(self, array: Any, dtype: np.dtype[Any]) -> bool:
        return bool(
            isinstance(array, self._torch.Tensor)
            and array.dtype is self.dtypes[dtype]
            and array.device == self._place
            and array.is_contiguous()
            and not (array.requires_grad or array.is_conj() or array.is_neg())
        )

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        return self._torch.empty(shape, dtype=self.dtypes[dtype], device=self._place)

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def stream(self) -> int:
        return 0 if self.device == HOST else int(self._raw_stream(self.device))

    def written(self, array: Array) -> None:
        # Lets autograd notice that a tensor it saved has changed.
        self._torch.autograd.graph.increment_version(array)


class LibrarySpace:
    """The library's own memory on a GPU, which needs no GPU array library. Any plan of the device will do."""

    array_type: type = LibraryArray

    def __init__(self, device: int, handle: _native.Handle) -> None:
        self.device = device
        self._handle = handle
        self._allocations = 0

    def take(self, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        if self.is_usable(array, dtype):
            return array
        host = NUMPY.take(name, array, dtype)
        copy = self.empty(host.shape, dtype)
        copy[...] = host
        return copy

    def is_usable(self, array: Any, dtype: np.dtype[Any]) -> bool:
        return isinstance(array, LibraryArray) and array.dtype == dtype

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        memory = self._handle.allocate(math.prod(shape) * dtype.itemsize)
        self._allocations += 1
        return LibraryArray(Allocation(self, self._handle, memory), memory.address, shape, dtype)

    def note_freed(self) -> None:
        """Waits after the last free, since a CUDA pool gives memory back only at a synchronisation."""
        self._allocations -= 1
        try:
            if self._allocations == 0 and not sys.is_finalizing():
                self._handle.wait(0)
        except Exception:  # As in a forked child. A finaliser cannot raise, and a real fault shows in the next call.
            return

    def address(self, array: Array) -> int:
        return int(array.address)

    def stream(self) -> int:
        return 0

    def written(self, array: Array) -> None:
        pass


cupy_space = functools.cache(CuPySpace)
torch_space = functools.cache(TorchSpace)


def space_of(array: Any) -> Space:
    if type(array) is np.ndarray:
        return NUMPY
    if type(array) is LibraryArray:
        space: Space = array.allocation.space
        return space
    if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        return cupy_space(array.data.device_id)
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        if not (array.is_cuda or array.is_cpu):
            raise ValueError(f"the input is on {array.device}, but healfft runs on the CPU or with CUDA")
        return torch_space(array.get_device() if array.is_cuda else HOST)
    ordinal = cuda_ordinal(array)
    if ordinal is None:
        return NUMPY
    try:
        return cupy_space(ordinal)
    except ImportError as error:
        kind = type(array).__name__
        raise TypeError(f"a CUDA array of type {kind} needs CuPy; for JAX arrays there is healfft.jax") from error
