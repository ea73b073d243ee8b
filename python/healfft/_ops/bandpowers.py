"""The algebra of bins behind PseudoCl, on the host; docs/coupling.md has the formulas."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .coupling import CouplingForm

Doubles = NDArray[np.float64]
Edges = NDArray[np.int64]

# The odd terms of a mask take B to E, and E to -B.
ODD_MIXING = np.array([[0.0, 1.0], [-1.0, 0.0]])
_WORST_CONDITION = 1e6


class Bins:
    """`binning` takes C_l to bandpowers. `seen` multiplies the columns of a coupling matrix, and `spreading` does so
    for a spectrum whose bandpowers are all 1.
    """

    def __init__(self, edges: Edges, l_factors: Doubles, beams: Doubles) -> None:
        if edges[0] < 0 or edges[-1] > len(beams) or (np.diff(edges) <= 0).any():
            raise ValueError(f"bins must ascend from 0 or more to at most lmax + 1 = {len(beams)}, but is {edges}")
        inside = slice(edges[0], edges[-1])
        if (is_bad := l_factors[inside] <= 0).any():
            raise ValueError(f"l_factors is not positive at l = {edges[0] + is_bad.argmax()}")
        self.edges, self.count, self.seen = edges, len(edges) - 1, (2 * np.arange(len(beams)) + 1) * beams
        self.binning, self.spreading = np.zeros((2, len(beams)))
        self.binning[inside] = l_factors[inside] / np.repeat(np.diff(edges), np.diff(edges))
        self.spreading[inside] = self.seen[inside] / l_factors[inside]

    def sums(self, values: Doubles) -> Doubles:
        return np.add.reduceat(values[..., : self.edges[-1]], self.edges[:-1], axis=-1)

    def inverse(self, matrix: Doubles) -> Doubles:
        """Of a binned coupling matrix. It is balanced first, so that a steep beam does not count as a bad condition."""
        if not (diagonal := abs(matrix.diagonal())).all():
            raise ValueError(
                f"the bins {self._named(diagonal == 0)} measure nothing, since a mask or a beam is 0 or l is below the "
                "spin: widen or drop them"
            )
        balance = np.sqrt(self.sums(abs(self.spreading)) / self.sums(self.binning))
        left, right = balance / np.sqrt(diagonal), 1 / balance / np.sqrt(diagonal)
        balanced = left[:, None] * matrix * right
        with contextlib.suppress(np.linalg.LinAlgError):
            inverse = np.linalg.inv(balanced)
            if np.linalg.norm(balanced, 1) * np.linalg.norm(inverse, 1) < _WORST_CONDITION:
                return np.asarray(right[:, None] * inverse * left)
        _, values, vectors = np.linalg.svd(balanced)
        shares = (vectors[values <= max(values[-1], values[0] / _WORST_CONDITION)] ** 2).sum(0)
        raise ValueError(
            "the binned coupling matrix is singular, since the masks cannot tell such narrow bins apart: "
            f"widen the bins {self._named(shares > 0.1 * shares.max())}"
        )

    def _named(self, chosen: NDArray[np.bool_]) -> str:
        """Such as "0 to 3 (l = 2 to 9)"."""
        return ", ".join(
            f"{start}{f' to {end - 1}' if end - 1 > start else ''} (l = {self.edges[start]} to {self.edges[end] - 1})"
            for start, end in np.flatnonzero(np.diff(np.r_[False, chosen, False])).reshape(-1, 2)
        )


def mixings(spin1: int, spin2: int) -> dict[CouplingForm, Doubles]:
    """The coupling matrices of two fields, each with the matrix that says which spectra it takes to which."""
    even = {CouplingForm(spin1, spin2, "even"): np.eye(2 ** (bool(spin1) + bool(spin2)))}
    return even | ({CouplingForm(spin1, spin2, "odd"): np.kron(ODD_MIXING, ODD_MIXING)} if spin1 and spin2 else {})


class Decoupling:
    """The inverse of a binned matrix, as a sum of products of a projector of spectra and a matrix of bins."""

    def __init__(self, bins: Bins, mixed: Sequence[Doubles], matrices: Sequence[Doubles]) -> None:
        if len(matrices) == 1:
            self.parts = [(mixed[0], bins.inverse(matrices[0]))]
        else:
            self.parts = [
                ((mixed[0] + sign * mixed[1]) / 2, bins.inverse(matrices[0] + sign * matrices[1])) for sign in (1, -1)
            ]

    def solve(self, binned: Doubles) -> Doubles:
        """(..., spectra, bins)."""
        return np.asarray(sum(projector @ binned @ inverse.T for projector, inverse in self.parts))


class CovarianceTerm(NamedTuple):
    """The matrix of `form`, times `rows` of l1 and `columns` of l2."""

    components: tuple[int, int, int, int]  # of the four fields whose covariance it adds to
    form: CouplingForm
    rows: Doubles
    columns: Doubles


def covariance_terms(first: Doubles, second: Doubles, spectrum: int) -> Iterator[CovarianceTerm]:
    """One way to pair four fields, from the spectra of each pair as (components, components, degrees)."""
    polarised = sum(cl.shape[:2] == (2, 2) for cl in (first, second))
    parts = [(CouplingForm(2 * (polarised > 0), 2 * (polarised > 1), "even", spectrum), first, second)]
    if polarised == 2:
        turned = [
            np.einsum("ik,kjl->ijl", ODD_MIXING, cl) + np.einsum("ikl,kj->ijl", cl, ODD_MIXING) for cl in parts[0][1:]
        ]
        parts.append((CouplingForm(2, 2, "odd", spectrum), -turned[0], turned[1]))
    for form, left, right in parts:
        for (i, j), (k, m) in itertools.product(np.ndindex(left.shape[:2]), np.ndindex(right.shape[:2])):
            yield CovarianceTerm((i, j, k, m), form, left[i, j] / 2, right[k, m])
            yield CovarianceTerm((i, j, k, m), form, right[k, m] / 2, left[i, j])
