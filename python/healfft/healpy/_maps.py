"""healpy's functions from maps to maps, and its fits."""

import logging
import math
from typing import Any

import numpy as np

from .. import _constants as c
from .. import _native
from .._adapters.calls import Call, elements, type_name
from .._adapters.job import Job
from .._arrays.item import BYTE, DOUBLE
from .._arrays.spaces import NUMPY, Array, is_narrow
from .._core.plan import Plan
from .._core.spec import choice
from ._arguments import check_verbose, nside_of, real
from ._arrays import read_array, rows_of
from ._delegation import is_plain_array, largest, needs_healpy, served_nside, shared_with_healpy

__all__ = ["fit_dipole", "fit_monopole", "remove_dipole", "remove_monopole", "reorder", "ud_grade"]

_FLOATS = ("float32", "float64")


class _Maps:
    """One map or several, of one of these types, as a job has loaded them. Masked pixels take the fill_value."""

    def __init__(self, name: str, values: Any, types: tuple[str, ...] = _FLOATS, in_double: bool = False) -> None:
        self.given, self.is_masked = read_array(name, values), type(values) is np.ma.MaskedArray
        is_plain = self.is_masked or all(is_plain_array(part.owner) for part in self.given.parts)
        needs_healpy(not is_plain, f"{name} as a {type(self.given.parts[0].owner).__name__}")
        self.type_name, *others = set(map(type_name, self.given.arrays))
        needs_healpy(others or self.type_name not in types, f"{name} of type {', '.join([self.type_name, *others])}")
        self.nside, self.kind = served_nside(nside_of(self.given)), complex if "complex" in self.type_name else float
        is_single = not in_double and all(map(is_narrow, self.given.arrays))
        self.job = Job(self.given.arrays, precision=c.F32 if is_single else c.F64)
        self._fill = values.fill_value if self.is_masked else 0
        needs_healpy(np.iscomplexobj(self._fill), "a masked complex map")

    def load(self) -> Array:
        return self.given.load(self.job, self.kind, float(self._fill))

    def plan(self, nside: int | None = None, lmax: int = 0, **options: Any) -> Plan:
        options |= {"field": "complex" if self.kind is complex else "real", "transform": "none"}
        return self.job.plan(nside or self.nside, lmax, 0, **options)

    def result(self, plan: Plan, maps: Array, dtype: Any = None, masked: bool = False) -> Array:
        """With `masked`, and in host memory, as a masked array that hides UNSEEN."""
        if dtype is None or dtype == self.job.dtype(self.kind):
            result = self.job.result(maps)
        else:
            result = self.job.home.empty(tuple(maps.shape), np.dtype(dtype))
            self.job.store(maps, result)
        if not masked or self.job.home is not NUMPY:
            return result
        mask = self.job.empty(maps.shape, BYTE)
        plan.mark_unseen(maps, self.job.empty(maps.shape, float), mask=mask)
        return np.ma.masked_array(result, self.job.result(mask).view(bool), fill_value=c.UNSEEN).shrink_mask()


def _ordering(name: str, value: Any) -> c.Ordering:
    start = str(value).upper()[:4]
    needs_healpy(start not in ("RING", "NEST"), f"{name} = {value!r}")
    return "ring" if start == "RING" else "nested"


@shared_with_healpy(largest("map_in"))
def reorder(map_in: Any, inp: Any = None, out: Any = None, r2n: Any = None, n2r: Any = None) -> Array:
    """Converts maps between RING and NESTED order.

    healpy gets a call whose two orders are the same, or whose maps are 64-bit integers or masked integers.

    Args:
        map_in: Maps of shape `(npix,)` or `(n, npix)`. They may be real or complex, and on the host integer or boolean.
        inp, out: The orders of the input and of the result, each `"RING"` or `"NESTED"`.
        r2n, n2r: Short for RING to NESTED, and for NESTED to RING. They take precedence over `inp` and `out`.

    Returns:
        Maps of the same shape and type. A masked array stays one.
    """
    inp, out = ("NEST", "RING") if n2r else ("RING", "NEST") if r2n else (inp, out)
    source, to = _ordering("inp", inp), _ordering("out", out)
    needs_healpy(source == to, "a reorder to the same order")
    # The library moves floats, and a double holds these integers exactly.
    integers = ("bool", "int8", "uint8", "int16", "uint16", "int32", "uint32")
    maps = _Maps("map_in", map_in, (*_FLOATS, "complex64", "complex128", *integers))
    is_integer = maps.type_name in integers
    needs_healpy(is_integer and (maps.is_masked or maps.job.home is not NUMPY), "this map of integers")
    moved = maps.result(plan := maps.plan(), plan.reorder(maps.load(), to, source=source), masked=maps.is_masked)
    return moved.astype(maps.type_name) if is_integer else moved


def _pixels_in_or_out(call: Call) -> float:
    nside = call.get("nside_out")
    return max(elements(call.get("map_in")), 12 * int(nside) ** 2 if isinstance(nside, int | np.integer) else 0)


@shared_with_healpy(_pixels_in_or_out)
def ud_grade(
    map_in: Any,
    nside_out: int,
    pess: bool = False,
    order_in: str = "RING",
    order_out: str | None = None,
    power: float | None = None,
    dtype: Any = None,
) -> Array:
    """Changes the resolution of maps. Both nsides must be powers of two.

    A finer pixel copies the pixel that covers it. A coarser pixel is the mean of those in it that are not `UNSEEN`.
    healpy gets a call whose maps or `dtype` are not float32 or float64.

    Args:
        map_in: Real maps of shape `(npix,)` or `(n, npix)`.
        nside_out: The new resolution.
        pess: If true, one `UNSEEN` pixel makes the coarser pixel `UNSEEN`.
        order_in, order_out: `"RING"` or `"NESTED"`. `order_out` defaults to `order_in`.
        power: The result is multiplied by `(nside_out / nside)**power`. So -2 keeps the sum of a map.
        dtype: The type of the result. It defaults to that of the maps.

    Returns:
        Maps with `12 * nside_out**2` pixels. A masked array stays one.

    Example:
        >>> import healfft.healpy as hp
        >>> hp.ud_grade(np.arange(48.0), 1, order_in="NESTED")[:3]
        array([1.5, 5.5, 9.5])
    """
    wanted = None if dtype is None else np.dtype(dtype)
    needs_healpy(wanted is not None and wanted.name not in _FLOATS, f"dtype = {wanted}")
    maps, nside = _Maps("map_in", map_in, in_double=wanted is not None and wanted == DOUBLE), served_nside(nside_out)
    if (nside & nside - 1) or (maps.nside & maps.nside - 1):
        raise ValueError(f"ud_grade needs powers of two, but nside is {maps.nside} and nside_out is {nside}")
    source = _ordering("order_in", order_in)
    plan = maps.plan(nside, ordering=source if order_out is None else _ordering("order_out", order_out))
    missing = "none" if nside >= maps.nside else "spreads" if pess else "skipped"
    method = choice("missing", missing), real("power", power or 0)
    out = maps.job.empty(maps.given.shape[:-1] + plan.forward_in_shape, float)
    session = maps.job.session(plan, maps.given.shape[:-1])
    session.run(_native.resize_map, maps.nside, choice("ordering", source), *method, maps.load(), out)
    return maps.result(plan, out, wanted, maps.is_masked)


class _Fit:
    """Of a monopole, or with degree 1 of a dipole too. With `removes`, `rest` is what it leaves of the map."""

    def __init__(self, m: Any, degree: int, nest: bool, bad: Any, gal_cut: Any, removes: bool = False) -> None:
        self.maps = maps = _Maps("m", m)
        needs_healpy(not maps.given.lonely or not isinstance(bad, int | float | np.floating), "this form of m or bad")
        self.plan = maps.plan(ordering="nested" if nest else "ring")
        session, fit = maps.job.session(self.plan), maps.job.empty((4,), DOUBLE)
        session.set_workspace(None, _native.dipole_workspace_size)
        compared = float(np.result_type(maps.type_name, bad).type(bad))  # as NumPy rounds it for a map of floats
        choices = degree, max(real("gal_cut", gal_cut), 0) * math.pi / 180, compared
        if removes:
            self.rest = maps.job.empty(maps.given.shape, float)
            session.run(_native.remove_dipole, *choices, maps.load(), self.rest, fit)
        else:
            session.run(_native.fit_dipole, *choices, maps.load(), fit)
        fit = maps.job.result(fit)
        self.monopole, self.dipole = fit[0], fit[1:]
        if maps.job.home is NUMPY:
            needs_healpy(np.isnan(fit).any(), "a fit that too few pixels determine")
            if degree == 0:  # healpy adds the map's own sums to a Python float.
                self.monopole = type(0.0 + np.dtype(maps.type_name).type())(self.monopole)
        if removes:
            logging.getLogger("healpy").info("removed the monopole %s and the dipole %s", self.monopole, self.dipole)


def _remove(m: Any, degree: int, nest: bool, bad: Any, gal_cut: Any, copy: Any, verbose: bool) -> tuple[Any, ...]:
    """The rest of the map, the monopole and the dipole."""
    is_unusual = type(m) is np.ma.MaskedArray or (isinstance(m, np.ndarray) and not m.flags.writeable)
    needs_healpy(copy is not True and (copy is not False or is_unusual), f"copy = {copy!r} with this map")
    fit = _Fit(m, degree, nest, bad, gal_cut, removes=True)
    check_verbose(verbose)
    maps, masked = fit.maps, degree == 1 or fit.maps.is_masked
    if copy is False:
        maps.job.store(fit.rest, m)
    own = maps.given.arrays[0].dtype if maps.job.home is NUMPY else None
    return maps.result(fit.plan, fit.rest, own, masked) if copy or masked else m, fit.monopole, fit.dipole


@shared_with_healpy(largest("m"))
def fit_dipole(m: Any, nest: bool = False, bad: float = c.UNSEEN, gal_cut: float = 0) -> tuple[Any, Array]:
    """Fits a monopole and a dipole to a map, by least squares.

    healpy gets a call whose map is not float32 or float64, or has too few usable pixels to determine the fit. For a GPU
    array, such a fit is NaN.

    Args:
        m: A real map of shape `(npix,)`.
        nest: Whether it is in NESTED order.
        bad: Pixels with this value are left out, and so are those that are not finite.
        gal_cut: Pixels within this many degrees of the equator are left out.

    Returns:
        A tuple of the monopole and the dipole, which is a vector of shape `(3,)`.
    """
    fit = _Fit(m, 1, nest, bad, gal_cut)
    return fit.monopole, fit.dipole


@shared_with_healpy(largest("m"))
def fit_monopole(m: Any, nest: bool = False, bad: float = c.UNSEEN, gal_cut: float = 0) -> Any:
    """Computes the mean of a map, over the pixels that :func:`fit_dipole` uses. The same calls go to healpy.

    Args:
        m, nest, bad, gal_cut: As for :func:`fit_dipole`.

    Returns:
        The mean, as a scalar.
    """
    return _Fit(m, 0, nest, bad, gal_cut).monopole


@shared_with_healpy(largest("m"))
def remove_dipole(
    m: Any,
    nest: bool = False,
    bad: float = c.UNSEEN,
    gal_cut: float = 0,
    fitval: bool = False,
    copy: bool = True,
    verbose: bool = True,
) -> Any:
    """Subtracts what :func:`fit_dipole` finds from a map. Pixels that are `bad` or not finite stay as they are.

    Args:
        m, nest, bad, gal_cut: As for :func:`fit_dipole`. The cut applies only to the fit.
        fitval: Whether to return the fit too.
        copy: If false, the result is also written to `m`. With a masked or read-only map, such a call goes to healpy.
        verbose: Deprecated.

    Returns:
        The map, which on the host is a masked array that hides `UNSEEN`. With `fitval`, a tuple of the map, the
        monopole and the dipole.
    """
    removed = _remove(m, 1, nest, bad, gal_cut, copy, verbose)
    return removed if fitval else removed[0]


@shared_with_healpy(largest("m"))
def remove_monopole(
    m: Any,
    nest: bool = False,
    bad: float = c.UNSEEN,
    gal_cut: float = 0,
    fitval: bool = False,
    copy: bool = True,
    verbose: bool = True,
) -> Any:
    """Subtracts what :func:`fit_monopole` finds from a map.

    Args:
        m, nest, bad, gal_cut, fitval, copy, verbose: As for :func:`remove_dipole`.

    Returns:
        The map, which is a masked array only if `m` is one. With `fitval`, a tuple of the map and the monopole.
    """
    removed = _remove(m, 0, nest, bad, gal_cut, copy, verbose)
    return removed[:2] if fitval else removed[0]


@shared_with_healpy(largest("m"), owner="Rotator")
def rotate_map_pixel(self: Any, m: Any) -> Any:
    """Rotates maps by bilinear interpolation, as :func:`healfft.rotate_map` does. healpy gets a call with a masked map.

    Args:
        m: Real maps in RING order, of shape `(npix,)` or `(n, npix)`. Of two or more, the last two are Q and U.

    Returns:
        One map of float64, or a list of them if there are several.
    """
    maps = _Maps("m", m, (*_FLOATS, "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64"), True)
    needs_healpy(maps.is_masked, "a masked map")
    matrix = np.array(self.mat, DOUBLE, order="C")
    count, job = len(maps.given.rows()), maps.job
    out = job.empty((count, 12 * maps.nside**2), float)
    loaded = maps.load().reshape(tuple(out.shape))
    scalars, address = count if count == 1 else count - 2, NUMPY.address(matrix)
    if scalars:
        job.session(maps.plan(), (scalars,)).run(_native.rotate_map, address, loaded[:scalars], out[:scalars])
    if count > 1:
        job.session(maps.plan(lmax=2, spin=2)).run(_native.rotate_map, address, loaded[scalars:], out[scalars:])
    rotated = rows_of(job.result(out))
    return rotated[0] if count == 1 else rotated
