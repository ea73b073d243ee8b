"""Unmodified packages give the same results under healfft.install() as without."""

import types

import ducc0
import glass
import healpy
import numpy as np
import pytest
from astropy import units
from support import assert_close, normal, random_alm

import healfft
import healfft.healpy
from healfft.ducc import sht

NSIDE = 32


def check(program, device, transforms, others=(), own=()):
    """`program` returns arrays. Its `transforms` must run on the device, and `others` be served anywhere."""
    expected = program()
    with healfft.install(all_sizes=True, own=own) as installation:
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
    pysm3 = pytest.importorskip("pysm3")
    sky = healpy.alm2map(random_alm(rng, lmax, axes=(3,)), NSIDE) * pysm3.units.uK_RJ

    def smooth():
        rotator = healpy.Rotator(coord="GC")
        smoothed = pysm3.apply_smoothing_and_coord_transform(sky, 5 * units.deg, rot=rotator, lmax=lmax)
        assert smoothed.unit == sky.unit
        return [smoothed.value]

    check(smooth, device, [analysis, "rotate_alm", "alm2map"], ["almxfl"], own="solvers")


def test_healpys_rotator(device, healpix_tables, rng):
    maps = normal(rng, (3, 12 * NSIDE**2))
    check(lambda: [healpy.Rotator(coord="GE").rotate_map_alms(maps)], device, ["map2alm", "rotate_alm", "alm2map"])


def test_healpys_harmonic_ud_grade(device, healpix_tables, rng):
    maps = normal(rng, (3, 12 * 64**2))
    others = ["almxfl", "pixwin"]
    check(lambda: [healpy.harmonic_ud_grade(maps, NSIDE)], device, ["map2alm", "alm2map"], others)


@pytest.mark.parametrize(("real", "tolerance"), [(np.float64, 1e-12), (np.float32, 2e-6)])
@pytest.mark.parametrize(
    ("variant", "rows", "functions"),
    [
        ("CC", slice(None), ["synthesis_2d", "analysis_2d"]),
        ("fejer1", slice(None), ["synthesis_2d", "analysis_2d"]),
        ("fejer1", slice(20, 50), ["synthesis", "adjoint_synthesis"]),
    ],
)
def test_pixells_round_trip_on_a_car_map(device, rng, variant, rows, functions, real, tolerance):
    curvedsky, enmap = (pytest.importorskip(f"pixell.{name}") for name in ("curvedsky", "enmap"))
    lmax, is_full_sky = 70, rows == slice(None)
    shape, wcs = enmap.fullsky_geometry(res=np.deg2rad(2), proj="car", variant=variant)
    alm = random_alm(rng, lmax, axes=(3,)).astype(np.result_type(real, "F"))
    alm[1:, [0, 1, lmax + 1]] = 0
    noise = normal(rng, (3, *shape))[:, rows].astype(real)

    def round_trip():
        sky = curvedsky.alm2map(alm, enmap.zeros((3, *shape), wcs, real)[:, rows], spin=[0, 2])
        slopes = curvedsky.alm2map(alm[0], enmap.zeros((2, *shape), wcs, real)[:, rows], deriv=True)
        return sky, slopes, *(curvedsky.map2alm(maps, lmax=lmax, spin=[0, 2], niter=1) for maps in (sky, sky + noise))

    expected = round_trip()
    with healfft.install(all_sizes=True) as installation:
        actual = round_trip()
    for ours, theirs in zip(actual, expected, strict=True):
        assert (type(ours), ours.dtype) == (type(theirs), theirs.dtype)
        assert_close(ours, theirs, tolerance)
    if is_full_sky:
        assert_close(actual[2], alm, tolerance)
    assert installation.passed_on == {}
    for name in functions:
        assert installation.calls[f"ducc0.sht.{name}"].keys() == {"cpu" if device == "cpu" else "cuda:0"}


def test_pixells_seeded_sky_stays(device):
    curvedsky = pytest.importorskip("pixell.curvedsky")
    with healfft.install(all_sizes=True):
        assert curvedsky.rand_alm_healpy(np.ones(3), seed=1)[0] == pytest.approx(1.62435, abs=1e-5)


@pytest.mark.parametrize("missing", [[], [3, 40]])
def test_a_netcdf_variable(device, rng, tmp_path, missing):
    sky = np.ma.masked_array(normal(rng, 192), np.isin(np.arange(192), missing))
    with pytest.importorskip("netCDF4").Dataset(tmp_path / "sky.nc", "w") as file:
        variable = file.createVariable("sky", "f8", (file.createDimension("pixel", 192),), fill_value=-9.0)
        variable[:] = sky
        assert_close(healfft.healpy.map2alm(variable), healpy.map2alm(sky.filled(healpy.UNSEEN)))
        variable[:] = sky.data  # healpy itself fails if a value is missing.
        expected = healpy.map2alm(variable)
        with healfft.install(all_sizes=True):
            assert_close(healpy.map2alm(variable), expected)
        image = file.createVariable("image", "f8", [file.createDimension(f"axis{n}", n) for n in (1, 12, 16)])
        image[:] = sky.data.reshape(1, 12, 16)
        options = {"lmax": 7, "spin": 0, "geometry": "GL"}
        assert_close(sht.analysis_2d(map=image, **options), ducc0.sht.analysis_2d(map=image[:].data, **options))
