"""The transforms as functions, for any library. Precision and device follow the input.

Plain Python, so that torch.compile can trace it.
"""

from typing import Any, Generic, Unpack

from .._arrays.arguments import euler_angles
from .._arrays.spaces import Array
from .._core.shapes import points_shape
from .._core.spec import Options, Pixelisation, Spec, fixed_as, laplacian_power
from .fixed_points import FixedPoints
from .layout import options_of_coefficients
from .library import In, Library, Out
from .operators import Call


class Transforms(Library[Out], Generic[In, Out]):
    def forward(
        self,
        x: In,
        /,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        *,
        iterations: int = 0,
        **options: Unpack[Options],
    ) -> Out:
        """Maps to coefficients: analysis."""
        x, spec = self.described(x, nside, lmax, mmax, options)
        return self.apply(Call("forward", spec, (self.integer("iterations", iterations),)), x)

    def inverse(
        self,
        x: In,
        /,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        **options: Unpack[Options],
    ) -> Out:
        """Coefficients to maps: synthesis."""
        x, spec = self.described(x, nside, lmax, mmax, options)
        return self.apply(Call("inverse", spec), x)

    def forward_adjoint(
        self,
        x: In,
        /,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        *,
        iterations: int = 0,
        **options: Unpack[Options],
    ) -> Out:
        """Coefficients to maps: the adjoint of forward."""
        x, spec = self.described(x, nside, lmax, mmax, options)
        return self.apply(Call("forward", spec, (self.integer("iterations", iterations),), is_adjoint=True), x)

    def inverse_adjoint(
        self,
        x: In,
        /,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        **options: Unpack[Options],
    ) -> Out:
        """Maps to coefficients: the adjoint of inverse."""
        x, spec = self.described(x, nside, lmax, mmax, options)
        return self.apply(Call("inverse", spec, is_adjoint=True), x)

    def inverse_at(
        self,
        x: In,
        /,
        positions: In | FixedPoints,
        lmax: int,
        mmax: int | None = None,
        *,
        rotations: In | None = None,
        check: bool | None = None,
        **options: Unpack[Options],
    ) -> Out:
        """Coefficients to values at points: synthesis. `positions`, `rotations` and `check` are those of Points.

        By default the points are checked, except in healfft.jax and healfft.torch, where a bad one gives NaN.
        Those two also take the result of sort_points as `positions`.
        """
        x, spec = self.described(x, None, lmax, mmax, fixed_as("points", options))
        return self._at_points(Call("inverse_at", spec), x, positions, rotations, check)

    def inverse_adjoint_at(
        self,
        x: In,
        /,
        positions: In | FixedPoints,
        lmax: int,
        mmax: int | None = None,
        *,
        rotations: In | None = None,
        check: bool | None = None,
        **options: Unpack[Options],
    ) -> Out:
        """Values at points to coefficients: the adjoint of inverse_at."""
        x, spec = self.described(x, None, lmax, mmax, fixed_as("points", options))
        return self._at_points(Call("inverse_at", spec, is_adjoint=True), x, positions, rotations, check)

    def rotate_alm(
        self, x: In, /, psi: In | float, theta: In | float, phi: In | float, lmax: int, **options: Unpack[Options]
    ) -> Out:
        """Turns a field about the fixed z axis by psi, then about y by theta, then about z by phi."""
        x, spec = self.described(x, None, lmax, None, fixed_as("rotation", options))
        return self._rotated(spec, x, (psi, theta, phi))

    def laplacian(
        self, x: In, /, lmax: int, mmax: int | None = None, *, power: int = 1, **options: Unpack[Options]
    ) -> Out:
        """Coefficients times (-l (l + 1) / radius^2)^power, which is 0 at l = 0 for a negative power.

        It takes the options of any transform that has these coefficients.
        """
        kept: Any = options_of_coefficients(lmax, options) | {"radius": options.get("radius", 1)}
        x, spec = self.described(x, None, lmax, mmax, kept)
        self.refuse_traced({"power": power})
        return self.apply(Call("laplacian", spec, (laplacian_power(power),)), x)

    def _rotated(self, spec: Spec, alm: Array, angles: tuple[Any, Any, Any]) -> Out:
        return self.apply(Call("rotate_alm", spec, euler_angles(*angles)), alm)

    def _at_points(self, call: Call, x: Array, positions: Any, rotations: Any, check: bool | None) -> Out:
        if isinstance(positions, FixedPoints):
            if rotations is not None:
                raise TypeError("fixed points have their own rotations: give those to sort_points")
            call = call._replace(name="inverse_at_fixed", parameters=positions.parameters(call.spec))
            return self.apply(call, x, [self.take_fixed(positions)])
        angles = [self.take_angles("positions", positions)]
        if rotations is not None:
            angles.append(self.take_angles("rotations", rotations))
        points_shape(self.shape(angles[0]), None)
        return self.apply(call._replace(parameters=(self.precision(angles[0]),)), x, angles, check)
