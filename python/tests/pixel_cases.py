"""Calls of the pixel functions that JAX's tests and PyTorch's share. Other tests compare NumPy's with healpy's."""

import numpy as np
from support import normal, random_positions

import healfft

MATRIX = [[0.36, 0.48, -0.8], [-0.8, 0.6, 0.0], [0.48, 0.64, 0.6]]


def _with_gaps(maps):
    """In NESTED order, one coarse pixel is wholly missing, and others partly. The maps differ in which."""
    maps[0, ..., [0, 1, 2, 3, 9, 30]] = healfft.UNSEEN
    maps[1, ..., [5, 17, 18]] = healfft.UNSEEN
    return maps


def _dipole(name, shape, weights, **options):
    return lambda rng: (
        name,
        _with_gaps(normal(rng, shape)),
        {"weights": rng.random(weights)} if weights else {},
        options,
    )


def _resize(new_nside, **options):
    options |= {"new_nside": new_nside, "ordering": "nested"}
    return lambda rng: ("resize_map", _with_gaps(normal(rng, (2, 48))), {}, options)


_CASES = {
    "interpolate": lambda rng: ("interpolate", normal(rng, (2, 48)), {"positions": random_positions(rng, 3, 5)}, {}),
    "interpolate_complex": lambda rng: (
        "interpolate",
        normal(rng, (2, 48), True),
        {"positions": normal(rng, (7, 3))},
        {"coordinates": "vector", "ordering": "nested"},
    ),
    "interpolate_adjoint": lambda rng: (
        "interpolate_adjoint",
        normal(rng, (2, 3, 7)),
        {"positions": rng.uniform(-90, 90, (7, 2)).astype("f4")},
        {"coordinates": "lon_lat", "field": "tqu"},
    ),
    "bin_pixels": lambda rng: (
        "bin_points",
        normal(rng, (2, 70)),
        {"positions": rng.integers(48, size=70, dtype="i4")},
        {"coordinates": "pixel"},
    ),
    "resize_linear": lambda rng: (
        "resize_map",
        normal(rng, (2, 48)),
        {},
        {"new_nside": 6, "new_ordering": "xy", "missing": "none", "power": 0.5},
    ),
    "resize_skipped": _resize(1, new_ordering="ring", power=-2),
    "resize_spreads": _resize(1, missing="spreads"),
    "resize_up": _resize(4, power=1),
    "resize_complex": lambda rng: ("resize_map", _with_gaps(normal(rng, (2, 48), True)), {}, {"new_nside": 1}),
    "rotate": lambda rng: ("rotate_map", normal(rng, (2, 3, 48)), {}, {"matrix": MATRIX, "field": "tqu"}),
    "fit": _dipole("fit_dipole", (2, 48), 48, cut=0.2),
    "fit_monopole": _dipole("fit_dipole", (2, 48), None, degree=0),
    "remove": _dipole("remove_dipole", (2, 3, 48), (3, 48), cut=0.2, field="tqu"),
}
LINEAR = list(_CASES)


class PixelCase:
    """A function that is linear in what is not UNSEEN, with a batch of two inputs, and NumPy's results."""

    def __init__(self, rng, name):
        self.name, self.x, self.arrays, self.options = _CASES[name](rng)
        self.expected, is_complex = self.function(healfft)(self.x), np.iscomplexobj(self.x)
        self.step = self.seen(normal(rng, self.x.shape, is_complex), self.x)
        self.change = self.function(healfft)(self.x + self.step) - self.expected
        self.cotangent = normal(rng, self.expected.shape, is_complex)

    def function(self, module, convert=np.asarray):
        arrays = {name: convert(array) for name, array in self.arrays.items()}
        return lambda x: getattr(module, self.name)(x, nside=2, **arrays, **self.options)

    @staticmethod
    def seen(values, maps):
        return np.where(np.real(maps) == healfft.UNSEEN, 0, values)

    def assert_values(self, actual, tolerance=1e-13):
        """Pixel by pixel, since one UNSEEN would hide every error in a norm."""
        assert actual.shape == self.expected.shape
        np.testing.assert_allclose(actual, self.expected, rtol=tolerance, atol=tolerance)

    def assert_derivatives(self, tangent, gradient):
        """Against a finite difference, and the dot product. The gradient is in PyTorch's convention."""
        np.testing.assert_allclose(tangent, self.change, atol=1e-12)
        assert np.isfinite(gradient).all()
        assert np.linalg.norm(self.change) > 0.1
        products = np.vdot(gradient, self.step).real, np.vdot(self.cotangent, self.change).real
        np.testing.assert_allclose(*products, atol=1e-11)
