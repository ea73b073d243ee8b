"""What the figures were measured on, and the GPU's ceilings."""

import os
import platform
import re
from datetime import date
from functools import partial
from importlib import metadata
from pathlib import Path

import numpy as np

from ..timing import median_seconds
from .memory import Gpu, upload


def available_threads() -> int:
    return len(os.sched_getaffinity(0))


def describe(threads: int, gpu: Gpu | None) -> dict[str, str]:
    import ducc0

    import healfft

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    facts = {"CPU": model[1] if model else platform.machine(), "threads": str(threads)}
    if gpu:
        runtime = gpu.cuda.runtime
        facts["GPU"] = runtime.getDeviceProperties(runtime.getDevice())["name"].decode()
        version = runtime.driverGetVersion()
        facts["CUDA driver"] = f"{version // 1000}.{version % 1000 // 10}"
    facts["healfft"] = healfft.__version__
    facts["ducc0"] = f"{ducc0.__version__}, {ducc0.misc.native_vector_lengths()[1]} doubles a SIMD vector"
    for package in ("healpy", "lenspyx", "s2fft", "torch-harmonics", "jax", "torch", "numpy"):
        try:
            facts[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            facts[package] = "not installed"
    facts["date"] = date.today().isoformat()
    return facts


def copy_bandwidth(gpu: Gpu) -> float:
    """Bytes read and written per second."""
    values = np.random.default_rng(0).random(1 << 26)
    source, target = upload(gpu, values), gpu.allocate(values.nbytes)
    copy = partial(gpu.enqueue_copy, target.ptr, source.ptr, values.nbytes)
    return 2 * values.nbytes / median_seconds(copy, gpu.clock)


def fp64_rate(gpu: Gpu) -> float:
    """FLOP/s of a large matrix product, which uses the tensor cores where they are the faster."""
    import cupy

    size = 4096
    matrix = cupy.asarray(np.random.default_rng(0).random((size, size)))
    product = partial(cupy.matmul, matrix, matrix, out=cupy.empty_like(matrix))
    return 2 * size**3 / median_seconds(product, gpu.clock)
