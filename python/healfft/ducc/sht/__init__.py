"""ducc0.sht, with healfft's functions. Any other name, such as sharpjob_d, is ducc0's own, if that is installed.

The arguments are those of ducc0 0.42. Host arrays are transformed on healfft.default_device(), and CuPy's or PyTorch's
where they are. A call that healfft cannot serve raises NotImplementedError.
"""

from ..._adapters import borrowed as _borrowed
from .._functions import *  # noqa: F403
from . import experimental as experimental

__getattr__, __dir__ = _borrowed.borrowing(globals(), "ducc0.sht")
