"""Threads, forks, signals and exits, each in a process of its own."""

import os
import subprocess
import sys

import pytest


def run(script, device):
    environment = {**os.environ, "HEALFFT_DEVICE": "cpu" if device == "cpu" else "auto", "OMP_NUM_THREADS": "3"}
    preamble = "import numpy as np, healfft, healfft.healpy as hp\nmaps = np.random.default_rng(1).normal(size=12288)\n"
    done = subprocess.run(
        [sys.executable, "-c", preamble + script], env=environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_forked_pool_transforms_on_the_cpu(device):
    script = """
import multiprocessing
hp.gauss_beam(0.1, 4000)
expected, plan = hp.anafast(maps), healfft.Plan(32, device="cpu")
alm = plan.forward(maps)
def work(_):
    same = np.allclose(hp.anafast(maps), expected, rtol=1e-11, atol=0) and np.array_equal(plan.forward(maps), alm)
    return healfft.default_device(), same
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(healfft.default_device(), set(pool.map(work, range(4))) == {("cpu", True)})
print(np.array_equal(hp.anafast(maps), expected))
"""
    assert run(script, device) == ["cpu" if device == "cpu" else "cuda:0", "True", "True"]


def test_threads_rest_after_a_call(device, monkeypatch):
    """OpenMP's would spin for milliseconds, on the cores that the next library's threads need."""
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    script = """
import time
plan, large = healfft.Plan(256, 8, threads=2), np.ones(12 * 256**2)
def work_while_asleep():
    plan.forward(large)
    time.sleep(0.001)
    before = time.process_time()
    time.sleep(0.03)
    return time.process_time() - before
print(np.median([work_while_asleep() for _ in range(15)]))
"""
    assert float(*run(script, device)) < 5e-4


@pytest.mark.parametrize("binding", ["false", "true"])
def test_callers_share_the_threads_and_get_the_same_bits(binding, monkeypatch):
    monkeypatch.setenv("OMP_PROC_BIND", binding)
    script = f"""
import os
from concurrent.futures import ThreadPoolExecutor
expected, plan = healfft.Plan(32, threads=1).forward(maps), healfft.Plan(32)
before = set(os.listdir("/proc/self/task"))
with ThreadPoolExecutor(4) as pool:
    print(all(np.array_equal(alm, expected) for alm in pool.map(plan.forward, [maps] * 40)))
    helpers = set(os.listdir("/proc/self/task")) - before
    print(any(os.sched_getaffinity(int(each)) == {os.sched_getaffinity(0)} for each in helpers))
"""
    assert run(script, "cpu") == ["True", "True"]


def test_data_loader_workers_transform(device):
    script = """
import torch, healfft.torch
expected = healfft.forward(maps, 32)
healfft.torch.forward(torch.tensor(maps), 32)
def both(_):
    return torch.tensor(healfft.forward(maps, 32)), healfft.torch.forward(torch.tensor(maps), 32)
loader = torch.utils.data.DataLoader(range(2), num_workers=2, collate_fn=both, multiprocessing_context="fork")
print(*(np.allclose(alm.numpy(), expected, rtol=0, atol=1e-13) for pair in loader for alm in pair))
"""
    assert run(script, device) == ["True"] * 4


@pytest.mark.gpu
@pytest.mark.parametrize("starter", ["plan = healfft.Plan(32)", "import torch; torch.ones(1).cuda(); plan = None"])
def test_cuda_in_a_forked_child_names_the_cause(starter):
    script = f"""
import os, sys
{starter}
if os.fork() == 0:
    for old in (plan, None):
        try:
            (old or healfft.Plan(32, device="cuda")).forward(maps)
        except healfft.BackendUnavailableError as error:
            print("forked" in str(error))
    del plan
    print(healfft.Plan(1).device, flush=True)
    os._exit(0)
print(os.wait()[1], healfft.Plan(1).device)
"""
    assert run(script, "cuda") == ["True", "True", "cpu", "0", "cuda:0"]


# The problem is so ill-conditioned, and the batch so long, that the solver would run for hours.
ENDLESS_SOLVE = """
plan, mask = healfft.Plan(32), np.arange(12288) < 6000
def solve():
    plan.solve(np.tile(maps, (500, 1)), pixel_factors=mask, tolerance=0, max_iterations=10**9)
"""


@pytest.mark.parametrize("call", ["plan.forward(maps)", "healfft.Plan(64)", "solve()"])
def test_exit_is_clean_while_daemon_threads_are_in_calls(device, call):
    script = f"""
import threading, time
def work():
    while True:
        {call}
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
class Lingering:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)  # Calls end while the interpreter is shutting down.
lingering = Lingering()
print("done")
"""
    assert run(ENDLESS_SOLVE + script, device) == ["done"]


def test_exit_is_silent_for_objects_that_outlive_the_modules(device):
    script = """
import os, sys
from healfft._arrays.library import LibrarySpace
os.dup2(1, 2)
plan, coupling = healfft.Plan(4), healfft.CouplingPlan([healfft.CouplingForm()], 4, 4)
sys.kept = [*sys.modules.values()]
os.kept = plan, coupling, LibrarySpace(plan.handle).empty((1,), maps.dtype)
del plan, coupling
"""
    assert run(script, device) == []


def test_ctrl_c_stops_a_solve(device):
    script = """
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.7, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    solve()
except KeyboardInterrupt:
    print(plan.solve(plan.inverse(np.ones(4656)), max_iterations=3).iterations)
"""
    assert run(ENDLESS_SOLVE + script, device) == ["3"]
