"""The four operators on JAX arrays. Precision and device follow the input."""

from typing import Any, Unpack

import jax
import jax.numpy as jnp
import numpy as np

from .. import _spec
from .._arguments import integer
from .._masks import without_mask
from .._shapes import arrays_of
from .._spaces import check_cast
from .._spec import F32, F64, Options, Pixelisation, Spec, describe_quickly
from ._primitive import transform


def _plain(x: Any) -> Any:
    """The same values with no mask and in native byte order, at any depth of nesting."""
    if isinstance(x, jax.Array) or hasattr(x, "__jax_array__"):  # These may be traced, so NumPy must not see them.
        return x
    if not isinstance(x, (list, tuple)):
        x = without_mask("the input", x)
    if isinstance(x, (list, tuple)):
        return [_plain(part) for part in x]
    return x.astype(x.dtype.newbyteorder("=")) if isinstance(x, np.ndarray) and not x.dtype.isnative else x


def as_inexact(x: Any) -> jax.Array:
    """Integers become JAX's default float, and narrower floats become float32."""
    x = jnp.asarray(_plain(x))
    if not jnp.issubdtype(x.dtype, jnp.inexact):
        return x.astype(float)
    return x.astype(jnp.float32) if x.dtype.itemsize < 4 else x


def _apply(x: jax.Array, spec: Spec, which: int, iterations: int) -> jax.Array:
    source, target = arrays_of(spec).of(which)
    batch = source.batch_of("the input", x.shape)
    check_cast("the input", x.dtype, source.dtype)
    flat = x.astype(source.dtype).reshape((*batch, source.size))
    return transform.bind(flat, spec=spec, which=which, iterations=iterations).reshape(batch + target.shape)


_apply_compiled = jax.jit(_apply, static_argnums=(1, 2, 3))


def _run(
    which: int, x: Any, nside: Pixelisation, lmax: int | None, mmax: int | None, iterations: int, options: Options
) -> Any:
    x = as_inexact(x)
    spec = describe_quickly(nside, lmax, mmax, F32 if x.dtype.char in "fF" else F64, options)
    return _apply_compiled(x, spec, which, integer("iterations", iterations))


def forward(
    x: jax.typing.ArrayLike,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    iterations: int = 0,
    **options: Unpack[Options],
) -> jax.Array:
    """Maps to coefficients: analysis."""
    return _run(_spec.FORWARD, x, nside, lmax, mmax, iterations, options)


def inverse(
    x: jax.typing.ArrayLike,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> jax.Array:
    """Coefficients to maps: synthesis."""
    return _run(_spec.INVERSE, x, nside, lmax, mmax, 0, options)


def forward_adjoint(
    x: jax.typing.ArrayLike,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    iterations: int = 0,
    **options: Unpack[Options],
) -> jax.Array:
    """Coefficients to maps: the adjoint of forward."""
    return _run(_spec.FORWARD_ADJOINT, x, nside, lmax, mmax, iterations, options)


def inverse_adjoint(
    x: jax.typing.ArrayLike,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> jax.Array:
    """Maps to coefficients: the adjoint of inverse."""
    return _run(_spec.INVERSE_ADJOINT, x, nside, lmax, mmax, 0, options)
