"""Makes a self-contained wheel around a built libhealfft.so. ./dev wheel runs this, with the tools that it needs."""

import argparse
import importlib.metadata
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# In place of the toolkit's folder. NVIDIA's wheels put cuFFT in one of these, for CUDA 13 and for CUDA 12.
RUN_PATH = "$ORIGIN/../nvidia/cu13/lib:$ORIGIN/../nvidia/cufft/lib"
DOCS = Path("/usr/share/doc")
COMMON = Path("/usr/share/common-licenses")


class Licence(NamedTuple):
    component: str
    spdx: str
    texts: list[str]


def first_file(folder: Path, *patterns: str) -> Path:
    for pattern in patterns:
        for file in sorted(folder.glob(pattern)):
            return file
    sys.exit(f"To list the wheel's licences, {folder} must have {' or '.join(patterns)}")


def text(folder: Path, *patterns: str) -> str:
    return first_file(folder, *patterns).read_text(errors="replace")


def opening_comment(folder: Path, *patterns: str) -> str:
    """For headers whose licence comes in no file of its own."""
    header = text(folder, *patterns)
    return header[: header.index("\n#")]


def has_option(build: Path, name: str) -> bool:
    return bool(re.search(rf"^{name}:BOOL=(?i:on|true|yes|y|1)$", text(build, "CMakeCache.txt"), re.MULTILINE))


def bundled_licences(build: Path) -> Iterator[Licence]:
    """Of all that is compiled in, or that auditwheel will copy in."""
    site = Path(str(importlib.metadata.distribution("nanobind").locate_file("")))
    yield Licence("nanobind", "BSD-3-Clause", [text(site, "nanobind-*.dist-info/**/LICENSE*")])
    yield Licence("robin-map", "MIT", [opening_comment(site, "nanobind/ext/robin_map/include/tsl/robin_map.h")])
    yield Licence("xla", "Apache-2.0", [text(site, "jaxlib-*.dist-info/**/LICENSE*")])
    yield Licence("fmt", "MIT", [text(DOCS, "libfmt-dev/copyright")])
    gcc = [text(DOCS, "libgomp1/copyright"), text(COMMON, "GPL-3")]
    yield Licence("libgomp-and-libstdc++", "GPL-3.0-or-later WITH GCC-exception-3.1", gcc)
    if has_option(build, "HEALFFT_CPU"):
        yield Licence("fftw", "GPL-2.0-or-later", [text(DOCS, "libfftw3-dev/copyright"), text(COMMON, "GPL-2")])
    if has_option(build, "HEALFFT_CUDA"):
        compiler = text(build, "CMakeFiles/*/CMakeCUDACompiler.cmake")
        toolkit = Path(re.findall(r'CMAKE_CUDA_COMPILER_TOOLKIT_ROOT "(.*)"', compiler)[0])
        agreement = text(toolkit, "EULA.txt", "*/nvidia_cuda_runtime-*.dist-info/**/License.txt")
        yield Licence("cuda-runtime", "LicenseRef-NVIDIA-CUDA-EULA", [agreement])
        sort = "cub/device/device_radix_sort.cuh"
        yield Licence("cub", "BSD-3-Clause", [opening_comment(toolkit, f"include/cccl/{sort}", f"include/{sort}")])
        notice = opening_comment(toolkit, "include/nvtx3/nvToolsExt.h").partition("/**")[0]
        yield Licence("nvtx", "Apache-2.0 WITH LLVM-exception", [notice, text(COMMON, "Apache-2.0")])


def add_licences(dist_info: Path, licences: list[Licence]) -> None:
    terms = dict.fromkeys(["MIT", *(licence.spdx for licence in licences)])
    fields = f"License-Expression: {' AND '.join(terms)}\n"
    (dist_info / "licenses/bundled").mkdir()
    for licence in licences:
        name = f"bundled/{licence.component}.txt"
        (dist_info / "licenses" / name).write_text("\n".join(licence.texts))
        fields += f"License-File: {name}\n"
    metadata = dist_info / "METADATA"
    metadata.write_text(metadata.read_text().replace("License-Expression: MIT\n", fields, 1))


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr)


def make_wheel(library: Path, work: Path) -> Path:
    licences = list(bundled_licences(library.parent))
    stages = work / "stages"
    shutil.rmtree(stages, ignore_errors=True)
    settings = [
        f"--config-settings=build-dir={work}/python",
        f"--config-settings=cmake.define.HEALFFT_LIBRARY={library}",
    ]
    run("pip", "wheel", "--quiet", "--no-build-isolation", "--no-deps", "--wheel-dir", stages / "plain", *settings, ".")
    run("wheel", "unpack", "--dest", stages / "unpacked", *stages.glob("plain/*.whl"))
    (tree,) = stages.glob("unpacked/*")
    run("patchelf", "--set-rpath", RUN_PATH, tree / "healfft/libhealfft.so.0")
    add_licences(next(tree.glob("*.dist-info")), licences)
    run("wheel", "pack", "--dest-dir", stages, tree)
    run("auditwheel", "repair", "--wheel-dir", stages / "repaired", *stages.glob("*.whl"))
    return next(stages.glob("repaired/*.whl"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("work", type=Path, help="a folder to build in; the path of the wheel in it is printed")
    arguments = parser.parse_args()
    if not (arguments.library.is_file() and arguments.library.with_name("CMakeCache.txt").is_file()):
        parser.error(f"{arguments.library} is not a library in its build folder, which tells what it contains")
    print(make_wheel(arguments.library.absolute(), arguments.work.absolute()))
