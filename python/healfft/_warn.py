"""Warnings that name the caller's line, however deep in the package they arise."""

import inspect
import warnings


def warn(message: str, category: type[Warning] = RuntimeWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("healfft."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
