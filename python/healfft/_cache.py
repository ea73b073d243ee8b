"""The plans behind function-style calls: the most recently used, and every one that a graph or compiled code uses."""

import functools
import os
import threading
from collections import OrderedDict
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import DTypeLike

from . import _driver
from ._arguments import integer
from ._device import resolve
from ._plan import Plan, precision_of
from ._spec import Options, Pixelisation, Spec, describe

_lock = threading.RLock()
_plans: OrderedDict[tuple[Spec, int], Plan] = OrderedDict()
_compiled: set[tuple[Spec, int]] = set()
_limit = 8
# A child must not inherit the lock from a thread that it does not have.
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class CacheInfo(NamedTuple):
    limit: int
    evictable: int
    pinned: int
    nbytes: int


def _evictable() -> list[tuple[Spec, int]]:
    return [key for key, plan in _plans.items() if not plan._pinned and key not in _compiled]


def _trim(size: int) -> None:
    with _lock:
        keys = _evictable()
        evicted = [_plans.pop(key) for key in keys[: max(len(keys) - size, 0)]]
    evicted.clear()  # Destroying a plan waits for its device, so not under the lock.


def cached_plan(spec: Spec, device: int, stream: int = 0) -> Plan:
    key = (spec, device)
    with _lock:
        if (plan := _plans.get(key)) is not None:
            _plans.move_to_end(key)
            return plan
    if _driver.is_capturing(stream):
        raise RuntimeError("healfft cannot plan during a graph capture: make the same call once before capturing")
    try:
        plan = Plan._from_spec(spec, device)
    except MemoryError:
        clear_cache()
        plan = Plan._from_spec(spec, device)
    with _lock:
        plan = _plans.setdefault(key, plan)
    _trim(_limit)
    return plan


@functools.lru_cache(maxsize=32)
def plan_without_tables(spec: Spec, device: int) -> Plan:
    """For transform="none". Such plans hold next to no memory, so they should not evict the others."""
    return Plan._from_spec(spec, device)


def keep_for_compiled_code(spec: Spec, device: int) -> None:
    """Exempts a plan from eviction, whether or not it exists yet."""
    with _lock:
        _compiled.add((spec, device))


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
    """How many plans the cache may hold, how many it does hold of each kind, and their memory."""
    with _lock:
        evictable = len(_evictable())
        return CacheInfo(_limit, evictable, len(_plans) - evictable, sum(plan.nbytes for plan in _plans.values()))


def set_cache_limit(limit: int) -> None:
    """The most plans to keep, 1 or more, not counting pinned ones."""
    global _limit
    _limit = integer("limit", limit, 1)
    _trim(_limit)


def clear_cache() -> None:
    """Drops every plan but those that a captured graph or a compiled function uses."""
    plan_without_tables.cache_clear()
    _trim(0)
