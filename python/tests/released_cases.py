"""What the stored programs in released/ compute, by healpy and ducc0, or by functions that are tested against them."""

import ducc0
import healpy
import numpy as np

import healfft


def released_values_at(maps, positions):
    """Those of points.jax and points.pt2."""
    places = np.mod(np.asarray(positions, float), 2 * np.pi)
    rows = (healpy.map2alm(healpy.reorder(each, n2r=True), 16, iter=0) for each in maps)
    turned = (ducc0.sht.rotate_alm(alm, 16, 0.1, 0.2, 0.3)[None] for alm in rows)
    return np.array([ducc0.sht.synthesis_general(alm=x, spin=0, lmax=16, loc=places, epsilon=3e-13)[0] for x in turned])


def simulation(module, maps, positions, angles, covariance):
    """That of simulation.jax and simulation.pt2, with each operator that 0.3.0 added."""
    maps = module.remove_dipole(module.rotate_map(maps, [[0, 1, 0], [0, 0, 1], [1, 0, 0]], 4), 4)
    maps = module.resize_map(maps, 4, 2) + module.bin_points(module.interpolate(maps, positions, 4), positions, 2)
    alm = module.forward(maps, 2, 4, field="wind", radius=2.0) + module.draw_fields(covariance, seed=3)
    alm = module.rotate_alm(module.laplacian(alm, 4, radius=3.0), angles[0], angles[1], angles[2], 4)
    grid = healfft.Grid.gauss_lobatto(6, 6, aliases="dropped")
    lensed = module.lens(alm, alm[0] / 100, grid, 4, spin=2, tolerance=1e-6)
    return module.cross_spectra(module.forward(lensed, grid, 4), 4)


def simulation_inputs(rng):
    covariance = np.array([[2.0, 1], [1, 3]])[..., None] * np.ones(5)
    return rng.normal(size=(2, 192)), rng.uniform(0.1, 3, (7, 2)), rng.uniform(0.1, 3, 3), covariance
