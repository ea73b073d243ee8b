import os

import numpy as np
import pytest

import healfft

OPERATORS = ["forward", "inverse", "forward_adjoint", "inverse_adjoint"]

# Rings in no order, with both poles, a repeat, one pixel alone, and holes before, between and after them.
SCATTERED = healfft.Grid(
    theta=[2.0, 0.0, 0.7, np.pi, 0.7, np.pi - 0.7],
    nphi=[7, 1, 4, 3, 9, 4],
    phi0=[0.3, 0.0, -1.0, 2.0, 7.5, 0.1],
    offsets=[20, 2, 30, 3, 8, 35],
    weights=[0.4, 0.1, 0.5, 0.2, 0.3, 0.6],
    npix=41,
)
HOLES = [0, 1, 6, 7, 17, 18, 19, 27, 28, 29, 34, 39, 40]

# One for each way in which arrays are shaped or m > 0 is counted.
_ON_HEALPIX = {
    "scalar": {"lmax": 3},
    "tqu_nested": {"lmax": 3, "mmax": 2, "field": "tqu", "ordering": "nested", "weights": "ring"},
    "spin_l_major": {"lmax": 3, "spin": 1, "alm_layout": "l_major"},
    "gradient_dense": {"lmax": 3, "spin": 2, "field": "gradient", "alm_layout": "dense"},
    "xy": {"nside": 3, "lmax": 3, "ordering": "xy_north_clockwise"},
    "packed": {"lmax": 3, "alm_layout": "real_packed"},
    "complex": {"lmax": 2, "field": "complex", "spin": -1},
    "ring_fft": {"mmax": 5, "transform": "ring_fft", "ring_norm": "ortho"},
    "complex_ring_fft": {"mmax": 2, "transform": "ring_fft", "field": "complex"},
    "legendre": {"lmax": 3, "transform": "legendre", "spin": 2},
    "subsets": {"lmax": 3, "rings": [1, 2, 5], "orders": (0, 2, 3)},
    "tqu_without_m_0": {"lmax": 3, "field": "tqu", "orders": range(1, 4, 2)},
    "packed_without_m_0": {"lmax": 3, "alm_layout": "real_packed", "rings": range(2, 6), "orders": [1, 2]},
    "ring_fft_without_m_0": {"mmax": 5, "transform": "ring_fft", "rings": np.array([1, 4, 6]), "orders": [2, 5]},
    "legendre_without_m_0": {"lmax": 3, "transform": "legendre", "rings": [3, 4], "orders": np.array([1, 3])},
}
TRANSFORMS = {name: {"nside": 2, **options} for name, options in _ON_HEALPIX.items()} | {
    "interpolated_images": {"grid": healfft.Grid.equiangular("CC", 5, 8), "lmax": 3, "spin": 2},
    "scattered_rings": {"grid": SCATTERED, "lmax": 3},
}

# The same for points.
FIELDS = {
    "scalar": {"lmax": 5},
    "tqu": {"lmax": 5, "mmax": 3, "field": "tqu"},
    "spin_l_major": {"lmax": 4, "spin": 1, "alm_layout": "l_major"},
    "gradient_dense": {"lmax": 4, "spin": 3, "field": "gradient", "alm_layout": "dense"},
    "packed": {"lmax": 4, "alm_layout": "real_packed"},
    "l_major": {"lmax": 4, "mmax": 3, "alm_layout": "l_major"},
    "complex_scalar": {"lmax": 3, "field": "complex"},
    "complex_spin": {"lmax": 3, "field": "complex", "spin": -1},
    "without_m_0": {"lmax": 5, "orders": [1, 4]},
    "gradient": {"lmax": 3, "spin": 1, "field": "gradient"},
    "spin_at_lmax": {"lmax": 2, "spin": 2},
    "wind": {"lmax": 3, "field": "wind", "radius": 3.0},
    "scalar_gradient": {"lmax": 3, "field": "scalar_gradient", "radius": 0.5},
}


def assert_close(actual, expected, tolerance=1e-12):
    """In relative L2."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    assert np.linalg.norm(expected) > 0
    assert np.linalg.norm(actual - expected) / np.linalg.norm(expected) <= tolerance


def normal(rng, shape, is_complex=False):
    return rng.normal(size=shape) + 1j * rng.normal(size=shape) if is_complex else rng.normal(size=shape)


def random_alm(rng, lmax, mmax=None, axes=()):
    mmax = lmax if mmax is None else mmax
    alm = normal(rng, (*axes, (mmax + 1) * (2 * lmax + 2 - mmax) // 2), True)
    alm.imag[..., : lmax + 1] = 0
    return alm


def random_positions(rng, *shape):
    return np.stack([np.arccos(rng.uniform(-1, 1, shape)), rng.uniform(-7, 7, shape)], axis=-1)


def plan_through(positions, **options):
    """A CPU plan with a ring of one pixel at each position: the same sums as a points plan's, with no window."""
    theta, phi = np.reshape(positions, (-1, 2)).T
    return healfft.Plan(healfft.Grid(theta, 1, phi).flattened(), device="cpu", **options)


def points_case(rng, name, count, batch=()):
    """A field's options, random coefficients and values, and the positions of the values."""
    options, positions = FIELDS[name], random_positions(rng, count)
    plan = plan_through(positions, **options)
    values = normal(rng, batch + plan.forward_in_shape, "complex" in name)
    return options, normal(rng, batch + plan.forward_out_shape, "packed" not in name), values, positions


def ring_of_each_pixel(grid):
    """-1 in a hole."""
    rings = np.full(grid.npix, -1)
    for ring, (offset, length) in enumerate(zip(grid.offsets, grid.nphi, strict=True)):
        rings[offset : offset + length] = ring
    return rings


def random_grid(rng, nrings, longest):
    theta = rng.permutation(np.r_[0, np.pi, rng.uniform(0, np.pi, nrings - 2)])
    nphi, places = rng.integers(1, longest, nrings), rng.permutation(nrings)
    offsets = np.cumsum(nphi[places] + rng.integers(0, 3, nrings))[np.argsort(places)] - nphi
    weights = rng.normal(1, 1, nrings) * 4 * np.pi / nphi.sum()
    return healfft.Grid(theta, nphi, rng.uniform(-7, 7, nrings), offsets, weights)


def case(rng, name, operator, batch=()):
    """An operator's arguments, a random input, and what a CPU plan makes of it."""
    options = TRANSFORMS[name]
    plan = healfft.Plan(device="cpu", **options)
    if operator in ("forward", "inverse_adjoint"):
        x = normal(rng, batch + plan.forward_in_shape, "complex" in name or "legendre" in name)
    else:
        x = normal(rng, batch + plan.forward_out_shape, "packed" not in name)
    call = {"iterations": 1} if operator.startswith("forward") and "transform" not in options else {}
    return options | call, x, getattr(plan, operator)(x, **call)


def gpu_library(name, sees_gpu):
    """The module, if it is installed with CUDA."""
    try:
        module = __import__(name)
        if sees_gpu(module):
            return module
    except (ImportError, RuntimeError):
        pass
    (pytest.fail if os.environ.get("HEALFFT_REQUIRE_GPU") == "1" else pytest.skip)(f"needs {name} with CUDA")


def torch_capture(graph):
    """JAX is in this process too, and a thread of XLA's polls its streams, which would end a global capture."""
    import torch

    return torch.cuda.graph(graph, capture_error_mode="thread_local")


def differences_at(positions, alm, **options):
    """A field's derivatives in theta and in phi, to about 1e-10. Points may lie on a pole."""

    def shifted(shift):
        theta, phi = np.moveaxis(positions + shift, -1, 0)
        over_a_pole = (theta < 0) | (theta > np.pi)
        theta = np.where(theta > np.pi, 2 * np.pi - theta, abs(theta))
        return plan_through(np.stack([theta, phi + np.pi * over_a_pole], -1), **options).inverse(alm)

    def along(step):
        return (8 * (shifted(step) - shifted(-step)) - shifted(2 * step) + shifted(-2 * step)) / (12 * step.sum())

    return np.stack([along(step) for step in 5e-4 * np.eye(2)], -1)
