"""The operations that leave out missing pixels, from their linear forms, so that they have derivatives.

Which pixels are missing does not change with a small step, so each is linear in the others. The library's own forms,
which read the maps once, serve where nothing is differentiated. Plain Python, so that torch.compile can trace it.
"""

import math
from typing import Any

from .._arrays.spaces import Array
from .._constants import UNSEEN
from .._core.spec import choice
from .library import Framework
from .operators import Call


def _is_unseen(maps: Array) -> Array:
    return abs(maps - UNSEEN) <= -1e-5 * UNSEEN


def resize_map(framework: Framework[Any], call: Call, maps: Array) -> Array:
    """Of maps in the call's type. Each part of a complex map has missing pixels of its own."""
    if framework.kind(maps) == "c":
        spec = call.spec._replace(field=choice("field", "real"), spin=0)
        parts = [resize_map(framework, call._replace(spec=spec), part) for part in (maps.real, maps.imag)]
        return framework.complex(*parts)
    (nside, ordering, missing, power), xp = call.parameters, framework.xp

    def resized(values: Array, power: float = 0.0) -> Array:
        return framework.apply(call._replace(parameters=(nside, ordering, choice("missing", "none"), power)), values)

    gaps = _is_unseen(maps)
    maps = xp.where(gaps, 0, maps)
    if nside < call.spec.nside:  # A value that is not finite counts as missing, but still makes a mean NaN.
        gaps, maps = gaps | ~xp.isfinite(maps), xp.where(xp.isfinite(maps), maps, math.nan)
        if missing == choice("missing", "skipped"):
            share = resized(~gaps)
            return xp.where(share > 0, resized(maps, power) / xp.where(share > 0, share, 1), UNSEEN)
    return xp.where(resized(gaps) > 0, UNSEEN, resized(maps, power))


def dipole(framework: Framework[Any], call: Call, maps: Array, weights: Array = None, *, item_axes: int) -> Array:
    """Each map has its own weights, which are 0 where it is missing."""
    xp = framework.xp
    is_seen = xp.isfinite(maps) & ~_is_unseen(maps)
    own = is_seen if weights is None else xp.where(is_seen, xp.broadcast_to(weights, maps.shape), 0)
    linear = call._replace(parameters=(*call.parameters[:2], True), mapped_axes=maps.ndim - item_axes)
    result = framework.apply(linear, xp.where(is_seen, maps, 0), [own])
    return result if call.name == "fit_dipole" else xp.where(is_seen, result, maps)
