"""healpy.sphtfunc, with healfft's functions. Any other name, such as Alm, is healpy's own, if that is installed."""

from .._adapters import borrowed as _borrowed
from .._constants import UNSEEN as UNSEEN
from ._spectra import *  # noqa: F403
from ._synalm import synalm as synalm
from ._tables import pixwin as pixwin
from ._transforms import *  # noqa: F403

__getattr__, __dir__ = _borrowed.borrowing(globals(), "healpy.sphtfunc")
