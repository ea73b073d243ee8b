"""Measures every figure of docs/performance.md, and checks healfft's results against the other libraries'.

A run saves peers.json after every step, and prints its tables at the end. --render makes the tables and the pictures
from that file, on any machine. Both exit with 1 if a step failed or a section is incomplete.
"""

import argparse
import os
import sys
import time
from pathlib import Path

from . import machine, tables
from .results import FULL_NSIDE, SECTIONS, Results
from .runner import run_section


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.peers", description=__doc__)
    add, sizes = parser.add_argument, [FULL_NSIDE >> step for step in range(6)]
    add("--out", type=Path, default=Path("build/peers"), help="folder for the results; default: %(default)s")
    add("--backend", choices=["cuda", "cpu"], default="cuda", help="default: %(default)s")
    add("--nside", type=int, choices=sizes, default=FULL_NSIDE, help="the main size, which the others scale with")
    add("--sections", nargs="+", choices=SECTIONS, default=SECTIONS, metavar="NAME", help="of %(choices)s")
    add("--step-seconds", type=int, default=200, help="a step that takes longer fails; default: %(default)s")
    saved = parser.add_mutually_exclusive_group()
    saved.add_argument("--resume", action="store_true", help="run only the steps that failed or are missing in --out")
    saved.add_argument("--render", type=Path, metavar="JSON", help="measure nothing, and draw these saved results")
    add(
        "--write-docs",
        type=Path,
        nargs="?",
        const=Path(__file__).parents[2],
        metavar="ROOT",
        help="with --render: rewrite the figures of README.md and docs/, in this project or in a copy at ROOT",
    )
    arguments = parser.parse_args()
    if arguments.render and not arguments.render.is_file():
        parser.error(f"{arguments.render} does not exist")
    if arguments.write_docs and not arguments.render:
        parser.error("--write-docs needs --render")
    return arguments


def begin(arguments: argparse.Namespace, path: Path) -> None:
    try:
        fresh = Results(arguments.backend, arguments.nside, machine.describe(arguments.backend))
    except (ImportError, RuntimeError) as error:
        sys.exit(f"--backend {arguments.backend}: {error}")
    if missing := [package for package in machine.PACKAGES if package not in fresh.machine]:
        print(f"These packages are missing, so some steps will fail: {', '.join(missing)}", flush=True)
    if path.exists():
        if not arguments.resume:
            sys.exit(f"{path} exists. Add --resume to continue that run, or choose another --out.")
        saved = Results.load(path)
        same_hardware = all(fresh.machine.get(fact) == saved.machine.get(fact) for fact in machine.HARDWARE)
        if not same_hardware or fresh.nside != saved.nside:
            sys.exit(f"{path} is from other hardware, another --backend or another --nside.")
        saved.machine = fresh.machine | saved.machine  # Packages may have been added.
        fresh = saved
    fresh.save(path)


def measure(arguments: argparse.Namespace) -> Results:
    os.environ["OMP_NUM_THREADS"] = str(machine.available_threads())
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    path, start = arguments.out / "peers.json", time.perf_counter()
    arguments.out.mkdir(parents=True, exist_ok=True)
    begin(arguments, path)
    for section in arguments.sections:
        run_section(path, section, arguments.step_seconds)
        print(f"{section} ended after {time.perf_counter() - start:.0f} s of the run", flush=True)
    return Results.load(path)


def render(results: Results, out: Path, root: Path | None) -> list[str]:
    """Returns what it could not write."""
    from . import plot  # Only here, so that a run needs no matplotlib.

    plot.draw(results, root / "docs" if root else out)
    return tables.write_docs(results, root) if root else []


def main() -> int:
    arguments = parse_arguments()
    results = Results.load(arguments.render) if arguments.render else measure(arguments)
    print(*(f"\n{name}\n\n{text}" for name, text in tables.blocks(results).items() if text), sep="\n", flush=True)
    problems = [problem for section in arguments.sections for problem in results.problems(section)]
    if arguments.render:
        problems += render(results, arguments.render.parent, arguments.write_docs)
    if problems:
        print("\nThese went wrong:", *problems, sep="\n  ", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
