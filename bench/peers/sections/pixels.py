"""healpy's pixel functions on a whole map, or at as many random points as it has pixels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import healpy
import numpy as np

import healfft.healpy

from ...timing import median_call
from ..cases import Array, relative_difference
from ..device import Device
from ..results import Row, Steps, check


def _measure(device: Device, call: Callable[..., Any], given: list[Array], row: Row) -> None:
    """`call` takes a module like healpy, and the arrays."""
    seconds, output = device.time(partial(call, healfft.healpy, *map(device.put, given)))
    row["healfft"], outputs = [seconds], [np.asarray(device.get(output), float)]
    for column, name in {"from NumPy": device.name, "CPU": "cpu"}.items():
        healfft.set_default_device(name)
        seconds, output = device.time(partial(call, healfft.healpy, *given))
        row[column] = [seconds]
        outputs.append(np.asarray(output, float))
    seconds, theirs = median_call(partial(call, healpy, *given))
    row["healpy"] = [seconds]
    check(row, [relative_difference(ours, np.asarray(theirs, float)) for ours in outputs])


def steps(device: Device, nside: int) -> Steps:
    rng, count, measure = np.random.default_rng(1), 12 * nside**2, partial(_measure, device)
    angles = [np.arccos(rng.uniform(-1, 1, count)), rng.uniform(0, 2 * np.pi, count)]
    sky = rng.uniform(-1, 2, count)
    return {
        "`ang2pix`": partial(measure, lambda hp, *given: hp.ang2pix(nside, *given), angles),
        "`get_interp_val`": partial(measure, lambda hp, *given: hp.get_interp_val(*given), [sky, *angles]),
        "`ud_grade`": partial(measure, lambda hp, m: hp.ud_grade(m, nside // 4), [sky]),
        "`reorder`": partial(measure, lambda hp, m: hp.reorder(m, r2n=True), [sky]),
    }
