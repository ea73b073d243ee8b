"""Arrays, plans and timing on the back end under test. The sections run the same code on both."""

import gc
import importlib
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

import healfft

from ..timing import median_call
from .cases import Array, Case, OtherGrid


def _grid(grid: OtherGrid) -> healfft.Grid:
    if grid.kind == "octahedral":
        return healfft.Grid.octahedral(grid.rings)
    if grid.kind == "GL":
        return healfft.Grid.gauss_legendre(grid.rings, grid.length)
    return healfft.Grid.equiangular("CC", grid.rings, grid.length)


class Device:
    def __init__(self, name: str) -> None:
        self.name, self.is_gpu = name, name == "cuda"
        self.arrays: Any = importlib.import_module("cupy" if self.is_gpu else "numpy")

    def put(self, array: Array) -> Any:
        return self.arrays.asarray(array)

    def get(self, array: Any) -> Array:
        return np.asarray(self.arrays.asnumpy(array) if self.is_gpu else array)

    def wait(self) -> None:
        """For the work of every library."""
        if self.is_gpu:
            self.arrays.cuda.runtime.deviceSynchronize()

    def reset(self) -> None:
        """Leaves a step all the memory, whatever the one before it did."""
        healfft.set_default_device(self.name)
        healfft.clear_cache()
        gc.collect()
        self._empty_pool()

    def _empty_pool(self) -> None:
        if self.is_gpu:
            self.arrays.get_default_memory_pool().free_all_blocks()

    def time(self, call: Callable[[], Any]) -> tuple[float, Any]:
        """Until the result is ready, by the host's clock. The warm-up plans, compiles and grows the memory pools."""

        def finished() -> Any:
            result = call()
            self.wait()
            return result

        self._empty_pool()  # Or CuPy cuts the result out of the last call's workspace, and allocates a second one.
        return median_call(finished, must_warm_up=True)

    def plan(self, case: Case, **options: Unpack[healfft.Options]) -> healfft.Plan:
        options = {"spin": case.spin, "batch_hint": case.batch, **options}
        if case.is_dense:
            options["alm_layout"] = "dense"
        pixels = _grid(case.grid) if case.grid else case.nside
        return healfft.Plan(pixels, case.lmax, dtype=case.real, device=self.name, **options)

    def time_both_ways(self, plan: healfft.Plan, alm: Any) -> tuple[list[float], Any, Any]:
        """The seconds of a synthesis and of the analysis of its maps, and the two results."""
        synthesis, maps = self.time(lambda: plan.inverse(alm))
        analysis, analysed = self.time(lambda: plan.forward(maps))
        return [synthesis, analysis], maps, analysed
