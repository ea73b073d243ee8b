"""Replaces objects under every global name that they have."""

import sys
from collections.abc import Iterable
from types import ModuleType


def rebind(replacements: Iterable[tuple[object, object]]) -> None:
    """For each pair (old, new), in every imported module."""
    new_by_id = {id(old): new for old, new in replacements}
    if not new_by_id:
        return
    for module in sys.modules.copy().values():
        if not issubclass(type(module), ModuleType):
            continue
        names = object.__getattribute__(module, "__dict__")  # vars() would load a lazy module.
        for name, value in names.copy().items():
            if id(value) in new_by_id:
                names[name] = new_by_id[id(value)]
