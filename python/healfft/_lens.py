"""Lensing: synthesis at the points to which a potential has moved the pixels of a map."""

from typing import Any, NoReturn, Unpack, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _driver, _spec
from ._arguments import integer
from ._cache import cached_plan
from ._device import HOST, resolve
from ._grid import Grid
from ._library_array import LibraryArray
from ._plan import CallOptions, Deflected, Plan, precision_of
from ._points import Points
from ._shapes import gradient_factors
from ._spaces import Array, LibrarySpace, Space, is_narrow, space_of
from ._spec import F32, F64, Options, Pixelisation, Spec, describe_quickly, fixed_as

_OF_THE_MAPS = ("grid", "ordering", "rings")
_OF_BOTH_PLANS = ("alm_layout", "ring_strategy", "threads", "arithmetic")


def _device_for(space: Space, device: str | None = None) -> int:
    return resolve(device) if device is not None or space.device == HOST else space.device


def _deflection_spec(
    nside: Pixelisation, lmax: int | None, mmax: int | None, precision: int, has_curl: bool, options: Options
) -> Spec:
    shared = cast(Options, {name: value for name, value in options.items() if name in _OF_THE_MAPS + _OF_BOTH_PLANS})
    return describe_quickly(
        nside, lmax, mmax, precision, shared | {"spin": 1, "field": "real" if has_curl else "gradient"}
    )


def _deflected(space: Space, spec: Spec, device: int, potential: Any, curl: Any) -> Deflected:
    """In the memory of the device, wherever the potentials are."""
    if _driver.is_capturing(space.stream()):
        raise RuntimeError("healfft cannot deflect by a potential during a graph capture: make a Lens before capturing")
    plan = cached_plan(spec, device)
    both = plan._arrays.forward_out
    one = both if curl is None else both._replace(shape=both.shape[1:])
    home = LibrarySpace(device, plan._handle) if space.device == HOST and device != HOST else space
    with plan._session(home) as session:
        potential, batch = plan._take(session, "potential", potential, one)
        if batch:
            raise ValueError(f"potential has a batch of {batch}, but there is one potential to a lens")
        if curl is not None:
            parts = potential, plan._take_like(session, "curl", curl, one, batch)
            potential = home.empty(both.shape, both.dtype)
            potential[0], potential[1] = parts
        return plan.deflect(plan.inverse(potential, l_factors=gradient_factors(spec.lmax)))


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
        space = space_of(potential)
        limits = potential_lmax, potential_mmax
        precision = precision_of(dtype)
        self._create(space, _device_for(space, device), potential, curl, nside, lmax, mmax, limits, precision, options)

    def _create(
        self,
        space: Space,
        device: int,
        potential: Any,
        curl: Any,
        nside: Pixelisation,
        lmax: int | None,
        mmax: int | None,
        potential_limits: tuple[int | None, int | None],
        precision: int,
        options: Options,
    ) -> None:
        sky = _deflection_spec(nside, lmax, mmax, precision, False, options)
        potential_lmax, potential_mmax = potential_limits
        if potential_lmax is None:
            potential_lmax, potential_mmax = sky.lmax, sky.mmax if potential_mmax is None else potential_mmax
        potential_lmax = integer("potential_lmax", potential_lmax, 1)
        deflection = _deflection_spec(nside, potential_lmax, potential_mmax, precision, curl is not None, options)
        of_the_sky = cast(Options, {name: value for name, value in options.items() if name not in _OF_THE_MAPS})
        spec = describe_quickly(None, sky.lmax, sky.mmax, precision, fixed_as("points", of_the_sky))
        plan = cached_plan(spec, device, space.stream())
        positions, rotations = _deflected(space, deflection, device, potential, curl)
        self._points = Points(plan, positions, rotations if spec.spin else None)
        self._holes = _holes_of(sky.grid)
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
        return self._transform(_spec.INVERSE, x, options)

    def inverse_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Maps to coefficients: the adjoint of inverse."""
        return self._transform(_spec.INVERSE_ADJOINT, x, options)

    def _transform(self, which: int, x: Any, options: CallOptions) -> Array:
        if "points" in options:
            raise TypeError("a Lens has its own points, so it takes no `points`")
        space = space_of(x)
        if self._holes is not None:
            factors = options.get("pixel_factors")
            options["pixel_factors"] = self._cleared(space, "pixel_factors", factors, self.plan.dtype)
            if which == _spec.INVERSE_ADJOINT:
                x = self._cleared(space, "the input", x, self.plan._arrays.forward_in.dtype)
        return self.plan._transform(which, space, x, **options | {"points": self._points})

    def _cleared(self, space: Space, name: str, maps: Any, dtype: np.dtype[Any]) -> Array:
        """A copy with zeros in the holes, which may hold anything. None stands for ones."""
        with self.plan._session(space) as session:
            if space not in self._holes_and_ones:
                ones = np.ones(self._points.shape, self.plan.dtype)
                ones[self._holes] = 0
                holes = space.take("holes", self._holes, np.dtype(np.int64))
                self._holes_and_ones[space] = holes, space.take("ones", ones, ones.dtype)
                self.plan._handle.wait(session.stream)  # Other streams will read them.
            holes, ones = self._holes_and_ones[space]
            if maps is None:
                return ones
            maps = session.take(name, maps, dtype)
            if tuple(maps.shape[-1:]) != self._points.shape:
                return maps  # for the plan to refuse
            cleared = space.empty(tuple(maps.shape), dtype)
            cleared[...] = maps
            cleared[..., holes] = 0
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
    space, precision, limits = space_of(x), F32 if is_narrow(x) else F64, (potential_lmax, potential_mmax)
    made = Lens.__new__(Lens)
    made._create(space, _device_for(space), potential, curl, nside, lmax, mmax, limits, precision, options)
    return made.inverse(x)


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
    spec = _deflection_spec(nside, lmax, mmax, F32 if is_narrow(potential) else F64, curl is not None, options)
    moved = _deflected(space, spec, _device_for(space), potential, curl)
    if not isinstance(moved.positions, LibraryArray):
        return moved
    return Deflected(*(space.take("points", array.to_host(), array.dtype) for array in moved))
