"""Differentiable ring FFTs and spherical harmonic transforms for PyTorch, as the custom op healfft::transform.

Precision and device follow the input.
"""

from collections.abc import Sequence
from typing import Any, Unpack

import torch
from torch.autograd import forward_ad

from . import _spec
from ._cache import cached_plan, keep_for_compiled_code
from ._device import HOST
from ._spaces import space_of
from ._spec import ADJOINT, Item, Options, Spec, arrays_of, describe, describe_quickly, integer

__all__ = ["forward", "forward_adjoint", "inverse", "inverse_adjoint"]

_NAME = "healfft::transform"
_SINGLE = (torch.float32, torch.complex64, torch.float16, torch.bfloat16)

torch.library.define(_NAME, "(Tensor x, int which, int[] description, int iterations) -> Tensor")
_op = torch.ops.healfft.transform.default


def _compute(x: torch.Tensor, which: int, description: Sequence[int], iterations: int) -> torch.Tensor:
    return _call_plan(x, which, Spec(*description), iterations)


def _call_plan(x: torch.Tensor, which: int, spec: Spec, iterations: int) -> torch.Tensor:
    space = space_of(x)
    plan = cached_plan(spec, space.device, space.stream())
    return plan._transform(which, space, x.detach() if x.requires_grad else x, iterations=iterations)


def _trace(x: torch.Tensor, which: int, description: Sequence[int], iterations: int) -> torch.Tensor:
    spec = Spec(*description)
    if x.device.type in ("cpu", "cuda"):
        for_device = HOST if x.device.type == "cpu" else x.device.index
        keep_for_compiled_code(spec, for_device)
    source, target = arrays_of(spec).of(which)
    shape = source.batch_of("the input", tuple(x.shape)) + target.shape
    return x.new_empty(shape, dtype=getattr(torch, target.dtype.name))


def _batched(_: Any, axes: tuple[Any, ...], x: torch.Tensor, *parameters: Any) -> tuple[torch.Tensor, int]:
    which, description, _iterations = parameters
    x = x.movedim(axes[0], 0)
    # Without this, an item with too few axes could borrow the mapped one.
    arrays_of(Spec(*description)).of(which)[0].batch_of("the input", tuple(x.shape[1:]))
    return _apply(x, *parameters), 0


def _weighted(x: torch.Tensor, item: Item, factor: float) -> torch.Tensor:
    """Multiplies the entries with m > 0 of a real field, which stand for -m too."""
    if item.zero_order is None:
        return x
    weights = torch.full(item.shape[-1:], factor, dtype=torch.float32, device=x.device)
    if isinstance(item.zero_order, slice):
        weights[item.zero_order].fill_(1)
    else:
        weights.index_fill_(0, torch.tensor(item.zero_order.tolist(), device=x.device), 1)
    return x * weights


def _remember(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    ctx.real_input = not inputs[0].is_complex()
    ctx.parameters = inputs[1:]


def _backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None, None, None]:
    # The library's adjoints count m > 0 twice, and autograd counts every entry once.
    which, description, iterations = ctx.parameters
    source, target = arrays_of(Spec(*description)).of(which)
    result = _weighted(_apply(_weighted(gradient, target, 0.5), ADJOINT[which], description, iterations), source, 2)
    return result.real if ctx.real_input else result, None, None, None


class _Linear(torch.autograd.Function):  # type: ignore[misc]
    """What a custom op cannot register for itself: forward mode, and the transforms of torch.func."""

    setup_context = staticmethod(_remember)
    backward = staticmethod(_backward)
    vmap = staticmethod(_batched)

    @staticmethod
    def forward(x: torch.Tensor, which: int, description: Sequence[int], iterations: int) -> torch.Tensor:
        return _op(x, which, description, iterations)

    @staticmethod
    def jvp(ctx: Any, tangent: torch.Tensor, *_: None) -> torch.Tensor:
        return _apply(tangent, *ctx.parameters)


def _apply(x: torch.Tensor, which: int, description: Sequence[int], iterations: int) -> torch.Tensor:
    if not torch.compiler.is_compiling() and (
        torch._C._are_functorch_transforms_active() or forward_ad.unpack_dual(x).tangent is not None
    ):
        return _Linear.apply(x, which, description, iterations)
    return _op(x, which, description, iterations)


torch.library.impl(_NAME, ("cpu", "cuda"), _compute)
torch.library.register_fake(_NAME, _trace)
torch.library.register_autograd(_NAME, _backward, setup_context=_remember)
torch.library.register_vmap(_NAME, _batched)


def _is_unobserved(x: torch.Tensor) -> bool:
    """Whether nothing records or intercepts the call, so that it can skip the dispatcher's overhead."""
    return (
        not torch.compiler.is_compiling()
        and type(x) is torch.Tensor
        and not (x.requires_grad or x.is_meta or torch.overrides.has_torch_function_unary(x))
        and not (torch._C._are_functorch_transforms_active() or torch._C._len_torch_dispatch_stack())
        and not torch._C._is_tracing()
        and forward_ad._current_level < 0
    )


def _run(which: int, x: Any, nside: int, lmax: int | None, mmax: int | None, iterations: int, options: Options) -> Any:
    if not isinstance(x, torch.Tensor):
        raise TypeError(f"the input is a {type(x).__name__}, not a tensor; healfft.Plan takes other arrays")
    if _is_unobserved(x):
        return _call_plan(x, which, describe_quickly(nside, lmax, mmax, x.dtype in _SINGLE, options), iterations)
    spec = describe(nside, lmax, mmax, x.dtype in _SINGLE, options)
    return _apply(x, which, list(spec), integer("iterations", iterations))


def forward(
    x: torch.Tensor,
    /,
    nside: int,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    iterations: int = 0,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Maps to coefficients: analysis."""
    return _run(_spec.FORWARD, x, nside, lmax, mmax, iterations, options)


def inverse(
    x: torch.Tensor, /, nside: int, lmax: int | None = None, mmax: int | None = None, **options: Unpack[Options]
) -> torch.Tensor:
    """Coefficients to maps: synthesis."""
    return _run(_spec.INVERSE, x, nside, lmax, mmax, 0, options)


def forward_adjoint(
    x: torch.Tensor,
    /,
    nside: int,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    iterations: int = 0,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Coefficients to maps: the adjoint of forward."""
    return _run(_spec.FORWARD_ADJOINT, x, nside, lmax, mmax, iterations, options)


def inverse_adjoint(
    x: torch.Tensor, /, nside: int, lmax: int | None = None, mmax: int | None = None, **options: Unpack[Options]
) -> torch.Tensor:
    """Maps to coefficients: the adjoint of inverse."""
    return _run(_spec.INVERSE_ADJOINT, x, nside, lmax, mmax, 0, options)
