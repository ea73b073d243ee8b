"""Rotations whose angles are operands, for JAX and PyTorch, and their derivative in those angles."""

import math
from collections.abc import Sequence
from typing import Any, Generic, Unpack

from .._arrays.arguments import euler_angles, require_radians
from .._arrays.item import DOUBLE, Item
from .._arrays.spaces import Array
from .._constants import ARRAY_COEFFICIENTS, F64
from .._core.spec import Options, fixed_as
from .layout import item_shape
from .library import Framework, In, Out
from .operators import Call
from .rule import Rule, total

_NAMES = "psi", "theta", "phi"
_AXES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


class Rotations(Generic[In, Out]):
    """healfft.jax and healfft.torch each export the method of one. Plain Python, so that torch.compile can trace it."""

    def __init__(self, framework: Framework[Out]) -> None:
        self.framework = framework

    def rotate_alm(
        self, x: In, /, psi: In | float, theta: In | float, phi: In | float, lmax: int, **options: Unpack[Options]
    ) -> Out:
        """Turns a field about the fixed z axis by psi, then about y by theta, then about z by phi.

        The angles are numbers, or arrays that have derivatives and that broadcast with the batch.
        """
        framework, alm, angles = self.framework, self.framework.take("the input", x), (psi, theta, phi)
        spec = framework.describe(None, lmax, None, framework.precision(alm), fixed_as("rotation", options))
        numbers = euler_angles(*[0.0 if framework.is_array(angle) else angle for angle in angles])
        has_theta = framework.is_array(theta) or numbers[1] != 0
        if any(map(framework.is_array, angles)):
            given = [angle if framework.is_array(angle) else numbers[i] for i, angle in enumerate(angles)]
            return self._by_arrays(Call("rotate_alm_indirect", spec, (has_theta, False)), alm, given)
        if (words := framework.as_operand(numbers)) is None:
            return framework.apply(Call("rotate_alm", spec, numbers), alm)
        if not all(map(math.isfinite, numbers)):
            raise ValueError("psi = {}, theta = {} and phi = {} are not all finite".format(*numbers))
        return framework.apply(Call("rotate_alm_indirect", spec, (has_theta, True)), alm, [words])

    def _angle(self, name: str, angle: Any, beside: Array) -> Array:
        framework = self.framework
        if not framework.is_array(angle):
            return framework.cast(framework.arange(1, beside)[0], F64, is_complex=False, beside=beside) + angle
        require_radians(name, angle)
        angle = framework.take(name, angle)
        if framework.kind(angle) == "c":
            raise TypeError(f"{name} is complex, but angles are real")
        return framework.cast(angle, F64, is_complex=False, beside=beside)

    def _by_arrays(self, call: Call, alm: Array, given: Sequence[Any]) -> Out:
        xp, item = self.framework.xp, item_shape(call.spec, ARRAY_COEFFICIENTS)
        angles = [self._angle(name, angle, alm) for name, angle in zip(_NAMES, given, strict=True)]
        shapes, batch = (
            [tuple(each.shape) for each in angles],
            Item(item, DOUBLE).batch_of("the input", tuple(alm.shape)),
        )
        sets: tuple[int, ...] = ()
        if any(shapes):
            sets = tuple(xp.broadcast_shapes(batch, *shapes))
            alm = xp.broadcast_to(alm, sets + item)
        stacked = xp.stack([xp.broadcast_to(angle, sets) for angle in angles], -1)
        return self.framework.apply(call._replace(mapped_axes=len(sets)), alm, [stacked])


class AngleRule(Rule):
    """A change of the angles turns the result with some angular velocity. The adjoint is a rotation too."""

    def _own(self, angles: Array) -> list[Array]:
        """The angles by which the call turns, from the caller's, and back."""
        each = [angles[..., index] for index in range(3)]
        return [-angle for angle in each[::-1]] if self.call.is_adjoint else each

    def _rates(self) -> list[Array]:
        """Of the result, about x, y and z."""
        spec, result = self.call.spec, self.result()
        return [self.framework.bind(Call("rotate_alm_derivative", spec, axis), result) for axis in _AXES]

    def _sines_and_cosines(self) -> list[Array]:
        """Of theta, then of phi."""
        angles = self._own(self.constants[0])[1:]
        return [function(angle) for angle in angles for function in (self.xp.sin, self.xp.cos)]

    def tangent(self, changes: Sequence[Array]) -> Array:
        (sin_theta, cos_theta, sin_phi, cos_phi), (psi, theta, phi) = self._sines_and_cosines(), self._own(changes[1])
        level = sin_theta * psi
        velocity = cos_phi * level - sin_phi * theta, sin_phi * level + cos_phi * theta, phi + cos_theta * psi
        pairs = zip(self._rates(), velocity, strict=True)
        return total(*[rate * self.spread(self.factors(speed, rate), rate.ndim) for rate, speed in pairs])

    def gradients(self, gradient: Array, plain: Array, needs: Sequence[bool]) -> Sequence[Array]:
        sin_theta, cos_theta, sin_phi, cos_phi = self._sines_and_cosines()
        products = (self.summed(self.xp.real(plain.conj() * rate), self.call.mapped_axes) for rate in self._rates())
        x, y, z = (each.to(sin_phi.dtype) for each in products)
        own = [sin_theta * (cos_phi * x + sin_phi * y) + cos_theta * z, cos_phi * y - sin_phi * x, z]
        return None, self.xp.stack(self._own(self.xp.stack(own, -1)), -1)
