"""rotate_alm."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._adapters.job import Job
from .._arrays.spaces import dtype_name
from .._core.plan import Plan
from ._arguments import limits_of, real
from ._arrays import Given, read_array, rows_of
from ._inplace import write_row

_ORTHOGONAL_WITHIN = 1e-6  # which a matrix in single precision is


def _angles_of(matrix: ArrayLike) -> tuple[float, float, float]:
    """Of Rz(phi) Ry(theta) Rz(psi)."""
    given = read_array("matrix", matrix)
    if given.shape != (3, 3):
        raise ValueError(f"matrix has shape {given.shape}, but must be (3, 3)")
    m = np.array([row.on_host("matrix", float) for row in given.rows()])
    if not np.isfinite(m).all():
        raise ValueError("matrix is not finite")
    if abs(m @ m.T - np.eye(3)).max() > _ORTHOGONAL_WITHIN or np.linalg.det(m) < 0:
        raise ValueError(f"matrix is not a rotation to within {_ORTHOGONAL_WITHIN}")
    phi = math.atan2(m[1, 2], m[0, 2])
    # Taken after undoing phi, psi makes up for its error, which is large where theta is near 0 or pi.
    sine, cosine, _ = math.cos(phi) * m[1] - math.sin(phi) * m[0]
    return math.atan2(sine, cosine), math.atan2(math.hypot(m[0, 2], m[1, 2]), m[2, 2]), phi


def _check_writable(given: Given) -> None:
    for part in given.parts:
        if "complex" not in dtype_name(part.owner):
            raise TypeError("alm is rotated in place, so it must be an array of complex type, or a sequence of those")
        if not part.is_writable:
            raise ValueError("alm is read-only")


def _plan(job: Job, sets: Given, lmax: int | None, mmax: int | None) -> Plan:
    limits = limits_of(sets, lmax, mmax)
    if limits.mmax < limits.lmax:
        raise ValueError(f"mmax = {limits.mmax} is below lmax = {limits.lmax}, but a rotation mixes all orders")
    return job.plan(None, *limits, transform="rotation")


def rotate_alm(
    alm: Any,
    psi: float = 0.0,
    theta: float = 0.0,
    phi: float = 0.0,
    matrix: ArrayLike | None = None,
    lmax: int | None = None,
    mmax: int | None = None,
) -> None:
    """Rotates coefficients in place.

    Imaginary parts at m = 0, which no real field has, are read as zero. healpy spreads them over the other orders.

    Args:
        alm: Complex arrays of shape `(nalm,)` or `(n, nalm)`. Unlike in healpy, they may be complex64 or big-endian,
            and may differ in size. An array that is listed twice is rotated once.
        psi, theta, phi: Angles in radians. The field turns about the fixed z axis by `psi`, then about y by `theta`,
            then about z by `phi`.
        matrix: A `(3, 3)` rotation matrix in place of the angles, such as a `Rotator.mat`. It must be a rotation to
            within 1e-6. The result stays accurate for θ near 0 or π, where healpy's angles can be off by 1e-7.
        lmax, mmax: The limits of the sets, as for :func:`alm2map`.

    Raises:
        ValueError: A set is read-only, or `mmax < lmax`. healpy writes to the first, and aborts on the second.

    Example:
        >>> import healfft.healpy as hp
        >>> dipole = np.array([0, 1, 0], complex)  # along z
        >>> hp.rotate_alm(dipole, theta=np.pi / 2)
        >>> abs(dipole).round(4)
        array([0.    , 0.    , 0.7071])
    """
    angles = (real("psi", psi), real("theta", theta), real("phi", phi)) if matrix is None else _angles_of(matrix)
    given = read_array("alm", alm)
    _check_writable(given)
    job = Job(given.arrays)
    # Nothing is written before all are there, so a call that fails can be repeated.
    rotated = [_plan(job, sets, lmax, mmax).rotate_alm(sets.load(job, complex), *angles) for sets in given.groups()]
    for row, result in zip(given.rows(), rows_of(*rotated), strict=True):
        write_row(job, result, row)
