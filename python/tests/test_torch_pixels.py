import io
from functools import partial

import healpy
import numpy as np
import pytest
import torch
from pixel_cases import LINEAR, MATRIX, PixelCase
from support import assert_close, gpu_library, normal, random_positions, torch_capture
from test_torch import host, tensor  # noqa: F401 (a fixture)
from torch.func import jacfwd, jacrev, jvp, vmap

import healfft
import healfft.torch as ht

# ruff: noqa: F811


@pytest.mark.parametrize("name", LINEAR)
def test_values_and_derivatives(tensor, rng, name):
    case = PixelCase(rng, name)
    function, x = case.function(ht, tensor), tensor(case.x, requires_grad=True)
    assert np.array_equal(host(function(x.detach())), case.expected)
    case.assert_values(host(function(x)))
    tangent = jvp(vmap(function), (x.detach(),), (tensor(case.step),))[1]
    case.assert_derivatives(host(tangent), host(torch.autograd.grad(function(x), x, tensor(case.cotangent))[0]))


@pytest.mark.parametrize("name", ["resize_skipped", "resize_spreads", "resize_up", "fit", "remove"])
def test_values_that_are_not_finite_are_treated_alike_with_and_without_a_gradient(tensor, rng, name):
    case = PixelCase(rng, name)
    case.x[..., [8, 20, 44, 45, 46, 47]] = np.nan, np.inf, np.nan, np.nan, -np.inf, healfft.UNSEEN
    case.expected = case.function(healfft)(case.x)
    case.assert_values(host(case.function(ht, tensor)(tensor(case.x, requires_grad=True))))
    case.assert_values(host(case.function(ht, tensor)(tensor(case.x, requires_grad=True).float())), 1e-5)


@pytest.mark.parametrize("axes", [(None, 0), (0, 0)])
@pytest.mark.parametrize("name", ["interpolate", "bin_points", "fit_dipole"])
def test_vmap_of_a_constant(tensor, rng, name, axes):
    def call(module, x, constant):
        if name == "fit_dipole":
            return module.fit_dipole(x, 2, weights=constant)
        return getattr(module, name)(x, constant, 2)

    x = normal(rng, (3, 2, 5 if name == "bin_points" else 48))
    constants = rng.random((3, 48)) if name == "fit_dipole" else random_positions(rng, 3, 5)
    expected = [call(healfft, x[0 if axes[0] is None else i], constants[i]) for i in range(3)]
    result = vmap(partial(call, ht), axes)(tensor(x[0] if axes[0] is None else x), tensor(constants))
    assert_close(host(result), expected)


def test_pixels_and_positions(tensor, rng):
    pixels = rng.integers(768, size=(3, 5), dtype="i4")
    positions = ht.pixel_positions(tensor(pixels), 8, coordinates="lon_lat", ordering="nested", dtype=torch.float64)
    assert_close(host(positions), np.stack(healpy.pix2ang(8, pixels, nest=True, lonlat=True), -1), 1e-15)
    found = vmap(partial(ht.find_pixels, nside=8, coordinates="lon_lat"))(positions.requires_grad_())
    assert (found.dtype, found.requires_grad) == (torch.int64, False)
    assert np.array_equal(host(found), healpy.nest2ring(8, pixels))
    assert ht.pixel_positions(found, 8).dtype == torch.float32


def values(module, maps, positions):
    maps = module.remove_dipole(module.rotate_map(module.resize_map(maps, 4, 2), MATRIX, 2), 2, cut=0.1)
    centres = module.pixel_positions(
        module.find_pixels(positions, 8), 8, dtype=torch.float64 if module is ht else float
    )
    return module.interpolate(maps, centres, 2)


class Values(torch.nn.Module):
    def forward(self, maps, positions):
        return values(ht, maps, positions)


def assert_gradient(result, gradient, maps, positions):
    assert_close(host(result), values(healfft, maps, positions))
    assert_close(host(gradient), np.broadcast_to(values(healfft, np.eye(192), positions).sum(1), maps.shape))


@pytest.mark.versions
@pytest.mark.parametrize("how", ["compile", "export"])
def test_one_graph_takes_any_batch_and_any_points(tensor, rng, how):
    torch.compiler.reset()
    function = torch.compile(Values(), fullgraph=True, backend="aot_eager", dynamic=True)
    if how == "export":
        example, sizes = (tensor(np.ones((2, 192))), tensor(np.ones((5, 2)))), torch.export.dims("batch", "points")
        program = torch.export.export(Values(), example, dynamic_shapes=[{0: size} for size in sizes])
        torch.export.save(program, file := io.BytesIO())
        function = torch.export.load(file).module()
    for batch, count in (3, 7), (4, 9):
        maps, positions = normal(rng, (batch, 192)), random_positions(rng, count)
        result = function(x := tensor(maps, requires_grad=True), tensor(positions))
        assert_gradient(result, torch.autograd.grad(result.sum(), x)[0], maps, positions)


@pytest.mark.gpu
def test_a_cuda_graph_captures_the_backward_pass(rng):
    def both():
        result = values(ht, x := inputs[0].detach().requires_grad_(), inputs[1])
        return result, torch.autograd.grad(result.sum(), x)[0]

    gpu_library("torch", lambda module: module.cuda.is_available())
    inputs, graph = (
        [torch.ones(shape, dtype=float, device="cuda") for shape in ((2, 192), (7, 2))],
        torch.cuda.CUDAGraph(),
    )
    both()
    with torch_capture(graph):
        captured = both()
    arrays = normal(rng, (2, 192)), random_positions(rng, 7)
    for each, new in zip(inputs, arrays, strict=True):
        each.copy_(torch.tensor(new))
    graph.replay()
    assert_gradient(*captured, *arrays)


def test_bad_points_give_nan_and_other_faults_an_error(tensor, rng):
    maps, at = tensor(normal(rng, 48)), tensor(random_positions(rng, 5))
    at[3, 0] = 4
    assert np.flatnonzero(host(ht.interpolate(maps, at, 2).isnan())).tolist() == [3]
    assert np.flatnonzero(host(ht.find_pixels(at, 2)) == -1).tolist() == [3]
    for error, message, function, x in [
        (NotImplementedError, "interpolate with respect to positions", lambda at: ht.interpolate(maps, at, 2), at),
        (NotImplementedError, "with respect to weights", lambda w: ht.fit_dipole(maps, 2, weights=w), maps.abs()),
        (TypeError, "matrix is a tensor", lambda matrix: ht.rotate_map(maps, matrix, 2), tensor(MATRIX)),
        (TypeError, "cut is a tensor", lambda cut: ht.fit_dipole(maps, 2, cut=cut), tensor(0.1)),
        (TypeError, "pixels must be integers", lambda x: ht.pixel_positions(x, 2), maps),
        (ValueError, r"weights has shape \(1,\)", lambda x: ht.remove_dipole(x, 2, weights=maps[:1]), maps),
        (ValueError, r"positions has shape \(2, 5\)", lambda x: ht.interpolate(x, at.T, 2), maps),
    ]:
        for jacobian in jacrev, jacfwd:
            with pytest.raises(error, match=message):
                jacobian(function)(x)
