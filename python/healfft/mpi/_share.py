"""One rank's part of a split plan, as an ordinary Plan whose arrays are its shares and whose calls are collective."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _constants as c
from .. import _native
from .._arrays.arguments import integer
from .._arrays.item import Item, Shape
from .._arrays.session import Session
from .._arrays.spaces import NUMPY, Array, CuPySpace, Space, TorchSpace, cupy_space, space_of, torch_space
from .._core import subsets
from .._core.plan import Plan
from .._core.shapes import Arrays, item_of
from .._core.spec import Spec, choice, coefficients_alone, name_of
from .._cuda.devices import HOST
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
_SPACES: dict[type, Callable[[int], Space]] = {CuPySpace: cupy_space, TorchSpace: torch_space}


class _ShareSession(Session):
    def __init__(self, space: Space, share: "Share") -> None:
        super().__init__(space, share.handle)
        self._share = share

    def set_workspace(self, workspace: Any, size_of: Callable[[_native.Handle, _native.Call], int]) -> None:
        """By default the library's own, since MPI cannot share the memory of every array library's pool."""
        if workspace is not None:
            super().set_workspace(workspace, size_of)

    def run(self, function: Function, *arguments: Any, on: object = None, **after_call: Any) -> Any:
        if function in _ORDER_BY_ORDER:
            return super().run(function, *arguments, **after_call) if self._share.own_orders else None
        return self.run_together(_COLLECTIVE[function], *arguments, **after_call)

    def run_together(self, function: Function, *arguments: Any, **after_call: Any) -> Any:
        self._share.ranks.agree()
        return super().run(function, *arguments, on=self._share.split, **after_call)


class Share(Plan):
    """`spec` is the whole transform. `handle` is a plan of this rank's coefficients alone, for what needs no other."""

    def __init__(self, ranks: Ranks, spec: Spec, split: _native.SplitHandle, device: int) -> None:
        self.ranks, self.split = ranks, split
        self.own_orders = split.orders(ranks.rank)
        orders = subsets.runs_of("orders", self.own_orders or [spec.mmax])  # A plan cannot have none.
        layout = choice("alm_layout", "real_packed" if name_of(spec, "alm_layout") == "real_packed" else "m_major")
        alone = coefficients_alone(spec, spec.lmax, spec.mmax)
        self._create(alone._replace(orders=orders, alm_layout=layout, radius=spec.radius, threads=spec.threads), device)
        self.spec = spec

    def query(self, key: int) -> int:
        return self.split.query(self.ranks.rank, key)

    def indices(self, function: Function, array: int) -> NDArray[np.int64]:
        indices = np.empty(self._item(array).component, np.int64)
        function(self.split, self.ranks.rank, NUMPY.address(indices), indices.size)
        return indices

    def scatter(self, function: Function, array: int, whole: Array, root: int, out: Array) -> Array:
        root, described = self._root(root), None
        if self.ranks.rank == root:
            session = self._session(space_of(whole))
            whole = session.input("whole", whole, item_of(self.spec, array))
            described = type(session.space), session.space.device == HOST, session.batch
        self.ranks.agree(f"root={root}")
        library, is_on_host, batch = self.ranks.comm.bcast(described, root)
        if self.ranks.rank != root:
            space_on = _SPACES.get(library, lambda _: NUMPY)
            space = space_on(HOST if is_on_host else self.handle.device) if out is None else space_of(out)
            session, whole = self._session(space), None
            session.set_batch(batch)
        out = session.output(out, self._item(array))
        session.run_together(function, root, whole, out)
        return out

    def gather(self, function: Function, array: int, share: Array, root: int, out: Array) -> Array:
        root, session = self._root(root), self._session(space_of(share))
        share = session.input("share", share, self._item(array))
        whole = session.output(out, item_of(self.spec, array)) if self.ranks.rank == root else None
        session.run_together(function, root, share, whole)
        return whole

    def _root(self, root: int) -> int:
        return integer("root", root, 0, self.ranks.size - 1)

    def _session(self, space: Space) -> _ShareSession:
        return _ShareSession(space, self)

    @functools.cached_property
    def _arrays(self) -> Arrays:
        pixels, grid = self.query(c.MPI_QUERY_PIXEL_COUNT), self.spec.grid
        maps = (pixels // grid.shape[1], grid.shape[1]) if grid and len(grid.shape) == 2 else (pixels,)

        def share_of(array: int, component: Shape) -> Item:
            whole = item_of(self.spec, array)
            return Item(whole.shape[: -whole.component_axes] + component, whole.dtype, len(component))

        coefficients = (self.query(c.MPI_QUERY_ALM_COUNT),)
        return Arrays(self.dtype, share_of(c.ARRAY_MAPS, maps), share_of(c.ARRAY_COEFFICIENTS, coefficients))

    def _item(self, array: int) -> Item:
        if array in (c.ARRAY_MAPS, c.ARRAY_FORWARD_IN):
            return self._arrays.forward_in
        if array in (c.ARRAY_COEFFICIENTS, c.ARRAY_FORWARD_OUT):
            return self._arrays.forward_out
        return super()._item(array)
