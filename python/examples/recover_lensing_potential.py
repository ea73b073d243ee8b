"""Recovers a lensing potential from noisy maps of Q and U by gradient descent. Needs JAX, tqdm and matplotlib.

The unlensed sky is unknown too. It has no B modes, so those of the data come from the potential.
"""

import argparse
from typing import Any

import jax
import jax.numpy as jnp
import matplotlib.pyplot as plt
import numpy as np
from tqdm import trange

import healfft
import healfft.jax as hj

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--lmax", type=int, default=128)
parser.add_argument("--steps", type=int, default=60)
parser.add_argument("--out", default="lensing_potential.png")
arguments = parser.parse_args()
if (lmax := arguments.lmax) < 16:
    parser.error("--lmax must be at least 16")
jax.config.update("jax_enable_x64", True)
STEP, MOMENTUM = 0.5, 0.8
# With real coefficients, a gradient has the plain inner product.
packed: Any = {"alm_layout": "real_packed"}
potential_lmax, grid = lmax // 4, healfft.Grid.gauss_legendre(3 * lmax // 2, 3 * lmax)
area = np.asarray(grid.weights)[:, None]

# Toy spectra of about the CMB's size: E modes in square microkelvin, and the lensing potential.
l = np.arange(lmax + 1.0)
to_power = np.maximum(l * (l + 1), 1) / (2 * np.pi)
peaks = (l / 800) ** 2 * np.exp(-((l / 900) ** 2)) * (0.3 + np.sin(np.pi * l / 300 + 0.4) ** 2)
ee = 65 * peaks * (l >= 2) / to_power
pp = 3e-7 * (l / 40) ** 0.6 / (1 + (l / 40) ** 1.9) * (l >= 2) / (2 * np.pi * to_power**2)
true_e = healfft.draw_fields(ee[None, None], seed=1, **packed)[0]
true_potential = healfft.draw_fields(pp[None, None], potential_lmax, seed=2, **packed)[0]


def observed(module: Any, e: Any, potential: Any) -> Any:
    sky: Any = {"field": "gradient", "spin": 2, "tolerance": 1e-7}  # E alone
    return module.lens(e, potential, grid, lmax, potential_lmax=potential_lmax, **sky, **packed)


# White noise, at three tenths of the change that lensing makes.
lensed = observed(healfft, true_e, true_potential)
noise_power = 0.3**2 * np.mean(area * (lensed - observed(healfft, true_e, 0 * true_potential)) ** 2)
q_and_u = lensed + np.sqrt(noise_power / area) * np.random.default_rng(3).normal(size=lensed.shape)

# For each unknown: the weight of its prior, and about the curvature of the loss, by which its step is divided.
degrees = [healfft.alm_labels(limit, **packed).l for limit in (lmax, potential_lmax)]
priors = [noise_power / np.where(l >= 2, cl, np.inf)[each] for cl, each in zip((ee, pp), degrees, strict=True)]
mean_square_slope = np.sum((2 * l + 1) * l * (l + 1) * ee) / (4 * np.pi)
curvatures = [1 + priors[0], mean_square_slope / 2 * np.maximum(l * (l + 1), 1)[degrees[1]] + priors[1]]


def loss(unknowns: list[jax.Array], data: jax.Array) -> jax.Array:
    misfit = jnp.sum(area * (observed(hj, *unknowns) - data) ** 2)
    return (misfit + sum(jnp.sum(prior * each**2) for prior, each in zip(priors, unknowns, strict=True))) / 2


def descend(unknowns: list[jax.Array], speeds: list[jax.Array], data: jax.Array) -> Any:
    value, gradients = jax.value_and_grad(loss)(unknowns, data)
    speeds = jax.tree.map(lambda v, g, curvature: MOMENTUM * v - STEP * g / curvature, speeds, gradients, curvatures)
    return value, jax.tree.map(jnp.add, unknowns, speeds), speeds


unknowns = [healfft.forward(q_and_u, grid, lmax, spin=2, **packed)[0], np.zeros_like(true_potential)]
speeds, data, compiled = [np.zeros_like(each) for each in unknowns], jnp.asarray(q_and_u), jax.jit(descend)
for _ in (progress := trange(arguments.steps, desc="descending")):
    value, unknowns, speeds = compiled(unknowns, speeds, data)
    progress.set_postfix(chi_square_per_value=f"{2 * value / noise_power / data.size:.3f}", refresh=False)

both = np.stack([true_potential, unknowns[1]])
(true_power, cross), (_, found_power) = healfft.cross_spectra(both, potential_lmax, **packed)[..., 2:]
correlation = cross / np.sqrt(true_power * found_power)
print(f"mean correlation with the true potential: {correlation.mean():.3f}")

figure, axes = plt.subplot_mosaic("TR;SS", figsize=(9, 5), layout="constrained")
maps = healfft.inverse(both, healfft.Grid.equiangular("F1", 180, 360), potential_lmax, **packed)
for name, title, image in zip("TR", ("true potential", "recovered from Q and U"), maps, strict=True):
    limit = abs(maps[0]).max()
    shown = axes[name].imshow(image, cmap=plt.get_cmap("RdBu_r", 32), vmin=-limit, vmax=limit, interpolation="nearest")
    axes[name].set(title=title, xticks=[], yticks=[])
figure.colorbar(shown, ax=axes["R"])
shown_l = l[2 : potential_lmax + 1]
for label, power in (("true", true_power), ("recovered", found_power), ("error", true_power + found_power - 2 * cross)):
    axes["S"].semilogy(shown_l, (shown_l * (shown_l + 1)) ** 2 * power / (2 * np.pi), label=label)
axes["S"].set(xlabel=r"$\ell$", ylabel=r"$[\ell(\ell+1)]^2 C_\ell/2\pi$", xlim=(2, potential_lmax))
axes["S"].legend(loc="center right", ncols=3, frameon=False)
figure.savefig(arguments.out, dpi=90)
print(f"wrote {arguments.out}")
