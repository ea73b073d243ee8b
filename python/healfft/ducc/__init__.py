"""ducc0's spherical harmonic transforms, computed by healfft: `from healfft.ducc import sht`.

Any other name, such as fft or healpix, is ducc0's own, if that is installed.
"""

from .._adapters import borrowed as _borrowed
from . import misc as misc
from . import sht as sht

__getattr__, __dir__ = _borrowed.borrowing(globals(), "ducc0")
