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
                self._add_table(self._new_table())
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

    def _add_table(self, table: torch.Tensor | None) -> None:
        self._has_table = True
        self.register_buffer(self._TABLE, table, persistent=False)

    def _arguments(self) -> _installed.Arguments:
        return self.nlat, self.nlon, self.lmax, self.mmax, self.grid, self.norm, self.csphase

    def _new_table(self) -> torch.Tensor:
        return _installed.new_table(self._NAME, self._arguments(), (self._place.dtype,), self._place.device)

    def extra_repr(self) -> str:
        sizes = f"nlat={self.nlat}, nlon={self.nlon},\n lmax={self.lmax}, mmax={self.mmax}"
        return f"{sizes},\n grid={self.grid}, csphase={self.csphase}"

    def _takes_shape(self, x: torch.Tensor) -> bool:
        return tuple(x.shape[-2 - self._SPIN :]) == self._item_shape()

    def _item_shape(self) -> tuple[int, ...]:
        return (2,) * self._SPIN + ((self.lmax, self.mmax) if self._IS_INVERSE else (self.nlat, self.nlon))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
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
    """Real maps (..., nlat, nlon) to complex coefficients (..., lmax, mmax). Both limits are exclusive.

    `grid` is "equiangular", "legendre-gauss", "lobatto" or "equiangular-trapezoidal". With norm="ortho", a_lm is the
    integral of f conj(Y_lm) by that grid's weights. "unnorm" multiplies it by sqrt(4 pi), "schmidt" by
    sqrt(4 pi / (2 l + 1)), and csphase=False by (-1)^m.

    >>> RealSHT(180, 360, grid="legendre-gauss")(torch.ones(8, 180, 360)).shape[:2]
    torch.Size([8, 180])
    """

    __module__ = __package__
    _NAME, _TABLE, _SPIN, _IS_INVERSE = "RealSHT", "weights", 0, False


class InverseRealSHT(Transform):
    """Coefficients (..., lmax, mmax) to maps (..., nlat, nlon), with the arguments of RealSHT."""

    __module__ = __package__
    _NAME, _TABLE, _SPIN, _IS_INVERSE = "InverseRealSHT", "pct", 0, True


class RealVectorSHT(Transform):
    """Vectors (..., 2, nlat, nlon), southward and eastward, to spheroidal and toroidal coefficients s and t.

    The vector is grad s - r x grad t. The arguments are those of RealSHT.
    """

    __module__ = __package__
    _NAME, _TABLE, _SPIN, _IS_INVERSE = "RealVectorSHT", "weights", 1, False


class InverseRealVectorSHT(Transform):
    """Coefficients (..., 2, lmax, mmax) to vectors (..., 2, nlat, nlon), with the arguments of RealSHT."""

    __module__ = __package__
    _NAME, _TABLE, _SPIN, _IS_INVERSE = "InverseRealVectorSHT", "dpct", 1, True
