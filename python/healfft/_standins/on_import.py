"""Makes a call as soon as the program has imported a package."""

import copy
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Watcher:
    """A finder that gives what the others find, with a loader that also makes the call."""

    def __init__(self) -> None:
        self.calls: dict[str, Callable[[], None]] = {}

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.calls:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or spec.loader is None:
            return spec
        loader: Any = copy.copy(spec.loader)  # Other modules may share it.
        execute = loader.exec_module

        def execute_and_call(module: ModuleType) -> None:
            execute(module)
            self.calls.pop(name, lambda: None)()

        spec.loader, loader.exec_module = loader, execute_and_call
        return spec


_watcher = _Watcher()


def call_on_import(package: str, call: Callable[[], None]) -> None:
    """Once, and before the statement that imports it returns."""
    _watcher.calls[package] = call
    if _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)
