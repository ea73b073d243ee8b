"""f32 transforms in both arithmetics, on the batches of weather models and on one large map."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..cases import Array, Case, OtherGrid, relative_difference, scalar
from ..device import Device
from ..results import Row, Steps, check


def _measure(device: Device, case: Case, row: Row) -> None:
    """The errors are those of the first and last items, against an f64 plan with the same input."""

    def ends(batch: Any) -> Array:
        return np.stack([device.get(batch[index]) for index in {0, case.batch - 1}])

    given = device.put(case.random_coefficients())
    row["single"], maps, analysed = device.time_both_ways(device.plan(case, arithmetic="single"), given)
    alm, maps, analysed = ends(given), ends(maps), ends(analysed)
    exact = device.plan(replace(case, precision="f64", batch=1))
    row["errors"] = [
        relative_difference(maps, exact.inverse(alm.astype(complex))),
        relative_difference(analysed, exact.forward(maps.astype(float))),
    ]
    row["double"] = device.time_both_ways(device.plan(case), given)[0]
    check(row, row["errors"], max(4e-6, 1e-8 * case.lmax))  # the bound that single arithmetic promises


def steps(device: Device, nside: int) -> Steps:
    rings = 5 * nside // 4  # ECMWF's O1280 at the full size
    cases = [
        scalar(nside),
        replace(scalar(nside // 8), batch=64),
        Case(0, 179, batch=3 * nside // 8, grid=OtherGrid("GL", 180), is_dense=True),
        Case(0, rings // 2 - 1, batch=400, grid=OtherGrid("octahedral", rings)),
    ]
    return {str(case): partial(_measure, device, replace(case, precision="f32")) for case in cases}
