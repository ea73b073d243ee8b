"""The four operators as functions. Precision and device follow the input, and the plan comes from the cache."""

from typing import Any, Unpack

from . import _spec
from ._cache import cached_plan
from ._device import HOST, resolve
from ._spaces import Array, dtype_name, space_of
from ._spec import F32, F64, Options, Pixelisation, describe_quickly


def _precision_for(x: Any) -> int:
    return F32 if dtype_name(x).endswith(("float16", "float32", "complex32", "complex64")) else F64


def _run(
    which: int, x: Any, nside: Pixelisation, lmax: int | None, mmax: int | None, iterations: int, options: Options
) -> Any:
    space = space_of(x)
    device = resolve(None) if space.device == HOST else space.device
    plan = cached_plan(describe_quickly(nside, lmax, mmax, _precision_for(x), options), device, space.stream())
    return plan._transform(which, space, x, iterations=iterations)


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
