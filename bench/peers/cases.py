"""A transform to measure, and the arrays that it takes. Every array is [batch, component, element]."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .parallel import centred_uniform, full_of_nan, in_pieces

Array = NDArray[Any]
# Towards the map and away from it. With iterations, "synthesis" is the adjoint of the iterated analysis.
Direction = Literal["synthesis", "analysis"]
DIRECTIONS: tuple[Direction, Direction] = ("synthesis", "analysis")
Precision = Literal["f64", "f32"]


@dataclass(frozen=True)
class OtherGrid:
    kind: Literal["GL", "CC", "octahedral"]
    rings: int

    def __str__(self) -> str:
        if self.kind == "octahedral":
            return f"octahedral, {self.rings} rings"
        return f"{'Gauss' if self.kind == 'GL' else self.kind} {self.rings} x {self.lengths[0]}"

    @property
    def lengths(self) -> Array:
        if self.kind == "octahedral":
            north = 20 + 4 * np.arange(self.rings // 2)
            return np.concatenate([north, north[::-1]])
        return np.full(self.rings, 2 * (self.rings - 1 if self.kind == "CC" else self.rings))


@dataclass(frozen=True)
class Case:
    nside: int  # 0 with a grid
    lmax: int  # and mmax
    transform: Literal["SHT", "ring FFT", "Legendre"] = "SHT"
    spin: int = 0
    tqu: bool = False
    ordering: Literal["ring", "nested", "xy"] = "ring"
    iterations: int = 0
    precision: Precision = "f64"
    arithmetic: Literal["double", "single"] = "double"
    batch: int = 1
    grid: OtherGrid | None = None

    def __str__(self) -> str:
        words = [
            self.transform != "SHT" and self.transform,
            str(self.grid or f"nside {self.nside}"),
            f"{'mmax' if self.transform == 'ring FFT' else 'lmax'} {self.lmax}",
            self.spin and ("TQU" if self.tqu else f"spin {self.spin}"),
            self.ordering != "ring" and self.ordering.upper(),
            self.iterations and f"{self.iterations} iterations",
            self.batch > 1 and f"{self.batch} maps",
            self.precision != "f64" and self.precision,
            self.arithmetic == "single" and "single arithmetic",
        ]
        return ", ".join(word for word in words if isinstance(word, str))

    @property
    def real(self) -> np.dtype[Any]:
        return np.dtype(np.float32 if self.precision == "f32" else np.float64)

    @property
    def pixels(self) -> int:
        return int(self.grid.lengths.sum()) if self.grid else 12 * self.nside**2

    @property
    def pixel_area(self) -> float:
        return 4 * math.pi / self.pixels

    @property
    def components(self) -> int:
        return 3 if self.tqu else 2 if self.spin else 1

    @property
    def rings(self) -> int:
        return self.grid.rings if self.grid else 4 * self.nside - 1

    def alm_index(self, l: int, m: int) -> int:
        return m * (2 * self.lmax + 1 - m) // 2 + l

    def output_layout(self, direction: Direction) -> tuple[tuple[int, int, int], np.dtype[Any]]:
        if self.transform == ("Legendre" if direction == "synthesis" else "ring FFT"):
            count, is_complex = self.rings * (self.lmax + 1), True
        elif direction == "synthesis":
            count, is_complex = self.pixels, False
        else:
            count, is_complex = self.alm_index(self.lmax, self.lmax) + 1, True
        return (self.batch, self.components, count), np.result_type(
            self.real, np.complex64
        ) if is_complex else self.real

    def new_output(self, direction: Direction) -> Array:
        return full_of_nan(*self.output_layout(direction))

    def random_coefficients(self) -> Array:
        """White input for synthesis, with zeros where the libraries need not agree on what is ignored."""
        values = centred_uniform(*self.output_layout("analysis"), self.nside)
        if self.transform == "ring FFT":
            values.imag[..., :: self.lmax + 1] = 0
            return values
        values.imag[..., : self.lmax + 1] = 0
        for m in range(self.spin):
            values[:, -2:, self.alm_index(m, m) : self.alm_index(self.spin, m)] = 0
        return values


def _sum_of_squares(values: Array) -> float:
    reals = np.ascontiguousarray(values).view(values.real.dtype)
    return float(np.einsum("i,i", reals, reals))  # BLAS would start threads of its own.


def relative_difference(values: Array, reference: Array) -> float:
    """The L2 norm of the difference over that of the reference."""
    if values.size != reference.size:
        raise ValueError(f"shapes {values.shape} and {reference.shape} differ")
    values, reference = values.reshape(-1), reference.reshape(-1)

    def squares(piece: slice) -> tuple[float, float]:
        return _sum_of_squares(values[piece] - reference[piece]), _sum_of_squares(reference[piece])

    error, total = map(sum, zip(*in_pieces(squares, values.size), strict=True))
    return math.sqrt(error / total)


def spread_sample(count: int, size: int) -> list[int]:
    """One random index from each of `size` equal parts of range(count)."""
    edges = np.linspace(0, count, min(size, count) + 1).astype(int)
    return [int(index) for index in np.random.default_rng(count).integers(edges[:-1], edges[1:])]
