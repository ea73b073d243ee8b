import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest

import healfft
from healfft._adapters.job import Job
from healfft.ducc import _arrays

# Three array libraries share the GPU in one process.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ["JAX_NUM_CPU_DEVICES"] = "4"  # for meshes


def pytest_configure(config):
    """Takes astropy offline and gives it an empty cache, through variables that child processes inherit."""
    folder = Path(tempfile.mkdtemp(prefix="healfft-astropy-"))
    config.add_cleanup(lambda: shutil.rmtree(folder))
    (folder / "astropy.cfg").write_text("[utils.data]\nallow_internet = False\n")
    os.environ.update(ASTROPY_CONFIG_DIR=str(folder), ASTROPY_CACHE_DIR=str(folder))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not healfft.backend_available("cuda"):
        if os.environ.get("HEALFFT_REQUIRE_GPU") == "1":
            pytest.fail("HEALFFT_REQUIRE_GPU=1, but there is no usable GPU")
        pytest.skip("needs a GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    """Each back end in turn, as the default device."""
    healfft.set_default_device(request.param)
    yield request.param
    healfft.set_default_device(None)


@pytest.fixture
def through_library_memory(monkeypatch, device):
    """The path of host arrays to a GPU and back, here on either back end, and for pieces of any size."""
    monkeypatch.setattr(Job, "crosses_bus", True)
    monkeypatch.setattr(_arrays, "_SMALLEST_PIECE_BYTES", 1)


@pytest.fixture
def rng():
    return np.random.default_rng(2718)


@pytest.fixture
def data_folder():
    return folder_from("HEALFFT_TEST_DATA", "the WMAP data")


@pytest.fixture
def healpix_tables(monkeypatch, tmp_path_factory):
    """A datapath. healpy and healfft also find its pixel windows and pixel weights without one, in astropy's cache."""
    from astropy.utils.data import import_file_to_cache
    from healpy.sphtfunc import DATAURL

    folder = folder_from("HEALFFT_TEST_DATA", "HEALPix's tables") / "healpix"
    monkeypatch.setenv("ASTROPY_CACHE_DIR", str(tmp_path_factory.mktemp("astropy")))
    for table in folder.glob("*/*.fits"):
        cached = import_file_to_cache(DATAURL + table.relative_to(folder).as_posix(), str(table))
        os.utime(cached, (0, 0))  # healfft keeps no table in memory that has only just been written.
    return folder


@pytest.fixture
def released_folder():
    return Path(__file__).parent / "released"


def folder_from(variable, contents):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name {contents}")
    return Path(os.environ[variable])
