"""Simulates a noisy sky behind a mask, and plots its bandpowers with error bars. Needs matplotlib."""

import argparse

import matplotlib.pyplot as plt
import numpy as np

import healfft

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nside", type=int, default=256)
parser.add_argument("--out", default="masked_spectra.png")
arguments = parser.parse_args()
nside, rng = arguments.nside, np.random.default_rng(7)
lmax, npix = 2 * nside, 12 * nside**2

# A toy model with acoustic peaks. to_power turns C_l into l (l + 1) C_l / 2 pi, in square microkelvin.
l = np.arange(lmax + 1.0)
to_power = np.maximum(l * (l + 1) / (2 * np.pi), 1)
rise = (l / 150) ** 2 / (1 + (l / 150) ** 2) * np.exp(-((l / 500) ** 2))
cl = (1000 + 7000 * rise * np.cos(np.pi * l / 300 + 0.8) ** 2) * (l >= 2) / to_power

plan = healfft.Plan(nside, lmax)
beam = plan.gauss_beam(1.5 / nside)
noise_cl = 1e-3
sky = plan.inverse(plan.synalm(cl, seed=7), l_factors=beam)
sky += rng.normal(0, np.sqrt(noise_cl * npix / (4 * np.pi)), npix)

latitude = healfft.pixel_positions(np.arange(npix), nside, coordinates="lon_lat")[:, 1]
footprint = abs(latitude) > 15
footprint[rng.integers(npix, size=nside // 4)] = False
mask = healfft.apodize(footprint, 10 / nside)

bins = np.linspace(2, lmax + 1, nside // 16 + 5).astype(int)
estimator = healfft.PseudoCl(mask, bins, beams=beam, l_factors=to_power, lmax=lmax)
noise_bias = np.full((1, lmax + 1), noise_cl * np.mean(mask**2))
measured = estimator.bandpowers(sky, noise_bias=noise_bias)[0]

expected = estimator.windows()[0, :, 0] @ cl
covariance = estimator.covariance([beam**2 * cl + noise_cl])[0, :, 0]
residual = measured - expected
print(f"chi^2 {residual @ np.linalg.solve(covariance, residual):.1f} for {len(measured)} bins")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.4), width_ratios=[5, 4], layout="constrained")
lon_lat = np.stack(np.meshgrid(np.linspace(0, 360, 720), np.linspace(90, -90, 360)), -1)
image = healfft.interpolate(mask * sky, lon_lat, nside, coordinates="lon_lat")
left.imshow(image, cmap=plt.get_cmap("RdBu_r", 31), vmin=-300, vmax=300, interpolation="nearest")
left.set(title="the masked map", xticks=[], yticks=[])
right.plot(l[2:], (to_power * estimator.pseudo_spectra(sky)[0])[2:], "0.8", label="masked map, uncorrected")
right.plot(l[2:], (to_power * cl)[2:], "0.3", label="model")
right.errorbar(estimator.centres, measured, np.sqrt(covariance.diagonal()), fmt=".", label="bandpowers")
right.set(xlabel=r"$\ell$", ylabel=r"$\ell(\ell+1)C_\ell/2\pi$ (µK²)", ylim=(0, 7000))
right.legend(frameon=False)
figure.savefig(arguments.out, dpi=90)
print(f"wrote {arguments.out}")
