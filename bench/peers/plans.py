"""healfft's plans for the cases, one at a time.

Functions import healfft, since OpenMP reads its thread count as it loads, and drawing saved results needs no healfft.
"""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..timing import Work, timed
from .cases import DIRECTIONS, Case, Direction
from .memory import Memory, allocate_nan

if TYPE_CHECKING:
    from healfft import Grid


def why_unavailable(device: str) -> str | None:
    import healfft

    try:
        healfft.set_default_device(device)  # Unlike a trial plan, this leaves the first plan cold.
    except healfft.BackendUnavailableError as error:
        return str(error)
    healfft.set_default_device(None)
    return None


def _pixelisation(case: Case) -> "int | Grid":
    from healfft import Grid

    if case.grid is None:
        return case.nside
    rings, length = case.rings, case.grid.lengths[0]
    if case.grid.kind == "octahedral":
        return Grid.octahedral(rings)
    return Grid.gauss_legendre(rings, length) if case.grid.kind == "GL" else Grid.equiangular("CC", rings, length)


class Plan:
    """A plan with its workspace."""

    def __init__(self, case: Case, memory: Memory, threads: int) -> None:
        import healfft

        self.case, self.memory = case, memory
        options: healfft.Options = {
            "transform": "sht"
            if case.transform == "SHT"
            else "ring_fft"
            if case.transform == "ring FFT"
            else "legendre",
            "field": "tqu" if case.tqu else "real",
            "spin": case.spin,
            "ordering": case.ordering,
            "threads": threads,
            "batch_hint": case.batch,
            "arithmetic": case.arithmetic,
        }
        lmax = None if case.transform == "ring FFT" else case.lmax
        self.seconds, self._plan = timed(
            lambda: healfft.Plan(_pixelisation(case), lmax, case.lmax, dtype=case.real, device=memory.device, **options)
        )

        self._workspace_bytes = self._plan.workspace_size(case.batch, case.iterations)
        self._workspace = allocate_nan(memory, self._workspace_bytes)
        self.overhead_bytes = self._plan.nbytes + self._workspace_bytes
        self.flops = case.batch * self._plan.flops
        self.output_bytes: dict[Direction, int] = {}
        for direction, item in zip(
            DIRECTIONS, (self._plan.forward_in_shape, self._plan.forward_out_shape), strict=True
        ):
            shape, dtype = case.output_layout(direction)
            if math.prod(shape[1:]) != math.prod(item):
                raise RuntimeError(f"{direction} gives items of {item}, but the case expects {shape[1:]}")
            self.output_bytes[direction] = math.prod(shape) * dtype.itemsize

    def bound(self, direction: Direction, source: int, target: int) -> Work:
        """A call with `out` and `workspace`, valid while this plan and the memory at both addresses live."""
        case, plan, view = self.case, self._plan, self.memory.view
        high = (case.batch, *plan.forward_in_shape), case.output_layout("synthesis")[1]
        low = (case.batch, *plan.forward_out_shape), case.output_layout("analysis")[1]
        options = {"workspace": view(self._workspace.ptr, (self._workspace_bytes,), np.dtype(np.uint8))}
        options |= {"iterations": case.iterations} if case.iterations else {}
        if direction == "analysis":
            return partial(plan.forward, view(source, *high), out=view(target, *low), **options)
        operator = plan.forward_adjoint if case.iterations else plan.inverse
        return partial(operator, view(source, *low), out=view(target, *high), **options)


class Plans:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._latest: Plan | None = None

    def get(self, case: Case, memory: Memory) -> Plan:
        """Drops the previous plan first, unless it is the one asked for."""
        if self._latest is None or (self._latest.case, self._latest.memory) != (case, memory):
            self.release()
            self._latest = Plan(case, memory, self.threads)
        return self._latest

    def release(self) -> None:
        self._latest = None
