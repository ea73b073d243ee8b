"""Synthesis and its adjoint at points that the caller lists."""

from typing import Any

import numpy as np

from .._adapters.calls import Call, type_name
from .._arrays.arguments import require_radians
from .._arrays.spaces import NUMPY, Array, is_narrow
from .._core.plan import Plan
from .._core.spec import INVERSE, INVERSE_ADJOINT
from .._ops.points import Points, points_in
from ._arguments import ArgumentError, real, size, with_arguments_of
from ._arrays import Form, adopt, exactly
from ._coefficients import Coefficients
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
    return exactly("map", float, coefficients.map_components, len(positions))


def plan_with_points(
    operands: Operands, coefficients: Coefficients, positions: Array, tolerance: float
) -> tuple[Plan, Points]:
    job, tolerance = operands.job, min(tolerance, _LOOSEST_TOLERANCE)
    plan = operands.plan(None, **coefficients.for_plan, transform="points", tolerance=tolerance)
    if job.home is NUMPY and isinstance(positions, np.ndarray):
        positions = job.load("loc", positions, np.dtype("f4" if is_narrow(positions) else "f8"))
    try:
        return plan, points_in(job.space, plan, positions, None, check=True)
    except ValueError as error:
        raise ArgumentError(f"loc: {error}") from None


def _transform(call: Call, operator: int) -> Array:
    coefficients, spin = Coefficients(call), size("spin", call["spin"])
    if call["mode"] == "DERIV1" and spin != 1:  # On rings ducc0 ignores this spin, but at points it does not.
        raise NotImplementedError(f"mode = 'DERIV1' at points has spin = {spin}, not 1")
    positions, epsilon = read_loc(call["loc"]), real("epsilon", call["epsilon"])
    if not epsilon > 0:
        raise ArgumentError(f"epsilon = {epsilon}, but must be above 0")
    with Operands(call, coefficients.form, values_form(positions, coefficients), NO_BATCH, operator) as operands:
        if epsilon < (tightest := TIGHTEST_TOLERANCES[operands.source.precision]):
            raise NotImplementedError(f"epsilon is below {tightest}, the least for {operands.source.dtype}")
        plan, points = plan_with_points(operands, coefficients, positions, epsilon)
        return operands.run(plan, l_factors=coefficients.l_factors, points=points)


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
    """Synthesis at arbitrary points.

    Each call sorts and checks its points, so it waits for a GPU's stream. :class:`healfft.Points` sorts them once for
    many transforms, which then do not wait.

    Args:
        alm: Complex coefficients of shape `(components, nalm)`, as for :func:`synthesis` but with no batch.
        loc: θ and φ of each point in radians, of shape `(npoints, 2)` and any real type. It may be on the host, or on
            the GPU of `alm`. Any finite φ wraps around, where ducc0 needs it in [0, 2π].
        epsilon: The bound on the relative L2 error, unless the rounding of the transform itself is larger. A value
            above 1e-2 counts as 1e-2. Each value has its own plan.
        map: An array for the result.
        lmax, mmax, mstart, lstride, spin, mode, nthreads: As for :func:`synthesis`.
        sigma_min, sigma_max, verbose: Ignored.

    Returns:
        Real values of shape `(1, npoints)` at spin 0, and `(2, npoints)` otherwise.

    Raises:
        RuntimeError: A θ is more than 5e-7 outside [0, π], or an angle is not finite. The message has its index.
        NotImplementedError: `lmax` is above 32768, `epsilon` is below 2e-13 (1e-6 in single precision), or `mode` is
            `"DERIV1"` with a spin other than 1.

    Example:
        >>> from healfft.ducc import sht
        >>> alm = np.array([[0, np.sqrt(4 * np.pi / 3), 0]], complex)  # cos(theta)
        >>> sht.synthesis_general(alm=alm, lmax=1, spin=0, loc=np.array([[np.pi / 3, 2]]), epsilon=1e-10).round(8)
        array([[0.5]])
    """
    return _transform(locals(), INVERSE)


@with_arguments_of(synthesis_general, swapping=("alm", "map"))
def adjoint_synthesis_general(call: Call) -> Array:
    """The adjoint of :func:`synthesis_general`, with the same limits.

    Args:
        map: Real values, in the shape that :func:`synthesis_general` returns.
        alm: An array for the result.
        loc, epsilon, sigma_min, sigma_max, verbose: As for :func:`synthesis_general`.
        lmax, mmax, mstart, lstride, spin, mode, nthreads: As for :func:`synthesis`.

    Returns:
        Coefficients of shape `(components, nalm)`.
    """
    return _transform(call, INVERSE_ADJOINT)
