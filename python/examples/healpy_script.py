"""Simulates, smooths and plots a polarised sky with healpy and matplotlib. It knows nothing of healfft.

Run it with `python`, and then with `python -m healfft`.
"""

import argparse
import time

import healpy as hp
import matplotlib.pyplot as plt
import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nside", type=int, default=512)
parser.add_argument("--out", default="smoothed_sky.png")
arguments = parser.parse_args()
nside, lmax, degrees = arguments.nside, 2 * arguments.nside, 1.5

# A toy model with damped acoustic peaks, as l (l + 1) C_l / 2 pi in square microkelvin.
l = np.arange(lmax + 1.0)
to_power = l * (l + 1) / (2 * np.pi)
rise, phase = (l / 150) ** 2 / (1 + (l / 150) ** 2) * np.exp(-((l / 500) ** 2)), np.pi * l / 300 + 0.8
tt, ee = 1000 + 7000 * rise * np.cos(phase) ** 2, 0.05 + 25 * rise * np.sin(phase) ** 2
cls = np.array([tt, ee, 0.01 * ee, 0.4 * np.sqrt(tt * ee) * np.sin(2 * phase)]) * (l >= 2) / np.maximum(to_power, 1)
np.random.seed(7)  # noqa: NPY002 (healpy draws from the global generator.)

start = time.perf_counter()
sky = hp.synfast(cls, nside, new=True)
smoothed = hp.smoothing(sky, fwhm=np.radians(degrees), lmax=lmax)
before, after = hp.anafast(sky, lmax=lmax), hp.anafast(smoothed, lmax=lmax)
print(f"rms of T: {smoothed[0].std():.8f}, in {time.perf_counter() - start:.1f} s")

figure, axes = plt.subplot_mosaic("TQU;SSS", figsize=(11, 5.6), layout="constrained")
for name, values in zip("TQU", smoothed, strict=True):
    image = hp.projector.MollweideProj(xsize=600).projmap(values, lambda *xyz: hp.vec2pix(nside, *xyz))
    shown = axes[name].imshow(image, origin="lower", cmap="RdBu_r", vmin=-3 * values.std(), vmax=3 * values.std())
    axes[name].set_title(f"{name}, smoothed to {degrees}°")
    axes[name].set_axis_off()
    figure.colorbar(shown, orientation="horizontal", shrink=0.6, label="µK")
for row, name in enumerate(["TT", "EE", "BB"]):
    axes["S"].semilogy(l[2:], (to_power * before[row])[2:], f"C{row}", alpha=0.35, label=name)
    axes["S"].semilogy(l[2:], (to_power * after[row])[2:], f"C{row}", label=f"{name}, smoothed")
axes["S"].set(xlabel=r"$\ell$", ylabel=r"$\ell(\ell+1)C_\ell/2\pi$ (µK²)", xlim=(2, lmax), ylim=(1e-5, 2e4))
axes["S"].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
figure.savefig(arguments.out, dpi=90)
print(f"wrote {arguments.out}")
