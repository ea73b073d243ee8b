"""Bandpowers of masked maps by the MASTER method; docs/coupling.md has the formulas."""

import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._arrays.arguments import integer
from .._arrays.item import DOUBLE, require_degrees
from .._arrays.spaces import NUMPY, Array, cuda_ordinal, shape_of, space_of
from .._constants import MAX_COUPLING_LMAX, Ordering
from .._core.spec import precision_of
from .._cuda.devices import device_for, device_name
from .bandpowers import Bins, Decoupling, Doubles, covariance_terms, mixings
from .coupling import CouplingForm, CouplingPlan, bin_edges, nside_of_mask
from .masked_fields import Analysis, MaskedField

_PAIRS = "a1 b1", "a1 b2", "a2 b1", "a2 b2"

Term = tuple[CouplingForm, Doubles, Doubles]  # with its factors of rows and of columns


def _pair(name: str, given: Any, is_array: bool) -> tuple[Any, Any]:
    if not isinstance(given, tuple | list) or (is_array and (not given or np.isscalar(given[0]))):
        return given, given
    if len(given) != 2:
        raise ValueError(f"{name} has {len(given)} entries, but must be one for both fields, or a pair")
    return given[0], given[1]


def _on_host(name: str, values: Any, leading: tuple[int, ...] | None, lmax: int) -> Doubles:
    """Functions of l up to lmax, with these leading axes. An axis of one spectrum may be left out."""
    values = NUMPY.take(name, values if cuda_ordinal(values) is None else values.tolist(), DOUBLE)
    require_degrees(name, values.shape, lmax)
    if leading is not None and values.shape[:-1] not in (leading, () if leading == (1,) else leading):
        raise ValueError(f"{name} has shape {values.shape}, but needs {(*leading, lmax + 1)}")
    if not np.isfinite(values := values[..., : lmax + 1]).all():
        raise ValueError(f"{name} is not finite at l = {np.nonzero(~np.isfinite(values))[-1].min()}")
    return np.array(values if leading is None else values.reshape(*leading, lmax + 1))


class PseudoCl:
    """Estimates the spectra between two masked HEALPix fields, in bins, as NaMaster does. It never changes.

    Each of `masks`, `spins` and `beams` is one for both fields, or a pair. A field of spin 0 is one map, and one of
    spin 2 is (Q, U). The spectra are (TT), (TE, TB), (ET, BT) or (EE, EB, BE, BB). Bin i has the degrees from bins[i]
    to bins[i + 1] - 1, and its bandpower is the mean of l_factors * C_l. Both limits default to 3 nside - 1.
    """

    def __init__(
        self,
        masks: Array,
        /,
        bins: ArrayLike,
        spins: int | tuple[int, int] = 0,
        *,
        beams: Array = None,
        l_factors: Array = None,
        lmax: int | None = None,
        mask_lmax: int | None = None,
        iterations: int = 3,
        ordering: Ordering = "ring",
        dtype: DTypeLike = np.float64,
        device: str | None = None,
    ) -> None:
        masks, spins = _pair("masks", masks, True), _pair("spins", spins, False)
        shapes = list(map(shape_of, masks))
        if len(shapes[0]) != 1 or shapes[1] != shapes[0]:
            raise ValueError(f"the masks have shapes {shapes[0]} and {shapes[1]}, but must be maps of one nside")
        if not all(integer("spins", spin) in (0, 2) for spin in spins):
            raise ValueError(f"spins = {spins}, but each must be 0 or 2")
        nside = nside_of_mask("a mask", shapes[0][0])
        self._lmax = lmax = integer("lmax", 3 * nside - 1 if lmax is None else lmax, max(spins), MAX_COUPLING_LMAX)
        self._mask_lmax = integer("mask_lmax", 3 * nside - 1 if mask_lmax is None else mask_lmax)
        ones = np.ones(lmax + 1)
        scale, *seen = (
            ones if values is None else _on_host(name, values, (), lmax)
            for name, values in zip(
                ("l_factors", "beams", "beams"), (l_factors, *_pair("beams", beams, True)), strict=True
            )
        )
        self._bins, self._mixings = Bins(bin_edges("bins", bins), scale, seen[0] * seen[1]), mixings(*spins)

        ordinal = device_for(max(space_of(mask).device for mask in masks), device)
        self._analysis = Analysis(nside, ordering, precision_of(dtype), ordinal, integer("iterations", iterations))
        first = self._analysis.keep("masks", masks[0])
        second = first if masks[1] is masks[0] else self._analysis.keep("masks", masks[1])
        self._fields = MaskedField(first, spins[0]), MaskedField(second, spins[1])
        self._mask_spectrum = self._analysis.checked(
            "a mask", Analysis.mask_spectrum, self._mask_lmax, [first], [second]
        )
        terms = [(form, self._bins.binning, self._bins.spreading) for form in self._mixings]
        matrices = self._sums([self._mask_spectrum], terms, self._bins.edges, self._bins.edges)
        self._decoupling = Decoupling(self._bins, list(self._mixings.values()), matrices)

    @property
    def lmax(self) -> int:
        return self._lmax

    @property
    def device(self) -> str:
        return device_name(self._analysis.device)

    @property
    def centres(self) -> Doubles:
        """The mean l of each bin."""
        return np.asarray((self._bins.edges[:-1] + self._bins.edges[1:] - 1) / 2)

    def bandpowers(self, maps: Array, other_maps: Array = None, /, *, noise_bias: Array = None) -> Array:
        """(..., spectra, bins), of maps that are not yet masked. Without `other_maps`, both fields are `maps`.

        `noise_bias` is the mean of the noise's pseudo_spectra, which is subtracted from those of the maps.
        """
        return space_of(maps).take("bandpowers", self._decouple(self._pseudo(maps, other_maps), noise_bias), DOUBLE)

    def pseudo_spectra(self, maps: Array, other_maps: Array = None, /) -> Array:
        """(..., spectra, lmax + 1): the spectra of the masked maps, with no correction."""
        return space_of(maps).take("pseudo_spectra", self._pseudo(maps, other_maps), DOUBLE)

    def decouple(self, pseudo_spectra: Array, /, *, noise_bias: Array = None) -> Array:
        """The bandpowers of such spectra."""
        pseudo = _on_host("pseudo_spectra", pseudo_spectra, None, self._lmax)
        if pseudo.shape[-2:-1] != (self._spectra,):
            raise ValueError(f"pseudo_spectra has shape {pseudo.shape}, but needs (..., {self._spectra}, lmax + 1)")
        return space_of(pseudo_spectra).take("bandpowers", self._decouple(pseudo, noise_bias), DOUBLE)

    def couple(self, cl: Array, /) -> Array:
        """(spectra, lmax + 1): the mean pseudo_spectra of a sky with the spectra `cl`, seen through the beams."""
        spectra, ones = _on_host("cl", cl, (self._spectra,), self._lmax) * self._bins.seen, np.ones(self._lmax + 1)
        terms = [(form, ones, row) for form, mixing in self._mixings.items() for row in mixing @ spectra]
        sums = self._sums([self._mask_spectrum], terms, None, [0, self._lmax + 1])
        return space_of(cl).take("pseudo_spectra", np.reshape(sums, (-1, *spectra.shape)).sum(0), DOUBLE)

    def windows(self) -> Doubles:
        """(spectra, bins, spectra, lmax + 1), in NumPy. The mean bandpowers are np.tensordot(windows, cl, 2)."""
        terms = [(form, self._bins.binning, self._bins.seen) for form in self._mixings]
        matrices = zip(self._mixings.values(), self._sums([self._mask_spectrum], terms, self._bins.edges), strict=True)
        windows = np.zeros((self._spectra, self._bins.count, self._spectra, self._lmax + 1))
        for (projector, inverse), (mixing, matrix) in itertools.product(self._decoupling.parts, matrices):
            of_bins, of_spectra = inverse @ matrix, projector @ mixing
            for measured, true in np.argwhere(of_spectra):
                windows[measured, :, true] += of_spectra[measured, true] * of_bins
        return windows

    def covariance(self, cl: Array, /, other: Self | None = None) -> Doubles:
        """(spectra, bins, other's spectra, other's bins), in NumPy, for Gaussian skies whose spectra vary slowly.

        With this estimator's fields a1 and a2, and the other's b1 and b2, `cl` is a tuple of the spectra of a1 b1,
        a1 b2, a2 b1 and a2 b2, or one array for all four. They are those of the whole maps, with beams and noise.
        """
        return self._covariance(cl if isinstance(cl, tuple) else (cl,) * 4, self if other is None else other)

    def _covariance(self, cl: tuple[Any, ...], other: Self) -> Doubles:
        if not isinstance(other, PseudoCl):
            raise TypeError(f"other is a {type(other).__name__}, but must be a PseudoCl")
        if (self._analysis, self._lmax, self._mask_lmax) != (other._analysis, other._lmax, other._mask_lmax):
            raise ValueError(
                "two estimators need the same nside, lmax, mask_lmax, iterations, ordering, dtype and device"
            )
        if len(cl) != 4:
            raise ValueError(f"cl is a tuple of {len(cl)}, but needs the spectra of four pairs of fields")
        spectra, masks = [], []
        for given, (a, b), name in zip(cl, itertools.product(self._fields, other._fields), _PAIRS, strict=True):
            values = _on_host(f"cl of {name}", given, (a.components * b.components,), self._lmax)
            spectra.append(values.reshape(a.components, b.components, -1))
            masks.append([a.mask, b.mask])
        mask_spectra = [self._analysis.mask_spectrum(self._mask_lmax, masks[0], masks[3])]
        if all(pair[0].mask is not pair[1].mask for pair in (self._fields, other._fields)):
            mask_spectra.append(self._analysis.mask_spectrum(self._mask_lmax, masks[1], masks[2]))

        terms, places = [], []
        for is_crossed, (first, second) in enumerate([(spectra[0], spectra[3]), (spectra[1], spectra[2])]):
            for (a1, one, a2, two), form, rows, columns in covariance_terms(
                first, second, is_crossed % len(mask_spectra)
            ):
                terms.append((form, rows * self._bins.binning, columns * other._bins.binning))
                places.append((a1, a2, two, one) if is_crossed else (a1, a2, one, two))
        counts = self._bins.count, other._bins.count
        coupled = np.zeros((*(field.components for field in self._fields + other._fields), *counts))
        for place, matrix in zip(
            places, self._sums(mask_spectra, terms, self._bins.edges, other._bins.edges), strict=True
        ):
            coupled[place] += matrix
        half = self._decoupling.solve(coupled.reshape(self._spectra, other._spectra, *counts).transpose(1, 3, 0, 2))
        return other._decoupling.solve(half.transpose(2, 3, 0, 1))

    @property
    def _spectra(self) -> int:
        return self._fields[0].components * self._fields[1].components

    def _sums(
        self, spectra: list[Doubles], terms: Sequence[Term], row_edges: Any, column_edges: Any = None
    ) -> list[Doubles]:
        """The binned matrix of each term. Equal terms are computed once."""
        keys = [(form, rows.tobytes(), columns.tobytes()) for form, rows, columns in terms]
        distinct = dict(zip(keys, terms, strict=True))
        forms, rows, columns = zip(*distinct.values(), strict=True)
        plan = CouplingPlan(
            forms,
            self._lmax,
            self._mask_lmax,
            spectrum_count=len(spectra),
            row_edges=row_edges,
            column_edges=column_edges,
            device=self.device,
        )
        matrices = plan.compute(np.array(spectra), row_factors=np.array(rows), column_factors=np.array(columns))
        return list(map(dict(zip(distinct, matrices, strict=True)).__getitem__, keys))

    def _pseudo(self, maps: Any, other_maps: Any) -> Doubles:
        if other_maps is None and self._fields[0].spin != self._fields[1].spin:
            raise ValueError("fields of two spins need `other_maps`")
        return self._analysis.checked("a map", Analysis.pseudo_spectra, self._lmax, self._fields, maps, other_maps)

    def _decouple(self, pseudo: Doubles, noise_bias: Any) -> Doubles:
        if noise_bias is not None:
            pseudo = pseudo - _on_host("noise_bias", noise_bias, (self._spectra,), self._lmax)
        return self._decoupling.solve(self._bins.sums(pseudo * self._bins.binning))
