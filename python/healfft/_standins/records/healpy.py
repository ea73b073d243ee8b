"""healpy. Where its result has a quirk that healfft.healpy lacks, the call is passed on.

Little is lost by that where healpy's function is made of others, as smoothing is: those are still served.
"""

import functools
import importlib
import itertools
import logging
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
from ..record import ROUNDING, Gain, Replacement, refuse_if, require_real, same_names

# A function's input comes before its other arguments of these names, such as the switch `alm` of anafast.
_ARRAYS = ("maps", "map1", "map2", "map_in", "alm", "alms", "alms1", "alms2", "fl", "beam_window", "matrix")


def _input_name(call: Call) -> str:
    return next(filter(call.__contains__, _ARRAYS), "")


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
    name = _input_name(call)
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
    sets = read_array("alms", call[_input_name(call)])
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
        _require_writable(sets := call[_input_name(call)])
        refuse_if(getattr(sets, "ndim", 1) == 2, "healpy also returns a copy of an array of two axes")


def _prepare_resize(call: Call) -> None:
    _check(call)
    dtypes = {array.dtype for array in read_array("alm", call["alm"]).arrays}
    refuse_if(dtypes not in ({np.dtype(char)} for char in "DFdf"), "healpy keeps the type of alm")


def _prepare_rotation(call: Call) -> None:
    _check(call)
    _require_writable(call["alm"])
    sets = read_array("alm", call["alm"])
    require_real(np.array([row.data[: limits_of(sets, call["lmax"], call["mmax"]).lmax + 1] for row in sets.rows()]))
    if call["matrix"] is not None:
        matrix = np.asarray(call["matrix"], float)
        refuse_if(abs(matrix @ matrix.T - np.eye(3)).max() > ROUNDING, "matrix is not a rotation to the last digits")


def _require_cpu(_: Call) -> None:
    refuse_if(not backend_available("cpu"), "only the CPU back end rounds as healpy does")


def _length(values: Any) -> int:
    """Of one row. It converts nothing."""
    if isinstance(values, list | tuple):
        return len(values) if np.isscalar(values[0]) else _length(values[0])
    return int(getattr(values, "shape", (0,))[-1])


def _input_length(call: Call) -> int:
    return _length(call[_input_name(call)])


_ANALYSIS = Gain(_input_length, on_cpu=12 * 256**2, on_gpu=12 * 128**2)
_SYNTHESIS = _ANALYSIS._replace(size=lambda call: float(12 * call["nside"] ** 2))
_ONE_PASS = Gain(_input_length, on_cpu=3e5, on_gpu=3e5)  # These run on the CPU in any case.
_in_healpy = functools.partial(same_names, "healpy", ours)

REPLACEMENTS = [
    *_in_healpy("map2alm anafast", _ANALYSIS, _prepare_analysis),
    *_in_healpy("smoothing", _ANALYSIS, _prepare_smoothing),
    *_in_healpy("map2alm_spin", _ANALYSIS, _check),
    *_in_healpy("map2alm_lsq", _ANALYSIS, differs_in="solvers"),
    Replacement("healpy.alm2map", _alm2map, _SYNTHESIS, _prepare_alm2map),
    *_in_healpy("alm2map_spin alm2map_der1", _SYNTHESIS, _prepare_synthesis),
    *_in_healpy("synalm synfast", differs_in="draws"),  # At every size, so that a seed gives one kind of sky.
    *_in_healpy("alm2cl", _ONE_PASS, _check),
    *_in_healpy("almxfl smoothalm", _ONE_PASS, _prepare_filter),
    *_in_healpy("resize_alm", _ONE_PASS, _prepare_resize),
    *_in_healpy("rotate_alm", Gain(_input_length, 1e5, 3e4), _prepare_rotation),
    *_in_healpy("gauss_beam", Gain(lambda call: call["lmax"], 4096, 4096), _check),
    *_in_healpy("pixwin", prepare=_check),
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
