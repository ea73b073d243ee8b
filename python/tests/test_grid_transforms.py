"""Plans on grids, against ducc0."""

import functools

import ducc0
import healpy
import numpy as np
import pytest
from support import HOLES, SCATTERED, assert_close, normal, random_alm, random_grid, ring_of_each_pixel

import healfft
from healfft import Grid

# The fewest rings for exact analysis.
NRINGS = {
    "GL": lambda lmax: lmax + 1,
    "CC": lambda lmax: lmax + 2,
    "F1": lambda lmax: lmax + 1,
    "MW": lambda lmax: lmax + 1,
    "MWflip": lambda lmax: lmax + 1,
    "F2": lambda lmax: 2 * lmax + 1,
    "DH": lambda lmax: 2 * lmax + 2,
}


def named(kind, *sizes, **options):
    return Grid.gauss_legendre(*sizes, **options) if kind == "GL" else Grid.equiangular(kind, *sizes, **options)


def sky(rng, lmax, spin, mmax=None):
    """With ducc0's axis of components."""
    alm = random_alm(rng, lmax, mmax, (2 if spin else 1,))
    alm[:, healpy.Alm.getlm(lmax)[0][: alm.shape[1]] < spin] = 0
    return alm


def rings_of(grid):
    return {
        "theta": grid.theta,
        "nphi": grid.nphi.astype(np.uint64),
        "phi0": grid.phi0,
        "ringstart": grid.offsets.astype(np.uint64),
    }


def synthesis(grid, alm, **options):
    return ducc0.sht.synthesis(alm=alm, map=np.zeros((len(alm), grid.npix)), **rings_of(grid), **options)


@pytest.mark.parametrize(("lmax", "spin"), [(12, 0), (37, 2), (255, 0)])
@pytest.mark.parametrize("kind", NRINGS)
def test_images_match_ducc0(device, rng, kind, lmax, spin):
    nrings, nphi = NRINGS[kind](lmax), 2 * lmax + 2
    plan = healfft.Plan(named(kind, nrings, nphi, phi0=0.4), lmax, spin=spin)
    options = {"spin": spin, "lmax": lmax, "geometry": kind, "phi0": 0.4}
    alm, noise = sky(rng, lmax, spin), normal(rng, (2 if spin else 1, nrings, nphi))
    sizes = {"ntheta": nrings, "nphi": nphi}
    images = plan.inverse(alm)
    assert_close(images, ducc0.sht.synthesis_2d(alm=alm, **sizes, **options))
    assert_close(plan.forward(images), alm)
    assert_close(plan.forward(noise), ducc0.sht.analysis_2d(map=noise, **options))
    assert_close(plan.forward_adjoint(alm), ducc0.sht.adjoint_analysis_2d(alm=alm, **sizes, **options))
    assert_close(plan.inverse_adjoint(noise), ducc0.sht.adjoint_synthesis_2d(map=noise, **options))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-6)])
@pytest.mark.parametrize(("lmax", "mmax", "spin"), [(20, 20, 0), (33, 9, 3), (300, 300, 0)])
@pytest.mark.parametrize("kind", ["random", "octahedral"])
def test_rings_match_ducc0(device, rng, kind, lmax, mmax, spin, dtype, tolerance):
    grid = random_grid(rng, lmax + 3, 3 * lmax) if kind == "random" else Grid.octahedral(2 * lmax + 2)
    plan, options = healfft.Plan(grid, lmax, mmax, spin=spin, dtype=dtype), {"spin": spin, "lmax": lmax, "mmax": mmax}
    alm, rings = sky(rng, lmax, spin, mmax), ring_of_each_pixel(grid)
    expected, weights = synthesis(grid, alm, **options), grid.weights[rings]
    assert_close(plan.inverse(alm, out=np.full(expected.shape, np.nan, dtype)), expected, tolerance)
    assert_close(plan.forward_adjoint(alm), weights * expected, tolerance)
    maps = np.where(rings < 0, np.nan, normal(rng, expected.shape))
    for operator, factors in [(plan.inverse_adjoint, 1), (plan.forward, weights)]:
        expected = ducc0.sht.adjoint_synthesis(map=factors * maps, **rings_of(grid), **options)
        assert_close(operator(maps), expected, tolerance)


def test_healpix_as_a_grid_matches_healpy(device, rng):
    offsets, nphi, cosine, sine, shifted = healpy.ringinfo(8, np.arange(1, 32))
    grid = Grid(np.arctan2(sine, cosine), nphi, shifted * np.pi / nphi, offsets, np.full(31, 4 * np.pi / 768))
    maps = normal(rng, (3, 768))
    assert_close(healfft.forward(maps, grid, 16, field="tqu", iterations=3), healpy.map2alm(maps, 16))


def test_the_two_stages_have_a_row_for_each_ring(device, rng):
    alm = sky(rng, 5, 0)
    modes = healfft.inverse(alm, SCATTERED, 5, transform="legendre")
    assert_close(modes, ducc0.sht.alm2leg(alm=alm, lmax=5, theta=SCATTERED.theta))
    maps = healfft.inverse(modes, grid=SCATTERED, mmax=5, transform="ring_fft")
    assert_close(maps, synthesis(SCATTERED, alm, spin=0, lmax=5))

    grid, image = Grid.equiangular("F1", 4, 12), normal(rng, (4, 12))
    assert_close(healfft.forward(image, grid, mmax=6, transform="ring_fft"), np.fft.rfft(image))
    assert healfft.Plan(grid, 3, transform="legendre").forward_in_shape == (4, 4)


def test_images_may_be_flat_or_start_in_the_south(device, rng):
    alm, grid = sky(rng, 7, 2), Grid.equiangular("CC", 9, 16)
    images = ducc0.sht.synthesis_2d(alm=alm, spin=2, lmax=7, geometry="CC", ntheta=9, nphi=16)
    south_first = Grid.equiangular("CC", 9, 16, offsets=grid.offsets[::-1])
    for other, maps in [(grid.flattened(), images.reshape(2, -1)), (south_first, images[:, ::-1])]:
        assert_close(healfft.inverse(alm, other, 7, spin=2), maps)
        assert_close(healfft.forward(maps, other, 7, spin=2), alm)


# Here an image has the shape of one row for each component, which factors must not be mistaken for.
@pytest.mark.parametrize("mask_shape", [(2, 5), (2, 2, 5)])
def test_factors_and_batches_of_images(device, rng, mask_shape):
    plan = healfft.Plan(Grid.gauss_legendre(2, 5), 1, spin=1)
    images, mask, beam = normal(rng, (3, 2, 2, 5)), rng.random(mask_shape), rng.random(2)
    analyses = [ducc0.sht.analysis_2d(map=mask * item, spin=1, lmax=1, geometry="GL") for item in images]
    assert_close(plan.forward(images, pixel_factors=mask, l_factors=beam), beam[[0, 1, 1]] * analyses)
    with pytest.raises(ValueError, match=r"needs \(2, 5\) or \(2, 2, 5\)"):
        plan.forward(images, pixel_factors=np.ones(5))


def test_holes_keep_their_values_in_a_sum(device, rng):
    alm, out = sky(rng, 4, 0), normal(rng, (1, SCATTERED.npix))
    before = out.copy()
    healfft.Plan(SCATTERED, 4).inverse(alm, out=out, accumulate=True)
    assert_close(out, before + synthesis(SCATTERED, alm, spin=0, lmax=4))
    assert np.array_equal(out[:, HOLES], before[:, HOLES])


def test_the_solver_fits_rings_without_weights(device, rng):
    grid = Grid(np.linspace(0.1, 3.0, 20) + rng.uniform(-0.03, 0.03, 20), 24)
    alm, mask = sky(rng, 8, 0), rng.random(grid.shape) > 0.2
    images = np.where(mask, synthesis(grid, alm, spin=0, lmax=8).reshape(1, *grid.shape), 99)
    solution = healfft.Plan(grid, 8).solve(images, pixel_factors=mask, tolerance=1e-13, max_iterations=300)
    assert solution.converged.tolist() == [True]
    assert_close(solution.alm, alm, 1e-11)


def test_ring_statistics_and_missing_pixels_of_images(device, rng):
    plan, images = healfft.Plan(Grid.gauss_legendre(4, 9), 3, transform="none"), normal(rng, (2, 4, 9))
    assert_close(plan.ring_reduce(images, "mean"), images.mean(-1))
    assert np.array_equal(plan.ring_reduce(images, "argmax"), images.argmax(-1) + plan.grid.offsets)
    missing, mask = images > 1, np.empty(images.shape, np.uint8)
    marked = plan.mark_unseen(np.where(missing, healfft.UNSEEN, 0), images.copy(), mask=mask)
    assert np.array_equal(marked, np.where(missing, healfft.UNSEEN, images))
    assert np.array_equal(mask, missing)


@pytest.mark.parametrize("kind", NRINGS)
def test_analysis_is_exact_or_refused_unless_the_approximation_is_asked_for(device, rng, kind):
    make, rings, alm = functools.partial(named, kind), NRINGS[kind](31), random_alm(rng, 31)
    exact = make(rings, 63)
    assert_close(healfft.forward(healfft.inverse(alm, exact, 31), exact, 31), alm)
    for shape, needed in (((rings - 1, 63), rings), ((rings, 62), 63)):
        coarse = make(*shape)
        maps = healfft.inverse(alm, coarse, 31)
        with pytest.raises(ValueError, match=f"too coarse.* {needed} .*(WEIGHTS|weights)"):
            healfft.Plan(coarse, 31).forward(maps)
        expected = healfft.inverse_adjoint(maps * coarse.weights[:, None], coarse, 31)
        assert_close(healfft.forward(maps, make(*shape, quadrature="weights"), 31), expected)


def test_an_octahedral_grid_needs_rings_for_the_degrees(rng):
    maps = rng.normal(size=healfft.Grid.octahedral(8).shape)
    with pytest.raises(ValueError, match="too coarse"):
        healfft.forward(maps, healfft.Grid.octahedral(8), 8)
    grid = healfft.Grid.octahedral(8, quadrature="weights")
    assert_close(
        healfft.forward(maps, grid, 8), healfft.inverse_adjoint(maps * grid.weights.repeat(grid.nphi), grid, 8)
    )


def test_a_ring_or_a_point_within_a_floats_rounding_of_a_pole_is_on_it(device, rng):
    alm, latitudes = random_alm(rng, 9, axes=(2,)), np.linspace(90, -90, 7, dtype="f4")
    for theta in (
        np.arange(48) * np.pi / 47,
        np.radians(90 - latitudes),
        np.pi / 2 - np.radians(latitudes).astype(float),
    ):
        inside = theta.astype(float).clip(0, np.pi)
        assert (theta.astype(float) != inside).any()
        expected = healfft.inverse(alm, healfft.Grid(inside, 1), 9, spin=2)
        assert np.array_equal(healfft.inverse(alm, healfft.Grid(theta, 1), 9, spin=2), expected)
        positions = np.stack([theta.astype(float), 0 * inside], -1)
        assert_close(healfft.inverse_at(alm, positions, 9, spin=2), expected[..., 0])
