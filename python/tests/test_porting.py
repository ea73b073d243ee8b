"""Runs the code of docs/porting.md against the packages that it stands for."""

import importlib.util
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from support import assert_close, normal, random_alm

import healfft
from healfft import Grid

PAGE = (Path(__file__).parents[2] / "docs" / "porting.md").read_text()

pytestmark = pytest.mark.usefixtures("device")


def recipe(heading, *arguments):
    """The result of the one function in that section."""
    opening, *sections = PAGE.split("\n## ")
    (section,) = (each for each in sections if each.startswith(f"{heading}\n"))
    code, names = "\n".join(re.findall(r"```python\n(.*?)```", opening + section, re.DOTALL)), {}
    exec(code, names)
    return names[re.search(r"^def (\w+)", code, re.MULTILINE)[1]](*arguments)


@pytest.mark.parametrize("sizes", [(18, 36, 18, 19), (12, 12, 10, 7)], ids=["as_in_ace", "nyquist"])
def test_torch_harmonics(rng, sizes):
    th, torch = pytest.importorskip("torch_harmonics"), pytest.importorskip("torch")
    forward, inverse = th.RealSHT(*sizes, "equiangular"), th.InverseRealSHT(*sizes, "equiangular")
    analysis, synthesis = recipe("torch-harmonics", *sizes[:2], forward.lmax, forward.mmax)
    maps = torch.tensor(normal(rng, sizes[:2]))
    alm = forward(maps)
    assert_close(analysis(maps), alm[:, : forward.lmax])
    assert_close(synthesis(alm[:, : forward.lmax]), inverse(alm))

    vector, grid = normal(rng, (2, 9, 18)), Grid.gauss_lobatto(9, 18)
    spheroidal, toroidal = th.RealVectorSHT(9, 18, 8, 8, "lobatto")(torch.tensor(vector)).numpy()
    l = healfft.alm_labels(7, alm_layout="dense").l
    sources = healfft.forward(np.stack([vector[1], -vector[0]]), grid, 7, field="wind", alm_layout="dense")
    assert_close(sources, [-l * (l + 1) * spheroidal, l * (l + 1) * toroidal], 1e-7)  # It rounds a factor to a float.


@pytest.mark.parametrize("lengths", [Grid.octahedral(192).nphi, [12] * 10], ids=["o96", "regular"])
def test_anemoi(rng, lengths):
    torch = pytest.importorskip("torch")
    if not (package := importlib.util.find_spec("anemoi")):
        pytest.skip("needs anemoi-models")
    # This file needs none of that package's many dependencies.
    theirs = runpy.run_path(f"{package.submodule_search_locations[0]}/models/layers/spectral_helpers.py")
    arguments = list(map(int, lengths)), min(len(lengths), max(lengths) // 2 + 1) - 1
    analysis, synthesis = recipe("anemoi", *arguments)
    maps, alm = normal(rng, (2, sum(lengths))), normal(rng, (2, arguments[1] + 1, arguments[1] + 1), True)
    assert_close(analysis(maps), theirs["SphericalHarmonicTransform"](*arguments)(torch.tensor(maps)), 1e-11)
    assert_close(synthesis(alm), theirs["InverseSphericalHarmonicTransform"](*arguments)(torch.tensor(alm)), 1e-11)


@pytest.mark.parametrize("truncation", [47, 31, 23], ids=["linear", "quadratic", "cubic"])
def test_ectrans(rng, truncation):
    ectrans = pytest.importorskip("ectrans4py")
    lengths = np.array(Grid.octahedral(48).nphi)
    pixels, count, knmeng = ectrans.trans_inq4py(48, truncation, 48, lengths, 10)
    analysis, synthesis, derivatives = recipe("ecTrans", lengths, knmeng, truncation)
    maps, reals = normal(rng, pixels), random_alm(rng, truncation).view(float)
    assert_close(
        analysis(maps), ectrans.gp2sp_gauss4py(2 * count, 48, truncation, 10, 48, lengths, pixels, False, maps)
    )
    values, north, east = ectrans.sp2gp_gauss4py(48, truncation, 10, pixels, 48, lengths, 2 * count, True, False, reals)
    assert_close(synthesis(reals), values)
    assert_close(derivatives(reals), [east, north])


def test_shtns(rng):
    shtns = pytest.importorskip("shtns")

    def theirs(norm=shtns.sht_orthonormal, grid=shtns.sht_quick_init):
        made = shtns.sht(15, 12, 1, norm)
        made.set_grid(36, 40, grid | shtns.SHT_PHI_CONTIGUOUS, 0)
        return made

    analysis, synthesis, vector_analysis, vector_synthesis = recipe("SHTns", 36, 40, 15, 12)
    sht, maps, alm = theirs(), normal(rng, (2, 36, 40)), random_alm(rng, 15, 12, (2,))
    assert_close(analysis(maps[0]), sht.analys(maps[0]))
    assert_close(synthesis(alm[0]), sht.synth(alm[0]))
    assert_close(vector_analysis(*maps), sht.analys(*maps))
    assert_close(vector_synthesis(*alm), sht.synth(*alm))
    for grid, kind in ((shtns.sht_reg_fast, "F1"), (shtns.sht_reg_poles, "CC")):
        assert_close(healfft.inverse(alm[0], Grid.equiangular(kind, 36, 40), 15, 12), theirs(grid=grid).synth(alm[0]))
    for norm, factors in (
        (shtns.sht_fourpi, np.sqrt(4 * np.pi)),
        (shtns.sht_schmidt, np.sqrt(4 * np.pi / (2 * sht.l + 1))),
        (shtns.SHT_NO_CS_PHASE, (-1.0) ** sht.m),
    ):
        assert_close(synthesis(alm[0] * factors), theirs(norm).synth(alm[0]))


def test_cuhpx(rng):
    """cuHPX needs a GPU to install. Its dense coefficients are healpy's."""
    healpy, torch = pytest.importorskip("healpy"), pytest.importorskip("torch")
    analysis, synthesis = recipe("cuHPX", 16, 9, 7)
    alm, dense = random_alm(rng, 8, 6), np.zeros((9, 7), complex)
    labels = healfft.alm_labels(8, 6)
    dense[labels.l, labels.m] = alm
    maps = healpy.alm2map(alm, 16, 8, 6)
    assert_close(synthesis(torch.tensor(dense)), maps)
    assert_close(analysis(torch.tensor(maps)), dense, 1e-5)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_s2fft(rng):
    s2fft, torch = pytest.importorskip("s2fft"), pytest.importorskip("torch")
    analysis, synthesis = recipe("s2fft", 8, 0, 4)
    maps, options = normal(rng, 192, True), {"nside": 4, "sampling": "healpix", "method": "numpy"}
    flm = s2fft.forward(maps, 8, iter=0, **options)
    assert_close(analysis(torch.tensor(maps)), flm)
    assert_close(synthesis(torch.tensor(flm)), s2fft.inverse(flm, 8, **options))
