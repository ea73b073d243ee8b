from functools import partial

import numpy as np
import pytest
import torch
from support import OPERATORS, TRANSFORMS, assert_close, case, gpu_library, normal
from torch.fx.experimental.proxy_tensor import make_fx

import healfft
import healfft.torch as ht


@pytest.fixture
def tensor(device):
    if device == "cuda":
        gpu_library("torch", lambda module: module.cuda.is_available())
    return partial(torch.tensor, device=device)


def host(x):
    return x.numpy(force=True)


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("name", TRANSFORMS)
def test_values_and_gradients(tensor, rng, name, operator):
    arguments, x, expected = case(rng, name, operator)
    function, x = partial(getattr(ht, operator), **arguments), tensor(x, requires_grad=True)
    assert function(x).device == x.device
    assert_close(host(function(x)), expected)
    assert_close(host(function(x.detach())), expected)
    assert torch.autograd.gradcheck(function, x, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(lambda x: function(x) ** 2, x, fast_mode=True)


def test_real_input_gets_a_real_gradient(tensor, rng):
    assert torch.autograd.gradcheck(lambda x: ht.inverse(x, 2, 3), tensor(normal(rng, 10), requires_grad=True))


def test_function_transforms(tensor, rng):
    function = partial(ht.inverse, nside=2, lmax=3, alm_layout="real_packed")
    matrix, x = healfft.inverse(np.eye(16), 2, 3, alm_layout="real_packed").T, normal(rng, (16, 3))
    assert_close(host(torch.vmap(function, 1, 1)(tensor(x))), matrix @ x)
    assert_close(host(torch.func.jacrev(function)(tensor(x[:, 0]))), matrix)
    assert_close(host(torch.func.jacfwd(function)(tensor(x[:, 0]))), matrix)
    gradients = torch.vmap(torch.func.grad(lambda x: function(x).square().sum()), 1, 1)(tensor(x))
    assert_close(host(gradients), 2 * matrix.T @ matrix @ x)


@pytest.mark.parametrize("layout", ["m_major", "l_major"])
def test_compiles_as_one_graph_and_keeps_its_plan(tensor, rng, layout):
    def loss(x):
        return ht.inverse(ht.forward(x, 3, 6, iterations=1, alm_layout=layout), 3, 6, alm_layout=layout).square().sum()

    torch.compiler.reset()
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    for batch in (2, 3):
        x = tensor(normal(rng, (batch, 108)), requires_grad=True)
        assert_close(*(host(torch.autograd.grad(function(x), x)[0]) for function in (compiled, loss)))
    plan = healfft.get_plan(3, 6, alm_layout=layout)
    healfft.clear_cache()
    assert healfft.get_plan(3, 6, alm_layout=layout) is plan


@pytest.mark.filterwarnings("ignore:Torchinductor does not support code generation for complex")
def test_compiles_with_inductor(tensor, rng):
    alm = normal(rng, (2, 10), True)
    x, function = tensor(alm), torch.compile(lambda x: ht.inverse(x, 2, 3), fullgraph=True)
    assert_close(host(function(x)), healfft.inverse(alm, 2, 3))


def test_tracers_and_meta_tensors_see_the_op(tensor, rng):
    maps = normal(rng, 48)
    traced = make_fx(lambda x: ht.forward(x, 2))(tensor(np.zeros(48)))
    assert_close(host(traced(tensor(maps))), healfft.forward(maps, 2))
    assert ht.forward(torch.empty(5, 48, device="meta"), 2).shape == (5, 21)


def test_plans_take_tensors(tensor, rng):
    plan, alm = healfft.Plan(2, 3), normal(rng, (10, 2), True)
    result = plan.inverse(tensor(alm).T.conj(), l_factors=[1, 2, 3, 4])
    assert_close(host(result), plan.inverse(alm.T.conj(), l_factors=[1, 2, 3, 4]))
    assert_close(plan.inverse(torch.tensor(alm.T)).numpy(), plan.inverse(alm.T))
    assert ht.forward(tensor(np.ones(48, "f4")), 2).dtype == torch.complex64
    with pytest.raises(ValueError, match=r"healfft\.torch"):
        plan.inverse(tensor(alm.T, requires_grad=True))
    with pytest.raises(ValueError, match=r"\(\.\.\., 48\)"):
        ht.forward(tensor(np.ones(47)), 2)
