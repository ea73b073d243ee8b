"""ducc0. Its functions are compiled, so a call that is passed on gets no help from healfft."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ...ducc import sht
from ..record import NEVER, Call, Gain, Replacement, elements, refuse_if

_ROUNDING = 1e-13
_POINTS_FOR_A_THREAD = 2**20


def _check(call: Call) -> None:
    for name in ("alm", "map", "leg", "out"):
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
    zero_order = call["alm"][..., : call["lmax"] + 1]
    refuse_if((abs(zero_order.imag) > _ROUNDING * abs(zero_order.real)).any(), "alm is not real at m = 0")


def _input(call: Call) -> float:
    return max(elements(call.get(name)) for name in ("alm", "map", "leg"))


def _in_sht(names: str, gain: Gain, prepare: Callable[[Call], None] = _check, **more: Any) -> list[Replacement]:
    more["also_in"] = ("ducc0.sht.experimental",)
    return [Replacement(f"ducc0.sht.{name}", getattr(sht, name), gain, prepare, **more) for name in names.split()]


_TRANSFORM = Gain(_input, 10**5, 10**4)
_AT_POINTS = Gain(_input, NEVER, 10**4)

REPLACEMENTS = [
    *_in_sht("synthesis adjoint_synthesis synthesis_deriv1", _TRANSFORM),
    *_in_sht("synthesis_2d adjoint_synthesis_2d synthesis_2d_deriv1 analysis_2d adjoint_analysis_2d", _TRANSFORM),
    *_in_sht("alm2leg alm2leg_deriv1 leg2alm map2leg leg2map", _TRANSFORM),
    *_in_sht("synthesis_general adjoint_synthesis_general", _AT_POINTS, _prepare_points),
    *_in_sht("rotate_alm", _AT_POINTS, _prepare_rotation),
    *_in_sht("pseudo_analysis", _TRANSFORM, differs_in="solvers"),
    *_in_sht("pseudo_analysis_general", _AT_POINTS, _prepare_points, differs_in="solvers"),
    *_in_sht("get_gridweights", Gain(lambda call: call["ntheta"], 10**3, 10**3)),
]
