"""Functions whose derivatives JAX and PyTorch are both tested on, with references that use neither.

A case has a function of a module and of arrays, the arrays, and the same function in NumPy.
"""

from typing import NamedTuple

import ducc0
import numpy as np
from scipy.spatial.transform import Rotation
from support import FIELDS, HOLES, SCATTERED, normal, plan_through, points_case, random_alm, ring_of_each_pixel

import healfft

POLES = [[0, 0.7], [np.pi, 4.0]]
WITH_POLES = healfft.Grid.equiangular("CC", 3, 4)


class Case(NamedTuple):
    function: object
    arrays: tuple
    reference: object
    like: object = normal  # makes a step of an array's shape

    def steps(self, rng):
        return tuple(self.like(rng, each.shape, np.iscomplexobj(each)) * 0.3 for each in self.arrays)

    def along(self, steps, time):
        return self.reference(*[each + time * step for each, step in zip(self.arrays, steps, strict=True)])


def differences(function, step=2e-4):
    """Its first and second derivatives at 0, to about 1e-10 and 1e-6."""
    far_back, back, here, ahead, far_ahead = (function(step * k) for k in range(-2, 3))
    first = (8 * (ahead - back) - far_ahead + far_back) / (12 * step)
    return first, (16 * (ahead + back) - far_ahead - far_back - 30 * here) / (12 * step**2)


def dot(first, second):
    return np.sum(np.conj(first) * second).real


def _turned(values, angles, options):
    spin = {"tqu": 2, "wind": 1, "scalar_gradient": 1}.get(options.get("field"), options.get("spin", 0))
    if options.get("field") == "complex":
        return values * np.exp(1j * spin * angles)
    if spin:
        pair = (values[..., -2, :] + 1j * values[..., -1, :]) * np.exp(1j * spin * angles)
        values = np.concatenate([values[..., :-2, :], np.stack([pair.real, pair.imag], -2)], -2)
    return values


def _folded(positions, rotations):
    """Past a pole, a point comes back at the opposite longitude, and upside down."""
    theta, phi = np.moveaxis(positions, -1, 0)
    half_turn = np.pi * ((theta < 0) | (theta > np.pi))
    theta = np.where(theta > np.pi, 2 * np.pi - theta, abs(theta))
    return np.stack([theta, phi + half_turn], -1), rotations + half_turn


def at_points(rng, name, is_adjoint):
    options, alm, values, positions = points_case(rng, name, 5, (2,))
    positions[:2] = POLES

    def reference(x, positions, rotations):
        positions, rotations = _folded(positions, rotations)
        plan = plan_through(positions, **options)
        if is_adjoint:
            return plan.inverse_adjoint(_turned(x, -rotations, options))
        return _turned(plan.inverse(x), rotations, options)

    def function(module, x, positions, rotations):
        call = module.inverse_adjoint_at if is_adjoint else module.inverse_at
        return call(x, positions, rotations=rotations, **options)

    return Case(function, (values if is_adjoint else alm, positions, normal(rng, 5)), reference)


def lensing(rng, name, grid=WITH_POLES, size=0.05):
    """The reference turns the frame of each pixel rigidly. With a size of 0, the pixels on the poles stay there."""
    options = FIELDS[name]
    _, alm, _, _ = points_case(rng, name, 1, (2,))
    layout = {"alm_layout": options.get("alm_layout", "dense" if "complex" in name else "default")}
    rings = ring_of_each_pixel(grid)
    theta, phi = (
        grid.theta[rings],
        grid.phi0[rings] + 2 * np.pi * (np.arange(grid.npix) - grid.offsets[rings]) / grid.nphi[rings],
    )
    gradient, l = plan_through(np.c_[theta, phi], lmax=3, spin=1, **layout), np.arange(4)
    potentials = size * normal(rng, gradient.forward_out_shape, "packed" not in name)

    def reference(alm, potential, curl):
        south, east = gradient.inverse(np.stack([potential, curl]), l_factors=np.sqrt(l * (l + 1.0)))
        frames = Rotation.from_euler("ZY", np.c_[phi, theta]) * Rotation.from_rotvec(np.c_[-east, south, 0 * east])
        w, x, y, z = np.roll(frames.as_quat(), 1, 1).T
        half_sum, half_difference = np.arctan2(z, w), np.arctan2(-x, y)
        positions = np.c_[2 * np.arctan2(np.hypot(x, y), np.hypot(w, z)), half_sum + half_difference]
        maps = _turned(plan_through(positions, **options).inverse(alm), half_difference - half_sum, options)
        maps[..., HOLES if grid is SCATTERED else []] = 0
        return maps.reshape(*maps.shape[:-1], *grid.shape)

    def function(module, alm, potential, curl):
        return module.lens(alm, potential, grid, curl=curl, potential_lmax=3, **options | layout)

    return Case(function, (alm, *potentials), reference)


def rotation(rng, theta=1.1):
    def reference(alm, angles):
        real_at_m_0 = np.where(np.arange(15) < 5, alm.real, alm)
        return np.array([ducc0.sht.rotate_alm(row, 4, *angles) for row in real_at_m_0])

    def function(module, alm, angles):
        return module.rotate_alm(alm, angles[0], angles[1], angles[2], 4)

    return Case(function, (random_alm(rng, 4, axes=(2,)), np.array([0.3, theta, -2.5])), reference)


def spectra_by_pairs(alm, other, lmax):
    plan = healfft.Plan(lmax=lmax, transform="none", device="cpu")
    rows = np.moveaxis(alm, -2, 0), np.moveaxis(np.broadcast_to(other, alm.shape), -2, 0)
    return np.stack([np.stack([plan.alm2cl(a, b) for b in rows[1]], -2) for a in rows[0]], -3)


def spectra(rng, has_other):
    def function(module, alm, other=None):
        return module.cross_spectra(alm, 4, other=other)

    arrays = random_alm(rng, 4, axes=(2, 3)), random_alm(rng, 4, axes=(3,))
    return Case(function, arrays[: 1 + has_other], lambda *given: spectra_by_pairs(given[0], given[-1], 4))


def random_covariance(rng, fields, lmax, rank=None, batch=()):
    columns = normal(rng, (*batch, fields, rank or 2 * fields, lmax + 1))
    return np.einsum("...ikl,...jkl->...ijl", columns, columns)


def _symmetric(rng, shape, _):
    step = normal(rng, shape)
    return (step + step.swapaxes(-3, -2)) / 4


def draws(rng, batch):
    """The reference mixes the draws of unit spectra with NumPy's Cholesky factors."""
    count = {} if batch else {"count": 2}
    units = healfft.draw_fields(np.eye(3)[..., None] * np.ones(5), seed=2**63 + 5, first_item=7, count=2)

    def reference(covariance):
        factors = np.linalg.cholesky(np.moveaxis(covariance, -1, -3))[..., healfft.alm_labels(4).l, :, :]
        return np.einsum("...aij,...ja->...ia", factors, units)

    def function(module, covariance):
        return module.draw_fields(covariance, seed=2**63 + 5, first_item=7, **count)

    return Case(function, (random_covariance(rng, 3, 4, batch=batch),), reference, _symmetric)


# Each kind of field, at points and lensed; the rest once. JAX takes only a few, since it compiles each.
CASES = {
    **{f"at_{name}": lambda rng, name=name: at_points(rng, name, False) for name in FIELDS},
    **{f"adjoint_at_{name}": lambda rng, name=name: at_points(rng, name, True) for name in FIELDS},
    **{f"lens_{name}": lambda rng, name=name: lensing(rng, name) for name in FIELDS},
    "lens_far_with_holes": lambda rng: lensing(rng, "spin_l_major", SCATTERED, 0.5),
    "lens_on_the_poles": lambda rng: lensing(rng, "tqu", size=0),
    "rotation": rotation,
    "rotation_about_z": lambda rng: rotation(rng, 0.0),
    "auto_spectra": lambda rng: spectra(rng, False),
    "cross_spectra": lambda rng: spectra(rng, True),
    "draws_of_one": lambda rng: draws(rng, ()),
    "draws_of_each": lambda rng: draws(rng, (2,)),
}
