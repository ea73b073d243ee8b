"""HEALPix's pixel windows and quadrature weights, from the files that healpy would read.

A missing file raises the type that healpy raises, since programs catch that.
"""

import functools
import importlib
import importlib.util
import os
import time
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from urllib.error import URLError

import numpy as np

from .._warn import warn
from ._arguments import read_nside, size_or_none
from ._arrays import Values

Folder = str | os.PathLike[str]

# astropy's cache files a download under the first address, so it must be the one that healpy uses.
_SITES = ("https://healpy.github.io/healpy-data/", "https://github.com/healpy/healpy-data/releases/download/")
_REPOSITORY = "https://github.com/healpy/healpy-data"
_NSIDES_WITH_PIXEL_WEIGHTS = frozenset(2**order for order in range(5, 14))
_TIMEOUT_SECONDS = 30
_COARSEST_TIMESTAMP_SECONDS = 2


class _Layout(NamedTuple):
    contents: str
    columns: int
    fewest: int  # values in a column
    most: int


def _astropy(module: str) -> ModuleType:
    try:
        return importlib.import_module(f"astropy.{module}")
    except ImportError as error:
        raise ImportError("healfft reads HEALPix's tables with astropy: pip install astropy", name="astropy") from error


def _in_datapath(name: str, datapath: Folder, missing: type[Exception]) -> Path:
    if not isinstance(datapath, str | os.PathLike):
        raise TypeError(f"datapath = {datapath!r} is not the name of a folder")
    path = Path(datapath, name)
    if not path.is_file():
        raise missing(f"{path} is missing: copy HEALPix's {path.name} there, or pass a datapath that holds {name}")
    return path


def _in_default_places(name: str, missing: type[Exception]) -> Path:
    """The search of astropy's get_pkg_data_filename, which itself works only if it can import healpy."""
    healpy = importlib.util.find_spec("healpy")
    packaged = Path(healpy.origin).parent / name if healpy and healpy.origin else None
    # healpy up to 1.18 ships its pixel windows.
    for path in (packaged, packaged.parents[1] / "data" / packaged.name) if packaged else ():
        if path.is_file():
            return path
    urls = [site + name for site in _SITES]
    try:
        return Path(_astropy("utils.data").download_file(urls[0], cache=True, timeout=_TIMEOUT_SECONDS, sources=urls))
    except OSError as error:
        raise missing(
            f"{name} is not in astropy's cache, and could not be downloaded. Copy it from {_REPOSITORY}, if that has "
            f"this nside, and call astropy.utils.data.import_file_to_cache({urls[0]!r}, your_copy)"
            + (f", or put it at {packaged}" if packaged else "")
        ) from error


def _read(path: Path, layout: _Layout, version: tuple[int, ...] = ()) -> Values:
    fits = _astropy("io.fits")
    try:
        with path.open("rb") as file:
            rows = fits.getdata(file, 1, memmap=False)
        # Long tables hold 1024 values in each cell.
        table = np.array([rows.field(column).ravel() for column in range(layout.columns)], np.float64)
        if not layout.fewest <= table.shape[1] <= layout.most:
            raise ValueError(f"it has {table.shape[1]} values in a column, where HEALPix's has {layout.most}")
        if not np.isfinite(table).all():
            raise ValueError("some values are not finite")
    except Exception as error:  # astropy has no one type for a damaged file.
        raise OSError(f"cannot read {layout.contents} from {path}: {error}. Replace that file") from error
    table.flags.writeable = False
    return table


_read_once = functools.lru_cache(maxsize=4)(_read)  # for each `version` of a file


def _table(path: Path, layout: _Layout) -> Values:
    """Read-only, with a row for each of the file's first columns."""
    status = path.stat()
    if abs(time.time() - status.st_mtime) < _COARSEST_TIMESTAMP_SECONDS:  # A second change might keep the timestamp.
        return _read(path, layout)
    version = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _read_once(path, layout, version)


def _whole_window(nside: int, datapath: Folder | None) -> Values:
    name = f"pixel_window_functions/pixel_window_n{nside:04d}.fits"
    path = _in_default_places(name, URLError) if datapath is None else _in_datapath(name, datapath, ValueError)
    return _table(path, _Layout(f"the pixel window of nside {nside}", 2, 3 * nside, 4 * nside + 1))


def pixel_window(nside: int, datapath: Folder | None = None) -> Values:
    """Rows T and P for l < 3 nside. healpy's alm2map applies zero beyond, though the file goes on."""
    window = _whole_window(nside, datapath)[:, : 3 * nside].copy()
    window.flags.writeable = False
    return window


def find_pixel_weights(nside: int, datapath: Folder | None) -> Path:
    name = f"full_weights/healpix_full_weights_nside_{nside:04d}.fits"
    return _in_default_places(name, RuntimeError) if datapath is None else _in_datapath(name, datapath, RuntimeError)


def pixel_weights(nside: int, datapath: Folder | None = None) -> Values | None:
    """The compressed table of w, where a pixel's weight is 1 + w. None, with a warning, if there is none to be had."""
    try:
        path, size = find_pixel_weights(nside, datapath), (3 * nside + 1) * (nside + 1) // 4
    except RuntimeError:
        if datapath is not None or nside in _NSIDES_WITH_PIXEL_WEIGHTS:
            raise
        warn(f"going on without pixel weights: nside = {nside}, but HEALPix has them for powers of two from 32 to 8192")
        return None
    return _table(path, _Layout(f"the pixel weights of nside {nside}", 1, size, size)).ravel()


def ring_weights(nside: int, datapath: Folder) -> Values:
    """w from the pole to the equator, where a ring's weight is 1 + w. healpy applies T's column to Q and U too."""
    path = _in_datapath(f"weight_ring_n{nside:05d}.fits", datapath, FileNotFoundError)
    return _table(path, _Layout(f"the ring weights of nside {nside}", 1, 2 * nside, 2 * nside)).ravel()


def pixwin(nside: int, pol: bool = False, lmax: int | None = None, datapath: Folder | None = None) -> Any:
    """Reads the pixel window from HEALPix's table. :func:`healfft.pixel_window` computes it instead, with no file.

    healfft does not ship the tables of windows and weights. It reads them with astropy, and keeps the last four in
    memory until their files change. Without `datapath`, it looks in healpy's package folder, in healpy's `data` folder
    and in astropy's download cache. Then it downloads the file into that cache.

    Args:
        nside: The resolution.
        pol: Whether to return the window of polarisation too.
        lmax: The largest degree, by default `3 * nside - 1`. The result stops where the table does, at `4 * nside`.
        datapath: The only folder to search, such as a copy of the repository healpy-data. The file for nside 64 is
            `pixel_window_functions/pixel_window_n0064.fits`.

    Returns:
        A NumPy array of shape `(lmax + 1,)`. With `pol`, a tuple of those for temperature and for polarisation.

    Raises:
        ValueError: `datapath` lacks the file.
        OSError: The file is damaged, or has the wrong size. If the download fails, the error is a `URLError`.
    """
    nside, lmax = read_nside(nside), size_or_none("lmax", lmax)
    temperature, polarisation = _whole_window(nside, datapath)[:, : 3 * nside if lmax is None else lmax + 1]
    return (temperature.copy(), polarisation.copy()) if pol else temperature.copy()
