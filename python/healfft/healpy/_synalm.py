"""healpy's synalm."""

import math
from typing import Any

import numpy as np

from .._adapters.job import Job
from .._arrays.item import DOUBLE
from .._arrays.spaces import Array
from .._ops import fields
from .._warn import warn
from ._arguments import Limits, check_verbose, read_limits
from ._arrays import Values, read_optional_rows
from ._filters import padded

_ROUNDING = 1e-12  # on a correlation coefficient, as in the library


def _covariance(spectra: list[Values | None], by_diagonal: bool, lmax: int) -> Values:
    """[field, field, l]"""
    if len(spectra) == 4:
        count = 3
        pairs = [(0, 0), (1, 1), (2, 2), (0, 1)] if by_diagonal else [(0, 0), (0, 1), (1, 1), (2, 2)]
    else:
        count = math.isqrt(2 * len(spectra))
        pairs = [(i, j) for i in range(count) for j in range(i, count)]
        if len(pairs) != len(spectra):
            raise TypeError(f"cls has {len(spectra)} spectra, but needs 4 or n (n + 1) / 2, of which some may be None")
        if by_diagonal:
            pairs.sort(key=lambda pair: pair[1] - pair[0])
    covariance = np.zeros((count, count, lmax + 1))
    for (i, j), cl in zip(pairs, spectra, strict=True):
        if cl is not None:
            covariance[i, j] = covariance[j, i] = padded(cl, lmax + 1)
    if not np.isfinite(covariance).all():
        raise ValueError(f"cls is not finite at l = {np.argmin(np.isfinite(covariance).all(axis=(0, 1)))}")
    return covariance


def _indefinite_degrees(covariance: Values) -> Values:
    if len(covariance) == 1:
        return np.flatnonzero(covariance[0, 0] < 0)
    scale = np.sqrt(np.abs(np.einsum("iil->li", covariance)))
    scale[scale == 0] = 1
    correlation = covariance.transpose(2, 0, 1) / scale[:, :, None] / scale[:, None, :]
    try:
        np.linalg.cholesky(correlation + _ROUNDING * np.eye(len(covariance)))  # Eigenvalues take far longer.
    except np.linalg.LinAlgError:
        return np.flatnonzero(np.linalg.eigvalsh(correlation)[:, 0] < -_ROUNDING)
    return np.empty(0, int)


def _clipped(covariance: Values) -> Values:
    """What remains when its Cholesky factor leaves out each column whose pivot is not positive."""
    rest, kept = covariance.copy(), np.zeros_like(covariance)
    for j in range(len(covariance)):
        usable = rest[j, j] > _ROUNDING * np.abs(covariance[j, j])
        column = np.where(usable, rest[:, j] / np.sqrt(np.where(usable, rest[j, j], 1)), 0)
        column[:j] = 0
        rest -= column[:, None] * column[None, :]
        kept += column[:, None] * column[None, :]
    return kept


class Spectra:
    """The argument `cls`, on the host, and the job that draws from it."""

    def __init__(self, cls: Any) -> None:
        parts, self._lonely = read_optional_rows("cls", cls)
        self._rows = [part and part.on_host("cls", float) for part in parts]
        self.sizes = [len(cl) for cl in self._rows if cl is not None]
        if not self.sizes or (self._lonely and self.sizes == [0]):
            raise TypeError("cls must hold at least one spectrum")
        self.job = Job(part.data for part in parts if part)

    def draw(self, lmax: int | None, mmax: int | None, new: bool) -> tuple[Array, Limits]:
        job, limits = self.job, read_limits(lmax, mmax, max(self.sizes) - 1)
        if limits.lmax < 0:
            raise ValueError("every spectrum in cls is empty, so lmax must be given")
        covariance = _covariance(self._rows, new, limits.lmax)
        if len(degrees := _indefinite_degrees(covariance)):
            warn(f"cls is not positive semi-definite at l = {degrees[0]}, so it is clipped")
        seed = int(np.random.randint(2**63, dtype=np.uint64))  # noqa: NPY002 (healpy draws from the global generator.)
        if len(covariance) == 1:
            plan, rows = job.coefficient_plan(*limits), covariance[0, 0] if self._lonely else covariance[0]
        # A TQU plan has no E or B below l = 2, where healpy draws whatever it is given.
        elif len(covariance) == 3 and limits.lmax >= 2 and not covariance[1:, :, :2].any():
            plan, rows = job.coefficient_plan(*limits, field="tqu"), covariance[[0, 1, 2, 0, 1, 0], [0, 1, 2, 1, 2, 2]]
        else:
            covariance[..., degrees] = _clipped(covariance[..., degrees])
            plan = job.coefficient_plan(*limits)
            return fields.draw(plan, job.session(plan), covariance, seed, None, 0, check=False), limits
        return plan.synalm(job.space.take("cls", rows, DOUBLE), seed=seed, check=False), limits


def synalm(
    cls: Any, lmax: int | None = None, mmax: int | None = None, new: bool = False, verbose: bool = True
) -> Array:
    """Draws Gaussian coefficients with the given spectra.

    It takes a seed from NumPy's global generator, so `np.random.seed` makes it repeatable. The sky differs from
    healpy's for the same seed. Spectra that are not positive semi-definite are clipped, with a `RuntimeWarning`.

    Args:
        cls: One real spectrum, a sequence of `n * (n + 1) // 2` for `n` fields, or four for T, E and B. In a sequence,
            `None` stands for zero. Each spectrum must be finite, and counts as zero past its end.
        lmax, mmax: The limits of the result. They default to the last degree of the longest spectrum, and to `lmax`.
            `mmax < lmax` is safe here, where healpy writes out of bounds.
        new: If true, the spectra are ordered by diagonal, as TT, EE, BB, TE, EB, TB. If false, they are ordered by row,
            as TT, TE, TB, EE, EB, BB. A list of four leaves out EB and TB.
        verbose: Deprecated.

    Returns:
        Coefficients of shape `(nalm,)` for one bare spectrum, or else `(n, nalm)`.
    """
    check_verbose(verbose)
    spectra = Spectra(cls)
    return spectra.job.result(spectra.draw(lmax, mmax, new)[0])
