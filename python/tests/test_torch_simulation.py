"""Derivatives in positions, potentials, angles and covariances; and fixed points."""

import dataclasses
import pickle
from functools import partial

import numpy as np
import pytest
import torch
from derivative_cases import CASES, differences, dot, random_covariance
from support import assert_close, gpu_library, normal, random_alm, random_positions, torch_capture
from torch.autograd import forward_ad
from torch.func import grad, jvp, vmap
from torch.utils.checkpoint import checkpoint

import healfft
import healfft.torch as ht

ONE_OF_EACH = ["adjoint_at_tqu", "lens_far_with_holes", "rotation", "cross_spectra", "auto_spectra", "draws_of_one"]


@pytest.fixture
def tensor(device):
    if device == "cuda":
        gpu_library("torch", lambda module: module.cuda.is_available())
    return partial(torch.tensor, device=device)


def host(x):
    return x.numpy(force=True)


def total(tensors, steps):
    return sum((each.conj() * step).real.sum() for each, step in zip(tensors, steps, strict=True))


class Problem:
    """A case with random steps, and a random linear loss."""

    def __init__(self, name, tensor, rng):
        self.case = case = CASES[name](rng)
        steps, self.value = case.steps(rng), case.reference(*case.arrays)
        self.weights = normal(rng, self.value.shape, np.iscomplexobj(self.value))
        self.first, self.second = differences(partial(case.along, steps))
        self.function = partial(case.function, ht)
        self.arrays, self.steps = tuple(map(tensor, case.arrays)), tuple(map(tensor, steps))
        self._weights = tensor(self.weights)

    def loss(self, *arrays):
        return total([self.function(*arrays)], [self._weights])

    def leaves(self):
        return [each.clone().requires_grad_() for each in self.arrays]

    def assert_loss(self, found, derivative, tolerance):
        assert abs(found.item() - dot(self.weights, derivative)) <= tolerance * np.linalg.norm(derivative)


@pytest.mark.parametrize("name", CASES)
def test_two_derivatives_match_differences(tensor, rng, name):
    problem = Problem(name, tensor, rng)
    value, tangent = jvp(problem.function, problem.arrays, problem.steps)
    assert_close(host(value), problem.value)
    assert_close(host(tangent), problem.first, 1e-9)
    leaves = problem.leaves()
    slope = total(torch.autograd.grad(problem.loss(*leaves), leaves, create_graph=True), problem.steps)
    problem.assert_loss(slope, host(tangent), 1e-11)
    problem.assert_loss(total(torch.autograd.grad(slope, leaves), problem.steps), problem.second, 1e-5)


@pytest.mark.versions
@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_every_way_to_a_second_derivative(tensor, rng, name):
    problem = Problem(name, tensor, rng)
    arrays, steps, every = problem.arrays, problem.steps, tuple(range(len(problem.arrays)))

    def slope(*arrays):
        return jvp(problem.loss, arrays, steps)[1]

    with forward_ad.dual_level():
        leaves = problem.leaves()
        gradients = torch.autograd.grad(problem.loss(*map(forward_ad.make_dual, leaves, steps)), leaves)
        of_duals = [forward_ad.unpack_dual(each).tangent for each in gradients]
    for product in (of_duals, jvp(grad(problem.loss, every), arrays, steps)[1], grad(slope, every)(*arrays)):
        problem.assert_loss(total(product, steps), problem.second, 1e-5)
    problem.assert_loss(jvp(slope, arrays, steps)[1], problem.second, 1e-5)


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_mapped_and_narrow_gradients(tensor, rng, name):
    problem = Problem(name, tensor, rng)
    *others, last = problem.arrays
    gradient, stack = grad(partial(problem.loss, *others)), torch.stack([last, 0.9 * last])
    assert_close(host(vmap(gradient)(stack)), [host(gradient(each)) for each in stack])
    narrow = [each.to(torch.complex64 if each.is_complex() else torch.float32) for each in problem.arrays]
    result = problem.function(*narrow[:-1], narrow[-1].requires_grad_())
    assert result.real.dtype == torch.float32
    result += 1  # A rule may have kept it.
    total([result], [tensor(problem.weights)]).backward()
    assert_close(host(narrow[-1].grad), host(gradient(last)), 3e-5)
    assert jvp(problem.function, tuple(narrow), tuple(narrow))[1].dtype == result.dtype


def simulation(covariance, angle, points, seed):
    fields = ht.draw_fields(covariance, seed=seed)
    maps = ht.lens(ht.rotate_alm(fields[:2], angle, 0.5, 0, 3, spin=2), 0.02 * fields[2], 1, 3, spin=2)
    return maps.square().sum() + ht.inverse_at(fields, points, 3).sum() + ht.cross_spectra(fields, 3).sum()


def simulation_inputs(tensor, rng):
    return tensor(random_covariance(rng, 3, 3), requires_grad=True), tensor(rng.normal(), requires_grad=True)


@pytest.mark.versions
def test_a_whole_simulation_compiles_once(tensor, rng):
    torch.compiler.reset()
    compiled = torch.compile(simulation, fullgraph=True, backend="aot_eager")
    for seed, stance in enumerate(["default", "fail_on_recompile"]):
        inputs, points = simulation_inputs(tensor, rng), ht.sort_points(tensor(random_positions(rng, 5)), 3)
        with torch.compiler.set_stance(stance):
            gradients = torch.autograd.grad(compiled(*inputs, points, tensor(seed)), inputs)
        for found, expected in zip(
            gradients, torch.autograd.grad(simulation(*inputs, points, seed), inputs), strict=True
        ):
            assert_close(host(found), host(expected), 1e-6)


def test_a_checkpoint_repeats_a_simulation(tensor, rng):
    inputs, points = simulation_inputs(tensor, rng), tensor(random_positions(rng, 5))
    gradients = torch.autograd.grad(checkpoint(simulation, *inputs, points, 1, use_reentrant=False), inputs)
    assert all(map(torch.equal, gradients, torch.autograd.grad(simulation(*inputs, points, 1), inputs)))


@pytest.mark.gpu
def test_a_cuda_graph_captures_a_whole_simulation(rng):
    gpu_library("torch", lambda module: module.cuda.is_available())
    tensor, graph = partial(torch.tensor, device="cuda"), torch.cuda.CUDAGraph()
    points, seed = ht.sort_points(tensor(random_positions(rng, 5)), 3), tensor(1)
    covariance, angle = (each.detach() for each in simulation_inputs(tensor, rng))

    def gradient():
        leaf = angle.detach().requires_grad_()
        return torch.autograd.grad(simulation(covariance, leaf, points, seed), leaf)[0]

    gradient()
    with torch_capture(graph):
        captured = gradient()
    angle += 1
    seed += 1
    graph.replay()
    assert_close(host(captured), host(gradient()), 1e-6)


def test_fixed_points_give_the_same_bits_in_any_release(tensor, rng):
    alm, positions, rotations = random_alm(rng, 5, axes=(2, 2)), random_positions(rng, 3, 7), normal(rng, (3, 7))
    points = ht.sort_points(tensor(positions), 5, rotations=rotations, spin=2)
    expected = ht.inverse_at(tensor(alm), tensor(positions), 5, rotations=tensor(rotations), spin=2)
    back = ht.inverse_adjoint_at(expected, tensor(positions), 5, rotations=tensor(rotations), spin=2)
    only_sorted, only_angles = points.words.clone(), points.words.clone()
    only_sorted[-6 * 21 :] = only_angles[: -6 * 21] = -1
    for each in (
        pickle.loads(pickle.dumps(points)),
        dataclasses.replace(points, words=only_sorted),
        dataclasses.replace(points, words=only_angles, set_format=1),
    ):
        assert torch.equal(ht.inverse_at(tensor(alm), each, 5, spin=2), expected)
        assert torch.equal(ht.inverse_adjoint_at(expected, each, 5, spin=2), back)
    function = partial(ht.inverse_at, positions=points, lmax=5, spin=2)
    assert torch.autograd.gradcheck(function, tensor(alm, requires_grad=True), check_forward_ad=True, fast_mode=True)


@pytest.mark.parametrize(("fields", "width"), [(20, 0.2), (50, 0.05)])
def test_draws_from_overlapping_kernels_grow_as_the_root_of_their_amplitude(tensor, fields, width):
    """Such a covariance is lifted."""
    z, one = np.linspace(0, 1, fields), tensor(np.float64(1))
    covariance = tensor(np.exp(-((z[:, None] - z) ** 2) / width)[..., None] * [0.0, 1, 3])
    alm, change = jvp(lambda amplitude: ht.draw_fields(amplitude * covariance, seed=1), (one,), (one,))
    assert_close(host(change), host(alm) / 2, 1e-5)
    power = grad(lambda amplitude: ht.draw_fields(amplitude * covariance, seed=1).abs().square().sum())(one)
    assert power.item() == pytest.approx(alm.abs().square().sum().item(), rel=1e-5)


def test_arrays_of_angles_broadcast_with_the_batch(tensor, rng):
    alm, psi, theta = random_alm(rng, 4, axes=(3,)), normal(rng, (2, 1)), normal(rng, 3)
    expected = [[healfft.rotate_alm(alm[j], psi[i, 0], theta[j], 0.1, 4) for j in range(3)] for i in range(2)]
    assert_close(host(ht.rotate_alm(tensor(alm), tensor(psi), tensor(theta), 0.1, 4)), expected)
    assert ht.rotate_alm(tensor(alm), 0, tensor(np.nan), 0, 4).isnan().any()


def test_degrees_with_no_power_have_a_gradient_of_zero(tensor, rng):
    shape = random_covariance(rng, 3, 4, rank=2) * (np.arange(5) > 1)
    amplitude = tensor(4.0, dtype=torch.float64, requires_grad=True)
    alm = ht.draw_fields(amplitude * tensor(shape), seed=1)
    alm.real.sum().backward()
    assert_close(amplitude.grad.item(), alm.real.sum().item() / 8, 1e-9)


def test_misuse_names_its_cause(tensor, rng):
    alm, at, bad = tensor(random_alm(rng, 3)), tensor(random_positions(rng, 5)), tensor(random_covariance(rng, 2, 3))
    points, bad[0, 0, 2] = ht.sort_points(at, 3), -1
    assert ht.draw_fields(bad, seed=1, check=False).isnan().any(0).tolist() == (healfft.alm_labels(3).l == 2).tolist()
    for error, message, call in [
        (ValueError, "semi-definite at l = 2", lambda: ht.draw_fields(bad.clone().requires_grad_(), seed=1)),
        (TypeError, "must be one integer", lambda: ht.draw_fields(bad.abs() * 0, seed=tensor(1.0))),
        (ValueError, r"must be \(\.\.\., fields, 10\)", lambda: ht.cross_spectra(alm, 3)),
        (ValueError, "other has shape", lambda: ht.cross_spectra(alm[None], 3, other=alm[None, None])),
        (ValueError, "one potential to a lens", lambda: ht.lens(alm, alm[None], 1, 3)),
        (ValueError, r"curl has shape \(9,\)", lambda: ht.lens(alm, alm, 1, 3, curl=alm[1:])),
        (TypeError, "psi is complex", lambda: ht.rotate_alm(alm, alm[0], 0, 0, 3)),
        (ValueError, "another dtype", lambda: ht.inverse_at(alm.to(torch.complex64), points, 3)),
        (ValueError, "another tolerance", lambda: ht.inverse_at(alm, points, 3, tolerance=1e-3)),
        (TypeError, "their own rotations", lambda: ht.inverse_at(alm, points, 3, rotations=at[:, 0])),
        (TypeError, "requires grad", lambda: ht.sort_points(at.clone().requires_grad_(), 3)),
        (ValueError, "point 0 has", lambda: ht.sort_points(at + 4, 3)),
        (ValueError, "too few", lambda: ht.inverse_at(alm, dataclasses.replace(points, words=points.words[:4]), 3)),
        (
            ValueError,
            r"points has shape \(2, ",
            lambda: ht.inverse_at(alm, dataclasses.replace(points, words=points.words.expand(2, -1)), 3),
        ),
        (TypeError, "takes healfft.Points", lambda: healfft.inverse_at(alm, points, 3)),
    ]:
        with pytest.raises(error, match=message):
            call()
