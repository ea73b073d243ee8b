"""What a plan of one process and a split plan share: the transforms, the solver and the spectra."""

import functools
import math
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from .. import _constants as c
from .. import _native
from .._arrays.arguments import angle, integer
from .._arrays.item import DOUBLE, REALS, Item, Shape
from .._arrays.session import Session
from .._arrays.spaces import NUMPY, Array, Space, is_complex, space_of
from .._cuda import captures
from . import subsets
from .grid import Grid
from .shapes import Arrays, arrays_of, item_of
from .spec import (
    CHOICES,
    FORWARD,
    FORWARD_ADJOINT,
    INVERSE,
    INVERSE_ADJOINT,
    Spec,
    choice,
    laplacian_power,
    name_of,
    radius_of,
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

    _plan: "BasePlan"
    _shape: Shape
    handle: _native.PointSet
    memory: Array

    @property
    def plan(self) -> "BasePlan":
        return self._plan

    @property
    def shape(self) -> Shape:
        """The shape of one component of a field's values at the points."""
        return self._shape


class CallOptions(TypedDict, total=False):
    """The keyword arguments of one call of :meth:`healfft.Plan.forward`, :meth:`~healfft.Plan.inverse` or an adjoint.

    This class only names them for type checkers: pass them as keywords. One set of options can serve all four
    operators, since those that have no use for `iterations` or `zero_unseen` ignore them.

    Keyword Args:
        out: An array to write the result to, which the call then returns. It must be writable and C-contiguous, have
            exactly the result's shape and type, and belong to the input's library and device. It must not overlap
            another array of the call. By default the call makes a new array.
        accumulate: `True` adds the result to `out`, which must be given. The default is `False`.
        iterations: The number of steps that refine an analysis or its adjoint. Each step analyses what the result so
            far leaves of the map. The default is 0, whereas healpy's is 3. Only `transform="sht"` takes iterations.
        pixel_factors: Real factors that multiply the maps, such as a mask or noise weights. They apply to the input
            if that is a map, and otherwise to the result. Their shape is that of one component of a map, or that of
            all components. The batch shares them. A factor of 0 does not clear a NaN. `transform="legendre"` takes
            none.
        l_factors: Real factors that multiply the coefficients of each degree, such as a beam. Their shape is
            `(lmax + 1,)`, or `(components, lmax + 1)`. Values beyond `lmax` are allowed and ignored. The batch
            shares them. `transform="ring_fft"` takes none.
        zero_unseen: `True` reads the `UNSEEN` pixels of an input map as 0, before `pixel_factors` apply. The default
            is `False`. `transform="legendre"` does not take it.
        workspace: Scratch memory, as a contiguous `uint8` array of at least :meth:`healfft.Plan.workspace_size`
            bytes. It must belong to the input's library and lie on the plan's device, so host arrays with a GPU plan
            take none. By default the call allocates its own.
        points: The :class:`~healfft.Points` to transform at. A plan with `transform="points"` needs them, and no
            other plan takes them.

    Example:
        >>> plan = healfft.Plan(4, 6)
        >>> maps, mask = np.ones(192), np.arange(192) < 96
        >>> alm = plan.forward(maps, pixel_factors=mask)
        >>> alm = plan.forward(maps, pixel_factors=~mask, out=alm, accumulate=True)
        >>> np.allclose(alm, plan.forward(maps))
        True
    """

    out: Array
    iterations: int
    pixel_factors: Array
    l_factors: Array
    zero_unseen: bool
    accumulate: bool
    workspace: Array
    points: SortedPoints | None


class Solution(NamedTuple):
    """The result of :meth:`healfft.Plan.solve`. All fields but `alm` are NumPy arrays with the shape of the batch.

    Args:
        alm: The coefficients, in the array library of the maps.
        iterations: The number of iterations that each item took.
        converged: Whether `normal_residual` reached the tolerance, or the rounding of the plan's precision. That
            rounding is about 1e-6 in single precision, so an ill-conditioned problem such as a cut sky needs double.
        residual: The norm of what the fit leaves of the weighted maps, divided by the norm of those maps.
        normal_residual: The relative residual of the preconditioned normal equations.
    """

    alm: Array
    iterations: NDArray[np.int64]
    converged: NDArray[np.bool_]
    residual: NDArray[np.float64]
    normal_residual: NDArray[np.float64]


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
        """HEALPix's resolution, or 0 if the plan is not on HEALPix."""
        return self.spec.nside

    @property
    def grid(self) -> Grid | None:
        """The plan's :class:`~healfft.Grid`, or `None` if it has none."""
        return self.spec.grid

    @property
    def lmax(self) -> int:
        """The highest degree l, or 0 for a ring FFT."""
        return self.spec.lmax

    @property
    def mmax(self) -> int:
        """The highest order m."""
        return self.spec.mmax

    @property
    def spin(self) -> int:
        """The spin of the field."""
        return self.spec.spin

    @property
    def radius(self) -> float:
        """The radius of the sphere, for winds, gradients and Laplacians."""
        return radius_of(self.spec)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision, as NumPy's `float64` or `float32`."""
        return REALS[self.spec.precision]

    @property
    def forward_in_shape(self) -> tuple[int, ...]:
        """The shape of one batch item of the input of :meth:`forward`. For an SHT, these are maps.

        A points plan has a 0 where the shape of its points would be.
        """
        return self._item(c.ARRAY_FORWARD_IN).shape

    @property
    def forward_out_shape(self) -> tuple[int, ...]:
        """The shape of one batch item of the result of :meth:`forward`. For an SHT, these are coefficients."""
        return self._item(c.ARRAY_FORWARD_OUT).shape

    @property
    def nbytes(self) -> int:
        """The bytes of the plan's own tables, without those of the FFT library."""
        return _native.plan_query(self.handle, c.QUERY_PLAN_BYTES)

    @property
    def flops(self) -> int:
        """An estimate of the floating-point operations in one transform of one batch item."""
        return _native.plan_query(self.handle, c.QUERY_FLOPS)

    def forward(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Analysis: computes coefficients from maps.

        On HEALPix this only approximates the inverse of :meth:`inverse`. `iterations` improve it, quickly up to
        `lmax = 2 * nside` and hardly at all near `3 * nside`, where :meth:`solve` does better. On a named
        :class:`~healfft.Grid` with enough rings and pixels it is exact. A points plan has no analysis.

        Args:
            x: Maps of shape `(..., *forward_in_shape)`.
            **options: Any of :class:`~healfft.CallOptions`.

        Returns:
            Coefficients of shape `(..., *forward_out_shape)`.

        Raises:
            ValueError: A named grid is too coarse for `lmax` or `mmax`, a listed grid has no weights, or iterations
                would diverge. See `unchecked_analysis` in :class:`~healfft.Options`.
        """
        return self.apply(FORWARD, space_of(x), x, **options)

    def inverse(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Synthesis: computes maps from coefficients.

        Args:
            x: Coefficients of shape `(..., *forward_out_shape)`.
            **options: Any of :class:`~healfft.CallOptions`.

        Returns:
            Maps of shape `(..., *forward_in_shape)`, or a points plan's values at `points`.
        """
        return self.apply(INVERSE, space_of(x), x, **options)

    def forward_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Applies the adjoint of :meth:`forward`, which is a synthesis times the quadrature weights.

        It refuses what :meth:`forward` refuses. :doc:`/conventions` has the inner products that define the adjoints.

        Args:
            x: Coefficients of shape `(..., *forward_out_shape)`.
            **options: Any of :class:`~healfft.CallOptions`.

        Returns:
            Maps of shape `(..., *forward_in_shape)`.
        """
        return self.apply(FORWARD_ADJOINT, space_of(x), x, **options)

    def inverse_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Applies the adjoint of :meth:`inverse`, which is an analysis without quadrature weights.

        Args:
            x: Maps of shape `(..., *forward_in_shape)`, or a points plan's values at `points`.
            **options: Any of :class:`~healfft.CallOptions`.

        Returns:
            Coefficients of shape `(..., *forward_out_shape)`.
        """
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
        r"""Finds the coefficients that fit the maps best, by least squares or as a Wiener filter.

        With S for synthesis, P for `pixel_factors`, B for `l_factors` and d for `damping`, it minimises

        .. math:: \|P\,(\mathrm{maps} - S B a)\|^2 + d^2 \|a\|^2

        where the norm of the coefficients sums over both signs of m. Unlike the iterations of :meth:`forward`, it does
        not diverge, and it needs no quadrature weights. It waits for the stream, and Ctrl-C stops it.

        The plan's `transform` must be `"sht"` or `"points"`. :doc:`/solver` says what to solve for which data.

        Args:
            maps: Maps of shape `(..., *forward_in_shape)`, or a points plan's values at `points`. Each batch item is
                solved separately.
            start: Coefficients to start from, with the shape of the result. The default is zero.
            tolerance: The relative residual of the preconditioned normal equations at which to stop.
            max_iterations: The most iterations for each item.
            pixel_factors, l_factors, zero_unseen, points: As in :class:`~healfft.CallOptions`.
            damping: d, which is 0 or more.
            preconditioner: `"diagonal"` scales each degree by `1 / sqrt(B**2 * sum(P**2) / (4 * pi) + d**2)`, and
                `"none"` does not. `"auto"` means `"diagonal"` with damping and for winds and scalar gradients, and
                otherwise `"none"`. Without damping, `"diagonal"` speeds up a deconvolution, but changes which of
                several minima is found.

        Returns:
            A :class:`~healfft.Solution`. A failure to converge raises no error, so read its `converged`.

        Example:
            >>> plan = healfft.Plan(4, 6)
            >>> alm = plan.synalm(np.ones(7), seed=1)
            >>> mask = np.arange(192) >= 4  # A hole at the north pole.
            >>> fit = plan.solve(plan.inverse(alm) * mask, pixel_factors=mask)
            >>> bool(fit.converged), np.allclose(fit.alm, alm)
            (True, True)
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
        """Computes the power spectra of coefficients, or their cross spectra with other coefficients.

        Each degree's sum is divided by `2 * l + 1`, even if the plan lacks some orders. So the spectra of disjoint sets
        of `orders` add up to the whole.

        Args:
            alm: Coefficients, with any batch axes.
            other: Coefficients of the same shape, or `None` for `alm` again. In a spectrum such as TE, T comes from
                `alm` and E from `other`. Exchange the two to get ET.
            out, accumulate: As in :class:`~healfft.CallOptions`.

        Returns:
            Spectra as `float64`, in either precision. Coefficients with one component give the shape `(..., lmax + 1)`.
            Two components give `(..., 3, lmax + 1)` for EE, BB and EB. Three give `(..., 6, lmax + 1)` for TT, EE, BB,
            TE, EB and TB.

        Example:
            >>> plan = healfft.Plan(lmax=2, transform="none")
            >>> plan.alm2cl(np.ones(6))
            array([1., 1., 1.])
        """
        session, alm, item = self._begin("alm", alm, c.ARRAY_COEFFICIENTS)
        other = None if other is None else session.input("other", other, item)
        out = session.output(out, self._item(c.ARRAY_SPECTRA), accumulate)
        session.run(_native.alm2cl, alm, other, out)
        return out

    def almxfl(self, alm: Array, fl: Array, /, *, out: Array = None, accumulate: bool = False) -> Array:
        """Multiplies coefficients by a function of l.

        Next to a transform, that call's `l_factors` do the same and save a pass over memory.

        Args:
            alm: Coefficients, with any batch axes.
            fl: Real or complex factors of shape `(lmax + 1,)`, or `(components, lmax + 1)`. Values beyond `lmax` are
                ignored. The batch shares them. With complex factors, a real field keeps only the real part at m = 0.
            out: As in :class:`~healfft.CallOptions`, but it may be `alm`.
            accumulate: As in :class:`~healfft.CallOptions`.

        Returns:
            Coefficients with the shape of `alm`.

        Example:
            >>> plan = healfft.Plan(lmax=2, transform="none")
            >>> plan.almxfl(np.ones(6), [10, 20, 30]).real
            array([10., 20., 30., 20., 30., 30.])
        """
        session, alm, item = self._begin("alm", alm, c.ARRAY_COEFFICIENTS)
        session.call.flags |= c.COMPLEX_FILTER if is_complex(fl) else 0
        factors = self._l_factors(session, "fl", fl, np.dtype(complex) if is_complex(fl) else DOUBLE)
        out = session.output(out, item, accumulate)
        session.run(_native.almxfl, alm, factors, out)
        return out

    def laplacian(self, alm: Array, /, power: int = 1, *, out: Array = None, accumulate: bool = False) -> Array:
        """Applies a power of the Laplacian, which multiplies coefficients by `(-l * (l + 1) / radius**2) ** power`.

        Args:
            alm: Coefficients, with any batch axes.
            power: An integer from -16 to 16. -1 solves Poisson's equation. Any negative power gives 0 at l = 0.
            out: As in :class:`~healfft.CallOptions`, but it may be `alm`.
            accumulate: As in :class:`~healfft.CallOptions`.

        Returns:
            Coefficients with the shape of `alm`.
        """
        session, alm, item = self._begin("alm", alm, c.ARRAY_COEFFICIENTS)
        out = session.output(out, item, accumulate)
        session.run(_native.laplacian, laplacian_power(power), alm, out)
        return out

    def gauss_beam(self, fwhm: float, /, *, out: Array = None) -> Array:
        """Computes a Gaussian beam, for `l_factors` or :meth:`almxfl`.

        The beam is `exp(-(l * (l + 1) - s**2) * sigma**2 / 2)`, with `sigma = fwhm / sqrt(8 * log(2))`. Here s is 0 for
        T, and the plan's spin for any other component. So to smooth a scalar before taking its gradient, use the beam
        of a plan of spin 0.

        Args:
            fwhm: The full width at half maximum, in radians.
            out: As in :class:`~healfft.CallOptions`. It also chooses the array library, which is otherwise NumPy.

        Returns:
            `float64` of shape `(lmax + 1,)`, or `(components, lmax + 1)` if the coefficients have several components.
        """
        session = Session(NUMPY if out is None else space_of(out), self.handle)
        out = session.output(out, self._item(c.ARRAY_BEAM))
        session.run(_native.gauss_beam, angle("fwhm", fwhm), out)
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
        """Draws Gaussian coefficients with given spectra, cross spectra included.

        The random numbers depend only on `seed`, the item's number, l, m and the component. They are the same for any
        limits, layout, batch size and device. So two draws with one seed and item number are fully correlated, whatever
        their spectra: give a signal and its noise different seeds.

        Args:
            cl: Spectra, in the shape and order that :meth:`alm2cl` returns. Values beyond `lmax` are ignored. With
                batch axes, each set of spectra gets one draw.
            seed: An integer from 0 to `2**64 - 1`.
            count: The number of draws from one set of spectra, which becomes the batch axis of the result.
            first_item: The number of the first draw. Use it to run a long simulation in chunks.
            out, accumulate: As in :class:`~healfft.CallOptions`.
            check: `True` waits for the stream and refuses spectra that are not a covariance. With `False`, a negative
                auto spectrum counts as zero, and a cross spectrum is cut to what the auto spectra allow.

        Returns:
            Coefficients in the plan's precision and the array library of `cl`.

        Raises:
            ValueError: The spectra are not finite and positive semi-definite. The message has the lowest such l.

        Example:
            >>> plan = healfft.Plan(lmax=8, transform="none")
            >>> skies = plan.synalm(np.ones(9), seed=42, count=3)
            >>> np.allclose(skies[2], plan.synalm(np.ones(9), seed=42, first_item=2))
            True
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
        """:meta private:"""
        if (transform := name_of(self.spec, "transform")) != wanted:
            raise ValueError(f"{function} needs a plan with transform={wanted!r}, but this one has {transform!r}")

    def arrays_at(self, points: SortedPoints | None) -> Arrays:
        """:meta private:"""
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
        """One of the four operators, in a space that need not be the input's.

        :meta private:
        """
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
