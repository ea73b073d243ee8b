"""Trains a small spherical neural operator to jump ahead in the Allen-Cahn equation. Needs PyTorch, tqdm, matplotlib.

In du/dt = nu laplacian(u) + u - u^3, noise separates into regions of +1 and -1, which then merge.
"""

import argparse

import matplotlib.pyplot as plt
import torch
from tqdm import trange

import healfft
import healfft.torch as ht

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nside", type=int, default=16)
parser.add_argument("--steps", type=int, default=400)
parser.add_argument("--out", default="neural_operator.png")
arguments = parser.parse_args()
nside, lmax, device = arguments.nside, 2 * arguments.nside, "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(1)


class Block(torch.nn.Module):  # type: ignore[misc]
    """A convolution on the sphere, which mixes the channels of each degree, beside a mixing in each pixel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.sht = ht.SHT(nside, lmax, alm_layout="dense")
        self.inverse_sht = ht.InverseSHT(nside, lmax, alm_layout="dense")
        self.by_degree = torch.nn.Parameter(torch.zeros(lmax + 1, channels, channels))
        self.by_pixel = torch.nn.Conv1d(channels, channels, 1)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        alm = self.sht(maps)  # (batch, channel, l, m)
        mixed = torch.einsum("loi,bilm->bolm", self.by_degree.to(alm.dtype), alm)
        return maps + torch.tanh(self.inverse_sht(mixed) + self.by_pixel(maps))


def simulate(count: int, duration: float = 3.0, steps: int = 15) -> tuple[torch.Tensor, torch.Tensor]:
    """Smooth noise, and what becomes of it. Each step solves the reaction and then the diffusion exactly."""
    l, step = torch.arange(lmax + 1, device=device), torch.tensor(duration / steps)
    laplacian = -l * (l + 1) * (2 / lmax) ** 2

    def diffused(maps: torch.Tensor, time: torch.Tensor | float) -> torch.Tensor:
        return ht.inverse(ht.almxfl(ht.forward(maps, nside, lmax), torch.exp(time * laplacian), lmax), nside, lmax)

    u = start = 3 * diffused(torch.randn(count, 1, 12 * nside**2, device=device), 1.5)
    for _ in range(steps):
        u = diffused(u / torch.sqrt(u**2 + (1 - u**2) * torch.exp(-2 * step)), step)
    return start, u


(starts, ends), (new_starts, new_ends) = simulate(64), simulate(8)
model = torch.nn.Sequential(torch.nn.Conv1d(1, 6, 1), Block(6), Block(6), torch.nn.Conv1d(6, 1, 1)).to(device)
optimiser = torch.optim.Adam(model.parameters())
schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.03, total_steps=arguments.steps)

errors = []
for _ in (progress := trange(arguments.steps, desc="training")):
    batch = torch.randint(len(starts), (4,))
    loss = (model(starts[batch]) - ends[batch]).square().mean() / ends[batch].square().mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    schedule.step()
    errors.append(loss.item() ** 0.5)
    progress.set_postfix(error=f"{errors[-1]:.3f}", refresh=False)

with torch.no_grad():
    predicted = model(new_starts)
# The best that any linear filter can do on the new fields, from their spectra.
given, wanted = ht.forward(new_starts, nside, lmax), ht.forward(new_ends, nside, lmax)
best = ht.alm2cl(given, lmax, other=wanted).sum(0) / ht.alm2cl(given, lmax).sum(0)
filtered = ht.inverse(ht.almxfl(given, best, lmax), nside, lmax)
error, linear_error = (float((each - new_ends).norm() / new_ends.norm()) for each in (predicted, filtered))
print(f"on new fields: error {error:.3f}, and with the best linear filter: error {linear_error:.3f}")

figure, axes = plt.subplot_mosaic("ABC;LLL", figsize=(10, 4.8), layout="constrained")
image_grid = healfft.Grid.equiangular("F1", 128, 256)
for key, title, maps in zip("ABC", ("start", "simulated", "predicted"), (new_starts, new_ends, predicted), strict=True):
    image = ht.inverse(ht.forward(maps[0, 0], nside, lmax, iterations=3), image_grid, lmax)
    shown = axes[key].imshow(image.cpu(), cmap="RdBu_r", vmin=-1, vmax=1)
    axes[key].set(title=title, xticks=[], yticks=[])
figure.colorbar(shown, ax=axes["C"], shrink=0.8)
axes["L"].semilogy(errors, label="training")
axes["L"].axhline(error, color="C1", label="new fields")
axes["L"].axhline(linear_error, color="C2", label="best linear filter")
axes["L"].set(xlabel="step", ylabel="relative error", xlim=(0, arguments.steps))
axes["L"].legend(frameon=False, ncols=3)
figure.savefig(arguments.out, dpi=90)
print(f"wrote {arguments.out}")
