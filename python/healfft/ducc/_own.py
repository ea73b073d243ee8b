"""The functions that healfft computes. healfft.ducc.sht, its experimental and healfft.install() all go by this list."""

from ._least_squares import pseudo_analysis
from ._listed_rings import adjoint_synthesis, synthesis, synthesis_deriv1
from ._named_grids import (
    adjoint_analysis_2d,
    adjoint_synthesis_2d,
    analysis_2d,
    get_gridweights,
    synthesis_2d,
    synthesis_2d_deriv1,
)
from ._stages import alm2leg, alm2leg_deriv1, leg2alm, leg2map, map2leg

__all__ = [
    "adjoint_analysis_2d",
    "adjoint_synthesis",
    "adjoint_synthesis_2d",
    "alm2leg",
    "alm2leg_deriv1",
    "analysis_2d",
    "get_gridweights",
    "leg2alm",
    "leg2map",
    "map2leg",
    "pseudo_analysis",
    "synthesis",
    "synthesis_2d",
    "synthesis_2d_deriv1",
    "synthesis_deriv1",
]

# The transforms that stay ducc0's. install() only counts their calls.
LEFT_TO_DUCC = (
    "adjoint_synthesis_general",
    "pseudo_analysis_general",
    "rotate_alm",
    "synthesis_general",
)
