"""A batch stays sharded, and an item is whole on each device: in JAX's types, and for XLA's partitioner.

XLA's batch partitioner cuts the leading axes of every operand and result of a call as it cuts the batch, rounding up.
It needs no callback, so it also serves exported and cached programs.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
from jax.extend.mlir.dialects import sdy
from jax.interpreters import mlir
from jax.sharding import PartitionSpec


def mesh_axes(x: jax.Array) -> tuple[Any, ...]:
    """For each axis, what an explicit mesh splits it over, or None."""
    return tuple(jax.typeof(x).sharding.spec)


def _resharded(x: jax.Array, axes: tuple[Any, ...]) -> jax.Array:
    if axes == mesh_axes(x):
        return x
    return jax.sharding.reshard(x, jax.typeof(x).sharding.update(spec=PartitionSpec(*axes)))


def gathered(x: jax.Array, batch_axes: int) -> jax.Array:
    axes = mesh_axes(x)
    return _resharded(x, axes[:batch_axes] + (None,) * (x.ndim - batch_axes)) if any(axes[batch_axes:]) else x


def split_along(x: jax.Array, axis: int, on_mesh: Any) -> jax.Array:
    return _resharded(x, (*mesh_axes(x)[:axis], on_mesh, *mesh_axes(x)[axis + 1 :]))


def split_alike(arrays: Sequence[jax.Array], shared_axes: int) -> Sequence[jax.Array]:
    """Their first axes, as those of the first array that has any split, so that a gradient has its array's type."""
    split = [axes for each in arrays if any(axes := mesh_axes(each)[:shared_axes])]
    if not split:
        return arrays
    sharding = next(jax.typeof(each).sharding for each in arrays if any(mesh_axes(each)))
    wanted = [split[0] + mesh_axes(each)[shared_axes:] for each in arrays]
    return [
        each if axes == mesh_axes(each) else jax.sharding.reshard(each, sharding.update(spec=PartitionSpec(*axes)))
        for each, axes in zip(arrays, wanted, strict=True)
    ]


def varying_alike(*arrays: jax.Array) -> list[jax.Array]:
    """Inside shard_map, this gives an array that all devices share the sum of their gradients."""
    own = [jax.typeof(array).manual_axis_type.varying for array in arrays]
    missing = [tuple(sorted(frozenset().union(*own) - axes, key=str)) for axes in own]
    return [jax.lax.pcast(x, axes, to="varying") if axes else x for x, axes in zip(arrays, missing, strict=True)]


def with_items(array_type: Any, batch_axes: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """The type of the same batch of other items."""
    spec = PartitionSpec(*array_type.sharding.spec[:batch_axes], *[None] * len(shape))
    shape, sharding = array_type.shape[:batch_axes] + shape, array_type.sharding.update(spec=spec)
    return array_type.update(shape=shape, dtype=dtype, sharding=sharding, weak_type=False)


def items_on_a_device(x: jax.Array, first_axis: int) -> int:
    """At most, since an auto mesh is split only later. The items are flattened."""
    sizes = jax.typeof(x).sharding.mesh.shape
    shards = math.prod(sizes[name] for name in jax.tree.leaves(mesh_axes(x)[first_axis:-1]))
    return int(math.prod(x.shape[first_axis:-1]) // shards)


def partitioned_devices(axis_context: Any) -> int:
    """How many devices the partitioner may split a call between."""
    if hasattr(axis_context, "num_devices"):
        return int(axis_context.num_devices)
    return math.prod(size for axis, size in axis_context.mesh.shape.items() if axis not in axis_context.manual_axes)


def copied_for_shards(shared: Any, batch: tuple[int, ...], devices: int) -> jax.Array:
    """Fills up the batch axes with enough copies that every shard with an item gets one."""
    own = shared.ndim - 1
    copies = [devices if jax.export.is_symbolic_dim(size) else min(size, devices) for size in batch[own:]]
    shape = (*shared.shape[:-1], *copies, shared.shape[-1])
    return jnp.broadcast_to(jnp.expand_dims(shared, range(own, len(batch))), shape)


def partitioning_attributes(operands: Sequence[Any], results: Sequence[Any]) -> dict[str, Any]:
    """From the types of a call, where the first operand is the batch."""
    batch = operands[0].shape[:-1]
    attributes = {"mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(len(batch))})}
    if any(jax.export.is_symbolic_dim(size) for each in operands for size in each.shape):
        return attributes  # Shardy's rules need sizes.
    sizes, fresh = list(batch), itertools.count(len(batch))

    def mapping(shape: tuple[int, ...]) -> Any:
        factors = [axis if batch[axis : axis + 1] == (size,) else next(fresh) for axis, size in enumerate(shape)]
        sizes.extend(size for size, factor in zip(shape, factors, strict=True) if factor >= len(batch))
        return sdy.TensorMappingAttr.get([sdy.DimMappingAttr.get([factor]) for factor in factors])

    mappings = [[mapping(each.shape) for each in types] for types in (operands, results)]
    whole = list(range(len(batch), len(sizes)))
    rule = sdy.OpShardingRuleAttr.get(sizes, *mappings, need_replication_factors=whole, is_custom=True)
    return attributes | {"sdy.sharding_rule": rule}
