"""What the public functions need of an array library. Each adapter supplies it."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from .._arrays.item import Shape
from .._arrays.spaces import Array
from .._core.spec import Options, Pixelisation, Spec, describe_quickly
from .operators import Call

In = TypeVar("In")  # what a function takes as an array
Out = TypeVar("Out", covariant=True)
# An array, and those of its leading axes that broadcast with the other operands'.
Operand = tuple[Array, Shape]

NO_CHECK = "check=True would wait for the device, which a traced program cannot: a bad point gives NaN"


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

    def observer_of(self, *arrays: Array) -> "Framework[Out] | None":
        """Itself, if anything may differentiate with respect to these, now or in a stored program."""
        return None

    def require_constant(self, name: str, value: Any) -> None:
        """For a parameter, whose value alone would lose a derivative."""
        return


class Framework(Library[Out], Protocol):
    """One that traces and differentiates."""

    xp: Any  # its functions that are spelt as in NumPy
    complex: Callable[[Array, Array], Array]  # from its two parts
    stop_gradient: str  # how a user holds an array fixed

    def bind(self, call: Call, *arrays: Array) -> Array:
        """Its primitive or op, for an input and constants that `apply` has been through."""

    def cast(self, x: Array, precision: int, *, is_complex: bool, beside: Array) -> Array:
        """On the device of `beside`."""

    def on_items(self, function: Callable[..., Array], operands: Sequence[Operand]) -> Out:
        """Calls a function of whole items, so that their batch stays sharded."""

    def with_layout(self, function: Callable[..., Any], spec: Spec, *arrays: Array) -> Any:
        """Calls a function of a Layout and these arrays."""

    def through_floats(self, move: Callable[[Array], Array], integers: Array) -> Array:
        """The library moves floats, so integers go as floats that hold them exactly: a long one as its two halves."""
