"""pseudo_analysis and pseudo_analysis_general, by the library's solver.

It runs in double precision: the normal equations square the condition number, which LSMR does not.
"""

import math
from typing import Any

import numpy as np

from .._adapters.calls import Call
from .._arrays.spaces import Array
from .._core.plan import Plan
from ._arguments import ArgumentError, real, size
from ._arrays import Operand
from ._coefficients import Coefficients
from ._layout import whole_axis
from ._listed_rings import map_form
from ._operands import NO_BATCH, OPTIONAL_BATCH, Operands
from ._points import TIGHTEST_TOLERANCES, plan_with_points, read_loc, values_form
from ._rings import packed_ringfactor, read_rings

__all__ = ["pseudo_analysis", "pseudo_analysis_general"]

# Why it stopped, as LSMR numbers the reasons.
_NOTHING_TO_DO, _MAP_FITTED, _LEAST_SQUARES, _OUT_OF_ITERATIONS = 0, 1, 2, 7
_TIGHTEST_TOLERANCE = 1e-14
_NEGLIGIBLE_FACTOR = 1e-100  # of the largest; dividing by a smaller one could overflow


class _Settings:
    def __init__(self, call: Call) -> None:
        self.maxiter, self.epsilon = size("maxiter", call["maxiter"]), max(0.0, real("epsilon", call["epsilon"]))
        self.has_guess = bool(call["alm_contains_initial_guess"])
        if self.has_guess and call["alm"] is None:
            raise ArgumentError("alm_contains_initial_guess needs an `alm`")


def _solve(plan: Plan, maps: Array, alm: Array, settings: _Settings, **call: Any) -> tuple[Any, ...]:
    """epsilon bounds the map's residual, but the solver's tolerance is on the normal equations'. So it may go on."""
    rounding = _TIGHTEST_TOLERANCE * math.sqrt(maps.shape[-1])  # what ducc0 allows in both of its tests
    goal = settings.epsilon + rounding
    iterations, tolerance = 0, goal
    while True:
        solution = plan.solve(
            maps, start=alm, tolerance=tolerance, max_iterations=settings.maxiter - iterations, **call
        )
        alm, residual, normal = solution.alm, float(solution.residual), float(solution.normal_residual)
        iterations += int(solution.iterations)
        if residual <= goal or math.isnan(residual):
            reason = _MAP_FITTED if iterations and residual <= goal else _NOTHING_TO_DO
        elif normal <= rounding * residual:
            reason = _LEAST_SQUARES
        elif not solution.converged:
            reason = _OUT_OF_ITERATIONS
        elif tolerance <= _TIGHTEST_TOLERANCE or not normal <= tolerance:  # The precision allows no better.
            reason = _LEAST_SQUARES
        else:
            tolerance = max(normal * goal / residual / 2, rounding * residual, _TIGHTEST_TOLERANCE)
            continue
        return alm, reason, iterations, residual, normal / residual if residual else 0.0


def _solve_each(operands: Operands, plan: Plan, source: Operand, settings: _Settings, **call: Any) -> tuple[Any, ...]:
    job, count = operands.job, math.prod(source.batch)
    maps = source.load(job).reshape((count, *plan.arrays_at(call.get("points")).forward_in.shape))
    results = job.empty((count, *plan.forward_out_shape), complex)
    starts = operands.target.load(job).reshape(tuple(results.shape)) if settings.has_guess else None
    outcomes = []
    for item in range(count):
        results[item], *outcome = _solve(plan, maps[item], None if starts is None else starts[item], settings, **call)
        outcomes.append(outcome)
    operands.target.store(job, results)
    return operands.result, *(map(list, zip(*outcomes, strict=True)) if source.batch else outcomes[0])


def pseudo_analysis(
    *,
    map: Array,
    theta: Array,
    lmax: int,
    mstart: Array = None,
    nphi: Array,
    phi0: Array,
    ringstart: Array,
    ringfactor: Array = None,
    spin: int,
    lstride: int = 1,
    pixstride: int = 1,
    nthreads: int = 1,
    alm: Array = None,
    maxiter: int,
    epsilon: float,
    mmax: int | None = None,
    theta_interpol: bool = False,
    alm_contains_initial_guess: bool = False,
) -> tuple[Any, ...]:
    """Finds the coefficients whose :func:`synthesis` is closest to `map`, by least squares.

    It runs :meth:`healfft.Plan.solve`, in double precision for any input, where ducc0 runs LSMR. The solution is the
    same, but the iterates and their number differ. It waits for a GPU's stream.

    Args:
        map: Real maps, in the shape that :func:`synthesis` returns.
        alm: An array for the result.
        maxiter: The most iterations.
        epsilon: It stops when the norm of the residual is this fraction of the norm of `map`.
        alm_contains_initial_guess: Whether to start from `alm`. Its parts that no map depends on, such as the degrees
            below the spin, become 0.
        ringfactor: As for :func:`synthesis`, whose distance from `map` is then minimised. The residual leaves out rings
            whose factor is at most 1e-100 of the largest. ducc0's norm counts the factors once more, so its residual
            differs, and it may not converge.
        theta, nphi, phi0, ringstart, pixstride: The rings, as for :func:`synthesis`.
        lmax, mmax, mstart, lstride, spin, nthreads, theta_interpol: As for :func:`synthesis`.

    Returns:
        A tuple `(alm, reason, iterations, residual, quality)`. With a batch, the last four are lists.

        `reason` is 1 if the residual reached `epsilon`, 2 at the least-squares solution, and 7 after `maxiter`
        iterations. It is 0 if the start already fitted, or if the residual is NaN. ducc0's reason 3 never occurs.
        `residual` is relative to `map`. `quality` is the relative residual of the normal equations, divided by
        `residual`.
    """
    call = dict(locals())
    coefficients, rings = Coefficients(call), read_rings(call)
    ring_factors, settings = packed_ringfactor(rings, ringfactor), _Settings(call)
    with Operands(call, map_form(rings, coefficients), coefficients.form, OPTIONAL_BATCH, in_double=True) as operands:
        source, factors = operands.source, None
        if 0 in source.batch:
            return operands.result, [], [], [], []
        plan = operands.plan(rings.pixels, **coefficients.for_plan)
        if ring_factors:  # |map - R S alm| is |R (map / R - S alm)|, which is the solver's form.
            values, lengths = ring_factors
            factors = operands.job.load("ringfactor", operands.for_each_pixel(values, lengths), float)
            divisors = np.where(abs(values) <= _NEGLIGIBLE_FACTOR * abs(values).max(), np.inf, values)
            divided = source.gather() / operands.for_each_pixel(divisors, lengths)
            source = source.with_layout(whole_axis(rings.layout.size))._replace(array=divided, dtype=plan.dtype)
        return _solve_each(operands, plan, source, settings, pixel_factors=factors)


def pseudo_analysis_general(
    *,
    lmax: int,
    map: Array,
    loc: Array,
    spin: int,
    nthreads: int = 1,
    maxiter: int,
    epsilon: float,
    sigma_min: float = 1.1,
    sigma_max: float = 2.6,
    mstart: Array = None,
    lstride: int = 1,
    mmax: int | None = None,
    alm: Array = None,
    verbose: bool = False,
    alm_contains_initial_guess: bool = False,
) -> tuple[Any, ...]:
    """The same as :func:`pseudo_analysis`, for values at arbitrary points.

    The tolerance of its transforms is a tenth of `epsilon`, but at least 2e-13, or 1e-6 for input in single precision.

    Args:
        map: Real values, in the shape that :func:`synthesis_general` returns.
        loc, sigma_min, sigma_max, verbose: As for :func:`synthesis_general`.
        alm, maxiter, epsilon, alm_contains_initial_guess: As for :func:`pseudo_analysis`.
        lmax, mmax, mstart, lstride, spin, nthreads: As for :func:`synthesis`.

    Returns:
        A tuple `(alm, reason, iterations, residual, quality)`, as from :func:`pseudo_analysis`.
    """
    call = dict(locals())
    coefficients, positions, settings = Coefficients(call), read_loc(loc), _Settings(call)
    with Operands(call, values_form(positions, coefficients), coefficients.form, NO_BATCH, in_double=True) as operands:
        tolerance = max(settings.epsilon / 10, TIGHTEST_TOLERANCES[operands.source.precision])
        plan, points = plan_with_points(operands, coefficients, positions, tolerance)
        return _solve_each(operands, plan, operands.source, settings, points=points)
