"""ducc0's spherical harmonic transforms, computed by healfft: `from healfft.ducc import sht`.

The functions are in :mod:`healfft.ducc.sht`, :mod:`healfft.ducc.misc` and :mod:`healfft.ducc.misc.experimental`. They
have the arguments, defaults and conventions of ducc0 0.42, and do not need ducc0. Any other public name, such as
`healfft.ducc.fft` or `sht.sharpjob_d`, is ducc0's own if that is installed.

.. rubric:: Arrays

Host arrays are copied once to :func:`healfft.default_device`, and back. CuPy arrays, and PyTorch tensors on a GPU, are
transformed on that GPU and its current stream. The result has the library and the device of the input.

The type of the input sets the precision: float64 and complex128, or float32 and complex64. An output array is
optional, and is returned if you pass one. It must have the precision, library and device of the input. Its elements
outside the rings or the coefficients are left as they are.

A contiguous array is used in place if its rings lie end to end, in any order, or if its coefficients are in healpy's
order. Other strides, `mstart` or `ringstart` cost one more copy. For a host array, that is part of the copy to a GPU,
unless the array falls into many runs of under 1 MiB.

Keep the short lists on the host: `theta`, `nphi`, `phi0`, `ringstart`, `ringfactor`, `mstart` and `mval`. Reading one
from a GPU waits for its stream.

.. rubric:: Plans

The first call on a grid makes a plan, which stays in the cache of :func:`healfft.get_plan` and serves both
directions. Later calls find it by the contents of their lists, so you may rebuild a list or change it in place. Lists
that describe HEALPix get a HEALPix plan, unless the plan has to hold a `ringfactor`.

.. rubric:: Errors

Bad arguments raise `TypeError` or `RuntimeError`, as in ducc0. A valid call that healfft cannot compute raises
`NotImplementedError`. Besides the cases that each function lists, those are:

- a ring more than 5e-7 beyond a pole, or a value in the lists of rings that is not finite;
- a grid beyond the limits of :class:`healfft.Grid`;
- an `lstride` or `pixstride` of 0, or a layout that puts two results in one element.

.. rubric:: Differences from ducc0

Each function lists its own too. Under :func:`healfft.install`, a call on host arrays gets ducc0's result.

Threads
    `nthreads` sets the threads of the CPU back end, and 0 selects its default. A GPU plan always copies and plans with
    OpenMP's default number.
Ignored arguments
    `theta_interpol`, `sigma_min`, `sigma_max` and `verbose` do nothing.
New output arrays
    They have zeros between rings or orders, where ducc0 leaves the elements undefined.
Bounds
    An `alm` that is too short, or a negative index, raises `RuntimeError`. ducc0's `synthesis` reads out of bounds.
Poles
    A ring or a point up to 5e-7 past a pole, as after rounding to single precision, lies on that pole. ducc0 goes on
    over the pole.
Forms of arrays
    Arrays may have any byte order, and the short lists may be any sequence of numbers. Masked values raise
    `TypeError`, and so do angles with a unit other than radians.
"""

from .._adapters import borrowed as _borrowed
from . import misc as misc
from . import sht as sht

__getattr__, __dir__ = _borrowed.borrowing(globals(), "ducc0")
