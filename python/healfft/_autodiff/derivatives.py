"""Forward derivatives, for JAX's and PyTorch's arrays alike. An operator is linear in its input.

Of its constants, only the positions of a scalar field's points have derivatives. They come from syntheses of spin 1
with gradient_factors, which give the slopes to the south and to the east. The second is the derivative in phi over
sin(theta), so nothing is divided, and the poles are points like any other.
"""

from collections.abc import Sequence
from typing import Any

from .._arrays.spaces import Array
from .._core.spec import choice, name_of
from .library import Framework
from .operators import Call, Operator


def refusal(framework: Framework[Any], call: Call, operator: Operator) -> str | None:
    """Why the constants have no derivatives, or None if they have."""
    if call.name != "inverse_at":
        reason = f"healfft does not differentiate {call.name} with respect to {operator.constants[0][0]}"
    elif call.spec.spin:
        reason = (
            "healfft differentiates with respect to positions only for a scalar field and only once, "
            "and never with respect to rotations"
        )
    else:
        return None
    return f"{reason}: hold them fixed with {framework.stop_gradient}"


class Slopes:
    """Of a call of inverse_at or of its adjoint, whose lmax is at least 1."""

    def __init__(self, framework: Framework[Any], call: Call, positions: Array) -> None:
        self.framework, self.call, self.positions = framework, call, positions
        self._is_complex = name_of(call.spec, "field") == "complex"
        self._point_axes = positions.ndim - 1 - call.mapped_axes

    def _with_spin(self, spin: int, x: Array, is_adjoint: bool) -> Array:
        spec, (precision, _) = self.call.spec, self.call.parameters
        spec = spec._replace(spin=spin, field=spec.field if self._is_complex else choice("field", "gradient"))
        call = self.call._replace(spec=spec, parameters=(precision, True), is_adjoint=is_adjoint)
        return self.framework.bind(call, x, self.positions)

    def of(self, alm: Array) -> tuple[Array, Array]:
        """To the south and to the east."""
        raised = self._with_spin(1, alm, False)
        if not self._is_complex:
            points = (slice(None),) * self._point_axes
            return raised[(..., 0, *points)], raised[(..., 1, *points)]
        lowered = self._with_spin(-1, alm, False)  # south - i east, where raised is -(south + i east)
        return (lowered - raised) * 0.5, (lowered + raised) * 0.5j

    def _adjoint(self, south: Array, east: Array) -> Array:
        if not self._is_complex:
            return self._with_spin(1, self.framework.xp.stack([south, east], -1 - self._point_axes), True)
        south, east = south * 0.5, east * 0.5j
        return self._with_spin(-1, south - east, True) - self._with_spin(1, south + east, True)

    def _times(self, values: Array, factors: Array) -> Array:
        factors = self.framework.cast(factors, self.call.spec.precision, is_complex=self._is_complex, beside=values)
        return values * factors[(slice(None),) * self.call.mapped_axes + (None,) * (values.ndim - factors.ndim)]

    def moved(self, x: Array, steps: Array) -> Array:
        """The change of the result as the points take these steps."""
        south, east = steps[..., 0], steps[..., 1] * self.framework.xp.sin(self.positions[..., 0])
        if self.call.is_adjoint:
            return self._adjoint(self._times(x, south), self._times(x, east))
        to_south, to_east = self.of(x)
        return self._times(to_south, south) + self._times(to_east, east)


def tangent(
    framework: Framework[Any], call: Call, operator: Operator, arrays: Sequence[Array], tangents: Sequence[Array]
) -> Array:
    """That of the result, from those of the input and the constants. None stands for zero."""
    (x, *constants), varies, terms = arrays, [each is not None for each in tangents], []
    if any(varies[1:]) and (reason := refusal(framework, call, operator)):
        raise NotImplementedError(reason)
    if varies[0] and operator.target.dtype.kind != "i":
        assert operator.adjoint is not None
        terms.append(framework.bind(call, tangents[0], *constants))
    if any(varies[1:2]) and call.spec.lmax > 0:
        terms.append(Slopes(framework, call, constants[0]).moved(x, tangents[1]))
    return sum(terms[1:], terms[0]) if terms else None
