"""The plans behind function-style calls: the most recently used, and every one that a graph or compiled code uses."""

import os
import threading
from collections import OrderedDict
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _captures, _driver
from ._arguments import integer
from ._device import HOST, resolve
from ._plan import Plan, precision_of
from ._spec import Options, Pixelisation, Spec, describe

Key = tuple[Spec, int]

_DEFAULT_COUNT = 256  # Plan.nbytes leaves out what the FFT library holds, which is most of a small plan.
_DEFAULT_BYTES = 4 << 30
_KEPT_AT_ANY_SIZE = 2  # A job often alternates between a scalar plan and one with spin.

_lock = threading.RLock()
_compiled: dict[str, set[Key]] = {"jax": set(), "torch": set()}
# A child must not inherit the lock from a thread that it does not have.
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class _Counts(NamedTuple):
    limit: int
    evictable: int
    pinned: int
    nbytes: int


class CacheInfo(_Counts):
    """`nbytes_limit` is outside the tuple, which callers unpack."""

    nbytes_limit = _DEFAULT_BYTES

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, nbytes_limit={self.nbytes_limit})"


class _Cache:
    """Each device has the limits to itself, so planning on one never waits for another."""

    def __init__(self) -> None:
        self.plans: OrderedDict[Key, Plan] = OrderedDict()
        self.count_limit = _DEFAULT_COUNT
        self.nbytes_limit = _DEFAULT_BYTES

    def evictable(self) -> list[Key]:
        """The least recently used is first."""
        compiled = set().union(*_compiled.values())
        return [key for key, plan in self.plans.items() if not plan._pinned and key not in compiled]

    def get(self, spec: Spec, device: int, stream: int = 0) -> Plan:
        key = (spec, device)
        with _lock:
            if (plan := self.plans.get(key)) is not None:
                self.plans.move_to_end(key)
                return plan
        if _driver.is_capturing(stream):
            raise RuntimeError("healfft cannot plan during a graph capture: make the same call once before capturing")
        try:
            plan = Plan._from_spec(spec, device)
        except MemoryError:
            clear_cache()
            plan = Plan._from_spec(spec, device)
        with _lock:
            plan = self.plans.setdefault(key, plan)
        # Destroying a plan waits for its device. Another thread cannot take that on: its wait would break a capture.
        if device == HOST or not _driver.is_busy(stream) or self._surplus(device, 2):
            self.trim(device)
        return plan

    def trim(self, device: int) -> None:
        with _lock:
            evicted = [self.plans.pop(key) for key in self._surplus(device, 1)]
        evicted.clear()  # Not under the lock, since it waits.

    def clear(self) -> None:
        with _lock:
            evicted = [self.plans.pop(key) for key in self.evictable()]
        evicted.clear()

    def _surplus(self, device: int, multiple: int) -> list[Key]:
        """The plans beyond this multiple of the limits."""
        with _lock:
            keys, nbytes = [key for key in reversed(self.evictable()) if key[1] == device], 0
            for count, key in enumerate(keys):
                nbytes += self.plans[key].nbytes
                is_too_large = nbytes > multiple * self.nbytes_limit and count >= _KEPT_AT_ANY_SIZE
                if is_too_large or count >= multiple * self.count_limit:
                    return keys[count:]
        return []


_with_tables = _Cache()
_without_tables = _Cache()
cached_plan = _with_tables.get
# For transform="none". Such plans hold next to no memory, so they should not evict the others.
plan_without_tables = _without_tables.get


def keep_for_compiled_code(spec: Spec, device: int, library: str = "torch") -> None:
    """Exempts a plan from eviction, whether or not it exists yet."""
    with _lock:
        _compiled[library].add((spec, device))


def release_from_compiled_code(spec: Spec, device: int, library: str) -> None:
    """Drops the plan, unless something else exempts it."""
    key = (spec, device)
    with _lock:
        _compiled[library].discard(key)
        evicted = [_with_tables.plans.pop(key)] if key in _with_tables.evictable() else []
    evicted.clear()


def get_plan(
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    dtype: DTypeLike = np.float64,
    device: str | None = None,
    **options: Unpack[Options],
) -> Plan:
    """The same as Plan, but from the cache."""
    return cached_plan(describe(nside, lmax, mmax, precision_of(dtype), options), resolve(device))


def cache_info() -> CacheInfo:
    """The limits for each device, how many plans of each kind the cache holds in all, and their memory."""
    with _lock:
        plans, evictable = _with_tables.plans.values(), len(_with_tables.evictable())
        info = CacheInfo(_with_tables.count_limit, evictable, len(plans) - evictable, sum(p.nbytes for p in plans))
        info.nbytes_limit = _with_tables.nbytes_limit
    return info


def set_cache_limit(limit: int | None = None, *, nbytes: int | None = None) -> None:
    """The most plans to keep on each device, 1 or more, and the most bytes, not counting pinned plans.

    None leaves a limit as it is. The two most recently used plans stay whatever their bytes.
    """
    limit = _with_tables.count_limit if limit is None else integer("limit", limit, 1)
    nbytes = _with_tables.nbytes_limit if nbytes is None else integer("nbytes", nbytes, 0, 2**62)
    with _lock:
        _with_tables.count_limit, _with_tables.nbytes_limit = limit, nbytes
        devices = {device for _, device in _with_tables.plans}
    for device in devices:
        _with_tables.trim(device)


def clear_cache() -> None:
    """Drops every plan but those that a captured graph or a compiled function uses."""
    _without_tables.clear()
    _with_tables.clear()
    _captures.release_held()
