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
    """Synthesis: computes maps on a list of rings from coefficients.

    Args:
        alm: Complex coefficients of shape `(components, nalm)`, or `(batch, components, nalm)`. The components are E
            and B if `spin` is above 0 and `mode` is `"STANDARD"`. Otherwise there is one.
        lmax, mmax: The largest degree and order. `mmax` defaults to `len(mstart) - 1`, or else to `lmax`.
        mstart, lstride: The coefficient (l, m) is at the index `mstart[m] + l * lstride`. `mstart` has `mmax + 1`
            integers. The defaults are healpy's order.
        spin: The spin, from 0 to `lmax`.
        mode: `"STANDARD"`, `"GRAD_ONLY"` for E alone, or `"DERIV1"` for :func:`synthesis_deriv1`. The last two need a
            spin above 0.
        theta, nphi, phi0: The colatitude, the number of pixels and the first longitude of each ring, each of shape
            `(nrings,)`. Angles are in radians.
        ringstart, pixstride: Pixel j of ring i is at the index `ringstart[i] + j * pixstride`.
        ringfactor: A real factor for each ring, of shape `(nrings,)`. Synthesis and its adjoint keep it in the plan, so
            it costs no time in a call, but new values make a new plan.
        map: An array for the result. Its last axis may be longer than needed, as may that of `alm`.
        nthreads: The number of threads on the CPU.
        theta_interpol: Ignored.

    Returns:
        Real maps of shape `(1, npix)` at spin 0 and `(2, npix)` otherwise, after any batch axis.

    Example:
        >>> from healfft.ducc import sht
        >>> alm = np.array([[0, np.sqrt(4 * np.pi / 3), 0]], complex)  # cos(theta)
        >>> rings = {"theta": [0, np.pi / 3], "nphi": [1, 3], "phi0": [0, 0], "ringstart": [0, 1]}
        >>> sht.synthesis(alm=alm, lmax=1, spin=0, **rings).round(12)
        array([[1. , 0.5, 0.5, 0.5]])
    """
    return _transform(locals(), INVERSE, FORWARD_ADJOINT)


@with_arguments_of(synthesis, swapping=("alm", "map"))
def adjoint_synthesis(call: Call) -> Array:
    """The adjoint of :func:`synthesis`. With quadrature weights as `ringfactor`, it is an analysis.

    Args:
        map: Real maps, in the shape that :func:`synthesis` returns.
        alm: An array for the result.
        theta, nphi, phi0, ringstart, pixstride, ringfactor: The rings, as for :func:`synthesis`.
        lmax, mmax, mstart, lstride, spin, mode, nthreads, theta_interpol: As for :func:`synthesis`.

    Returns:
        Coefficients, in the shape that :func:`synthesis` takes.
    """
    return _transform(call, INVERSE_ADJOINT, FORWARD)


@with_arguments_of(synthesis, spin=1, mode="DERIV1")
def synthesis_deriv1(call: Call) -> Array:
    """Computes the gradient of a scalar field f, on a list of rings.

    Args:
        alm: The coefficients of f, of shape `(1, nalm)` or `(batch, 1, nalm)`.
        theta, nphi, phi0, ringstart, pixstride, ringfactor: The rings, as for :func:`synthesis`.
        lmax, mmax, mstart, lstride, map, nthreads, theta_interpol: As for :func:`synthesis`.

    Returns:
        The maps df/dθ and df/dφ / sin θ, of shape `(2, npix)` after any batch axis.
    """
    return synthesis(**call)
