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
from .._core.base_plan import BasePlan
from .._core.description import encode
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

    # A docstring of Plan serves here too, but its example does not.
    summary, _, rest = (method.__doc__ or "").partition("Example:")[0].partition("\n")
    together.__doc__ = f"{summary} All ranks call it together.\n{rest}"
    return together


def _own_list(name: str, numbers: Subset) -> list[int] | None:
    return None if numbers is None else [integer(f"{name}[{place}]", each) for place, each in enumerate(numbers)]


class Plan(BasePlan):
    """An SHT on HEALPix or a grid, of which each rank holds some rings of the maps and some orders m of the
    coefficients.

    **Shares.** A rank's part of an array is its *share*. A share of a map holds whole rings in ascending order, with no
    gaps. A share of coefficients holds whole orders in ascending order. Its layout is `"m_major"`, or `"real_packed"`
    if that is the plan's. `ordering` and `alm_layout` otherwise describe only the whole arrays that are scattered and
    gathered. A share may be empty.

    **Methods.** They work as those of :class:`healfft.Plan`, but maps, coefficients and `pixel_factors` are shares, and
    :attr:`forward_in_shape` and :attr:`forward_out_shape` are the shapes of shares. Spectra and other functions of l
    are whole, so :meth:`alm2cl` returns the same on every rank. :meth:`solve` fits the whole sphere, and every rank
    gets the same report. Arrays are NumPy's, CuPy's or PyTorch's, and an array on a GPU must be on :attr:`device`.

    **Collective calls.** All ranks make the plan together, and call the methods that say so together and in the same
    order. They must pass the same batch size and the same options. Nothing compares the values of `cl`, `fl` or
    `l_factors`, so give every rank the same. Nor does a transform notice if only some ranks pass `l_factors`,
    `pixel_factors` or `zero_unseen`: each rank applies its own to its share. A call that communicates waits for the
    stream and for the other ranks, so a CUDA graph cannot capture it. A rank may use all other methods and the
    properties alone.

    **Errors.** An exception on one rank in a collective call is raised on all ranks, with one type and one message that
    names the rank. So is a difference in the method, the batch size, or an option such as `iterations`. The plan stays
    usable. `ValueError`, `TypeError`, `MemoryError`, `KeyboardInterrupt` and :class:`~healfft.BackendUnavailableError`
    keep their type on the way to other ranks, and any other exception becomes a `RuntimeError`.

    A plan is a context manager, which calls :meth:`close` at the end. It cannot be pickled or copied.

    Args:
        comm: An intracommunicator of mpi4py, such as `MPI.COMM_WORLD`. The plan uses a duplicate, so its messages never
            meet yours.
        nside, lmax, mmax, dtype: As for :class:`healfft.Plan`, for the whole transform. They must be the same on all
            ranks.
        device: This rank's device, as for :class:`healfft.Plan`. With `"auto"` or `"cuda"`, the ranks of a node take
            its GPUs in turn. Each communicator starts at the first GPU, so use `"cuda:N"` if several share a node.
        exchange: What this rank hands to MPI. `"direct"` is the device's own memory, which on a GPU needs a CUDA-aware
            MPI. `"staged"` is a copy in host memory. `"auto"` is direct on the CPU, or if MPICH or Open MPI 5 reports
            CUDA support, and otherwise staged.
        **options: Any of :class:`~healfft.Options`, for `transform="sht"` and a field that is not complex. They must be
            the same on all ranks, except for these three:

            - `threads`: The default is `OMP_NUM_THREADS`. Without that, the ranks of a node divide the cores that they
              have in common.
            - `rings`, `orders`: This rank's own ascending lists, which may be empty. Together, the ranks must list each
              ring and each order once. HEALPix's rings count from 1, and a grid's from 0. By default healfft deals them
              out so that the work is even.

    Example:
        Each rank can take its share from a whole map that all can read, such as a memory-mapped file.

        >>> import healfft.mpi
        >>> from mpi4py import MPI
        >>> whole = np.arange(192.0)
        >>> with healfft.mpi.Plan(MPI.COMM_WORLD, nside=4, lmax=6) as plan:
        ...     alm = plan.forward(whole[plan.pixel_indices()])
        ...     np.allclose(alm, healfft.forward(whole, 4, 6)[plan.alm_indices()])
        True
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
        """Frees the plan's memory and communicators now, as dropping the plan would. All ranks call it together.

        Afterwards, whatever needs the split raises a `ValueError`. Closing a plan again does nothing.
        """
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
        """How this rank hands data to MPI, which is `"direct"` or `"staged"`."""
        return _EXCHANGES[self._query(c.MPI_QUERY_EXCHANGE)]

    @property
    def nbytes(self) -> int:
        """The bytes of this rank's tables."""
        return self._query(c.QUERY_PLAN_BYTES) + super().nbytes

    @property
    def flops(self) -> int:
        """An estimate of this rank's floating-point operations in one transform of one batch item."""
        return self._query(c.QUERY_FLOPS)

    @property
    def rings(self) -> tuple[int, ...]:
        """This rank's rings, as an ascending tuple. HEALPix's rings count from 1, and a grid's from 0."""
        return self.rings_of(self._ranks.rank)

    @property
    def orders(self) -> tuple[int, ...]:
        """This rank's orders m, as an ascending tuple."""
        return self.orders_of(self._ranks.rank)

    def rings_of(self, rank: int) -> tuple[int, ...]:
        """Lists the rings of any rank, without communicating.

        Args:
            rank: A rank of the communicator.

        Returns:
            Its :attr:`rings`.
        """
        return tuple(self._split.rings(integer("rank", rank)))

    def orders_of(self, rank: int) -> tuple[int, ...]:
        """Lists the orders of any rank, without communicating.

        Args:
            rank: A rank of the communicator.

        Returns:
            Its :attr:`orders`.
        """
        return tuple(self._split.orders(integer("rank", rank)))

    def pixel_indices(self) -> NDArray[np.int64]:
        """Finds where this rank's pixels lie in the whole map.

        Returns:
            A NumPy array of indices into one flattened component of the whole map. It has the shape of one component of
            the share. That is flat, except that a share of a map of shape `(nrings, nphi)` is some of its rows.
        """
        return self._indices(_native.mpi_plan_pixel_indices, c.ARRAY_MAPS)

    def alm_indices(self) -> NDArray[np.int64]:
        """Finds where this rank's coefficients lie in the whole set.

        Returns:
            A flat NumPy array of indices into one flattened component of the whole set.
        """
        return self._indices(_native.mpi_plan_alm_indices, c.ARRAY_COEFFICIENTS)

    def workspace_size(self, batch: int = 1, iterations: int = 0) -> int:
        """Computes the size of this rank's `workspace` for any of the four operators.

        By default the plan uses memory of its own. For a direct exchange on a GPU, yours must come from `cudaMalloc`,
        and not from a stream-ordered pool.

        Args:
            batch, iterations: As for :meth:`healfft.Plan.workspace_size`.

        Returns:
            The size in bytes.
        """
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
        """Applies a power of the Laplacian.

        Args:
            alm: This rank's share of the coefficients.
            power, out, accumulate: As for :meth:`healfft.Plan.laplacian`.

        Returns:
            This rank's share of the result.
        """
        self._ranks.agree(f"power={power}")
        return super().laplacian(alm, power, out=out, accumulate=accumulate)

    @_collective
    def synalm(
        self, cl: Array, /, *, seed: int, count: int | None = None, first_item: int = 0, **options: Any
    ) -> Array:
        """Draws Gaussian coefficients with given spectra.

        Args:
            cl, seed, count, first_item: As for :meth:`healfft.Plan.synalm`, and the same on all ranks.
            **options: That method's `out`, `accumulate` and `check`.

        Returns:
            This rank's share of the coefficients that one process would draw from the same seed.
        """
        self._ranks.agree(f"seed={seed}, count={count}, first_item={first_item}")
        return super().synalm(cl, seed=seed, count=count, first_item=first_item, **options)

    @_collective
    def scatter_map(self, whole: Array = None, /, root: int = 0, *, out: Array = None) -> Array:
        """Sends each rank its share of the root's maps.

        Args:
            whole: The whole maps on the root, with any batch axes. Other ranks may pass `None`.
            root: The rank that holds them.
            out: An array for this rank's share, as in :class:`~healfft.CallOptions`.

        Returns:
            This rank's share. Without `out`, it is in the array library of the root's maps, and on the host if they
            are.
        """
        return self._scatter(_native.mpi_scatter_map, c.ARRAY_MAPS, whole, root, out)

    @_collective
    def scatter_alm(self, whole: Array = None, /, root: int = 0, *, out: Array = None) -> Array:
        """Sends each rank its share of the root's coefficients.

        Args:
            whole: The whole coefficients on the root, with any batch axes. Other ranks may pass `None`.
            root, out: As for :meth:`scatter_map`.

        Returns:
            This rank's share.
        """
        return self._scatter(_native.mpi_scatter_alm, c.ARRAY_COEFFICIENTS, whole, root, out)

    @_collective
    def gather_map(self, share: Array, /, root: int = 0, *, out: Array = None) -> Array:
        """Collects the shares of all ranks into whole maps on the root.

        Args:
            share: This rank's share of the maps. To gather more than a GPU holds, give the root its share as a NumPy
                array.
            root: The rank that receives the maps.
            out: An array for the whole maps, as in :class:`~healfft.CallOptions`. Other ranks than the root ignore it.

        Returns:
            The whole maps on the root, in the array library of its share, and `None` on other ranks. A grid's holes are
            0.
        """
        return self._gather(_native.mpi_gather_map, c.ARRAY_MAPS, share, root, out)

    @_collective
    def gather_alm(self, share: Array, /, root: int = 0, *, out: Array = None) -> Array:
        """Collects the shares of all ranks into whole coefficients on the root.

        Args:
            share: This rank's share of the coefficients.
            root, out: As for :meth:`gather_map`.

        Returns:
            The whole coefficients on the root, and `None` on other ranks.
        """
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
