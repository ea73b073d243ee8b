"""Derivatives of a scalar field with respect to the positions of its points, for JAX's and PyTorch's arrays alike.

They come from syntheses of spin 1 with gradient_factors, which give the slopes to the south and to the east. The second
is the derivative in phi over sin(theta), so nothing is divided, and the poles are points like any other.
"""

from collections.abc import Callable
from typing import Any

from .._arrays.spaces import Array
from .._core.spec import Spec, choice, name_of

# A points plan's synthesis or its adjoint, with gradient_factors.
Operator = Callable[[Array, Spec], Array]

REFUSAL = (
    "healfft differentiates with respect to positions only for a scalar field and only once, and never with respect "
    "to rotations: {remedy}"
)


def _of_spin(spec: Spec, spin: int) -> Spec:
    is_complex = name_of(spec, "field") == "complex"
    return spec._replace(spin=spin, field=spec.field if is_complex else choice("field", "gradient"))


def slopes(synthesis: Operator, alm: Array, spec: Spec, axes: int) -> tuple[Array, Array]:
    """To the south and to the east, at points with this many axes. lmax is at least 1."""
    raised = synthesis(alm, _of_spin(spec, 1))
    if name_of(spec, "field") != "complex":
        points = (slice(None),) * axes
        return raised[(..., 0, *points)], raised[(..., 1, *points)]
    lowered = synthesis(alm, _of_spin(spec, -1))  # south - i east, where raised is -(south + i east)
    return (lowered - raised) * 0.5, (lowered + raised) * 0.5j


def slopes_adjoint(adjoint: Operator, south: Array, east: Array, spec: Spec, axes: int, stack: Any) -> Array:
    """`stack` is that of the arrays' library."""
    if name_of(spec, "field") != "complex":
        return adjoint(stack([south, east], -1 - axes), _of_spin(spec, 1))
    south, east = south * 0.5, east * 0.5j
    return adjoint(south - east, _of_spin(spec, -1)) - adjoint(south + east, _of_spin(spec, 1))
