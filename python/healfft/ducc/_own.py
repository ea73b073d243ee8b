"""The functions that healfft computes. healfft.ducc.sht, its experimental and healfft.install() all go by this list."""

from ._least_squares import pseudo_analysis, pseudo_analysis_general
from ._listed_rings import adjoint_synthesis, synthesis, synthesis_deriv1
from ._named_grids import (
    adjoint_analysis_2d,
    adjoint_synthesis_2d,
    analysis_2d,
    get_gridweights,
    synthesis_2d,
    synthesis_2d_deriv1,
)
from ._points import adjoint_synthesis_general, synthesis_general
from ._rotation import rotate_alm
from ._stages import alm2leg, alm2leg_deriv1, leg2alm, leg2map, map2leg

__all__ = [
    "adjoint_analysis_2d",
    "adjoint_synthesis",
    "adjoint_synthesis_2d",
    "adjoint_synthesis_general",
    "alm2leg",
    "alm2leg_deriv1",
    "analysis_2d",
    "get_gridweights",
    "leg2alm",
    "leg2map",
    "map2leg",
    "pseudo_analysis",
    "pseudo_analysis_general",
    "rotate_alm",
    "synthesis",
    "synthesis_2d",
    "synthesis_2d_deriv1",
    "synthesis_deriv1",
    "synthesis_general",
]
