"""The linear custom ops, healfft::transform and healfft::rotate_alm, and their kernels."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._arrays.item import Item
from .._arrays.spaces import Space, space_of
from .._core.cache import cached_plan, keep_for_compiled_code
from .._core.description import decode
from .._core.plan import Plan
from .._core.shapes import arrays_of
from .._core.spec import ADJOINT, ROTATE, Spec, undoing
from .._cuda.devices import HOST
from ._autograd import Parameters, Rules, Tensors, register_derivatives, weighted
from ._compiler import never_compile, prepare_compiler

library = torch.library.Library("healfft", "FRAGMENT")
# Exported programs store calls with these schemas.
library.define("transform(Tensor x, int which, int[] description, int iterations) -> Tensor")
library.define("rotate_alm(Tensor x, int[] description, float psi, float theta, float phi) -> Tensor")
transform = torch.ops.healfft.transform.default
rotation = torch.ops.healfft.rotate_alm.default


def space_and_plan(x: torch.Tensor, spec: Spec) -> tuple[Space, Plan]:
    space = space_of(x)
    return space, cached_plan(spec, space.device, space.stream())


def call_plan(x: torch.Tensor, which: int, spec: Spec, iterations: int) -> torch.Tensor:
    space, plan = space_and_plan(x, spec)
    return plan.apply(which, space, x.detach() if x.requires_grad else x, iterations=iterations)


def traced_result(x: torch.Tensor, spec: Spec, source: Item, target: Item) -> torch.Tensor:
    prepare_compiler()
    if x.device.type in ("cpu", "cuda"):
        keep_for_compiled_code(spec, HOST if x.device.type == "cpu" else x.device.index)
    shape = source.batch_of("the input", tuple(x.shape)) + target.shape
    return x.new_empty(shape, dtype=getattr(torch, target.dtype.name))


def register(rules: Rules, compute: Callable[..., Any], trace: Callable[..., Any], batched: Callable[..., Any]) -> None:
    never_compile(compute, batched)
    library.impl(rules.op, compute, "CPU")
    library.impl(rules.op, compute, "CUDA")
    register_derivatives(library, rules)
    torch.library.register_fake(rules.op, trace, lib=library)
    torch.library.register_vmap(rules.op, batched, lib=library)


def _register_linear(
    op: Any,
    compute: Callable[..., torch.Tensor],
    operator_of: Callable[..., tuple[int, Sequence[int]]],
    adjoint_of: Callable[..., Parameters],
) -> None:
    """From the op's parameters, `operator_of` picks the operator and the description, and `adjoint_of` makes others."""

    def arrays(parameters: Parameters) -> tuple[Spec, Item, Item]:
        which, description = operator_of(*parameters)
        spec = decode(tuple(description))
        return spec, *arrays_of(spec).of(which)

    def trace(x: torch.Tensor, *parameters: Any) -> torch.Tensor:
        return traced_result(x, *arrays(parameters))

    def batched(_: Any, axes: tuple[Any, ...], x: torch.Tensor, *parameters: Any) -> tuple[torch.Tensor, int]:
        x = x.movedim(axes[0], 0)
        # Without this, an item with too few axes could borrow the mapped one.
        arrays(parameters)[1].batch_of("the input", tuple(x.shape[1:]))
        return op(x, *parameters), 0

    def tangent(_: Tensors, tangents: Tensors, parameters: Parameters) -> torch.Tensor:
        return op(tangents[0], *parameters)

    def gradients(gradient: torch.Tensor, _: Tensors, _needs: Sequence[bool], parameters: Parameters) -> Tensors:
        spec, source, target = arrays(parameters)
        return [weighted(op(weighted(gradient, spec, target, 0.5), *adjoint_of(*parameters)), spec, source, 2)]

    register(Rules(op, 1, tangent, gradients), compute, trace, batched)


def _transform(x: torch.Tensor, which: int, description: Sequence[int], iterations: int) -> torch.Tensor:
    return call_plan(x, which, decode(tuple(description)), iterations)


def _rotate(x: torch.Tensor, description: Sequence[int], psi: float, theta: float, phi: float) -> torch.Tensor:
    return space_and_plan(x, decode(tuple(description)))[1].rotate_alm(x.detach(), psi, theta, phi)


_register_linear(
    transform,
    _transform,
    lambda which, description, _: (which, description),
    lambda which, description, iterations: (ADJOINT[which], description, iterations),
)
_register_linear(
    rotation,
    _rotate,
    lambda description, *_: (ROTATE, description),
    lambda description, *angles: (description, *undoing(angles)),
)
