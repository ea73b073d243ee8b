import healpy
import numpy as np
import pytest
from spectra_cases import LAYOUTS
from support import assert_close, normal

import healfft


@pytest.mark.parametrize("name", LAYOUTS)
def test_labels_invert_alm_index(name):
    plan, labels = healfft.Plan(1, transform="none", device="cpu", **LAYOUTS[name]), healfft.alm_labels(**LAYOUTS[name])
    assert {each.shape for each in labels} == {plan.forward_out_shape[-labels.l.ndim :]}
    is_packed, is_complex = LAYOUTS[name].get("alm_layout") == "real_packed", "complex" in name
    expected = np.zeros((3, labels.l.size), int)
    for m in plan.orders or range(-plan.mmax * is_complex, plan.mmax + 1):
        for l in range(abs(m), plan.lmax + 1):
            first, reals = plan.alm_index(l, m), 2 if is_packed and m else 1
            expected[:, first : first + reals] = [[l], [m], [1 if is_packed or is_complex or m == 0 else 2]]
    l, m, multiplicity = actual = np.reshape(labels, (3, -1))
    assert np.array_equal(actual * (multiplicity > 0), expected)
    assert np.array_equal(multiplicity == 0, abs(m) > l)


def test_labels_are_those_of_healpy():
    assert np.array_equal(healfft.alm_labels(40)[:2], healpy.Alm.getlm(40))


@pytest.mark.parametrize("layout", ["m_major", "l_major", "dense", "real_packed"])
def test_multiplicity_gives_the_energy_of_a_map(rng, layout):
    grid = healfft.Grid.gauss_legendre(7, 13)
    alm = healfft.forward(normal(rng, grid.shape), grid, 6, alm_layout=layout)
    energy = (grid.weights[:, None] * healfft.inverse(alm, grid, 6, alm_layout=layout) ** 2).sum()
    assert_close((healfft.alm_labels(6, grid=grid, alm_layout=layout).multiplicity * abs(alm) ** 2).sum(), energy)


@pytest.mark.parametrize(
    ("error", "message", "arguments"),
    [
        (TypeError, "lmax = None", {"lmax": None}),
        (ValueError, "mmax = 4", {"lmax": 3, "mmax": 4}),
        (TypeError, "unknown option 'layout'", {"lmax": 3, "layout": "dense"}),
        (ValueError, "has no coefficients", {"lmax": 3, "transform": "ring_fft"}),
        (ValueError, "alm_layout", {"lmax": 3, "field": "complex", "alm_layout": "m_major"}),
        (ValueError, "orders", {"lmax": 3, "orders": [2, 1]}),
    ],
)
def test_bad_options_name_their_cause(error, message, arguments):
    with pytest.raises(error, match=message):
        healfft.alm_labels(**arguments)
