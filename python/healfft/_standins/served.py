"""What install() and a function that it serves tell each other: that the call came through it, and where it ran."""

from contextvars import ContextVar

# The devices noted during the installed call that this thread is in.
noted_devices: ContextVar[set[str] | None] = ContextVar("noted_devices", default=None)


def is_installed_call() -> bool:
    """Whether the caller asked for healpy's function, and so may know nothing of healfft."""
    return noted_devices.get() is not None


def note_device(name: str) -> None:
    """Takes "cpu" or "cuda:N", on the thread that made the call. A call may note several."""
    devices = noted_devices.get()
    if devices is not None:
        devices.add(name)
