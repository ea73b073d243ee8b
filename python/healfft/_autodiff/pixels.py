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
        """The number of the pixel that holds each point of `positions`, which is (..., 2), or (..., 3) for vectors."""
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
        """The centre of each pixel, as (..., 2) or (..., 3). `dtype` defaults to float64, or the framework's float."""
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
        """Maps to values at points, whose axes take the place of the pixels'."""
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
        """Values at points to maps: each is added to the pixels that interpolate reads, with the same weights."""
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
        """Maps of the sum of the weights of the points in each pixel, with the same bits on every run."""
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
        """A new pixel is the mean of those that it covers, or the one that covers it, times (new_nside / nside)^power.

        Where it covers UNSEEN pixels, those are "skipped", or it "spreads" them; with "none", they are numbers.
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
        """Turns maps by bilinear interpolation: the result has at v what they have at matrix v, a constant 3 x 3."""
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
        """The least-squares fit of a + d . v to each map, as (..., 4) doubles: a, then d, which is 0 at degree 0.

        It leaves out pixels that are UNSEEN or not finite, and those within `cut` radians of the equator.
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
        """Maps less the result of fit_dipole. Pixels that are UNSEEN or not finite stay so."""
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
        """HEALPix maps in the ordering `to`, read in `source`. Integers and booleans keep their type."""
        nside, x = self.integer("nside", nside, 1), self.take("maps", maps)
        orderings = choice("ordering", source), choice("ordering", to)

        def move(floats: Array) -> Array:
            return self.apply(Call("reorder", self.maps_spec(floats, nside, {}), orderings), floats)

        def move_any(items: Array) -> Array:
            return move(items) if self.kind(items) in "fc" else self.through_floats(move, items)

        return self.on_items(move_any, [(x, batch_of("maps", x, (12 * nside**2,)))])
