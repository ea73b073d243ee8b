"""Remembers what was made of a caller's lists of rings or orders."""

import functools
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar

Value = TypeVar("Value")

_KEPT = 16


def remember_recent(function: Callable[..., Value]) -> Callable[..., Value]:
    """Like functools.lru_cache for long byte strings, which are far quicker to compare than to hash.

    The key is a list's contents, never its address, so a list that was changed in place is a new one.
    """
    recent: deque[tuple[tuple[Any, ...], Value]] = deque(maxlen=_KEPT)

    @functools.wraps(function)
    def look_up(*key: Any) -> Value:
        for known, value in recent.copy():  # Another thread may add one.
            if known == key:
                return value
        value = function(*key)
        recent.appendleft((key, value))
        return value

    return look_up
