"""One spherical harmonic transform, split over the ranks of an mpi4py communicator. See docs/mpi.md."""

from ._plan import Plan

__all__ = ["Plan"]
