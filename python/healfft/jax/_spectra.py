"""Spectra, filters and the labels of coefficients, in JAX's own operations. Precision follows the first input."""

import functools
from collections.abc import Callable
from typing import Any, Unpack

import jax
import jax.numpy as jnp

from .._autodiff import spectra as _spectra
from .._autodiff.layout import AlmLabels, ArrayOps, Layout, coefficients_spec
from .._core.spec import Options, Spec, name_of
from ._operators import as_inexact
from ._sharding import gathered

_OPS = ArrayOps(
    jnp,
    # Without the barrier XLA would fold the indices into constants, which takes it minutes at a large lmax.
    lambda count: jax.lax.optimization_barrier(jnp.arange(count)),
    lambda values, counts, total: jnp.repeat(values, counts, total_repeat_length=total),
    lambda x, at: x.at[..., at].get(mode="promise_in_bounds", wrap_negative_indices=False),
    jax.lax.complex,
)


def _with_layout(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a function of a Layout and arrays, which then takes a Spec in its place."""

    @functools.wraps(function)
    def traced(spec: Spec, *arrays: jax.Array | None) -> Any:
        cells = (spec.lmax + 1) * (spec.mmax + 1)
        if cells >= 2**31 and not jax.config.jax_enable_x64 and name_of(spec, "alm_layout") != "dense":
            raise ValueError(f"lmax = {spec.lmax} and mmax = {spec.mmax} need 64-bit indices: set jax_enable_x64")
        with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):
            return function(Layout(spec, _OPS), *arrays)

    compiled: Callable[..., Any] = jax.jit(traced, static_argnums=0)
    return compiled


def _coefficients(layout: Layout, name: str, x: jax.Array, real: Any) -> tuple[jax.Array, tuple[int, ...]]:
    batch = _spectra.check_alm(layout, name, x.shape, jnp.iscomplexobj(x))
    dtype = real if layout.name == "real_packed" else jnp.result_type(real, 1j)
    return gathered(x.astype(dtype), len(batch)), batch


@_with_layout
def _alm2cl(layout: Layout, alm: jax.Array, other: jax.Array | None) -> jax.Array:
    real = jnp.finfo(alm.dtype).dtype
    alm, batch = _coefficients(layout, "alm", alm, real)
    if other is not None:
        other, own_batch = _coefficients(layout, "other", other, real)
        _spectra.check_broadcast("other", own_batch, batch)
    return _spectra.alm2cl(layout, alm, other)


@_with_layout
def _almxfl(layout: Layout, alm: jax.Array, fl: jax.Array) -> jax.Array:
    real, is_complex = jnp.finfo(alm.dtype).dtype, jnp.iscomplexobj(fl)
    alm, _ = _coefficients(layout, "alm", alm, real)
    _spectra.check_filter(layout, fl.shape, alm.shape)
    fl = gathered(fl.astype(jnp.result_type(real, 1j) if is_complex else real), fl.ndim - 1)
    return _spectra.almxfl(layout, alm, fl, is_complex_filter=is_complex)


_labels = _with_layout(Layout.labels)


def alm2cl(
    alm: jax.typing.ArrayLike,
    /,
    lmax: int,
    mmax: int | None = None,
    *,
    other: jax.typing.ArrayLike | None = None,
    **options: Unpack[Options],
) -> jax.Array:
    """Spectra of `alm`, or cross spectra with `other`: (TT), (EE, BB, EB) or (TT, EE, BB, TE, EB, TB)."""
    other = None if other is None else as_inexact(other, "other")
    return _alm2cl(coefficients_spec(lmax, mmax, options), as_inexact(alm, "alm"), other)


def almxfl(
    alm: jax.typing.ArrayLike,
    fl: jax.typing.ArrayLike,
    /,
    lmax: int,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> jax.Array:
    """`alm` times a real or complex function of l, whose leading axes broadcast with the batch and the components."""
    return _almxfl(coefficients_spec(lmax, mmax, options), as_inexact(alm, "alm"), as_inexact(fl, "fl"))


def alm_labels(lmax: int, mmax: int | None = None, **options: Unpack[Options]) -> AlmLabels:
    """The l, m and multiplicity of each stored number of one component."""
    labels: AlmLabels = _labels(coefficients_spec(lmax, mmax, options))
    return labels
