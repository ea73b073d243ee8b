"""Points: where a plan with transform="points" evaluates a field."""

import math
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _native
from ._arguments import require_radians
from ._session import BYTE, Session
from ._shapes import DOUBLE, points_shape
from ._spaces import Array, LibrarySpace, Space, is_complex, is_narrow, space_of
from ._spec import F32, F64

if TYPE_CHECKING:
    from ._plan import Plan


def _take_angles(session: Session, name: str, angles: Any, dtype: np.dtype[Any]) -> Array:
    require_radians(name, angles)
    if hasattr(angles, "dtype") and is_complex(angles):
        raise TypeError(f"{name} is complex, but angles are real")
    return session.take(name, angles, dtype)


def memory_sizes(plan: "Plan", count: int, batch: int, has_l_factors: bool) -> tuple[int, int]:
    """The bytes of a workspace for setting `count` points and transforming at them, and those of their set."""
    size, setting_bytes = plan._handle.points_size(count)
    # The library sizes a workspace from a set, and touches no array while it does.
    stand_in = plan._handle.allocate(1)
    call = batch, 0, 0, 0, 0, 0, stand_in.address if has_l_factors else 0
    workspace = plan._handle.workspace_size(call, False, plan._handle.create_points(count, stand_in.address, size))
    return max(workspace, setting_bytes), size


class Points:
    """Points on the sphere, sorted for one plan and kept on its device. Any number of calls can share them.

    `positions` is (..., 2), theta and then phi in radians, and a field's values have the shape of its other axes.
    `rotations` is an angle psi for each point, where a field of spin s is then multiplied by exp(i s psi). Both are
    read in the precision of `positions`, and are not needed afterwards.

    With `check`, it waits for the stream and refuses a theta outside [0, pi] or an angle that is not finite.
    Without, such a point has the value NaN, and makes all of the adjoint NaN.
    """

    def __init__(self, plan: "Plan", positions: Array, rotations: Array = None, *, check: bool = True) -> None:
        if not hasattr(plan, "_require_transform"):
            raise TypeError(f"plan is a {type(plan).__name__}, not a healfft.Plan")
        self._create(space_of(positions), plan, positions, rotations, check)

    @classmethod
    def _in_space(cls, space: Space, plan: "Plan", positions: Any, rotations: Any, check: bool) -> "Points":
        """For calls in this space, whichever library holds the positions."""
        points = cls.__new__(cls)
        points._create(space, plan, positions, rotations, check)
        return points

    def _create(self, space: Space, plan: "Plan", positions: Any, rotations: Any, check: bool) -> None:
        plan._require_transform("Points", "points")
        self._plan = plan
        with plan._session(space) as session:
            self._shape, angles = self._take(session, positions, rotations)
            size, self._setting_bytes = plan._handle.points_size(self.size)
            # A LibrarySpace keeps a plan alive, which should not be another one.
            can_hold = space.device == plan._device and not isinstance(space, LibrarySpace)
            self._home = space if can_hold else LibrarySpace(plan._device, plan._handle)
            self._memory = self._home.empty((size,), BYTE)
            self._set = plan._handle.create_points(self.size, self._home.address(self._memory), size)
            self._fill(session, angles, check)

    def __reduce__(self) -> NoReturn:
        raise TypeError("Points cannot be pickled or copied: keep their plan and positions instead")

    def __repr__(self) -> str:
        return f"Points({self._plan}, <shape {self._shape}>)"

    @property
    def plan(self) -> "Plan":
        return self._plan

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one component of a field's values."""
        return self._shape

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        """The memory that the points hold."""
        return int(self._memory.nbytes)

    def set(self, positions: Array, rotations: Array = None, *, check: bool = True) -> None:
        """Replaces the points by others of the same shape, in stream order, even if `check` then refuses them."""
        with self._plan._session(space_of(positions)) as session:
            shape, angles = self._take(session, positions, rotations)
            if shape != self._shape:
                raise ValueError(f"positions has shape {(*shape, 2)}, but these points need {(*self._shape, 2)}")
            self._fill(session, angles, check)

    def check(self) -> None:
        """Waits for the current stream, and raises a ValueError with the flat index of the first bad point."""
        self._set.check(self._home.stream())

    @staticmethod
    def _take(session: Session, positions: Any, rotations: Any) -> tuple[tuple[int, ...], tuple[Array, Array]]:
        # Widening would move the float nearest to pi off the sphere.
        dtype = np.dtype(np.float32) if is_narrow(positions) else DOUBLE
        positions = _take_angles(session, "positions", positions, dtype)
        rotations = None if rotations is None else _take_angles(session, "rotations", rotations, dtype)
        shape = points_shape(tuple(positions.shape), None if rotations is None else tuple(rotations.shape))
        return shape, (positions, rotations)

    def _fill(self, session: Session, angles: tuple[Array, Array], check: bool) -> None:
        size = self._setting_bytes if session.space.device == self._plan._device else 0
        call = 1, session.flags, 0, session.scratch(size), size, 0, 0
        addresses = [0 if array is None else session.address(array) for array in angles]
        self._used_in(session).set(session.stream, call, F32 if is_narrow(angles[0]) else F64, *addresses)
        if check:
            self._set.check(session.stream)

    def _used_in(self, session: Session) -> _native.PointSet:
        session.share(self._memory)
        return self._set
