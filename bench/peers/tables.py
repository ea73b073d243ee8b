"""The Markdown blocks that stand between `<!-- figures: NAME -->` and `<!-- end -->` in the docs."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from .cases import scalar
from .machine import PACKAGES
from .results import SECTIONS, Results, Row

Cell = Callable[[Row], str]

BLOCK = re.compile(r"(<!-- figures: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
BLOCKS_OF_PAGES = {"README.md": {"headline"}, "docs/performance.md": {"setup", *SECTIONS}}


def three_figures(value: float) -> str:
    return f"{value:.{max(0, 2 - math.floor(math.log10(float(f'{value:.2e}'))))}f}"


def _figures(key: str, scale: float = 1, show: Callable[[float], str] = three_figures) -> Cell:
    return lambda row: " / ".join(show(scale * value) for value in row.get(key, []))


def _ms(key: str) -> Cell:
    return _figures(key, 1e3)


def _error(key: str) -> Cell:
    return _figures(key, show="{:.1e}".format)


def _ratio(top: str, bottom: str) -> Cell:
    return lambda row: " / ".join(three_figures(a / b) for a, b in zip(row[top], row[bottom], strict=True))


# By section: the heading of the rows' names, and the other columns.
TABLES: dict[str, tuple[str, dict[str, Cell]]] = {
    "programs": (
        "program",
        {
            "without healfft, s": _figures("without"),
            "with healfft, s": _figures("healfft"),
            "speed-up": _ratio("without", "healfft"),
        },
    ),
    "jobs": (
        "nside {nside}, lmax {lmax}",
        {
            "healpy": _ms("healpy"),
            "ducc0": _ms("ducc0"),
            "healfft, NumPy arrays": _ms("from NumPy"),
            "healfft, CuPy arrays": _ms("healfft"),
        },
    ),
    "pixels": (
        "nside {nside}, or {millions} million points",
        {
            "healpy": _ms("healpy"),
            "healfft's CPU back end": _ms("CPU"),
            "healfft, NumPy arrays": _ms("from NumPy"),
            "healfft, CuPy arrays": _ms("healfft"),
        },
    ),
    "transforms": ("case", {"ducc0": _ms("ducc0"), "healfft": _ms("healfft"), "speed-up": _ratio("ducc0", "healfft")}),
    "growth": ("case", {"healfft": _ms("healfft")}),
    "points": (
        "lmax {lmax}, {millions} million points",
        {
            "ducc0": _ms("ducc0"),
            "healfft, NumPy arrays": _ms("from NumPy"),
            "healfft, CuPy arrays": _ms("healfft"),
            "setting the points": _ms("setting"),
        },
    ),
    "single": ("case", {"default": _ms("double"), "single": _ms("single"), "error of single": _error("errors")}),
    "training": (
        "grid",
        {"torch-harmonics": _ms("without"), "healfft": _ms("healfft"), "speed-up": _ratio("without", "healfft")},
    ),
    "gradients": ("in JAX", {"healfft": _ms("healfft")}),
    "coupling": ("job", {"ducc0": _ms("ducc0"), "healfft's CPU back end": _ms("CPU"), "healfft": _ms("healfft")}),
    "cpu": (
        "case",
        {"ducc0": _ms("ducc0"), "healfft": _ms("healfft"), "healfft / ducc0": _ratio("healfft", "ducc0")},
    ),
    "memory": (
        "case",
        {
            "planning, s": _figures("planning"),
            "overhead": _ratio("plan and workspace", "arrays"),
            "total, GiB": _figures("total", 2**-30),
        },
    ),
    "accuracy": ("case", {"ducc0": _error("ducc0"), "healfft": _error("f64"), "healfft, f32": _error("f32")}),
    "calls": (
        "call",
        {f"{library}, µs": _figures(library, 1e6, "{:.0f}".format) for library in ("CuPy", "PyTorch")},
    ),
}


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if lines[1:] else ""


def _table(results: Results, section: str) -> str:
    (first, columns), nside = TABLES[section], results.nside
    header = [first.format(nside=nside, lmax=2 * nside, millions=f"{12e-6 * nside**2:.2g}"), *columns]
    rows = results.good_rows(section).items()
    return _markdown(header, ([name, *(cell(row) for cell in columns.values())] for name, row in rows))


def _hardware(results: Results) -> str:
    facts = results.machine
    return f"{'one ' + facts['GPU'] if 'GPU' in facts else 'no GPU'} and {facts['threads']} CPU cores"


def _setup(results: Results) -> str:
    facts = results.machine
    versions = ", ".join(f"{name} {facts[name]}" for name in ("healfft", "CUDA", *PACKAGES) if name in facts)
    return f"The run of {facts['date']} used {_hardware(results)} ({facts['CPU']}), with {versions}."


def _duration(seconds: float) -> str:
    return f"{three_figures(seconds)} s" if seconds >= 0.3 else f"{three_figures(1e3 * seconds)} ms"


def _headline(results: Results) -> str:
    main = str(scalar(results.nside))
    # The section, a pattern for its row, the two columns, and the job's name, which may take the pattern's group.
    jobs = [
        ("transforms", main, "ducc0", "healfft", f"one synthesis, {main}, data on the GPU, against ducc0"),
        ("jobs", "`anafast`", "healpy", "from NumPy", "`anafast` of a NumPy map of that size, against healpy"),
        ("programs", "a healpy script(.*)", "without", "healfft", r"a whole healpy script\1"),
        ("programs", "a GLASS simulation(.*)", "without", "healfft", r"a GLASS simulation\1"),
        (
            "programs",
            ".*lenspyx, later calls(.*)",
            "without",
            "healfft",
            r"lensing with lenspyx\1, after the first call",
        ),
        ("training", "(180 .*)", "without", "healfft", r"a torch-harmonics training step, \1"),
    ]
    rows = []
    for section, pattern, without, ours, job in jobs:
        for name, row in results.good_rows(section).items():
            if match := re.fullmatch(pattern, name):
                before, after = row[without][0], row[ours][0]
                rows.append([match.expand(job), _duration(before), _duration(after), three_figures(before / after)])
    table = _markdown(["job", "without healfft", "with healfft", "speed-up"], rows)
    return table and f"{table}\n\nMeasured with {_hardware(results)}."


def blocks(results: Results) -> dict[str, str]:
    """A step that failed has no row, and a table with no rows is empty."""
    tables = {section: _table(results, section) for section in SECTIONS}
    return {"headline": _headline(results), "setup": _setup(results), **tables}


def write_docs(results: Results, root: Path) -> list[str]:
    """Returns the blocks that it could not write. Those keep their old figures."""
    texts, problems = blocks(results), []

    def refreshed(block: re.Match[str]) -> str:
        return f"{block[1]}\n{texts[block[2]]}\n\n{block[3]}" if texts.get(block[2]) else block[0]

    for page, names in BLOCKS_OF_PAGES.items():
        text = (root / page).read_text()
        written = {block[2] for block in BLOCK.finditer(text) if texts.get(block[2])}
        (root / page).write_text(BLOCK.sub(refreshed, text))
        problems += [f"{page}: the block {name} has no new figures, or no marker" for name in sorted(names - written)]
    return problems
