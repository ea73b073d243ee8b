"""Grid as a value: what it takes, what it tells, and what it refuses."""

import array
import copy
import pickle
from collections import deque

import astropy.units as u
import ducc0
import numpy as np
import pytest
from astropy.table import Column
from support import SCATTERED, assert_close

import healfft
from healfft import Grid

LISTS = ("theta", "nphi", "phi0", "offsets", "weights")
# Ring j of n lies at pi times this.
EQUIANGULAR = {
    "CC": lambda j, n: j / (n - 1),
    "F1": lambda j, n: (j + 0.5) / n,
    "F2": lambda j, n: (j + 1) / (n + 1),
    "MW": lambda j, n: (2 * j + 1) / (2 * n - 1),
    "MWflip": lambda j, n: 2 * j / (2 * n - 1),
    "DH": lambda j, n: j / n,
}


def test_listed_rings_are_kept():
    given = [[2.5, 0.0, 1.0], [3, 1, 5], [0.5, -2.0, 9.0], [10, 0, 2], [1.0, 0.0, -2.0]]
    grid = Grid(*given)
    assert [getattr(grid, name).tolist() for name in LISTS] == given
    assert (grid.nrings, grid.npix, grid.shape) == (3, 13, (13,))


def test_defaults_pack_the_rings():
    grid = Grid([1.0, 2.0, 3.0], [4, 2, 5])
    assert (grid.offsets.tolist(), grid.phi0.tolist(), grid.weights, grid.npix) == ([0, 4, 6], [0, 0, 0], None, 11)


def test_a_list_of_one_zero_is_a_list():
    grid = Grid([0.0], [1], [0.0], [0], [0.0])
    assert [getattr(grid, name).tolist() for name in LISTS] == [[0], [1], [0], [0], [0]]


@pytest.mark.parametrize("nrings", [6, 301])
@pytest.mark.parametrize("kind", EQUIANGULAR)
def test_equiangular_rings_and_weights(kind, nrings):
    grid = Grid.equiangular(kind, nrings, 10, phi0=0.25)
    assert_close(grid.theta, np.pi * EQUIANGULAR[kind](np.arange(nrings), nrings), 1e-15)
    if kind.startswith("MW"):  # ducc0 has no weights for these. They integrate cos(k theta) for each k < nrings.
        integrals = [0 if k % 2 else 4 * np.pi / (1 - k * k) for k in range(nrings)]
        assert_close(np.cos(np.outer(range(nrings), grid.theta)) @ (10 * grid.weights), integrals, 1e-15 * nrings)
    else:
        assert_close(10 * grid.weights, ducc0.sht.get_gridweights(kind, nrings), 1e-14)
    assert (set(grid.nphi), set(grid.phi0), grid.shape) == ({10}, {0.25}, (nrings, 10))


@pytest.mark.parametrize("nrings", [2, 2560])
def test_gaussian_rings_and_weights(nrings):
    full, reduced = Grid.gauss_legendre(nrings, 7), Grid.octahedral(nrings)
    for grid in (full, reduced):
        assert_close(grid.theta, ducc0.misc.GL_thetas(nrings), 1e-15)
        assert_close(grid.weights * grid.nphi, ducc0.misc.GL_weights(nrings, 1), 1e-14)
    north = list(range(20, 20 + 2 * nrings, 4))
    assert reduced.nphi.tolist() == north + north[::-1]
    assert reduced.shape == (nrings * (nrings + 18),)


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"nphi": 4}, (3, 4)),
        ({"nphi": np.array(4), "phi0": [0, 1, 2]}, (3, 4)),
        ({"nphi": 4, "offsets": [8, 4, 0]}, (3, 4)),
        ({"nphi": [4, 4, 4]}, (12,)),
        ({"nphi": 4, "npix": 12}, (12,)),
        ({"nphi": 4, "offsets": [0, 5, 10]}, (14,)),
    ],
)
def test_the_shape_of_a_map(options, shape):
    for grid in (Grid([1, 2, 3], **options), Grid.gauss_legendre(3, **options), Grid.equiangular("F1", 3, **options)):
        flat = grid.flattened()
        assert (grid.shape, flat.shape, flat.npix) == (shape, (grid.npix,), np.prod(shape))
        assert all(np.array_equal(getattr(flat, name), getattr(grid, name)) for name in LISTS)
        plan = healfft.Plan(grid, 2, field="tqu", transform="none", device="cpu")
        assert (plan.grid, plan.nside, plan.forward_in_shape) == (grid, 0, (3, *shape))


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        deque,
        Column,
        np.ma.array,
        lambda values: array.array("h", values),
        lambda values: [np.int8(value) for value in values],
        lambda values: np.array(values, ">u8"),
        lambda values: np.array(values, object),
        lambda values: np.array(values[::-1], ">i2").repeat(3)[::-3],
        lambda values: range(values[0], values[-1] + 1, values[1] - values[0]),
    ],
)
def test_any_container_gives_the_same_grid(convert):
    given = [1, 2, 3], [4, 5, 6], [0, 1, 2], [0, 10, 20], [7, 8, 9]
    assert Grid(*map(convert, given)) == Grid(*given)


@pytest.mark.parametrize("dtype", ["f2", ">f4", ">f8", np.longdouble])
def test_any_real_type_gives_the_same_grid(dtype):
    theta = np.array([0.5, 2.25], dtype)
    assert Grid(theta, 3, theta[0], weights=theta) == Grid([0.5, 2.25], 3, 0.5, weights=[0.5, 2.25])


def test_a_grid_is_a_value():
    theta = np.array([0.5, 1.0])
    grid, twin = Grid(theta, 4), Grid(theta * u.rad, np.int32(4), -0.0)
    theta[0] = 0.6
    assert (grid, hash(grid)) == (twin, hash(twin))
    others = Grid(theta, 4), Grid(twin.theta, 5), Grid(twin.theta, 4, 1e-300), Grid(twin.theta, 4, weights=[0, 0])
    assert len({grid, *others, grid.flattened(), 4}) == 7
    assert healfft.get_plan(grid, 3, device="cpu") is healfft.get_plan(grid=twin, lmax=3, device="cpu")
    assert copy.deepcopy(SCATTERED) == pickle.loads(pickle.dumps(SCATTERED)) == SCATTERED
    assert len(pickle.dumps(Grid.octahedral(2560))) < 150


@pytest.mark.parametrize("name", LISTS)
def test_a_grid_never_changes(name):
    with pytest.raises(AttributeError, match="never changes"):
        setattr(SCATTERED, name, 1)
    with pytest.raises(AttributeError, match="never changes"):
        delattr(SCATTERED, name)
    with pytest.raises(ValueError, match="read-only"):
        getattr(SCATTERED, name)[0] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        getattr(SCATTERED, name).flags.writeable = True


def test_grids_and_plans_show_themselves():
    for text in ["gauss_legendre(3, 4, phi0=0.5)", "octahedral(2, npix=50)", "equiangular('DH', 4, 8)"]:
        assert repr(eval(f"Grid.{text}")) == f"Grid.{text}"
    assert repr(SCATTERED) == "Grid(<6 rings>, nphi=..., phi0=..., offsets=..., weights=..., npix=41)"
    plan = healfft.Plan(Grid.equiangular("CC", 4, 8, quadrature="weights"), 1, device="cpu")
    assert repr(plan).startswith("Plan(grid=Grid.equiangular('CC', 4, 8, quadrature='weights'), lmax=1,")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"theta": [1, 3.2, 2]}, ValueError, "ring 1"),
        ({"theta": [1, 2, np.nan]}, ValueError, "ring 2"),
        ({"theta": 1.0}, ValueError, r"theta has shape \(\)"),
        ({"theta": []}, ValueError, "one or more rings"),
        ({"theta": [[1, 2], [3]]}, ValueError, "theta is not an array of numbers"),
        ({"theta": [1j, 2, 3]}, TypeError, "theta has dtype complex128"),
        ({"theta": ["1", "2", "3"]}, TypeError, "theta has dtype"),
        ({"theta": [1, None, 3]}, TypeError, "theta has dtype object"),
        ({"theta": np.ma.masked_equal([1, 2, 3], 2)}, TypeError, "theta has masked values"),
        ({"theta": [1, 2, 3] * u.deg}, TypeError, "theta is in deg"),
        ({"theta": [1, 2 * u.deg, 3]}, TypeError, "theta is in deg"),
        ({"nphi": 4.0}, TypeError, "nphi has dtype float64"),
        ({"nphi": [True] * 3}, TypeError, "nphi has dtype bool"),
        ({"nphi": [4, 4]}, ValueError, r"nphi has shape \(2,\), but 3 rings need \(3,\)"),
        ({"nphi": [4, 0, 4]}, ValueError, "ring 1"),
        ({"nphi": 0}, ValueError, "= 0"),
        ({"nphi": 2**70}, TypeError, "at most 64 bits"),
        ({"phi0": [0, 0, np.inf]}, ValueError, "ring 2"),
        ({"phi0": 10 * u.deg}, TypeError, "phi0 is in deg"),
        ({"offsets": [0, 4, 7]}, ValueError, "overlap"),
        ({"offsets": [0, -4, 8]}, ValueError, "ring 1"),
        ({"offsets": [0, 4, 2**63 - 1]}, ValueError, "ring 2"),
        ({"offsets": np.array([0, 2**63, 8], "u8")}, ValueError, "ring 1"),
        ({"weights": [1, np.nan, 1]}, ValueError, "ring 1"),
        ({"weights": np.ones((3, 4))}, ValueError, r"weights has shape \(3, 4\)"),
        ({"npix": 11}, ValueError, "ring 2 .* outside pixels 0 ... 10"),
        ({"npix": 0}, ValueError, "npix = 0"),
    ],
)
def test_a_bad_grid_names_its_fault(options, error, message):
    with pytest.raises(error, match=message):
        Grid(**{"theta": [1, 2, 3], "nphi": 4} | options)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Grid.equiangular("GL", 4, 8), ValueError, "kind = 'GL' is not one of 'CC'"),
        (lambda: Grid.equiangular("CC", 4, 8, quadrature="exact"), ValueError, "quadrature = 'exact'"),
        (lambda: Grid.gauss_legendre(0, 8), ValueError, "nrings = 0"),
        (lambda: Grid.gauss_legendre(10**9, 8), ValueError, "1000000000"),
        (lambda: Grid.octahedral(5), ValueError, "even"),
        (lambda: healfft.Plan(SCATTERED), ValueError, "needs lmax"),
        (lambda: healfft.Plan(lmax=3), TypeError, "needs an nside or a Grid"),
        (lambda: healfft.Plan(2, 3, grid=SCATTERED), TypeError, "both"),
        (lambda: healfft.forward([1.0], grid=[1.0], lmax=3), TypeError, "not a healfft.Grid"),
        (lambda: healfft.forward(np.ones(32), Grid.gauss_legendre(4, 8), 3), ValueError, r"\(\.\.\., 4, 8\)"),
        (lambda: healfft.forward(np.ones((1, 4)), Grid([1.0], 4), 3), ValueError, "weights"),
        (lambda: healfft.Plan(Grid.equiangular("CC", 4, 8, quadrature="interpolated"), 3), ValueError, "rings"),
    ],
)
def test_a_bad_call_names_its_fault(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: healfft.Plan(SCATTERED, 3, ordering="nested"),
        lambda: healfft.Plan(SCATTERED, 3, rings=[1]),
        lambda: healfft.Plan(SCATTERED, 3, weights="ring"),
        lambda: healfft.Plan(SCATTERED, 3, ring_weights=[1.0, 1.0]),
        lambda: healfft.Plan(SCATTERED, 3).reorder(np.ones(41), "nested"),
        lambda: healfft.Plan(SCATTERED, 3).expand_pixel_weights(np.ones(5)),
    ],
)
def test_what_needs_healpix_says_so(call):
    with pytest.raises(ValueError, match="needs HEALPix"):
        call()
