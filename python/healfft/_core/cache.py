"""The plans behind function-style calls: the most recently used, and every one that a graph or compiled code uses."""

import functools
import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import DTypeLike

from .. import _native
from .._arrays.arguments import integer
from .._arrays.session import Session
from .._arrays.spaces import Array, space_of
from .._constants import DEVICE_MEMORY_BYTES
from .._cuda import captures
from .._cuda.devices import HOST, device_for, resolve
from .plan import Plan, make_plan
from .spec import Options, Pixelisation, Spec, describe, name_of, precision_of

Key = tuple[Spec, int]

_BYTES_ON_THE_HOST = 4 << 30
_SHARE_OF_A_GPU = 0.05
_KEPT_AT_ANY_SIZE = 2  # A job often alternates between a scalar plan and one with spin.

_lock = threading.RLock()
_plans: OrderedDict[Key, Plan] = OrderedDict()  # The least recently used is first.
_compiled: dict[str, set[Key]] = {"jax": set(), "torch": set()}
on_eviction: list[Callable[[Spec], None]] = []  # for those that hold a plan only while the cache does
# Each device has the limits to itself, so planning on one never waits for another.
_count_limit = 256  # Plan.nbytes leaves out what the FFT library holds, which is most of a small plan.
_chosen_nbytes_limit: int | None = None
# A child must not inherit the lock from a thread that it does not have.
os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class CacheInfo(NamedTuple):
    """The state of the cache of plans, as :func:`~healfft.cache_info` returns it.

    Args:
        limit: The most evictable plans that the cache keeps on each device.
        evictable: The number of plans that the cache may drop, on all devices.
        pinned: The number of plans that it must keep, because a CUDA graph or compiled code uses them.
        nbytes: The sum of :attr:`Plan.nbytes <healfft.Plan.nbytes>` over both kinds, on all devices.
        nbytes_limit: The most bytes of evictable plans, on the device that was used last.
    """

    limit: int
    evictable: int
    pinned: int
    nbytes: int
    nbytes_limit: int


@functools.cache
def _default_nbytes_limit(device: int) -> int:
    if device == HOST:
        return _BYTES_ON_THE_HOST
    return int(_SHARE_OF_A_GPU * _native.device_query(device, DEVICE_MEMORY_BYTES))


def _nbytes_limit(device: int) -> int:
    return _default_nbytes_limit(device) if _chosen_nbytes_limit is None else _chosen_nbytes_limit


def _evictable() -> list[Key]:
    compiled = set().union(*_compiled.values())
    return [key for key, plan in _plans.items() if not plan.handle.is_kept and key not in compiled]


def _surplus(device: int, multiple: int = 1) -> list[Key]:
    """The plans beyond this multiple of the limits."""
    with _lock:
        keys, nbytes, with_tables = [key for key in reversed(_evictable()) if key[1] == device], 0, 0
        for count, key in enumerate(keys):
            nbytes += _plans[key].nbytes
            with_tables += name_of(key[0], "transform") != "none"
            is_too_large = nbytes > multiple * _nbytes_limit(device) and with_tables > _KEPT_AT_ANY_SIZE
            if is_too_large or count >= multiple * _count_limit:
                return keys[count:]
    return []


def _evict(keys: list[Key]) -> None:
    with _lock:
        evicted = [_plans.pop(key) for key in {*keys} & {*_evictable()}]
    for plan in evicted:  # Not under the lock, since these wait, as does the end of each plan.
        for forget in on_eviction:
            forget(plan.spec)


def cached_plan(spec: Spec, device: int, stream: int = 0) -> Plan:
    key = (spec, device)
    with _lock:
        if (plan := _plans.get(key)) is not None:
            _plans.move_to_end(key)
            return plan
    if captures.is_capturing(stream):
        raise RuntimeError("healfft cannot plan during a graph capture: make the same call once before capturing")
    try:
        plan = make_plan(spec, device)
    except MemoryError:
        clear_cache()
        plan = make_plan(spec, device)
    with _lock:
        plan = _plans.setdefault(key, plan)
    # Destroying a plan waits for its device. Another thread cannot take that on: its wait would break a capture.
    if device == HOST or not captures.is_busy(stream) or _surplus(device, 2):
        _evict(_surplus(device))
    return plan


def cached_session(spec: Spec, first: Array) -> tuple[Plan, Session]:
    """For a call with this first input."""
    space = space_of(first)
    plan = cached_plan(spec, device_for(space.device), space.stream())
    return plan, Session(space, plan.handle)


def mark_as_used(spec: Spec, device: int) -> None:
    with _lock:
        if (key := (spec, device)) in _plans:
            _plans.move_to_end(key)


def keep_for_compiled_code(spec: Spec, device: int, library: str) -> None:
    """Exempts a plan from eviction, whether or not it exists yet."""
    with _lock:
        _compiled[library].add((spec, device))


def release_from_compiled_code(spec: Spec, device: int, library: str) -> None:
    """Drops the plan, unless something else exempts it."""
    with _lock:
        _compiled[library].discard((spec, device))
    _evict([(spec, device)])


def get_plan(
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    dtype: DTypeLike = np.float64,
    device: str | None = None,
    **options: Unpack[Options],
) -> Plan:
    """Returns a plan from the cache, and makes it if it is not there.

    All of healfft's functions share this cache, also those for healpy, ducc0, JAX and PyTorch. Its key is the plan's
    options and device. It keeps the most recently used plans, within the limits of :func:`~healfft.set_cache_limit`.

    Some plans are pinned, and do not count towards the limits. A plan that a captured CUDA graph or a compiled PyTorch
    function uses is pinned for the life of the process. The plans of compiled JAX programs are pinned until you call
    :func:`healfft.jax.release_plans`. Nothing can be planned during a graph capture, so make each call once before it.

    Args:
        nside, lmax, mmax, dtype, device: As for :class:`~healfft.Plan`.
        **options: Any of :class:`~healfft.Options`.

    Returns:
        A :class:`~healfft.Plan`. It stays valid for as long as you keep it, even if the cache drops it.

    Example:
        >>> healfft.get_plan(4, 8) is healfft.get_plan(nside=4, lmax=8, mmax=8)
        True
    """
    return cached_plan(describe(nside, lmax, mmax, precision_of(dtype), options), resolve(device))


def cache_info() -> CacheInfo:
    """Returns the contents and limits of the cache of plans, as a :class:`~healfft.CacheInfo`."""
    with _lock:
        evictable, nbytes = len(_evictable()), sum(plan.nbytes for plan in _plans.values())
        device = next((device for _, device in reversed(_plans)), HOST)
        return CacheInfo(_count_limit, evictable, len(_plans) - evictable, nbytes, _nbytes_limit(device))


def set_cache_limit(limit: int | None = None, *, nbytes: int | None = None) -> None:
    """Sets how much the cache of plans keeps on each device, and drops what is beyond that.

    Pinned plans do not count (see :func:`~healfft.get_plan`). A new plan evicts only plans of its own device.
    Destroying a plan waits for its GPU, so while the call's stream is busy the cache may grow to twice its limits.

    Args:
        limit: The most plans, which is 1 or more. It starts at 256. `None` leaves it as it is.
        nbytes: The most bytes, as :attr:`Plan.nbytes <healfft.Plan.nbytes>` counts them. It starts at a twentieth of
            a GPU's memory, and at 4 GiB on the CPU. `None` leaves it as it is. The two transforms that were used last
            stay whatever their size.
    """
    global _count_limit, _chosen_nbytes_limit
    limit = _count_limit if limit is None else integer("limit", limit, 1)
    nbytes = _chosen_nbytes_limit if nbytes is None else integer("nbytes", nbytes, 0, 2**62)
    with _lock:
        _count_limit, _chosen_nbytes_limit = limit, nbytes
        surplus = [key for device in {device for _, device in _plans} for key in _surplus(device)]
    _evict(surplus)


def clear_cache() -> None:
    """Drops all plans from the cache, except those that are pinned (see :func:`~healfft.get_plan`).

    It also frees the GPU memory of any plan, points or lens that was dropped during a graph capture.
    """
    with _lock:
        keys = list(_plans)
    _evict(keys)
    captures.release_held()
