"""Changes the order of HEALPix maps, as a gather. Its indices are computed, since constants would swell a program."""

import functools

import jax
import jax.numpy as jnp

from .._arguments import integer
from .._shapes import Item, arrays_of
from .._spec import F64, Ordering, describe
from ._operators import as_inexact
from ._sharding import gathered


def _ring_pixel(nside: int, face: jax.Array, x: jax.Array, y: jax.Array) -> jax.Array:
    row = face // 4  # of faces, from the north
    ring = (row + 2) * nside - 1 - x - y
    quarter = jnp.minimum(jnp.minimum(ring, 4 * nside - ring), nside)
    # A cap's pixels before this ring, as seen from its pole; then the belt's.
    from_pole, in_belt = 2 * quarter * (quarter - 1), 4 * nside * (jnp.clip(ring, nside, 3 * nside) - nside)
    first = jnp.where(ring > 3 * nside, 12 * nside**2 - from_pole - 4 * quarter, from_pole + in_belt)
    half_pixels_east = (2 * (face % 4) + 1 - row % 2) * quarter + x - y
    return first + (half_pixels_east // 2) % (4 * quarter)


def _pixel(nside: int, ordering: str, face: jax.Array, x: jax.Array, y: jax.Array) -> jax.Array:
    """From the x and y of NESTED. docs/conventions.md defines the forms of XY."""
    if ordering == "ring":
        return _ring_pixel(nside, face, x, y)
    if ordering == "nested":
        even, odd = (sum((each & (1 << bit)) << bit for bit in range(nside.bit_length())) for each in (x, y))
        return face * nside**2 + even + 2 * odd
    for _ in range(("xy", "xy_east", "xy_north", "xy_west").index(ordering.removesuffix("_clockwise"))):
        x, y = y, nside - 1 - x
    if ordering.endswith("_clockwise"):
        x, y = y, x
    return (face * nside + y) * nside + x


@functools.partial(jax.jit, static_argnums=(1, 2, 3))
def _reorder(maps: jax.Array, nside: int, source: str, to: str) -> jax.Array:
    npix = 12 * nside**2
    maps = gathered(maps, len(Item((npix,), maps.dtype).batch_of("maps", maps.shape)))
    if npix >= 2**31 and not jax.config.jax_enable_x64:
        raise ValueError(f"nside = {nside} needs 64-bit indices: set jax_enable_x64")
    # Without the barrier XLA could fold the indices into a constant.
    count = jax.lax.optimization_barrier(jnp.arange(max(nside, 12), dtype=jnp.int32 if npix < 2**31 else jnp.int64))
    face, x, y = count[:12, None, None], count[None, None, :nside], count[None, :nside, None]
    read, written = (_pixel(nside, ordering, face, x, y).ravel() for ordering in (source, to))
    permutation = {"mode": "promise_in_bounds", "wrap_negative_indices": False, "unique_indices": True}
    return maps.at[..., jnp.zeros_like(read).at[written].set(read, **permutation)].get(**permutation)


def reorder(maps: jax.typing.ArrayLike, /, nside: int, to: Ordering, *, source: Ordering) -> jax.Array:
    """Real or complex HEALPix maps in the ordering `to`, read in `source`."""
    nside = integer("nside", nside, 1)
    for ordering in (source, to):  # The library judges whether this nside has them.
        arrays_of(describe(nside, 0, 0, F64, {"transform": "none", "ordering": ordering}))
    return _reorder(as_inexact(maps, "maps"), nside, source, to)
