"""The arrays of a plan, with the shapes that the library gives."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.item import DOUBLE, REALS, Item, Shape
from .._constants import ARRAY_COEFFICIENTS, ARRAY_FORWARD_IN, ARRAY_FORWARD_OUT, ARRAY_MAPS
from .description import encode_quickly
from .spec import FORWARD, INVERSE_ADJOINT, Spec, name_of

_IN_THE_PLANS_PRECISION = ARRAY_FORWARD_IN, ARRAY_FORWARD_OUT, ARRAY_MAPS, ARRAY_COEFFICIENTS


class Arrays(NamedTuple):
    forward_in: Item
    forward_out: Item

    def of(self, which: int) -> tuple[Item, Item]:
        """An operator's input and output."""
        if which in (FORWARD, INVERSE_ADJOINT):
            return self.forward_in, self.forward_out
        return self.forward_out, self.forward_in

    def at_points(self, shape: Shape) -> "Arrays":
        """Those of a points plan, for points of this shape."""
        values = Item(self.forward_in.shape[:-1] + shape, self.forward_in.dtype, len(shape))
        return self._replace(forward_in=values)


def points_shape(positions: Shape, rotations: Shape | None) -> Shape:
    """From the shapes of their arrays. Plain Python, so that torch.compile can trace it."""
    if len(positions) < 2 or positions[-1] != 2:
        raise ValueError(f"positions has shape {positions}, but must be (..., points, 2), with theta and then phi")
    if rotations is not None and rotations != positions[:-1]:
        raise ValueError(f"rotations has shape {rotations}, but these positions need {positions[:-1]}")
    return positions[:-1]


@functools.lru_cache(maxsize=1024)
def item_of(spec: Spec, array: int) -> Item:
    """`array` is an ARRAY_* of healfft.h. The library judges the options, and refuses an array that they lack."""
    components, rows, columns, reals_per_element = _native.array_shape(encode_quickly(spec), array)
    is_map = array in (ARRAY_FORWARD_IN, ARRAY_MAPS) and rows == 0
    component = spec.grid.shape if spec.grid and is_map else (rows,) * (rows > 0) + (columns,)
    real = REALS[spec.precision] if array in _IN_THE_PLANS_PRECISION else DOUBLE
    dtype = np.result_type(real, np.complex64) if reals_per_element == 2 else real
    return Item((components,) * (components > 1) + component, dtype, len(component))


@functools.lru_cache(maxsize=256)
def check_analysis(spec: Spec, iterations: int) -> None:
    """Raises what forward and its adjoint would, with no plan."""
    _native.check_analysis(encode_quickly(spec), iterations)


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


def _with_weights(spec: Spec, array: int, is_modes: bool) -> Item:
    """Those of its inner product."""
    item = item_of(spec, array)
    is_plain = item.dtype.kind != "c" or name_of(spec, "field") == "complex"
    return item if is_plain else item._replace(zero_order=_zero_order(spec, is_modes))


def coefficients_of(spec: Spec) -> Item:
    """For any plan that has them."""
    return _with_weights(spec, ARRAY_COEFFICIENTS, False)


@functools.lru_cache(maxsize=256)
def arrays_of(spec: Spec) -> Arrays:
    transform = name_of(spec, "transform")
    return Arrays(
        _with_weights(spec, ARRAY_FORWARD_IN, transform == "legendre"),
        _with_weights(spec, ARRAY_FORWARD_OUT, transform == "ring_fft"),
    )


def gradient_factors(lmax: int) -> NDArray[np.float64]:
    """The l_factors with which a synthesis of spin 1 gives the gradient of a scalar field."""
    return np.sqrt(np.arange(lmax + 1.0) * np.arange(1.0, lmax + 2), dtype=np.float64)
