"""Fits a_lm to a noisy, masked map by gradient descent in JAX, on the GPU if JAX has one."""

import argparse

import jax
import jax.numpy as jnp
import numpy as np

import healfft
import healfft.jax

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nside", type=int, default=64)
nside = parser.parse_args().nside
lmax, npix, noise = nside, 12 * nside**2, 0.01
jax.config.update("jax_enable_x64", True)

# In this layout the coefficients are real and orthonormal, as an optimiser wants them.
plan = healfft.Plan(nside, lmax, alm_layout="real_packed")
truth = plan.synalm(1 / (1 + np.arange(lmax + 1.0)) ** 2, seed=1)
rng = np.random.default_rng(1)
mask = rng.random(npix) < 0.5
observed = mask * (plan.inverse(truth) + noise * rng.normal(size=npix))


def loss(alm: jax.Array) -> jax.Array:
    model = healfft.jax.inverse(alm, nside, lmax, alm_layout="real_packed")
    return 2 * np.pi * jnp.mean((mask * model - observed) ** 2)


# Scaled so, the loss has a curvature of at most about 1, and a step of 1 is stable.
descend = jax.jit(lambda alm: alm - jax.grad(loss)(alm))
alm = jnp.zeros_like(truth)
for step in range(51):
    if step % 10 == 0:
        print(f"step {step:2}: loss {loss(alm):.3e}, error {np.linalg.norm(alm - truth) / np.linalg.norm(truth):.3e}")
    alm = descend(alm)
