"""What the public functions need of an array library. Each adapter supplies it, and inherits them as its methods."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from .._arrays.arguments import integer, require_radians
from .._arrays.item import DOUBLE, Item, Shape
from .._arrays.spaces import Array
from .._core.spec import Options, Pixelisation, Spec, describe_quickly
from .fixed_points import FixedPoints
from .operators import Call

In = TypeVar("In")  # what a function takes as an array
Out = TypeVar("Out", covariant=True)
# An array, and those of its leading axes that broadcast with the other operands'.
Operand = tuple[Array, Shape]

NO_CHECK = "check=True would wait for the device, which a traced program cannot: a bad point gives NaN"


def traced_message(name: str, is_list: bool) -> str:
    wanted = "a list of plain numbers" if is_list else "a plain number"
    return f"{name} is a constant of a program, so it cannot be traced or differentiated: it must be {wanted}"


def batch_of(name: str, x: Array, item: Shape) -> Shape:
    return Item(item, DOUBLE).batch_of(name, tuple(x.shape))


class Library(Protocol[Out]):
    """A pickled function names its library's class."""

    def take(self, name: str, x: Any) -> Array:
        """As an array, in the type that it has."""

    def precision(self, x: Array) -> int:
        """That in which a function of it runs."""

    def precision_of(self, dtype: Any) -> int:
        """Of a type that a user names. None is the library's default float."""

    def kind(self, x: Array) -> str:
        """As in NumPy, but with "i" for all integers: "b", "i", "f" or "c"."""

    def apply(self, call: Call, x: Array, constants: Sequence[Array] = (), check: bool | None = None) -> Out:
        """It casts the arrays to the operator's types."""

    def shape(self, x: Array) -> Shape:
        return tuple(x.shape)

    def describe(
        self, nside: Pixelisation, lmax: int | None, mmax: int | None, precision: int, options: Options
    ) -> Spec:
        return describe_quickly(nside, lmax, mmax, precision, options)

    def described(
        self, x: Any, nside: Pixelisation, lmax: int | None, mmax: int | None, options: Options
    ) -> tuple[Array, Spec]:
        """A function's input, and a plan in its precision."""
        x = self.take("the input", x)
        return x, self.describe(nside, lmax, mmax, self.precision(x), options)

    def integer(self, name: str, value: Any, lowest: int = 0, highest: int = 2**31 - 1) -> int:
        if type(value) is not int:
            self.refuse_traced({name: value})
        return integer(name, value, lowest, highest)

    def take_angles(self, name: str, angles: Any) -> Array:
        require_radians(name, angles)
        angles = self.take(name, angles)
        if self.kind(angles) == "c":
            raise TypeError(f"{name} is complex, but angles are real")
        return angles

    def take_fixed(self, points: FixedPoints) -> Array:
        return self.take("the words of the points", points.words)

    def observer_of(self, *arrays: Array) -> "Framework[Out] | None":
        """Itself, if anything may differentiate with respect to these, now or in a stored program."""
        return None

    def refuse_traced(self, options: Mapping[str, Any]) -> None:
        """An option may be an array, but only one with a known value and no derivative."""
        return

    def require_constant(self, name: str, value: Any) -> None:
        """For a parameter, whose value alone would lose a derivative."""
        return


class Framework(Library[Out], Protocol):
    """One that traces and differentiates."""

    xp: Any  # its functions that are spelt as in NumPy
    bind: Callable[..., Array]  # its primitive or op, for a Call and arrays that `apply` has been through
    complex: Callable[[Array, Array], Array]  # from its two parts
    stop_gradient: str  # how a user holds an array fixed
    held: Callable[[Array], Array]  # does that
    matmul: Callable[[Array, Array], Array]  # in the full precision of its arrays
    solve_lower: Callable[[Array, Array], Array]  # a lower triangle's inverse times a matrix

    def cast(self, x: Array, precision: int, beside: Array = None, *, is_complex: bool = False) -> Array:
        """On the device of `beside`, if that is given."""

    def on_items(self, function: Callable[..., Array], operands: Sequence[Operand]) -> Out:
        """Calls a function of whole items, so that their batch stays sharded."""

    def with_layout(self, function: Callable[..., Any], spec: Spec, *arrays: Array) -> Any:
        """Calls a function of a Layout and these arrays."""

    def through_floats(self, move: Callable[[Array], Array], integers: Array) -> Array:
        """The library moves floats, so integers go as floats that hold them exactly: a long one as its two halves."""

    def run_as(self, precision: int) -> int:
        """The precision that it gives to an array of this one."""
        return precision

    def is_array(self, value: Any) -> bool:
        """Whether a parameter is to be an operand, and not a number."""

    def as_operand(self, numbers: Sequence[float]) -> Array:
        """The words of these doubles, if a program would otherwise be compiled for each call; else None."""
        return None

    def arange(self, count: int, beside: Array) -> Array:
        """Integers, on the device of `beside`."""

    def seed_words(self, seed: Array) -> tuple[Array, Array]:
        """The low and high halves of a seed that is an array."""

    def inspect(self, function: Callable[[int], None], number: Array, *, always: bool) -> None:
        """Calls a function of an integer's value: where that is known now, or always, as the program runs."""

    def on_host(self, name: str, x: Any) -> Any:
        """As something that NumPy reads. It refuses an array that may have a derivative."""

    def device_of(self, x: Any) -> int:
        """The CUDA ordinal where a call with it would run, or HOST."""

    def from_host(self, array: Any, beside: Any) -> Array:
        """On that device."""
