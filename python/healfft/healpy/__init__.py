"""healpy's harmonic functions, computed by healfft: `import healfft.healpy as hp`.

They run on healfft.default_device(). Any other name, such as read_map or pixelfunc, is healpy's own, if that is
installed.
"""

from .._adapters import borrowed as _borrowed
from .._constants import UNSEEN as UNSEEN
from . import sphtfunc as sphtfunc
from ._rotation import rotate_alm as rotate_alm
from ._spectra import *  # noqa: F403
from ._synalm import synalm as synalm
from ._tables import pixwin as pixwin
from ._transforms import *  # noqa: F403

__getattr__, __dir__ = _borrowed.borrowing(globals(), "healpy", "1.20.1")
_borrowed.Submodules(__name__, "healpy", own=["sphtfunc"])
