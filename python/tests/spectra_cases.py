"""Coefficients in every layout, for the spectra of JAX and of PyTorch. The library's own kernels are the reference."""

import numpy as np
from support import normal

import healfft

LAYOUTS = {
    "m_major": {"lmax": 5},
    "monopole": {"lmax": 0, "alm_layout": "real_packed"},
    "tqu": {"lmax": 5, "mmax": 3, "field": "tqu"},
    "spin_l_major": {"lmax": 5, "mmax": 3, "spin": 2, "alm_layout": "l_major"},
    "tqu_dense": {"lmax": 4, "mmax": 3, "field": "tqu", "alm_layout": "dense"},
    "gradient_packed": {"lmax": 4, "field": "gradient", "spin": 2, "alm_layout": "real_packed"},
    "complex_spin": {"lmax": 4, "mmax": 3, "field": "complex", "spin": -2},
    "orders": {"lmax": 9, "orders": [0, 2, 4, 5, 9]},
    "tqu_packed_without_m_0": {"lmax": 6, "field": "tqu", "alm_layout": "real_packed", "orders": range(1, 6, 2)},
}


def spectra_case(rng, name, batch=(2,)):
    """A plan, two sets of coefficients with NaN in each real that it ignores, and complex filters beyond lmax."""
    plan = healfft.Plan(1, transform="none", device="cpu", **LAYOUTS[name])
    is_complex = LAYOUTS[name].get("alm_layout") != "real_packed"
    pair = normal(rng, (2, *batch, *plan.forward_out_shape), is_complex)
    pair.view(float)[plan.almxfl(pair, np.ones(plan.lmax + 1)).view(float) == 0] = np.nan
    return plan, *pair, normal(rng, (*plan.gauss_beam(1).shape[:-1], plan.lmax + 3), True)


def power_and_gradients(plan, alm, fl, weights):
    """The sum of weights C_l of almxfl(alm, fl) for a scalar field in the default layout, and its gradients."""
    l = np.concatenate([np.arange(m, plan.lmax + 1) for m in range(plan.lmax + 1)])
    cl, counted = plan.alm2cl(alm), np.where(np.arange(l.size) <= plan.lmax, alm.real, 2 * alm)
    by_alm = 2 * (weights * fl**2)[..., l] / (2 * l + 1) * counted
    return (weights * fl**2 * cl).sum(), by_alm, 2 * fl * (weights * cl).sum(0)
