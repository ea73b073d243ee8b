"""healpy. Where its result has a quirk that healfft.healpy lacks, the call is passed on.

Little is lost by that where healpy's function is made of others, as smoothing is: those are still served.
"""

import functools
import importlib
import itertools
import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from ... import healpy as ours
from ..._adapters.calls import Call
from ..._arrays.masks import split_mask
from ..._constants import UNSEEN
from ..._cuda.devices import backend_available
from ...healpy._arguments import limits_of, nside_of
from ...healpy._arrays import read_array
from ...healpy._delegation import SERVED, SMALLEST_SERVED
from ...healpy._tables import find_pixel_weights
from ..record import Gain, Replacement, length, refuse_if

_ARRAYS = ("maps", "map1", "map2", "map_in", "alm", "alms", "alms1", "alms2", "fl", "beam_window", "matrix")
_ROUNDING = 1e-13


def _rows(values: Any) -> Any:
    return values if isinstance(values, list | tuple) else [values]


def _is_filled_with_unseen(maps: Any) -> bool:
    """healpy reads a masked pixel as its fill_value, and only if all the maps have one."""
    return all(np.ma.isMaskedArray(each) and abs(each.fill_value / UNSEEN - 1) < 1e-7 for each in _rows(maps))


def _check(call: Call, filled: tuple[str, ...] = ()) -> None:
    """For every function. healpy fills the masks of the arguments in `filled`, and ignores all others."""
    call.pop("verbose", None)  # Its warning has another class than healpy's, which a program may have made an error.
    for name, value in call.items():
        if name in _ARRAYS and not (name in filled and _is_filled_with_unseen(value)):
            refuse_if(split_mask(value)[1] is not None, f"{name} has a mask that healpy does not read as UNSEEN")
            refuse_if(any(getattr(row, "dtype", None) == "O" for row in _rows(value)), f"{name} holds objects")
        elif name in ("fwhm", "sigma", "gal_cut"):
            refuse_if(not isinstance(value, int | float | None), f"healpy computes in the type of {name}")
        elif name in ("lmax", "mmax", "lmax_out", "mmax_out"):
            refuse_if(value is not None and value < 0, f"{name} is negative")


def _require_writable(sets: Any) -> None:
    """healpy copies some other arrays and writes to others, and applies a filter twice to one that is listed twice."""
    is_plain = all(type(each) is np.ndarray and each.dtype == complex and each.flags.carray for each in _rows(sets))
    refuse_if(not is_plain, "it writes in place, but not to plain complex128 arrays")
    refuse_if(any(itertools.starmap(np.may_share_memory, itertools.combinations(_rows(sets), 2))), "two sets overlap")


def _prepare_analysis(call: Call) -> None:
    name = next(name for name in _ARRAYS if name in call)
    _check(call, filled=(name, "map2"))
    if call["datapath"] is not None:
        return
    if call["use_weights"]:  # healpy's tables, whose last digits differ from the weights that healfft computes
        call["datapath"] = importlib.import_module("healpy.sphtfunc").DATAPATH
    elif call["use_pixel_weights"]:
        try:
            find_pixel_weights(nside_of(read_array(name, call[name])), None)
        except RuntimeError as error:
            logging.getLogger("healpy").warning("%s. Going on without pixel weights.", error)
            call["use_pixel_weights"] = False


def _prepare_smoothing(call: Call) -> None:
    maps = read_array("map_in", call["map_in"])
    refuse_if(call["mmax"] not in (None, call["lmax"]), "healpy drops mmax in some steps")
    if call["nest"]:
        has_unseen = maps.is_masked or not all(float(array.min()) > UNSEEN / 2 for array in maps.arrays)
        refuse_if(has_unseen, "healpy moves the UNSEEN pixels of a NESTED map")
    _prepare_analysis(call)


def _prepare_synthesis(call: Call) -> None:
    _check(call)
    sets = read_array("alms", call["alm" if "alm" in call else "alms"])
    refuse_if(not all(array.dtype.isnative for array in sets.arrays), "healpy may misread the byte order")
    refuse_if("spin" in call and call["mmax"] == 0, "healpy reads mmax = 0 as lmax")


def _prepare_alm2map(call: Call) -> None:
    _prepare_synthesis(call)
    if call["pixwin"] or call["fwhm"] or call["sigma"]:
        limits = limits_of(read_array("alms", call["alms"]), call["lmax"], call["mmax"])
        refuse_if(limits.mmax < limits.lmax, "healpy applies a window as if mmax were lmax")
        if call["inplace"]:
            _require_writable(call["alms"])


@functools.wraps(ours.alm2map)
def _alm2map(**call: Any) -> Any:
    """healpy applies the pixel window to what its smoothalm returns, which for an array of two axes is a copy."""
    alms, has_beam = call["alms"], call["fwhm"] if call["sigma"] is None else call["sigma"]
    if not (call["inplace"] and has_beam and type(alms) is np.ndarray and alms.ndim == 2):
        return ours.alm2map(**call)
    maps = ours.alm2map(**call | {"inplace": False})
    ours.smoothalm(alms, call["fwhm"], call["sigma"], pol=call["pol"])
    return maps


def _prepare_filter(call: Call) -> None:
    _check(call)
    if call["inplace"]:
        _require_writable(sets := call["alm" if "alm" in call else "alms"])
        refuse_if(getattr(sets, "ndim", 1) == 2, "healpy also returns a copy of an array of two axes")


def _prepare_resize(call: Call) -> None:
    _check(call)
    dtypes = {array.dtype for array in read_array("alm", call["alm"]).arrays}
    refuse_if(dtypes not in ({np.dtype(char)} for char in "DFdf"), "healpy keeps the type of alm")


def _prepare_rotation(call: Call) -> None:
    _check(call)
    _require_writable(call["alm"])
    sets = read_array("alm", call["alm"])
    zero_order = np.array([row.data[: limits_of(sets, call["lmax"], call["mmax"]).lmax + 1] for row in sets.rows()])
    refuse_if((abs(zero_order.imag) > _ROUNDING * abs(zero_order.real)).any(), "alm is not real at m = 0")
    if call["matrix"] is not None:
        matrix = np.asarray(call["matrix"], float)
        refuse_if(abs(matrix @ matrix.T - np.eye(3)).max() > _ROUNDING, "matrix is not a rotation to the last digits")


def _require_cpu(_: Call) -> None:
    refuse_if(not backend_available("cpu"), "only the CPU back end rounds as healpy does")


def _size_of(name: str) -> Callable[[Call], float]:
    return lambda call: length(call[name])


def _pixels(call: Call) -> float:
    return float(12 * call["nside"] ** 2)


def _transform(size: Callable[[Call], float]) -> Gain:
    return Gain(size, on_cpu=12 * 256**2, on_gpu=12 * 128**2)


def _one_pass(name: str) -> Gain:
    """These run on the CPU in any case."""
    return Gain(_size_of(name), on_cpu=3e5, on_gpu=3e5)


REPLACEMENTS = [
    Replacement("healpy.map2alm", ours.map2alm, _transform(_size_of("maps")), _prepare_analysis),
    Replacement("healpy.anafast", ours.anafast, _transform(_size_of("map1")), _prepare_analysis),
    Replacement("healpy.smoothing", ours.smoothing, _transform(_size_of("map_in")), _prepare_smoothing),
    Replacement("healpy.map2alm_spin", ours.map2alm_spin, _transform(_size_of("maps")), _check),
    Replacement("healpy.map2alm_lsq", ours.map2alm_lsq, _transform(_size_of("maps")), differs_in="solvers"),
    Replacement("healpy.alm2map", _alm2map, _transform(_pixels), _prepare_alm2map),
    Replacement("healpy.alm2map_spin", ours.alm2map_spin, _transform(_pixels), _prepare_synthesis),
    Replacement("healpy.alm2map_der1", ours.alm2map_der1, _transform(_pixels), _prepare_synthesis),
    # At every size, so that a seed gives one kind of sky.
    Replacement("healpy.synalm", ours.synalm, differs_in="draws"),
    Replacement("healpy.synfast", ours.synfast, differs_in="draws"),
    Replacement("healpy.alm2cl", ours.alm2cl, _one_pass("alms1"), _check),
    Replacement("healpy.almxfl", ours.almxfl, _one_pass("alm"), _prepare_filter),
    Replacement("healpy.smoothalm", ours.smoothalm, _one_pass("alms"), _prepare_filter),
    Replacement("healpy.resize_alm", ours.resize_alm, _one_pass("alm"), _prepare_resize),
    Replacement("healpy.rotate_alm", ours.rotate_alm, Gain(_size_of("alm"), 1e5, 3e4), _prepare_rotation),
    Replacement("healpy.gauss_beam", ours.gauss_beam, Gain(lambda call: call["lmax"], 4096, 4096), _check),
    Replacement("healpy.pixwin", ours.pixwin, prepare=_check),
    *(
        Replacement(
            f"healpy.{name}",
            function,
            Gain(size, SMALLEST_SERVED, SMALLEST_SERVED),
            _require_cpu if name in ("ang2pix", "vec2pix", "pix2vec") else None,
        )
        for name, (function, size) in SERVED.items()
    ),
]
