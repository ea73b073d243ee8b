"""The custom op healfft::reorder, which changes the order of HEALPix maps, and its kernels."""

from collections.abc import Sequence
from typing import Any, get_args

import torch

from .._arrays.arguments import integer
from .._arrays.item import DOUBLE, Item
from .._constants import Ordering
from .._core.shapes import arrays_of
from .._core.spec import Spec, choice, describe
from ._autograd import Parameters, Rules, Tensors
from ._inputs import dense, precision_for
from ._op import library, register, space_and_plan, traced_result
from ._shards import on_local_shards

# Exported programs store calls with this schema. The orderings have their values in healfft.h.
library.define("reorder(Tensor x, int nside, int source, int to) -> Tensor")
_reorder = torch.ops.healfft.reorder.default
_NAMES: tuple[Ordering, ...] = get_args(Ordering)


def _batch(nside: int, shape: Sequence[int]) -> tuple[int, ...]:
    return Item((12 * nside**2,), DOUBLE).batch_of("maps", tuple(shape))


def _spec_for(x: torch.Tensor, nside: int) -> Spec:
    """One plan serves all orderings."""
    field: Any = "complex" if x.is_complex() else "real"
    return describe(nside, 0, 0, precision_for(x), {"transform": "none", "field": field})


def _compute(x: torch.Tensor, nside: int, source: int, to: int) -> torch.Tensor:
    return space_and_plan(x, _spec_for(x, nside))[1].reorder(x.detach(), _NAMES[to], source=_NAMES[source])


def _trace(x: torch.Tensor, nside: int, *_: int) -> torch.Tensor:
    spec = _spec_for(x, nside)
    return traced_result(x, spec, arrays_of(spec).forward_in, arrays_of(spec).forward_in)


def _batched(_: Any, axes: tuple[Any, ...], x: torch.Tensor, nside: int, *orderings: int) -> tuple[torch.Tensor, int]:
    x = x.movedim(axes[0], 0)
    _batch(nside, x.shape[1:])  # Without this, a number could borrow the mapped axis.
    return _reorder(x, nside, *orderings), 0


def _tangent(_: Tensors, tangents: Tensors, parameters: Parameters) -> torch.Tensor:
    return _reorder(tangents[0], *parameters)


def _gradients(gradient: torch.Tensor, _: Tensors, _needs: Sequence[bool], parameters: Parameters) -> Tensors:
    nside, source, to = parameters
    return [_reorder(gradient, nside, to, source)]


register(Rules(_reorder, 1, _tangent, _gradients), _compute, _trace, _batched)


def _moved(maps: torch.Tensor, nside: int, orderings: tuple[int, int]) -> torch.Tensor:
    """The library moves floats, so integers go as floats that hold them exactly: a long one as its two halves."""
    if maps.is_floating_point() or maps.is_complex():
        return _reorder(maps, nside, *orderings)
    if maps.dtype.itemsize < 8:
        return _reorder(maps.float() if maps.dtype.itemsize < 4 else maps.double(), nside, *orderings).to(maps.dtype)
    signed = maps.view(torch.int64)
    halves = _reorder(torch.complex((signed >> 32).double(), (signed & 2**32 - 1).double()), nside, *orderings)
    return (halves.real.long() << 32 | halves.imag.long()).view(maps.dtype)


def reorder(maps: torch.Tensor, /, nside: int, to: Ordering, *, source: Ordering) -> torch.Tensor:
    """HEALPix maps in the ordering `to`, read in `source`. Integers and booleans keep their type."""
    maps, nside = dense("maps", maps), integer("nside", nside, 1)
    orderings = choice("ordering", source), choice("ordering", to)
    return on_local_shards(lambda items: _moved(items, nside, orderings), [(maps, _batch(nside, maps.shape))])
