"""alm2cl and almxfl in the operations of JAX or PyTorch, which then give their derivatives, batching and sharding.

They follow docs/spectra.md. Plain Python, so that torch.compile can trace them.
"""

from .._arrays.item import DOUBLE, Item, require_degrees
from .._arrays.spaces import Array
from .._core.spec import Spec, name_of
from .layout import Layout

Shape = tuple[int, ...]

# By the number of components, the two of each spectrum, in healpy's order.
_PAIRS = {2: ((0, 0), (1, 1), (0, 1)), 3: ((0, 0), (1, 1), (2, 2), (0, 1), (1, 2), (0, 2))}


def component_count(spec: Spec) -> int:
    field = name_of(spec, "field")
    return 3 if field == "tqu" else 2 if field == "real" and spec.spin else 1


def item_shape(layout: Layout) -> Shape:
    count = component_count(layout.spec)
    return (count,) * (count > 1) + layout.shape


def check_alm(layout: Layout, name: str, shape: Shape, is_complex: bool) -> Shape:
    """Returns the batch."""
    if is_complex and layout.name == "real_packed":
        raise TypeError(f"{name} is complex, but alm_layout='real_packed' is real")
    return Item(item_shape(layout), DOUBLE).batch_of(name, shape)


def check_broadcast(name: str, leading: Shape, of_alm: Shape) -> None:
    for size, other in zip(leading[::-1], of_alm[::-1], strict=False):
        if size != other and size != 1 and other != 1:
            raise ValueError(f"{name} has the leading axes {leading}, which do not broadcast with {of_alm} of alm")


def check_filter(layout: Layout, shape: Shape, of_alm: Shape) -> None:
    require_degrees("fl", shape, layout.spec.lmax)
    check_broadcast("fl", shape[:-1], of_alm[: -len(layout.shape)])


def _informative(layout: Layout) -> tuple[Array, Array]:
    """Where the real parts and the imaginary parts carry information."""
    spec, field = layout.spec, name_of(layout.spec, "field")
    lowest: Array = abs(spec.spin)
    if field == "tqu":  # T keeps every degree.
        lowest = (lowest * layout.ops.arange(3).clip(max=1)).reshape((3,) + (1,) * len(layout.shape))
    real = (layout.l >= lowest) & (layout.l >= abs(layout.m))
    return real, real if field == "complex" else real & (layout.m != 0)


def _cleared(layout: Layout, parts: tuple[Array, Array], informative: tuple[Array, Array]) -> tuple[Array, Array]:
    """Selected, not multiplied, so that a NaN in an ignored place reaches neither a result nor a gradient."""
    where = layout.ops.xp.where
    return where(informative[0], parts[0], 0), where(informative[1], parts[1], 0)


def alm2cl(layout: Layout, alm: Array, other: Array = None) -> Array:
    informative, count = _informative(layout), component_count(layout.spec)
    first = _cleared(layout, layout.parts(alm), informative)
    second = first if other is None else _cleared(layout, layout.parts(other), informative)
    if count == 1:
        products = first[0] * second[0] + first[1] * second[1]
    else:
        rest = (slice(None),) * len(layout.shape)
        places = [((..., i, *rest), (..., j, *rest)) for i, j in _PAIRS[count]]
        rows = [first[0][i] * second[0][j] + first[1][i] * second[1][j] for i, j in places]
        products = layout.ops.xp.stack(rows, -1 - len(rest))
    return layout.sum_by_degree(products * layout.multiplicity()) / (2 * layout.degrees + 1)


def almxfl(layout: Layout, alm: Array, fl: Array, *, is_complex_filter: bool) -> Array:
    informative, fl = _informative(layout), fl[..., : layout.spec.lmax + 1]
    real, imag = _cleared(layout, layout.parts(alm), informative)
    if is_complex_filter:
        along, across = layout.spread(fl.real), layout.spread(fl.imag)
        product = real * along - imag * across, real * across + imag * along
    else:
        factors = layout.spread(fl)
        product = real * factors, imag * factors
    return layout.stored(*_cleared(layout, product, informative))
