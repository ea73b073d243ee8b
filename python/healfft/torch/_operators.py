"""The operators on tensors. Precision and device follow the input."""

from collections.abc import Callable
from typing import Any, Unpack

import torch
from torch.autograd import forward_ad

from .._arrays.arguments import euler_angles, integer
from .._core import spec as _spec
from .._core.description import decode, encode, encode_quickly
from .._core.shapes import arrays_of, points_shape
from .._core.spec import Options, Pixelisation, describe, describe_quickly, fixed_as
from ._compiler import constant_to_compiler
from ._inputs import dense, precision_for
from ._op import call_plan, rotation, transform
from ._points_op import transform_at
from ._shards import on_local_shards


def _is_unobserved(x: torch.Tensor) -> bool:
    """Whether nothing records or intercepts the call, so that it can skip the dispatcher's overhead."""
    return (
        not torch.compiler.is_compiling()
        and type(x) is torch.Tensor
        and not (x.requires_grad or x.is_meta or torch.overrides.has_torch_function_unary(x))
        and not (torch._C._are_functorch_transforms_active() or torch._C._len_torch_dispatch_stack())
        and not torch._C._is_tracing()
        and forward_ad._current_level < 0
    )


def _description(
    nside: Pixelisation, lmax: int | None, mmax: int | None, precision: int, options: Options
) -> list[int]:
    if torch.compiler.is_compiling() or torch._C._is_tracing():  # Here sizes may be symbols or traced tensors.
        return list(encode(describe(nside, lmax, mmax, precision, options)))
    return list(encode_quickly(describe_quickly(nside, lmax, mmax, precision, options)))


@constant_to_compiler
def _item_axes(description: list[int], which: int, point_axes: int) -> int:
    arrays = arrays_of(decode(tuple(description)))
    return len((arrays.at_points((1,) * point_axes) if point_axes else arrays).of(which)[0].shape)


def _by_shards(op: Callable[..., Any], description: list[int], which: int, x: Any, *angles: Any) -> Any:
    """Applies `op` to the tensors, or to each rank's items if any is a DTensor."""
    if not any(hasattr(tensor, "device_mesh") for tensor in (x, *angles)):
        return op(x, *angles)
    point_axes = len(points_shape(tuple(angles[0].shape), None)) if angles else 0
    batch = tuple(x.shape[: -_item_axes(description, which, point_axes)])
    return on_local_shards(op, [(x, batch), *[(tensor, ()) for tensor in angles]])


def _run(
    which: int, x: Any, nside: Pixelisation, lmax: int | None, mmax: int | None, iterations: int, options: Options
) -> Any:
    x = dense("the input", x)
    precision = precision_for(x)
    if _is_unobserved(x):
        return call_plan(x, which, describe_quickly(nside, lmax, mmax, precision, options), iterations)
    description, iterations = _description(nside, lmax, mmax, precision, options), integer("iterations", iterations)
    return _by_shards(lambda items: transform(items, which, description, iterations), description, which, x)


def _run_at(which: int, x: Any, positions: Any, rotations: Any, lmax: int, mmax: int | None, options: Options) -> Any:
    x = dense("the input", x)
    positions = dense("positions", positions).to(x.device)
    turns = [] if rotations is None else [dense("rotations", rotations).to(x.device)]
    description = _description(None, lmax, mmax, precision_for(x), fixed_as("points", options))

    def op(items: torch.Tensor, at: torch.Tensor, turned: torch.Tensor | None = None) -> Any:
        return transform_at(items, at, turned, which, description, False)

    return _by_shards(op, description, which, x, positions, *turns)


def forward(
    x: torch.Tensor,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    iterations: int = 0,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Maps to coefficients: analysis."""
    return _run(_spec.FORWARD, x, nside, lmax, mmax, iterations, options)


def inverse(
    x: torch.Tensor,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Coefficients to maps: synthesis."""
    return _run(_spec.INVERSE, x, nside, lmax, mmax, 0, options)


def forward_adjoint(
    x: torch.Tensor,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    *,
    iterations: int = 0,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Coefficients to maps: the adjoint of forward."""
    return _run(_spec.FORWARD_ADJOINT, x, nside, lmax, mmax, iterations, options)


def inverse_adjoint(
    x: torch.Tensor,
    /,
    nside: Pixelisation = None,
    lmax: int | None = None,
    mmax: int | None = None,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Maps to coefficients: the adjoint of inverse."""
    return _run(_spec.INVERSE_ADJOINT, x, nside, lmax, mmax, 0, options)


def inverse_at(
    x: torch.Tensor,
    /,
    positions: torch.Tensor,
    lmax: int,
    mmax: int | None = None,
    *,
    rotations: torch.Tensor | None = None,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Coefficients to values at points, where `positions` is (..., 2), theta and then phi. A bad point gives NaN."""
    return _run_at(_spec.INVERSE, x, positions, rotations, lmax, mmax, options)


def inverse_adjoint_at(
    x: torch.Tensor,
    /,
    positions: torch.Tensor,
    lmax: int,
    mmax: int | None = None,
    *,
    rotations: torch.Tensor | None = None,
    **options: Unpack[Options],
) -> torch.Tensor:
    """Values at points to coefficients: the adjoint of inverse_at."""
    return _run_at(_spec.INVERSE_ADJOINT, x, positions, rotations, lmax, mmax, options)


def rotate_alm(
    x: torch.Tensor, /, psi: float, theta: float, phi: float, lmax: int, **options: Unpack[Options]
) -> torch.Tensor:
    """Turns a field about the fixed z axis by psi, then about y by theta, then about z by phi, which are constants."""
    for name, angle in (("psi", psi), ("theta", theta), ("phi", phi)):
        if isinstance(angle, torch.Tensor):  # Its value alone would lose a tangent.
            raise TypeError(f"{name} is a tensor, but the angles are constants with no derivative: use float({name})")
    x = dense("the input", x)
    description = _description(None, lmax, None, precision_for(x), fixed_as("rotation", options))
    angles = euler_angles(psi, theta, phi)
    return _by_shards(lambda items: rotation(items, description, *angles), description, _spec.ROTATE, x)
