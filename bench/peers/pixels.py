"""healpy's pixel functions on a whole map, or at as many random points as it has pixels."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..timing import median_call, median_seconds
from .cases import Array, relative_difference
from .jobs import on_gpu
from .memory import Gpu
from .results import COPIES, CPU, GPU, HEALPY, ON_DEVICE, Results

TOLERANCE = 1e-9
EULER_DEGREES = 20, -50, 110

# The names of each call's arrays, and the call, of a module like healpy, nside and those arrays.
CALLS: dict[str, tuple[tuple[str, ...], Callable[..., Any]]] = {
    "`ang2pix`": (("theta", "phi"), lambda hp, nside, *angles: hp.ang2pix(nside, *angles)),
    "`vec2pix`": (("map", "phi", "theta"), lambda hp, nside, *vector: hp.vec2pix(nside, *vector)),
    "`pix2ang`": (("pixels",), lambda hp, nside, pixels: hp.pix2ang(nside, pixels)),
    "`pix2vec`": (("pixels",), lambda hp, nside, pixels: hp.pix2vec(nside, pixels)),
    "`get_interp_val`": (("map", "theta", "phi"), lambda hp, nside, *given: hp.get_interp_val(*given)),
    "`ud_grade` to a quarter": (("map",), lambda hp, nside, m: hp.ud_grade(m, nside // 4)),
    "`reorder`": (("map",), lambda hp, nside, m: hp.reorder(m, r2n=True)),
    "`fit_dipole`": (("map",), lambda hp, nside, m: hp.fit_dipole(m, gal_cut=25)),
    "`remove_dipole`": (("map",), lambda hp, nside, m: hp.remove_dipole(m, gal_cut=25)),
    "`remove_monopole`": (("map",), lambda hp, nside, m: hp.remove_monopole(m)),
    "`rotate_map_pixel`": (("map",), lambda hp, nside, m: hp.Rotator(EULER_DEGREES).rotate_map_pixel(m)),
}


def _arrays_in(result: Any) -> list[Array]:
    parts = result if isinstance(result, tuple) else [result]
    return [np.atleast_1d(np.asarray(part)) for part in parts]


class PixelBench:
    def __init__(self, gpu: Gpu | None, results: Results, with_healpy: bool) -> None:
        self.gpu, self.results, self.with_healpy = gpu, results, with_healpy

    @cached_property
    def inputs(self) -> dict[str, Array]:
        rng, count = np.random.default_rng(1), 12 * self.results.nside**2
        angles = {"theta": np.arccos(rng.uniform(-1, 1, count)), "phi": rng.uniform(0, 2 * np.pi, count)}
        return angles | {"map": rng.uniform(-1, 2, count), "pixels": np.arange(count)}

    def measure(self, name: str) -> None:
        import healpy

        import healfft.healpy

        names, call = CALLS[name]
        given, seconds = [self.inputs[each] for each in names], self.results.pixels.setdefault(name, {})
        ours = partial(call, healfft.healpy, self.results.nside)
        outputs = []
        for engine, device in {CPU: "cpu", **({GPU: "cuda"} if self.gpu else {})}.items():
            healfft.set_default_device(device)
            seconds[engine], output = median_call(partial(ours, *given))
            outputs.append(_arrays_in(output))
        if self.gpu:
            seconds[ON_DEVICE] = median_seconds(partial(ours, *on_gpu(given)), self.gpu.clock)
            seconds[COPIES] = median_call(self._copies(self.gpu, given, outputs[0]))[0]
        if self.with_healpy:
            seconds[HEALPY], output = median_call(partial(call, healpy, self.results.nside, *given))
            outputs.append(_arrays_in(output))
        pairs = [pair for output in outputs[:-1] for pair in zip(output, outputs[-1], strict=True)]
        differences = [relative_difference(*(part.astype(float, copy=False) for part in pair)) for pair in pairs]
        self.results.job_differences[name] = difference = float(np.max([0, *differences]))
        if not difference <= TOLERANCE:
            raise ValueError(f"differs by {difference:.1e}")

    @staticmethod
    def _copies(gpu: Gpu, given: list[Array], results: list[Array]) -> Callable[[], list[Array]]:
        """The library's own copies of the inputs and of newly allocated results, with nothing between them."""
        from ..c_api import Plan

        plan, block = Plan(gpu.device), gpu.allocate(given[0].nbytes)

        def copies() -> list[Array]:
            for array in given:
                plan.convert(array.view(float), block.ptr)
            fresh = [np.empty(result.shape, result.dtype) for result in results]
            for array in fresh:
                plan.copy(block.ptr, array)
            return fresh

        return copies
