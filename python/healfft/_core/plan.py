"""Plan: a plan of one process, which can be stored, and has every function of the library."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import DTypeLike

from .. import _constants as c
from .. import _native
from .._arrays.arguments import euler_angles, integer, require_radians
from .._arrays.item import BYTE, DOUBLE, Item
from .._arrays.session import Session
from .._arrays.spaces import Array, space_of
from .._cuda.devices import HOST, resolve
from . import subsets
from .base_plan import BasePlan, SortedPoints
from .base_plan import Solution as Solution  # A stored result of `solve` names this module.
from .description import decode, encode, encode_quickly
from .shapes import item_of
from .spec import (
    Options,
    Pixelisation,
    Spec,
    choice,
    coefficients_alone,
    describe,
    precision_of,
    reordering,
    tolerance_of,
)


class Deflected(NamedTuple):
    """Where the pixels of a map have moved to, in the form that :class:`~healfft.Points` takes.

    Args:
        positions: The new theta and phi of each pixel, as `float64` of shape `(..., *pixels, 2)`. Here `pixels` is the
            shape of one component of a map.
        rotations: The angle by which a field with spin must turn to refer to the pixel's own axes, as `float64` of
            shape `(..., *pixels)`.
    """

    positions: Array
    rotations: Array


class Plan(BasePlan):
    """A transform that is ready to run on one device.

    A plan holds everything that is slow to set up. It never changes, so threads and streams can share it, and it can be
    pickled. Planning and all methods release the GIL. Ctrl-C takes effect when a transform returns. Do not make a plan
    while a CUDA graph is being captured.

    **Shapes.** Maps and coefficients have the shape `(*batch, components, *component)`. Any number of batch axes is
    allowed, or none. The axis of components is there only if there are several, as in (Q, U) or (T, E, B). `field` in
    :class:`~healfft.Options` says which there are. One component has this shape:

    - A HEALPix map is `(12 * nside**2,)`, and a map on a grid is :attr:`Grid.shape <healfft.Grid.shape>`. Values at
      points are :attr:`Points.shape <healfft.Points.shape>`. All are real, unless the field is `"complex"`.
    - Coefficients are complex and flat by default, as in healpy. With all orders, their length is
      `(lmax + 1) * (lmax + 2) // 2`. `alm_layout` chooses other forms.
    - Ring modes are complex, and `(rings, mmax + 1)`. A complex field has `(rings, 2 * (mmax + 1))`.

    With `rings` or `orders`, the arrays hold only those. :attr:`forward_in_shape` and :attr:`forward_out_shape` are the
    shapes without the batch.

    **Operators.** :meth:`forward`, :meth:`inverse` and their adjoints are described here for an SHT. For a ring FFT,
    read "ring modes" in place of "coefficients". For a Legendre plan, read "ring modes" in place of "maps". The other
    methods work with any plan that has the arrays they need.

    **Arrays.** Methods convert their inputs to the plan's precision, and return arrays of the first input's library. A
    GPU plan takes arrays on its own GPU, and also host arrays, which it copies there and back. A CPU plan takes only
    host arrays.

    Args:
        nside: HEALPix's resolution, or a :class:`~healfft.Grid`. Leave it out for the transforms `"points"` and
            `"rotation"`. It is optional for `"none"`.
        lmax: The highest degree l, inclusive. On HEALPix the default is `3 * nside - 1`, and elsewhere it must be
            given. A ring FFT takes none. :doc:`/limits` has the largest sizes.
        mmax: The highest order m, inclusive. It is at most `lmax`, which is the default. A ring FFT needs it.
        dtype: The precision, `float64` or `float32`. `complex128` and `complex64` mean the same.
        device: `"cpu"`, `"cuda"` for the current GPU, `"cuda:N"`, or `"auto"` for the GPU if there is one. The default
            is :func:`~healfft.default_device`.
        **options: Any of :class:`~healfft.Options`.

    Example:
        >>> plan = healfft.Plan(nside=8, lmax=10, field="tqu")
        >>> plan.forward_in_shape, plan.forward_out_shape
        ((3, 768), (3, 66))
        >>> cl = np.outer([1, 1, 1, 0, 0, 0], np.ones(11))  # TT, EE, BB, TE, EB, TB
        >>> alm = plan.synalm(cl, seed=1, count=2)
        >>> maps = plan.inverse(alm)
        >>> maps.shape
        (2, 3, 768)
        >>> np.allclose(plan.forward(maps, iterations=3), alm, atol=1e-4)
        True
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
        """The `tolerance` that a points plan was given, or `None`."""
        return tolerance_of(self.spec)

    @property
    def rings(self) -> tuple[int, ...] | None:
        """The plan's `rings` as a tuple, counted from 1, or `None` if it was given no such list."""
        return subsets.listed(self.spec.rings)

    @property
    def orders(self) -> tuple[int, ...] | None:
        """The plan's `orders` as a tuple, or `None` if it was given no such list."""
        return subsets.listed(self.spec.orders)

    def workspace_size(self, batch: int = 1, iterations: int = 0, *, points: SortedPoints | None = None) -> int:
        """Computes the size of a `workspace` for any of the four operators, or for :meth:`rotate_alm`.

        Args:
            batch: The number of batch items. The size also suffices for any smaller batch.
            iterations: The `iterations` of the calls.
            points: The :class:`~healfft.Points` of the calls, which a points plan needs.

        Returns:
            The size in bytes.
        """
        self.arrays_at(points)
        call = _native.Call(batch=integer("batch", batch, 0, 2**62), iterations=integer("iterations", iterations))
        call.points = 0 if points is None else points.handle.address
        return _native.workspace_size(self.handle, call)

    def alm_index(self, l: int, m: int) -> int:
        """Finds where a coefficient is stored. :func:`healfft.alm_labels` does the reverse.

        Args:
            l: The degree.
            m: The order, which the plan must hold. Only a complex field has negative orders.

        Returns:
            The index into one flattened component of coefficients. In the layout `"real_packed"`, it is the index of
            the real part.

        Example:
            >>> healfft.Plan(lmax=4, transform="none").alm_index(2, 1)
            6
        """
        self._item(c.ARRAY_COEFFICIENTS)
        return _native.alm_index(encode_quickly(self.spec), integer("l", l), integer("m", m, -(2**31)))

    def deflect(self, deflection: Array, /) -> Deflected:
        """Moves the centre of each pixel along a great circle.

        Use this for a deflection that does not come from a potential, and :class:`~healfft.Lens` for one that does. Any
        plan with maps serves, also with `transform="none"`. A grid's holes go to the north pole.

        Args:
            deflection: Two real maps in radians, of shape `(..., 2, *pixels)`, where `pixels` is the shape of one
                component of a map. The first is the step southward, along theta, and the second the step eastward,
                along phi.

        Returns:
            A :class:`~healfft.Deflected` with the new positions and rotations.

        Example:
            >>> plan = healfft.Plan(1, transform="none")
            >>> southward = np.array([np.full(12, 0.1), np.zeros(12)])
            >>> theta = plan.deflect(southward).positions[:, 0]
            >>> print((theta[4] - np.pi / 2).round(6))  # Pixel 4 was on the equator.
            0.1
        """
        require_radians("deflection", deflection)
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
        """Rotates a field that is given by its coefficients. The plan must have `transform="rotation"`.

        The field turns about the fixed z axis by `psi`, then about y by `theta`, then about z by `phi`, as in healpy
        and ducc0. The angles `(-phi, -theta, -psi)` turn it back. One plan serves all angles.

        Args:
            alm: Coefficients, with any batch axes.
            psi, theta, phi: The Euler angles, as finite numbers in radians.
            out: As in :class:`~healfft.CallOptions`, but it may be `alm`.
            accumulate, workspace: As in :class:`~healfft.CallOptions`.

        Returns:
            Coefficients with the shape of `alm`.

        Example:
            >>> plan = healfft.Plan(lmax=4, transform="rotation")
            >>> alm = plan.synalm(np.ones(5), seed=1)
            >>> turned = plan.rotate_alm(alm, 0.1, 0.2, 0.3)
            >>> np.allclose(plan.rotate_alm(turned, -0.3, -0.2, -0.1), alm)
            True
        """
        self.require_transform("rotate_alm", "rotation")
        session, alm, item = self._begin("alm", alm, c.ARRAY_COEFFICIENTS)
        out = session.output(out, item, accumulate)
        session.set_workspace(workspace, _native.workspace_size)
        session.run(_native.rotate_alm, *euler_angles(psi, theta, phi), alm, out)
        return out

    def reorder(self, maps: Array, /, to: c.Ordering, *, source: c.Ordering | None = None, out: Array = None) -> Array:
        """Converts HEALPix maps from one ordering to another, whatever the plan's own ordering is.

        The plan must have all rings of HEALPix. One with `transform="none"` is enough.

        Args:
            maps: Maps, with any batch axes.
            to: The ordering of the result. `ordering` in :class:`~healfft.Options` has the names.
            source: The ordering of `maps`. If `to` is `"ring"` or `"nested"`, the default is the other of the two. You
                must give it if `to` or the plan's ordering is an XY order.
            out: As in :class:`~healfft.CallOptions`. In host memory it may be `maps`, at the cost of a copy.

        Returns:
            Maps with the shape of `maps`, in the plan's precision. So an integer above `2**53`, or `2**24` in single
            precision, is rounded.

        Example:
            >>> healfft.Plan(2, transform="none").reorder(np.arange(48.0), "nested")[:4]
            array([13.,  5.,  4.,  0.])
        """
        session, maps, item = self._begin("maps", maps, c.ARRAY_MAPS)
        out = session.output(out, item)
        if session.space.device == HOST and abs(session.address(maps) - session.address(out)) < out.nbytes:
            original, maps = maps, session.output(None, item)
            maps[...] = original  # The library refuses arrays that overlap.
        session.run(_native.reorder_between, *reordering(self.spec, source, to), maps, out)
        return out

    def resize_alm(self, alm: Array, /, lmax: int, mmax: int | None = None, *, out: Array = None) -> Array:
        """Brings coefficients with other limits to the plan's limits, by cutting them or adding zeros.

        The plan must not list `orders`.

        Args:
            alm: Coefficients of the plan's field and layout, with any batch axes.
            lmax, mmax: The limits of `alm`, not those of the result. `mmax` defaults to `lmax`.
            out: As in :class:`~healfft.CallOptions`.

        Returns:
            Coefficients with the plan's `lmax` and `mmax`.

        Example:
            >>> healfft.Plan(lmax=2, transform="none").resize_alm([1, 2, 3], 1).real
            array([1., 2., 0., 3., 0., 0.])
        """
        item, session = self._item(c.ARRAY_COEFFICIENTS), Session(space_of(alm), self.handle)
        given = coefficients_alone(self.spec, lmax, mmax)
        alm, out = session.input("alm", alm, item_of(given, c.ARRAY_COEFFICIENTS)), session.output(out, item)
        session.run(_native.resize_alm, given.lmax, given.mmax, alm, out)
        return out

    def ring_reduce(
        self, maps: Array, /, statistic: c.Statistic, *, skip_unseen: bool = False, out: Array = None
    ) -> Array:
        """Computes one statistic of each ring of the maps.

        Args:
            maps: Maps, with any batch axes.
            statistic: `"sum"`, `"sum_of_squares"`, `"mean"`, `"min"`, `"max"`, `"count"`, `"argmin"` or `"argmax"`. The
                last two are indices into one flattened component of the map. A tie goes to the lowest index, and a NaN
                counts as both the least and the greatest value.
            skip_unseen: `True` leaves out `UNSEEN` pixels. A ring with no pixel left then has sums and a count of 0, a
                mean and extremes of `UNSEEN`, and indices of -1.
            out: As in :class:`~healfft.CallOptions`.

        Returns:
            An array of shape `(..., rings)`, or `(..., components, rings)`. The real and imaginary parts of a complex
            map are two components. HEALPix's rings run from north to south, and a grid's follow its `theta`. Counts and
            indices are `int64`, and all else is `float64`.

        Example:
            >>> healfft.Plan(1, transform="none").ring_reduce(np.arange(12.0), "mean")
            array([1.5, 5.5, 9.5])
        """
        session, maps, _ = self._begin("maps", maps, c.ARRAY_MAPS)
        dtype = np.dtype(np.int64 if statistic in ("count", "argmin", "argmax") else np.float64)
        out = session.output(out, self._item(c.ARRAY_RING_STATISTICS)._replace(dtype=dtype))
        session.run(_native.ring_reduce, choice("statistic", statistic), int(bool(skip_unseen)), maps, out)
        return out

    def mark_unseen(self, maps: Array, /, out: Array, *, mask: Array = None) -> Array:
        """Copies the `UNSEEN` pixels of maps into other maps, for example to restore them after smoothing.

        Args:
            maps: Maps, with any batch axes.
            out: Maps of the same shape, which must meet the rules of `out` in :class:`~healfft.CallOptions`. They
                become `UNSEEN` wherever `maps` is, and keep their other values.
            mask: An optional `uint8` array of the same shape and library. It becomes 1 at those pixels and 0 elsewhere.
                For complex maps it has one more axis, of length 2, for the real and imaginary parts.

        Returns:
            `out`.
        """
        session, maps, item = self._begin("maps", maps, c.ARRAY_MAPS)
        if out is None:
            raise ValueError("mark_unseen needs an `out` to write to")
        if mask is not None:
            session.output(mask, Item(item.shape + (2,) * (item.dtype.kind == "c"), BYTE), name="mask")
        session.run(_native.mark_unseen, maps, session.output(out, item), mask)
        return out

    def expand_pixel_weights(self, table: Array, /, *, out: Array = None) -> Array:
        """Turns the compressed table in one of HEALPix's files of full weights into `pixel_factors`.

        Use the result in an analysis with uniform `weights` and no `iterations`.

        Args:
            table: The file's `(3 * nside + 1) * (nside + 1) // 4` values of w.
            out: As in :class:`~healfft.CallOptions`.

        Returns:
            One component of a map that holds `1 + w`, in the plan's ordering and precision.
        """
        session, table, _ = self._begin("table", table, c.ARRAY_WEIGHT_TABLE)
        out = session.output(out, Item(self._item(c.ARRAY_MAPS).component, self.dtype))
        session.run(_native.expand_pixel_weights, table, out)
        return out


def make_plan(spec: Spec, device: int) -> Plan:
    plan = Plan.__new__(Plan)
    plan._create(spec, device)  # noqa: SLF001
    return plan
