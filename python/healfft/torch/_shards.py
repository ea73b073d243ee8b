"""Runs a function of whole items on each rank's part of a DTensor's batch.

DTensor has no rule that keeps a batch sharded through the gradient of a gather, and refuses plain tensors of indices.
"""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._autodiff.library import Operand


def _sharded_axis(operands: Sequence[Operand], batch: tuple[int, ...], mesh_axis: int) -> int | None:
    """The axis of the batch that this axis of the mesh splits in the first operand that has one, from the end."""
    for tensor, leading in operands:
        placement = tensor.placements[mesh_axis]
        if placement.is_shard() and placement.dim < len(leading):
            axis = placement.dim - len(leading)
            if leading[axis] == batch[axis]:
                return int(axis)
    return None


def on_local_shards(function: Callable[..., torch.Tensor], operands: Sequence[Operand]) -> torch.Tensor:
    """The result's leading axes are the broadcast ones. A plain tensor beside a DTensor counts as replicated."""
    # It is slow to import, and there is no DTensor until something has.
    module: Any = sys.modules.get("torch.distributed.tensor")
    meshes = [tensor.device_mesh for tensor, _ in operands if module and isinstance(tensor, module.DTensor)]
    if not meshes:
        return function(*[tensor for tensor, _ in operands])
    mesh, whole = meshes[0], module.Replicate()
    operands = [
        (tensor if isinstance(tensor, module.DTensor) else module.DTensor.from_local(tensor, mesh), leading)
        for tensor, leading in operands
    ]
    batch = tuple(torch.broadcast_shapes(*[leading for _, leading in operands]))
    axes = [_sharded_axis(operands, batch, mesh_axis) for mesh_axis in range(mesh.ndim)]

    def placements(leading: tuple[int, ...], if_shared: Any) -> list[Any]:
        def along(axis: int) -> Any:
            has_axis = -axis <= len(leading) and leading[axis] == batch[axis]
            return module.Shard(len(leading) + axis) if has_axis else if_shared

        return [whole if axis is None else along(axis) for axis in axes]

    def local(tensor: Any, leading: tuple[int, ...]) -> torch.Tensor:
        # Each rank has part of the gradient of what all ranks' items share.
        gradient = placements(leading, module.Partial())
        return tensor.redistribute(mesh, placements(leading, whole)).to_local(grad_placements=gradient)

    result = function(*[local(*operand) for operand in operands]).contiguous()
    shape = (*batch, *result.shape[len(batch) :])
    strides = tuple([math.prod(shape[axis + 1 :]) for axis in range(len(shape))])
    return module.DTensor.from_local(result, mesh, placements(batch, whole), shape=shape, stride=strides)
