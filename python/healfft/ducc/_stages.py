"""The two halves of a transform. Between them is `leg`, the ring modes, as (components, rings, orders)."""

from typing import Any

from .._arrays.spaces import NUMPY, Array
from .._core.grid import Grid
from .._core.spec import FORWARD, INVERSE, INVERSE_ADJOINT
from ._arguments import ArgumentError, real_bytes, size
from ._arrays import Form, Operand, adopt
from ._coefficients import Coefficients
from ._layout import Layout, whole_axis
from ._operands import NO_BATCH, ONE_BATCH_AXIS, Operands
from ._rings import Rings, bare_latitudes, packed_ringfactor, read_rings

__all__ = ["alm2leg", "alm2leg_deriv1", "leg2alm", "leg2map", "map2leg"]


def _part(operand: Operand, layout: Layout) -> Operand:
    return operand._replace(form=operand.form._replace(layout=layout))


def _imaginary_zero_order(
    operands: Operands, grid: Grid, coefficients: Coefficients, operator: int, source: Operand
) -> Array:
    """A plan reads m = 0 as real, where ducc0 carries its imaginary part through this stage. None if that is zero."""
    values = source.gather()
    if operands.job.home is NUMPY and not values.imag.any():  # On a GPU, finding out would wait for the stream.
        return None
    options = coefficients.options | {"transform": "legendre"}
    plan = operands.plan(grid, coefficients.lmax, 0, **options)
    values = (-1j * values).reshape(plan.arrays_at(None).of(operator)[0].shape)
    return 1j * plan.apply(operator, operands.job.home, values, l_factors=coefficients.l_factors)


def _legendre(operator: int, coefficients: Coefficients, theta: Any, alm: Array, leg: Array, nthreads: Any) -> Array:
    grid, orders = bare_latitudes(real_bytes("theta", theta)), coefficients.orders
    modes = Form("leg", complex, (coefficients.map_components, grid.nrings), orders.leg_layout, may_be_longer=False)
    arrays = (coefficients.form, alm, modes, leg) if operator == INVERSE else (modes, leg, coefficients.form, alm)
    with Operands(*arrays, nthreads, NO_BATCH) as operands:
        imaginary = None
        if orders.zero_order:
            source, target = orders.zero_order if operator == INVERSE else orders.zero_order[::-1]
            imaginary = _imaginary_zero_order(operands, grid, coefficients, operator, _part(operands.source, source))
        options = coefficients.options | {"transform": "legendre", "orders": orders.listed}
        operands.run(
            operands.plan(grid, coefficients.lmax, orders.mmax, **options), operator, l_factors=coefficients.l_factors
        )
        if imaginary is not None:
            result = _part(operands.target, target)
            result.scatter(result.gather() + imaginary.reshape(result.packed_shape))
        return operands.result


def _listed_coefficients(lmax: Any, mval: Any, mstart: Any, lstride: Any, spin: Any, mode: Any) -> Coefficients:
    if (mval is None) != (mstart is None):
        raise ArgumentError("mval and mstart go together: pass both or neither")
    return Coefficients(lmax, None, mstart, lstride, spin, mode, mval)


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
    """The sums over l at each colatitude, with a column for each order of `mval`."""
    return _legendre(INVERSE, _listed_coefficients(lmax, mval, mstart, lstride, spin, mode), theta, alm, leg, nthreads)


def alm2leg_deriv1(
    *,
    alm: Array,
    lmax: int,
    theta: Array,
    mval: Array = None,
    mstart: Array = None,
    lstride: int = 1,
    nthreads: int = 1,
    leg: Array = None,
    theta_interpol: bool = False,
) -> Array:
    """The ring modes of df/dtheta and df/dphi / sin(theta), for a scalar field f."""
    return alm2leg(**locals(), spin=1, mode="DERIV1")


def leg2alm(
    *,
    leg: Array,
    lmax: int,
    theta: Array,
    spin: int = 0,
    mval: Array = None,
    mstart: Array = None,
    lstride: int = 1,
    nthreads: int = 1,
    alm: Array = None,
    mode: str = "STANDARD",
    theta_interpol: bool = False,
) -> Array:
    """The adjoint of alm2leg."""
    coefficients = _listed_coefficients(lmax, mval, mstart, lstride, spin, mode)
    return _legendre(INVERSE_ADJOINT, coefficients, theta, alm, leg, nthreads)


def _ring_fft(operator: int, rings: Rings, mmax: int, ringfactor: Any, map: Array, leg: Array, nthreads: Any) -> Array:
    maps, factors = Form("map", float, (), rings.layout), packed_ringfactor(rings, ringfactor)
    modes = Form("leg", complex, (len(rings.lengths),), whole_axis(mmax + 1), may_be_longer=False)
    arrays = (maps, map, modes, leg) if operator == FORWARD else (modes, leg, maps, map)
    with Operands(*arrays, nthreads, ONE_BATCH_AXIS) as operands:
        plan = operands.plan(rings.pixels, None, mmax, transform="ring_fft")
        return operands.run(plan, operator, pixel_factors=operands.for_each_pixel(*factors) if factors else None)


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
    """The Fourier modes m = 0 ... mmax of each ring, for any number of maps."""
    rings = read_rings(None, nphi, phi0, ringstart, pixstride)
    return _ring_fft(FORWARD, rings, size("mmax", mmax), ringfactor, map, leg, nthreads)


def leg2map(
    *,
    leg: Array,
    nphi: Array,
    phi0: Array,
    ringstart: Array,
    ringfactor: Array = None,
    pixstride: int = 1,
    nthreads: int = 1,
    map: Array = None,
) -> Array:
    """The adjoint of map2leg."""
    rings, (leg, _) = read_rings(None, nphi, phi0, ringstart, pixstride), adopt("leg", leg)
    if leg.ndim != 3 or leg.shape[2] == 0:
        raise ArgumentError(f"leg has shape {tuple(leg.shape)}, but must be (maps, rings, 1 or more orders)")
    return _ring_fft(INVERSE, rings, leg.shape[2] - 1, ringfactor, map, leg, nthreads)
