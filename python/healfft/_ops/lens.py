"""Lensing: synthesis at the points to which a potential has moved the pixels of a map."""

from typing import Any, NoReturn, Unpack, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native
from .._arrays.arguments import integer
from .._arrays.library import LibraryArray, LibrarySpace
from .._arrays.session import Session
from .._arrays.spaces import Array, Space, shape_of, space_of
from .._core.cache import cached_plan
from .._core.grid import Grid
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
from .points import Points

_OF_THE_MAPS = ("grid", "ordering", "rings")
_OF_BOTH_PLANS = ("alm_layout", "ring_strategy", "threads", "arithmetic")


def _deflection_spec(
    nside: Pixelisation, lmax: int | None, mmax: int | None, precision: int, has_curl: bool, options: Options
) -> Spec:
    shared = cast(Options, {name: value for name, value in options.items() if name in _OF_THE_MAPS + _OF_BOTH_PLANS})
    return describe_quickly(
        nside, lmax, mmax, precision, shared | {"spin": 1, "field": "real" if has_curl else "gradient"}
    )


def _sky_spec(maps: Spec, options: Options) -> Spec:
    of_the_sky = cast(Options, {name: value for name, value in options.items() if name not in _OF_THE_MAPS})
    return describe_quickly(None, maps.lmax, maps.mmax, maps.precision, fixed_as("points", of_the_sky))


def _deflected(spec: Spec, device: int, potential: Any, curl: Any) -> Deflected:
    """In the memory of the device, wherever the potentials are."""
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
    moved = plan.deflect(plan.inverse(alm, l_factors=gradient_factors(spec.lmax)))
    session.finish()
    return moved


def _holes_of(grid: Grid | None) -> NDArray[np.int64] | None:
    if grid is None or grid.nphi.sum() == grid.npix:
        return None
    is_hole = np.ones(grid.npix, bool)
    for offset, length in zip(grid.offsets, grid.nphi, strict=True):
        is_hole[offset : offset + length] = False
    return np.flatnonzero(is_hole)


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
        precision = precision_of(dtype)
        maps = _deflection_spec(nside, lmax, mmax, precision, False, options)
        if potential_lmax is None:
            potential_lmax, potential_mmax = maps.lmax, maps.mmax if potential_mmax is None else potential_mmax
        potential_lmax = integer("potential_lmax", potential_lmax, 1)
        deflection = _deflection_spec(nside, potential_lmax, potential_mmax, precision, curl is not None, options)
        sky, ordinal = _sky_spec(maps, options), device_for(space_of(potential).device, device)
        arrays_of(sky)  # The library judges the options before anything is planned.
        positions, rotations = _deflected(deflection, ordinal, potential, curl)
        self._points = Points(cached_plan(sky, ordinal), positions, rotations if sky.spin else None)
        self._holes = _holes_of(maps.grid)
        self._holes_and_ones: dict[Space, tuple[Array, Array]] = {}

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Lens cannot be pickled or copied: keep its potential instead")

    @property
    def plan(self) -> Plan:
        """The points plan."""
        return self._points.plan

    @property
    def points(self) -> Points:
        """The deflected pixels. A grid's holes are among them, at the north pole."""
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
        space = space_of(x)
        if self._holes is not None:
            factors = options.get("pixel_factors")
            options["pixel_factors"] = self._cleared(space, "pixel_factors", factors, self.plan.dtype)
            if which == INVERSE_ADJOINT:
                x = self._cleared(space, "the input", x, arrays_of(self.plan.spec).forward_in.dtype)
        return self.plan.apply(which, space, x, **options | {"points": self._points})

    def _cleared(self, space: Space, name: str, maps: Any, dtype: np.dtype[Any]) -> Array:
        """A copy with zeros in the holes, which may hold anything. None stands for ones."""
        session = Session(space, self.plan.handle)
        if space not in self._holes_and_ones:
            ones = np.ones(self._points.shape, self.plan.dtype)
            ones[self._holes] = 0
            holes = space.take("holes", self._holes, np.dtype(np.int64))
            self._holes_and_ones[space] = holes, space.take("ones", ones, ones.dtype)
            _native.wait(session.stream, self.plan.handle)  # Other streams will read them.
        holes, ones = self._holes_and_ones[space]
        if maps is None:
            return ones
        maps = session.take(name, maps, dtype)
        if tuple(maps.shape[-1:]) != self._points.shape:
            return maps  # for the plan to refuse
        cleared = space.empty(tuple(maps.shape), dtype)
        cleared[...] = maps
        cleared[..., holes] = 0
        session.finish()
        return cleared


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
    sky = arrays_of(_sky_spec(_deflection_spec(nside, lmax, mmax, precision_for(x), False, options), options))
    sky.forward_out.batch_of("the input", shape_of(x))
    space = space_of(x)
    if space.device != HOST:  # The lens then works on the stream of `x`.
        potential = space.take("potential", potential, sky.forward_out.dtype)
    limits: Any = {"potential_lmax": potential_lmax, "potential_mmax": potential_mmax}
    device = device_name(device_for(space.device))
    return Lens(potential, nside, lmax, mmax, curl=curl, dtype=sky.real, device=device, **limits, **options).inverse(x)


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
        if name not in _OF_THE_MAPS + _OF_BOTH_PLANS:
            raise TypeError(f"lensed_points has no option {name!r}, only {', '.join(_OF_THE_MAPS + _OF_BOTH_PLANS)}")
    space = space_of(potential)
    spec = _deflection_spec(nside, lmax, mmax, precision_for(potential), curl is not None, options)
    moved = _deflected(spec, device_for(space.device), potential, curl)
    if not isinstance(moved.positions, LibraryArray):
        return moved
    return Deflected(*(space.take("points", array.to_host(), array.dtype) for array in moved))
