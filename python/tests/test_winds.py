"""Winds, gradients, Laplacians and dropped orders, in NumPy, JAX and PyTorch."""

import pickle

import ducc0
import jax
import numpy as np
import pytest
import torch
from support import assert_close, gpu_library, normal, random_alm
from test_torch import host, tensor  # noqa: F401 (a fixture)

import healfft
import healfft.jax as hj
import healfft.torch as ht
from healfft import Grid

# ruff: noqa: F811

pytestmark = pytest.mark.usefixtures("device")

RADIUS = 6.37122e6
LMAX = 20
GRID = Grid.gauss_legendre(LMAX + 1, 44)
L = healfft.alm_labels(LMAX).l
EIGENVALUES = -L * (L + 1) / RADIUS**2


def gradient_by_ducc0(alm):
    options = {"lmax": LMAX, "spin": 1, "geometry": "GL", "ntheta": LMAX + 1, "nphi": 44, "mode": "DERIV1"}
    south, east = ducc0.sht.synthesis_2d(alm=alm[None], **options) / RADIUS
    return np.stack([east, -south])


def wind_and_sources(rng):
    potential, stream = random_alm(rng, LMAX, axes=(2,))
    east, north = gradient_by_ducc0(stream)
    return gradient_by_ducc0(potential) + np.stack([-north, east]), np.stack([potential, stream]) * EIGENVALUES


@pytest.mark.parametrize(("real", "tolerance"), [(np.float64, 1e-13), (np.float32, 1e-6)])
def test_winds_have_the_divergence_and_vorticity_of_their_potentials(rng, real, tolerance):
    wind, sources = wind_and_sources(rng)
    options = {"field": "wind", "radius": RADIUS}
    assert_close(healfft.forward(wind.astype(real), GRID, LMAX, **options), sources, tolerance)
    assert_close(healfft.inverse(sources.astype(np.result_type(real, 1j)), GRID, LMAX, **options), wind, tolerance)


def test_the_divergence_of_a_gradient_is_the_laplacian(rng):
    alm = random_alm(rng, LMAX)
    gradient = healfft.inverse(alm, GRID, LMAX, field="scalar_gradient", radius=RADIUS)
    assert_close(gradient, gradient_by_ducc0(alm))
    laplacian = healfft.laplacian(alm, LMAX, radius=RADIUS)
    assert_close(laplacian, EIGENVALUES * alm)
    assert_close(healfft.forward(gradient, GRID, LMAX, field="wind", radius=RADIUS), [laplacian, 0 * alm])
    assert_close(healfft.laplacian(laplacian, LMAX, power=-1, radius=RADIUS), alm * (L > 0))


def test_winds_at_points(rng):
    wind, sources = wind_and_sources(rng)
    positions = np.stack([GRID.theta, np.full(LMAX + 1, 2 * np.pi * 3 / 44)], -1)
    assert_close(healfft.inverse_at(sources, positions, LMAX, field="wind", radius=RADIUS), wind[..., 3])


def test_a_plan_keeps_its_radius_and_its_grids_rules(rng):
    grid = Grid.gauss_lobatto(22, 30, aliases="dropped", mmax=np.arange(22))
    plan = pickle.loads(pickle.dumps(healfft.Plan(grid, LMAX, field="wind", radius=np.float32(3))))
    assert (plan.radius, plan.spin, plan.grid) == (3, 1, grid)
    assert "Grid.gauss_lobatto(22, 30, aliases='dropped', mmax=...)" in repr(plan)
    assert "field='wind', alm_layout='m_major', radius=3.0" in repr(plan)
    alm = random_alm(rng, LMAX, axes=(2,))
    expected = alm * (L * (L + 1) / 9) ** 2
    assert plan.laplacian(alm, 2, out=alm) is alm
    assert_close(alm, expected)
    assert healfft.get_plan(2, 3, radius=1) is healfft.get_plan(2, 3)


def test_rings_that_drop_aliases_are_real_ffts(rng):
    grid = Grid([0.4, 1.0, 2.0], [6, 7, 20], aliases="dropped", mmax=[9, 9, 4])
    options = {"mmax": 8, "transform": "ring_fft"}
    maps, modes, kept = normal(rng, 33), normal(rng, (3, 9), True), [4, 4, 5]
    spectra = [np.fft.rfft(ring)[:count] for ring, count in zip(np.split(maps, [6, 13]), kept, strict=True)]
    assert_close(healfft.forward(maps, grid, **options), [np.pad(each, (0, 9 - each.size)) for each in spectra])
    rings = [np.fft.irfft(row[:count], n, norm="forward") for row, count, n in zip(modes, kept, grid.nphi, strict=True)]
    assert_close(healfft.inverse(modes, grid, **options), np.concatenate(rings))


def stream_function(library, wind):
    """It drops orders, counts one once, and has each new operator."""
    grid, options = Grid.gauss_legendre(6, 8, aliases="dropped"), {"field": "wind", "radius": 2.5}
    potentials = library.laplacian(library.forward(wind, grid, 5, **options), 5, power=-1, **options)
    return library.inverse(potentials[..., 1, :], grid, 5, field="scalar_gradient", radius=2.5)


def test_jax_has_the_values_and_the_transpose(device, rng):
    if device == "cuda":
        gpu_library("jax", lambda module: module.devices("cuda"))
    wind, cotangent = normal(rng, (2, 3, 2, 6, 8))
    with jax.enable_x64(True), jax.default_device(jax.devices(device)[0]):
        result, pull_back = jax.vjp(jax.jit(jax.vmap(lambda x: stream_function(hj, x))), wind)
        (transposed,) = pull_back(cotangent)
    assert_close(result, stream_function(healfft, wind))
    assert np.vdot(transposed, wind) == pytest.approx(np.vdot(cotangent, result), rel=1e-12)


def test_pytorch_has_the_values_and_the_gradient(tensor, rng):
    wind, cotangent = normal(rng, (2, 3, 2, 6, 8))
    x = tensor(wind).requires_grad_()
    result = stream_function(ht, x)
    assert_close(host(result), stream_function(healfft, wind))
    (gradient,) = torch.autograd.grad(result, x, tensor(cotangent))
    assert np.vdot(host(gradient), wind) == pytest.approx(np.vdot(cotangent, host(result)), rel=1e-12)


def test_a_vector_module_takes_a_radius(tensor, rng):
    wind, sources = wind_and_sources(rng)
    assert_close(host(ht.VectorSHT(GRID, LMAX, radius=RADIUS)(tensor(wind))), sources)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (ValueError, "radius = 0 is not positive", lambda: healfft.Plan(2, radius=0)),
        (ValueError, "radius = -2 is outside", lambda: healfft.Plan(2, radius=-2)),
        (TypeError, "radius = 'earth' is not a real", lambda: healfft.Plan(2, radius="earth")),
        (ValueError, "spin = 2, but a WIND", lambda: healfft.Plan(2, field="wind", spin=2)),
        (TypeError, "power = 0.5 is not an integer", lambda: healfft.laplacian(np.ones(3), 1, power=0.5)),
        (ValueError, "power = 17 is above 16", lambda: hj.laplacian(np.ones(3), 1, power=17)),
        (ValueError, r"\(\.\.\., 3\)", lambda: healfft.laplacian(np.ones(4), 1)),
        (ValueError, "aliases = 'none' is not one of", lambda: Grid.octahedral(4, aliases="none")),
        (ValueError, r"mmax has shape \(3,\)", lambda: Grid.octahedral(4, mmax=[1, 2, 3])),
        (ValueError, "ring 1 has mmax = -1", lambda: Grid.octahedral(2, mmax=[1, -1])),
    ],
)
def test_bad_input_is_named(error, words, call):
    with pytest.raises(error, match=words):
        call()
