"""The coupling matrices of `ducc0.misc.experimental`, computed by healfft.

`coupling_matrix_rect_new` is another name for :func:`coupling_matrix_rect`.
"""

from ..._adapters import borrowed as _borrowed
from .._coupling import coupling_matrix_rect as coupling_matrix_rect

coupling_matrix_rect_new = coupling_matrix_rect

__getattr__, __dir__ = _borrowed.borrowing(globals(), "ducc0.misc.experimental")
