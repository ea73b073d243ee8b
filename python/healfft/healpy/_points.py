"""healpy's functions between points and pixels."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .. import _constants as c
from .. import _native
from .._adapters.calls import Call, elements, type_name
from .._adapters.job import Job, devices_used
from .._arrays.item import DOUBLE, Shape
from .._arrays.spaces import NUMPY, Array, is_complex, is_gpu_array
from .._core.plan import Plan
from .._core.spec import choice, precision_of
from ._arguments import nside_of
from ._arrays import read_array
from ._delegation import is_plain_array, largest, needs_healpy, served_nside, shared_with_healpy

__all__ = ["ang2pix", "get_interp_val", "pix2ang", "pix2vec", "vec2pix"]

_INDEX = np.dtype(np.int64)
_PIXELS_FOR_A_POINT = 64  # healpy interpolates at one point in the time that it takes to move so many pixels.


def _numbers(name: str, values: Any, dtype: np.dtype[Any]) -> Array:
    is_converted = isinstance(values, np.generic) or not hasattr(values, "__array__")
    needs_healpy(not (is_plain_array(values) or is_converted), f"{name} as a {type(values).__name__}")
    values = values if is_gpu_array(values) else np.asarray(values)
    needs_healpy(not np.can_cast(_dtype_of(values), dtype), f"{name} of type {values.dtype}")
    return values


def _dtype_of(array: Array) -> Any:
    return array.dtype if isinstance(array, np.ndarray) else type_name(array)


def _broadcast(job: Job, name: str, array: Array, shape: Shape, dtype: np.dtype[Any]) -> Array:
    if job.home is NUMPY or tuple(array.shape) == shape:
        return job.load(name, array if tuple(array.shape) == shape else np.broadcast_to(array, shape), dtype)
    packed = job.empty(shape, dtype)
    packed[...] = job.load(name, array, dtype)
    return packed


class _Points:
    """Coordinates that broadcast with each other."""

    def __init__(self, coordinates: c.Coordinates, **given: Any) -> None:
        self.arrays = {name: _numbers(name, values, DOUBLE) for name, values in given.items()}
        self.coordinates, self.dtype = coordinates, DOUBLE
        self.shape = np.broadcast_shapes(*(tuple(array.shape) for array in self.arrays.values()))
        if coordinates == "lon_lat":  # NumPy turns degrees into radians in their own precision.
            self.dtype, *others = {np.promote_types(_dtype_of(array), "f2") for array in self.arrays.values()}
            needs_healpy(others or self.dtype == "f2", "degrees in half precision, or in two precisions,")

    def arguments(self, job: Job) -> tuple[Any, ...]:
        loaded = [_broadcast(job, name, array, self.shape, self.dtype) for name, array in self.arrays.items()]
        form = choice("coordinates", self.coordinates), precision_of(self.dtype), math.prod(self.shape)
        return *form, *loaded, *[None] * (3 - len(loaded))


def _plan(job: Job, nside: Any, nest: bool, field: c.Field = "real") -> Plan:
    ordering: c.Ordering = "nested" if nest else "ring"
    return job.plan(served_nside(nside), 0, 0, transform="none", ordering=ordering, field=field)


def _run(job: Job, plan: Plan, function: Callable[..., None], arguments: tuple[Any, ...], batch: Shape = ()) -> None:
    first_bad = job.empty((1,), _INDEX)
    job.session(plan, batch).run(function, *arguments, first_bad)
    if (index := int(job.result(first_bad)[0])) >= 0:
        raise ValueError(f"the point or pixel at the flat index {index} is out of range, or not finite")


def _job_with_healpys_bits(arrays: Iterable[Array]) -> Job:
    """Under install() it takes the CPU, for the C library's trigonometry: on an edge, its last bit picks the pixel."""
    return Job(arrays, light=devices_used.get() is not None)


def _find_pixels(nside: Any, nest: bool, points: _Points) -> Array:
    job = _job_with_healpys_bits(points.arrays.values())
    plan, pixels = _plan(job, nside, nest), job.empty(points.shape, _INDEX)
    _run(job, plan, _native.find_pixels, (*points.arguments(job), pixels))
    return job.result(pixels)[()]


def _centres(nside: Any, ipix: Any, nest: bool, coordinates: c.Coordinates) -> tuple[Array, ...]:
    pixels = _numbers("ipix", ipix, _INDEX)
    job, shape = (_job_with_healpys_bits if coordinates == "vector" else Job)([pixels]), tuple(pixels.shape)
    plan = _plan(job, nside, nest)
    results = [job.empty(shape, float) for _ in range(3 if coordinates == "vector" else 2)]
    form = choice("coordinates", coordinates), c.F64, math.prod(shape), job.load("ipix", pixels, _INDEX)
    _run(job, plan, _native.pixel_positions, (*form, *results, *[None] * (3 - len(results))))
    return tuple(job.result(result)[()] for result in results)


@shared_with_healpy(largest("theta", "phi"))
def ang2pix(
    nside: int,
    theta: Any,
    phi: Any,
    nest: bool = False,
    lonlat: bool = False,
    latauto: bool = False,
    latbounce: bool = True,
) -> Array:
    """Finds the pixel that holds each point.

    On a GPU, about 2 in 10000 of the points that lie exactly on a corner go to another of the pixels that meet there.
    So under :func:`healfft.install`, this function, :func:`vec2pix` and :func:`pix2vec` use the CPU for host arrays.

    Args:
        nside: The resolution.
        theta, phi: Colatitudes and longitudes in radians, as numbers or arrays that broadcast together.
        nest: Whether the pixels are numbered in NESTED order.
        lonlat: If true, `theta` holds longitudes and `phi` latitudes, both in degrees.
        latauto, latbounce: healpy's options for latitudes beyond a pole. A call with `lonlat` and `latauto` goes to
            healpy.

    Returns:
        Pixel numbers as int64, in the shape of the points.

    Example:
        >>> import healfft.healpy as hp
        >>> hp.ang2pix(4, *hp.pix2ang(4, [0, 17, 191]))
        array([  0,  17, 191])
    """
    needs_healpy(lonlat and latauto, "latauto")
    return _find_pixels(nside, nest, _Points("lon_lat" if lonlat else "theta_phi", theta=theta, phi=phi))


@shared_with_healpy(largest("x", "y", "z"))
def vec2pix(nside: int, x: Any, y: Any, z: Any, nest: bool = False) -> Array:
    """Finds the pixel that each vector points to.

    Args:
        nside, nest: As for :func:`ang2pix`.
        x, y, z: The components, as numbers or arrays that broadcast together. The length of a vector must not be 0.

    Returns:
        Pixel numbers as int64, in the shape of the components.
    """
    return _find_pixels(nside, nest, _Points("vector", x=x, y=y, z=z))


@shared_with_healpy(largest("ipix"))
def pix2ang(nside: int, ipix: Any, nest: bool = False, lonlat: bool = False) -> tuple[Array, ...]:
    """Computes the centres of pixels, as angles.

    Args:
        nside, nest: As for :func:`ang2pix`.
        ipix: Pixel numbers, as an integer or an array of any shape.
        lonlat: Whether to return longitude and latitude in degrees, in place of θ and φ in radians.

    Returns:
        A tuple of the two angles, as float64 in the shape of `ipix`.
    """
    return _centres(nside, ipix, nest, "lon_lat" if lonlat else "theta_phi")


@shared_with_healpy(largest("ipix"))
def pix2vec(nside: int, ipix: Any, nest: bool = False) -> tuple[Array, ...]:
    """Computes the centres of pixels, as unit vectors.

    Args:
        nside, ipix, nest: As for :func:`pix2ang`.

    Returns:
        A tuple of x, y and z, as float64 in the shape of `ipix`.
    """
    return _centres(nside, ipix, nest, "vector")


def _points_worth_a_map(call: Call) -> float:
    points = max(elements(call.get("theta")), elements(call.get("phi")))
    return points if points * _PIXELS_FOR_A_POINT >= elements(call.get("m")) else 0


@shared_with_healpy(_points_worth_a_map)
def get_interp_val(m: Any, theta: Any, phi: Any, nest: bool = False, lonlat: bool = False) -> Array:
    """Interpolates maps bilinearly at points.

    healpy gets a call with a masked map. A call with fewer than one point for every 64 pixels counts as small.

    Args:
        m: Real or complex maps of shape `(npix,)` or `(n, npix)`.
        theta, phi, lonlat: The points, as for :func:`ang2pix`.
        nest: Whether the maps are in NESTED order.

    Returns:
        Double-precision values in the shape of the points, after an axis for the maps. Axes of length 1 are dropped.
    """
    maps, points = read_array("m", m), _Points("lon_lat" if lonlat else "theta_phi", theta=theta, phi=phi)
    kind = complex if any(map(is_complex, maps.arrays)) else float
    is_plain = all(is_plain_array(part.owner) and np.can_cast(_dtype_of(part.data), kind) for part in maps.parts)
    needs_healpy(not is_plain, "a map that is not a plain array")
    job, batch = Job([*maps.arrays, *points.arrays.values()]), maps.shape[:-1]
    plan = _plan(job, nside_of(maps), nest, "complex" if kind is complex else "real")
    values, method = job.empty(batch + points.shape, kind), choice("method", "bilinear")
    _run(job, plan, _native.interpolate, (method, *points.arguments(job), maps.load(job, kind), values), batch)
    return job.result(values).squeeze()[()]
