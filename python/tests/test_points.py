import copy
import gc
import pickle

import astropy.units as u
import ducc0
import numpy as np
import pytest
from support import FIELDS, assert_close, normal, plan_through, points_case, random_alm, random_positions

import healfft

EDGES = [[0, 0.3], [np.pi, 2.0], [1.0, 2 * np.pi], [2.0, -50.0]]


def points_plan(lmax, **options):
    return healfft.Plan(lmax=lmax, transform="points", **options)


def ducc_rings(positions):
    """A ring of one pixel for each point, for which ducc0 sums directly."""
    count = len(positions)
    theta, phi0 = np.ascontiguousarray(positions.T, float)
    return {"theta": theta, "phi0": phi0, "nphi": np.ones(count, "u8"), "ringstart": np.arange(count, dtype="u8")}


@pytest.mark.parametrize("spin", range(4))
@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", None), ("f8", 1e-7), ("f4", 1e-4)])
def test_both_directions_match_ducc(device, rng, spin, dtype, tolerance):
    lmax, mmax, positions = 40, 33, np.r_[EDGES, random_positions(rng, 300)]
    alm, values = random_alm(rng, lmax, mmax, (2 if spin else 1,)), normal(rng, (2 if spin else 1, 304))
    plan = points_plan(lmax, mmax=mmax, spin=spin, dtype=dtype, tolerance=tolerance)
    points, arguments = healfft.Points(plan, positions), {"lmax": lmax, "mmax": mmax, "spin": spin}
    synthesis = plan.inverse(alm.squeeze(), points=points)
    assert (synthesis.dtype, plan.tolerance) == (dtype, tolerance)
    assert_close(
        synthesis, ducc0.sht.synthesis(alm=alm, **arguments, **ducc_rings(positions)).squeeze(), tolerance or 2e-13
    )
    expected = ducc0.sht.adjoint_synthesis(map=values, **arguments, **ducc_rings(positions)).squeeze()
    assert_close(plan.inverse_adjoint(values.squeeze(), points=points), expected, tolerance or 2e-13)


@pytest.mark.parametrize("name", FIELDS)
def test_functions_take_every_field_and_points_of_any_shape(device, rng, name):
    options, alm, values, positions = points_case(rng, name, 12, (2,))
    direct, image = plan_through(positions, **options), positions.reshape(3, 4, 2)
    images = values.reshape(*values.shape[:-1], 3, 4)
    assert_close(healfft.inverse_at(alm, image, **options), direct.inverse(alm).reshape(images.shape))
    assert_close(healfft.inverse_adjoint_at(images, image, **options), direct.inverse_adjoint(values))


@pytest.mark.parametrize("each", [False, True])
def test_call_options_apply_as_for_maps(device, rng, each):
    options, alm, values, positions = points_case(rng, "tqu", 20, (2,))
    plan, direct = points_plan(**options), plan_through(positions, **options)
    points, axes = healfft.Points(plan, positions.reshape(4, 5, 2)), (3,) * each
    weights, beam = rng.random((*axes, 20)), rng.random((*axes, 6))
    given = {"points": points, "pixel_factors": weights.reshape(*axes, 4, 5), "l_factors": beam}
    out = values.reshape(2, 3, 4, 5).copy()
    assert plan.inverse(alm, out=out, accumulate=True, **given) is out
    assert_close(out.reshape(values.shape), values + direct.inverse(alm, pixel_factors=weights, l_factors=beam))
    values[0, 1, 7] = healfft.UNSEEN
    expected = direct.inverse_adjoint(values, pixel_factors=weights, l_factors=beam, zero_unseen=True)
    if device == "cpu":
        given["workspace"] = np.empty(plan.workspace_size(2, points=points), np.uint8)
    assert_close(plan.inverse_adjoint(values.reshape(out.shape), zero_unseen=True, **given), expected)


def test_rotations_turn_q_and_u(device, rng):
    options, alm, _, positions = points_case(rng, "tqu", 9)
    psi, (t, q, v) = rng.uniform(-4, 4, 9), plan_through(positions, **options).inverse(alm)
    turned = (q + 1j * v) * np.exp(2j * psi)
    assert_close(healfft.inverse_at(alm, positions, rotations=psi, **options), [t, turned.real, turned.imag])


def test_solve_recovers_coefficients(device, rng):
    plan, alm, positions = points_plan(8), random_alm(rng, 8, axes=(2,)), random_positions(rng, 600)
    values, weights = plan_through(positions, lmax=8).inverse(alm), rng.uniform(0.5, 1, 600)
    values[:, 5], weights[5] = 100, 0
    solution = plan.solve(values, points=healfft.Points(plan, positions), pixel_factors=weights, tolerance=1e-13)
    assert solution.converged.all()
    assert_close(solution.alm, alm, 1e-11)


def test_sets_are_independent_and_can_be_set_again(device, rng):
    alm, (first, second, third) = random_alm(rng, 6), random_positions(rng, 3, 7)
    plan, given = points_plan(6), first.copy()
    one, two = healfft.Points(plan, given), healfft.Points(plan, second)
    given[:] = 0
    two.set(third)
    del plan
    gc.collect()
    for points, positions in ((one, first), (two, third)):
        assert_close(points.plan.inverse(alm, points=points), plan_through(positions, lmax=6).inverse(alm))
    assert (one.shape, one.size) == ((7,), 7)
    with pytest.raises(ValueError, match=r"shape \(6, 2\), but these points need \(7, 2\)"):
        one.set(second[:6])
    assert_close(one.plan.inverse(alm, points=one), plan_through(first, lmax=6).inverse(alm))


def test_no_points(device, rng):
    none = np.empty((0, 2))
    assert healfft.inverse_at(random_alm(rng, 4, axes=(5, 2)), none, 4, spin=2).shape == (5, 2, 0)
    assert healfft.inverse_adjoint_at(np.empty(0), none, 4).tolist() == [0] * 15


@pytest.mark.parametrize("bad", [[-1e-6, 0], [3.1416, 0], [np.nan, 0], [1, np.inf]])
def test_a_bad_point_is_named_or_gives_nan(device, rng, bad):
    plan, alm, positions = points_plan(4), random_alm(rng, 4), random_positions(rng, 2, 5)
    points, good = healfft.Points(plan, positions), positions.copy()
    positions[1, 2] = bad
    for refused in (lambda: healfft.Points(plan, positions), lambda: healfft.inverse_at(alm, positions, 4)):
        with pytest.raises(ValueError, match="point 7 has a theta outside"):
            refused()
    points.set(positions, check=False)
    assert np.flatnonzero(np.isnan(plan.inverse(alm, points=points))).tolist() == [7]
    assert np.isnan(healfft.inverse_adjoint_at(np.ones((2, 5)), positions, 4, check=False)).all()
    with pytest.raises(ValueError, match="point 7"):
        points.check()
    points.set(good)
    assert_close(plan.inverse(alm, points=points).ravel(), plan_through(good, lmax=4).inverse(alm))


@pytest.mark.parametrize(
    "form",
    [np.ndarray.tolist, np.asfortranarray, np.ma.array, lambda a: a.astype(">f8"), lambda a: a * u.rad]
    + [lambda a, dtype=dtype: a.astype(dtype) for dtype in ("i2", ">f4", "f2")],
)
def test_positions_in_any_form(rng, form):
    alm, positions = random_alm(rng, 4), np.array([[0.0, 1], [3, -2], [1, 9]])
    assert_close(healfft.inverse_at(alm, form(positions), 4), plan_through(positions, lmax=4).inverse(alm))


def test_single_precision_reaches_the_south_pole(device, rng):
    alm, pole = random_alm(rng, 4), np.array([[np.pi, 1]])
    assert_close(healfft.inverse_at(alm, pole.astype("f4"), 4), plan_through(pole, lmax=4).inverse(alm), 1e-6)


def test_plans_for_points_pickle_and_do_all_that_needs_no_maps(device, rng):
    plan = pickle.loads(pickle.dumps(points_plan(5, tolerance=1e-5)))
    assert repr(plan).startswith(
        "Plan(lmax=5, mmax=5, spin=0, transform='points', alm_layout='m_major', tolerance=1e-05"
    )
    plain, alm = healfft.Plan(1, 5, transform="none"), random_alm(rng, 7, 3)
    for other in (plan, healfft.Plan(lmax=5, transform="rotation")):
        assert_close(other.alm2cl(other.resize_alm(alm, 7, 3)), plain.alm2cl(plain.resize_alm(alm, 7, 3)))


def test_misuse_names_its_cause(rng):
    plan, sht, alm, positions = points_plan(3), healfft.Plan(2, 3), random_alm(rng, 3), random_positions(rng, 4)
    points = healfft.Points(plan, positions)
    for error, message, call in [
        (TypeError, "takes no nside or Grid", lambda: healfft.Plan(3, transform="points")),
        (ValueError, "transform='points' needs lmax", lambda: healfft.Plan(transform="points")),
        (ValueError, "tolerance = 1e-09 is outside", lambda: points_plan(3, tolerance=1e-9, dtype="f4")),
        (TypeError, "tolerance = '1e-3' is not a real", lambda: points_plan(3, tolerance="1e-3")),
        (ValueError, "only a POINTS plan takes one", lambda: healfft.Plan(2, tolerance=1e-3)),
        (ValueError, "needs `points`", lambda: plan.inverse(alm)),
        (ValueError, "has no weights", lambda: plan.forward(np.ones(4), points=points)),
        (ValueError, "only an SHT iterates", lambda: plan.inverse(alm, points=points, iterations=1)),
        (TypeError, "must be healfft.Points", lambda: plan.inverse(alm, points=positions)),
        (ValueError, "another plan", lambda: points_plan(3).inverse(alm, points=points)),
        (ValueError, "but this one has 'sht'", lambda: sht.inverse(alm, points=points)),
        (ValueError, "but this one has 'sht'", lambda: healfft.Points(sht, positions)),
        (TypeError, "not a healfft.Plan", lambda: healfft.Points(positions, plan)),
        (ValueError, "POINTS plan has no maps", lambda: plan.ring_reduce(np.ones(4), "sum")),
        (ValueError, r"needs \(\.\.\., 4\)", lambda: plan.inverse_adjoint(np.ones(5), points=points)),
        (
            ValueError,
            r"pixel_factors has shape \(5,\)",
            lambda: plan.inverse(alm, points=points, pixel_factors=[1] * 5),
        ),
        (ValueError, r"positions has shape \(2, 4\)", lambda: healfft.Points(plan, positions.T)),
        (ValueError, r"positions has shape \(2,\)", lambda: healfft.Points(plan, positions[0])),
        (ValueError, r"rotations has shape \(3,\)", lambda: healfft.Points(plan, positions, np.ones(3))),
        (TypeError, "positions is in deg", lambda: healfft.Points(plan, positions * u.deg)),
        (TypeError, "positions is in deg", lambda: healfft.Points(plan, [list(positions * u.deg)])),
        (TypeError, "positions is complex", lambda: healfft.Points(plan, positions + 0j)),
        (TypeError, "positions has masked", lambda: healfft.Points(plan, np.ma.array(positions, mask=True))),
        (
            TypeError,
            "this function has transform='points'",
            lambda: healfft.inverse_at(alm, positions, 3, transform="sht"),
        ),
        (TypeError, "cannot be pickled or copied", lambda: copy.copy(points)),
    ]:
        with pytest.raises(error, match=message):
            call()
