"""A linear primitive that changes the order of HEALPix maps. The last axis is a map, the others a batch."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching

from .._arrays.arguments import integer
from .._constants import Ordering
from .._core.shapes import arrays_of
from .._core.spec import REORDER, Spec, choice, describe_quickly
from ._ffi import Program, implement
from ._operators import as_array, as_inexact, precision_for
from ._sharding import gathered, with_items

Orderings = tuple[int, int]  # read and written

permute = Primitive("healfft_reorder")


def _result_type(maps: Any, **_: Any) -> Any:
    return with_items(maps, maps.ndim - 1, maps.shape[-1:], maps.dtype)


def _lowered(maps: jax.Array, *, program: Program, spec: Spec, orderings: Orderings) -> jax.Array:
    program.plan(spec)  # There is no workspace to size, but the program must keep the plan.
    attributes = {"iterations": 0, "orderings": orderings}
    return program.call(spec, REORDER, maps, (), _result_type(jax.typeof(maps)), (0,), attributes)


def _batched(operands: tuple[jax.Array], axes: tuple[int], **parameters: Any) -> tuple[jax.Array, int]:
    return permute.bind(jnp.moveaxis(operands[0], axes[0], 0), **parameters), 0


def _transposed(cotangent: jax.Array, _: Any, *, spec: Spec, orderings: Orderings) -> list[jax.Array]:
    return [permute.bind(cotangent, spec=spec, orderings=orderings[::-1])]


implement(permute, _lowered, ("spec", "orderings"))
permute.def_abstract_eval(_result_type)
batching.primitive_batchers[permute] = _batched
ad.deflinear2(permute, _transposed)


@functools.partial(jax.jit, static_argnums=(1, 2))
def _reorder(maps: jax.Array, spec: Spec, orderings: Orderings) -> jax.Array:
    for ordering in orderings:  # The library judges whether this nside has them.
        item = arrays_of(spec._replace(ordering=ordering)).forward_in
    return permute.bind(gathered(maps, len(item.batch_of("maps", maps.shape))), spec=spec, orderings=orderings)


def _moved(maps: jax.Array, nside: int, orderings: Orderings) -> jax.Array:
    """The library moves floats, so integers go as floats that hold them exactly: a long one as its two halves."""
    if jnp.issubdtype(maps.dtype, jnp.inexact):
        maps = as_inexact(maps)
        field: Any = "complex" if jnp.iscomplexobj(maps) else "real"
        spec = describe_quickly(nside, 0, 0, precision_for(maps), {"transform": "none", "field": field})
        return _reorder(maps, spec, orderings)
    if maps.dtype.itemsize < 4:
        return _moved(maps.astype(jnp.float32), nside, orderings).astype(maps.dtype)
    bits, floats = 4 * maps.dtype.itemsize, f"f{maps.dtype.itemsize}"
    halves = jax.lax.complex((maps >> bits).astype(floats), (maps & 2**bits - 1).astype(floats))
    halves = _moved(halves, nside, orderings)
    return halves.real.astype(maps.dtype) << bits | halves.imag.astype(maps.dtype)


def reorder(maps: jax.typing.ArrayLike, /, nside: int, to: Ordering, *, source: Ordering) -> jax.Array:
    """HEALPix maps in the ordering `to`, read in `source`. Integers and booleans keep their type."""
    orderings = choice("ordering", source), choice("ordering", to)
    return _moved(as_array(maps, "maps"), integer("nside", nside, 1), orderings)
