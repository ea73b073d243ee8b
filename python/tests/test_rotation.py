import astropy.units as u
import ducc0
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import assert_close, normal, plan_through, random_alm, random_positions

import healfft

ANGLES = 0.3, 1.1, -2.5


@pytest.mark.parametrize(("dtype", "tolerance"), [("c16", 1e-12), ("c8", 3e-6)])
def test_it_matches_ducc(device, rng, dtype, tolerance):
    alm = random_alm(rng, 30, axes=(2, 3)).astype(dtype)
    expected = np.array([[ducc0.sht.rotate_alm(row.astype(complex), 30, *ANGLES) for row in item] for item in alm])
    expected[:, 1:, [0, 1, 31]] = 0  # E and B have no l below 2.
    rotated = healfft.rotate_alm(alm, *ANGLES, 30, field="tqu")
    assert rotated.dtype == dtype
    assert_close(rotated, expected, tolerance)


@pytest.mark.parametrize("options", [{"field": "complex"}, {"alm_layout": "real_packed"}, {"alm_layout": "l_major"}])
def test_values_move_with_their_points(device, rng, options):
    (theta, phi), plan = random_positions(rng, 60).T, healfft.Plan(lmax=5, transform="rotation", **options)
    vectors = np.c_[np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)]
    x, y, z = Rotation.from_euler("zyz", ANGLES).apply(vectors).T
    before, after = (
        plan_through(np.c_[at], lmax=5, **options) for at in ((theta, phi), (np.arccos(z), np.arctan2(y, x)))
    )
    alm = normal(rng, plan.forward_out_shape, options.get("alm_layout") != "real_packed")
    assert_close(after.inverse(plan.rotate_alm(alm, *ANGLES)), before.inverse(alm))


def test_in_place_and_accumulated(device, rng):
    plan, alm = healfft.Plan(lmax=9, transform="rotation"), random_alm(rng, 9)
    expected, turned = ducc0.sht.rotate_alm(alm, 9, *ANGLES), alm.copy()
    assert plan.rotate_alm(turned, ANGLES[0] * u.rad, np.array(ANGLES[1]), ANGLES[2], out=turned) is turned
    assert_close(turned, expected)
    workspace = np.empty(plan.workspace_size(), np.uint8) if device == "cpu" else None
    plan.rotate_alm(alm, *ANGLES, out=turned, accumulate=True, workspace=workspace)
    assert_close(turned, 2 * expected)


def test_misuse_names_its_cause(rng):
    plan, alm = healfft.Plan(lmax=3, transform="rotation"), random_alm(rng, 3)
    for error, message, call in [
        (ValueError, "not all finite", lambda: plan.rotate_alm(alm, 0, np.nan, 0)),
        (TypeError, "theta is in deg", lambda: plan.rotate_alm(alm, 0, 30 * u.deg, 0)),
        (TypeError, "phi = .* is not a real number", lambda: plan.rotate_alm(alm, 0, 0, np.ones(2))),
        (ValueError, "only healfft_rotate_alm", lambda: plan.inverse(alm)),
        (ValueError, "needs a plan with transform='rotation'", lambda: healfft.Plan(2, 3).rotate_alm(alm, *ANGLES)),
        (ValueError, "mixes every order", lambda: healfft.Plan(lmax=3, mmax=2, transform="rotation")),
    ]:
        with pytest.raises(error, match=message):
            call()
