"""The time of the process's first analysis in JAX, with tracing, planning and compiling, and of the second."""

import argparse

import jax

import healfft.jax

from ..timing import wall_seconds

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nside", type=int, default=2048)
nside = parser.parse_args().nside
jax.config.update("jax_enable_x64", True)

maps = jax.numpy.ones(12 * nside**2).block_until_ready()
for name in ("first", "second"):
    seconds = wall_seconds(lambda: healfft.jax.forward(maps, nside, 2 * nside).block_until_ready())
    print(f"JAX {name} call, nside {nside}, lmax {2 * nside}, {maps.device.device_kind}: {seconds:.3f} s")
