"""healfft's plans for the cases, one at a time.

Functions import healfft, since OpenMP reads its thread count as it loads, and drawing saved results needs no healfft.
"""

import math
import time
from functools import partial
from typing import TYPE_CHECKING

from .cases import DIRECTIONS, Case, Direction
from .memory import Memory, Work, allocate_nan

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
        start = time.perf_counter()
        self._plan = healfft.Plan(
            _pixelisation(case), lmax, case.lmax, dtype=case.real, device=memory.device, **options
        )
        self.seconds = time.perf_counter() - start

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
        """The C call inside plan.forward(x, out=, workspace=), valid while this plan lives.

        The GPU would idle between the events while Python checks arrays, which would show in the small cases.
        """
        from healfft._spec import FORWARD, FORWARD_ADJOINT, INVERSE

        case = self.case
        operator = FORWARD if direction == "analysis" else FORWARD_ADJOINT if case.iterations else INVERSE
        call = (case.batch, 0, case.iterations, self._workspace.ptr, self._workspace_bytes, 0, 0)
        return partial(self._plan._handle.transform, self.memory.stream, call, operator, source, target)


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
