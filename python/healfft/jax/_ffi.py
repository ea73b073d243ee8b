"""The FFI call that every primitive lowers to, and the plan behind it."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import mlir

from .._cache import cached_plan, keep_for_compiled_code
from .._description import encode
from .._device import HOST
from .._plan import Plan
from .._spec import Spec

_handlers = ctypes.CDLL(str(Path(__file__).parent.parent / "libhealfft_xla.so"))
_handlers.healfft_xla_offer.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int32, ctypes.c_void_p


def _register(target: str, platform: str, planning_stage: str) -> None:
    symbols = {planning_stage: f"healfft_xla_{target}_plan", "execute": f"healfft_xla_{target}"}
    bundle = {stage: jax.ffi.pycapsule(getattr(_handlers, symbol)) for stage, symbol in symbols.items()}
    jax.ffi.register_ffi_target(f"healfft_{target}", bundle, platform=platform)


_register("cpu", "cpu", "instantiate")
_register("cuda", "CUDA", "initialize")


def _planning_device() -> int:
    """Lowering does not know which GPU will run the program. On any other, the handlers make their own plan."""
    device = jax.config.jax_default_device
    if getattr(device, "platform", None) not in ("gpu", "cuda"):
        device = jax.local_devices(backend="cuda")[0]
    return int(device.local_hardware_id)


def shared_plan(platform: str, spec: Spec) -> Plan:
    """It sizes a program's buffers, and the handlers then run it."""
    device = HOST if platform == "cpu" else _planning_device()
    plan = cached_plan(spec, device)
    keep_for_compiled_code(spec, device)
    description = np.array(encode(spec), np.int64)
    _handlers.healfft_xla_offer(description.ctypes.data, description.size, device, plan._pin())
    return plan


def call_handler(
    platform: str,
    spec: Spec,
    operands: tuple[Any, ...],
    result: jax.ShapeDtypeStruct,
    buffer_sizes: tuple[int, ...],
    which: int,
    iterations: int = 0,
    **attributes: Any,
) -> jax.Array:
    # Rows keep each dimension within 32 bits, however large a buffer.
    buffers = (jax.ShapeDtypeStruct((size // 1024 + 1, 1024), np.uint8) for size in buffer_sizes)
    call = jax.ffi.ffi_call(f"healfft_{platform}", (result, *buffers))
    attributes |= {"operator": np.int64(which), "iterations": np.int64(iterations)}
    return call(*operands, description=np.array(encode(spec), np.int64), **attributes)[0]


def implement(primitive: Primitive, lowering: Callable[..., jax.Array], parameters: tuple[str, ...]) -> None:
    """`lowering` takes the primitive's operands and parameters, and `platform`."""
    compiled = jax.jit(lambda *operands, **given: primitive.bind(*operands, **given), static_argnames=parameters)

    def evaluate(*operands: jax.Array, **given: Any) -> jax.Array:
        with jax.disable_jit(False):
            return compiled(*operands, **given)

    primitive.def_impl(evaluate)
    for platform in ("cpu", "cuda"):
        rule = mlir.lower_fun(functools.partial(lowering, platform=platform), multiple_results=False)
        mlir.register_lowering(primitive, rule, platform=platform)
