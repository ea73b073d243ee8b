"""healpy's harmonic and pixel functions, computed by healfft: `import healfft.healpy as hp`.

They run on healfft.default_device(). Any other name, such as read_map or query_disc, is healpy's own, if that is
installed.
"""

import importlib as _importlib
from typing import Any as _Any

from .._adapters import borrowed as _borrowed
from .._constants import UNSEEN as UNSEEN
from . import pixelfunc as pixelfunc
from . import sphtfunc as sphtfunc
from ._maps import *  # noqa: F403
from ._points import *  # noqa: F403
from ._rotation import rotate_alm as rotate_alm
from ._spectra import *  # noqa: F403
from ._synalm import synalm as synalm
from ._tables import pixwin as pixwin
from ._transforms import *  # noqa: F403

_borrow, __dir__ = _borrowed.borrowing(globals(), "healpy", "1.20.1")
_borrowed.Submodules(__name__, "healpy", own=["pixelfunc", "rotator", "sphtfunc"])


def __getattr__(name: str) -> _Any:
    borrowed = _borrow(name)
    if name not in ("rotator", "Rotator"):
        return borrowed
    rotator = _importlib.import_module(f"{__name__}.rotator")  # Only now, since it imports healpy.
    return rotator if name == "rotator" else rotator.Rotator
