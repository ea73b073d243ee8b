"""Runs each section in a process of its own, so that a crash, a hang or a lost GPU costs only one step."""

import importlib
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .results import START, UNFINISHED, Results


def run_section(path: Path, section: str, step_seconds: int) -> None:
    """Starts a new process after each step that fails, for the steps that are left."""
    results = Results.load(path)
    results.forget_failures(section)
    results.save(path)
    while section not in results.finished:
        tried = len(results.rows[section])
        command = [sys.executable, "-X", "faulthandler", "-m", __name__, str(path), section, str(step_seconds)]
        status = subprocess.run(command).returncode
        results = Results.load(path)
        ending = f"it took over {step_seconds} s" if status == -signal.SIGALRM else f"its process ended with {status}"
        failures = results.failures[section]
        failures |= {step: ending for step, why in failures.items() if why == UNFINISHED}
        results.save(path)
        if len(results.rows[section]) == tried:
            break


def _run_steps(path: Path, section: str, step_seconds: int) -> None:
    results = Results.load(path)
    failures = results.failures[section]

    @contextmanager
    def attempt(step: str) -> Iterator[None]:
        failures[step], start = UNFINISHED, time.perf_counter()
        results.save(path)
        signal.setitimer(signal.ITIMER_REAL, step_seconds)  # With no handler, it ends even a call that hangs in C.
        try:
            yield
            del failures[step]
        except Exception as error:
            failures[step] = f"{type(error).__name__}: {error}"
            traceback.print_exc(limit=-4)
            sys.exit(1)  # After some errors, CUDA refuses all further work.
        finally:
            results.save(path)
            print(f"{time.perf_counter() - start:7.1f} s  {section}: {step}", flush=True)

    with attempt(START):
        from .device import Device

        device = Device(results.backend)
        steps = importlib.import_module(f"{__package__}.sections.{section}").steps(device, results.nside)
    for name, fill in steps.items():
        rows = results.rows[section]
        if name not in rows:
            rows[name] = {}
            results.rows[section] = {step: rows[step] for step in steps if step in rows}  # A retry keeps its place.
            with attempt(name):
                device.reset()
                fill(rows[name])
    results.finished.append(section)
    results.save(path)


if __name__ == "__main__":
    _run_steps(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
