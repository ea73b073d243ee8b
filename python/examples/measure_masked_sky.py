"""Simulates a noisy polarised sky behind a mask, and plots its bandpowers with error bars. Needs matplotlib."""

import argparse

import matplotlib.pyplot as plt
import numpy as np

import healfft

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nside", type=int, default=256)
parser.add_argument("--out", default="masked_spectra.png")
arguments = parser.parse_args()
nside, rng = arguments.nside, np.random.default_rng(7)
lmax, pixels = 2 * nside, 12 * nside**2

# A toy model with acoustic peaks, as l (l + 1) C_l / 2 pi in square microkelvin.
l = np.arange(lmax + 1.0)
to_power = np.maximum(l * (l + 1) / (2 * np.pi), 1)
rise, phase = (l / 150) ** 2 / (1 + (l / 150) ** 2) * np.exp(-((l / 500) ** 2)), np.pi * l / 300 + 0.8
tt, ee = 1000 + 7000 * rise * np.cos(phase) ** 2, 0.05 + 25 * rise * np.sin(phase) ** 2
te = 0.4 * np.sqrt(tt * ee) * np.sin(2 * phase)
tt, ee, bb, te, zero = np.array([tt, ee, 0.01 * ee, te, 0 * l]) * (l >= 2) / to_power

plan = healfft.Plan(nside, lmax, field="tqu", spin=2)
beam, noise_cl = plan.gauss_beam(1.5 / nside)[0], 2e-4
sky = plan.inverse(plan.synalm(np.array([tt, ee, bb, te, zero, zero]), seed=7), l_factors=beam)
sky += rng.normal(0, np.sqrt(noise_cl * pixels / (4 * np.pi)), sky.shape)

# In RING order, the middle of a map is a band along the equator. A few sources are cut too.
mask = abs(np.linspace(-1, 1, pixels)) > 0.25
mask[rng.integers(pixels, size=nside // 4)] = False
mask = healfft.apodize(mask, 10 / nside)

bins = np.linspace(2, lmax + 1, nside // 16 + 5).astype(int)
maps = {0: sky[0], 2: sky[1:]}
signal = {(0, 0): [tt], (0, 2): [te, zero], (2, 0): [te, zero], (2, 2): [ee, zero, zero, bb]}
noise = {(0, 0): [1], (0, 2): [0, 0], (2, 0): [0, 0], (2, 2): [1, 0, 0, 1]}
observed = {pair: beam**2 * signal[pair] + noise_cl * np.c_[noise[pair]] for pair in signal}

figure, axes = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
for panel, name, (a, b) in zip(axes, ["TT", "TE", "EE"], [(0, 0), (0, 2), (2, 2)], strict=True):
    estimator = healfft.PseudoCl(mask, bins, (a, b), beams=beam, l_factors=to_power, lmax=lmax)
    noise_bias = np.outer(noise[a, b], np.full(lmax + 1, noise_cl * np.mean(mask**2)))
    measured = estimator.bandpowers(maps[a], maps[b], noise_bias=noise_bias)[0]
    expected = np.tensordot(estimator.windows(), signal[a, b], 2)[0]
    covariance = estimator.covariance((observed[a, a], observed[a, b], observed[b, a], observed[b, b]))[0, :, 0]
    chi_squared = (measured - expected) @ np.linalg.solve(covariance, measured - expected)
    print(f"{name}: chi^2 {chi_squared:.1f} for {len(measured)} bins")
    panel.plot(l[2:], (to_power * signal[a, b][0])[2:], "0.6", label="model")
    panel.errorbar(estimator.centres, measured, np.sqrt(covariance.diagonal()), fmt=".", label="measured")
    panel.set(title=name, xlabel=r"$\ell$")
axes[0].set_ylabel(r"$\ell(\ell+1)C_\ell/2\pi$ (µK²)")
axes[0].legend(frameon=False)
figure.savefig(arguments.out, dpi=90)
print(f"wrote {arguments.out}")
