"""The shape and type of one batch item of an array."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BYTE, DOUBLE = np.dtype(np.uint8), np.dtype(np.float64)
REALS = DOUBLE, np.dtype(np.float32)  # by precision: F64, F32

Shape = tuple[int, ...]


class Item(NamedTuple):
    shape: Shape
    dtype: np.dtype[Any]
    component_axes: int = 1  # the last ones; an axis of components may come before them
    # Where m = 0 is on the last axis, if the others stand for both m and -m and so count twice in inner products.
    zero_order: slice | NDArray[np.int64] | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def component(self) -> Shape:
        return self.shape[len(self.shape) - self.component_axes :]

    def batch_of(self, name: str, shape: Shape) -> Shape:
        """The leading axes of an array of such items."""
        axes = len(shape) - len(self.shape)
        if axes < 0 or shape[axes:] != self.shape:
            wanted = ", ".join(map(str, self.shape))
            raise ValueError(f"{name} has shape {tuple(shape)}, but this transform needs (..., {wanted})")
        return shape[:axes]


def require_degrees(name: str, shape: Shape, lmax: int) -> None:
    """Of a spectrum or a filter, which may go on beyond lmax. Plain Python, so that torch.compile can trace it."""
    if not shape or shape[-1] <= lmax:
        raise ValueError(f"{name} has shape {shape}, but lmax = {lmax} needs at least {lmax + 1} on the last axis")
