"""Points, lensing and rotation, with a point for each pixel of the main case."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..timing import Work, median_call, median_seconds
from .cases import Array, Case, relative_difference, spread_sample
from .memory import Gpu, Host, download
from .parallel import centred_uniform, full_of_nan, in_pieces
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


class PointBench:
    def __init__(self, threads: int, gpu: Gpu | None, results: Results, path: Path, with_lenspyx: bool) -> None:
        self.path = path
        self.threads, self.gpu, self.results, self.with_lenspyx = threads, gpu, results, with_lenspyx
        self.memory, self.nside, self.lmax = gpu or Host(), results.nside, 2 * results.nside
        self.host_engines = ({FROM_HOST: "cuda"} if gpu else {}) | {WHOLE_ON_CPU: "cpu"}

    def rows(self) -> dict[str, tuple[Callable[[PointRow], None], float]]:
        """Each with its tolerance."""
        lensing = f"lensing of T, Q, U from a_lm, nside {self.nside}, {LENSING_TOLERANCE:.0e}"
        return {
            **{str(case): (partial(self._transforms, case), case.tolerance) for case in CASES},
            "`rotate_alm`": (self._rotation, max(1e-12, 1e-15 * self.lmax)),
            lensing: (self._lensing, LENSING_TOLERANCE),
        }

    def measure(self, name: str) -> None:
        import healfft

        row = self.results.points[name] = PointRow(seconds={}, differences=[])
        fill, tolerance = self.rows()[name]
        try:
            fill(row)
        finally:
            healfft.set_default_device(None)
            healfft.clear_cache()
            if self.gpu:
                import cupy

                cupy.get_default_memory_pool().free_all_blocks()
        difference = np.max(row["differences"], initial=0)
        if not difference <= 2 * tolerance:  # Each of two results may be off by the tolerance.
            raise ValueError(f"differs by {difference:.1e}")

    def _record(self, row: PointRow, engine: str, *seconds: float) -> None:
        row["seconds"][engine] = list(seconds)
        self.results.save(self.path)  # A row takes many seconds.

    def _resident(self, array: Array) -> Any:
        if not self.gpu:
            return array
        import cupy

        return cupy.asarray(array)

    def _on_host(self, array: Any) -> Array:
        result: Array = download(self.gpu, array.data.ptr, array.shape, array.dtype) if self.gpu else array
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

        grid = ducc0.healpix.Healpix_Base(self.nside, "RING")
        positions = centred_uniform((grid.npix(), 2), float, 0)

        def displace(piece: slice) -> None:
            part = positions[piece]
            part *= 1.6 / self.nside
            part += grid.pix2ang(piece.start + np.arange(len(part)))
            part[:, 1].clip(0, 2 * np.pi, out=part[:, 1])

        in_pieces(displace, len(positions))
        return positions

    def _positions(self, order: Order) -> Array:
        if order == "ring order":
            return self._displaced_pixels
        positions = centred_uniform((12 * self.nside**2, 2), float, 1)

        def place(piece: slice) -> None:
            part = positions[piece]
            if order == "one square degree":
                part[:] = 1.5 + math.radians(1) * part
            else:
                part[:, 0], part[:, 1] = np.arccos(2 * part[:, 0]), 2 * np.pi * (part[:, 1] + 0.5)

        in_pieces(place, len(positions))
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
            row["differences"].append(relative_difference(values[:, sample], expected))
            product = (
                2 * np.vdot(alm, adjoint).real - np.vdot(alm[:, : self.lmax + 1], adjoint[:, : self.lmax + 1]).real
            )
            row["differences"].append(float(abs(product / np.vdot(values, values) - 1)))
            return
        for engine in (*self.host_engines, DUCC):
            sht = ducc0.sht if engine == DUCC else healfft.ducc.sht
            if engine != DUCC:
                healfft.set_default_device(self.host_engines[engine])
            if engine == WHOLE_ON_CPU:
                sht.synthesis_general(alm=alm, loc=positions[:1], **options)  # It plans.
            their_values, their_adjoint = full_of_nan(values.shape, float), full_of_nan(adjoint.shape, complex)
            calls = (
                partial(sht.synthesis_general, alm=alm, map=their_values, loc=positions, **options),
                partial(sht.adjoint_synthesis_general, map=values, alm=their_adjoint, loc=positions, **options),
            )
            if engine == FROM_HOST:
                calls[0]()  # It plans, and sets up its copies.
            self._record(row, engine, *map(median_seconds, calls))
            row["differences"] += relative_difference(their_values, values), relative_difference(their_adjoint, adjoint)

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
        seconds = [
            self._time(partial(function, source, out=out, points=points, workspace=workspace))
            for function, source, out in ((plan.inverse, given, values), (plan.inverse_adjoint, values, adjoint))
        ]
        self._record(row, self.results.subject, *seconds)
        return self._on_host(values).reshape(len(alm), -1), self._on_host(adjoint).reshape(alm.shape)

    def _lensing(self, row: PointRow) -> None:
        import healfft

        l = np.triu_indices(self.lmax + 1)[1]
        deflection = self._alm[0] * (l > 0) / (l + 50.0) ** 1.5
        deflection *= RMS_DEFLECTION * math.sqrt(2 * np.pi) / np.linalg.norm(deflection)
        potential = deflection / np.sqrt(np.maximum(l * (l + 1), 1))

        def lens(alm: Any, potential: Any) -> Any:
            return healfft.lens(alm, potential, self.nside, self.lmax, field="tqu", tolerance=LENSING_TOLERANCE)

        healfft.set_default_device(self.memory.device)
        resident = partial(lens, self._resident(self._alm), self._resident(potential))
        expected = self._on_host(resident())  # It plans.
        self._record(row, self.results.subject, median_seconds(resident, self.memory.clock))
        if self.gpu:
            maps = lens(self._alm, potential)  # It sets up its copies.
            row["differences"].append(relative_difference(maps, expected))
            self._record(row, FROM_HOST, median_seconds(partial(lens, self._alm, potential)))
        if self.with_lenspyx:
            import lenspyx

            options = {"geometry": ("healpix", {"nside": self.nside}), "epsilon": LENSING_TOLERANCE}
            seconds, maps = median_call(
                partial(lenspyx.alm2lenmap, self._alm, deflection, nthreads=self.threads, **options)
            )
            self._record(row, LENSPYX, seconds)
            row["differences"] += [relative_difference(*pair) for pair in zip(maps, expected, strict=True)]

    def _rotation(self, row: PointRow) -> None:
        import ducc0

        import healfft.ducc

        plan = healfft.Plan(lmax=self.lmax, transform="rotation", device=self.memory.device, threads=self.threads)
        alm, given = self._alm[0], self._resident(self._alm[0])
        rotated = np.empty_like(given)
        self._record(row, self.results.subject, self._time(partial(plan.rotate_alm, given, *ANGLES, out=rotated)))
        expected = self._on_host(rotated)
        for engine in (*self.host_engines, DUCC):
            sht, out = ducc0.sht if engine == DUCC else healfft.ducc.sht, np.full_like(alm, np.nan)
            work = partial(sht.rotate_alm, alm, self.lmax, *ANGLES, self.threads, out=out)
            if engine != DUCC:
                healfft.set_default_device(self.host_engines[engine])
                work()  # It plans.
            self._record(row, engine, median_seconds(work))
            row["differences"].append(relative_difference(out, expected))
