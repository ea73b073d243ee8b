"""Whole programs, each in a new process, with `python -m healfft` and without."""

import pickle
import signal
import subprocess
import sys
from functools import partial

from .. import programs
from ..cases import relative_difference
from ..device import Device
from ..results import Row, Steps, check

TOLERANCE = 1e-6  # lenspyx asks for seven digits.


def _measure(device: Device, name: str, nside: int, row: Row) -> None:
    outputs = []
    for column, options in {"healfft": ["-m", "healfft", "--device", device.name], "without": []}.items():
        command = [sys.executable, *options, "-m", programs.__name__, name, str(nside)]
        seconds_left = signal.getitimer(signal.ITIMER_REAL)[0] - 1  # The program must not outlive this step.
        seconds, output = pickle.loads(subprocess.check_output(command, timeout=seconds_left))
        row[column] = [seconds]
        outputs.append(output)
    check(row, [relative_difference(*pair) for pair in zip(*outputs, strict=True)], TOLERANCE)


def steps(device: Device, nside: int) -> Steps:
    sizes = {name: nside // divisor for name, (_, divisor) in programs.PROGRAMS.items()}
    return {f"{name}, nside {size}": partial(_measure, device, name, size) for name, size in sizes.items()}
