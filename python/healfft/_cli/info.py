"""python -m healfft --info: what is installed, what it can run on, and whether it gets a transform right."""

import importlib.metadata
import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

from .. import _constants as c
from .. import _native
from .._core.mpi_library import mpi_version
from .._cuda.devices import default_device, why_unavailable
from .self_check import TOLERANCE, self_check

_PACKAGES = re.compile(r"numpy|healpy|ducc0|mpi4py|jax|jax[-_]cuda[0-9]+[-_]plugin|torch|cupy([-_]cuda.*)?")
_VARIABLES = ("HEALFFT_DEVICE", "CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS")


def _show(label: str, text: object) -> None:
    print(f"{label:<15} {text}", flush=True)  # What precedes a crash tells where it was.


def _packages() -> Iterator[str]:
    """From their metadata, since importing them takes seconds."""
    names = {str(package.name).lower() for package in importlib.metadata.distributions()}
    return (f"{name} {importlib.metadata.version(name)}" for name in sorted(names) if _PACKAGES.fullmatch(name))


def _cufft() -> str:
    version = _native.cuda_query(c.CUDA_CUFFT_VERSION)
    return f"{version // 1000}.{version // 100 % 10}.{version % 100}, {_native.cufft_path()}"


def _mpi() -> str:
    try:
        return mpi_version()
    except ImportError as error:
        return f"unavailable: {error}"


def _show_driver() -> int:
    """Even if healfft cannot use it, since that is when it matters. Returns the number of GPUs."""
    try:
        version = _native.cuda_query(c.CUDA_DRIVER_VERSION)
        _show("driver", f"for CUDA {version // 1000}.{version % 1000 // 10}")
        count = _native.cuda_query(c.CUDA_DEVICE_COUNT)
    except RuntimeError as error:
        _show("GPUs", f"none: {error}")
        return 0
    for gpu in range(count):
        architecture, memory = (
            _native.device_query(gpu, key) for key in (c.DEVICE_ARCHITECTURE, c.DEVICE_MEMORY_BYTES)
        )
        _show(f"cuda:{gpu}", f"{_native.device_name(gpu)}, sm_{architecture}, {memory / 2**30:.0f} GiB")
    return count


def _show_default_device() -> bool:
    try:
        _show("default device", default_device())
    except (RuntimeError, ValueError) as error:
        _show("default device", f"FAILED: {error}")
        return False
    return True


def _show_self_check(device: str) -> bool:
    try:
        error = self_check(device)
    except (MemoryError, RuntimeError, ValueError) as failure:
        _show("self-check", f"{device} FAILED: {failure}")
        return False
    passed = error < TOLERANCE
    _show("self-check", f"{device} {'passed' if passed else 'FAILED'}, with a relative error of {error:.0e}")
    return passed


def show_info() -> bool:
    """Returns whether all is well."""
    _show("healfft", f"{_native.version()}, {Path(__file__).parents[1]}")
    _show("Python", f"{platform.python_version()}, {platform.platform()}")
    _show("packages", ", ".join(_packages()))
    if variables := [f"{name}={os.environ[name]}" for name in _VARIABLES if name in os.environ]:
        _show("environment", " ".join(variables))
    no_cpu, no_cuda = why_unavailable("cpu"), why_unavailable("cuda")
    _show("CPU back end", f"unavailable: {no_cpu}" if no_cpu else f"available, on {len(os.sched_getaffinity(0))} cores")
    _show("CUDA back end", f"unavailable: {no_cuda}" if no_cuda else f"available, with cuFFT {_cufft()}")
    _show("MPI", _mpi())
    gpu_count = _show_driver()
    devices = ([] if no_cpu else ["cpu"]) + ([] if no_cuda else [f"cuda:{ordinal}" for ordinal in range(gpu_count)])
    verdicts = [_show_default_device(), *map(_show_self_check, devices)]
    return all(verdicts)
