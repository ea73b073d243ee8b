"""The FFI call that the primitive lowers to."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.extend.mlir import lower_with_sharding_in_types
from jax.interpreters import mlir

from .. import _native
from .._autodiff.operators import COUNT, FIRST_BAD, NUMBERS, Call, Operator, checked, shapes
from .._core.description import encode
from .._core.plan import Plan
from .._core.spec import Spec
from .._cuda.devices import HOST
from .._ops.points import memory_sizes
from ._plans import Claim, lent_plan
from ._sharding import copied_for_shards, items_on_a_device, partitioned_devices, partitioning_attributes, with_items

for _target, _stages in _native.xla_handlers().items():
    jax.ffi.register_ffi_target(_target, _stages, platform="cpu" if _target == "healfft_cpu" else "CUDA")
    jax.ffi.register_ffi_target_as_batch_partitionable(_target)


def _lower_call(
    context: Any, *operands: Any, target: str, is_partitioned: bool, attributes: tuple[tuple[str, Any], ...], **_: Any
) -> Any:
    extra = partitioning_attributes(context.avals_in, context.avals_out) if is_partitioned else None
    # Indexing with () leaves a number as a NumPy scalar.
    values = {name: value if isinstance(value, str) else np.array(value)[()] for name, value in attributes}
    # The buffers are sized from an explicit mesh's types, which JAX leaves unenforced at the edge of a shard_map.
    x = lower_with_sharding_in_types(context, operands[0], context.avals_in[0])
    result, *buffers = jax.ffi.ffi_lowering(target, extra_attributes=extra)(context, x, *operands[1:], **values)
    return lower_with_sharding_in_types(context, result, context.avals_out[0]), *buffers


# jax.ffi.ffi_call has no way to pass the partitioner's attributes.
_call = Primitive("healfft_call")
_call.multiple_results = True
_call.def_abstract_eval(lambda *_, results, **__: results)
mlir.register_lowering(_call, _lower_call)


def _gpus() -> list[Any]:
    try:
        return list(jax.local_devices(backend="cuda"))
    except RuntimeError:  # The program is for another machine.
        return []


def _text(words: tuple[Any, ...], numbers: tuple[float, ...] = ()) -> str:
    return " ".join(",".join(map(str, numbers)) if word == NUMBERS else str(word) for word in words)


def _buffer_sizes(plan: Plan | None, operator: Operator, batch: int, count: int) -> Sequence[int]:
    """Of the workspace, and of any memory for sorted points or `first_bad`. With no plan, the handler finds its own."""
    run = operator.run
    if operator.role in ("sorted_points", "packed_points"):
        if plan is None:
            return 0, 0
        workspace, points = memory_sizes(plan, count, batch)
        return workspace, 0 if operator.set_format == _native.points_format(plan.handle) else points
    size = 0
    if plan is not None and run.workspace:
        function, words = run.workspace[0], [count if word == COUNT else word for word in run.workspace[1:]]
        size = getattr(_native, function)(plan.handle, *words, _native.Call(batch=batch, iterations=run.iterations))
    return (size, 8) if FIRST_BAD in run.words else (size,)


class Program:
    """What is being lowered. An eager one is a single call outside jit, and keeps no plan from eviction."""

    def __init__(self, module: Any, platform: str, is_eager: bool) -> None:
        self._module, self._platform, self._is_eager = module, platform, is_eager
        self._devices = partitioned_devices(module.axis_context)
        self._runs_here = not module.lowering_parameters.for_export and (platform == "cpu" or bool(_gpus()))

    def _plan(self, spec: Spec) -> Plan | None:
        """To size the buffers of a call. A program for elsewhere has none, and finds its memory as it runs."""
        if not self._runs_here:
            return None
        if not self._is_eager:
            self._module.add_keepalive(Claim(encode(spec)))
        if self._platform == "cpu":
            return lent_plan(spec, HOST, is_pinned=not self._is_eager)
        # Lowering does not know which GPU will run the program. On any other, the handlers make their own plan.
        device = jax.config.jax_default_device
        if getattr(device, "platform", None) not in ("gpu", "cuda"):
            device = _gpus()[0]
        return lent_plan(spec, int(device.local_hardware_id), is_pinned=not self._is_eager)

    def apply(self, call: Call, x: jax.Array, *constants: jax.Array) -> jax.Array:
        operator, batch = checked(call, x.shape, shapes(constants))
        run, sets, items = operator.run, batch[: call.mapped_axes], [item for _, item in operator.constants]
        x = x.astype(operator.source.dtype).reshape((*batch, operator.source.size))
        flat: list[Any] = [
            each.astype(item.dtype).reshape((*sets, item.size)) for each, item in zip(constants, items, strict=False)
        ]
        attributes = {
            "description": encode(run.spec),
            "call": _text(run.words, run.numbers),
            "workspace": _text(run.workspace),
            "role": operator.role,
            "iterations": run.iterations,
            "flags": run.flags,
            "mapped_axes": call.mapped_axes,
            "width": operator.width,
        }
        plan, count = self._plan(run.spec), math.prod(operator.points)
        if operator.role == "sorted_points":
            flat += [np.empty(0, items[1].dtype)] * (2 - len(flat))
        elif operator.role == "packed_points":
            flat, attributes = flat[-1:], attributes | {"count": count, "set_format": operator.set_format}
        sizes = _buffer_sizes(plan, operator, items_on_a_device(x, len(sets)) if plan else 0, count)
        result = with_items(jax.typeof(x), len(batch), (operator.target.size,), operator.target.dtype)
        return self._custom_call(x, flat, result, sizes, attributes).reshape(batch + operator.target.shape)

    def _custom_call(
        self, x: jax.Array, constants: list[Any], result: Any, buffer_sizes: Sequence[int], attributes: dict[str, Any]
    ) -> jax.Array:
        """`x` is a batch of flattened items. Each constant has some of its leading axes, and one more."""
        batch = x.shape[:-1]
        # A program that was exported for one device may be called on any number, for which no copies would suffice.
        is_partitioned = bool(batch) and (self._devices > 1 or not (self._runs_here or constants))
        if is_partitioned:
            constants = [copied_for_shards(each, batch, self._devices) for each in constants]
        # Axes of 1 leave each shard a whole buffer. Rows keep each dimension within 32 bits, however large it is.
        ones = (1,) * len(batch) if is_partitioned else ()
        buffers = [jax.core.ShapedArray((*ones, size // 1024 + 1, 1024), np.uint8) for size in buffer_sizes]
        # XLA refuses an empty graph, and a loop over sets of constants could make a huge one.
        in_graph = self._can_be_captured() and x.size > 0 and result.size > 0 and not attributes["mapped_axes"]
        return _call.bind(
            x,
            *constants,
            target="healfft_cuda_graph" if in_graph else f"healfft_{self._platform}",
            results=(result, *buffers),
            is_partitioned=is_partitioned,
            attributes=(*attributes.items(), *[("eager", 1)] * self._is_eager),
        )[0]

    def _can_be_captured(self) -> bool:
        """A graph can take no further memory, so the buffers must have been sized for the GPU that runs it."""
        keeps_its_plan = self._runs_here and not self._is_eager
        return self._platform == "cuda" and keeps_its_plan and len({gpu.device_kind for gpu in _gpus()}) == 1
