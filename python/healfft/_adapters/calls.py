"""A call of another package's function, before anything is known to be right about it."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._arrays.spaces import Array, dtype_name, is_gpu_array

Call = dict[str, Any]  # the arguments by name

_ON_THE_HOST = frozenset({np.ndarray, bool, int, float, complex, str, type(None), np.float64, np.int64})


def elements(values: Any) -> int:
    """In an array, or in a sequence of equal ones. It does not convert them."""
    if isinstance(values, list | tuple):
        return len(values) and len(values) * elements(values[0])
    return math.prod(getattr(values, "shape", ()))


def holds_gpu_array(values: Iterable[Any]) -> bool:
    if _ON_THE_HOST.issuperset(map(type, values)):
        return False
    rows = (value for value in values if isinstance(value, list | tuple) and value and not np.isscalar(value[0]))
    return any(map(is_gpu_array, values)) or any(map(holds_gpu_array, rows))


def type_name(array: Array) -> str:
    """As NumPy spells it, in any library and byte order."""
    return dtype_name(array).removeprefix("torch.")
