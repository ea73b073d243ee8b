"""The arrays of a plan, with the shapes that the library gives."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._description import encode_quickly
from ._spec import F32, FORWARD, INVERSE_ADJOINT, Spec, name_of

# HEALFFT_ARRAY_*
FORWARD_IN, FORWARD_OUT, SPECTRA, BEAM, RING_STATISTICS = range(5)

DOUBLE = np.dtype(np.float64)


class Item(NamedTuple):
    """One batch item of an array."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    # Where m = 0 is on the last axis, if the others stand for both m and -m and so count twice in inner products.
    zero_order: slice | NDArray[np.int64] | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def batch_of(self, name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The leading axes of an array of such items."""
        rank = len(self.shape)
        if shape[-rank:] != self.shape:
            wanted = ", ".join(map(str, self.shape))
            raise ValueError(f"{name} has shape {tuple(shape)}, but this transform needs (..., {wanted})")
        return shape[:-rank]


class Arrays(NamedTuple):
    real: np.dtype[Any]
    forward_in: Item
    forward_out: Item

    def of(self, which: int) -> tuple[Item, Item]:
        """An operator's input and output."""
        if which in (FORWARD, INVERSE_ADJOINT):
            return self.forward_in, self.forward_out
        return self.forward_out, self.forward_in

    def at_points(self, shape: tuple[int, ...]) -> "Arrays":
        """Those of a points plan, for points of this shape."""
        return self._replace(forward_in=self.forward_in._replace(shape=self.forward_in.shape[:-1] + shape))


def points_shape(positions: tuple[int, ...], rotations: tuple[int, ...] | None) -> tuple[int, ...]:
    """From the shapes of their arrays. Plain Python, so that torch.compile can trace it."""
    if len(positions) < 2 or positions[-1] != 2:
        raise ValueError(f"positions has shape {positions}, but must be (..., points, 2), with theta and then phi")
    if rotations is not None and rotations != positions[:-1]:
        raise ValueError(f"rotations has shape {rotations}, but these positions need {positions[:-1]}")
    return positions[:-1]


def require_degrees(name: str, shape: tuple[int, ...], lmax: int) -> None:
    """Of a spectrum or a filter, which may go on beyond lmax. Plain Python, so that torch.compile can trace it."""
    if not shape or shape[-1] <= lmax:
        raise ValueError(f"{name} has shape {shape}, but lmax = {lmax} needs at least {lmax + 1} on the last axis")


def item_of(spec: Spec, array: int, real: np.dtype[Any] = DOUBLE) -> Item:
    components, rows, columns, reals_per_element = _native.array_shape(encode_quickly(spec), array)
    is_map = array == FORWARD_IN and name_of(spec, "transform") != "legendre"
    component = spec.grid.shape if spec.grid and is_map else (rows,) * (rows > 0) + (columns,)
    shape = (components,) * (components > 1) + component
    return Item(shape, np.result_type(real, np.complex64) if reals_per_element == 2 else real)


def _zero_order(spec: Spec, is_modes: bool) -> slice | NDArray[np.int64]:
    layout = name_of(spec, "alm_layout")
    if spec.orders and spec.orders[0] != 0:
        return slice(0)
    if is_modes or layout == "dense":
        return slice(1)
    if layout == "l_major":
        description = encode_quickly(spec)
        return np.array([_native.alm_index(description, l, 0) for l in range(spec.lmax + 1)])
    return slice(spec.lmax + 1)


@functools.lru_cache(maxsize=256)
def arrays_of(spec: Spec) -> Arrays:
    real = np.dtype(np.float32) if spec.precision == F32 else DOUBLE

    def operand(array: int, modes_if: str) -> Item:
        item = item_of(spec, array, real)
        if item.dtype == real or name_of(spec, "field") == "complex":
            return item
        return item._replace(zero_order=_zero_order(spec, name_of(spec, "transform") == modes_if))

    return Arrays(real, operand(FORWARD_IN, "legendre"), operand(FORWARD_OUT, "ring_fft"))


def gradient_factors(lmax: int) -> NDArray[np.float64]:
    """The l_factors with which a synthesis of spin 1 gives the gradient of a scalar field."""
    return np.sqrt(np.arange(lmax + 1.0) * np.arange(1.0, lmax + 2), dtype=np.float64)
