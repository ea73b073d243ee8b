"""The same functions as healfft.ducc.sht, under the name that older programs use."""

from .._borrowed import borrowing
from .._own import *  # noqa: F403

__getattr__ = borrowing(__name__)
