"""Device names, and the switch that chooses where host arrays are transformed."""

import functools
import os
import re
from pathlib import Path

from . import _driver, _native
from ._warn import warn

HOST = -2  # in place of a CUDA ordinal; kHost in native/description.hpp
_ENVIRONMENT_VARIABLE = "HEALFFT_DEVICE"
_NAME = re.compile(r"auto|cpu|cuda(:[0-9]{1,4})?")
_NVIDIA = "0x10de"
_DISPLAY_CONTROLLER = "0x03"
_chosen: str | None = None
_has_taken_cpu = False


@functools.cache
def why_unavailable(backend: str) -> str | None:
    try:
        _native.require_backend(backend == "cuda")
    except _native.BackendUnavailableError as error:
        return str(error)
    return None


os.register_at_fork(after_in_child=why_unavailable.cache_clear)  # CUDA does not survive a fork.


def backend_available(backend: str) -> bool:
    """Whether plans can be made on "cpu" or on "cuda"."""
    if backend not in ("cpu", "cuda"):
        raise ValueError(f"backend = {backend!r} is neither 'cpu' nor 'cuda'")
    return why_unavailable(backend) is None


def has_nvidia_gpu(root: Path = Path("/")) -> bool:
    """Without starting CUDA. The PCI bus shows a GPU that has no driver, but containers and WSL may hide the bus."""
    if any(root.glob("dev/nvidia[0-9]*")) or any(root.glob("usr/lib/wsl/lib/libcuda.so*")):
        return True
    try:
        return any(
            vendor.read_text().startswith(_NVIDIA)
            and vendor.with_name("class").read_text().startswith(_DISPLAY_CONTROLLER)
            for vendor in root.glob("sys/bus/pci/devices/*/vendor")
        )
    except OSError:
        return False


def _automatic_backend() -> str:
    global _has_taken_cpu
    reason = why_unavailable("cuda")
    if reason is None:
        return "cuda"
    if why_unavailable("cpu"):
        raise _native.BackendUnavailableError(f"{reason}; and {why_unavailable('cpu')}")
    if not _has_taken_cpu:
        _has_taken_cpu = True
        if has_nvidia_gpu():
            warn(
                f"healfft runs on the CPU, though this machine has an NVIDIA GPU: {reason}. "
                f"See python -m healfft --info, or set {_ENVIRONMENT_VARIABLE}=cpu if the CPU is what you want."
            )
    return "cpu"


def _parse(source: str, name: str) -> int:
    if not _NAME.fullmatch(name):
        raise ValueError(f"{source} = {name!r} is not 'auto', 'cpu', 'cuda' or 'cuda:N'")
    if name == "auto":
        name = _automatic_backend()
    _native.require_backend(name != "cpu")
    if name == "cpu":
        return HOST
    return _driver.current_device() if name == "cuda" else int(name.removeprefix("cuda:"))


def resolve(device: str | None) -> int:
    """A CUDA ordinal, or HOST."""
    if device is not None:
        return _parse("device", str(device))
    if _chosen is not None:
        return _parse("device", _chosen)
    return _parse(_ENVIRONMENT_VARIABLE, os.environ.get(_ENVIRONMENT_VARIABLE) or "auto")


def device_name(ordinal: int) -> str:
    return "cpu" if ordinal == HOST else f"cuda:{ordinal}"


def default_device() -> str:
    """Where a plan goes when nothing names a device: "cpu" or "cuda:N"."""
    return device_name(resolve(None))


def set_default_device(device: str | None) -> None:
    """Chooses "cpu", "cuda", "cuda:N" or "auto" for the process. None goes back to $HEALFFT_DEVICE, or "auto"."""
    global _chosen
    if device is not None:
        resolve(device)
    _chosen = None if device is None else str(device)
