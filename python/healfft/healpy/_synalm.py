"""healpy's synalm."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._adapters.job import Job
from .._arrays.item import DOUBLE
from .._arrays.session import Session
from .._arrays.spaces import Array
from .._ops import fields
from .._warn import warn
from ._arguments import Limits, check_verbose
from ._arrays import Values, read_optional_rows
from ._filters import padded
from ._numbers import size_or_none

_ROUNDING = 1e-12  # on a correlation coefficient, as in the library


class Spectra(NamedTuple):
    rows: list[Values | None]
    lonely: bool  # whether it is a single one, not a sequence of them

    @property
    def sizes(self) -> list[int]:
        return [len(cl) for cl in self.rows if cl is not None]


def read_spectra(cls: Any) -> tuple[Spectra, Job]:
    parts, lonely = read_optional_rows("cls", cls)
    spectra = Spectra([None if part is None else part.on_host("cls", float) for part in parts], lonely)
    if not spectra.sizes or (lonely and spectra.sizes == [0]):
        raise TypeError("cls must hold at least one spectrum")
    return spectra, Job(part.data for part in parts if part is not None)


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


def draw(job: Job, spectra: Spectra, lmax: int | None, mmax: int | None, new: bool) -> tuple[Array, Limits]:
    lmax, mmax = size_or_none("lmax", lmax), size_or_none("mmax", mmax)
    lmax = max(spectra.sizes) - 1 if lmax is None else lmax
    if lmax < 0:
        raise ValueError("every spectrum in cls is empty, so lmax must be given")
    limits = Limits(lmax, lmax if mmax is None else min(mmax, lmax))
    covariance = _covariance(spectra.rows, new, lmax)
    if len(degrees := _indefinite_degrees(covariance)):
        warn(f"cls is not positive semi-definite at l = {degrees[0]}, so it is clipped")
    seed = int(np.random.randint(2**63, dtype=np.uint64))  # noqa: NPY002 (healpy draws from the global generator.)
    if len(covariance) == 1:
        plan, rows = job.coefficient_plan(*limits), covariance[0, 0] if spectra.lonely else covariance[0]
    # A TQU plan has no E or B below l = 2, where healpy draws whatever it is given.
    elif len(covariance) == 3 and lmax >= 2 and not covariance[1:, :, :2].any():
        plan, rows = job.coefficient_plan(*limits, field="tqu"), covariance[[0, 1, 2, 0, 1, 0], [0, 1, 2, 1, 2, 2]]
    else:
        covariance[..., degrees] = _clipped(covariance[..., degrees])
        plan = job.coefficient_plan(*limits)
        return fields.draw(plan, Session(job.space, plan.handle), covariance, seed, None, 0, check=False), limits
    return plan.synalm(job.space.take("cls", rows, DOUBLE), seed=seed, check=False), limits


def synalm(
    cls: Any, lmax: int | None = None, mmax: int | None = None, new: bool = False, verbose: bool = True
) -> Array:
    """Gaussian coefficients for one spectrum, for 4, or for n (n + 1) / 2. np.random.seed makes them repeatable."""
    check_verbose(verbose)
    spectra, job = read_spectra(cls)
    return job.result(draw(job, spectra, lmax, mmax, new)[0])
