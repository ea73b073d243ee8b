"""Synthesis and its adjoint at points that the caller lists."""

from typing import Any

import numpy as np

from .._arrays.arguments import require_radians
from .._arrays.spaces import NUMPY, Array, is_narrow
from .._core.plan import Plan
from .._core.spec import INVERSE, INVERSE_ADJOINT
from .._ops.points import Points, points_in
from ._arguments import ArgumentError, real, size, type_name
from ._arrays import Form, adopt
from ._coefficients import Coefficients
from ._layout import whole_axis
from ._operands import NO_BATCH, Operands

__all__ = ["adjoint_synthesis_general", "synthesis_general"]

TIGHTEST_TOLERANCES = 2e-13, 1e-6  # by precision
_LOOSEST_TOLERANCE = 1e-2


def read_loc(loc: Any) -> Array:
    require_radians("loc", loc)
    positions, _ = adopt("loc", loc)
    if not type_name(positions).startswith(("float", "int", "uint")):
        raise ArgumentError(f"loc is {type_name(positions)}, but must hold real numbers")
    if positions.ndim != 2 or positions.shape[1] != 2 or len(positions) == 0:
        raise ArgumentError(f"loc has shape {tuple(positions.shape)}, but must be (1 or more points, 2)")
    return positions


def values_form(positions: Array, coefficients: Coefficients) -> Form:
    return Form("map", float, (coefficients.map_components,), whole_axis(len(positions)), may_be_longer=False)


def plan_with_points(
    operands: Operands, coefficients: Coefficients, positions: Array, tolerance: float
) -> tuple[Plan, Points]:
    options = coefficients.options | {"transform": "points", "tolerance": min(tolerance, _LOOSEST_TOLERANCE)}
    plan = operands.plan(None, coefficients.lmax, coefficients.mmax, **options)
    job = operands.job
    if job.home is NUMPY and isinstance(positions, np.ndarray):
        positions = job.load("loc", positions, np.dtype("f4" if is_narrow(positions) else "f8"))
    try:
        return plan, points_in(job.space, plan, positions, None, check=True)
    except ValueError as error:
        raise ArgumentError(f"loc: {error}") from None


def _coefficients(lmax: Any, mmax: Any, mstart: Any, lstride: Any, spin: Any, mode: Any) -> Coefficients:
    coefficients = Coefficients(lmax, mmax, mstart, lstride, spin, mode)
    if mode == "DERIV1" and size("spin", spin) != 1:  # On rings ducc0 ignores this spin, but at points it does not.
        raise NotImplementedError(f"mode = 'DERIV1' at points has spin = {spin}, not 1")
    return coefficients


def _transform(
    operator: int, coefficients: Coefficients, alm: Array, map: Array, loc: Any, epsilon: Any, nthreads: Any
) -> Array:
    positions, epsilon = read_loc(loc), real("epsilon", epsilon)
    if not epsilon > 0:
        raise ArgumentError(f"epsilon = {epsilon}, but must be above 0")
    values = values_form(positions, coefficients)
    arrays = (coefficients.form, alm, values, map) if operator == INVERSE else (values, map, coefficients.form, alm)
    with Operands(*arrays, nthreads, NO_BATCH) as operands:
        if epsilon < (tightest := TIGHTEST_TOLERANCES[operands.source.precision]):
            raise NotImplementedError(f"epsilon is below {tightest}, the least for {operands.source.dtype}")
        plan, points = plan_with_points(operands, coefficients, positions, epsilon)
        return operands.run(plan, operator, l_factors=coefficients.l_factors, points=points)


def synthesis_general(
    *,
    alm: Array,
    spin: int,
    lmax: int,
    loc: Array,
    epsilon: float,
    mstart: Array = None,
    lstride: int = 1,
    mmax: int | None = None,
    nthreads: int = 1,
    map: Array = None,
    sigma_min: float = 1.1,
    sigma_max: float = 2.6,
    mode: str = "STANDARD",
    verbose: bool = False,
) -> Array:
    """Values (components, points) at `loc`, which is (points, 2), theta then phi, to the relative error `epsilon`."""
    coefficients = _coefficients(lmax, mmax, mstart, lstride, spin, mode)
    return _transform(INVERSE, coefficients, alm, map, loc, epsilon, nthreads)


def adjoint_synthesis_general(
    *,
    map: Array,
    spin: int,
    lmax: int,
    loc: Array,
    epsilon: float,
    mstart: Array = None,
    lstride: int = 1,
    mmax: int | None = None,
    nthreads: int = 1,
    alm: Array = None,
    sigma_min: float = 1.1,
    sigma_max: float = 2.6,
    mode: str = "STANDARD",
    verbose: bool = False,
) -> Array:
    """The adjoint of synthesis_general."""
    coefficients = _coefficients(lmax, mmax, mstart, lstride, spin, mode)
    return _transform(INVERSE_ADJOINT, coefficients, alm, map, loc, epsilon, nthreads)
