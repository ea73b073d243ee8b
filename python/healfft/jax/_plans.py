"""The plans that XLA's handlers run, and how long they last."""

import atexit
import contextlib
import ctypes
import gc
import threading
import weakref
from pathlib import Path
from typing import Any

import jax
import numpy as np

from .._core.cache import cached_plan, keep_for_compiled_code, release_from_compiled_code
from .._core.description import Description, encode
from .._core.plan import Plan
from .._core.spec import Spec

_IsNeeded = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.POINTER(ctypes.c_int64), ctypes.c_size_t)

handlers = ctypes.CDLL(str(Path(__file__).parent.parent / "libhealfft_xla.so"))
handlers.healfft_xla_lend.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int32, ctypes.c_void_p
handlers.healfft_xla_release.argtypes = (_IsNeeded,)
handlers.healfft_xla_release.restype = ctypes.c_size_t

_lock = threading.RLock()
_lent: dict[tuple[Spec, int], Plan] = {}
_claims: "weakref.WeakSet[Claim]" = weakref.WeakSet()


class Claim:
    """Keeps a description's plans on every device. JAX keeps it with an executable, whose graphs read their tables."""

    def __init__(self, description: Description) -> None:
        self.description = description
        with _lock:
            _claims.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """For jax.experimental.serialize_executable."""
        return Claim, (self.description,)


def lent_plan(spec: Spec, device: int) -> Plan:
    """It sizes a program's buffers, and the handlers then run it."""
    description = np.array(encode(spec), np.int64)
    with _lock:
        if (spec, device) not in _lent:
            plan = _lent[spec, device] = cached_plan(spec, device)
            keep_for_compiled_code(spec, device, "jax")
            handlers.healfft_xla_lend(description.ctypes.data, description.size, device, plan.handle.address)
        return _lent[spec, device]


@atexit.register
def _outlast_the_interpreter() -> None:
    """XLA's threads may still be running a program."""
    for plan in list(_lent.values()):
        plan.handle.is_kept = True


def release_plans() -> int:
    """Drops the plans that JAX functions have used, and returns their number. No other thread may be running one.

    It waits for JAX's work and calls jax.clear_caches(), so every function compiles anew at its next call. The result
    of `.lower()` or `.compile()` keeps its plans for as long as you keep it.
    """
    for array in jax.live_arrays():
        with contextlib.suppress(jax.errors.JaxRuntimeError):  # That is for the array's owner to meet.
            array.block_until_ready()
    jax.clear_caches()
    gc.collect()
    with _lock:
        claimed = {claim.description for claim in _claims}
        released = handlers.healfft_xla_release(_IsNeeded(lambda words, count: tuple(words[:count]) in claimed))
        for spec, device in [key for key in _lent if encode(key[0]) not in claimed]:
            del _lent[spec, device]
            release_from_compiled_code(spec, device, "jax")
    return int(released)
