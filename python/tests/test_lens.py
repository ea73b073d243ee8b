import ducc0
import healpy
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import HOLES, SCATTERED, assert_close, normal, plan_through, random_alm, ring_of_each_pixel

import healfft

GAUSS = healfft.Grid.gauss_legendre(6, 11)
MAPS = {
    "ring": {"nside": 3},
    "nested": {"nside": 2, "ordering": "nested"},
    "some_rings": {"nside": 2, "rings": [1, 2]},
    "image": {"grid": GAUSS},
    "holes": {"grid": SCATTERED},
}


def pixel_centres(name):
    """Flattened, with a hole at the centre of some other pixel."""
    options = MAPS[name]
    if grid := options.get("grid"):
        rings = ring_of_each_pixel(grid)
        steps = (np.arange(grid.npix) - grid.offsets[rings]) / grid.nphi[rings]
        return np.c_[grid.theta[rings], grid.phi0[rings] + 2 * np.pi * steps]
    pixels = np.arange(12 if "rings" in options else 12 * options["nside"] ** 2)
    return np.transpose(healpy.pix2ang(options["nside"], pixels, nest=name == "nested"))


def frames(theta, phi):
    """The unit vectors up, south and east."""
    ring, east = np.c_[np.cos(phi), np.sin(phi), 0 * phi], np.c_[-np.sin(phi), np.cos(phi), 0 * phi]
    sine, cosine, z = np.sin(theta)[:, None], np.cos(theta)[:, None], np.array([0, 0, 1])
    return sine * ring + cosine * z, cosine * ring - sine * z, east


def moved(centres, deflection):
    """Positions, and the factor of a field of spin 1: a rigid turn along each great circle carries the frame along."""
    up, south, east = frames(*centres.T)
    turn = Rotation.from_rotvec(np.cross(up, deflection[0][:, None] * south + deflection[1][:, None] * east))
    x, y, z = turn.apply(up).T
    positions = np.c_[np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)]
    new_south = frames(*positions.T)[1]
    return positions, np.sum(new_south * (turn.apply(south) + 1j * turn.apply(east)), axis=1)


def deflection_at(centres, potentials, lmax):
    l = healpy.Alm.getlm(lmax)[0]
    return plan_through(centres, lmax=lmax, spin=1).inverse(np.sqrt(l * (l + 1)) * potentials)


def lensed(alm, centres, deflection, **options):
    positions, factor = moved(centres, deflection)
    plan = plan_through(positions, **options)
    maps = plan.inverse(alm)
    if options.get("field") == "complex":
        return maps * factor**plan.spin
    if plan.spin:
        turned = (maps[..., -2, :] + 1j * maps[..., -1, :]) * factor**plan.spin
        maps[..., -2, :], maps[..., -1, :] = turned.real, turned.imag
    return maps


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.parametrize("has_curl", [False, True])
def test_a_lens_moves_and_turns_a_polarised_sky(device, rng, name, has_curl):
    potentials, alm = 0.02 * random_alm(rng, 4, axes=(2,)) * [[1], [has_curl]], random_alm(rng, 7, 5, (2, 3))
    centres, curl = pixel_centres(name), potentials[1] if has_curl else None
    expected = lensed(alm, centres, deflection_at(centres, potentials, 4), lmax=7, mmax=5, field="tqu")
    expected[..., HOLES if name == "holes" else []] = 0
    options = {"lmax": 7, "mmax": 5, "curl": curl, "potential_lmax": 4, "field": "tqu", **MAPS[name]}
    maps = healfft.Lens(potentials[0], **options).inverse(alm)
    assert_close(maps, expected.reshape(2, 3, *GAUSS.shape) if name == "image" else expected)
    assert (healfft.lens(alm, potentials[0], **options) == maps).all()


@pytest.mark.parametrize("options", [{}, {"spin": 1}, {"spin": 3}, {"spin": -2, "field": "complex"}])
@pytest.mark.parametrize(("dtype", "tolerance"), [("c16", 1e-12), ("c8", 3e-6)])
def test_every_spin_at_both_precisions(device, rng, options, dtype, tolerance):
    centres, potential = pixel_centres("ring"), 0.01 * random_alm(rng, 8)
    alm = normal(rng, plan_through(centres, lmax=8, **options).forward_out_shape, True).astype(dtype)
    expected = lensed(alm, centres, deflection_at(centres, potential * [[1], [0]], 8), lmax=8, **options)
    maps = healfft.lens(alm, potential, 3, **options)
    assert maps.real.dtype == alm.real.dtype
    assert_close(maps, expected, tolerance)


def test_pixels_move_up_the_potential_and_along_the_contours_of_the_curl(device, rng):
    centres, step, field = pixel_centres("ring"), 1e-5, random_alm(rng, 5)
    shifted = [plan_through(centres + shift, lmax=5).inverse(field) for shift in step * np.r_[np.eye(2), -np.eye(2)]]
    south, east = np.subtract(shifted[:2], shifted[2:]) / (2 * step) / [np.ones(108), np.sin(centres[:, 0])]
    for potential, curl, deflection in ((field, None, [south, east]), (0 * field, field, [-east, south])):
        positions, _ = healfft.lensed_points(0.01 * potential, 3, 5, curl=None if curl is None else 0.01 * curl)
        assert_close(frames(*positions.T)[0], frames(*moved(centres, 0.01 * np.array(deflection))[0].T)[0], 1e-9)


def test_deflect_matches_ducc(device, rng):
    deflection = 0.1 * normal(rng, (3, 2, *GAUSS.shape))
    positions, rotations = healfft.Plan(GAUSS, 0, transform="none").deflect(deflection)
    assert (positions.shape, rotations.shape) == ((3, 6, 11, 2), (3, 6, 11))
    rings = {"theta": GAUSS.theta, "phi0": GAUSS.phi0, "nphi": GAUSS.nphi.astype("u8")}
    for item in range(3):
        pairs = deflection[item].reshape(2, -1).T.copy()
        expected = ducc0.misc.get_deflected_angles(
            **rings, ringstart=GAUSS.offsets.astype("u8"), deflect=pairs, calc_rotation=True
        )
        assert_close(np.exp(1j * np.c_[positions[item].reshape(-1, 2), rotations[item].ravel()]), np.exp(1j * expected))


@pytest.mark.parametrize("name", ["image", "holes"])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_adjoint_is_exact_and_reads_no_hole(device, rng, name, weighted):
    potential, curl = 0.02 * random_alm(rng, 6, axes=(2,))
    options = {"lmax": 6, "field": "tqu", "tolerance": 1e-3, **MAPS[name]}
    lens, alm = healfft.Lens(potential, curl=curl, **options), random_alm(rng, 6, axes=(3,))
    maps, weights = normal(rng, (3, *lens.points.shape)), rng.random(lens.points.shape)
    expected = np.sum(maps * lens.inverse(alm) * (weights if weighted else 1))
    if name == "holes":
        maps[:, HOLES] = weights[HOLES] = np.nan
    adjoint = lens.inverse_adjoint(maps, pixel_factors=weights if weighted else None)
    assert_close(np.sum((alm.conj() * adjoint).real * np.where(np.arange(28) < 7, 1, 2)), expected)
    assert np.isnan(maps).any() == (name == "holes")


def test_lensed_points_are_those_of_a_lens(device, rng):
    potential, alm = 0.02 * random_alm(rng, 6, 4), random_alm(rng, 6, 4, (2,))
    positions, rotations = healfft.lensed_points(potential, GAUSS, 6, 4)
    maps = healfft.inverse_at(alm, positions, 6, 4, rotations=rotations, spin=2)
    assert_close(maps, healfft.lens(alm, potential, GAUSS, 6, 4, spin=2), 1e-15)


def test_misuse_names_its_cause(rng):
    potential = 0.01 * random_alm(rng, 5)
    lens = healfft.Lens(potential, SCATTERED, 5)
    for error, message, call in [
        (ValueError, r"potential has shape \(21,\)", lambda: healfft.Lens(potential, 2, 4)),
        (ValueError, r"curl has shape \(20,\)", lambda: healfft.Lens(potential, 2, curl=potential[1:])),
        (ValueError, "potential_lmax = 0", lambda: healfft.Lens(potential[:1], 2, potential_lmax=0)),
        (ValueError, "one potential to a lens", lambda: healfft.Lens([potential, potential], 2)),
        (ValueError, "^potential has a coefficient that is not finite", lambda: healfft.Lens(potential * np.nan, 2)),
        (ValueError, "^potential has .* not finite", lambda: healfft.lens(potential, potential * np.nan, 2)),
        (ValueError, "^potential or curl has", lambda: healfft.Lens(potential, 2, curl=potential + np.inf)),
        (ValueError, "too large for float32", lambda: healfft.Lens(np.full(21, 3e38, "c8"), 2, dtype="f4")),
        (TypeError, "unknown option 'epsilon'", lambda: healfft.Lens(potential, 2, epsilon=1e-3)),
        (TypeError, "no option 'spin'", lambda: healfft.lensed_points(potential, 2, spin=2)),
        (TypeError, "takes no `points`", lambda: lens.inverse(potential, points=lens.points)),
        (ValueError, r"needs \(\.\.\., 41\)", lambda: lens.inverse_adjoint(np.ones(40))),
        (ValueError, r"deflection has shape \(48,\)", lambda: healfft.Plan(2).deflect(np.ones(48))),
    ]:
        with pytest.raises(error, match=message):
            call()
