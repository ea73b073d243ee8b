"""The two steps of lensing in `ducc0.misc`, computed by healfft. They follow the rules of :mod:`healfft.ducc`.

With host arrays, each step copies its arrays to the GPU and back. :func:`healfft.lens` does all of lensing in one call.
"""

from ..._adapters import borrowed as _borrowed
from .._lensing import *  # noqa: F403
from . import experimental as experimental

__getattr__, __dir__ = _borrowed.borrowing(globals(), "ducc0.misc")
