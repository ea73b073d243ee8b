"""Points, lensing and rotation, with a point for each pixel of the main case."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from .cases import Array, Case, relative_difference, spread_sample
from .memory import Gpu, Host, Work, median_call, median_seconds
from .results import DUCC, FROM_HOST, LENSPYX, WHOLE_ON_CPU, PointRow, Results

Order = Literal["ring order", "random order", "one square degree"]

ANGLES = 0.4, 1.1, 2.3
LENSING_TOLERANCE = 1e-7
RMS_DEFLECTION = 7e-4  # radians, as the CMB's
POINTS_CHECKED = 100_000


class PointCase(NamedTuple):
    spin: int
    tolerance: float
    order: Order = "ring order"

    def __str__(self) -> str:
        return f"{f'spin {self.spin}' if self.spin else 'scalar'}, {self.tolerance:.0e}, {self.order}"


CASES = (
    PointCase(0, 1e-10),
    PointCase(0, 1e-7),
    PointCase(2, 1e-10),
    PointCase(0, 1e-10, "random order"),
    PointCase(0, 1e-10, "one square degree"),
)


def _check(row: PointRow, difference: float, tolerance: float) -> None:
    """Each of two results may be off by the tolerance."""
    row["differences"].append(difference)
    if not difference <= 2 * tolerance:
        raise ValueError(f"differs by {difference:.1e}")


class PointBench:
    def __init__(self, threads: int, gpu: Gpu | None, results: Results, with_lenspyx: bool) -> None:
        self.threads, self.gpu, self.results, self.with_lenspyx = threads, gpu, results, with_lenspyx
        self.memory, self.nside, self.lmax = gpu or Host(), results.nside, 2 * results.nside
        self.host_engines = ({FROM_HOST: "cuda"} if gpu else {}) | {WHOLE_ON_CPU: "cpu"}

    def rows(self) -> dict[str, Callable[[PointRow], None]]:
        lensing = f"lensing of T, Q, U from a_lm, nside {self.nside}, {LENSING_TOLERANCE:.0e}"
        transforms: dict[str, Callable[[PointRow], None]] = {str(c): partial(self._transforms, c) for c in CASES}
        return transforms | {lensing: self._lensing, "`rotate_alm`": self._rotation}

    def measure(self, name: str) -> None:
        import healfft

        row = self.results.points[name] = PointRow(seconds={}, differences=[])
        try:
            self.rows()[name](row)
        finally:
            healfft.set_default_device(None)
            healfft.clear_cache()
            if self.gpu:
                import cupy

                cupy.get_default_memory_pool().free_all_blocks()

    def _resident(self, array: Array) -> Any:
        if not self.gpu:
            return array
        import cupy

        return cupy.asarray(array)

    def _on_host(self, array: Any) -> Array:
        result: Array = array.get() if self.gpu else array
        return result

    def _time(self, work: Work) -> float:
        work()  # It may plan, or grow CuPy's pool.
        return median_seconds(work, self.memory.clock)

    @cached_property
    def _alm(self) -> Array:
        alm: Array = Case(self.nside, self.lmax, spin=2, tqu=True).random_coefficients()[0]
        return alm

    @cached_property
    def _displaced_pixels(self) -> Array:
        """The centres, each moved by up to a pixel, as lensing leaves them."""
        import ducc0

        count = 12 * self.nside**2
        positions: Array = ducc0.healpix.Healpix_Base(self.nside, "RING").pix2ang(np.arange(count), self.threads)
        shifts = np.random.default_rng(0).uniform(-0.8 / self.nside, 0.8 / self.nside, positions.shape)
        positions += shifts
        positions[:, 1].clip(0, 2 * np.pi, out=positions[:, 1])
        return positions

    def _positions(self, order: Order) -> Array:
        if order == "ring order":
            return self._displaced_pixels
        positions = np.random.default_rng(1).random((12 * self.nside**2, 2))
        if order == "one square degree":
            positions *= math.radians(1)
            positions += 1.5
        else:
            positions[:, 0] = np.arccos(2 * positions[:, 0] - 1)
            positions[:, 1] *= 2 * np.pi
        return positions

    def _transforms(self, case: PointCase, row: PointRow) -> None:
        import ducc0

        import healfft.ducc

        positions, alm = self._positions(case.order), self._alm[1:] if case.spin else self._alm[:1]
        values, adjoint = self._resident_transforms(case, row, positions, alm)
        options = {"lmax": self.lmax, "spin": case.spin, "epsilon": case.tolerance, "nthreads": self.threads}
        if case.order != "ring order":
            sample = spread_sample(len(positions), POINTS_CHECKED)
            expected = ducc0.sht.synthesis_general(alm=alm, loc=positions[sample], **options)
            _check(row, relative_difference(values[:, sample], expected), case.tolerance)
            product = (
                2 * np.vdot(alm, adjoint).real - np.vdot(alm[:, : self.lmax + 1], adjoint[:, : self.lmax + 1]).real
            )
            _check(row, abs(product / np.vdot(values, values) - 1), case.tolerance)
            return
        their_values, their_adjoint = np.empty_like(values), np.empty_like(adjoint)
        for engine in (*self.host_engines, DUCC):
            sht = ducc0.sht if engine == DUCC else healfft.ducc.sht
            if engine != DUCC:
                healfft.set_default_device(self.host_engines[engine])
                sht.synthesis_general(alm=alm, loc=positions[:1], **options)  # It plans.
            their_values.fill(np.nan)
            their_adjoint.fill(np.nan)
            row["seconds"][engine] = [
                median_seconds(partial(sht.synthesis_general, alm=alm, map=their_values, loc=positions, **options)),
                median_seconds(
                    partial(sht.adjoint_synthesis_general, map=values, alm=their_adjoint, loc=positions, **options)
                ),
            ]
            _check(row, relative_difference(their_values, values), case.tolerance)
            _check(row, relative_difference(their_adjoint, adjoint), case.tolerance)

    def _resident_transforms(self, case: PointCase, row: PointRow, positions: Array, alm: Array) -> tuple[Array, Array]:
        """The values at the points, and their adjoint."""
        import healfft

        plan = healfft.Plan(
            lmax=self.lmax,
            transform="points",
            spin=case.spin,
            tolerance=case.tolerance,
            device=self.memory.device,
            threads=self.threads,
        )
        placed, given = self._resident(positions), self._resident(alm if case.spin else alm[0])
        points = healfft.Points(plan, placed)
        row["setting_seconds"] = median_seconds(partial(points.set, placed, check=False), self.memory.clock)
        workspace = np.empty_like(given, np.uint8, shape=(plan.workspace_size(points=points),))
        row["plan_bytes"], row["bytes_for_each_point"] = plan.nbytes + workspace.nbytes, points.nbytes / points.size
        values, adjoint = np.empty_like(placed, shape=(*given.shape[:-1], len(placed))), np.empty_like(given)
        row["seconds"][self.results.subject] = [
            median_seconds(partial(function, source, out=out, points=points, workspace=workspace), self.memory.clock)
            for function, source, out in ((plan.inverse, given, values), (plan.inverse_adjoint, values, adjoint))
        ]
        return self._on_host(values).reshape(len(alm), -1), self._on_host(adjoint).reshape(alm.shape)

    def _lensing(self, row: PointRow) -> None:
        import healfft

        l = np.triu_indices(self.lmax + 1)[1]
        deflection = self._alm[0] * (l > 0) / (l + 50.0) ** 1.5
        deflection *= RMS_DEFLECTION * math.sqrt(2 * np.pi) / np.linalg.norm(deflection)
        potential = deflection / np.sqrt(np.maximum(l * (l + 1), 1))

        def lens(alm: Any, potential: Any) -> Any:
            return healfft.lens(alm, potential, self.nside, self.lmax, field="tqu", tolerance=LENSING_TOLERANCE)

        expected = None
        if self.gpu:
            on_device = partial(lens, self._resident(self._alm), self._resident(potential))
            expected = self._on_host(on_device())
            row["seconds"][self.results.subject] = [self._time(on_device)]
        for engine, device in self.host_engines.items():
            healfft.set_default_device(device)
            lens(self._alm, potential)  # It plans.
            seconds, maps = median_call(partial(lens, self._alm, potential))
            row["seconds"][engine] = [seconds]
            if expected is None:
                expected = maps
            else:
                _check(row, relative_difference(maps, expected), LENSING_TOLERANCE)
        if self.with_lenspyx:
            import lenspyx

            options = {"geometry": ("healpix", {"nside": self.nside}), "epsilon": LENSING_TOLERANCE}
            seconds, maps = median_call(
                partial(lenspyx.alm2lenmap, self._alm, deflection, nthreads=self.threads, **options)
            )
            row["seconds"][LENSPYX] = [seconds]
            for theirs, ours in zip(maps, np.asarray(expected), strict=True):
                _check(row, relative_difference(theirs, ours), LENSING_TOLERANCE)

    def _rotation(self, row: PointRow) -> None:
        import ducc0

        import healfft.ducc

        plan = healfft.Plan(lmax=self.lmax, transform="rotation", device=self.memory.device, threads=self.threads)
        alm, given = self._alm[0], self._resident(self._alm[0])
        rotated = np.empty_like(given)
        row["seconds"][self.results.subject] = [self._time(partial(plan.rotate_alm, given, *ANGLES, out=rotated))]
        expected = self._on_host(rotated)
        for engine in (*self.host_engines, DUCC):
            sht, out = ducc0.sht if engine == DUCC else healfft.ducc.sht, np.full_like(alm, np.nan)
            work = partial(sht.rotate_alm, alm, self.lmax, *ANGLES, self.threads, out=out)
            if engine != DUCC:
                healfft.set_default_device(self.host_engines[engine])
                work()  # It plans.
            row["seconds"][engine] = [median_seconds(work)]
            _check(row, relative_difference(out, expected), max(1e-12, 1e-15 * self.lmax))
