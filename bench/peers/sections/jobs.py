"""healpy's harmonic functions with their defaults, beside healpy and the same jobs written with ducc0."""

from collections.abc import Callable
from functools import partial
from typing import Any

import healpy
import numpy as np
from ducc0 import sht

import healfft.healpy

from ...timing import median_call
from .. import ducc
from ..cases import Array, relative_difference, scalar
from ..device import Device
from ..machine import available_threads
from ..parallel import centred_uniform
from ..results import Row, Steps, check

Job = Callable[[Any, Any], Any]  # of a module like healpy, and the input

FWHM = 0.002
ITERATIONS = 3  # healpy's default


class HealpyOverDucc:
    """The same jobs as a ducc0 user writes them, with healpy for the steps that ducc0 lacks."""

    def __init__(self, nside: int) -> None:
        self.options: dict[str, Any] = {**ducc.healpix_rings(nside), "nthreads": available_threads()}
        self.pixels = 12 * nside**2

    def _apply(self, synthesis: bool, values: Array, lmax: int) -> Array:
        size, dtype = (self.pixels, float) if synthesis else ((lmax + 1) * (lmax + 2) // 2, complex)
        result: Array = np.empty((len(values), size), dtype)
        alm, maps = (values, result) if synthesis else (result, values)
        function = sht.synthesis if synthesis else sht.adjoint_synthesis
        for part, spin in [(slice(0, 1), 0), (slice(1, 3), 2)][: 1 + len(values) // 2]:
            function(alm=alm[part], map=maps[part], lmax=lmax, spin=spin, **self.options)
        return result

    def alm2map(self, alm: Array, nside: int = 0) -> Array:
        return self._apply(True, np.atleast_2d(alm), healpy.Alm.getlmax(alm.shape[-1])).squeeze()

    def map2alm(self, maps: Any, lmax: int) -> Array:
        maps, area = np.atleast_2d(np.asarray(maps, float)), 4 * np.pi / self.pixels
        alm = area * self._apply(False, maps, lmax)
        for _ in range(ITERATIONS):
            residual = self._apply(True, alm, lmax)
            residual -= maps
            alm -= area * self._apply(False, residual, lmax)
        return alm.squeeze()

    def anafast(self, maps: Any, lmax: int) -> Any:
        return healpy.alm2cl(self.map2alm(maps, lmax))

    def smoothing(self, maps: Any, fwhm: float, lmax: int) -> Array:
        return self.alm2map(healpy.smoothalm(self.map2alm(maps, lmax), fwhm))

    def synfast(self, cls: Any, nside: int, lmax: int, fwhm: float, new: bool) -> Array:
        return self.alm2map(healpy.smoothalm(healpy.synalm(cls, lmax, new=new), fwhm), nside)


def _measure(device: Device, nside: int, job: Job, given: Any, row: Row, is_random: bool = False) -> None:
    resident = [device.put(each) for each in given] if isinstance(given, list) else device.put(given)
    outputs, differences = [], []
    for column, arrays in {"healfft": resident, "from NumPy": given}.items():
        seconds, output = device.time(partial(job, healfft.healpy, arrays))
        row[column] = [seconds]
        outputs.append(device.get(output))
    for name, module in {"ducc0": HealpyOverDucc(nside), "healpy": healpy}.items():
        seconds, theirs = median_call(partial(job, module, given))
        row[name] = [seconds]
        differences += [relative_difference(ours, theirs) for ours in outputs]
    if not is_random:
        check(row, differences)


def steps(device: Device, nside: int) -> Steps:
    lmax, measure = 2 * nside, partial(_measure, device, nside)
    alm, sky = scalar(nside).random_coefficients()[0], centred_uniform((12 * nside**2,), float, 1)
    spectra = [np.where(np.arange(lmax + 1) >= 2, power, 0.0) for power in (1, 1 / 2, 1 / 4, 1 / 8)]
    return {
        "`alm2map`": partial(measure, lambda hp, x: hp.alm2map(x, nside), alm),
        "`anafast`": partial(measure, lambda hp, x: hp.anafast(x, lmax=lmax), sky),
        "`smoothing`": partial(measure, lambda hp, x: hp.smoothing(x, FWHM, lmax=lmax), sky),
        "`synfast` of T, Q, U": partial(
            measure, lambda hp, x: hp.synfast(x, nside, lmax, fwhm=FWHM, new=True), spectra, is_random=True
        ),
    }
