"""Passes over large host arrays on all cores. On one, they would take longer than everything that is timed."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

PIECE = 1 << 18
Result = TypeVar("Result")


def in_pieces(function: Callable[[slice], Result], count: int) -> list[Result]:
    """The pieces of range(count) do not depend on the machine, and so neither do the results."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(function, (slice(start, start + PIECE) for start in range(0, count, PIECE))))


def centred_uniform(shape: tuple[int, ...], dtype: DTypeLike, seed: int) -> NDArray[Any]:
    """Between -0.5 and 0.5, in both parts if complex."""
    array = np.empty(shape, dtype)
    reals = array.reshape(-1).view(array.real.dtype)

    def draw(piece: slice) -> None:
        np.random.default_rng([seed, piece.start]).random(out=reals[piece], dtype=reals.dtype)
        reals[piece] -= 0.5

    in_pieces(draw, reals.size)
    return array
