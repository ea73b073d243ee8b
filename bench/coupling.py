"""Times coupling matrices against ducc0's, and masked maps to bandpowers, as a user calls them.

    python -m bench.coupling matrices [--lmax 3071 6143 12287] [--device cpu cuda]
    python -m bench.coupling bandpowers [--nside 2048] [--device cuda]

Each time includes planning and the allocation of the result. The matrices are 00, 02, ++ and --, from a spectrum that
goes to 2 lmax. On a GPU they are CuPy's, and are also timed with a plan that is kept.
"""

import argparse
import functools
import importlib
from typing import Any

import numpy as np

import healfft
from healfft import CouplingForm, CouplingPlan

from .timing import median_call, timed

FORMS = [CouplingForm(), CouplingForm(0, 2), CouplingForm(2, 2, "even"), CouplingForm(2, 2, "odd")]
LARGEST_FOR_DUCC = 6143
BIN_WIDTH = 30


def _computed(plan: CouplingPlan | None, spectrum: Any, device: str) -> Any:
    matrices = (plan or CouplingPlan(FORMS, len(spectrum) // 2, len(spectrum) - 1, device=device)).compute(spectrum)
    float(matrices[0, 0, 0])  # waits for a GPU
    return matrices


def _by_ducc(spectrum: Any, lmax: int) -> Any:
    function = importlib.import_module("ducc0").misc.experimental.coupling_matrix_rect_new
    return function(np.tile(spectrum, (3, 1)), (0, 1, 4), np.empty((4, lmax + 1, lmax + 1)), nthreads=0)


def time_matrices(lmax: int, devices: list[str]) -> None:
    spectrum = np.random.default_rng(1).chisquare(3, 2 * lmax + 1) / (1 + np.arange(2 * lmax + 1.0)) ** 3
    peer, expected = timed(lambda: _by_ducc(spectrum, lmax)) if lmax <= LARGEST_FOR_DUCC else (0.0, spectrum)
    if peer:
        print(f"lmax {lmax}, ducc0: {1e3 * peer:.0f} ms")
    for device in devices:
        given = spectrum if device == "cpu" else importlib.import_module("cupy").asarray(spectrum)
        seconds, matrices = median_call(functools.partial(_computed, None, given, device))
        line = f"lmax {lmax}, {device}: {1e3 * seconds:.2f} ms"
        if peer:
            actual = matrices[:, ::37] if device == "cpu" else matrices[:, ::37].get()
            difference = (abs(actual - expected[:, ::37]) / expected[0, ::37]).max()
            line += f", {peer / seconds:.0f} times ducc0, from which it differs by {difference:.0e} of 00"
        del matrices
        if device != "cpu":
            plan = CouplingPlan(FORMS, lmax, 2 * lmax, device=device)
            line += (
                f"; with a kept plan {1e3 * median_call(functools.partial(_computed, plan, given, device))[0]:.2f} ms"
            )
        print(line)


def time_bandpowers(nside: int, device: str) -> None:
    maps, edges = np.random.default_rng(1).random((2, 12 * nside**2)), np.arange(2, 3 * nside + 1, BIN_WIDTH)
    mask = np.clip(8 * abs(np.linspace(-1, 1, maps.shape[1])) - 2, 0, 1)
    make = functools.partial(healfft.PseudoCl, mask, edges, 2, device=device)
    whole = median_call(lambda: make().bandpowers(maps))[0]
    making, estimator = median_call(make)
    print(f"nside {nside}, {len(edges) - 1} bins, {device}: a mask, Q and U to bandpowers in {1e3 * whole:.0f} ms")
    print(f"  PseudoCl {1e3 * making:.0f} ms")
    cl = np.ones((4, 3 * nside)) * [[1], [0], [0], [0.1]]
    for name, arguments in {"bandpowers": [maps], "windows": [], "covariance": [cl]}.items():
        print(f"  {name} {1e3 * median_call(functools.partial(getattr(estimator, name), *arguments))[0]:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["matrices", "bandpowers"])
    parser.add_argument("--lmax", type=int, nargs="+", default=[3071, 6143, 12287])
    parser.add_argument("--nside", type=int, default=2048)
    parser.add_argument("--device", nargs="+", default=[healfft.default_device()])
    arguments = parser.parse_args()
    if arguments.what == "matrices":
        for lmax in arguments.lmax:
            time_matrices(lmax, arguments.device)
    else:
        for device in arguments.device:
            time_bandpowers(arguments.nside, device)


if __name__ == "__main__":
    main()
