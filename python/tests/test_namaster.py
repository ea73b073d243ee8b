"""PseudoCl and install() against NaMaster: 2.7, 3.0.1 or its development branch."""

import itertools

import numpy as np
import pytest

import healfft

nmt = pytest.importorskip("pymaster")
healpy = pytest.importorskip("healpy")

NSIDE, LMAX = 16, 47
L, EDGES = np.arange(LMAX + 1), np.array([2, 7, 15, 22, 31, 40, 48])
X, Y, Z = healpy.pix2vec(NSIDE, np.arange(12 * NSIDE**2))
MASKS = [np.clip(4 * abs(Z + tilt * X) - 0.6, 0, 1) * (1 + 0.2 * Y) for tilt in (0.6, -0.2, 0.1, 0.9)]
IS_VERSION_2 = nmt.__version__.startswith("2")


def assert_agrees(actual, expected, tolerance=1e-9):
    assert np.shape(actual) == np.shape(expected)
    assert abs(actual - expected).max() <= tolerance * abs(expected).max()


def bins():
    return nmt.NmtBin.from_edges(EDGES[:-1], EDGES[1:], is_Dell=True)


def beam(index):
    return np.exp(-((L / (40 + 5 * index)) ** 2))


def sky(index, spin):
    return np.random.default_rng(index).normal(size=(2 if spin else 1, len(X)))


def field(index, spin, **options):
    return nmt.NmtField(MASKS[index], sky(index, spin), spin=spin, beam=beam(index), **options)


def spectra_of(fields):
    rng = np.random.default_rng(3)
    return [rng.random((a.nmaps * b.nmaps, LMAX + 1)) for a, b in itertools.product(fields[:2], fields[2:])]


def covariance_of(fields, workspace):
    pairs = [nmt.NmtWorkspace.from_fields(*pair, bins()) for pair in (fields[:2], fields[2:])]
    if IS_VERSION_2:
        return nmt.gaussian_covariance(workspace, *(each.spin for each in fields), *spectra_of(fields), *pairs)
    return workspace.gaussian_covariance(*spectra_of(fields), *pairs)


def estimator(first, spins):
    masks, beams = tuple(MASKS[first : first + 2]), (beam(first), beam(first + 1))
    return healfft.PseudoCl(masks, EDGES, tuple(spins), beams=beams, l_factors=L * (L + 1) / (2 * np.pi))


@pytest.mark.parametrize("spins", list(itertools.product([0, 2], repeat=2)))
def test_pseudo_cl_has_its_bandpowers_and_windows(device, spins):
    fields, ours = [field(*each) for each in enumerate(spins)], estimator(0, spins)
    workspace, pseudo = nmt.NmtWorkspace.from_fields(*fields, bins()), nmt.compute_coupled_cell(*fields)
    maps, noise = [sky(*each).squeeze() for each in enumerate(spins)], 0.1 * pseudo[:, ::-1]
    expected = workspace.decouple_cell(pseudo, cl_noise=noise)
    np.testing.assert_allclose(ours.bandpowers(*maps, noise_bias=noise), expected, rtol=1e-9)
    assert_agrees(ours.windows(), workspace.get_bandpower_windows())
    assert_agrees(ours.couple(noise), workspace.couple_cell(noise))


@pytest.mark.parametrize("spins", list(itertools.product([0, 2], repeat=4)))
def test_pseudo_cl_has_its_covariance(device, spins):
    fields = [field(*each) for each in enumerate(spins)]
    expected = covariance_of(fields, nmt.NmtCovarianceWorkspace.from_fields(*fields))
    actual = estimator(0, spins[:2]).covariance(tuple(spectra_of(fields)), estimator(2, spins[2:]))
    assert_agrees(actual.transpose(1, 0, 3, 2).reshape(expected.shape), expected)


def served(function, *arguments, **options):
    with healfft.install(all_sizes=True, keep=["healpy", "ducc0"]) as installation:
        result = function(*arguments, **options)
    assert installation.calls
    assert not installation.passed_on
    return result


ANISOTROPIC = {"mask_22": MASKS[3] + 0.5, "mask_12": 0.1 * X * MASKS[0] * MASKS[1]}
WORKSPACES = {
    **{f"spins {a} and {b}": ((a, {}), (b, {}), {}) for a, b in [(0, 0), (0, 2), (1, 0), (2, 2), (3, 2), (1, 3)]},
    "pure B": ((2, {"purify_b": True}), (2, {"purify_b": True}), {}),
    "pure E with pure B": ((2, {"purify_e": True}), (2, {"purify_b": True}), {}),
    "pure B with a scalar": ((2, {"purify_b": True}), (0, {}), {}),
    "T, E and pure B": ((0, {}), (2, {"purify_b": True}), {"is_teb": True}),
    "T, E and B of spin 1": ((0, {}), (1, {}), {"is_teb": True}),
    "FKP": ((0, {}), (2, {}), {"normalization": "FKP"}),
    "long masks": ((2, {"lmax_mask": 60}), (2, {"lmax_mask": 60}), {}),
    "anisotropic": ((2, ANISOTROPIC), (2, ANISOTROPIC), {}),
    "anisotropic, odd spins": ((1, ANISOTROPIC), (3, ANISOTROPIC), {}),
    "anisotropic with isotropic": ((2, {}), (1, ANISOTROPIC), {}),
    "anisotropic with a scalar": ((3, ANISOTROPIC), (0, {}), {}),
}


@pytest.mark.parametrize("name", WORKSPACES)
def test_a_served_workspace_and_its_file_are_namasters(device, tmp_path, name):
    if name == "long masks" and hasattr(nmt, "master"):
        pytest.skip("the development branch cannot write such a workspace, even without healfft")
    *pair, options = WORKSPACES[name]
    fields = [field(index, spin, **more) for index, (spin, more) in enumerate(pair)]
    expected = nmt.NmtWorkspace.from_fields(*fields, bins(), **options)
    actual = served(nmt.NmtWorkspace.from_fields, *fields, bins(), **options)
    actual.write_to(str(tmp_path / "workspace.fits"))
    for workspace in (actual, nmt.NmtWorkspace.from_file(str(tmp_path / "workspace.fits"))):
        for row, wanted in zip(workspace.get_coupling_matrix(), expected.get_coupling_matrix(), strict=True):
            assert_agrees(row, wanted, 1e-11)
        assert_agrees(workspace.get_bandpower_windows(), expected.get_bandpower_windows())
        pseudo = np.random.default_rng(1).random(expected.get_bandpower_windows().shape[2:])
        assert_agrees(workspace.decouple_cell(pseudo), expected.decouple_cell(pseudo))


@pytest.mark.parametrize("spins", [(0, 0, 0, 0), (0, 2, 0, 2), (0, 2, 2, 0), (0, 2, 2, 2), (2, 2, 2, 2), (0, 0, 2, 2)])
def test_a_served_covariance_and_its_file_are_namasters(device, tmp_path, spins):
    fields = [field(*each) for each in enumerate(spins)]
    options = {"spin0_only": not any(spins)} if IS_VERSION_2 else {}
    expected = covariance_of(fields, nmt.NmtCovarianceWorkspace.from_fields(*fields, **options))
    actual = served(nmt.NmtCovarianceWorkspace.from_fields, *fields, **options)
    actual.write_to(str(tmp_path / "covariance.fits"))
    for workspace in (actual, nmt.NmtCovarianceWorkspace.from_file(str(tmp_path / "covariance.fits"))):
        assert_agrees(covariance_of(fields, workspace), expected, 1e-11)


@pytest.mark.parametrize(
    "spins", [(0, 0, 0, 0), (2, 2, 2, 2), (2, 1, 0, 1), (0, 1, 3, 2), (-2, 2, 2, 2), (3, 0, -1, 2)]
)
def test_a_served_general_matrix_is_namasters(device, spins):
    function, spectrum = getattr(nmt, "master", nmt.workspaces).get_general_coupling_matrix, healpy.anafast(MASKS[0])
    for options in [{}] if IS_VERSION_2 else [{"parity": parity} for parity in ("all", "even", "odd")]:
        assert abs(served(function, spectrum, *spins, **options) - function(spectrum, *spins, **options)).max() < 1e-13


@pytest.mark.parametrize(("degrees", "taper"), [(8, "C1"), (20, "C2"), (70, "C1")])
def test_a_served_apodization_is_namasters(device, degrees, taper):
    mask = MASKS[0] * (np.arange(len(X)) % 301 != 0)
    assert_agrees(served(nmt.mask_apodization, mask, degrees, taper), nmt.mask_apodization(mask, degrees, taper), 1e-13)


def test_approximations_high_spins_and_unknown_versions_are_passed_on(monkeypatch):
    def reasons(spin, **options):
        fields = field(0, spin), field(1, 0)
        expected = nmt.NmtWorkspace.from_fields(*fields, bins(), **options)
        with healfft.install(all_sizes=True, keep=["healpy", "ducc0"]) as installation:
            actual = nmt.NmtWorkspace.from_fields(*fields, bins(), **options)
        assert (actual.get_coupling_matrix() == expected.get_coupling_matrix()).all()
        assert not installation.calls
        return str(installation.passed_on)

    assert "Toeplitz" in reasons(2, l_toeplitz=20, l_exact=10, dl_band=5)
    assert "spin" in reasons(4)
    monkeypatch.setattr(nmt, "__version__", "3.1")
    assert "3.1" in reasons(0)
