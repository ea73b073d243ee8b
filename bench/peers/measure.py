"""Runs the sections, checks that the libraries agree, and saves after every step."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..timing import median_call, median_seconds
from . import engines, jobs, machine, pixels, programs
from .cases import DIRECTIONS, Array, Case, Direction, relative_difference, spread_sample
from .memory import Gpu, Host, Memory, allocate_nan, download, upload
from .plans import Plan, Plans
from .points import PointBench
from .reference import SampledReference
from .results import (
    COPIES,
    CPU,
    DEFAULT_ARITHMETIC,
    DROP_IN,
    DUCC,
    DUCC_INTERPOLATED,
    ENGINES,
    GPU,
    HEALPY,
    LENSPYX,
    ON_DEVICE,
    S2FFT,
    SINGLE_ARITHMETIC,
    TORCH_HARMONICS,
    Results,
    key,
)
from .sections import Sections
from .single import SingleBench

# Loose enough for the peers' own rounding near the poles, and far below any mistake of convention.
TOLERANCES = {"f64": 1e-9, "f32": 1e-5}
RINGS_CHECKED_IN_LARGEST = 12


class Run:
    def __init__(self, threads: int, gpu: Gpu | None, results: Results, path: Path) -> None:
        self.plans, self.gpu, self.results, self.path = Plans(threads), gpu, results, path
        self.sections = Sections(results.nside)
        self.started = time.perf_counter()
        host = Host()
        self.memory: Memory = gpu or host
        self.engines: dict[str, engines.Engine] = {
            CPU: partial(engines.healfft, self.plans, host),
            DROP_IN: partial(engines.drop_in, threads, self.memory.device),
            DUCC: partial(engines.ducc, threads, False),
            DUCC_INTERPOLATED: partial(engines.ducc, threads, True),
            HEALPY: engines.healpy,
            S2FFT: engines.s2fft,
        }
        if gpu:
            self.engines[GPU] = partial(engines.healfft, self.plans, gpu)

    def everything(self, chosen: list[str], skipped: list[str], s2fft_nside: int) -> None:
        if "planning" in chosen:
            with self.step("planning from cold"):
                self.results.cold_plan_seconds = self.record_plan(self.sections.main).seconds
        if "stages" in chosen and self.gpu:
            with self.step("ceilings"):
                self.results.copy_bytes_per_second = machine.copy_bandwidth(self.gpu)
                self.results.fp64_flops = machine.fp64_rate(self.gpu)
        for case, wanted in self.sections.engines_by_case(chosen, self.results.subject, s2fft_nside).items():
            self.compare(case, [name for name in ENGINES if name in wanted and name not in skipped])
        for case in self.sections.accuracy if "accuracy" in chosen else []:
            with self.step(f"accuracy at {case}"):
                self.accuracy(case)
        if "largest" in chosen:
            with self.step(str(self.sections.largest)):
                self.largest(self.sections.largest)
        self.plans.release()
        if "single" in chosen:
            self.single(TORCH_HARMONICS not in skipped)
        if "points" in chosen:
            self.points(LENSPYX not in skipped)
        if "jobs" in chosen:
            self.whole_jobs(HEALPY not in skipped)
        if "pixels" in chosen:
            self.pixel_functions(HEALPY not in skipped)
        for name in programs.PROGRAMS if "programs" in chosen else []:
            with self.step(name):
                programs.measure(name, self.memory.device, self.results)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """A step that fails is recorded, and does not cost the rest of the run."""
        self.results.failures.pop(name, None)
        try:
            yield
        except Exception as error:
            self.results.failures[name] = f"{type(error).__name__}: {error}"
            traceback.print_exc(limit=-2)
        self.results.save(self.path)
        print(f"{time.perf_counter() - self.started:5.1f} s  {name}", flush=True)

    def record_plan(self, case: Case) -> Plan:
        plan = self.plans.get(case, self.memory)
        self.results.plans[str(case)] = {
            "seconds": plan.seconds,
            "data_bytes": sum(plan.output_bytes.values()),
            "overhead_bytes": plan.overhead_bytes,
            "flops": plan.flops,
        }
        return plan

    def check(self, table: dict[str, float], case: Case, engine: str, direction: Direction, difference: float) -> None:
        name = key(case, engine, direction)
        table[name] = difference
        self.results.failures.pop(name, None)
        if not difference <= TOLERANCES[case.precision]:  # NaN fails too.
            self.results.failures[name] = f"differs by {difference:.1e}"

    def compare(self, case: Case, names: list[str]) -> None:
        """The first engine to run is the one that the others must match; its synthesis is what all analyse."""
        coefficients = case.random_coefficients()
        expected: dict[Direction, Array] = {}
        for name in names:
            with self.step(f"{case} | {name}"):
                for direction in DIRECTIONS:
                    data = coefficients if direction == "synthesis" else expected["synthesis"]
                    output, seconds = self.engines[name](case, direction, data, median_seconds)
                    if seconds is not None:
                        self.results.seconds[key(case, name, direction)] = seconds
                    if direction in expected:
                        difference = relative_difference(output, expected[direction])
                        self.check(self.results.differences, case, name, direction, difference)
                    else:
                        expected[direction] = output
                if name == self.results.subject:
                    self.record_plan(case)
            if len(expected) < len(DIRECTIONS):
                return

    def single(self, with_torch_harmonics: bool) -> None:
        bench = SingleBench(self.plans, self.memory, self.results)
        timed = self.sections.single
        steps = [(case, SINGLE_ARITHMETIC) for case in self.sections.single_accuracy if case not in timed]
        steps += [(case, name) for case in timed for name in (DEFAULT_ARITHMETIC, SINGLE_ARITHMETIC)]
        # Last, since its import and its tables take most of the time.
        steps += [(case, TORCH_HARMONICS) for case in timed if case.grid and with_torch_harmonics]
        for case, name in steps:
            with self.step(f"{case} | {name}"):
                bench.measure(case, name)
        with self.step("freeing PyTorch's memory"):
            bench.release()

    def points(self, with_lenspyx: bool) -> None:
        bench = PointBench(self.plans.threads, self.gpu, self.results, self.path, with_lenspyx)
        for name in bench.rows():
            with self.step(name):
                bench.measure(name)

    def pixel_functions(self, with_healpy: bool) -> None:
        bench = pixels.PixelBench(self.gpu, self.results, with_healpy)
        for name in pixels.CALLS:
            with self.step(name):
                bench.measure(name)

    def whole_jobs(self, with_healpy: bool) -> None:
        import healfft

        healfft.set_default_device(self.memory.device)
        inputs = jobs.Inputs(self.results.nside)
        for job in jobs.JOBS:
            with self.step(job.name):
                self.whole_job(job, inputs, with_healpy)
        with self.step(jobs.BATCH_JOB):
            plan, alms = healfft.get_plan(inputs.nside, inputs.lmax), inputs.alms
            seconds = self.results.jobs[jobs.BATCH_JOB] = {}
            seconds[self.results.subject] = median_call(lambda: plan.inverse(alms))[0] / jobs.BATCH
            if self.gpu:
                seconds[COPIES] = median_call(jobs.staged_copies(self.gpu, inputs.alm, inputs.map))[0]

    def whole_job(self, job: jobs.Job, inputs: jobs.Inputs, with_healpy: bool) -> None:
        import healpy

        import healfft.healpy

        given, sizes = getattr(inputs, job.given), (inputs.nside, inputs.lmax)
        seconds = self.results.jobs[job.name] = {}
        seconds[self.results.subject], expected = median_call(partial(job.call, healfft.healpy, given, *sizes))
        if self.gpu:
            on_device = partial(job.call, healfft.healpy, jobs.on_gpu(given), *sizes)
            seconds[ON_DEVICE] = median_seconds(on_device, self.gpu.clock)
            seconds[COPIES] = median_call(jobs.staged_copies(self.gpu, given, expected))[0]
        peers = {DUCC: jobs.HealpyOverDucc(inputs.nside, self.plans.threads)} | (
            {HEALPY: healpy} if with_healpy else {}
        )
        differences = []
        for name, module in peers.items():
            seconds[name], result = median_call(partial(job.call, module, given, *sizes))
            differences.append(relative_difference(result, expected))
        if not job.is_random:
            self.results.job_differences[job.name] = difference = float(np.max(differences))
            if not difference <= TOLERANCES["f64"]:
                raise ValueError(f"differs by {difference:.1e}")

    def accuracy(self, case: Case) -> None:
        reference = SampledReference(case)
        subject = self.results.subject
        for variant, name in [(case, subject), (replace(case, precision="f32"), subject), (case, DUCC)]:
            for direction in DIRECTIONS:
                output, _ = self.engines[name](variant, direction, reference.input(variant, direction), engines.once)
                self.check(self.results.errors, variant, name, direction, reference.error(direction, output))

    def largest(self, case: Case) -> None:
        """The map stays in the plan's memory. ducc0 checks a few of its rings, and the analysis of those alone."""
        from ducc0 import sht

        memory, plan, real = self.memory, self.record_plan(case), np.dtype(np.float64)
        coefficients = case.random_coefficients()
        alm, sky = upload(memory, coefficients), allocate_nan(memory, plan.output_bytes["synthesis"])
        synthesise = plan.bound("synthesis", alm.ptr, sky.ptr)
        analyse = plan.bound("analysis", sky.ptr, alm.ptr)
        for direction, work in zip(DIRECTIONS, (synthesise, analyse), strict=True):
            self.results.seconds[key(case, self.results.subject, direction)] = median_seconds(work, memory.clock)

        sample = spread_sample(case.rings, RINGS_CHECKED_IN_LARGEST)
        rings = {name: values[sample] for name, values in engines.ducc_geometry(case.nside).items()}
        pieces = [
            (sky.ptr + real.itemsize * (component * case.pixels + int(start)), int(size))
            for component in range(case.components)
            for start, size in zip(rings["ringstart"], rings["nphi"], strict=True)
        ]
        rings["ringstart"] = np.cumsum(rings["nphi"]) - rings["nphi"]
        options = {"lmax": case.lmax, "spin": case.spin, "nthreads": self.plans.threads, **rings}
        values = [download(memory, address, (size,), real) for address, size in pieces]
        on_rings = np.concatenate(values).reshape(case.components, -1)
        difference = relative_difference(sht.synthesis(alm=coefficients[0], **options), on_rings)
        self.check(self.results.differences, case, DUCC, "synthesis", difference)

        memory.fill(sky.ptr, 0, plan.output_bytes["synthesis"])
        for (address, _), ring in zip(pieces, values, strict=True):
            memory.copy(address, ring.ctypes.data, ring.nbytes)
        analyse()
        sht.adjoint_synthesis(map=on_rings * case.pixel_area, alm=coefficients[0], **options)
        difference = relative_difference(coefficients, download(memory, alm.ptr, *case.output_layout("analysis")))
        self.check(self.results.differences, case, DUCC, "analysis", difference)
