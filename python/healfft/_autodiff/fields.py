"""Many correlated fields for JAX and PyTorch, and the derivatives of their steps, which docs/algorithms.md derives."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

from .._arrays.arguments import integer
from .._arrays.spaces import Array
from .._constants import ARRAY_COEFFICIENTS, F64
from .._core.spec import Options, Spec, fixed_as
from .._ops.fields import NO_COVARIANCE, count_fields, covariance_sizes, draws_of, require_one_component
from .layout import item_shape
from .library import In, Out
from .operators import Call
from .rule import Rule
from .spectra import Spectra


def _refuse_degree(lmax: int, lowest: int) -> None:
    if lowest <= lmax:
        raise ValueError(NO_COVARIANCE.format(lowest))


class Fields(Spectra[In, Out]):
    """Plain Python, so that torch.compile can trace it."""

    def cross_spectra(
        self, alm: In, /, lmax: int, mmax: int | None = None, *, other: In | None = None, **options: Unpack[Options]
    ) -> Out:
        """Computes the spectra of all pairs of N fields. It is differentiable in `alm` and `other`.

        Args:
            alm: Coefficients of shape `(..., N, nalm)`. Each field is one component, so give T, E and B as three scalar
                fields. Leading axes are a batch.
            lmax, mmax, **options: As for :func:`healfft.cross_spectra`.
            other: One set of N fields, of shape `(N, nalm)`, which the batch shares. By default each item is paired
                with itself.

        Returns:
            Real spectra of shape `(..., N, N, lmax + 1)`. Element `[i, j]` pairs field i of `alm` with field j of
            `other`. They have the precision of `alm`, whereas those of `healfft.cross_spectra` are always doubles.

        Example:
            >>> import torch, healfft.torch
            >>> healfft.torch.cross_spectra(torch.tensor([[2 + 0j], [3]]), 0)[..., 0]
            tensor([[4., 6.],
                    [6., 9.]])
        """
        given = self.take("alm", alm)
        spec = self._fields_spec(given, lmax, mmax, options)
        fields = count_fields("alm", tuple(given.shape), item_shape(spec, ARRAY_COEFFICIENTS))
        call, (first, batch) = Call("cross_spectra", spec, (fields,)), self._coefficients(spec, "alm", given)
        constants = []
        if other is not None:
            constants = [self._coefficients(spec, "other", other, first)[0]]
        elif self.observer_of(first):  # It is linear in each of two arguments.
            call, constants = call._replace(mapped_axes=len(batch) - 1), [first]
        spectra: Out = self.cast(self.apply(call, first, constants), spec.precision)
        return spectra

    def draw_fields(
        self,
        covariance: In,
        /,
        lmax: int | None = None,
        mmax: int | None = None,
        *,
        seed: In | int,
        count: int | None = None,
        first_item: int = 0,
        check: bool | None = None,
        **options: Unpack[Options],
    ) -> Out:
        """Draws N correlated Gaussian fields, with the values of :func:`healfft.draw_fields`.

        It is differentiable in `covariance`, with the underlying unit draws held fixed. The derivative is symmetric in
        the two fields, and exact wherever the covariance is positive definite. At a singular degree it is finite, and
        exact for a change that keeps the same fields dependent. So degrees with no power add nothing to it.

        Args:
            covariance: Real spectra of shape `(..., N, N, lmax + 1)`, which may go on beyond `lmax`. Each item of the
                batch gives one draw.
            lmax, mmax, count, first_item, **options: As for `healfft.draw_fields`.
            seed: A number from 0 to `2**64 - 1`, an array of one integer, or a JAX key. `jax.random.key(n)` is the seed
                n. An array may be traced and mapped, so a new value compiles nothing. A number is a constant of the
                program.
            check: When to raise the `ValueError`. By default it is raised wherever the values are known, which excludes
                compiled and mapped code. `True` raises it there too, through a callback in JAX and a graph break in
                PyTorch. `False` never waits for the device. A bad degree that is not refused is NaN in every field.

        Returns:
            Coefficients of shape `(..., N, nalm)`, or `(count, N, nalm)`, in the precision of `covariance`.

        Raises:
            ValueError: If the covariance is not finite, symmetric and positive semi-definite. It names the lowest such
                l.

        Example:
            The second field is twice the first.

            >>> import torch, healfft.torch
            >>> covariance = torch.tensor([[1.0, 2.0], [2.0, 4.0]], dtype=torch.float64)[..., None].expand(2, 2, 3)
            >>> first, second = healfft.torch.draw_fields(covariance, seed=1)
            >>> torch.allclose(second, 2 * first, atol=1e-4)
            True
        """
        matrices = self.take("covariance", covariance)
        if self.kind(matrices) == "c":
            raise TypeError("covariance is complex, but spectra are real")
        self.refuse_traced({"lmax": lmax, "count": count, "first_item": first_item, "check": check})
        shape = tuple(matrices.shape)
        (fields, lmax), (batch, first_item) = covariance_sizes(shape, lmax), draws_of(shape, count, first_item)
        spec = self._fields_spec(matrices, lmax, mmax, options)
        matrices = self.cast(matrices[..., : lmax + 1], F64)
        factors: Array = self.apply(Call("factor_covariance", spec, (fields,)), matrices)
        if check is not False and math.prod(shape[:-3]):
            is_bad = self.xp.isnan(self.held(factors)[..., 0, 0, :]).reshape(-1, lmax + 1).any(0)
            lowest = (is_bad.cumsum(0) == 0).sum()
            self.inspect(partial(_refuse_degree, lmax), lowest, always=bool(check))
        numbers = self.arange(math.prod(batch), factors).reshape(batch)
        halves = [numbers * 0 + half for half in self._halves(seed)]
        keys = self.xp.stack([*halves, numbers + first_item], -1)
        units = self.apply(Call("draw_unit_fields", spec, (fields,)), keys)
        return self.apply(Call("mix_fields", spec, (fields,), mapped_axes=len(shape) - 3), units, [factors])

    def _halves(self, seed: Any) -> Sequence[Any]:
        if self.is_array(seed):
            return self.seed_words(seed)
        seed = integer("seed", seed, 0, 2**64 - 1)
        return [(half + 2**31) % 2**32 - 2**31 for half in (seed, seed >> 32)]

    def _fields_spec(self, first: Array, lmax: int, mmax: int | None, options: Options) -> Spec:
        spec = self.describe(None, lmax, mmax, self.precision(first), fixed_as("none", options))
        require_one_component(spec)
        return spec


class _BilinearRule(Rule):
    """As a function of its constant, a call is its *partner*, whose constant comes from the call's input."""

    @staticmethod
    def reads_result(call: Call) -> bool:
        return False

    @abstractmethod
    def _partner(self, x: Array, is_adjoint: bool) -> Array:
        """For an array with the whole batch."""

    def _batch(self) -> tuple[int, ...]:
        is_matrices = self.call.name == "cross_spectra" and self.call.is_adjoint
        item_axes = 3 if is_matrices else 1 + len(item_shape(self.call.spec, ARRAY_COEFFICIENTS))
        return tuple(self.x.shape[:-item_axes])

    def _each(self, name: str, is_adjoint: bool, x: Array, constant: Array) -> Array:
        call = self.call._replace(name=name, is_adjoint=is_adjoint, mapped_axes=len(self._batch()))
        return self.framework.apply(call, x, [constant])

    def _orders(self, matrices: Array) -> Array:
        """2 l + 1"""
        counts = self.framework.arange(matrices.shape[-1], matrices) * 2 + 1
        counts = self.framework.cast(counts, self.framework.precision(matrices))
        return counts[(None,) * (matrices.ndim - 1)]

    def _transposed(self, matrices: Array) -> Array:
        return self.xp.swapaxes(matrices, -3, -2)

    def tangent(self, changes: Sequence[Array]) -> Array:
        shape = self._batch() + tuple(changes[1].shape[self.call.mapped_axes :])
        return self._partner(self.xp.broadcast_to(self.spread(changes[1], len(shape)), shape), False)

    def gradients(self, gradient: Array, plain: Array, needs: Sequence[bool]) -> Sequence[Array]:
        return None, self.summed(self._partner(gradient, True), self.constants[0].ndim)


class SpectraRule(_BilinearRule):
    """In the other fields."""

    def _partner(self, x: Array, is_adjoint: bool) -> Array:
        if self.call.is_adjoint:
            return self._each("mix_fields", is_adjoint, x, self.x / self._orders(self.x))
        if is_adjoint:
            return self._each("cross_spectra", True, self._transposed(x), self.x)
        return self._transposed(self._each("cross_spectra", False, x, self.x))


class MixtureRule(_BilinearRule):
    """In the matrices."""

    def _partner(self, x: Array, is_adjoint: bool) -> Array:
        def scaled(matrices: Array) -> Array:
            return (self._transposed(matrices) if self.call.is_adjoint else matrices) * self._orders(matrices)

        if is_adjoint:
            return scaled(self._each("cross_spectra", False, x, self.x))
        return self._each("cross_spectra", True, scaled(x), self.x)


class FactorRule(Rule):
    """dL = L lower(L^-1 dC L^-T), where `lower` halves the diagonal. A column that is zero stays zero."""

    def _parts(self) -> tuple[Array, Array, Array, Array, Array]:
        """With l first: the factor with ones in place of its zero pivots, its inverse, which columns are not zero, the
        weights of `lower`, and the factors by which the covariance was lifted."""
        xp, factor = self.xp, self.xp.moveaxis(self.result(), -1, -3)
        columns = self.framework.arange(factor.shape[-1], factor)[(None,) * (factor.ndim - 1)]
        rows, zeros = columns.mT, xp.zeros_like(factor)
        is_kept = xp.where(rows == columns, factor, 0).sum(-2)[..., None, :] != 0
        identity = xp.where(rows == columns, 1, zeros)
        whole = xp.where(is_kept, factor, identity)
        lower = xp.where(rows > columns, 1, identity / 2)
        # The lift is tiny, but the pivots that it makes are as tiny. It is constant between its jumps.
        given, found = self.framework.held(xp.moveaxis(self.x, -1, -3)), self.framework.held(factor)
        is_variance = (rows == columns) & (given > 0)
        lift = xp.where(is_variance, (found * found).sum(-1)[..., None] / xp.where(is_variance, given, 1), 1)
        return whole, self.framework.solve_lower(whole, identity), is_kept, lower, lift

    def tangent(self, changes: Sequence[Array]) -> Array:
        (factor, inverse, is_kept, lower, lift), product = self._parts(), self.framework.matmul
        change = self.xp.moveaxis(changes[0], -1, -3) * lift
        whitened = product(product(inverse, (change + change.mT) / 2), inverse.mT)
        return self.xp.moveaxis(self.xp.where(is_kept, product(factor, lower * whitened), 0), -3, -1)

    def gradients(self, gradient: Array, plain: Array, needs: Sequence[bool]) -> Sequence[Array]:
        (factor, inverse, is_kept, lower, lift), product = self._parts(), self.framework.matmul
        whitened = lower * product(factor.mT, self.xp.where(is_kept, self.xp.moveaxis(gradient, -1, -3), 0))
        change = product(product(inverse.mT, whitened), inverse) * lift
        return [self.xp.moveaxis((change + change.mT) / 2, -3, -1)]
