"""PseudoCl against the same method in healpy, ducc0 and NumPy, and against simulations."""

import itertools

import numpy as np
import pytest
from support import assert_close, gpu_library

import healfft
from healfft import PseudoCl
from healfft._arrays.library import LibrarySpace
from healfft._ops import masked_fields

healpy = pytest.importorskip("healpy")

NSIDE, LMAX, EDGES = 8, 23, [2, 6, 11, 15, 22]
L = np.arange(LMAX + 1)


def footprint(nside, tilt=0.6):
    x, y, z = healpy.pix2vec(nside, np.arange(12 * nside**2))
    return np.clip(4 * abs(z + tilt * x) - 0.6, 0, 1) * (1 + 0.2 * y)


def sky(rng, spin, *batch):
    return rng.normal(size=(*batch, *(2,) * bool(spin), 12 * NSIDE**2))


def coefficients(maps, mask):
    if maps.ndim == 1:
        return [healpy.map2alm(maps * mask, LMAX, iter=3)]
    return healpy.map2alm([0 * mask, *(maps * mask)], LMAX, iter=3)[1:]


def dense_matrix(masks, spins):
    """[spectrum, l1, spectrum, l2]"""
    spectrum = healpy.anafast(*masks, lmax=LMAX, iter=3)
    ducc = pytest.importorskip("ducc0").misc.experimental
    scalar, mixed, even, odd = ducc.coupling_matrix_rect(np.tile(spectrum, (3, 1)), (0, 1, 4), np.zeros((4, 24, 24)))
    if all(spins):
        matrix = np.kron(np.eye(4), even) + np.kron(np.diag([1, -1, -1, 1])[::-1], odd)
    else:
        matrix = np.kron(np.eye(2), mixed) if any(spins) else scalar
    return matrix.reshape(-1, 24, len(matrix) // 24, 24) * (2 * L + 1)


@pytest.mark.parametrize("spins", list(itertools.product([0, 2], repeat=2)))
def test_agrees_with_dense_matrices(device, rng, spins):
    masks, beams, scale = (footprint(NSIDE), footprint(NSIDE, -0.2)), rng.uniform(0.5, 1, (2, 30)), 1 + L**2
    maps, others = sky(rng, spins[0], 2), sky(rng, spins[1], 2)
    pseudo = np.array(
        [
            [healpy.alm2cl(a, b) for a in coefficients(first, masks[0]) for b in coefficients(second, masks[1])]
            for first, second in zip(maps, others, strict=True)
        ]
    )
    count, inside = pseudo.shape[1], np.array([(low <= L) & (high > L) for low, high in itertools.pairwise(EDGES)])
    matrix, binning = dense_matrix(masks, spins) * beams.prod(0)[:24], inside * scale / inside.sum(1)[:, None]
    binned = np.einsum("bl,iljm,cm->ibjc", binning, matrix, inside / scale).reshape(4 * count, -1)
    decoupling = np.linalg.inv(binned).reshape(count, 4, count, 4) @ binning
    noise, cl = rng.random((2, count, 24)) / 100

    estimator = PseudoCl(masks, EDGES, spins, beams=tuple(beams), l_factors=scale)
    expected = np.einsum("ibjl,njl->nib", decoupling, pseudo - noise)
    assert_close(estimator.pseudo_spectra(maps, others), pseudo)
    assert_close(estimator.bandpowers(maps, others, noise_bias=noise), expected)
    assert_close(estimator.decouple(pseudo[1], noise_bias=noise), expected[1])
    assert_close(estimator.windows(), np.tensordot(decoupling, matrix, 2))
    assert_close(estimator.couple(cl), np.tensordot(matrix, cl, 2))
    assert estimator.centres.tolist() == [3.5, 8, 12.5, 18]


def test_recovers_the_spectra_of_simulations_within_their_predicted_errors(device):
    nside, lmax, count, edges = 32, 79, 400, np.arange(8, 81, 12)
    l, mask = np.arange(lmax + 1), footprint(nside)
    shape, beam = (l >= 2) / (l + 30.0), np.exp(-((l / 120) ** 2))
    tt, ee, bb, te = np.outer([1, 0.5, 0.3, 0.4], shape)
    plan = healfft.Plan(nside, lmax, field="tqu", spin=2)
    alm = plan.synalm(np.array([tt, ee, bb, te, 0 * l, 0 * l]) * beam**2, seed=5, count=count)
    maps = plan.inverse(alm)
    maps = {0: maps[:, 0], 2: maps[:, 1:]}
    cl = {(0, 0): [tt], (0, 2): [te, 0 * l], (2, 0): [te, 0 * l], (2, 2): [ee, 0 * l, 0 * l, bb]}

    edges = np.r_[2, edges]
    pairs = [(0, 0), (0, 2), (2, 2)]
    estimators = {pair: PseudoCl(mask, edges, pair, beams=beam, lmax=lmax, iterations=0) for pair in pairs}
    errors = {}
    for (first, second), estimator in estimators.items():
        expected = np.tensordot(estimator.windows(), cl[first, second], 2)
        centres = np.array(cl[first, second])[:, estimator.centres.astype(int)]
        assert abs(expected - centres).max() < 0.03 * tt.max()
        errors[first, second] = estimator.bandpowers(maps[first], maps[second]) - expected

    def covariance(a, b):
        spectra = tuple(np.array(cl[pair]) * beam**2 for pair in itertools.product(a, b))
        return estimators[a].covariance(spectra, estimators[b])

    sigmas = {pair: np.sqrt(np.einsum("ibib->ib", covariance(pair, pair))) for pair in pairs}
    for pair in pairs:
        assert (abs(errors[pair].mean(0)) < 4 * sigmas[pair] / np.sqrt(count)).all()
        # The spectra are not smooth across the first bin, as the covariance assumes.
        assert abs(errors[pair].std(0) / sigmas[pair] - 1)[:, 1:].max() < 4 / np.sqrt(2 * count)
    for a, b in itertools.combinations_with_replacement(pairs, 2):
        measured = np.einsum("nib,njc->ibjc", errors[a], errors[b]) / count
        correlations = (measured - covariance(a, b)) / np.multiply.outer(sigmas[a], sigmas[b])
        if a == b == (2, 2):  # The approximation is known to miss the correlation of EE with BB at such low l.
            correlations[0, :, 3] = correlations[3, :, 0] = 0
        assert abs(correlations[:, 1:, :, 1:]).max() < 4 * np.sqrt(2 / count)


def test_the_full_sky_has_cosmic_variance(device):
    variance = PseudoCl(np.ones(3072), np.arange(17), lmax=15, mask_lmax=0).covariance(np.full(16, 3.0))
    assert_close(variance[0, :, 0], np.diag(2 * 9 / (2 * np.arange(16) + 1)))


def test_the_form_of_the_arrays_changes_nothing(device, rng, monkeypatch):
    mask, maps = footprint(NSIDE), sky(rng, 2, 2, 3)
    estimator = PseudoCl(mask, EDGES, 2)
    expected = estimator.bandpowers(maps, maps.copy())
    assert expected.shape == (2, 3, 4, 4)
    assert estimator.bandpowers(maps[:0]).shape == (0, 3, 4, 4)
    nested = healpy.nest2ring(NSIDE, np.arange(len(mask)))
    single = PseudoCl(mask[nested].tolist(), EDGES, 2, ordering="nested", dtype="float32")
    assert_close(single.bandpowers(maps[..., nested]), expected, 1e-5)
    mask[:] = 0
    monkeypatch.setattr(masked_fields, "_SLICE_BYTES", 4 * maps[0, 0].nbytes)
    assert_close(estimator.bandpowers(np.asfortranarray(maps, ">f8")), expected)


def test_host_arrays_through_library_memory(rng, monkeypatch):
    """The path of NumPy's arrays on a GPU, here on any back end."""
    masks, maps, cl = (footprint(NSIDE), footprint(NSIDE, 0)), (sky(rng, 0, 2), sky(rng, 2, 2)), np.ones((4, 24))

    def results():
        estimator = PseudoCl(masks, EDGES, (0, 2))
        return estimator.bandpowers(*maps), estimator.covariance((cl[0], cl[:2], cl[:2], cl))

    expected, space = results(), LibrarySpace(healfft.get_plan(lmax=0, transform="none").handle)
    monkeypatch.setattr(masked_fields.Analysis, "_space", lambda *_: space)
    for actual, wanted in zip(results(), expected, strict=True):
        assert_close(actual, wanted)


@pytest.mark.parametrize(
    "library", ["host torch", *(pytest.param(n, marks=pytest.mark.gpu) for n in ("cupy", "torch"))]
)
def test_results_are_of_the_library_of_the_maps(rng, library):
    if library == "host torch":
        move = pytest.importorskip("torch").asarray
    else:
        module = gpu_library(library, lambda module: module.cuda.is_available())
        move = module.asarray if library == "cupy" else lambda array: module.asarray(array, device="cuda")
    mask, maps, beam, cl = footprint(NSIDE), sky(rng, 2, 2), np.exp(-L / 20), np.ones((4, 24))
    on_host, moved = PseudoCl(mask, EDGES, 2, beams=beam), PseudoCl(move(mask), EDGES, 2, beams=move(beam))
    expected = on_host.bandpowers(maps, noise_bias=cl)
    for estimator in (on_host, moved):
        actual = estimator.bandpowers(move(maps), noise_bias=move(cl))
        assert type(actual) is type(move(maps))
        assert_close(np.array(actual.tolist()), expected)
    assert_close(moved.bandpowers(maps, noise_bias=cl), expected)
    assert_close(moved.covariance(move(cl), on_host), on_host.covariance(cl))


def test_a_singular_matrix_says_which_bins_to_widen(device):
    patch = healfft.apodize(healpy.pix2vec(32, np.arange(12288))[2] > 0.8, 0.3)
    with pytest.raises(ValueError, match=r"widen the bins \d+ to \d+ \(l = 4\d to [56]\d\)$"):
        PseudoCl(patch, [0, 20, *range(40, 64), 80, 96])
    steep = np.exp(-((np.arange(96) / 15) ** 2))
    assert np.isfinite(PseudoCl(patch, [0, 20, 40, 64, 80, 96], beams=steep).windows()).all()
    with pytest.raises(ValueError, match=r"the bins 0 \(l = 0 to 1\) measure nothing"):
        PseudoCl(patch, [0, 2, 50], 2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda mask: PseudoCl((mask, mask[:192]), EDGES), "one nside"),
        (lambda mask: PseudoCl(np.where(mask > 0, mask, healfft.UNSEEN), EDGES), "UNSEEN"),
        (lambda mask: PseudoCl(np.where(mask > 0, mask, np.nan), EDGES), "not finite"),
        (lambda mask: PseudoCl(mask, [2, 25]), "at most lmax"),
        (lambda mask: PseudoCl(mask, [4, 4, 9]), "ascend"),
        (lambda mask: PseudoCl(mask, EDGES, 1), "0 or 2"),
        (lambda mask: PseudoCl(mask, EDGES, beams=np.ones(23)), "beams"),
        (lambda mask: PseudoCl(mask, EDGES, l_factors=5.0 - L), "l_factors is not positive at l = 5"),
        (lambda mask: PseudoCl(mask, EDGES, (0, 2)).bandpowers(mask), "other_maps"),
        (lambda mask: PseudoCl(mask, EDGES, 2).bandpowers(mask), "maps has shape"),
        (lambda mask: PseudoCl(mask, EDGES).bandpowers(mask, [mask, mask]), "batch"),
        (lambda mask: PseudoCl(mask, EDGES).bandpowers(np.where(mask > 0, 1, np.nan)), "a map has"),
        (lambda mask: PseudoCl(mask, EDGES).bandpowers(np.where(mask > 0.5, 1, healfft.UNSEEN)), "a map has"),
        (lambda mask: PseudoCl(mask, EDGES, 2).decouple(np.ones((4, 24)), noise_bias=L), "noise_bias"),
        (lambda mask: PseudoCl(mask, EDGES, (0, 2)).covariance(L), "a1 b2"),
        (lambda mask: PseudoCl(mask, EDGES).covariance(L, PseudoCl(mask, EDGES, lmax=22)), "the same"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call(footprint(NSIDE))
