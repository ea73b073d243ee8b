"""One linear primitive for the four operators and rotation. The last axis is a flattened item, the others a batch."""

from collections.abc import Callable
from typing import Any

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching

from .._arrays.item import Item
from .._core.grid import Grid, grid_of_words
from .._core.shapes import arrays_of
from .._core.spec import ADJOINT, Angles, Spec, undoing
from ._ffi import Program, implement
from ._sharding import items_on_a_device, with_items

# So that a grid can be an argument of a function under jit. Exported programs store this name and these bytes.
jax.tree_util.register_static(Grid)
jax.export.register_pytree_node_serialization(
    Grid,
    serialized_name="healfft.Grid",
    serialize_auxdata=lambda grid: np.array(grid.words, "<i8").tobytes(),
    deserialize_auxdata=lambda data: grid_of_words(np.frombuffer(data, "<i8").tolist()),
)

transform = Primitive("healfft")


def _lowered(
    x: jax.Array, *, program: Program, spec: Spec, which: int, iterations: int, angles: Angles | None
) -> jax.Array:
    plan = program.plan(spec)
    workspace = 0 if plan is None else plan.workspace_size(items_on_a_device(x), iterations)
    attributes = {"iterations": iterations} | ({} if angles is None else {"angles": angles})
    return program.call(
        spec, which, x, (), _result_type(jax.typeof(x), spec=spec, which=which), (workspace,), attributes
    )


def _result_type(x: Any, *, spec: Spec, which: int, **_: Any) -> Any:
    target = arrays_of(spec).of(which)[1]
    return with_items(x, x.ndim - 1, (target.size,), target.dtype)


def _batched(operands: tuple[jax.Array], axes: tuple[int], **parameters: Any) -> tuple[jax.Array, int]:
    return transform.bind(jnp.moveaxis(operands[0], axes[0], 0), **parameters), 0


def _weighted(x: jax.Array, item: Item, factor: float) -> jax.Array:
    """Multiplies the entries with m > 0 of a real field, which stand for -m too. Items may be flattened."""
    if item.zero_order is None:
        return x
    columns, real = item.shape[-1], jnp.finfo(x.dtype).dtype
    if isinstance(item.zero_order, slice):
        weights = jnp.where(jnp.arange(columns) < item.zero_order.stop, 1, factor).astype(real)
    else:
        weights = jnp.full(columns, factor, real).at[item.zero_order].set(1)
    weights = jnp.tile(weights, x.shape[-1] // columns)
    return x * jnp.expand_dims(weights, range(x.ndim - 1)).astype(x.dtype)


def transpose_by(
    adjoint: Callable[[jax.Array], jax.Array], cotangent: jax.Array, source: Item, target: Item
) -> jax.Array:
    """The library's adjoints conjugate and count m > 0 twice. JAX's transpose does neither."""
    return jnp.conj(_weighted(adjoint(_weighted(jnp.conj(cotangent), target, 0.5)), source, 2))


def _transposed(
    cotangent: jax.Array, _: Any, *, spec: Spec, which: int, iterations: int, angles: Angles | None
) -> list[jax.Array]:
    def adjoint(y: jax.Array) -> jax.Array:
        back = None if angles is None else undoing(angles)
        return transform.bind(y, spec=spec, which=ADJOINT[which], iterations=iterations, angles=back)

    return [transpose_by(adjoint, cotangent, *arrays_of(spec).of(which))]


implement(transform, _lowered, ("spec", "which", "iterations", "angles"))
transform.def_abstract_eval(_result_type)
batching.primitive_batchers[transform] = _batched
ad.deflinear2(transform, _transposed)
