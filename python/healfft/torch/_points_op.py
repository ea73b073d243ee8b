"""The custom op healfft::transform_at, for synthesis at points and its adjoint, and its kernels."""

from collections.abc import Sequence
from typing import Any

import torch

from .._arrays.item import Item
from .._autodiff.slopes import REFUSAL, Operator, slopes, slopes_adjoint
from .._core.description import decode, encode_quickly
from .._core.shapes import arrays_of, points_shape
from .._core.spec import ADJOINT, INVERSE, Spec
from .._ops.points import points_in
from ._autograd import Parameters, Rules, Tensors, weighted
from ._op import library, register, space_and_plan, traced_result

# Exported programs store calls with this schema. With `as_slopes` it applies gradient_factors.
library.define(
    "transform_at(Tensor x, Tensor positions, Tensor? rotations, int which, int[] description, bool as_slopes)"
    " -> Tensor"
)
transform_at = torch.ops.healfft.transform_at.default


def _arrays(shape: tuple[int, ...], parameters: Parameters) -> tuple[Spec, Item, Item]:
    """For points of this shape."""
    which, description, _ = parameters
    spec = decode(tuple(description))
    return spec, *arrays_of(spec).at_points(shape).of(which)


def _compute(
    x: torch.Tensor, positions: torch.Tensor, rotations: torch.Tensor | None, *parameters: Any
) -> torch.Tensor:
    which, description, as_slopes = parameters
    space, plan = space_and_plan(x, decode(tuple(description)))
    points = points_in(space, plan, positions.detach(), None if rotations is None else rotations.detach(), False)
    factors = None
    if as_slopes:  # Computed on the device, since a CUDA graph cannot capture a copy from pageable memory.
        l = torch.arange(plan.lmax + 1, dtype=torch.float64, device=x.device)
        factors = (l * (l + 1)).sqrt()
    return plan.apply(which, space, x.detach(), points=points, l_factors=factors)


def _trace(x: torch.Tensor, positions: torch.Tensor, rotations: torch.Tensor | None, *parameters: Any) -> torch.Tensor:
    shape = points_shape(tuple(positions.shape), None if rotations is None else tuple(rotations.shape))
    return traced_result(x, *_arrays(shape, parameters))


def _batched(info: Any, axes: tuple[Any, ...], *arguments: Any) -> tuple[torch.Tensor, int]:
    def mapped(tensor: torch.Tensor | None, axis: int | None) -> Any:
        if tensor is None:
            return None
        return tensor.expand(info.batch_size, *tensor.shape) if axis is None else tensor.movedim(axis, 0)

    (x, positions, rotations), parameters = map(mapped, arguments[:3], axes[:3]), arguments[3:]
    # Without these checks, an item with too few axes could borrow the mapped one.
    shape = points_shape(tuple(positions.shape[1:]), None if rotations is None else tuple(rotations.shape[1:]))
    spec, source, target = _arrays(shape, parameters)
    source.batch_of("the input", tuple(x.shape[1:]))
    if axes[1] is None and axes[2] is None:
        return transform_at(x, *arguments[1:]), 0
    if axes[0] is None and parameters[0] == INVERSE:  # One field at all the points.
        values = transform_at(arguments[0], positions, rotations, *parameters)
        return values, values.ndim - 1 - len(shape)
    if info.batch_size == 0:
        return traced_result(x, spec, source, target), 0
    turns = [None] * info.batch_size if rotations is None else rotations
    return torch.stack([transform_at(*each, *parameters) for each in zip(x, positions, turns, strict=True)]), 0


def _slope_operator(positions: torch.Tensor, which: int) -> Operator:
    return lambda x, spec: transform_at(x, positions, None, which, list(encode_quickly(spec)), True)


def _moved(x: torch.Tensor, positions: torch.Tensor, steps: torch.Tensor, spec: Spec, which: int) -> torch.Tensor:
    """The change of a scalar field's result as its points take these steps."""
    real, axes = getattr(torch, arrays_of(spec).real.name), positions.ndim - 1
    south, east = steps[..., 0].to(real), (steps[..., 1] * positions[..., 0].sin()).to(real)
    if which != INVERSE:
        return slopes_adjoint(_slope_operator(positions, which), x * south, x * east, spec, axes, torch.stack)
    to_south, to_east = slopes(_slope_operator(positions, which), x, spec, axes)
    return to_south * south + to_east * east


def _tangent(tensors: Any, tangents: Tensors, parameters: Parameters) -> torch.Tensor | None:
    x, positions, rotations = tensors
    which, description, _ = parameters
    spec, terms = decode(tuple(description)), []
    if tangents[0] is not None:
        terms.append(transform_at(tangents[0], positions, rotations, *parameters))
    if tangents[1] is not None and spec.lmax > 0:
        terms.append(_moved(x, positions, tangents[1], spec, which))
    return sum(terms[1:], terms[0]) if terms else None


def _position_gradient(alm: torch.Tensor, values: torch.Tensor, positions: torch.Tensor, spec: Spec) -> torch.Tensor:
    """Of the real inner product of `values` and a scalar field."""
    if spec.lmax == 0:
        return torch.zeros_like(positions)
    shape = positions.shape[:-1]
    both = slopes(_slope_operator(positions, INVERSE), alm, spec, len(shape))
    south, east = (torch.real(values.conj() * slope).sum_to_size(shape).to(positions.dtype) for slope in both)
    return torch.stack([south, east * positions[..., 0].sin()], -1)


def _gradients(gradient: torch.Tensor, tensors: Any, needs: Sequence[bool], parameters: Parameters) -> Tensors:
    x, positions, rotations = tensors
    which, *others = parameters
    spec, source, target = _arrays(tuple(positions.shape[:-1]), parameters)
    gradient, results = weighted(gradient, spec, target, 0.5), [None, None, None]
    if needs[0]:
        results[0] = weighted(transform_at(gradient, positions, rotations, ADJOINT[which], *others), spec, source, 2)
    if needs[1]:
        alm, values = (x, gradient) if which == INVERSE else (gradient, x)
        results[1] = _position_gradient(alm, values, positions, spec)
    if needs[2]:  # They do nothing to a scalar field.
        results[2] = torch.zeros_like(rotations)
    return results


def _refusal(parameters: Parameters) -> str | None:
    return REFUSAL.format(remedy="hold them fixed with .detach()") if decode(tuple(parameters[1])).spin else None


register(Rules(transform_at, 3, _tangent, _gradients, _refusal), _compute, _trace, _batched)
