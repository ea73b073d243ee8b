"""Lensing: synthesis at the points to which a potential has moved the pixels of a map."""

from collections.abc import Callable
from typing import Any, NoReturn, Unpack, cast

import numpy as np
from numpy.typing import DTypeLike

from .. import _native
from .._arrays.arguments import integer
from .._arrays.library import LibraryArray, LibrarySpace
from .._arrays.session import Session
from .._arrays.spaces import Array, is_jax_tracer, shape_of, space_of
from .._core.base_plan import CallOptions
from .._core.cache import cached_plan
from .._core.plan import Deflected, Plan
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
    if is_jax_tracer(array):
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
    """One deflection of the pixels of a map, ready to lens any number of skies.

    Each pixel moves along a great circle, by the gradient of `potential` plus the curl of `curl`. The lensed map holds
    the sky's values at those new positions. The axes of a field with spin are carried along the circle. :doc:`/points`
    has the formulas.

    All the work is done on the device. Making a lens waits for the stream, so a CUDA graph cannot capture it. A lens
    never changes, and cannot be pickled or copied. For derivatives in the potentials, use :func:`healfft.jax.lens` or
    :func:`healfft.torch.lens`.

    Args:
        potential: The coefficients of the lensing potential, which is one real scalar field. It has no batch axes.
        nside: HEALPix's resolution, or a :class:`~healfft.Grid`, for the lensed maps.
        lmax, mmax: The limits of the sky's coefficients, with the defaults of :class:`~healfft.Plan`.
        curl: The coefficients of an optional curl potential, with the shape of `potential`.
        potential_lmax, potential_mmax: The limits of both potentials, by default those of the sky. `potential_lmax` is
            1 or more. If you give only `potential_lmax`, the potentials have every order up to it.
        dtype: The precision, as for :class:`~healfft.Plan`.
        device: As for :class:`~healfft.Plan`. The default is the GPU that holds `potential`, and otherwise
            :func:`~healfft.default_device`.
        **options: Any of :class:`~healfft.Options`. `ordering`, `rings` and `grid` describe the maps. The others, such
            as `field` and `tolerance`, describe the sky's points plan. `alm_layout` also applies to the potentials.

    Raises:
        ValueError: A potential has a coefficient that is not finite.

    Example:
        A potential of zero moves nothing.

        >>> sky = healfft.Plan(4, 6).synalm(np.ones(7), seed=1)
        >>> lens = healfft.Lens(np.zeros(28), nside=4, lmax=6)
        >>> np.allclose(lens.inverse(sky), healfft.inverse(sky, 4, 6))
        True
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
        except ValueError as error:
            if not str(error).startswith("point "):  # It also refuses a stream that is being captured.
                raise
            # The library names a point, but the caller gave none.
            name = "potential" if curl is None else "potential or curl"
            raise ValueError(f"{name} has a coefficient that is not finite, or too large for {plan.dtype}") from None

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Lens cannot be pickled or copied: keep its potential instead")

    @property
    def plan(self) -> Plan:
        """The sky's points plan. To undo the lensing, call `lens.plan.solve(maps, points=lens.points)`."""
        return self._points.plan

    @property
    def points(self) -> Points:
        """The deflected pixels, as :class:`~healfft.Points` with the shape of one component of a map."""
        return self._points

    def inverse(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Computes lensed maps from unlensed coefficients.

        Args:
            x: The sky's coefficients, with any batch axes.
            **options: Any of :class:`~healfft.CallOptions` but `points` and `iterations`.

        Returns:
            Maps with the same batch axes. A grid's holes are 0.
        """
        return self._transform(INVERSE, x, options)

    def inverse_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Applies the adjoint of :meth:`inverse`. This does not undo the lensing.

        Args:
            x: Maps, with any batch axes. A grid's holes are not read.
            **options: Any of :class:`~healfft.CallOptions` but `points` and `iterations`.

        Returns:
            Coefficients with the same batch axes.
        """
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
    """Computes lensed maps from unlensed coefficients and a lensing potential.

    It makes a :class:`~healfft.Lens` for this one call, and so waits for the stream. Keep a lens of your own to use one
    potential in several calls.

    Args:
        x: The sky's coefficients, with any batch axes. They set the precision and the device.
        potential, nside, lmax, mmax, curl, potential_lmax, potential_mmax: As for :class:`~healfft.Lens`.
        **options: Any of :class:`~healfft.Options`, as for a lens.

    Returns:
        Maps with the batch axes of `x`.

    Example:
        The potential `0.01 * cos(theta)` moves each pixel on the equator north by 0.01 radians. So there the sky
        `cos(theta)` becomes `sin(0.01)`.

        >>> cos_theta = np.array([0, np.sqrt(4 * np.pi / 3), 0])
        >>> healfft.lens(cos_theta, 0.01 * cos_theta, nside=1, lmax=1)[4:8].round(6)
        array([0.01, 0.01, 0.01, 0.01])
    """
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
    """Computes the positions to which lensing potentials move the pixels of a map.

    These are the points of a :class:`~healfft.Lens`, as arrays. A potential that is not finite gives NaN. A CUDA graph
    cannot capture this call.

    Args:
        potential, curl: As for :class:`~healfft.Lens`. `potential` sets the device, and the precision of the
            deflection.
        nside: HEALPix's resolution, or a :class:`~healfft.Grid`.
        lmax, mmax: The limits of the potentials, with the defaults of :class:`~healfft.Plan`.
        **options: `grid`, `ordering`, `rings`, `alm_layout`, `ring_strategy`, `threads` or `arithmetic`, as in
            :class:`~healfft.Options`.

    Returns:
        A :class:`~healfft.Deflected`, in the array library of `potential`.
    """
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
