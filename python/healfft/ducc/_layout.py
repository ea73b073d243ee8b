"""Where a caller keeps values along an array's last axis, against the packed order that a plan uses."""

import functools
from typing import Any

import numpy as np

from .._arrays.spaces import NUMPY, Array, Space
from ._arguments import ArgumentError, Integers

_INDEX = np.dtype(np.int64)
_LARGEST_START = 2**60
_MOST_SLICES_ON_A_GPU = 8  # Each is a kernel launch.


def progressions(space: Space, starts: Integers, lengths: Integers, step: int) -> Array:
    """starts[j] + k step for k < lengths[j], end to end. Only the short lists go to a GPU."""
    jumps = starts.copy()
    jumps[1:] -= (starts + (lengths - 1) * step)[:-1]
    steps = space.empty((int(lengths.sum()),), _INDEX)
    steps[...] = step
    steps[space.take("an index", lengths.cumsum() - lengths, _INDEX)] = space.take("an index", jumps, _INDEX)
    return steps.cumsum(0)


class Layout:
    """Runs of values, such as rings or the degrees of one order, that are `step` apart within a run."""

    def __init__(self, arguments: str, starts: Integers, lengths: Integers, step: int) -> None:
        """`arguments` names the caller's, for messages."""
        if step == 0:
            raise NotImplementedError(f"{arguments} give a stride of 0")
        ends = starts + (lengths - 1) * step
        if min(starts.min(), ends.min()) < 0 or starts.max() > _LARGEST_START:
            raise ArgumentError(f"{arguments} give an index that is negative or too large")
        self.arguments = arguments
        self.size = int(lengths.sum())
        self.extent = int(max(starts.max(), ends.max())) + 1
        breaks = np.flatnonzero(np.append(True, starts[1:] != ends[:-1] + step))
        self._starts, self._lengths, self._step = starts[breaks], np.add.reduceat(lengths, breaks), step

    @functools.cached_property
    def overlaps(self) -> bool:
        ends = self._starts + (self._lengths - 1) * self._step
        lows, highs = np.minimum(self._starts, ends), np.maximum(self._starts, ends)
        residues = lows % abs(self._step)
        order = np.lexsort((lows, residues))
        before, after = order[:-1], order[1:]
        return bool(np.any((residues[before] == residues[after]) & (lows[after] <= highs[before])))

    @functools.cached_property
    def slices(self) -> list[tuple[slice, slice]]:
        """For each run, its place in packed order and in the caller's."""
        pairs, first = [], 0
        for start, length in zip(self._starts.tolist(), self._lengths.tolist(), strict=True):
            stop = start + length * self._step
            pairs.append((slice(first, first + length), slice(start, stop if stop >= 0 else None, self._step)))
            first += length
        return pairs

    def selections(self, space: Space) -> list[tuple[slice, Any]]:
        """The same, or one array of indices where that serves `space` better. PyTorch cannot slice backwards."""
        if space is NUMPY or (self._step > 0 and len(self._starts) <= _MOST_SLICES_ON_A_GPU):
            return self.slices
        return [(slice(None), progressions(space, self._starts, self._lengths, self._step))]


def single_run(arguments: str, start: int, length: int, step: int = 1) -> Layout:
    return Layout(arguments, np.array([start]), np.array([length]), step)


@functools.lru_cache(maxsize=64)
def whole_axis(length: int) -> Layout:
    return single_run("the sizes", 0, length)
