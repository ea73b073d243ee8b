"""On four host devices."""

import re
from functools import partial

import jax
import jax.export
import numpy as np
import pytest
from derivative_cases import random_covariance
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P
from support import OPERATORS, assert_close, case, differences_at, normal, random_alm, random_positions

import healfft
import healfft.jax as hj

jax.config.update("jax_enable_x64", True)

UNCHECKED = [jax.export.DisabledSafetyCheck.custom_call("healfft_cpu")]


@pytest.fixture(autouse=True)
def on_the_cpu():
    healfft.set_default_device("cpu")
    with jax.default_device(jax.devices("cpu")[0]):
        yield
    healfft.set_default_device(None)


@pytest.fixture(params=[AxisType.Auto, AxisType.Explicit], ids=["auto", "explicit"])
def mesh(request):
    return jax.make_mesh((2, 2), ("a", "b"), (request.param,) * 2, devices=jax.devices("cpu"))


def put(mesh, x, *axes):
    return jax.device_put(x, NamedSharding(mesh, P(*axes)))


def run(mesh, function, *arguments):
    """The result, the program's collectives, and the batches of its calls on one device."""
    with jax.set_mesh(mesh):
        compiled = jax.jit(function).lower(*arguments).compile()
    text = compiled.as_text()
    collectives = re.findall(r" (all-gather|all-reduce|all-to-all|reduce-scatter|collective-\w+)(?:-start)?\(", text)
    calls = re.findall(r'= \(\w+\[([\d,]+)\].*custom_call_target="healfft_cpu"', text)
    return compiled(*arguments), set(collectives), {tuple(map(int, shape.split(",")[:-1])) for shape in calls}


def is_split(x, mesh, *axes):
    return x.sharding.is_equivalent_to(NamedSharding(mesh, P(*axes)), x.ndim)


def with_gradient(function):
    def both(x, *others):
        result, pull_back = jax.vjp(lambda x: function(x, *others), x)
        return result, pull_back(result.conj())[0]

    return both


def assert_stays_sharded(mesh, function, x, expected, *others, tolerance=1e-12):
    """For a batch of (2, 6). `others` are sharded already."""
    both = with_gradient(function)
    (result, gradient), collectives, batches = run(mesh, both, put(mesh, x, "a", "b"), *others)
    assert (collectives, {tuple(sorted(batch)) for batch in batches}) == (set(), {(1, 3)})
    assert is_split(result, mesh, "a", "b")
    assert is_split(gradient, mesh, "a", "b")
    assert_close(result, expected, tolerance)
    assert_close(gradient, jax.jit(both)(x, *map(np.asarray, others))[1], tolerance)


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_batch_stays_sharded(mesh, rng, operator):
    name = ["tqu_nested", "spin_l_major", "interpolated_images", "ring_fft"][OPERATORS.index(operator)]
    arguments, x, expected = case(rng, name, operator, (2, 6))
    function = partial(getattr(hj, operator), **arguments)
    mapped = jax.vmap(function, 1, 1) if "adjoint" in operator else function
    assert_stays_sharded(mesh, mapped, x, expected)


def test_a_call_outside_jit_stays_sharded(mesh, rng):
    arguments, x, expected = case(rng, "scalar", "forward", (4,))
    result = hj.forward(put(mesh, x, ("a", "b")), **arguments)
    assert is_split(result, mesh, ("a", "b"))
    assert_close(result, expected)


def test_a_rotation_stays_sharded(mesh, rng):
    alm = random_alm(rng, 4, axes=(2, 6))
    function = jax.vmap(lambda x: hj.rotate_alm(x, 1, 2, 3, 4))
    assert_stays_sharded(mesh, function, alm, healfft.rotate_alm(alm, 1, 2, 3, 4))


def test_a_simulation_has_the_gradient_of_its_sharded_covariances(mesh, rng):
    def loss(covariances, potential):
        alm = hj.draw_fields(covariances, seed=1)
        return (hj.lens(alm, potential, 1, 2) ** 2).sum() + hj.cross_spectra(alm, 2).sum()

    gradient, arrays = jax.grad(loss, (0, 1)), (random_covariance(rng, 2, 2, batch=(2,)), 0.1 * random_alm(rng, 2))
    found, _, _ = run(mesh, gradient, put(mesh, arrays[0], "a"), arrays[1])
    assert is_split(found[0], mesh, "a")
    step = 1e-6 * arrays[0]
    skies = [healfft.draw_fields(arrays[0] + sign * step, seed=1) for sign in (1, -1)]
    ahead, behind = ((healfft.lens(x, arrays[1], 1, 2) ** 2).sum() + healfft.cross_spectra(x, 2).sum() for x in skies)
    assert_close(np.sum(np.asarray(found[0]) * step), (ahead - behind) / 2, 1e-8)


def test_s2ffts_functions_stay_sharded(mesh, rng):
    def function(f):
        f = hj.healpix_ifft(hj.healpix_fft(f, 4, 2, reality=True), 4, 2, reality=True)
        return hj.flm_inverse(hj.flm_forward(f, 4, 0, 2, reality=True), 4, 0, 2, reality=True)

    maps = normal(rng, (2, 6, 48))
    assert_stays_sharded(mesh, function, maps, jax.jit(function)(maps))


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("name", ["inverse_at", "inverse_adjoint_at"])
def test_a_batch_at_points_stays_sharded(mesh, rng, name, mapped):
    def call(module, x, positions, rotations):
        return getattr(module, name)(x, positions, 3, rotations=rotations, spin=2)

    x = random_alm(rng, 3, axes=(2, 6, 2)) if name == "inverse_at" else normal(rng, (2, 6, 2, 5))
    angles = random_positions(rng, 2, 5), normal(rng, (2, 5))
    if mapped:
        expected = [call(healfft, *each) for each in zip(x, *angles, strict=True)]
        assert_stays_sharded(mesh, jax.vmap(partial(call, hj)), x, expected, *(put(mesh, each, "a") for each in angles))
    else:
        angles = [each[0] for each in angles]
        assert_stays_sharded(mesh, partial(call, hj), x, call(healfft, x, *angles), *(put(mesh, a) for a in angles))


def position_gradient(alm, positions):
    return jax.grad(lambda at: hj.inverse_at(alm, at, 3).sum())(positions)


@pytest.mark.versions
def test_positions_get_their_gradient(mesh, rng):
    alm, positions = random_alm(rng, 3, axes=(4,)), random_positions(rng, 4, 6)
    split = partial(put, mesh, alm, ("a", "b"))
    slopes = np.array([differences_at(at, alm, lmax=3) for at in positions])  # points, field, ...

    shared, collectives, batches = run(mesh, position_gradient, split(), put(mesh, positions[0]))
    assert (collectives, batches) == ({"all-reduce"}, {(1,)})
    assert_close(shared, slopes[0].sum(0), 1e-9)

    sharded_positions = put(mesh, positions, ("a", "b"))
    own, collectives, batches = run(mesh, jax.vmap(position_gradient), split(), sharded_positions)
    assert (collectives, batches) == (set(), {(1,)})
    assert_close(own, slopes[range(4), range(4)], 1e-9)

    of_one_field, _, _ = run(mesh, jax.vmap(position_gradient, (None, 0)), put(mesh, alm[0]), sharded_positions)
    assert_close(of_one_field, slopes[:, 0], 1e-9)


def test_the_axes_of_an_item_are_gathered(mesh, rng):
    arguments, x, expected = case(rng, "interpolated_images", "forward", (2,))
    both = with_gradient(partial(hj.forward, **arguments))
    (result, gradient), collectives, batches = run(mesh, both, put(mesh, x, "a", None, None, "b"))
    assert (collectives, batches) == ({"all-gather"}, {(1,)})
    assert_close(result, expected)
    assert_close(gradient, jax.jit(both)(x)[1])

    values, positions = normal(rng, 8), random_positions(rng, 8)
    arrays = put(mesh, values, "a"), put(mesh, positions, "b")
    result, _, _ = run(mesh, lambda x, at: hj.inverse_adjoint_at(x, at, 3), *arrays)
    assert_close(result, healfft.inverse_adjoint_at(values, positions, 3))


def test_s2ffts_functions_gather_the_modes_of_an_item(mesh, rng):
    modes, function = normal(rng, (2, 7, 8), True), partial(hj.healpix_ifft, L=4, nside=2, reality=True)
    assert_close(run(mesh, function, put(mesh, modes, "a", None, "b"))[0], jax.jit(function)(modes))


@pytest.mark.parametrize("count", [3, 5])
def test_shards_may_be_uneven(rng, count):
    mesh = jax.make_mesh((4,), ("a",), (AxisType.Auto,), devices=jax.devices("cpu"))
    alm, positions = random_alm(rng, 3, axes=(count,)), random_positions(rng, 6)

    def function(x, at):
        return hj.inverse_at(jax.lax.with_sharding_constraint(x, P("a")), at, 3)

    result, _, batches = run(mesh, function, put(mesh, alm), put(mesh, positions))
    assert batches == {(-(-count // 4),)}
    assert_close(result, healfft.inverse_at(alm, positions, 3))


@pytest.mark.parametrize("manual", [{"a", "b"}, {"a"}], ids=["all", "some"])
def test_shard_map_sums_the_gradient_of_a_shared_field(mesh, rng, manual):
    alm, positions = random_alm(rng, 3, axes=(2,)), random_positions(rng, 6)
    inner = partial(hj.inverse_at, lmax=3)
    fields = None if "b" in manual else "b"
    function = jax.shard_map(inner, mesh=mesh, in_specs=(P(), P("a")), out_specs=P(None, "a"), axis_names=manual)
    (result, gradient), _, batches = run(
        mesh, with_gradient(function), put(mesh, alm, fields), put(mesh, positions, "a")
    )
    assert batches == {(1 if fields else 2,)}
    assert_close(result, healfft.inverse_at(alm, positions, 3))
    assert_close(gradient, jax.jit(with_gradient(inner))(alm, positions)[1])


def test_an_explicit_mesh_has_the_workspace_of_one_shard():
    mesh = jax.make_mesh((4,), ("a",), (AxisType.Explicit,), devices=jax.devices("cpu"))
    x = jax.ShapeDtypeStruct((8, 3072), float, sharding=NamedSharding(mesh, P("a")))
    text = jax.jit(lambda x: hj.forward(x, 16)).lower(x).as_text()
    assert f"1x{healfft.Plan(16).workspace_size(2) // 1024 + 1}x1024xui8" in text


@pytest.mark.parametrize("form", ["one device", "mesh", "symbolic"])
def test_an_exported_program_stays_sharded(mesh, rng, form):
    pytest.importorskip("flatbuffers")
    arguments, x, expected = case(rng, "scalar", "forward", (8,))
    sharding = None if form == "one device" else NamedSharding(mesh, P(("a", "b")))
    shape = jax.export.symbolic_shape("4 * n, 48") if form == "symbolic" else x.shape
    function = jax.jit(partial(hj.forward, **arguments), out_shardings=sharding if form == "symbolic" else None)
    export = jax.export.export(function, platforms=["cpu"], disabled_checks=UNCHECKED)
    program = jax.export.deserialize(export(jax.ShapeDtypeStruct(shape, float, sharding=sharding)).serialize())
    result, collectives, batches = run(mesh, program.call, put(mesh, x, ("a", "b")))
    assert (collectives, batches) == (set(), {(2,)})
    assert_close(result, expected)


def test_points_that_were_exported_for_one_device_run_on_several(rng):
    mesh = jax.make_mesh((4,), ("a",), (AxisType.Auto,), devices=jax.devices("cpu"))
    alm, positions = random_alm(rng, 3, axes=(4,)), random_positions(rng, 6)
    export = jax.export.export(jax.jit(partial(hj.inverse_at, lmax=3)), platforms=["cpu"], disabled_checks=UNCHECKED)
    result, _, _ = run(mesh, export(alm, positions).call, put(mesh, alm, "a"), put(mesh, positions))
    assert_close(result, healfft.inverse_at(alm, positions, 3))
