"""Operations on the pixels of HEALPix maps, as functions for any library. Precision and device follow the input.

Plain Python, so that torch.compile can trace it.
"""

from typing import Any, Generic

from .._arrays.arguments import integer
from .._arrays.item import DOUBLE, Item
from .._arrays.spaces import Array
from .._constants import Ordering
from .._core.spec import Spec, choice
from .library import Framework, In, Library, Out
from .operators import Call


def maps_spec(library: Library[Any], maps: Array, nside: int) -> Spec:
    field: Any = "complex" if library.kind(maps) == "c" else "real"
    return library.describe(nside, 0, 0, library.precision(maps), {"transform": "none", "field": field})


class Orderings(Generic[In, Out]):
    """healfft.jax and healfft.torch each export the method of one."""

    def __init__(self, framework: Framework[Out]) -> None:
        self.framework = framework

    def reorder(self, maps: In, /, nside: int, to: Ordering, *, source: Ordering) -> Out:
        """HEALPix maps in the ordering `to`, read in `source`. Integers and booleans keep their type."""
        framework, nside = self.framework, integer("nside", nside, 1)
        x, orderings = framework.take("maps", maps), (choice("ordering", source), choice("ordering", to))

        def move(floats: Array) -> Array:
            return framework.apply(Call("reorder", maps_spec(framework, floats, nside), orderings), floats)

        def move_any(items: Array) -> Array:
            return move(items) if framework.kind(items) in "fc" else framework.through_floats(move, items)

        batch = Item((12 * nside**2,), DOUBLE).batch_of("maps", tuple(x.shape))
        return framework.on_items(move_any, [(x, batch)])
