"""One scalar transform at healpy's default lmax, up to sizes that are too large to time ducc0 at."""

from functools import partial

import numpy as np
from ducc0 import sht

from .. import ducc
from ..cases import Case, relative_difference, spread_sample
from ..device import Device
from ..machine import available_threads
from ..results import Row, Steps, check

CHECKED_RINGS = 12


def _measure(device: Device, case: Case, row: Row) -> None:
    """ducc0 checks a few rings of the synthesis."""
    plan = device.plan(case)
    alm = plan.forward(device.arrays.random.default_rng(1).random(12 * case.nside**2))
    row["healfft"], sky, _ = device.time_both_ways(plan, alm)
    sample = spread_sample(4 * case.nside - 1, CHECKED_RINGS)
    rings = {name: values[sample] for name, values in ducc.healpix_rings(case.nside).items()}
    spans = zip(rings["ringstart"].tolist(), rings["nphi"].tolist(), strict=True)
    ours = np.concatenate([device.get(sky[start : start + size]) for start, size in spans])
    rings["ringstart"] = np.cumsum(rings["nphi"]) - rings["nphi"]
    theirs = sht.synthesis(alm=device.get(alm)[None], lmax=case.lmax, spin=0, nthreads=available_threads(), **rings)
    check(row, [relative_difference(ours, theirs)])


def steps(device: Device, nside: int) -> Steps:
    cases = [Case(size, 3 * size - 1) for size in (nside // 8 << step for step in range(6))]
    return {str(case): partial(_measure, device, case) for case in cases}
