"""The coupling matrices of masks, and their apodisation."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _constants as c
from .. import _native
from .._arrays.arguments import angle, integer
from .._arrays.item import DOUBLE, REALS, Item
from .._arrays.masks import without_mask
from .._arrays.session import Session
from .._arrays.spaces import Array, shape_of, space_of
from .._core.cache import cached_session
from .._core.spec import choice, describe_quickly, precision_for, precision_of
from .._cuda.captures import HandleOwner
from .._cuda.devices import resolve


class CouplingForm(NamedTuple):
    """G[l1, l2] = sum over l of (2 l + 1) / 4 pi W_l J1 J2, with J = (l1 l2 l; spin + mask_spin, -spin, -mask_spin).

    `parity` is that of l1 + l2 + l, and `spectrum` says which W. Spins go up to 3, and a `pure` field has spin 2.
    """

    spin1: int = 0
    spin2: int = 0
    parity: c.Parity = "both"
    spectrum: int = 0
    mask_spin1: int = 0
    mask_spin2: int = 0
    pure1: bool = False
    pure2: bool = False


def _fields(form: CouplingForm) -> list[int]:
    """In the order of healfft_coupling_form."""
    if not isinstance(form, CouplingForm):
        raise TypeError(f"forms has {form!r}, which is not a healfft.CouplingForm")
    spins = (integer(name, getattr(form, name), -(2**31)) for name in ("spin1", "spin2", "mask_spin1", "mask_spin2"))
    parity = choice("parity", form.parity)
    return [integer("spectrum", form.spectrum), parity, *spins, bool(form.pure1), bool(form.pure2)]


def bin_edges(name: str, edges: ArrayLike) -> NDArray[np.int64]:
    given = np.asarray(without_mask(name, edges.tolist() if hasattr(edges, "__dlpack__") else edges))  # type: ignore[union-attr]
    if given.ndim != 1 or len(given) < 2 or given.dtype.kind not in "iu":
        raise ValueError(f"{name} must be two or more integers, but has shape {given.shape} and dtype {given.dtype}")
    return given.astype(np.int64)


def nside_of_mask(name: str, pixels: int) -> int:
    nside = math.isqrt(pixels // 12)
    if nside == 0 or 12 * nside**2 != pixels:
        raise ValueError(f"{name} has {pixels} pixels, but a HEALPix map has 12 nside^2")
    return nside


class CouplingPlan(HandleOwner):
    """Computes a matrix of each form, in O(lmax^2), from spectra of masks that end at `spectrum_lmax`.

    Row i is the sum of the rows from row_edges[i] to row_edges[i + 1] - 1, if those are given; likewise the columns.
    """

    def __init__(
        self,
        forms: Iterable[CouplingForm],
        /,
        lmax: int,
        spectrum_lmax: int,
        *,
        spectrum_count: int | None = None,
        column_lmax: int | None = None,
        row_edges: ArrayLike | None = None,
        column_edges: ArrayLike | None = None,
        dtype: DTypeLike = np.float64,
        device: str | None = None,
        threads: int = 0,
    ) -> None:
        table = np.array(list(map(_fields, forms)), np.int32)
        desc = _native.CouplingDesc(
            threads=integer("threads", threads),
            precision=precision_of(dtype),
            row_lmax=integer("lmax", lmax),
            column_lmax=integer("column_lmax", lmax if column_lmax is None else column_lmax),
            spectrum_lmax=integer("spectrum_lmax", spectrum_lmax),
            spectrum_count=1 if spectrum_count is None else integer("spectrum_count", spectrum_count),
            forms=_native.address_of(table),
            form_count=len(table),
        )
        if row_edges is not None:
            row_edges = bin_edges("row_edges", row_edges)
            desc.row_edges, desc.row_bin_count = _native.address_of(row_edges), len(row_edges) - 1
        if column_edges is not None:
            column_edges = bin_edges("column_edges", column_edges)
            desc.column_edges, desc.column_bin_count = _native.address_of(column_edges), len(column_edges) - 1
        self._open(desc, resolve(device))
        rows, columns, degrees = desc.row_lmax + 1, desc.column_lmax + 1, desc.spectrum_lmax + 1
        self._spectra = Item((degrees,) if spectrum_count is None else (desc.spectrum_count, degrees), DOUBLE)
        self._rows, self._columns = (Item((len(table), count), DOUBLE, 2) for count in (rows, columns))
        shape = len(table), desc.row_bin_count or rows, desc.column_bin_count or columns
        self._matrices = Item(shape, REALS[desc.precision])

    def compute(
        self, spectra: Array, /, *, row_factors: Array = None, column_factors: Array = None, out: Array = None
    ) -> Array:
        """(..., spectrum_lmax + 1) to (..., forms, rows, columns). A `spectrum_count` adds an axis before the last.

        The factors, of shape (forms, degrees), multiply each element before any binning.
        """
        session = Session(space_of(spectra), self.handle)
        spectra = session.input("spectra", spectra, self._spectra)
        rows = session.factors("row_factors", row_factors, self._rows)
        columns = session.factors("column_factors", column_factors, self._columns)
        out = session.output(out, self._matrices)
        session.set_workspace(None, _native.workspace_size)
        session.run(_native.coupling_matrices, spectra, rows, columns, out)
        return out


def apodize(mask: Array, /, radius: float, taper: c.Taper = "c1", *, ordering: c.Ordering = "ring") -> Array:
    """Tapers HEALPix masks to 0, within `radius` radians of any pixel that is 0 or negative.

    With x^2 = (1 - cos distance) / (1 - cos radius), "c1" is x - sin(2 pi x) / 2 pi and "c2" is (1 - cos(pi x)) / 2.
    """
    arguments = choice("taper", taper), angle("radius", radius)
    pixels = shape_of(mask)[-1:]
    nside = nside_of_mask("mask", math.prod(pixels))
    spec = describe_quickly(nside, 0, 0, precision_for(mask), {"transform": "none", "ordering": ordering})
    plan, session = cached_session(spec, mask)
    item = Item(pixels, plan.dtype)
    mask = session.input("mask", mask, item)
    out = session.output(None, item)
    session.set_workspace(None, _native.apodize_workspace_size)
    session.run(_native.apodize, *arguments, mask, out)
    return out
