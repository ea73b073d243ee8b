"""ducc0's transforms in healfft's conventions. Like healfft's, they allocate their results."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ducc0
import numpy as np
from ducc0 import sht

from .cases import Array, Case

Transform = Callable[[Array], Array]


def healpix_rings(nside: int) -> dict[str, Array]:
    return dict(ducc0.healpix.Healpix_Base(nside, "RING").sht_info())


def transforms(case: Case, threads: int, interpolate: bool = False) -> tuple[Transform, Transform]:
    """Synthesis and analysis. The results have ducc0's shapes."""
    options: dict[str, Any] = {"lmax": case.lmax, "spin": case.spin, "nthreads": threads}
    shape: tuple[int, ...] = (*([case.batch] if case.batch > 1 else []), 2 if case.spin else 1)
    grid = case.grid
    if grid and case.batch == 1:
        to_maps = partial(sht.synthesis_2d, geometry=grid.kind, ntheta=grid.rings, nphi=grid.length, **options)
        to_alm, map_shape = partial(sht.analysis_2d, geometry=grid.kind, **options), (*shape, grid.rings, -1)
    else:
        if grid:  # ducc0 takes a batch only on listed rings.
            assert grid.kind == "GL"
            nphi = np.full(grid.rings, grid.length, np.uint64)
            options |= {"theta": ducc0.misc.GL_thetas(grid.rings), "nphi": nphi, "ringstart": nphi.cumsum() - nphi}
            options["phi0"], weights = np.zeros(grid.rings), sht.get_gridweights("GL", grid.rings) / grid.length
        else:
            options |= healpix_rings(case.nside) | {"theta_interpol": interpolate}
            weights = np.full(4 * case.nside - 1, np.pi / (3 * case.nside**2))
        to_maps = partial(sht.synthesis, **options)
        to_alm, map_shape = partial(sht.adjoint_synthesis, ringfactor=weights, **options), (*shape, -1)
    return lambda alm: to_maps(alm=alm.reshape(*shape, -1)), lambda maps: to_alm(map=maps.reshape(map_shape))
