"""The time to make a plan, and the memory that a call of it needs."""

import math
from dataclasses import replace
from functools import partial

from ...timing import timed
from ..cases import Case, scalar
from ..device import Device
from ..results import Row, Steps


def _measure(device: Device, case: Case, iterations: int, row: Row) -> None:
    device.plan(scalar(8))  # The first plan of a process also starts CUDA and loads the FFT library.
    seconds, plan = timed(partial(device.plan, case))
    reals = math.prod(plan.forward_in_shape) + 2 * math.prod(plan.forward_out_shape)
    arrays, overhead = (
        case.batch * reals * case.real.itemsize,
        plan.nbytes + plan.workspace_size(case.batch, iterations),
    )
    row["arrays"], row["plan and workspace"], row["total"] = [arrays], [overhead], [arrays + overhead]
    if not iterations:  # They take the same plan.
        row["planning"] = [seconds]


def steps(device: Device, nside: int) -> Steps:
    measure, largest = partial(_measure, device), replace(scalar(4 * nside), spin=2)
    cases = scalar(nside // 8), scalar(nside), Case(nside, 3 * nside - 1), scalar(2 * nside), largest
    return {str(case): partial(measure, case, 0) for case in cases} | {
        f"{largest}, with iterations": partial(measure, largest, 3)
    }
