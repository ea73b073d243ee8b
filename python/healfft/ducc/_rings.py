"""Turns a caller's lists of rings into a plan's grid, which has no holes, and the layout of its pixels."""

import functools
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._adapters.calls import Call
from .._core.grid import Grid
from ._arguments import (
    ArgumentError,
    Integers,
    Reals,
    integer_bytes,
    integers,
    real_bytes,
    reals,
    stride,
    within_limits,
)
from ._layout import Layout

_HEALPIX_ROUNDING = 1e-15  # radians, between the usual ways to compute its angles


class Rings(NamedTuple):
    pixels: int | Grid  # an nside, where they are HEALPix's
    layout: Layout
    lengths: Integers
    packed_order: Integers


def read_ringfactor(ringfactor: Any, nrings: int) -> bytes | None:
    factors = None if ringfactor is None else real_bytes("ringfactor", ringfactor)
    if factors is not None and len(reals(factors)) != nrings:
        raise ArgumentError(f"ringfactor has {len(reals(factors))} values, but there are {nrings} rings")
    return factors


def _healpix_nside(theta: Reals | None, lengths: Integers, phi0: Reals, offsets: Integers) -> int | None:
    nside, remainder = divmod(len(lengths) + 1, 4)
    if remainder or lengths.sum() != 12 * nside**2:
        return None
    own_offsets, own_lengths, own_theta, own_phi0 = np.array(
        [_native.ring_info(nside, ring) for ring in range(1, 4 * nside)]
    ).T
    angles = [(phi0, own_phi0)] if theta is None else [(phi0, own_phi0), (theta, own_theta)]
    is_same = np.array_equal(lengths, own_lengths) and np.array_equal(offsets, own_offsets)
    return nside if is_same and all(abs(given - own).max() <= _HEALPIX_ROUNDING for given, own in angles) else None


@functools.lru_cache(maxsize=16)
def _rings(
    pixstride: int, theta: bytes | None, nphi: bytes, phi0: bytes, starts: bytes, weights: bytes | None
) -> Rings:
    lengths = integers(nphi)
    for name, values in (("theta", theta), ("phi0", phi0), ("ringstart", starts)):
        if values is not None and len(values) != len(nphi):
            raise ArgumentError(f"{name} has {len(integers(values))} values, but nphi has {len(lengths)}")
    if len(lengths) == 0:
        raise ArgumentError("there must be at least one ring")
    if lengths.min() < 1:
        raise ArgumentError(f"nphi is {lengths.min()} at ring {lengths.argmin()}, but must be 1 or more")
    # Packing the rings in the order of the caller's memory makes most maps one run.
    order = np.argsort(integers(starts) * np.sign(pixstride), kind="stable")
    offsets = np.empty_like(lengths)
    offsets[order] = lengths[order].cumsum() - lengths[order]
    colatitudes = None if theta is None else reals(theta)
    with within_limits():
        pixels: int | Grid | None = None if weights else _healpix_nside(colatitudes, lengths, reals(phi0), offsets)
        if pixels is None:
            if colatitudes is None:  # A ring FFT has no use for them.
                colatitudes = np.pi * (np.arange(len(lengths)) + 0.5) / len(lengths)
            pixels = Grid(colatitudes, lengths, reals(phi0), offsets, reals(weights) if weights else None)
    layout = Layout("ringstart, nphi and pixstride", integers(starts)[order], lengths[order], pixstride)
    return Rings(pixels, layout, lengths, order)


def read_rings(call: Call, weights: Any = None) -> Rings:
    """A ring FFT has no theta. `weights` is a ringfactor that the grid should hold."""
    theta = real_bytes("theta", call["theta"]) if "theta" in call else None
    lengths = integer_bytes("nphi", call["nphi"])
    lists = theta, lengths, real_bytes("phi0", call["phi0"]), integer_bytes("ringstart", call["ringstart"])
    pixstride = stride("pixstride", call.get("pixstride", 1))
    return _rings(pixstride, *lists, read_ringfactor(weights, len(integers(lengths))))


@functools.lru_cache(maxsize=16)
def bare_latitudes(theta: bytes) -> Grid:
    """For the Legendre stage."""
    if not theta:
        raise NotImplementedError("theta is empty")
    with within_limits():
        return Grid(reals(theta), 1)


def packed_ringfactor(rings: Rings, ringfactor: Any) -> tuple[Reals, Integers] | None:
    """The factors and lengths of the rings in packed order, where the grid cannot hold them as weights."""
    factors = read_ringfactor(ringfactor, len(rings.lengths))
    return None if factors is None else (reals(factors)[rings.packed_order], rings.lengths[rings.packed_order])
