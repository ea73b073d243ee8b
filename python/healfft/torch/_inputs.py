"""What every function does with a tensor that it is given."""

from typing import Any

import torch

from .._arrays.masks import without_mask
from .._constants import F32, F64

_RUN_AS_F32 = frozenset(
    dtype
    for dtype in vars(torch).values()
    if isinstance(dtype, torch.dtype) and (dtype.is_floating_point or dtype.is_complex)
) - {torch.float64, torch.complex128}


def dense(name: str, x: Any) -> torch.Tensor:
    if not isinstance(x, torch.Tensor):
        raise TypeError(f"{name} is a {type(x).__name__}, not a tensor; healfft.Plan takes other arrays")
    if x.layout is not torch.strided or x.is_nested:
        kind = "is nested" if x.is_nested else f"has layout {x.layout}"
        raise TypeError(f"{name} {kind}, but healfft takes only dense tensors")
    return without_mask(name, x) if isinstance(x, torch.masked.MaskedTensor) else x


def precision_for(x: torch.Tensor) -> int:
    return F32 if x.dtype in _RUN_AS_F32 else F64
