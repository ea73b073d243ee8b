"""The harmonic functions of :mod:`healfft.healpy`, under healpy's name for their module.

As in healpy, `rotate_alm` is not here. Any other name, such as `Alm`, is that of `healpy.sphtfunc`, if healpy is
installed.
"""

from .._adapters import borrowed as _borrowed
from .._constants import UNSEEN as UNSEEN
from ._spectra import *  # noqa: F403
from ._synalm import synalm as synalm
from ._tables import pixwin as pixwin
from ._transforms import *  # noqa: F403

__getattr__, __dir__ = _borrowed.borrowing(globals(), "healpy.sphtfunc")
