"""The two halves of a transform. Between them is `leg`, the ring modes, as (components, rings, orders)."""

from typing import Any

from .._adapters.calls import Call
from .._arrays.spaces import NUMPY, Array
from .._core.grid import Grid
from .._core.spec import FORWARD, INVERSE, INVERSE_ADJOINT
from ._arguments import ArgumentError, real_bytes, size, with_arguments_of
from ._arrays import Form, Operand, adopt, exactly
from ._coefficients import Coefficients
from ._operands import NO_BATCH, ONE_BATCH_AXIS, Operands
from ._rings import bare_latitudes, packed_ringfactor, read_rings

__all__ = ["alm2leg", "alm2leg_deriv1", "leg2alm", "leg2map", "map2leg"]


def _imaginary_zero_order(operands: Operands, grid: Grid, coefficients: Coefficients, source: Operand) -> Array:
    """A plan reads m = 0 as real, where ducc0 carries its imaginary part through this stage. None if that is zero."""
    values = source.gather()
    if operands.job.home is NUMPY and not values.imag.any():  # On a GPU, finding out would wait for the stream.
        return None
    options: dict[str, Any] = coefficients.for_plan | {"mmax": 0, "transform": "legendre"}
    plan = operands.plan(grid, **options)
    values = (-1j * values).reshape(plan.arrays_at(None).of(operands.operator)[0].shape)
    return 1j * plan.apply(operands.operator, operands.job.home, values, l_factors=coefficients.l_factors)


def _legendre(call: Call, operator: int) -> Array:
    coefficients = Coefficients(call)
    grid, orders = bare_latitudes(real_bytes("theta", call["theta"])), coefficients.orders
    modes = Form("leg", complex, (coefficients.map_components, grid.nrings), orders.leg_layout, may_be_longer=False)
    with Operands(call, coefficients.form, modes, NO_BATCH, operator) as operands:
        imaginary = None
        if orders.zero_order:
            source, target = orders.zero_order if operator == INVERSE else orders.zero_order[::-1]
            imaginary = _imaginary_zero_order(operands, grid, coefficients, operands.source.with_layout(source))
        coefficients.for_plan |= {"transform": "legendre", "orders": orders.listed}
        operands.transform(grid, coefficients)
        if imaginary is not None:
            result = operands.target.with_layout(target)
            result.scatter(result.gather() + imaginary.reshape(result.packed_shape))
        return operands.result


def alm2leg(
    *,
    alm: Array,
    lmax: int,
    theta: Array,
    spin: int = 0,
    mval: Array = None,
    mstart: Array = None,
    lstride: int = 1,
    nthreads: int = 1,
    leg: Array = None,
    mode: str = "STANDARD",
    theta_interpol: bool = False,
) -> Array:
    """The first stage of :func:`synthesis`: sums over l, for each order on each ring. :func:`leg2map` is the second.

    Args:
        alm: Complex coefficients of shape `(components, nalm)`, as for :func:`synthesis` but with no batch.
        theta: The colatitudes in radians, of shape `(nrings,)`.
        mval, mstart, lstride: `mval` lists distinct orders, and the coefficient `(l, mval[i])` is at the index
            `mstart[i] + l * lstride`. Pass both lists or neither. The default is all orders, in healpy's order.
        leg: An array for the result.
        lmax, spin, mode, nthreads, theta_interpol: As for :func:`synthesis`.

    Returns:
        Complex ring modes of shape `(1, nrings, orders)` at spin 0, and `(2, nrings, orders)` otherwise.
    """
    return _legendre(locals(), INVERSE)


@with_arguments_of(alm2leg, spin=1, mode="DERIV1")
def alm2leg_deriv1(call: Call) -> Array:
    """The first stage of :func:`synthesis_deriv1`.

    Args:
        alm: The coefficients of a scalar field f, of shape `(1, nalm)`.
        lmax, theta, mval, mstart, lstride, nthreads, leg, theta_interpol: As for :func:`alm2leg`.

    Returns:
        The ring modes of df/dθ and df/dφ / sin θ, of shape `(2, nrings, orders)`.
    """
    return _legendre(call, INVERSE)


@with_arguments_of(alm2leg, swapping=("alm", "leg"))
def leg2alm(call: Call) -> Array:
    """The adjoint of :func:`alm2leg`.

    Args:
        leg: Complex ring modes, in the shape that :func:`alm2leg` returns.
        alm: An array for the result.
        lmax, theta, spin, mval, mstart, lstride, nthreads, mode, theta_interpol: As for :func:`alm2leg`.

    Returns:
        Coefficients of shape `(components, nalm)`.
    """
    return _legendre(call, INVERSE_ADJOINT)


def _ring_fft(call: Call, operator: int, mmax: int) -> Array:
    rings = read_rings(call)
    maps, factors = Form("map", float, (), rings.layout), packed_ringfactor(rings, call["ringfactor"])
    modes = exactly("leg", complex, len(rings.lengths), mmax + 1)
    with Operands(call, modes, maps, ONE_BATCH_AXIS, operator) as operands:
        plan = operands.plan(rings.pixels, None, mmax, transform="ring_fft")
        return operands.run(plan, pixel_factors=operands.for_each_pixel(*factors) if factors else None)


def map2leg(
    *,
    map: Array,
    nphi: Array,
    phi0: Array,
    ringstart: Array,
    ringfactor: Array = None,
    mmax: int,
    pixstride: int = 1,
    nthreads: int = 1,
    leg: Array = None,
) -> Array:
    """Computes the Fourier modes of each ring: mode m is the sum of `map * exp(-1j * m * phi)` over its pixels.

    Args:
        map: Any number of real maps, of shape `(n, npix)`.
        nphi, phi0, ringstart, pixstride, nthreads: As for :func:`synthesis`.
        ringfactor: A real factor for each ring, of shape `(nrings,)`. Each call expands it to all pixels.
        mmax: The largest order.
        leg: An array for the result.

    Returns:
        Complex ring modes of shape `(n, nrings, mmax + 1)`.
    """
    return _ring_fft(locals(), FORWARD, size("mmax", mmax))


@with_arguments_of(map2leg, swapping=("map", "leg"), mmax=None)
def leg2map(call: Call) -> Array:
    """The second stage of :func:`synthesis`, and the adjoint of :func:`map2leg`.

    Args:
        leg: Complex ring modes of shape `(n, nrings, mmax + 1)`.
        map: An array for the result.
        nphi, phi0, ringstart, pixstride, ringfactor, nthreads: As for :func:`map2leg`.

    Returns:
        Real maps of shape `(n, npix)`.
    """
    leg, _ = adopt("leg", call["leg"])
    if leg.ndim != 3 or leg.shape[2] == 0:
        raise ArgumentError(f"leg has shape {tuple(leg.shape)}, but must be (maps, rings, 1 or more orders)")
    return _ring_fft(call | {"leg": leg}, INVERSE, leg.shape[2] - 1)
