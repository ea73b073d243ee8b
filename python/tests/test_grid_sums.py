"""Every field and operator on grids, with batches, factors, iteration and the solver, against direct sums."""

from math import comb, factorial

import numpy as np
import pytest
from support import assert_close, normal, random_grid, ring_of_each_pixel

import healfft
from healfft import Grid

LMAX, MMAX = 5, 4
FIELDS = [("real", 0), ("real", 3), ("tqu", 2), ("gradient", 1), ("complex", 0), ("complex", -2)]
PRECISIONS = [(np.float64, 1e-13), (np.float32, 1e-6)]


@pytest.fixture(params=["listed", "octahedral", "image"])
def grid(request, rng):
    if request.param == "listed":
        return random_grid(rng, 17, 20)
    if request.param == "octahedral":
        return Grid.octahedral(6, phi0=rng.uniform(-1, 1, 6))
    return Grid.equiangular("MWflip", 8, 9, phi0=np.pi / 9, quadrature="weights")


def longitudes(grid):
    rings = ring_of_each_pixel(grid)
    return grid.phi0[rings] + 2 * np.pi * (np.arange(grid.npix) - grid.offsets[rings]) / grid.nphi[rings]


def harmonic(grid, s, l, m):
    """sY_lm at each pixel, by the sum of Goldberg and others (1967), and 0 in the holes."""
    if l < max(abs(s), abs(m)):
        return np.zeros(grid.npix, complex)
    rings = ring_of_each_pixel(grid)
    cos, sin = np.cos(grid.theta[rings] / 2), np.sin(grid.theta[rings] / 2)
    total = 0
    for r in range(max(0, m - s), min(l - s, l + m) + 1):
        power = 2 * r + s - m
        total += (-1) ** (l + m - r - s) * comb(l - s, r) * comb(l + s, r + s - m) * cos**power * sin ** (2 * l - power)
    square = factorial(l + m) * factorial(l - m) * (2 * l + 1) / (4 * np.pi * factorial(l + s) * factorial(l - s))
    return (rings >= 0) * np.sqrt(square) * total * np.exp(1j * m * longitudes(grid))


def packed_harmonics(grid, s):
    """A column for each real of the layout "real_packed", and its degree."""
    columns, degrees = [harmonic(grid, s, l, 0) for l in range(LMAX + 1)], list(range(LMAX + 1))
    for m in range(1, MMAX + 1):
        for l in range(m, LMAX + 1):
            plus, minus = harmonic(grid, s, l, m), (-1) ** m * harmonic(grid, s, l, -m)
            columns += [(plus + minus) / np.sqrt(2), 1j * (plus - minus) / np.sqrt(2)]
            degrees += [l, l]
    return np.transpose(columns), np.array(degrees)


def synthesis_matrix(grid, field, spin):
    """From a flattened item of coefficients to one of maps, and the degree of each column."""
    if field == "complex":
        modes = [(l, m) for l in range(LMAX + 1) for m in range(-MMAX, MMAX + 1)]
        return np.transpose([harmonic(grid, spin, *mode) for mode in modes]), np.array(modes)[:, 0]
    y, degrees = packed_harmonics(grid, spin)
    t, zero = packed_harmonics(grid, 0)[0].real, np.zeros(y.shape)
    if field == "tqu":
        blocks = [[t, zero, zero], [zero, -y.real, y.imag], [zero, -y.imag, -y.real]]
    elif field == "gradient":
        blocks = [[-y.real], [-y.imag]]
    else:
        blocks = [[-y.real, y.imag], [-y.imag, -y.real]] if spin else [[t]]
    return np.block(blocks), np.tile(degrees, len(blocks[0]))


def plan_of(grid, field, spin, dtype=np.float64):
    layout = "dense" if field == "complex" else "real_packed"
    return healfft.Plan(grid, LMAX, MMAX, field=field, spin=spin, alm_layout=layout, dtype=dtype)


def with_nan_in_holes(grid, maps):
    return np.where((ring_of_each_pixel(grid) < 0).reshape(grid.shape), np.nan, maps)


@pytest.mark.parametrize(("dtype", "tolerance"), PRECISIONS)
@pytest.mark.parametrize(("field", "spin"), FIELDS)
def test_operators_with_factors_and_iterations(device, rng, grid, field, spin, dtype, tolerance):
    plan, (s, degrees) = plan_of(grid, field, spin, dtype), synthesis_matrix(grid, field, spin)
    analysis = s.conj().T * np.resize(grid.weights[ring_of_each_pixel(grid)], len(s))
    iterated = analysis
    for _ in range(2):
        iterated = iterated + analysis - analysis @ s @ iterated

    mask, beam = rng.random(plan.forward_in_shape), rng.random(LMAX + 1)
    factors = {"pixel_factors": with_nan_in_holes(grid, mask), "l_factors": beam}
    maps = normal(rng, (3, *plan.forward_in_shape), field == "complex")
    alm = normal(rng, (3, *plan.forward_out_shape), field == "complex")
    for to_alm, to_maps, matrix, iterations in [
        (plan.inverse_adjoint, plan.inverse, s.conj().T, 0),
        (plan.forward, plan.forward_adjoint, analysis, 0),
        (plan.forward, plan.forward_adjoint, iterated, 2),
    ]:
        matrix = beam[degrees, None] * matrix * mask.ravel()
        result = to_alm(with_nan_in_holes(grid, maps), iterations=iterations, **factors)
        assert_close(result, (maps.reshape(3, -1) @ matrix.T).reshape(alm.shape), tolerance)
        result = to_maps(alm, iterations=iterations, **factors)
        assert_close(result, (alm.reshape(3, -1) @ matrix.conj()).reshape(maps.shape), tolerance)


@pytest.mark.parametrize("preconditioner", ["auto", "none", "diagonal"])
@pytest.mark.parametrize(("field", "spin"), FIELDS)
def test_the_damped_solver(device, rng, grid, field, spin, preconditioner):
    plan, (s, degrees) = plan_of(grid, field, spin), synthesis_matrix(grid, field, spin)
    mask, beam = rng.random(grid.shape), rng.uniform(0.5, 1, LMAX + 1)
    maps, rows = normal(rng, (2, *plan.forward_in_shape), field == "complex"), np.resize(mask, len(s))
    a = rows[:, None] * s * beam[degrees]
    expected = np.linalg.solve(
        a.conj().T @ a + 0.25 * np.eye(len(degrees)), a.conj().T @ (rows * maps.reshape(2, -1)).T
    )
    solution = plan.solve(
        with_nan_in_holes(grid, maps),
        pixel_factors=with_nan_in_holes(grid, mask),
        l_factors=beam,
        damping=0.5,
        tolerance=1e-13,
        max_iterations=500,
        preconditioner=preconditioner,
    )
    assert solution.converged.all()
    assert_close(solution.alm.reshape(2, -1), expected.T, 1e-11)


@pytest.mark.parametrize(("dtype", "tolerance"), PRECISIONS)
@pytest.mark.parametrize("field", ["real", "complex"])
@pytest.mark.parametrize("strategy", ["auto", "per_length", "batched"])
def test_ring_ffts_alias_and_scale_each_ring(device, rng, grid, strategy, field, dtype, tolerance):
    options = {"field": field, "ring_norm": "ortho", "ring_strategy": strategy, "dtype": dtype}
    plan = healfft.Plan(grid, mmax=12, transform="ring_fft", **options)
    orders = np.arange(-13 if field == "complex" else 0, 13)
    in_ring = (ring_of_each_pixel(grid) == np.arange(grid.nrings)[:, None]) / np.sqrt(grid.nphi[:, None])
    waves = in_ring[:, None, :] * np.exp(1j * orders[:, None] * longitudes(grid))
    maps, modes = normal(rng, (2, *grid.shape), field == "complex"), normal(rng, (2, grid.nrings, len(orders)), True)
    expected = np.einsum("rmp,bp->brm", waves.conj(), maps.reshape(2, -1))
    assert_close(plan.forward(with_nan_in_holes(grid, maps)), expected, tolerance)
    counts = np.where((orders > 0) & (field == "real"), 2, 1)
    expected = np.einsum("rmp,brm->bp", waves, counts * modes).reshape(maps.shape)
    assert_close(plan.inverse(modes), expected if field == "complex" else expected.real, tolerance)
