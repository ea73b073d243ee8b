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
    """The keyword arguments that describe a transform."""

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
