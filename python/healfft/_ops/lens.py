"""Lensing: synthesis at the points to which a potential has moved the pixels of a map."""

import sys
from collections.abc import Callable
from typing import Any, NoReturn, Unpack, cast

import numpy as np
from numpy.typing import DTypeLike

from .. import _native
from .._arrays.arguments import integer
from .._arrays.library import LibraryArray, LibrarySpace
from .._arrays.session import Session
from .._arrays.spaces import Array, shape_of, space_of
from .._core.cache import cached_plan
from .._core.plan import CallOptions, Deflected, Plan
from .._core.shapes import arrays_of, gradient_factors
from .._core.spec import (
    INVERSE,
    INVERSE_ADJOINT,
    Options,
    Pixelisation,
    Spec,
    describe_quickly,
    fixed_as,
    precision_for,
    precision_of,
)
from .._cuda.captures import is_capturing
from .._cuda.devices import HOST, device_for, device_name
from .points import Points, unfilled_points

Describe = Callable[[Pixelisation, int | None, int | None, int, Options], Spec]
Limits = tuple[int | None, int | None]  # lmax and mmax

_OF_THE_MAPS = ("grid", "ordering", "rings")
_OF_THE_DEFLECTION = (*_OF_THE_MAPS, "alm_layout", "ring_strategy", "threads", "arithmetic")


def _deflection_options(has_curl: bool, options: Options) -> Options:
    shared = cast(Options, {name: value for name, value in options.items() if name in _OF_THE_DEFLECTION})
    return shared | {"spin": 1, "field": "real" if has_curl else "gradient"}


def lens_specs(
    describe: Describe,
    nside: Pixelisation,
    limits: Limits,
    potential_limits: Limits,
    precision: int,
    has_curl: bool,
    options: Options,
) -> tuple[Spec, Spec]:
    """Of the deflection's plan and of the sky's. Plain Python, so that torch.compile can trace it."""
    of_the_maps, (potential_lmax, potential_mmax) = _deflection_options(has_curl, options), potential_limits
    maps = describe(nside, *limits, precision, of_the_maps)
    if potential_lmax is None:
        potential_lmax, potential_mmax = maps.lmax, maps.mmax if potential_mmax is None else potential_mmax
    deflection = describe(nside, integer("potential_lmax", potential_lmax, 1), potential_mmax, precision, of_the_maps)
    of_the_sky = cast(Options, {name: value for name, value in options.items() if name not in _OF_THE_MAPS})
    return deflection, describe(None, maps.lmax, maps.mmax, precision, fixed_as("points", of_the_sky))


def _refuse_tracer(name: str, array: Any) -> None:
    if (jax := sys.modules.get("jax")) and isinstance(array, jax.core.Tracer):
        raise TypeError(f"{name} is traced by JAX, so use healfft.jax.lens, which compiles and has derivatives")


def _with_potentials(spec: Spec, device: int, potential: Any, curl: Any) -> tuple[Plan, Session, Array]:
    """In the memory of the device, wherever they are."""
    _refuse_tracer("curl", curl)
    space, both = space_of(potential), arrays_of(spec).forward_out
    if is_capturing(space.stream()):
        raise RuntimeError("healfft cannot deflect by a potential during a graph capture: make a Lens before capturing")
    one = both._replace(shape=both.component)
    for name, array in (("potential", potential), ("curl", curl)):
        if array is not None and (batch := one.batch_of(name, shape_of(array))):
            raise ValueError(f"{name} has a batch of {batch}, but there is one {name} to a lens")
    plan = cached_plan(spec, device)
    session = Session(LibrarySpace(plan.handle) if space.device == HOST and device != HOST else space, plan.handle)
    alm = session.input("potential", potential, one)
    if curl is not None:
        parts, alm = (alm, session.input("curl", curl, one)), session.output(None, both)
        alm[0], alm[1] = parts
    return plan, session, alm


class Lens:
    """One deflection of the pixels of HEALPix or of a Grid, ready for any number of skies. It never changes.

    Each pixel moves by the gradient of `potential` and the curl of `curl`, both coefficients of a real scalar field,
    whose limits default to the sky's. lmax, mmax and the options describe the sky and its maps.
    Making a lens waits for the stream.
    """

    def __init__(
        self,
        potential: Array,
        /,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        *,
        curl: Array = None,
        potential_lmax: int | None = None,
        potential_mmax: int | None = None,
        dtype: DTypeLike = np.float64,
        device: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        limits = (lmax, mmax), (potential_lmax, potential_mmax)
        deflection, sky = lens_specs(describe_quickly, nside, *limits, precision_of(dtype), curl is not None, options)
        arrays_of(sky)  # The library judges the options before anything is planned.
        _refuse_tracer("potential", potential)
        ordinal = device_for(space_of(potential).device, device)
        plan, session, potentials = _with_potentials(deflection, ordinal, potential, curl)
        self._points = unfilled_points(session, cached_plan(sky, ordinal), arrays_of(deflection).forward_in.component)
        session.set_workspace(None, lambda *_: _native.lens_workspace_size(plan.handle, self._points.handle))
        _native.lens_points(session.stream, plan.handle, session.address(potentials), self._points.handle, session.call)
        session.finish()
        try:
            _native.points_check(session.stream, self._points.handle)
        except ValueError:  # The library names a point, but the caller gave none.
            name = "potential" if curl is None else "potential or curl"
            raise ValueError(f"{name} has a coefficient that is not finite, or too large for {plan.dtype}") from None

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Lens cannot be pickled or copied: keep its potential instead")

    @property
    def plan(self) -> Plan:
        """The points plan."""
        return self._points.plan

    @property
    def points(self) -> Points:
        """The deflected pixels. A grid's holes are holes among them."""
        return self._points

    def inverse(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Unlensed coefficients to lensed maps."""
        return self._transform(INVERSE, x, options)

    def inverse_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Maps to coefficients: the adjoint of inverse."""
        return self._transform(INVERSE_ADJOINT, x, options)

    def _transform(self, which: int, x: Any, options: CallOptions) -> Array:
        if "points" in options:
            raise TypeError("a Lens has its own points, so it takes no `points`")
        return self.plan.apply(which, space_of(x), x, **options | {"points": self._points})


def lens(
    x: Array,
    /,
    potential: Array,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    curl: Array = None,
    potential_lmax: int | None = None,
    potential_mmax: int | None = None,
    **options: Unpack[Options],
) -> Array:
    """Unlensed coefficients to lensed maps, through a Lens with the precision and device of `x`."""
    for name, array in (("the input", x), ("potential", potential)):
        _refuse_tracer(name, array)
    _, spec = lens_specs(describe_quickly, nside, (lmax, mmax), (1, None), precision_for(x), False, options)
    sky, space = arrays_of(spec).forward_out, space_of(x)
    sky.batch_of("the input", shape_of(x))
    if space.device != HOST:  # The lens then works on the stream of `x`.
        potential = space.take("potential", potential, sky.dtype)
    limits: Any = {"potential_lmax": potential_lmax, "potential_mmax": potential_mmax}
    device = device_name(device_for(space.device))
    return Lens(potential, nside, lmax, mmax, curl=curl, dtype=sky.dtype, device=device, **limits, **options).inverse(x)


def lensed_points(
    potential: Array,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    curl: Array = None,
    **options: Unpack[Options],
) -> Deflected:
    """The positions and rotations of a Lens, as arrays of doubles. Here lmax and mmax are the potential's."""
    for name in options:
        if name not in _OF_THE_DEFLECTION:
            raise TypeError(f"lensed_points has no option {name!r}, only {', '.join(_OF_THE_DEFLECTION)}")
    _refuse_tracer("potential", potential)
    space, of_the_maps = space_of(potential), _deflection_options(curl is not None, options)
    spec = describe_quickly(nside, lmax, mmax, precision_for(potential), of_the_maps)
    plan, session, potentials = _with_potentials(spec, device_for(space.device), potential, curl)
    moved = plan.deflect(plan.inverse(potentials, l_factors=gradient_factors(spec.lmax)))
    session.finish()
    if not isinstance(moved.positions, LibraryArray):
        return moved
    return Deflected(*(space.take("points", array.to_host(), array.dtype) for array in moved))
