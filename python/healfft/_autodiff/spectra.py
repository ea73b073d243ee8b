"""alm2cl and almxfl in the operations of JAX or PyTorch, which then give their derivatives, batching and sharding.

They follow docs/spectra.md. Plain Python, so that torch.compile can trace them.
"""

from functools import partial
from typing import Any, Generic, Unpack

from .._arrays.item import Shape, require_degrees
from .._arrays.spaces import Array
from .._constants import ARRAY_COEFFICIENTS, F64
from .._core.spec import Options, Spec, name_of
from .layout import Layout, item_shape, item_shapes, options_of_coefficients
from .library import Framework, In, Operand, Out, batch_of

# By the number of components, the two of each spectrum, in healpy's order.
_PAIRS = {2: ((0, 0), (1, 1), (0, 1)), 3: ((0, 0), (1, 1), (2, 2), (0, 1), (1, 2), (0, 2))}


def _check_broadcast(name: str, leading: Shape, of_alm: Shape) -> None:
    for size, other in zip(leading[::-1], of_alm[::-1], strict=False):
        if size != other and size != 1 and other != 1:
            raise ValueError(f"{name} has the leading axes {leading}, which do not broadcast with {of_alm} of alm")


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


def _alm2cl(layout: Layout, alm: Array, other: Array = None) -> Array:
    informative = _informative(layout)
    first = _cleared(layout, layout.parts(alm), informative)
    second = first if other is None else _cleared(layout, layout.parts(other), informative)
    if not layout.components:
        products = first[0] * second[0] + first[1] * second[1]
    else:
        rest = (slice(None),) * len(layout.shape)
        places = [((..., i, *rest), (..., j, *rest)) for i, j in _PAIRS[layout.components[0]]]
        rows = [first[0][i] * second[0][j] + first[1][i] * second[1][j] for i, j in places]
        products = layout.ops.xp.stack(rows, -1 - len(rest))
    return layout.sum_by_degree(products * layout.multiplicity()) / (2 * layout.degrees + 1)


def _almxfl(layout: Layout, alm: Array, fl: Array) -> Array:
    informative, fl = _informative(layout), fl[..., : layout.spec.lmax + 1]
    real, imag = _cleared(layout, layout.parts(alm), informative)
    if fl.dtype in (layout.ops.xp.complex64, layout.ops.xp.complex128):
        along, across = layout.spread(fl.real), layout.spread(fl.imag)
        product = real * along - imag * across, real * across + imag * along
    else:
        factors = layout.spread(fl)
        product = real * factors, imag * factors
    return layout.stored(*_cleared(layout, product, informative))


class Spectra(Framework[Out], Generic[In, Out]):
    def alm2cl(
        self, alm: In, /, lmax: int, mmax: int | None = None, *, other: In | None = None, **options: Unpack[Options]
    ) -> Out:
        r"""Computes power spectra, or cross spectra, from coefficients. It is differentiable in `alm` and `other`.

        .. math:: C_l = \frac{1}{2 l + 1} \sum_{m = -l}^{l} \operatorname{Re} \left( a_{lm} b_{lm}^* \right)

        Orders that are not stored count as zero. So do entries that carry no information, such as the imaginary part at
        m = 0 of a real field. Their gradient is zero even if they hold NaN.

        It consists of the framework's own operations, which compute their indices on the device in each call. The dense
        layout needs none. Where no gradient is needed, :meth:`healfft.Plan.alm2cl` makes fewer passes over memory.

        Args:
            alm: Coefficients, in the shape that :func:`healfft.forward` returns. Leading axes are a batch.
            lmax, mmax: The highest degree and order. `mmax` defaults to `lmax`.
            other: The coefficients :math:`b_{lm}`, whose batch broadcasts with that of `alm`. The default is `alm`. A
                spectrum such as TE takes T from `alm` and E from `other`.
            **options: The :class:`~healfft.Options` of any transform that has these coefficients. It reads `field`,
                `spin`, `alm_layout` and `orders`.

        Returns:
            Real spectra, summed in the precision of `alm`. For one component their shape is `(..., lmax + 1)`. For two
            it is `(..., 3, lmax + 1)`, with EE, BB and EB. For three it is `(..., 6, lmax + 1)`, with TT, EE, BB, TE,
            EB and TB.

        Example:
            >>> import torch, healfft.torch
            >>> healfft.torch.alm2cl(torch.tensor([2, 3, 3j]), 1)
            tensor([4., 9.])
        """
        spec = self.coefficients_spec(lmax, mmax, options)
        operands = [self._coefficients(spec, "alm", alm)]
        if other is not None:
            operands.append(self._coefficients(spec, "other", other, operands[0][0]))
            _check_broadcast("other", operands[1][1], operands[0][1])
        return self.on_items(partial(self.with_layout, _alm2cl, spec), operands)

    def almxfl(self, alm: In, fl: In, /, lmax: int, mmax: int | None = None, **options: Unpack[Options]) -> Out:
        """Multiplies coefficients by a function of l, such as a beam. It is differentiable in `alm` and `fl`.

        Entries that carry no information become zero, and have zero gradient even if they hold NaN. It consists of the
        framework's own operations. Where no gradient is needed, :meth:`healfft.Plan.almxfl` makes fewer passes over
        memory.

        Args:
            alm: Coefficients, in the shape that :func:`healfft.forward` returns. Leading axes are a batch.
            fl: Real or complex factors, with at least `lmax + 1` on the last axis. Its leading axes broadcast with the
                batch and the components, so each item and each component can have its own.
            lmax, mmax: The highest degree and order. `mmax` defaults to `lmax`.
            **options: The :class:`~healfft.Options` of any transform that has these coefficients. It reads `field`,
                `spin`, `alm_layout` and `orders`.

        Returns:
            Coefficients in the layout and precision of `alm`, with the broadcast batch.

        Example:
            >>> import torch, healfft.torch
            >>> healfft.torch.almxfl(torch.tensor([1, 1, 1j]), torch.tensor([2.0, 3.0]), 1)
            tensor([2.+0.j, 3.+0.j, 0.+3.j])
        """
        spec = self.coefficients_spec(lmax, mmax, options)
        (first, batch), factors = self._coefficients(spec, "alm", alm), self.take("fl", fl)
        shape, components = tuple(factors.shape), item_shapes(spec)[0]
        require_degrees("fl", shape, spec.lmax)
        _check_broadcast("fl", shape[:-1], batch + components)
        factors = self.cast(factors, self.precision(first), first, is_complex=self.kind(factors) == "c")
        operands = [(first, batch), (factors, shape[: -1 - len(components)])]
        return self.on_items(partial(self.with_layout, _almxfl, spec), operands)

    def coefficients_spec(self, lmax: int, mmax: int | None, options: Options) -> Spec:
        return self.describe(None, lmax, mmax, F64, options_of_coefficients(lmax, options))

    def _coefficients(self, spec: Spec, name: str, given: Any, first: Array = None) -> Operand:
        """Checked, and in the precision and on the device of a function's first input, unless they are that."""
        x, is_packed = self.take(name, given), name_of(spec, "alm_layout") == "real_packed"
        if is_packed and self.kind(x) == "c":
            raise TypeError(f"{name} is complex, but alm_layout='real_packed' is real")
        batch = batch_of(name, x, item_shape(spec, ARRAY_COEFFICIENTS))
        return self.cast(x, self.precision(x if first is None else first), first, is_complex=not is_packed), batch
