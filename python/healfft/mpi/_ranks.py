"""The ranks of a plan: their share of a node, and one outcome of each call for all of them."""

import contextlib
import os
import zlib
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np

from .._core.mpi_library import mpi_version, require_same_mpi
from .._native import BackendUnavailableError

try:
    from mpi4py import MPI
except (ImportError, RuntimeError) as missing:  # mpi4py's wheels raise the second if they find no MPI.
    raise ImportError(
        f"healfft.mpi needs mpi4py, on {mpi_version()!r}: pip install mpi4py. Importing it failed: {missing}"
    ) from missing
require_same_mpi(MPI.Get_library_version())

# Every rank raises the same one of these, so that all take the same `except`. The last stands for any other.
_KINDS = (KeyboardInterrupt, BackendUnavailableError, MemoryError, TypeError, ValueError, RuntimeError)

Failure = tuple[int, str]  # a place in _KINDS, and a message


def _failure_of(error: BaseException) -> Failure:
    places = (place for place, kind in enumerate(_KINDS) if isinstance(error, kind))
    place = next(places, len(_KINDS) - 1)
    return place, str(error) if type(error) is _KINDS[place] else f"{type(error).__name__}: {error}"


class Ranks:
    """Making it is collective. It talks on a duplicate of the communicator."""

    def __init__(self, comm: Any) -> None:
        if not isinstance(comm, MPI.Comm):
            raise TypeError(f"comm = {comm!r} is not a communicator of mpi4py, such as MPI.COMM_WORLD")
        if not MPI.Is_initialized() or MPI.Is_finalized():
            raise RuntimeError("MPI has not started, or has ended")
        if comm == MPI.COMM_NULL or comm.Is_inter():
            raise ValueError("comm is COMM_NULL or an intercommunicator")
        self.comm = comm.Dup()
        self.rank: int = comm.rank
        self.size: int = comm.size
        self._function, self._has_verdict = "", False
        self._interrupt: KeyboardInterrupt | None = None
        node = self.comm.Split_type(MPI.COMM_TYPE_SHARED)
        self.rank_on_node: int = node.rank
        cores = os.sched_getaffinity(0)
        rivals = sum(not cores.isdisjoint(others) for others in node.allgather(cores))
        self.own_cores = max(1, len(cores) // rivals)
        node.Free()

    def close(self) -> None:
        if self.comm and not MPI.Is_finalized():
            self.comm.Free()

    def require_open(self) -> None:
        if not self.comm:
            raise ValueError("the plan is closed")

    @contextlib.contextmanager
    def together(self, function: str) -> Iterator[None]:
        """What one rank raises inside, all raise. It must agree() before each communication."""
        self.require_open()
        self._function, self._has_verdict = function, False
        try:
            yield
        except BaseException as error:
            if self._has_verdict:
                raise
            self.agree(error=error)  # The others are in their next agreement.
        self.agree()
        if interrupt := self._take_interrupt():
            raise interrupt

    def agree(self, arguments: str = "", error: BaseException | None = None) -> None:
        """Collective. Raises on every rank if any has an error, or if their functions or `arguments` differ."""
        call = f"{self._function}({arguments})"
        error = self._take_interrupt() or error
        checksum = zlib.crc32(call.encode())
        least = np.array([error is None, checksum, -checksum], np.int64)
        try:
            self.comm.Allreduce(MPI.IN_PLACE, least, MPI.MIN)
        except KeyboardInterrupt as interrupt:  # It came during the wait, and the others now count on this rank.
            self._interrupt = interrupt
        if not least[0] or least[1] != -least[2]:
            self._has_verdict = True
            self._raise_verdict(call, error)

    def _take_interrupt(self) -> KeyboardInterrupt | None:
        interrupt, self._interrupt = self._interrupt, None
        return interrupt

    def _raise_verdict(self, call: str, error: BaseException | None) -> NoReturn:
        own = None if error is None else _failure_of(error)
        calls, failures = zip(*self.comm.allgather((call, own)), strict=True)
        if error is not None and set(failures) == {own}:
            raise error
        if failed := [rank for rank in range(self.size) if failures[rank]]:
            rank = min(failed, key=lambda each: _KINDS[failures[each][0]] is not KeyboardInterrupt)
            place, message = failures[rank]
            raise _KINDS[place](f"rank {rank}: {message}") from error
        rank = next(each for each in range(self.size) if calls[each] != calls[0])
        raise ValueError(f"rank 0 called {calls[0]}, but rank {rank} called {calls[rank]}")
