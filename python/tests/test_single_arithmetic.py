"""arithmetic="single" reaches the library from each interface."""

import pickle

import healpy
import numpy as np
import pytest
from support import assert_close, normal, random_alm, random_positions

import healfft

BOUND = 4e-6


def test_a_plan_keeps_it(device, rng):
    alm = random_alm(rng, 150).astype("c8")
    plan = pickle.loads(pickle.dumps(healfft.Plan(64, 150, dtype="f4", arithmetic="single")))
    assert "arithmetic='single'" in repr(plan)
    maps = plan.inverse(alm)
    assert_close(maps, healpy.alm2map(alm.astype("c16"), 64), BOUND)
    assert np.array_equal(maps, healfft.inverse(alm, 64, 150, arithmetic="single"))
    assert np.array_equal(maps, healfft.inverse(alm, 64, 150)) == (plan.device == "cpu")


def test_points_and_lensing(device, rng):
    alm, positions = random_alm(rng, 20).astype("c8"), random_positions(rng, 50)
    expected = healfft.inverse_at(alm.astype("c16"), positions, 20)
    assert_close(healfft.inverse_at(alm, positions, 20, arithmetic="single"), expected, BOUND)
    potential = (1e-4 * random_alm(rng, 20)).astype("c8")
    expected = healfft.lens(alm.astype("c16"), potential.astype("c16"), 8, 20)
    assert_close(healfft.lens(alm, potential, 8, 20, arithmetic="single"), expected, BOUND)


def test_gradients(rng):
    jax, torch = pytest.importorskip("jax"), pytest.importorskip("torch")
    import healfft.jax
    import healfft.torch

    maps = normal(rng, (3, 768)).astype("f4")
    leaf = torch.tensor(maps, dtype=torch.float64, requires_grad=True)
    (expected,) = torch.autograd.grad(healfft.torch.forward(leaf, 8, 16).abs().square().sum(), leaf)
    leaf = torch.tensor(maps, requires_grad=True)
    power = healfft.torch.forward(leaf, 8, 16, arithmetic="single").abs().square().sum()
    assert_close(torch.autograd.grad(power, leaf)[0].numpy(), expected.numpy(), 2 * BOUND)
    gradient = jax.grad(lambda x: (abs(healfft.jax.forward(x, 8, 16, arithmetic="single")) ** 2).sum())
    assert_close(np.asarray(gradient(maps)), expected.numpy(), 2 * BOUND)


def test_refusals():
    with pytest.raises(ValueError, match="arithmetic = 'single' needs float32"):
        healfft.forward(np.ones(12), 1, 1, arithmetic="single")
    with pytest.raises(ValueError, match="arithmetic = 'half'"):
        healfft.Plan(1, dtype="f4", arithmetic="half")
    with pytest.raises(ValueError, match="ROTATION"):
        healfft.Plan(lmax=4, transform="rotation", dtype="f4", arithmetic="single")
