"""The classes that stand under torch-harmonics' names. Each call goes to healfft, or else to the original's code.

They are subclasses of both, and make the original's table only once a call needs it.
"""

import contextlib
import copy
import copyreg
import functools
import math
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary, ref

import torch

from .. import torch_harmonics as ours
from .._core.grid import Grid
from .._cuda.devices import backend_available
from ..torch._internals import (
    FirstBroadcast,
    Purpose,
    constant_to_compiler,
    never_compile,
    purpose_of_buffers,
    trace_again,
    traced_argument,
    traced_frame,
)
from ..torch_harmonics import _installed
from ..torch_harmonics._transforms import Transform, rings_of
from . import table_broadcasts
from .substitute import Substitute

# On a CPU, matrix products in floats catch up with healfft as a batch grows. See bench.peers' section `training`.
_DEGREES_FOR_EACH_MAP_ON_A_CPU = 8

_ARGUMENTS = "nlat", "nlon", "lmax", "mmax", "grid", "norm", "csphase"


class _WithTable(NamedTuple):
    """All that an original's forward reads of itself."""

    nlat: int
    nlon: int
    lmax: int
    mmax: int
    weights: torch.Tensor
    pct: torch.Tensor
    dpct: torch.Tensor


class _Tables:
    """Those for calls that are passed on, as attributes. Modules on one grid share them, and the program sees none."""

    def __init__(self, key: str) -> None:
        self.key = key

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Tables":
        return self


_tables_in_use: WeakValueDictionary[str, _Tables] = WeakValueDictionary()


@constant_to_compiler
def _attribute_with_table(key: str, recipe: tuple[Any, ...]) -> str:
    """torch.compile calls this as it traces, and then takes that attribute as an input of its graph."""
    tables, attribute = _tables_in_use[key], re.sub(r"\W+", "_", f"table{recipe}")
    if not hasattr(tables, attribute):
        setattr(tables, attribute, _installed.new_table(*recipe))
    return attribute


@constant_to_compiler
def _is_exporting() -> bool:
    """PyTorch 2.11 traces its own function as True."""
    return bool(torch.compiler.is_exporting())


@constant_to_compiler
def _runs_on(device_type: str) -> bool:
    return device_type in ("cpu", "cuda") and backend_available(device_type)


@constant_to_compiler
def _prepare_traced_listing() -> None:
    """Does for real what _Buffers._shown, which Dynamo is tracing, would do."""
    shown = traced_frame()
    buffers = traced_argument(shown, "self")
    if "_place" in buffers.keys() and purpose_of_buffers(shown.parent.parent) == "values":  # noqa: SIM118
        buffers._module()._buffers_for("values")  # noqa: SLF001
        trace_again(shown)


class _Buffers(dict[str, Any]):
    """A stand-in's. A program that lists them may change the table, so it gets the real one.

    A parent's named_buffers() reads this dictionary and calls no method of its child, so only here can that be seen.
    """

    def __init__(self, module: "_StandIn", buffers: dict[str, Any]) -> None:
        super().__init__(buffers)
        self._module = ref(module)

    def _shown(self) -> dict[str, Any]:
        if torch.compiler.is_dynamo_compiling():
            _prepare_traced_listing()
            return self
        if (module := self._module()) is None:
            return self
        return module._buffers_for(purpose_of_buffers(sys._getframe(2)))  # noqa: SLF001

    def items(self) -> Any:
        return dict.items(self._shown())

    def __contains__(self, name: object) -> bool:
        return dict.__contains__(self, name) or dict.__contains__(self._shown(), name)

    never_compile(items, __contains__)  # On their own, Dynamo would not see who calls them.

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy belongs to no module."""
        return dict, (self.copy(),)


class _StandIn(Transform):
    """Until it has its table, the scalar `_place` stands for that. Once it has, it runs the original's code."""

    _substitute: Substitute
    _is_broadcast = False  # whether all ranks have agreed to show DDP and FSDP the table
    _first_arguments: _installed.Arguments | None = None  # None if it has always had a table

    @functools.wraps(Transform.__init__)  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        with contextlib.suppress(TypeError, ValueError):
            super().__init__(*arguments, **options)
            return
        original: Any = self._substitute.original  # It accepts more, such as a float nlon, and has its own errors.
        original.__init__(self, *arguments, **options)

    @staticmethod
    def _limits(nlat: int, nlon: int, lmax: int | None, mmax: int | None, grid: str) -> tuple[int, int]:
        """The package's own function also warns."""
        rule = getattr(sys.modules["torch_harmonics"], "truncate_sht", _installed.limits)
        return rule(nlat, nlon, lmax, mmax, grid)

    def _init_bases(self) -> None:
        """All but the original, which would make its table."""
        original: Any = self._substitute.original
        later: Any = super(original, self)
        later.__init__()

    def __setattr__(self, name: str, value: Any) -> None:
        """The original goes on with the table that it was made with."""
        if name in _ARGUMENTS and not self._has_table:
            before = getattr(self, name)
            if type(value) is not type(before) or value != before:
                self._make_table()
        super().__setattr__(name, value)

    def _buffers_for(self, purpose: Purpose) -> dict[str, Any]:
        if purpose == "values":
            self._make_table()
            self._buffers.pop("_place", None)
        if isinstance(purpose, str):
            return self._buffers
        if isinstance(purpose, FirstBroadcast):
            table_broadcasts.agree(self, purpose)
        elif not self._is_broadcast:
            table_broadcasts.watch(self, purpose.parallel)
        hidden = ("_place",) if self._is_broadcast else ("_place", self._TABLE)
        return {name: self._buffers[name] for name in self._buffers if name not in hidden}

    def _start_broadcasting(self) -> None:
        self._make_table()
        self._is_broadcast = True

    def _is_table_changed(self) -> bool:
        """By its values, since a write through .data or NumPy leaves no other trace."""
        if not self._has_table:
            return False
        table = self._buffers.get(self._TABLE)
        if table is None or self._first_arguments is None:
            return True
        return not torch.equal(table, self._shared_table(self._first_arguments, (table.dtype,), table.device))

    def _shared_table(
        self, arguments: _installed.Arguments, dtypes: tuple[torch.dtype, ...], device: torch.device
    ) -> torch.Tensor:
        recipe = self._NAME, arguments, dtypes, device
        return getattr(self._tables, _attribute_with_table(self._tables.key, recipe))

    def _apply(self, function: Callable[[torch.Tensor], torch.Tensor], *arguments: Any, **options: Any) -> Any:
        """A table keeps its rounding through a later cast, as in .half().float()."""
        if not self._has_table and self._place.dtype not in (torch.float64, function(self._place).dtype):
            self._make_table()
        return super()._apply(function, *arguments, **options)

    def _set_up(self, rings: Grid, place: torch.Tensor) -> None:
        super()._set_up(rings, place)
        self._buffers: dict[str, Any] = _Buffers(self, self._buffers)
        key = f"{self.grid} {self.nlat} {self.nlon}"
        self._tables = _tables_in_use.setdefault(key, _Tables(key))
        self._first_arguments = self._arguments()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        reason = self._reason_to_pass_on(x)
        result = self._pass_on(x) if reason else super().forward(x)
        if not torch.compiler.is_compiling():
            self._substitute.count(not reason, reason or str(x.device))
        return result

    def _reason_to_pass_on(self, x: torch.Tensor) -> str | None:
        settings = self._substitute.settings
        types = (torch.complex64, torch.complex128) if self._IS_INVERSE else (torch.float32, torch.float64)
        if settings is None:
            return "healfft is not installed"
        if self._has_table:
            return "the program has the table, or gave unusual arguments"
        if torch.jit.is_tracing() or _is_exporting():
            return "a stored program would need healfft"
        if type(x) not in (torch.Tensor, torch.nn.Parameter) or not _runs_on(x.device.type):
            return "healfft does not run on this device or class of tensor"
        if x.dtype not in types or not self._takes_shape(x) or self._rings.shape != (self.nlat, self.nlon):
            return "the input has an unusual type or shape"
        if self._place.dtype.itemsize < 4 or torch.is_autocast_enabled(x.device.type):
            return "the original rounds to a narrow type"
        if self._SPIN and self.norm == "schmidt" and _installed.VERSION < (0, 9):
            return "this version's Schmidt norm of vectors is wrong"
        if x.device.type == "cpu" and not settings.all_sizes:
            maps = math.prod(x.shape[:-2])
            if maps * _DEGREES_FOR_EACH_MAP_ON_A_CPU > min(self.lmax, self.mmax):
                return "the original is as quick"
        return None

    def _pass_on(self, x: torch.Tensor) -> torch.Tensor:
        original: Any = self._substitute.original
        if self._has_table:
            return original.forward(self, x)
        is_single = x.dtype in (torch.float32, torch.complex64)  # The original would cast its table in every call.
        dtypes = self._place.dtype, torch.float32 if is_single else self._place.dtype
        table = self._shared_table(self._arguments(), dtypes, x.device)
        return original.forward(_WithTable(self.nlat, self.nlon, self.lmax, self.mmax, table, table, table), x)

    def __getstate__(self) -> dict[str, Any]:
        """The original's, so that a saved model opens without healfft."""
        own = "_rings", "_tables", "_has_table", "_is_broadcast", "_first_arguments"
        state = {name: value for name, value in super().__getstate__().items() if name not in own}
        table = {} if self._has_table else {self._TABLE: self._new_table()}
        state["_buffers"] = {name: value for name, value in self._buffers.items() if name != "_place"} | table
        state["_non_persistent_buffers_set"] = self._non_persistent_buffers_set - {"_place"} | table.keys()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A saved table stays in use if the program had changed it."""
        super().__setstate__(state | {"_has_table": True})
        saved = self._buffers.get(self._TABLE)
        if saved is None or self._TABLE not in self._non_persistent_buffers_set or not _runs_on(saved.device.type):
            return
        # The arguments may be unusual, or another version may have laid the table out.
        with contextlib.suppress(TypeError, ValueError, RuntimeError):
            self._rings = rings_of(self.grid, self.nlat, self.nlon)
            if self._agrees_with(saved):
                delattr(self, self._TABLE)
                self._set_up(self._rings, saved.new_zeros(()))
            else:  # Other ranks may have new modules, and ask this one about its table.
                self._buffers = _Buffers(self, self._buffers)

    def _agrees_with(self, table: torch.Tensor) -> bool:
        """On one random input, which is much quicker than to make the table again."""
        dtype = torch.complex128 if self._IS_INVERSE else torch.float64
        generator = torch.Generator(table.device).manual_seed(0)
        probe = torch.randn(self._item_shape(), generator=generator, dtype=dtype, device=table.device)
        expected = self._pass_on(probe)
        tolerance = 1e-10 if table.dtype == torch.float64 else 1e-7
        return bool((super().forward(probe) - expected).norm() <= tolerance * expected.norm())

    def __deepcopy__(self, memo: dict[int, Any]) -> "_StandIn":
        """__getstate__ would make the table."""
        twin: _StandIn = object.__new__(type(self))
        memo[id(self)] = twin
        twin.__dict__.update(copy.deepcopy(torch.nn.Module.__getstate__(self), memo))
        if isinstance(self._buffers, _Buffers):
            twin._buffers = _Buffers(twin, twin._buffers)
        return twin

    def __prepare_scriptable__(self) -> Any:
        """torch.jit.script compiles the original."""
        original: Any = self._substitute.original
        if type(self) is not self._substitute.function:  # The program's own subclass has code of its own.
            self._make_table()
            return self
        twin = object.__new__(original)
        twin.__setstate__(self.__getstate__())
        return twin


def _reduce_by_name(module: torch.nn.Module) -> Any:
    """pickle refuses a class that is not the one under its name, as after install() or uninstall()."""
    named = getattr(sys.modules[type(module).__module__], type(module).__name__)
    if named is type(module):
        return module.__reduce_ex__(2)
    return copyreg._reconstructor, (named, object, None), module.__getstate__()  # type: ignore[attr-defined]  # noqa: SLF001


def stand_in_class(substitute: Substitute) -> Any:
    original: Any = substitute.original
    if not (0, 6) <= _installed.VERSION < (0, 10):
        return original
    members = {"__module__": original.__module__, "__doc__": original.__doc__, "_substitute": substitute}
    made = type(original.__name__, (_StandIn, getattr(ours, original.__name__), original), members)
    for each in (original, made):
        copyreg.pickle(each, _reduce_by_name)
    return made
