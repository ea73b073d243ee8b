"""What the figures were measured on."""

import os
import platform
import re
from contextlib import suppress
from datetime import date
from importlib import metadata
from pathlib import Path

HARDWARE = "GPU", "CPU", "threads"
PACKAGES = "ducc0", "healpy", "glass", "lenspyx", "torch-harmonics", "torch", "jax"


def available_threads() -> int:
    return len(os.sched_getaffinity(0))


def describe(backend: str) -> dict[str, str]:
    """Raises if healfft cannot run on that back end."""
    import healfft

    healfft.set_default_device(backend)
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    facts = {"CPU": model[1] if model else platform.machine(), "threads": str(available_threads())}
    if backend == "cuda":
        import cupy

        runtime = cupy.cuda.runtime
        facts["GPU"] = runtime.getDeviceProperties(runtime.getDevice())["name"].decode()
        version = runtime.driverGetVersion()
        facts["CUDA"] = f"{version // 1000}.{version % 1000 // 10}"
    facts["healfft"] = healfft.__version__
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            facts[package] = metadata.version(package)
    facts["date"] = date.today().isoformat()
    return facts
