"""f32 transforms in either arithmetic and in torch-harmonics, each against an f64 plan with the same input.

The arrays are PyTorch's, and never leave the device.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..timing import median_seconds
from .cases import DIRECTIONS, Array, Case, Direction
from .memory import Memory
from .plans import Plans
from .results import DEFAULT_ARITHMETIC, SINGLE_ARITHMETIC, TORCH_HARMONICS, Results, key

Tensor = Any
Transform = Callable[[Case, Direction, Tensor], tuple[Tensor, float]]  # gives the output and the seconds
RING_BOUND_FACTOR = 10
TORCH_HARMONICS_GRIDS = {"GL": "legendre-gauss", "CC": "equiangular"}


def error_bound(case: Case) -> float:
    """What single arithmetic promises."""
    return max(4e-6, 1e-8 * case.lmax) * (2 if case.spin else 1)


def _relative_error(values: Tensor, exact: Tensor) -> float:
    import torch

    return float(torch.linalg.vector_norm(values - exact) / torch.linalg.vector_norm(exact))


def _worst_ring_error(case: Case, maps: Tensor, exact: Tensor) -> float:
    import torch

    ring = np.arange(1, case.rings + 1)
    ends = torch.as_tensor(np.cumsum(4 * np.minimum(np.minimum(ring, ring[::-1]), case.nside)) - 1, device=maps.device)

    def squares_by_ring(values: Tensor) -> Array:
        return np.diff(values.square().sum(dim=(0, 1)).cumsum(0)[ends].cpu().numpy(), prepend=0)

    return math.sqrt(np.max(squares_by_ring(maps - exact) / squares_by_ring(exact)))


class SingleBench:
    def __init__(self, plans: Plans, memory: Memory, results: Results) -> None:
        self.plans, self.memory, self.results = plans, memory, results
        self.transforms: dict[str, Transform] = {
            DEFAULT_ARITHMETIC: self._healfft,
            SINGLE_ARITHMETIC: lambda case, *rest: self._healfft(replace(case, arithmetic="single"), *rest),
            TORCH_HARMONICS: self._torch_harmonics,
        }
        self._latest: tuple[Case, dict[Direction, tuple[Tensor, Tensor]]] | None = None

    def measure(self, case: Case, engine: str) -> None:
        import torch

        on_gpu = self.memory.device == "cuda"
        with torch.cuda.stream(torch.cuda.ExternalStream(self.memory.stream) if on_gpu else None):
            if self._latest is None or self._latest[0] != case:
                self._latest = case, self._inputs_and_exact_outputs(case)
            shares_of_bound = []
            for direction, (source, exact) in self._latest[1].items():
                name = key(case, engine, direction)
                output, self.results.seconds[name] = self.transforms[engine](case, direction, source)
                self.results.errors[name] = _relative_error(output, exact)
                shares_of_bound.append(self.results.errors[name] / error_bound(case))
                if direction == "synthesis" and not case.grid:
                    self.results.worst_rings[name] = _worst_ring_error(case, output, exact)
                    shares_of_bound.append(self.results.worst_rings[name] / (RING_BOUND_FACTOR * error_bound(case)))
        if not np.max(shares_of_bound) <= 1:  # NaN fails too.
            raise ValueError(f"an error is {np.max(shares_of_bound):.2f} times its bound")

    def release(self) -> None:
        import torch

        self._latest = None
        self.plans.release()
        torch.cuda.empty_cache()

    def _inputs_and_exact_outputs(self, case: Case) -> dict[Direction, tuple[Tensor, Tensor]]:
        import torch

        wide = replace(case, precision="f64")
        alm = torch.as_tensor(case.random_coefficients(), device=self.memory.device)
        exact_maps, _ = self._healfft(wide, "synthesis", alm.to(torch.complex128), timed=False)
        maps = exact_maps.float()
        exact_alm, _ = self._healfft(wide, "analysis", maps.double(), timed=False)
        return dict(zip(DIRECTIONS, [(alm, exact_maps), (maps, exact_alm)], strict=True))

    def _healfft(self, case: Case, direction: Direction, source: Tensor, timed: bool = True) -> tuple[Tensor, float]:
        import torch

        shape, dtype = case.output_layout(direction)
        output = torch.full(shape, math.nan, dtype=getattr(torch, dtype.name), device=source.device)
        work = self.plans.get(case, self.memory).bound(direction, source.data_ptr(), output.data_ptr())
        first = self.memory.clock(work)
        return output, median_seconds(work, self.memory.clock) if timed else first

    def _torch_harmonics(self, case: Case, direction: Direction, source: Tensor) -> tuple[Tensor, float]:
        """Its own layouts are made and undone outside the timing."""
        import torch
        import torch_harmonics

        assert case.grid is not None
        torch.set_float32_matmul_precision("highest")  # No TF32.
        size, synthesis = case.lmax + 1, direction == "synthesis"  # Its limits are exclusive.
        kind = torch_harmonics.InverseRealSHT if synthesis else torch_harmonics.RealSHT
        module = kind(case.rings, int(case.grid.lengths[0]), size, size, TORCH_HARMONICS_GRIDS[case.grid.kind])
        module = module.float().to(source.device)  # It would convert its table of doubles in every call.
        m, l = (torch.as_tensor(index, device=source.device) for index in np.triu_indices(size))  # In m-major order.
        if synthesis:
            given = source.new_zeros((case.batch, size, size))
            given[:, l, m] = source[:, 0]
        else:
            given = source.reshape(case.batch, case.rings, -1)
        output = module(given)
        seconds = median_seconds(partial(module, given), self.memory.clock)
        return (output if synthesis else output[:, l, m]).reshape(case.batch, 1, -1), seconds
