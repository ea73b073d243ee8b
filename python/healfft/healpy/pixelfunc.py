"""healpy.pixelfunc, with healfft's functions. Any other name, such as ma, is healpy's own, if that is installed."""

from .._adapters import borrowed as _borrowed
from .._constants import UNSEEN as UNSEEN
from ._maps import *  # noqa: F403
from ._points import *  # noqa: F403

__getattr__, __dir__ = _borrowed.borrowing(globals(), "healpy.pixelfunc")
