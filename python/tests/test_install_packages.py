"""Unmodified packages give the same results under healfft.install() as with healpy."""

import types

import glass
import healpy
import numpy as np
import pysm3
import pytest
from astropy import units
from support import assert_close, normal, random_alm

import healfft

NSIDE = 32


def check(program, device, transforms, others=()):
    """`program` returns arrays. Its `transforms` must run on the device, and `others` be served anywhere."""
    expected = program()
    with healfft.install() as installation:
        actual = program()
    for ours, theirs in zip(actual, expected, strict=True):
        assert type(ours) is type(theirs)
        assert_close(ours, theirs)
    assert installation.calls.keys() == {f"healpy.{name}" for name in (*transforms, *others)}
    for name in transforms:
        assert installation.calls[f"healpy.{name}"].keys() == {"cpu" if device == "cpu" else "cuda:0"}


def einstein_de_sitter():
    """As much of a cosmology as GLASS's lensing asks for."""

    def distance(z1, z2=None):
        near, far = (0, z1) if z2 is None else (z1, z2)
        return 2 * 4283 * ((1 + np.asarray(near)) ** -0.5 - (1 + np.asarray(far)) ** -0.5)

    return types.SimpleNamespace(
        Omega_m0=1.0, hubble_distance=4283, H_over_H0=lambda z: (1 + z) ** 1.5, transverse_comoving_distance=distance
    )


def test_glass_simulates_lensing(device, healpix_tables):
    def simulate():
        shells, l = glass.linear_windows(np.linspace(0, 1, 5)), np.arange(2 * NSIDE + 1)
        spectra = [1e-3 * 0.3 ** abs(i - j) * (l > 0) / (l + 10) for i, j in glass.spectra_indices(len(shells))]
        fields = glass.lognormal_fields(shells)
        spectra = glass.discretized_cls(spectra, nside=NSIDE, lmax=2 * NSIDE, ncorr=2)
        gaussian = glass.solve_gaussian_spectra(fields, spectra)
        matter = glass.generate(fields, gaussian, NSIDE, ncorr=2, rng=np.random.default_rng(42))
        convergence = glass.MultiPlaneConvergence(einstein_de_sitter())
        for delta, shell in zip(matter, shells, strict=True):
            convergence.add_window(delta, shell)
        kappa = convergence.kappa
        return kappa, *glass.from_convergence(kappa, 2 * NSIDE, potential=True, deflection=True, shear=True)

    check(simulate, device, ["alm2map", "alm2map_spin", "map2alm"], ["almxfl", "pixwin"])


@pytest.mark.parametrize(("lmax", "analysis"), [(48, "map2alm"), (64, "map2alm_lsq")])
def test_pysm_smooths_and_rotates(device, healpix_tables, rng, lmax, analysis):
    sky = healpy.alm2map(random_alm(rng, lmax, axes=(3,)), NSIDE) * pysm3.units.uK_RJ

    def smooth():
        rotator = healpy.Rotator(coord="GC")
        smoothed = pysm3.apply_smoothing_and_coord_transform(sky, 5 * units.deg, rot=rotator, lmax=lmax)
        assert smoothed.unit == sky.unit
        return [smoothed.value]

    check(smooth, device, [analysis, "rotate_alm", "alm2map"], ["smoothalm"])


def test_healpys_rotator(device, healpix_tables, rng):
    maps = normal(rng, (3, 12 * NSIDE**2))
    check(lambda: [healpy.Rotator(coord="GE").rotate_map_alms(maps)], device, ["map2alm", "rotate_alm", "alm2map"])


def test_healpys_harmonic_ud_grade(device, healpix_tables, rng):
    maps = normal(rng, (3, 12 * 64**2))
    others = ["almxfl", "pixwin"]
    check(lambda: [healpy.harmonic_ud_grade(maps, NSIDE)], device, ["map2alm", "alm2map"], others)
