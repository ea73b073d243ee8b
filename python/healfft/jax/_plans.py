"""The plans that XLA's handlers run, and how long they last.

A program that was compiled under jit pins its plans. A call outside jit is compiled too, but that program lasts only as
long as the cache keeps its plan.
"""

import atexit
import contextlib
import functools
import gc
import threading
import weakref
from collections.abc import Callable
from typing import Any

import jax

from .. import _native
from .._core import cache
from .._core.description import Description, encode
from .._core.plan import Plan
from .._core.spec import Spec

_EAGER_CALLS_FOR_A_PLAN = 16  # Those that differ in a parameter, such as a matrix, are programs of their own.

_lock = threading.RLock()
_lent: dict[Spec, dict[int, Plan]] = {}  # by device
_eager: dict[Spec, Callable[..., Any]] = {}
_claims: "weakref.WeakSet[Claim]" = weakref.WeakSet()
_pinned: set[Description] = set()  # A program may still be running after its Claim has gone.


class Claim:
    """Keeps a description's plans on every device. JAX keeps it with an executable, whose graphs read their tables."""

    def __init__(self, description: Description) -> None:
        self.description = description
        with _lock:
            _claims.add(self)
            _pinned.add(description)

    def __reduce__(self) -> tuple[Any, ...]:
        """For jax.experimental.serialize_executable."""
        return Claim, (self.description,)


def lent_plan(spec: Spec, device: int, *, is_pinned: bool) -> Plan:
    """It sizes a program's buffers, and the handlers then run it."""
    with _lock:
        if is_pinned:
            cache.keep_for_compiled_code(spec, device, "jax")
        if device not in _lent.get(spec, ()):
            plan = cache.cached_plan(spec, device)
            _lent.setdefault(spec, {})[device] = plan
            _native.xla_lend(encode(spec), plan.handle)
        return _lent[spec][device]


def eager_program(spec: Spec, make: Callable[..., Any], *arguments: Any) -> Any:
    """Remembers make(*arguments), a function under jit. JAX frees its executables when it goes."""
    for device in tuple(_lent.get(spec, ())):
        cache.mark_as_used(spec, device)
    if (remembered := _eager.get(spec)) is None:
        remembered = _eager[spec] = functools.lru_cache(_EAGER_CALLS_FOR_A_PLAN)(make)
    return remembered(*arguments)


def _forget(spec: Spec) -> None:
    with _lock:
        _eager.pop(spec, None)
        if spec in _lent and encode(spec) not in _pinned:
            _native.xla_release(encode(spec))
            del _lent[spec]


cache.on_eviction.append(_forget)


@atexit.register
def _outlast_the_interpreter() -> None:
    """XLA's threads may still be running a program."""
    for plan in [plan for plans in _lent.values() for plan in plans.values()]:
        plan.handle.is_kept = True


def release_plans() -> int:
    """Drops the plans that JAX functions have used, on every device.

    The plans of compiled programs stay in memory until this call. It waits for JAX's work and calls
    `jax.clear_caches()`, so each function compiles and plans again at its next call. The result of `.lower()` or
    `.compile()` keeps its plans for as long as you keep it. Do not call this while another thread runs a JAX function.

    Returns:
        The number of plans that it dropped.
    """
    for array in jax.live_arrays():
        with contextlib.suppress(jax.errors.JaxRuntimeError):  # That is for the array's owner to meet.
            array.block_until_ready()
    jax.clear_caches()
    gc.collect()
    with _lock:
        _pinned.intersection_update(claim.description for claim in _claims)
        released = sum(_native.xla_release(each) for each in _native.xla_descriptions() if tuple(each) not in _pinned)
        for spec in [spec for spec in _lent if encode(spec) not in _pinned]:
            for device in _lent.pop(spec):
                cache.release_from_compiled_code(spec, device, "jax")
    return released
