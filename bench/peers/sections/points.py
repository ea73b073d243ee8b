"""Transforms at a point for each pixel of the main case, rotation and lensing."""

import math
from functools import partial
from typing import Any

import ducc0
import numpy as np

import healfft.ducc

from ...timing import median_call
from ..cases import Array, Case, relative_difference
from ..device import Device
from ..machine import available_threads
from ..parallel import centred_uniform, in_pieces
from ..results import Row, Steps, check

ANGLES = 0.4, 1.1, 2.3
TOLERANCE, LENSING_TOLERANCE = 1e-10, 1e-7
RMS_DEFLECTION = 7e-4  # radians, as the CMB's


def _displaced_pixels(nside: int) -> Array:
    """The centres, each moved by up to a pixel, as lensing leaves them."""
    grid = ducc0.healpix.Healpix_Base(nside, "RING")
    positions = centred_uniform((grid.npix(), 2), float, 0)

    def displace(piece: slice) -> None:
        part = positions[piece]
        part *= 1.6 / nside
        part += grid.pix2ang(piece.start + np.arange(len(part)))
        part[:, 1].clip(0, 2 * np.pi, out=part[:, 1])

    in_pieces(displace, len(positions))
    return positions


def _beside_ducc(device: Device, row: Row, name: str, expected: Array, **arguments: Any) -> list[float]:
    """Times a function of ducc0.sht and healfft's stand-in for it, and returns their differences from `expected`."""
    differences = []
    for column, module, timer in (("from NumPy", healfft.ducc.sht, device.time), ("ducc0", ducc0.sht, median_call)):
        seconds, result = timer(partial(getattr(module, name), nthreads=available_threads(), **arguments))
        row.setdefault(column, []).append(seconds)
        differences.append(relative_difference(result, expected))
    return differences


def _transforms(device: Device, lmax: int, spin: int, alm: Array, positions: Array, row: Row) -> None:
    plan = healfft.Plan(lmax=lmax, transform="points", spin=spin, tolerance=TOLERANCE, device=device.name)
    placed, given = device.put(positions), device.put(alm if spin else alm[0])
    points = healfft.Points(plan, placed)
    row["setting"] = [device.time(partial(points.set, placed, check=False))[0]]
    there, values = device.time(partial(plan.inverse, given, points=points))
    back, adjoint = device.time(partial(plan.inverse_adjoint, values, points=points))
    row["healfft"], values = [there, back], device.get(values).reshape(len(alm), -1)
    compare = partial(_beside_ducc, device, row, loc=positions, lmax=lmax, spin=spin, epsilon=TOLERANCE)
    differences = compare("synthesis_general", values, alm=alm)
    differences += compare("adjoint_synthesis_general", device.get(adjoint), map=values)
    check(row, differences, 2 * TOLERANCE)  # Each of two results may be off by the tolerance.


def _rotation(device: Device, lmax: int, alm: Array, row: Row) -> None:
    plan = healfft.Plan(lmax=lmax, transform="rotation", device=device.name)
    seconds, rotated = device.time(partial(plan.rotate_alm, device.put(alm), *ANGLES))
    row["healfft"], angles = [seconds], dict(zip(("psi", "theta", "phi"), ANGLES, strict=True))
    check(row, _beside_ducc(device, row, "rotate_alm", device.get(rotated), alm=alm, lmax=lmax, **angles))


def _lensing(device: Device, nside: int, alm: Array, row: Row) -> None:
    """The section of whole programs has lenspyx's time."""
    l = np.triu_indices(2 * nside + 1)[1]
    deflection = alm[0] * (l > 0) / (l + 50.0) ** 1.5
    deflection *= RMS_DEFLECTION * math.sqrt(2 * np.pi) / np.linalg.norm(deflection)
    potential = deflection / np.sqrt(np.maximum(l * (l + 1), 1))

    def lens(alm: Any, potential: Any) -> Any:
        return healfft.lens(alm, potential, nside, 2 * nside, field="tqu", tolerance=LENSING_TOLERANCE)

    resident, expected = device.time(partial(lens, device.put(alm), device.put(potential)))
    from_host, maps = device.time(partial(lens, alm, potential))
    row["healfft"], row["from NumPy"] = [resident], [from_host]
    check(row, [relative_difference(maps, device.get(expected))], LENSING_TOLERANCE)


def steps(device: Device, nside: int) -> Steps:
    lmax, positions = 2 * nside, _displaced_pixels(nside)
    alm = np.concatenate([Case(nside, lmax).random_coefficients(), Case(0, lmax, spin=2).random_coefficients()[0]])
    return {
        f"scalar, to {TOLERANCE:.0e}": partial(_transforms, device, lmax, 0, alm[:1], positions),
        f"spin 2, to {TOLERANCE:.0e}": partial(_transforms, device, lmax, 2, alm[1:], positions),
        "`rotate_alm`": partial(_rotation, device, lmax, alm[0]),
        f"`lens` of T, Q, U, to {LENSING_TOLERANCE:.0e}": partial(_lensing, device, nside, alm),
    }
