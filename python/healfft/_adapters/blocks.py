"""A NumPy array of any strides and type, described for the library's converting copies."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._constants import PACKED_F32, PACKED_F64, PACKED_I64

# Each one's place is its HEALFFT_NUMBER_*.
_NUMBER_TYPES = ("f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")
_NUMBER_TYPE_OF = {name: place for place, name in enumerate(_NUMBER_TYPES)} | {"c16": 0, "c8": 1, "b1": 3}
_PACKED_TYPE_OF = {"d": PACKED_F64, "D": PACKED_F64, "f": PACKED_F32, "F": PACKED_F32, "l": PACKED_I64}
_FEWEST_IN_A_BLOCK = 2**14  # NumPy packs smaller ones sooner than they are copied one by one.


def _fewest_axes(array: NDArray[Any]) -> list[tuple[int, int]]:
    """Lengths and strides of at least two axes. The library takes a stride of 0 only between rows."""
    axes = [(1, 0)]
    for length, stride in zip(array.shape, array.strides, strict=True):
        if length > 1:
            outer = axes.pop()[0] if len(axes) > 1 and axes[-1][1] == length * stride else 1
            axes.append((outer * length, stride))
    return axes if axes[-1][1] else [*axes, (1, array.itemsize)]


def blocks_of(array: NDArray[Any], packed: np.dtype[Any]) -> list[tuple[_native.HostArray, int]] | None:
    """Parts of two axes, each with the index of its first element. None if NumPy has to convert the array instead."""
    *outer, (rows, row_stride), (count, stride) = _fewest_axes(array)
    number_type, is_complex = _NUMBER_TYPE_OF.get(array.dtype.str[1:]), array.dtype.kind == "c"
    is_fragmented = math.prod(length for length, _ in outer) > 3 and rows * count < _FEWEST_IN_A_BLOCK
    if number_type is None or is_complex != (packed.kind == "c") or is_fragmented:
        return None
    blocks = []
    for index, offsets in enumerate(itertools.product(*([i * step for i in range(n)] for n, step in outer))):
        block = _native.HostArray()
        block.data, block.packed_type = _native.address_of(array) + sum(offsets), _PACKED_TYPE_OF[packed.char]
        block.number_type, block.is_complex, block.swap_bytes = (
            number_type,
            int(is_complex),
            int(not array.dtype.isnative),
        )
        block.rows, block.row_byte_stride, block.count, block.byte_stride = rows, row_stride, count, stride
        blocks.append((block, index * rows * count))
    return blocks if array.size else []
