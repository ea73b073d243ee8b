"""Fails unless the installed healfft is a self-contained wheel. Run it outside the checkout."""

import importlib.metadata
import re
import subprocess
from pathlib import Path

import numpy  # noqa: F401 (its libraries are not healfft's)

# What manylinux lets a wheel take from the system, as far as healfft uses it.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s)\.so.*")


def loaded_libraries() -> set[Path]:
    return set(map(Path, re.findall(r"/.*\.so.*", Path("/proc/self/maps").read_text())))


def check_libraries(site: Path) -> None:
    before = loaded_libraries()
    import healfft

    if healfft.backend_available("cpu"):
        healfft.Plan(4, device="cpu").forward([1.0] * 192)
    folders = (site / "healfft", site / "healfft.libs")
    added = loaded_libraries() - before
    ours = {file for file in added if file.parent in folders}
    modules = {file for file in added if ".cpython-" in file.name}
    assert not (foreign := {f for f in added - ours - modules if not SYSTEM_LIBRARY.fullmatch(f.name)}), foreign
    assert {"libhealfft", "libgomp"} <= {re.split("[-.]", file.name)[0] for file in ours}, ours
    assert healfft.__version__ == importlib.metadata.version("healfft")


def check_run_path(site: Path) -> None:
    """auditwheel rewrites it."""
    dynamic = subprocess.check_output(["readelf", "--dynamic", site / "healfft/libhealfft.so.0"], text=True)
    folders = re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", dynamic)[0].split(":")
    assert sorted(folders) == [f"$ORIGIN/../{name}" for name in ("healfft.libs", "nvidia/cu13/lib", "nvidia/cufft/lib")]


def check_cxx_runtime(site: Path) -> None:
    """A process holds one libstdc++. If healfft loaded the system's, conda's packages could not get their newer one."""
    for library in (site / "healfft").glob("*.so*"):
        listing = subprocess.check_output(["readelf", "--wide", "--dynamic", "--dyn-syms", library], text=True)
        assert not re.search(r"libstdc\+\+|__cxa_throw", listing), library


def check_licences(package: importlib.metadata.Distribution) -> None:
    names = package.metadata.get_all("License-File", [])
    assert "libgomp" in " ".join(names), names
    assert "GPL" in package.metadata["License-Expression"]
    for name in names:
        assert "copyright" in (package.read_text(f"licenses/{name}") or "").lower(), name


if __name__ == "__main__":
    package = importlib.metadata.distribution("healfft")
    site = Path(str(package.locate_file(""))).resolve()
    check_libraries(site)
    check_run_path(site)
    check_cxx_runtime(site)
    check_licences(package)
