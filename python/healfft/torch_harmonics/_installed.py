"""What depends on the installed torch-harmonics: its defaults, its truncation and its tables."""

import functools
import importlib
import importlib.util
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

Arguments = tuple[int, int, int, int, str, str, bool]  # nlat, nlon, lmax, mmax, grid, norm and csphase

_NEWEST = (0, 9, 4)


def _read_version() -> tuple[int, ...]:
    """From its source. An import is slow, and fails with the wrong PyTorch; its wheels have several names."""
    spec = importlib.util.find_spec("torch_harmonics")
    folders = map(Path, getattr(spec, "submodule_search_locations", None) or ())
    text = "".join(
        path.read_text() for folder in folders for name in ("__init__.py", "_version.py") for path in folder.glob(name)
    )
    stated = [tuple(map(int, parts)) for parts in re.findall(r"__version__ =.*?(\d+)\.(\d+)\.(\d+)", text)]
    return max(filter(any, stated), default=_NEWEST)  # A checkout calls itself 0.0.0.


VERSION = _read_version()
DEFAULT_GRID = "equiangular" if VERSION >= (0, 7, 3) else "lobatto"


def limits(nlat: int, nlon: int, lmax: int | None, mmax: int | None, grid: str) -> tuple[int, int]:
    """Both are exclusive, and 0 asks for the default too. From 0.9 on, each is cut to the other."""
    is_triangular = VERSION >= (0, 9)
    if not lmax:
        lmax = nlat - (grid == "lobatto")
        if is_triangular and grid.startswith("equiangular"):
            lmax = (nlat + 1) // 2
    mmax = mmax or nlon // 2 + 1
    return (min(lmax, mmax),) * 2 if is_triangular else (lmax, mmax)


def original_class(name: str) -> Any:
    """Also while install() has put a subclass under its name."""
    ancestors = getattr(importlib.import_module("torch_harmonics.sht"), name).__mro__
    return ancestors[ancestors.index(torch.nn.Module) - 1]


def _make_table(name: str, arguments: Arguments, dtypes: tuple[torch.dtype, ...], device: torch.device) -> torch.Tensor:
    (made,) = original_class(name)(*arguments).buffers()
    return functools.reduce(torch.Tensor.to, dtypes, made).to(device)


def new_table(name: str, arguments: Arguments, dtypes: tuple[torch.dtype, ...], device: torch.device) -> torch.Tensor:
    """The buffer of the class of this name, cast to each type in turn."""
    # Tracing, autocast and inference mode belong to a thread, and must not reach a table that outlasts them.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_make_table, name, arguments, dtypes, device).result()
