"""One primitive for every operator. Its operands are the input and the constants, and its parameter is a Call."""

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive, find_top_trace
from jax.interpreters import ad, batching, mlir

from .._arrays.item import Item
from .._arrays.spaces import check_cast
from .._autodiff.derivatives import tangent
from .._autodiff.library import Framework
from .._autodiff.operators import Call, Operator, checked, operator_of, shapes
from ._ffi import Program
from ._plans import eager_program
from ._sharding import gathered, mesh_axes, split_alike, split_along, varying_alike, with_items

primitive = Primitive("healfft")
with jax.core.eval_context():
    _EVALUATION = find_top_trace(())  # the trace outside all transformations


def _operator(call: Call, constants: Sequence[Any]) -> Operator:
    return operator_of(call, constants and shapes(constants))


def _result_type(x: Any, *constants: Any, call: Call, **_: Any) -> Any:
    operator, batch = checked(call, x.shape, shapes(constants))
    return with_items(x, len(batch), operator.target.shape, jax.dtypes.canonicalize_dtype(operator.target.dtype))


def _lower(platform: str, context: Any, *operands: Any, call: Call, is_eager: bool = False) -> Any:
    program, (result,) = Program(context.module_context, platform, is_eager), context.avals_out
    with jax.enable_x64(True):  # Pixel numbers and fits have 64 bits in the library, even if not in JAX.
        lower = mlir.lower_fun(lambda *arrays: program.apply(call, *arrays).astype(result.dtype), False)
        return lower(context, *operands)


def as_type(x: jax.Array, dtype: Any) -> jax.Array:
    if x.dtype == (dtype := jax.dtypes.canonicalize_dtype(dtype)):
        return x
    if x.dtype.kind == "c":
        check_cast("the input", x.dtype, dtype)
    return x.astype(dtype)


def _prepared(call: Call, x: jax.Array, *constants: jax.Array) -> Sequence[jax.Array]:
    """In the operator's types, and with whole items on each device."""
    operator, batch = checked(call, x.shape, shapes(constants))
    types = [item.dtype for _, item in operator.constants]
    has_pixel_numbers = any(each.kind == "i" for each in (operator.source.dtype, operator.target.dtype, *types))
    if has_pixel_numbers and 12 * call.spec.nside**2 > 2**31 and not jax.config.jax_enable_x64:
        raise ValueError(f"nside = {call.spec.nside} needs pixel numbers of 64 bits: set jax_enable_x64")
    whole = [gathered(as_type(each, dtype), call.mapped_axes) for each, dtype in zip(constants, types, strict=False)]
    arrays = [gathered(as_type(x, operator.source.dtype), len(batch)), *whole]
    return varying_alike(*split_alike(arrays, call.mapped_axes))


def _compiled(call: Call) -> Any:
    return jax.jit(lambda *operands: primitive.bind(*_prepared(call, *operands), call=call, is_eager=True))


def _evaluate(*operands: jax.Array, call: Call) -> Any:
    function = eager_program(_operator(call, operands[1:]).run.spec, _compiled, call)
    if not jax.config.jax_disable_jit:
        return function(*operands)
    with jax.disable_jit(False):
        return function(*operands)


def apply(call: Call, *operands: jax.Array) -> jax.Array:
    if find_top_trace(()) is _EVALUATION:  # The same, but all in one compiled call.
        return _evaluate(*operands, call=call)
    return primitive.bind(*_prepared(call, *operands), call=call)


def _batched(operands: Sequence[jax.Array], axes: Sequence[int | None], *, call: Call) -> tuple[jax.Array, int]:
    mapped = call.mapped_axes
    if all(axis is None for axis in axes[1:]) and _operator(call, operands[1:]).takes_batch:
        return primitive.bind(jnp.moveaxis(operands[0], axes[0], mapped), *operands[1:], call=call), mapped
    pairs = list(zip(operands, axes, strict=True))
    size, on_mesh = next((each.shape[axis], mesh_axes(each)[axis]) for each, axis in pairs if axis is not None)
    constants = [batching.bdim_at_front(each, axis, size, on_mesh) for each, axis in pairs[1:]]
    in_sets = call._replace(mapped_axes=mapped + 1)
    operator = _operator(in_sets, constants)
    if axes[0] is not None or not operator.reads_at_points:
        return primitive.bind(batching.bdim_at_front(*pairs[0], size, on_mesh), *constants, call=in_sets), 0
    # One field at all the points.
    constants = [gathered(jnp.moveaxis(each, 0, mapped), mapped) for each in constants]
    values = primitive.bind(operands[0], *constants, call=call)
    axis = values.ndim - 1 - len(operator.points)
    return split_along(values, axis, on_mesh), axis


def _jvp(framework: Framework[Any], primals: Sequence[Any], tangents: Sequence[Any], *, call: Call) -> tuple[Any, Any]:
    given = [None if type(each) is ad.Zero else each for each in tangents]
    result = primitive.bind(*primals, call=call)
    change = tangent(framework, call, _operator(call, primals[1:]), primals, given, result)
    return result, ad.Zero(jax.typeof(result).to_tangent_aval()) if change is None else change


@functools.partial(jax.jit, static_argnums=2)
def _weighted_conjugate(x: jax.Array, zero_order: Any, factor: float) -> jax.Array:
    """`zero_order` is the number of the first entries that keep their value, or a list of them."""
    columns, real = x.shape[-1], jnp.finfo(x.dtype).dtype
    if zero_order.ndim:
        weights = jnp.full(columns, factor, real).at[zero_order].set(1)
    else:
        weights = jnp.where(jnp.arange(columns) < zero_order, 1, factor).astype(real)
    return jnp.conj(x) * jnp.expand_dims(weights, range(x.ndim - 1)).astype(x.dtype)


def _conjugate(x: jax.Array, item: Item, factor: float) -> jax.Array:
    """It also multiplies the entries with m > 0 of a real field, which stand for -m too."""
    if (places := item.zero_order) is None:
        return jnp.conj(x) if item.dtype.kind == "c" else x
    return _weighted_conjugate(x, places.stop if isinstance(places, slice) else places, factor)


def _transposed(cotangent: Any, _: Any, *constants: jax.Array, call: Call) -> list[Any]:
    """The library's adjoints conjugate and count m > 0 twice. JAX's transpose does neither."""
    if any(map(ad.is_undefined_primal, constants)) or (operator := _operator(call, constants)).adjoint is None:
        raise NotImplementedError(f"{call.name} is not linear in that argument, so it has no transpose")
    if type(cotangent) is ad.Zero:
        return [None] * (1 + len(constants))
    result = primitive.bind(_conjugate(cotangent, operator.target, 0.5), *constants, call=call.adjoint())
    return [_conjugate(result, operator.source, 2), *[None] * len(constants)]


def register(framework: Framework[Any]) -> None:
    primitive.def_impl(_evaluate)
    primitive.def_abstract_eval(_result_type)
    for platform in ("cpu", "cuda"):
        mlir.register_lowering(primitive, functools.partial(_lower, platform), platform=platform)
    batching.primitive_batchers[primitive] = _batched
    ad.primitive_jvps[primitive] = functools.partial(_jvp, framework)
    ad.primitive_transposes[primitive] = _transposed
