"""rotate_alm."""

import math
from typing import Any

from .._arrays.spaces import Array
from ._arguments import ArgumentError, optional_size, real, size
from ._arrays import Form, exactly
from ._coefficients import checked_mmax
from ._operands import OPTIONAL_BATCH, Operands

__all__ = ["rotate_alm"]


def _angle(name: str, value: Any) -> float:
    angle = real(name, value)
    if not math.isfinite(angle):
        raise ArgumentError(f"{name} = {angle} is not finite")
    return angle


def _mmax(name: str, value: Any, lmax: int) -> int:
    return checked_mmax(name, optional_size(name, value), lmax)


def _form(name: str, lmax: int, mmax: int) -> Form:
    return exactly(name, complex, (mmax + 1) * (2 * lmax + 2 - mmax) // 2)


def rotate_alm(
    alm: Array,
    lmax: int,
    psi: float,
    theta: float,
    phi: float,
    nthreads: int = 1,
    *,
    mmax_in: int | None = None,
    mmax_out: int | None = None,
    out: Array = None,
) -> Array:
    """Rotates coefficients, with :meth:`healfft.Plan.rotate_alm`.

    It computes in double precision for any input. At any angles, the relative error of each degree is within
    `max(1e-12, 1e-15 * lmax)`. Imaginary parts at m = 0 are read as zero, where ducc0 returns some of them.

    Args:
        alm: Complex coefficients in healpy's order, of shape `(nalm,)` or `(components, nalm)`.
        lmax: The largest degree. Above 32768, the call raises `NotImplementedError`.
        psi, theta, phi: Finite angles in radians. The field turns about the fixed z axis by `psi`, then about y by
            `theta`, then about z by `phi`.
        nthreads: The number of threads on the CPU.
        mmax_in, mmax_out: The largest orders of `alm` and of the result. They default to `lmax`.
        out: An array for the result. It may be `alm`.

    Returns:
        The rotated coefficients, in the type of `alm`.
    """
    lmax, angles = size("lmax", lmax), (_angle("psi", psi), _angle("theta", theta), _angle("phi", phi))
    mmax_in, mmax_out = _mmax("mmax_in", mmax_in, lmax), _mmax("mmax_out", mmax_out, lmax)
    forms = _form("alm", lmax, mmax_in), _form("out", lmax, mmax_out)
    # ducc0 rounds only the result to floats.
    with Operands(locals(), *forms, OPTIONAL_BATCH, in_double=True) as operands:
        if 0 in operands.source.batch:
            return operands.result
        plan = operands.plan(None, lmax, lmax, transform="rotation")
        job, values = operands.job, operands.source.load(operands.job)
        if mmax_in < lmax:
            values = plan.resize_alm(values, lmax, mmax_in)
        values = plan.rotate_alm(values, *angles)
        if mmax_out < lmax:
            values = job.coefficient_plan(lmax, mmax_out).resize_alm(values, lmax)
        operands.target.store(job, values)
        return operands.result
