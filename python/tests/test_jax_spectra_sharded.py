"""On four host devices."""

import jax
import numpy as np
import pytest
from jax.sharding import PartitionSpec as P
from spectra_cases import LAYOUTS, spectra_case
from support import assert_close
from test_jax_sharding import is_split, mesh, on_the_cpu, put, run  # noqa: F401 (fixtures)

import healfft.jax as hj

# ruff: noqa: F811


def spectra_and_gradients(options, mapping=lambda function: function):
    def both(alm, fl):
        spectra = mapping(lambda alm, fl: hj.alm2cl(hj.almxfl(alm, fl, **options), **options))
        result, pull_back = jax.vjp(spectra, alm, fl)
        return result, *pull_back(result)

    return both


@pytest.mark.parametrize("name", ["tqu_packed_without_m_0"])
def test_a_batch_stays_sharded(mesh, rng, name):
    plan, alm, _, fl = spectra_case(rng, name, (2, 2))
    function = spectra_and_gradients(LAYOUTS[name], lambda function: jax.vmap(function, (1, 1), 1))
    by_item = fl.real * rng.random((2, 2, *[1] * fl.ndim))
    results, collectives, _ = run(mesh, function, put(mesh, alm, "a", "b"), put(mesh, by_item, "a", "b"))
    assert not collectives
    assert all(is_split(each, mesh, "a", "b") for each in results)
    assert_close(np.asarray(results[0])[1, 0], plan.alm2cl(plan.almxfl(alm[1, 0], by_item[1, 0])))


def test_a_shared_filter_sums_its_gradient_and_sharded_coefficients_are_gathered(mesh, rng):
    options, alm, fl = {"lmax": 3}, rng.random((4, 10)) + 1j * rng.random((4, 10)), rng.random(4)
    function = spectra_and_gradients(options)
    by_hand = spectra_and_gradients(options, lambda f: jax.shard_map(f, in_specs=(P("a"), P()), out_specs=P("a")))
    expected = jax.jit(function)(alm, fl)
    for each, axes in [(function, ("a",)), (by_hand, ("a",)), (function, ("a", "b"))]:
        results, collectives, _ = run(mesh, each, put(mesh, alm, *axes), put(mesh, fl))
        assert collectives == {"all-reduce"} or len(axes) == 2
        for actual, wanted in zip(results, expected, strict=True):
            assert_close(actual, wanted)
