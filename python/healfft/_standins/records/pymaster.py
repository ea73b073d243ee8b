"""NaMaster. Its transforms are ducc0's or healpy's, so their records serve those."""

import functools
import importlib
import os

from ..._adapters.calls import Call
from .. import namaster
from ..record import Gain, refuse_if, same_names

_KNOWN_VERSIONS = "2.7", "3.0", "3.0.1"  # The release 3.0.1 and the development branch both call themselves 3.0.


def _require_known_version(call: Call) -> None:
    version = importlib.import_module("pymaster").__version__
    refuse_if(version not in _KNOWN_VERSIONS, f"healfft does not know NaMaster {version}")


# More cores speed up all of the original, but not the copy into its structs.
_MATRICES = Gain(lambda call: call["lmax"] / (os.cpu_count() or 1) ** 0.5, on_cpu=130, on_gpu=130)

_in_nmtlib = functools.partial(same_names, "pymaster.nmtlib", namaster, prepare=_require_known_version)

REPLACEMENTS = [
    *_in_nmtlib("comp_coupling_matrix comp_coupling_matrix_anisotropic covar_workspace_init_py", _MATRICES),
    *_in_nmtlib("get_xis comp_general_coupling_matrix", _MATRICES),
    *_in_nmtlib("apomask", Gain(lambda call: call["ldout"], on_cpu=4e4, on_gpu=4e4)),
]
