"""One spherical harmonic transform, split over the ranks of an mpi4py communicator.

This module needs mpi4py, and a healfft that was built with the same MPI. Otherwise importing it raises an
`ImportError` that says what to install.

Start a program with `mpirun -n 4 python -m mpi4py program.py`. With `-m mpi4py`, an exception in your own code on one
rank ends the other ranks too. :doc:`/mpi` explains how the work is split, and what has been tested.

Example:
    >>> import healfft.mpi
    >>> from mpi4py import MPI
    >>> with healfft.mpi.Plan(MPI.COMM_WORLD, nside=8, lmax=10) as plan:
    ...     alm = plan.synalm(np.ones(11), seed=7)  # This rank's orders.
    ...     maps = plan.inverse(alm)  # This rank's rings.
    ...     spectrum = plan.alm2cl(plan.forward(maps, iterations=3))  # Whole, on every rank.
    >>> whole = healfft.Plan(8, 10)
    >>> np.allclose(spectrum, whole.alm2cl(whole.synalm(np.ones(11), seed=7)), atol=1e-4)
    True
"""

from ._plan import Plan

__all__ = ["Plan"]
