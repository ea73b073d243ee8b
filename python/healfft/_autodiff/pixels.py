"""Operations on the pixels of HEALPix maps, as functions for any library. Precision and device follow the input.

docs/pixels.md has the formulas. Plain Python, so that torch.compile can trace it.
"""

from functools import partial
from typing import Any, Generic, TypedDict, Unpack

from .._arrays.arguments import real, require_unit
from .._arrays.spaces import Array
from .._constants import ARRAY_MAPS, Coordinates, Field, Interpolation, Missing, Ordering
from .._core.spec import Spec, choice, fixed_as, name_of, spin_of
from . import missing as _missing
from .layout import item_shape
from .library import Framework, In, Library, Out, batch_of
from .operators import Call


class MapOptions(TypedDict, total=False):
    """The options of a plan that matter to its maps alone. A complex map is a complex field by default."""

    ordering: Ordering
    field: Field
    spin: int
    threads: int


def _not_pixel(coordinates: Coordinates) -> int:
    if coordinates == "pixel":
        raise ValueError("coordinates = 'pixel' is only for bin_points, and for interpolation with method='nearest'")
    return choice("coordinates", coordinates)


class Pixels(Library[Out], Generic[In, Out]):
    def find_pixels(
        self,
        positions: In,
        /,
        nside: int,
        *,
        coordinates: Coordinates = "theta_phi",
        check: bool | None = None,
        **options: Unpack[MapOptions],
    ) -> Out:
        """Finds the HEALPix pixel that holds each point.

        A point on an edge goes to the pixel that healpy's `ang2pix` or `vec2pix` chooses. The result is integers, so it
        has no derivative. All leading axes are a batch, so JAX and PyTorch may shard the points.

        Args:
            positions: Real coordinates of shape `(..., 2)`, or `(..., 3)` for vectors.
            nside: The resolution of the HEALPix maps.
            coordinates: `"theta_phi"` for colatitude and longitude in radians, `"lon_lat"` for longitude and latitude
                in degrees, or `"vector"` for x, y and z of any length.
            check: Whether to wait for the stream and raise a `ValueError` with the flat index of the first bad point. A
                point is bad if it lies beyond a pole, is not finite, or is a vector of length 0. Without the check, its
                pixel is -1. `healfft` checks by default. JAX and PyTorch never do, and raise a `TypeError` for `True`.
            **options: `ordering` and `threads` of :class:`~healfft.Options`.

        Returns:
            Pixel numbers of shape `(...)`, as `int64`. Without `jax_enable_x64`, JAX returns `int32` and refuses an
            `nside` above 13377.

        Example:
            >>> healfft.find_pixels(np.array([[10.0, 89.0], [350.0, -89.0]]), 4, coordinates="lon_lat")
            array([  0, 191])
        """
        form, x = _not_pixel(coordinates), self._points("positions", positions, coordinates)
        spec = self._pixels_spec(nside, self.precision(x), options)
        return self.apply(Call("find_pixels", spec, (form,)), x, (), check)

    def pixel_positions(
        self,
        pixels: In,
        /,
        nside: int,
        *,
        coordinates: Coordinates = "theta_phi",
        dtype: Any = None,
        check: bool | None = None,
        **options: Unpack[MapOptions],
    ) -> Out:
        """Returns the centres of HEALPix pixels, as healpy's `pix2ang` and `pix2vec` do.

        The input is integers, so it has no derivative.

        Args:
            pixels: Pixel numbers, as integers of any shape.
            nside, coordinates, **options: As for :func:`healfft.find_pixels`.
            dtype: The type of the result: `float32` or `float64`. It defaults to `float64` in `healfft`, and to the
                framework's default float in JAX and PyTorch.
            check: As for `find_pixels`. A pixel number is bad if the map lacks it. Without the check, its position is
                NaN.

        Returns:
            Coordinates of shape `(*pixels.shape, 2)`, or unit vectors of shape `(*pixels.shape, 3)`.

        Example:
            >>> healfft.pixel_positions(np.array([0]), 1, coordinates="lon_lat").round(2)
            array([[45.  , 41.81]])
        """
        spec = self._pixels_spec(nside, self.precision_of(dtype), options)
        call = Call("pixel_positions", spec, (_not_pixel(coordinates),))
        return self.apply(call, self._points("pixels", pixels, "pixel"), (), check)

    def interpolate(
        self,
        maps: In,
        /,
        positions: In,
        nside: int,
        *,
        method: Interpolation = "bilinear",
        coordinates: Coordinates = "theta_phi",
        check: bool | None = None,
        **options: Unpack[MapOptions],
    ) -> Out:
        """Reads HEALPix maps at points, as healpy's `get_interp_val` does.

        It treats Q and U as two separate numbers, and UNSEEN as a number like any other. For values that are exact at
        any point, use :func:`healfft.inverse_at`.

        In JAX and PyTorch it is differentiable in `maps`. The positions may be traced and mapped, but a derivative in
        them raises `NotImplementedError`.

        Args:
            maps: Real or complex maps of shape `(..., npix)`. Leading axes are a batch, whose items share the points.
            positions: Coordinates of shape `(*shape, 2)`, or `(*shape, 3)` for vectors, or pixel numbers of shape
                `shape`.
            nside: The resolution of the HEALPix maps.
            method: `"bilinear"` is linear in longitude along the ring on either side of a point, and then linear in
                colatitude. A pole has the mean of its four pixels. `"nearest"` reads the pixel that holds the point.
            coordinates: As for :func:`healfft.find_pixels`. With `"nearest"`, it may also be `"pixel"`.
            check: As for `find_pixels`. Without the check, a bad point has the value NaN.
            **options: `ordering`, `field`, `spin` and `threads` of :class:`~healfft.Options`. For complex maps, `field`
                defaults to `"complex"`.

        Returns:
            Values of shape `(..., *shape)`, in the precision of `maps`.

        Example:
            >>> healfft.interpolate(np.arange(12.0), np.array([[0, 0, 1.0]]), 1, coordinates="vector")
            array([1.5])
        """
        return self.apply(*self._interpolation(maps, positions, nside, method, coordinates, options), check)

    def interpolate_adjoint(
        self,
        values: In,
        /,
        positions: In,
        nside: int,
        *,
        method: Interpolation = "bilinear",
        coordinates: Coordinates = "theta_phi",
        check: bool | None = None,
        **options: Unpack[MapOptions],
    ) -> Out:
        """The adjoint of :func:`healfft.interpolate`: adds values at points to maps.

        Each value goes to the pixels that `interpolate` reads, with the same weights. The result has the same bits on
        every run. In JAX and PyTorch it is differentiable in `values`, but not in `positions`.

        Args:
            values: Real or complex values of shape `(..., *shape)`. Leading axes are a batch.
            positions, nside, method, coordinates, **options: As for `interpolate`.
            check: As for `interpolate`. Without the check, one bad point makes every pixel NaN.

        Returns:
            Maps of shape `(..., npix)`, in the precision of `values`.

        Example:
            >>> healfft.interpolate_adjoint(np.array([8.0]), np.array([[0, 0, 1.0]]), 1, coordinates="vector")[:5]
            array([2., 2., 2., 2., 0.])
        """
        call, x, constants = self._interpolation(values, positions, nside, method, coordinates, options)
        return self.apply(call.adjoint(), x, constants, check)

    def bin_points(
        self,
        weights: In,
        /,
        positions: In,
        nside: int,
        *,
        coordinates: Coordinates = "theta_phi",
        check: bool | None = None,
        **options: Unpack[MapOptions],
    ) -> Out:
        """Bins a catalogue: sums the weights of the points in each HEALPix pixel.

        It is :func:`healfft.interpolate_adjoint` with `method="nearest"`, so the result has the same bits on every run.
        In JAX and PyTorch it is differentiable in `weights`, but not in `positions`.

        Args:
            weights: Real or complex weights of shape `(..., *shape)`. Leading axes are a batch. Give ones to count
                points.
            positions, nside, **options: As for :func:`healfft.interpolate`.
            coordinates: As for :func:`healfft.find_pixels`, or `"pixel"` if `positions` holds pixel numbers.
            check: As for `find_pixels`. Without the check, one bad point makes every pixel NaN.

        Returns:
            Maps of shape `(..., npix)`, in the precision of `weights`.

        Example:
            >>> healfft.bin_points(np.ones(3), np.array([0, 2, 2]), 1, coordinates="pixel")[:4]
            array([1., 0., 2., 0.])
        """
        call, x, constants = self._interpolation(weights, positions, nside, "nearest", coordinates, options)
        return self.apply(call.adjoint(), x, constants, check)

    def resize_map(
        self,
        maps: In,
        /,
        nside: int,
        new_nside: int,
        *,
        new_ordering: Ordering | None = None,
        missing: Missing = "skipped",
        power: float = 0.0,
        **options: Unpack[MapOptions],
    ) -> Out:
        """Changes the resolution of HEALPix maps, as healpy's `ud_grade` does.

        A new pixel is the mean of the pixels that it covers, or a copy of the one that covers it.

        In JAX and PyTorch it is differentiable in `maps`, with the missing pixels held missing. For traced maps it
        makes two calls of the library, unless `missing="none"`. The values are the same to rounding.

        Args:
            maps: Real or complex maps of shape `(..., 12 * nside**2)`. Leading axes are a batch.
            nside, new_nside: The old and new resolutions. One must divide the other. Only NESTED order needs powers of
                two.
            new_ordering: The ordering of the result. It defaults to the option `ordering`, which is that of `maps`.
            missing: How UNSEEN pixels are treated. With `"skipped"`, a new pixel is the mean of the others, or UNSEEN
                if there are none. With `"spreads"`, it is UNSEEN if any pixel that it covers is UNSEEN or not finite.
                With `"none"`, UNSEEN is a number like any other.
            power: The result is multiplied by `(new_nside / nside)**power`, so -2 keeps the sum of a map. It must be a
                plain number.
            **options: As for :func:`healfft.interpolate`.

        Returns:
            Maps of shape `(..., 12 * new_nside**2)`, in the precision of `maps`.

        Example:
            >>> maps = np.arange(48.0)
            >>> maps[3] = healfft.UNSEEN
            >>> healfft.resize_map(maps, 2, 1, ordering="nested")[:3]
            array([1. , 5.5, 9.5])
        """
        x, spec = self._maps(maps, nside, options)
        ordering = spec.ordering if new_ordering is None else choice("ordering", new_ordering)
        parameters = (
            self.integer("new_nside", new_nside, 1),
            ordering,
            choice("missing", missing),
            self._real("power", power),
        )
        call, framework = Call("resize_map", spec, parameters), self.observer_of(x)
        if framework is None or missing == "none":
            return self.apply(call, x)
        operand = framework.cast(x, spec.precision, is_complex=name_of(spec, "field") == "complex")
        batch = batch_of("the input", x, item_shape(spec, ARRAY_MAPS))
        return framework.on_items(partial(_missing.resize_map, framework, call), [(operand, batch)])

    def rotate_map(self, maps: In, /, matrix: Any, nside: int, **options: Unpack[MapOptions]) -> Out:
        """Rotates HEALPix maps by bilinear interpolation, as healpy's `Rotator.rotate_map_pixel` does.

        The value that a map has in the direction `v` moves to `matrix @ v`. Interpolation smooths a map on the scale of
        its pixels, but keeps the edge of a mask local. :func:`healfft.rotate_alm` is exact.
        In JAX and PyTorch it is differentiable in `maps`.

        Args:
            maps: Maps of shape `(..., npix)` or `(..., components, npix)`. Leading axes are a batch.
            matrix: A 3 x 3 matrix that is a rotation to within 1e-5. It is a constant, so JAX refuses a traced array,
                and PyTorch refuses any tensor.
            nside: The resolution of the HEALPix maps.
            **options: As for :func:`healfft.interpolate`. Give `field="tqu"` or `spin=2` to turn the polarisation too.

        Returns:
            Maps with the shape and precision of `maps`.

        Example:
            A quarter turn about z moves each pixel of the first ring eastward by one.

            >>> turned = healfft.rotate_map(np.arange(12.0), [[0, -1, 0], [1, 0, 0], [0, 0, 1]], 1)
            >>> np.allclose(turned[:4], [3, 0, 1, 2])
            True
        """
        self.require_constant("matrix", matrix)
        rows = matrix.tolist() if hasattr(matrix, "tolist") else matrix
        if not hasattr(rows, "__len__") or [len(row) if hasattr(row, "__len__") else 0 for row in rows] != [3, 3, 3]:
            raise ValueError("matrix must have the shape (3, 3)")
        x, spec = self._maps(maps, nside, options)
        entries = tuple([self._real("matrix", entry) for row in rows for entry in row])
        return self.apply(Call("rotate_map", spec, entries), x)

    def fit_dipole(
        self,
        maps: In,
        /,
        nside: int,
        *,
        degree: int = 1,
        cut: float = 0.0,
        weights: In | None = None,
        **options: Unpack[MapOptions],
    ) -> Out:
        r"""Fits a monopole and a dipole to HEALPix maps.

        It minimises the sum below, where :math:`v_p` is the unit vector of pixel :math:`p`. The sum leaves out pixels
        that are UNSEEN or not finite.

        .. math:: \sum_p w_p \, (f_p - a - d \cdot v_p)^2

        In JAX and PyTorch it is differentiable in `maps`, with the missing pixels held missing. For traced maps it
        loops over the batch. The weights may be traced and mapped, but a derivative in them raises
        `NotImplementedError`.

        Args:
            maps: Real maps of shape `(..., npix)`. Leading axes are a batch.
            nside: The resolution of the HEALPix maps.
            degree: 1, or 0 to fit the monopole alone.
            cut: The fit leaves out pixels that are nearer to the equator than this, in radians. It must be a plain
                number.
            weights: Real weights of shape `(npix,)` that are not negative. For a field with several components, they
                may also be `(components, npix)`. The default is 1.
            **options: As for :func:`healfft.interpolate`.

        Returns:
            An array of shape `(..., 4)`: the monopole, and then x, y and z of the dipole, which are 0 if `degree` is 0.
            A fit is NaN if too few pixels are left. The type is `float64`, or `float32` in JAX without
            `jax_enable_x64`.

        Example:
            >>> x, y, z = healfft.pixel_positions(np.arange(48), 2, coordinates="vector").T
            >>> healfft.fit_dipole(5 + x + 2 * y + 3 * z, 2).round(6)
            array([5., 1., 2., 3.])
        """
        return self._dipole("fit_dipole", maps, nside, degree, cut, weights, options)

    def remove_dipole(
        self,
        maps: In,
        /,
        nside: int,
        *,
        degree: int = 1,
        cut: float = 0.0,
        weights: In | None = None,
        **options: Unpack[MapOptions],
    ) -> Out:
        """Subtracts the result of :func:`healfft.fit_dipole` from HEALPix maps.

        Pixels that are UNSEEN or not finite keep their values. Those within `cut` take no part in the fit, but have it
        subtracted too. In JAX and PyTorch it is differentiable in `maps`, as `fit_dipole` is.

        Args:
            maps, nside, degree, cut, weights, **options: As for `fit_dipole`.

        Returns:
            Maps with the shape and precision of `maps`.

        Example:
            >>> healfft.remove_dipole(np.arange(12.0), 1, degree=0)[:3].round(6)
            array([-5.5, -4.5, -3.5])
        """
        return self._dipole("remove_dipole", maps, nside, degree, cut, weights, options)

    def maps_spec(self, maps: Array, nside: int, options: Any) -> Spec:
        field = {"field": "complex" if self.kind(maps) == "c" else "real"}
        return self._pixels_spec(nside, self.precision(maps), field | options)

    def _pixels_spec(self, nside: int, precision: int, options: Any) -> Spec:
        """A plan of maps alone still has degrees, which must reach its spin."""
        self.refuse_traced(options)
        nside, lmax = self.integer("nside", nside, 1), abs(spin_of(options))
        return self.describe(nside, lmax, 0, precision, fixed_as("none", options))

    def _real(self, name: str, value: Any) -> float:
        self.require_constant(name, value)
        return real(name, value)

    def _maps(self, maps: Any, nside: int, options: Any) -> tuple[Array, Spec]:
        x = self.take("the input", maps)
        spec = self.maps_spec(x, nside, options)
        if self.kind(x) == "c" and name_of(spec, "field") != "complex":
            raise TypeError(f"the input is complex, but field={name_of(spec, 'field')!r} is real")
        return x, spec

    def _points(self, name: str, points: Any, coordinates: Coordinates) -> Array:
        choice("coordinates", coordinates)
        if coordinates in ("theta_phi", "lon_lat"):
            require_unit(name, points, "deg" if coordinates == "lon_lat" else "rad")
        points = self.take(name, points)
        kind, shape, last = self.kind(points), self.shape(points), 3 if coordinates == "vector" else 2
        if coordinates == "pixel":
            if kind != "i" and 0 not in shape:
                raise TypeError(f"{name} must be integers, as pixel numbers are")
        elif kind == "c":
            raise TypeError(f"{name} is complex, but coordinates are real")
        elif shape[-1:] != (last,):
            raise ValueError(f"{name} has shape {shape}, but coordinates={coordinates!r} needs (..., {last})")
        return points

    def _interpolation(
        self, x: Any, positions: Any, nside: int, method: Interpolation, coordinates: Coordinates, options: Any
    ) -> tuple[Call, Array, list[Array]]:
        (x, spec), points = self._maps(x, nside, options), self._points("positions", positions, coordinates)
        form = choice("coordinates", coordinates) if method == "nearest" else _not_pixel(coordinates)
        return Call("interpolate", spec, (choice("method", method), form, self.precision(points))), x, [points]

    def _dipole(self, name: str, maps: Any, nside: int, degree: int, cut: float, weights: Any, options: Any) -> Out:
        x, spec = self._maps(maps, nside, options)
        require_unit("cut", cut, "rad")
        degree, cut = self.integer("degree", degree, 0, 1), self._real("cut", getattr(cut, "value", cut))
        call = Call(name, spec, (degree, cut, False))
        constants = [] if weights is None else [self.take("weights", weights)]
        if name_of(spec, "field") == "complex" or any(self.kind(each) == "c" for each in constants):
            raise TypeError(f"{name} takes only real maps and weights")
        if (framework := self.observer_of(x, *constants)) is None:
            return self.apply(call, x, constants)
        item = item_shape(spec, ARRAY_MAPS)
        if constants and (shape := tuple(constants[0].shape)) not in (item, item[-1:]):
            raise ValueError(f"weights has shape {shape}, but this call needs {item[-len(shape) :]}")
        operands = [(x, batch_of("the input", x, item)), *[(each, ()) for each in constants]]
        operands = [(framework.cast(each, spec.precision, x), at) for each, at in operands]
        return framework.on_items(partial(_missing.dipole, framework, call, item_axes=len(item)), operands)


class Orderings(Pixels[In, Out], Framework[Out]):
    def reorder(self, maps: In, /, nside: int, to: Ordering, *, source: Ordering) -> Out:
        """Moves HEALPix maps from one ordering to another. It is differentiable in `maps`.

        Next to a transform, give the transform the option `ordering` instead, which saves this pass over memory.

        Args:
            maps: Maps of shape `(..., 12 * nside**2)`, of any numeric type. Leading axes are a batch.
            nside: The resolution of the maps.
            to, source: The orderings of the result and of `maps`. Each is a value of `ordering` in
                :class:`~healfft.Options`.

        Returns:
            Maps of the same shape. Integers and booleans keep their type and value. Floats narrower than `float32`
            become `float32`.

        Example:
            >>> import torch, healfft.torch
            >>> healfft.torch.reorder(torch.arange(48), 2, "nested", source="ring")[:4]
            tensor([13,  5,  4,  0])
        """
        nside, x = self.integer("nside", nside, 1), self.take("maps", maps)
        orderings = choice("ordering", source), choice("ordering", to)

        def move(floats: Array) -> Array:
            return self.apply(Call("reorder", self.maps_spec(floats, nside, {}), orderings), floats)

        def move_any(items: Array) -> Array:
            return move(items) if self.kind(items) in "fc" else self.through_floats(move, items)

        return self.on_items(move_any, [(x, batch_of("maps", x, (12 * nside**2,)))])
