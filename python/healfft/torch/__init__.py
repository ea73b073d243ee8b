"""Differentiable ring FFTs and spherical harmonic transforms for PyTorch, as the custom op healfft::transform.

Precision and device follow the input.
"""

from typing import Any, Unpack

import torch
from torch.autograd import forward_ad

from .. import _spec
from .._arguments import integer
from .._description import encode, encode_quickly
from .._masks import without_mask
from .._spec import F32, F64, Options, Pixelisation, describe, describe_quickly
from ._op import call_plan, transform

__all__ = ["forward", "forward_adjoint", "inverse", "inverse_adjoint"]

_RUN_AS_F32 = frozenset(
    dtype
    for dtype in vars(torch).values()
    if isinstance(dtype, torch.dtype) and (dtype.is_floating_point or dtype.is_complex)
) - {torch.float64, torch.complex128}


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


def _run(
    which: int, x: Any, nside: Pixelisation, lmax: int | None, mmax: int | None, iterations: int, options: Options
) -> Any:
    if not isinstance(x, torch.Tensor):
        raise TypeError(f"the input is a {type(x).__name__}, not a tensor; healfft.Plan takes other arrays")
    if x.layout is not torch.strided or x.is_nested:
        kind = "is nested" if x.is_nested else f"has layout {x.layout}"
        raise TypeError(f"the input {kind}, but healfft takes only dense tensors")
    precision = F32 if x.dtype in _RUN_AS_F32 else F64
    if _is_unobserved(x):
        return call_plan(x, which, describe_quickly(nside, lmax, mmax, precision, options), iterations)
    if isinstance(x, torch.masked.MaskedTensor):
        x = without_mask("the input", x)
    if torch.compiler.is_compiling() or torch._C._is_tracing():  # Here sizes may be symbols or traced tensors.
        description = encode(describe(nside, lmax, mmax, precision, options))
    else:
        description = encode_quickly(describe_quickly(nside, lmax, mmax, precision, options))
    return transform(x, which, list(description), integer("iterations", iterations))


def forward(
    x: torch.Tensor,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    iterations: int = 0,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Maps to coefficients: analysis."""
    return _run(_spec.FORWARD, x, nside, lmax, mmax, iterations, options)


def inverse(
    x: torch.Tensor,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Coefficients to maps: synthesis."""
    return _run(_spec.INVERSE, x, nside, lmax, mmax, 0, options)


def forward_adjoint(
    x: torch.Tensor,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    iterations: int = 0,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Coefficients to maps: the adjoint of forward."""
    return _run(_spec.FORWARD_ADJOINT, x, nside, lmax, mmax, iterations, options)


def inverse_adjoint(
    x: torch.Tensor,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Maps to coefficients: the adjoint of inverse."""
    return _run(_spec.INVERSE_ADJOINT, x, nside, lmax, mmax, 0, options)
