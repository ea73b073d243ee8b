"""The stored form of a plan's options. The literals here are in users' files, so none of them may change."""

import pickle

import numpy as np
import pytest
from support import SCATTERED, TRANSFORMS, assert_close

import healfft
from healfft._core.description import decode, encode
from healfft._core.spec import Spec

ONE, HALF, TWO = 0x3FF << 52, 0x3FE << 52, 0x400 << 52  # the bits of these doubles
STORED = [
    ({"nside": 8, "lmax": 16}, (-2, 1, 1, 8, 2, 1, 16, 3, 1, 16, 8, 1, 1, 14, 1, 1)),
    (
        {"nside": 4, "lmax": 9, "mmax": 7, "dtype": "f4", "field": "gradient", "spin": 5, "ordering": "nested"}
        | {"alm_layout": "real_packed", "weights": "ring", "threads": 6, "batch_hint": 11, "orders": [3]},
        (-2, 1, 1, 4, 2, 1, 9, 3, 1, 7, 4, 1, 1, 5, 1, 3, 6, 1, 5, 7, 1, 1, 8, 1, 4, 9, 1, 1, 13, 1, 6, 14, 1, 11,
         16, 3, 3, 1, 1),
    ),
    (
        {"nside": 8, "lmax": 16, "dtype": "f4", "arithmetic": "single"},
        (-2, 1, 1, 8, 2, 1, 16, 3, 1, 16, 4, 1, 1, 8, 1, 1, 14, 1, 1, 20, 1, 1),
    ),
    (
        {"nside": 8, "mmax": 20, "transform": "ring_fft", "ring_norm": "ortho", "ring_phase": "first_pixel"}
        | {"ring_strategy": "batched", "rings": [1, 2, 3, 10, 15, 20, 31], "orders": range(0, 21, 4)},
        (-2, 0, 1, 1, 1, 1, 8, 3, 1, 20, 10, 1, 3, 11, 1, 1, 12, 1, 2, 14, 1, 1,
         15, 9, 1, 1, 3, 10, 5, 3, 31, 1, 1, 16, 3, 0, 4, 6),
    ),
    (
        {"grid": healfft.Grid.gauss_legendre(64, 128), "lmax": 63},
        (-2, 2, 1, 63, 3, 1, 63, 8, 1, 1, 14, 1, 1, 18, 9, 0, 1, 1, 1, 1, 64, 2, 1, 128),
    ),
    (
        {"grid": healfft.Grid.equiangular("MW", 9, 20, phi0=0.5, npix=190, quadrature="interpolated"), "lmax": 8},
        (-2, 2, 1, 8, 3, 1, 8, 8, 1, 1, 14, 1, 1,
         18, 18, 0, 1, 5, 1, 1, 9, 2, 1, 20, 3, 1, HALF, 9, 1, 190, 10, 1, 2),
    ),
    (
        {"grid": healfft.Grid([2, 0], [3, 4], [0.5, 0], [5, 0], [1, 2]), "lmax": 1},
        (-2, 2, 1, 1, 3, 1, 1, 8, 1, 1, 14, 1, 1,
         18, 23, 1, 1, 2, 4, 2, TWO, 0, 5, 2, 3, 4, 6, 2, HALF, 0, 7, 2, 5, 0, 8, 2, ONE, TWO),
    ),
    (
        {"lmax": 9, "transform": "points", "spin": 2, "tolerance": 2.0**-20},
        (-2, 0, 1, 4, 2, 1, 9, 3, 1, 9, 6, 1, 2, 8, 1, 1, 14, 1, 1, 19, 1, (0x3FF - 20) << 52),
    ),
    (
        {"grid": healfft.Grid.gauss_lobatto(3, 4, aliases="dropped", mmax=[0, 1, 0]), "lmax": 1, "field": "wind"}
        | {"radius": 2},
        (-2, 2, 1, 1, 3, 1, 1, 5, 1, 4, 6, 1, 1, 8, 1, 1, 14, 1, 1,
         18, 17, 0, 1, 9, 1, 1, 3, 2, 1, 4, 11, 1, 1, 12, 3, 0, 1, 0, 22, 1, TWO),
    ),
    ({"lmax": 9, "transform": "rotation"}, (-2, 0, 1, 5, 2, 1, 9, 3, 1, 9, 8, 1, 1, 14, 1, 1)),
]  # fmt: skip


def stored_plan(description):
    """Unpickles a CPU plan. Protocol 0 is text: getattr(Plan, "_from_description")(description, -2)."""
    words = "".join(f"I{word}\n" for word in description)
    text = f"cbuiltins\ngetattr\n(chealfft._plan\nPlan\nV_from_description\ntR(({words}tI-2\ntR."
    return pickle.loads(text.encode())


@pytest.mark.parametrize(("options", "description"), STORED)
def test_version_3_is_written_and_version_2_is_read_too(options, description):
    plan, current = healfft.Plan(device="cpu", **options), (-3, *description[1:])
    assert plan.__reduce__() == (healfft.Plan._from_description, (current, -2))
    assert stored_plan(description).spec == stored_plan(current).spec == plan.spec


def test_pickles_name_no_private_module():
    assert b"healfft._" not in pickle.dumps(healfft.Plan(healfft.Grid.octahedral(6), 2, device="cpu"))


COARSE = healfft.Grid.equiangular("CC", 32, 64)


@pytest.mark.parametrize(
    ("pixels", "lmax", "iterations", "description"),
    [
        (2, 9, 2, (0, 2, 9, 9, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1)),
        (2, 9, 2, (-2, 1, 1, 2, 2, 1, 9, 3, 1, 9, 8, 1, 1, 14, 1, 1)),
        (COARSE, 31, 0, (-2, 2, 1, 31, 3, 1, 31, 8, 1, 1, 14, 1, 1, 18, 9, 0, 1, 2, 1, 1, 32, 2, 1, 64)),
    ],
)
def test_an_old_plan_keeps_an_analysis_that_a_new_one_refuses(rng, pixels, lmax, iterations, description):
    new, old = healfft.Plan(pixels, lmax, device="cpu"), pickle.loads(pickle.dumps(stored_plan(description)))
    maps = rng.normal(size=new.forward_in_shape)
    with pytest.raises(ValueError, match=r"too coarse|diverge"):
        pickle.loads(pickle.dumps(new)).forward(maps, iterations=iterations)
    weights, expected = np.pi / 12 if pixels == 2 else COARSE.weights[:, None], np.zeros(new.forward_out_shape, complex)
    for _ in range(iterations + 1):
        expected += new.inverse_adjoint(weights * (maps - new.inverse(expected)))
    assert_close(old.forward(maps, iterations=iterations), expected)


def test_the_objects_that_release_0_2_stored_open(released_folder, rng):
    *plans, grid = pickle.loads((released_folder / "16bf942/objects.pickle").read_bytes())
    assert grid == healfft.Grid([0.3, 1.1, 2.0], [4, 9, 6], phi0=0.2, weights=[0.5, 0.7, 0.6])
    options = [
        {"grid": healfft.Grid.equiangular("CC", 18, 36), "lmax": 16, "spin": 1},
        {"grid": grid, "lmax": 5, "dtype": "f4", "arithmetic": "single"},
        {"nside": 8, "lmax": 16, "rings": range(5, 12)},
        {"lmax": 16, "transform": "points", "tolerance": 1e-8},
        {"lmax": 16, "transform": "rotation"},
    ]
    made = [healfft.Plan(device="cpu", **each) for each in options]
    assert [plan.spec for plan in plans] == [plan.spec for plan in made]
    for old, new in zip(plans[:3], made, strict=False):
        maps = rng.normal(size=new.forward_in_shape)
        assert np.array_equal(old.forward(maps), new.forward(maps))


def test_the_plans_that_release_0_3_stored_have_their_results(released_folder):
    for plan, maps, alm in pickle.loads((released_folder / "0.3.0/plans.pickle").read_bytes()):
        assert_close(plan.forward(maps, iterations=1), alm)


@pytest.mark.parametrize("name", ["Deflected", "Solution"])
def test_a_result_that_release_0_2_pickled_finds_its_class(name):
    assert pickle.loads(f"chealfft._plan\n{name}\n.".encode()) is getattr(healfft, name)


def test_a_stored_grid_is_read():
    text = "cbuiltins\ngetattr\n(chealfft._grid\nGrid\nV_from_words\ntR((I0\nI1\nI8\nI1\nI1\nI6\nttR."
    assert pickle.loads(text.encode()) == healfft.Grid.octahedral(6)


def test_version_1_is_read():
    plan = stored_plan((0, 4, 9, 7, 1, 3, 5, 1, 4, 1, 0, 0, 0, 6, 11))
    assert plan.spec == healfft.Plan(device="cpu", **STORED[1][0] | {"orders": None}).spec


def test_the_writer_and_the_reader_agree_on_every_key():
    spec = Spec(*range(1, 16), rings=(16, 17, 18), orders=(19, 20, 21), ring_weights=(22, 23, 24, 25), grid=SCATTERED)
    spec = spec._replace(tolerance=26, arithmetic=27, unchecked_analysis=28)
    assert len(set(spec)) == len(Spec._fields)
    assert decode(encode(spec)) == spec


@pytest.mark.parametrize("name", TRANSFORMS)
def test_pickles_keep_every_option(device, name):
    plan = healfft.Plan(**TRANSFORMS[name])
    copy = pickle.loads(pickle.dumps(plan))
    assert (copy.spec, copy.device) == (plan.spec, plan.device)


def test_long_runs_are_short():
    rings = np.r_[1:3000, 5000:8191:2]
    plan = healfft.Plan(2048, 4096, transform="none", rings=rings, orders=list(range(3, 4097, 8)), device="cpu")
    assert encode(plan.spec)[-13:] == (15, 6, 1, 1, 2999, 5000, 2, 1596, 16, 3, 3, 8, 512)
    assert plan.rings == tuple(rings)


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ((), "no version number, and 0 integers"),
        ((0,) * 16, "no version number, and 16 integers"),
        ((-4, 1, 1, 2), "format 4, which needs a later version"),
        ((-2, 1, 1, 2, 999, 2, 5, 6), "key 999, an option that needs a later version"),
        ((-2, 1, 1, 2, 1, 1, 4), "key 1, which is negative, repeated or out of order"),
        ((-2, -1, 1, 2), "key -1, which is negative"),
        ((-2, 1), "key 1, whose value is empty or cut short"),
        ((-2, 1, 2, 2), "key 1, whose value is empty or cut short"),
        ((-2, 1, 1, 2, 15, 0), "key 15, whose value is empty"),
        ((-2, 1, 2, 2, 2), "key 1, whose value is not one integer"),
        ((-2, 1, 1, 2, 6, 1, 2**32), "key 6, whose value 4294967296 is out of range"),
        ((-2, 1, 1, 2, 15, 2, 1, 1), "key 15, whose value is not runs"),
        ((-2, 1, 1, 2, 15, 3, 1, 1, 0), "key 15, with a run that is empty"),
        ((-2, 1, 1, 2, 16, 3, 1, 1, 2**40), "key 16, with a run that is empty or out of range"),
        ((-2, 1, 1, 2, 16, 3, 1, 2**62, 4), "key 16, with a run that is empty or out of range"),
        ((-2, 18, 3, 99, 1, 1), "a grid with key 99, an option that needs a later version"),
        ((-2, 18, 2, 1, 1), "a grid with key 1, whose value is empty or cut short"),
        ((-2, 18, 6, 1, 1, 2, 4, 1, 0), "a grid with key 4, whose value is not one number for each ring"),
    ],
)
def test_an_unreadable_description_names_its_fault(description, message):
    with pytest.raises(ValueError, match=message):
        stored_plan(description)
