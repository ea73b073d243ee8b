"""The functions on Gauss-Legendre and equiangular grids, whose maps are (components, ntheta, nphi)."""

import functools
from typing import Any, cast

import numpy as np

from .._adapters.calls import Call
from .._arrays.spaces import Array
from .._constants import Quadrature
from .._core.grid import EquiangularKind, Grid
from .._core.spec import FORWARD, FORWARD_ADJOINT, INVERSE, INVERSE_ADJOINT
from ._arguments import ArgumentError, Reals, one_of, optional_size, real, reals, size, with_arguments_of, within_limits
from ._arrays import adopt, exactly
from ._coefficients import Coefficients
from ._operands import NO_BATCH, Operands
from ._rings import read_ringfactor

__all__ = [
    "adjoint_analysis_2d",
    "adjoint_synthesis_2d",
    "analysis_2d",
    "get_gridweights",
    "synthesis_2d",
    "synthesis_2d_deriv1",
]

# Analysis is exact from a lmax + b rings.
_RINGS_FOR_ANALYSIS = {
    "CC": (1, 2),
    "F1": (1, 1),
    "MW": (1, 1),
    "MWflip": (1, 1),
    "GL": (1, 1),
    "DH": (2, 2),
    "F2": (2, 1),
}
# However many rings there are, which shows in the analysis of a map that is not band-limited.
_ALWAYS_INTERPOLATED = ("F1", "MW", "MWflip")


@functools.lru_cache(maxsize=16)
def _grid(geometry: str, ntheta: int, nphi: int, phi0: float, quadrature: Quadrature, weights: bytes | None) -> Grid:
    own = reals(weights) if weights else None
    with within_limits():
        if geometry == "GL":
            return Grid.gauss_legendre(ntheta, nphi, phi0=phi0, weights=own)
        kind = cast(EquiangularKind, geometry)
        return Grid.equiangular(kind, ntheta, nphi, phi0=phi0, weights=own, quadrature=quadrature)


def _map_shape(map: Any, ntheta: Any, nphi: Any) -> tuple[int, int]:
    sizes = [optional_size("ntheta", ntheta), optional_size("nphi", nphi)]
    if map is not None:
        shape = tuple(map.shape if hasattr(map, "shape") else adopt("map", map)[0].shape)
        if len(shape) != 3:
            raise ArgumentError(f"map has shape {shape}, but must have 3 axes")
        if any(given not in (None, own) for given, own in zip(sizes, shape[1:], strict=True)):
            raise ArgumentError(f"map has shape {shape}, but ntheta = {ntheta} and nphi = {nphi}")
        sizes = list(shape[1:])
    rings, length = sizes
    if not rings or not length:
        raise ArgumentError(f"ntheta = {rings} and nphi = {length}, but both must be 1 or more, or come from `map`")
    return rings, length


def _transform(call: Call, operator: int) -> Array:
    coefficients = Coefficients(call)
    geometry, phi0 = one_of("geometry", call["geometry"], tuple(_RINGS_FOR_ANALYSIS)), real("phi0", call["phi0"])
    ntheta, nphi = _map_shape(call["map"], call["ntheta"], call["nphi"])
    factors, (slope, least) = read_ringfactor(call["ringfactor"], ntheta), _RINGS_FOR_ANALYSIS[geometry]
    needed = slope * coefficients.lmax + least
    is_analysis = operator in (FORWARD, FORWARD_ADJOINT)
    if is_analysis and ntheta < needed:
        raise ArgumentError(f"analysis up to lmax = {coefficients.lmax} needs {needed} {geometry} rings, not {ntheta}")
    if factors and not is_analysis:  # As the grid's weights, they cost nothing.
        grid = _grid(geometry, ntheta, nphi, phi0, "weights", factors)
        operator, factors = FORWARD_ADJOINT if operator == INVERSE else FORWARD, None
    else:  # Synthesis shares the plan of analysis.
        interpolates = geometry in _ALWAYS_INTERPOLATED and ntheta >= needed
        grid = _grid(geometry, ntheta, nphi, phi0, "interpolated" if interpolates else "auto", None)
    maps = exactly("map", float, coefficients.map_components, ntheta, nphi)
    with Operands(call, coefficients.form, maps, NO_BATCH, operator) as operands:
        pixel_factors = operands.for_each_pixel(reals(factors), grid.nphi).reshape(grid.shape) if factors else None
        if is_analysis and nphi <= 2 * coefficients.mmax:  # ducc0 lets the orders alias.
            coefficients.for_plan["unchecked_analysis"] = True
        return operands.transform(grid, coefficients, pixel_factors=pixel_factors)


def synthesis_2d(
    *,
    alm: Array,
    spin: int,
    lmax: int,
    geometry: str,
    ntheta: int | None = None,
    nphi: int | None = None,
    mmax: int | None = None,
    nthreads: int = 1,
    map: Array = None,
    mode: str = "STANDARD",
    phi0: float = 0.0,
    ringfactor: Array = None,
    mstart: Array = None,
    lstride: int = 1,
) -> Array:
    """Synthesis on a Gauss-Legendre or equiangular grid.

    Args:
        alm: Complex coefficients of shape `(components, nalm)`, as for :func:`synthesis` but with no batch.
        geometry: `"GL"`, `"CC"`, `"F1"`, `"F2"`, `"MW"`, `"MWflip"` or `"DH"`. :doc:`/grids` describes them.
        ntheta, nphi: The number of rings, and of pixels on each. They may be left out if `map` is given.
        phi0: The longitude of the first pixel of each ring, as one number in radians.
        ringfactor: A real factor for each ring, of shape `(ntheta,)`. New values make a new plan.
        map: An array for the result.
        lmax, mmax, mstart, lstride, spin, mode, nthreads: As for :func:`synthesis`.

    Returns:
        Real maps of shape `(1, ntheta, nphi)` at spin 0, and `(2, ntheta, nphi)` otherwise.
    """
    return _transform(locals(), INVERSE)


@with_arguments_of(synthesis_2d, spin=1, mode="DERIV1")
def synthesis_2d_deriv1(call: Call) -> Array:
    """Computes the gradient of a scalar field f, on a Gauss-Legendre or equiangular grid.

    Args:
        alm: The coefficients of f, of shape `(1, nalm)`.
        geometry, ntheta, nphi, phi0, ringfactor, map: As for :func:`synthesis_2d`.
        lmax, mmax, mstart, lstride, nthreads: As for :func:`synthesis`.

    Returns:
        The maps df/dθ and df/dφ / sin θ, of shape `(2, ntheta, nphi)`.
    """
    return _transform(call, INVERSE)


@with_arguments_of(synthesis_2d, swapping=("alm", "map"), ntheta=None, nphi=None)
def adjoint_synthesis_2d(call: Call) -> Array:
    """The adjoint of :func:`synthesis_2d`.

    Args:
        map: Real maps, in the shape that :func:`synthesis_2d` returns.
        alm: An array for the result.
        geometry, phi0, ringfactor: As for :func:`synthesis_2d`.
        lmax, mmax, mstart, lstride, spin, mode, nthreads: As for :func:`synthesis`.

    Returns:
        Coefficients of shape `(components, nalm)`.
    """
    return _transform(call, INVERSE_ADJOINT)


@with_arguments_of(synthesis_2d, swapping=("alm", "map"), ntheta=None, nphi=None, mode="STANDARD")
def analysis_2d(call: Call) -> Array:
    """Analysis on a Gauss-Legendre or equiangular grid. It undoes :func:`synthesis_2d` if `nphi > 2 * mmax`.

    With fewer pixels on a ring, the orders alias, as in ducc0.

    Args:
        map: Real maps, in the shape that :func:`synthesis_2d` returns.
        alm: An array for the result.
        geometry, phi0: As for :func:`synthesis_2d`.
        ringfactor: A real factor for each ring of `map`, of shape `(ntheta,)`. Each call expands it to all pixels.
        lmax, mmax, mstart, lstride, spin, nthreads: As for :func:`synthesis`.

    Returns:
        Coefficients of shape `(components, nalm)`.

    Raises:
        RuntimeError: There are too few rings. GL, F1, MW and MWflip need `lmax + 1`, CC needs `lmax + 2`, F2 needs
            `2 * lmax + 1`, and DH needs `2 * lmax + 2`.
    """
    return _transform(call, FORWARD)


@with_arguments_of(synthesis_2d, mode="STANDARD")
def adjoint_analysis_2d(call: Call) -> Array:
    """The adjoint of :func:`analysis_2d`. It needs as many rings.

    Args:
        alm, geometry, ntheta, nphi, phi0, map: As for :func:`synthesis_2d`.
        ringfactor: As for :func:`analysis_2d`.
        lmax, mmax, mstart, lstride, spin, nthreads: As for :func:`synthesis`.

    Returns:
        Real maps, in the shape that :func:`synthesis_2d` returns.
    """
    return _transform(call, FORWARD_ADJOINT)


def get_gridweights(geometry: str, ntheta: int) -> Reals:
    """Computes the quadrature weight of each whole ring of a grid. Unlike ducc0's, it also takes MW and MWflip.

    Args:
        geometry, ntheta: As for :func:`synthesis_2d`.

    Returns:
        A NumPy array of float64 with shape `(ntheta,)`, whose sum is 4π.

    Example:
        >>> from healfft.ducc import sht
        >>> (sht.get_gridweights("CC", 3) / (4 * np.pi) * 6).round(12)
        array([1., 4., 1.])
    """
    geometry, ntheta = one_of("geometry", geometry, tuple(_RINGS_FOR_ANALYSIS)), size("ntheta", ntheta)
    if ntheta < (least := _RINGS_FOR_ANALYSIS[geometry][1]):
        raise ArgumentError(f"ntheta = {ntheta}, but the weights of {geometry} need {least} or more rings")
    return np.array(_grid(geometry, ntheta, 1, 0.0, "weights", None).weights)
