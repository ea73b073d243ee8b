"""Finds the gaps in the C headers' comments that Doxygen does not report."""

import re
from collections.abc import Iterator

from .header import source

_SHARED = {"stream", "plan", "call", "void"}  # c/calls.h describes them, and `void` is no parameter
_FUNCTION = re.compile(r"^/\*\*((?:(?!\*/).)*)\*/\n\w[\w *]* (healfft_\w+)\(([^)]*)\)", re.MULTILINE | re.DOTALL)


def _parameters(text: str) -> Iterator[str]:
    for comment, function, parameters in _FUNCTION.findall(text):
        documented = ",".join(re.findall(r"@param\S* (\S+)", comment)).split(",")
        names = (parameter.split()[-1] for parameter in parameters.split(","))
        yield from (f"{name} of {function}" for name in names if name not in {*documented, *_SHARED})


def _enumerators(text: str) -> Iterator[str]:
    # Each comment shrinks to an arrow that points at what it describes.
    marked = re.sub(r"/\*\*(<?).*?\*/", lambda comment: comment[1] or ">", text, flags=re.DOTALL)
    for before, name, after in re.findall(r"(>?)\s*(HEALFFT_\w+) = -?\d+,? *(<?)", marked):
        if not before and not after:
            yield name


def undocumented() -> list[str]:
    """The parameters that have no @param, and the enumerators that have no comment."""
    text = source("healfft") + source("healfft_mpi")
    return [*_parameters(text), *_enumerators(text)]
