import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(name, *arguments, size=("--nside", "16")):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *size, *arguments], text=True)


def test_a_healpy_script_gives_the_same_result_on_healfft(tmp_path, monkeypatch, capsys):
    arguments = [str(EXAMPLES / "healpy_script.py"), "--nside", "16", "--out", str(tmp_path / "sky.png")]
    command = [sys.executable, "-m", "healfft", "--report", "--all-sizes", *arguments]
    served = subprocess.run(command, capture_output=True, text=True, check=True)
    monkeypatch.setattr(sys, "argv", arguments)
    runpy.run_path(arguments[0])
    assert served.stdout.split(",")[0] == capsys.readouterr().out.split(",")[0]
    assert "healpy.smoothing" in served.stderr
    assert (tmp_path / "sky.png").read_bytes().startswith(b"\x89PNG")


def test_lensing_makes_the_b_modes_of_theory(tmp_path):
    output = run("lens_polarised_sky.py", "--out", tmp_path / "sky.png", size=("--lmax", "256"))
    assert 0.95 < float(re.search(r"prediction: (\S+)", output)[1]) < 1.05
    assert (tmp_path / "sky.png").read_bytes().startswith(b"\x89PNG")


def test_the_masked_sky_fits_its_model(tmp_path):
    output = run("measure_masked_sky.py", "--out", tmp_path / "cl.png", size=("--nside", "64"))
    chi_squared, bins = re.search(r"chi\^2 (\S+) for (\d+) bins", output).groups()
    assert 0.1 < float(chi_squared) / int(bins) < 3.3
    assert (tmp_path / "cl.png").read_bytes().startswith(b"\x89PNG")


def test_the_fit_finds_the_parameters_of_the_simulation(tmp_path):
    output = run("fit_simulation.py", "--out", tmp_path / "fit.png")
    found = [float(value) for value in re.search(r"step 5: \[(.*)\]", output)[1].split()]
    assert found == pytest.approx([-4, -2, 1], abs=0.3)  # from (-6, -1, 0), and as well as one sky allows
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_the_wiener_filter_beats_least_squares():
    output = run("wiener_filter.py")
    plain, wiener = (float(value) for value in re.findall(r"error (\S+)", output))
    assert wiener < 1 < plain
    assert output.endswith("converged: True\n")


def test_the_neural_operator_beats_any_linear_filter(tmp_path, monkeypatch, capsys):
    """In this process, since loading PyTorch takes longer than the training."""
    monkeypatch.setattr(sys, "argv", ["", "--nside", "4", "--steps", "100", "--out", str(tmp_path / "fit.png")])
    runpy.run_path(str(EXAMPLES / "train_neural_operator.py"))
    output, progress = capsys.readouterr()
    assert "100/100" in progress
    learnt, linear = (float(value) for value in re.findall(r"error ([\d.]+)", output))
    assert learnt < 0.7 * linear
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_gradient_descent_recovers_the_lensing_potential(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "--lmax", "32", "--steps", "40", "--out", str(tmp_path / "potential.png")])
    runpy.run_path(str(EXAMPLES / "recover_lensing_potential.py"))
    output, progress = capsys.readouterr()
    assert "40/40" in progress
    assert float(re.search(r"true potential: (\S+)", output)[1]) > 0.95
    assert (tmp_path / "potential.png").read_bytes().startswith(b"\x89PNG")
