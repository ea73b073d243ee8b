"""One linear primitive for all four operators. Its last axis holds a flattened item, and the others are the batch."""

import ctypes
import functools
import math
from pathlib import Path
from typing import Any

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from .._cache import cached_plan, keep_for_compiled_code
from .._description import encode
from .._device import HOST
from .._grid import Grid
from .._shapes import Item, arrays_of
from .._spec import ADJOINT, Spec

_handlers = ctypes.CDLL(str(Path(__file__).parent.parent / "libhealfft_xla.so"))
_handlers.healfft_xla_offer.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int32, ctypes.c_void_p


def _register(target: str, platform: str, planning_stage: str) -> None:
    symbols = {planning_stage: f"healfft_xla_{target}_plan", "execute": f"healfft_xla_{target}"}
    bundle = {stage: jax.ffi.pycapsule(getattr(_handlers, symbol)) for stage, symbol in symbols.items()}
    jax.ffi.register_ffi_target(f"healfft_{target}", bundle, platform=platform)


_register("cpu", "cpu", "instantiate")
_register("cuda", "CUDA", "initialize")

# So that a grid can be an argument of a function under jit. Exported programs store this name and these bytes.
jax.tree_util.register_static(Grid)
jax.export.register_pytree_node_serialization(
    Grid,
    serialized_name="healfft.Grid",
    serialize_auxdata=lambda grid: np.array(grid._words, "<i8").tobytes(),
    deserialize_auxdata=lambda data: Grid._from_words(np.frombuffer(data, "<i8").tolist()),
)

transform = Primitive("healfft")


def _planning_device() -> int:
    """Lowering does not know which GPU will run the program. On any other, the handlers make their own plan."""
    device = jax.config.jax_default_device
    if getattr(device, "platform", None) not in ("gpu", "cuda"):
        device = jax.local_devices(backend="cuda")[0]
    return int(device.local_hardware_id)


def _call_handler(x: jax.Array, *, platform: str, spec: Spec, which: int, iterations: int) -> jax.Array:
    device = HOST if platform == "cpu" else _planning_device()
    plan = cached_plan(spec, device)
    keep_for_compiled_code(spec, device)
    description = np.array(encode(spec), np.int64)
    _handlers.healfft_xla_offer(description.ctypes.data, description.size, device, plan._pin())

    batch, target = x.shape[:-1], arrays_of(spec).of(which)[1]
    # Rows keep each dimension within 32 bits, however large the workspace.
    rows = plan.workspace_size(math.prod(batch), iterations) // 1024 + 1
    results = jax.ShapeDtypeStruct((*batch, target.size), target.dtype), jax.ShapeDtypeStruct((rows, 1024), np.uint8)
    call = jax.ffi.ffi_call(f"healfft_{platform}", results)
    return call(x, description=description, operator=np.int64(which), iterations=np.int64(iterations))[0]


def _evaluate(x: jax.Array, **parameters: Any) -> jax.Array:
    with jax.disable_jit(False):
        return _compiled(x, **parameters)


def _result_type(x: Any, *, spec: Spec, which: int, iterations: int) -> Any:
    target = arrays_of(spec).of(which)[1]
    return x.update(shape=(*x.shape[:-1], target.size), dtype=target.dtype, weak_type=False)


def _batched(operands: tuple[jax.Array], axes: tuple[int], **parameters: Any) -> tuple[jax.Array, int]:
    return transform.bind(jnp.moveaxis(operands[0], axes[0], 0), **parameters), 0


def _weighted(x: jax.Array, item: Item, factor: float) -> jax.Array:
    """Multiplies the entries with m > 0 of a real field, which stand for -m too."""
    if item.zero_order is None:
        return x
    columns, real = item.shape[-1], jnp.finfo(x.dtype).dtype
    if isinstance(item.zero_order, slice):
        weights = jnp.where(jnp.arange(columns) < item.zero_order.stop, 1, factor).astype(real)
    else:
        weights = jnp.full(columns, factor, real).at[item.zero_order].set(1)
    weights = jnp.tile(weights, item.size // columns)
    return x * jnp.expand_dims(weights, range(x.ndim - 1)).astype(x.dtype)


def _transposed(cotangent: jax.Array, _: Any, *, spec: Spec, which: int, iterations: int) -> list[jax.Array]:
    # The library's adjoints conjugate and count m > 0 twice. JAX's transpose does neither.
    source, target = arrays_of(spec).of(which)
    weighted = _weighted(jnp.conj(cotangent), target, 0.5)
    adjoint = transform.bind(weighted, spec=spec, which=ADJOINT[which], iterations=iterations)
    return [jnp.conj(_weighted(adjoint, source, 2))]


_compiled = jax.jit(
    lambda x, **parameters: transform.bind(x, **parameters), static_argnames=("spec", "which", "iterations")
)
transform.def_impl(_evaluate)
transform.def_abstract_eval(_result_type)
batching.primitive_batchers[transform] = _batched
ad.deflinear2(transform, _transposed)
for _platform in ("cpu", "cuda"):
    _lowering = mlir.lower_fun(functools.partial(_call_handler, platform=_platform), multiple_results=False)
    mlir.register_lowering(transform, _lowering, platform=_platform)
