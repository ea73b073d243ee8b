import healpy
import numpy as np
import pytest
from derivative_cases import random_covariance, spectra_by_pairs
from support import assert_close, gpu_library, random_alm

import healfft
import healfft.healpy as hp


@pytest.mark.parametrize("rank", [2, 7])
def test_draws_have_their_covariance(device, rng, rank):
    covariance = random_covariance(rng, 5, 0, rank) * np.ones(201)
    alm = healfft.draw_fields(covariance, seed=3, count=4)
    measured = np.average(healfft.cross_spectra(alm, 200).mean(0), -1, weights=2 * np.arange(201) + 1)
    variances = np.diag(covariance[..., 0])
    sigma = np.sqrt((np.outer(variances, variances) + covariance[..., 0] ** 2) / (4 * 201**2))
    assert (abs(measured - covariance[..., 0]) < 4.5 * sigma).all()
    assert np.linalg.matrix_rank(alm[0], 1e-9) == min(rank, 5)


def test_a_draw_depends_only_on_its_numbers(device, rng):
    covariances = random_covariance(rng, 4, 9, batch=(2, 2))
    alm = healfft.draw_fields(covariances, seed=2**64 - 1)
    assert_close(healfft.draw_fields(covariances[1, 1, :2, :2], seed=2**64 - 1, first_item=3), alm[1, 1, :2], 1e-15)
    cut = healfft.draw_fields(covariances[0, 0].astype(">f4"), 5, 3, seed=2**64 - 1, alm_layout="dense")
    assert (cut.dtype, cut.shape) == (np.complex64, (4, 6, 4))
    assert_close(cut[:, :, 0], alm[0, 0, :, :6], 1e-5)
    assert_close(healfft.Plan(lmax=9, transform="none").synalm(covariances[0, 0, 0, 0], seed=2**64 - 1), alm[0, 0, 0])


def test_spectra_are_those_of_each_pair(through_library_memory, rng):
    alm, other = random_alm(rng, 9, axes=(2, 6)), random_alm(rng, 9, axes=(6,))
    assert_close(healfft.cross_spectra(alm, 9), spectra_by_pairs(alm, alm, 9))
    assert_close(healfft.cross_spectra(alm[:, ::-1], 9, other=other), spectra_by_pairs(alm[:, ::-1], other, 9))
    assert_close(hp.alm2cl(alm[0], other), healpy.alm2cl(alm[0], other))
    assert_close(hp.alm2cl(list(other)), healpy.alm2cl(list(other)))
    maps = rng.normal(size=(5, 48))
    assert_close(hp.anafast(maps, pol=False), healpy.anafast(maps, pol=False))


def test_healpys_draws_are_these_and_clip_what_is_no_covariance(through_library_memory, rng):
    covariance, rows = random_covariance(rng, 4, 6), np.triu_indices(4)
    covariance[1, 1, 3] = 0
    np.random.seed(1)  # noqa: NPY002
    seed = np.random.RandomState(1).randint(2**63, dtype=np.uint64)
    with pytest.warns(RuntimeWarning, match="l = 3"):
        alm = hp.synalm(covariance[rows])
    expected, is_bad = healfft.draw_fields(covariance, seed=seed, check=False), healfft.alm_labels(6).l == 3
    assert_close(alm[:, ~is_bad], expected[:, ~is_bad])
    assert np.isnan(expected[:, is_bad]).all()
    assert np.isfinite(alm).all()


@pytest.mark.gpu
def test_thirty_fields_stay_on_the_gpu(rng):
    cupy, covariance = gpu_library("cupy", lambda module: module.is_available()), random_covariance(rng, 30, 512)
    alm = healfft.draw_fields(cupy.asarray(covariance), seed=1)
    healfft.set_default_device("cpu")
    try:
        assert_close(alm.get(), healfft.draw_fields(covariance, seed=1))
    finally:
        healfft.set_default_device(None)
    assert_close(healfft.cross_spectra(alm, 512).get(), spectra_by_pairs(alm.get(), alm.get(), 512))
    assert_close(hp.alm2cl(alm[:4]).get(), healpy.alm2cl(alm[:4].get()))


def test_misuse_names_its_cause(device, rng):
    good, alm = random_covariance(rng, 3, 5), random_alm(rng, 5, axes=(3,))
    bad = np.stack([good, good])
    bad[1, 2, 0, 4] += 1
    for error, message, call in [
        (ValueError, "symmetric and positive semi-definite at l = 4", lambda: healfft.draw_fields(bad, seed=1)),
        (ValueError, "needs one covariance", lambda: healfft.draw_fields(bad, seed=1, count=2)),
        (ValueError, r"covariance has shape \(2, 3, 6\)", lambda: healfft.draw_fields(good[1:], seed=1)),
        (ValueError, "needs at least 7", lambda: healfft.draw_fields(good, 6, seed=1)),
        (TypeError, "covariance is complex", lambda: healfft.draw_fields(good + 0j, seed=1)),
        (ValueError, "seed = -1", lambda: healfft.draw_fields(good, seed=-1)),
        (ValueError, "as scalar fields", lambda: healfft.cross_spectra(alm, 5, field="tqu")),
        (ValueError, r"must be \(\.\.\., fields, 15\)", lambda: healfft.cross_spectra(alm, 4)),
        (ValueError, "number of fields = 0", lambda: healfft.cross_spectra(alm[:0], 5)),
        (ValueError, "one set of fields", lambda: healfft.cross_spectra(alm, 5, other=alm[1:])),
    ]:
        with pytest.raises(error, match=message):
            call()
