"""Programs that run where they were not lowered, so that no plan awaits them and their workspace may be too small."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import ducc0
import healpy
import jax
import jax.export
import jax.numpy as jnp
import numpy as np
import pytest
from released_cases import released_values_at, simulation, simulation_inputs
from support import SCATTERED, assert_close, gpu_library, normal, random_alm, random_positions

import healfft
import healfft.jax
from healfft._cuda.devices import HOST
from healfft.jax import _ffi

jax.config.update("jax_enable_x64", True)

# Runs the program in argv[1] on the maps beside it, having exported it first if there is none.
SCRIPT = """
import json, sys
from pathlib import Path
import jax, jax.export, jax.monitoring, numpy as np
import healfft, healfft.jax

path, maps = Path(sys.argv[1]), np.load("maps.npy")
if not path.exists():
    function = jax.jit(lambda x: healfft.jax.forward(x, 8, 16, iterations=1))
    unchecked = [jax.export.DisabledSafetyCheck.custom_call("healfft_cpu")]
    path.write_bytes(jax.export.export(function, disabled_checks=unchecked)(maps).serialize())
events = []
jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
np.save("alm.npy", jax.jit(jax.export.deserialize(bytearray(path.read_bytes())).call)(maps))
needed = healfft.Plan(8, 16, dtype=maps.dtype, device="cpu").workspace_size(2, 1)
print(json.dumps({"needed": needed, "cached": "/jax/compilation_cache/cache_hits" in events}))
"""


def run_in_new_process(program, folder, rng, threads):
    """Checks the result, and reports the workspace that the call needs and whether XLA's cache had the program."""
    pytest.importorskip("flatbuffers")
    maps = normal(rng, (2, 768)).astype(np.float32)
    np.save(folder / "maps.npy", maps)
    environment = os.environ | {
        "OMP_NUM_THREADS": str(threads),
        "JAX_PLATFORMS": "cpu",
        "JAX_COMPILATION_CACHE_DIR": str(folder / "cache"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    output = subprocess.check_output([sys.executable, "-c", SCRIPT, program], cwd=folder, env=environment, text=True)
    expected = healpy.map2alm(maps.astype(float), 16, iter=1, pol=False)
    assert_close(np.load(folder / "alm.npy"), expected, 1e-6)
    return json.loads(output)


def test_an_exported_and_cached_program_runs_with_more_threads(tmp_path, rng):
    first, second = (run_in_new_process(tmp_path / "forward.jax", tmp_path, rng, threads) for threads in (1, 5))
    assert second["needed"] > first["needed"] + 1024
    assert (first["cached"], second["cached"]) == (False, True)


@pytest.mark.versions
def test_the_released_program_at_points_has_its_values(released_folder, rng):
    pytest.importorskip("flatbuffers")
    program = jax.export.deserialize(bytearray((released_folder / "16bf942/points.jax").read_bytes()))
    maps, positions = normal(rng, (2, 768)).astype("f4"), random_positions(rng, 5).astype("f4")
    with jax.default_device(jax.devices("cpu")[0]):
        assert_close(program.call(maps, positions), released_values_at(maps.astype(float), positions), 1e-5)


@pytest.mark.versions
def test_the_released_simulation_has_its_values(released_folder, rng):
    pytest.importorskip("flatbuffers")
    program = jax.export.deserialize(bytearray((released_folder / "0.3.0/simulation.jax").read_bytes()))
    inputs = simulation_inputs(rng)
    with jax.default_device(jax.devices("cpu")[0]):
        assert_close(program.call(*inputs), simulation(healfft, *inputs), 1e-10)


def test_the_released_program_runs_with_more_threads(released_folder, tmp_path, rng):
    program = released_folder.resolve() / "forward.jax"
    assert program.exists()
    report = run_in_new_process(program, tmp_path, rng, 5)
    assert report["needed"] > healfft.Plan(8, 16, dtype=np.float32, device="cpu", threads=1).workspace_size(2, 1) + 1024


@pytest.fixture
def jax_devices(device):
    if device == "cuda":
        gpu_library("jax", lambda module: module.devices("cuda"))
    return jax.local_devices(backend=device)[:2]


def stored_call(device, operator, x, size, description, iterations=0):
    """The custom call as a stored program has it, with 1 KiB of workspace."""
    dtype = np.float64 if jnp.iscomplexobj(x) else np.complex128
    results = jax.ShapeDtypeStruct((*x.shape[:-1], size), dtype), jax.ShapeDtypeStruct((1, 1024), np.uint8)
    call = jax.ffi.ffi_call(f"healfft_{device}", results)
    description = np.array(description, np.int64)
    return call(x, description=description, operator=np.int64(operator), iterations=np.int64(iterations))[0]


def describe(nside, lmax):
    """Version 1 of a scalar f64 SHT. Each test has sizes of its own, for which nothing else can have made the plan."""
    return [0, nside, lmax, lmax, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1]


def test_a_workspace_that_is_too_small_is_replaced(device, jax_devices, rng):
    assert healfft.Plan(22, 41, device=device).workspace_size(3) > 1024
    function = jax.jit(lambda x: stored_call(device, 0, x, 903, describe(22, 41), iterations=2))
    for jax_device in jax_devices:
        inputs = normal(rng, (8, 3, 5808))
        # Nothing waits between the calls, so each reuses memory that the last has only just given back.
        results = [function(jax.device_put(maps, jax_device)) for maps in inputs]
        for maps, result in zip(inputs, results, strict=True):
            assert result.devices() == {jax_device}
            assert_close(result, healpy.map2alm(maps, 41, iter=2, pol=False))


def test_calls_in_loops_and_branches_are_planned(device, jax_devices, rng):
    def step(state):
        def synthesis(lmax, alm):
            return lambda: stored_call(device, 1, alm, 1452, describe(11, lmax))

        count, total = state
        return count + 1, total + jax.lax.cond(count == 0, synthesis(13, first), synthesis(14, later))

    first, later = random_alm(rng, 13), random_alm(rng, 14)
    function = jax.jit(lambda steps: jax.lax.while_loop(lambda state: state[0] < steps, step, (0, np.zeros(1452)))[1])
    for jax_device in jax_devices:
        result = function(jax.device_put(3, jax_device))
        assert_close(result, healpy.alm2map(first, 11) + 2 * healpy.alm2map(later, 11))


def test_threads_plan_and_run_at_once(device, jax_devices, rng):
    def synthesise(lmax, alm):
        function = jax.jit(lambda x: stored_call(device, 1, x, 2028, describe(13, lmax)))
        return np.asarray(function(jax.device_put(alm, jax_devices[-1])))

    degrees = [17, 17, 18, 18]
    inputs = [random_alm(rng, lmax) for lmax in degrees]
    with ThreadPoolExecutor(len(degrees)) as pool:
        results = list(pool.map(synthesise, degrees, inputs))
    for alm, result in zip(inputs, results, strict=True):
        assert_close(result, healpy.alm2map(alm, 13))


@pytest.mark.parametrize("on_grid", [False, True])
def test_an_exported_gradient_stores_its_lists(device, jax_devices, rng, on_grid):
    pytest.importorskip("flatbuffers")
    pixels = {"grid": SCATTERED} if on_grid else {"nside": 4, "rings": jnp.array([4, 5, 9])}
    options, maps = {"lmax": 5, "orders": range(1, 4, 2), **pixels}, normal(rng, SCATTERED.npix if on_grid else 48)
    gradient = jax.jit(jax.grad(lambda x: jnp.sum(jnp.abs(healfft.jax.forward(x, **options)) ** 2)))
    unchecked = [jax.export.DisabledSafetyCheck.custom_call(f"healfft_{device}")]
    stored = jax.export.export(gradient, platforms=[device], disabled_checks=unchecked)(maps).serialize()
    matrix = healfft.forward(np.eye(maps.size), **options)
    with jax.default_device(jax_devices[0]):
        result = jax.export.deserialize(stored).call(jax.device_put(maps, jax_devices[0]))
    assert_close(result, 2 * (matrix @ (maps @ matrix).conj()).real)


def test_an_exported_program_takes_its_grid_as_an_argument(device, jax_devices, rng):
    pytest.importorskip("flatbuffers")
    alm, synthesis = random_alm(rng, 3), jax.jit(lambda alm, grid: healfft.jax.inverse(alm, grid, 3))
    unchecked = [jax.export.DisabledSafetyCheck.custom_call(f"healfft_{device}")]
    stored = jax.export.export(synthesis, platforms=[device], disabled_checks=unchecked)(alm, SCATTERED).serialize()
    program, x = jax.export.deserialize(stored), jax.device_put(alm, jax_devices[0])
    with jax.default_device(jax_devices[0]):
        assert_close(program.call(x, SCATTERED), healfft.inverse(alm, SCATTERED, 3))
        with pytest.raises(ValueError, match="pytree structure"):
            program.call(x, healfft.Grid.octahedral(2))


@pytest.mark.versions
def test_a_symbolic_batch_is_exported_for_both_platforms(device, jax_devices, rng):
    pytest.importorskip("flatbuffers")

    def values(module, maps, positions):
        alm = module.rotate_alm(module.forward(maps, 2, 3, iterations=1), 1, 2, 3, 3)
        return module.inverse_at(alm, positions, 3)

    before = healfft.cache_info()
    shapes = jax.export.symbolic_args_specs((np.ones((1, 1, 48)), np.ones((1, 2))), ("b, c, _", "n, _"))
    unchecked = [jax.export.DisabledSafetyCheck.custom_call(name) for name in ("healfft_cpu", "healfft_cuda")]
    function = jax.jit(partial(values, healfft.jax))
    exported = jax.export.export(function, platforms=["cpu", "cuda"], disabled_checks=unchecked)(*shapes)
    program = jax.export.deserialize(exported.serialize(vjp_order=1))
    assert "@healfft_cuda(" in program.mlir_module()
    assert healfft.cache_info() == before  # Exporting makes no plan, so it needs no GPU.
    with jax.default_device(jax_devices[0]):
        for batch, count in [((1, 1), 1), ((5, 2), 9)]:
            maps, positions = normal(rng, (*batch, 48)), random_positions(rng, count)
            assert_close(program.call(maps, positions), values(healfft, maps, positions))
        gradient = jax.grad(lambda x: program.call(x, positions).sum())(maps)
    assert_close(gradient, np.broadcast_to(values(healfft, np.eye(48), positions).sum(1), maps.shape))


def test_only_a_program_for_this_machines_gpu_may_be_captured(monkeypatch):
    def targets(function, *shapes, kinds=("card",)):
        """A CPU plan stands in for the GPU's."""
        gpus = [SimpleNamespace(device_kind=kind, local_hardware_id=HOST) for kind in kinds]
        monkeypatch.setattr(_ffi, "_gpus", lambda: gpus)
        traced = jax.jit(function).trace(*map(np.ones, shapes))
        text = traced.lower(lowering_platforms=("cuda",)).as_text()
        jax.clear_caches()
        return set(re.findall(r"custom_call @(\w+)", text))

    analysis, at_points = partial(healfft.jax.forward, nside=2), partial(healfft.jax.inverse_adjoint_at, lmax=2)
    with jax.default_device(jax.devices("cpu")[0]):
        assert targets(analysis, 48) == targets(at_points, (3, 5), (5, 2)) == {"healfft_cuda_graph"}
        assert targets(analysis, 48, kinds=()) == targets(analysis, 48, kinds=("one", "other")) == {"healfft_cuda"}
        assert targets(analysis, (0, 48)) == targets(jax.vmap(at_points), (3, 5), (3, 5, 2)) == {"healfft_cuda"}


def test_version_2_with_subsets_is_planned_from_its_description(device, jax_devices, rng):
    # nside 6, lmax 7, mmax 7, m-major, rings 6 to 8, and m = 0.
    description = [-2, 1, 1, 6, 2, 1, 7, 3, 1, 7, 8, 1, 1, 15, 3, 6, 1, 3, 16, 3, 0, 1, 1]
    alm = random_alm(rng, 7, 0)
    result = jax.jit(lambda x: stored_call(device, 1, x, 72, description))(jax.device_put(alm, jax_devices[0]))
    assert_close(result, healpy.alm2map(alm, 6, 7, 0)[60:132])


def test_a_grid_is_planned_from_its_description(device, jax_devices, rng):
    # lmax 7, mmax 7, m-major, and 9 Gauss-Legendre rings of 17 pixels.
    description = [-2, 2, 1, 7, 3, 1, 7, 8, 1, 1, 18, 9, 0, 1, 1, 1, 1, 9, 2, 1, 17]
    alm = random_alm(rng, 7)
    result = jax.jit(lambda x: stored_call(device, 1, x, 153, description))(jax.device_put(alm, jax_devices[0]))
    assert_close(
        result, ducc0.sht.synthesis_2d(alm=alm[None], spin=0, lmax=7, geometry="GL", ntheta=9, nphi=17).ravel()
    )


@pytest.mark.parametrize(
    ("description", "message"),
    [
        ([*describe(2, 3), 0], "another version of healfft"),
        (describe(-2, 3), "nside = -2"),
        ([-9, 1, 1, 2], "format 9, which needs a later version of healfft"),
        ([-2, 1, 1, 2, 999, 1, 1], "key 999, an option that needs a later version of healfft"),
    ],
)
def test_a_description_that_cannot_be_planned_is_an_error(device, jax_devices, description, message):
    function = jax.jit(lambda x: stored_call(device, 0, x, 10, description))
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match=message):
        np.asarray(function(jax.device_put(np.ones(48), jax_devices[0])))


@pytest.mark.parametrize("text", ["later_function in out", "forward in", "forward in out 3", "rotate_alm 1 x 3 in out"])
def test_a_call_that_cannot_be_read_is_an_error(device, jax_devices, text):
    results = jax.ShapeDtypeStruct((10,), complex), jax.ShapeDtypeStruct((1, 1024), np.uint8)
    attributes = {"description": np.array(describe(2, 3)), "call": text, "iterations": np.int64(0)}
    function = jax.jit(partial(jax.ffi.ffi_call(f"healfft_{device}", results), **attributes))
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match="another version of healfft"):
        np.asarray(function(jax.device_put(np.ones(48), jax_devices[0]))[0])
