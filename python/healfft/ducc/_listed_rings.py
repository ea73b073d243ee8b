"""Synthesis and its adjoint on rings that the caller lists."""

from .._adapters.calls import Call
from .._arrays.spaces import Array
from .._core.spec import FORWARD, FORWARD_ADJOINT, INVERSE, INVERSE_ADJOINT
from ._arguments import with_arguments_of
from ._arrays import Form
from ._coefficients import Coefficients
from ._operands import OPTIONAL_BATCH, Operands
from ._rings import Rings, read_rings

__all__ = ["adjoint_synthesis", "synthesis", "synthesis_deriv1"]


def map_form(rings: Rings, coefficients: Coefficients) -> Form:
    return Form("map", float, (coefficients.map_components,), rings.layout)


def _transform(call: Call, plain: int, weighted: int) -> Array:
    coefficients, rings = Coefficients(call), read_rings(call, call["ringfactor"])
    operator = plain if call["ringfactor"] is None else weighted
    with Operands(call, coefficients.form, map_form(rings, coefficients), OPTIONAL_BATCH, operator) as operands:
        return operands.transform(rings.pixels, coefficients)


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
    return _transform(locals(), INVERSE, FORWARD_ADJOINT)


@with_arguments_of(synthesis, swapping=("alm", "map"))
def adjoint_synthesis(call: Call) -> Array:
    """The adjoint of synthesis. With quadrature weights as `ringfactor`, it is an analysis."""
    return _transform(call, INVERSE_ADJOINT, FORWARD)


@with_arguments_of(synthesis, spin=1, mode="DERIV1")
def synthesis_deriv1(call: Call) -> Array:
    """The maps df/dtheta and df/dphi / sin(theta) of a scalar field f."""
    return synthesis(**call)
