"""Gives a custom op its derivatives as a kernel, so that they hold in a compiled graph, a trace or a stored program."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad

from .._arrays.item import Item
from .._core.spec import Spec
from ._compiler import never_compile

Tensors = Sequence[torch.Tensor | None]
Parameters = tuple[Any, ...]


class Rules(NamedTuple):
    """For an op whose tensors come before its parameters, and which is linear in the first."""

    op: Any
    tensor_count: int
    # From the tensors, their tangents and the parameters: the result's tangent, or None if that is zero.
    tangent: Callable[[Tensors, Tensors, Parameters], torch.Tensor | None]
    # From the result's gradient, the tensors, which of them need a gradient, and the parameters.
    # The first tensor is kept for this only if another needs a gradient.
    gradients: Callable[[torch.Tensor, Tensors, Sequence[bool], Parameters], Tensors]
    # From the parameters: why the tensors after the first have no derivatives, or None if they have.
    refusal: Callable[[Parameters], str | None] = lambda _: None


def _l_major_row_starts(spec: Spec, device: torch.device) -> torch.Tensor:
    """Computed on the device, since a CUDA graph cannot capture a copy from pageable memory."""
    lengths = torch.arange(1, spec.lmax + 2, device=device).clamp(max=spec.mmax + 1)
    return lengths.cumsum(0) - lengths


def weighted(x: torch.Tensor, spec: Spec, item: Item, factor: float) -> torch.Tensor:
    """Multiplies the entries with m > 0 of a real field, which the library's adjoints count twice and autograd once."""
    if item.zero_order is None:
        return x
    weights = torch.full(item.shape[-1:], factor, dtype=torch.float32, device=x.device)
    if isinstance(item.zero_order, slice):
        weights[item.zero_order].fill_(1)
    else:
        weights.index_fill_(0, _l_major_row_starts(spec, x.device), 1)
    return x * weights


class _Call(NamedTuple):
    rules: Rules
    keys: torch.DispatchKeySet
    parameters: Parameters
    duals: Tensors  # the tensors with any tangents, which a gradient's own tangent needs
    forward_mode: bool

    def below_autograd(self, tensors: Tensors) -> torch.Tensor:
        with torch._C._AutoDispatchBelowAutograd():
            return self.rules.op.redispatch(self.keys & torch._C._after_autograd_keyset, *tensors, *self.parameters)


class _Recorded(torch.autograd.Function):  # type: ignore[misc]
    """Reverse mode for one level of torch.func. As with a built-in op, the dispatcher visits the other levels."""

    @staticmethod
    def forward(ctx: Any, call: _Call, *tensors: torch.Tensor) -> torch.Tensor:
        ctx.real_input = not tensors[0].is_complex()
        ctx.rules, ctx.parameters = call.rules, call.parameters
        first, *others = ctx.needs_input_grad[1:]
        ctx.needs = (first, *(needed and call.rules.refusal(call.parameters) is None for needed in others))
        ctx.save_for_backward(call.duals[0] if any(ctx.needs[1:]) else None, *call.duals[1:])
        # apply() turns both modes off, which would hide the call from the outer levels.
        with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(call.forward_mode):
            return call.below_autograd(tensors)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        if gradient.is_sparse:
            gradient = gradient.to_dense()
        first, *others = ctx.rules.gradients(gradient, ctx.saved_tensors, ctx.needs, ctx.parameters)
        return None, first.real if ctx.real_input and first is not None else first, *others


class _Refused(torch.autograd.Function):  # type: ignore[misc]
    """A node of its own, so that autograd comes to it only if this very gradient is wanted."""

    @staticmethod
    def forward(ctx: Any, reason: str, forward_mode: bool, tensor: torch.Tensor) -> torch.Tensor:
        ctx.reason = reason
        with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(forward_mode), torch._C._AutoDispatchBelowAutograd():
            return tensor.view_as(tensor)

    @staticmethod
    def backward(ctx: Any, _: torch.Tensor) -> None:
        raise NotImplementedError(ctx.reason)


def _requires_grad(tensor: torch.Tensor | None) -> bool:
    return tensor is not None and bool(tensor.requires_grad)


def _with_gradient(call: _Call, tensors: Tensors) -> torch.Tensor:
    if not (torch.is_grad_enabled() and any(map(_requires_grad, tensors))):
        return call.below_autograd(tensors)
    if torch._C._is_tracing():  # The tracer pauses inside an op, unless torch.func comes before it.
        raise RuntimeError("healfft cannot put reverse-mode torch.func in torch.jit.trace: use torch.compile")
    # Function.apply would hand the call back to torch.func, which has already chosen this level.
    with enable_single_level_autograd_function():
        if reason := call.rules.refusal(call.parameters):
            refuse = super(torch.autograd.Function, _Refused).apply
            others = (refuse(reason, call.forward_mode, each) if _requires_grad(each) else each for each in tensors[1:])
            tensors = (tensors[0], *others)
        return super(torch.autograd.Function, _Recorded).apply(call, *tensors)


def register_derivatives(library: torch.library.Library, rules: Rules) -> None:
    def differentiate(keys: torch.DispatchKeySet, *arguments: Any) -> torch.Tensor:
        duals, parameters = arguments[: rules.tensor_count], arguments[rules.tensor_count :]
        call = _Call(rules, keys, parameters, duals, forward_ad._is_fwd_grad_enabled())
        # PyTorch has one dual level, which compiled graphs open without telling forward_ad.
        pairs = [(None, None) if dual is None else forward_ad.unpack_dual(dual, level=0) for dual in duals]
        primals, tangents = zip(*pairs, strict=True)
        if all(tangent is None for tangent in tangents):
            return _with_gradient(call, duals)
        if any(tangent is not None for tangent in tangents[1:]) and (reason := rules.refusal(parameters)):
            raise NotImplementedError(reason)
        result, tangent = _with_gradient(call, primals), rules.tangent(primals, tangents, parameters)
        return result if tangent is None else forward_ad.make_dual(result, tangent, level=0)

    never_compile(differentiate)
    # torch.library.register_autograd drops tangents, and torch.func refuses the Function that it makes.
    library.impl(rules.op, differentiate, "Autograd", with_keyset=True)


never_compile(_Recorded.backward, _Refused.backward)
