"""Checks of single arguments. Plain Python, so that torch.compile can trace them."""

import operator
from typing import Any


def one_of(name: str, value: object, names: tuple[str, ...]) -> int:
    """The place of `value` in `names`."""
    if not isinstance(value, str) or value not in names:
        raise ValueError(f"{name} = {value!r} is not one of {', '.join(map(repr, names))}")
    return names.index(value)


def integer(name: str, value: Any, lowest: int = 0, highest: int = 2**31 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} = {value!r} is not an integer") from None
    if number < lowest:
        raise ValueError(f"{name} = {number} is below {lowest}")
    if number > highest:
        raise ValueError(f"{name} = {number} is above {highest}")
    return number
