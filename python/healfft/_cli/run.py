"""Runs a script or a module as the main program, the way that the python command does."""

import builtins
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType


def _new_main() -> ModuleType:
    """runpy's public functions would take it away again, while threads and exit handlers still need it."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    return main


def _run_as_main(module: str, set_argv0: bool) -> None:
    _new_main()
    runpy._run_module_as_main(module, set_argv0)  # type: ignore[attr-defined]  # noqa: SLF001 (Python itself calls it.)


def run_module(module: str, arguments: list[str]) -> None:
    sys.argv = ["-m", *arguments]
    _run_as_main(module, True)


def run_script(script: str, arguments: list[str]) -> None:
    """A source file, or a folder or zip file with a __main__.py."""
    sys.argv = [script, *arguments]
    path = Path(script).absolute()
    if not sys.flags.safe_path:
        del sys.path[0]  # the current folder, from `python -m healfft`
    if pkgutil.get_importer(str(path)):
        sys.path.insert(0, str(path))
        _run_as_main("__main__", False)
        return
    if not sys.flags.safe_path:
        sys.path.insert(0, str(path.resolve().parent))
    names = vars(_new_main())
    names.update(__file__=str(path), __cached__=None, __loader__=SourceFileLoader("__main__", str(path)))
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), names)
