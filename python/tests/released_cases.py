"""What the stored programs in released/ compute, by healpy and ducc0."""

import ducc0
import healpy
import numpy as np


def released_values_at(maps, positions):
    """Those of points.jax and points.pt2."""
    places = np.mod(np.asarray(positions, float), 2 * np.pi)
    rows = (healpy.map2alm(healpy.reorder(each, n2r=True), 16, iter=0) for each in maps)
    turned = (ducc0.sht.rotate_alm(alm, 16, 0.1, 0.2, 0.3)[None] for alm in rows)
    return np.array([ducc0.sht.synthesis_general(alm=x, spin=0, lmax=16, loc=places, epsilon=3e-13)[0] for x in turned])
