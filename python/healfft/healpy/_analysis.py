"""How healpy goes from maps to coefficients: its weights, its iterations and its cut."""

import math
from typing import NamedTuple, Unpack

from .. import _native
from .._adapters.job import Job
from .._arrays.item import DOUBLE
from .._arrays.spaces import Array
from .._constants import UNSEEN, Field
from .._core.plan import Plan
from .._core.spec import Options
from ._arguments import count, is_polarised, nside_of, real, size_or_none
from ._arrays import Given, Values, rows_of
from ._tables import pixel_weights, ring_weights


def _rings_above(nside: int, theta: float) -> int:
    """HEALPix's own rounding, since round cuts such as 30 degrees fall exactly on a ring."""
    z = math.cos(theta)
    if abs(z) <= 2 / 3:
        return int(nside * (2 - 1.5 * z))
    from_pole = int(nside * math.sqrt(3 * (1 - abs(z))))
    return from_pole if z > 0 else 4 * nside - 1 - from_pole


def _galaxy(nside: int, gal_cut: float | None) -> range:
    degrees = 0 if gal_cut is None else min(real("gal_cut", gal_cut), 90)
    if degrees <= 0:
        return range(0)
    rings = (_rings_above(nside, math.radians(90 + sign * degrees)) + 1 for sign in (-1, 1))
    return range(*(_native.ring_info(nside, ring)[0] if ring < 4 * nside else 12 * nside**2 for ring in rings))


def load_maps(job: Job, maps: Given, gal_cut: float | None = None) -> Array:
    """Masked pixels become UNSEEN."""
    galaxy = _galaxy(nside_of(maps), gal_cut)
    loaded = maps.load(job, float, UNSEEN, job.empty(maps.shape, float) if galaxy else None)
    for row in rows_of(loaded) if galaxy else ():
        job.clear(row[galaxy.start : galaxy.stop])
    return loaded


def analysis_plan(job: Job, maps: Given, lmax: int | None, mmax: int | None, **options: Unpack[Options]) -> Plan:
    nside, lmax = nside_of(maps), size_or_none("lmax", lmax)
    if lmax is not None and lmax > 4 * nside:  # Iterations diverge there, but healpy goes on, and so do programs.
        options["unchecked_analysis"] = True
        print("\nWARNING: map analysis requested with lmax>4*nside...\nis this really what you want?\n", flush=True)
    return job.plan(nside, lmax, size_or_none("mmax", mmax), **options)


def field_of(maps: Given, pol: bool) -> Field:
    return "tqu" if is_polarised(maps.name, maps.shape, pol) else "real"


class Analysis(NamedTuple):
    """The arguments that map2alm, anafast and smoothing share."""

    lmax: int | None
    mmax: int | None
    iter: int
    pol: bool
    use_weights: bool
    use_pixel_weights: bool
    datapath: str | None

    def plan(self, job: Job, maps: Given, **options: Unpack[Options]) -> Plan:
        if self.use_weights and self.use_pixel_weights:
            raise RuntimeError("use_weights and use_pixel_weights are both set: choose ring weights or pixel weights")
        options["field"], options["weights"] = field_of(maps, self.pol), "ring" if self.use_weights else "uniform"
        if self.use_weights and self.datapath is not None:
            options["ring_weights"] = ring_weights(nside_of(maps), self.datapath)
        return analysis_plan(job, maps, self.lmax, self.mmax, **options)

    def forward(self, job: Job, plan: Plan, maps: Array, l_factors: Values | None = None) -> Array:
        iterations, factors = count("iter", self.iter), None
        table = pixel_weights(plan.nside, self.datapath) if self.use_pixel_weights else None
        if table is not None:  # healpy never iterates with them.
            iterations, factors = 0, plan.expand_pixel_weights(job.space.take("the pixel weights", table, DOUBLE))
        return plan.forward(maps, iterations=iterations, zero_unseen=True, pixel_factors=factors, l_factors=l_factors)
