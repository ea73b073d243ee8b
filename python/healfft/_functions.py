"""The operators as functions. Precision and device follow the input, and the plan comes from the cache."""

from typing import Any, Unpack

from . import _spec
from ._cache import cached_plan
from ._device import HOST, resolve
from ._plan import Plan
from ._points import Points
from ._spaces import Array, Space, is_narrow, space_of
from ._spec import F32, F64, Options, Pixelisation, describe_quickly, fixed_as


def _plan_for(space: Space, x: Any, nside: Pixelisation, lmax: int | None, mmax: int | None, options: Options) -> Plan:
    """For the input `x`, which is of this space."""
    device = resolve(None) if space.device == HOST else space.device
    spec = describe_quickly(nside, lmax, mmax, F32 if is_narrow(x) else F64, options)
    return cached_plan(spec, device, space.stream())


def _run(
    which: int, x: Any, nside: Pixelisation, lmax: int | None, mmax: int | None, iterations: int, options: Options
) -> Any:
    space = space_of(x)
    return _plan_for(space, x, nside, lmax, mmax, options)._transform(which, space, x, iterations=iterations)


def _run_at(
    which: int, x: Any, positions: Any, rotations: Any, lmax: int, mmax: int | None, check: bool, options: Options
) -> Any:
    space = space_of(x)
    plan = _plan_for(space, x, None, lmax, mmax, fixed_as("points", options))
    return plan._transform(which, space, x, points=Points._in_space(space, plan, positions, rotations, check))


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
    return _run(_spec.FORWARD, x, nside, lmax, mmax, iterations, options)


def inverse(
    x: Array,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> Array:
    """Coefficients to maps: synthesis."""
    return _run(_spec.INVERSE, x, nside, lmax, mmax, 0, options)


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
    return _run(_spec.FORWARD_ADJOINT, x, nside, lmax, mmax, iterations, options)


def inverse_adjoint(
    x: Array,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> Array:
    """Maps to coefficients: the adjoint of inverse."""
    return _run(_spec.INVERSE_ADJOINT, x, nside, lmax, mmax, 0, options)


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
    return _run_at(_spec.INVERSE, x, positions, rotations, lmax, mmax, check, options)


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
    return _run_at(_spec.INVERSE_ADJOINT, x, positions, rotations, lmax, mmax, check, options)


def rotate_alm(x: Array, /, psi: float, theta: float, phi: float, lmax: int, **options: Unpack[Options]) -> Array:
    """Turns a field about the fixed z axis by psi, then about y by theta, then about z by phi."""
    return _plan_for(space_of(x), x, None, lmax, None, fixed_as("rotation", options)).rotate_alm(x, psi, theta, phi)
