"""Plan: the library's functions on arrays."""

import functools
import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _captures, _native, _shapes, _spec, _subsets
from ._arguments import euler_angles, integer
from ._description import decode, encode
from ._device import HOST, device_name, resolve
from ._grid import Grid
from ._points import Points
from ._session import BYTE, Session
from ._shapes import DOUBLE, Arrays, Item, arrays_of, item_of
from ._spaces import NUMPY, Array, Space, is_complex, space_of
from ._spec import F32, F64, Options, Ordering, Pixelisation, Preconditioner, Spec, Statistic, choice, name_of

_ACCUMULATE, _ZERO_UNSEEN, _PIXEL_FACTORS_PER_COMPONENT, _L_FACTORS_PER_COMPONENT = 1, 2, 4, 8
COMPLEX_FILTER = 32
_QUERY_PLAN_BYTES, _QUERY_FLOPS = 2, 4

_Call = tuple[int, int, int, int, int, int, int]


class CallOptions(TypedDict, total=False):
    """The keyword arguments of the four operators."""

    out: Array
    iterations: int
    pixel_factors: Array
    l_factors: Array
    zero_unseen: bool
    accumulate: bool
    workspace: Array
    points: Points | None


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


def precision_of(dtype: DTypeLike) -> int:
    known = np.dtype(dtype)
    if known.char not in "fFdD":
        raise ValueError(f"dtype = {known} is neither float64 nor float32")
    return F32 if known.char in "fF" else F64


def _plain_call(session: Session, batch: tuple[int, ...], flags: int = 0) -> _Call:
    return math.prod(batch), flags | session.flags, 0, 0, 0, 0, 0


class Plan:
    """A transform, ready to run on one device. It never changes, so threads and streams can share it.

    Methods take NumPy, CuPy or PyTorch arrays, whose leading axes are a batch, and return arrays of the same library.
    `nside` may be a Grid. On HEALPix lmax defaults to 3 nside - 1. mmax defaults to lmax; a ring FFT takes only mmax.
    The transforms "points" and "rotation" take no nside. The options are the C API's.
    """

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
        self._create(_spec.describe(nside, lmax, mmax, precision_of(dtype), options), resolve(device))

    def __del__(self) -> None:
        is_on_gpu = hasattr(self, "_handle") and self._device != HOST  # Planning may have failed.
        if is_on_gpu and not sys.is_finalizing() and _captures.is_capturing():
            _captures.hold(self._handle)

    def _create(self, spec: Spec, device: int) -> None:
        if device != HOST:
            _captures.release_held()
        self._spec = spec
        self._device = device
        self._description = encode(spec)
        self._handle = _native.Handle(self._description, device)
        self._arrays = arrays_of(spec)
        self._pinned = False

    @classmethod
    def _from_spec(cls, spec: Spec, device: int) -> "Plan":
        """Pickles of version 1 name this method."""
        plan = cls.__new__(cls)
        plan._create(spec, device)
        return plan

    @classmethod
    def _from_description(cls, description: Sequence[int], device: int) -> "Plan":
        """Pickles name this method."""
        return cls._from_spec(decode(tuple(description)), device)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan._from_description, (self._description, self._device)

    def __repr__(self) -> str:
        spec = self._spec
        degrees = f"lmax={spec.lmax}, " if name_of(spec, "transform") != "ring_fft" else ""
        names = "".join(f", {o}={name_of(spec, o)!r}" for o in _spec.CHOICES if getattr(spec, o, 0))
        names += "".join(f", {o}={_subsets.shown(getattr(spec, o))}" for o in ("rings", "orders") if getattr(spec, o))
        names += ", ring_weights=..." if spec.ring_weights else ""
        names += f", tolerance={self.tolerance}" if spec.tolerance else ""
        pixels = f"grid={spec.grid}, " if spec.grid else f"nside={spec.nside}, " if spec.nside else ""
        sizes = f"{pixels}{degrees}mmax={spec.mmax}, spin={spec.spin}"
        return f"Plan({sizes}{names}, dtype='{self.dtype}', device='{self.device}')"

    @property
    def nside(self) -> int:
        """0 unless the plan is on HEALPix."""
        return self._spec.nside

    @property
    def grid(self) -> Grid | None:
        """None unless the plan is on a Grid."""
        return self._spec.grid

    @property
    def lmax(self) -> int:
        return self._spec.lmax

    @property
    def mmax(self) -> int:
        return self._spec.mmax

    @property
    def spin(self) -> int:
        return self._spec.spin

    @property
    def tolerance(self) -> float | None:
        """Of a points plan, or None if it was given none."""
        return _spec.tolerance_of(self._spec)

    @property
    def rings(self) -> tuple[int, ...] | None:
        """The listed rings, which count from 1, or None if the plan has no such list."""
        return _subsets.listed(self._spec.rings)

    @property
    def orders(self) -> tuple[int, ...] | None:
        """The listed orders m, or None if the plan has no such list."""
        return _subsets.listed(self._spec.orders)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision, as a real type."""
        return self._arrays.real

    @property
    def device(self) -> str:
        return device_name(self._device)

    @property
    def forward_in_shape(self) -> tuple[int, ...]:
        """One batch item of forward's input."""
        return self._arrays.forward_in.shape

    @property
    def forward_out_shape(self) -> tuple[int, ...]:
        """One batch item of forward's output."""
        return self._arrays.forward_out.shape

    @property
    def nbytes(self) -> int:
        """The memory that the plan holds."""
        return self._handle.query(_QUERY_PLAN_BYTES)

    @property
    def flops(self) -> int:
        """An estimate for one transform of one item."""
        return self._handle.query(_QUERY_FLOPS)

    def workspace_size(self, batch: int = 1, iterations: int = 0, *, points: Points | None = None) -> int:
        """Bytes that suffice for any of the four operators, or for rotate_alm."""
        self._arrays_for(points)
        call = (integer("batch", batch, 0, 2**62), 0, integer("iterations", iterations), 0, 0, 0, 0)
        return self._handle.workspace_size(call, False, None if points is None else points._set)

    def alm_index(self, l: int, m: int) -> int:
        """The place of (l, m) in one flattened coefficient component."""
        self._coefficients("alm_index")
        return _native.alm_index(self._description, integer("l", l), integer("m", m, -(2**31)))

    def forward(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Maps to coefficients: analysis."""
        return self._transform(_spec.FORWARD, space_of(x), x, **options)

    def inverse(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Coefficients to maps: synthesis."""
        return self._transform(_spec.INVERSE, space_of(x), x, **options)

    def forward_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Coefficients to maps: the adjoint of forward."""
        return self._transform(_spec.FORWARD_ADJOINT, space_of(x), x, **options)

    def inverse_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Maps to coefficients: the adjoint of inverse."""
        return self._transform(_spec.INVERSE_ADJOINT, space_of(x), x, **options)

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
        preconditioner: Preconditioner = "auto",
        points: Points | None = None,
    ) -> Solution:
        """The alm that minimise |pixel_factors (maps - inverse(l_factors alm))|^2 + damping^2 |alm|^2.

        It waits for the stream.
        """
        source, target = self._arrays_for(points).of(_spec.FORWARD)
        with self._session(space_of(maps)) as session:
            maps, batch = self._take(session, "maps", maps, source)
            alm = session.output(None, batch + target.shape, target.dtype)
            if start is not None:
                alm[...] = self._take_like(session, "start", start, target, batch)
            flags = _ZERO_UNSEEN if zero_unseen else 0
            call = self._call(session, batch, flags, 0, pixel_factors, l_factors, None, True, points)
            addresses = session.address(maps), session.address(alm)
            limits = integer("max_iterations", max_iterations), float(tolerance)
            method = float(damping), choice("preconditioner", preconditioner)
            point_set = None if points is None else points._set
            rows = self._handle.solve(session.stream, call, *addresses, start is not None, *limits, *method, point_set)
        reports = np.array(rows, dtype="i8,?,f8,f8").reshape(batch)
        return Solution(alm, *(reports[f"f{column}"].copy() for column in range(4)))

    def deflect(self, deflection: Array, /) -> Deflected:
        """Moves each pixel along a great circle, by two maps of radians: along theta, then along phi."""
        self._maps("deflect")
        pixels = self.grid.shape if self.grid else self.forward_in_shape[-1:]
        with self._session(space_of(deflection)) as session:
            deflection, batch = self._take(session, "deflection", deflection, Item((2, *pixels), self.dtype))
            moved = Deflected(*(session.output(None, batch + pixels + last, DOUBLE) for last in ((2,), ())))
            addresses = map(session.address, (deflection, *moved))
            self._handle.deflect(session.stream, _plain_call(session, batch), *addresses)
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
        self._require_transform("rotate_alm", "rotation")
        item, angles = self._arrays.forward_out, euler_angles(psi, theta, phi)
        with self._session(space_of(alm)) as session:
            alm, batch = self._take(session, "alm", alm, item)
            out = session.output(out, batch + item.shape, item.dtype, accumulate)
            call = self._call(session, batch, _ACCUMULATE if accumulate else 0, 0, None, None, workspace, False, None)
            self._handle.rotate_alm(session.stream, call, *angles, session.address(alm), session.address(out))
        return out

    def reorder(self, maps: Array, /, to: Ordering, *, source: Ordering | None = None, out: Array = None) -> Array:
        """Maps in the ordering `to`, read in `source`. In host memory, `out` may be `maps`.

        Between "ring" and "nested", `source` defaults to the other one, unless the plan is in an XY order.
        """
        item, orderings = self._maps("reorder"), _spec.reordering(self._spec, source, to)
        with self._session(space_of(maps)) as session:
            maps, batch = self._take(session, "maps", maps, item)
            out = session.output(out, batch + item.shape, item.dtype)
            if session.space.device == HOST and abs(session.address(maps) - session.address(out)) < out.nbytes:
                original, maps = maps, session.space.empty(batch + item.shape, item.dtype)
                maps[...] = original  # The library refuses arrays that overlap.
            addresses = session.address(maps), session.address(out)
            self._handle.reorder(session.stream, _plain_call(session, batch), *orderings, *addresses)
        return out

    def alm2cl(self, alm: Array, other: Array = None, /, *, out: Array = None, accumulate: bool = False) -> Array:
        """Spectra of `alm`, or cross spectra with `other`: (TT), (EE, BB, EB) or (TT, EE, BB, TE, EB, TB)."""
        item = self._coefficients("alm2cl")
        with self._session(space_of(alm)) as session:
            alm, batch = self._take(session, "alm", alm, item)
            second = 0 if other is None else session.address(self._take_like(session, "other", other, item, batch))
            out = session.output(out, batch + self._spectra.shape, DOUBLE, accumulate)
            call = _plain_call(session, batch, _ACCUMULATE if accumulate else 0)
            self._handle.alm2cl(session.stream, call, session.address(alm), second, session.address(out))
        return out

    def almxfl(self, alm: Array, fl: Array, /, *, out: Array = None, accumulate: bool = False) -> Array:
        """`alm` times a real or complex function of l, or one for each component. `out` may be `alm`."""
        item = self._coefficients("almxfl")
        with self._session(space_of(alm)) as session:
            alm, batch = self._take(session, "alm", alm, item)
            rows = self._beam._replace(dtype=np.dtype(complex)) if is_complex(fl) else self._beam
            factors, flags = self._l_factors(session, "fl", fl, rows)
            flags |= 0 if rows.dtype == DOUBLE else COMPLEX_FILTER
            out = session.output(out, batch + item.shape, item.dtype, accumulate)
            call = _plain_call(session, batch, flags | (_ACCUMULATE if accumulate else 0))
            self._handle.almxfl(session.stream, call, session.address(alm), factors, session.address(out))
        return out

    def resize_alm(self, alm: Array, /, lmax: int, mmax: int | None = None, *, out: Array = None) -> Array:
        """Coefficients with the limits `lmax` and `mmax`, cut or filled up with zeros to the plan's."""
        item = self._coefficients("resize_alm")
        lmax = integer("lmax", lmax)
        mmax = lmax if mmax is None else integer("mmax", mmax)
        limits = self._spec._replace(lmax=lmax, mmax=mmax)
        if name_of(limits, "transform") in _spec.WITHOUT_MAPS:  # Their bounds on lmax and mmax are not the input's.
            limits = limits._replace(transform=choice("transform", "none"), nside=1, tolerance=0)
        given = item_of(limits, _shapes.FORWARD_OUT, self.dtype)
        with self._session(space_of(alm)) as session:
            alm, batch = self._take(session, "alm", alm, given)
            out = session.output(out, batch + item.shape, item.dtype)
            addresses = session.address(alm), session.address(out)
            self._handle.resize_alm(session.stream, _plain_call(session, batch), lmax, mmax, *addresses)
        return out

    def gauss_beam(self, fwhm: float, /, *, out: Array = None) -> Array:
        """A Gaussian beam for each coefficient component, with fwhm in radians. NumPy, unless `out` is given."""
        self._coefficients("gauss_beam")
        with self._session(NUMPY if out is None else space_of(out)) as session:
            out = session.output(out, self._beam.shape, DOUBLE)
            self._handle.gauss_beam(session.stream, _plain_call(session, ()), float(fwhm), session.address(out))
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
        item = self._coefficients("synalm")
        with self._session(space_of(cl)) as session:
            cl, sets = self._take(session, "cl", self._up_to_lmax(session, "cl", cl, DOUBLE), self._spectra)
            if sets and count is not None:
                raise ValueError(f"count = {count} needs one set of spectra, but cl has a batch of {tuple(sets)}")
            batch = sets if count is None else (integer("count", count),)
            out = session.output(out, batch + item.shape, item.dtype, accumulate)
            status = session.take("status", np.zeros(math.prod(sets)), np.dtype(np.int32)) if check else None
            self._handle.synalm(
                session.stream,
                _plain_call(session, batch, _ACCUMULATE if accumulate else 0),
                session.address(cl),
                session.address(out),
                bool(sets),
                integer("seed", seed, 0, 2**64 - 1),
                integer("first_item", first_item, 0, 2**62),
                0 if status is None else session.address(status),
            )
        if faults := [word - 1 for word in ([] if status is None else status.tolist()) if word]:
            raise ValueError(f"cl is not finite and positive semi-definite at l = {min(faults)}")
        return out

    def ring_reduce(
        self, maps: Array, /, statistic: Statistic, *, skip_unseen: bool = False, out: Array = None
    ) -> Array:
        """One statistic of each ring, in the grid's order. A complex map's two parts are two components."""
        item, which = self._maps("ring_reduce"), choice("statistic", statistic)
        dtype = np.dtype(np.int64 if statistic in ("count", "argmin", "argmax") else np.float64)
        with self._session(space_of(maps)) as session:
            maps, batch = self._take(session, "maps", maps, item)
            out = session.output(out, batch + self._ring_statistics.shape, dtype)
            addresses = session.address(maps), session.address(out)
            self._handle.ring_reduce(session.stream, _plain_call(session, batch), which, bool(skip_unseen), *addresses)
        return out

    def mark_unseen(self, maps: Array, /, out: Array, *, mask: Array = None) -> Array:
        """Writes UNSEEN into `out` wherever `maps` has it, and to `mask`, of uint8, 1 there and 0 elsewhere."""
        item = self._maps("mark_unseen")
        if out is None:
            raise ValueError("mark_unseen needs an `out` to write to")
        with self._session(space_of(maps)) as session:
            maps, batch = self._take(session, "maps", maps, item)
            shape = batch + item.shape
            addresses = session.address(maps), session.address(session.output(out, shape, item.dtype))
            parts = () if item.dtype == self.dtype else (2,)
            marks = 0 if mask is None else session.address(session.output(mask, shape + parts, BYTE, name="mask"))
            self._handle.mark_unseen(session.stream, _plain_call(session, batch), *addresses, marks)
        return out

    def expand_pixel_weights(self, table: Array, /, *, out: Array = None) -> Array:
        """pixel_factors from the compressed table that HEALPix's files of full weights hold."""
        if self.grid:
            raise ValueError(f"expand_pixel_weights needs HEALPix, but this plan is on {self.grid}")
        pixels = self._maps("expand_pixel_weights").shape[-1]
        entries = (3 * self.nside + 1) * (self.nside + 1) // 4
        with self._session(space_of(table)) as session:
            table, batch = self._take(session, "table", table, Item((entries,), DOUBLE))
            out = session.output(out, (*batch, pixels), self.dtype)
            addresses = session.address(table), session.address(out)
            self._handle.expand_pixel_weights(session.stream, _plain_call(session, batch), *addresses)
        return out

    def _pin(self) -> None:
        """Keeps the C plan for the life of the process."""
        self._pinned = True
        self._handle.keep_forever()

    def _session(self, space: Space) -> Session:
        return Session(space, self._device, self._handle, self._pin)

    def _maps(self, function: str) -> Item:
        if (transform := name_of(self._spec, "transform")) in ("legendre", *_spec.WITHOUT_MAPS):
            raise ValueError(f"{function} needs a plan with maps, but this one has transform={transform!r}")
        return self._arrays.forward_in

    def _require_transform(self, function: str, wanted: _spec.Transform) -> None:
        if (transform := name_of(self._spec, "transform")) != wanted:
            raise ValueError(f"{function} needs a plan with transform={wanted!r}, but this one has {transform!r}")

    def _arrays_for(self, points: Points | None) -> Arrays:
        if points is None:
            if name_of(self._spec, "transform") == "points":
                raise ValueError("a plan with transform='points' needs `points`, for synthesis, its adjoint or solve")
            return self._arrays
        self._require_transform("`points`", "points")
        if not isinstance(points, Points):
            raise TypeError(f"points is a {type(points).__name__}, but must be healfft.Points(plan, positions)")
        if points.plan is not self:
            raise ValueError("points were made for another plan; theirs is points.plan")
        return self._arrays.at_points(points.shape)

    def _coefficients(self, function: str) -> Item:
        if name_of(self._spec, "transform") == "ring_fft":
            raise ValueError(f"{function} needs a plan with coefficients, but this one has transform='ring_fft'")
        return self._arrays.forward_out

    @functools.cached_property
    def _spectra(self) -> Item:
        return item_of(self._spec, _shapes.SPECTRA)

    @functools.cached_property
    def _beam(self) -> Item:
        return item_of(self._spec, _shapes.BEAM)

    @functools.cached_property
    def _ring_statistics(self) -> Item:
        return item_of(self._spec, _shapes.RING_STATISTICS)

    @staticmethod
    def _take(session: Session, name: str, array: Any, item: Item) -> tuple[Array, tuple[int, ...]]:
        array = session.take(name, array, item.dtype)
        return array, item.batch_of(name, tuple(array.shape))

    def _take_like(self, session: Session, name: str, array: Any, item: Item, batch: tuple[int, ...]) -> Array:
        array, own_batch = self._take(session, name, array, item)
        if own_batch != batch:
            raise ValueError(f"{name} has a batch of {own_batch}, but the first input has {batch}")
        return array

    @staticmethod
    def _factors(session: Session, name: str, array: Any, each: Item, flag: int, axes: int = 1) -> tuple[int, int]:
        """The address of one component's `axes`, or of those of each component, and `flag` if it is the latter."""
        array = session.take(name, array, each.dtype)
        shape, shared = tuple(array.shape), each.shape[-axes:]
        if shape not in (shared, each.shape):
            wanted = shared if shared == each.shape else f"{shared} or {each.shape}"
            raise ValueError(f"{name} has shape {shape}, but this transform needs {wanted}")
        return session.address(array), 0 if shape == shared else flag

    def _up_to_lmax(self, session: Session, name: str, array: Any, dtype: np.dtype[Any]) -> Array:
        """Functions of l, without the degrees that the plan lacks."""
        array = session.take(name, array, dtype)
        _shapes.require_degrees(name, tuple(array.shape), self.lmax)
        if array.shape[-1] == self.lmax + 1:
            return array
        session.address(array)  # A captured graph would read it at each replay.
        return array[..., : self.lmax + 1]

    def _l_factors(self, session: Session, name: str, array: Any, rows: Item) -> tuple[int, int]:
        array = self._up_to_lmax(session, name, array, rows.dtype)
        return self._factors(session, name, array, rows, _L_FACTORS_PER_COMPONENT)

    def _call(
        self,
        session: Session,
        batch: tuple[int, ...],
        flags: int,
        iterations: int,
        pixel_factors: Any,
        l_factors: Any,
        workspace: Any,
        for_solve: bool,
        points: Points | None,
    ) -> _Call:
        count, pixels, degrees = math.prod(batch), 0, 0
        flags |= session.flags
        point_set = None if points is None else points._used_in(session)
        if pixel_factors is not None:
            maps = self._maps("pixel_factors") if points is None else self._arrays_for(points).forward_in
            each = Item(maps.shape, self.dtype)
            axes = len(points.shape) if points is not None else len(self.grid.shape) if self.grid else 1
            pixels, flag = self._factors(
                session, "pixel_factors", pixel_factors, each, _PIXEL_FACTORS_PER_COMPONENT, axes
            )
            flags |= flag
        if l_factors is not None:
            self._coefficients("l_factors")
            degrees, flag = self._l_factors(session, "l_factors", l_factors, self._beam)
            flags |= flag
        if workspace is None:
            size = self._handle.workspace_size((count, flags, iterations, 0, 0, pixels, degrees), for_solve, point_set)
            return count, flags, iterations, session.scratch(size), size, pixels, degrees
        if session.space.device != self._device or not session.space.is_usable(workspace, BYTE):
            raise TypeError(f"workspace must be a contiguous uint8 array of the input's library, on {self.device}")
        return count, flags, iterations, session.address(workspace), workspace.nbytes, pixels, degrees

    def _transform(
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
        points: Points | None = None,
    ) -> Array:
        source, target = self._arrays_for(points).of(which)
        flags = (_ACCUMULATE if accumulate else 0) | (_ZERO_UNSEEN if zero_unseen else 0)
        with Session(space, self._device, self._handle, self._pin) as session:
            x, batch = self._take(session, "the input", x, source)
            out = session.output(out, batch + target.shape, target.dtype, accumulate)
            iterations = integer("iterations", iterations)
            call = self._call(session, batch, flags, iterations, pixel_factors, l_factors, workspace, False, points)
            point_set = None if points is None else points._set
            self._handle.transform(session.stream, call, which, session.address(x), session.address(out), point_set)
        return out
