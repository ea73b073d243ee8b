"""What stands under an original's name: it serves a call or passes it on, and counts which it did."""

import contextlib
import functools
import inspect
import os
import re
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._adapters.calls import Call, holds_gpu_array
from .._adapters.job import devices_used
from .._core.cache import clear_cache
from .._cuda.devices import HOST, device_name, resolve
from .record import Replacement

_REFUSALS = NotImplementedError, TypeError, ValueError, OSError, MemoryError

lock = threading.Lock()
# Since the process began, by function, whether it was served, and the device or else the reason.
counts: Counter[tuple[str, bool, str]] = Counter()

os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


class Settings(NamedTuple):
    """The arguments of install()."""

    keep: frozenset[str]
    own: frozenset[str]
    all_sizes: bool


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    """pybind11 and nanobind state theirs only as the first line of the docstring."""
    if not (stated := re.match(r"\w+\((.*)\) -> ", function.__doc__ or "")):
        return inspect.signature(function)
    listed, nested = stated[1], 1
    while nested:
        listed, nested = re.subn(r"\[[^][]*\]", "", listed)
    return inspect.signature(eval(f"lambda {re.sub(r':[^,=]*', '', listed)}: None", {}))


class Substitute:
    def __init__(self, replacement: Replacement, owner: object, original: Callable[..., Any]) -> None:
        self.replacement, self.owner, self.original = replacement, owner, original
        self.settings: Settings | None = None  # None unless it is in place
        self.function: Any = replacement.ours(self) if replacement.derives_class else self._wrap()

    def count(self, was_served: bool, detail: str) -> None:
        with lock:
            counts[self.replacement.name, was_served, detail] += 1

    def _wrap(self) -> Callable[..., Any]:
        original = self.original
        signature, known = _signature(original), inspect.signature(self.replacement.ours).parameters
        theirs = signature.parameters
        defaults = {
            key: each.default for key, each in theirs.items() if key in known and each.default is not each.empty
        }

        @functools.wraps(original)  # pickle then finds it under the original's name.
        def function(*arguments: Any, **options: Any) -> Any:
            if (settings := self.settings) is None:  # Someone held on to it.
                return original(*arguments, **options)
            call = {**defaults, **dict(zip(theirs, arguments, strict=False)), **options}
            is_on_gpu, was_served = holds_gpu_array((*arguments, *options.values())), False
            if is_on_gpu or not (detail := self._reason_to_pass_on(call, settings)):
                try:
                    signature.bind(*arguments, **options)
                    with np.errstate(all="ignore"):  # A program's np.seterr does not reach the originals' loops.
                        (result, detail), was_served = self._serve(call, is_on_gpu), True
                except _REFUSALS as error:
                    if is_on_gpu:  # The original would only hide the cause.
                        raise
                    detail = str(error)
            if not was_served:
                result = original(*arguments, **options)
            self.count(was_served, detail)
            return result

        if not isinstance(self.owner, type):
            function.__qualname__ = original.__name__  # pybind11 gives one that pickle cannot look up.
        return function

    def _reason_to_pass_on(self, call: Call, settings: Settings) -> str | None:
        gain, differs_in = self.replacement.gain, self.replacement.differs_in
        if differs_in and differs_in not in settings.own:
            return f"healfft's {differs_in} differ, and need own={differs_in!r}"
        if gain is None or settings.all_sizes:
            return None
        try:
            size = gain.size(call)
            gains_on_cpu = size >= gain.on_cpu
            gains_on_gpu = (gain.size_on_gpu(call) if gain.size_on_gpu else size) >= gain.on_gpu
        except (AttributeError, LookupError, TypeError, ValueError):
            return "the call has no size"
        # Asking for the device starts CUDA, so it is the last resort.
        gains = gains_on_cpu if gains_on_cpu == gains_on_gpu or resolve(None) == HOST else gains_on_gpu
        return None if gains else "the original is as quick"

    def _serve(self, call: Call, is_on_gpu: bool) -> tuple[Any, str]:
        """The result and the device."""
        if self.replacement.prepare and not is_on_gpu:
            self.replacement.prepare(call)
        devices = {HOST}
        token = devices_used.set(devices)
        try:
            with contextlib.suppress(MemoryError):
                return self.replacement.ours(**call), device_name(max(devices))
            clear_cache()  # The first attempt's arrays have gone with its traceback.
            return self.replacement.ours(**call), device_name(max(devices))
        finally:
            devices_used.reset(token)
