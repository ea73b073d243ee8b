"""A layout of coefficients as index arithmetic, written once for NumPy, JAX and PyTorch.

The indices are computed where the coefficients are. As constants they would swell a compiled program, and a CUDA
graph cannot capture their copy from the host. All of it is plain Python, so that torch.compile can trace it.
"""

from collections.abc import Callable
from operator import index
from typing import Any, NamedTuple, Unpack

import numpy as np

from .._arrays.item import Shape
from .._arrays.spaces import Array
from .._constants import ARRAY_COEFFICIENTS, F64
from .._core.description import Description, decode, encode
from .._core.shapes import item_of
from .._core.spec import Options, Spec, describe, fixed_as, name_of

_OF_COEFFICIENTS = ("field", "spin", "alm_layout", "orders")
_OF_TRANSFORMS = tuple(name for name in Options.__annotations__ if name not in _OF_COEFFICIENTS)


class AlmLabels(NamedTuple):
    """The result of :func:`healfft.alm_labels`: integer arrays with the shape of one component of coefficients.

    Args:
        l: The degree of each stored number.
        m: Its order. In `"real_packed"`, the two reals of one coefficient have the same `l` and `m`.
        multiplicity: Its weight in an inner product, which does not depend on the spin. It is 2 for m > 0 of a real
            field, which stands for -m too. It is 0 where a dense layout has `abs(m) > l`. It is 1 elsewhere, and for
            every real of `"real_packed"`.
    """

    l: Array
    m: Array
    multiplicity: Array


class ArrayOps(NamedTuple):
    """An array library: its module, and the functions that each library spells in its own way."""

    xp: Any
    arange: Callable[[int], Array]
    repeat: Callable[[Array, Array, int], Array]  # values, a count for each, and the sum of the counts
    take: Callable[[Array, Array], Array]  # along the last axis
    complex: Callable[[Array, Array], Array]


_NUMPY_OPS = ArrayOps(
    np,
    np.arange,
    lambda values, counts, _: np.repeat(values, counts),
    lambda x, at: x[..., at],
    lambda x, y: x + 1j * y,
)


def stored_shape(description: Description, array: int) -> Shape:
    """torch.compile calls this instead of tracing it."""
    return item_of(decode(description), array).shape


def item_shape(spec: Spec, array: int) -> Shape:
    """That of item_of. torch.compile needs plain constants on both sides, which index() makes."""
    return tuple(map(index, stored_shape(tuple(map(index, encode(spec))), array)))


def options_of_coefficients(lmax: int, options: Options) -> Options:
    """Takes the options of any transform with coefficients, and keeps those that describe them."""
    if options.get("transform") == "ring_fft":
        raise ValueError("transform='ring_fft' has no coefficients")
    if lmax is None:
        raise TypeError("lmax = None is not an integer")
    kept: Any = {name: value for name, value in options.items() if name not in _OF_TRANSFORMS}
    return fixed_as("none", kept)


def item_shapes(spec: Spec) -> tuple[Shape, Shape]:
    """The axis of components if there is one, and the axes of a component. The library judges the options."""
    shape, axes = item_shape(spec, ARRAY_COEFFICIENTS), 2 if name_of(spec, "alm_layout") == "dense" else 1
    return shape[:-axes], shape[-axes:]


def _order_runs(spec: Spec) -> list[tuple[int, int, int]]:
    """The first value, step and count of each run of stored orders."""
    if name_of(spec, "field") == "complex":
        return [(-spec.mmax, 1, 2 * spec.mmax + 1)]
    runs = spec.orders or (0, 1, spec.mmax + 1)
    return [(runs[at], runs[at + 1], runs[at + 2]) for at in range(0, len(runs), 3)]


class Layout:
    """The *entries* of one component: its complex numbers, as stored. Those of real_packed are those of m_major.

    The *table* has a cell for every degree and every stored order. A layout that is not dense stores part of each row.
    """

    def __init__(self, spec: Spec, ops: ArrayOps) -> None:
        self.spec, self.ops, self.name = spec, ops, name_of(spec, "alm_layout")
        self.components, self.shape = item_shapes(spec)
        runs, degrees = _order_runs(spec), spec.lmax + 1
        orders = sum(count for _, _, count in runs)
        self._rows_are_orders = self.name in ("m_major", "real_packed")
        self._table_shape = (orders, degrees) if self._rows_are_orders else (degrees, orders)
        self._zonal = degrees if runs[0][0] == 0 else 0  # the entries of real_packed that take one real, not two
        size = (self.shape[0] + self._zonal) // 2 if self.name == "real_packed" else self.shape[0]
        self.degrees = ops.arange(degrees)
        self._orders = ops.xp.concatenate([first + step * ops.arange(count) for first, step, count in runs])
        if self.name == "dense":
            self.l, self.m = self.degrees[:, None], self._orders
            return
        lengths = degrees - self._orders if self._rows_are_orders else (self.degrees + 1).clip(max=orders)
        # Where column 0 of each row is, or would be.
        self._origins = lengths.cumsum(0) - (degrees if self._rows_are_orders else lengths)
        self._row = ops.repeat(ops.arange(self._table_shape[0]), lengths, size)
        self._column = ops.arange(size) - ops.take(self._origins, self._row)
        if self._rows_are_orders:
            self.l, self.m = self._column, ops.take(self._orders, self._row)
        else:
            self.l, self.m = self._row, self._column

    def multiplicity(self) -> Array:
        """Of each entry, whose reals may be stored apart."""
        m = abs(self.m)
        stands_for_two = self.name != "real_packed" and name_of(self.spec, "field") != "complex"
        return (self.l + 1 - m).clip(min=0, max=1) * (m + 1).clip(max=2 if stands_for_two else 1)

    def labels(self) -> AlmLabels:
        zeros = 0 * (self.l + self.m)
        each = (self.l + zeros, self.m + zeros, self.multiplicity())
        return AlmLabels(*[self._packed(part, part) if self.name == "real_packed" else part for part in each])

    def parts(self, alm: Array) -> tuple[Array, Array]:
        """The real and imaginary parts of the entries. The latter mean nothing at m = 0 of a real field."""
        if self.name != "real_packed":
            return alm.real, alm.imag
        zonal, pairs = alm[..., : self._zonal], alm[..., self._zonal :]
        join = self.ops.xp.concatenate
        return join([zonal, pairs[..., ::2]], -1), join([zonal, pairs[..., 1::2]], -1)

    def stored(self, real: Array, imag: Array) -> Array:
        """The coefficients that have these parts."""
        return self._packed(real, imag) if self.name == "real_packed" else self.ops.complex(real, imag)

    def _packed(self, real: Array, imag: Array) -> Array:
        pairs = self.ops.xp.stack([real[..., self._zonal :], imag[..., self._zonal :]], -1)
        pairs = pairs.reshape((*pairs.shape[:-2], self.shape[0] - self._zonal))
        return self.ops.xp.concatenate([real[..., : self._zonal], pairs], -1)

    # The next two go through the table, so that neither they nor their derivatives add many numbers into one place.
    # A GPU would do that with atomics, and the bits would change from run to run.

    def spread(self, by_degree: Array) -> Array:
        """A function of l, in a form that multiplies the entries."""
        if self.name == "dense":
            return by_degree[..., None]
        leading, (rows, columns) = by_degree.shape[:-1], self._table_shape
        line = by_degree[..., None, :] if self._rows_are_orders else by_degree[..., None]
        table = self.ops.xp.broadcast_to(line, (*leading, rows, columns)).reshape((*leading, rows * columns))
        return self.ops.take(table, self._row * columns + self._column)

    def sum_by_degree(self, entries: Array) -> Array:
        if self.name == "dense":
            return entries.sum(-1)
        places = (self._origins[:, None] + self.ops.arange(self._table_shape[1])).clip(min=0)
        table = self.ops.take(entries, places.reshape(-1)).reshape((*entries.shape[:-1], *self._table_shape))
        if self._rows_are_orders:
            return self.ops.xp.where(self._orders[:, None] <= self.degrees, table, 0).sum(-2)
        return self.ops.xp.where(self._orders <= self.degrees[:, None], table, 0).sum(-1)


def alm_labels(lmax: int, mmax: int | None = None, **options: Unpack[Options]) -> AlmLabels:
    """Returns the degree, order and multiplicity of each stored number of one component of coefficients.

    It is the inverse of :meth:`healfft.Plan.alm_index`.

    Args:
        lmax, mmax: The highest degree and order. `mmax` defaults to `lmax`.
        **options: The :class:`~healfft.Options` of any transform that has these coefficients. It reads `field`,
            `spin`, `alm_layout` and `orders`.

    Returns:
        :class:`~healfft.AlmLabels` of NumPy arrays.

    Example:
        >>> l, m, multiplicity = healfft.alm_labels(2)
        >>> l, m, multiplicity
        (array([0, 1, 2, 1, 2, 2]), array([0, 0, 0, 1, 1, 2]), array([1, 1, 1, 2, 2, 2]))
    """
    return Layout(describe(None, lmax, mmax, F64, options_of_coefficients(lmax, options)), _NUMPY_OPS).labels()
