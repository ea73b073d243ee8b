"""The ops that programs of 0.2.0 and before hold. Each is a call of healfft::apply."""

from collections.abc import Sequence
from typing import Any

import torch

from .._autodiff.operators import Call
from .._autodiff.slopes import shift_spin
from .._core.description import decode
from ._internals import never_compile
from ._library import TORCH
from ._op import bind, library, op


def _transform(x: torch.Tensor, which: int, description: Sequence[int], iterations: int) -> torch.Tensor:
    name, parameters = ("inverse", []) if which % 2 else ("forward", [iterations])
    return op(x, None, None, name, description, parameters, which >= 2, 0)


def _transform_at(x: torch.Tensor, positions: torch.Tensor, rotations: Any, which: int, *rest: Any) -> torch.Tensor:
    (description, as_slopes), is_adjoint = rest, which > 1
    spec = decode(tuple(description))
    slopes = shift_spin(spec, -spec.spin)  # Their spin is 1 or -1.
    x = bind(slopes, x) if as_slopes and not is_adjoint else x
    x = op(x, positions, rotations, "inverse_at", description, [TORCH.precision(positions)], is_adjoint, 0)
    return bind(slopes, x) if as_slopes and is_adjoint else x


def _rotate_alm(x: torch.Tensor, description: Sequence[int], *angles: float) -> torch.Tensor:
    return op(x, None, None, "rotate_alm", description, angles, False, 0)


def _reorder(x: torch.Tensor, nside: int, *orderings: int) -> torch.Tensor:
    return bind(Call("reorder", TORCH.maps_spec(x, nside, {}), orderings), x)


_KERNELS: dict[str, Any] = {
    "transform(Tensor x, int which, int[] description, int iterations)": _transform,
    "transform_at(Tensor x, Tensor positions, Tensor? rotations, int which, int[] description, bool as_slopes)": (
        _transform_at
    ),
    "rotate_alm(Tensor x, int[] description, float psi, float theta, float phi)": _rotate_alm,
    "reorder(Tensor x, int nside, int source, int to)": _reorder,
}

for _schema, _kernel in _KERNELS.items():
    never_compile(_kernel)
    _name = library.define(f"{_schema} -> Tensor")
    library.impl(_name, _kernel, "CompositeImplicitAutograd")
    library.impl(_name, _kernel, "FuncTorchBatchedDecomposition")
