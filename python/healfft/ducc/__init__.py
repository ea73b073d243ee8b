"""ducc0's spherical harmonic transforms, computed by healfft: `from healfft.ducc import sht`.

Any other name, such as fft or healpix, is ducc0's own, if that is installed.
"""

from . import sht as sht
from ._borrowed import borrowing

__getattr__ = borrowing(__name__)
