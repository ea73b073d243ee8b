"""Single transforms beside ducc0, with the data in each library's own memory."""

from dataclasses import replace
from functools import partial

from ...timing import median_call
from .. import ducc
from ..cases import Case, OtherGrid, relative_difference, scalar
from ..device import Device
from ..machine import available_threads
from ..results import TOLERANCES, Row, Steps, check

INTERPOLATION_PAYS_FROM_NSIDE = 1024


def beside_ducc(device: Device, case: Case, threads: int, row: Row) -> None:
    """ducc0's time is the better of those with and without its theta_interpol."""
    alm = case.random_coefficients()
    row["healfft"], maps, analysed = device.time_both_ways(device.plan(case, threads=threads), device.put(alm))
    maps, analysed = device.get(maps), device.get(analysed)
    routes = [False, True] if case.nside >= INTERPOLATION_PAYS_FROM_NSIDE else [False]
    row["ducc0"], differences = [], []
    for direction, (given, ours) in enumerate([(alm, maps), (maps, analysed)]):
        times = []
        for interpolate in routes:
            seconds, theirs = median_call(partial(ducc.transforms(case, threads, interpolate)[direction], given))
            times.append(seconds)
            differences.append(relative_difference(ours, theirs))
        row["ducc0"].append(min(times))
    check(row, differences, TOLERANCES[case.precision])


def steps(device: Device, nside: int) -> Steps:
    lmax = 2 * nside - 1
    cases = [
        *map(scalar, (nside // 32, nside // 8, nside // 2, nside, 2 * nside)),
        replace(scalar(nside), spin=2),
        replace(scalar(nside // 32), precision="f32", batch=256),
        Case(0, lmax, grid=OtherGrid("GL", lmax + 1)),
        Case(0, lmax, grid=OtherGrid("CC", lmax + 2)),
    ]
    return {str(case): partial(beside_ducc, device, case, available_threads()) for case in cases}
