"""Times each function that install() serves against its original, over sizes, precisions and threads.

    python -m bench.installed [--device cpu] [--only REGEX] [--nsides N ...] [--threads N ...] [--seconds S]

The table has the time of a served call over the original's, and a star where install() does serve it. After that come
the worst ratios of plain install(), less an allowance, and whether a served call slows the call after it. healpy's
threads follow OMP_NUM_THREADS.
"""

import argparse
import functools
import os
import re
import statistics
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import ducc0
import healpy
import numpy as np
from numpy.typing import NDArray

import healfft

from .timing import wall_seconds

ALLOWANCE_SECONDS = 50e-6
WORST_RATIO = 1.3
FEWEST_TURNS, MOST_TURNS = 3, 10
CASES_OF_A_TURN = 8  # Installing for each case alone would take longer than the calls.
SECONDS_OF_A_TURN = 0.002
LONGEST_SECONDS = 0.012  # A case whose original takes longer is left out at larger sizes.
ANGLES = {"psi": 0.3, "theta": 1.0, "phi": -2.0}
RNG = np.random.default_rng(1)


class Case(NamedTuple):
    owner: Any
    name: str
    variant: str
    arguments: dict[str, Any]

    @property
    def label(self) -> str:
        return f"{self.owner.__name__}.{self.name} {self.variant}"

    def run(self) -> Any:
        return getattr(self.owner, self.name)(**self.arguments)

    def is_served(self) -> bool:
        with healfft.install() as counted:
            self.run()
        return self.label.split()[0] in counted.calls

    def best_seconds(self) -> float:
        samples = [wall_seconds(self.run)]
        while sum(samples) < SECONDS_OF_A_TURN and len(samples) < 6:
            samples.append(wall_seconds(self.run))
        return min(samples)


@functools.lru_cache(maxsize=32)
def reals(shape: tuple[int, ...], dtype: str = "f8") -> NDArray[Any]:
    return RNG.random(shape, np.dtype(dtype))


@functools.lru_cache(maxsize=8)
def coefficients(lmax: int, dtype: str = "f8") -> NDArray[Any]:
    """Three sets."""
    alm = reals((3, (lmax + 1) * (lmax + 2)), dtype).view("c16" if dtype == "f8" else "c8").copy()
    alm.imag[:, : lmax + 1] = 0
    return alm


def healpy_cases(nside: int) -> Iterator[Case]:
    maps = reals((3, 12 * nside**2))
    for variant, lmax in (("", 2 * nside), ("lmax=3nside", 3 * nside - 1), ("lmax=8", 8)):
        alm = coefficients(lmax)
        yield Case(healpy, "map2alm", f"iter=0 {variant}", {"maps": maps[0], "lmax": lmax, "iter": 0})
        yield Case(healpy, "alm2map", variant, {"alms": alm[0], "nside": nside})
    lmax, alm = 2 * nside, coefficients(2 * nside)
    calls: list[tuple[str, str, dict[str, Any]]] = [
        ("map2alm", "TQU f4", {"maps": reals(maps.shape, "f4"), "lmax": lmax, "iter": 0}),
        ("map2alm", "use_weights", {"maps": maps[0], "lmax": lmax, "iter": 0, "use_weights": True}),
        ("anafast", "", {"map1": maps[0]}),
        ("smoothing", "", {"map_in": maps[0], "fwhm": 0.01, "iter": 0}),
        ("map2alm_spin", "", {"maps": maps[:2], "spin": 2, "lmax": lmax}),
        ("alm2map", "TEB", {"alms": alm, "nside": nside, "fwhm": 0.01}),
        ("alm2map_spin", "", {"alms": alm[:2], "nside": nside, "spin": 1, "lmax": lmax}),
        ("alm2map_der1", "", {"alm": alm[0], "nside": nside}),
        ("alm2cl", "", {"alms1": alm[0]}),
        ("alm2cl", "TEB", {"alms1": alm}),
        ("almxfl", "", {"alm": alm[0], "fl": np.ones(lmax + 1)}),
        ("almxfl", "c8", {"alm": coefficients(lmax, "f4")[0], "fl": np.ones(lmax + 1)}),
        ("smoothalm", "TEB", {"alms": list(alm), "fwhm": 1e-6}),
        ("resize_alm", "", {"alm": alm[0], "lmax": lmax, "mmax": lmax, "lmax_out": nside, "mmax_out": nside}),
        ("resize_alm", "TEB to 2", {"alm": alm, "lmax": lmax, "mmax": lmax, "lmax_out": 2, "mmax_out": 2}),
        ("rotate_alm", "", {"alm": alm[0].copy(), **ANGLES}),
        ("gauss_beam", "", {"fwhm": 1e-3, "lmax": 16 * nside, "pol": True}),
    ]
    yield from (Case(healpy, *call) for call in calls)


def listed(theta: NDArray[Any], length: int) -> dict[str, Any]:
    lengths = np.full(len(theta), length, np.uint64)
    return {"theta": theta, "nphi": lengths, "phi0": 0 * theta, "ringstart": lengths.cumsum() - lengths}


def pixel_cases(nside: int) -> Iterator[Case]:
    count = 12 * nside**2
    maps, pixels, (x, y, z) = reals((3, count)), {"nside": nside, "ipix": np.arange(count)}, reals((3, count))
    calls: list[tuple[str, str, dict[str, Any]]] = [
        ("ang2pix", "", {"nside": nside, "theta": x, "phi": y}),
        ("vec2pix", "", {"nside": nside, "x": x, "y": y, "z": z}),
        ("pix2ang", "", pixels),
        ("pix2vec", "", pixels),
        ("get_interp_val", "", {"m": maps[0], "theta": x, "phi": y}),
        ("get_interp_val", "f4, few points", {"m": reals((3, count), "f4"), "theta": x[::16], "phi": 1.0}),
        ("ud_grade", "", {"map_in": maps[0], "nside_out": nside // 2}),
        ("ud_grade", "NESTED upwards", {"map_in": maps[0, : count // 4], "nside_out": nside, "order_in": "NESTED"}),
        ("reorder", "", {"map_in": maps[0], "r2n": True}),
        ("fit_monopole", "", {"m": maps[0]}),
        ("remove_dipole", "", {"m": maps[0]}),
    ]
    yield from (Case(healpy, *call) for call in calls)


def ducc_cases(nside: int, dtype: str, spin: int, threads: int) -> Iterator[Case]:
    lmax, rows, pixels = 2 * nside, 2 if spin else 1, 12 * nside**2
    alm, field = {"alm": coefficients(lmax, dtype)[:rows]}, {"lmax": lmax, "spin": spin}
    rings = ducc0.healpix.Healpix_Base(nside, "RING").sht_info()
    band = {name: values[2 * nside : 2 * nside + 4] for name, values in rings.items()}
    band["ringstart"] = band["ringstart"] - band["ringstart"][0]
    theta, ring_lists = {"theta": rings["theta"]}, {name: rings[name] for name in ("nphi", "phi0", "ringstart")}
    maps, image = {"map": reals((rows, pixels), dtype)}, {"map": reals((rows, lmax + 2, 2 * lmax + 2), dtype)}
    leg = {"leg": reals((rows, 4 * nside - 1, 2 * lmax + 2), dtype).view(alm["alm"].dtype)}
    shape, loc = {"ntheta": lmax + 2, "nphi": 2 * lmax + 2}, 3 * reals((pixels, 2))
    points = {"loc": loc, "epsilon": 1e-10 if dtype == "f8" else 1e-5}
    calls: list[tuple[str, str, dict[str, Any]]] = [
        ("synthesis", "", alm | field | rings),
        ("synthesis", "4 rings", alm | field | band),
        ("adjoint_synthesis", "", maps | field | rings),
        ("adjoint_synthesis", "GL", maps | field | listed(ducc0.misc.GL_thetas(lmax + 1), 2 * lmax)),
        ("adjoint_synthesis", "CC", maps | field | listed(np.linspace(0, np.pi, 3 * nside), 2 * lmax)),
        ("synthesis_2d", "GL", alm | field | shape | {"geometry": "GL"}),
        ("adjoint_synthesis_2d", "CC", image | field | {"geometry": "CC"}),
        ("analysis_2d", "CC", image | field | {"geometry": "CC"}),
        ("adjoint_analysis_2d", "F1", alm | field | shape | {"geometry": "F1"}),
        ("alm2leg", "", alm | field | theta),
        ("leg2alm", "", leg | field | theta),
        ("map2leg", "", maps | ring_lists | {"mmax": lmax}),
        ("leg2map", "", leg | ring_lists),
        ("synthesis_general", "", alm | field | points),
        ("synthesis_general", "10 points", alm | field | points | {"loc": loc[:10]}),
        ("adjoint_synthesis_general", "", maps | field | points),
        ("rotate_alm", "", alm | ANGLES | {"lmax": lmax}),
    ]
    if not spin:
        calls += [
            ("synthesis_deriv1", "", alm | rings | {"lmax": lmax}),
            ("synthesis_2d_deriv1", "CC", alm | shape | {"lmax": lmax, "geometry": "CC"}),
            ("alm2leg_deriv1", "", alm | theta | {"lmax": lmax}),
        ]
    deflect, values = reals((2, pixels), dtype).T / 1000, reals((2 * pixels,), dtype).view(alm["alm"].dtype).copy()
    calls += [
        ("get_deflected_angles", "", rings | {"deflect": deflect, "calc_rotation": True}),
        ("lensing_rotate", "", {"values": values, "gamma": reals((pixels, 3), dtype)[:, 2], "spin": 2}),
    ]
    for name, variant, arguments in calls:
        yield Case(
            ducc0.sht if hasattr(ducc0.sht, name) else ducc0.misc,
            name,
            f"{variant} {dtype} s{spin} t{threads}",
            arguments | {"nthreads": threads},
        )


def all_cases(nside: int, threads: list[int]) -> Iterator[Case]:
    yield from healpy_cases(nside)
    yield from pixel_cases(nside)
    yield Case(ducc0.sht, "get_gridweights", "GL", {"geometry": "GL", "ntheta": 16 * nside})
    for count in threads:
        yield from ducc_cases(nside, "f8", 0, count)
        yield from ducc_cases(nside, "f4", 2, count)


class Times(NamedTuple):
    original: float
    installed: float
    served: float
    is_served: bool


def excess(original: Any, installed: Any) -> Any:
    return (installed - ALLOWANCE_SECONDS) / original


def measure(cases: list[Case]) -> Iterator[Times]:
    """The best of each. They take turns, so that both meet the same load, and the first turn also warms up.

    While any looks slow, both sides get more turns: noise then goes away, and a real loss stays.
    """
    originals, installed = np.full((2, len(cases)), np.inf)
    for turn in range(MOST_TURNS):
        originals = np.minimum(originals, [case.best_seconds() for case in cases])
        with healfft.install():
            if turn == 0:
                is_served = [case.is_served() for case in cases]
            installed = np.minimum(installed, [case.best_seconds() for case in cases])
        if turn + 1 >= FEWEST_TURNS and excess(originals, installed).max() <= WORST_RATIO:
            break
    with healfft.install(all_sizes=True):
        for case, original, best, flag in zip(cases, originals, installed, is_served, strict=True):
            yield Times(original, best, best if flag else min(case.best_seconds() for _ in range(2)), flag)


def sweep(options: argparse.Namespace) -> dict[str, dict[int, Times]]:
    """By label and nside."""
    results: dict[str, dict[int, Times]] = {}
    end = time.perf_counter() + options.seconds
    for nside in options.nsides:
        ended = {label for label, row in results.items() if max(row.values()).original > options.longest}
        cases = [case for case in all_cases(nside, options.threads) if re.search(options.only, case.label)]
        cases = [case for case in cases if case.label not in ended]
        for first in range(0, len(cases), CASES_OF_A_TURN):
            if time.perf_counter() > end:
                print(f"Out of time at nside {nside}, with {len(cases) - first} of its cases left: raise --seconds.")
                return results
            group = cases[first : first + CASES_OF_A_TURN]
            for case, times in zip(group, measure(group), strict=True):
                results.setdefault(case.label, {})[nside] = times
    return results


def show_next_calls(threads: int) -> None:
    """The best of several calls would hide threads that stay busy for a while, so this times the first."""
    cases = {(case.name, case.variant.partition("f8")[0].strip()): case for case in ducc_cases(256, "f8", 0, threads)}
    before = cases["leg2map", ""]
    print(f"\nThe median of ducc0's call right after a served {before.name}, over that after ducc0's own:")
    with healfft.install(all_sizes=True):
        served = functools.partial(getattr(before.owner, before.name), **before.arguments)
        original = functools.partial(served.func.__wrapped__, **before.arguments)  # type: ignore[attr-defined]
        for case in (cases["synthesis", "4 rings"], cases["lensing_rotate", ""], cases["map2leg", ""]):
            work = functools.partial(getattr(case.owner, case.name).__wrapped__, **case.arguments)
            medians = []
            for first in (original, served):  # In turns, each would meet what the other has left running.
                time.sleep(0.05)
                medians.append(statistics.median([(first(), wall_seconds(work))[1] for _ in range(15)]))
            theirs, ours = medians
            print(f"{excess(theirs, ours):5.2f} {ours * 1e3:8.3f} ms for {theirs * 1e3:8.3f}  {case.label}, nside 256")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases whose labels match")
    parser.add_argument("--nsides", type=int, nargs="+", default=[8, 32, 64, 128, 256, 512, 1024])
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, len(os.sched_getaffinity(0))}))
    parser.add_argument("--longest", type=float, default=LONGEST_SECONDS, help="seconds, after which a case ends")
    parser.add_argument("--seconds", type=float, default=25, help="after which no case starts")
    options = parser.parse_args()
    healfft.set_default_device(options.device)
    results = sweep(options)
    print(f"{f'on {healfft.default_device()}; lmax = 2 nside, nside =':60}", *(f"{n:5} " for n in options.nsides))
    for label, row in results.items():
        print(f"{label:60}", *(f"{t.served / t.original:5.2f}{' *'[t.is_served]}" for t in row.values()))
    cells = [(times, f"{label}, nside {nside}") for label, row in results.items() for nside, times in row.items()]
    ratios = [(excess(t.original, t.installed), t, label) for t, label in cells]
    print(f"\nThe worst under install(), less {ALLOWANCE_SECONDS * 1e6:.0f} us:")
    for ratio, times, label in sorted(ratios, reverse=True)[:12]:
        verdict = "served" if times.is_served else "passed on"
        print(f"{ratio:5.2f} {times.installed * 1e3:8.3f} ms for {times.original * 1e3:8.3f}  {label}, {verdict}")
    show_next_calls(max(options.threads))


if __name__ == "__main__":
    main()
