"""The host time that Python adds to a transform of device arrays: a whole call, less the bare C call in it."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

import healfft
import healfft.torch
from healfft._spaces import Array, space_of

NSIDE, LMAX, TARGET = 16, 32, 30


def added_microseconds(call: Callable[[], object], bare: Callable[[], object], wait: Callable[[], object]) -> float:
    differences = []
    for _ in range(1000):
        seconds = []
        for work in (call, bare):
            wait()  # With a full queue, a launch would wait for the GPU.
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
        differences.append(seconds[0] - seconds[1])
    return 1e6 * statistics.median(differences)


def report(library: str, plan: healfft.Plan, maps: Array, wait: Callable[[], object]) -> None:
    space, out, size = space_of(maps), plan.forward(maps), plan.workspace_size()
    workspace = space.empty((size,), np.dtype(np.uint8))
    options = (1, 0, 0, space.address(workspace), size, 0, 0)
    bare = partial(plan._handle.transform, space.stream(), options, 0, space.address(maps), space.address(out))
    calls: dict[str, Callable[[], object]] = {
        "plan.forward(x, out=, workspace=)": lambda: plan.forward(maps, out=out, workspace=workspace),
        "plan.forward(x)": lambda: plan.forward(maps),
        "healfft.forward(x, ...)": lambda: healfft.forward(maps, NSIDE, LMAX),
    }
    if library == "torch":
        calls["healfft.torch.forward(x, ...)"] = lambda: healfft.torch.forward(maps, NSIDE, LMAX)
    for name, call in calls.items():
        print(f"{library:6} {name:34} +{added_microseconds(call, bare, wait):5.1f} us (target {TARGET})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    device = parser.parse_args().device
    healfft.set_default_device(device)
    plan, maps = healfft.get_plan(NSIDE, LMAX), np.ones(12 * NSIDE**2)
    if device == "cpu":
        report("numpy", plan, maps, lambda: None)
        report("torch", plan, torch.tensor(maps), lambda: None)
        return
    import cupy

    report("cupy", plan, cupy.asarray(maps), cupy.cuda.runtime.deviceSynchronize)
    report("torch", plan, torch.tensor(maps, device=device), cupy.cuda.runtime.deviceSynchronize)


if __name__ == "__main__":
    main()
