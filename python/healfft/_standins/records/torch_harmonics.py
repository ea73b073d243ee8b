"""torch-harmonics. Importing it takes seconds, so nothing here imports PyTorch before the program does."""

from typing import Any

from ..record import Replacement
from ..substitute import Substitute

WAITS_FOR_IMPORT = True


def _derive(substitute: Substitute) -> Any:
    import torch

    if torch.__version__ < "2.11":  # healfft.torch needs it.
        return substitute.original
    from ..torch_harmonics import stand_in_class

    return stand_in_class(substitute)


REPLACEMENTS = [
    Replacement(f"torch_harmonics.sht.{name}", _derive, derives_class=True)
    for name in ("RealSHT", "InverseRealSHT", "RealVectorSHT", "InverseRealVectorSHT")
]
