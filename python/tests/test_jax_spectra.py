from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from spectra_cases import LAYOUTS, power_and_gradients, spectra_case
from support import assert_close, gpu_library, normal, random_alm

import healfft
import healfft.jax as hj

jax.config.update("jax_enable_x64", True)


@pytest.fixture(autouse=True)
def jax_device(device):
    if device == "cuda":
        gpu_library("jax", lambda module: module.devices("cuda"))
    with jax.default_device(jax.devices(device)[0]):
        yield


@pytest.mark.parametrize("name", LAYOUTS)
def test_values_and_gradients_match_the_library(rng, name):
    options, (plan, alm, other, fl) = LAYOUTS[name], spectra_case(rng, name)
    weights = normal(rng, plan.alm2cl(alm).shape)

    def loss(alm, fl):
        return (weights * hj.alm2cl(hj.almxfl(alm, fl, **options), other=other, **options)).sum()

    @jax.jit
    def everything(alm, fl):
        values = hj.alm2cl(alm, **options), hj.almxfl(alm, fl, **options), hj.almxfl(alm, fl.real, **options)
        return *values, jax.value_and_grad(loss, (0, 1))(alm, fl), hj.alm_labels(**options)

    cl, by_complex, by_real, (value, gradients), labels = everything(alm, fl)
    assert_close(cl, plan.alm2cl(alm))
    assert_close(by_complex, plan.almxfl(alm, fl))
    assert_close(by_real, plan.almxfl(alm, fl.real))
    assert np.array_equal(labels, healfft.alm_labels(**options))

    def expected(alm, fl):
        return (weights * plan.alm2cl(plan.almxfl(alm, fl), other)).sum()

    # The loss is linear in each argument.
    alm_step, fl_step = normal(rng, alm.shape, np.iscomplexobj(alm)), normal(rng, fl.shape, True)
    assert_close(value, expected(alm, fl))
    assert_close((np.asarray(gradients[0]) * alm_step).sum().real, expected(alm_step, fl))
    assert_close((np.asarray(gradients[1]) * fl_step).sum().real, expected(alm, fl_step))


def test_leading_axes_broadcast_and_map(rng):
    plan, alm, bank = healfft.Plan(1, 4, device="cpu"), random_alm(rng, 4, axes=(2,)), normal(rng, (3, 5))
    filtered = np.array([plan.almxfl(alm, fl) for fl in bank])
    assert_close(hj.almxfl(alm, bank[:, None], 4), filtered)
    assert_close(jax.vmap(lambda fl: hj.almxfl(alm, fl, 4), 1)(bank.T), filtered)
    assert_close(hj.alm2cl(alm[:, None], 4, other=alm), [[plan.alm2cl(a, b) for b in alm] for a in alm])
    assert hj.alm2cl(alm[:0], 4).shape == (0, 5)


def test_second_derivatives(rng):
    weights, (l, _, _) = normal(rng, 4), healfft.alm_labels(3, alm_layout="real_packed")
    hessian = jax.jit(jax.hessian(lambda x: weights @ hj.alm2cl(x, 3, alm_layout="real_packed")))(normal(rng, 16))
    assert_close(hessian, np.diag(2 * weights[l] / (2 * l + 1)))


def test_precision_is_that_of_alm_under_strict_promotion(rng):
    plan, alm, fl = healfft.Plan(1, 4, device="cpu"), random_alm(rng, 4).astype(">c8"), [1, 2, 3, 4, 5]
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        filtered, cl = hj.almxfl(alm, fl, 4), hj.alm2cl(alm, 4, other=np.arange(15))
    assert (filtered.dtype, cl.dtype) == (jnp.complex64, jnp.float32)
    assert_close(filtered, plan.almxfl(alm, fl), 1e-6)
    assert_close(cl, plan.alm2cl(alm, np.arange(15)), 1e-6)


def test_an_exported_gradient_takes_any_batch(device, rng):
    def loss(alm, fl):
        return hj.alm2cl(hj.almxfl(alm, fl, 4), 4).sum()

    types = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 15"), complex), jax.ShapeDtypeStruct((5,), float)
    export = jax.export.export(jax.jit(jax.grad(loss, (0, 1))), platforms=[device])
    program = jax.export.deserialize(export(*types).serialize())
    alm, fl = random_alm(rng, 4, axes=(3,)), normal(rng, 5)
    _, by_alm, by_fl = power_and_gradients(healfft.Plan(1, 4, device="cpu"), alm, fl, 1)
    for actual, expected in zip(program.call(alm, fl), (by_alm.conj(), by_fl), strict=True):
        assert_close(actual, expected)


def test_a_program_holds_no_table_of_indices():
    alm = jax.ShapeDtypeStruct((301 * 302 // 2,), complex)
    program = jax.jit(lambda x: hj.alm2cl(hj.almxfl(x, x[:301].real, 300), 300)).lower(alm).compile()
    assert "constant({...})" not in program.as_text()  # How XLA prints any constant of more than a few numbers.


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, r"alm has shape \(10,\).*\(\.\.\., 3, 10\)", partial(hj.alm2cl, np.ones(10), 3, field="tqu")),
        (ValueError, r"other has shape \(9,\)", partial(hj.alm2cl, np.ones(10), 3, other=np.ones(9))),
        (ValueError, "other has the leading", partial(hj.alm2cl, np.ones((2, 10)), 3, other=np.ones((3, 10)))),
        (ValueError, "needs at least 4", partial(hj.almxfl, np.ones(10), np.ones(3), 3)),
        (ValueError, r"fl has the leading axes \(3,\)", partial(hj.almxfl, np.ones((2, 10)), np.ones((3, 4)), 3)),
        (TypeError, "alm is complex", partial(hj.alm2cl, np.ones(16, complex), 3, alm_layout="real_packed")),
        (TypeError, "fl has masked values", partial(hj.almxfl, np.ones(10), np.ma.masked_less(np.arange(4), 1), 3)),
    ],
)
def test_bad_input_names_its_cause(error, message, call):
    with pytest.raises(error, match=message):
        call()


def test_indices_do_not_overflow():
    with jax.enable_x64(False), pytest.raises(ValueError, match="need 64-bit indices"):
        jax.eval_shape(lambda: hj.alm_labels(50000))
