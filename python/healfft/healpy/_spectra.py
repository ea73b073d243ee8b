"""healpy's functions of coefficients alone."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Values, check_verbose, coefficient_plan, padded, read, read_alms, whole

_FWHM_PER_SIGMA = math.sqrt(8 * math.log(2))


def _gaussian(fwhm: float, lmax: int) -> Values:
    """Rows for T, E and B."""
    rows: Values = coefficient_plan(max(lmax, 2), field="tqu").gauss_beam(abs(fwhm))
    return rows[:, : lmax + 1]


def beam_rows(fwhm: float, sigma: float | None, window: ArrayLike | None, lmax: int) -> Values | None:
    """Rows for T, E and B, or None if there is nothing to smooth."""
    if window is not None:
        row = read("beam_window", window, float)
        if row.ndim != 1:
            raise ValueError(f"beam_window has shape {row.shape}, but must be one function of l")
        return np.tile(padded(row, lmax + 1), (3, 1))
    width = fwhm if sigma is None else sigma * _FWHM_PER_SIGMA
    return _gaussian(width, lmax) if width else None


def gauss_beam(fwhm: float, lmax: int = 512, pol: bool = False) -> Values:
    """A Gaussian window, with fwhm in radians. With `pol`, its columns are T, E, B and TE."""
    t, e, b = _gaussian(fwhm, whole("lmax", lmax))
    return np.stack([t, e, b, np.sqrt(t) * np.sqrt(e)], axis=1) if pol else np.array(t)


def alm2cl(
    alms1: ArrayLike,
    alms2: ArrayLike | None = None,
    lmax: int | None = None,
    mmax: int | None = None,
    lmax_out: int | None = None,
    nspec: int | None = None,
) -> Values:
    """The spectrum of one set of coefficients, or the n (n + 1) / 2 spectra of n sets, ordered by diagonal."""
    first, lmax, mmax = read_alms("alms1", alms1, lmax, mmax)
    second = first if alms2 is None else read("alms2", alms2, complex)
    left, right = np.atleast_2d(first, second)
    if left.shape != right.shape:
        raise ValueError(f"alms1 has shape {first.shape}, but alms2 has {second.shape}")
    plan, count = coefficient_plan(lmax, mmax), len(left)
    spectra: Values = np.concatenate([plan.alm2cl(left[: count - shift], right[shift:]) for shift in range(count)])
    if lmax_out is not None:
        spectra = spectra[:, : whole("lmax_out", lmax_out) + 1]
    return np.array((spectra[0] if first.ndim == 1 else spectra)[:nspec])


def almxfl(alm: ArrayLike, fl: ArrayLike, mmax: int | None = None, inplace: bool = False) -> Values:
    """`alm` times a function of l, which counts as zero past its end. In place only for a complex128 array."""
    values, lmax, mmax = read_alms("alm", alm, None, mmax)
    factors = padded(read("fl", fl, complex), lmax + 1)
    if values.ndim != 1 or factors.ndim != 1:
        raise ValueError(f"alm and fl must have one axis each, but have {values.ndim} and {factors.ndim}")
    plan = coefficient_plan(lmax, mmax)
    result: Values = plan.almxfl(values, factors.real)
    if factors.imag.any():
        plan.almxfl(1j * values, factors.imag, out=result, accumulate=True)
    result[: lmax + 1] = values[: lmax + 1] * factors  # healpy keeps Im a_l0, which the library drops.
    if inplace and isinstance(alm, np.ndarray) and alm.dtype.char == "D" and alm.flags.writeable:
        alm[...] = result
        return alm
    return result


def smoothalm(
    alms: Any,
    fwhm: float = 0.0,
    sigma: float | None = None,
    beam_window: ArrayLike | None = None,
    pol: bool = True,
    mmax: int | None = None,
    verbose: bool = True,
    inplace: bool = True,
) -> Any:
    """Applies a beam, by default in place. With `pol`, every set after the first has spin 2."""
    check_verbose(verbose)
    if not hasattr(alms, "__len__") or len(alms) == 0:
        raise ValueError("alms must be an array or a sequence of arrays, and not empty")
    if beam_window is None and not (fwhm if sigma is None else sigma):
        return alms
    lonely = not hasattr(alms[0], "__len__")
    given, results = [alms] if lonely else list(alms), []
    for index, alm in enumerate(given):
        rows = beam_rows(fwhm, sigma, beam_window, read_alms("alms", alm, None, mmax).lmax)
        assert rows is not None
        results.append(almxfl(alm, rows[1 if pol and index else 0], mmax, inplace))
    if lonely:
        return results[0]
    return alms if all(old is new for old, new in zip(given, results, strict=True)) else np.array(results)
