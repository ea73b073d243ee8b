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
    """Estimates the binned power spectra of two masked HEALPix fields by the MASTER method, as NaMaster does.

    Making an estimator computes and inverts the binned coupling matrix of the masks. It never changes, and serves any
    number of maps. :doc:`/coupling` has the formulas.

    A field of spin 0 has maps of shape `(..., npix)`. One of spin 2 has `(..., 2, npix)`, for Q and U. In the methods,
    the axis `spectra` depends on the two spins:

    - (0, 0): TT.
    - (0, 2): TE, TB.
    - (2, 0): ET, BT.
    - (2, 2): EE, EB, BE, BB.

    Functions of l may go on beyond `lmax`. Maps are masked and analysed on the device, and the small matrices are
    solved on the host. So every method waits for the stream, and a CUDA graph cannot capture it. Results are `float64`,
    in the array library of the first argument unless a method says otherwise.

    Args:
        masks: The weight of each pixel, as one map of shape `(npix,)` for both fields, or a pair of maps. The estimator
            keeps a copy on its device.
        bins: Ascending integers from 0 to at most `lmax + 1`. Bin i has the degrees from `bins[i]` to
            `bins[i + 1] - 1`. The estimator assumes that there is no power outside the bins, so let them cover every
            degree that has any.
        spins: 0 or 2 for both fields, or a pair of those.
        beams: A function of l for both fields, or a pair of them. The bandpowers are corrected for these beams. Include
            the :func:`~healfft.pixel_window` if the maps have one.
        l_factors: A function of l that is positive in the bins. A bandpower is the mean of `l_factors * cl` over its
            bin. For example, `l * (l + 1) / (2 * pi)` gives D_l. The default is 1.
        lmax: The highest degree of the maps' analysis. The default is `3 * nside - 1`. :doc:`/limits` has the largest.
        mask_lmax: The highest degree of the masks' analysis. The default is `3 * nside - 1`.
        iterations: The iterations of each analysis, as in :class:`~healfft.CallOptions`.
        ordering: The ordering of masks and maps, as in :class:`~healfft.Options`.
        dtype: The precision of the analyses, as for :class:`~healfft.Plan`.
        device: As for :class:`~healfft.Plan`. The default is the GPU that holds the masks, and otherwise
            :func:`~healfft.default_device`.

    Raises:
        ValueError: The masks are too small to tell such narrow bins apart, which means a condition number above 1e6, or
            a bin measures nothing. The message says which bins to widen. A mask with a pixel that is `UNSEEN` or not
            finite is also refused.

    Example:
        A mask removes power from a flat spectrum, and the estimator restores it.

        >>> mask = np.arange(768) >= 200
        >>> estimator = healfft.PseudoCl(mask, bins=[0, 8, 16, 24])
        >>> estimator.centres
        array([ 3.5, 11.5, 19.5])
        >>> pseudo_spectra = estimator.couple(np.ones(24))
        >>> bool(pseudo_spectra.max() < 0.8)
        True
        >>> estimator.decouple(pseudo_spectra).round(6)
        array([[1., 1., 1.]])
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
        """The highest degree of the spectra."""
        return self._lmax

    @property
    def device(self) -> str:
        """The device that analyses the maps, which is ``"cpu"`` or ``"cuda:N"``."""
        return device_name(self._analysis.device)

    @property
    def centres(self) -> Doubles:
        """The mean l of each bin, as a NumPy array."""
        return np.asarray((self._bins.edges[:-1] + self._bins.edges[1:] - 1) / 2)

    def bandpowers(self, maps: Array, other_maps: Array = None, /, *, noise_bias: Array = None) -> Array:
        """Estimates the bandpowers of maps. This is :meth:`pseudo_spectra` followed by :meth:`decouple`.

        Args:
            maps: Maps of the first field, not yet masked. They may be `UNSEEN` where their mask is 0.
            other_maps: Maps of the second field, with the same batch axes. The default is `maps`, which needs equal
                spins.
            noise_bias: The mean pseudo-spectra of the noise, of shape `(spectra, lmax + 1)`, which are subtracted from
                those of the maps. One spectrum needs no first axis. White noise with the spectrum N gives
                `N * mean(mask**2)` in TT, EE and BB.

        Returns:
            Bandpowers of shape `(..., spectra, bins)`.

        Raises:
            ValueError: A pixel is not finite, or is `UNSEEN` where its mask is not 0.
        """
        return space_of(maps).take("bandpowers", self._decouple(self._pseudo(maps, other_maps), noise_bias), DOUBLE)

    def pseudo_spectra(self, maps: Array, other_maps: Array = None, /) -> Array:
        """Masks the maps and computes their spectra, with no correction for masks, beams or noise.

        Args:
            maps, other_maps: As for :meth:`bandpowers`.

        Returns:
            Spectra of shape `(..., spectra, lmax + 1)`.
        """
        return space_of(maps).take("pseudo_spectra", self._pseudo(maps, other_maps), DOUBLE)

    def decouple(self, pseudo_spectra: Array, /, *, noise_bias: Array = None) -> Array:
        """Bins the spectra of masked maps, and corrects them for the masks and the beams.

        Args:
            pseudo_spectra: Spectra of shape `(..., spectra, lmax + 1)`, as :meth:`pseudo_spectra` returns them.
            noise_bias: As for :meth:`bandpowers`.

        Returns:
            Bandpowers of shape `(..., spectra, bins)`.
        """
        pseudo = _on_host("pseudo_spectra", pseudo_spectra, None, self._lmax)
        if pseudo.shape[-2:-1] != (self._spectra,):
            raise ValueError(f"pseudo_spectra has shape {pseudo.shape}, but needs (..., {self._spectra}, lmax + 1)")
        return space_of(pseudo_spectra).take("bandpowers", self._decouple(pseudo, noise_bias), DOUBLE)

    def couple(self, cl: Array, /) -> Array:
        """Predicts the mean pseudo-spectra of a sky that is seen through the beams and the masks.

        Args:
            cl: The sky's spectra, of shape `(spectra, lmax + 1)`. One spectrum needs no first axis.

        Returns:
            Spectra of shape `(spectra, lmax + 1)`.
        """
        spectra, ones = _on_host("cl", cl, (self._spectra,), self._lmax) * self._bins.seen, np.ones(self._lmax + 1)
        terms = [(form, ones, row) for form, mixing in self._mixings.items() for row in mixing @ spectra]
        sums = self._sums([self._mask_spectrum], terms, None, [0, self._lmax + 1])
        return space_of(cl).take("pseudo_spectra", np.reshape(sums, (-1, *spectra.shape)).sum(0), DOUBLE)

    def windows(self) -> Doubles:
        """Computes the bandpower windows, which turn a model's spectra into the bandpowers to expect.

        Returns:
            A NumPy array of shape `(spectra, bins, spectra, lmax + 1)`. A sky with the spectra `cl` has the mean
            bandpowers `np.tensordot(windows, cl, 2)`.
        """
        terms = [(form, self._bins.binning, self._bins.seen) for form in self._mixings]
        matrices = zip(self._mixings.values(), self._sums([self._mask_spectrum], terms, self._bins.edges), strict=True)
        windows = np.zeros((self._spectra, self._bins.count, self._spectra, self._lmax + 1))
        for (projector, inverse), (mixing, matrix) in itertools.product(self._decoupling.parts, matrices):
            of_bins, of_spectra = inverse @ matrix, projector @ mixing
            for measured, true in np.argwhere(of_spectra):
                windows[measured, :, true] += of_spectra[measured, true] * of_bins
        return windows

    def covariance(self, cl: Array, /, other: Self | None = None) -> Doubles:
        """Computes the covariance of the bandpowers for Gaussian skies, or their covariance with another estimator's.

        This is NaMaster's narrow-kernel approximation, which takes the spectra to be constant over the degrees that the
        masks couple. :doc:`/coupling` says where that fails.

        Args:
            cl: The spectra of the unmasked maps, with their beams and noise. Call this estimator's fields a1 and a2,
                and the other's b1 and b2. Give a tuple with the spectra of the pairs (a1, b1), (a1, b2), (a2, b1) and
                (a2, b2), or one array for all four. Each has the shape `(spectra, lmax + 1)` for the spins of its pair.
            other: The other estimator, by default this one. The two must have the same nside, `lmax`, `mask_lmax`,
                `iterations`, `ordering`, `dtype` and `device`.

        Returns:
            A NumPy array of shape `(spectra, bins, other's spectra, other's bins)`.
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
