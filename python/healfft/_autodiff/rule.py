"""The derivative of a call in the arrays that it is not linear in: its constants, or the input if it has no adjoint."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from .._arrays.spaces import Array
from .library import Framework
from .operators import Call


def total(*terms: Array) -> Array:
    """None stands for zero."""
    given = [term for term in terms if term is not None]
    return sum(given[1:], given[0]) if given else None


class Rule(ABC):
    """It consists of calls and of the framework's own operations, so it has derivatives too."""

    def __init__(
        self, framework: Framework[Any], call: Call, arrays: Sequence[Array], result: Callable[[], Array]
    ) -> None:
        self.framework, self.xp, self.call, self.result = framework, framework.xp, call, result
        self.x, *self.constants = arrays

    @staticmethod
    def reads_result(call: Call) -> bool:
        return True

    @abstractmethod
    def tangent(self, changes: Sequence[Array]) -> Array:
        """That of the result, from those of the input and the constants. None stands for zero."""

    @abstractmethod
    def gradients(self, gradient: Array, plain: Array, needs: Sequence[bool]) -> Sequence[Array]:
        """The adjoint of that, with the library's inner products, for PyTorch. `plain` is autograd's own gradient."""

    def spread(self, shared: Array, ndim: int) -> Array:
        """With new axes of 1 after the mapped ones."""
        return shared[(slice(None),) * self.call.mapped_axes + (None,) * (ndim - shared.ndim)]

    def summed(self, each: Array, ndim: int) -> Array:
        """Over those axes."""
        axes = tuple(range(self.call.mapped_axes, self.call.mapped_axes + each.ndim - ndim))
        return each.sum(axes) if axes else each

    def factors(self, reals: Array, beside: Array) -> Array:
        """In a type that multiplies an array of the call."""
        is_complex = self.framework.kind(beside) == "c"
        return self.framework.cast(reals, self.call.spec.precision, beside, is_complex=is_complex)
