"""The host time that Python adds to a transform of device arrays: a whole call, less the bare C call in it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

import healfft
import healfft.torch

from ... import c_api
from ...timing import Work, medians_in_turns, wall_seconds
from ..device import Device
from ..results import Row, Steps

NSIDE, LMAX = 16, 32
Call = Callable[[healfft.Plan, Any, Any, Any], Any]  # of a plan, maps, an output and a workspace


def _measure(device: Device, call: Call, libraries: list[str], row: Row) -> None:
    def clock(work: Work) -> float:
        device.wait()  # With a full queue, a launch would wait for the GPU.
        return wall_seconds(work)

    def address(array: Any) -> int:
        return int(
            array.data_ptr() if torch.is_tensor(array) else array.data.ptr if device.is_gpu else array.ctypes.data
        )

    plan, bare_plan = healfft.get_plan(NSIDE, LMAX), c_api.Plan(device.name, NSIDE, LMAX)
    for library in libraries:
        as_array = partial(torch.tensor, device=device.name) if library == "PyTorch" else device.put
        maps, workspace = as_array(np.ones(12 * NSIDE**2)), as_array(np.empty(plan.workspace_size(), np.uint8))
        out = plan.forward(maps)
        bare = bare_plan.bound_forward(address(maps), address(out), address(workspace), len(workspace))
        whole, in_c = medians_in_turns([partial(call, plan, maps, out, workspace), bare], clock)
        device.wait()
        row[library] = [whole - in_c]


def steps(device: Device, _: int) -> Steps:
    measure, both = partial(_measure, device), ["CuPy", "PyTorch"]
    return {
        "`plan.forward` with `out` and `workspace`": partial(
            measure, lambda plan, x, out, workspace: plan.forward(x, out=out, workspace=workspace), both
        ),
        "`plan.forward`": partial(measure, lambda plan, x, *_: plan.forward(x), both),
        "`healfft.forward`": partial(measure, lambda plan, x, *_: healfft.forward(x, NSIDE, LMAX), both),
        "`healfft.torch.forward`, without gradients": partial(
            measure, lambda plan, x, *_: healfft.torch.forward(x, NSIDE, LMAX), ["PyTorch"]
        ),
    }
