"""One figure of four panels: time against nside, shares of the ceilings, error against lmax, and whole jobs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .cases import DIRECTIONS, Case, Direction, Precision
from .results import DUCC, ENGINES, HEALPY, PEERS, Results, key
from .sections import Sections

COLOURS = dict(zip(ENGINES, ["C0", "C6", "C4", "C1", "C5", "C2", "C3"], strict=True))
LINES = {"synthesis": "o-", "analysis": "s--"}


def _curves(
    axes: Axes, label: str, colour: str, cases: dict[int, Case], value: Callable[[Case, Direction], float | None]
) -> None:
    for direction in DIRECTIONS:
        points = {x: y for x, case in cases.items() if (y := value(case, direction))}
        if points:
            name = label if direction == "synthesis" else None
            axes.loglog(list(points), list(points.values()), LINES[direction], color=colour, label=name, markersize=4)
    axes.set_xticks(list(cases), [str(x) for x in cases])
    axes.set_xticks([], minor=True)


def _times(axes: Axes, results: Results, title: str, cases: list[Case], engines: Sequence[str]) -> None:
    def milliseconds(engine: str, case: Case, direction: Direction) -> float | None:
        seconds = results.time(case, engine, direction)
        return seconds and 1e3 * seconds

    for engine in engines:
        _curves(axes, engine, COLOURS[engine], {case.nside: case for case in cases}, partial(milliseconds, engine))
    axes.set(title=title, xlabel="nside (lmax = 2 nside)", ylabel="ms")


def _errors(axes: Axes, results: Results, cases: list[Case]) -> None:
    def error(engine: str, precision: Precision, case: Case, direction: Direction) -> float | None:
        return results.errors.get(key(replace(case, precision=precision), engine, direction))

    by_lmax, subject = {case.lmax: case for case in cases}, results.subject
    _curves(axes, subject, COLOURS[subject], by_lmax, partial(error, subject, "f64"))
    _curves(axes, f"{subject}, f32", "C7", by_lmax, partial(error, subject, "f32"))
    _curves(axes, DUCC, COLOURS[DUCC], by_lmax, partial(error, DUCC, "f64"))
    axes.set(title="Error against long double", xlabel="lmax (= 2 nside)", ylabel="relative L2 error")


def _shares(axes: Axes, results: Results, cases: list[Case]) -> None:
    for offset, direction, hatch in zip((-0.2, 0.2), DIRECTIONS, ("", "//"), strict=True):
        shares = {x + offset: 100 * s for x, c in enumerate(cases) if (s := results.share_of_ceiling(c, direction))}
        if shares:
            bars = axes.bar(list(shares), list(shares.values()), 0.4, color="C0", edgecolor="w", hatch=hatch)
            bars.set_label(direction)
            axes.bar_label(bars, fmt="%.0f")
    axes.set_xticks(range(len(cases)), [f"{case.transform}\nnside {case.nside}" for case in cases])
    axes.set(title="Share of the ceiling", ylabel="% of copy bandwidth (ring FFT) or FP64 rate")
    axes.set_ylim(0, max(100, axes.get_ylim()[1]))


def _whole_jobs(axes: Axes, results: Results) -> None:
    compared = {name.replace("`", ""): seconds for name, seconds in results.jobs.items() if DUCC in seconds}
    for offset, engine in zip((-0.27, 0, 0.27), (results.subject, DUCC, HEALPY), strict=True):
        bars = {y + offset: 1e3 * seconds[engine] for y, seconds in enumerate(compared.values()) if engine in seconds}
        if bars:
            axes.barh(list(bars), list(bars.values()), 0.27, color=COLOURS[engine], label=engine, log=True)
    axes.set_yticks(range(len(compared)), list(compared), fontsize="small")
    axes.invert_yaxis()
    axes.set(title=f"NumPy to NumPy, nside {results.nside}", xlabel="ms")


def render(results: Results, path: Path) -> None:
    sections = Sections(results.nside)
    figure = Figure(figsize=(11, 8), layout="constrained")
    scaling, shares, errors, jobs = (figure.add_subplot(2, 2, place) for place in range(1, 5))
    _times(scaling, results, "Time, data in place", sections.scaling, [results.subject, *PEERS])
    _shares(shares, results, sections.stages)
    _errors(errors, results, sections.accuracy)
    _whole_jobs(jobs, results)
    for axes in figure.axes:
        if axes.has_data():
            axes.legend(fontsize="small")
            axes.grid(axis="y", alpha=0.3)
        else:
            axes.set_visible(False)
    facts = results.machine
    hardware = "; ".join(filter(None, [facts.get("GPU"), f"{facts['threads']} threads of {facts['CPU']}"]))
    figure.suptitle(f"{hardware}\nsolid: synthesis; dashed: analysis", fontsize="medium")
    figure.savefig(path, dpi=110)
