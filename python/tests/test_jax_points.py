from functools import partial

import ducc0
import jax
import jax.export
import jax.numpy as jnp
import numpy as np
import pytest
from support import (
    FIELDS,
    assert_close,
    differences_at,
    gpu_library,
    normal,
    plan_through,
    points_case,
    random_alm,
    random_positions,
)

import healfft
import healfft.jax as hj
from healfft._core.description import encode

jax.config.update("jax_enable_x64", True)

POLES = [[0, 0.7], [np.pi, 4.0]]


@pytest.fixture(autouse=True)
def jax_device(device):
    if device == "cuda":
        gpu_library("jax", lambda module: module.devices("cuda"))
    with jax.default_device(jax.devices(device)[0]):
        yield jax.devices(device)[0]


def assert_transposes(transposed, x, cotangent, result):
    scale = np.linalg.norm(result) * np.linalg.norm(cotangent)
    assert abs(np.sum(np.asarray(transposed) * x).real - np.sum(cotangent * np.asarray(result)).real) <= 1e-13 * scale


@pytest.mark.parametrize("name", FIELDS)
def test_values_and_transposes(jax_device, rng, name):
    options, alm, values, positions = points_case(rng, name, 7, (2,))
    direct = plan_through(positions, **options)

    @jax.jit
    def everything(alm, values, positions):
        synthesis, adjoint = (
            partial(f, positions=positions, **options) for f in (hj.inverse_at, hj.inverse_adjoint_at)
        )
        transposed = jax.linear_transpose(synthesis, alm)(values), jax.linear_transpose(adjoint, values)(alm)
        return synthesis(alm), adjoint(values), transposed

    synthesis, adjoint, transposed = everything(alm, values, positions)
    assert synthesis.devices() == {jax_device}
    assert_close(synthesis, direct.inverse(alm))
    assert_close(adjoint, direct.inverse_adjoint(values))
    assert_transposes(transposed[0][0], alm, values, synthesis)
    assert_transposes(transposed[1][0], values, alm, adjoint)


@pytest.mark.parametrize("name", ["scalar", "complex_scalar"])
def test_derivatives_in_the_positions(rng, name):
    options, alm, values, positions = points_case(rng, name, 6, (2,))
    positions[:2], steps = POLES, normal(rng, (6, 2))
    slopes = differences_at(positions, alm, **options)

    @jax.jit
    def derivatives(positions):
        synthesis, adjoint = partial(hj.inverse_at, alm, **options), partial(hj.inverse_adjoint_at, values, **options)
        tangents = [jax.jvp(function, (positions,), (steps,))[1] for function in (synthesis, adjoint)]
        return tangents, jax.vjp(synthesis, positions)[1](values)[0], jax.vjp(adjoint, positions)[1](alm)[0]

    tangents, gradient, adjoint_gradient = derivatives(positions)
    assert_close(tangents[0], np.sum(slopes * steps, -1), 1e-9)
    assert_close(gradient, np.sum(slopes * values[..., None], 0).real, 1e-9)
    steps_off_the_poles, step = steps * (np.arange(6) > 1)[:, None], 1e-6
    ahead, behind = (
        plan_through(positions + s * steps_off_the_poles, **options).inverse_adjoint(values) for s in (step, -step)
    )
    assert_close(
        np.sum(np.asarray(adjoint_gradient) * steps_off_the_poles),
        np.sum(alm * (ahead - behind)).real / (2 * step),
        1e-7,
    )
    assert_transposes(adjoint_gradient, steps, alm, tangents[1])


@pytest.mark.versions
def test_mixed_derivatives(rng):
    alm, positions = normal(rng, 16), random_positions(rng, 3)
    function = partial(hj.inverse_at, lmax=3, alm_layout="real_packed")
    mixed = jax.jacrev(jax.grad(lambda *arguments: function(*arguments).sum(), 1))(alm, positions)
    assert_close(
        mixed, np.moveaxis(differences_at(positions, np.eye(16), lmax=3, alm_layout="real_packed"), 0, -1), 1e-9
    )
    assert not jax.grad(lambda at: hj.inverse_at(np.ones(1), at, 0).sum())(positions).any()


@pytest.mark.parametrize("axes", [(1, None, None), (None, 1, None), (None, None, 1), (1, 1, 1)])
@pytest.mark.parametrize("name", ["inverse_at", "inverse_adjoint_at"])
def test_vmap_of_any_argument(rng, name, axes):
    x = random_alm(rng, 3, axes=(3, 4, 2)) if name == "inverse_at" else normal(rng, (3, 4, 2, 5, 6))
    stacks = x, random_positions(rng, 3, 5, 6), normal(rng, (3, 5, 6))

    def call(module, x, positions, rotations):
        return getattr(module, name)(x, positions, 3, rotations=rotations, spin=2)

    given = [stack[0] if axis is None else stack.swapaxes(0, 1) for stack, axis in zip(stacks, axes, strict=True)]
    items = [[stack[0 if axis is None else i] for stack, axis in zip(stacks, axes, strict=True)] for i in range(3)]
    assert_close(jax.vmap(partial(call, hj), axes)(*given), [call(healfft, *item) for item in items])


@pytest.mark.parametrize("outer", [(0, None), (None, 0), (0, 0)])
def test_vmap_around_a_loop_over_sets(rng, outer):
    stacks = random_alm(rng, 3, axes=(2, 3, 2)), random_positions(rng, 2, 3, 4)

    def values_and_slopes(alm, positions):
        return jax.jvp(lambda at: hj.inverse_at(alm, at, 3), (positions,), (jnp.ones_like(positions),))

    given = [stack[0] if axis is None else stack for stack, axis in zip(stacks, outer, strict=True)]
    values, slopes = jax.jit(jax.vmap(jax.vmap(values_and_slopes), outer))(*given)
    for i, j in np.ndindex(2, 3):
        alm, positions = (stack[0 if axis is None else i, j] for stack, axis in zip(stacks, outer, strict=True))
        assert_close(values[i, j], healfft.inverse_at(alm, positions, 3))
        assert_close(slopes[i, j], differences_at(positions, alm, lmax=3).sum(-1), 1e-9)


def test_mapped_gradients_make_one_synthesis_for_all_points(rng):
    alm, positions = random_alm(rng, 4), random_positions(rng, 9)
    gradients = jax.jit(jax.vmap(jax.grad(lambda at: hj.inverse_at(alm, at[None], 4)[0])))
    assert_close(gradients(positions), differences_at(positions, alm, lmax=4), 1e-9)
    assert "while" not in gradients.lower(positions).as_text()


def test_single_precision_without_x64(rng):
    alm, positions = random_alm(rng, 4), np.r_[POLES, random_positions(rng, 9)]
    with jax.enable_x64(False):
        gradient = jax.grad(lambda at: hj.inverse_at(alm, at, 4).sum())(jnp.asarray(positions))
    assert gradient.dtype == np.float32
    assert_close(gradient, differences_at(positions, alm, lmax=4), 1e-5)
    narrow = jax.grad(lambda at: hj.inverse_at(alm.astype("c8"), at, 4).sum())(positions)
    assert_close(narrow, gradient, 1e-5)


def test_bad_points_give_nan_and_bad_arrays_an_error(rng):
    alm, positions = random_alm(rng, 3), random_positions(rng, 5)
    positions[3, 0] = 4
    assert np.flatnonzero(np.isnan(hj.inverse_at(alm, positions, 3))).tolist() == [3]
    assert np.isnan(hj.inverse_adjoint_at(np.ones(5), positions, 3)).all()
    assert hj.inverse_adjoint_at(np.ones(0), np.ones((0, 2)), 3).tolist() == [0] * 10
    for error, message, call in [
        (ValueError, r"positions has shape \(2, 5\)", lambda: hj.inverse_at(alm, positions.T, 3)),
        (ValueError, r"needs \(\.\.\., 5\)", lambda: hj.inverse_adjoint_at(np.ones(4), positions, 3)),
        (TypeError, "positions is complex", lambda: hj.inverse_at(alm, positions + 0j, 3)),
        (TypeError, "positions has masked", lambda: hj.inverse_at(alm, np.ma.masked_greater(positions, 3), 3)),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_rotation_and_its_transpose(rng):
    alm, cotangent = normal(rng, (2, 3, 21), True)
    for angles in [(0.3, 1.1, -2.5), (1, 2, 3)]:
        function = jax.jit(jax.vmap(lambda x, angles=angles: hj.rotate_alm(x, *angles, 5)))
        result, (transposed,) = function(alm), jax.linear_transpose(function, alm)(cotangent)
        real_at_m_0 = np.where(np.arange(21) < 6, alm.real, alm)
        assert_close(result, [ducc0.sht.rotate_alm(row, 5, *angles) for row in real_at_m_0])
        assert_transposes(transposed, alm, cotangent, result)


def test_an_exported_program_takes_points_and_stores_angles(device, rng):
    alm, (first, second) = random_alm(rng, 4), random_positions(rng, 2, 6)
    gradient = jax.jit(jax.grad(lambda at: hj.inverse_at(hj.rotate_alm(alm, 1, 2, 3, 4), at, 4, tolerance=1e-11).sum()))
    unchecked = [jax.export.DisabledSafetyCheck.custom_call(f"healfft_{device}")]
    stored = jax.export.export(gradient, platforms=[device], disabled_checks=unchecked)(first).serialize()
    expected = differences_at(second, ducc0.sht.rotate_alm(alm, 4, 1, 2, 3), lmax=4)
    assert_close(jax.export.deserialize(stored).call(second), expected, 1e-9)


def test_a_stored_call_makes_its_plan_and_replaces_buffers_that_are_too_small(device, rng):
    alm, positions = random_alm(rng, 11), random_positions(rng, 500)
    description = np.array(encode(healfft.Plan(lmax=11, transform="points", device="cpu").spec))
    results = jax.ShapeDtypeStruct((500,), float), *[jax.ShapeDtypeStruct((1, 1024), np.uint8)] * 2
    call = partial(
        jax.ffi.ffi_call(f"healfft_{device}", results),
        description=description,
        operator=np.int64(1),
        iterations=np.int64(0),
    )
    values = jax.jit(call)(alm, positions.ravel(), np.empty(0), np.empty(0, np.uint32))[0]
    assert_close(values, plan_through(positions, lmax=11).inverse(alm))
