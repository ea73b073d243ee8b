"""The FFI call that every primitive lowers to."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.extend.mlir import lower_with_sharding_in_types
from jax.interpreters import mlir

from .._core.description import encode
from .._core.plan import Plan
from .._core.spec import Spec
from .._cuda.devices import HOST
from ._plans import Claim, handlers, lent_plan
from ._sharding import copied_for_shards, partitioned_devices, partitioning_attributes


def _register(target: str, platform: str, planning_stage: str, planning: str) -> None:
    symbols = {planning_stage: f"healfft_xla_{planning}", "execute": f"healfft_xla_{target}"}
    bundle = {stage: jax.ffi.pycapsule(getattr(handlers, symbol)) for stage, symbol in symbols.items()}
    jax.ffi.register_ffi_target(f"healfft_{target}", bundle, platform=platform)
    jax.ffi.register_ffi_target_as_batch_partitionable(f"healfft_{target}")


_register("cpu", "cpu", "instantiate", "cpu_plan")
_register("cuda", "CUDA", "initialize", "cuda_plan")
_register("cuda_graph", "CUDA", "initialize", "cuda_plan")


def _lower_call(
    context: Any, *operands: Any, target: str, is_partitioned: bool, attributes: tuple[tuple[str, Any], ...], **_: Any
) -> Any:
    extra = partitioning_attributes(context.avals_in, context.avals_out) if is_partitioned else None
    # Indexing with () leaves a number as a NumPy scalar.
    values = {name: np.array(value)[()] for name, value in attributes}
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


class Program:
    """What is being lowered."""

    def __init__(self, module: Any, platform: str) -> None:
        self._module = module
        self._platform = platform
        self._devices = partitioned_devices(module.axis_context)
        self._runs_here = not module.lowering_parameters.for_export and (platform == "cpu" or bool(_gpus()))

    def plan(self, spec: Spec) -> Plan | None:
        """To size the buffers of a call. A program for elsewhere has none, and finds its memory as it runs."""
        if not self._runs_here:
            return None
        self._module.add_keepalive(Claim(encode(spec)))
        if self._platform == "cpu":
            return lent_plan(spec, HOST)
        # Lowering does not know which GPU will run the program. On any other, the handlers make their own plan.
        device = jax.config.jax_default_device
        if getattr(device, "platform", None) not in ("gpu", "cuda"):
            device = _gpus()[0]
        return lent_plan(spec, int(device.local_hardware_id))

    def call(
        self,
        spec: Spec,
        which: int,
        x: jax.Array,
        shared: tuple[Any, ...],
        result: Any,
        buffer_sizes: tuple[int, ...],
        attributes: dict[str, Any],
    ) -> jax.Array:
        """`x` is a batch of flattened items. Each of `shared` has some of its leading axes, and one more."""
        batch = x.shape[:-1]
        # A program that was exported for one device may be called on any number, for which no copies would suffice.
        is_partitioned = bool(batch) and (self._devices > 1 or not (self._runs_here or shared))
        if is_partitioned:
            shared = tuple(copied_for_shards(each, batch, self._devices) for each in shared)
        # Axes of 1 leave each shard a whole buffer. Rows keep each dimension within 32 bits, however large it is.
        ones = (1,) * len(batch) if is_partitioned else ()
        buffers = [jax.core.ShapedArray((*ones, size // 1024 + 1, 1024), np.uint8) for size in buffer_sizes]
        # XLA refuses an empty graph, and a loop over sets of points could make a huge one.
        in_graph = self._can_be_captured() and x.size > 0 and result.size > 0 and not attributes.get("mapped_axes")
        return _call.bind(
            x,
            *shared,
            target="healfft_cuda_graph" if in_graph else f"healfft_{self._platform}",
            results=(result, *buffers),
            is_partitioned=is_partitioned,
            attributes=(("description", encode(spec)), ("operator", which), *attributes.items()),
        )[0]

    def _can_be_captured(self) -> bool:
        """A graph can take no further memory, so the buffers must have been sized for the GPU that runs it."""
        return self._platform == "cuda" and self._runs_here and len({gpu.device_kind for gpu in _gpus()}) == 1


def implement(primitive: Primitive, lowering: Callable[..., jax.Array], parameters: tuple[str, ...]) -> None:
    """`lowering` takes the primitive's operands and parameters, and `program`."""
    compiled = jax.jit(lambda *operands, **given: primitive.bind(*operands, **given), static_argnames=parameters)

    def evaluate(*operands: jax.Array, **given: Any) -> jax.Array:
        with jax.disable_jit(False):
            return compiled(*operands, **given)

    def lower(platform: str, context: Any, *operands: Any, **given: Any) -> Any:
        function = functools.partial(lowering, program=Program(context.module_context, platform))
        return mlir.lower_fun(function, multiple_results=False)(context, *operands, **given)

    primitive.def_impl(evaluate)
    for platform in ("cpu", "cuda"):
        mlir.register_lowering(primitive, functools.partial(lower, platform), platform=platform)
