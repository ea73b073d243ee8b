"""Lends an adapter the public names and modules of the package that it follows, which is imported only on demand."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def borrowing(
    own: dict[str, Any], counterpart: str, version: str | None = None
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The __getattr__ and __dir__ of a module with the globals `own`. `version` stands in if the package is missing."""
    package = counterpart.partition(".")[0]

    def theirs() -> ModuleType | None:
        return importlib.import_module(counterpart) if importlib.util.find_spec(package) else None

    def public() -> list[str]:
        return sorted(name for name in own.keys() | getattr(theirs(), "__dict__", ()) if not name.startswith("_"))

    def get(name: str) -> Any:
        if name == "__all__":
            return getattr(theirs(), name, None) or public()
        if name == "__version__" and version:
            return getattr(theirs(), name, version)
        if name.startswith("_"):  # Python and its tools probe for these, which must not import the package.
            raise AttributeError(f"module {own['__name__']!r} has no attribute {name!r}")
        if (module := theirs()) is None:
            raise AttributeError(f"{own['__name__']} has no {name!r} of its own, and {package} is not installed")
        return getattr(module, name)

    return get, lambda: [*public(), *(name for name in own if name.startswith("__")), *["__version__"] * bool(version)]


class Submodules(Loader):
    """Makes healfft.healpy.rotator the very module healpy.rotator, and so on for all but `own`."""

    def __init__(self, adapter: str, package: str, own: Sequence[str]) -> None:
        self._adapter, self._package, self._own = adapter, package, own
        sys.meta_path.insert(0, self)  # In front, or Python would load a second copy of a module in a subpackage.

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        child = name.removeprefix(f"{self._adapter}.")
        if child in (name, *self._own) or child.startswith("_"):
            return None
        return ModuleSpec(name, self) if importlib.util.find_spec(f"{self._package}.{child}") else None

    def exec_module(self, module: ModuleType) -> None:
        # Returning the package's module from create_module would overwrite its __spec__.
        sys.modules[module.__name__] = importlib.import_module(module.__name__.replace(self._adapter, self._package))
