"""A small synthesis and its adjoint, against harmonics that NumPy evaluates."""

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._core.plan import Plan

TOLERANCE = 1e-12
_NSIDE, _LMAX = 16, 32


def _harmonics() -> tuple[list[int], NDArray[np.complex128]]:
    """Those with closed forms, Y_l0 and then Y_mm: their places in an a_lm, and their values at the pixels."""
    rings = [_native.ring_info(_NSIDE, ring) for ring in range(1, 4 * _NSIDE)]
    theta = np.concatenate([np.full(length, colatitude) for _, length, colatitude, _ in rings])
    phi = np.concatenate([phi0 + 2 * np.pi * np.arange(length) / length for _, length, _, phi0 in rings])
    l, m = np.arange(_LMAX + 1), np.arange(1, _LMAX + 1)
    zonal = np.polynomial.legendre.legvander(np.cos(theta), _LMAX) * np.sqrt(2 * l + 1)
    sectoral = (-np.sin(theta) * np.exp(1j * phi))[:, None] ** m * np.sqrt(np.cumprod((2 * m + 1) / (2 * m)))
    return [*l, *(m * (2 * _LMAX + 3 - m) // 2)], np.hstack([zonal, sectoral]) / np.sqrt(4 * np.pi)


def self_check(device: str) -> float:
    """The larger relative error of the two transforms."""
    plan = Plan(_NSIDE, _LMAX, device=device)
    places, harmonics = _harmonics()
    rng = np.random.default_rng(1)
    has_mirror = np.arange(len(places)) > _LMAX  # m > 0 stands for -m too.
    alm = np.zeros(places[-1] + 1, complex)
    alm[places] = rng.normal(size=len(places)) + 1j * rng.normal(size=len(places)) * has_mirror
    noise = rng.normal(size=len(harmonics))
    pairs = [
        (plan.inverse(alm), (harmonics @ (alm[places] * (1 + has_mirror))).real),
        (plan.inverse_adjoint(noise)[places], noise @ harmonics.conj()),
    ]
    return float(np.max([np.linalg.norm(actual - expected) / np.linalg.norm(expected) for actual, expected in pairs]))
