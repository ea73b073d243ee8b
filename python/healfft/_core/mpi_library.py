"""The MPI that healfft was built with. Asking does not start it."""

from .. import _native

_BUILD = (
    "make the cluster's mpicc available, as with `module load openmpi`, and reinstall healfft from its source: "
    "pip install --force-reinstall --no-deps --no-cache-dir -C cmake.define.HEALFFT_MPI=ON ."
)


def short_version(version: str) -> str:
    """The first line of an MPI_Get_library_version."""
    return " ".join(version.partition("\0")[0].partition("\n")[0].split())


def mpi_version() -> str:
    """Raises an ImportError that says what is missing."""
    try:
        return short_version(_native.mpi_library_version().decode(errors="replace"))
    except ImportError as error:
        if str(error).startswith("libhealfft_mpi.so.0: cannot open"):
            raise ImportError(f"this healfft was built without MPI. For healfft.mpi, {_BUILD}") from None
        raise ImportError(
            f"the MPI that healfft was built with does not load: {error}. "
            f"Load its module or add its folder to LD_LIBRARY_PATH; or {_BUILD}"
        ) from None


def require_same_mpi(version_of_mpi4py: str) -> None:
    """A communicator of one MPI means nothing to another."""
    if (own := mpi_version()) != (other := short_version(version_of_mpi4py)):
        raise ImportError(
            f"healfft was built with {own!r}, but mpi4py runs on {other!r}. Reinstall mpi4py against the first, with "
            f"pip install --force-reinstall --no-cache-dir --no-binary mpi4py mpi4py; or {_BUILD}"
        )
