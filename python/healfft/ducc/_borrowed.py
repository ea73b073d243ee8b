"""Lends healfft.ducc the public names of ducc0, which is imported only when one is asked for."""

import importlib
from collections.abc import Callable
from typing import Any


def borrowing(module_name: str) -> Callable[[str], Any]:
    """The __getattr__ of a module that stands in for one of ducc0's."""

    def get(name: str) -> Any:
        if name.startswith("_"):  # Python and its tools probe for these, which must not import ducc0.
            raise AttributeError(f"module {module_name!r} has no attribute {name!r}")
        try:
            counterpart = importlib.import_module(module_name.replace("healfft.ducc", "ducc0"))
        except ImportError:
            raise AttributeError(f"{module_name} has no {name!r} of its own, and ducc0 is not installed") from None
        return getattr(counterpart, name)

    return get
