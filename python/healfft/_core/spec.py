"""What a plan computes, apart from where: its options as the C API's integers."""

import functools
import re
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict, Unpack, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _constants as c
from .._arrays.arguments import integer, one_of, real
from .._arrays.masks import without_mask
from .._arrays.spaces import is_narrow
from .._constants import F32, F64, MAX_LAPLACIAN_POWER, Ordering, Transform
from .grid import Grid
from .subsets import Runs, Subset, runs_of

# The names of each enum of healfft.h, by option: RingNorm is "ring_norm".
CHOICES: dict[str, tuple[str, ...]] = {
    re.sub(r"\B(?=[A-Z])", "_", name).lower(): names for name, value in vars(c).items() if (names := get_args(value))
} | {"method": get_args(c.Interpolation)}

Pixelisation = int | Grid | None  # an nside or a grid; None where the option `grid` gives it

FORWARD, INVERSE, FORWARD_ADJOINT, INVERSE_ADJOINT = range(4)


class Options(TypedDict, total=False):
    """The keyword arguments that describe a transform, for :class:`~healfft.Plan` and for the functions.

    This class only names them for type checkers: pass them as keywords. Options that do not fit together raise a
    `ValueError`. :doc:`/conventions` has the formulas and the layouts.

    Keyword Args:
        transform: What the plan computes.

            - `"sht"` (default): between maps and coefficients a_lm.
            - `"ring_fft"`: between maps and the Fourier modes of each ring. It needs `mmax`, and a real or complex
              field of spin 0. It takes no `lmax`, `alm_layout`, `weights` or `radius`.
            - `"legendre"`: between ring modes and coefficients, which is the other half of an SHT. It needs
              `ordering="ring"`.
            - `"points"`: between coefficients and values at :class:`~healfft.Points`.
            - `"rotation"`: for :meth:`healfft.Plan.rotate_alm`. It has every order up to `lmax`, so it takes no
              `orders` and no smaller `mmax`.
            - `"none"`: no transform. The plan has the arrays of an SHT but no tables, so it is the quickest to make
              for methods such as :meth:`~healfft.Plan.alm2cl`. Without an nside or a grid it has no maps.

            `"points"` and `"rotation"` have no maps, and so take no nside or grid. A plan without maps takes no
            `ordering`, `weights`, `ring_weights` or `rings`.
        field: What the components of maps and coefficients mean.

            - `"real"` (default): at spin 0, one real map and its a_lm. At a positive spin, the maps (Q, U) and the
              coefficients (E, B).
            - `"complex"`: one complex map of any spin, and coefficients for both signs of m.
            - `"tqu"`: the maps (T, Q, U) and the coefficients (T, E, B).
            - `"gradient"`: the maps (Q, U) of a positive spin, and E alone. B is zero.
            - `"wind"`: the maps (eastward, northward), and the coefficients of (divergence, vorticity).
            - `"scalar_gradient"`: the eastward and northward derivatives of a scalar, and that scalar's a_lm.

            :doc:`/winds` describes the last two.
        spin: An integer whose magnitude is at most `lmax`. Only a complex field takes a negative one. The default is
            0, except that `"tqu"` always has 2, and `"wind"` and `"scalar_gradient"` always have 1.
        ordering: The order of HEALPix's pixels, in maps and in `pixel_factors`.

            - `"ring"` (default).
            - `"nested"`, for which nside must be a power of two.
            - `"xy"`, `"xy_east"`, `"xy_north"` or `"xy_west"`, each also with the suffix `_clockwise`. The map is
              still flat, and reshapes to 12 square images, `(12, nside, nside)`.

        alm_layout: How one component of coefficients is stored.

            - `"default"`: `"dense"` for a complex field, and otherwise `"m_major"`.
            - `"m_major"`: healpy's flat array, one order m after another.
            - `"l_major"`: a flat array, one degree l after another.
            - `"dense"`: a matrix of shape `(lmax + 1, mmax + 1)`. A complex field takes only this layout. Its shape
              is then `(lmax + 1, 2 * mmax + 1)`, with order m in column `mmax + m`.
            - `"real_packed"`: a flat array of real numbers.

        weights: The quadrature of analysis on HEALPix. With `"uniform"` (default), each pixel weighs `4 pi / npix`.
            `"ring"` multiplies that by `1 + w` for each ring. healfft computes these ring weights, and reads no file.
        ring_weights: Your own values of w, as a sequence of `2 * nside` numbers from the pole to the equator. They
            imply `weights="ring"`. The default is `None`.
        ring_norm: How a ring FFT scales a ring of n pixels. `"none"` (default) does not scale it. `"backward"` divides
            the inverse transform by n, `"forward"` divides the forward one by n, and `"ortho"` divides both by
            `sqrt(n)`.
        ring_phase: Where a ring FFT measures longitude from. It is `"meridian"` (default) for phi = 0, or
            `"first_pixel"` for the first pixel of each ring.
        ring_strategy: How rings are grouped into batches of FFTs, which affects only speed and rounding. `"auto"`
            (default) is the fastest. `"batched"` pads the short rings to a few common lengths. `"per_length"` plans
            an FFT for each length, which takes long.
        threads: The number of host threads, for CPU transforms, for copies to and from a GPU, and for planning. The
            default, 0, means as many as OpenMP would use.
        batch_hint: The batch size to tune the plan for. The default is 1. Any batch size runs.
        rings: The HEALPix rings that maps hold, from 1 at the north pole to `4 * nside - 1`. Give a sequence, a range
            or an integer array that ascends strictly and is not empty. It needs `ordering="ring"`. The default,
            `None`, means all rings. A function reads a list or an array again at every call, so in a loop prefer a
            range or a :class:`~healfft.Plan`.
        orders: The orders m that coefficients hold, from 0 to `mmax`, in the same form as `rings`. It needs the layout
            `"m_major"` or `"real_packed"`, and a field that is not complex. The default, `None`, means all orders.
        grid: A :class:`~healfft.Grid`, as another way to pass one in place of nside. A transform on a grid takes no
            `ordering`, `weights`, `ring_weights` or `rings`. The default is `None`.
        tolerance: The relative L2 error that `transform="points"` may have. It is from 1e-2 down to 2e-13, or down to
            1e-6 in single precision. A larger one is faster. The default, `None`, means the smallest.
        arithmetic: `"double"` (default) or `"single"`. By default even a single-precision plan sums in double.
            `"single"` avoids that, for GPUs that are slow in double, at some cost in accuracy (see :doc:`/limits`).
            It needs single precision, and a rotation refuses it. The CPU accepts it and stays in double.
        unchecked_analysis: `True` runs an analysis that is otherwise refused because its result would be far from the
            true coefficients. There are two such cases: a named grid with too few rings or pixels, and iterations on
            HEALPix with `lmax > 4 * nside`, where they diverge. The default is `False`.
        radius: The radius of the sphere, for winds, scalar gradients and Laplacians. It is from 1e-30 to 1e30, and 1
            by default.

    Example:
        >>> healfft.Plan(8, 16, field="tqu", alm_layout="dense").forward_out_shape
        (3, 17, 17)
        >>> healfft.Plan(8, 16, rings=[1, 2]).forward_in_shape  # The first two rings have 4 and 8 pixels.
        (12,)
    """

    transform: Transform
    field: c.Field
    spin: int
    ordering: Ordering
    alm_layout: c.AlmLayout
    weights: c.Weights
    ring_norm: c.RingNorm
    ring_phase: c.RingPhase
    ring_strategy: c.RingStrategy
    threads: int
    batch_hint: int
    rings: Subset
    orders: Subset
    ring_weights: Sequence[float] | NDArray[np.floating[Any]] | None
    grid: Grid | None
    tolerance: float | None
    arithmetic: c.Arithmetic
    unchecked_analysis: bool
    radius: float


_OPTION_NAMES = tuple(Options.__annotations__)
_SPINS = {"tqu": 2, "wind": 1, "scalar_gradient": 1}


class Spec(NamedTuple):
    """A field's place is its key in a description, so new fields go last, with a default of 0, () or None.

    Pickles of version 1 name this class, and give it the first 15.
    """

    transform: int
    nside: int
    lmax: int
    mmax: int
    precision: int
    field: int
    spin: int
    ordering: int
    alm_layout: int
    weights: int
    ring_norm: int
    ring_phase: int
    ring_strategy: int
    threads: int
    batch_hint: int
    rings: Runs = ()
    orders: Runs = ()
    ring_weights: tuple[int, ...] = ()  # the bits of each double
    grid: Grid | None = None  # and then nside is 0
    tolerance: int = 0  # the bits of a double
    arithmetic: int = 0
    unchecked_analysis: int = 0
    radius: int = 0  # the bits of a double, or 0 for 1


def name_of(spec: Spec, option: str) -> str:
    index: int = getattr(spec, option)
    return CHOICES[option][index]


def precision_of(dtype: DTypeLike) -> int:
    known = np.dtype(dtype)
    if known.char not in "fFdD":
        raise ValueError(f"dtype = {known} is neither float64 nor float32")
    return F32 if known.char in "fF" else F64


def precision_for(array: Any) -> int:
    return F32 if is_narrow(array) else F64


def choice(option: str, value: object) -> int:
    return one_of(option, value, CHOICES[option])


def reordering(spec: Spec, source: Ordering | None, to: Ordering) -> tuple[int, int]:
    """The orderings that a reorder reads and writes."""
    written = choice("ordering", to)
    if source is None:
        for name, ordering in (("to", to), ("the plan's ordering", name_of(spec, "ordering"))):
            if ordering not in ("ring", "nested"):
                raise TypeError(f"{name} is {ordering!r}, so reorder needs `source`")
        source = "nested" if to == "ring" else "ring"
    return choice("ordering", source), written


def _floats(name: str, values: Any) -> tuple[float, ...]:
    values = values if type(values) in (tuple, list) else without_mask(name, values)
    listed = values.tolist() if hasattr(values, "tolist") else values
    if not isinstance(listed, (list, tuple)) or not all(isinstance(value, (int, float)) for value in listed):
        raise TypeError(f"{name} is not a sequence of real numbers")
    return tuple(listed)


def _bits(values: Sequence[float]) -> tuple[int, ...]:
    """Of doubles. Through text, which makes a constant of a float that torch.compile has made a symbol."""
    constants = [float.fromhex(float(value).hex()) for value in values]
    return struct.unpack(f"{len(values)}q", struct.pack(f"{len(values)}d", *constants))


def _ring_weight_bits(nside: int, weights: Any) -> tuple[int, ...]:
    if weights is None:
        return ()
    if nside == 0:
        raise ValueError("ring_weights needs HEALPix; a Grid has its own `weights`")
    values = _floats("ring_weights", weights)
    if len(values) != 2 * nside:
        raise ValueError(f"ring_weights has {len(values)} values, but nside = {nside} needs {2 * nside}")
    return _bits(values)


def _tolerance_bits(tolerance: Any) -> int:
    return 0 if tolerance is None else _bits([real("tolerance", tolerance)])[0]


def _arithmetic(name: object, precision: int) -> int:
    index = choice("arithmetic", name)
    if index and precision != F32:
        raise ValueError(f"arithmetic = {name!r} needs float32 or complex64 arrays, but these are in double precision")
    return index


def _radius_bits(given: Any) -> int:
    radius = real("radius", given)
    if radius == 0:  # The library would read 1.
        raise ValueError("radius = 0 is not positive")
    return 0 if radius == 1 else _bits([radius])[0]


def _double(bits: int) -> float:
    return float(struct.unpack("d", struct.pack("q", bits))[0])


def tolerance_of(spec: Spec) -> float | None:
    return _double(spec.tolerance) if spec.tolerance else None


def radius_of(spec: Spec) -> float:
    return _double(spec.radius) if spec.radius else 1.0


def spin_of(options: Options) -> int:
    """Some fields have only one."""
    return integer("spin", options.get("spin", _SPINS.get(str(options.get("field")), 0)), -(2**31))


def laplacian_power(power: Any) -> int:
    return integer("power", power, -MAX_LAPLACIAN_POWER, MAX_LAPLACIAN_POWER)


def _nside_and_grid(transform: str, nside: Pixelisation, grid: Grid | None) -> tuple[int, Grid | None]:
    if transform in ("points", "rotation"):
        if nside is not None or grid is not None:
            raise TypeError(f"transform={transform!r} takes no nside or Grid, so give lmax by name")
        return 0, None
    if grid is None:
        if nside is None and transform == "none":  # It has coefficients alone.
            return 0, None
        if nside is None:
            raise TypeError("a transform needs an nside or a Grid")
        return (0, nside) if isinstance(nside, Grid) else (integer("nside", nside, 1), None)
    if not isinstance(grid, Grid):
        raise TypeError(f"grid = {grid!r} is not a healfft.Grid")
    if nside is not None:
        raise TypeError(f"a transform takes an nside or a Grid, but was given both {nside!r} and grid = {grid!r}")
    return 0, grid


def describe(nside: Pixelisation, lmax: int | None, mmax: int | None, precision: int, options: Options) -> Spec:
    """Fills in the defaults; the library judges the combination. Plain Python, so that torch.compile can trace it."""
    for name in options:
        if name not in _OPTION_NAMES:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(_OPTION_NAMES)}")
    transform, field = options.get("transform", "sht"), options.get("field", "real")
    transform_index = choice("transform", transform)
    nside, grid = _nside_and_grid(transform, nside, options.get("grid"))
    if transform == "ring_fft":
        if lmax is not None or mmax is None:
            raise ValueError(f"a ring FFT takes mmax and no lmax, but lmax = {lmax} and mmax = {mmax}")
        lmax = 0
    elif lmax is None and nside == 0:
        kind = f"transform={transform!r}" if grid is None else "a transform on a Grid"
        raise ValueError(f"{kind} needs lmax, which has a default only on HEALPix")
    else:
        lmax = 3 * nside - 1 if lmax is None else integer("lmax", lmax)
    layout = options.get("alm_layout", "default")
    if layout == "default" and transform != "ring_fft":
        layout = "dense" if field == "complex" else "m_major"
    ring_weights = _ring_weight_bits(nside, options.get("ring_weights"))
    return Spec(
        transform_index,
        nside,
        lmax,
        lmax if mmax is None else integer("mmax", mmax),
        precision,
        choice("field", field),
        spin_of(options),
        choice("ordering", options.get("ordering", "ring")),
        choice("alm_layout", layout),
        choice("weights", options.get("weights", "ring" if ring_weights else "uniform")),
        choice("ring_norm", options.get("ring_norm", "none")),
        choice("ring_phase", options.get("ring_phase", "meridian")),
        choice("ring_strategy", options.get("ring_strategy", "auto")),
        integer("threads", options.get("threads", 0)),
        integer("batch_hint", options.get("batch_hint", 1)),
        runs_of("rings", options.get("rings")),
        runs_of("orders", options.get("orders")),
        ring_weights,
        grid,
        _tolerance_bits(options.get("tolerance")),
        _arithmetic(options.get("arithmetic", "double"), precision),
        int(bool(options.get("unchecked_analysis"))),
        _radius_bits(options.get("radius", 1)),
    )


def coefficients_alone(spec: Spec, lmax: int, mmax: int | None) -> Spec:
    """The same field and layout with other limits, and with no maps."""
    options: Any = {name: name_of(spec, name) for name in ("field", "alm_layout")}
    return describe_quickly(None, lmax, mmax, spec.precision, options | {"transform": "none", "spin": spec.spin})


def fixed_as(transform: Transform, options: Options) -> Options:
    """The options of a function that has only this transform."""
    if options.get("transform", transform) != transform:
        raise TypeError(f"transform = {options['transform']!r}, but this function has transform={transform!r}")
    return {**options, "transform": transform}


@functools.lru_cache(maxsize=256, typed=True)
def _remembered(
    nside: Pixelisation, lmax: int | None, mmax: int | None, precision: int, /, **options: Unpack[Options]
) -> Spec:
    return describe(nside, lmax, mmax, precision, options)


# Any other object may change and keep its hash, as a tensor does, or equal one that would be refused, as (1.0,) does.
_KEY_TYPES = frozenset({bool, int, float, str, range, Grid, type(None)})
_LIST_TYPES = {"rings": int, "orders": int, "ring_weights": float}


def describe_quickly(nside: Pixelisation, lmax: int | None, mmax: int | None, precision: int, options: Options) -> Spec:
    keys: Any = options
    are_keys = _KEY_TYPES.issuperset(map(type, (nside, lmax, mmax)))
    for name, value in options.items():
        if type(value) not in _KEY_TYPES:
            listed: Any = value.tolist() if type(value) is np.ndarray else value
            if type(listed) in (list, tuple) and set(map(type, listed)) == {_LIST_TYPES.get(name)}:
                keys = keys | {name: tuple(listed)}
            else:
                are_keys = False
    if are_keys:
        return _remembered(nside, lmax, mmax, precision, **keys)
    return describe(nside, lmax, mmax, precision, options)
