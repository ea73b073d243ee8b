"""The table of operators. Each record gives the shapes, the C call and the adjoint of a function of one array.

Direct calls, JAX's primitive, PyTorch's op and XLA's handler all work from it. Stored programs hold the names and
parameters of the records, and the words of the C calls, so those must keep their meaning.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from .._arrays.item import DOUBLE, Item, Shape
from .._constants import ARRAY_COEFFICIENTS, ARRAY_MAPS, F32, PIXEL_FACTORS_PER_COMPONENT, UNSEEN, UNSEEN_HOLES
from .._core.shapes import arrays_of, check_analysis, coefficients_of, item_of
from .._core.spec import Spec, choice
from .._ops.fields import matrices_of
from .._ops.points import PACKED_BYTES, POSITION_BYTES, WORD

# What stands for an argument that is known only as the call runs. native/xla_calls.hpp reads the same words.
# An array's word may end with an offset in bytes, as in "out+16".
IN, OUT, NULL, CONSTANT, COUNT, FIRST_BAD = "in", "out", "null", "constant", "count", "first_bad"
NUMBERS = "numbers"  # A program's text has the numbers themselves in its place.

# How the constants reach the library: as CONSTANT; as a healfft_points, from angles or from the packed points that are
# the last of them; or as the call's pixel_factors. With the last role there are none, and COUNT is the batch's size.
Role = Literal["constant", "sorted_points", "packed_points", "pixel_factors", "batch_of_points"]
Shapes = Sequence[Shape]

_PIXEL = Item((), np.dtype(np.int64), 0)
_WORKSPACE = ("workspace_size",)


class Call(NamedTuple):
    """An operator, or its adjoint, with all but its arrays.

    Those are the input and any constants. They share their first `mapped_axes`, where each place is a call of its own.
    """

    name: str
    spec: Spec
    parameters: tuple[float, ...] = ()
    is_adjoint: bool = False
    mapped_axes: int = 0

    def adjoint(self) -> "Call":
        return self._replace(is_adjoint=not self.is_adjoint)


class CCall(NamedTuple):
    """`words` and `workspace` are a C function's name, and then its arguments between the plan and the call.

    An argument is a number or a word above. NUMBERS is the array `numbers`, as doubles in host memory.
    """

    spec: Spec
    words: tuple[Any, ...]
    workspace: tuple[Any, ...] = ()
    iterations: int = 0
    flags: int = 0
    numbers: tuple[float, ...] = ()


class Operator(NamedTuple):
    source: Item
    target: Item
    run: CCall
    adjoint: CCall | None = None  # None if it is not linear
    constants: tuple[tuple[str, Item], ...] = ()  # by name; a call may leave out the last ones
    role: Role = "constant"
    points: Shape = ()  # the shape of those in the constants, whose size is COUNT
    width: int = 1  # the numbers that give one of them
    reads_at_points: bool = False  # The target ends with their axes, and each value depends on one point.
    set_format: int = 0  # of the sorted set in packed points, if they have one
    takes_batch: bool = True  # If not, it needs a mapped axis for each axis of its batch.


def _angle_type(precision: float) -> np.dtype[Any]:
    return np.dtype(np.float32) if precision == F32 else DOUBLE


def _with_adjoint(spec: Spec, name: str, *words: Any, **options: Any) -> tuple[CCall, CCall]:
    return CCall(spec, (name, *words), **options), CCall(spec, (f"{name}_adjoint", *words), **options)


def _forward(spec: Spec, _: Shapes, iterations: float) -> Operator:
    arrays = arrays_of(spec)
    check_analysis(spec, int(iterations))
    calls = _with_adjoint(spec, "forward", IN, OUT, workspace=_WORKSPACE, iterations=int(iterations))
    return Operator(arrays.forward_in, arrays.forward_out, *calls)


def _inverse(spec: Spec, _: Shapes) -> Operator:
    arrays, calls = arrays_of(spec), _with_adjoint(spec, "inverse", IN, OUT, workspace=_WORKSPACE)
    return Operator(arrays.forward_out, arrays.forward_in, *calls)


def _at_points(spec: Spec, points: Shape, role: Role, *constants: tuple[str, Item]) -> Operator:
    values = arrays_of(spec).at_points(points).forward_in
    return _inverse(spec, ())._replace(target=values, constants=constants, role=role, points=points)


def _inverse_at(spec: Spec, constants: Shapes, precision: float) -> Operator:
    points, dtype = constants[0][:-1], _angle_type(precision)
    angles = ("positions", Item((*points, 2), dtype)), ("rotations", Item(points, dtype))
    return _at_points(spec, points, "sorted_points", *angles)._replace(width=2, reads_at_points=True)


def _inverse_at_fixed(spec: Spec, constants: Shapes, set_format: float, *shape: float) -> Operator:
    operator = _at_points(spec, tuple(map(int, shape)), "packed_points", ("points", Item(constants[0][-1:], WORD)))
    return operator._replace(set_format=int(set_format))


def pixels_of_lens(spec: Spec) -> Spec:
    """The spec of a lens is that of its sky, with the pixels of its maps."""
    plain = spec._replace(lmax=0, mmax=0, field=0, spin=0, orders=(), tolerance=0, arithmetic=0)
    return plain._replace(transform=choice("transform", "none"))


def _deflection_items(spec: Spec) -> tuple[Item, Item, Item]:
    """A deflection, a motion, and the packed points."""
    one = item_of(spec, ARRAY_MAPS)
    packed = Item((one.size * PACKED_BYTES // WORD.itemsize,), WORD)
    return one._replace(shape=(2, *one.shape)), one._replace(shape=(3, *one.shape)), packed


def _deflect(spec: Spec, _: Shapes) -> Operator:
    deflection, _motion, packed = _deflection_items(spec)
    rotations = f"{OUT}+{deflection.size // 2 * POSITION_BYTES}"
    run = CCall(spec, ("deflect", IN, OUT, rotations), flags=UNSEEN_HOLES)
    return Operator(deflection, packed, run, takes_batch=False)


def _deflect_derivative(spec: Spec, _: Shapes) -> Operator:
    deflection, motion, _packed = _deflection_items(spec)
    calls = _with_adjoint(spec, "deflect_derivative", CONSTANT, IN, OUT)
    return Operator(deflection, motion, *calls, (("deflection", deflection),))


def _lens(spec: Spec, _: Shapes) -> Operator:
    """The points are those of the deflection, which only derivatives read."""
    deflection, _motion, packed = _deflection_items(pixels_of_lens(spec))
    sky = spec._replace(nside=0, grid=None, ordering=0, rings=())
    return _at_points(sky, deflection.component, "packed_points", ("deflection", deflection), ("points", packed))


def _filter(name: str, spec: Spec, _: Shapes, number: float) -> Operator:
    """A real function of l, which is its own adjoint."""
    alm, run = item_of(spec, ARRAY_COEFFICIENTS), CCall(spec, (name, int(number), IN, OUT))
    return Operator(alm, alm, run, run)


def _rotate_alm(spec: Spec, _: Shapes, psi: float, theta: float, phi: float) -> Operator:
    alm = arrays_of(spec).forward_out
    run = CCall(spec, ("rotate_alm", psi, theta, phi, IN, OUT), _WORKSPACE)
    return Operator(alm, alm, run, run._replace(words=("rotate_alm", -phi, -theta, -psi, IN, OUT)))


def _rotate_alm_indirect(spec: Spec, _: Shapes, has_theta: float, as_words: float) -> Operator:
    """As words, the angles keep their digits where JAX has no doubles."""
    alm, angles = coefficients_of(spec), Item((6,), WORD) if as_words else Item((3,), DOUBLE)
    words = CONSTANT, f"{CONSTANT}+8" if has_theta else NULL, f"{CONSTANT}+16", IN, OUT
    calls = _with_adjoint(spec, "rotate_alm_indirect", *words, workspace=_WORKSPACE)
    return Operator(alm, alm, *calls, (("angles", angles),))


def _rotate_alm_derivative(spec: Spec, _: Shapes, x: float, y: float, z: float) -> Operator:
    alm, name = coefficients_of(spec), "rotate_alm_derivative"
    return Operator(alm, alm, CCall(spec, (name, x, y, z, IN, OUT)), CCall(spec, (name, -x, -y, -z, IN, OUT)))


def _field_items(spec: Spec, fields: float) -> tuple[Item, Item]:
    """Coefficients and matrices."""
    one = coefficients_of(spec)
    return one._replace(shape=(int(fields), *one.shape)), matrices_of(spec, int(fields))


def _cross_spectra(spec: Spec, constants: Shapes, fields: float) -> Operator:
    """Without `other`, it is not linear."""
    alm, spectra = _field_items(spec, fields)
    run, adjoint = _with_adjoint(spec, "cross_spectra", int(fields), IN, CONSTANT if constants else NULL, OUT)
    return Operator(alm, spectra, run, adjoint if constants else None, (("other", alm),))


def _mix_fields(spec: Spec, _: Shapes, fields: float) -> Operator:
    alm, matrices = _field_items(spec, fields)
    calls = _with_adjoint(spec, "mix_fields", int(fields), CONSTANT, IN, OUT)
    return Operator(alm, alm, *calls, (("matrices", matrices),))


def _factor_covariance(spec: Spec, _: Shapes, fields: float) -> Operator:
    matrices = _field_items(spec, fields)[1]
    return Operator(matrices, matrices, CCall(spec, ("factor_covariance", int(fields), IN, OUT, NULL)))


def _draw_unit_fields(spec: Spec, _: Shapes, fields: float) -> Operator:
    run = CCall(spec, ("draw_unit_fields", int(fields), IN, OUT))
    return Operator(Item((3,), WORD), _field_items(spec, fields)[0], run)


def _reorder(spec: Spec, _: Shapes, source: float, to: float) -> Operator:
    """One plan serves all orderings, but the library judges whether this nside has them."""
    orderings = int(source), int(to)
    items = [item_of(spec._replace(ordering=ordering), ARRAY_MAPS) for ordering in orderings]
    run, adjoint = (CCall(spec, ("reorder_between", *pair, IN, OUT)) for pair in (orderings, orderings[::-1]))
    return Operator(items[0], items[1], run, adjoint)


def _point(coordinates: float, precision: float) -> Item:
    if coordinates == choice("coordinates", "pixel"):
        return _PIXEL
    return Item((3 if coordinates == choice("coordinates", "vector") else 2,), _angle_type(precision))


def _find_pixels(spec: Spec, _: Shapes, coordinates: float) -> Operator:
    item_of(spec, ARRAY_MAPS)  # The library judges the options.
    run = CCall(spec, ("find_pixels", int(coordinates), spec.precision, COUNT, IN, NULL, NULL, OUT, FIRST_BAD))
    return Operator(_point(coordinates, spec.precision), _PIXEL, run, role="batch_of_points")


def _pixel_positions(spec: Spec, _: Shapes, coordinates: float) -> Operator:
    item_of(spec, ARRAY_MAPS)
    run = CCall(spec, ("pixel_positions", int(coordinates), spec.precision, COUNT, IN, OUT, NULL, NULL, FIRST_BAD))
    return Operator(_PIXEL, _point(coordinates, spec.precision), run, role="batch_of_points")


def _interpolate(spec: Spec, constants: Shapes, method: float, coordinates: float, precision: float) -> Operator:
    maps, point = item_of(spec, ARRAY_MAPS), _point(coordinates, precision)
    points = constants[0][: len(constants[0]) - len(point.shape)]
    values, positions = Item(maps.shape[:-1] + points, maps.dtype), Item(points + point.shape, point.dtype)
    words = int(method), int(coordinates), int(precision), COUNT, CONSTANT, NULL, NULL, IN, OUT, FIRST_BAD
    adjoint = CCall(spec, ("interpolate_adjoint", *words), ("interpolate_workspace_size", COUNT))
    run = CCall(spec, ("interpolate", *words))
    return Operator(maps, values, run, adjoint, (("positions", positions),), "constant", points, point.size, True)


def _resize_map(spec: Spec, _: Shapes, nside: float, ordering: float, missing: float, power: float) -> Operator:
    new = spec._replace(nside=int(nside), ordering=int(ordering))
    run = CCall(new, ("resize_map", spec.nside, spec.ordering, int(missing), power, IN, OUT))
    back = CCall(spec, ("resize_map", new.nside, new.ordering, int(missing), -2 - power, IN, OUT))
    is_linear = missing == choice("missing", "none")
    return Operator(item_of(spec, ARRAY_MAPS), item_of(new, ARRAY_MAPS), run, back if is_linear else None)


def _rotate_map(spec: Spec, _: Shapes, *matrix: float) -> Operator:
    maps = item_of(spec, ARRAY_MAPS)
    run, workspace = CCall(spec, ("rotate_map", NUMBERS, IN, OUT), numbers=matrix), "interpolate_workspace_size"
    adjoint = run._replace(words=("rotate_map_adjoint", NUMBERS, IN, OUT), workspace=(workspace, maps.shape[-1]))
    return Operator(maps, maps, run, adjoint)


def _dipole(name: str, spec: Spec, constants: Shapes, degree: float, cut: float, is_linear: float) -> Operator:
    """The linear one is for maps with no missing pixel."""
    maps, is_fit = item_of(spec, ARRAY_MAPS), name == "fit_dipole"
    are_apart = bool(constants) and len(constants[0]) > 1  # Each component has weights of its own.
    words = name, int(degree), cut, math.nan if is_linear else UNSEEN, IN, OUT, *([] if is_fit else [NULL])
    run = CCall(spec, words, ("dipole_workspace_size",), flags=PIXEL_FACTORS_PER_COMPONENT * are_apart)
    adjoint = run._replace(words=(f"{name}_adjoint", int(degree), cut, IN, OUT)) if is_linear else None
    weights = (("weights", maps if are_apart else Item(maps.component, maps.dtype)),)
    target = Item((*maps.shape[:-1], 4), DOUBLE) if is_fit else maps
    return Operator(maps, target, run, adjoint, weights, "pixel_factors" if constants else "constant")


# Each takes a Spec, the shapes of the constants and a call's parameters, which PyTorch stores as floats.
OPERATORS: dict[str, Callable[..., Operator]] = {
    "forward": _forward,
    "inverse": _inverse,
    "inverse_at": _inverse_at,
    "inverse_at_fixed": _inverse_at_fixed,
    "lens": _lens,
    "deflect": _deflect,
    "deflect_derivative": _deflect_derivative,
    "shift_spin": functools.partial(_filter, "shift_spin"),
    "rotate_alm": _rotate_alm,
    "rotate_alm_indirect": _rotate_alm_indirect,
    "rotate_alm_derivative": _rotate_alm_derivative,
    "cross_spectra": _cross_spectra,
    "mix_fields": _mix_fields,
    "factor_covariance": _factor_covariance,
    "draw_unit_fields": _draw_unit_fields,
    "laplacian": functools.partial(_filter, "laplacian"),
    "reorder": _reorder,
    "find_pixels": _find_pixels,
    "pixel_positions": _pixel_positions,
    "interpolate": _interpolate,
    "resize_map": _resize_map,
    "rotate_map": _rotate_map,
    "fit_dipole": functools.partial(_dipole, "fit_dipole"),
    "remove_dipole": functools.partial(_dipole, "remove_dipole"),
}


def shapes(arrays: Sequence[Any], first_axis: int = 0) -> list[Shape]:
    return [tuple(each.shape)[first_axis:] for each in arrays]


def _resolved(call: Call, constants: Shapes = ()) -> Operator:
    operator = OPERATORS[call.name](call.spec, [shape[call.mapped_axes :] for shape in constants], *call.parameters)
    if not call.is_adjoint:
        return operator
    source, target, run, adjoint, *_ = operator
    assert adjoint is not None
    return operator._replace(source=target, target=source, run=adjoint, adjoint=run, reads_at_points=False)


_remembered = functools.lru_cache(maxsize=256)(_resolved)


def operator_of(call: Call, constants: Shapes = ()) -> Operator:
    """For constants of these shapes, whose sizes may be symbols."""
    return _resolved(call, constants) if constants else _remembered(call)


def checked(call: Call, shape: Shape, constants: Shapes = ()) -> tuple[Operator, Shape]:
    """The operator and the batch, for arrays of these shapes. It needs no plan, which may take seconds to make."""
    if not constants:
        operator = _remembered(call)
        return operator, operator.source.batch_of("the input", shape)
    operator, sets = _resolved(call, constants), shape[: call.mapped_axes]
    for index, given in enumerate(constants):
        name, item = operator.constants[index]
        if given != sets + item.shape:
            raise ValueError(f"{name} has shape {given}, but this call needs {sets + item.shape}")
    return operator, sets + operator.source.batch_of("the input", shape[call.mapped_axes :])
