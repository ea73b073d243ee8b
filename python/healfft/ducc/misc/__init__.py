"""ducc0.misc, with healfft's functions. Any other name is ducc0's own, if that is installed."""

from ..._adapters import borrowed as _borrowed
from .._lensing import *  # noqa: F403
from . import experimental as experimental

__getattr__, __dir__ = _borrowed.borrowing(globals(), "ducc0.misc")
