"""What a user learns of the installation: the warning of "auto", and python -m healfft --info."""

import subprocess
import sys
import warnings

import numpy as np
import pytest

import healfft
import healfft.healpy as hp
from healfft._cli.info import show_info
from healfft._cuda import devices


@pytest.fixture
def machine(monkeypatch):
    """Pretends that back ends are unavailable, for the given reasons, in a process that has not yet taken the CPU."""

    def pretend(has_gpu, **reasons):
        monkeypatch.delenv("HEALFFT_DEVICE", raising=False)
        monkeypatch.setattr(devices, "_has_taken_cpu", False)
        monkeypatch.setattr(devices, "has_nvidia_gpu", lambda: has_gpu)
        monkeypatch.setattr(devices, "why_unavailable", reasons.get)

    return pretend


def test_auto_warns_once_at_the_callers_line(machine):
    machine(has_gpu=True, cuda="the reason")
    with pytest.warns(RuntimeWarning, match="runs on the CPU.*the reason") as seen:
        hp.map2alm(np.ones(12))
        assert healfft.Plan(1).device == healfft.Plan(1, device="auto").device == "cpu"
    assert [warning.filename for warning in seen] == [__file__]


@pytest.mark.parametrize(("has_gpu", "variable"), [(False, "auto"), (True, "cpu")])
def test_the_cpu_is_taken_quietly_with_no_gpu_or_by_choice(machine, monkeypatch, has_gpu, variable):
    machine(has_gpu, cuda="the reason")
    monkeypatch.setenv("HEALFFT_DEVICE", variable)
    with warnings.catch_warnings(action="error"):
        assert healfft.Plan(1).device == "cpu"


def test_auto_with_no_back_end_gives_both_reasons(machine):
    machine(has_gpu=False, cuda="no driver", cpu="no FFTW")
    with pytest.raises(healfft.BackendUnavailableError, match=r"no driver.*no FFTW"):
        healfft.Plan(1)


@pytest.mark.gpu
def test_a_hidden_gpu_is_warned_of(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.delenv("HEALFFT_DEVICE", raising=False)
    script = "import healfft; healfft.Plan(1); healfft.Plan(2)"
    done = subprocess.run([sys.executable, "-W", "always", "-c", script], capture_output=True, text=True, check=True)
    assert done.stderr.count("has an NVIDIA GPU: backend = 0 (CUDA) has no usable driver or device") == 1


def test_info_shows_versions_and_checks_the_device(device, tmp_path):
    command = [sys.executable, "-m", "healfft", "--info", "--device", device]
    text = " ".join(subprocess.check_output(command, cwd=tmp_path, text=True).split())
    name = healfft.default_device()
    for expected in (f"healfft {healfft.__version__}", f"numpy {np.__version__}", f"default device {name}"):
        assert expected in text
    assert f"self-check {name} passed" in text
    assert ("CUDA back end available, with cuFFT 1" in text) == healfft.backend_available("cuda")
    assert device == "cpu" or (", sm_" in text and "driver for CUDA 1" in text)


@pytest.mark.parametrize(("method", "factor"), [("inverse", 1 + 1e-10), ("inverse_adjoint", np.nan)])
def test_a_wrong_transform_fails_the_self_check(monkeypatch, capsys, method, factor):
    right = getattr(healfft.Plan, method)
    monkeypatch.setattr(healfft.Plan, method, lambda plan, x: right(plan, x) * factor)
    assert not show_info()
    assert "cpu FAILED" in capsys.readouterr().out


def test_a_bad_default_device_fails_without_hiding_the_rest(monkeypatch, capsys):
    monkeypatch.setenv("HEALFFT_DEVICE", "tpu")
    assert not show_info()
    text = capsys.readouterr().out
    assert "FAILED: HEALFFT_DEVICE = 'tpu'" in text
    assert "cpu passed" in text
