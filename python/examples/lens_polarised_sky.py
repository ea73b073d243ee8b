"""Lenses a sky that has only E modes, and plots the B modes that this makes. Needs matplotlib to draw."""

import argparse

import matplotlib.pyplot as plt
import numpy as np

import healfft

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--lmax", type=int, default=1536)
parser.add_argument("--out", default="lensed_sky.png")
arguments = parser.parse_args()
if (lmax := arguments.lmax) < 64:
    parser.error("--lmax must be at least 64")

# Toy spectra of about the CMB's size: E modes in square microkelvin, and the lensing potential.
l = np.arange(lmax + 1.0)
to_power = np.maximum(l * (l + 1), 1) / (2 * np.pi)
peaks = (l / 800) ** 2 * np.exp(-((l / 900) ** 2)) * (0.3 + np.sin(np.pi * l / 300 + 0.4) ** 2)
ee = 65 * peaks * (l >= 2) / to_power
pp = 3e-7 * (l / 40) ** 0.6 / (1 + (l / 40) ** 1.9) * (l >= 2) / (2 * np.pi * to_power**2)

# Analysis on this grid is exact, so it leaks no E into B. Its spare rings hold what lensing moves above lmax.
grid = healfft.Grid.gauss_legendre(3 * lmax // 2, 3 * lmax)
scalar, polarised = healfft.Plan(grid, lmax), healfft.Plan(grid, lmax, spin=2)
e, potential = scalar.synalm(ee, seed=1), scalar.synalm(pp, seed=2)
unlensed = np.array([e, np.zeros_like(e)])

q_and_u = healfft.lens(unlensed, potential, grid, lmax, spin=2, tolerance=1e-7)
lensed = polarised.forward(q_and_u)
lensed_ee, lensed_bb, _ = polarised.alm2cl(lensed)


def first_order_bb(degree: int) -> float:
    """On a flat sky: the sum over the E modes k, each paired with the potential's mode at degree - k."""
    k, angle = l[:, None], np.linspace(0, np.pi, 512)
    along = degree * k * np.cos(angle)
    partner = np.interp(np.sqrt(abs(degree**2 + k**2 - 2 * along)), l, pp, right=0)
    return float((k * ee[:, None] * partner * ((along - k**2) * np.sin(2 * angle)) ** 2).mean(1).sum() / (2 * np.pi))


degrees = np.linspace(lmax // 16, lmax, 31).astype(int)
predicted = np.array([first_order_bb(degree) for degree in degrees])
ratio = np.mean(lensed_bb[degrees[0] :] / np.interp(l, degrees, predicted)[degrees[0] :])
print(f"B power over its first-order prediction: {ratio:.3f}")

figure, axes = plt.subplot_mosaic("EPB;SSS", figsize=(9, 5.6), layout="constrained")
equator, width = grid.nrings // 2, grid.nrings // 18
patches = {"E": ("unlensed E (µK)", e), "P": ("lensing potential", potential), "B": ("lensed B (µK)", lensed[1])}
for name, (title, alm) in patches.items():
    patch = scalar.inverse(alm)[equator - width // 2 : equator + width // 2, :width]
    figure.colorbar(axes[name].imshow(patch, cmap=plt.get_cmap("RdBu_r", 32), interpolation="nearest"))
    axes[name].set(title=title, xticks=[], yticks=[], xlabel="10°")
axes["S"].semilogy(l[2:], (to_power * lensed_ee)[2:], label="EE")
axes["S"].semilogy(l[2:], (to_power * lensed_bb)[2:], label="BB")
axes["S"].semilogy(degrees, to_power[degrees] * predicted, "k--", label="BB to first order")
axes["S"].set(xlabel=r"$\ell$", ylabel=r"$\ell(\ell+1)C_\ell/2\pi$ (µK²)", xlim=(2, lmax), ylim=(1e-4, 1e2))
axes["S"].legend(loc="lower right", ncols=3, frameon=False)
figure.savefig(arguments.out, dpi=90)
print(f"wrote {arguments.out}")
