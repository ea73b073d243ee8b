"""The primitive for synthesis at points and its adjoint, which is linear in its first operand.

The others are the positions, and the rotations if there are any. With `as_slopes` it applies gradient_factors.
"""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching

from .._points import memory_sizes
from .._shapes import Item, arrays_of, gradient_factors
from .._slopes import REFUSAL, slopes, slopes_adjoint
from .._spec import ADJOINT, INVERSE, Spec
from ._ffi import call_handler, implement, shared_plan
from ._primitive import transpose_by

transform_at = Primitive("healfft_at")


def _items(spec: Spec, which: int, positions: Any) -> tuple[Item, Item]:
    return arrays_of(spec).at_points(positions.shape[:-1]).of(which)


def _lowered(
    x: jax.Array, positions: jax.Array, *rotations: jax.Array, platform: str, spec: Spec, which: int, as_slopes: bool
) -> jax.Array:
    source, target = _items(spec, which, positions)
    batch = source.batch_of("the input", x.shape)
    sizes = memory_sizes(shared_plan(platform, spec), positions.size // 2, math.prod(batch), as_slopes)
    # As pairs of words, since JAX may have no doubles.
    factors = gradient_factors(spec.lmax).view(np.uint32) if as_slopes else np.empty(0, np.uint32)
    turns = rotations[0] if rotations else np.empty(0, positions.dtype)
    operands = x.reshape((*batch, source.size)), positions.ravel(), turns.ravel(), factors
    result = jax.ShapeDtypeStruct((*batch, target.size), target.dtype)
    return call_handler(platform, spec, operands, result, sizes, which).reshape(batch + target.shape)


def _result_type(x: Any, positions: Any, *rotations: Any, spec: Spec, which: int, as_slopes: bool) -> Any:
    source, target = _items(spec, which, positions)
    return x.update(shape=source.batch_of("the input", x.shape) + target.shape, dtype=target.dtype, weak_type=False)


def _batched(operands: tuple[jax.Array, ...], axes: tuple[int | None, ...], **parameters: Any) -> tuple[jax.Array, int]:
    bind = functools.partial(transform_at.bind, **parameters)
    if all(axis is None for axis in axes[1:]):
        return bind(jnp.moveaxis(operands[0], axes[0], 0), *operands[1:]), 0
    size = next(operand.shape[axis] for operand, axis in zip(operands, axes, strict=True) if axis is not None)
    x, *angles = (batching.bdim_at_front(operand, axis, size) for operand, axis in zip(operands, axes, strict=True))
    if axes[0] is not None:
        return jax.lax.map(lambda each: bind(*each), (x, *angles)), 0
    if parameters["which"] != INVERSE:
        return jax.lax.map(lambda each: bind(operands[0], *each), angles), 0
    values = bind(operands[0], *angles)  # One field at all the points.
    return values, values.ndim - (angles[0].ndim - 1)


def _moved(x: jax.Array, positions: jax.Array, steps: jax.Array, spec: Spec, which: int) -> jax.Array:
    """The change of a scalar field's result as its points take these steps."""

    def operator(y: jax.Array, of_spin: Spec) -> jax.Array:
        return transform_at.bind(y, positions, spec=of_spin, which=which, as_slopes=True)

    def times(values: jax.Array, factors: jax.Array) -> jax.Array:
        return values * jnp.broadcast_to(factors.astype(values.dtype), values.shape)

    south, east, axes = steps[..., 0], steps[..., 1] * jnp.sin(positions[..., 0]), positions.ndim - 1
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
        terms.append(_moved(x, positions, tangents[1], spec, which))
    return result, sum(terms[1:], terms[0]) if terms else ad.Zero(jax.typeof(result).to_tangent_aval())


def _transposed(cotangent: Any, _: Any, *angles: jax.Array, spec: Spec, which: int, as_slopes: bool) -> list[Any]:
    if any(map(ad.is_undefined_primal, angles)):
        raise NotImplementedError("healfft is not linear in positions or rotations, so it has no transpose in them")

    def adjoint(y: jax.Array) -> jax.Array:
        return transform_at.bind(y, *angles, spec=spec, which=ADJOINT[which], as_slopes=as_slopes)

    is_zero = type(cotangent) is ad.Zero
    return [
        None if is_zero else transpose_by(adjoint, cotangent, *_items(spec, which, angles[0])),
        *[None] * len(angles),
    ]


implement(transform_at, _lowered, ("spec", "which", "as_slopes"))
transform_at.def_abstract_eval(_result_type)
batching.primitive_batchers[transform_at] = _batched
ad.primitive_jvps[transform_at] = _jvp
ad.primitive_transposes[transform_at] = _transposed
