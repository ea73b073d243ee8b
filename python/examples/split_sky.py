"""Draws, smooths and measures a polarised sky that no rank holds whole: mpirun -n 4 python -m mpi4py split_sky.py"""

import argparse

import numpy as np
from mpi4py import MPI

import healfft.mpi

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nside", type=int, default=1024)
nside = parser.parse_args().nside
comm, lmax = MPI.COMM_WORLD, 2 * nside

# Each rank takes a GPU of its node, or else a share of its cores. With a CuPy or PyTorch array for `cl`, every array
# below would stay on that GPU.
plan = healfft.mpi.Plan(comm, nside, lmax, field="tqu")
l = np.arange(lmax + 1.0)
tt = (l >= 2) / (1 + l * (l + 1))
cl = np.array([tt, 0.02 * tt, 0.001 * tt, 0.05 * tt, 0 * tt, 0 * tt])  # TT, EE, BB, TE, EB, TB

sky = plan.inverse(plan.synalm(cl, seed=7))  # The same sky on any number of ranks.
beam = plan.gauss_beam(3 / nside)
smoothed = plan.inverse(plan.forward(sky, iterations=3), l_factors=beam)
measured = plan.alm2cl(plan.forward(smoothed, iterations=3))

shares = comm.gather(f"{len(plan.rings)} rings, {len(plan.orders)} orders, {sky.nbytes / 2**20:.1f} MiB, {plan.device}")
if comm.rank == 0:
    for rank, share in enumerate(shares):
        print(f"rank {rank}: {share}")
    for name, spectrum, model in zip(("TT", "EE", "BB"), measured, cl[:3] * beam**2, strict=False):
        ratio = np.average(spectrum[2:] / model[2:], weights=2 * l[2:] + 1)
        print(f"{name}: {ratio:.6f} of the smoothed model")
