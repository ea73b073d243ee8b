"""Plans that list rings and orders, against slices of whole transforms."""

import array
from collections import deque

import healpy
import numpy as np
import pytest
from support import OPERATORS, assert_close, normal, random_alm

import healfft

NSIDE, MMAX = 4, 7
RINGS = [1, 3, 4, 5, 8, 13, 14]
SUBSETS = {
    "rings": {"rings": RINGS},
    "orders": {"orders": [0, 1, 4, 7]},
    "both_without_m_0": {"rings": range(2, 12, 3), "orders": np.array([2, 3, 6])},
}
TAKE_BOTH = {
    "scalar": {"lmax": 9, "weights": "ring"},
    "tqu": {"lmax": 9, "field": "tqu"},
    "spin_packed": {"lmax": 9, "spin": 1, "alm_layout": "real_packed"},
    "gradient": {"lmax": 9, "spin": 2, "field": "gradient"},
    "ring_fft": {"transform": "ring_fft"},
    "legendre": {"lmax": 9, "transform": "legendre", "spin": 2},
}
TAKE_RINGS = {
    "l_major": {"lmax": 9, "alm_layout": "l_major"},
    "dense": {"lmax": 9, "alm_layout": "dense", "spin": 2},
    "complex": {"lmax": 9, "field": "complex", "spin": -1},
    "complex_ring_fft": {"transform": "ring_fft", "field": "complex"},
    "complex_legendre": {"lmax": 9, "transform": "legendre", "field": "complex"},
}
KINDS = TAKE_BOTH | TAKE_RINGS | {"nested": {"lmax": 9, "ordering": "nested"}}
CASES = [(kind, subset) for kind in TAKE_BOTH for subset in SUBSETS]
CASES += [(kind, "rings") for kind in TAKE_RINGS] + [("nested", "orders")]


def pixels_of(rings):
    return np.flatnonzero(np.isin(healpy.pix2ring(NSIDE, np.arange(12 * NSIDE**2)), rings))


def places(options, rings=range(1, 4 * NSIDE), orders=None):
    """Where the subset's input and output of forward are in those of the whole plan."""
    maps = (..., pixels_of(rings))
    modes = (..., np.array(rings)[:, None] - 1, np.arange(2 * MMAX + 2 if "field" in options else MMAX + 1))
    alm = (...,)
    if orders is not None:
        modes = (*modes[:2], np.array(orders))
        m = np.repeat(np.arange(MMAX + 1), 10 - np.arange(MMAX + 1))
        if options.get("alm_layout") == "real_packed":
            m = np.repeat(m, np.where(m > 0, 2, 1))
        alm = (..., np.flatnonzero(np.isin(m, orders)))
    return {"sht": (maps, alm), "ring_fft": (maps, modes), "legendre": (modes, alm)}[options.get("transform", "sht")]


@pytest.mark.parametrize(("kind", "subset"), CASES)
def test_operators_are_slices_of_the_whole_plan(device, rng, kind, subset):
    options, lists = {"nside": NSIDE, "mmax": MMAX, **KINDS[kind]}, SUBSETS[subset]
    whole, part = healfft.Plan(device="cpu", **options), healfft.Plan(**options, **lists)
    sides = list(zip(whole.arrays_at(None), places(options, **lists), strict=True))
    for operator in OPERATORS:
        (item, source), (_, target) = sides if operator in ("forward", "inverse_adjoint") else sides[::-1]
        padded = np.zeros((2, *item.shape), item.dtype)
        padded[source] = x = normal(rng, padded[source].shape, item.dtype.kind == "c")
        expected = getattr(whole, operator)(padded)[target]
        assert_close(getattr(part, operator)(x), expected)
        assert_close(getattr(healfft, operator)(x, **options, **lists), expected)
        narrow = x.astype(np.complex64 if np.iscomplexobj(x) else np.float32)
        assert_close(getattr(healfft, operator)(narrow, **options, **lists), expected, 1e-6)


def test_the_other_methods_take_subsets(device, rng):
    orders = [1, 2, 5]
    whole = healfft.Plan(NSIDE, 9, MMAX, field="tqu")
    part = healfft.Plan(NSIDE, 9, MMAX, field="tqu", rings=RINGS, orders=orders)
    (_, pixels), (_, entries) = places({}, RINGS, orders)
    maps, mask, beam = normal(rng, (3, 192)), rng.random(192), part.gauss_beam(0.2)
    alm = np.zeros(whole.forward_out_shape, complex)
    alm[:, entries] = normal(rng, (3, entries.size), True)
    assert np.array_equal(beam, whole.gauss_beam(0.2))
    assert_close(part.ring_reduce(maps[:, pixels], "mean"), whole.ring_reduce(maps, "mean")[:, np.array(RINGS) - 1])
    assert_close(part.alm2cl(alm[:, entries]), whole.alm2cl(alm))
    assert_close(part.almxfl(alm[:, entries], beam), whole.almxfl(alm, beam)[:, entries])
    assert_close(
        part.inverse(alm[:, entries], pixel_factors=mask[pixels], l_factors=beam),
        whole.inverse(alm, pixel_factors=mask, l_factors=beam)[:, pixels],
    )
    cl = np.outer([4, 2, 1, 1, 0, 0], np.ones(10))
    assert_close(part.synalm(cl, seed=3), whole.synalm(cl, seed=3)[:, entries])
    assert entries[part.alm_index(7, 5)] == whole.alm_index(7, 5)


def test_solve_recovers_the_listed_orders(device, rng):
    plan = healfft.Plan(NSIDE, 6, rings=range(2, 15), orders=[1, 4])
    alm = normal(rng, plan.forward_out_shape, True)
    assert_close(plan.solve(plan.inverse(alm), tolerance=1e-14).alm, alm)


@pytest.mark.parametrize("values", [range(2, 9, 3), range(5, 6, 7), range(5, 4, -1), range(3, 5)], ids=str)
def test_every_form_of_a_list_is_one_plan(device, values):
    plan = healfft.get_plan(NSIDE, rings=values, orders=values)
    assert plan.rings == plan.orders == tuple(values)
    arrays = [np.array(values, dtype) for dtype in ("i8", "u1", ">i2")]
    for form in (list(values), tuple(values), deque(values), array.array("i", values), list(arrays[1]), *arrays):
        assert healfft.get_plan(NSIDE, rings=form, orders=form) is plan


def test_properties_and_repr():
    whole = healfft.Plan(NSIDE, rings=None, orders=None, device="cpu")
    assert (whole.rings, whole.orders) == (None, None)
    plan = healfft.Plan(NSIDE, rings=[*range(1, 9), 11, 15], orders=[0], device="cpu")
    assert "rings=[*range(1, 9), 11, 15], orders=[0]," in repr(plan)


@pytest.mark.parametrize("library", ["list", "numpy", "torch"])
def test_a_list_that_changes_gives_another_plan(rng, library):
    rings = [4, 5] if library == "list" else pytest.importorskip(library).asarray([4, 5])
    alm = random_alm(rng, 11)
    for last in (5, 6):
        rings[1] = last
        assert_close(healfft.inverse(alm, NSIDE, rings=rings), healpy.alm2map(alm, NSIDE)[pixels_of([4, last])])


@pytest.mark.parametrize(
    ("error", "message", "options"),
    [
        (ValueError, "rings is empty", {"rings": []}),
        (ValueError, "orders is empty", {"orders": range(3, 3)}),
        (ValueError, "orders is empty", {"orders": np.zeros(0, int)}),
        (TypeError, "rings = 3 is not a sequence", {"rings": 3}),
        (TypeError, "orders = 0 is not a sequence", {"orders": 0}),
        (TypeError, "rings = {1, 2} is not a sequence", {"rings": {1, 2}}),
        (TypeError, "rings = '12' is not a sequence", {"rings": "12"}),
        (TypeError, r"orders\[0\] = 0.0 is not an integer", {"orders": (0.0, 1.0)}),
        (TypeError, r"orders\[0\] = False is not an integer", {"orders": (False, True)}),
        (TypeError, r"orders\[0\] = False is not an integer", {"orders": np.array([False, True])}),
        (TypeError, r"rings\[0\] = \[1, 2\] is not an integer", {"rings": np.array([[1, 2]])}),
        (TypeError, r"rings\[1\] = None is not an integer", {"rings": np.ma.masked_equal([1, 2], 2)}),
        (ValueError, r"orders\[0\] = -1 is negative", {"orders": [-1, 0]}),
        (ValueError, r"rings\[1\] = 4294967298 is too large", {"rings": [1, 2**32 + 2]}),
        (ValueError, r"rings\[\d+\] = \d+ is too large", {"rings": range(1, 2**70)}),
        (ValueError, r"rings\[0\] = 0 is outside 1 \.\.\. 15", {"rings": range(4)}),
        (ValueError, r"orders\[1\] = 12 is outside 0 \.\.\. 11", {"orders": [1, 12]}),
        (ValueError, r"rings\[2\] = 2 does not ascend from 5", {"rings": [1, 5, 2]}),
        (ValueError, r"rings\[1\] = 4 does not ascend from 5", {"rings": range(5, 1, -1)}),
        (ValueError, r"orders\[1\] = 2 does not ascend from 2", {"orders": [2, 2]}),
        (ValueError, "needs RING ordering", {"rings": [1], "ordering": "nested"}),
        (ValueError, "takes no subset of orders", {"orders": [1], "field": "complex"}),
        (ValueError, "needs M_MAJOR or REAL_PACKED", {"orders": [1], "alm_layout": "dense"}),
    ],
)
def test_a_bad_list_names_its_fault(error, message, options):
    healfft.forward(np.ones(192), NSIDE, orders=(0, 1))  # Python takes some of the bad lists to equal this one.
    with pytest.raises(error, match=message):
        healfft.Plan(NSIDE, **options)
    with pytest.raises(error, match=message):
        healfft.forward(np.ones(192), NSIDE, **options)
