"""Markdown tables. A row that was not measured is left out, and so is a column or a table with nothing in it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .cases import DIRECTIONS, Case, Direction, Precision
from .results import (
    COPIES,
    CPU,
    DEFAULT_ARITHMETIC,
    DROP_IN,
    DUCC,
    DUCC_INTERPOLATED,
    ENGINES,
    FROM_HOST,
    GPU,
    HEALPY,
    INSTALLED,
    LENSPYX,
    ON_DEVICE,
    PEERS,
    PLAIN,
    SINGLE_ARITHMETIC,
    TORCH_HARMONICS,
    WHOLE_ON_CPU,
    PointRow,
    Results,
    key,
)
from .sections import Sections
from .single import RING_BOUND_FACTOR, error_bound

Column = tuple[str, Callable[[Case], str]]


def three_figures(value: float) -> str:
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def both_ways(value: Callable[[Case, Direction], float | None], show: Callable[[float], str], case: Case) -> str:
    values = [value(case, direction) for direction in DIRECTIONS]
    return "" if values == [None, None] else " / ".join("-" if v is None else show(v) for v in values)


def markdown(title: str, note: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    filled = [index for index in range(len(header)) if any(row[index] for row in rows)]
    lines = ["| " + " | ".join(row[i] for i in filled) + " |" for row in [header, ["---"] * len(header), *rows]]
    return "\n".join([f"## {title}", "", *([note, ""] if note else []), *lines, "", ""])


def table(title: str, note: str, cases: Iterable[Case], columns: Sequence[Column]) -> str:
    """The first column decides whether a case has a row."""
    rows = [[str(case), *(cell(case) for _, cell in columns)] for case in cases if columns[0][1](case)]
    return markdown(title, note, ["case", *(name for name, _ in columns)], rows)


class Columns:
    def __init__(self, results: Results) -> None:
        self.results = results

    def times(self, *engines: str) -> list[Column]:
        def milliseconds(engine: str, case: Case) -> str:
            return both_ways(lambda c, d: self.results.time(c, engine, d), lambda s: three_figures(1e3 * s), case)

        return [(engine, partial(milliseconds, engine)) for engine in engines]

    def _ratio(self, name: str, pair: Callable[[Case, Direction], tuple[float | None, float | None]]) -> Column:
        def value(case: Case, direction: Direction) -> float | None:
            top, bottom = pair(case, direction)
            return top / bottom if top and bottom else None

        return name, partial(both_ways, value, three_figures)

    def _best(self, case: Case, direction: Direction, engines: Sequence[str]) -> float | None:
        return min(filter(None, (self.results.time(case, engine, direction) for engine in engines)), default=None)

    def speed_up(self, name: str, engine: str) -> Column:
        return self._ratio(name, lambda c, d: (self._best(c, d, PEERS), self.results.time(c, engine, d)))

    def time_over(self, name: str, engine: str, others: Sequence[str]) -> Column:
        return self._ratio(name, lambda c, d: (self.results.time(c, engine, d), self._best(c, d, others)))

    def cost_over(self, engine: str, baseline: Case) -> Column:
        time = self.results.time
        return self._ratio(f"{engine} over scalar", lambda c, d: (time(c, engine, d), time(baseline, engine, d)))

    def pixel_cost_over(self, engine: str, baseline: Case) -> Column:
        def for_each_pixel(case: Case, direction: Direction) -> float | None:
            seconds = self.results.time(case, engine, direction)
            return seconds / case.pixels if seconds and case.lmax == baseline.lmax else None

        name = "time for each pixel over HEALPix's"
        return self._ratio(name, lambda c, d: (for_each_pixel(c, d), for_each_pixel(baseline, d)))

    def share(self) -> Column:
        return "share of ceiling", partial(both_ways, self.results.share_of_ceiling, "{:.0%}".format)

    def error(self, name: str, engine: str, precision: Precision = "f64") -> Column:
        def value(case: Case, direction: Direction) -> float | None:
            return self.results.errors.get(key(replace(case, precision=precision), engine, direction))

        return name, partial(both_ways, value, "{:.1e}".format)

    def difference(self) -> Column:
        def largest(case: Case) -> str:
            found = (self.results.differences.get(key(case, e, d)) for e in ENGINES for d in DIRECTIONS)
            values = [value for value in found if value is not None]
            return f"{max(values, key=lambda v: math.inf if math.isnan(v) else v):.0e}" if values else ""

        return "difference", largest

    def plan(self, name: str, value: Callable[[dict[str, float]], float]) -> Column:
        plans = self.results.plans
        return name, lambda case: three_figures(value(plans[str(case)])) if str(case) in plans else ""


def _summary(results: Results) -> str:
    facts = [list(fact) for fact in results.machine.items()]
    for name, value, scale, unit in [
        ("copy bandwidth, read + written", results.copy_bytes_per_second, 1e12, "TB/s"),
        ("FP64 matrix product", results.fp64_flops, 1e12, "TFLOP/s"),
        (f"planning from cold, {Sections(results.nside).main}", results.cold_plan_seconds, 1, "s"),
    ]:
        if value:
            facts.append([name, f"{three_figures(value / scale)} {unit}"])
    note = (
        "Times are in milliseconds, synthesis / analysis, in f64 unless stated, with data in each library's own memory."
        " A difference is the largest relative L2 difference of another result from healfft's."
    )
    failures = [[name.replace("|", ";"), why.replace("|", ";")] for name, why in results.failures.items()]
    return markdown("Setup", note, ["item", "value"], facts) + markdown("Failures", "", ["step", "why"], failures)


def _timed_rows(
    results: Results, table: dict[str, dict[str, float]], engines: list[str], ours: str, peers: list[str], unit: float
) -> list[list[str]]:
    """Each row's name, times, speed-ups and difference."""
    rows = []
    for name, seconds in table.items():
        times = [three_figures(seconds[engine] / unit) if engine in seconds else "" for engine in engines]
        speed_ups = [three_figures(seconds[p] / seconds[ours]) if {p, ours} <= seconds.keys() else "" for p in peers]
        difference = results.job_differences.get(name)
        rows.append([name, *times, *speed_ups, "" if difference is None else f"{difference:.0e}"])
    return rows


def _whole_programs(results: Results) -> str:
    note = (
        "Seconds in a new process, with the start of CUDA and planning, but without imports and the making of inputs."
    )
    rows = _timed_rows(results, results.programs, [PLAIN, INSTALLED], INSTALLED, [PLAIN], 1)
    return markdown("Whole programs", note, ["program", PLAIN, INSTALLED, "speed-up", "difference"], rows)


def _whole_jobs(results: Results) -> str:
    engines = [results.subject, ON_DEVICE, COPIES, DUCC, HEALPY]
    rows = _timed_rows(results, results.jobs, engines, results.subject, [DUCC, HEALPY], 1e-3)
    note = (
        f"From NumPy arrays to a newly allocated result, at {Sections(results.nside).main}, with healpy's 3 iterations"
        " unless stated. ducc0 has healpy's help with spectra, beams and draws."
    )
    header = ["call", *engines, "speed-up over ducc0", "over healpy", "difference"]
    return markdown("Whole jobs", note, header, rows)


def _pixel_functions(results: Results) -> str:
    engines = [GPU, ON_DEVICE, COPIES, CPU, HEALPY]
    rows = _timed_rows(results, results.pixels, engines, results.subject, [HEALPY], 1e-3)
    note = (
        f"From NumPy arrays to a newly allocated result, at nside {results.nside} or {12 * results.nside**2:,} random"
        " points. healpy has one thread for these."
    )
    return markdown("Pixel functions", note, ["call", *engines, "speed-up over healpy", "difference"], rows)


def _point_cells(row: PointRow, subject: str) -> dict[str, str]:
    seconds = row["seconds"]
    peer = seconds.get(DUCC) or seconds.get(LENSPYX, [])

    def figures(values: Iterable[float | None], scale: float = 1) -> str:
        return " / ".join(three_figures(scale * value) for value in values if value)

    def ratios(tops: list[float], bottoms: list[float]) -> str:
        return figures(top / bottom for top, bottom in zip(tops, bottoms, strict=False))

    return {
        subject: figures(seconds.get(subject, []), 1e3),
        "setting the points": figures([row.get("setting_seconds")], 1e3),
        **{engine: figures(seconds.get(engine, []), 1e3) for engine in (FROM_HOST, WHOLE_ON_CPU, DUCC, LENSPYX)},
        "speed-up over the peer": ratios(peer, seconds.get(subject, [])),
        "CPU's time over the peer's": ratios(seconds.get(WHOLE_ON_CPU, []), peer),
        "plan + workspace, GiB": figures([row.get("plan_bytes")], 2**-30),
        "bytes a point": figures([row.get("bytes_for_each_point")]),
        "difference": f"{np.max(row['differences']):.0e}" if row["differences"] else "",
    }


def _points(results: Results) -> str:
    rows = [{"case": name, **_point_cells(row, results.subject)} for name, row in results.points.items()]
    main = Sections(results.nside).main
    note = (
        f"At lmax {main.lmax}, with {main.pixels:,} points, synthesis / adjoint. The first column's transforms reuse"
        " their points; all other calls include setting them. Points in ring order are HEALPix's centres, each moved"
        " by up to a pixel. In the other orders, ducc0 checks a sample of the values, and a dot product the adjoint."
    )
    return markdown("Points", note, list(rows[0]), [list(row.values()) for row in rows]) if rows else ""


def _single_arithmetic(results: Results) -> str:
    sections, c = Sections(results.nside), Columns(results)
    engines = DEFAULT_ARITHMETIC, SINGLE_ARITHMETIC, TORCH_HARMONICS

    def figure(errors: dict[str, float], direction: Direction, case: Case) -> str:
        error = errors.get(key(case, SINGLE_ARITHMETIC, direction))
        return "" if error is None else f"{error:.1e}"

    return table(
        "Single arithmetic",
        "Errors are relative L2, from an f64 plan with the same input. torch-harmonics runs in f32 without TF32.",
        sections.single,
        [*c.times(*engines), *(c.error(f"error, {engine}", engine, "f32") for engine in engines)],
    ) + table(
        "Error of single arithmetic",
        "Relative L2 error for a white spectrum, from an f64 plan with the same input. The worst ring of a"
        f" synthesis may have {RING_BOUND_FACTOR} times the bound.",
        sections.single_accuracy,
        [
            ("synthesis", partial(figure, results.errors, "synthesis")),
            ("worst ring", partial(figure, results.worst_rings, "synthesis")),
            ("analysis", partial(figure, results.errors, "analysis")),
            ("bound", lambda case: f"{error_bound(case):.1e}"),
        ],
    )


def render(results: Results) -> str:
    sections, c, subject = Sections(results.nside), Columns(results), results.subject
    against_peers = [*c.times(subject, *PEERS), c.speed_up("speed-up over best peer", subject), c.difference()]
    return (
        "".join(
            [
                _summary(results),
                _whole_programs(results),
                _whole_jobs(results),
                _pixel_functions(results),
                _points(results),
                table(
                    "Against the peers",
                    f"At nside {sections.largest.nside}, ducc0 checks a sample of rings and is not timed.",
                    [*sections.cases, sections.largest],
                    against_peers,
                ),
                table("Time against nside", "", sections.scaling, against_peers),
                table(
                    "Cost of options",
                    "With iterations, the first figure is the adjoint of analysis.",
                    sections.options,
                    [
                        *c.times(subject),
                        c.cost_over(subject, sections.main),
                        *c.times(DUCC),
                        c.cost_over(DUCC, sections.main),
                        c.difference(),
                    ],
                ),
                table(
                    "Stages",
                    "The ring FFT's ceiling is its input and output at copy speed."
                    " The Legendre stage's is its `HEALFFT_QUERY_FLOPS` at the rate of an FP64 matrix product.",
                    sections.stages,
                    [*c.times(subject), c.share(), *c.times(DUCC), c.difference()],
                ),
                table(
                    "Other grids",
                    "Analysis on the Gauss and CC grids is exact. `healfft.ducc` includes its copies.",
                    sections.grids,
                    [
                        *c.times(subject, DROP_IN, DUCC),
                        c.speed_up("speed-up over ducc0", subject),
                        c.pixel_cost_over(subject, sections.healpix_like_octahedral),
                        c.difference(),
                    ],
                ),
                _single_arithmetic(results),
                table(
                    "CPU back end",
                    f"Both libraries use {results.machine['threads']} threads.",
                    sections.cpu,
                    [
                        *c.times(CPU, DUCC, DUCC_INTERPOLATED),
                        c.time_over("time over ducc0's", CPU, [DUCC]),
                        c.time_over("time over ducc0's best", CPU, [DUCC, DUCC_INTERPOLATED]),
                        c.difference(),
                    ],
                ),
                table(
                    "Planning and memory",
                    "Only the first plan of a run is cold.",
                    [*sections.cases, sections.largest, *sections.grids],
                    [
                        c.plan("planning, s", lambda p: p["seconds"]),
                        c.plan(
                            "(plan + workspace) / (input + output)", lambda p: p["overhead_bytes"] / p["data_bytes"]
                        ),
                        c.plan("all four, GiB", lambda p: (p["overhead_bytes"] + p["data_bytes"]) / 2**30),
                    ],
                ),
                table(
                    "Accuracy",
                    "Relative L2 error against direct sums in long double, on a uniform sample of rings and of m.",
                    sections.accuracy,
                    [c.error(subject, subject), c.error(DUCC, DUCC), c.error(f"{subject}, f32", subject, "f32")],
                ),
            ]
        ).rstrip()
        + "\n"
    )
