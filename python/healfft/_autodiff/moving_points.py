"""The derivatives of a synthesis at points, and of its adjoint, in where the points are.

A *motion* is three arrays: how far each point goes along the two axes that its values refer to, and how far those axes
turn. docs/algorithms.md derives the formulas.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence

from .._arrays.spaces import Array
from .operators import Call, pixels_of_lens
from .rule import Rule, total
from .slopes import Slopes, slopes_of

Vector = Sequence[Array]  # its components


class _MotionRule(Rule):
    @staticmethod
    def reads_result(call: Call) -> bool:
        return bool(call.spec.spin) and not call.is_adjoint

    @abstractmethod
    def _motion(self, changes: Sequence[Array]) -> Vector:
        """From those of the constants. The first two are None together."""

    @abstractmethod
    def _motion_adjoint(self, first: Array, second: Array, turn: Array) -> Sequence[Array]: ...

    @property
    def _ndim(self) -> int:
        """Of each array of a motion."""
        return int(self.constants[0].ndim) - 1

    def _slopes(self) -> Slopes:
        return slopes_of(self, self._ndim - self.call.mapped_axes)

    def _times(self, values: Array, reals: Array) -> Array:
        return values * self.spread(self.factors(reals, values), values.ndim)

    def tangent(self, changes: Sequence[Array]) -> Array:
        (first, second, turn), slopes, x = self._motion(changes[1:]), self._slopes(), self.x
        moved = turned = None
        if first is not None and self.call.spec.lmax:
            if self.call.is_adjoint:
                moved = slopes.adjoint(self._times(x, first), self._times(x, second))
            else:
                moved = total(*map(self._times, slopes.of(x), (first, second)))
        if self.call.spec.spin:
            if self.call.is_adjoint:
                turned = self.framework.bind(self.call, slopes.turned(self._times(x, -turn)), *self.constants)
            else:
                turned = self._times(slopes.turned(self.result()), turn)
        return total(moved, turned)

    def gradients(self, gradient: Array, plain: Array, needs: Sequence[bool]) -> Sequence[Array]:
        call, slopes = self.call, self._slopes()
        alm, values = (gradient, self.x) if call.is_adjoint else (self.x, gradient)

        def product(slope: Array) -> Array:
            return self.summed(self.xp.real(values.conj() * slope), self._ndim)

        first, second = map(product, slopes.of(alm)) if needs[1] and call.spec.lmax else (None, None)
        turn = None
        if call.spec.spin:
            field = self.framework.bind(call.adjoint(), alm, *self.constants) if call.is_adjoint else self.result()
            turn = product(slopes.turned(field))
        return [None, *self._motion_adjoint(first, second, turn)]


class PositionRule(_MotionRule):
    """In the positions and the rotations."""

    def _rotated(self, first: Array, second: Array, sign: int) -> Vector:
        if len(self.constants) == 1:
            return first, second
        cosine, sine = self.xp.cos(self.constants[1]), self.xp.sin(self.constants[1]) * sign
        return cosine * first - sine * second, sine * first + cosine * second

    def _motion(self, changes: Sequence[Array]) -> Vector:
        steps, turn = (*changes, None)[:2]
        if steps is None:
            return None, None, turn
        theta, east = self.constants[0][..., 0], steps[..., 1]
        return *self._rotated(steps[..., 0], self.xp.sin(theta) * east, 1), total(turn, -self.xp.cos(theta) * east)

    def _motion_adjoint(self, first: Array, second: Array, turn: Array) -> Sequence[Array]:
        steps, theta = None, self.constants[0][..., 0]
        if first is not None:
            south, east = self._rotated(first, second, -1)
            east = total(self.xp.sin(theta) * east, None if turn is None else -self.xp.cos(theta) * turn)
            steps = self.xp.stack([south.to(east.dtype), east], -1)
        return [steps, turn][: len(self.constants)]


def _components(rule: Rule, array: Array) -> Vector:
    """Of a deflection or a motion, or of a batch of them."""
    pixel_axes = [slice(None)] * (rule.constants[0].ndim - rule.call.mapped_axes - 1)
    return [array[(..., index, *pixel_axes)] for index in range(array.shape[-1 - len(pixel_axes)])]


def _stacked(rule: Rule, components: Vector) -> Array:
    return rule.xp.stack(components, rule.call.mapped_axes - rule.constants[0].ndim)


class LensRule(_MotionRule):
    """In the deflection."""

    def _derivative(self, x: Array, is_adjoint: bool) -> Array:
        call = Call("deflect_derivative", pixels_of_lens(self.call.spec), (), is_adjoint, self.call.mapped_axes)
        return self.framework.apply(call, x, self.constants[:1])

    def _motion(self, changes: Sequence[Array]) -> Vector:
        return _components(self, self._derivative(changes[0], False))

    def _motion_adjoint(self, first: Array, second: Array, turn: Array) -> Sequence[Array]:
        motion = first, second, self.xp.zeros_like(first) if turn is None else turn
        return self._derivative(_stacked(self, motion), True), None


def _dot(u: Vector, v: Vector) -> Array:
    return u[0] * v[0] + u[1] * v[1]


def _across(u: Vector) -> Vector:
    return -u[1], u[0]


class DeflectionRule(Rule):
    """Of deflect_derivative, so it is the deflection's second derivative."""

    @staticmethod
    def reads_result(call: Call) -> bool:
        return False

    def _weights(self, square: Array) -> list[Array]:
        """(sin(d) / d - 1) / d^2 and (1 - cos d) / d^2, then their derivatives in d^2."""
        xp, is_small = self.xp, square < 0.25
        small, large = xp.where(is_small, square, 0), xp.where(is_small, 1, square)
        sinc = xp.sin(xp.sqrt(large)) / xp.sqrt(large)
        shrink, twist = (sinc - 1) / large, (1 - xp.cos(xp.sqrt(large))) / large
        closed = shrink, twist, -(twist + 3 * shrink) / (2 * large), (sinc / 2 - twist) / large
        series = [[(-1) ** (k + first) / math.factorial(2 * k + first) for k in range(8)] for first in (3, 2)]
        series += [[k * term for k, term in enumerate(terms)][1:] for terms in series]
        weights = []
        for terms, elsewhere in zip(series, closed, strict=True):
            value = terms[-1]
            for term in terms[-2::-1]:
                value = value * small + term
            weights.append(xp.where(is_small, value, elsewhere))
        return weights

    def _shared(self, array: Array) -> Vector:
        return _components(self, self.spread(array, self.x.ndim))

    def tangent(self, changes: Sequence[Array]) -> Array:
        deflection, change, x = self._shared(self.constants[0]), self._shared(changes[1]), _components(self, self.x)
        shrink, twist, shrink_rate, twist_rate = self._weights(_dot(deflection, deflection))
        growth, across, new = 2 * _dot(deflection, change), _across(deflection), _across(change)
        sideways = shrink * _dot(across, x)
        more_sideways = shrink_rate * growth * _dot(across, x) + shrink * _dot(new, x)
        turn = []
        if self.call.is_adjoint:
            sideways, more_sideways = sideways + twist * x[2], more_sideways + twist_rate * growth * x[2]
        else:
            turn = [twist_rate * growth * _dot(across, x) + twist * _dot(new, x)]
        return _stacked(self, [more_sideways * across[k] + sideways * new[k] for k in (0, 1)] + turn)

    def gradients(self, gradient: Array, plain: Array, needs: Sequence[bool]) -> Sequence[Array]:
        given = _components(self, self.x), _components(self, gradient)
        (step, motion), deflection = given[::-1] if self.call.is_adjoint else given, self._shared(self.constants[0])
        shrink, twist, shrink_rate, twist_rate = self._weights(_dot(deflection, deflection))
        of_step, of_motion = _dot(_across(deflection), step), _dot(_across(deflection), motion)
        outward = 2 * of_step * (shrink_rate * of_motion + twist_rate * motion[2])
        sideways = shrink * of_motion + twist * motion[2]
        around = _across([sideways * step[k] + shrink * of_step * motion[k] for k in (0, 1)])
        each = _stacked(self, [outward * deflection[k] - around[k] for k in (0, 1)])
        return None, self.summed(each, self.constants[0].ndim)
