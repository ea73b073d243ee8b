"""Derivatives in positions, potentials, angles and covariances; and fixed points. PyTorch's tests try every field."""

import dataclasses
from functools import partial

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
import pytest
from derivative_cases import CASES, differences, dot, random_covariance
from support import assert_close, gpu_library, normal, random_alm, random_positions

import healfft
import healfft.jax as hj

jax.config.update("jax_enable_x64", True)
QUICKLY = {"xla_backend_optimization_level": 0}


@pytest.fixture(autouse=True)
def jax_device(device):
    if device == "cuda":
        gpu_library("jax", lambda module: module.devices("cuda"))
    with jax.default_device(jax.devices(device)[0]):
        yield jax.devices(device)[0]


@pytest.fixture
def compilations():
    """A list that grows with each."""
    found = []

    def note(event, _, **__):
        found.extend([event] * event.endswith("backend_compile_duration"))

    jax.monitoring.register_event_duration_secs_listener(note)
    yield found
    jax.monitoring.unregister_event_duration_listener(note)


@pytest.mark.parametrize(
    "name",
    ["at_complex_spin", "adjoint_at_gradient", "lens_on_the_poles", "rotation", "auto_spectra", "draws_of_one"],
)
def test_two_derivatives_match_differences(rng, name):
    case = CASES[name](rng)
    function, steps, value = partial(case.function, hj), case.steps(rng), case.reference(*case.arrays)
    weights = normal(rng, value.shape, np.iscomplexobj(value))

    def value_and_slope(*arrays):
        result, pull_back = jax.vjp(function, *arrays)
        return result, sum((g * step).real.sum() for g, step in zip(pull_back(weights.conj()), steps, strict=True))

    everything = jax.jit(partial(jax.jvp, value_and_slope), compiler_options=QUICKLY)
    (result, slope), (tangent, curvature) = everything(case.arrays, steps)
    first, second = differences(partial(case.along, steps))
    assert_close(result, value)
    assert_close(tangent, first, 1e-9)
    assert abs(slope - dot(weights, tangent)) <= 1e-11 * np.linalg.norm(first)
    assert abs(curvature - dot(weights, second)) <= 1e-5 * np.linalg.norm(second)


def test_lenses_are_mapped_and_keep_doubles_without_x64(rng):
    l = healfft.alm_labels(200).l
    alm, potentials = random_alm(rng, 200).astype("c8"), (1e-3 * random_alm(rng, 3, axes=(2,))).astype("c8")
    expected = [healfft.lens(alm * (l > 190), each, 2, 200, potential_lmax=3) for each in potentials]
    with jax.enable_x64(False):
        lensed = jax.jit(jax.vmap(partial(hj.lens, alm * (l > 190), nside=2, lmax=200, potential_lmax=3)))(potentials)
        turned = hj.rotate_alm(alm, 0.1, 0.2, 100.3, 200)
    assert lensed.dtype == np.float32
    assert_close(lensed, expected, 1e-7)
    assert_close(turned, healfft.rotate_alm(alm, 0.1, 0.2, 100.3, 200), 1e-7)


def test_new_angles_and_seeds_compile_nothing(rng, compilations):
    alm, covariance = random_alm(rng, 5), random_covariance(rng, 2, 3)
    mapped = jax.jit(jax.vmap(lambda theta: hj.rotate_alm(alm, 1, theta, 3, 5)))
    draw, counts = jax.jit(lambda seed: hj.draw_fields(covariance, seed=seed)), []
    for seed, angle in enumerate((0.25, 1.5)):
        expected = [healfft.rotate_alm(alm, 1, theta, 3, 5) for theta in (angle, 0)]
        assert_close(hj.rotate_alm(alm, 1, angle, 3, 5), expected[0])
        assert_close(hj.rotate_alm(alm, angle, 0, 0, 5), healfft.rotate_alm(alm, angle, 0, 0, 5), 1e-15)
        assert_close(mapped(np.array([angle, 0])), expected)
        assert_close(draw(jax.random.key(2**40 + seed)), healfft.draw_fields(covariance, seed=2**40 + seed), 1e-15)
        counts.append(len(compilations))
    assert 0 < counts[0] == counts[1]


def test_fixed_points_are_sorted_once_and_exported(device, rng):
    pytest.importorskip("flatbuffers")
    alm, (first, second), rotations = random_alm(rng, 5, axes=(2,)), random_positions(rng, 2, 9), normal(rng, 9)
    points, others = (hj.sort_points(each, 5, rotations=rotations, spin=2) for each in (first, jnp.asarray(second)))

    def normal_operator(module, alm, points, **options):
        return module.inverse_adjoint_at(
            module.inverse_at(alm, points, 5, spin=2, **options), points, 5, spin=2, **options
        )

    function = jax.jit(partial(normal_operator, hj))
    expected = [normal_operator(healfft, alm, each, rotations=rotations) for each in (first, second)]
    only_sorted, only_angles = np.array(points.words), np.array(points.words)
    only_sorted[-6 * 9 :] = only_angles[: -6 * 9] = -1
    assert_close(function(alm, dataclasses.replace(points, words=only_sorted)), expected[0], 1e-15)
    assert_close(function(alm, dataclasses.replace(points, words=only_angles, set_format=1)), expected[0], 1e-15)
    closed = jax.jit(lambda alm: normal_operator(hj, alm, dataclasses.replace(points, words=only_sorted)))
    assert_close(closed(alm), expected[0], 1e-15)
    both = jax.tree.map(lambda *words: np.stack(words), points, others)
    assert_close(jax.vmap(function, (None, 0))(alm, both), expected, 1e-15)
    unchecked = [jax.export.DisabledSafetyCheck.custom_call(f"healfft_{device}")]
    stored = jax.export.export(function, platforms=[device], disabled_checks=unchecked)(alm, points).serialize()
    assert_close(jax.export.deserialize(stored).call(alm, others), expected[1], 1e-15)


def test_a_covariance_that_is_none_is_reported_with_its_degree(rng):
    bad = random_covariance(rng, 2, 3)
    bad[0, 1, 2] = bad[1, 0, 2] = 100
    draw = partial(hj.draw_fields, seed=1)
    assert np.isnan(jax.jit(draw)(bad)).any(0).tolist() == (healfft.alm_labels(3).l == 2).tolist()
    for call in (draw, jax.grad(lambda covariance: draw(covariance).real.sum())):
        with pytest.raises(ValueError, match="semi-definite at l = 2"):
            call(bad)
    with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match="semi-definite at l = 2"):
        jax.block_until_ready(jax.jit(partial(draw, check=True))(bad))


def test_misuse_names_its_cause(rng):
    alm, positions = random_alm(rng, 3), random_positions(rng, 5)
    for error, message, function, argument in [
        (TypeError, "use healfft.jax.lens", lambda potential: healfft.lensed_points(potential, 1, 3), alm),
        (TypeError, "use healfft.jax.lens", lambda potential: healfft.lens(alm, potential, 1, 3), alm),
        (TypeError, "use healfft.jax.lens", lambda curl: healfft.Lens(alm, 1, 3, curl=curl), alm),
        (TypeError, "sorted outside jit", lambda at: hj.sort_points(at, 3), positions),
        (ValueError, "not all finite", lambda x: hj.rotate_alm(x, 0, np.nan, 0, 3), alm),
        (TypeError, "must be one integer", lambda seed: hj.draw_fields(np.ones((1, 1, 1)), seed=seed), 1.0),
    ]:
        with pytest.raises(error, match=message):
            jax.eval_shape(function, argument)
