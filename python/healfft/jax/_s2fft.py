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
    """Computes the Fourier modes of each HEALPix ring, as s2fft's function of this name does.

    Unlike that, it takes a batch, and `L < 2 * nside`. It is differentiable in `f`.

    Args:
        f: Real or complex maps in RING order, of shape `(..., 12 * nside**2)`.
        L: The band limit. The orders run from `-L` to `L - 1`.
        nside: The resolution of the maps.
        method: `"numpy"`, `"jax"` or `"cuda"`. All return the same JAX array, on the device of `f`.
        reality: Whether to read only the real part of `f`. As in s2fft, the negative orders of a ring with exactly
            `2 * L` pixels are then zero.

    Returns:
        Complex modes of shape `(..., 4 * nside - 1, 2 * L)`, with order m in column `L + m`. They are not normalised,
        and their phase refers to each ring's first pixel.
    """
    _check_ring_fft(L, nside, method, reality)
    f = as_inexact(f)
    modes = forward(f.real if reality else f, nside, mmax=L - 1, **_RING_FFT)
    return jnp.where(_full_rings(L, nside) & ~_non_negative_orders(L), 0, modes) if reality else modes


def healpix_ifft(
    ftm: jax.typing.ArrayLike, L: int, nside: int, method: str = "jax", reality: bool = False
) -> jax.Array:
    """Computes HEALPix maps from the Fourier modes of their rings, as s2fft's function of this name does.

    It is differentiable in `ftm`.

    Args:
        ftm: Modes, in the shape that :func:`~healfft.jax.healpix_fft` returns.
        L, nside, method: As for `healpix_fft`.
        reality: If true, a ring with exactly `2 * L` pixels is real, and only its orders from 0 up are read.

    Returns:
        Complex maps in RING order, of shape `(..., 12 * nside**2)`. They are not normalised.
    """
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
    """Analysis with the arguments and layout of `s2fft.forward`. It is differentiable in `f`.

    Unlike s2fft, it takes a batch, and `L < 2 * nside`. On the samplings other than HEALPix, it is exact for a
    band-limited map. For any other map, `"dh"` and `"gl"` still give s2fft's result. `"mw"` and `"mwss"` interpolate in
    colatitude as ducc0 does, and then differ from s2fft.

    On HEALPix at nonzero spin, s2fft 1.5's NumPy method differs from healpy in some coefficients: for spin 2 at nside
    3, 4 and 5, and for spin 1 at nside 4. healfft agrees with healpy there.

    Args:
        f: Real or complex maps. Their shape is `(..., 12 * nside**2)` for `"healpix"`, `(..., L, 2 * L - 1)` for `"mw"`
            and `"gl"`, `(..., L + 1, 2 * L)` for `"mwss"`, and `(..., 2 * L, 2 * L - 1)` for `"dh"`.
        L: The band limit, which is `lmax + 1`.
        spin: The spin of the field, of either sign.
        nside: The resolution, which only `"healpix"` needs.
        sampling: `"healpix"`, `"mw"`, `"mwss"`, `"dh"` or `"gl"`. s2fft's own default is `"mw"`.
        method: `"numpy"`, `"jax"`, `"jax_cuda"` and `"jax_ssht"` give the same result. `"jax_healpy"` needs spin 0 on
            HEALPix, and implies `reality`.
        reality: Whether to read only the real part of `f`, which halves the work. It needs spin 0.
        iter: The number of refinements. It defaults to 3 for `"jax_healpy"`, and otherwise to 0.

    Returns:
        Complex coefficients of shape `(..., L, 2 * L - 1)`, with order m in column `L - 1 + m`.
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
    """Synthesis with the arguments and layout of `s2fft.inverse`. It is differentiable in `flm`.

    Args:
        flm: Coefficients of shape `(..., L, 2 * L - 1)`, with order m in column `L - 1 + m`.
        L, spin, nside, sampling, method: As for :func:`~healfft.jax.flm_forward`.
        reality: Whether the field is real. Only the orders from 0 up are then read. It needs spin 0.

    Returns:
        Maps in the shape that `flm_forward` takes. They are real with `reality` or `"jax_healpy"`, and otherwise
        complex.
    """
    pixels, lmax = _pixels_and_lmax(L, spin, nside, sampling, method, reality)
    flm = as_inexact(flm)
    if flm.shape[-2:] != (L, 2 * L - 1):
        raise ValueError(f"flm has shape {flm.shape}, but L = {L} needs (..., {L}, {2 * L - 1})")
    if reality or method == "jax_healpy":
        return inverse(gathered(flm, flm.ndim - 2)[..., lmax:], pixels, lmax, alm_layout="dense")
    return inverse(flm, pixels, lmax, field="complex", spin=spin)
