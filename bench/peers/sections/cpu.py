"""The CPU back end beside ducc0, on the same threads."""

from dataclasses import replace
from functools import partial

from ..cases import Case, OtherGrid, scalar
from ..device import Device
from ..machine import available_threads
from ..results import Steps
from .transforms import beside_ducc


def steps(_: Device, nside: int) -> Steps:
    measure, threads = partial(beside_ducc, Device("cpu")), available_threads()
    weather = Case(0, 63, precision="f32", batch=128, grid=OtherGrid("GL", 64))
    cases = scalar(nside // 4), replace(scalar(nside // 2), spin=2), weather
    return {str(case): partial(measure, case, threads) for case in cases} | {
        f"{weather}, one thread": partial(measure, weather, 1)
    }
