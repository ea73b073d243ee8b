"""ducc0.misc.experimental, with healfft's coupling matrices. Any other name is ducc0's own, if that is installed."""

from ..._adapters import borrowed as _borrowed
from .._coupling import coupling_matrix_rect as coupling_matrix_rect

coupling_matrix_rect_new = coupling_matrix_rect

__getattr__, __dir__ = _borrowed.borrowing(globals(), "ducc0.misc.experimental")
