"""The classes. docs/algorithms.md relates their coefficients to healfft's.

Saved models name the public classes and their attributes. Plain Python, so that torch.compile can trace a call.
"""

import math
from typing import Any

import numpy as np
import torch

from .._arrays.arguments import integer, one_of
from .._constants import F32
from .._core.grid import Grid
from ..torch._internals import never_compile
from ..torch._library import TORCH
from . import _installed

_GRIDS = "equiangular", "legendre-gauss", "lobatto", "equiangular-trapezoidal"
# A model's channels make a batch. One plan serves every size, since another would take longer than many steps.
_BATCH_HINT = 256


def rings_of(grid: str, nlat: int, nlon: int) -> Grid:
    one_of("grid", grid, _GRIDS)
    if grid == "equiangular-trapezoidal":  # Despite its name, it is equally spaced in cos(theta).
        weights = np.full(integer("nlat", nlat, 2), 4 * np.pi / ((nlat - 1) * nlon))
        weights[[0, -1]] /= 2
        return Grid(np.arccos(np.linspace(1, -1, nlat)), nlon, weights=weights, aliases="dropped")
    if grid == "equiangular":
        return Grid.equiangular("CC", nlat, nlon, quadrature="weights", aliases="dropped")
    make = Grid.gauss_lobatto if grid == "lobatto" else Grid.gauss_legendre
    return make(nlat, nlon, quadrature="weights", aliases="dropped")


def _resized(alm: torch.Tensor, degrees: int, orders: int) -> torch.Tensor:
    more_degrees, more_orders = degrees - alm.shape[-2], orders - alm.shape[-1]
    return torch.nn.functional.pad(alm, (0, more_orders, 0, more_degrees)) if more_degrees or more_orders else alm


class Transform(torch.nn.Module):  # type: ignore[misc]
    # Each public class sets these.
    _NAME: str
    _TABLE: str  # the name of the original's buffer
    _SPIN: int
    _IS_INVERSE: bool

    # Whether it ever had, since a program may delete it. A subclass that skips __init__ brings its own.
    _has_table = True
    _limits = staticmethod(_installed.limits)

    def __init__(
        self,
        nlat: int,
        nlon: int,
        lmax: int | None = None,
        mmax: int | None = None,
        grid: str = _installed.DEFAULT_GRID,
        norm: str = "ortho",
        csphase: bool = True,
    ) -> None:
        nlat, nlon = integer("nlat", nlat, 1), integer("nlon", nlon, 1)
        rings = rings_of(grid, nlat, nlon)
        lmax, mmax = self._limits(nlat, nlon, lmax, mmax, grid)
        lmax, mmax = integer("lmax", lmax, 1), integer("mmax", mmax, 1)
        self._init_bases()  # only once the arguments are known to be good
        self.nlat, self.nlon, self.lmax, self.mmax = nlat, nlon, lmax, mmax
        self.grid, self.norm, self.csphase = grid, norm, csphase
        self._set_up(rings, torch.zeros((), dtype=torch.float64))

    def _init_bases(self) -> None:
        super().__init__()

    def _set_up(self, rings: Grid, place: torch.Tensor) -> None:
        self._rings, self._has_table = rings, False
        self.register_buffer("_place", place, persistent=False)  # It has the device and type that a table would.

    def __getattr__(self, name: str) -> Any:
        """The table is made for a program that asks for it."""
        if name == self._TABLE and not self._has_table:
            try:
                self._make_table()
            except ImportError as error:
                raise AttributeError(f"{name} is a table that only torch-harmonics makes: {error}") from error
        return super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == self._TABLE and not self._has_table:
            self._add_table(None)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if name == self._TABLE and not self._has_table:
            self._add_table(None)
        super().__delattr__(name)

    def _make_table(self) -> None:
        if not self._has_table:
            self._add_table(self._new_table())

    never_compile(_make_table)

    def _add_table(self, table: torch.Tensor | None) -> None:
        self._has_table = True
        self.register_buffer(self._TABLE, table, persistent=False)

    def _arguments(self) -> _installed.Arguments:
        return self.nlat, self.nlon, self.lmax, self.mmax, self.grid, self.norm, self.csphase

    def _new_table(self) -> torch.Tensor:
        return _installed.new_table(self._NAME, self._arguments(), (self._place.dtype,), self._place.device)

    def extra_repr(self) -> str:
        """:meta private:"""
        sizes = f"nlat={self.nlat}, nlon={self.nlon},\n lmax={self.lmax}, mmax={self.mmax}"
        return f"{sizes},\n grid={self.grid}, csphase={self.csphase}"

    def _takes_shape(self, x: torch.Tensor) -> bool:
        return tuple(x.shape[-2 - self._SPIN :]) == self._item_shape()

    def _item_shape(self) -> tuple[int, ...]:
        return (2,) * self._SPIN + ((self.lmax, self.mmax) if self._IS_INVERSE else (self.nlat, self.nlon))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Runs the transform. It is differentiable in `x`.

        Args:
            x: A tensor whose last axes have the shape that the class describes. Leading axes are a batch.

        Returns:
            The result, on the device and in the precision of `x`.
        """
        x = TORCH.take("the input", x)
        if not self._takes_shape(x):
            raise ValueError(f"the input has shape {tuple(x.shape)}, but must end with {self._item_shape()}")
        if TORCH.kind(x) in "bi":
            x = x.to(torch.get_default_dtype())
        precision = TORCH.precision(x)
        # The library has no orders above the degrees, and no field with fewer degrees than its spin.
        degrees = max(self.lmax, 1 + self._SPIN)
        orders = min(self.mmax, degrees)
        options: Any = {"spin": self._SPIN, "alm_layout": "dense", "batch_hint": _BATCH_HINT}
        options["arithmetic"] = "single" if precision == F32 else "double"
        if self._IS_INVERSE:
            alm = self._rescaled(_resized(TORCH.cast(x, precision, is_complex=True), degrees, orders))
            return TORCH.inverse(alm, self._rings, degrees - 1, orders - 1, **options)
        alm = TORCH.forward(x, self._rings, degrees - 1, orders - 1, **options)
        return _resized(self._rescaled(alm), self.lmax, self.mmax)

    def _rescaled(self, alm: torch.Tensor) -> torch.Tensor:
        """To healfft's coefficients in an inverse transform, and else from them."""
        if self.norm == "ortho" and self.csphase and not self._SPIN:
            return alm
        real = torch.float32 if alm.dtype == torch.complex64 else torch.float64
        l = torch.arange(alm.shape[-2], dtype=real, device=alm.device)[:, None]
        square = (l * (l + 1)).clamp(min=1) if self._SPIN else torch.ones_like(l)
        if self.norm != "ortho":  # As there, any other name means no normalisation.
            square = square * ((2 * l + 1) if self.norm == "schmidt" else 1) / (4 * math.pi)
        factors = square.sqrt() if self._IS_INVERSE else square.rsqrt()
        if self._SPIN and not self._IS_INVERSE and real != torch.get_default_dtype():
            degree = l.clamp(min=1)  # The original divides by l (l + 1) in the default type, and this is its rounding.
            rounded = degree.to(torch.get_default_dtype())
            factors = factors * (1.0 / rounded / (rounded + 1)).to(real) * (degree * (degree + 1))
        if self._SPIN:
            factors = torch.stack([factors, -factors])
        if not self.csphase:
            factors = factors * (1 - 2 * (torch.arange(alm.shape[-1], device=alm.device) % 2))
        return alm * factors


class RealSHT(Transform):
    r"""Analysis: real maps of shape `(..., nlat, nlon)` to complex coefficients of shape `(..., lmax, mmax)`.

    .. math::
        a_{lm} = \frac{2 \pi}{n_\text{lon}} \sum_{j, k} w_j
        f(\theta_j, \phi_k) \, Y_{lm}^*(\theta_j, \phi_k)

    The :math:`w_j` are the grid's quadrature weights in :math:`\cos \theta`. They are used however coarse the grid is,
    so no analysis is refused. Entries with m > l are zero.

    Args:
        nlat: The number of rings, which run from north to south.
        nlon: The number of points on each ring, which start at longitude 0.
        lmax: The number of degrees, so the highest is `lmax - 1`. Its default depends on the grid and the version.
        mmax: The number of orders. It defaults to `nlon // 2 + 1`. From version 0.9, both limits are cut to the
            smaller.
        grid: `"equiangular"`, `"legendre-gauss"`, `"lobatto"` or `"equiangular-trapezoidal"`. The last is equally
            spaced in :math:`\cos \theta`. The default is `"equiangular"`, or `"lobatto"` before version 0.7.3.
        norm: With `"ortho"`, the :math:`Y_{lm}` are orthonormal. `"unnorm"` multiplies the coefficients by
            :math:`\sqrt{4 \pi}`, and `"schmidt"` by :math:`\sqrt{4 \pi / (2 l + 1)}`. Any other name acts as
            `"unnorm"`.
        csphase: Whether to include the Condon-Shortley phase. `False` multiplies the coefficients by :math:`(-1)^m`.

    Example:
        A map of ones has :math:`a_{00} = \sqrt{4 \pi}`.

        >>> import torch
        >>> from healfft.torch_harmonics import RealSHT
        >>> alm = RealSHT(4, 8, 4, 4, grid="legendre-gauss")(torch.ones(4, 8, dtype=torch.float64))
        >>> round(float(alm[0, 0].real), 6)
        3.544908
    """

    __module__ = __package__
    _NAME, _TABLE, _SPIN, _IS_INVERSE = "RealSHT", "weights", 0, False


class InverseRealSHT(Transform):
    r"""Synthesis: complex coefficients of shape `(..., lmax, mmax)` to real maps of shape `(..., nlat, nlon)`.

    .. math:: f(\theta, \phi) = \sum_{l, m} c_m \operatorname{Re} \left( a_{lm} Y_{lm}(\theta, \phi) \right)

    :math:`c_m` is 1 for the orders 0 and `nlon / 2`, and 2 for those between. Higher orders are dropped.

    Args:
        nlat, nlon, lmax, mmax, grid, norm, csphase: As for :class:`~healfft.torch_harmonics.RealSHT`.

    Example:
        These are the coefficients of cos(theta), on a grid with rings on the poles and the equator.

        >>> import torch
        >>> from healfft.torch_harmonics import InverseRealSHT
        >>> alm = torch.tensor([[0, 0], [(4 * np.pi / 3) ** 0.5, 0]], dtype=torch.complex128)
        >>> np.allclose(InverseRealSHT(3, 4, 2, 2, grid="equiangular")(alm)[:, 0], [1, 0, -1])
        True
    """

    __module__ = __package__
    _NAME, _TABLE, _SPIN, _IS_INVERSE = "InverseRealSHT", "pct", 0, True


class RealVectorSHT(Transform):
    r"""Analysis of vectors: fields of shape `(..., 2, nlat, nlon)` to coefficients of shape `(..., 2, lmax, mmax)`.

    The input has the southward component and then the eastward one. The result has the spheroidal coefficients
    :math:`s_{lm}` and then the toroidal ones :math:`t_{lm}`, which are those of two scalar fields:

    .. math:: v = \nabla s - \hat r \times \nabla t

    Both are zero at l = 0. For winds (u, v), divergence and vorticity, use :class:`healfft.torch.VectorSHT`.

    Before version 0.9, the vector transforms of torch-harmonics do not undo each other with `norm="schmidt"`. This
    class and its inverse always give the results of 0.9 for that norm.

    Args:
        nlat, nlon, lmax, mmax, grid, norm, csphase: As for :class:`~healfft.torch_harmonics.RealSHT`.

    Example:
        The gradient of cos(theta) has :math:`s_{10} = \sqrt{4 \pi / 3}`.

        >>> import torch
        >>> from healfft.torch_harmonics import RealVectorSHT
        >>> south = -torch.linspace(0, np.pi, 5, dtype=torch.float64).sin()[:, None].expand(5, 8)
        >>> s, t = RealVectorSHT(5, 8, 2, 2, grid="equiangular")(torch.stack([south, 0 * south]))
        >>> round(float(s[1, 0].real), 4)
        2.0467
    """

    __module__ = __package__
    _NAME, _TABLE, _SPIN, _IS_INVERSE = "RealVectorSHT", "weights", 1, False


class InverseRealVectorSHT(Transform):
    r"""Synthesis of vectors: coefficients of shape `(..., 2, lmax, mmax)` to fields of shape `(..., 2, nlat, nlon)`.

    It undoes :class:`~healfft.torch_harmonics.RealVectorSHT`. From the fields :math:`s` and :math:`t` that have the
    spheroidal and toroidal coefficients, it computes the southward and eastward components:

    .. math::
        v_\theta = \frac{\partial s}{\partial \theta} + \frac{1}{\sin \theta} \frac{\partial t}{\partial \phi},
        \qquad v_\phi = \frac{1}{\sin \theta} \frac{\partial s}{\partial \phi} - \frac{\partial t}{\partial \theta}

    Args:
        nlat, nlon, lmax, mmax, grid, norm, csphase: As for :class:`~healfft.torch_harmonics.RealSHT`.

    Example:
        `t = cos(theta)` is a rotation towards the east, with speed 1 on the equator.

        >>> import torch
        >>> from healfft.torch_harmonics import InverseRealVectorSHT
        >>> alm = torch.zeros(2, 2, 2, dtype=torch.complex128)
        >>> alm[1, 1, 0] = (4 * np.pi / 3) ** 0.5
        >>> south, east = InverseRealVectorSHT(3, 4, 2, 2, grid="equiangular")(alm)
        >>> np.allclose(east[:, 0], [0, 1, 0])
        True
    """

    __module__ = __package__
    _NAME, _TABLE, _SPIN, _IS_INVERSE = "InverseRealVectorSHT", "dpct", 1, True
