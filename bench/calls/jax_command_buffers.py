"""The time of one small transform in JAX on a GPU, with and without XLA's command buffers."""

import argparse
from collections.abc import Callable

import jax

import healfft.jax

from ..timing import median_call

PAIRS_IN_A_STEP, STEPS = 4, 100
MODES = {
    "without": {"xla_gpu_enable_command_buffer": ""},
    "default": {},
    "always": {"xla_gpu_graph_min_graph_size": 1},
}


def microseconds(run: Callable[[jax.Array], jax.Array], maps: jax.Array) -> float:
    run(maps).block_until_ready()  # compiles
    seconds, _ = median_call(lambda: run(maps).block_until_ready())
    return 1e6 * seconds / (2 * PAIRS_IN_A_STEP * STEPS)


def report(nside: int, mode: str) -> None:
    def step(maps: jax.Array) -> jax.Array:
        for _ in range(PAIRS_IN_A_STEP):
            maps = healfft.jax.inverse(healfft.jax.forward(maps, nside, 2 * nside), nside, 2 * nside)
        return maps

    def in_xla(maps: jax.Array) -> jax.Array:
        return jax.lax.fori_loop(0, STEPS, lambda _, x: step(x), maps)

    def in_python(maps: jax.Array) -> jax.Array:
        for _ in range(STEPS):
            maps = compiled_step(maps)
        return maps

    compiled_step, compiled_loop = (jax.jit(function, compiler_options=MODES[mode]) for function in (step, in_xla))
    maps = jax.random.normal(jax.random.key(0), (12 * nside**2,))
    times = microseconds(compiled_loop, maps), microseconds(in_python, maps)
    print(f"nside {nside}, {mode:7}: {times[0]:.1f} us in fori_loop, {times[1]:.1f} us in a Python loop")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nside", type=int, default=32)
    nside = parser.parse_args().nside
    jax.config.update("jax_enable_x64", True)
    print(jax.devices()[0].device_kind)
    for mode in MODES:
        report(nside, mode)


if __name__ == "__main__":
    main()
