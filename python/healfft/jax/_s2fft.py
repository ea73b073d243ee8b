"""The operators with s2fft's arguments and layouts, where L = lmax + 1."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from .._arrays.arguments import one_of
from .._core.grid import Grid
from .._core.spec import Options
from ._library import JAX, as_inexact
from ._sharding import gathered

forward, inverse = JAX.forward, JAX.inverse

_RING_FFT_METHODS = ("numpy", "jax", "cuda")
_SHT_METHODS = ("numpy", "jax", "jax_cuda", "jax_ssht", "jax_healpy")
_SAMPLINGS: dict[str, Callable[[int], Grid]] = {
    "mw": lambda L: Grid.equiangular("MW", L, 2 * L - 1),
    "mwss": lambda L: Grid.equiangular("CC", L + 1, 2 * L),
    "dh": lambda L: Grid.equiangular("F1", 2 * L, 2 * L - 1),  # The grid that ducc calls DH has a ring on a pole.
    "gl": lambda L: Grid.gauss_legendre(L, 2 * L - 1),
}
_RING_FFT: Options = {"transform": "ring_fft", "field": "complex", "ring_phase": "first_pixel"}


def _check_method(method: str, methods: tuple[str, ...]) -> None:
    if method not in methods:
        raise ValueError(f"method = {method!r} is not one of {methods}; PyTorch tensors go to healfft.torch")


def _check_ring_fft(L: int, nside: int, method: str, reality: bool) -> None:
    JAX.require_constant("reality", reality)
    _check_method(method, _RING_FFT_METHODS)
    JAX.integer("L", L, 1)
    JAX.integer("nside", nside, 1)


def _full_rings(L: int, nside: int) -> jax.Array:
    """A column that marks the rings of 2L pixels, on which s2fft's `reality` keeps only the modes 0 <= m < L."""
    ring = jnp.arange(1, 4 * nside)
    return (4 * jnp.minimum(jnp.minimum(ring, 4 * nside - ring), nside) == 2 * L)[:, None]


def _non_negative_orders(L: int) -> jax.Array:
    return (jnp.arange(2 * L) >= L)[None, :]


def healpix_fft(f: jax.typing.ArrayLike, L: int, nside: int, method: str = "jax", reality: bool = False) -> jax.Array:
    """The Fourier modes of each ring, as (..., 4 nside - 1, 2L) with m in column L + m.

    Each of s2fft's methods gives the same values; the device is that of `f`. `reality` says that `f` is real.
    """
    _check_ring_fft(L, nside, method, reality)
    f = as_inexact(f)
    modes = forward(f.real if reality else f, nside, mmax=L - 1, **_RING_FFT)
    return jnp.where(_full_rings(L, nside) & ~_non_negative_orders(L), 0, modes) if reality else modes


def healpix_ifft(
    ftm: jax.typing.ArrayLike, L: int, nside: int, method: str = "jax", reality: bool = False
) -> jax.Array:
    """The complex map with these ring modes, not normalised."""
    _check_ring_fft(L, nside, method, reality)
    ftm = as_inexact(ftm)
    if ftm.shape[-2:] != (4 * nside - 1, 2 * L):
        raise ValueError(f"ftm has shape {ftm.shape}, but L and nside need (..., {4 * nside - 1}, {2 * L})")
    ftm = gathered(ftm, ftm.ndim - 2)
    if reality:
        positive = ftm[..., L + 1 :]
        parts = jnp.zeros_like(ftm[..., :1]), positive[..., ::-1].conj(), ftm[..., L : L + 1].real, positive
        ftm = jnp.where(_full_rings(L, nside), jnp.concatenate([part.astype(ftm.dtype) for part in parts], -1), ftm)
    return inverse(ftm, nside, mmax=L - 1, **_RING_FFT)


def _pixels_and_lmax(
    L: int, spin: int, nside: int | None, sampling: str, method: str, reality: bool
) -> tuple[int | Grid, int]:
    JAX.refuse_traced({"spin": spin, "reality": reality})
    L, sampling = JAX.integer("L", L, 1), sampling.lower()
    one_of("sampling", sampling, ("healpix", *_SAMPLINGS))
    _check_method(method, _SHT_METHODS)
    if method == "jax_healpy" and (spin != 0 or sampling != "healpix"):
        raise ValueError(f"method = {method!r} needs spin 0 on HEALPix, but spin = {spin} and sampling = {sampling!r}")
    if reality and spin != 0:
        raise ValueError(f"reality=True needs spin 0, but spin = {spin}")
    return JAX.integer("nside", nside, 1) if sampling == "healpix" else _SAMPLINGS[sampling](L), L - 1


def flm_forward(
    f: jax.typing.ArrayLike,
    L: int,
    spin: int = 0,
    nside: int | None = None,
    sampling: str = "healpix",
    method: str = "jax",
    reality: bool = False,
    *,
    iter: int | None = None,
) -> jax.Array:
    """s2fft.forward: coefficients as (..., L, 2L - 1), with m in column L - 1 + m. `reality` halves the work.

    As in s2fft, the method "jax_healpy" implies `reality`, and makes the default of `iter` 3 instead of 0.
    """
    pixels, lmax = _pixels_and_lmax(L, spin, nside, sampling, method, reality)
    if iter is None:
        iter = 3 if method == "jax_healpy" else 0
    if not reality and method != "jax_healpy":
        return forward(f, pixels, lmax, iterations=iter, field="complex", spin=spin)
    half = forward(as_inexact(f).real, pixels, lmax, iterations=iter, alm_layout="dense")
    mirrored = half[..., :0:-1].conj()
    return jnp.concatenate([jnp.where(jnp.arange(lmax, 0, -1) % 2 == 1, -mirrored, mirrored), half], axis=-1)


def flm_inverse(
    flm: jax.typing.ArrayLike,
    L: int,
    spin: int = 0,
    nside: int | None = None,
    sampling: str = "healpix",
    method: str = "jax",
    reality: bool = False,
) -> jax.Array:
    """s2fft.inverse: a complex map, or with `reality` or "jax_healpy" the real map of the coefficients with m >= 0."""
    pixels, lmax = _pixels_and_lmax(L, spin, nside, sampling, method, reality)
    flm = as_inexact(flm)
    if flm.shape[-2:] != (L, 2 * L - 1):
        raise ValueError(f"flm has shape {flm.shape}, but L = {L} needs (..., {L}, {2 * L - 1})")
    if reality or method == "jax_healpy":
        return inverse(gathered(flm, flm.ndim - 2)[..., lmax:], pixels, lmax, alm_layout="dense")
    return inverse(flm, pixels, lmax, field="complex", spin=spin)
