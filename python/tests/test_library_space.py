"""When a LibrarySpace waits for its device, which is what lets a CUDA pool give memory back."""

import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest

import healfft
from healfft import _native
from healfft._arrays.library import LibrarySpace

DOUBLE = np.dtype(float)


class Memory:
    address = 256

    def __init__(self, handle, size):
        weakref.finalize(self, handle.events.append, "free")


class Handle:
    """Records what it is asked to do."""

    device = 0

    def __init__(self, monkeypatch, error=None):
        self.events, self.error = [], error
        monkeypatch.setattr(_native, "Memory", Memory)
        monkeypatch.setattr(_native, "wait", lambda stream, handle: handle.wait(stream))

    def wait(self, stream):
        self.events.append(f"wait {stream}")
        if self.error:
            raise self.error


@pytest.mark.parametrize("in_cycle", [False, True])
def test_it_waits_once_after_the_last_free(monkeypatch, in_cycle):
    handle = Handle(monkeypatch)
    space = LibrarySpace(handle)
    arrays = [space.empty((2, 3), DOUBLE)[1], space.empty((4,), DOUBLE), space.empty((5,), DOUBLE)]
    arrays.pop()
    assert handle.events == ["free"]
    if in_cycle:
        arrays.append(arrays)
    del space, arrays
    gc.collect()
    assert handle.events == ["free", "free", "free", "wait 0"]


def test_a_refused_wait_is_quiet(monkeypatch):
    unraisable = []
    monkeypatch.setattr(sys, "unraisablehook", unraisable.append)
    handle = Handle(monkeypatch, healfft.BackendUnavailableError("forked"))
    LibrarySpace(handle).empty((1,), DOUBLE)
    assert (handle.events, unraisable) == (["free", "wait 0"], [])


def test_arrays_go_quietly_in_a_fork_and_at_exit(device):
    script = f"""
import os, numpy as np, healfft
from healfft._arrays.library import LibrarySpace
plan = healfft.Plan(1, device={device!r})
array = LibrarySpace(plan.handle).empty((9,), np.dtype(float))
if os.fork() == 0:
    del array
    os._exit(0)
print(os.wait()[1])
"""
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "0\n", "")
