"""healpy's harmonic and pixel functions, computed by healfft: `import healfft.healpy as hp`.

The functions have the arguments and defaults of healpy 1.20, and do not need healpy. Any other public name or
submodule, such as `read_map`, is healpy's own if that is installed, and `import *` and `dir()` include those.
`__version__` is that of the installed healpy, or else `"1.20.1"`. healpy's own functions, such as `harmonic_ud_grade`,
use healfft only under :func:`healfft.install`.

.. rubric:: Arguments

A map has `npix = 12 * nside**2` pixels, in RING order unless an argument says otherwise. A *set* of coefficients has
`nalm = (mmax + 1) * (2 * lmax + 2 - mmax) // 2` complex values, in healpy's order. The shape `(n, npix)` or `(n, nalm)`
stands for an array of two axes, or for any sequence of `n` arrays.

An array may be anything that NumPy reads, of any numeric type, byte order and strides: a table column, a JAX array or
a Quantity, for example. A number may be a scalar or an array of one element. Fractions in `lmax`, `mmax`, `spin` and
counts are cut off. `verbose` does nothing, except that any value but `True` causes a `DeprecationWarning`.

.. rubric:: Devices

Host arrays are copied once to :func:`healfft.default_device`, and the results come back as NumPy arrays.
:func:`alm2cl`, :func:`almxfl`, :func:`smoothalm` and :func:`resize_alm` run on the CPU instead, which is quicker than
the copy.

If a call has CuPy arrays, or PyTorch tensors on a GPU, it runs on that GPU and its current stream, and returns arrays
of that library. The host reads only the spectra, filters and matrices that you pass. A call may mix host arrays with
those of one GPU library.

.. rubric:: Differences from healpy

These hold for the harmonic functions, and each function lists its own. Under :func:`healfft.install`, they apply only
to calls with GPU arrays.

Precision
    The work and the results are in double precision, except in :func:`resize_alm`. healpy computes some beams and
    norms in the precision of the argument.
Masked values
    A masked pixel counts as `UNSEEN`, whatever the `fill_value`. Masked coefficients, spectra and filters count as
    zero. This holds for the masks of NumPy, astropy and PyTorch, at any place in a sequence.
Negative limits
    A negative `lmax` or `mmax` selects the default, except in :func:`gauss_beam`. With a negative `mmax`, healpy's
    `almxfl` and `smoothalm` do nothing.
Sizes of coefficients
    If `lmax` is not given, it follows from the size of a set and from `mmax`, also for a beam and with `pol=False`. A
    size that does not fit raises an error, and so does an empty set.
Spin
    An `lmax` below the spin raises an error. With polarisation, the spin is 2.
Analysis above `lmax = 4 * nside`
    healpy's warning is printed once, not for each iteration. The result equals healpy's, but iterations diverge there.
Units
    An angle with a unit raises an error: pass radians, or degrees for `gal_cut`. The unit of a map is ignored, and no
    result has one.
Complex maps and spectra
    They raise an error unless their imaginary part is zero. healpy drops that part.
Single numbers
    `fwhm`, `sigma`, `gal_cut` and `tol` must each be one finite number. healpy's `gauss_beam` broadcasts an array.
Writing in place
    `inplace=True` writes to any complex array, even a complex64, strided or big-endian one. As in healpy, it does not
    write to real arrays or lists of numbers. After an error, every set is unchanged. If a set is read-only, or one
    array would get two different results, nothing is written and there is a `RuntimeWarning`. The returned value
    always holds the result. It is the argument itself if that consists of plain complex128 arrays.
Errors
    Bad arguments raise `TypeError` or `ValueError`, but not always the one that healpy raises. Some calls that healpy
    refuses work here, such as `map2alm` of a list of numbers.

.. rubric:: Pixel functions

The functions of `pixelfunc`, and :meth:`Rotator.rotate_map_pixel`, return healpy's types, shapes and masks. Pixel
numbers and the angles of centres equal healpy's, and other values agree to rounding. An angle or a pixel that is out
of range raises a `ValueError` with its index.

If healpy is installed, it gets the calls on host arrays with fewer than 65536 points or pixels, since it is as quick
there. It also gets those that run out of memory, those that a function lists as its own cases, and those with:

- an `nside` above 32768, or an array of them;
- masked points, or masked maps in a list;
- an array whose class NumPy would give to the result, such as a table column or a Quantity;
- maps in half precision, or any array in extended precision;
- degrees in half precision, or in two different precisions.

Without healpy, or with GPU arrays, healfft computes the small calls itself. The unusual ones then raise
`NotImplementedError`.

Example:
    >>> import healfft.healpy as hp
    >>> alm = np.zeros(15, complex)  # lmax = 4
    >>> alm[2] = 5  # l = 2, m = 0
    >>> hp.anafast(hp.alm2map(alm, 8), lmax=4).round(6)
    array([0., 0., 5., 0., 0.])
"""

import importlib as _importlib
from typing import Any as _Any

from .._adapters import borrowed as _borrowed
from .._constants import UNSEEN as UNSEEN
from . import pixelfunc as pixelfunc
from . import sphtfunc as sphtfunc
from ._maps import *  # noqa: F403
from ._points import *  # noqa: F403
from ._rotation import rotate_alm as rotate_alm
from ._spectra import *  # noqa: F403
from ._synalm import synalm as synalm
from ._tables import pixwin as pixwin
from ._transforms import *  # noqa: F403

_borrow, __dir__ = _borrowed.borrowing(globals(), "healpy", "1.20.1")
_borrowed.Submodules(__name__, "healpy", own=["pixelfunc", "rotator", "sphtfunc"])


def __getattr__(name: str) -> _Any:
    borrowed = _borrow(name)
    if name not in ("rotator", "Rotator"):
        return borrowed
    rotator = _importlib.import_module(f"{__name__}.rotator")  # Only now, since it imports healpy.
    return rotator if name == "rotator" else rotator.Rotator
