"""A transform to measure, its random input, and the comparison of results."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .parallel import centred_uniform, in_pieces

Array = NDArray[Any]


@dataclass(frozen=True)
class OtherGrid:
    kind: Literal["GL", "CC", "octahedral"]
    rings: int

    def __str__(self) -> str:
        if self.kind == "octahedral":
            return f"octahedral, {self.rings} rings"
        return f"{'Gauss' if self.kind == 'GL' else self.kind} {self.rings} \N{MULTIPLICATION SIGN} {self.length}"

    @property
    def length(self) -> int:
        """Of each ring of a rectangular grid."""
        return 2 * (self.rings - 1 if self.kind == "CC" else self.rings)


@dataclass(frozen=True)
class Case:
    nside: int  # 0 with a grid
    lmax: int  # and mmax
    spin: int = 0
    precision: Literal["f64", "f32"] = "f64"
    batch: int = 1
    grid: OtherGrid | None = None
    is_dense: bool = False  # the layout of the coefficients

    def __str__(self) -> str:
        words = [
            str(self.grid or f"nside {self.nside}"),
            f"lmax {self.lmax}",
            self.spin and f"spin {self.spin}",
            self.is_dense and "dense",
            self.batch > 1 and f"{self.batch} maps",
            self.precision != "f64" and self.precision,
        ]
        return ", ".join(word for word in words if isinstance(word, str))

    @property
    def real(self) -> np.dtype[Any]:
        return np.dtype(np.float32 if self.precision == "f32" else np.float64)

    @property
    def coefficients(self) -> int:
        return self.alm_index(self.lmax, self.lmax) + 1

    def alm_index(self, l: int, m: int) -> int:
        return m * (2 * self.lmax + 1 - m) // 2 + l

    def random_coefficients(self) -> Array:
        """A batch of white input, with zeros where the libraries need not agree on what is ignored."""
        size, dtype = self.lmax + 1, np.result_type(self.real, np.complex64)
        values = centred_uniform((self.batch, *([2] if self.spin else []), self.coefficients), dtype, self.nside)
        values.imag[..., :size] = 0
        for m in range(self.spin):
            values[..., self.alm_index(m, m) : self.alm_index(self.spin, m)] = 0
        if not self.is_dense:
            return values
        orders, degrees = np.triu_indices(size)
        dense = np.zeros((*values.shape[:-1], size, size), dtype)
        dense[..., degrees, orders] = values
        return dense


def scalar(nside: int) -> Case:
    return Case(nside, 2 * nside)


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
