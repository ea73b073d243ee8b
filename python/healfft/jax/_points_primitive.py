"""The primitive for synthesis at points and its adjoint, which is linear in its first operand.

The others are the positions, and the rotations if there are any. With `as_slopes` it applies gradient_factors. All the
operands share their first `mapped_axes`, which come from vmap, and each place on those has points of its own.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching

from .._arrays.item import Item
from .._autodiff.slopes import REFUSAL, slopes, slopes_adjoint
from .._core.shapes import arrays_of, gradient_factors
from .._core.spec import ADJOINT, INVERSE, Spec
from .._ops.points import memory_sizes
from ._ffi import Program, implement
from ._primitive import transpose_by
from ._sharding import gathered, items_on_a_device, mesh_axes, split_along, with_items

transform_at = Primitive("healfft_at")


def _items(spec: Spec, which: int, positions: Any, mapped_axes: int) -> tuple[Item, Item]:
    return arrays_of(spec).at_points(positions.shape[mapped_axes:-1]).of(which)


def _lowered(
    x: jax.Array,
    positions: jax.Array,
    *rotations: jax.Array,
    program: Program,
    spec: Spec,
    which: int,
    as_slopes: bool,
    mapped_axes: int,
) -> jax.Array:
    source, target = _items(spec, which, positions, mapped_axes)
    batch, count = source.batch_of("the input", x.shape), math.prod(positions.shape[mapped_axes:-1])
    x, sets, plan = x.reshape((*batch, source.size)), batch[:mapped_axes], program.plan(spec)
    sizes = (0, 0) if plan is None else memory_sizes(plan, count, items_on_a_device(x, mapped_axes), as_slopes)
    # As pairs of words, since JAX may have no doubles.
    factors = gradient_factors(spec.lmax).view(np.uint32) if as_slopes else np.empty(0, np.uint32)
    turns = rotations[0].reshape((*sets, count)) if rotations else np.empty(0, positions.dtype)
    shared = positions.reshape((*sets, 2 * count)), turns, factors
    result = with_items(jax.typeof(x), len(batch), (target.size,), target.dtype)
    attributes = {"iterations": 0, "mapped_axes": mapped_axes}
    return program.call(spec, which, x, shared, result, sizes, attributes).reshape(batch + target.shape)


def _result_type(x: Any, positions: Any, *rotations: Any, spec: Spec, which: int, mapped_axes: int, **_: Any) -> Any:
    source, target = _items(spec, which, positions, mapped_axes)
    return with_items(x, len(source.batch_of("the input", x.shape)), target.shape, target.dtype)


def _batched(
    operands: tuple[jax.Array, ...], axes: tuple[int | None, ...], *, mapped_axes: int, **parameters: Any
) -> tuple[jax.Array, int]:
    if all(axis is None for axis in axes[1:]):
        x = jnp.moveaxis(operands[0], axes[0], mapped_axes)
        return transform_at.bind(x, *operands[1:], mapped_axes=mapped_axes, **parameters), mapped_axes
    pairs = list(zip(operands, axes, strict=True))
    size, on_mesh = next((each.shape[axis], mesh_axes(each)[axis]) for each, axis in pairs if axis is not None)
    x, *angles = (batching.bdim_at_front(each, axis, size, on_mesh) for each, axis in pairs)
    if axes[0] is not None or parameters["which"] != INVERSE:
        return transform_at.bind(x, *angles, mapped_axes=mapped_axes + 1, **parameters), 0
    # One field at all the points.
    angles = [gathered(jnp.moveaxis(each, 0, mapped_axes), mapped_axes) for each in angles]
    values = transform_at.bind(operands[0], *angles, mapped_axes=mapped_axes, **parameters)
    axis = values.ndim - (angles[0].ndim - 1 - mapped_axes)
    return split_along(values, axis, on_mesh), axis


def _moved(x: jax.Array, positions: jax.Array, steps: jax.Array, spec: Spec, which: int, mapped_axes: int) -> jax.Array:
    """The change of a scalar field's result as its points take these steps."""

    def operator(y: jax.Array, of_spin: Spec) -> jax.Array:
        return transform_at.bind(y, positions, spec=of_spin, which=which, as_slopes=True, mapped_axes=mapped_axes)

    def times(values: jax.Array, factors: jax.Array) -> jax.Array:
        batch_axes = range(mapped_axes, mapped_axes + values.ndim - factors.ndim)
        return values * jnp.expand_dims(factors.astype(values.dtype), batch_axes)

    south, east = steps[..., 0], steps[..., 1] * jnp.sin(positions[..., 0])
    axes = positions.ndim - 1 - mapped_axes
    if which != INVERSE:
        return slopes_adjoint(operator, times(x, south), times(x, east), spec, axes, jnp.stack)
    to_south, to_east = slopes(operator, x, spec, axes)
    return times(to_south, south) + times(to_east, east)


def _jvp(primals: tuple[jax.Array, ...], tangents: tuple[Any, ...], **parameters: Any) -> tuple[jax.Array, Any]:
    x, positions, *rotations = primals
    spec, which = parameters["spec"], parameters["which"]
    varies = [type(tangent) is not ad.Zero for tangent in tangents]
    if spec.spin and any(varies[1:]):
        raise NotImplementedError(REFUSAL.format(remedy="hold them fixed with jax.lax.stop_gradient"))
    result, terms = transform_at.bind(*primals, **parameters), []
    if varies[0]:
        terms.append(transform_at.bind(tangents[0], positions, *rotations, **parameters))
    if varies[1] and spec.lmax > 0:
        terms.append(_moved(x, positions, tangents[1], spec, which, parameters["mapped_axes"]))
    return result, sum(terms[1:], terms[0]) if terms else ad.Zero(jax.typeof(result).to_tangent_aval())


def _transposed(cotangent: Any, _: Any, *angles: jax.Array, spec: Spec, which: int, **parameters: Any) -> list[Any]:
    if any(map(ad.is_undefined_primal, angles)):
        raise NotImplementedError("healfft is not linear in positions or rotations, so it has no transpose in them")

    def adjoint(y: jax.Array) -> jax.Array:
        return transform_at.bind(y, *angles, spec=spec, which=ADJOINT[which], **parameters)

    items = _items(spec, which, angles[0], parameters["mapped_axes"])
    return [None if type(cotangent) is ad.Zero else transpose_by(adjoint, cotangent, *items), *[None] * len(angles)]


implement(transform_at, _lowered, ("spec", "which", "as_slopes", "mapped_axes"))
transform_at.def_abstract_eval(_result_type)
batching.primitive_batchers[transform_at] = _batched
ad.primitive_jvps[transform_at] = _jvp
ad.primitive_transposes[transform_at] = _transposed
