"""Points: where a plan with transform="points" evaluates a field."""

import math
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arrays.arguments import require_radians
from .._arrays.item import BYTE, DOUBLE, REALS, Shape
from .._arrays.library import LibrarySpace
from .._arrays.session import Session
from .._arrays.spaces import NUMPY, Array, Space, is_complex, space_of
from .._constants import F64, UNCHECKED_POINTS, UNSEEN_HOLES
from .._core.base_plan import SortedPoints
from .._core.plan import Plan
from .._core.shapes import points_shape
from .._core.spec import precision_for
from .._cuda.devices import HOST

# Packed points are one array of words, since JAX may have no doubles. It ends with the positions and then the
# rotations, as doubles. Their sorted set may come first. native/xla_handlers.cpp reads the same.
WORD = np.dtype(np.int32)
POSITION_BYTES, PACKED_BYTES = 16, 24  # of a point
_SET_ALIGNMENT = 16


def _take_angles(session: Session, name: str, angles: Any, dtype: np.dtype[Any]) -> Array:
    require_radians(name, angles)
    if hasattr(angles, "dtype") and is_complex(angles):
        raise TypeError(f"{name} is complex, but angles are real")
    return session.take(name, angles, dtype)


def _take(session: Session, positions: Any, rotations: Any) -> tuple[Shape, Array, Array]:
    dtype = REALS[precision_for(positions)]
    positions = _take_angles(session, "positions", positions, dtype)
    rotations = None if rotations is None else _take_angles(session, "rotations", rotations, dtype)
    return (
        points_shape(tuple(positions.shape), None if rotations is None else tuple(rotations.shape)),
        positions,
        rotations,
    )


def memory_sizes(plan: Plan, count: int, batch: int) -> tuple[int, int]:
    """The bytes of a workspace for setting `count` points and transforming at them, and those of their set."""
    size, setting_bytes = _native.points_size(plan.handle, count)
    # The library sizes a workspace from a set, and touches no array while it does.
    stand_in = _native.Memory(plan.handle, 1)
    points = _native.PointSet(plan.handle, count, stand_in.address, size)
    call = _native.Call(batch=batch, points=points.address)
    return max(_native.workspace_size(plan.handle, call), setting_bytes), size


class Points(SortedPoints):
    """Points on the sphere, sorted for one plan and kept on its device.

    Pass them as `points` to :meth:`~healfft.Plan.inverse`, :meth:`~healfft.Plan.inverse_adjoint` or
    :meth:`~healfft.Plan.solve`. They take the place of a map's pixels, and values keep the order of `positions`. Any
    number of calls can share one set of points, and a plan can have any number of sets. Points cannot be pickled or
    copied. For points that serve only one call, :func:`healfft.inverse_at` is simpler.

    On a GPU, make the points from the same array library as the arrays that you transform. Otherwise each transform
    waits for its stream. A CUDA graph can capture the transforms, and :meth:`set` with `check=False`. Keep the points
    for as long as the graph.

    Args:
        plan: A :class:`~healfft.Plan` with `transform="points"`.
        positions: theta and phi in radians, of shape `(*shape, 2)` with at least one axis in `shape`. theta is from 0
            to pi, and phi is any finite number. `float32` and narrower types are read in single precision, and all else
            in double. Prefer doubles, even for a single-precision plan. The array is not needed after the call.
        rotations: An optional angle psi for each point, of shape `shape`. The value of a field of spin s at that point,
            such as `Q + iU`, is multiplied by `exp(i * s * psi)`. It is read in the precision of `positions`.
        check: `True` waits for the stream and refuses bad points. With `False`, a bad point has the value NaN, and
            makes every coefficient of the adjoint NaN.

    Raises:
        ValueError: A point is bad, because its theta is out of range or one of its angles is not finite. The message
            has the flat index of the first one.

    Example:
        The field `cos(theta)` at the north pole, at 60 degrees from it, and at the south pole:

        >>> plan = healfft.Plan(lmax=1, transform="points")
        >>> points = healfft.Points(plan, [[0, 0], [np.pi / 3, 2], [np.pi, 0]])
        >>> plan.inverse([0, np.sqrt(4 * np.pi / 3), 0], points=points).round(6)
        array([ 1. ,  0.5, -1. ])
    """

    _plan: Plan

    def __init__(self, plan: Plan, positions: Array, rotations: Array = None, *, check: bool = True) -> None:
        if not isinstance(plan, Plan):
            raise TypeError(f"plan is a {type(plan).__name__}, not a healfft.Plan")
        self._create(space_of(positions), plan, positions, rotations, check)

    def _create(self, space: Space, plan: Plan, positions: Any, rotations: Any, check: bool) -> None:
        plan.require_transform("Points", "points")
        session = Session(space, plan.handle)
        shape, *angles = _take(session, positions, rotations)
        self._allocate(session, plan, shape)
        self._fill(session, angles, check)

    def _allocate(self, session: Session, plan: Plan, shape: Shape) -> None:
        self._plan, self._shape = plan, shape
        size, self._setting_bytes = _native.points_size(plan.handle, self.size)
        # A LibrarySpace keeps a plan alive, which should not be another one.
        can_hold = session.space.device == plan.handle.device and not isinstance(session.space, LibrarySpace)
        self._home = session.space if can_hold else LibrarySpace(plan.handle)
        self.memory = self._home.empty((size,), BYTE)
        self.handle = _native.PointSet(plan.handle, self.size, self._home.address(self.memory), size)

    def __reduce__(self) -> NoReturn:
        raise TypeError("Points cannot be pickled or copied: keep their plan and positions instead")

    def __repr__(self) -> str:
        return f"Points({self.plan}, <shape {self.shape}>)"

    @property
    def plan(self) -> Plan:
        """The plan that the points were sorted for."""
        return self._plan

    @property
    def size(self) -> int:
        """The number of points."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The bytes that the points hold on the plan's device."""
        return int(self.memory.nbytes)

    def set(self, positions: Array, rotations: Array = None, *, check: bool = True) -> None:
        """Replaces the points by new ones of the same shape, in the same memory and in stream order.

        The old points are gone even if `check` then refuses the new ones. No other thread or stream may use the points
        meanwhile.

        Args:
            positions, rotations, check: As for :class:`~healfft.Points`.
        """
        session = Session(space_of(positions), self.plan.handle)
        shape, *angles = _take(session, positions, rotations)
        if shape != self.shape:
            raise ValueError(f"positions has shape {(*shape, 2)}, but these points need {(*self.shape, 2)}")
        self._fill(session, angles, check)

    def check(self) -> None:
        """Waits for the current stream, and checks points that were given with `check=False`.

        Raises:
            ValueError: A point is bad. The message has the flat index of the first one.
        """
        _native.points_check(self._home.stream(), self.handle)

    def _fill(self, session: Session, angles: list[Array], check: bool) -> None:
        session.call.flags |= UNCHECKED_POINTS
        session.set_workspace(None, lambda *_: self._setting_bytes)
        session.share(self.memory)
        session.run(_native.points_set, precision_for(angles[0]), *angles, on=self.handle)
        if check:
            _native.points_check(session.stream, self.handle)


def points_in(space: Space, plan: Plan, positions: Any, rotations: Any, check: bool) -> Points:
    """For calls in this space, whichever library holds the positions."""
    points = Points.__new__(Points)
    points._create(space, plan, positions, rotations, check)  # noqa: SLF001
    return points


def unfilled_points(session: Session, plan: Plan, shape: Shape) -> Points:
    """For that session to fill."""
    points = Points.__new__(Points)
    points._allocate(session, plan, shape)  # noqa: SLF001
    session.share(points.memory)
    session.call.flags |= UNCHECKED_POINTS
    return points


def _sort_packed(session: Session, words: Array, count: int, points: _native.PointSet) -> None:
    positions = session.address(words) + words.nbytes - PACKED_BYTES * count
    session.set_workspace(None, lambda handle, _: _native.points_size(handle, count)[1])
    session.run(_native.points_set, F64, positions, positions + POSITION_BYTES * count, on=points)


def packed_points(plan: Plan, positions: Any, rotations: Any) -> tuple[Shape, NDArray[np.int32]]:
    """Checked and sorted, from host memory and into it."""
    shape, positions, rotations = _take(Session(NUMPY, plan.handle), positions, rotations)
    count = math.prod(shape)
    size = _native.points_size(plan.handle, count)[0]
    doubles = np.zeros(size // DOUBLE.itemsize + count % 2 + 3 * count)  # An even number keeps a stack of them aligned.
    angles = doubles[len(doubles) - 3 * count :]
    angles[: 2 * count], angles[2 * count :] = positions.ravel(), 0 if rotations is None else rotations.ravel()
    session = Session(NUMPY if plan.handle.device == HOST else LibrarySpace(plan.handle), plan.handle)
    words = session.take("points", doubles.view(WORD), WORD)
    points = _native.PointSet(plan.handle, count, session.address(words), size)
    _sort_packed(session, words, count, points)
    _native.points_check(session.stream, points)
    return shape, words if session.space is NUMPY else words.to_host()


def unpacked_points(session: Session, plan: Plan, words: Array, count: int, set_format: int) -> _native.PointSet:
    """The set that packed points hold, if it suits the plan, and else a new one. It lasts as long as the session."""
    words = session.take("points", words, WORD)
    if (set_bytes := words.nbytes - PACKED_BYTES * count) < 0:
        raise ValueError(f"points has {words.nbytes} bytes, which is too few for {count} points")
    if set_format == _native.points_format(plan.handle) and session.address(words) % _SET_ALIGNMENT == 0:
        points = _native.PointSet(plan.handle, count, session.address(words), set_bytes)
        _native.points_restore(points, set_format)
        return points
    setting = Session(session.space, plan.handle)
    sorted_anew = unfilled_points(setting, plan, (count,))
    setting.call.flags |= UNSEEN_HOLES
    _sort_packed(setting, words, count, sorted_anew.handle)
    session.share(sorted_anew.memory)
    return sorted_anew.handle
