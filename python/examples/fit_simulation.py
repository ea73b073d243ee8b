"""Fits a spectrum and a beam to a masked map, by differentiating a simulation of it. Needs JAX and matplotlib."""

import argparse

import jax
import jax.numpy as jnp
import matplotlib.pyplot as plt
import numpy as np

import healfft
import healfft.jax as hj

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nside", type=int, default=64)
parser.add_argument("--out", default="fitted_simulation.png")
arguments = parser.parse_args()
nside = arguments.nside
jax.config.update("jax_enable_x64", True)

lmax, npix = 2 * nside, 12 * nside**2
l = np.arange(lmax + 1.0)
mask = healfft.apodize(abs(np.linspace(-1, 1, npix)) > 0.3, 0.2)


def simulate(parameters: jax.Array, seed: int, count: int) -> jax.Array:
    log_amplitude, slope, blur = parameters
    cl = jnp.exp(log_amplitude) * ((l + 1) / 10) ** slope
    alm = hj.draw_fields(cl[None, None], seed=seed, count=count)[:, 0]
    beam = jnp.exp(-blur * (l / lmax) ** 2)
    sky = hj.inverse(hj.almxfl(alm, beam, lmax), nside, lmax)
    return mask * jnp.tanh(sky)  # The detector saturates.


def log_spectrum(maps: jax.Array) -> jax.Array:
    return jnp.log(hj.alm2cl(hj.forward(maps, nside, lmax), lmax).mean(0))


truth = np.array([-4.0, -2.0, 1.0])
data = jax.jit(simulate, static_argnums=(1, 2))(truth, 1, 1)
observed = jax.jit(log_spectrum)(data)


def residuals(parameters: jax.Array) -> jax.Array:
    model = log_spectrum(simulate(parameters, seed=2, count=16))
    return (np.sqrt(l + 0.5) * (model - observed))[2:]


def improve(parameters: jax.Array) -> tuple[jax.Array, jax.Array]:
    misfit, jacobian = residuals(parameters), jax.jacfwd(residuals)(parameters)
    return parameters - jnp.linalg.lstsq(jacobian, misfit)[0], misfit


parameters, misfits = jnp.array([-6.0, -1.0, 0.0]), []
for step in range(5):
    parameters, misfit = jax.jit(improve)(parameters)
    misfits.append(np.asarray(misfit))
    print(f"step {step + 1}: {np.round(np.asarray(parameters), 2)}")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.4), width_ratios=[5, 4], layout="constrained")
lon_lat = np.stack(np.meshgrid(np.linspace(0, 360, 720), np.linspace(90, -90, 360)), -1)
image = healfft.interpolate(np.asarray(data)[0], lon_lat, nside, coordinates="lon_lat")
left.imshow(image, cmap=plt.get_cmap("RdBu_r", 31), vmin=-1, vmax=1, interpolation="nearest")
left.set(title="the observed map", xticks=[], yticks=[])
spectrum = np.exp(np.asarray(observed)[2:])
right.loglog(l[2:], spectrum, ".", color="0.5", label="observed")
for label, index in (("first guess", 0), ("fit", -1)):
    right.loglog(l[2:], spectrum * np.exp(misfits[index] / np.sqrt(l[2:] + 0.5)), label=label)
right.set(xlabel=r"$\ell$", ylabel=r"$C_\ell$ of the masked map")
right.legend(frameon=False)
figure.savefig(arguments.out, dpi=90)
print(f"wrote {arguments.out}")
