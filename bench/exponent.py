"""Times a scalar transform at lmax = 3 nside - 1, and plots the exponent with which that time grows."""

import argparse
import importlib
from itertools import pairwise
from math import log
from pathlib import Path

from matplotlib.figure import Figure

import healfft

from .timing import median_seconds

DIRECTIONS = ("synthesis", "analysis")


def measure(nside: int, device: str) -> dict[str, float]:
    """Milliseconds of each direction, with the data in the plan's memory and the allocation of the result."""
    arrays = importlib.import_module("cupy" if device == "cuda" else "numpy")
    plan = healfft.Plan(nside, 3 * nside - 1, device=device)
    maps = arrays.random.default_rng(1).random(12 * nside**2)
    alm = plan.forward(maps)
    plan.inverse(alm)  # A long call is timed only once, so the memory pools grow here.
    # Reading a value waits for the device.
    works = (lambda: float(plan.inverse(alm)[0]), lambda: complex(plan.forward(maps)[0]))
    return {name: 1e3 * median_seconds(work) for name, work in zip(DIRECTIONS, works, strict=True)}


def exponents(times: dict[int, float]) -> dict[float, float]:
    """Between each lmax and the next, at their geometric mean."""
    return {(a * b) ** 0.5: log(times[b] / times[a]) / log(b / a) for a, b in pairwise(times)}


def draw(rows: dict[int, dict[str, float]], title: str, path: Path) -> None:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    time_axes, exponent_axes = (figure.add_subplot(1, 2, place) for place in (1, 2))
    for name, line in zip(DIRECTIONS, ("o-", "s--"), strict=True):
        times = {lmax: row[name] for lmax, row in rows.items()}
        time_axes.loglog(list(times), list(times.values()), line, label=name)
        slopes = exponents(times)
        exponent_axes.semilogx(list(slopes), list(slopes.values()), line, label=name)
    for exponent, label in ((3, "direct sums"), (2.5, "sums in blocks")):
        exponent_axes.axhline(exponent, color="gray", linewidth=0.8)
        exponent_axes.annotate(label, (min(rows), exponent), va="bottom", color="gray")
    time_axes.set(title=title, ylabel="ms")
    exponent_axes.set(title="Exponent between neighbouring sizes", ylim=(1, 3.2))
    for axes in (time_axes, exponent_axes):
        axes.set_xticks(list(rows), [str(lmax) for lmax in rows])
        axes.set_xticks([], minor=True)
        axes.set_xlabel("lmax = 3 nside \N{MINUS SIGN} 1")
    time_axes.legend()
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.exponent", description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--nsides", type=int, nargs="+", default=[256 << step for step in range(6)])
    parser.add_argument("--out", type=Path, default=Path("exponent.png"))
    arguments = parser.parse_args()
    rows = {}
    for nside in sorted(arguments.nsides):
        row = rows[3 * nside - 1] = measure(nside, arguments.device)
        print(f"lmax {3 * nside - 1:6}", *(f"{name} {ms:9.3f} ms" for name, ms in row.items()), flush=True)
    draw(rows, f"One f64 map, device {arguments.device}", arguments.out)


if __name__ == "__main__":
    main()
