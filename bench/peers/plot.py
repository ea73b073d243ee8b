"""The two pictures of docs/performance.md."""

import re
from itertools import pairwise
from math import log
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .results import Results, Row

LINES = {"synthesis": "o-", "analysis": "s--"}
COLOURS = {"healfft": "C0", "ducc0": "C1", "healpy": "C2"}


def _scalar_rows(results: Results, section: str, size: str) -> dict[int, Row]:
    """Those of one scalar HEALPix map, by their "nside" or "lmax"."""
    rows = results.good_rows(section)
    matches = (re.fullmatch(r"nside (?P<nside>\d+), lmax (?P<lmax>\d+)", name) for name in rows)
    return {int(match[size]): rows[match[0]] for match in matches if match}


def _two_panels() -> tuple[Figure, Axes, Axes]:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    return figure, figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)


def _mark_sizes(axes: Axes, sizes: list[int], label: str) -> None:
    axes.set_xticks(sizes, [str(size) for size in sizes])
    axes.set_xticks([], minor=True)
    axes.set_xlabel(label)


def _comparison(by_nside: dict[int, Row], jobs: dict[str, Row], nside: int) -> Figure:
    figure, curves, bars = _two_panels()
    for library in ("ducc0", "healfft"):
        for index, (direction, line) in enumerate(LINES.items()):
            times = [1e3 * row[library][index] for row in by_nside.values()]
            curves.loglog(list(by_nside), times, line, color=COLOURS[library], label=f"{library}, {direction}")
    _mark_sizes(curves, list(by_nside), "nside (lmax = 2 nside)")
    curves.set(title="One transform, with the data in place", ylabel="ms")
    curves.legend()
    for offset, library, column in (
        (-0.27, "healpy", "healpy"),
        (0, "ducc0", "ducc0"),
        (0.27, "healfft", "from NumPy"),
    ):
        places, times = [y + offset for y in range(len(jobs))], [1e3 * row[column][0] for row in jobs.values()]
        bars.barh(places, times, 0.27, color=COLOURS[library], label=library, log=True)
    bars.set_yticks(range(len(jobs)), [name.replace("`", "") for name in jobs])
    bars.invert_yaxis()
    bars.set(title=f"From NumPy to NumPy, nside {nside}", xlabel="ms", xlim=(bars.get_xlim()[0] / 2, None))
    bars.legend(loc="upper right", fontsize="small")
    return figure


def _growth(by_lmax: dict[int, Row]) -> Figure:
    figure, time_axes, exponent_axes = _two_panels()
    for index, (direction, line) in enumerate(LINES.items()):
        times = {lmax: 1e3 * row["healfft"][index] for lmax, row in by_lmax.items()}
        time_axes.loglog(list(times), list(times.values()), line, label=direction)
        slopes = {(a * b) ** 0.5: log(times[b] / times[a]) / log(b / a) for a, b in pairwise(times)}
        exponent_axes.semilogx(list(slopes), list(slopes.values()), line)
    for exponent, label in ((3, "direct sums"), (2.5, "sums in blocks")):
        exponent_axes.axhline(exponent, color="gray", linewidth=0.8)
        exponent_axes.annotate(label, (1.05 * min(by_lmax), exponent), va="bottom", color="gray")
    time_axes.set(title="One f64 map", ylabel="ms")
    exponent_axes.set(title="Exponent between neighbouring sizes", ylim=(1, 3.2))
    for axes in (time_axes, exponent_axes):
        _mark_sizes(axes, list(by_lmax), "lmax = 3 nside \N{MINUS SIGN} 1")
    time_axes.legend()
    return figure


def draw(results: Results, folder: Path) -> None:
    """A picture whose sections have no figures stays as it is."""
    by_nside, by_lmax = _scalar_rows(results, "transforms", "nside"), _scalar_rows(results, "growth", "lmax")
    if by_nside and (jobs := results.good_rows("jobs")):
        _comparison(by_nside, jobs, results.nside).savefig(folder / "performance.png", dpi=100)
    if len(by_lmax) > 1:
        _growth(by_lmax).savefig(folder / "exponent.png", dpi=100)
