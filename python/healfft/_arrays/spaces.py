"""Array libraries. A call takes its arrays, its results, its workspace and its stream from that of its first input."""

import functools
import importlib
import sys
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._cuda.devices import HOST
from .item import Shape
from .masks import split_mask, without_mask

Array = Any  # of NumPy, CuPy or PyTorch, or anything else with DLPack
_DLPACK_CUDA = (2, 13)  # kDLCUDA, kDLCUDAManaged


class Space(ABC):
    """One library's arrays on one device."""

    device: int
    array_type: type

    @abstractmethod
    def take(self, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        """As a contiguous array of this library, device and type; the same memory if it is one already."""

    @abstractmethod
    def is_usable(self, array: Any, dtype: np.dtype[Any]) -> bool:
        """Whether the library may write straight into it."""

    @abstractmethod
    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> Array: ...

    @abstractmethod
    def address(self, array: Array) -> int: ...

    def stream(self) -> int:
        return 0

    def written(self, array: Array) -> None:  # noqa: B027 (Most libraries need not be told.)
        pass


class OwnedArray:
    """An array of this package's own, which knows its space."""

    space: Space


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


def is_jax_tracer(array: Any) -> bool:
    tracer = getattr(sys.modules.get("jax.core"), "Tracer", None)  # Another thread may be importing it.
    return tracer is not None and isinstance(array, tracer)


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


def as_numpy(array: Any) -> NDArray[Any]:
    only_dlpack = hasattr(array, "__dlpack__") and not hasattr(array, "__array__")
    return np.from_dlpack(array) if only_dlpack else np.asarray(array)


def _resolved(array: Any) -> Any:
    """NumPy cannot read a tensor of bfloat16, or one that PyTorch has only marked as conjugated or negated."""
    if not ((torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor)):
        return array
    return array.float() if array.dtype == torch.bfloat16 else array.resolve_conj().resolve_neg()


def shape_of(array: Any) -> Shape:
    return tuple(array.shape if hasattr(array, "shape") else np.shape(as_numpy(split_mask(array)[0])))


def _check_device(name: str, ordinal: int, wanted: int) -> None:
    if ordinal != wanted:
        raise ValueError(f"{name} is on cuda:{ordinal}, but the first input is on cuda:{wanted}")


class NumPySpace(Space):
    device = HOST
    array_type = np.ndarray

    def take(self, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        if type(array) is not np.ndarray:
            if cuda_ordinal(array) is not None:
                raise ValueError(f"{name} is on a GPU, but the first input is in host memory")
            array = as_numpy(_resolved(without_mask(name, array)))
        if self.is_readable(array, dtype):
            return array
        if dtype_name(array) == "bfloat16":  # JAX's, which NumPy does not count as a number
            array = array.astype(np.float32)
        check_cast(name, array.dtype, dtype)
        return np.array(array, dtype, order="C")

    @staticmethod
    def is_readable(array: Array, dtype: np.dtype[Any]) -> bool:
        return bool(array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned)

    def is_usable(self, array: Any, dtype: np.dtype[Any]) -> bool:
        return isinstance(array, np.ndarray) and self.is_readable(array, dtype) and array.flags.writeable

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> Array:
        return np.empty(shape, dtype)

    def address(self, array: Array) -> int:
        return _native.address_of(array)


NUMPY = NumPySpace()


class CuPySpace(Space):
    def __init__(self, device: int) -> None:
        self.device = device
        self._cupy = importlib.import_module("cupy")
        self.array_type = self._cupy.ndarray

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

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> Array:
        if self._is_current():
            return self._cupy.ndarray(shape, dtype)
        with self._cupy.cuda.Device(self.device):
            return self._cupy.ndarray(shape, dtype)

    def address(self, array: Array) -> int:
        return int(array.data.ptr)

    def stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream(self.device).ptr)


class TorchSpace(Space):
    def __init__(self, device: int) -> None:
        self.device = device
        self._torch = torch = importlib.import_module("torch")
        self.array_type = torch.Tensor
        self._place = torch.device("cpu") if device == HOST else torch.device("cuda", device)
        names = ("float32", "float64", "complex64", "complex128", "int32", "int64", "uint8")
        self.dtypes = {np.dtype(name): getattr(torch, name) for name in names}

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

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> Array:
        return self._torch.empty(shape, dtype=self.dtypes[dtype], device=self._place)

    def address(self, array: Array) -> int:
        return int(array.data_ptr())

    def stream(self) -> int:
        return 0 if self.device == HOST else int(self._torch.accelerator.current_stream(self.device).native_handle)

    def written(self, array: Array) -> None:
        # Lets autograd notice that a tensor it saved has changed.
        self._torch.autograd.graph.increment_version(array)


cupy_space = functools.cache(CuPySpace)
torch_space = functools.cache(TorchSpace)


def space_of(array: Any) -> Space:
    if type(array) is np.ndarray:
        return NUMPY
    if isinstance(array, OwnedArray):
        return array.space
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
