"""Errors against direct sums in long double."""

from dataclasses import replace
from functools import partial

from .. import ducc
from ..cases import Case, scalar
from ..device import Device
from ..machine import available_threads
from ..reference import SampledReference
from ..results import TOLERANCES, Row, Steps, check


def _measure(device: Device, case: Case, row: Row) -> None:
    reference = SampledReference(case)
    synthesis, analysis = ducc.transforms(case, available_threads())
    row["ducc0"] = reference.errors(synthesis(reference.alm), analysis(reference.map))
    for variant in (case, replace(case, precision="f32")):
        plan = device.plan(variant)  # It converts the inputs to its precision.
        row[variant.precision] = reference.errors(plan.inverse(reference.alm), plan.forward(reference.map))
    for precision, tolerance in TOLERANCES.items():
        check(row, row[precision], tolerance)


def steps(device: Device, nside: int) -> Steps:
    cases = [scalar(nside // divisor) for divisor in (64, 16, 4, 1)]
    return {str(case): partial(_measure, device, case) for case in cases}
