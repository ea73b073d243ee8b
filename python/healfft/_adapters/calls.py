"""A call of another package's function, before anything is known to be right about it."""

import math
from typing import Any

Call = dict[str, Any]  # the arguments by name


def elements(values: Any) -> int:
    """In an array, or in a sequence of equal ones. It does not convert them."""
    if isinstance(values, list | tuple):
        return len(values) and len(values) * elements(values[0])
    return math.prod(getattr(values, "shape", ()))
