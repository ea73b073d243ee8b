"""Lensing and fixed points, for JAX and PyTorch. `lens` is plain Python, so that torch.compile can trace it."""

from typing import Any, Unpack

from .. import _native
from .._arrays.spaces import Array
from .._core.cache import cached_plan
from .._core.shapes import arrays_of
from .._core.spec import Options, Pixelisation, Spec, fixed_as, precision_for
from .._ops.lens import lens_specs
from .._ops.points import packed_points
from .fixed_points import FixedPoints, sorting_options
from .library import In, Out
from .operators import Call, pixels_of_lens
from .slopes import shift_spin
from .spectra import Spectra


class Lensing(Spectra[In, Out]):
    def lens(
        self,
        x: In,
        /,
        potential: In,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        *,
        curl: In | None = None,
        potential_lmax: int | None = None,
        potential_mmax: int | None = None,
        **options: Unpack[Options],
    ) -> Out:
        """Unlensed coefficients to lensed maps, as healfft.lens, with derivatives of any order in all three arrays.

        Each pixel moves by the gradient of `potential` and the curl of `curl`. Precision and device follow `x`.
        """
        sky = self.take("the input", x)
        self.refuse_traced({"potential_lmax": potential_lmax, "potential_mmax": potential_mmax})
        limits = (lmax, mmax), (potential_lmax, potential_mmax)
        maps, spec = lens_specs(self.describe, nside, *limits, self.precision(sky), curl is not None, options)
        spec = spec._replace(nside=maps.nside, grid=maps.grid, ordering=maps.ordering, rings=maps.rings)
        gradient = shift_spin(maps, -1)
        potentials = self._potential("potential", potential, gradient.spec, sky)
        if curl is not None:
            potentials = self.xp.stack([potentials, self._potential("curl", curl, gradient.spec, sky)])
        deflection = self.apply(Call("inverse", maps), self.apply(gradient, potentials))
        points = self.apply(Call("deflect", pixels_of_lens(spec)), self.held(deflection))
        return self.apply(Call("lens", spec), sky, [deflection, points])

    def _potential(self, name: str, given: Any, spec: Spec, sky: Array) -> Array:
        alm, batch = self._coefficients(spec._replace(field=0, spin=0), name, given, sky)
        if batch:
            raise ValueError(f"{name} has a batch of {batch}, but there is one {name} to a lens: use vmap for more")
        return alm

    def sort_points(
        self,
        positions: Any,
        /,
        lmax: int,
        mmax: int | None = None,
        *,
        rotations: Any = None,
        dtype: Any = None,
        **options: Unpack[Options],
    ) -> FixedPoints:
        """Checks and sorts points now, for any number of calls of inverse_at and its adjoint with these options.

        `dtype` is the precision of those calls, by default that of the positions. Call it outside compiled code.
        """
        angles = [self.on_host(name, each) for name, each in (("positions", positions), ("rotations", rotations))]
        precision = self.precision_of(dtype) if dtype is not None else self.run_as(precision_for(angles[0]))
        spec = self.describe(None, lmax, mmax, precision, fixed_as("points", options))
        arrays_of(spec)  # The library judges the options before anything is planned.
        plan = cached_plan(spec, self.device_of(positions))
        shape, words = packed_points(plan, *angles)
        set_format = _native.points_format(plan.handle)
        return FixedPoints(self.from_host(words, positions), shape, sorting_options(spec), set_format)
