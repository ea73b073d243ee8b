"""The steps of lensing around a synthesis at points."""

import math

from .. import _native
from .._arrays.arguments import require_radians
from .._arrays.spaces import Array
from ._arguments import ArgumentError, stride
from ._arrays import adopt, exactly
from ._operands import NO_BATCH, Operands
from ._rings import read_rings

__all__ = ["get_deflected_angles", "lensing_rotate"]


def get_deflected_angles(
    theta: Array,
    phi0: Array,
    nphi: Array,
    ringstart: Array,
    deflect: Array,
    calc_rotation: bool = False,
    res: Array = None,
    nthreads: int = 1,
    dphi: Array = None,
) -> Array:
    """Moves each pixel of a grid along a great circle, with :meth:`healfft.Plan.deflect`.

    Args:
        theta, phi0, nphi, ringstart: The rings, as for :func:`healfft.ducc.sht.synthesis`.
        deflect: Real displacements in radians, of shape `(npix, 2)`: along θ, then along φ.
        calc_rotation: Whether to compute the angle `gamma` for :func:`lensing_rotate` too.
        res: An array for the result.
        nthreads: The number of threads on the CPU.
        dphi: Must be `None`.

    Returns:
        θ, φ and `gamma` of each pixel, of shape `(npix, 3)`, or `(npix, 2)` without `gamma`. Unlike in ducc0, φ is
        always in [0, 2π].

    Raises:
        NotImplementedError: `dphi` is given, or the rings overlap or leave holes in the map.

    Example:
        >>> from healfft.ducc import misc
        >>> misc.get_deflected_angles([1.0], [2.0], [1], [0], np.array([[0.25, 0]])).round(12)
        array([[1.25, 2.  ]])
    """
    call = dict(locals())
    require_radians("deflect", deflect)
    rings = read_rings(call)
    pixels = rings.layout.size
    if dphi is not None or rings.layout.extent != pixels or rings.layout.overlaps:
        raise NotImplementedError("the rings must be whole circles, with no dphi, and fill the map")
    source, target = exactly("deflect", float, pixels, 2), exactly("res", float, pixels, 3 if calc_rotation else 2)
    with Operands(call, source, target, NO_BATCH, in_double=True) as operands:
        job, res = operands.job, operands.target.array
        moved = operands.plan(rings.pixels, 0, 0, transform="none").deflect(
            job.load("deflect", operands.source.array.T, float)
        )
        job.store(moved.positions, res[:, :2])
        if calc_rotation:
            job.store(moved.rotations, res[:, 2])
        return operands.result


def lensing_rotate(values: Array, gamma: Array, spin: int, nthreads: int = 1) -> None:
    """Multiplies `values` by `exp(1j * spin * gamma)`, in place.

    Args:
        values: A complex array with at least one axis and one element.
        gamma: Real angles in radians, with the shape, precision, library and device of `values`.
        spin: An integer of either sign.
        nthreads: The number of threads on the CPU.
    """
    require_radians("gamma", gamma)
    spin, shape = stride("spin", spin), tuple(adopt("values", values)[0].shape)
    if not shape or 0 in shape:
        raise ArgumentError(f"values has shape {shape}, but must have an axis and an element")
    with Operands(locals(), exactly("gamma", float, *shape), exactly("values", complex, *shape), NO_BATCH) as operands:
        job = operands.job
        angles, turned = operands.source.load(job), operands.target.load(job)
        session = job.session(job.plan(1, 0, 0, transform="none"))
        session.run(_native.rotate_values, spin, math.prod(shape), angles, turned, turned)
        if job.crosses_bus or operands.target.in_place() is None:
            operands.target.store(job, turned)
