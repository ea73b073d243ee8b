"""Everything that a run measures. The tables and the plot are made from this alone."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NotRequired, TypedDict

from .cases import Case, Direction

GPU = "healfft GPU"
CPU = "healfft CPU"
DROP_IN = "healfft.ducc, NumPy arrays"
DUCC = "ducc0"
DUCC_INTERPOLATED = "ducc0, theta_interpol"
HEALPY = "healpy"
S2FFT = "s2fft"
PEERS = (DUCC, DUCC_INTERPOLATED, HEALPY, S2FFT)
ENGINES = (GPU, CPU, DROP_IN, *PEERS)
# The parts of a whole job, each timed alone.
ON_DEVICE = "from CuPy arrays"
COPIES = "its copies"
# Whole calls at points, which set them too.
FROM_HOST = "GPU, from NumPy arrays"
WHOLE_ON_CPU = "CPU, whole call"
LENSPYX = "lenspyx"
# Whole programs.
PLAIN = "without healfft"
INSTALLED = "under `install()`"
# f32 transforms, whose errors are from an f64 plan.
DEFAULT_ARITHMETIC = "default arithmetic"
SINGLE_ARITHMETIC = "single arithmetic"
TORCH_HARMONICS = "torch-harmonics"


class PointRow(TypedDict):
    seconds: dict[str, list[float]]  # by engine: one time, or those of synthesis and its adjoint
    differences: list[float]
    setting_seconds: NotRequired[float]
    plan_bytes: NotRequired[int]  # with the workspace
    bytes_for_each_point: NotRequired[float]


def key(case: Case, engine: str, direction: Direction) -> str:
    return f"{case} | {engine} | {direction}"


@dataclass
class Results:
    nside: int  # the size that the other cases are derived from
    subject: str  # GPU or CPU
    machine: dict[str, str]
    # By key():
    seconds: dict[str, float] = field(default_factory=dict)
    differences: dict[str, float] = field(default_factory=dict)  # relative L2, from healfft's result
    errors: dict[str, float] = field(default_factory=dict)  # relative L2, from long double or an f64 plan
    worst_rings: dict[str, float] = field(default_factory=dict)  # the largest relative L2 error of one ring
    # By case, for the subject: seconds, data_bytes, overhead_bytes and flops.
    plans: dict[str, dict[str, float]] = field(default_factory=dict)
    # By whole job: the seconds of each engine or part, and the largest difference.
    jobs: dict[str, dict[str, float]] = field(default_factory=dict)
    job_differences: dict[str, float] = field(default_factory=dict)  # also for the next two
    pixels: dict[str, dict[str, float]] = field(default_factory=dict)
    programs: dict[str, dict[str, float]] = field(default_factory=dict)
    points: dict[str, PointRow] = field(default_factory=dict)
    cold_plan_seconds: float | None = None
    copy_bytes_per_second: float | None = None
    fp64_flops: float | None = None
    failures: dict[str, str] = field(default_factory=dict)

    def time(self, case: Case, engine: str, direction: Direction) -> float | None:
        return self.seconds.get(key(case, engine, direction))

    def share_of_ceiling(self, case: Case, direction: Direction) -> float | None:
        """A ring FFT is held to the copy bandwidth, and the Legendre stage to the FP64 rate."""
        seconds, plan = self.time(case, self.subject, direction), self.plans.get(str(case))
        ring_fft = case.transform == "ring FFT"
        ceiling = self.copy_bytes_per_second if ring_fft else self.fp64_flops
        if not (seconds and plan and ceiling):
            return None
        return plan["data_bytes" if ring_fft else "flops"] / seconds / ceiling

    def save(self, path: Path) -> None:
        """A run that is killed leaves the last whole file."""
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(asdict(self), indent=1) + "\n")
        partial.replace(path)

    @staticmethod
    def load(path: Path) -> "Results":
        return Results(**json.loads(path.read_text()))
