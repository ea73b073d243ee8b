"""Checks of single arguments. Plain Python, so that torch.compile can trace them."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np


def one_of(name: str, value: object, names: tuple[str, ...]) -> int:
    """The place of `value` in `names`."""
    if not isinstance(value, str) or value not in names:
        raise ValueError(f"{name} = {value!r} is not one of {', '.join(map(repr, names))}")
    return names.index(value)


def require_unit(name: str, values: Any, *units: str) -> None:
    """NumPy would drop astropy's unit, also that of a row or a number in a list."""
    if str(getattr(values, "unit", None)) not in ("None", "", *units):
        raise TypeError(
            f"{name} is in {values.unit}, but angles must be in {'degrees' if 'deg' in units else 'radians'}"
        )
    if isinstance(values, np.ndarray) and values.dtype.kind == "O":
        values = values.tolist()
    if isinstance(values, Sequence) and not isinstance(values, str) and not set(map(type, values)) <= {float, int}:
        for part in values:
            require_unit(name, part, *units)


def require_radians(name: str, values: Any) -> None:
    require_unit(name, values, "rad")


def real(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if getattr(value, "requires_grad", False):
        raise ValueError(f"{name} requires grad, but is a constant: use .detach()")
    if hasattr(value, "unit"):
        raise TypeError(f"{name} = {value} has a unit, but must be a plain number")
    number = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(number, (str, bytes, bool, complex)) or not hasattr(number, "__float__"):
        raise TypeError(f"{name} = {value!r} is not a real number")
    return float(number)


def angle(name: str, value: Any) -> float:
    if type(value) is not float and hasattr(value, "unit"):
        require_radians(name, value)
        value = value.value
    return real(name, value)


def euler_angles(psi: Any, theta: Any, phi: Any) -> tuple[float, float, float]:
    return angle("psi", psi), angle("theta", theta), angle("phi", phi)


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
