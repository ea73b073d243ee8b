"""Gives the op its derivatives as a kernel, so that they hold in a compiled graph, a trace or a stored program."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.autograd import forward_ad

from .._arrays.item import Item
from .._autodiff.derivatives import RULES, refusal, rule_applies, tangent
from .._autodiff.library import Framework
from .._autodiff.operators import Call, Operator, operator_of, shapes
from .._core.spec import Spec
from . import _internals as internals
from ._op import Tensors, bind, library, op, unpack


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
        return refusal(self.framework, self.call, self.operator)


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


def _rule_gradients(ctx: Any, saved: Tensors, gradient: torch.Tensor, plain: torch.Tensor) -> list[torch.Tensor | None]:
    """For the input and each constant."""
    (framework, _, _, call, operator, _), (result, *arrays) = ctx.node, saved
    rule = RULES[call.name](framework, call, arrays, lambda: bind(call, *arrays) if result is None else result)
    of_input, *of_constants = rule.gradients(gradient, plain, ctx.needs)
    results = [of_input]
    for found, constant, (_, item), is_needed in zip(
        of_constants, arrays[1:], operator.constants, ctx.needs[1:], strict=False
    ):
        whole = torch.zeros_like(constant) if found is None and is_needed else found
        results.append(_weighted(whole, call.spec, item, 2) if is_needed else None)
    return results


class _Recorded(internals.SingleLevelFunction):
    """Reverse mode for one level of torch.func. As with a built-in op, the dispatcher visits the other levels."""

    @staticmethod
    def forward(ctx: Any, node: _Node, duals: Tensors, keeps_result: bool, *tensors: torch.Tensor) -> torch.Tensor:
        """`duals` are the tensors with any tangents, which a gradient's own tangent needs."""
        ctx.node, ctx.real_input, needs = node, not tensors[0].is_complex(), ctx.needs_input_grad[3:]
        ctx.needs = needs if node.refusal() is None else (needs[0], *[False] * len(needs[1:]))
        ctx.has_rule = rule_applies(node.call, node.operator, ctx.needs)
        # apply() turns both modes off, which would hide the call from the outer levels.
        with torch.enable_grad(), internals.forward_mode(node.forward_mode):
            result = node.below_autograd(*tensors)
        if ctx.has_rule or len(tensors) > 1:
            ctx.save_for_backward(result if keeps_result else None, duals[0] if ctx.has_rule else None, *duals[1:])
        return result

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        call, (source, target, _, adjoint, *_) = ctx.node.call, ctx.node.operator
        plain = gradient.to_dense() if gradient.is_sparse else gradient
        gradient = _weighted(plain, call.spec, target, 0.5)
        saved = ctx.saved_tensors  # A checkpoint gives them only once.
        results = _rule_gradients(ctx, saved, gradient, plain) if ctx.has_rule else [None] * len(ctx.needs)
        if ctx.needs[0] and not (ctx.has_rule and adjoint is None):
            result = _weighted(bind(call.adjoint(), gradient, *saved[2:]), call.spec, source, 2)
            results[0] = result.real if ctx.real_input else result
        return None, None, None, *results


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


def _with_gradient(
    node: _Node, duals: Tensors, has_tangents: bool, x: torch.Tensor, *constants: torch.Tensor
) -> torch.Tensor:
    if not (torch.is_grad_enabled() and (x.requires_grad or any(each.requires_grad for each in constants))):
        return node.below_autograd(x, *constants)
    if torch.jit.is_tracing():  # The tracer pauses inside an op, unless torch.func comes before it.
        raise RuntimeError("healfft cannot put reverse-mode torch.func in torch.jit.trace: use torch.compile")
    with internals.single_level():
        if reason := node.refusal():
            constants = tuple(_Refused.apply(reason, node.forward_mode, c) if c.requires_grad else c for c in constants)
        # A result gains its tangent only later, so a rule then has to compute it again.
        keeps_result = (
            not has_tangents
            and rule_applies(node.call, node.operator, [each.requires_grad for each in (x, *constants)])
            and RULES[node.call.name].reads_result(node.call)
        )
        result = _Recorded.apply(node, duals, keeps_result, x, *constants)
    return result.clone() if keeps_result else result  # The caller may change it in place.


def _differentiate(node: _Node, duals: Tensors) -> torch.Tensor:
    # PyTorch has one dual level, which compiled graphs open without telling forward_ad.
    primals, tangents = zip(*[forward_ad.unpack_dual(dual, level=0) for dual in duals], strict=True)
    if all(each is None for each in tangents):
        return _with_gradient(node, duals, False, *duals)
    result = _with_gradient(node, duals, True, *primals)
    change = tangent(node.framework, node.call, node.operator, primals, tangents, result)
    return result if change is None else forward_ad.make_dual(result, change, level=0)


def register(framework: Framework[Any]) -> None:
    def kernel(keys: torch.DispatchKeySet, *arguments: Any) -> torch.Tensor:
        call, duals = unpack(arguments)
        operator, mode = operator_of(call, duals[1:] and shapes(duals[1:])), internals.is_forward_mode_on()
        return _differentiate(_Node(framework, keys, arguments[3:], call, operator, mode), duals)

    internals.never_compile(kernel, _Recorded.backward, _Refused.backward)
    # torch.library.register_autograd drops tangents, and torch.func refuses the Function that it makes.
    library.impl(op, kernel, "Autograd", with_keyset=True)
