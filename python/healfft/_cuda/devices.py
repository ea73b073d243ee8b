"""Device names, and the switch that chooses where host arrays are transformed."""

import functools
import os
import re
from pathlib import Path

from .. import _native
from .._constants import CUDA_CURRENT_DEVICE, CUDA_DEVICE_COUNT
from .._warn import warn

HOST = -2  # in place of a CUDA ordinal; kHost in native/description.hpp
_ENVIRONMENT_VARIABLE = "HEALFFT_DEVICE"
_NAME = re.compile(r"auto|cpu|cuda(:[0-9]{1,4})?")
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
    """Tells whether plans can be made on the CPU, or on a GPU.

    `python -m healfft --info` shows why a back end is unavailable.

    Args:
        backend: `"cpu"` or `"cuda"`.

    Returns:
        `False` if healfft was built without that back end, and otherwise `True` for the CPU. For `"cuda"` it also needs
        a driver, a GPU and cuFFT, in a process that was not forked after CUDA had started.
    """
    if backend not in ("cpu", "cuda"):
        raise ValueError(f"backend = {backend!r} is neither 'cpu' nor 'cuda'")
    return why_unavailable(backend) is None


def has_nvidia_gpu() -> bool:
    """Even if this build has no CUDA back end to ask."""
    return any(Path("/dev").glob("nvidia[0-9]*"))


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


def _parse(source: str, name: str, turn: int | None) -> int:
    if not _NAME.fullmatch(name):
        raise ValueError(f"{source} = {name!r} is not 'auto', 'cpu', 'cuda' or 'cuda:N'")
    if name == "auto":
        name = _automatic_backend()
    _native.require_backend(name != "cpu")
    if name == "cpu":
        return HOST
    if name != "cuda":
        return int(name.removeprefix("cuda:"))
    return _native.cuda_query(CUDA_CURRENT_DEVICE) if turn is None else turn % _native.cuda_query(CUDA_DEVICE_COUNT)


def resolve(device: str | None, turn: int | None = None) -> int:
    """A CUDA ordinal, or HOST. A name without one gives the current GPU, or with `turn` each GPU in turn."""
    if device is not None:
        return _parse("device", str(device), turn)
    if _chosen is not None:
        return _parse("device", _chosen, turn)
    return _parse(_ENVIRONMENT_VARIABLE, os.environ.get(_ENVIRONMENT_VARIABLE) or "auto", turn)


def device_for(holder: int, device: str | None = None) -> int:
    """The named one, or else the GPU that holds a call's input, or else the default."""
    return resolve(device) if device is not None or holder == HOST else holder


def device_name(ordinal: int) -> str:
    return "cpu" if ordinal == HOST else f"cuda:{ordinal}"


def default_device() -> str:
    """Returns the device that is used when neither an argument nor an input on a GPU chooses one.

    The choice is that of :func:`~healfft.set_default_device`, or else the environment variable `HEALFFT_DEVICE`, or
    else `"auto"`.

    Returns:
        ``"cpu"`` or ``"cuda:N"``.
    """
    return device_name(resolve(None))


def set_default_device(device: str | None) -> None:
    """Chooses the default device for the whole process.

    It applies to plans that are given no `device`, and to functions whose input is in host memory. :mod:`healfft.jax`
    and :mod:`healfft.torch` ignore it, and always run where their input is.

    Args:
        device: `"cpu"`, `"cuda"` for the GPU that is current at each call, `"cuda:N"` or `"auto"`. `"auto"` takes a GPU
            if one can be used, and otherwise the CPU. It warns once if the machine has an NVIDIA GPU that cannot be
            used. `None` goes back to the environment variable `HEALFFT_DEVICE`, or to `"auto"` if that is not set.

    Raises:
        healfft.BackendUnavailableError: That kind of device cannot be used.
    """
    global _chosen
    if device is not None:
        resolve(device)
    _chosen = None if device is None else str(device)
