"""A Spec as a list of integers, the form that pickles and exported programs store. docs/formats.md has the format."""

import functools
from typing import Any

from .. import _native
from .grid import Grid, grid_of_words
from .spec import Spec

Description = tuple[int, ...]

_VERSION = 3


def encode(spec: Spec) -> Description:
    """Plain Python, so that torch.compile can trace it."""
    words = [-_VERSION]
    values: tuple[Any, ...] = spec
    for key, value in enumerate(values):
        if isinstance(value, Grid):
            value = value.words
        # Leaving out zeros and empty lists lets a release read every plan that uses no option added since.
        if value:
            words += [key, len(value), *value] if isinstance(value, tuple) else [key, 1, value]
    return tuple(words)


encode_quickly = functools.lru_cache(maxsize=256)(encode)


def _field(name: str, words: list[int]) -> Any:
    if name == "grid":
        return grid_of_words(words) if words else None
    return tuple(words) if Spec._field_defaults.get(name) == () else next(iter(words), 0)


@functools.lru_cache(maxsize=256)
def decode(description: Description) -> Spec:
    """Of any version. The one reader is native, since XLA's handlers run without Python."""
    values = zip(Spec._fields, _native.description_values(description), strict=True)
    return Spec._make(_field(name, words) for name, words in values)
