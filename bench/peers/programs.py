"""Whole programs that know nothing of healfft. Each runs in a new process, with `python -m healfft` and without.

A program's time leaves out its imports and the making of its inputs, and includes starting CUDA and planning.
"""

import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..timing import timed
from .cases import Array

Program = Callable[[], list[Any]]

COMPARED_VALUES = 200_000


def _gaussian_alm(rng: np.random.Generator, cl: Array) -> Array:
    degrees = np.concatenate([np.arange(m, len(cl)) for m in range(len(cl))])
    alm: Array = rng.standard_normal((len(degrees), 2)).view(complex)[:, 0] * np.sqrt(cl[degrees] / 2)
    alm[: len(cl)] = alm[: len(cl)].real * np.sqrt(2)
    return alm


def _spectrum(lmax: int) -> Array:
    l = np.arange(lmax + 1.0)
    spectrum: Array = (l > 1) / (l + 5) ** 2
    return spectrum


def healpy_script(nside: int, folder: Path) -> Program:
    """Reads T, Q and U, degrades, samples and rotates them, removes a dipole, measures, smooths and writes them."""
    import healpy as hp

    rng, path, count = np.random.default_rng(5), folder / "sky.fits", 12 * nside**2
    hp.write_map(path, rng.standard_normal((3, count)), nest=True, dtype=np.float32)
    theta, phi, weights = np.arccos(rng.uniform(-1, 1, count)), rng.uniform(0, 2 * np.pi, count), rng.random(count)
    mask, galactic = np.arange(count) < 0.6 * count, hp.Rotator(coord="GC")

    def run() -> list[Any]:
        maps = hp.read_map(path, field=(0, 1, 2), dtype=np.float64)
        results = [
            hp.ud_grade(maps, nside // 2),
            np.bincount(hp.ang2pix(nside, theta, phi), weights, count),
            hp.get_interp_val(maps[0], theta, phi),
            np.array(galactic.rotate_map_pixel(maps)),
            galactic.rotate_map_alms(maps, use_pixel_weights=False, lmax=2 * nside),
        ]
        maps[0] = hp.remove_dipole(maps[0], gal_cut=25)
        results += [hp.anafast(maps * mask), hp.smoothing(maps, fwhm=np.radians(1))]
        hp.write_map(path, results[-1], dtype=np.float32, overwrite=True)
        return results

    return run


class _FlatCosmology:
    Omega_m0, hubble_distance = 0.3, 4283.0

    def H_over_H0(self, z: Any) -> Any:
        return np.sqrt(self.Omega_m0 * (1 + z) ** 3 + 1 - self.Omega_m0)

    def transverse_comoving_distance(self, z1: Any, z2: Any = None) -> Any:
        z = np.linspace(0, 4, 4001)
        distances = self.hubble_distance * (np.cumsum(z[1] / self.H_over_H0(z)) - z[1])
        first = np.interp(z1, z, distances)
        return first if z2 is None else np.interp(z2, z, distances) - first


def _write_healpix_tables(nside: int, folder: Path) -> None:
    """healpy would download these. Other values of the same shapes take the same time."""
    from astropy.io import fits

    l = np.arange(4 * nside + 1)
    window = np.exp(-l * (l + 1) * np.pi / (72 * nside**2))
    weights = np.zeros((3 * nside + 1) * (nside + 1) // 4)
    tables = {
        f"full_weights/healpix_full_weights_nside_{nside:04d}.fits": {"COMPRESSED PIXEL WEIGHTS": weights},
        f"pixel_window_functions/pixel_window_n{nside:04d}.fits": {"TEMPERATURE": window, "POLARIZATION": window},
    }
    for name, columns in tables.items():
        table = fits.BinTableHDU.from_columns([fits.Column(key, "1D", array=each) for key, each in columns.items()])
        table.header["NSIDE"] = nside
        (folder / name).parent.mkdir()
        table.writeto(folder / name)
    os.environ["HEALPY_DATAPATH"] = str(folder)


def glass_galaxies(nside: int, folder: Path) -> Program:
    """Ten lognormal shells of matter, their shear, and two galaxies for each pixel."""
    import glass

    _write_healpix_tables(nside, folder)
    rng, count, l = np.random.default_rng(2), 10, np.arange(nside + 1.0)
    shells = glass.linear_windows(np.linspace(0, 2.2, count + 2))
    cls = [2e-5 * (l > 0) / (1 + l / 40) ** 1.4 * 0.2**j for i in range(count) for j in range(i + 1)]
    density = 2 * 12 * nside**2 / (4 * np.pi * (10800 / np.pi) ** 2) / count  # in a square arcminute

    def run() -> list[Any]:
        fields = glass.lognormal_fields(shells)
        gls = glass.solve_gaussian_spectra(fields, glass.discretized_cls(cls, lmax=nside, ncorr=3))
        visible, convergence = glass.vmap_galactic_ecliptic(nside), glass.MultiPlaneConvergence(_FlatCosmology())
        shears = []
        for shell, delta in zip(shells, glass.generate(fields, gls, nside, ncorr=3, rng=rng), strict=True):
            convergence.add_window(delta, shell)
            gamma = glass.shear_from_convergence(convergence.kappa)
            for lon, lat, number in list(glass.positions_from_delta(density, delta, 1.2, visible, rng=rng)):
                glass.gaussian_phz(glass.redshifts(number, shell, rng=rng), 0.03, rng=rng)
                shapes = glass.ellipticity_intnorm(number, 0.27, rng=rng, xp=np)
                shears.append(glass.galaxy_shear(lon, lat, shapes, convergence.kappa, *gamma)[:1000])
        return [delta, gamma[0], np.concatenate(shears)]

    return run


def lenspyx_first_call(nside: int, _: Path) -> Program:
    """T, Q and U on HEALPix, with lmax = 2 nside."""
    import lenspyx

    rng, cl = np.random.default_rng(3), _spectrum(2 * nside)
    sky, deflection = [_gaussian_alm(rng, cl) for _ in range(3)], _gaussian_alm(rng, 1e-7 * cl)
    return lambda: list(lenspyx.alm2lenmap(sky, deflection, geometry=("healpix", {"nside": nside})))


def lenspyx_later_call(nside: int, folder: Path) -> Program:
    run = lenspyx_first_call(nside, folder)
    run()
    return run


# Each one's function, and what divides the run's nside.
PROGRAMS: dict[str, tuple[Callable[[int, Path], Program], int]] = {
    "a healpy script": (healpy_script, 2),
    "a GLASS simulation": (glass_galaxies, 2),
    "lensing with lenspyx, first call": (lenspyx_first_call, 1),
    "lensing with lenspyx, later calls": (lenspyx_later_call, 1),
}


def _main(name: str, nside: str) -> None:
    report, sys.stdout = sys.stdout, sys.stderr
    with tempfile.TemporaryDirectory() as folder:
        seconds, outputs = timed(PROGRAMS[name][0](int(nside), Path(folder)))
    flat = [np.ravel(output) for output in outputs]
    report.buffer.write(pickle.dumps((seconds, [each[:: each.size // COMPARED_VALUES | 1].copy() for each in flat])))


if __name__ == "__main__":
    _main(*sys.argv[1:])
