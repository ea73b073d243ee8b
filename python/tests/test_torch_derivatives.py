"""Derivatives through each of PyTorch's compilers and tracers, against a dense matrix from healpy."""

import healpy
import numpy as np
import pytest
import torch
from support import assert_close, normal
from torch._dynamo.utils import counters
from torch.autograd import forward_ad
from torch.func import functionalize, grad, hessian, jacfwd, jacrev, jvp, linearize, vjp, vmap
from torch.fx.experimental.proxy_tensor import make_fx

import healfft.torch as ht

pytestmark = [
    pytest.mark.filterwarnings("ignore:Torchinductor does not support code generation for complex"),
    pytest.mark.filterwarnings("ignore:`torch.jit.:DeprecationWarning"),
    pytest.mark.filterwarnings("ignore:Attempted to insert a get_attr Node"),
]

MATRIX = torch.tensor(np.array([healpy.map2alm(pixel, 3, iter=0) for pixel in np.eye(48)]))
STORED_DESCRIPTION = [0, 2, 3, 3, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1]


def between_sines(analysis):
    """Nonlinear on both sides, so that each term of a second derivative counts."""
    return lambda x: torch.view_as_real(analysis(x.sin())).sin().flatten(-2)


ours = between_sines(lambda x: ht.forward(x, 2, 3))
direct = between_sines(lambda x: torch.ops.healfft.transform(x, 0, STORED_DESCRIPTION, 0))
dense = between_sines(lambda x: x.to(MATRIX.dtype) @ MATRIX)


def summed(f):
    return lambda x: f(x).sum()


def dual(f, x, t):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(f(forward_ad.make_dual(x, t))).tangent


def dual_of_gradient(f, x, t):
    return dual(lambda x: torch.autograd.grad(f(x).sum(), x, create_graph=True)[0], x.clone().requires_grad_(), t)


def gradient_of_dual(f, x, t):
    x, t = x.clone().requires_grad_(), t.clone().requires_grad_()
    return torch.stack(torch.autograd.grad(dual(f, x, t).sum(), (x, t)))


TRANSFORMS = {
    "jvp": lambda f, x, t: jvp(f, (x,), (t,))[1],
    "dual": dual,
    "jacfwd": lambda f, x, t: jacfwd(f)(x),
    "grad": lambda f, x, t: grad(summed(f))(x),
    "vjp": lambda f, x, t: vjp(f, x)[1](t[:20])[0],
    "jacrev": lambda f, x, t: jacrev(f)(x),
    "vmap_grad": lambda f, x, t: vmap(grad(summed(f)))(torch.stack([x, t])),
    "hessian": lambda f, x, t: hessian(summed(f))(x),
    "jvp_jvp": lambda f, x, t: jvp(lambda x: jvp(f, (x,), (t,))[1], (x,), (t.cos(),))[1],
    "grad_jvp": lambda f, x, t: grad(lambda x: jvp(f, (x,), (t,))[1].sum())(x),
    "grad_grad": lambda f, x, t: grad(lambda x: grad(summed(f))(x) @ t)(x),
}
DERIVATIVES = TRANSFORMS | {
    "linearize": lambda f, x, t: linearize(f, x)[1](t),
    "dual_of_gradient": dual_of_gradient,
    "gradient_of_dual": gradient_of_dual,
    "vectorized_jacobian": lambda f, x, t: torch.autograd.functional.jacobian(f, x, vectorize=True),
}


class Call(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


TRACERS = {
    "eager": lambda f, x: f,
    "functionalize": lambda f, x: functionalize(f),
    "make_fx": lambda f, x: make_fx(f)(x),
    "jit": lambda f, x: torch.jit.trace(f, x),
    "export": lambda f, x: torch.export.export(Call(f), (x,)).module(),
    "decomposed": lambda f, x: torch.export.export(Call(f), (x,), strict=True).run_decompositions().module(),
}


@pytest.fixture
def draw(rng):
    torch.compiler.reset()
    return lambda: torch.tensor(normal(rng, 48))


def assert_derivative(name, f, x, t):
    assert_close(DERIVATIVES[name](f, x, t).detach(), DERIVATIVES[name](dense, x, t).detach())


@pytest.mark.parametrize("tracer", TRACERS)
def test_derivatives_of_a_traced_function(draw, tracer):
    traced = TRACERS[tracer](ours, draw())
    for name in DERIVATIVES:
        assert_derivative(name, traced, draw(), draw())


@pytest.mark.versions
@pytest.mark.parametrize("name", DERIVATIVES)
def test_derivatives_of_a_stored_op(draw, name):
    assert_derivative(name, direct, draw(), draw())


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.versions] * (name == "hessian")) for name in TRANSFORMS]
)
def test_compiled_derivatives(draw, name):
    derivative, x, t = TRANSFORMS[name], draw(), draw()
    compiled = torch.compile(lambda x, t: derivative(ours, x, t), fullgraph=True, backend="aot_eager")
    assert_close(compiled(x, t), derivative(dense, x, t))


@pytest.mark.parametrize("name", TRANSFORMS)
def test_derivatives_under_make_fx(draw, name):
    derivative, x, t = TRANSFORMS[name], draw(), draw()
    assert_close(make_fx(lambda x, t: derivative(ours, x, t))(draw(), draw())(x, t), derivative(dense, x, t))


def test_jit_traces_forward_mode_and_refuses_reverse_mode(draw):
    derivative, x, t = TRANSFORMS["jvp"], draw(), draw()
    traced = torch.jit.trace(lambda x, t: derivative(ours, x, t), (draw(), draw()))
    assert_close(traced(x, t), derivative(dense, x, t))
    with pytest.raises(RuntimeError, match="healfft cannot"):
        torch.jit.trace(lambda x: grad(summed(ours))(x), x)


def test_a_compiled_tangent_has_a_gradient_and_dynamic_shapes(rng, draw):
    derivative = TRANSFORMS["jvp"]
    compiled = torch.compile(lambda x, t: derivative(direct, x, t), fullgraph=True, backend="aot_eager")
    for batch in (2, 3):
        x, t = (torch.tensor(normal(rng, (batch, 48)), requires_grad=True) for _ in range(2))
        actual = torch.autograd.grad(compiled(x, t).sum(), (x, t))
        assert_close(torch.stack(actual), torch.stack(torch.autograd.grad(derivative(dense, x, t).sum(), (x, t))))


@pytest.mark.parametrize("name", ["dual", "jvp"])
def test_forward_mode_around_a_compiled_function(draw, name):
    compiled, x = torch.compile(ours, backend="aot_eager"), draw()
    assert_close(compiled(x), dense(x))
    assert_derivative(name, compiled, x, draw())


@pytest.mark.filterwarnings("ignore:Dynamo")
def test_compiled_autograd_tells_calls_of_one_shape_apart(draw):
    for iterations in (0, 1):
        matrix = np.array([healpy.map2alm(pixel, 3, iter=iterations) for pixel in np.eye(48)])
        x, cotangent = draw().requires_grad_(), torch.complex(draw()[:10], draw()[:10])
        result = ht.forward(x, 2, 3, iterations=iterations)
        with torch._dynamo.compiled_autograd._enable(torch.compile(backend="eager")):
            result.backward(cotangent)
        assert_close(x.grad, (matrix @ cotangent.numpy().conj()).real)


def test_a_traced_tangent_can_be_exported(draw):
    derivative, x, t = TRANSFORMS["jvp"], draw(), draw()
    traced = make_fx(lambda x, t: derivative(ours, x, t))(draw(), draw())
    assert_close(torch.export.export(traced, (draw(), draw())).module()(x, t), derivative(dense, x, t))


@pytest.fixture
def empty_caches(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    counters.clear()


@pytest.mark.versions
def test_inductor_gives_tangents_and_keys_its_cache_by_our_revision(draw, empty_caches, monkeypatch):
    def tangent(x, t):
        return jvp(lambda x: ht.forward(x, 2, 3), (x,), (t,))[1]

    def hits_after_compiling(function):
        torch.compiler.reset()
        x, t = draw(), draw()
        assert_close(torch.compile(function, fullgraph=True)(x, t), t.to(MATRIX.dtype) @ MATRIX)
        return counters["aot_autograd"]["autograd_cache_hit"]

    def value(_, t):
        return ht.forward(t, 2, 3)

    assert [hits_after_compiling(function) for function in (tangent, value, value)] == [0, 0, 1]
    monkeypatch.setattr("healfft.torch._internals._REVISION", "another")
    assert hits_after_compiling(value) == 1


@pytest.mark.versions
@pytest.mark.parametrize("compiled_before", [False, True])
def test_inductor_loses_no_tangent_from_outside(draw, compiled_before):
    compiled, x, t = torch.compile(lambda x: ht.forward(x, 2, 3)), draw(), draw()
    if compiled_before:
        assert_close(compiled(x), x.to(MATRIX.dtype) @ MATRIX)
    if torch.__version__ >= "2.16":  # It runs the call eagerly.
        assert_close(dual(compiled, x, t), t.to(MATRIX.dtype) @ MATRIX)
    else:
        with pytest.raises(RuntimeError, match="healfft cannot be compiled inside a dual level"):
            dual(compiled, x, t)
    with torch.compiler.set_stance("force_eager"):
        assert_close(dual(compiled, x, t), t.to(MATRIX.dtype) @ MATRIX)
