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
    """Sorted points, as :func:`healfft.jax.sort_points` and :func:`healfft.torch.sort_points` return them.

    Do not construct one yourself. In JAX it is a pytree with one array. Pass it to a compiled function as an argument,
    since as a constant it would swell the program.

    It holds the sorted set, and the angles too, which take 24 more bytes for each point. So it may be pickled, or be
    part of an exported program. Under another release of healfft, each call sorts the angles again.

    Args:
        words: Its one array, of `int32`. You may move or store it, but must not change it.
        shape: The shape of one component of a field's values at the points.
        options: The limits, spin, precision and tolerance that the points were sorted for, in encoded form.
        set_format: A number that identifies how the sorted set is laid out.
    """

    __module__ = "healfft"  # for pickles

    words: Array
    shape: Shape
    options: tuple[int, ...]
    set_format: int

    def parameters(self, spec: Spec) -> tuple[int, ...]:
        """Of a call. Plain Python, so that torch.compile can trace it.

        :meta private:
        """
        for name, own, given in zip(_OPTIONS, self.options, sorting_options(spec), strict=True):
            if own != given:
                raise ValueError(f"these points were sorted for another {name}: give sort_points that of the call")
        return self.set_format, *self.shape
