"""Everything that a run measures. The tables and the pictures are made from this alone."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

# Each is a module of sections/, and a table. A run that is cut short has the README's figures first.
SECTIONS = (
    "transforms",
    "single",
    "cpu",
    "jobs",
    "training",
    "programs",
    "growth",
    "points",
    "pixels",
    "coupling",
    "accuracy",
    "memory",
    "calls",
    "gradients",
)
FULL_NSIDE = 2048
# Loose enough for the peers' own rounding near the poles, and far below any mistake of convention.
TOLERANCES = {"f64": 1e-9, "f32": 1e-5}
START = "its start"  # Stands for a step, where a section fails before it has any.
UNFINISHED = "it did not finish"

Row = dict[str, list[float]]  # One figure, or those of synthesis and analysis. Times are in seconds.
Steps = dict[str, Callable[[Row], None]]  # Each fills the row of its name.


def check(row: Row, differences: list[float], tolerance: float = TOLERANCES["f64"]) -> None:
    """Call it last, so that a row that fails still has its times in the saved results."""
    row["differences"] = differences
    if not all(difference <= tolerance for difference in differences):  # NaN fails too.
        raise ValueError(f"the results differ by {differences}, where {tolerance:.0e} is allowed")


@dataclass
class Results:
    backend: str
    nside: int  # the size that the others are derived from
    machine: dict[str, str]
    # By section, then by step:
    rows: dict[str, dict[str, Row]] = field(default_factory=lambda: {section: {} for section in SECTIONS})
    failures: dict[str, dict[str, str]] = field(default_factory=lambda: {section: {} for section in SECTIONS})
    finished: list[str] = field(default_factory=list)  # the sections that have tried all their steps

    def good_rows(self, section: str) -> dict[str, Row]:
        return {name: row for name, row in self.rows[section].items() if name not in self.failures[section]}

    def forget_failures(self, section: str) -> None:
        if self.failures[section] and section in self.finished:
            self.finished.remove(section)
        self.rows[section], self.failures[section] = self.good_rows(section), {}

    def problems(self, section: str) -> list[str]:
        failures = [f"{section}: {step}: {why}" for step, why in self.failures[section].items()]
        return failures or ([] if section in self.finished else [f"{section}: it has not run to its end"])

    def save(self, path: Path) -> None:
        """A run that is killed leaves the last whole file."""
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(asdict(self), indent=1) + "\n")
        partial.replace(path)

    @staticmethod
    def load(path: Path) -> "Results":
        return Results(**json.loads(path.read_text()))
