"""rotate_alm."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays.spaces import NUMPY, dtype_name, space_of
from .._core.plan import Plan
from ._arguments import limits_of
from ._arrays import Given, read_array
from ._inplace import write_rows
from ._job import Job
from ._numbers import real

Angles = tuple[float, float, float]

_ORTHOGONAL_WITHIN = 1e-6  # which a matrix in single precision is


class UnservedError(ValueError):
    """What healpy takes and healfft does not. Its own class lets install() pass the call on."""


def _angles_of(matrix: ArrayLike) -> Angles:
    """Of Rz(phi) Ry(theta) Rz(psi)."""
    given = read_array("matrix", matrix)
    if given.shape != (3, 3):
        raise ValueError(f"matrix has shape {given.shape}, but must be (3, 3)")
    m = np.array([row.parts[0].on_host("matrix", float) for row in given.rows()])
    if not np.isfinite(m).all():
        raise ValueError("matrix is not finite")
    if abs(m @ m.T - np.eye(3)).max() > _ORTHOGONAL_WITHIN or np.linalg.det(m) < 0:
        raise UnservedError(f"matrix is not a rotation to within {_ORTHOGONAL_WITHIN}")
    phi = math.atan2(m[1, 2], m[0, 2])
    # Taken after undoing phi, psi makes up for its error, which is large where theta is near 0 or pi.
    sine, cosine, _ = math.cos(phi) * m[1] - math.sin(phi) * m[0]
    return math.atan2(sine, cosine), math.atan2(math.hypot(m[0, 2], m[1, 2]), m[2, 2]), phi


def _check_writable(given: Given) -> None:
    for part in given.parts:
        if "complex" not in dtype_name(part.owner):
            raise TypeError("alm is rotated in place, so it must be an array of complex type, or a sequence of those")
        if not (part.is_on_gpu or part.data.flags.writeable):
            raise UnservedError("alm is read-only")


def _plan(job: Job, sets: Given, lmax: int | None, mmax: int | None) -> Plan:
    limits = limits_of(sets, lmax, mmax)
    if limits.mmax < limits.lmax:
        raise ValueError(f"mmax = {limits.mmax} is below lmax = {limits.lmax}, but a rotation mixes all orders")
    try:
        return job.plan(None, *limits, transform="rotation")
    except ValueError as error:
        raise UnservedError(str(error)) from None


def rotate_alm(
    alm: Any,
    psi: float = 0.0,
    theta: float = 0.0,
    phi: float = 0.0,
    matrix: ArrayLike | None = None,
    lmax: int | None = None,
    mmax: int | None = None,
) -> None:
    """Turns each set in place: about the fixed z axis by psi, about y by theta, and about z by phi.

    A `matrix`, such as a Rotator's `mat`, replaces the angles.
    """
    angles = (real("psi", psi), real("theta", theta), real("phi", phi)) if matrix is None else _angles_of(matrix)
    given = read_array("alm", alm)
    _check_writable(given)
    job, first = Job(given.parts), given.parts[0]
    is_direct = job.holds(first, complex) or (first.mask is None and NUMPY.is_usable(first.data, np.dtype(complex)))
    if len(given.parts) == 1 and is_direct:
        _plan(job, given, lmax, mmax).rotate_alm(first.data, *angles, out=first.data)
        space_of(first.owner).written(first.owner)
        return
    results = []  # Nothing is written before all are there.
    for sets in given.rows() if given.is_ragged else [given]:
        rotated = job.result(_plan(job, sets, lmax, mmax).rotate_alm(job.load(sets, complex), *angles))
        results += [rotated] if sets.lonely else list(rotated)
    write_rows(list(zip([row for part in given.parts for row in part.rows()], results, strict=True)))
