"""The same functions as :mod:`healfft.ducc.sht`, under ducc0's other name for that module."""

from ..._adapters import borrowed as _borrowed
from .._functions import *  # noqa: F403

__getattr__, __dir__ = _borrowed.borrowing(globals(), "ducc0.sht.experimental")
