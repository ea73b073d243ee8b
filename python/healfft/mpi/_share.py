"""One rank's part of a split plan: its arrays, and its calls of the library."""

from collections.abc import Callable
from typing import Any

from .. import _constants as c
from .. import _native
from .._arrays.item import Item, Shape
from .._arrays.session import Session
from .._arrays.spaces import Space
from .._core import subsets
from .._core.shapes import Arrays, item_of
from .._core.spec import Spec, choice, coefficients_alone, name_of
from ._ranks import Ranks

Function = Callable[..., Any]

_COLLECTIVE: dict[Function, Function] = {
    _native.forward: _native.mpi_forward,
    _native.inverse: _native.mpi_inverse,
    _native.forward_adjoint: _native.mpi_forward_adjoint,
    _native.inverse_adjoint: _native.mpi_inverse_adjoint,
    _native.solve: _native.mpi_solve,
    _native.alm2cl: _native.mpi_alm2cl,
}
_ORDER_BY_ORDER = (_native.synalm, _native.almxfl, _native.laplacian)


class ShareSession(Session):
    """Runs the collective form of a function that needs the other ranks."""

    def __init__(
        self, space: Space, handle: _native.Handle, split: _native.SplitHandle, ranks: Ranks, has_orders: bool
    ) -> None:
        super().__init__(space, handle)
        self._split, self._ranks, self._has_orders = split, ranks, has_orders

    def set_workspace(self, workspace: Any, size_of: Callable[[_native.Handle, _native.Call], int]) -> None:
        """By default the library's own, since MPI cannot share the memory of every array library's pool."""
        if workspace is not None:
            super().set_workspace(workspace, size_of)

    def run(self, function: Function, *arguments: Any, on: object = None, **after_call: Any) -> Any:
        if function in _ORDER_BY_ORDER:
            return super().run(function, *arguments, **after_call) if self._has_orders else None
        return self.run_together(_COLLECTIVE[function], *arguments, **after_call)

    def run_together(self, function: Function, *arguments: Any, **after_call: Any) -> Any:
        self._ranks.agree()
        return super().run(function, *arguments, on=self._split, **after_call)


def own_coefficients(spec: Spec, orders: list[int]) -> Spec:
    """The plan of one rank's coefficients alone, for the functions that need no other rank."""
    runs = subsets.runs_of("orders", orders or [spec.mmax])  # A plan cannot have none.
    layout = choice("alm_layout", "real_packed" if name_of(spec, "alm_layout") == "real_packed" else "m_major")
    alone = coefficients_alone(spec, spec.lmax, spec.mmax)
    return alone._replace(orders=runs, alm_layout=layout, radius=spec.radius, threads=spec.threads)


def own_arrays(spec: Spec, pixels: int, coefficients: int) -> Arrays:
    """From the elements that a rank holds of one component of each."""

    def share_of(array: int, component: Shape) -> Item:
        whole = item_of(spec, array)
        return Item(whole.shape[: -whole.component_axes] + component, whole.dtype, len(component))

    grid = spec.grid
    maps = (pixels // grid.shape[1], grid.shape[1]) if grid and len(grid.shape) == 2 else (pixels,)
    return Arrays(share_of(c.ARRAY_MAPS, maps), share_of(c.ARRAY_COEFFICIENTS, (coefficients,)))
