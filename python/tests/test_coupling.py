"""CouplingPlan, apodize, and ducc0's coupling matrices."""

import numpy as np
import pytest
from support import assert_close, gpu_library

import healfft
from healfft import CouplingForm, CouplingPlan
from healfft.ducc.misc import experimental

FORMS = [CouplingForm(), CouplingForm(0, 2), CouplingForm(2, 2, "even"), CouplingForm(2, 2, "odd")]


@pytest.fixture
def ducc():
    return pytest.importorskip("ducc0").misc.experimental


def mask_spectra(rng, *shape):
    return rng.chisquare(3, shape) / (1 + np.arange(shape[-1])) ** 3


def test_every_element_agrees_with_ducc(device, rng, ducc):
    spectrum = mask_spectra(rng, 1201)
    expected = ducc.coupling_matrix_rect(np.tile(spectrum, (3, 1)), (0, 1, 4), np.empty((4, 601, 551)))
    actual = CouplingPlan(FORMS, 600, 1200, column_lmax=550).compute(spectrum)
    assert (abs(actual - expected) <= 1e-11 * expected[0]).all()


def test_a_batch_is_scaled_and_binned(device, rng):
    forms, spectra = [FORMS[2], FORMS[1]._replace(spectrum=1)], mask_spectra(rng, 3, 2, 50)
    rows, columns = rng.normal(size=(2, 2, 41))
    whole = np.array([[CouplingPlan(FORMS, 40, 49).compute(item[i])[2 - i] for i in (0, 1)] for item in spectra])
    expected = np.add.reduceat((rows[:, :, None] * whole * columns[:, None])[..., :30, :], [2, 7], axis=-2)
    plan = CouplingPlan(forms, 40, 49, spectrum_count=2, row_edges=(2, 7, 30), dtype="float32")
    actual = plan.compute(np.asfortranarray(spectra, ">f8"), row_factors=rows.tolist(), column_factors=columns)
    assert actual.dtype == np.float32
    assert plan.device.startswith(device)
    assert_close(actual, expected, 1e-7)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_gpu_arrays_stay_on_the_gpu(rng, library):
    module = gpu_library(library, lambda module: module.cuda.is_available())
    move = module.asarray if library == "cupy" else lambda array: module.asarray(array, device="cuda")
    spectrum, mask = mask_spectra(rng, 90), rng.uniform(-0.02, 1, 3072)
    matrices = CouplingPlan(FORMS, 70, 89, device="cuda").compute(move(spectrum), row_factors=np.full((4, 71), 2))
    tapered = healfft.apodize(move(mask), 0.2)
    assert type(matrices) is type(tapered) is type(move(mask))
    assert_close(np.array(matrices.tolist()), 2 * CouplingPlan(FORMS, 70, 89).compute(spectrum))
    assert_close(np.array(tapered.tolist()), healfft.apodize(mask, 0.2))
    filled = experimental.coupling_matrix_rect(move(spectrum[None]), [4], move(np.empty((2, 71, 71))))
    assert_close(2 * np.array(filled.tolist()), np.array(matrices[2:].tolist()))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: CouplingPlan([CouplingForm(4, 0)], 9, 9), RuntimeError, "spin1 = 4"),
        (lambda: CouplingPlan([CouplingForm(parity="all")], 9, 9), ValueError, "parity"),
        (lambda: CouplingPlan([(0, 0)], 9, 9), TypeError, "CouplingForm"),
        (lambda: CouplingPlan([], 9, 9), ValueError, "form_count"),
        (lambda: CouplingPlan(FORMS, 32769, 9), ValueError, "32768"),
        (lambda: CouplingPlan(FORMS, 9, 9, row_edges=[0.0, 2.5]), ValueError, "row_edges"),
        (lambda: CouplingPlan(FORMS, 9, 9, column_edges=[0, 11]), ValueError, "column_edges"),
        (lambda: CouplingPlan(FORMS, 9, 9).compute(np.ones(11)), ValueError, "spectra has shape"),
        (lambda: CouplingPlan(FORMS, 9, 9).compute(np.ones(10), row_factors=np.ones(10)), ValueError, "row_factors"),
        (lambda: healfft.apodize(np.ones(13), 0.1), ValueError, "13 pixels"),
        (lambda: healfft.apodize(np.ones(12), 5), ValueError, "radius"),
        (lambda: healfft.apodize(np.ones(12), 0.1, "smooth"), ValueError, "taper"),
    ],
)
def test_bad_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_apodize_tapers_by_the_distance_to_the_nearest_zero(device, rng):
    healpy = pytest.importorskip("healpy")
    masks = rng.random((2, 768)) > 0.02
    vectors = np.array(healpy.pix2vec(8, np.arange(768), nest=True))
    versines = np.array([(1 - vectors.T @ vectors[:, ~mask]).min(1) for mask in masks])
    x = np.sqrt(np.clip(versines / (1 - np.cos(0.4)), 0, 1)) * masks
    assert_close(healfft.apodize(masks, 0.4, ordering="nested"), x - np.sin(2 * np.pi * x) / (2 * np.pi))
    single = healfft.apodize(masks.astype(">f4"), 0.4, "c2", ordering="nested")
    assert single.dtype == np.float32
    assert_close(single, (1 - np.cos(np.pi * x)) / 2, 1e-7)


@pytest.mark.parametrize("name", ["coupling_matrix_rect", "coupling_matrix_rect_new"])
@pytest.mark.parametrize(
    ("shape", "degrees", "dtype"), [((40, 70), 200, "f8"), ((70, 40), 25, "f4"), ((2, 1), 1, "f8")]
)
def test_the_ducc_adapter_fills_res_as_ducc_does(device, rng, ducc, name, shape, degrees, dtype):
    spec, optype = mask_spectra(rng, 5, degrees), [3, 4, 0, 2, 1]
    expected = getattr(ducc, name)(spec, optype, np.zeros((6, *shape), dtype))
    for res in (np.full((6, *shape), np.nan, dtype), np.full((*shape, 6), np.nan, dtype).transpose(2, 0, 1)):
        assert getattr(experimental, name)(np.asfortranarray(spec), optype, res, nthreads=2) is res
        assert_close(res, expected, 1e-13 if dtype == "f8" else 1e-6)


def test_install_serves_exact_matrices_and_passes_on_approximations(rng, ducc):
    spec, toeplitz = mask_spectra(rng, 1, 90), {"l_exact": 10, "l_toeplitz": 20, "dl_band": 5}
    expected = [ducc.coupling_matrix_rect(spec, [4], np.zeros((2, 50, 50)), **options) for options in ({}, toeplitz)]
    with healfft.install(all_sizes=True) as installation:
        assert_close(ducc.coupling_matrix_rect_new(spec, [4], np.zeros((2, 50, 50))), expected[0], 1e-13)
        assert (ducc.coupling_matrix_rect(spec, [4], np.zeros((2, 50, 50)), **toeplitz) == expected[1]).all()
    assert list(installation.calls) == ["ducc0.misc.experimental.coupling_matrix_rect_new"]
    assert "Toeplitz" in str(installation.passed_on["ducc0.misc.experimental.coupling_matrix_rect"])
