"""healpy.sphtfunc, with healfft's functions. Any other name, such as Alm, is healpy's own, if that is installed."""

from .._constants import UNSEEN as UNSEEN
from . import _borrowed, _own
from ._own import *  # noqa: F403

del rotate_alm  # noqa: F821 (healpy has it only in the package itself.)

_names = _borrowed.Names(__name__, [*{*_own.__all__} - {"rotate_alm"}, "UNSEEN"])
__getattr__ = _names.get
__dir__ = _names.listing
