"""The time of healfft.healpy's functions over healpy's, on the CPU. Run it with OMP_NUM_THREADS=1."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import healpy
import numpy as np

import healfft
import healfft.healpy

from ..timing import medians_in_turns

LARGEST_TRANSFORM = 512  # lmax; beyond it the table would take minutes.


def calls(lmax: int) -> dict[str, Callable[[Any], object]]:
    """Each takes the module."""
    cls = np.outer([4, 2, 1, 0.5], np.arange(lmax + 1) >= 2)
    alms, fl, nside = healfft.healpy.synalm(cls, new=True), np.ones(lmax + 1), max(lmax // 2, 1)
    alm, single, sky = alms[0], alms[0].astype("c8"), np.ones(12 * min(nside, LARGEST_TRANSFORM) ** 2)
    light: dict[str, Callable[[Any], object]] = {
        "almxfl": lambda hp: hp.almxfl(alm, fl),
        "almxfl, in place": lambda hp: hp.almxfl(alm, fl, inplace=True),
        "almxfl, complex64": lambda hp: hp.almxfl(single, fl),
        "smoothalm": lambda hp: hp.smoothalm(alm, 1e-3, inplace=False),
        "smoothalm, TEB": lambda hp: hp.smoothalm(alms, 1e-3, inplace=False),
        "alm2cl": lambda hp: hp.alm2cl(alm),
        "alm2cl, TEB": lambda hp: hp.alm2cl(alms),
        "resize_alm, to half": lambda hp: hp.resize_alm(alm, lmax, lmax, lmax // 2, lmax // 2),
        "resize_alm, to double": lambda hp: hp.resize_alm(alm, lmax, lmax, 2 * lmax, 2 * lmax),
        "gauss_beam": lambda hp: hp.gauss_beam(1e-3, lmax),
        "gauss_beam, pol": lambda hp: hp.gauss_beam(1e-3, lmax, pol=True),
        "synalm": lambda hp: hp.synalm(cls[0]),
        "synalm, TEB": lambda hp: hp.synalm(cls, new=True),
    }
    transforms: dict[str, Callable[[Any], object]] = {
        "alm2map, nside lmax / 2": lambda hp: hp.alm2map(alm, nside),
        "map2alm, iter=0": lambda hp: hp.map2alm(sky, lmax, iter=0),
    }
    return light | transforms if lmax <= LARGEST_TRANSFORM else light


def ratio(call: Callable[[Any], object]) -> float:
    ours, theirs = medians_in_turns([partial(call, module) for module in (healfft.healpy, healpy)])
    return ours / theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lmax", nargs="*", type=int, default=[16, 32, 64, 128, 256, 512, 2048])
    sizes = parser.parse_args().lmax
    healfft.set_default_device("cpu")
    columns = [{name: ratio(call) for name, call in calls(lmax).items()} for lmax in sizes]
    print(f"{'lmax':24}", *(f"{lmax:6}" for lmax in sizes))
    for name in max(columns, key=len):
        print(f"{name:24}", *(f"{column[name]:6.2f}" if name in column else " " * 6 for column in columns))


if __name__ == "__main__":
    main()
