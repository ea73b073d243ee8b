"""reorder in JAX and PyTorch. Other tests compare the library's orders with healpy's."""

import io
from functools import partial
from typing import get_args

import healpy
import jax
import numpy as np
import pytest
import torch
from support import normal
from test_jax_sharding import is_split, mesh, put, run, with_gradient  # noqa: F401 (a fixture)
from test_jax_spectra import jax_device  # noqa: F401 (a fixture)
from test_torch import host, tensor  # noqa: F401 (a fixture)

import healfft
import healfft.jax as hj
import healfft.torch as ht
from healfft._core.spec import Ordering

# ruff: noqa: F811

ORDERINGS = get_args(Ordering)


def reordered(maps, nside, to, source):
    places = healfft.Plan(nside, transform="none", device="cpu").reorder(np.arange(12 * nside**2), to, source=source)
    return maps[..., places.astype(int)]


def chain(nside):
    """Pairs in which each ordering is read once and written once."""
    names = [name for name in ORDERINGS if name != "nested" or nside.bit_count() == 1]
    return list(zip(names, names[1:] + names[:1], strict=True))


@pytest.mark.parametrize(("nside", "count"), [(1, 2), (6, 1), (7, None), (16, 2)])
def test_jax_values_and_transposes(jax_device, rng, nside, count):
    maps, pairs = normal(rng, (2, 12 * nside**2), nside == 7), chain(nside)[:count]

    def both(to, source):
        function = partial(hj.reorder, nside=nside, to=to, source=source)
        return lambda x: (jax.vmap(function, 1)(x.T), *jax.linear_transpose(function, x)(x))

    results = jax.jit(lambda x: [both(*pair)(x) for pair in pairs])(maps)
    for (to, source), (result, transposed) in zip(pairs, results, strict=True):
        assert np.array_equal(result, reordered(maps, nside, to, source))
        assert np.array_equal(transposed, reordered(maps, nside, source, to))


@pytest.mark.parametrize(("dtype", "promoted"), [("c8", "c8"), ("f2", "f4"), (">i4", "i4"), (">f8", "f8")])
def test_jax_types(jax_device, rng, dtype, promoted):
    maps = (100 * normal(rng, (2, 48), dtype == "c8")).astype(dtype)
    result = hj.reorder(maps, 2, "xy_east", source="nested")
    assert result.dtype == promoted
    assert np.array_equal(result, reordered(maps, 2, "xy_east", "nested"))


@pytest.mark.parametrize("dtype", ["bool", "i1", "u2", "i4", "u4", "i8", "u8"])
def test_integers_keep_their_type_and_value(jax_device, tensor, rng, dtype):
    maps = rng.integers(2**64, size=(2, 48), dtype="u8")
    maps = maps % 2 == 1 if dtype == "bool" else maps.astype(dtype)
    options = {"nside": 2, "to": "ring", "source": "nested"}
    for result in hj.reorder(maps, **options), host(ht.reorder(tensor(maps), **options)):
        assert result.dtype == dtype
        assert np.array_equal(result, maps[:, healpy.ring2nest(2, np.arange(48))])


def test_jax_exports_for_any_batch_and_holds_no_table(jax_device, rng):
    function = jax.jit(partial(hj.reorder, nside=64, to="nested", source="ring"))
    unchecked = [jax.export.DisabledSafetyCheck.custom_call(name) for name in ("healfft_cpu", "healfft_cuda")]
    export = jax.export.export(function, platforms=["cpu", "cuda"], disabled_checks=unchecked)
    program = export(jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 49152"), "f4"))
    maps = normal(rng, (3, 49152)).astype("f4")
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        assert "constant({...})" not in function.lower(maps).compile().as_text()
    assert np.array_equal(program.call(maps), healpy.reorder(maps, r2n=True))


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_jax_keeps_a_batch_sharded_and_gathers_pixels(mesh, rng):
    maps, function = normal(rng, (4, 108)), with_gradient(partial(hj.reorder, nside=3, to="xy_west", source="ring"))
    for axes in [(("a", "b"),), ("a", "b")]:
        (result, gradient), collectives, _ = run(mesh, function, put(mesh, maps, *axes))
        assert np.array_equal(result, reordered(maps, 3, "xy_west", "ring"))
        assert np.array_equal(gradient, maps)
        assert len(axes) == 2 or (not collectives and is_split(result, mesh, *axes))


@pytest.mark.parametrize(("nside", "dtype"), [(3, "c16"), (4, "f4")])
def test_torch_values_and_derivatives(tensor, rng, nside, dtype):
    maps, step = normal(rng, (2, 2, 12 * nside**2), dtype == "c16").astype(dtype)
    for to, source in chain(nside):
        function = partial(ht.reorder, nside=nside, to=to, source=source)
        result, tangent = torch.func.jvp(torch.vmap(function, 1), (tensor(maps).T,), (tensor(step).T,))
        (gradient,) = torch.func.vjp(function, tensor(maps))[1](tensor(step))
        assert host(result).dtype == dtype
        assert np.array_equal(host(result), reordered(maps, nside, to, source))
        assert np.array_equal(host(tangent), reordered(step, nside, to, source))
        assert np.array_equal(host(gradient), reordered(step, nside, source, to))


def test_torch_compiles_and_exports(tensor, rng):
    class Faces(torch.nn.Module):
        def forward(self, maps):
            return ht.reorder(maps, 3, "xy_north_clockwise", source="ring")

    maps, cotangent = normal(rng, (2, 3, 108))
    x, batch = tensor(maps, requires_grad=True), ({0: torch.export.Dim("batch")},)
    torch.export.save(torch.export.export(Faces(), (tensor(maps[:2]),), dynamic_shapes=batch), file := io.BytesIO())
    torch.compiler.reset()
    for function in (torch.compile(Faces(), fullgraph=True, backend="aot_eager"), torch.export.load(file).module()):
        assert np.array_equal(host(function(x)), reordered(maps, 3, "xy_north_clockwise", "ring"))
        (gradient,) = torch.autograd.grad(function(x), x, tensor(cotangent))
        assert np.array_equal(host(gradient), reordered(cotangent, 3, "ring", "xy_north_clockwise"))


@pytest.mark.parametrize(("reorder", "ones"), [(hj.reorder, np.ones), (ht.reorder, torch.ones)], ids=["jax", "torch"])
def test_bad_input_names_its_cause(reorder, ones):
    with pytest.raises(ValueError, match="power of two"):
        reorder(ones(108), 3, "xy", source="nested")
    with pytest.raises(ValueError, match="ordering = 'nest' is not one of"):
        reorder(ones(48), 2, "nest", source="ring")
    with pytest.raises(ValueError, match=r"maps has shape \(12, 2, 2\).*\(\.\.\., 48\)"):
        reorder(ones((12, 2, 2)), 2, "ring", source="xy")
    with pytest.raises(TypeError, match="nside = Grid"):
        reorder(ones(48), healfft.Grid.gauss_legendre(6, 8), "ring", source="xy")
