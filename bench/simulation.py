"""The steps of a differentiable simulation, as a user calls them, with arrays on the device.

`lensing` times a polarised loss with its gradient in the sky and the potential, beside the lensing alone. `fields`
draws many correlated fields and measures all their spectra. `points` times a gradient step on a catalogue.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np

import healfft

from .timing import median_seconds

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=["lensing", "fields", "points"], help="lensing, fields or points")
parser.add_argument("--library", choices=["jax", "torch"], default="jax")
parser.add_argument("--nside", type=int, default=2048, help="lensing has twice this lmax, and the others this one")
parser.add_argument("--fields", type=int, default=30)
arguments = parser.parse_args()
nside, rng = arguments.nside, np.random.default_rng(1)


class Jax:
    def __init__(self) -> None:
        import jax

        import healfft.jax

        jax.config.update("jax_enable_x64", True)
        self.module, self.array, self.wait = healfft.jax, jax.device_put, jax.block_until_ready
        self.compiled, self._value_and_grad = jax.jit, jax.value_and_grad
        self.name = f"JAX, {jax.devices()[0].device_kind}"

    def with_gradient(self, loss: Callable[..., Any], count: int) -> Any:
        return self.compiled(self._value_and_grad(loss, tuple(range(count))))


class Torch:
    def __init__(self) -> None:
        import torch

        import healfft.torch

        self.module, self._torch, self._has_gpu = healfft.torch, torch, torch.cuda.is_available()
        self.name = f"PyTorch, {torch.cuda.get_device_name() if self._has_gpu else 'cpu'}"

    def array(self, values: Any) -> Any:
        return self._torch.tensor(values, device="cuda" if self._has_gpu else "cpu")

    def wait(self, _: Any) -> None:
        if self._has_gpu:
            self._torch.cuda.synchronize()

    def compiled(self, function: Callable[..., Any]) -> Any:
        return function

    def with_gradient(self, loss: Callable[..., Any], count: int) -> Any:
        def both(*arrays: Any) -> Any:
            leaves = [each.detach().requires_grad_() for each in arrays[:count]]
            value = loss(*leaves, *arrays[count:])
            return value, self._torch.autograd.grad(value, leaves)

        return both


library: Any = Jax() if arguments.library == "jax" else Torch()
module = library.module


def report(name: str, function: Callable[..., Any], *arrays: Any, beside: float | None = None) -> float:
    library.wait(function(*arrays))  # It plans and compiles.
    seconds = median_seconds(lambda: library.wait(function(*arrays)))
    print(f"{library.name}: {name}: {1e3 * seconds:.2f} ms" + (f", {seconds / beside:.2f} times" if beside else ""))
    return seconds


def random_alm(fields: int, spectrum: Any) -> Any:
    return module.draw_fields(library.array(np.eye(fields)[..., None] * spectrum), seed=fields)


def lensing() -> None:
    lmax, l = 2 * nside, np.arange(2 * nside + 1.0)
    # The deflection has the CMB's size and scale: 3 arcminutes, over degrees.
    alm, potential = random_alm(3, (l + 10) ** -2), random_alm(1, 1e-6 / (l + 40) ** 2 / np.maximum(l * (l + 1), 1))[0]

    def lensed(alm: Any, potential: Any) -> Any:
        return module.lens(alm, potential, nside, lmax, field="tqu", tolerance=1e-7)

    def loss(alm: Any, potential: Any, data: Any) -> Any:
        return ((lensed(alm, potential) - data) ** 2).sum()

    size, forward = f"T, Q, U at nside {nside}, lmax {lmax}, 1e-7", library.compiled(lensed)
    alone, data = report(f"lensing of {size}", forward, alm, potential), 0.9 * forward(alm, potential)
    report("its loss, with the gradient in both", library.with_gradient(loss, 2), alm, potential, data, beside=alone)


def fields() -> None:
    count, columns = arguments.fields, rng.normal(size=(arguments.fields, 2 * arguments.fields))
    covariance = library.array((columns @ columns.T)[..., None] / (np.arange(nside + 1.0) + 10) ** 2)
    # healfft's own functions take tensors too.
    for each in [healfft, module] if arguments.library == "torch" else [module]:
        draw = library.compiled(lambda covariance, each=each: each.draw_fields(covariance, seed=1))
        measure = library.compiled(lambda alm, each=each: each.cross_spectra(alm, nside))
        report(f"{each.__name__}.draw_fields of {count} at lmax {nside}", draw, covariance)
        report(f"{each.__name__}.cross_spectra of them", measure, draw(covariance))

    def loss(covariance: Any) -> Any:
        return (module.cross_spectra(module.draw_fields(covariance, seed=1), nside) ** 2).sum()

    report("both, with the gradient in the covariance", library.with_gradient(loss, 1), covariance)


def points() -> None:
    count, options = 12 * nside**2 // 4, {"lmax": nside, "spin": 2, "tolerance": 1e-7}
    positions = library.array(np.stack([np.arccos(rng.uniform(-1, 1, count)), rng.uniform(0, 2 * np.pi, count)], -1))
    alm = random_alm(2, np.ones(nside + 1))
    step = library.with_gradient(lambda alm, at: (module.inverse_at(alm, at, **options) ** 2).sum(), 1)
    anew = report(f"a gradient step at {count} points, spin 2, lmax {nside}", step, alm, positions)
    report("the same at fixed points", step, alm, module.sort_points(positions, **options), beside=anew)


for part in arguments.parts:
    {"lensing": lensing, "fields": fields, "points": points}[part]()
