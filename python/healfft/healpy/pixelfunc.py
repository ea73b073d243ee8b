"""The pixel functions of :mod:`healfft.healpy`, under healpy's name for their module.

Any other name, such as `ma`, is that of `healpy.pixelfunc`, if healpy is installed.
"""

from .._adapters import borrowed as _borrowed
from .._constants import UNSEEN as UNSEEN
from ._maps import *  # noqa: F403
from ._points import *  # noqa: F403

__getattr__, __dir__ = _borrowed.borrowing(globals(), "healpy.pixelfunc")
