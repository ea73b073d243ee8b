"""The transforms of `ducc0.sht`, computed by healfft. :mod:`healfft.ducc` has the rules that they all share.

:func:`synthesis` describes the arguments for coefficients and for lists of rings, which most functions take. The
functions whose names have `_2d` work on named grids, and those with `_general` at arbitrary points.

Example:
    >>> from healfft.ducc import sht
    >>> alm = np.array([[1, 2, 3 + 4j]])  # (l, m) = (0, 0), (1, 0), (1, 1)
    >>> maps = sht.synthesis_2d(alm=alm, lmax=1, spin=0, geometry="GL", ntheta=2, nphi=3)
    >>> np.allclose(sht.analysis_2d(map=maps, lmax=1, spin=0, geometry="GL"), alm)
    True
"""

from ..._adapters import borrowed as _borrowed
from .._functions import *  # noqa: F403
from . import experimental as experimental

__getattr__, __dir__ = _borrowed.borrowing(globals(), "ducc0.sht")
