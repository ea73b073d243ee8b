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
    r"""Describes one matrix for a :class:`~healfft.CouplingPlan` to compute from a mask's spectrum W.

    .. math:: G_{l_1 l_2} = \sum_l \frac{2l + 1}{4\pi} W_l J_1 J_2, \qquad
        J_i = \begin{pmatrix} l_1 & l_2 & l \\ s_i + t_i & -s_i & -t_i \end{pmatrix}

    Here s is the spin of a field, t is that of its mask, and J is a Wigner 3j symbol. :doc:`/coupling` lists the forms
    of the usual matrices.

    Args:
        spin1, spin2: The spins of the two fields, from -3 to 3. For a larger one, planning raises `RuntimeError`.
        parity: Which terms to sum, by the parity of `l1 + l2 + l`. It is `"both"`, `"even"` or `"odd"`.
        spectrum: Which of the spectra is W, if the plan has a `spectrum_count`.
        mask_spin1, mask_spin2: The spins of the two masks, which are 0 for ordinary masks. The spin of each masked
            field, `spin + mask_spin`, must be from -3 to 3.
        pure1, pure2: Whether that field is purified, as in NaMaster. It must have spin 2 and an ordinary mask.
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
    """Computes the matrices by which masks couple the degrees of a power spectrum.

    The time grows as `lmax**2`. Forms with the same spectrum and spins share their work. :class:`~healfft.PseudoCl`
    uses this class to go from maps to bandpowers.

    Args:
        forms: A :class:`~healfft.CouplingForm` for each matrix.
        lmax: The highest degree of the rows. :doc:`/limits` has the largest.
        spectrum_lmax: The highest degree of the masks' spectra, which count as 0 above it.
        spectrum_count: The number of spectra in one batch item, among which the forms choose. By default there is one,
            with no axis for it.
        column_lmax: The highest degree of the columns. The default is `lmax`.
        row_edges: Two or more ascending integers, up to `lmax + 1`. Row i of the result is then the sum of the degrees
            from `row_edges[i]` to `row_edges[i + 1] - 1`, and the whole matrix is never stored. By default each degree
            has its own row.
        column_edges: The same for the columns.
        dtype: The type of the matrices, `float64` or `float32`.
        device: As for :class:`~healfft.Plan`.
        threads: As in :class:`~healfft.Options`.

    Example:
        A mask of ones has the spectrum `4 * pi` at l = 0, and couples nothing.

        >>> plan = healfft.CouplingPlan([healfft.CouplingForm()], lmax=3, spectrum_lmax=0)
        >>> (matrix,) = plan.compute([4 * np.pi], column_factors=[2 * np.arange(4) + 1])
        >>> np.allclose(matrix, np.eye(4))
        True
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
        """Computes the matrix of each form.

        Batch items run one after another, so put many small spectra into one item with `spectrum_count`.

        Args:
            spectra: The masks' spectra, of shape `(..., spectrum_lmax + 1)`. With a `spectrum_count`, the shape is
                `(..., spectrum_count, spectrum_lmax + 1)`.
            row_factors: Real factors of shape `(forms, lmax + 1)`, which multiply the rows before any binning. The
                batch shares them.
            column_factors: The same for the columns, of shape `(forms, column_lmax + 1)`.
            out: As in :class:`~healfft.CallOptions`.

        Returns:
            Matrices of shape `(..., forms, rows, columns)`, in the plan's `dtype` and the array library of `spectra`.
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
    """Smooths the edges of HEALPix masks, so that they fall to 0 gradually.

    Each positive pixel is multiplied by a taper of its distance d from the nearest pixel that is 0 or negative.
    Distances are exact, between the centres of pixels. The taper is a function of
    `x = sqrt((1 - cos(d)) / (1 - cos(radius)))`, and pixels with `x >= 1` stay as they are.

    Args:
        mask: Real maps of shape `(..., 12 * nside**2)`.
        radius: The width of the taper, from 0 to pi. It is in radians, whereas NaMaster's is in degrees.
        taper: `"c1"` for `x - sin(2 * pi * x) / (2 * pi)`, or `"c2"` for `(1 - cos(pi * x)) / 2`. The names are
            NaMaster's.
        ordering: As in :class:`~healfft.Options`.

    Returns:
        New maps with the shape and precision of `mask`.

    Example:
        >>> mask = np.arange(192) >= 4  # A hole at the north pole.
        >>> smooth = healfft.apodize(mask, np.radians(30))
        >>> bool(smooth[0] == 0 and 0 < smooth[4] < 1 and smooth[-1] == 1)
        True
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
