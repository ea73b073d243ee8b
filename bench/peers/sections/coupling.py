"""Coupling matrices beside ducc0's, and the bandpowers of a masked sky. Each time includes planning."""

from functools import partial
from typing import Any

import ducc0
import numpy as np

from healfft import CouplingForm, CouplingPlan, PseudoCl

from ...timing import median_call
from ..cases import relative_difference
from ..device import Device
from ..machine import available_threads
from ..results import Row, Steps, check

FORMS = [CouplingForm(), CouplingForm(0, 2), CouplingForm(2, 2, "even"), CouplingForm(2, 2, "odd")]
BIN_WIDTH = 30
CHECKED_ROWS = np.s_[:, ::37]


def _matrices(device: Device, lmax: int, row: Row) -> None:
    """00, 02, ++ and --, from a spectrum that goes to 2 lmax."""
    spectrum = np.random.default_rng(1).chisquare(3, 2 * lmax + 1) / (1 + np.arange(2 * lmax + 1.0)) ** 3

    def compute(name: str, given: Any) -> Any:
        return CouplingPlan(FORMS, lmax, 2 * lmax, device=name).compute(given)

    def by_ducc() -> Any:
        function, out = ducc0.misc.experimental.coupling_matrix_rect_new, np.empty((4, lmax + 1, lmax + 1))
        return function(np.tile(spectrum, (3, 1)), (0, 1, 4), out, nthreads=available_threads())

    samples = []
    for column, each in {"healfft": device, "CPU": Device("cpu")}.items():
        seconds, matrices = each.time(partial(compute, each.name, each.put(spectrum)))
        row[column] = [seconds]
        samples.append(each.get(matrices[CHECKED_ROWS]))
    seconds, theirs = median_call(by_ducc)
    row["ducc0"] = [seconds]
    check(row, [relative_difference(ours, theirs[CHECKED_ROWS]) for ours in samples])


def _bandpowers(device: Device, nside: int, row: Row) -> None:
    maps, edges = np.random.default_rng(1).random((2, 12 * nside**2)), np.arange(2, 3 * nside + 1, BIN_WIDTH)
    mask = np.clip(8 * abs(np.linspace(-1, 1, maps.shape[1])) - 2, 0, 1)
    row["healfft"] = [device.time(lambda: PseudoCl(mask, edges, 2, device=device.name).bandpowers(maps))[0]]


def steps(device: Device, nside: int) -> Steps:
    return {
        f"four coupling matrices, lmax {3 * nside - 1}": partial(_matrices, device, 3 * nside - 1),
        f"bandpowers of masked Q and U from NumPy, nside {nside}": partial(_bandpowers, device, nside),
    }
