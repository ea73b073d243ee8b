"""Gives the op its derivatives as a kernel, so that they hold in a compiled graph, a trace or a stored program."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.autograd import forward_ad

from .._arrays.item import Item
from .._autodiff.derivatives import Slopes, refusal, tangent
from .._autodiff.library import Framework
from .._autodiff.operators import Call, Operator, operator_of
from .._core.spec import Spec
from . import _internals as internals
from ._op import Tensors, bind, library, op, shapes, unpack


class _Node(NamedTuple):
    """One call of the op, at one level of torch.func."""

    framework: Framework[Any]
    keys: torch.DispatchKeySet
    fields: Sequence[Any]  # the op's arguments after the tensors
    call: Call
    operator: Operator
    forward_mode: bool

    def below_autograd(self, x: torch.Tensor, first: Any = None, second: Any = None) -> torch.Tensor:
        return internals.redispatch_below_autograd(op, self.keys, x, first, second, *self.fields)

    def refusal(self) -> str | None:
        return refusal(self.framework, self.call, self.operator) if self.operator.constants else None


def _weighted(x: torch.Tensor, spec: Spec, item: Item, factor: float) -> torch.Tensor:
    """Multiplies the entries with m > 0 of a real field, which the library's adjoints count twice and autograd once."""
    if item.zero_order is None:
        return x
    weights = torch.full(item.shape[-1:], factor, dtype=torch.float32, device=x.device)
    if isinstance(item.zero_order, slice):
        weights[item.zero_order].fill_(1)
    else:  # The starts of l_major's rows, on the device, since a CUDA graph cannot capture a copy from pageable memory.
        lengths = torch.arange(1, spec.lmax + 2, device=x.device).clamp(max=spec.mmax + 1)
        weights.index_fill_(0, lengths.cumsum(0) - lengths, 1)
    return x * weights


def _position_gradient(node: _Node, gradient: torch.Tensor, x: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    """Of the real inner product of values and a scalar field."""
    call, shape = node.call, positions.shape[:-1]
    if call.spec.lmax == 0:
        return torch.zeros_like(positions)
    alm, values = (gradient, x) if call.is_adjoint else (x, gradient)
    summed = (*shape[: call.mapped_axes], *[1] * (values.ndim - len(shape)), *shape[call.mapped_axes :])
    south, east = (
        torch.real(values.conj() * slope).sum_to_size(summed).reshape(shape).to(positions.dtype)
        for slope in Slopes(node.framework, call, positions).of(alm)
    )
    return torch.stack([south, east * positions[..., 0].sin()], -1)


class _Recorded(internals.SingleLevelFunction):
    """Reverse mode for one level of torch.func. As with a built-in op, the dispatcher visits the other levels."""

    @staticmethod
    def forward(ctx: Any, node: _Node, duals: Tensors, *tensors: torch.Tensor) -> torch.Tensor:
        """`duals` are the tensors with any tangents, which a gradient's own tangent needs."""
        ctx.node, ctx.real_input, needs = node, not tensors[0].is_complex(), ctx.needs_input_grad[2:]
        ctx.needs = needs if node.refusal() is None else (needs[0], *[False] * len(needs[1:]))
        if len(tensors) > 1:
            ctx.save_for_backward(duals[0] if any(ctx.needs[1:]) else None, *duals[1:])
        # apply() turns both modes off, which would hide the call from the outer levels.
        with torch.enable_grad(), internals.forward_mode(node.forward_mode):
            return node.below_autograd(*tensors)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        call, (x, *constants) = ctx.node.call, ctx.saved_tensors or [None]
        source, target, *_ = ctx.node.operator
        gradient = _weighted(gradient.to_dense() if gradient.is_sparse else gradient, call.spec, target, 0.5)
        results = [None] * len(ctx.needs)
        if ctx.needs[0]:
            result = _weighted(bind(call.adjoint(), gradient, *constants), call.spec, source, 2)
            results[0] = result.real if ctx.real_input else result
        if any(ctx.needs[1:2]):
            results[1] = _position_gradient(ctx.node, gradient, x, constants[0])
        if any(ctx.needs[2:]):  # Rotations do nothing to a scalar field.
            results[2] = torch.zeros_like(constants[1])
        return None, None, *results


class _Refused(internals.SingleLevelFunction):
    """A node of its own, so that autograd comes to it only if this very gradient is wanted."""

    @staticmethod
    def forward(ctx: Any, reason: str, forward_mode: bool, tensor: torch.Tensor) -> torch.Tensor:
        ctx.reason = reason
        with torch.enable_grad(), internals.forward_mode(forward_mode), internals.below_autograd():
            return tensor.view_as(tensor)

    @staticmethod
    def backward(ctx: Any, _: torch.Tensor) -> None:
        raise NotImplementedError(ctx.reason)


def _with_gradient(node: _Node, duals: Tensors, x: torch.Tensor, *constants: torch.Tensor) -> torch.Tensor:
    if not (torch.is_grad_enabled() and (x.requires_grad or any(each.requires_grad for each in constants))):
        return node.below_autograd(x, *constants)
    if torch.jit.is_tracing():  # The tracer pauses inside an op, unless torch.func comes before it.
        raise RuntimeError("healfft cannot put reverse-mode torch.func in torch.jit.trace: use torch.compile")
    with internals.single_level():
        if reason := node.refusal():
            constants = tuple(_Refused.apply(reason, node.forward_mode, c) if c.requires_grad else c for c in constants)
        return _Recorded.apply(node, duals, x, *constants)


def _differentiate(node: _Node, duals: Tensors) -> torch.Tensor:
    # PyTorch has one dual level, which compiled graphs open without telling forward_ad.
    primals, tangents = zip(*[forward_ad.unpack_dual(dual, level=0) for dual in duals], strict=True)
    if all(each is None for each in tangents):
        return _with_gradient(node, duals, *duals)
    change = tangent(node.framework, node.call, node.operator, primals, tangents)
    result = _with_gradient(node, duals, *primals)
    return result if change is None else forward_ad.make_dual(result, change, level=0)


def register(framework: Framework[Any]) -> None:
    def kernel(keys: torch.DispatchKeySet, *arguments: Any) -> torch.Tensor:
        call, duals = unpack(arguments)
        operator, mode = operator_of(call, duals[1:] and shapes(duals[1:])), internals.is_forward_mode_on()
        return _differentiate(_Node(framework, keys, arguments[3:], call, operator, mode), duals)

    internals.never_compile(kernel, _Recorded.backward, _Refused.backward)
    # torch.library.register_autograd drops tangents, and torch.func refuses the Function that it makes.
    library.impl(op, kernel, "Autograd", with_keyset=True)
