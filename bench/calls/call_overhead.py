"""The host time that Python adds to a transform of device arrays: a whole call, less the bare C call in it."""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import healfft
import healfft.torch

from .. import c_api
from ..timing import Work, medians_in_turns, wall_seconds

NSIDE, LMAX, TARGET = 16, 32, 30


def report(library: str, as_array: Callable[[Any], Any], address: Callable[[Any], int], wait: Work) -> None:
    def clock(work: Work) -> float:
        wait()  # With a full queue, a launch would wait for the GPU.
        return wall_seconds(work)

    plan, maps = healfft.get_plan(NSIDE, LMAX), as_array(np.ones(12 * NSIDE**2))
    out, workspace = plan.forward(maps), as_array(np.empty(plan.workspace_size(), np.uint8))
    bare_plan = c_api.Plan(plan.device.partition(":")[0], NSIDE, LMAX)
    bare = bare_plan.bound_forward(address(maps), address(out), address(workspace), len(workspace))
    calls: dict[str, Work] = {
        "plan.forward(x, out=, workspace=)": lambda: plan.forward(maps, out=out, workspace=workspace),
        "plan.forward(x)": lambda: plan.forward(maps),
        "healfft.forward(x, ...)": lambda: healfft.forward(maps, NSIDE, LMAX),
    }
    if library == "torch":
        calls["healfft.torch.forward(x, ...)"] = lambda: healfft.torch.forward(maps, NSIDE, LMAX)
    for name, call in calls.items():
        whole, in_c = medians_in_turns([call, bare], clock)
        print(f"{library:6} {name:34} +{1e6 * (whole - in_c):5.1f} us (target {TARGET})")
    wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    device = parser.parse_args().device
    healfft.set_default_device(device)
    if device == "cpu":
        report("numpy", np.asarray, lambda array: array.ctypes.data, lambda: None)
        report("torch", torch.tensor, torch.Tensor.data_ptr, lambda: None)
        return
    import cupy

    wait = cupy.cuda.runtime.deviceSynchronize
    report("cupy", cupy.asarray, lambda array: array.data.ptr, wait)
    report("torch", lambda array: torch.tensor(array, device=device), torch.Tensor.data_ptr, wait)


if __name__ == "__main__":
    main()
