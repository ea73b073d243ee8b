"""Grid: rings in place of HEALPix's, as a value. The library checks it, and works out its rings and weights."""

import functools
import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypedDict, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arrays.arguments import integer, one_of, require_unit
from .._arrays.masks import without_mask
from .._constants import (
    GRID_CLENSHAW_CURTIS,
    GRID_GAUSS_LEGENDRE,
    GRID_GAUSS_LOBATTO,
    GRID_LISTED,
    GRID_OCTAHEDRAL,
    Aliases,
    Quadrature,
)

EquiangularKind = Literal["CC", "F1", "F2", "MW", "MWflip", "DH"]  # in healfft.h's order, from GRID_CLENSHAW_CURTIS

_MAKERS = {GRID_GAUSS_LEGENDRE: "gauss_legendre", GRID_GAUSS_LOBATTO: "gauss_lobatto", GRID_OCTAHEDRAL: "octahedral"}
_LARGEST = 2**63 - 1

Words = tuple[int, ...]


class _Fields(NamedTuple):
    """Those of healfft_grid, with each double as its bits. A field's place is its key in a description."""

    kind: Words
    ring_count: Words
    ring_length: Words
    phi0: Words
    thetas: Words
    lengths: Words
    phi0s: Words
    offsets: Words
    weights: Words
    pixel_count: Words
    quadrature: Words
    aliases: Words
    mmaxes: Words


_LISTS = ("thetas", "lengths", "phi0s", "offsets", "weights", "mmaxes")
_RING_TYPES = {"offsets": "i8", "nphi": "i8", "theta": "f8", "phi0": "f8"}  # those of healfft_ring


def _host_array(name: str, values: Any) -> NDArray[Any]:
    require_unit(name, values, "rad", "sr")
    if getattr(values, "requires_grad", False):
        raise ValueError(f"{name} requires grad, but a grid is a constant: use .detach()")
    values = without_mask(name, values)
    # tolist() also reads arrays on a GPU, and types that NumPy lacks.
    values = values.tolist() if hasattr(values, "tolist") and not isinstance(values, np.ndarray) else values
    try:
        array = np.asarray(values)
        return np.asarray(array.tolist()) if array.dtype == object else array
    except ValueError as error:
        raise ValueError(f"{name} is not an array of numbers: {error}") from None


def _reals(name: str, values: Any) -> NDArray[np.int64]:
    """As the bits of doubles."""
    array = _host_array(name, values)
    if array.dtype.kind == "b" or not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise TypeError(f"{name} has dtype {array.dtype}, but must be real numbers")
    return np.asarray(array.astype(np.float64) + 0.0).view(np.int64)  # Adding 0 gives -0 the bits of 0.


def _integers(name: str, values: Any) -> NDArray[np.int64]:
    array = _host_array(name, values)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} has dtype {array.dtype}, but must be integers of at most 64 bits")
    if array.size and int(array.max()) > _LARGEST:
        raise ValueError(f"{name} has the value {array.max()} at ring {array.argmax()}, which is above {_LARGEST}")
    return array.astype(np.int64)


def _for_each_ring(name: str, array: NDArray[np.int64], nrings: int) -> Words:
    if array.shape != (nrings,):
        raise ValueError(f"{name} has shape {array.shape}, but {nrings} rings need ({nrings},)")
    return tuple(array.tolist())


def _shared_or_listed(name: str, array: NDArray[np.int64], nrings: int) -> tuple[Words, Words]:
    return ((int(array),), ()) if array.ndim == 0 else ((), _for_each_ring(name, array, nrings))


def _encode(fields: _Fields) -> Words:
    """docs/formats.md has the format. A list of one 0 is not the same as no list."""
    words: list[int] = []
    for key, (name, value) in enumerate(zip(_Fields._fields, fields, strict=True)):
        if value and (value != (0,) or name in _LISTS):
            words += [key, len(value), *value]
    return tuple(words)


class _NamedOptions(TypedDict, total=False):
    phi0: ArrayLike
    offsets: ArrayLike | None
    weights: ArrayLike | None  # in place of the kind's own
    npix: int | None
    quadrature: Quadrature
    aliases: Aliases
    mmax: ArrayLike | None


def _grid(
    kind: int,
    nrings: Any,
    nphi: Any,
    thetas: Words = (),
    /,
    *,
    phi0: Any = 0.0,
    offsets: Any = None,
    weights: Any = None,
    npix: Any = None,
    quadrature: Quadrature = "auto",
    aliases: Aliases = "folded",
    mmax: Any = None,
) -> "Grid":
    nrings = integer("nrings", nrings, 1)
    ring_length, lengths = _shared_or_listed("nphi", _integers("nphi", nphi), nrings)
    shared_phi0, phi0s = _shared_or_listed("phi0", _reals("phi0", phi0), nrings)
    fields = _Fields(
        kind=(kind,),
        ring_count=(nrings,),
        ring_length=ring_length,
        phi0=shared_phi0,
        thetas=thetas,
        lengths=lengths,
        phi0s=phi0s,
        offsets=() if offsets is None else _for_each_ring("offsets", _integers("offsets", offsets), nrings),
        weights=() if weights is None else _for_each_ring("weights", _reals("weights", weights), nrings),
        pixel_count=() if npix is None else (integer("npix", npix, 1, _LARGEST),),
        quadrature=(one_of("quadrature", quadrature, get_args(Quadrature)),),
        aliases=(one_of("aliases", aliases, get_args(Aliases)),),
        mmaxes=() if mmax is None else _for_each_ring("mmax", _integers("mmax", mmax), nrings),
    )
    return grid_of_words(_encode(fields))


class Grid:
    """Rings of equally spaced pixels, which a plan or a function takes in place of an nside.

    The constructor takes any list of rings. They may come in any order, lie on a pole, repeat, or cover only part of
    the sphere. :meth:`gauss_legendre`, :meth:`gauss_lobatto`, :meth:`equiangular` and :meth:`octahedral` make the
    *named* grids, which have their own quadrature. :doc:`/grids` says how many rings an exact analysis needs on each.

    Rings count from 0. Pixel k of ring j has the colatitude `theta[j]` and the longitude
    `phi0[j] + 2 * pi * k / nphi[j]`. It is element `offsets[j] + k` of a flattened map. An element that belongs to no
    ring is a *hole*. Transforms never read holes, and write them as 0.

    Each list may be any sequence or array, on the host or a GPU, and is copied. A grid never changes, and can be
    pickled. Two grids are equal, and share cached plans, if they were made in the same way from the same numbers.
    Making a grid checks and hashes all its rings, so make it outside a loop.

    Args:
        theta: The colatitude of each ring in radians, from 0 to pi. A value that lies beyond a pole by no more than
            single-precision rounding counts as that pole.
        nphi: The number of pixels, as one integer for all rings or one for each.
        phi0: The longitude of the first pixel in radians, as one number for all rings or one for each.
        offsets: Where each ring starts in a flattened map. Rings must not overlap. By default each ring follows the one
            before it.
        weights: The weight of one pixel of each ring, in analysis. For a quadrature, they sum to `4 * pi` over all
            pixels. Without weights, a plan refuses :meth:`~healfft.Plan.forward` and its adjoint, but
            :meth:`~healfft.Plan.solve` works.
        npix: The number of elements in a map, with its holes. By default the map ends with its last ring.
        aliases: What a ring does with the orders above `nphi / 2`. With `"folded"` it sums them exactly at its pixels,
            so they alias. With `"dropped"` it leaves them out, as a real FFT does.
        mmax: The highest order of each ring, above which it leaves all out. By default there is no such limit.

    Example:
        Analysis on a Gauss-Legendre grid is exact, with no iterations.

        >>> grid = healfft.Grid.gauss_legendre(8, 16)
        >>> plan = healfft.Plan(grid, lmax=7)
        >>> alm = plan.synalm(np.ones(8), seed=1)
        >>> maps = plan.inverse(alm)
        >>> maps.shape
        (8, 16)
        >>> np.allclose(plan.forward(maps), alm)
        True

        Two listed rings of different lengths have flat maps.

        >>> healfft.Grid(theta=[0.5, 1.5], nphi=[4, 8]).shape
        (12,)
    """

    __module__ = "healfft"  # for pickles

    words: Words  # its part of a description
    _bytes: bytes  # the same words, which in this form remember their hash and compare quickly
    _shape: tuple[int, ...]

    def __new__(
        cls,
        theta: ArrayLike,
        nphi: ArrayLike,
        phi0: ArrayLike = 0.0,
        offsets: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        npix: int | None = None,
        *,
        aliases: Aliases = "folded",
        mmax: ArrayLike | None = None,
    ) -> "Grid":
        thetas = _reals("theta", theta)
        if thetas.ndim != 1 or not thetas.size:
            raise ValueError(f"theta has shape {thetas.shape}, but must list one or more rings")
        options = _NamedOptions(phi0=phi0, offsets=offsets, weights=weights, npix=npix, aliases=aliases, mmax=mmax)
        return _grid(GRID_LISTED, thetas.size, nphi, tuple(thetas.tolist()), **options)

    @staticmethod
    def gauss_legendre(nrings: int, nphi: ArrayLike, **options: Unpack[_NamedOptions]) -> "Grid":
        """Makes a grid with rings at the zeros of the Legendre polynomial of degree `nrings`, from north to south.

        Args:
            nrings: The number of rings. An exact analysis needs `lmax + 1`.
            nphi: The number of pixels, as one integer for all rings or one for each. An exact analysis needs
                `2 * mmax + 1`.
            **options: `phi0`, `offsets`, `npix`, `aliases` and `mmax`, as for :class:`~healfft.Grid`. `weights` replace
                the grid's own. `quadrature` chooses how analysis integrates.

                - `"auto"` (default): interpolates where the grid allows it and has fewer than `2 * lmax + 2` rings, and
                  otherwise uses the weights. It refuses an analysis for which the grid has too few rings or pixels.
                - `"weights"`: uses the weight of each ring. On too coarse a grid, the result is an approximation.
                - `"interpolated"`: interpolates in theta, which needs about half as many rings as the weights do. Only
                  the equiangular kinds `"CC"`, `"F1"`, `"MW"` and `"MWflip"` allow it, with rings of one length and
                  without `weights`.

        Returns:
            The grid.
        """
        return _grid(GRID_GAUSS_LEGENDRE, nrings, nphi, **options)

    @staticmethod
    def gauss_lobatto(nrings: int, nphi: ArrayLike, **options: Unpack[_NamedOptions]) -> "Grid":
        """Makes a Gauss-Lobatto grid, from north to south.

        Its rings lie on both poles, and at the extrema of the Legendre polynomial of degree `nrings - 1`.

        Args:
            nrings: The number of rings, which is 2 or more. An exact analysis needs `lmax + 2`.
            nphi: As for :meth:`gauss_legendre`.
            **options: As for :meth:`gauss_legendre`.

        Returns:
            The grid.
        """
        return _grid(GRID_GAUSS_LOBATTO, nrings, nphi, **options)

    @staticmethod
    def equiangular(kind: EquiangularKind, nrings: int, nphi: ArrayLike, **options: Unpack[_NamedOptions]) -> "Grid":
        """Makes a grid with equally spaced rings, from north to south.

        Args:
            kind: Where ring j of n lies. The names are ducc0's.

                - `"CC"` (Clenshaw-Curtis): `pi * j / (n - 1)`, with both poles.
                - `"F1"` (Fejér's first rule): `pi * (j + 0.5) / n`.
                - `"F2"` (Fejér's second rule): `pi * (j + 1) / (n + 1)`.
                - `"MW"` (McEwen-Wiaux): `pi * (2 * j + 1) / (2 * n - 1)`, with the south pole.
                - `"MWflip"`: `pi * 2 * j / (2 * n - 1)`, with the north pole.
                - `"DH"` (Driscoll-Healy): `pi * j / n`, with the north pole.

            nrings: The number of rings, n. :doc:`/grids` says how many an exact analysis needs.
            nphi: As for :meth:`gauss_legendre`.
            **options: As for :meth:`gauss_legendre`.

        Returns:
            The grid.

        Example:
            >>> grid = healfft.Grid.equiangular("CC", 5, 8)
            >>> np.degrees(grid.theta).round()
            array([  0.,  45.,  90., 135., 180.])

            For maps whose first row is the south pole, reverse the offsets.

            >>> healfft.Grid.equiangular("CC", 5, 8, offsets=grid.offsets[::-1]).shape
            (5, 8)
        """
        return _grid(GRID_CLENSHAW_CURTIS + one_of("kind", kind, get_args(EquiangularKind)), nrings, nphi, **options)

    @staticmethod
    def octahedral(nrings: int, **options: Unpack[_NamedOptions]) -> "Grid":
        """Makes ECMWF's reduced grid, whose Gauss-Legendre rings have 20, 24, 28 ... pixels from each pole.

        Its short rings alias high orders, so its analysis is not exact in general.

        Args:
            nrings: The number of rings from pole to pole, which must be even. The grid O1280 has 2560.
            **options: As for :meth:`gauss_legendre`.

        Returns:
            The grid, whose maps are flat.

        Example:
            >>> healfft.Grid.octahedral(6).nphi
            array([20, 24, 28, 28, 24, 20])
        """
        return _grid(GRID_OCTAHEDRAL, nrings, 0, **options)

    @classmethod
    def _from_words(cls, words: Sequence[int]) -> "Grid":
        """Pickles name this method."""
        grid, words = object.__new__(cls), tuple(words)
        members = {"words": words, "_shape": tuple(_native.grid_shape(words)), "_bytes": np.array(words).tobytes()}
        for name, value in members.items():
            object.__setattr__(grid, name, value)  # torch.compile can lose a write to vars(grid).
        return grid

    def __reduce__(self) -> tuple[Any, ...]:
        return Grid._from_words, (self.words,)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot set {name}: a Grid never changes")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"cannot delete {name}: a Grid never changes")

    def __hash__(self) -> int:
        return hash(self._bytes)

    def __eq__(self, other: object) -> bool:
        return self._bytes == other._bytes if isinstance(other, Grid) else NotImplemented

    def __repr__(self) -> str:
        fields = self._fields
        (kind,) = fields.kind or (GRID_LISTED,)
        if kind == GRID_LISTED:
            start = f"Grid(<{self.nrings} rings>"
        elif kind in _MAKERS:
            start = f"Grid.{_MAKERS[kind]}({self.nrings}"
        else:
            start = f"Grid.equiangular({get_args(EquiangularKind)[kind - GRID_CLENSHAW_CURTIS]!r}, {self.nrings}"
        lists = {"nphi": fields.lengths, "phi0": fields.phi0s, "offsets": fields.offsets, "weights": fields.weights}
        parts = [start, *map(str, fields.ring_length), *(f"{name}=..." for name in lists if lists[name])]
        parts += [f"phi0={np.int64(bits).view(np.float64)}" for bits in fields.phi0]
        parts += [f"npix={count}" for count in fields.pixel_count]
        parts += [f"quadrature={get_args(Quadrature)[method]!r}" for method in fields.quadrature]
        parts += [f"aliases={get_args(Aliases)[rule]!r}" for rule in fields.aliases]
        parts += ["mmax=..."] * bool(fields.mmaxes)
        return ", ".join(parts) + ")"

    def flattened(self) -> "Grid":
        """Returns a grid with the same rings, whose maps have the shape `(npix,)`."""
        if len(self._shape) == 1:
            return self
        return self._from_words(_encode(self._fields._replace(pixel_count=(self.npix,))))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one component of a map, which is `(nrings, nphi)` or `(npix,)`.

        It has two axes if `nphi` was one number, `npix` was not given, and there are no holes.
        """
        return self._shape

    @property
    def npix(self) -> int:
        """The number of elements in one component of a map, with its holes."""
        return math.prod(self._shape)

    @property
    def nrings(self) -> int:
        """The number of rings."""
        return self._fields.ring_count[0]

    @property
    def theta(self) -> NDArray[np.float64]:
        """The colatitude of each ring in radians, as a read-only NumPy array."""
        return self._rings["theta"]

    @property
    def nphi(self) -> NDArray[np.int64]:
        """The number of pixels in each ring, as a read-only NumPy array."""
        return self._rings["nphi"]

    @property
    def phi0(self) -> NDArray[np.float64]:
        """The longitude of each ring's first pixel in radians, as a read-only NumPy array."""
        return self._rings["phi0"]

    @property
    def offsets(self) -> NDArray[np.int64]:
        """Where each ring starts in a flattened map, as a read-only NumPy array."""
        return self._rings["offsets"]

    @property
    def weights(self) -> NDArray[np.float64] | None:
        """The weight of one pixel of each ring, as a read-only NumPy array, or `None` if the grid has no weights."""
        return self._rings.get("weights")

    @functools.cached_property
    def _fields(self) -> _Fields:
        return _Fields._make(map(tuple, _native.grid_values(self.words)))

    @functools.cached_property
    def _rings(self) -> dict[str, NDArray[Any]]:
        # Views of bytes, which nothing can make writable.
        rings, weights = _native.grid_rings(self.words)
        table = np.frombuffer(rings, [*_RING_TYPES.items()])
        columns = {name: np.frombuffer(table[name].tobytes(), dtype) for name, dtype in _RING_TYPES.items()}
        return columns | ({"weights": np.frombuffer(weights)} if weights else {})


grid_of_words = Grid._from_words  # noqa: SLF001 (Pickles fix its name.)
