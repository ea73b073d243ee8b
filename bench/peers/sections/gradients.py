"""The steps of a differentiable simulation, compiled by JAX, with the arrays on the device."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

import healfft.jax

from ..device import Device
from ..results import Row, Steps

FIELDS = 30


def _time(device: Device, row: Row, function: Callable[..., Any], *arrays: Any) -> Any:
    compiled = jax.jit(function)
    seconds, result = device.time(lambda: jax.block_until_ready(compiled(*arrays)))
    row.setdefault("healfft", []).append(seconds)
    if not all(np.isfinite(np.asarray(leaf)).all() for leaf in jax.tree.leaves(result)):
        raise ValueError("the result is not finite")
    return result


def _random_alm(fields: int, spectrum: Any) -> Any:
    return healfft.jax.draw_fields(jax.device_put(np.eye(fields)[..., None] * spectrum), seed=fields)


def _lensing(device: Device, nside: int, row: Row) -> None:
    lmax, l = 2 * nside, np.arange(2 * nside + 1.0)
    # The deflection has the CMB's size and scale: 3 arcminutes, over degrees.
    alm, potential = (
        _random_alm(3, (l + 10) ** -2),
        _random_alm(1, 1e-6 / (l + 40) ** 2 / np.maximum(l * (l + 1), 1))[0],
    )

    def lensed(alm: Any, potential: Any) -> Any:
        return healfft.jax.lens(alm, potential, nside, lmax, field="tqu", tolerance=1e-7)

    def loss(alm: Any, potential: Any, data: Any) -> Any:
        return ((lensed(alm, potential) - data) ** 2).sum()

    _time(device, row, jax.value_and_grad(loss, (0, 1)), alm, potential, 0.9 * jax.jit(lensed)(alm, potential))


def _fields(device: Device, lmax: int, row: Row) -> None:
    columns = np.random.default_rng(1).normal(size=(FIELDS, 2 * FIELDS))
    covariance = jax.device_put((columns @ columns.T)[..., None] / (np.arange(lmax + 1.0) + 10) ** 2)
    alm = _time(device, row, lambda covariance: healfft.jax.draw_fields(covariance, seed=1), covariance)
    _time(device, row, lambda alm: healfft.jax.cross_spectra(alm, lmax), alm)


def steps(device: Device, nside: int) -> Steps:
    jax.config.update("jax_enable_x64", True)
    if not device.is_gpu:
        jax.config.update("jax_platforms", "cpu")
    elif jax.devices()[0].platform == "cpu":
        raise RuntimeError("this build of JAX does not see the GPU")
    return {
        f"a polarised lensing loss and its gradient, nside {nside}": partial(_lensing, device, nside),
        f"`draw_fields` / `cross_spectra` of {FIELDS} fields, lmax {nside}": partial(_fields, device, nside),
    }
