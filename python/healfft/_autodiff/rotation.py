"""Rotations whose angles are operands, for JAX and PyTorch, and their derivative in those angles."""

import math
from collections.abc import Sequence
from typing import Any

from .._arrays.arguments import euler_angles
from .._arrays.spaces import Array
from .._constants import ARRAY_COEFFICIENTS, F64
from .._core.spec import Spec
from .layout import item_shape
from .library import Framework, Out, batch_of
from .operators import Call, shapes
from .rule import Rule, total

_NAMES = "psi", "theta", "phi"
_AXES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


class Rotations(Framework[Out]):
    """Plain Python, so that torch.compile can trace it."""

    def _rotated(self, spec: Spec, alm: Array, angles: tuple[Any, Any, Any]) -> Out:
        numbers = euler_angles(*[0.0 if self.is_array(angle) else angle for angle in angles])
        has_theta = self.is_array(angles[1]) or numbers[1] != 0
        if any(map(self.is_array, angles)):
            given = [self._angle(*each, alm) for each in zip(_NAMES, angles, numbers, strict=True)]
            return self._by_arrays(Call("rotate_alm_indirect", spec, (has_theta, False)), alm, given)
        if (words := self.as_operand(numbers)) is None:
            return self.apply(Call("rotate_alm", spec, numbers), alm)
        if not all(map(math.isfinite, numbers)):
            raise ValueError("psi = {}, theta = {} and phi = {} are not all finite".format(*numbers))
        return self.apply(Call("rotate_alm_indirect", spec, (has_theta, True)), alm, [words])

    def _angle(self, name: str, given: Any, number: float, alm: Array) -> Array:
        if self.is_array(given):
            return self.cast(self.take_angles(name, given), F64, alm)
        return self.cast(self.arange(1, alm)[0], F64) + number

    def _by_arrays(self, call: Call, alm: Array, angles: Sequence[Array]) -> Out:
        xp, item = self.xp, item_shape(call.spec, ARRAY_COEFFICIENTS)
        batch, sets = batch_of("the input", alm, item), ()
        if any(shapes(angles)):
            sets = tuple(xp.broadcast_shapes(batch, *shapes(angles)))
            alm = xp.broadcast_to(alm, sets + item)
        stacked = xp.stack([xp.broadcast_to(angle, sets) for angle in angles], -1)
        return self.apply(call._replace(mapped_axes=len(sets)), alm, [stacked])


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
