"""The part of healfft's C API that the comparison needs, through ctypes."""

import ctypes
import time
from ctypes import byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_void_p, sizeof
from pathlib import Path

from .cases import Case, Direction
from .memory import Memory, allocate_nan

TRANSFORMS = {"SHT": 0, "ring FFT": 1, "Legendre": 2}
FIELD_TQU = 2
QUERY_FORWARD_IN_BYTES, QUERY_FORWARD_OUT_BYTES, QUERY_PLAN_BYTES, QUERY_FLOPS = 0, 1, 2, 4


class Desc(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("transform", c_int32),
        ("nside", c_int64),
        ("lmax", c_int64),
        ("mmax", c_int64),
        ("backend", c_int32),
        ("device", c_int32),
        ("precision", c_int32),
        ("field", c_int32),
        ("spin", c_int32),
        ("ordering", c_int32),
        ("alm_layout", c_int32),
        ("weights", c_int32),
        ("ring_norm", c_int32),
        ("ring_phase", c_int32),
        ("ring_strategy", c_int32),
        ("threads", c_int32),
        ("batch_hint", c_int64),
    )


class Call(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_uint32),
        ("flags", c_uint32),
        ("batch", c_int64),
        ("in_stride", c_int64),
        ("out_stride", c_int64),
        ("iterations", c_int64),
        ("workspace", c_void_p),
        ("workspace_bytes", c_size_t),
        ("pixel_factors", c_void_p),
        ("l_factors", c_void_p),
    )


class Library:
    def __init__(self, path: Path, threads: int) -> None:
        self.c = ctypes.CDLL(str(path.resolve()))
        self.c.healfft_last_error.restype = c_char_p
        self.c.healfft_version.restype = c_char_p
        self.threads = threads
        self.version: str = self.c.healfft_version().decode()
        self._latest: Plan | None = None

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.c.healfft_last_error().decode())

    def why_unavailable(self, backend: int) -> str | None:
        return None if self.c.healfft_backend_available(backend) else self.c.healfft_last_error().decode()

    def plan(self, case: Case, memory: Memory) -> "Plan":
        """Destroys the previous plan, unless it is the one asked for."""
        if self._latest is None or (self._latest.case, self._latest.memory) != (case, memory):
            self.release_plan()
            self._latest = Plan(self, case, memory)
        return self._latest

    def release_plan(self) -> None:
        if self._latest is not None:
            self.c.healfft_plan_destroy(self._latest.handle)
            self._latest = None


class Plan:
    """A plan with its call options and workspace."""

    def __init__(self, library: Library, case: Case, memory: Memory) -> None:
        self.library, self.case, self.memory = library, case, memory
        desc = self._describe()
        self.handle = c_void_p()
        start = time.perf_counter()
        library.check(library.c.healfft_plan_create(byref(desc), byref(self.handle)))
        self.seconds = time.perf_counter() - start

        self._call = Call()
        library.c.healfft_call_init(byref(self._call), c_size_t(sizeof(Call)))
        self._call.batch, self._call.iterations = case.batch, case.iterations
        size = c_size_t()
        library.check(library.c.healfft_workspace_size(self.handle, byref(self._call), byref(size)))
        self._workspace = allocate_nan(memory, size.value)
        self._call.workspace, self._call.workspace_bytes = self._workspace.ptr, size.value

        self.output_bytes: dict[Direction, int] = {
            "synthesis": case.batch * self._query(QUERY_FORWARD_IN_BYTES),
            "analysis": case.batch * self._query(QUERY_FORWARD_OUT_BYTES),
        }
        self.overhead_bytes = self._query(QUERY_PLAN_BYTES) + size.value
        self.flops = case.batch * self._query(QUERY_FLOPS)

    def _describe(self) -> Desc:
        case, desc = self.case, Desc()
        self.library.c.healfft_plan_desc_init(byref(desc), c_size_t(sizeof(Desc)))
        desc.transform, desc.nside, desc.mmax = TRANSFORMS[case.transform], case.nside, case.lmax
        desc.lmax = 0 if case.transform == "ring FFT" else case.lmax
        desc.backend, desc.threads = self.memory.backend, self.library.threads
        desc.precision, desc.ordering, desc.spin = int(case.single), int(case.nested), case.spin
        if case.tqu:
            desc.field = FIELD_TQU
        if case.batch > 1:
            desc.batch_hint = case.batch
        return desc

    def _query(self, key: int) -> int:
        value = c_int64()
        self.library.check(self.library.c.healfft_plan_query(self.handle, key, byref(value)))
        return value.value

    def enqueue(self, direction: Direction, source: int, target: int) -> None:
        c = self.library.c
        towards_map = c.healfft_forward_adjoint if self.case.iterations else c.healfft_inverse
        operator = towards_map if direction == "synthesis" else c.healfft_forward
        stream = c_void_p(self.memory.stream)
        self.library.check(operator(stream, self.handle, c_void_p(source), c_void_p(target), byref(self._call)))
