"""healpy's harmonic functions, computed by healfft: `import healfft.healpy as hp`.

They run on healfft.default_device(). Any other name, such as read_map or pixelfunc, is healpy's own, if that is
installed.
"""

from .._constants import UNSEEN as UNSEEN
from . import _borrowed, _own
from . import sphtfunc as sphtfunc
from ._own import *  # noqa: F403

_names = _borrowed.Names(__name__, [*_own.__all__, "UNSEEN", "sphtfunc"])
__getattr__ = _names.get
__dir__ = _names.listing
_borrowed.lend_submodules()
