"""XY order, against healpy's face coordinates."""

import itertools
import pickle

import healpy
import numpy as np
import pytest
from support import assert_close, normal, random_alm

import healfft

# The ways to lay a [face, y, x] array down. rot90 brings the end of the first row to its start.
TURNS = {"xy": 0, "xy_east": 1, "xy_north": 2, "xy_west": 3}
FORMS = [*TURNS, *(f"{name}_clockwise" for name in TURNS)]


def ring_numbers(nside, ordering):
    """Of each pixel of the ordering."""
    if ordering in ("ring", "nested"):
        pixels = np.arange(12 * nside**2)
        return pixels if ordering == "ring" else healpy.nest2ring(nside, pixels)
    face, y, x = np.indices((12, nside, nside))
    faces = np.rot90(healpy.xyf2pix(nside, x, y, face), TURNS[ordering.removesuffix("_clockwise")], axes=(1, 2))
    return (faces.swapaxes(1, 2) if ordering.endswith("clockwise") else faces).ravel()


@pytest.mark.parametrize("ordering", FORMS)
def test_transforms_match_healpy(device, rng, ordering):
    alm, maps, numbers = random_alm(rng, 9), normal(rng, 12 * 6**2), ring_numbers(6, ordering)
    assert_close(healfft.inverse(alm, 6, 9, ordering=ordering), healpy.alm2map(alm, 6)[numbers])
    plan = pickle.loads(pickle.dumps(healfft.Plan(6, 9, ordering=ordering)))
    assert f"ordering={ordering!r}" in repr(plan)
    assert_close(plan.forward(maps[numbers], iterations=2), healpy.map2alm(maps, 9, iter=2))


def test_reorder_between_any_two(device, rng):
    plan, maps = healfft.Plan(4, transform="none", ordering="xy", dtype="f4"), normal(rng, (2, 192)).astype("f4")
    for source, to in itertools.product(["ring", "nested", *FORMS], repeat=2):
        moved = plan.reorder(maps[:, ring_numbers(4, source)], to, source=source)
        assert np.array_equal(moved, maps[:, ring_numbers(4, to)]), (source, to)


@pytest.mark.parametrize(("ordering", "to"), [("ring", "xy"), ("xy", "ring"), ("xy_north", "nested")])
def test_reorder_guesses_no_source(ordering, to):
    with pytest.raises(TypeError, match="needs `source`"):
        healfft.Plan(2, transform="none", ordering=ordering, device="cpu").reorder(np.ones(48), to)


def test_lensing(device, rng):
    alm, potential, numbers = random_alm(rng, 5), 0.01 * random_alm(rng, 5), ring_numbers(3, "xy_east")
    assert_close(healfft.lens(alm, potential, 3, 5, ordering="xy_east"), healfft.lens(alm, potential, 3, 5)[numbers])
