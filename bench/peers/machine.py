"""What the figures were measured on, and the GPU's ceilings."""

import os
import platform
import re
from datetime import date
from functools import partial
from importlib import metadata
from pathlib import Path

import numpy as np

from .library import Library
from .memory import Gpu, median_seconds, upload

FMA_CHAINS = 16
FMA_KERNEL = f"""
extern "C" __global__ void multiply_add(double* out, int steps, double seed) {{
  double chains[{FMA_CHAINS}];
  for (int i = 0; i < {FMA_CHAINS}; ++i) chains[i] = seed * (threadIdx.x + i);
  const double factor = 1 - seed * threadIdx.x;
#pragma unroll 8
  for (int step = 0; step < steps; ++step) {{
#pragma unroll
    for (int i = 0; i < {FMA_CHAINS}; ++i) chains[i] = fma(chains[i], factor, seed);
  }}
  double sum = 0;
  for (int i = 0; i < {FMA_CHAINS}; ++i) sum += chains[i];
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}}
"""


def available_threads() -> int:
    return len(os.sched_getaffinity(0))


def describe(library: Library, gpu: Gpu | None) -> dict[str, str]:
    import ducc0

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    facts = {"CPU": model[1] if model else platform.machine(), "threads": str(library.threads)}
    if gpu:
        runtime = gpu.cuda.runtime
        facts["GPU"] = runtime.getDeviceProperties(runtime.getDevice())["name"].decode()
        version = runtime.driverGetVersion()
        facts["CUDA driver"] = f"{version // 1000}.{version % 1000 // 10}"
    facts["healfft"] = library.version
    facts["ducc0"] = f"{ducc0.__version__}, {ducc0.misc.native_vector_lengths()[1]} doubles a SIMD vector"
    for package in ("healpy", "s2fft", "jax", "numpy"):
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
    """FLOP/s of fused multiply-adds on the vector units."""
    import cupy

    blocks, threads, steps = 16 * cupy.cuda.Device().attributes["MultiProcessorCount"], 256, 4096
    out = cupy.empty(blocks * threads, np.float64)
    kernel = cupy.RawKernel(FMA_KERNEL, "multiply_add")
    launch = partial(kernel, (blocks,), (threads,), (out, np.int32(steps), np.float64(1e-9)))
    kernel.compile()
    return float(2 * FMA_CHAINS * steps * blocks * threads / median_seconds(launch, gpu.clock))
