"""Each library behind one signature, in healfft's conventions. Only the library's own calls are timed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..timing import Clock, Work, wall_seconds
from .cases import Array, Case, Direction
from .memory import Memory, allocate_nan, download, upload
from .plans import Plans


class Outcome(NamedTuple):
    output: Array
    seconds: float | None  # None where the library has no such call, and a script around it only checks the result


# Takes a piece of work and the clock for it, runs the work at least once, and returns its time.
Timer = Callable[[Work, Clock], float]
Engine = Callable[[Case, Direction, Array, Timer], Outcome]


def once(work: Work, clock: Clock) -> float:
    return clock(work)


def healfft(plans: Plans, memory: Memory, case: Case, direction: Direction, data: Array, timer: Timer) -> Outcome:
    """From and to the plan's own memory."""
    plan = plans.get(case, memory)
    source, target = upload(memory, data), allocate_nan(memory, plan.output_bytes[direction])
    seconds = timer(plan.bound(direction, source.ptr, target.ptr), memory.clock)
    return Outcome(download(memory, target.ptr, *case.output_layout(direction)), seconds)


def ducc_geometry(nside: int) -> dict[str, Array]:
    import ducc0

    return dict(ducc0.healpix.Healpix_Base(nside, "RING").sht_info())


def _ducc_call(threads: int, interpolate: bool, case: Case, direction: Direction, data: Array, output: Array) -> Work:
    """Unweighted, in RING order, without iterations."""
    from ducc0 import sht

    rings = ducc_geometry(case.nside)
    synthesis = direction == "synthesis"
    low, high = (data, output) if synthesis else (output, data)  # The coefficients' side and the map's.
    modes_shape = (case.components, case.rings, case.lmax + 1)
    if case.transform == "ring FFT":
        del rings["theta"]
        function = sht.leg2map if synthesis else partial(sht.map2leg, mmax=case.lmax)
        return partial(function, leg=low.reshape(modes_shape), map=high[0], nthreads=threads, **rings)

    options = {"lmax": case.lmax, "nthreads": threads, "theta_interpol": interpolate}
    if case.transform == "Legendre":
        function = sht.alm2leg if synthesis else sht.leg2alm
        leg = high.reshape(modes_shape)
        return partial(function, alm=low[0], leg=leg, theta=rings["theta"], spin=case.spin, **options)

    function = sht.synthesis if synthesis else sht.adjoint_synthesis
    items = slice(None) if case.batch > 1 else 0
    fields = [(slice(0, 1), 0), (slice(1, 3), 2)] if case.tqu else [(slice(None), case.spin)]
    return lambda: [
        function(alm=low[items, part], map=high[items, part], spin=spin, **rings, **options) for part, spin in fields
    ]


def _ring_indices(case: Case) -> Array:
    """Of each pixel, in the case's order."""
    import ducc0

    grid = ducc0.healpix.Healpix_Base(case.nside, "RING")
    if case.ordering == "nested":
        return np.asarray(grid.nest2ring(np.arange(case.pixels), nthreads=0))
    face_y_x = np.indices((12, case.nside, case.nside)).reshape(3, -1)
    return np.asarray(grid.xyf2pix(face_y_x[::-1].T, nthreads=0))


def _ducc_reordered(plain: Callable[[Direction, Array], Array], case: Case, direction: Direction, data: Array) -> Array:
    if direction == "synthesis":
        return plain(direction, data).take(_ring_indices(case), axis=-1)
    in_rings = np.empty_like(data)
    in_rings[..., _ring_indices(case)] = data
    return plain(direction, in_rings)


def _ducc_iterated(plain: Callable[[Direction, Array], Array], case: Case, direction: Direction, data: Array) -> Array:
    # The weight is one number, so analysis and its adjoint differ only in where it is applied.
    back: Direction = "analysis" if direction == "synthesis" else "synthesis"
    result = plain(direction, data)
    for _ in range(case.iterations):
        result += plain(direction, data - plain(back, result))
    if direction == "synthesis":
        result *= case.pixel_area
    return result


def _on_grid(sht: Any, threads: int, case: Case, direction: Direction, data: Array, timer: Timer) -> Outcome:
    """`sht` is ducc0's module or healfft's. Analysis includes the weights."""
    import ducc0

    grid, output, synthesis = case.grid, case.new_output(direction), direction == "synthesis"
    assert grid is not None
    alm, maps = (data, output) if synthesis else (output, data)
    if grid.kind == "octahedral":
        nphi, weights = grid.lengths.astype(np.uint64), ducc0.sht.get_gridweights("GL", grid.rings) / grid.lengths
        function = sht.synthesis if synthesis else partial(sht.adjoint_synthesis, ringfactor=weights)
        rings = {"theta": ducc0.misc.GL_thetas(grid.rings), "nphi": nphi, "ringstart": nphi.cumsum() - nphi}
        call = partial(function, alm=alm, map=maps, phi0=np.zeros(grid.rings), **rings)
    else:
        function = sht.synthesis_2d if synthesis else sht.analysis_2d
        call = partial(function, alm=alm[0], map=maps.reshape(case.components, grid.rings, -1), geometry=grid.kind)
    work = partial(call, lmax=case.lmax, spin=case.spin, nthreads=threads)
    if sht is not ducc0.sht:
        work()  # It plans, and might take so long that it would be the only sample.
    return Outcome(output, timer(work, wall_seconds))


def drop_in(threads: int, device: str, case: Case, direction: Direction, data: Array, timer: Timer) -> Outcome:
    """ducc0's calls through healfft.ducc, from and to the host."""
    from healfft import clear_cache, set_default_device
    from healfft.ducc import sht

    set_default_device(device)
    try:
        return _on_grid(sht, threads, case, direction, data, timer)
    finally:
        clear_cache()


def ducc(threads: int, interpolate: bool, case: Case, direction: Direction, data: Array, timer: Timer) -> Outcome:
    from ducc0 import sht

    if case.grid:
        return _on_grid(sht, threads, case, direction, data, timer)
    if case.ordering != "ring" or case.iterations:

        def plain(way: Direction, values: Array) -> Array:
            return ducc(threads, True, replace(case, ordering="ring", iterations=0), way, values, once).output

        return Outcome((_ducc_iterated if case.iterations else _ducc_reordered)(plain, case, direction, data), None)

    output = case.new_output(direction)
    seconds = timer(_ducc_call(threads, interpolate, case, direction, data, output), wall_seconds)
    if direction == "analysis" and case.transform != "ring FFT":
        output *= case.pixel_area
    return Outcome(output, seconds)


def healpy(case: Case, direction: Direction, data: Array, timer: Timer) -> Outcome:
    """One f64 field in RING order."""
    import healpy as hp

    if direction == "synthesis" and case.spin:
        call = partial(hp.alm2map_spin, list(data[0]), case.nside, case.spin, case.lmax)
    elif direction == "synthesis":
        call = partial(hp.alm2map, data[0, 0], case.nside, lmax=case.lmax, pol=False)
    elif case.spin:
        call = partial(hp.map2alm_spin, list(data[0]), case.spin, lmax=case.lmax)
    else:
        call = partial(hp.map2alm, data[0, 0], lmax=case.lmax, iter=0, pol=False)
    latest: dict[str, Any] = {}
    seconds = timer(lambda: latest.update(output=call()), wall_seconds)
    return Outcome(np.asarray(latest["output"]), seconds)


def s2fft(case: Case, direction: Direction, data: Array, timer: Timer) -> Outcome:
    """One scalar f64 map, from and to the memory of JAX's default device. Compilation is not timed."""
    import jax

    jax.config.update("jax_enable_x64", True)
    import s2fft as s2

    size = case.lmax + 1
    m, l = np.triu_indices(size)  # In m-major order.
    if direction == "synthesis":
        values = np.zeros((size, 2 * size - 1), complex)
        values[l, case.lmax - m] = (-1) ** m * data[0, 0].conj()
        values[l, case.lmax + m] = data[0, 0]
    else:
        values = data[0, 0]
    factors = s2.generate_precomputes_jax(size, 0, "healpix", case.nside, direction == "analysis")
    function = s2.inverse_jax if direction == "synthesis" else s2.forward_jax
    call = partial(function, jax.device_put(values), size, 0, case.nside, "healpix", True, factors)
    output = np.asarray(call())
    seconds = timer(lambda: call().block_until_ready(), wall_seconds)
    return Outcome(output if direction == "synthesis" else output[l, case.lmax + m], seconds)
