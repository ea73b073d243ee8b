"""Plan: a transform whose arrays are spread over MPI ranks."""

import functools
import os
import weakref
from collections.abc import Callable
from typing import Any, Concatenate, NoReturn, ParamSpec, Self, TypeVar, Unpack, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _constants as c
from .. import _native
from .._arrays.arguments import integer, one_of
from .._arrays.item import Item
from .._arrays.spaces import NUMPY, Array, CuPySpace, Space, TorchSpace, cupy_space, space_of, torch_space
from .._core.description import encode
from .._core.plan import BasePlan
from .._core.shapes import Arrays, item_of
from .._core.spec import Options, Pixelisation, describe, precision_of
from .._core.subsets import Subset
from .._cuda.devices import HOST, resolve
from ._ranks import Ranks
from ._share import Function, ShareSession, own_arrays, own_coefficients

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_EXCHANGES: tuple[c.Exchange, ...] = get_args(c.Exchange)
_SPACES: dict[type, Callable[[int], Space]] = {CuPySpace: cupy_space, TorchSpace: torch_space}


def _collective(
    method: Callable[Concatenate["Plan", _Arguments], _Result],
) -> Callable[Concatenate["Plan", _Arguments], _Result]:
    @functools.wraps(method)
    def together(plan: "Plan", /, *arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        with plan._ranks.together(method.__name__):  # noqa: SLF001
            return method(plan, *arguments, **options)

    return together


def _own_list(name: str, numbers: Subset) -> list[int] | None:
    return None if numbers is None else [integer(f"{name}[{place}]", each) for place, each in enumerate(numbers)]


class Plan(BasePlan):
    """An SHT on HEALPix or a Grid, of which each rank of `comm` holds some rings and some orders m.

    All ranks make it together, with the arguments of healfft.Plan; only `device`, `threads`, `exchange`, `rings` and
    `orders` may differ. The last two are this rank's own lists, and without them the library deals. Unless `device`
    names an ordinal or the CPU, the ranks of a node take its GPUs in turn. `ordering` and `alm_layout` are those of
    whole arrays: a share has one ring after another, and one order after another.

    The methods that take arrays are those of healfft.Plan, on this rank's share. All ranks call them together, in the
    same order. What one rank raises in them, all raise.
    """

    __module__ = "healfft.mpi"

    def __init__(
        self,
        comm: Any,
        nside: Pixelisation = None,
        lmax: int | None = None,
        mmax: int | None = None,
        *,
        dtype: DTypeLike = np.float64,
        device: str | None = None,
        exchange: c.Exchange = "auto",
        **options: Unpack[Options],
    ) -> None:
        self._ranks = ranks = Ranks(comm)
        self._close_ranks = weakref.finalize(self, ranks.close)
        with ranks.together("Plan"):
            lists = _own_list("rings", options.pop("rings", None)), _own_list("orders", options.pop("orders", None))
            if not options.get("threads") and "OMP_NUM_THREADS" not in os.environ:
                options["threads"] = ranks.own_cores
            self.spec = describe(nside, lmax, mmax, precision_of(dtype), options)
            ordinal, path = resolve(device, ranks.rank_on_node), one_of("exchange", exchange, _EXCHANGES)
            ranks.agree()
            self._split_handle = _native.SplitHandle(ranks.comm.py2f(), encode(self.spec), ordinal, path, *lists)
            self._own_orders = self._split.orders(ranks.rank)
            self._open(encode(own_coefficients(self.spec, self._own_orders)), ordinal)

    def close(self) -> None:
        """Frees the plan's memory and communicators now, as its last reference would. All ranks call it."""
        self._split_handle.close()
        self._close_ranks()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a split plan belongs to its communicator, and so cannot be pickled or copied")

    def __repr__(self) -> str:
        return f"<rank {self._ranks.rank} of {self._ranks.size} in {super().__repr__()}>"

    @property
    def exchange(self) -> c.Exchange:
        """Whether MPI is given the device's memory, "direct", or a copy on the host, "staged"."""
        return _EXCHANGES[self._query(c.MPI_QUERY_EXCHANGE)]

    @property
    def nbytes(self) -> int:
        """The memory of this rank's tables."""
        return self._query(c.QUERY_PLAN_BYTES) + super().nbytes

    @property
    def flops(self) -> int:
        """An estimate for this rank's share of one transform of one item."""
        return self._query(c.QUERY_FLOPS)

    @property
    def rings(self) -> tuple[int, ...]:
        """This rank's, ascending. HEALPix's count from 1, and a Grid's from 0, like its `theta`."""
        return self.rings_of(self._ranks.rank)

    @property
    def orders(self) -> tuple[int, ...]:
        """This rank's orders m, ascending."""
        return self.orders_of(self._ranks.rank)

    def rings_of(self, rank: int) -> tuple[int, ...]:
        return tuple(self._split.rings(integer("rank", rank)))

    def orders_of(self, rank: int) -> tuple[int, ...]:
        return tuple(self._split.orders(integer("rank", rank)))

    def pixel_indices(self) -> NDArray[np.int64]:
        """Where this rank's pixels lie in one flattened component of the whole map, in the shape of its own."""
        return self._indices(_native.mpi_plan_pixel_indices, c.ARRAY_MAPS)

    def alm_indices(self) -> NDArray[np.int64]:
        """Where this rank's coefficients lie in one flattened component of the whole set."""
        return self._indices(_native.mpi_plan_alm_indices, c.ARRAY_COEFFICIENTS)

    def workspace_size(self, batch: int = 1, iterations: int = 0) -> int:
        """Bytes that suffice on this rank for any of the four operators."""
        call = _native.Call(batch=integer("batch", batch, 0, 2**62), iterations=integer("iterations", iterations))
        return self._split.workspace_size(call)

    forward = _collective(BasePlan.forward)
    inverse = _collective(BasePlan.inverse)
    forward_adjoint = _collective(BasePlan.forward_adjoint)
    inverse_adjoint = _collective(BasePlan.inverse_adjoint)
    solve = _collective(BasePlan.solve)
    alm2cl = _collective(BasePlan.alm2cl)
    almxfl = _collective(BasePlan.almxfl)

    @_collective
    def laplacian(self, alm: Array, /, power: int = 1, *, out: Array = None, accumulate: bool = False) -> Array:
        """`alm` times (-l (l + 1) / radius^2)^power."""
        self._ranks.agree(f"power={power}")
        return super().laplacian(alm, power, out=out, accumulate=accumulate)

    @_collective
    def synalm(
        self, cl: Array, /, *, seed: int, count: int | None = None, first_item: int = 0, **options: Any
    ) -> Array:
        """This rank's share of the Gaussian coefficients that one process would draw from the same seed."""
        self._ranks.agree(f"seed={seed}, count={count}, first_item={first_item}")
        return super().synalm(cl, seed=seed, count=count, first_item=first_item, **options)

    @_collective
    def scatter_map(self, whole: Array = None, /, root: int = 0, *, out: Array = None) -> Array:
        """This rank's share of the root's maps. Without `out`, it is in the library of the root's array."""
        return self._scatter(_native.mpi_scatter_map, c.ARRAY_MAPS, whole, root, out)

    @_collective
    def scatter_alm(self, whole: Array = None, /, root: int = 0, *, out: Array = None) -> Array:
        """The same for coefficients."""
        return self._scatter(_native.mpi_scatter_alm, c.ARRAY_COEFFICIENTS, whole, root, out)

    @_collective
    def gather_map(self, share: Array, /, root: int = 0, *, out: Array = None) -> Array:
        """The whole maps on the root, in the library of its share; None on the other ranks."""
        return self._gather(_native.mpi_gather_map, c.ARRAY_MAPS, share, root, out)

    @_collective
    def gather_alm(self, share: Array, /, root: int = 0, *, out: Array = None) -> Array:
        """The same for coefficients."""
        return self._gather(_native.mpi_gather_alm, c.ARRAY_COEFFICIENTS, share, root, out)

    @property
    def _split(self) -> _native.SplitHandle:
        self._ranks.require_open()
        return self._split_handle

    def _query(self, key: int) -> int:
        return self._split.query(self._ranks.rank, key)

    def _indices(self, function: Function, array: int) -> NDArray[np.int64]:
        indices = np.empty(self._item(array).component, np.int64)
        function(self._split, self._ranks.rank, NUMPY.address(indices), indices.size)
        return indices

    def _scatter(self, function: Function, array: int, whole: Array, root: int, out: Array) -> Array:
        root, described = self._root(root), None
        if self._ranks.rank == root:
            session = self._session(space_of(whole))
            whole = session.input("whole", whole, item_of(self.spec, array))
            described = type(session.space), session.space.device == HOST, session.batch
        self._ranks.agree(f"root={root}")
        library, is_on_host, batch = self._ranks.comm.bcast(described, root)
        if self._ranks.rank != root:
            space_on = _SPACES.get(library, lambda _: NUMPY)
            space = space_on(HOST if is_on_host else self.handle.device) if out is None else space_of(out)
            session, whole = self._session(space), None
            session.set_batch(batch)
        out = session.output(out, self._item(array))
        session.run_together(function, root, whole, out)
        return out

    def _gather(self, function: Function, array: int, share: Array, root: int, out: Array) -> Array:
        root, session = self._root(root), self._session(space_of(share))
        share = session.input("share", share, self._item(array))
        whole = session.output(out, item_of(self.spec, array)) if self._ranks.rank == root else None
        session.run_together(function, root, share, whole)
        return whole

    def _root(self, root: int) -> int:
        return integer("root", root, 0, self._ranks.size - 1)

    def _session(self, space: Space) -> ShareSession:
        return ShareSession(space, self.handle, self._split, self._ranks, bool(self._own_orders))

    @functools.cached_property
    def _arrays(self) -> Arrays:
        return own_arrays(self.spec, self._query(c.MPI_QUERY_PIXEL_COUNT), self._query(c.MPI_QUERY_ALM_COUNT))

    def _item(self, array: int) -> Item:
        if array in (c.ARRAY_MAPS, c.ARRAY_FORWARD_IN):
            return self._arrays.forward_in
        if array in (c.ARRAY_COEFFICIENTS, c.ARRAY_FORWARD_OUT):
            return self._arrays.forward_out
        return super()._item(array)
