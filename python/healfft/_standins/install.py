"""Puts healfft's functions under the names of other packages, as the records say, and reports on their calls."""

import atexit
import functools
import importlib
import importlib.util
import os
import pkgutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from types import ModuleType

from .._warn import warn
from . import records
from .on_import import call_on_import
from .rebind import rebind
from .record import Replacement
from .substitute import Settings, Substitute, counts, lock

Calls = dict[str, dict[str, int]]

_installations: list["Installation"] = []
_substitutes: dict[str, list[Substitute]] = {}  # by package


def _packages() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(records.__path__)]


def _record_module(package: str) -> ModuleType:
    return importlib.import_module(f"{records.__name__}.{package}")


def _record(package: str) -> list[Replacement]:
    return list(_record_module(package).REPLACEMENTS)


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def _find_substitutes(package: str) -> list[Substitute]:
    module, found = importlib.import_module(package), {}
    for replacement in _record(package):
        place, _, name = replacement.name.rpartition(".")
        for path in (place, *replacement.also_in):
            owner: object = module
            for part in path.split(".")[1:]:
                owner = getattr(owner, part, None)
            if (original := getattr(owner, name, None)) and original not in found:
                found[original] = Substitute(replacement, owner, original)
    return list(found.values())


def _load_packages(keep: frozenset[str]) -> None:
    installed = [package for package in _packages() if importlib.util.find_spec(package)]
    if not installed:
        raise ImportError(f"install() needs one of {', '.join(_packages())}, but none is installed")
    for package in sorted({*installed} - keep - _substitutes.keys()):
        if getattr(_record_module(package), "WAITS_FOR_IMPORT", False) and package not in sys.modules:
            call_on_import(package, functools.partial(_load_late, package))
            continue
        try:
            _substitutes.setdefault(package, _find_substitutes(package))
        except ImportError as error:
            if installed == [package]:
                raise
            # A program that does not use this package still has to run.
            warn(f"{package} is installed, but is not served, since importing it raises {error!r}")


def _load_late(package: str) -> None:
    settings = _settings_in_force()
    if settings is None or package in settings.keep:
        return
    try:
        found = _find_substitutes(package)
    except ImportError as error:
        warn(f"{package} is not served, since healfft's side of it raises {error!r}")
        return
    with lock:
        _substitutes.setdefault(package, found)
        _update_names()


def _settings_in_force() -> Settings | None:
    """One installation is enough to keep a function, or to have all sizes; a change of results needs them all."""
    if not _installations:
        return None
    keep, own, all_sizes = zip(*(each.settings for each in _installations), strict=True)
    return Settings(frozenset().union(*keep), frozenset.intersection(*own), any(all_sizes))


@functools.cache
def _follow_into_workers() -> None:
    from .workers import run_in_new_workers  # multiprocessing is slow to import.

    run_in_new_workers(lambda: (now := _settings_in_force()) and functools.partial(install, **now._asdict()))


def _update_names() -> None:
    settings, changes = _settings_in_force(), []
    for package, substitutes in _substitutes.items():
        for each in substitutes:
            name = _last(each.replacement.name)
            wanted = settings if settings and settings.keep.isdisjoint((package, name)) else None
            if bool(wanted) != bool(each.settings):
                changes.append((each.original, each.function) if wanted else (each.function, each.original))
                if isinstance(each.owner, type):
                    setattr(each.owner, name, changes[-1][1])
            each.settings = wanted
    rebind(changes)


def _tally(verb: str, calls: Calls) -> list[str]:
    rows = [(name, detail, count) for name, details in calls.items() for detail, count in details.items()]
    total = sum(count for _, _, count in rows)
    width = max((len(name) for name, _, _ in rows), default=0) + 2
    lines = [f"  {name:<{width}}{detail:<8}{count:>8}" for name, detail, count in rows]
    return [f"healfft {verb} {total} call{'' if total == 1 else 's'}", *lines]


class Installation:
    """What :func:`healfft.install` returns. Do not construct one yourself.

    It lasts until the end of its `with` block, its :meth:`uninstall`, or :func:`healfft.uninstall`. Its counts stay
    readable afterwards. They cover the calls of this process that returned during the installation, in any thread.
    """

    def __init__(self, _settings: Settings, _report: bool) -> None:
        self.settings = _settings
        self._reporting_process = os.getpid() if _report else None  # A fork must not repeat the report.
        self._counts_at_end: Counter[tuple[str, bool, str]] | None = None
        with lock:
            self._counts_at_start = counts.copy()
            _installations.append(self)
            _update_names()
        if _report:
            atexit.register(self.uninstall)

    @property
    def calls(self) -> Calls:
        """The number of calls served, as a dictionary by function and then by device.

        An example is `{"healpy.anafast": {"cuda:0": 2}}`. A call that used a GPU at all counts once, under that GPU.
        """
        return self._counted(served=True)

    @property
    def passed_on(self) -> Calls:
        """The number of calls that went to the original, by function and reason, in the form of :attr:`calls`."""
        return self._counted(served=False)

    def _counted(self, served: bool) -> Calls:
        with lock:
            own = (counts if self._counts_at_end is None else self._counts_at_end) - self._counts_at_start
        calls: Calls = {}
        for (function, was_served, detail), count in sorted(own.items()):
            if was_served == served:
                calls.setdefault(function, {})[detail] = count
        return calls

    def uninstall(self) -> None:
        """Ends this installation, if it has not ended. The originals come back once no other installation is left."""
        with lock:
            if self not in _installations:
                return
            self._counts_at_end = counts.copy()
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


def _read_names(
    option: str, given: str | Iterable[str], names_of: Callable[[str, Replacement], Iterable[str | None]]
) -> frozenset[str]:
    """A name is good whether or not its package is installed."""
    if not isinstance(given, Iterable):
        raise TypeError(f"{option} = {given!r} is neither a name nor a sequence of names")
    names = frozenset([given] if isinstance(given, str) else given)
    if names:
        known = {
            name for package in _packages() for each in _record(package) for name in names_of(package, each) if name
        }
        for name in names - known:
            raise ValueError(f"cannot {option} {name!r}, which is not one of {', '.join(sorted(known))}")
    return names


def install(
    *, keep: str | Iterable[str] = (), own: str | Iterable[str] = (), all_sizes: bool = False, report: bool = False
) -> Installation:
    """Puts healfft under the names of healpy, ducc0, NaMaster and torch-harmonics, so that unmodified programs use it.

    A program gets the same results as without healfft, to rounding, and the same random numbers for a seed. A call is
    *passed on* to the original if healfft would answer it differently, or no sooner. :doc:`/reference/passed_on` lists
    those calls. A call with GPU arrays is never passed on to healpy or ducc0, which cannot read them.

    It supports healpy 1.17 or later, ducc0 0.36 or later, NaMaster 2.7 and 3.0.1, and torch-harmonics 0.6 to 0.9 with
    PyTorch 2.11 or later. It imports the first three if they are installed, and waits for the program to import
    torch-harmonics. If a package fails to import, there is a warning, and the others are served.

    Imported names
        The globals of every module are replaced, as after `from healpy import anafast`. A function that was stored
        elsewhere before, as in a `functools.partial`, stays the original, and cannot be pickled until the end of the
        installation.
    Signatures and pickles
        A replaced function has the signature, defaults and docstring of the installed version. It pickles as the
        original's name.
    Installing twice
        The names stay replaced, in every thread, until the last installation ends. `keep` and `all_sizes` hold while
        any installation asks for them, and `own` only while all do.
    Other processes
        Workers that `multiprocessing` starts during an installation are served too, but their calls are not counted. A
        fork of a process that has used CUDA cannot use it, so prefer the start method `"spawn"`.

    Args:
        keep: A name, or several, to leave alone. `"healpy"`, `"ducc0"`, `"pymaster"` and `"torch_harmonics"` name whole
            packages. A function's bare name, such as `"rotate_alm"`, counts for every package. A function that is kept
            may still call replaced ones.
        own: `"draws"`, `"solvers"` or both, to use healfft's quicker versions although their results differ.

            `"draws"` serves healpy's `synalm` and `synfast`. A seed then gives another sky, and changes all later
            random numbers. Without it, healpy draws the coefficients and healfft makes the map.

            `"solvers"` serves healpy's `map2alm_lsq` and ducc0's two `pseudo_analysis` functions. They reach the same
            solution by other iterates. Without it, healpy iterates with healfft's transforms, and ducc0 with its own.
        all_sizes: Whether to serve calls even where the original is as quick, as for tests on small maps.
        report: Whether to print the calls that were served and passed on to stderr, when the installation ends or the
            program exits.

    Returns:
        An :class:`~healfft.Installation`, which counts the calls and can end itself.

    Raises:
        ImportError: None of the packages is installed, or the only one fails to import.
        ValueError: `keep` or `own` has an unknown name.

    Example:
        >>> import healpy
        >>> with healfft.install(all_sizes=True) as installation:
        ...     spectrum = healpy.anafast(np.ones(12 * 4**2))
        >>> list(installation.calls), installation.passed_on
        (['healpy.anafast'], {})
    """
    keep = _read_names("keep", keep, lambda package, each: (package, _last(each.name)))
    own = _read_names("own", own, lambda _, each: [each.differs_in])
    _load_packages(keep)
    _follow_into_workers()
    return Installation(Settings(keep, own, bool(all_sizes)), report)


def uninstall() -> None:
    """Ends every installation, and puts the original functions back under all their names."""
    for installation in _installations[::-1]:
        installation.uninstall()
