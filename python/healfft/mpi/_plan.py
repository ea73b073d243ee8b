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
from .._arrays.spaces import Array
from .._core.description import encode
from .._core.grid import Grid
from .._core.plan import CallOptions, Solution
from .._core.spec import Options, Pixelisation, describe, precision_of
from .._core.subsets import Subset
from .._cuda.devices import resolve
from ._ranks import Ranks
from ._share import Share

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_EXCHANGES: tuple[c.Exchange, ...] = get_args(c.Exchange)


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


class Plan:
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
            spec = describe(nside, lmax, mmax, precision_of(dtype), options)
            ordinal, path = resolve(device, ranks.rank_on_node), one_of("exchange", exchange, _EXCHANGES)
            ranks.agree()
            split = _native.SplitHandle(ranks.comm.py2f(), encode(spec), ordinal, path, *lists)
            self._share = Share(ranks, spec, split, ordinal)

    def close(self) -> None:
        """Frees the plan's memory and communicators now, as its last reference would. All ranks call it."""
        self._share.split.close()
        self._close_ranks()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a split plan belongs to its communicator, and so cannot be pickled or copied")

    def __repr__(self) -> str:
        return f"<rank {self._ranks.rank} of {self._ranks.size} in {self._share!r}>"

    @property
    def nside(self) -> int:
        return self._share.nside

    @property
    def grid(self) -> Grid | None:
        return self._share.grid

    @property
    def lmax(self) -> int:
        return self._share.lmax

    @property
    def mmax(self) -> int:
        return self._share.mmax

    @property
    def spin(self) -> int:
        return self._share.spin

    @property
    def radius(self) -> float:
        return self._share.radius

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._share.dtype

    @property
    def device(self) -> str:
        """This rank's: "cpu" or "cuda:N"."""
        return self._share.device

    @property
    def exchange(self) -> c.Exchange:
        """Whether MPI is given the device's memory, "direct", or a copy on the host, "staged"."""
        return _EXCHANGES[self._share.query(c.MPI_QUERY_EXCHANGE)]

    @property
    def forward_in_shape(self) -> tuple[int, ...]:
        """This rank's share of one map. On a Grid of shape (nrings, nphi), it is some of those rows."""
        return self._share.forward_in_shape

    @property
    def forward_out_shape(self) -> tuple[int, ...]:
        """This rank's share of one set of coefficients."""
        return self._share.forward_out_shape

    @property
    def nbytes(self) -> int:
        """The memory of this rank's tables."""
        return self._share.query(c.QUERY_PLAN_BYTES) + self._share.nbytes

    @property
    def flops(self) -> int:
        """An estimate for this rank's share of one transform of one item."""
        return self._share.query(c.QUERY_FLOPS)

    @property
    def rings(self) -> tuple[int, ...]:
        """This rank's, ascending. HEALPix's count from 1, and a Grid's from 0, like its `theta`."""
        return self.rings_of(self._ranks.rank)

    @property
    def orders(self) -> tuple[int, ...]:
        """This rank's orders m, ascending."""
        return self.orders_of(self._ranks.rank)

    def rings_of(self, rank: int) -> tuple[int, ...]:
        return tuple(self._share.split.rings(integer("rank", rank)))

    def orders_of(self, rank: int) -> tuple[int, ...]:
        return tuple(self._share.split.orders(integer("rank", rank)))

    def pixel_indices(self) -> NDArray[np.int64]:
        """Where this rank's pixels lie in one flattened component of the whole map, in the shape of its own."""
        return self._share.indices(_native.mpi_plan_pixel_indices, c.ARRAY_MAPS)

    def alm_indices(self) -> NDArray[np.int64]:
        """Where this rank's coefficients lie in one flattened component of the whole set."""
        return self._share.indices(_native.mpi_plan_alm_indices, c.ARRAY_COEFFICIENTS)

    def workspace_size(self, batch: int = 1, iterations: int = 0) -> int:
        """Bytes that suffice on this rank for any of the four operators."""
        call = _native.Call(batch=integer("batch", batch, 0, 2**62), iterations=integer("iterations", iterations))
        return self._share.split.workspace_size(call)

    def gauss_beam(self, fwhm: float, /, *, out: Array = None) -> Array:
        """For every l. A rank may call it alone."""
        return self._share.gauss_beam(fwhm, out=out)

    @_collective
    def forward(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """This rank's rings of the maps to its orders of the coefficients: analysis."""
        return self._share.forward(x, **options)

    @_collective
    def inverse(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Coefficients to maps: synthesis."""
        return self._share.inverse(x, **options)

    @_collective
    def forward_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Coefficients to maps: the adjoint of forward."""
        return self._share.forward_adjoint(x, **options)

    @_collective
    def inverse_adjoint(self, x: Array, /, **options: Unpack[CallOptions]) -> Array:
        """Maps to coefficients: the adjoint of inverse."""
        return self._share.inverse_adjoint(x, **options)

    @_collective
    def solve(self, maps: Array, /, **options: Any) -> Solution:
        """Least squares over the whole sphere. `alm` is this rank's share, and the rest is the same on all."""
        return self._share.solve(maps, **options)

    @_collective
    def alm2cl(self, alm: Array, other: Array = None, /, *, out: Array = None, accumulate: bool = False) -> Array:
        """The whole spectra, on every rank."""
        return self._share.alm2cl(alm, other, out=out, accumulate=accumulate)

    @_collective
    def almxfl(self, alm: Array, fl: Array, /, *, out: Array = None, accumulate: bool = False) -> Array:
        """`alm` times a function of l."""
        return self._share.almxfl(alm, fl, out=out, accumulate=accumulate)

    @_collective
    def laplacian(self, alm: Array, /, power: int = 1, *, out: Array = None, accumulate: bool = False) -> Array:
        """`alm` times (-l (l + 1) / radius^2)^power."""
        self._ranks.agree(f"power={power}")
        return self._share.laplacian(alm, power, out=out, accumulate=accumulate)

    @_collective
    def synalm(
        self, cl: Array, /, *, seed: int, count: int | None = None, first_item: int = 0, **options: Any
    ) -> Array:
        """This rank's share of the Gaussian coefficients that one process would draw from the same seed."""
        self._ranks.agree(f"seed={seed}, count={count}, first_item={first_item}")
        return self._share.synalm(cl, seed=seed, count=count, first_item=first_item, **options)

    @_collective
    def scatter_map(self, whole: Array = None, /, root: int = 0, *, out: Array = None) -> Array:
        """This rank's share of the root's maps. Without `out`, it is in the library of the root's array."""
        return self._share.scatter(_native.mpi_scatter_map, c.ARRAY_MAPS, whole, root, out)

    @_collective
    def scatter_alm(self, whole: Array = None, /, root: int = 0, *, out: Array = None) -> Array:
        """The same for coefficients."""
        return self._share.scatter(_native.mpi_scatter_alm, c.ARRAY_COEFFICIENTS, whole, root, out)

    @_collective
    def gather_map(self, share: Array, /, root: int = 0, *, out: Array = None) -> Array:
        """The whole maps on the root, in the library of its share; None on the other ranks."""
        return self._share.gather(_native.mpi_gather_map, c.ARRAY_MAPS, share, root, out)

    @_collective
    def gather_alm(self, share: Array, /, root: int = 0, *, out: Array = None) -> Array:
        """The same for coefficients."""
        return self._share.gather(_native.mpi_gather_alm, c.ARRAY_COEFFICIENTS, share, root, out)
