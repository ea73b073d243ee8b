"""The functions of ducc0.sht that healfft computes."""

from ._least_squares import *  # noqa: F403
from ._listed_rings import *  # noqa: F403
from ._named_grids import *  # noqa: F403
from ._points import *  # noqa: F403
from ._rotation import *  # noqa: F403
from ._stages import *  # noqa: F403
