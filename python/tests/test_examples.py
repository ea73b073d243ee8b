import re
import runpy
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(name, *arguments, size=("--nside", "16")):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *size, *arguments], text=True)


def test_smoothing_draws_a_picture(tmp_path):
    run("smooth_polarised_sky.py", "--out", tmp_path / "sky.png")
    assert (tmp_path / "sky.png").read_bytes().startswith(b"\x89PNG")


def test_lensing_makes_the_b_modes_of_theory(tmp_path):
    output = run("lens_polarised_sky.py", "--out", tmp_path / "sky.png", size=("--lmax", "256"))
    assert 0.95 < float(re.search(r"prediction: (\S+)", output)[1]) < 1.05
    assert (tmp_path / "sky.png").read_bytes().startswith(b"\x89PNG")


def test_the_masked_sky_fits_its_model(tmp_path):
    output = run("measure_masked_sky.py", "--out", tmp_path / "cl.png", size=("--nside", "64"))
    fits = re.findall(r"chi\^2 (\S+) for (\d+) bins", output)
    assert len(fits) == 3
    assert all(0.1 < float(chi_squared) / int(bins) < 3.3 for chi_squared, bins in fits)
    assert (tmp_path / "cl.png").read_bytes().startswith(b"\x89PNG")


def test_the_fit_converges():
    errors = [float(value) for value in re.findall(r"error (\S+)", run("fit_masked_sky.py"))]
    assert errors[-1] < 0.05 * errors[0]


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
