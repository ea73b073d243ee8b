"""Beams, windows and other functions of l, and applying them to coefficients."""

import math
from typing import Any, NamedTuple, cast

import numpy as np

from .._adapters.job import Job
from .._arrays.item import DOUBLE
from .._arrays.spaces import Array, is_complex
from ._arguments import Limits, real
from ._arrays import Values, is_plain, read_array
from ._tables import pixel_window

_FWHM_PER_SIGMA = math.sqrt(8 * math.log(2))


def padded(values: Values, size: int) -> Values:
    """A copy, cut to `size` or filled up with zeros."""
    if len(values) >= size:
        return values[:size].copy()
    result = np.zeros(size, values.dtype)
    result[: len(values)] = values
    return result


def read_filter(name: str, values: Any) -> Values:
    """A function of l, which is complex only if it has to be."""
    if is_plain(values, DOUBLE):
        return cast(Values, values)
    given = read_array(name, values)
    if not given.lonely:
        raise ValueError(f"{name} has shape {given.shape}, but must be one function of l")
    part = given.parts[0]
    if not is_complex(part.data):
        return part.on_host(name, float)
    factors = part.on_host(name, complex)
    return factors if factors.imag.any() else factors.real


def gaussian(fwhm: float, lmax: int, spin: int) -> Values:
    """exp((spin^2 - l (l + 1)) sigma^2 / 2)"""
    l, sigma = np.arange(lmax + 2.0), fwhm / _FWHM_PER_SIGMA
    exponents = l[:-1] * l[1:]
    if spin:
        exponents -= spin**2
    exponents *= -0.5 * sigma * sigma
    return np.exp(exponents, out=exponents)


class Beam(NamedTuple):
    """The product of whichever of these it has."""

    fwhm: float = 0
    window: Values | None = None
    pixels: Values | None = None  # the pixel window's rows for T and P

    @property
    def does_nothing(self) -> bool:
        return not self.fwhm and self.window is None and self.pixels is None

    @property
    def is_complex(self) -> bool:
        return self.window is not None and self.window.dtype.kind == "c"

    def row(self, lmax: int, spin: int) -> Values:
        factors = gaussian(self.fwhm, lmax, spin) if self.window is None else padded(self.window, lmax + 1)
        return factors if self.pixels is None else factors * padded(self.pixels[1 if spin else 0], lmax + 1)

    def l_factors(self, lmax: int, polarised: bool) -> Values | None:
        if self.does_nothing:
            return None
        return np.array([self.row(lmax, 0), *[self.row(lmax, 2)] * 2]) if polarised else self.row(lmax, 0)


def read_beam(fwhm: Any, sigma: Any, window: Any = None, pixels_of: int | None = None) -> Beam:
    """A window replaces sigma, and sigma replaces fwhm. `pixels_of` is the nside of a pixel window."""
    pixels = None if pixels_of is None else pixel_window(pixels_of)
    if window is not None:
        return Beam(0, read_filter("beam_window", window), pixels)
    if sigma is not None:
        return Beam(real("sigma", sigma) * _FWHM_PER_SIGMA, None, pixels)
    return Beam(0 if fwhm is None else real("fwhm", fwhm), None, pixels)


def filtered_zero_order(alm: Array, factors: Array) -> Array:
    """The products at m = 0, where healpy keeps the imaginary part that the library drops."""
    with np.errstate(all="ignore"):  # The other orders cannot raise either, and earlier sets may be written by now.
        return alm * factors


def apply_filter(job: Job, alm: Array, limits: Limits, factors: Values, out: Array) -> None:
    """To one set. `out` may be `alm`."""
    zero_order = filtered_zero_order(job.result(alm[: len(factors)]), job.home.take("fl", factors, factors.dtype))
    job.coefficient_plan(*limits).almxfl(alm, factors, out=out)
    out[: len(factors)] = zero_order
