"""The operators as functions. Precision and device follow the input, and the plan comes from the cache."""

from typing import Any, Unpack

from .._arrays.arguments import integer
from .._arrays.spaces import Array, shape_of, space_of
from .._core.cache import cached_plan
from .._core.plan import Plan
from .._core.shapes import arrays_of, check_analysis, points_shape
from .._core.spec import (
    FORWARD,
    FORWARD_ADJOINT,
    INVERSE,
    INVERSE_ADJOINT,
    ROTATE,
    Options,
    Pixelisation,
    Spec,
    describe_quickly,
    fixed_as,
    precision_for,
)
from .._cuda.devices import device_for
from .points import points_in


def _plan_for(x: Any, spec: Spec, which: int, positions: Any = None, rotations: Any = None) -> Plan:
    """Planning may take seconds and gigabytes, so a wrong shape is refused first."""
    arrays, space = arrays_of(spec), space_of(x)
    if positions is not None:
        arrays = arrays.at_points(points_shape(shape_of(positions), None if rotations is None else shape_of(rotations)))
    arrays.of(which)[0].batch_of("the input", shape_of(x))
    return cached_plan(spec, device_for(space.device), space.stream())


def _run(
    which: int, x: Any, nside: Pixelisation, lmax: int | None, mmax: int | None, iterations: int, options: Options
) -> Any:
    spec = describe_quickly(nside, lmax, mmax, precision_for(x), options)
    if which in (FORWARD, FORWARD_ADJOINT):
        check_analysis(spec, integer("iterations", iterations))
    return _plan_for(x, spec, which).apply(which, space_of(x), x, iterations=iterations)


def _run_at(
    which: int, x: Any, positions: Any, rotations: Any, lmax: int, mmax: int | None, check: bool, options: Options
) -> Any:
    spec, space = describe_quickly(None, lmax, mmax, precision_for(x), fixed_as("points", options)), space_of(x)
    plan = _plan_for(x, spec, which, positions, rotations)
    return plan.apply(which, space, x, points=points_in(space, plan, positions, rotations, check))


def forward(
    x: Array,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    iterations: int = 0,
    **options: Unpack[Options],
) -> Array:
    """Maps to coefficients: analysis."""
    return _run(FORWARD, x, nside, lmax, mmax, iterations, options)


def inverse(
    x: Array,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> Array:
    """Coefficients to maps: synthesis."""
    return _run(INVERSE, x, nside, lmax, mmax, 0, options)


def forward_adjoint(
    x: Array,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    iterations: int = 0,
    **options: Unpack[Options],
) -> Array:
    """Coefficients to maps: the adjoint of forward."""
    return _run(FORWARD_ADJOINT, x, nside, lmax, mmax, iterations, options)


def inverse_adjoint(
    x: Array,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> Array:
    """Maps to coefficients: the adjoint of inverse."""
    return _run(INVERSE_ADJOINT, x, nside, lmax, mmax, 0, options)


def inverse_at(
    x: Array,
    /,
    positions: Array,
    lmax: int,
    mmax: int | None = None,
    *,
    rotations: Array = None,
    check: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Coefficients to values at points: synthesis. `positions`, `rotations` and `check` are those of Points."""
    return _run_at(INVERSE, x, positions, rotations, lmax, mmax, check, options)


def inverse_adjoint_at(
    x: Array,
    /,
    positions: Array,
    lmax: int,
    mmax: int | None = None,
    *,
    rotations: Array = None,
    check: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Values at points to coefficients: the adjoint of inverse_at."""
    return _run_at(INVERSE_ADJOINT, x, positions, rotations, lmax, mmax, check, options)


def rotate_alm(x: Array, /, psi: float, theta: float, phi: float, lmax: int, **options: Unpack[Options]) -> Array:
    """Turns a field about the fixed z axis by psi, then about y by theta, then about z by phi."""
    spec = describe_quickly(None, lmax, None, precision_for(x), fixed_as("rotation", options))
    return _plan_for(x, spec, ROTATE).rotate_alm(x, psi, theta, phi)
