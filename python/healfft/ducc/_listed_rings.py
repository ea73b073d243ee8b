"""Synthesis and its adjoint on rings that the caller lists."""

from .._arrays.spaces import Array
from .._core.spec import FORWARD, FORWARD_ADJOINT, INVERSE, INVERSE_ADJOINT
from ._arguments import real_bytes
from ._arrays import Form
from ._coefficients import Coefficients
from ._operands import OPTIONAL_BATCH, Operands
from ._rings import Rings, read_rings

__all__ = ["adjoint_synthesis", "synthesis", "synthesis_deriv1"]


def map_form(rings: Rings, coefficients: Coefficients) -> Form:
    return Form("map", float, (coefficients.map_components,), rings.layout)


def synthesis(
    *,
    alm: Array,
    theta: Array,
    lmax: int,
    mstart: Array = None,
    nphi: Array,
    phi0: Array,
    ringstart: Array,
    ringfactor: Array = None,
    spin: int,
    lstride: int = 1,
    pixstride: int = 1,
    nthreads: int = 1,
    map: Array = None,
    mmax: int | None = None,
    mode: str = "STANDARD",
    theta_interpol: bool = False,
) -> Array:
    """Maps ([batch,] components, pixels) from coefficients ([batch,] components, a_lm), each ring times its factor."""
    coefficients = Coefficients(lmax, mmax, mstart, lstride, spin, mode)
    rings = read_rings(real_bytes("theta", theta), nphi, phi0, ringstart, pixstride, ringfactor)
    with Operands(coefficients.form, alm, map_form(rings, coefficients), map, nthreads, OPTIONAL_BATCH) as operands:
        return operands.transform(rings.pixels, coefficients, INVERSE if ringfactor is None else FORWARD_ADJOINT)


def adjoint_synthesis(
    *,
    map: Array,
    theta: Array,
    lmax: int,
    mstart: Array = None,
    nphi: Array,
    phi0: Array,
    ringstart: Array,
    ringfactor: Array = None,
    spin: int,
    lstride: int = 1,
    pixstride: int = 1,
    nthreads: int = 1,
    alm: Array = None,
    mmax: int | None = None,
    mode: str = "STANDARD",
    theta_interpol: bool = False,
) -> Array:
    """The adjoint of synthesis. With quadrature weights as `ringfactor`, it is an analysis."""
    coefficients = Coefficients(lmax, mmax, mstart, lstride, spin, mode)
    rings = read_rings(real_bytes("theta", theta), nphi, phi0, ringstart, pixstride, ringfactor)
    with Operands(map_form(rings, coefficients), map, coefficients.form, alm, nthreads, OPTIONAL_BATCH) as operands:
        return operands.transform(rings.pixels, coefficients, INVERSE_ADJOINT if ringfactor is None else FORWARD)


def synthesis_deriv1(
    *,
    alm: Array,
    theta: Array,
    lmax: int,
    mstart: Array = None,
    nphi: Array,
    phi0: Array,
    ringstart: Array,
    ringfactor: Array = None,
    lstride: int = 1,
    pixstride: int = 1,
    nthreads: int = 1,
    map: Array = None,
    mmax: int | None = None,
    theta_interpol: bool = False,
) -> Array:
    """The maps df/dtheta and df/dphi / sin(theta) of a scalar field f."""
    return synthesis(**locals(), spin=1, mode="DERIV1")
