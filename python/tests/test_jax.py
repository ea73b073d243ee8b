from collections import deque
from functools import partial

import healpy
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import s2fft
from astropy.nddata import NDData
from astropy.table import MaskedColumn
from astropy.utils.masked import Masked
from jax.test_util import check_grads
from s2fft.utils import healpix_ffts
from support import HOLES, OPERATORS, SCATTERED, TRANSFORMS, assert_close, case, gpu_library, normal

import healfft
import healfft.jax as hj

jax.config.update("jax_enable_x64", True)


@pytest.fixture(autouse=True)
def jax_device(device):
    if device == "cuda":
        gpu_library("jax", lambda module: module.devices("cuda"))
    with jax.default_device(jax.devices(device)[0]):
        yield jax.devices(device)[0]


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("name", TRANSFORMS)
def test_values_and_transposes(jax_device, rng, name, operator):
    arguments, x, expected = case(rng, name, operator, (2,))
    function = partial(getattr(hj, operator), **arguments)
    cotangent = normal(rng, expected.shape, np.iscomplexobj(expected))
    result, (transposed,) = jax.jit(lambda x, y: (function(x), jax.linear_transpose(function, x)(y)))(x, cotangent)
    assert result.devices() == {jax_device}
    assert_close(result, expected)
    scale = np.linalg.norm(expected) * np.linalg.norm(cotangent)
    assert abs(np.sum(np.asarray(transposed) * x).real - np.sum(cotangent * expected).real) <= 1e-14 * scale


@pytest.mark.parametrize(
    ("name", "operator"),
    [("scalar", "forward"), ("tqu_nested", "inverse"), ("complex", "forward"), ("ring_fft", "inverse")],
)
def test_gradients_to_second_order(rng, name, operator):
    arguments, x, _ = case(rng, name, operator)
    check_grads(jax.jit(lambda x: getattr(hj, operator)(x, **arguments) ** 2), (x,), order=2)


def test_jacobians_and_hessian(rng):
    function, x = partial(hj.inverse, nside=2, lmax=3, alm_layout="real_packed"), normal(rng, 16)
    matrix = healfft.inverse(np.eye(16), 2, 3, alm_layout="real_packed").T
    assert_close(jax.jacfwd(function)(x), matrix)
    assert_close(jax.jacrev(function)(x), matrix)
    assert_close(jax.hessian(lambda x: jnp.sum(function(x) ** 2))(x), 2 * matrix.T @ matrix)


def test_vmap_is_one_call(rng):
    maps = normal(rng, (3, 48, 2))
    function = jax.jit(jax.vmap(jax.vmap(lambda x: hj.forward(x, 2), in_axes=1)))
    assert_close(function(maps), healfft.forward(maps.swapaxes(1, 2), 2))
    program = function.lower(maps).as_text()
    assert program.count("custom_call @healfft") == 1
    assert "while" not in program


def test_a_grid_is_a_static_argument_of_mapped_gradients(rng):
    def loss(image, grid):
        return jnp.sum(hj.forward(image, grid, 3, alm_layout="real_packed") ** 2)

    gradients, images = jax.jit(jax.vmap(jax.grad(loss), (1, None))), normal(rng, (5, 3, 8))
    for grid in (healfft.Grid.gauss_legendre(5, 8), healfft.Grid.equiangular("F1", 5, 8)):
        matrix = healfft.forward(np.eye(40), grid.flattened(), 3, alm_layout="real_packed")
        expected = 2 * images.swapaxes(0, 1).reshape(3, 40) @ matrix @ matrix.T
        assert_close(gradients(images, grid), expected.reshape(3, 5, 8))


def test_a_grid_takes_jax_arrays():
    theta, nphi = jnp.array([0.5, 2.0], jnp.bfloat16), jnp.array([3, 4], jnp.int16)
    assert healfft.Grid(theta, nphi, jnp.array(0.25)) == healfft.Grid([0.5, 2.0], [3, 4], 0.25)


def test_holes_are_not_read_and_have_no_gradient(rng):
    maps = normal(rng, SCATTERED.npix)
    maps[HOLES] = np.nan
    gradient = jax.grad(lambda x: jnp.sum(jnp.abs(hj.forward(x, SCATTERED, 3)) ** 2))(maps)
    assert np.isfinite(gradient).all()
    assert np.flatnonzero(gradient == 0).tolist() == HOLES


def test_input_types_and_eager_mode(rng):
    counts = rng.integers(9, size=48)
    with jax.disable_jit():
        assert_close(hj.forward(counts, 2), healfft.forward(counts, 2))
    assert hj.forward(np.zeros((0, 48)), 2).shape == (0, 21)
    with jax.enable_x64(False):
        single = hj.forward(counts, 2)
        assert jax.grad(lambda x: hj.forward(x, 2)[1].real)(jnp.ones(48)).dtype == np.float32
    assert single.dtype == np.complex64
    assert_close(single, healfft.forward(counts, 2), 1e-6)
    with pytest.raises(ValueError, match=r"\(\.\.\., 48\)"):
        hj.forward(np.ones(47), 2)
    with pytest.raises(ValueError, match="spin = 9 exceeds"):
        hj.forward(np.ones((2, 48)), 2, spin=9)


MASKED = [np.ma.array, Masked, MaskedColumn, NDData]
CONTAINERS = [lambda x: x, lambda x: [x, x], lambda x: ([x], (x,)), lambda x: deque([[x]])]


@pytest.mark.parametrize("masked", MASKED)
def test_masked_values_are_refused_in_any_container(rng, masked):
    values = normal(rng, 48)
    for contain in CONTAINERS:
        with pytest.raises(TypeError, match="masked values"):
            hj.forward(contain(masked(values, mask=values > 1)), 2)
        clear = contain(masked(values, mask=np.zeros(48, bool)))
        assert_close(hj.forward(clear, 2), healfft.forward(np.array(contain(values)), 2))


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (partial(hj.inverse, nside=2), 21),
        (partial(hj.forward_adjoint, nside=2), 21),
        (partial(hj.inverse_adjoint, nside=2), 48),
        (partial(hj.healpix_fft, L=4, nside=2), 48),
        (partial(hj.healpix_ifft, L=4, nside=2), (7, 8)),
        (partial(hj.flm_forward, L=4, nside=2), 48),
        (partial(hj.flm_forward, L=4, nside=2, reality=True), 48),
        (partial(hj.flm_inverse, L=4, nside=2), (4, 7)),
    ],
)
def test_every_function_refuses_masked_values(rng, function, shape):
    with pytest.raises(TypeError, match="masked values"):
        function([np.ma.masked_greater(normal(rng, shape), 0)])


def test_containers_mix_tracers_with_other_arrays(rng):
    class Wrapped:
        def __init__(self, array):
            self.array = array

        def __jax_array__(self):
            return self.array

        def __array__(self, dtype=None, copy=None):
            return np.asarray(self.array, dtype)

    def analyse(t, q, u):
        return hj.forward([t, q, u], 2, field="tqu")

    t, q, u = maps = normal(rng, (3, 48))
    expected = healfft.forward(maps, 2, field="tqu")
    assert_close(jax.jit(lambda t: analyse(list(t), np.ma.array(q, mask=False), u.astype(">f8")))(t), expected)
    assert_close(jax.jit(lambda x: hj.forward(Wrapped(x), 2, field="tqu"))(maps), expected)
    with pytest.raises(TypeError, match="masked values"):
        jax.jit(lambda t: analyse(t, q, [*u[1:], np.ma.masked]))(t)


def test_big_endian_arrays_in_any_container(rng):
    values = normal(rng, 48)
    for contain in CONTAINERS:
        expected = healfft.forward(np.array(contain(values)), 2)
        assert_close(hj.forward(contain(values.astype(">f8")), 2), expected)
        assert_close(hj.forward(contain(np.ma.array(values.astype(">f8"), mask=False)), 2), expected)


def test_a_coarse_grid_refuses_a_traced_analysis_but_not_the_gradient_of_a_synthesis(rng):
    grid, maps = healfft.Grid.equiangular("CC", 4, 7), normal(rng, (4, 7))
    with pytest.raises(ValueError, match="too coarse"):
        jax.eval_shape(lambda x: hj.forward(x, grid, 3), maps)
    with pytest.raises(ValueError, match="diverge"):
        jax.eval_shape(lambda x: hj.forward_adjoint(x, 1, 5, iterations=1), np.ones(21))
    options = {"lmax": 3, "alm_layout": "real_packed"}
    gradient = jax.grad(lambda alm: (hj.inverse(alm, grid, **options) * maps).sum())(normal(rng, 16))
    assert_close(gradient, np.tensordot(healfft.inverse(np.eye(16), grid, **options), maps))
    approximate = healfft.forward(maps, grid, 3, unchecked_analysis=True)
    assert_close(hj.forward(maps, grid, 3, unchecked_analysis=True), approximate)


def test_a_compiled_function_keeps_its_plan(rng):
    maps, function = normal(rng, 108), jax.jit(lambda x: hj.forward(x, 3, 7))
    before, plan = function(maps), healfft.get_plan(3, 7)
    healfft.clear_cache()
    assert healfft.get_plan(3, 7) is plan
    assert np.array_equal(function(maps), before)


@pytest.mark.parametrize("reality", [False, True])
@pytest.mark.parametrize(("nside", "L"), [(4, 8), (5, 13)])
def test_ring_ffts_match_s2fft(rng, nside, L, reality):
    f, ftm = normal(rng, 12 * nside**2, not reality), normal(rng, (4 * nside - 1, 2 * L), True)
    expected = healpix_ffts.healpix_fft(f, L, nside, "numpy", reality)
    assert_close(jax.jit(lambda f: hj.healpix_fft(f, L, nside, reality=reality))(f), expected)
    expected = healpix_ffts.healpix_ifft(ftm.copy(), L, nside, "numpy", reality)
    assert_close(jax.jit(lambda ftm: hj.healpix_ifft(ftm, L, nside, reality=reality))(ftm), expected)


# Where its spin recurrence meets an exact zero, as at spin 2 or nside 4, s2fft differs from healpy by far more.
@pytest.mark.filterwarnings("ignore::RuntimeWarning:s2fft")
@pytest.mark.parametrize(
    ("spin", "reality", "iterations"), [(0, True, 0), (0, False, 2), (1, False, 0), (-1, False, 0)]
)
def test_shts_match_s2fft(rng, spin, reality, iterations):
    arguments, f = (10, spin, 5, "healpix"), normal(rng, 300, not reality)
    flm = s2fft.forward(f, *arguments, "numpy", reality, iter=iterations)
    assert_close(hj.flm_forward(f, *arguments, reality=reality, iter=iterations), flm)
    assert_close(hj.flm_inverse(flm, *arguments, reality=reality), s2fft.inverse(flm, *arguments, "numpy", reality))


@pytest.mark.filterwarnings("ignore::RuntimeWarning:s2fft")
@pytest.mark.parametrize(("spin", "reality"), [(0, True), (1, False), (-2, False)])
@pytest.mark.parametrize("sampling", ["mw", "mwss", "dh", "gl"])
def test_other_samplings_match_s2fft(rng, sampling, spin, reality):
    flm = s2fft.utils.signal_generator.generate_flm(rng, 7, spin=spin, reality=reality)
    f = s2fft.inverse(flm, 7, spin, None, sampling, "numpy", reality)
    assert_close(hj.flm_inverse(flm, 7, spin, sampling=sampling, reality=reality), f)
    assert_close(hj.flm_forward(f, 7, spin, sampling=sampling.upper(), reality=reality), flm)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:s2fft")
@pytest.mark.parametrize(("sampling", "nrings"), [("dh", 14), ("gl", 7)])
def test_weighted_samplings_match_s2fft_on_noise(rng, sampling, nrings):
    f = normal(rng, (nrings, 13), True)
    assert_close(hj.flm_forward(f, 7, 1, sampling=sampling), s2fft.forward(f, 7, 1, None, sampling, "numpy"))


@pytest.mark.filterwarnings("ignore::RuntimeWarning:s2fft")
def test_shts_take_the_method_and_reality_in_the_places_of_s2fft(rng):
    arguments, f, flm = (8, 0, 4, "healpix"), normal(rng, 192), normal(rng, (8, 15), True)
    expected = s2fft.forward(f, *arguments, "numpy", True)
    for method in ("numpy", "jax", "jax_cuda"):
        assert_close(hj.flm_forward(f, *arguments, method, True), expected)
    assert_close(hj.flm_forward(f, *arguments, "jax_healpy", iter=0), expected)
    assert_close(hj.flm_forward(f, *arguments, "jax_healpy"), s2fft.forward(f, *arguments, "jax_healpy"))
    assert_close(hj.flm_inverse(flm, *arguments, "jax_healpy"), s2fft.inverse(flm, *arguments, "jax_healpy"))
    assert hj.flm_inverse(flm, *arguments, "numpy", True).dtype == float
    with pytest.raises(ValueError, match=r"method = 'torch'.*healfft\.torch"):
        hj.flm_forward(f, *arguments, "torch")
    with pytest.raises(ValueError, match="'jax_healpy' needs spin 0 on HEALPix, but spin = 2"):
        hj.flm_inverse(flm, 8, 2, 4, method="jax_healpy")


@pytest.mark.parametrize("spin", [1, 2])
def test_spin_flm_match_healpy(rng, spin):
    f, (l, m) = normal(rng, 192, True), healpy.Alm.getlm(7)
    e, b = healpy.map2alm_spin([f.real, f.imag], spin, 7)
    assert_close(np.asarray(hj.flm_forward(f, 8, spin, 4))[l, 7 + m], -(e + 1j * b))


def test_a_call_on_constants_inside_jit_is_part_of_that_program(rng):
    maps, before = normal(rng, 108), healfft.cache_info().pinned
    assert_close(jax.jit(lambda: hj.forward(maps, 3, 8, 2))(), healfft.forward(maps, 3, 8, 2))
    assert healfft.cache_info().pinned == before + 1


@pytest.mark.parametrize(
    ("name", "value", "function"),
    [
        ("radius", 2.0, partial(hj.laplacian, np.ones(3), 1)),
        ("radius", 2.0, partial(hj.inverse, np.ones((2, 3)), 1, 1, field="wind")),
        ("tolerance", 1e-3, partial(hj.inverse_at, np.ones(3), np.ones((1, 2)), 1)),
        ("ring_weights", [0.0, 0.0], partial(hj.forward, np.ones(12), 1)),
        ("orders", np.arange(2), partial(hj.alm2cl, np.ones(3), 1)),
        ("lmax", 1, partial(hj.forward, np.ones(12), 1)),
        ("iterations", 1, partial(hj.forward, np.ones(12), 1)),
        ("unchecked_analysis", True, partial(hj.forward, np.ones(12), 1)),
        ("power", 1, partial(hj.laplacian, np.ones(3), 1)),
        ("spin", 0, partial(hj.fit_dipole, np.ones(12), 1)),
        ("count", 1, partial(hj.draw_fields, np.ones((1, 1, 2)), seed=1)),
        ("L", 2, partial(hj.flm_forward, np.ones(12), nside=1)),
    ],
)
def test_a_traced_option_is_refused_by_name(name, value, function):
    wanted = "a list of plain numbers" if np.ndim(value) else "a plain number"
    for transform in (jax.jit, jax.jacfwd) if type(value) is float else (jax.jit,):
        with pytest.raises(TypeError, match=f"^{name} is a constant .* must be {wanted}"):
            transform(lambda value: function(**{name: value}))(value)


@pytest.mark.parametrize("transform", [jax.jit, jax.jacrev])
@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("the input", lambda x: healfft.forward(x, 1)),
        ("pixel_factors", lambda x: healfft.Plan(1).forward(np.ones(12), pixel_factors=x)),
        ("cl", lambda x: healfft.Plan(1).synalm(x, seed=1)),
    ],
)
def test_the_plain_functions_point_a_tracer_to_healfft_jax(transform, name, function):
    with pytest.raises(TypeError, match=f"^{name} is traced by JAX, which only the functions of healfft.jax"):
        transform(function)(jnp.ones(12))


def test_the_plain_functions_read_bfloat16_in_host_memory():
    alm = healfft.forward(np.arange(12).astype(jnp.bfloat16), 1)
    assert alm.dtype == np.complex64
    assert_close(alm, healfft.forward(np.arange(12.0), 1), 1e-6)
