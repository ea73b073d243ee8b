"""The custom op healfft::apply, which runs any operator, and all its kernels but that for derivatives."""

import itertools
from collections.abc import Sequence
from operator import index
from typing import Any

import torch
from torch.compiler import is_dynamo_compiling

from .._arrays.spaces import space_of
from .._autodiff.direct import run
from .._autodiff.operators import Call, checked, operator_of, shapes
from .._core.cache import keep_for_compiled_code
from .._core.description import decode, encode, encode_quickly
from .._cuda.devices import HOST
from ._internals import constant_to_compiler, never_compile, prepare_compiler

Tensors = Sequence[torch.Tensor]

library = torch.library.Library("healfft", "FRAGMENT")
# Exported programs store calls with this schema. After the input and two constants come the fields of a Call.
library.define(
    "apply(Tensor x, Tensor? first, Tensor? second, str name, int[] description, float[] parameters, bool is_adjoint,"
    " int mapped_axes) -> Tensor"
)
op = torch.ops.healfft.apply.default


def _fields_of(call: Call) -> tuple[Any, ...]:
    if not is_dynamo_compiling():
        return call.name, encode_quickly(call.spec), *call[2:]
    # Text and index() make constants of the numbers that torch.compile has made symbols.
    parameters = [float.fromhex(float(value).hex()) for value in call.parameters]
    return call.name, list(map(index, encode(call.spec))), parameters, call.is_adjoint, index(call.mapped_axes)


def _call_of(name: str, description: Sequence[int], parameters: Sequence[float], *rest: Any) -> Call:
    return Call(name, decode(tuple(description)), tuple(parameters), *rest)


@constant_to_compiler
def _axes_or_fault(fields: tuple[Any, ...], ranks: list[int]) -> int | str:
    try:
        return len(operator_of(_call_of(*fields), [(1,) * rank for rank in ranks]).source.shape)
    except ValueError as error:
        return str(error)


def item_axes(call: Call, constants: Tensors) -> int:
    """Those of the input. It raises the library's ValueError for a bad call, which Dynamo would wrap in its own."""
    if isinstance(axes := _axes_or_fault(_fields_of(call), [each.ndim for each in constants]), str):
        raise ValueError(axes)
    return axes


def bind(call: Call, x: torch.Tensor, *constants: torch.Tensor) -> torch.Tensor:
    if is_dynamo_compiling():
        item_axes(call, constants)
    return op(x, *(*constants, None, None)[:2], *_fields_of(call))


def unpack(arguments: Sequence[Any]) -> tuple[Call, Tensors]:
    """The call and the tensors in the op's arguments."""
    return _call_of(*arguments[3:]), arguments[: 1 if arguments[1] is None else 2 if arguments[2] is None else 3]


def _empty_result(call: Call, x: torch.Tensor, constants: Tensors) -> torch.Tensor:
    operator, batch = checked(call, tuple(x.shape), shapes(constants))
    return x.new_empty(batch + operator.target.shape, dtype=getattr(torch, operator.target.dtype.name))


def compute(call: Call, x: torch.Tensor, constants: Tensors) -> torch.Tensor:
    if call.mapped_axes:
        result, single = _empty_result(call, x, constants), call._replace(mapped_axes=0)
        for place in itertools.product(*map(range, x.shape[: call.mapped_axes])):
            result[place] = compute(single, x[place], [each[place] for each in constants])
        return result
    space = space_of(x)
    return run(call, space, space.device, x, constants)


def _kernel(*arguments: Any) -> torch.Tensor:
    call, tensors = unpack(arguments)
    x, *constants = map(torch.Tensor.detach, tensors)
    return compute(call, x, constants)


def _trace(*arguments: Any) -> torch.Tensor:
    call, (x, *constants) = unpack(arguments)
    if prepare_compiler() and x.device.type in ("cpu", "cuda"):
        spec = checked(call, tuple(x.shape), shapes(constants))[0].run.spec
        keep_for_compiled_code(spec, HOST if x.device.type == "cpu" else x.device.index, "torch")
    return _empty_result(call, x, constants)


def _batched(info: Any, axes: Sequence[Any], *arguments: Any) -> tuple[torch.Tensor, int]:
    call, tensors = unpack(arguments)
    mapped, axes = call.mapped_axes, axes[: len(tensors)]
    x, *constants = [
        tensor.expand(info.batch_size, *tensor.shape) if axis is None else tensor.movedim(axis, 0)
        for tensor, axis in zip(tensors, axes, strict=True)
    ]
    # Without this check, an item with too few axes could borrow the mapped one.
    operator, _ = checked(call, tuple(x.shape[1:]), shapes(constants, 1))
    if all(axis is None for axis in axes[1:]) and operator.takes_batch:
        return bind(call, x.movedim(0, mapped), *tensors[1:]), mapped
    if axes[0] is not None or not operator.reads_at_points:
        return bind(call._replace(mapped_axes=mapped + 1), x, *constants), 0
    values = bind(call, tensors[0], *[each.movedim(0, mapped) for each in constants])  # one field at all the points
    return values, values.ndim - 1 - len(operator.points)


never_compile(_kernel, _batched)
library.impl(op, _kernel, "CPU")
library.impl(op, _kernel, "CUDA")
torch.library.register_fake(op, _trace, lib=library)
torch.library.register_vmap(op, _batched, lib=library)
