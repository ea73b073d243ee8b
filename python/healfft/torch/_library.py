"""PyTorch's tensors, for the functions that all libraries share. Plain Python, so that torch.compile can trace it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Unpack

import torch
from torch.compiler import is_dynamo_compiling

from .._arrays.masks import without_mask
from .._arrays.spaces import space_of
from .._autodiff.differentiable import Differentiable
from .._autodiff.layout import AlmLabels, ArrayOps, Layout, stored_shape
from .._autodiff.library import NO_CHECK, Operand, traced_message
from .._autodiff.operators import Call
from .._constants import F32, F64
from .._core.spec import Options, Pixelisation, Spec, describe, describe_quickly
from .._cuda.captures import is_capturing
from .._cuda.devices import HOST
from ._autograd import register
from ._internals import constant_to_compiler, is_unobserved, require_value
from ._op import bind, compute, item_axes
from ._shards import on_local_shards

_RUN_AS_F32 = frozenset(
    dtype
    for dtype in vars(torch).values()
    if isinstance(dtype, torch.dtype) and (dtype.is_floating_point or dtype.is_complex)
) - {torch.float64, torch.complex128}

constant_to_compiler(stored_shape)


def layout_on(device: Any, spec: Spec) -> Layout:
    ops = ArrayOps(
        torch,
        lambda count: torch.arange(count, device=device),
        lambda values, counts, total: values.repeat_interleave(counts, output_size=total),
        # The gradient of index_select along a last axis is slow on the CPU, and that of x[..., at] sorts on a GPU.
        lambda x, at: x.gather(-1, at.expand(*x.shape[:-1], -1)),
        torch.complex,
    )
    return Layout(spec, ops)


class Torch(Differentiable[torch.Tensor, torch.Tensor]):
    xp, stop_gradient = torch, ".detach()"
    bind = staticmethod(bind)
    complex = staticmethod(torch.complex)
    held = staticmethod(torch.detach)
    matmul = staticmethod(torch.matmul)
    solve_lower = staticmethod(functools.partial(torch.linalg.solve_triangular, upper=False))

    def take(self, name: str, x: Any) -> torch.Tensor:
        if not isinstance(x, torch.Tensor):
            raise TypeError(f"{name} is a {type(x).__name__}, not a tensor; healfft.Plan takes other arrays")
        if x.layout is not torch.strided or x.is_nested:
            kind = "is nested" if x.is_nested else f"has layout {x.layout}"
            raise TypeError(f"{name} {kind}, but healfft takes only dense tensors")
        return without_mask(name, x) if isinstance(x, torch.masked.MaskedTensor) else x

    def precision(self, x: torch.Tensor) -> int:
        return F32 if x.dtype in _RUN_AS_F32 else F64

    def precision_of(self, dtype: torch.dtype | None) -> int:
        if dtype not in (None, torch.float32, torch.float64):
            raise ValueError(f"dtype = {dtype} is neither torch.float64 nor torch.float32")
        return F64 if (torch.get_default_dtype() if dtype is None else dtype) == torch.float64 else F32

    def observer_of(self, *arrays: torch.Tensor) -> "Torch | None":
        return None if all(map(is_unobserved, arrays)) else self

    def kind(self, x: torch.Tensor) -> str:
        return "c" if x.is_complex() else "f" if x.is_floating_point() else "b" if x.dtype == torch.bool else "i"

    def describe(
        self, nside: Pixelisation, lmax: int | None, mmax: int | None, precision: int, options: Options
    ) -> Spec:
        self.refuse_traced({"nside": nside, "lmax": lmax, "mmax": mmax, **options})
        return (describe if is_dynamo_compiling() else describe_quickly)(nside, lmax, mmax, precision, options)

    def refuse_traced(self, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            if isinstance(value, torch.Tensor):
                require_value(value, traced_message(name, value.ndim > 0))

    def require_constant(self, name: str, value: Any) -> None:
        if isinstance(value, torch.Tensor):
            raise TypeError(f"{name} is a tensor, but must be a constant with no derivative: use {name}.tolist()")

    def apply(self, call: Call, x: torch.Tensor, constants: Sequence[Any] = (), check: bool | None = None) -> Any:
        if check:
            raise TypeError(NO_CHECK)
        constants = constants and [each.to(x.device) for each in constants]
        if is_unobserved(x) and all(map(is_unobserved, constants)):
            return compute(call, x, constants)
        if not any(hasattr(tensor, "device_mesh") for tensor in (x, *constants)):
            return bind(call, x, *constants)
        batch = tuple(x.shape[: x.ndim - item_axes(call, constants)])
        operands = [(x, batch), *[(each, batch[: call.mapped_axes]) for each in constants]]
        return on_local_shards(lambda *local: bind(call, *local), operands)

    def cast(self, x: torch.Tensor, precision: int, beside: Any = None, *, is_complex: bool = False) -> torch.Tensor:
        types = (torch.float32, torch.complex64) if precision == F32 else (torch.float64, torch.complex128)
        return x.to((x if beside is None else beside).device, types[1 if is_complex else 0])

    def on_items(self, function: Callable[..., torch.Tensor], operands: Sequence[Operand]) -> torch.Tensor:
        return on_local_shards(function, operands)

    def with_layout(self, function: Callable[..., Any], spec: Spec, *arrays: torch.Tensor) -> Any:
        return function(layout_on(arrays[0].device, spec), *arrays)

    def through_floats(self, move: Callable[[torch.Tensor], torch.Tensor], integers: torch.Tensor) -> torch.Tensor:
        dtype = integers.dtype
        if dtype.itemsize < 8:
            return move(integers.float() if dtype.itemsize < 4 else integers.double()).to(dtype)
        signed = integers.view(torch.int64)
        halves = move(torch.complex((signed >> 32).double(), (signed & 2**32 - 1).double()))
        return (halves.real.long() << 32 | halves.imag.long()).view(dtype)

    def is_array(self, value: Any) -> bool:
        return isinstance(value, torch.Tensor)

    def arange(self, count: int, beside: torch.Tensor) -> torch.Tensor:
        return torch.arange(count, device=beside.device)

    def seed_words(self, seed: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        if seed.ndim or self.kind(seed) != "i":
            raise TypeError(f"seed is {seed.dtype}{list(seed.shape)}, but must be one integer")
        return seed.long(), seed.long() >> 32

    def inspect(self, function: Callable[[int], None], number: torch.Tensor, *, always: bool) -> None:
        if always or (is_unobserved(number) and not is_capturing(space_of(number).stream())):
            function(int(number))

    def on_host(self, name: str, x: Any) -> Any:
        if not isinstance(x, torch.Tensor):
            return x
        if not is_unobserved(self.take(name, x)):
            raise TypeError(
                f"{name} is traced or requires grad, but fixed points are not: give it to inverse_at instead"
            )
        return x.cpu()

    def device_of(self, x: Any) -> int:
        return space_of(x).device if isinstance(x, torch.Tensor) else HOST

    def from_host(self, array: Any, beside: Any) -> torch.Tensor:
        return torch.from_numpy(array).to(beside.device if isinstance(beside, torch.Tensor) else "cpu")


TORCH = Torch()
register(TORCH)


def alm_labels(
    lmax: int, mmax: int | None = None, *, device: torch.device | str | None = None, **options: Unpack[Options]
) -> AlmLabels:
    """Computes the arrays of :func:`healfft.alm_labels` on a device, so that a CUDA graph can capture the call.

    Args:
        lmax, mmax, **options: As for `healfft.alm_labels`.
        device: Where to make the tensors. It defaults to PyTorch's default device.

    Returns:
        :class:`~healfft.AlmLabels` of `int64` tensors.
    """
    return layout_on(device, TORCH.coefficients_spec(lmax, mmax, options)).labels()
