"""Runs a call in each process that multiprocessing starts afresh, before that imports the main module.

multiprocessing has no hook for this, but a new process first unpickles a dictionary, and ignores its unknown keys.
"""

import sys
from collections.abc import Callable
from multiprocessing import spawn
from typing import Any


class _CallWhenUnpickled:
    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def run_in_new_workers(get_call: Callable[[], Callable[[], object] | None]) -> None:
    """From now on, `get_call` is asked for each new process. It returns something that pickles, or None."""
    describe_parent = spawn.get_preparation_data

    def describe_parent_with_call(name: str) -> dict[str, Any]:
        description = describe_parent(name)
        if call := get_call():
            # The path comes first, since the process may need it to find healfft.
            set_path = _CallWhenUnpickled(spawn.prepare, {"sys_path": sys.path})
            description["healfft"] = set_path, _CallWhenUnpickled(call)
        return description

    spawn.get_preparation_data = describe_parent_with_call
