"""healpy's functions of coefficients alone."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._adapters.job import Job
from .._arrays.spaces import Array, dtype_name, is_complex
from .._constants import F32, F64
from .._ops import fields
from ._arguments import Limits, check_verbose, limits_of, read_limits, real, truncated
from ._arrays import Given, Values, read_array, rows_of
from ._filters import Beam, apply_filter, gaussian, read_beam, read_filter
from ._inplace import can_work_in_place, is_plain_double, write_back
from ._shortcut import plain_filter, plain_limits, plain_resize, plain_spectrum

__all__ = ["alm2cl", "almxfl", "gauss_beam", "resize_alm", "smoothalm"]

_FEW_SETS = 3  # These are quicker pair by pair, and need not be copied into one array.


def filter_sets(given: Given, beam: Beam, pol: bool, mmax: int | None, inplace: bool) -> Any:
    """The sets under the beam, or None if `given` now holds them. With `pol`, every set after the first has spin 2."""
    job, sets, rows = Job(given.arrays, light=True), given.sets(), given.rows()
    limits = [limits_of(one, None, mmax) for one in sets]
    factors = [beam.row(lmax, 2 if pol and index else 0) for index, (lmax, _) in enumerate(limits)]
    if inplace and is_plain_double(given) and can_work_in_place(job, rows):
        for each in limits:  # Planning may fail, so it comes before any writing.
            job.coefficient_plan(*each)
        for row, own_limits, own_factors in zip(rows, limits, factors, strict=True):
            apply_filter(job, row.data, own_limits, own_factors, row.data)
        return None
    packed = [job.empty(group.shape, complex) for group in given.groups()]
    for index, out in enumerate(rows_of(*packed)):
        source = rows[index].data if rows[index].is_held_by(job, complex) else sets[index].load(job, complex, out=out)
        apply_filter(job, source, limits[index], factors[index], out)
    results = [job.result(group) for group in packed]
    if inplace and write_back(job, given, rows_of(*results)) and is_plain_double(given):
        return None
    return results if given.is_ragged else results[0]


def gauss_beam(fwhm: float, lmax: int = 512, pol: bool = False) -> Values:
    """Computes the window of a Gaussian beam, as a function of l.

    Args:
        fwhm: The full width at half maximum, in radians.
        lmax: The largest degree. A fraction is rounded up, as in healpy.
        pol: Whether to include the windows of polarisation.

    Returns:
        A NumPy array of shape `(lmax + 1,)`. With `pol`, the shape is `(lmax + 1, 4)`, for T, E, B and TE.
    """
    fwhm, lmax = real("fwhm", fwhm), math.ceil(real("lmax", lmax))  # Here alone, healpy rounds up.
    t = gaussian(fwhm, lmax, 0)
    if not pol:
        return t
    columns = np.empty((len(t), 4))
    gain = np.exp(fwhm * fwhm / (8 * math.log(2)))  # exp(sigma^2)
    columns[:, 0] = t
    columns[:, 1] = columns[:, 2] = t * (gain * gain)
    columns[:, 3] = t * gain
    return columns


def spectra_of(job: Job, left: Array, right: Array, limits: Limits) -> Array:
    """Of all pairs of sets, by diagonal, as the caller's kind of array. Each side is an array or a list of sets."""
    plan, count = job.coefficient_plan(*limits), len(left)
    pairs = [(first, first + shift) for shift in range(count) for first in range(count - shift)]
    if count > _FEW_SETS:
        matrix = fields.measure(plan, job.session(plan), count, left, None if right is left else right)
        return job.result(matrix).reshape(count * count, -1)[[first * count + second for first, second in pairs]]
    spectra = job.empty((len(pairs), limits.lmax + 1), float)
    for index, (first, second) in enumerate(pairs):
        plan.alm2cl(left[first], right[second], out=spectra[index])
    return job.result(spectra)


def first_spectra(spectra: Array, lonely: bool, nspec: int | None) -> Array:
    return (spectra[0] if lonely else spectra)[: None if nspec is None else truncated("nspec", nspec)]


def _cross_spectra(first: Given, second: Given, limits: Limits) -> Array:
    sets, others = first.sets(), second.sets()
    if (len(sets), first.shape[-1]) != (len(others), second.shape[-1]):
        raise ValueError(f"alms1 has shape {first.shape}, but alms2 has {second.shape}")
    job = Job(first.arrays + second.arrays, light=True)

    def loaded(given: Given) -> Array:
        return given.load(job, complex) if len(sets) > _FEW_SETS else [one.load(job, complex) for one in given.sets()]

    left = loaded(first)
    return spectra_of(job, left, left if second is first else loaded(second), limits)


def alm2cl(
    alms1: ArrayLike,
    alms2: ArrayLike | None = None,
    lmax: int | None = None,
    mmax: int | None = None,
    lmax_out: int | None = None,
    nspec: int | None = None,
) -> Array:
    """Computes the power spectra and cross spectra of coefficients.

    Args:
        alms1: Coefficients of shape `(nalm,)` or `(n, nalm)`.
        alms2: Coefficients of the same shape, for the second set of each pair. They default to `alms1`.
        lmax, mmax: The limits of the sets, as for :func:`alm2map`.
        lmax_out: The spectra are cut after this degree.
        nspec: Keeps only this many spectra. If `alms1` has one axis, it keeps this many degrees, as in healpy.

    Returns:
        Spectra of shape `(lmax + 1,)` or `(n * (n + 1) // 2, lmax + 1)`. The pairs are ordered by diagonal, as in
        TT, EE, BB, TE, EB, TB.

    Example:
        >>> import healfft.healpy as hp
        >>> t = np.ones(6, complex)  # lmax = 2
        >>> hp.alm2cl([t, 2 * t]).round(12)
        array([[1., 1., 1.],
               [4., 4., 4.],
               [2., 2., 2.]])
    """
    if alms2 is None and (limits := plain_limits("alms1", alms1, lmax, mmax)):
        spectra, lonely = plain_spectrum(alms1, limits)[None], True
    else:
        first = read_array("alms1", alms1)
        second = first if alms2 is None else read_array("alms2", alms2)
        spectra, lonely = _cross_spectra(first, second, limits_of(first, lmax, mmax)), first.lonely
    if lmax_out is not None:
        spectra = spectra[:, : truncated("lmax_out", lmax_out) + 1]
    return first_spectra(spectra, lonely, nspec)


def almxfl(alm: ArrayLike, fl: ArrayLike, mmax: int | None = None, inplace: bool = False) -> Array:
    """Multiplies one set of coefficients by a function of l.

    Args:
        alm: Coefficients of shape `(nalm,)`.
        fl: A real or complex array of one axis, which counts as zero past its end. A bare number raises an error, where
            healpy takes it as the factor for l = 0.
        mmax: The largest order in `alm`. It defaults to lmax, which follows from the size.
        inplace: Whether to write the result over `alm`.

    Returns:
        Coefficients of shape `(nalm,)`.
    """
    beam = Beam(window=read_filter("fl", fl))
    if limits := plain_limits("alm", alm, None, mmax):
        return plain_filter(alm, limits, beam.row(limits.lmax, 0), inplace)
    given = read_array("alm", alm)
    if not given.lonely:
        raise ValueError(f"alm must have one axis, but is a sequence of {len(given.rows())} arrays")
    result = filter_sets(given, beam, False, mmax, inplace)
    return alm if result is None else result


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
    """Applies a beam to coefficients, by default in place.

    Args:
        alms: Coefficients of shape `(nalm,)` or `(n, nalm)`. The sets may differ in size.
        fwhm, sigma: A Gaussian beam, as for :func:`alm2map`.
        beam_window: A real or complex function of l for all sets, in place of the Gaussian. It is zero past its end.
        pol: If true, every set after the first gets the Gaussian of spin 2.
        mmax, inplace: As for :func:`almxfl`.
        verbose: Deprecated.

    Returns:
        Coefficients of the same shape, or a list if the sets differ in size. With no beam, it returns `alms` itself.
    """
    check_verbose(verbose)
    beam = read_beam(fwhm, sigma, beam_window)
    if not beam.does_nothing and (limits := plain_limits("alms", alms, None, mmax)):
        return plain_filter(alms, limits, beam.row(limits.lmax, 0), inplace)
    given = read_array("alms", alms)
    results = None if beam.does_nothing else filter_sets(given, beam, pol, mmax, inplace)
    return alms if results is None else results


def resize_alm(alm: ArrayLike, lmax: int, mmax: int | None, lmax_out: int, mmax_out: int | None) -> Any:
    """Cuts coefficients to other limits, or pads them with zeros.

    Args:
        alm: Coefficients of shape `(nalm,)` or `(n, nalm)`.
        lmax, mmax: The limits of `alm`.
        lmax_out, mmax_out: The limits of the result. A negative `lmax_out` stands for `lmax`, and a negative `mmax_out`
            for `lmax_out`.

    Returns:
        One set, or a list of `n`. Real values stay real, and single precision stays single. Any other type becomes
        double, where healpy keeps it.
    """
    names = "lmax_out", "mmax_out"
    if limits := plain_limits("alm", alm, lmax, mmax):
        return plain_resize(alm, limits, read_limits(lmax_out, mmax_out, limits.lmax, names))
    given = read_array("alm", alm)
    limits = limits_of(given, lmax, mmax)
    is_f32 = all(dtype_name(part.data).endswith(("float32", "complex64")) for part in given.parts)
    job = Job(given.arrays, light=True, precision=F32 if is_f32 else F64)
    plan = job.coefficient_plan(*read_limits(lmax_out, mmax_out, limits.lmax, names))
    results = [job.result(plan.resize_alm(one.load(job, complex), *limits)) for one in given.sets()]
    if not any(is_complex(part.data) for part in given.parts):
        results = [result.real for result in results]
    return results[0] if given.lonely else results
