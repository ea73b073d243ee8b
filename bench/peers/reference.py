"""Exact scalar transforms on a sample of rings and of m, as direct sums in long double."""

import numpy as np

from .cases import Array, Case, relative_difference, spread_sample

Long = np.longdouble
PI = np.arccos(Long(-1))
SAMPLED_RINGS = 48
SAMPLED_ORDERS = 16


def legendre_table(lmax: int, orders: Array, z: Array, sine: Array) -> Array:
    """Orthonormal values [l, order, ring], zero for l < m. The exponent range suffices up to lmax 30000."""
    steps = np.arange(1, lmax + 1, dtype=Long)
    diagonal = np.cumprod(np.concatenate([[1 / np.sqrt(4 * PI)], -np.sqrt((2 * steps + 1) / (2 * steps))]))
    table = np.zeros((lmax + 1, orders.size, z.size), Long)
    for column, m in enumerate(orders):
        table[m, column] = diagonal[m] * sine ** Long(m)

    def coupling(l: int, m: Array) -> Array:
        squares: Array = (l * l - m * m).astype(Long) / (4 * l * l - 1)
        return np.sqrt(squares)[:, None]

    for l in range(1, lmax + 1):
        begun = int(np.searchsorted(orders, l))
        step = z * table[l - 1, :begun]
        if l > 1:
            step -= coupling(l - 1, orders[:begun]) * table[l - 2, :begun]
        table[l, :begun] = step / coupling(l, orders[:begun])
    return table


class Ring:
    def __init__(self, nside: int, index: int) -> None:
        """Rings count from 1."""
        k = min(index, 4 * nside - index)
        self.size = 4 * min(k, nside)
        before = 2 * k * (k - 1) if k < nside else 2 * nside * (nside - 1) + 4 * nside * (k - nside)
        first = before if k == index else 12 * nside**2 - before - self.size
        self.pixels = slice(first, first + self.size)
        depth = Long(k * k) / (3 * nside**2) if k < nside else Long(2 * k - nside) / (3 * nside)
        self.z = 1 - depth if k == index else depth - 1
        self.sine = np.sqrt(depth * (2 - depth))
        self.shifted = k < nside or (k - nside) % 2 == 0

    def phases(self, orders: Array) -> Array:
        """exp(i m phi) [order, pixel], with the angle reduced in integers."""
        roots: Array = np.exp(1j * PI * np.arange(2 * self.size, dtype=Long) / self.size)
        return roots.take(np.outer(orders, 2 * np.arange(self.size) + self.shifted) % (2 * self.size))


class SampledReference:
    """Random inputs that are zero off the sample, and their exact outputs on it. The inputs are exact in f32."""

    def __init__(self, case: Case) -> None:
        if np.finfo(Long).eps > 1e-18:
            raise RuntimeError("long double is no wider than double on this machine")
        self.orders = np.array(spread_sample(case.lmax + 1, SAMPLED_ORDERS))
        self.rings = [Ring(case.nside, index + 1) for index in spread_sample(4 * case.nside - 1, SAMPLED_RINGS)]
        z, sine = np.array([ring.z for ring in self.rings]), np.array([ring.sine for ring in self.rings])
        table = legendre_table(case.lmax, self.orders, z, sine)
        phases = [ring.phases(self.orders) for ring in self.rings]
        random = np.random.default_rng(case.lmax)

        draws = random.standard_normal((2, case.lmax + 1, self.orders.size), np.float32).astype(float)
        alm = draws[0] + 1j * draws[1] * (self.orders > 0)
        modes = np.einsum("lm,lmr->rm", alm * np.where(self.orders > 0, 2, 1), table)
        synthesised = [(ring_modes @ phase).real for ring_modes, phase in zip(modes, phases, strict=True)]

        ring_values = [random.standard_normal(ring.size, np.float32) for ring in self.rings]
        modes = np.array([phase.conj() @ values for values, phase in zip(ring_values, phases, strict=True)])
        analysed = np.einsum("rm,lmr->lm", modes, table) * (PI / (3 * case.nside**2))

        self._pixels = np.concatenate([np.r_[ring.pixels] for ring in self.rings])
        self._terms = np.concatenate([case.alm_index(0, m) + np.arange(m, case.lmax + 1) for m in self.orders])
        self._synthesised, self._analysed = np.concatenate(synthesised), self._pack(analysed)
        self.alm, self.map = np.zeros(case.coefficients, complex), np.zeros(12 * case.nside**2)
        self.alm[self._terms], self.map[self._pixels] = self._pack(alm), np.concatenate(ring_values)

    def _pack(self, alm: Array) -> Array:
        return np.concatenate([alm[m:, column] for column, m in enumerate(self.orders)])

    def errors(self, synthesised: Array, analysed: Array) -> list[float]:
        """Of a synthesis of `alm`, and of an analysis of `map`."""
        return [
            relative_difference(synthesised.reshape(-1)[self._pixels], self._synthesised),
            relative_difference(analysed.reshape(-1)[self._terms], self._analysed),
        ]
