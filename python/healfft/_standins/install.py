"""Puts healfft's functions under the names of other packages, and counts the calls that they serve."""

import atexit
import functools
import importlib
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._arrays.spaces import is_gpu_array
from .rebind import rebind
from .served import noted_devices

Function = Callable[..., Any]

# synfast draws through synalm, so keeping only one would not keep healpy's skies.
_KEPT_TOGETHER = frozenset({"synalm", "synfast"})
_PACKAGES = ("healpy", "ducc0")


class _Substitute(NamedTuple):
    package: str
    name: str
    original: Function
    replacement: Function

    def is_among(self, names: set[str]) -> bool:
        return self.name in names or self.package.partition(".")[0] in names


class _Outcome(NamedTuple):
    function: str
    was_served: bool
    detail: str  # the device, or why the call was passed on


_lock = threading.Lock()
_installations: list["Installation"] = []
_in_place: set[_Substitute] = set()
_counts: Counter[_Outcome] = Counter()  # since the process began

os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


def _holds_gpu_array(value: Any) -> bool:
    return any(map(_holds_gpu_array, value)) if isinstance(value, list | tuple) else is_gpu_array(value)


def _substitute(
    package: str, name: str, original: Function, ours: Function, passed_on: tuple[type[Exception], ...] = ()
) -> _Substitute:
    """A call goes to the original if ours raises one of `passed_on`."""

    @functools.wraps(original)  # pickle then finds it under the original's name.
    def replacement(*arguments: Any, **options: Any) -> Any:
        if substitute not in _in_place:  # Someone held on to it.
            return original(*arguments, **options)
        devices: set[str] = set()
        token = noted_devices.set(devices)
        try:
            result = ours(*arguments, **options)
            outcome = _Outcome(f"{package}.{name}", True, min(devices - {"cpu"}, default="cpu"))
        except passed_on as error:
            if _holds_gpu_array([*arguments, *options.values()]):  # The original would only hide the cause.
                raise
            outcome = _Outcome(f"{package}.{name}", False, str(error))
        finally:
            noted_devices.reset(token)
        if not outcome.was_served:
            result = original(*arguments, **options)
        with _lock:
            _counts[outcome] += 1
        return result

    replacement.__qualname__ = original.__name__  # pybind11 gives one that pickle cannot look up.
    substitute = _Substitute(package, name, original, replacement)
    return substitute


def _healpy_substitutes() -> list[_Substitute]:
    from ..healpy import _own
    from ..healpy._rotation import UnservedError

    healpy = importlib.import_module("healpy")
    # An older healpy lacks some.
    names = [name for name in _own.__all__ if hasattr(healpy, name)]
    passed_on = {"rotate_alm": (UnservedError, MemoryError)}
    return [
        _substitute("healpy", name, getattr(healpy, name), getattr(_own, name), passed_on.get(name, ()))
        for name in names
    ]


def _ducc_substitutes() -> list[_Substitute]:
    from ..ducc import _own
    from ..ducc._arguments import ArgumentError

    # Beyond healfft's limits or its device's memory, or arguments on which the installed ducc0 has the last word.
    passed_on = NotImplementedError, MemoryError, TypeError, ArgumentError
    sht = importlib.import_module("ducc0.sht")
    # The alias has function objects of its own, and in an older ducc0 some that sht lacks.
    modules = sht, getattr(sht, "experimental", None)
    originals = {getattr(module, name): name for module in modules for name in _own.__all__ if hasattr(module, name)}
    return [
        _substitute("ducc0.sht", name, original, getattr(_own, name), passed_on) for original, name in originals.items()
    ]


@functools.cache
def _substitutes() -> list[_Substitute]:
    from .workers import run_in_new_workers  # multiprocessing is slow to import.

    substitutes, failures = [], []
    for find in (_healpy_substitutes, _ducc_substitutes):
        try:
            substitutes += find()
        except ImportError as error:
            failures.append(str(error))
    if not substitutes:
        raise ImportError(f"install() needs healpy or ducc0, but can import neither: {'; '.join(failures)}")
    run_in_new_workers(lambda: functools.partial(install, keep=_kept()) if _installations else None)
    return substitutes


def _kept() -> set[str]:
    return {name for installation in _installations for name in installation._keep}


def _update_names() -> None:
    kept = _kept()
    wanted = {each for installation in _installations for each in installation._substitutes if not each.is_among(kept)}
    removed, added = _in_place - wanted, wanted - _in_place
    _in_place.symmetric_difference_update(removed | added)
    rebind([(each.replacement, each.original) for each in removed])
    rebind([(each.original, each.replacement) for each in added])


def _tally(verb: str, calls: dict[str, dict[str, int]]) -> list[str]:
    rows = [(name, detail, count) for name, counts in calls.items() for detail, count in counts.items()]
    total = sum(count for _, _, count in rows)
    width = max((len(name) for name, _, _ in rows), default=0) + 2
    lines = [f"  {name:<{width}}{detail:<8}{count:>8}" for name, detail, count in rows]
    return [f"healfft {verb} {total} call{'' if total == 1 else 's'}", *lines]


class Installation:
    """What install() returns. As a context manager, it uninstalls itself on leaving."""

    def __init__(self, substitutes: list[_Substitute], keep: frozenset[str], report: bool) -> None:
        self._substitutes, self._keep = substitutes, keep
        self._reporting_process = os.getpid() if report else None  # A fork must not repeat the report.
        self._counts_at_end: Counter[_Outcome] | None = None
        with _lock:
            self._counts_at_start = _counts.copy()
            _installations.append(self)
            _update_names()
        if report:
            atexit.register(self.uninstall)

    @property
    def calls(self) -> dict[str, dict[str, int]]:
        """How many calls this process served while installed, as in {"healpy.anafast": {"cuda:0": 2}}."""
        return self._counted(was_served=True)

    @property
    def passed_on(self) -> dict[str, dict[str, int]]:
        """The same for the calls that went to the original instead, with the reason in place of the device."""
        return self._counted(was_served=False)

    def _counted(self, was_served: bool) -> dict[str, dict[str, int]]:
        with _lock:
            counts = (_counts if self._counts_at_end is None else self._counts_at_end) - self._counts_at_start
        calls: dict[str, dict[str, int]] = {}
        for outcome, count in sorted(counts.items()):
            if outcome.was_served == was_served:
                calls.setdefault(outcome.function, {})[outcome.detail] = count
        return calls

    def uninstall(self) -> None:
        """Ends this installation. The names go back once no other is left."""
        with _lock:
            if self not in _installations:
                return
            self._counts_at_end = _counts.copy()
            _installations.remove(self)
            _update_names()
        atexit.unregister(self.uninstall)
        if self._reporting_process == os.getpid():
            passed_on = _tally("passed on", self.passed_on) if self.passed_on else []
            print(*_tally("served", self.calls), *passed_on, sep="\n", file=sys.stderr)

    def __enter__(self) -> "Installation":
        return self

    def __exit__(self, *exception: object) -> None:
        self.uninstall()


def _read_keep(keep: str | Iterable[str]) -> frozenset[str]:
    """A name is good whether or not its package is installed."""
    from ..ducc import _own as ducc_functions
    from ..healpy import _own as healpy_functions

    known = dict.fromkeys([*_PACKAGES, *healpy_functions.__all__, *ducc_functions.__all__])
    if not isinstance(keep, Iterable):
        raise TypeError(f"keep = {keep!r} is neither a function's name nor a sequence of names")
    names = [keep] if isinstance(keep, str) else list(keep)
    for name in names:
        if name not in known:
            raise ValueError(f"cannot keep {name!r}, which is not one of the names replaced: {', '.join(known)}")
    return frozenset(names) if _KEPT_TOGETHER.isdisjoint(names) else _KEPT_TOGETHER.union(names)


def install(*, keep: str | Iterable[str] = (), report: bool = False) -> Installation:
    """Puts the functions of healfft.healpy and healfft.ducc under healpy's and ducc0's own names, until it is undone.

    `keep` names functions to leave alone, or "healpy" or "ducc0" for all of a package's. healfft draws other skies than
    healpy for the same np.random.seed, unless it names synalm or synfast. `report` prints the calls served, and those
    passed on to the originals, to stderr, on undoing or at exit.
    """
    return Installation(_substitutes(), _read_keep(keep), report)


def uninstall() -> None:
    """Undoes every install()."""
    for installation in _installations[::-1]:
        installation.uninstall()
