"""healpy's functions that go between maps and coefficients."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._adapters.job import Job
from .._arrays.arguments import integer
from .._arrays.item import BYTE
from .._arrays.spaces import NUMPY, Array
from .._constants import UNSEEN
from .._core.shapes import gradient_factors
from ._analysis import Analysis, analysis_plan, field_of, load_maps
from ._arguments import (
    Limits,
    check_verbose,
    count,
    is_polarised,
    limits_of,
    nside_of,
    read_limits,
    read_nside,
    real,
    size_or_none,
    truncated,
)
from ._arrays import Given, read_array, rows_of
from ._filters import Beam, apply_filter, read_beam
from ._spectra import filter_sets, first_spectra, spectra_of
from ._synalm import Spectra

__all__ = [
    "alm2map",
    "alm2map_der1",
    "alm2map_spin",
    "anafast",
    "map2alm",
    "map2alm_lsq",
    "map2alm_spin",
    "smoothing",
    "synfast",
]


def _alone_if_one(array: Array) -> Array:
    return array[0] if array.ndim == 2 and len(array) == 1 else array


def _analyse(job: Job, maps: Given, analysis: Analysis, gal_cut: float | None) -> tuple[Array, Limits]:
    plan = analysis.plan(job, maps)
    return analysis.forward(job, plan, _alone_if_one(load_maps(job, maps, gal_cut))), Limits(plan.lmax, plan.mmax)


def _synthesis(
    job: Job, name: str, alms: Array, nside: int, limits: Limits, beam: Beam, pol: bool, out: Array = None
) -> Array:
    polarised = is_polarised(name, tuple(alms.shape), pol)
    plan = job.plan(nside, *limits, field="tqu" if polarised else "real")
    return plan.inverse(alms, l_factors=beam.l_factors(limits.lmax, polarised), out=out)


def _apply_beam(job: Job, alms: Array, limits: Limits, beam: Beam, pol: bool) -> None:
    for index, alm in enumerate(rows_of(alms)):
        apply_filter(job, alm, limits, beam.row(limits.lmax, 2 if pol and index else 0), alm)


def map2alm(
    maps: ArrayLike,
    lmax: int | None = None,
    mmax: int | None = None,
    iter: int = 3,
    pol: bool = True,
    use_weights: bool = False,
    datapath: str | None = None,
    gal_cut: float | None = 0,
    use_pixel_weights: bool = False,
    verbose: bool = True,
) -> Array:
    """Analysis: computes coefficients from maps. `UNSEEN` pixels count as zero.

    Args:
        maps: Real maps of shape `(npix,)` or `(n, npix)`.
        lmax, mmax: The largest degree and order. They default to `3 * nside - 1` and `lmax`.
        iter: The number of iterations that refine the result.
        pol: If true, several maps must be T, Q and U, and the results are T, E and B. If false, each map is a scalar.
        use_weights: Whether to weight the rings. Without `datapath`, healfft computes the weights, for any nside. Up to
            nside 256, the results then agree to 1e-9 with those from HEALPix's tables. With `datapath`, it reads a file
            such as `weight_ring_n00064.fits`, whose first column serves T, Q and U.
        datapath: A folder with HEALPix's tables. :func:`pixwin` says where healfft looks without one.
        gal_cut: Pixels within this many degrees of the equator count as zero.
        use_pixel_weights: Whether to weight each pixel, in place of iterating. The weights come from a file such as
            `full_weights/healpix_full_weights_nside_0064.fits`. HEALPix has them for the powers of two from 32 to 8192.
            At any other nside, a call with no `datapath` warns, and iterates without weights.
        verbose: Deprecated.

    Returns:
        Coefficients of shape `(nalm,)` for one map, or else `(n, nalm)`.

    Raises:
        FileNotFoundError: `datapath` lacks the ring weights.
        RuntimeError: Both kinds of weights are asked for, or the pixel weights cannot be found. If the download fails,
            healpy goes on without them.

    Example:
        >>> import healfft.healpy as hp
        >>> alm = hp.map2alm(np.ones(12 * 8**2), lmax=4)
        >>> print(np.round(alm[0].real ** 2 / np.pi, 6))
        4.0
    """
    check_verbose(verbose)
    given = read_array("maps", maps)
    job, analysis = Job(given.arrays), Analysis(lmax, mmax, iter, pol, use_weights, use_pixel_weights, datapath)
    return job.result(_analyse(job, given, analysis, gal_cut)[0])


def alm2map(
    alms: ArrayLike,
    nside: int,
    lmax: int | None = None,
    mmax: int | None = None,
    pixwin: bool = False,
    fwhm: float = 0.0,
    sigma: float | None = None,
    pol: bool = True,
    inplace: bool = False,
    verbose: bool = True,
) -> Array:
    """Synthesis: computes maps from coefficients, after an optional beam and pixel window.

    Args:
        alms: Coefficients of shape `(nalm,)` or `(n, nalm)`. With `pol=False`, the sets may differ in size.
        nside: The resolution of the maps.
        lmax, mmax: The limits of `alms`. By default `mmax` is `lmax`, which follows from the size.
        pixwin: Whether to apply the window from :func:`pixwin`, which counts as zero from `l = 3 * nside` on. Each
            coefficient gets the window of its own degree. If `mmax < lmax`, healpy's map is off by about 1%.
        fwhm, sigma: The width of a Gaussian beam in radians, as its full width at half maximum or as its standard
            deviation. `sigma` takes precedence.
        pol: If true, several sets must be T, E and B, and the maps are T, Q and U. If false, each set is a scalar.
        inplace: Whether to apply the beam and the window to `alms` too. Given both, healpy writes only the beam to an
            array of two axes.
        verbose: Deprecated.

    Returns:
        Maps of shape `(npix,)` or `(n, npix)`.
    """
    check_verbose(verbose)
    given, nside = read_array("alms", alms), read_nside(nside)
    beam, job = read_beam(fwhm, sigma, None, nside if pixwin else None), Job(given.arrays)
    if given.is_ragged and not pol:
        maps = job.empty((len(given.parts), 12 * nside**2), float)
        for index, one in enumerate(given.sets()):
            _synthesis(job, "alms", one.load(job, complex), nside, limits_of(one, lmax, mmax), beam, False, maps[index])
    else:
        limits = limits_of(given, lmax, mmax)
        maps = _synthesis(job, "alms", given.load(job, complex), nside, limits, beam, pol)
    maps = job.result(maps)
    if inplace and not beam.does_nothing:
        filter_sets(given, beam, pol, mmax, True)
    return maps


def _spin_of_pair(given: Given, spin: int) -> int:
    if given.shape[:-1] != (2,):
        raise ValueError(f"{given.name} has shape {given.shape}, but must be two arrays")
    return integer("spin", truncated("spin", spin))


def _negation_unless(spin: int, lmax: int) -> Any:
    return None if spin else np.full(lmax + 1, -1.0)


def map2alm_spin(maps: ArrayLike, spin: int, lmax: int | None = None, mmax: int | None = None) -> list[Array]:
    """Analysis of a field with spin, without iterations. `UNSEEN` pixels count as zero.

    Args:
        maps: Exactly two real maps of one size, the real and imaginary parts of the field.
        spin: The spin, from 0 to `lmax`. At 0, each map is a scalar, and its coefficients are negated as in healpy.
        lmax, mmax: As for :func:`map2alm`.

    Returns:
        A list of the gradient (E) and curl (B) coefficients, each of shape `(nalm,)`.
    """
    given = read_array("maps", maps)
    spin, job = _spin_of_pair(given, spin), Job(given.arrays)
    plan = analysis_plan(job, given, lmax, mmax, spin=spin)
    alms = plan.forward(load_maps(job, given), zero_unseen=True, l_factors=_negation_unless(spin, plan.lmax))
    return list(job.result(alms))


def alm2map_spin(alms: ArrayLike, nside: int, spin: int, lmax: int, mmax: int | None = None) -> list[Array]:
    """Synthesis of a field with spin.

    Args:
        alms: Exactly two sets of one size, the gradient (E) and curl (B) coefficients. Big-endian coefficients also
            work at spin 0, where healpy misreads them.
        nside: The resolution of the maps.
        spin: The spin, from 0 to `lmax`. At 0, each set is a scalar, and its map is negated as in healpy.
        lmax, mmax: The limits of `alms`. `mmax` defaults to `lmax`. Unlike in healpy, `mmax=0` means 0.

    Returns:
        A list of the real and imaginary parts of the field, each of shape `(npix,)`.
    """
    given = read_array("alms", alms)
    limits, job, spin = limits_of(given, lmax, mmax), Job(given.arrays), _spin_of_pair(given, spin)
    plan = job.plan(read_nside(nside), *limits, spin=spin)
    return list(job.result(plan.inverse(given.load(job, complex), l_factors=_negation_unless(spin, plan.lmax))))


def alm2map_der1(alm: ArrayLike, nside: int, lmax: int | None = None, mmax: int | None = None) -> Array:
    """Synthesis of a scalar field f and its gradient.

    Args:
        alm: Coefficients of shape `(nalm,)`.
        nside, lmax, mmax: As for :func:`alm2map`.

    Returns:
        An array of shape `(3, npix)`, with the rows f, df/dθ and df/dφ / sin θ.
    """
    given, nside = read_array("alm", alm), read_nside(nside)
    limits, job = limits_of(given, lmax, mmax), Job(given.arrays)
    if not given.lonely:
        raise ValueError(f"alm has shape {given.shape}, but must be one array")
    scalar, values = job.plan(nside, *limits), given.load(job, complex)
    maps = job.empty((3, *scalar.forward_in_shape), float)
    scalar.inverse(values, out=maps[0])
    if limits.lmax > 0:
        slopes = job.plan(nside, *limits, field="gradient", spin=1)
        slopes.inverse(values, l_factors=gradient_factors(limits.lmax), out=maps[1:])
    else:
        job.clear(maps[1])
        job.clear(maps[2])
    return job.result(maps)


def map2alm_lsq(
    maps: ArrayLike, lmax: int, mmax: int, pol: bool = True, tol: float = 1e-10, maxiter: int | None = 20
) -> tuple[Array, float, int]:
    """Finds the coefficients whose synthesis is closest to the maps, with :meth:`healfft.Plan.solve`.

    Unlike healpy's, it honours `mmax` and reads `UNSEEN` as zero. It reaches the same solution by other iterates, so
    their number can differ.

    Args:
        maps, lmax, mmax, pol: As for :func:`map2alm`.
        tol: It stops when the relative residual of the normal equations is below this.
        maxiter: The most iterations. `None` allows about twice the number of real unknowns.

    Returns:
        A tuple of the coefficients, the norm of the residual divided by that of the maps, and the number of iterations.
    """
    given = read_array("maps", maps)
    limits, job = read_limits(lmax, mmax, 3 * nside_of(given) - 1), Job(given.arrays)
    plan = analysis_plan(job, given, *limits, field=field_of(given, pol))
    values = _alone_if_one(load_maps(job, given))
    # Without maxiter, healpy stops at twice the number of real unknowns.
    unknowns = len(given.rows()) * (limits.lmax + 1) ** 2
    limit = min(2 * unknowns, 2**31 - 1) if maxiter is None else count("maxiter", maxiter)
    start, tolerance = plan.forward(values, zero_unseen=True), max(real("tol", tol), 0)
    fit = plan.solve(values, start=start, tolerance=tolerance, max_iterations=limit, zero_unseen=True)
    squares = job.result(plan.ring_reduce(values, "sum_of_squares", skip_unseen=True))
    norms = np.sqrt(squares.reshape(fit.residual.size, -1).sum(1).tolist())
    residual = np.linalg.norm(fit.residual * norms) / np.linalg.norm(norms) if norms.any() else 0
    return job.result(fit.alm), float(residual), int(fit.iterations.max())


def anafast(
    map1: ArrayLike,
    map2: ArrayLike | None = None,
    nspec: int | None = None,
    lmax: int | None = None,
    mmax: int | None = None,
    iter: int = 3,
    alm: bool = False,
    pol: bool = True,
    use_weights: bool = False,
    datapath: str | None = None,
    gal_cut: float | None = 0,
    use_pixel_weights: bool = False,
) -> Any:
    """Computes the power spectra of maps, or their cross spectra with other maps.

    Args:
        map1: Real maps of shape `(npix,)` or `(n, npix)`.
        map2: As many other maps, for cross spectra.
        nspec: As for :func:`alm2cl`.
        alm: Whether to return the coefficients too.
        lmax, mmax, iter, pol, use_weights, datapath, gal_cut, use_pixel_weights: As for :func:`map2alm`.

    Returns:
        The spectra, in the shape and order of :func:`alm2cl`. With `alm`, a tuple of the spectra, the coefficients of
        `map1`, and those of `map2` if it is given.
    """
    given = [read_array("map1", map1)] + ([] if map2 is None else [read_array("map2", map2)])
    job = Job(array for maps in given for array in maps.arrays)
    analysis = Analysis(lmax, mmax, iter, pol, use_weights, use_pixel_weights, datapath)
    analyses = [_analyse(job, maps, analysis, gal_cut) for maps in given]
    (first, limits), (second, _) = analyses[0], analyses[-1]
    if first.shape != second.shape:
        raise ValueError(f"the coefficients of map1 have shape {first.shape}, but those of map2 have {second.shape}")
    left, right = ([first], [second]) if first.ndim == 1 else (first, second)
    spectra = first_spectra(spectra_of(job, left, right, limits), first.ndim == 1, nspec)
    return (spectra, *(job.result(alms) for alms, _ in analyses)) if alm else spectra


def synfast(
    cls: Any,
    nside: int,
    lmax: int | None = None,
    mmax: int | None = None,
    alm: bool = False,
    pol: bool = True,
    pixwin: bool = False,
    fwhm: float = 0.0,
    sigma: float | None = None,
    new: bool = False,
    verbose: bool = True,
) -> Any:
    """Draws Gaussian maps with the given spectra. It is :func:`synalm` followed by :func:`alm2map`.

    So the sky differs from healpy's for the same seed.

    Args:
        cls, mmax, new: As for :func:`synalm`.
        lmax: The largest degree. It defaults to the last of the first spectrum, but at most `3 * nside - 1`.
        alm: Whether to return the coefficients too. They are those of the maps, with the beam and the pixel window.
            With both of those and several fields, healpy's lack the window.
        nside, pol, pixwin, fwhm, sigma: As for :func:`alm2map`.
        verbose: Deprecated.

    Returns:
        Maps of shape `(npix,)` or `(n, npix)`. With `alm`, a tuple of the maps and their coefficients.
    """
    check_verbose(verbose)
    nside, lmax = read_nside(nside), size_or_none("lmax", lmax)
    spectra, beam = Spectra(cls), read_beam(fwhm, sigma, None, nside if pixwin else None)
    # synalm goes by the longest spectrum, but synfast by the first, unless that is empty.
    if lmax is None and spectra.sizes[0]:
        lmax = min(spectra.sizes[0], 3 * nside) - 1
    job, (alms, limits) = spectra.job, spectra.draw(lmax, mmax, new)
    maps = job.result(_synthesis(job, "the sky of cls", alms, nside, limits, beam, pol))
    if alm and not beam.does_nothing:
        _apply_beam(job, alms, limits, beam, pol)
    return (maps, job.result(alms)) if alm else maps


def smoothing(
    map_in: ArrayLike,
    fwhm: float = 0.0,
    sigma: float | None = None,
    beam_window: ArrayLike | None = None,
    pol: bool = True,
    iter: int = 3,
    lmax: int | None = None,
    mmax: int | None = None,
    use_weights: bool = False,
    use_pixel_weights: bool = False,
    datapath: str | None = None,
    verbose: bool = True,
    nest: bool = False,
) -> Array:
    """Convolves maps with a beam. `UNSEEN` pixels count as zero, and are `UNSEEN` in the result.

    Args:
        map_in: Real maps of shape `(npix,)` or `(n, npix)`.
        fwhm, sigma, beam_window: The beam, as for :func:`smoothalm`.
        pol, iter, lmax, mmax, use_weights, use_pixel_weights, datapath: As for :func:`map2alm`.
        verbose: Deprecated.
        nest: Whether the maps and the result are in NESTED order. `UNSEEN` pixels keep their places, unlike in healpy.

    Returns:
        Maps of the same shape. If any map had a mask, a result on the host is a NumPy masked array.
    """
    check_verbose(verbose)
    given, beam = read_array("map_in", map_in), read_beam(fwhm, sigma, beam_window)
    job, analysis = Job(given.arrays), Analysis(lmax, mmax, iter, pol, use_weights, use_pixel_weights, datapath)
    plan = analysis.plan(job, given, ordering="nested" if nest else "ring")
    values = load_maps(job, given)
    if beam.is_complex:  # A transform's own factors are real.
        alms = analysis.forward(job, plan, values)
        _apply_beam(job, alms, Limits(plan.lmax, plan.mmax), beam, pol)
    else:
        alms = analysis.forward(job, plan, values, beam.l_factors(plan.lmax, plan.spin != 0))
    mask = job.space.empty(given.shape, BYTE) if given.is_masked and job.home is NUMPY else None
    maps = job.result(plan.mark_unseen(values, plan.inverse(alms), mask=mask))
    return maps if mask is None else np.ma.masked_array(maps, job.result(mask).view(bool), fill_value=UNSEEN)
