"""Points that are sorted once, for any number of calls in JAX or PyTorch."""

import dataclasses

from .._arrays.item import Shape
from .._arrays.spaces import Array
from .._core.spec import Spec

_OPTIONS = "lmax", "mmax", "spin", "dtype", "tolerance"


def sorting_options(spec: Spec) -> tuple[int, ...]:
    """Those on which the sort depends."""
    return spec.lmax, spec.mmax, spec.spin, spec.precision, spec.tolerance


@dataclasses.dataclass(frozen=True, eq=False)
class FixedPoints:
    """The result of sort_points, which inverse_at and inverse_adjoint_at take in place of positions.

    `words` is its one array, which may be moved or stored but not changed. `shape` is that of a field's values.
    """

    __module__ = "healfft"  # for pickles

    words: Array
    shape: Shape
    options: tuple[int, ...]
    set_format: int

    def parameters(self, spec: Spec) -> tuple[int, ...]:
        """Of a call. Plain Python, so that torch.compile can trace it."""
        for name, own, given in zip(_OPTIONS, self.options, sorting_options(spec), strict=True):
            if own != given:
                raise ValueError(f"these points were sorted for another {name}: give sort_points that of the call")
        return self.set_format, *self.shape
