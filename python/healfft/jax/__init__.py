"""Differentiable spherical harmonic transforms, spectra and pixel operations for JAX, on CPUs and NVIDIA GPUs.

The functions work under `jit`, `vmap`, `grad`, `jvp` and `linear_transpose`, and have derivatives of any order. Each
says in which arguments it is differentiable. :doc:`/jax` covers sharding, planning and exported programs.

All functions share these rules:

Inputs
    An array may be anything that `jax.numpy.asarray` takes. A call runs on the device of its input, and returns a JAX
    array. Masked values raise a `TypeError`, inside a list too. JAX drops the mask from an argument of a function under
    `jit` before healfft sees it, so fill such an array first.

Precision
    It follows the first input. Double precision needs `jax_enable_x64`. Integers run as JAX's default float, and floats
    narrower than `float32` run as `float32`.

Options
    Sizes and options are static. A traced one raises a `TypeError`, and a bad one raises as the function is traced.
    `rings` and `orders` may be any concrete sequence or array.

Grids
    A :class:`~healfft.Grid` is a pytree with no leaves. So it can be an argument of a function under `jit`, which
    compiles once for each grid. Its holes have zero gradient, and there is no derivative in its rings.

Gradients
    They follow JAX's convention for complex numbers, and count each stored coefficient once. So they differ from the
    `*_adjoint` functions, which count m > 0 twice. With `alm_layout="real_packed"` the two are the same.

Example:
    The sum of a map's pixels grows with its monopole, at the rate `npix / sqrt(4 pi)`.

    >>> import jax, healfft.jax
    >>> total = lambda alm: healfft.jax.inverse(alm, 2, 1, alm_layout="real_packed").sum()
    >>> round(float(jax.jit(jax.grad(total))(np.zeros(4))[0]), 3)
    13.541
"""

from ._library import JAX, alm_labels
from ._plans import release_plans
from ._s2fft import flm_forward, flm_inverse, healpix_fft, healpix_ifft

alm2cl, almxfl = JAX.alm2cl, JAX.almxfl
forward, forward_adjoint = JAX.forward, JAX.forward_adjoint
inverse, inverse_adjoint = JAX.inverse, JAX.inverse_adjoint
inverse_at, inverse_adjoint_at = JAX.inverse_at, JAX.inverse_adjoint_at
laplacian, rotate_alm, reorder = JAX.laplacian, JAX.rotate_alm, JAX.reorder
lens, sort_points = JAX.lens, JAX.sort_points
cross_spectra, draw_fields = JAX.cross_spectra, JAX.draw_fields
find_pixels, pixel_positions, bin_points = JAX.find_pixels, JAX.pixel_positions, JAX.bin_points
interpolate, interpolate_adjoint = JAX.interpolate, JAX.interpolate_adjoint
resize_map, rotate_map = JAX.resize_map, JAX.rotate_map
fit_dipole, remove_dipole = JAX.fit_dipole, JAX.remove_dipole

__all__ = [
    "alm2cl",
    "alm_labels",
    "almxfl",
    "bin_points",
    "cross_spectra",
    "draw_fields",
    "find_pixels",
    "fit_dipole",
    "flm_forward",
    "flm_inverse",
    "forward",
    "forward_adjoint",
    "healpix_fft",
    "healpix_ifft",
    "interpolate",
    "interpolate_adjoint",
    "inverse",
    "inverse_adjoint",
    "inverse_adjoint_at",
    "inverse_at",
    "laplacian",
    "lens",
    "pixel_positions",
    "release_plans",
    "remove_dipole",
    "reorder",
    "resize_map",
    "rotate_alm",
    "rotate_map",
    "sort_points",
]
