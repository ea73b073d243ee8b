"""Runs healfft beside ducc0, healpy, lenspyx, s2fft and torch-harmonics, and checks that they agree.

Writes peers.json after every step, and peers.md and peers.png at the end.
Exits with 1 if a step failed or two results differ.
"""

import argparse
import importlib.util
import os
import sys
from pathlib import Path

from . import machine, plot, tables
from .measure import Run
from .memory import Gpu, Host
from .plans import why_unavailable
from .results import CPU, GPU, HEALPY, LENSPYX, S2FFT, TORCH_HARMONICS, Results
from .sections import SECTIONS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.peers", description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, default=Path("build/peers"), help="folder for the results; default: %(default)s")
    add("--backend", choices=["cuda", "cpu"], default="cuda", help="default: %(default)s")
    add("--sections", nargs="+", choices=SECTIONS, default=SECTIONS, metavar="NAME", help="of %(choices)s")
    add(
        "--without", nargs="+", choices=[HEALPY, LENSPYX, S2FFT, TORCH_HARMONICS], default=[], help="peers to leave out"
    )
    sizes = [64 << step for step in range(7)]
    add("--nside", type=int, choices=sizes, default=2048, help="the main size; others scale with it; default: 2048")
    add("--s2fft-nside", type=int, default=32, help="s2fft's largest, since it compiles slowly; default: 32")
    add("--threads", type=int, default=machine.available_threads(), help="for every CPU library; default: all")
    saved = parser.add_mutually_exclusive_group()
    saved.add_argument("--render", type=Path, metavar="JSON", help="measure nothing: draw these saved results")
    saved.add_argument("--update", type=Path, metavar="JSON", help="start from results saved on the same hardware")
    arguments = parser.parse_args()
    if arguments.threads < 1:
        parser.error("--threads must be at least 1")
    if arguments.render and not arguments.render.is_file():
        parser.error(f"{arguments.render} does not exist")
    if not arguments.render and importlib.util.find_spec("healfft") is None:
        parser.error("the healfft package is not installed: run `pip install .`")
    return arguments


def measure(arguments: argparse.Namespace) -> Results:
    # Both are read when the library that uses them loads.
    os.environ["OMP_NUM_THREADS"] = str(arguments.threads)
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    on_gpu = arguments.backend == "cuda"
    if reason := why_unavailable(arguments.backend):
        sys.exit(f"--backend {arguments.backend}: {reason}")
    gpu = Gpu() if on_gpu else None
    if "cpu" in arguments.sections and (reason := why_unavailable(Host.device)):
        print(f"Leaving out the cpu section: {reason}")
        arguments.sections = [name for name in arguments.sections if name != "cpu"]

    results = Results(arguments.nside, GPU if on_gpu else CPU, machine.describe(arguments.threads, gpu))
    if arguments.update:
        fresh, results = results, Results.load(arguments.update)
        same_hardware = all(fresh.machine.get(fact) == results.machine.get(fact) for fact in ("GPU", "CPU", "threads"))
        if not same_hardware or fresh.nside != results.nside:
            sys.exit(f"{arguments.update} is from other hardware, another thread count or another --nside")
    Run(arguments.threads, gpu, results, arguments.out / "peers.json").everything(
        arguments.sections, arguments.without, arguments.s2fft_nside
    )
    return results


def main() -> int:
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    results = Results.load(arguments.render) if arguments.render else measure(arguments)
    text = tables.render(results)
    (arguments.out / "peers.md").write_text(text)
    print(text)
    plot.render(results, arguments.out / "peers.png")
    if results.failures:
        print(f"{len(results.failures)} steps failed: see the table of failures.", file=sys.stderr)
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
