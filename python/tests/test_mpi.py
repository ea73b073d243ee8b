"""healfft.mpi: starts split_cases.py and the example under mpirun. This process never starts MPI itself."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import healfft
from healfft import _constants, _native
from healfft._core import mpi_library
from healfft._cuda import devices

TESTS = Path(__file__).parent
CHECKOUT = TESTS.parents[1]


@pytest.fixture
def mpi():
    try:
        mpi_library.mpi_version()
    except ImportError as error:
        pytest.skip(str(error))
    if not importlib.util.find_spec("mpi4py") or not shutil.which(os.environ.get("MPIEXEC", "mpiexec")):
        pytest.skip("needs mpi4py and mpiexec")


def mpirun(ranks, *arguments, **variables):
    """With -m mpi4py, a rank that fails ends the others."""
    command = ["sh", CHECKOUT / "tests/mpi/mpirun.sh", str(ranks), sys.executable, "-m", "mpi4py", *arguments]
    environment = os.environ | variables | {"MPIEXEC_TIMEOUT": "400"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_ranks_give_the_results_of_one_process(mpi, device, ranks):
    others = ["cupy"] * (device == "cuda") + ["torch"] * (ranks == 2)  # PyTorch is slow to load.
    arguments = "-m", "pytest", "-x", "-q", "--noconftest", "--color=no", TESTS / "split_cases.py"
    variables = {"HEALFFT_DEVICE": device, "HEALFFT_TEST_LIBRARIES": " ".join(["numpy", *others])}
    output = mpirun(ranks, *arguments, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **variables)
    assert len(re.findall(r"\d+ passed", output)) == ranks


def test_the_example_measures_its_model_on_any_ranks(mpi, device):
    example = CHECKOUT / "python/examples/split_sky.py"
    one, three = (mpirun(ranks, example, "--nside", "32", HEALFFT_DEVICE=device) for ranks in (1, 3))
    ratios = re.findall(r"(\S+) of the smoothed model", three)
    assert len(ratios) == 3
    assert all(0.9 < float(ratio) < 1.1 for ratio in ratios)
    assert ratios == re.findall(r"(\S+) of the smoothed model", one)
    assert len(re.findall(rf"4\d rings, 2\d orders, .* {device}", three)) == 3


def test_the_manual_s_program_runs(mpi, tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/mpi.md").read_text(), re.DOTALL)
    (tmp_path / "program.py").write_text(f"{code}print(abs(np.mean(measured / cl) - 1) < 0.1)")
    assert mpirun(2, tmp_path / "program.py").count("True") == 2


def run_python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_the_rest_of_healfft_loads_no_mpi():
    done = run_python(
        "import healfft, sys; healfft.Plan(1, device='cpu'); maps = open('/proc/self/maps').read()\n"
        "assert 'libmpi' not in maps and 'libhealfft_mpi' not in maps and 'mpi4py' not in sys.modules"
    )
    assert done.returncode == 0, done.stderr


def test_a_missing_mpi4py_is_named(mpi):
    done = run_python("import sys; sys.modules['mpi4py'] = None; import healfft.mpi")
    assert re.search(r"ImportError: healfft.mpi needs mpi4py, on '.*MPI.*': pip install mpi4py", done.stderr)


def test_a_build_without_mpi_says_how_to_get_one(mpi, tmp_path):
    package = Path(healfft.__file__).parent
    if not (package / "libhealfft_mpi.so.0").exists():
        pytest.skip("the libraries lie outside the package")
    shutil.copytree(package, tmp_path / "healfft", ignore=shutil.ignore_patterns("libhealfft_mpi*"))
    done = run_python(f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import healfft; import healfft.mpi")
    assert re.search(r"ImportError: this healfft was built without MPI.*mpicc.*HEALFFT_MPI=ON", done.stderr)


def test_an_mpi_that_does_not_load_is_named(monkeypatch):
    def fail():
        raise ImportError("libmpi.so.40: cannot open shared object file")

    monkeypatch.setattr(_native, "mpi_library_version", fail)
    with pytest.raises(ImportError, match=r"does not load: libmpi\.so\.40.*LD_LIBRARY_PATH"):
        mpi_library.mpi_version()


def test_an_mpi4py_on_another_mpi_is_refused(mpi):
    with pytest.raises(ImportError, match=r"built with '.*MPI.*', but mpi4py runs on 'MPICH Version: 0\.1'"):
        mpi_library.require_same_mpi("MPICH Version:\t0.1\nMPICH Release date: none")


def test_ranks_take_the_gpus_of_a_node_in_turn(monkeypatch):
    monkeypatch.delenv("HEALFFT_DEVICE", raising=False)
    monkeypatch.setattr(devices, "why_unavailable", lambda backend: None)
    monkeypatch.setattr(_native, "require_backend", lambda cuda: None)
    monkeypatch.setattr(_native, "cuda_query", {_constants.CUDA_DEVICE_COUNT: 4}.get)
    for name in (None, "auto", "cuda"):
        assert [devices.resolve(name, turn) for turn in range(6)] == [0, 1, 2, 3, 0, 1]
    assert (devices.resolve("cuda:2", 1), devices.resolve("cpu", 1)) == (2, devices.HOST)
