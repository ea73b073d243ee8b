"""healfft.ducc.misc gives ducc0's deflected angles and rotated values."""

import tracemalloc

import ducc0
import numpy as np
import pytest
from astropy import units
from ducc_calls import big_endian, healpix, strided, unsigned
from support import assert_close, gpu_library, normal, random_alm

import healfft
from healfft.ducc import misc

# In no order, and with both poles.
LISTED = {
    "theta": np.array([2.0, 0, 0.7, np.pi]),
    "phi0": np.array([0.3, 0, 0.1, 1]),
    "nphi": unsigned([7, 3, 9, 4]),
    "ringstart": unsigned([13, 20, 0, 9]),
}
each_precision = pytest.mark.parametrize(("real", "tolerance"), [("f8", 1e-12), ("f4", 1e-6)])


@pytest.fixture(params=["direct", "library memory"])
def path(request, device):
    if request.param != "direct":
        request.getfixturevalue("through_library_memory")


@pytest.mark.versions
@each_precision
@pytest.mark.parametrize("rings", [healpix(6), LISTED], ids=["healpix", "listed"])
@pytest.mark.parametrize("size", [0, 1e-4, 0.03, 1])
def test_deflected_angles(path, rng, rings, size, real, tolerance):
    deflect = (size * normal(rng, (2, int(rings["nphi"].sum())))).astype(real).T
    for calc_rotation in False, True:
        expected = ducc0.misc.get_deflected_angles(**rings, deflect=deflect, calc_rotation=calc_rotation)
        for given in deflect, deflect.copy(), big_endian(deflect):
            actual = misc.get_deflected_angles(**rings, deflect=given, calc_rotation=calc_rotation)
            assert (actual.dtype, actual.strides) == (expected.dtype, expected.strides)
            assert abs(actual - expected).max() <= tolerance
        res = strided(np.zeros_like(expected))
        assert misc.get_deflected_angles(**rings, deflect=deflect, calc_rotation=calc_rotation, res=res) is res
        assert np.array_equal(res, actual)


@pytest.mark.versions
@each_precision
@pytest.mark.parametrize("shape", [(50,), (3, 4, 5)])
@pytest.mark.parametrize("convert", [np.copy, strided])
def test_rotated_values(path, rng, convert, shape, real, tolerance):
    for spin in 2, -3, 0:
        expected = normal(rng, shape, True).astype(np.result_type(real, "F"))
        actual, gamma = convert(expected), normal(rng, (*shape, 3)).astype(real)[..., 2]
        assert misc.lensing_rotate(actual, gamma, spin) is ducc0.misc.lensing_rotate(expected, gamma, spin) is None
        assert_close(actual, expected, tolerance)


@pytest.mark.parametrize("library", ["cpu", *(pytest.param(name, marks=pytest.mark.gpu) for name in ("cuda", "cupy"))])
def test_other_libraries_arrays(rng, library):
    module = gpu_library("cupy" if library == "cupy" else "torch", lambda m: library == "cpu" or m.cuda.is_available())
    convert = module.asarray if library == "cupy" else lambda array: module.tensor(array, device=library)
    deflect, values = 0.01 * normal(rng, (48, 2)), normal(rng, 48, True)
    expected = ducc0.misc.get_deflected_angles(**healpix(2), deflect=deflect, calc_rotation=True)
    angles, given = (
        misc.get_deflected_angles(**healpix(2), deflect=convert(deflect), calc_rotation=True),
        convert(values),
    )
    assert type(angles) is type(given)
    assert_close(angles.tolist(), expected)
    misc.lensing_rotate(given, angles[:, 2], 2)
    assert_close(given.tolist(), values * np.exp(2j * expected[:, 2]))


def test_a_bad_call_is_named_and_writes_nothing():
    values = np.ones(5, complex)
    with pytest.raises(RuntimeError, match=r"gamma has shape \(4,\)"):
        misc.lensing_rotate(values, np.ones(4), 2)
    with pytest.raises(RuntimeError, match="values is complex128, but must be complex64"):
        misc.lensing_rotate(values, np.ones(5, "f4"), 2)
    assert (values == 1).all()
    with pytest.raises(RuntimeError, match=r"deflect has shape \(22, 2\)"):
        misc.get_deflected_angles(**LISTED, deflect=np.ones((22, 2)))


@pytest.mark.parametrize("change", [{"dphi": np.full(4, 0.1)}, {"phi0": np.array([-1.0, 0, 9, 0])}])
def test_under_install_parts_of_circles_and_rings_past_the_meridian_go_to_ducc(rng, change):
    call = LISTED | change | {"deflect": 0.01 * normal(rng, (23, 2))}
    expected = ducc0.misc.get_deflected_angles(**call)
    with healfft.install(all_sizes=True) as installation:
        assert np.array_equal(ducc0.misc.get_deflected_angles(**call), expected)
    assert installation.passed_on.keys() == {"ducc0.misc.get_deflected_angles"}


@pytest.mark.parametrize("threads", [1, 8])
def test_under_install_many_threads_keep_the_rotation(device, threads):
    values = np.ones(3 * 10**6, "c8")
    with healfft.install() as installation:
        ducc0.misc.lensing_rotate(values, np.broadcast_to(np.float32(0.5), values.shape), 2, threads)
    assert abs(values - np.exp(1j)).max() < 1e-6
    assert bool(installation.calls) == (device == "cuda" and threads == 1)


def test_numpy_copies_none_of_lenspyxs_strided_arrays(through_library_memory, rng):
    rings, pixels, alm = healpix(64), 12 * 64**2, random_alm(rng, 20, axes=(2,))
    deflect, angles, values = 1e-3 * normal(rng, (2, pixels)).T, np.empty((pixels, 3)), np.empty(pixels, complex)

    def lens():
        ducc0.misc.get_deflected_angles(**rings, deflect=deflect, calc_rotation=True, res=angles)
        maps = values.view(float).reshape(-1, 2).T
        ducc0.sht.synthesis_general(alm=alm, lmax=20, spin=2, loc=angles[:, :2], map=maps, epsilon=1e-11)
        ducc0.misc.lensing_rotate(values, angles[:, 2], 2)

    lens()
    expected = values.copy()
    with healfft.install(all_sizes=True) as installation:
        lens()
        values[:] = 0
        tracemalloc.start()
        lens()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert_close(values, expected, 1e-10)
    assert not installation.passed_on
    assert peak < 4 * pixels


def test_angles_with_a_unit_must_be_in_radians():
    ring, step, values = ([1.0], [2.0], [1], [0]), np.array([[0.25, 0]]), np.ones(1, complex)
    assert_close(misc.get_deflected_angles(*ring, step * units.rad), np.array([[1.25, 2]]))
    with pytest.raises(TypeError, match="deflect is in arcmin"):
        misc.get_deflected_angles(*ring, step * units.arcmin)
    with pytest.raises(TypeError, match="gamma is in deg"):
        misc.lensing_rotate(values, np.ones(1) * units.deg, 2)
