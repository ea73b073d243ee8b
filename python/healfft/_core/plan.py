"""Plan: the library's functions on arrays."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _constants as c
from .. import _native
from .._arrays.arguments import euler_angles, integer
from .._arrays.item import BYTE, DOUBLE, REALS, Item, Shape
from .._arrays.session import Session
from .._arrays.spaces import NUMPY, Array, Space, is_complex, space_of
from .._cuda import captures
from .._cuda.devices import HOST, resolve
from . import subsets
from .description import decode, encode, encode_quickly
from .grid import Grid
from .shapes import Arrays, arrays_of, item_of
from .spec import (
    CHOICES,
    FORWARD,
    FORWARD_ADJOINT,
    INVERSE,
    INVERSE_ADJOINT,
    Options,
    Pixelisation,
    Spec,
    choice,
    coefficients_alone,
    describe,
    laplacian_power,
    name_of,
    precision_of,
    radius_of,
    reordering,
    tolerance_of,
)

_OPERATORS = {
    FORWARD: _native.forward,
    INVERSE: _native.inverse,
    FORWARD_ADJOINT: _native.forward_adjoint,
    INVERSE_ADJOINT: _native.inverse_adjoint,
}


class SortedPoints:
    """What a plan needs of healfft.Points."""

    _plan: "Plan"
    _shape: Shape
    handle: _native.PointSet
    memory: Array

    @property
    def plan(self) -> "Plan":
        return self._plan

    @property
    def shape(self) -> Shape:
        """Of one component of a field's values."""
        return self._shape


class CallOptions(TypedDict, total=False):
    """The keyword arguments of the four operators."""

    out: Array
    iterations: int
    pixel_factors: Array
    l_factors: Array
    zero_unseen: bool
    accumulate: bool
    workspace: Array
    points: SortedPoints | None


class Solution(NamedTuple):
    """The result of Plan.solve. All but `alm` are NumPy arrays with the shape of the batch."""

    alm: Array
    iterations: NDArray[np.int64]
    converged: NDArray[np.bool_]
    residual: NDArray[np.float64]
    normal_residual: NDArray[np.float64]


class Deflected(NamedTuple):
    """Where pixels have moved to, in the form that Points takes."""

    positions: Array
    rotations: Array


class BasePlan(captures.HandleOwner):
    """What Plan shares with healfft.mpi.Plan, which overrides `_arrays`, `_item` and `_session`."""

    spec: Spec

    def __repr__(self) -> str:
        spec = self.spec
        degrees = f"lmax={spec.lmax}, " if name_of(spec, "transform") != "ring_fft" else ""
        names = "".join(f", {o}={name_of(spec, o)!r}" for o in spec._fields if o in CHOICES and getattr(spec, o))
        names += "".join(f", {o}={subsets.shown(getattr(spec, o))}" for o in ("rings", "orders") if getattr(spec, o))
        names += ", ring_weights=..." if spec.ring_weights else ""
        names += f", tolerance={tolerance_of(spec)}" if spec.tolerance else ""
        names += f", radius={self.radius}" if spec.radius else ""
        names += ", unchecked_analysis=True" if spec.unchecked_analysis else ""
        pixels = f"grid={spec.grid}, " if spec.grid else f"nside={spec.nside}, " if spec.nside else ""
        sizes = f"{pixels}{degrees}mmax={spec.mmax}, spin={spec.spin}"
        return f"Plan({sizes}{names}, dtype='{self.dtype}', device='{self.device}')"

    @property
    def nside(self) -> int:
        """0 unless the plan is on HEALPix."""
        return self.spec.nside

    @property
    def grid(self) -> Grid | None:
        """None unless the plan is on a Grid."""
        return self.spec.grid

    @property
    def lmax(self) -> int:
        return self.spec.lmax

    @property
    def mmax(self) -> int:
        return self.spec.mmax

    @property
    def spin(self) -> int:
        return self.spec.spin

    @property
    def radius(self) -> float:
        """Of the sphere, for winds, gradients and Laplacians."""
        return radius_of(self.spec)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision, as a real type."""
        return REALS[self.spec.precision]

    @property
    def forward_in_shape(self) -> tuple[int, ...]:
        """One batch item of forward's input."""
        return self._item(c.ARRAY_FORWARD_IN).shape

    @property
    def forward_out_shape(self) -> tuple[int, ...]:
        """One batch item of forward's output."""
        return self._item(c.ARRAY_FORWARD_OUT).shape

    @property
    def nbytes(self) -> int:
        """The memory that the plan holds."""
        return _native.plan_query(self.handle, c.QUERY_PLAN_BYTES)

    @property
    def flops(self) -> int:
        """An estimate for one transform of one item."""
        return _native.plan_query(self.handle, c.QUERY_FLOPS)

    def forward(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Maps to coefficients: analysis."""
        return self.apply(FORWARD, space_of(x), x, **options)

    def inverse(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Coefficients to maps: synthesis."""
        return self.apply(INVERSE, space_of(x), x, **options)

    def forward_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Coefficients to maps: the adjoint of forward."""
        return self.apply(FORWARD_ADJOINT, space_of(x), x, **options)

    def inverse_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Maps to coefficients: the adjoint of inverse."""
        return self.apply(INVERSE_ADJOINT, space_of(x), x, **options)

    def solve(
        self,
        maps: Array,
        /,
        *,
        start: Array = None,
        tolerance: float = 1e-10,
        max_iterations: int = 100,
        pixel_factors: Array = None,
        l_factors: Array = None,
        zero_unseen: bool = False,
        damping: float = 0.0,
        preconditioner: c.Preconditioner = "auto",
        points: SortedPoints | None = None,
    ) -> Solution:
        """The alm that minimise |pixel_factors (maps - inverse(l_factors alm))|^2 + damping^2 |alm|^2.

        It waits for the stream.
        """
        source, target = self.arrays_at(points).of(FORWARD)
        session = self._session(space_of(maps))
        maps, alm = session.input("maps", maps, source), session.output(None, target)
        if start is not None:
            alm[...] = session.input("start", start, target)
        self._set_options(session, pixel_factors, l_factors, zero_unseen, points)
        session.set_workspace(None, _native.solve_workspace_size)
        options = _native.SolveOptions(
            warm_start=int(start is not None),
            max_iterations=integer("max_iterations", max_iterations),
            tolerance=float(tolerance),
            damping=float(damping),
            preconditioner=choice("preconditioner", preconditioner),
        )
        reports = np.array(session.run(_native.solve, maps, alm, options=options), "i8,?,f8,f8")
        return Solution(alm, *(reports[f"f{column}"].reshape(session.batch or ()).copy() for column in range(4)))

    def alm2cl(self, alm: Array, other: Array = None, /, *, out: Array = None, accumulate: bool = False) -> Array:
        """Spectra of `alm`, or cross spectra with `other`: (TT), (EE, BB, EB) or (TT, EE, BB, TE, EB, TB)."""
        session, alm, item = self._begin("alm", alm, c.ARRAY_COEFFICIENTS)
        other = None if other is None else session.input("other", other, item)
        out = session.output(out, self._item(c.ARRAY_SPECTRA), accumulate)
        session.run(_native.alm2cl, alm, other, out)
        return out

    def almxfl(self, alm: Array, fl: Array, /, *, out: Array = None, accumulate: bool = False) -> Array:
        """`alm` times a real or complex function of l, or one for each component. `out` may be `alm`."""
        session, alm, item = self._begin("alm", alm, c.ARRAY_COEFFICIENTS)
        session.call.flags |= c.COMPLEX_FILTER if is_complex(fl) else 0
        factors = self._l_factors(session, "fl", fl, np.dtype(complex) if is_complex(fl) else DOUBLE)
        out = session.output(out, item, accumulate)
        session.run(_native.almxfl, alm, factors, out)
        return out

    def laplacian(self, alm: Array, /, power: int = 1, *, out: Array = None, accumulate: bool = False) -> Array:
        """`alm` times (-l (l + 1) / radius^2)^power, which is 0 at l = 0 for a negative power. `out` may be `alm`."""
        session, alm, item = self._begin("alm", alm, c.ARRAY_COEFFICIENTS)
        out = session.output(out, item, accumulate)
        session.run(_native.laplacian, laplacian_power(power), alm, out)
        return out

    def gauss_beam(self, fwhm: float, /, *, out: Array = None) -> Array:
        """A Gaussian beam for each coefficient component, with fwhm in radians. NumPy, unless `out` is given."""
        session = Session(NUMPY if out is None else space_of(out), self.handle)
        out = session.output(out, self._item(c.ARRAY_BEAM))
        session.run(_native.gauss_beam, float(fwhm), out)
        return out

    def synalm(
        self,
        cl: Array,
        /,
        *,
        seed: int,
        count: int | None = None,
        first_item: int = 0,
        out: Array = None,
        accumulate: bool = False,
        check: bool = True,
    ) -> Array:
        """Gaussian coefficients: one draw for each set of spectra, or `count` draws of one set.

        With `check`, it waits for the stream and refuses spectra that are no covariance; without, it clips them.
        """
        spectra, session = self._item(c.ARRAY_SPECTRA), self._session(space_of(cl))
        cl, sets = session.input("cl", session.up_to_lmax("cl", cl, spectra), spectra), session.batch or ()
        if count is not None:
            if sets:
                raise ValueError(f"count = {count} needs one set of spectra, but cl has a batch of {sets}")
            session.set_batch((integer("count", count),))
        out = session.output(out, self._item(c.ARRAY_COEFFICIENTS), accumulate)
        status = session.take("status", np.zeros(math.prod(sets)), np.dtype(np.int32)) if check else None
        options = _native.SynalmOptions(
            spectra_per_item=int(bool(sets)),
            seed=integer("seed", seed, 0, 2**64 - 1),
            first_item=integer("first_item", first_item, 0, 2**62),
        )
        session.run(_native.synalm, cl, out, options=options, status=session.address(status))
        if faults := [word - 1 for word in ([] if status is None else status.tolist()) if word]:
            raise ValueError(f"cl is not finite and positive semi-definite at l = {min(faults)}")
        return out

    # The rest is for the package's own use, as are `spec` and `handle`.

    def require_transform(self, function: str, wanted: c.Transform) -> None:
        if (transform := name_of(self.spec, "transform")) != wanted:
            raise ValueError(f"{function} needs a plan with transform={wanted!r}, but this one has {transform!r}")

    def arrays_at(self, points: SortedPoints | None) -> Arrays:
        if points is None:
            if name_of(self.spec, "transform") == "points":
                raise ValueError("a plan with transform='points' needs `points`, for synthesis, its adjoint or solve")
            return self._arrays
        self.require_transform("`points`", "points")
        if not isinstance(points, SortedPoints):
            raise TypeError(f"points is a {type(points).__name__}, but must be healfft.Points(plan, positions)")
        if points.plan is not self:
            raise ValueError("points were made for another plan; theirs is points.plan")
        return self._arrays.at_points(points.shape)

    def apply(
        self,
        which: int,
        space: Space,
        x: Any,
        /,
        *,
        out: Array = None,
        iterations: int = 0,
        pixel_factors: Array = None,
        l_factors: Array = None,
        zero_unseen: bool = False,
        accumulate: bool = False,
        workspace: Array = None,
        points: SortedPoints | None = None,
    ) -> Array:
        """One of the four operators, in a space that need not be the input's."""
        source, target = self.arrays_at(points).of(which)
        session = self._session(space)
        x, out = session.input("the input", x, source), session.output(out, target, accumulate)
        session.call.iterations = integer("iterations", iterations)
        self._set_options(session, pixel_factors, l_factors, zero_unseen, points)
        session.set_workspace(workspace, _native.workspace_size)
        session.run(_OPERATORS[which], x, out)
        return out

    @functools.cached_property
    def _arrays(self) -> Arrays:
        return arrays_of(self.spec)

    def _item(self, array: int) -> Item:
        return item_of(self.spec, array)

    def _session(self, space: Space) -> Session:
        return Session(space, self.handle)

    def _begin(self, name: str, given: Any, array: int) -> tuple[Session, Array, Item]:
        """A call whose first input is this one of the plan's arrays."""
        item, session = self._item(array), self._session(space_of(given))
        return session, session.input(name, given, item), item

    def _l_factors(self, session: Session, name: str, array: Any, dtype: np.dtype[Any] = DOUBLE) -> int:
        rows = self._item(c.ARRAY_BEAM)._replace(dtype=dtype)
        return session.factors(name, session.up_to_lmax(name, array, rows), rows, c.L_FACTORS_PER_COMPONENT)

    def _set_options(
        self, session: Session, pixel_factors: Any, l_factors: Any, zero_unseen: bool, points: SortedPoints | None
    ) -> None:
        call = session.call
        if zero_unseen:
            call.flags |= c.ZERO_UNSEEN
        if points is not None:
            session.share(points.memory)
            call.points = points.handle.address
        if pixel_factors is not None:
            maps = self._item(c.ARRAY_MAPS) if points is None else self.arrays_at(points).forward_in
            each = maps._replace(dtype=self.dtype)
            call.pixel_factors = session.factors("pixel_factors", pixel_factors, each, c.PIXEL_FACTORS_PER_COMPONENT)
        if l_factors is not None:
            call.l_factors = self._l_factors(session, "l_factors", l_factors)


class Plan(BasePlan):
    """A transform, ready to run on one device. It never changes, so threads and streams can share it.

    Methods take NumPy, CuPy or PyTorch arrays, whose leading axes are a batch, and return arrays of the same library.
    `nside` may be a Grid. On HEALPix lmax defaults to 3 nside - 1. mmax defaults to lmax; a ring FFT takes only mmax.
    The transforms "points" and "rotation" take no nside, and "none" needs none. The options are the C API's.
    """

    __module__ = "healfft"  # for pickles

    def __init__(
        self,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._create(describe(nside, lmax, mmax, precision_of(dtype), options), resolve(device))

    def _create(self, spec: Spec, device: int) -> None:
        self.spec = spec
        self._open(encode(spec), device)

    @classmethod
    def _from_description(cls, description: Sequence[int], device: int) -> "Plan":
        """Pickles name this method."""
        return make_plan(decode(tuple(description)), device)

    @classmethod
    def _from_spec(cls, spec: Spec, device: int) -> "Plan":
        """Pickles of version 1 name this method."""
        return cls._from_description(spec[:15], device)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan._from_description, (encode(self.spec), self.handle.device)

    @property
    def tolerance(self) -> float | None:
        """Of a points plan, or None if it was given none."""
        return tolerance_of(self.spec)

    @property
    def rings(self) -> tuple[int, ...] | None:
        """The listed rings, which count from 1, or None if the plan has no such list."""
        return subsets.listed(self.spec.rings)

    @property
    def orders(self) -> tuple[int, ...] | None:
        """The listed orders m, or None if the plan has no such list."""
        return subsets.listed(self.spec.orders)

    def workspace_size(self, batch: int = 1, iterations: int = 0, *, points: SortedPoints | None = None) -> int:
        """Bytes that suffice for any of the four operators, or for rotate_alm."""
        self.arrays_at(points)
        call = _native.Call(batch=integer("batch", batch, 0, 2**62), iterations=integer("iterations", iterations))
        call.points = 0 if points is None else points.handle.address
        return _native.workspace_size(self.handle, call)

    def alm_index(self, l: int, m: int) -> int:
        """The place of (l, m) in one flattened coefficient component."""
        self._item(c.ARRAY_COEFFICIENTS)
        return _native.alm_index(encode_quickly(self.spec), integer("l", l), integer("m", m, -(2**31)))

    def deflect(self, deflection: Array, /) -> Deflected:
        """Moves each pixel along a great circle, by two maps of radians: along theta, then along phi."""
        pixels = self._item(c.ARRAY_MAPS).component
        session = Session(space_of(deflection), self.handle)
        deflection = session.input("deflection", deflection, Item((2, *pixels), self.dtype))
        moved = Deflected(*(session.output(None, Item(shape, DOUBLE)) for shape in ((*pixels, 2), pixels)))
        session.run(_native.deflect, deflection, *moved)
        return moved

    def rotate_alm(
        self,
        alm: Array,
        /,
        psi: float,
        theta: float,
        phi: float,
        *,
        out: Array = None,
        accumulate: bool = False,
        workspace: Array = None,
    ) -> Array:
        """Turns a field about the fixed z axis by psi, then y by theta, then z by phi. `out` may be `alm`."""
        self.require_transform("rotate_alm", "rotation")
        session, alm, item = self._begin("alm", alm, c.ARRAY_COEFFICIENTS)
        out = session.output(out, item, accumulate)
        session.set_workspace(workspace, _native.workspace_size)
        session.run(_native.rotate_alm, *euler_angles(psi, theta, phi), alm, out)
        return out

    def reorder(self, maps: Array, /, to: c.Ordering, *, source: c.Ordering | None = None, out: Array = None) -> Array:
        """Maps in the ordering `to`, read in `source`. In host memory, `out` may be `maps`.

        Between "ring" and "nested", `source` defaults to the other one, unless the plan is in an XY order.
        """
        session, maps, item = self._begin("maps", maps, c.ARRAY_MAPS)
        out = session.output(out, item)
        if session.space.device == HOST and abs(session.address(maps) - session.address(out)) < out.nbytes:
            original, maps = maps, session.output(None, item)
            maps[...] = original  # The library refuses arrays that overlap.
        session.run(_native.reorder_between, *reordering(self.spec, source, to), maps, out)
        return out

    def resize_alm(self, alm: Array, /, lmax: int, mmax: int | None = None, *, out: Array = None) -> Array:
        """Coefficients with the limits `lmax` and `mmax`, cut or filled up with zeros to the plan's."""
        item, session = self._item(c.ARRAY_COEFFICIENTS), Session(space_of(alm), self.handle)
        given = coefficients_alone(self.spec, lmax, mmax)
        alm, out = session.input("alm", alm, item_of(given, c.ARRAY_COEFFICIENTS)), session.output(out, item)
        session.run(_native.resize_alm, given.lmax, given.mmax, alm, out)
        return out

    def ring_reduce(
        self, maps: Array, /, statistic: c.Statistic, *, skip_unseen: bool = False, out: Array = None
    ) -> Array:
        """One statistic of each ring, in the grid's order. A complex map's two parts are two components."""
        session, maps, _ = self._begin("maps", maps, c.ARRAY_MAPS)
        dtype = np.dtype(np.int64 if statistic in ("count", "argmin", "argmax") else np.float64)
        out = session.output(out, self._item(c.ARRAY_RING_STATISTICS)._replace(dtype=dtype))
        session.run(_native.ring_reduce, choice("statistic", statistic), int(bool(skip_unseen)), maps, out)
        return out

    def mark_unseen(self, maps: Array, /, out: Array, *, mask: Array = None) -> Array:
        """Writes UNSEEN into `out` wherever `maps` has it, and to `mask`, of uint8, 1 there and 0 elsewhere."""
        session, maps, item = self._begin("maps", maps, c.ARRAY_MAPS)
        if out is None:
            raise ValueError("mark_unseen needs an `out` to write to")
        if mask is not None:
            session.output(mask, Item(item.shape + (2,) * (item.dtype.kind == "c"), BYTE), name="mask")
        session.run(_native.mark_unseen, maps, session.output(out, item), mask)
        return out

    def expand_pixel_weights(self, table: Array, /, *, out: Array = None) -> Array:
        """pixel_factors from the compressed table that HEALPix's files of full weights hold."""
        session, table, _ = self._begin("table", table, c.ARRAY_WEIGHT_TABLE)
        out = session.output(out, Item(self._item(c.ARRAY_MAPS).component, self.dtype))
        session.run(_native.expand_pixel_weights, table, out)
        return out


def make_plan(spec: Spec, device: int) -> Plan:
    plan = Plan.__new__(Plan)
    plan._create(spec, device)  # noqa: SLF001
    return plan
