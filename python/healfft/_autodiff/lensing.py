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
        """Computes lensed maps from unlensed coefficients, as :func:`healfft.lens` does.

        Each pixel moves by the gradient of `potential` and the curl of `curl`. The moved points have double precision,
        with or without `jax_enable_x64`. It is differentiable in `x`, `potential` and `curl`.

        Args:
            x: The coefficients of the unlensed sky, in the shape that :func:`healfft.forward` returns. Leading axes are
                a batch. The call runs on its device and in its precision.
            potential, curl: Each is the coefficients of one real scalar field, with no batch. Use `vmap` for several
                potentials.
            nside, lmax, mmax, potential_lmax, potential_mmax, **options: As for :class:`~healfft.Lens`.

        Returns:
            Maps in the shape that :func:`healfft.inverse` returns.

        Example:
            With no potential, it is a synthesis.

            >>> import torch, healfft.torch
            >>> alm = torch.tensor([1, 2, 3j], dtype=torch.complex128)
            >>> torch.allclose(healfft.torch.lens(alm, 0 * alm, 2, 1), healfft.torch.inverse(alm, 2, 1))
            True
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
        """Checks and sorts points that never move, so that later calls at them sort nothing.

        Call it outside compiled code. Give the result to `inverse_at` or `inverse_adjoint_at` in place of `positions`,
        with the same limits, spin and tolerance. Those calls then have no derivatives in the points.

        Args:
            positions, rotations: As for :func:`healfft.inverse_at`, as NumPy arrays or the framework's. NumPy's doubles
                keep their digits without `jax_enable_x64`.
            lmax, mmax, **options: Those of the later calls.
            dtype: The precision of the later calls, as the framework's `float32` or `float64`. It defaults to that of
                `positions`.

        Returns:
            :class:`~healfft.FixedPoints` on the device of `positions`.

        Raises:
            ValueError: If a colatitude is outside [0, pi], or an angle is not finite.
            TypeError: If the angles are traced or require grad.

        Example:
            >>> import torch, healfft.torch
            >>> alm, positions = torch.tensor([1, 2, 3j]), torch.tensor([[0.5, 1.0], [2.0, 4.0]])
            >>> points = healfft.torch.sort_points(positions, 1)
            >>> torch.allclose(healfft.torch.inverse_at(alm, points, 1), healfft.torch.inverse_at(alm, positions, 1))
            True
        """
        angles = [self.on_host(name, each) for name, each in (("positions", positions), ("rotations", rotations))]
        precision = self.precision_of(dtype) if dtype is not None else self.run_as(precision_for(angles[0]))
        spec = self.describe(None, lmax, mmax, precision, fixed_as("points", options))
        arrays_of(spec)  # The library judges the options before anything is planned.
        plan = cached_plan(spec, self.device_of(positions))
        shape, words = packed_points(plan, *angles)
        set_format = _native.points_format(plan.handle)
        return FixedPoints(self.from_host(words, positions), shape, sorting_options(spec), set_format)
