from functools import partial

import ducc0
import numpy as np
import pytest
import torch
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
    torch_capture,
)
from torch.autograd import forward_ad
from torch.func import grad, jacfwd, jacrev, jvp, vmap

import healfft
import healfft.torch as ht

PACKED = {"lmax": 3, "alm_layout": "real_packed"}
gradcheck = partial(torch.autograd.gradcheck, check_forward_ad=True, fast_mode=True)


@pytest.fixture
def tensor(device):
    if device == "cuda":
        gpu_library("torch", lambda module: module.cuda.is_available())
    return partial(torch.tensor, device=device)


def host(x):
    return x.numpy(force=True)


@pytest.mark.parametrize("name", FIELDS)
def test_values_and_gradients(tensor, rng, name):
    options, alm, values, positions = points_case(rng, name, 7, (2,))
    direct, at = plan_through(positions, **options), tensor(positions, requires_grad=True)
    for function, x, expected in [
        (partial(ht.inverse_at, **options), alm, direct.inverse(alm)),
        (partial(ht.inverse_adjoint_at, **options), values, direct.inverse_adjoint(values)),
    ]:
        assert_close(host(function(tensor(x), at)), expected)
        assert gradcheck(function, (tensor(x, requires_grad=True), at))


@pytest.mark.parametrize("name", ["scalar", "complex_scalar"])
@pytest.mark.parametrize(("dtype", "tolerance"), [("c16", 1e-9), ("c8", 1e-5)])
def test_position_derivatives_hold_on_the_poles(tensor, rng, name, dtype, tolerance):
    options, alm, values, positions = points_case(rng, name, 6, (2,))
    positions[:2], steps = [[0, 0.7], [np.pi, 4.0]], normal(rng, (6, 2))
    slopes, function = (
        differences_at(positions, alm, **options),
        partial(ht.inverse_at, tensor(alm.astype(dtype)), **options),
    )
    at = tensor(positions.reshape(2, 3, 2), requires_grad=True)
    result, tangent = jvp(function, (at.detach(),), (tensor(steps.reshape(at.shape)),))
    assert tangent.dtype == result.dtype
    assert_close(host(tangent).reshape(2, 6), np.sum(slopes * steps, -1), tolerance)
    function(at).backward(tensor(values.reshape(2, 2, 3)).to(result.dtype))
    assert_close(host(at.grad).reshape(6, 2), np.sum(slopes * values[..., None].conj(), 0).real, tolerance)


def test_a_pole_in_single_precision_has_a_value_and_a_gradient(tensor, rng):
    alm, theta = random_alm(rng, 4), torch.linspace(0, torch.pi, 3).double()
    positions = np.stack([theta, [0.3, 1.1, 4.0]], -1)
    assert positions[2, 0] > np.pi
    at, exact = tensor(positions, requires_grad=True), positions.clip(max=[np.pi, 7])
    values = ht.inverse_at(tensor(alm), at, 4)
    assert_close(host(values), plan_through(exact, lmax=4).inverse(alm), 1e-6)
    assert_close(host(torch.autograd.grad(values.sum(), at)[0]), differences_at(exact, alm, lmax=4), 1e-6)


def test_mapped_points_have_their_own_gradients(tensor, rng):
    alm, positions = random_alm(rng, 3, axes=(3, 2)), random_positions(rng, 3, 4)
    at = tensor(positions, requires_grad=True)
    vmap(partial(ht.inverse_at, lmax=3))(tensor(alm), at).sum().backward()
    expected = [differences_at(*each, lmax=3).sum(0) for each in zip(positions, alm, strict=True)]
    assert_close(host(at.grad), expected, 1e-9)


@pytest.mark.versions
def test_mixed_derivatives(tensor, rng):
    positions, steps = random_positions(rng, 3), normal(rng, (3, 2))
    alm, at, expected = tensor(normal(rng, 16)), tensor(positions), differences_at(positions, np.eye(16), **PACKED)

    def total(alm, at):
        return ht.inverse_at(alm, at, **PACKED).sum()

    for outer in (jacrev, jacfwd):
        assert_close(host(outer(grad(total, 1), 0)(alm, at)), np.moveaxis(expected, 0, -1), 1e-9)
        assert_close(host(outer(grad(total, 0), 1)(alm, at)), expected, 1e-9)
    with forward_ad.dual_level():
        (gradient,) = torch.autograd.grad(total(alm.requires_grad_(), forward_ad.make_dual(at, tensor(steps))), alm)
        assert_close(host(forward_ad.unpack_dual(gradient).tangent), np.sum(expected * steps, (1, 2)), 1e-9)
    (gradient,) = torch.autograd.grad(total(alm, at.requires_grad_()), at, create_graph=True)
    assert_close(host(torch.autograd.grad(gradient, alm, tensor(steps))[0]), np.sum(expected * steps, (1, 2)), 1e-9)


def test_a_monopole_has_no_slope(tensor, rng):
    assert not grad(lambda at: ht.inverse_at(tensor([1.0]), at, 0).sum())(tensor(random_positions(rng, 3))).any()


@pytest.mark.parametrize("axes", [(1, None, None), (None, 1, None), (None, None, 1), (1, 1, 1)])
@pytest.mark.parametrize("name", ["inverse_at", "inverse_adjoint_at"])
def test_vmap_of_any_argument(tensor, rng, name, axes):
    x = random_alm(rng, 3, axes=(3, 4, 2)) if name == "inverse_at" else normal(rng, (3, 4, 2, 5, 6))
    stacks = x, random_positions(rng, 3, 5, 6), normal(rng, (3, 5, 6))

    def call(module, x, positions, rotations):
        return getattr(module, name)(x, positions, 3, rotations=rotations, spin=2)

    given = [stack[0] if axis is None else stack.swapaxes(0, 1) for stack, axis in zip(stacks, axes, strict=True)]
    items = [[stack[0 if axis is None else i] for stack, axis in zip(stacks, axes, strict=True)] for i in range(3)]
    assert_close(host(vmap(partial(call, ht), axes)(*map(tensor, given))), [call(healfft, *item) for item in items])


def turned_total(alm, at, angles, tolerance):
    return ht.inverse_at(ht.rotate_alm(alm, *angles, 4), at, 4, tolerance=tolerance).sum()


class Total(torch.nn.Module):
    def __init__(self, angles, tolerance):
        super().__init__()
        self.angles, self.tolerance = angles, tolerance

    def forward(self, alm, at):
        return turned_total(alm, at, self.angles, self.tolerance)


def check_position_gradient(tensor, rng, gradient, count, angles):
    alm, positions = random_alm(rng, 4), random_positions(rng, count)
    expected = differences_at(positions, ducc0.sht.rotate_alm(alm, 4, *angles), lmax=4)
    assert_close(host(gradient(tensor(alm), tensor(positions))), expected, 1e-9)


def backward_of(function):
    return lambda alm, at: torch.autograd.grad(function(alm.requires_grad_(), at.requires_grad_()), at)[0]


@pytest.mark.parametrize("inside", [False, True])
def test_compiled_code_follows_its_points_angles_and_tolerance(tensor, rng, inside):
    torch.compiler.reset()
    compiled = torch.compile(grad(turned_total, 1) if inside else turned_total, fullgraph=True, backend="aot_eager")
    for count, angles, tolerance in [
        (5, (0.1, 0.2, 0.3), 1e-10),
        (6, (1.1, 1.2, 1.3), 1e-11),
        (7, (2.1, 2.2, 2.3), 1e-12),
    ]:
        function = partial(compiled, angles=angles, tolerance=tolerance)
        check_position_gradient(tensor, rng, function if inside else backward_of(function), count, angles)


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_takes_points_and_stores_angles(tensor, rng, tmp_path, strict):
    example, sizes = (
        (tensor(random_alm(rng, 4)), tensor(random_positions(rng, 5))),
        (None, {0: torch.export.Dim("points")}),
    )
    program = torch.export.export(Total((1, 2.5, 3), 1e-11), example, dynamic_shapes=sizes, strict=strict)
    torch.export.save(program, tmp_path / "total.pt2")
    check_position_gradient(
        tensor, rng, backward_of(torch.export.load(tmp_path / "total.pt2").module()), 8, (1, 2.5, 3)
    )


@pytest.mark.parametrize("name", ["scalar", "spin_l_major", "complex_scalar", "packed"])
def test_gradients_of_a_rotation(tensor, rng, name):
    options, alm, _, _ = points_case(rng, name, 1, (2,))
    function = vmap(lambda x: ht.rotate_alm(x, 0.3, 1.1, -2.5, **options))
    assert_close(host(function(tensor(alm))), healfft.rotate_alm(alm, 0.3, 1.1, -2.5, **options))
    assert gradcheck(function, tensor(alm, requires_grad=True))


def test_bad_points_give_nan_and_bad_arguments_an_error(tensor, rng):
    alm, at = tensor(random_alm(rng, 3)), tensor(random_positions(rng, 5))
    at[3, 0] = 4
    assert np.flatnonzero(host(ht.inverse_at(alm, at, 3).isnan())).tolist() == [3]
    for error, message, call in [
        (ValueError, r"positions has shape \(2, 5\)", lambda: ht.inverse_at(alm, at.T, 3)),
        (ValueError, r"positions has shape \(2,\)", lambda: vmap(partial(ht.inverse_at, alm, lmax=3))(at)),
        (TypeError, "positions is a ndarray", lambda: ht.inverse_at(alm, host(at), 3)),
        (TypeError, "check=True would wait", lambda: ht.inverse_at(alm, at, 3, check=True)),
        (ValueError, "positions requires grad", lambda: healfft.inverse_at(alm, at.clone().requires_grad_(), 3)),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_plans_take_tensors(tensor, rng):
    potential, alm = 0.02 * random_alm(rng, 4), random_alm(rng, 4, axes=(2,))
    positions, rotations = healfft.lensed_points(tensor(potential), 2, 4, curl=potential)
    expected = healfft.lens(alm, potential, 2, 4, curl=potential, spin=2)
    assert_close(host(ht.inverse_at(tensor(alm), positions, 4, rotations=rotations, spin=2)), expected)
    assert_close(host(healfft.lens(tensor(alm), potential, 2, 4, curl=tensor(potential), spin=2)), expected)
    assert_close(
        healfft.lensed_points(torch.tensor(potential), 2, 4, curl=potential).rotations.numpy(), host(rotations)
    )


@pytest.mark.gpu
def test_a_cuda_graph_captures_the_points_and_the_backward_pass(rng):
    gpu_library("torch", lambda module: module.cuda.is_available())
    tensor, graph = partial(torch.tensor, device="cuda"), torch.cuda.CUDAGraph()
    inputs, gradient = (
        (tensor(random_alm(rng, 4)), tensor(random_positions(rng, 9))),
        backward_of(Total((1, 2, 3), None)),
    )
    gradient(*(each.detach() for each in inputs))
    with torch_capture(graph):
        captured = gradient(*(each.detach() for each in inputs))

    def replay(*new):
        for each, values in zip(inputs, new, strict=True):
            each.copy_(values)
        graph.replay()
        return captured

    check_position_gradient(tensor, rng, replay, 9, (1, 2, 3))
