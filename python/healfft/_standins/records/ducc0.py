"""ducc0. Its functions are compiled, so a call that is passed on gets no help from healfft."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..._adapters.calls import Call
from ...ducc import misc, sht
from ..record import NEVER, Gain, refuse_if, require_real, same_names

_CORES = len(os.sched_getaffinity(0))
_POINTS_FOR_A_THREAD = 2**20


def _check(call: Call) -> None:
    for name in ("alm", "map", "leg", "out", "deflect", "res", "values", "gamma"):
        refuse_if(not isinstance(call.get(name), np.ndarray | None), f"{name} is not a NumPy array")
    if (theta := call.get("theta")) is not None and np.ndim(theta):
        refuse_if(abs(np.asarray(theta, float) - np.pi / 2).max() > np.pi / 2 + 1e-14, "a ring lies beyond a pole")


def _prepare_points(call: Call) -> None:
    """healfft moves a theta that is just past a pole onto it, and ducc0 goes on over it."""
    _check(call)
    refuse_if(getattr(call["loc"], "dtype", None) != np.float64 or call["loc"].ndim != 2, "loc is not rows of doubles")
    bits = np.asarray(call["loc"])[:, :1].view(np.uint64)  # They have the order of the angles, with negative ones last.
    with ThreadPoolExecutor() as pool:
        parts = np.array_split(bits, len(bits) // _POINTS_FOR_A_THREAD + 1)
        largest = max((pool.map if len(parts) > 1 else map)(np.max, parts))
    refuse_if(largest > np.float64(np.pi).view(np.uint64), "a point lies beyond a pole")


def _prepare_rotation(call: Call) -> None:
    _check(call)
    require_real(call["alm"][..., : call["lmax"] + 1])


def _ring_modes(call: Call) -> float:
    """Few rings, or few orders, leave healfft too little to gain on."""
    listed = call["theta"] if "theta" in call else call["phi0"]
    rings = len(listed) if hasattr(listed, "__len__") else call.get("ntheta") or call["map"].shape[1]
    if (orders := call.get("mstart")) is not None:
        return rings * len(orders)
    mmax = call.get("lmax") if call.get("mmax") is None else call["mmax"]
    return float(rings * (call["leg"].shape[-1] if mmax is None else mmax + 1))


def _modes_of_the_batch(call: Call) -> float:
    given = call["map"] if call["alm"] is None else call["alm"]
    return _ring_modes(call) * (len(given) if given.ndim == 3 else 1)


def _resampled_modes(call: Call) -> float:
    """The CPU back end gains only by summing at fewer latitudes than there are rings, as on HEALPix."""
    return _ring_modes(call) if len(call["theta"]) > 1.3 * call["lmax"] else 0


def _coefficients_and_points(call: Call) -> float:
    return float(call["lmax"] ** 2 / 2 + len(call.get("loc", ())))


def _terms_of_an_element(call: Call) -> float:
    """Of a coupling matrix, on average. A short spectrum leaves ducc0 only a band to sum."""
    (short, long), degrees = sorted(np.shape(call["res"])[1:]), np.shape(call["spec"])[1]
    return float(min(degrees, short) * min(degrees, long) / max(long, 1))


def _check_coupling(call: Call) -> None:
    refuse_if(not all(isinstance(call[name], np.ndarray) for name in ("spec", "res")), "an array is not NumPy's")
    refuse_if(not np.isfinite(call["spec"]).all(), "spec is not finite")


def _prepare_deflection(call: Call) -> None:
    _check(call)
    phi0, nphi = np.asarray(call["phi0"]), np.asarray(call["nphi"])
    refuse_if(((phi0 < 0) | (phi0 * nphi >= 2 * np.pi)).any(), "ducc0 does not wrap a ring that passes phi = 0")


def _on_a_gpu(size: Callable[[Call], float], for_each_thread: float, most_threads: float = NEVER) -> Gain:
    """ducc0 gets quicker with its threads. Where copies are all of healfft's time, enough of them win at any size."""

    def share(call: Call) -> float:
        threads = call["nthreads"] or _CORES
        return float(size(call) / threads) if threads <= most_threads else 0

    return Gain(share, NEVER, for_each_thread)


_in_sht = functools.partial(same_names, "ducc0.sht", sht, prepare=_check, also_in=("ducc0.sht.experimental",))
_LISTED = Gain(_resampled_modes, on_cpu=4e6, on_gpu=3e4, size_on_gpu=_on_a_gpu(_modes_of_the_batch, 3e4).size)
_TRANSFORM = _on_a_gpu(_ring_modes, 3e4)
_DEFLECTION = _on_a_gpu(lambda call: len(call["deflect"]), 1.9e5)
_LENSING_ROTATION = _on_a_gpu(lambda call: call["values"].size, 3e6, most_threads=2)
_AT_POINTS = Gain(_coefficients_and_points, on_cpu=NEVER, on_gpu=1e5)
_COUPLING = Gain(_terms_of_an_element, on_cpu=400, on_gpu=400)
_MATRICES = "coupling_matrix_rect coupling_matrix_rect_new"

REPLACEMENTS = [
    *_in_sht("synthesis adjoint_synthesis synthesis_deriv1", _LISTED),
    *_in_sht("synthesis_2d adjoint_synthesis_2d synthesis_2d_deriv1 analysis_2d adjoint_analysis_2d", _TRANSFORM),
    *_in_sht("alm2leg alm2leg_deriv1 leg2alm", _on_a_gpu(_ring_modes, 4e5)),
    *_in_sht("map2leg leg2map", _on_a_gpu(_ring_modes, 1.2e5, most_threads=4)),
    *_in_sht("synthesis_general adjoint_synthesis_general", _AT_POINTS, prepare=_prepare_points),
    *_in_sht("rotate_alm", _AT_POINTS, prepare=_prepare_rotation),
    *_in_sht("pseudo_analysis", _TRANSFORM, differs_in="solvers"),
    *_in_sht("pseudo_analysis_general", _AT_POINTS, prepare=_prepare_points, differs_in="solvers"),
    *_in_sht("get_gridweights", Gain(lambda call: call["ntheta"], 1000, 1000)),
    *same_names("ducc0.misc", misc, "get_deflected_angles", _DEFLECTION, _prepare_deflection),
    *same_names("ducc0.misc", misc, "lensing_rotate", _LENSING_ROTATION, _check),
    *same_names("ducc0.misc.experimental", misc.experimental, _MATRICES, _COUPLING, _check_coupling),
]
