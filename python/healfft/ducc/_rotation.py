"""rotate_alm."""

import math
from typing import Any

from .._arrays.spaces import Array
from .._core.cache import cached_plan
from .._core.spec import describe_quickly
from ._arguments import ArgumentError, real, size
from ._job import OPTIONAL_BATCH, Job
from ._layout import whole_axis
from ._operand import Form


def _angle(name: str, value: Any) -> float:
    angle = real(name, value)
    if not math.isfinite(angle):
        raise ArgumentError(f"{name} = {angle} is not finite")
    return angle


def _mmax(name: str, value: Any, lmax: int) -> int:
    mmax = lmax if value is None else size(name, value)
    if mmax > lmax:
        raise ArgumentError(f"{name} = {mmax} is above lmax = {lmax}")
    return mmax


def _form(name: str, lmax: int, mmax: int) -> Form:
    return Form(name, True, (), whole_axis((mmax + 1) * (2 * lmax + 2 - mmax) // 2), may_be_longer=False)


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
    """Turns ([components,] a_lm) about the fixed z axis by psi, about y by theta, and about z by phi.

    `out` may be `alm`.
    """
    lmax, angles = size("lmax", lmax), (_angle("psi", psi), _angle("theta", theta), _angle("phi", phi))
    mmax_in, mmax_out = _mmax("mmax_in", mmax_in, lmax), _mmax("mmax_out", mmax_out, lmax)
    arrays = _form("alm", lmax, mmax_in), alm, _form("out", lmax, mmax_out), out
    # A float's rounding at the points would spread from the strong degrees into the weak ones.
    with Job(*arrays, nthreads, OPTIONAL_BATCH, in_double=True) as job:
        if 0 in job.source.batch:
            return job.result
        plan = job.plan(None, lmax, lmax, transform="rotation")
        values, target = job.source.gather(), job.target.in_place()
        is_as_planned = mmax_in == mmax_out == lmax and job.source.precision == job.precision
        if is_as_planned and target is not None and not job.overlap(values, target):
            plan.rotate_alm(values, *angles, out=target)
            return job.result
        space = job.resident_space(plan)
        values = space.take("alm", values, job.working_dtype(job.source))
        if mmax_in < lmax:
            values = plan.resize_alm(values, lmax, mmax_in)
        values = plan.rotate_alm(values, *angles)
        if mmax_out < lmax:
            fewer_orders = describe_quickly(None, lmax, mmax_out, job.precision, {"transform": "none"})
            values = cached_plan(fewer_orders, job.device, space.stream()).resize_alm(values, lmax)
        job.store(values)
        return job.result
