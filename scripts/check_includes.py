"""Fails if an include points up the layers of docs/architecture.md. Run it from the project's root."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

STAGES = ("base", "grid", "points", "legendre", "transform", "spectra", "pixels", "coupling", "split")
BACK_ENDS = ("src/cpu", "src/cuda")


def allowed_folders(folder: str) -> set[str]:
    stage = folder.rpartition("/")[2]
    if folder in BACK_ENDS:  # They run the kernels of every stage, but know nothing of plans.
        kernels = ("kernels/portable", "kernels") if stage == "cuda" else ("kernels/portable",)
        stages = {f"src/{lower}" for lower in STAGES[: STAGES.index("transform")]}
        return {folder, *stages, *(f"{tree}/{s}" for tree in kernels for s in STAGES)}
    if folder == "capi":
        return {folder} | allowed_folders("src/split") - set(BACK_ENDS)
    if folder == "mpi":
        return {folder, "capi", "src/split"}
    if stage not in STAGES:
        return set()
    trees = {"kernels/portable", folder.rpartition("/")[0]}
    below = {f"{tree}/{lower}" for tree in trees for lower in STAGES[: STAGES.index(stage) + 1]}
    return below | set(BACK_ENDS) if folder == "src/transform" else below


def faults(file: Path) -> Iterator[str]:
    folder = file.parent.as_posix()
    for quote, header in re.findall(r'^#include ([<"])(.*)[>"]', file.read_text(), re.MULTILINE):
        if quote == '"':
            wrong = Path(header).parent.as_posix() not in {"healfft", *allowed_folders(folder)}
        elif header.startswith(("cuda", "cufft", "cub/", "thrust/")):
            wrong = folder != "src/cuda" and Path(folder).parent != Path("kernels")
        else:
            wrong = header == "mpi.h" and folder != "mpi"
        if wrong:
            yield f"{file}: {folder} may not include {header}"


if __name__ == "__main__":
    sources = (file for tree in ("kernels", "src", "capi", "mpi") for file in Path(tree).rglob("*.[hc]*"))
    sys.exit("\n".join(fault for file in sorted(sources) for fault in faults(file)) or 0)
