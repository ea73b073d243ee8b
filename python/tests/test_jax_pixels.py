from functools import partial

import healpy
import jax
import jax.export
import numpy as np
import pytest
from pixel_cases import LINEAR, MATRIX, PixelCase
from support import assert_close, normal, random_positions
from test_jax_sharding import is_split, mesh, put, run, with_gradient  # noqa: F401 (a fixture)
from test_jax_spectra import jax_device  # noqa: F401 (a fixture)

import healfft
import healfft.jax as hj

# ruff: noqa: F811


@pytest.mark.parametrize("name", LINEAR)
def test_values_and_derivatives(rng, name):
    case = PixelCase(rng, name)
    function = case.function(hj)

    @jax.jit
    def everything(x):
        result, pull_back = jax.vjp(function, x)
        tangent = jax.jvp(jax.vmap(function), (x,), (case.step,))[1]
        return result, tangent, pull_back(case.cotangent.conj())[0].conj()

    result, tangent, gradient = everything(case.x)
    case.assert_values(result)
    case.assert_derivatives(tangent, gradient)
    assert np.array_equal(function(case.x), case.expected)


@pytest.mark.parametrize("axes", [(None, 0), (0, 0)])
@pytest.mark.parametrize("name", ["interpolate", "bin_points", "fit_dipole"])
def test_vmap_of_a_constant(rng, name, axes):
    def call(module, x, constant):
        if name == "fit_dipole":
            return module.fit_dipole(x, 2, weights=constant)
        return getattr(module, name)(x, constant, 2)

    x = normal(rng, (3, 2, 5 if name == "bin_points" else 48))
    constants = rng.random((3, 48)) if name == "fit_dipole" else random_positions(rng, 3, 5)
    expected = [call(healfft, x[0 if axes[0] is None else i], constants[i]) for i in range(3)]
    assert_close(jax.jit(jax.vmap(partial(call, hj), axes))(x[0] if axes[0] is None else x, constants), expected)


@pytest.mark.parametrize("has_x64", [False, True])
def test_pixels_and_positions_with_and_without_x64(rng, has_x64):
    pixels, maps = rng.integers(768, size=(3, 5)), normal(rng, 768).astype("f4")

    def everything(pixels):
        positions = hj.pixel_positions(pixels, 8, coordinates="vector", ordering="nested")
        found = jax.vmap(partial(hj.find_pixels, nside=8, coordinates="vector"))(positions)
        counts = hj.bin_points(np.ones((3, 5), "f4"), pixels, 8, coordinates="pixel")
        return positions, found, counts, jax.value_and_grad(lambda x: hj.fit_dipole(x, 8, degree=0)[0])(maps)

    with jax.enable_x64(has_x64):
        positions, found, counts, (mean, gradient) = jax.jit(everything)(pixels)
    assert (positions.dtype, found.dtype, mean.dtype) == (("f8", "i8", "f8") if has_x64 else ("f4", "i4", "f4"))
    assert_close(positions, np.stack(healpy.pix2vec(8, pixels, nest=True), -1), 1e-15 if has_x64 else 1e-7)
    assert np.array_equal(found, healpy.nest2ring(8, pixels))
    assert np.array_equal(counts, np.bincount(pixels.ravel(), minlength=768))
    assert_close(mean, maps.mean(dtype=float), 1e-7)
    assert_close(gradient, np.full(768, 1 / 768), 1e-7)


def test_found_pixels_index_inside_a_gradient(rng):
    positions, maps = random_positions(rng, 5), jax.numpy.asarray(normal(rng, 48))
    gradient = jax.grad(lambda at: maps[hj.find_pixels(at, 2)] @ at[:, 0])(positions)
    assert_close(gradient[:, 0], maps[healpy.ang2pix(2, *positions.T)])


@pytest.mark.versions
def test_an_exported_gradient_takes_any_batch_and_any_points(device, rng):
    def values(module, maps, positions):
        maps = module.remove_dipole(module.rotate_map(module.resize_map(maps, 4, 2), MATRIX, 2), 2)
        return module.interpolate(maps, module.pixel_positions(module.find_pixels(positions, 8), 8), 2)

    shapes = jax.export.symbolic_args_specs((np.ones((1, 192)), np.ones((1, 2))), ("b, _", "n, _"))
    unchecked = [jax.export.DisabledSafetyCheck.custom_call(name) for name in ("healfft_cpu", "healfft_cuda")]
    export = jax.export.export(jax.jit(partial(values, hj)), platforms=["cpu", "cuda"], disabled_checks=unchecked)
    program = jax.export.deserialize(export(*shapes).serialize(vjp_order=1))
    maps, positions = normal(rng, (3, 192)), random_positions(rng, 7)
    assert_close(program.call(maps, positions), values(healfft, maps, positions))
    gradient = jax.grad(lambda x: program.call(x, positions).sum())(maps)
    assert_close(gradient, np.broadcast_to(values(healfft, np.eye(192), positions).sum(1), maps.shape))


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_a_batch_stays_sharded(mesh, rng):
    def values(module, maps, positions):
        return module.interpolate(module.remove_dipole(module.resize_map(maps, 2, 4), 4), positions, 4)

    maps, positions, both = normal(rng, (4, 48)), random_positions(rng, 8), with_gradient(partial(values, hj))
    (result, gradient), collectives, _ = run(mesh, both, put(mesh, maps, ("a", "b")), put(mesh, positions))
    assert not collectives
    assert is_split(gradient, mesh, ("a", "b"))
    assert_close(result, expected := values(healfft, maps, positions))
    assert_close(gradient, expected @ values(healfft, np.eye(48), positions).T)
    pixels, collectives, batches = run(mesh, partial(hj.find_pixels, nside=4), put(mesh, positions, ("a", "b")))
    assert (collectives, batches) == (set(), {(2,)})
    assert np.array_equal(pixels, healpy.ang2pix(4, *positions.T))


def test_bad_points_give_nan_and_other_faults_an_error(rng):
    maps, positions = normal(rng, 48), random_positions(rng, 5)
    positions[3, 0] = 4
    assert np.flatnonzero(np.isnan(hj.interpolate(maps, positions, 2))).tolist() == [3]
    assert np.flatnonzero(hj.find_pixels(positions, 2) == -1).tolist() == [3]
    assert np.isnan(hj.pixel_positions([0, 48], 2)).tolist() == [[False] * 2, [True] * 2]
    assert hj.bin_points(np.ones(0), np.ones((0, 2)), 2).tolist() == [0] * 48
    for error, message, function, x in [
        (
            NotImplementedError,
            "interpolate with respect to positions",
            lambda at: hj.interpolate(maps, at, 2),
            positions,
        ),
        (NotImplementedError, "with respect to weights", lambda w: hj.fit_dipole(maps, 2, weights=w), np.ones(48)),
        (TypeError, "matrix is a constant", lambda matrix: hj.rotate_map(maps, matrix, 2), np.eye(3)),
        (TypeError, "power is a constant", lambda power: hj.resize_map(maps, 2, 1, power=power), 1.0),
        (TypeError, "pixels must be integers", lambda x: hj.pixel_positions(x, 2), np.ones(3)),
        (TypeError, "check=True would wait", lambda x: hj.interpolate(x, positions, 2, check=True), maps),
        (ValueError, r"weights has shape \(1,\)", lambda x: hj.remove_dipole(x, 2, weights=np.ones(1)), maps),
        (ValueError, r"needs \(\.\.\., 192\)", lambda x: hj.resize_map(x, 4, 2), maps),
    ]:
        with pytest.raises(error, match=message):
            jax.eval_shape(jax.jacrev(function), x)
    with jax.enable_x64(False), pytest.raises(ValueError, match="set jax_enable_x64"):
        hj.find_pixels(positions, 16384)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: hj.reorder(x, 1, "nested", source="ring"),
        lambda x: hj.pixel_positions(x, 1),
        lambda x: hj.forward(x, 1),
        lambda x: hj.forward(list(x), 1),
    ],
)
@pytest.mark.parametrize(("dtype", "value"), [("i8", 2**31), (">i8", -(2**31) - 1), ("u8", 2**32 + 1)])
def test_integers_that_would_lose_their_high_bits_are_refused(function, dtype, value):
    with jax.enable_x64(False), pytest.raises(ValueError, match=f"holds {value}, .* set jax_enable_x64"):
        function(np.array([0] * 11 + [value], dtype))


@pytest.mark.parametrize(("has_x64", "bits"), [(False, 31), (True, 63)])
def test_integers_that_fit_keep_their_values(has_x64, bits):
    values = np.array([-(2**bits), 2**bits - 1] * 6)
    with jax.enable_x64(has_x64):
        assert hj.reorder(values, 1, "nested", source="ring").tolist() == values.tolist()
