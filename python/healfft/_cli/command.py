"""python -m healfft: runs a program under healfft.install(), or describes the installation."""

import argparse
import os
import re
import sys
from pathlib import Path

from .._standins.install import install
from .run import run_module, run_script


def _device(name: str) -> str:
    """Checks only the form: starting CUDA here would deny it to the program's forks."""
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", name):
        raise argparse.ArgumentTypeError(f"{name!r} is not auto, cpu, cuda or cuda:N")
    return name


def _names(listed: str) -> list[str]:
    return listed.split(",")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m healfft",
        usage="%(prog)s [options] (script | -m module) [arguments ...]\n       %(prog)s --info",
        description="Runs a Python program with healfft in place of healpy, ducc0, NaMaster and torch-harmonics.",
        allow_abbrev=False,
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as python -m does")
    parser.add_argument("--device", type=_device, help="auto, cpu, cuda or cuda:N; sets HEALFFT_DEVICE")
    for option, purpose in (
        ("--keep", "leave alone these functions, or all of a package"),
        ("--own", "take healfft's quicker draws or solvers, whose results differ"),
    ):
        parser.add_argument(option, action="extend", type=_names, default=[], metavar="NAME,...", help=purpose)
    parser.add_argument("--all-sizes", action="store_true", help="serve calls even where the original is quicker")
    parser.add_argument("--report", action="store_true", help="print the calls served and passed on, at exit")
    parser.add_argument("--info", action="store_true", help="show back ends, devices and versions, and check them")
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """Reads -mpackage as -m package, unless it is an argument of the program."""
    place = next((index for index, word in enumerate(words) if word.startswith("-m")), None)
    if place is not None and words[place] != "-m" and not parser.parse_args(words[:place]).command:
        words = [*words[:place], "-m", words[place].removeprefix("-m"), *words[place + 1 :]]
    return parser.parse_args(words)


def main() -> None:
    parser = _parser()
    options = _parse(parser, sys.argv[1:])
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if options.device:
        os.environ["HEALFFT_DEVICE"] = options.device  # Child processes inherit it.
    if options.info:
        if command:
            parser.error("--info runs no program")
        from .info import show_info  # Here, so that a program's start does not pay for its imports.

        sys.exit(0 if show_info() else 1)
    if not command:
        parser.error("name a script, or a module after -m")
    program, *arguments = command
    if not options.is_module and not Path(program).exists():
        parser.error(f"cannot open {program!r}: there is no such file")
    try:
        install(keep=options.keep, own=options.own, all_sizes=options.all_sizes, report=options.report)
    except (ImportError, ValueError) as error:
        parser.error(str(error))
    (run_module if options.is_module else run_script)(program, arguments)
