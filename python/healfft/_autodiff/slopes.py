"""The slopes of a field at points, from syntheses of the two neighbouring spins; docs/algorithms.md derives them.

They are along the two axes that a point's values refer to: south and east, unless it has a rotation. Nothing is
divided by sin(theta), so the poles are points like any other.
"""

from .._arrays.spaces import Array
from .._constants import Field
from .._core.spec import Spec, choice, name_of, radius_of
from .operators import Call
from .rule import Rule


def shift_spin(spec: Spec, shift: int) -> Call:
    """For the coefficients of any transform, with a plan of those alone. torch.compile can trace it."""
    alone = spec._replace(nside=0, grid=None, ordering=0, rings=(), tolerance=0, arithmetic=0)
    return Call("shift_spin", alone._replace(transform=choice("transform", "none")), (shift,))


def _with_field(call: Call, field: Field, spin: int) -> Call:
    return call._replace(spec=call.spec._replace(field=choice("field", field), spin=spin))


def _part(array: Array, index: int | slice, axes: int) -> Array:
    """Of the axis of components, which has this many after it."""
    return array[(..., index, *[slice(None)] * axes)]


class Slopes:
    """Of a complex field. `call` is a synthesis at points that have `point_axes` axes."""

    def __init__(self, rule: Rule, call: Call, point_axes: int) -> None:
        self.bind, self.xp, self.constants = rule.framework.bind, rule.xp, rule.constants
        self.call, self.spin, self.point_axes = call, call.spec.spin, point_axes

    def of(self, alm: Array) -> tuple[Array, Array]:
        """Along the first axis and the second. lmax is at least 1."""
        for shift in (-1, 1):
            if not self._has(-shift):  # The spin is lmax, or its negative.
                only = self._shifted(alm, shift)
                return only * (-0.5 * shift), self._times_i(only) * 0.5
        lowered, raised = self._shifted(alm, -1), self._shifted(alm, 1)
        return (lowered - raised) * 0.5, self._times_i(lowered + raised) * 0.5

    def adjoint(self, first: Array, second: Array) -> Array:
        turned = self._times_i(second)
        terms = [self._unshifted((first + turned * s) * (-0.5 * s), s) for s in (-1, 1) if self._has(s)]
        return sum(terms[1:], terms[0])

    def turned(self, values: Array) -> Array:
        """Their derivative in a point's rotation, for a field with spin. Its adjoint is its negative."""
        return self._times_i(values) * self.spin

    def _has(self, shift: int) -> bool:
        return abs(self.spin + shift) <= self.call.spec.lmax

    def _times_i(self, values: Array) -> Array:
        return values * 1j

    def _synthesis(self, shift: int) -> Call:
        return self.call._replace(spec=self.call.spec._replace(spin=self.spin + shift))

    def _shifted(self, alm: Array, shift: int) -> Array:
        alm = self.bind(shift_spin(self.call.spec, shift), alm)
        return self.bind(self._synthesis(shift), alm, *self.constants)

    def _unshifted(self, values: Array, shift: int) -> Array:
        alm = self.bind(self._synthesis(shift).adjoint(), values, *self.constants)
        return self.bind(shift_spin(self.call.spec, shift), alm)

    def _component(self, values: Array, index: int | slice) -> Array:
        return _part(values, index, self.point_axes)

    def _stacked(self, *components: Array) -> Array:
        return self.xp.stack(components, -1 - self.point_axes)


class _ScalarSlopes(Slopes):
    """Its gradient is one synthesis."""

    def of(self, alm: Array) -> tuple[Array, Array]:
        gradient = self._shifted(alm, 1)
        return self._component(gradient, 0), self._component(gradient, 1)

    def adjoint(self, first: Array, second: Array) -> Array:
        return self._unshifted(self._stacked(first, second), 1)

    def _synthesis(self, shift: int) -> Call:
        return _with_field(self.call, "gradient", 1)


class _PairSlopes(Slopes):
    """Of Q + iU. Below spin 1, E and B are scalar fields, whose synthesis has the other sign."""

    def _times_i(self, values: Array) -> Array:
        return self._stacked(-self._component(values, 1), self._component(values, 0))

    def _synthesis(self, shift: int) -> Call:
        return super()._synthesis(shift) if self.spin + shift else _with_field(self.call, "real", 0)

    def _shifted(self, alm: Array, shift: int) -> Array:
        values = super()._shifted(alm, shift)
        if self.spin + shift:
            return values
        return -values if self._has_b() else self._stacked(-values, self.xp.zeros_like(values))

    def _unshifted(self, values: Array, shift: int) -> Array:
        if self.spin + shift == 0:
            values = -values if self._has_b() else -self._component(values, 0)
        return super()._unshifted(values, shift)

    def _has_b(self) -> bool:
        return name_of(self.call.spec, "field") == "real"


class _WindSlopes(_PairSlopes):
    """u + iv is -i (Q + iU), for the pair of spin 1 that is the gradient of the wind's potentials."""

    def __init__(self, rule: Rule, call: Call, point_axes: int) -> None:
        is_wind = name_of(call.spec, "field") == "wind"
        super().__init__(rule, _with_field(call, "real" if is_wind else "gradient", 1), point_axes)
        gradient = shift_spin(call.spec, -1)
        self._filters = [gradient, *[Call("laplacian", gradient.spec, (-1,))] * is_wind]

    def of(self, alm: Array) -> tuple[Array, Array]:
        first, second = super().of(self._filtered(alm))
        return -self._times_i(first), -self._times_i(second)

    def adjoint(self, first: Array, second: Array) -> Array:
        return self._filtered(super().adjoint(self._times_i(first), self._times_i(second)))

    def _filtered(self, alm: Array) -> Array:
        for call in self._filters:
            alm = self.bind(call, alm)
        return alm / radius_of(self.call.spec)


class _TquSlopes(Slopes):
    def __init__(self, rule: Rule, call: Call, point_axes: int) -> None:
        super().__init__(rule, call, point_axes)
        self._t = _ScalarSlopes(rule, _with_field(call, "real", 0), point_axes)
        self._pair = _PairSlopes(rule, _with_field(call, "real", 2), point_axes)
        self._alm_axes = 2 if name_of(call.spec, "alm_layout") == "dense" else 1

    def of(self, alm: Array) -> tuple[Array, Array]:
        t, pair = self._split(alm, self._alm_axes)
        first, second = map(self._joined, self._t.of(t), self._pair.of(pair))
        return first, second

    def adjoint(self, first: Array, second: Array) -> Array:
        t, pair = zip(self._split(first, self.point_axes), self._split(second, self.point_axes), strict=True)
        return self.xp.concatenate([self._t.adjoint(*t), self._pair.adjoint(*pair)], -1 - self._alm_axes)

    def turned(self, values: Array) -> Array:
        t, pair = self._split(values, self.point_axes)
        return self._joined(self.xp.zeros_like(t), self._pair.turned(pair))

    @staticmethod
    def _split(array: Array, axes: int) -> tuple[Array, Array]:
        return _part(array, slice(1), axes), _part(array, slice(1, 3), axes)

    def _joined(self, t: Array, pair: Array) -> Array:
        return self.xp.concatenate([t, pair], -1 - self.point_axes)


def slopes_of(rule: Rule, point_axes: int) -> Slopes:
    """For a synthesis at points, or its adjoint."""
    kinds = {"complex": Slopes, "tqu": _TquSlopes, "wind": _WindSlopes, "scalar_gradient": _WindSlopes}
    call = rule.call._replace(is_adjoint=False)
    kind = kinds.get(name_of(call.spec, "field"), _PairSlopes if call.spec.spin else _ScalarSlopes)
    return kind(rule, call, point_axes)
