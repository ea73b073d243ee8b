"""python -m healfft, against python itself."""

import os
import pkgutil
import re
import subprocess
import sys

import pytest

from healfft._standins import records

PACKAGES = [module.name for module in pkgutil.iter_modules(records.__path__)]

DESCRIBE = """
import atexit, os, pickle, sys
def function(): pass
print(sys.argv, sys.path, __name__, __file__, __package__, __spec__ and __spec__.name, sorted(globals()))
print(sys.stdin.read())
atexit.register(lambda: print(sys.argv, pickle.loads(pickle.dumps(function)) is function))
sys.exit(7)
"""

POOL = """
import multiprocessing, sys
import numpy as np
from healpy import gauss_beam, synalm
def draw(_=None):
    np.random.seed(1)
    return synalm(np.ones(4)).tolist()
DRAWN_ON_IMPORT = draw()
def drawn_on_import():
    return DRAWN_ON_IMPORT
def is_replaced():
    return "healfft" in gauss_beam.__code__.co_filename
if __name__ == "__main__":
    for method in sys.argv[1:]:
        with multiprocessing.get_context(method).Pool(1) as pool:
            same_sky = pool.apply(draw) == pool.apply(drawn_on_import) == DRAWN_ON_IMPORT
            print(same_sky, pool.apply(is_replaced), len(pool.apply(gauss_beam, (0.1, 4))))
"""


def python(folder, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, input="input", capture_output=True, text=True, timeout=120)


def healfft(folder, *arguments):
    return python(folder, "-m", "healfft", *arguments)


@pytest.mark.parametrize(
    ("flags", "program"),
    [([], ["link.py"]), ([], ["--", "app"]), ([], ["-m", "app"]), ([], ["-mapp"]), (["-P"], ["app/__main__.py"])],
    ids=["script", "folder", "module", "joined_module", "safe_path"],
)
def test_a_program_sees_what_python_shows_it(tmp_path, flags, program):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "__main__.py").write_text(DESCRIBE)
    (tmp_path / "link.py").symlink_to("app/__main__.py")
    command = [*program, "-mine", "--", "--report", "-m", "-h", "two words"]
    expected, actual = python(tmp_path, *flags, *command), python(tmp_path, *flags, "-m", "healfft", *command)
    assert expected.returncode == actual.returncode == 7
    assert (actual.stdout, actual.stderr) == (expected.stdout, expected.stderr)


def test_options_apply_and_the_report_follows_an_exception(tmp_path, monkeypatch):
    monkeypatch.setenv("HEALFFT_DEVICE", "cuda:99")
    script = """
import os, sys, healpy
healpy.anafast(healpy.synfast(healpy.gauss_beam(0.1, 11), 4))
if os.fork() == 0:
    sys.exit()
os.wait()
raise KeyError("mine")
"""
    (tmp_path / "script.py").write_text(script)
    done = healfft(
        tmp_path,
        "--report",
        "--device",
        "cpu",
        "--all-sizes",
        "--keep",
        "synalm,synfast",
        "--keep=gauss_beam",
        "script.py",
    )
    assert done.returncode == 1
    assert done.stderr.count("healfft served") == 1
    assert [" ".join(line.split()) for line in done.stderr.splitlines()[-4:]] == [
        "KeyError: 'mine'",
        "healfft served 2 calls",
        "healpy.alm2map cpu 1",
        "healpy.anafast cpu 1",
    ]


@pytest.mark.parametrize(
    ("command", "methods"),
    [(["--own", "draws", "pool.py"], ["fork", "spawn"]), (["--keep", "synalm", "-m", "pool"], ["forkserver"])],
)
def test_workers_are_served_like_their_parent(tmp_path, command, methods):
    (tmp_path / "pool.py").write_text(POOL)
    done = healfft(tmp_path, "--device", "cpu", *command, *methods)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == ["True True 5"] * len(methods)


def test_a_worker_finds_healfft_as_its_parent_did_and_is_left_alone_after_undoing(tmp_path, monkeypatch):
    script = f"""
import multiprocessing, sys
sys.path[:0] = {os.environ.get("PYTHONPATH", "").split(os.pathsep)}
import healfft
def has_healpy():
    return "healpy" in sys.modules
def ask_worker():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(has_healpy))
if __name__ == "__main__":
    with healfft.install():
        ask_worker()
    ask_worker()
"""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    (tmp_path / "script.py").write_text(script)
    done = python(tmp_path, "script.py")
    assert done.stdout.split() == ["True", "False"], done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--report"], 2, "name a script"),
        (["--info", "script.py"], 2, "--info runs no program"),
        (["absent.py"], 2, "cannot open 'absent.py'"),
        (["-m", "absent"], 1, "No module named absent"),
        (["--device", "cpu", "-mabsent"], 1, "No module named absent"),
        (["--device", "gpu", "script.py"], 2, "'gpu' is not auto, cpu"),
        (["--keep", "read_map", "script.py"], 2, "cannot keep 'read_map'"),
        (["--own", "skies", "script.py"], 2, "cannot own 'skies', which is not one of draws, solvers"),
    ],
)
def test_a_bad_command_is_named_and_runs_nothing(tmp_path, arguments, status, message):
    (tmp_path / "script.py").write_text("print('ran')")
    done = healfft(tmp_path, *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_install_needs_only_one_of_healpy_and_ducc(tmp_path):
    def without(*packages, then=""):
        script = f"import sys, healfft; sys.modules.update(dict.fromkeys({packages}))"
        return python(tmp_path, "-c", f"{script}; healfft.install(all_sizes=True, report=True); {then}").stderr

    assert "served 1 call" in without("healpy", then="import ducc0; ducc0.sht.get_gridweights('GL', 2)")
    assert "served 1 call" in without("ducc0", then="import healpy; healpy.gauss_beam(0.1)")
    assert re.search("ImportError: install.. needs one of .*healpy.*, but none is", without(*PACKAGES))


def test_a_package_that_fails_to_import_is_named_and_the_others_are_served(tmp_path):
    (tmp_path / "ducc0.py").write_text("raise ImportError('CXXABI_1.3.15 not found')")
    (tmp_path / "script.py").write_text("import healpy; healpy.gauss_beam(0.1)")
    done = healfft(tmp_path, "--all-sizes", "--report", "script.py")
    assert done.returncode == 0
    assert re.search("RuntimeWarning: ducc0 is installed, but .*CXXABI_1.3.15 not found", done.stderr)
    assert "served 1 call" in done.stderr
    assert healfft(tmp_path, "--keep", "ducc0", "script.py").stderr == ""
    others = [package for package in PACKAGES if package != "ducc0"]
    done = python(
        tmp_path, "-c", f"import sys, healfft; sys.modules.update(dict.fromkeys({others})); healfft.install()"
    )
    assert done.stderr.endswith("ImportError: CXXABI_1.3.15 not found\n")
