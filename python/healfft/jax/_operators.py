"""The operators on JAX arrays. Precision and device follow the input."""

from typing import Any, Unpack

import jax
import jax.numpy as jnp
import numpy as np

from .._arrays.arguments import euler_angles, integer, require_radians
from .._arrays.masks import without_mask
from .._arrays.spaces import check_cast
from .._constants import F32, F64
from .._core import spec as _spec
from .._core.shapes import arrays_of, points_shape
from .._core.spec import Angles, Options, Pixelisation, Spec, describe_quickly, fixed_as
from ._points_primitive import transform_at
from ._primitive import transform
from ._sharding import gathered, varying_alike


def _plain(name: str, x: Any) -> Any:
    """The same values with no mask and in native byte order, at any depth of nesting."""
    if isinstance(x, jax.Array) or hasattr(x, "__jax_array__"):  # These may be traced, so NumPy must not see them.
        return x
    if not isinstance(x, (list, tuple)):
        x = without_mask(name, x)
    if isinstance(x, (list, tuple)):
        return [_plain(name, part) for part in x]
    return x.astype(x.dtype.newbyteorder("=")) if isinstance(x, np.ndarray) and not x.dtype.isnative else x


def as_array(x: Any, name: str) -> jax.Array:
    return jnp.asarray(_plain(name, x))


def as_inexact(x: Any, name: str = "the input") -> jax.Array:
    """Integers become JAX's default float, and narrower floats become float32."""
    x = as_array(x, name)
    if not jnp.issubdtype(x.dtype, jnp.inexact):
        return x.astype(float)
    return x.astype(jnp.float32) if x.dtype.itemsize < 4 else x


def precision_for(x: jax.Array) -> int:
    return F32 if x.dtype.char in "fF" else F64


def _as_angles(name: str, angles: Any) -> jax.Array:
    require_radians(name, angles)
    angles = as_inexact(angles, name)
    if jnp.iscomplexobj(angles):
        raise TypeError(f"{name} is complex, but angles are real")
    return angles


def _apply(x: jax.Array, spec: Spec, which: int, iterations: int, angles: Angles | None) -> jax.Array:
    source, target = arrays_of(spec).of(which)
    batch = source.batch_of("the input", x.shape)
    check_cast("the input", x.dtype, source.dtype)
    flat = gathered(x, len(batch)).astype(source.dtype).reshape((*batch, source.size))
    return transform.bind(flat, spec=spec, which=which, iterations=iterations, angles=angles).reshape(
        batch + target.shape
    )


def _apply_at(x: jax.Array, positions: jax.Array, rotations: jax.Array | None, spec: Spec, which: int) -> jax.Array:
    shape = points_shape(positions.shape, None if rotations is None else rotations.shape)
    source = arrays_of(spec).at_points(shape).of(which)[0]
    check_cast("the input", x.dtype, source.dtype)
    x = gathered(x, len(source.batch_of("the input", x.shape))).astype(source.dtype)
    angles = (gathered(each, 0).astype(positions.dtype) for each in (positions, rotations) if each is not None)
    return transform_at.bind(*varying_alike(x, *angles), spec=spec, which=which, as_slopes=False, mapped_axes=0)


_apply_compiled = jax.jit(_apply, static_argnums=(1, 2, 3, 4))
_apply_at_compiled = jax.jit(_apply_at, static_argnums=(3, 4))


def _run(
    which: int, x: Any, nside: Pixelisation, lmax: int | None, mmax: int | None, iterations: int, options: Options
) -> Any:
    x = as_inexact(x)
    spec = describe_quickly(nside, lmax, mmax, precision_for(x), options)
    return _apply_compiled(x, spec, which, integer("iterations", iterations), None)


def _run_at(which: int, x: Any, positions: Any, rotations: Any, lmax: int, mmax: int | None, options: Options) -> Any:
    x = as_inexact(x)
    spec = describe_quickly(None, lmax, mmax, precision_for(x), fixed_as("points", options))
    rotations = None if rotations is None else _as_angles("rotations", rotations)
    return _apply_at_compiled(x, _as_angles("positions", positions), rotations, spec, which)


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


def inverse_at(
    x: jax.typing.ArrayLike,
    /,
    positions: jax.typing.ArrayLike,
    lmax: int,
    mmax: int | None = None,
    *,
    rotations: jax.typing.ArrayLike | None = None,
    **options: Unpack[Options],
) -> jax.Array:
    """Coefficients to values at points, where `positions` is (..., 2), theta and then phi. A bad point gives NaN."""
    return _run_at(_spec.INVERSE, x, positions, rotations, lmax, mmax, options)


def inverse_adjoint_at(
    x: jax.typing.ArrayLike,
    /,
    positions: jax.typing.ArrayLike,
    lmax: int,
    mmax: int | None = None,
    *,
    rotations: jax.typing.ArrayLike | None = None,
    **options: Unpack[Options],
) -> jax.Array:
    """Values at points to coefficients: the adjoint of inverse_at."""
    return _run_at(_spec.INVERSE_ADJOINT, x, positions, rotations, lmax, mmax, options)


def rotate_alm(
    x: jax.typing.ArrayLike, /, psi: float, theta: float, phi: float, lmax: int, **options: Unpack[Options]
) -> jax.Array:
    """Turns a field about the fixed z axis by psi, then about y by theta, then about z by phi, which are constants."""
    if any(isinstance(angle, jax.core.Tracer) for angle in (psi, theta, phi)):
        raise TypeError("psi, theta and phi are constants of a program, so they cannot be traced or differentiated")
    x = as_inexact(x)
    spec = describe_quickly(None, lmax, None, precision_for(x), fixed_as("rotation", options))
    return _apply_compiled(x, spec, _spec.ROTATE, 0, euler_angles(psi, theta, phi))
