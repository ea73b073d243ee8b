import inspect
import pickle
from functools import partial

import healpy
import numpy as np
import pytest
import torch
from support import (
    HOLES,
    OPERATORS,
    SCATTERED,
    TRANSFORMS,
    assert_close,
    case,
    gpu_library,
    normal,
    random_alm,
    torch_capture,
)
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils._python_dispatch import TorchDispatchMode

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


@pytest.mark.versions
def test_function_transforms(tensor, rng):
    function = partial(ht.inverse, nside=2, lmax=3, alm_layout="real_packed")
    matrix, x = healfft.inverse(np.eye(16), 2, 3, alm_layout="real_packed").T, normal(rng, (16, 3))
    assert_close(host(torch.vmap(function, 1, 1)(tensor(x))), matrix @ x)
    assert_close(host(torch.func.jacrev(function)(tensor(x[:, 0]))), matrix)
    assert_close(host(torch.func.jacfwd(function)(tensor(x[:, 0]))), matrix)
    gradients = torch.vmap(torch.func.grad(lambda x: function(x).square().sum()), 1, 1)(tensor(x))
    assert_close(host(gradients), 2 * matrix.T @ matrix @ x)


@pytest.mark.parametrize("layout", ["m_major", pytest.param("l_major", marks=pytest.mark.versions)])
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


def test_a_trace_that_this_process_may_never_run_pins_no_plan(rng):
    maps, before = torch.tensor(normal(rng, (2, 300))), healfft.cache_info().pinned
    for lmax, trace in enumerate(
        [
            lambda module: torch.export.export(module, (maps,)),
            lambda module: torch.export.export(module, (maps,), strict=True),
            lambda module: make_fx(module, tracing_mode="fake")(maps),
        ]
    ):
        trace(module := ht.SHT(5, lmax))
        module(maps)
    assert healfft.cache_info().pinned == before


def test_a_bad_call_is_refused_before_it_plans():
    coarse, before = healfft.Grid.equiangular("CC", 8, 16), healfft.cache_info()
    for message, shape, function in [
        (r"has shape \(12,\)", 12, lambda x: ht.forward(x, 4096)),
        (r"has shape \(12,\)", 12, lambda x: ht.rotate_alm(x, 1, 2, 3, 9000)),
        (r"has shape \(12,\)", 12, lambda x: ht.inverse_at(x, torch.ones(3, 2), 9000)),
        ("too coarse", (8, 16), lambda x: ht.forward(x, coarse, 7)),
        ("too coarse", 36, lambda x: ht.forward_adjoint(x, coarse, 7)),
        ("diverge", 12, lambda x: ht.forward(x, 1, 5, iterations=1)),
    ]:
        for x in torch.ones(shape), torch.ones(shape, requires_grad=True), torch.ones(shape, device="meta"):
            with pytest.raises(ValueError, match=message):
                function(x)
    assert healfft.cache_info() == before


@pytest.mark.versions
def test_a_coarse_grid_refuses_a_traced_analysis_but_not_the_gradient_of_a_synthesis(tensor, rng):
    grid, maps = healfft.Grid.equiangular("CC", 4, 7), normal(rng, (4, 7))
    torch.compiler.reset()
    with pytest.raises(ValueError, match="too coarse"):
        torch.compile(GridLoss(grid), backend="eager")(tensor(maps))
    with pytest.raises(ValueError, match="too coarse"):
        torch.export.export(GridLoss(grid), (tensor(maps),))
    options, alm = {"lmax": 3, "alm_layout": "real_packed"}, tensor(normal(rng, 16), requires_grad=True)
    ht.inverse(alm, grid, **options).backward(tensor(maps))
    assert_close(host(alm.grad), np.tensordot(healfft.inverse(np.eye(16), grid, **options), maps))
    approximate = healfft.forward(maps, grid, 3, unchecked_analysis=True)
    assert_close(host(ht.forward(tensor(maps, requires_grad=True), grid, 3, unchecked_analysis=True)), approximate)


@pytest.mark.parametrize("requires_grad", [False, True])
def test_an_option_that_changes_in_place_is_read_anew(rng, requires_grad):
    maps, spin, iterations = normal(rng, (2, 48)), torch.tensor(1), torch.tensor(0)
    module = ht.SHT(2, 3, spin=spin, iterations=iterations)
    for count in range(2):
        result = ht.forward(torch.tensor(maps, requires_grad=requires_grad), 2, 3, spin=spin, iterations=iterations)
        assert_close(host(result), healfft.forward(maps, 2, 3, spin=1 + count, iterations=count))
        spin += 1
        iterations += 1
    assert_close(host(module(torch.tensor(maps))), healfft.forward(maps, 2, 3, spin=1))


def test_the_functions_can_be_pickled_and_show_their_arguments(rng):
    maps = normal(rng, 48)
    for function, x in (ht.forward, torch.tensor(maps)), (healfft.forward, maps):
        assert_close(pickle.loads(pickle.dumps(function))(x, 2), healpy.map2alm(maps, iter=0))
        assert list(inspect.signature(function).parameters) == ["x", "nside", "lmax", "mmax", "iterations", "options"]


def subset_loss(x, rings, orders):
    return torch.view_as_real(ht.forward(x, 4, 5, rings=rings, orders=orders)).square().sum()


@pytest.mark.parametrize("form", ["range", "list", "tuple", "numpy", "tensor"])
def test_compiled_code_follows_its_subsets(tensor, rng, form):
    convert = {"range": lambda r: r, "list": list, "tuple": tuple, "numpy": np.array, "tensor": torch.tensor}[form]
    torch.compiler.reset()
    compiled = torch.compile(subset_loss, fullgraph=form not in ("numpy", "tensor"), backend="aot_eager")
    # The maps have one shape, and the lists one length, so only the values in the lists tell the calls apart.
    for rings, orders in [(range(4, 7), range(2)), (range(5, 10, 2), range(1, 3)), (range(6, 9), range(2, 6, 3))]:
        x = tensor(normal(rng, 48), requires_grad=True)
        matrix = healfft.forward(np.eye(48), 4, 5, rings=rings, orders=orders)
        (gradient,) = torch.autograd.grad(compiled(x, convert(rings), convert(orders)), x)
        assert_close(host(gradient), 2 * (matrix @ (host(x) @ matrix).conj()).real)


@pytest.mark.parametrize(("strict", "form"), [(False, np.array), (False, list), (True, list)])
def test_an_exported_program_stores_its_subsets(tensor, rng, tmp_path, strict, form):
    rings, orders = form([4, 5, 9]), form([1, 3])

    class Loss(torch.nn.Module):
        def forward(self, x):
            return subset_loss(x, rings, orders)

    torch.export.save(torch.export.export(Loss(), (tensor(np.zeros(48)),), strict=strict), tmp_path / "loss.pt2")
    x = tensor(normal(rng, 48), requires_grad=True)
    matrix = healfft.forward(np.eye(48), 4, 5, rings=rings, orders=orders)
    (gradient,) = torch.autograd.grad(torch.export.load(tmp_path / "loss.pt2").module()(x), x)
    assert_close(host(gradient), 2 * (matrix @ (host(x) @ matrix).conj()).real)


def test_compiled_code_follows_its_ring_weights(tensor, rng):
    torch.compiler.reset()
    compiled = torch.compile(lambda x, w: ht.forward(x, 1, ring_weights=w), fullgraph=True, backend="aot_eager")
    for maps, weights in zip(normal(rng, (2, 12)), rng.random((2, 2)).tolist(), strict=True):
        assert_close(host(compiled(tensor(maps), weights)), healfft.forward(maps, 1, ring_weights=weights))


class GridLoss(torch.nn.Module):
    def __init__(self, grid):
        super().__init__()
        self.grid = grid

    def forward(self, x):
        return torch.view_as_real(ht.forward(x, self.grid, 3)).square().sum()


def check_grid_gradient(loss, grid, x):
    matrix = healfft.forward(np.eye(grid.npix), grid.flattened(), 3)
    expected = 2 * (matrix @ (host(x).ravel() @ matrix).conj()).real
    assert_close(host(torch.autograd.grad(loss(x), x)[0]), expected.reshape(grid.shape))


def test_compiled_code_follows_its_grid(tensor, rng):
    torch.compiler.reset()
    as_argument = torch.compile(lambda x, grid: GridLoss(grid).forward(x), fullgraph=True, backend="aot_eager")
    # The maps have one shape, so only the grids tell the calls apart.
    listed = [healfft.Grid(rng.uniform(0, 3, 5), 8, weights=rng.random(5)) for _ in range(2)]
    for grid in (healfft.Grid.gauss_legendre(5, 8), healfft.Grid.equiangular("CC", 5, 8), *listed):
        x = tensor(normal(rng, (5, 8)), requires_grad=True)
        check_grid_gradient(partial(as_argument, grid=grid), grid, x)
        check_grid_gradient(torch.compile(GridLoss(grid), fullgraph=True, backend="aot_eager"), grid, x)


@pytest.mark.versions
def test_compiled_code_makes_a_grid(tensor, rng):
    def loss(x):
        return torch.view_as_real(ht.forward(x, healfft.Grid.gauss_legendre(*x.shape), 3)).square().sum()

    torch.compiler.reset()
    compiled = torch.compile(loss, backend="aot_eager")
    for shape in [(5, 8), (6, 7)]:
        x = tensor(normal(rng, shape), requires_grad=True)
        check_grid_gradient(compiled, healfft.Grid.gauss_legendre(*shape), x)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("grid", [SCATTERED, healfft.Grid.equiangular("MW", 4, 7)], ids=["listed", "named"])
def test_an_exported_program_stores_its_grid(tensor, rng, tmp_path, grid, strict):
    program = torch.export.export(GridLoss(grid), (tensor(np.zeros(grid.shape)),), strict=strict)
    torch.export.save(program, tmp_path / "loss.pt2")
    x = tensor(normal(rng, grid.shape), requires_grad=True)
    check_grid_gradient(torch.export.load(tmp_path / "loss.pt2").module(), grid, x)


def test_holes_are_not_read_and_have_no_gradient(tensor, rng):
    maps = normal(rng, (SCATTERED.npix, 2))
    maps[HOLES] = np.nan
    for gradient in host(torch.vmap(torch.func.grad(GridLoss(SCATTERED)), 1)(tensor(maps))):
        assert np.isfinite(gradient).all()
        assert np.flatnonzero(gradient == 0).tolist() == HOLES


def test_a_grid_takes_tensors(tensor):
    theta, nphi = tensor([0.5, 2.0], dtype=torch.bfloat16), tensor([3, 4], dtype=torch.int16)
    assert healfft.Grid(theta, nphi, tensor(0.25)) == healfft.Grid([0.5, 2.0], [3, 4], 0.25)
    with pytest.raises(ValueError, match="weights requires grad"):
        healfft.Grid(theta, nphi, weights=tensor([1.0, 2.0], requires_grad=True))


def test_the_op_refuses_a_later_description(tensor):
    with pytest.raises(ValueError, match="key 999, an option that needs a later version"):
        torch.ops.healfft.transform(tensor(np.ones(48)), 0, [-2, 1, 1, 2, 999, 1, 1], 0)


@pytest.mark.filterwarnings("ignore:Torchinductor does not support code generation for complex")
def test_compiles_with_inductor(tensor, rng):
    alm = normal(rng, (2, 10), True)
    x, function = tensor(alm), torch.compile(lambda x: ht.inverse(x, 2, 3), fullgraph=True)
    assert_close(host(function(x)), healfft.inverse(alm, 2, 3))


@pytest.mark.versions
def test_tracers_and_meta_tensors_see_the_op(tensor, rng):
    maps = normal(rng, 48)
    traced = make_fx(lambda x: ht.forward(x, 2))(tensor(np.zeros(48)))
    assert_close(host(traced(tensor(maps))), healfft.forward(maps, 2))
    assert ht.forward(torch.empty(5, 48, device="meta"), 2).shape == (5, 21)


def test_plans_take_tensors(tensor, rng):
    plan, alm = healfft.Plan(2, 3), normal(rng, (10, 2), True)
    result = plan.inverse(tensor(alm).T.conj(), l_factors=tensor([1, 2, 3, 4, 5]))
    assert_close(host(result), plan.inverse(alm.T.conj(), l_factors=[1, 2, 3, 4]))
    assert_close(plan.inverse(torch.tensor(alm.T)).numpy(), plan.inverse(alm.T))
    assert ht.forward(tensor(np.ones(48, "f4")), 2).dtype == torch.complex64
    with pytest.raises(ValueError, match=r"healfft\.torch"):
        plan.inverse(tensor(alm.T, requires_grad=True))
    with pytest.raises(ValueError, match=r"\(\.\.\., 48\)"):
        ht.forward(tensor(np.ones(47)), 2)


@pytest.mark.parametrize(("lmax", "mmax"), [(0, 0), (4, 0), (5, 2), (5, 4), (5, 5)])
def test_l_major_gradients_match_a_dense_matrix(tensor, rng, lmax, mmax):
    order = [healpy.Alm.getidx(lmax, l, m) for l in range(lmax + 1) for m in range(min(l, mmax) + 1)]
    matrix = np.array([healpy.map2alm(pixel, lmax, mmax, iter=0)[order] for pixel in np.eye(48)])
    x, cotangent = tensor(normal(rng, 48), requires_grad=True), normal(rng, len(order), True)
    ht.forward(x, 2, lmax, mmax, alm_layout="l_major").backward(tensor(cotangent))
    assert_close(host(x.grad), (matrix @ cotangent.conj()).real)


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.ops = set()

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        self.ops.add(op.overloadpacket)
        return op(*args, **(kwargs or {}))


@pytest.mark.parametrize("name", TRANSFORMS)
def test_the_backward_pass_takes_no_data_from_the_host(rng, name):
    arguments, x, cotangent = case(rng, name, "forward")
    result, cotangent = ht.forward(torch.tensor(x, requires_grad=True), **arguments), torch.tensor(cotangent)
    with Recorder() as recorder:
        result.backward(cotangent)
    assert torch.ops.healfft.apply in recorder.ops
    assert not recorder.ops & {torch.ops.aten.lift_fresh, torch.ops.aten._local_scalar_dense}


@pytest.mark.gpu
@pytest.mark.parametrize("operator", ["forward", "inverse"])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_cuda_graph_captures_the_backward_pass(rng, name, operator):
    gpu_library("torch", lambda module: module.cuda.is_available())
    arguments, x, result = case(rng, name, operator)
    x, cotangent = torch.tensor(x), torch.tensor(normal(rng, result.shape, np.iscomplexobj(result)))

    def gradient(x, cotangent):
        # A new leaf, so that no node of autograd belongs to a stream outside the capture.
        x = x.detach().requires_grad_()
        return torch.autograd.grad(getattr(ht, operator)(x, **arguments), x, cotangent)[0]

    inputs, graph = [torch.zeros_like(each, device="cuda") for each in (x, cotangent)], torch.cuda.CUDAGraph()
    gradient(*inputs)
    with torch_capture(graph):
        captured = gradient(*inputs)
    inputs[1].copy_(cotangent)
    graph.replay()
    assert_close(host(captured), host(gradient(x, cotangent)))


@pytest.mark.filterwarnings("ignore:ComplexHalf support is experimental")
@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("dtype", [torch.complex32, torch.float16, torch.bfloat16, torch.float8_e4m3fn], ids=str)
def test_narrow_types_give_single_precision(tensor, rng, dtype, requires_grad):
    alm = random_alm(rng, 3)
    x = tensor(alm if dtype.is_complex else alm.real).to(dtype).requires_grad_(requires_grad)
    result = ht.inverse(x, 2, 3)
    assert result.dtype == torch.float32
    rounded = x.to(torch.complex128 if dtype.is_complex else torch.float64)
    assert_close(host(result), healpy.alm2map(host(rounded).astype(complex), 2), 1e-6)


@pytest.mark.filterwarnings("ignore:.*MaskedTensor")
def test_masked_values_are_refused(tensor, rng):
    maps, keep = normal(rng, 48), np.ones(48, bool)
    result = ht.forward(torch.masked.masked_tensor(tensor(maps), tensor(keep)), 2)
    assert_close(host(result), healpy.map2alm(maps, iter=0))
    keep[5] = False
    for requires_grad in (False, True):
        with pytest.raises(TypeError, match="has masked values"):
            ht.forward(torch.masked.masked_tensor(tensor(maps), tensor(keep), requires_grad), 2)


@pytest.mark.filterwarnings("ignore:.*(beta state|prototype stage)")
def test_tensors_that_are_not_dense_are_refused(rng):
    x = torch.tensor(normal(rng, (2, 48)))
    nested = [torch.nested.nested_tensor([x, x[:1]], layout=layout) for layout in (torch.strided, torch.jagged)]
    for other in (x.to_sparse(), x.to_sparse_csr(), x.to_sparse().requires_grad_(), *nested):
        with pytest.raises(TypeError, match="only dense tensors"):
            ht.forward(other, 2)


def test_a_sparse_gradient_passes_through(rng):
    x, index = torch.tensor(normal(rng, 10, True), requires_grad=True), torch.tensor([3, 7, 3])
    sparse, dense = (
        torch.autograd.grad(ht.inverse(x, 2, 3).gather(0, index, sparse_grad=flag).sum(), x)[0]
        for flag in (True, False)
    )
    assert_close(host(sparse), host(dense))


@pytest.mark.parametrize("requires_grad", [False, True])
def test_lazy_views_and_subclasses(tensor, rng, requires_grad):
    class Tagged(torch.Tensor):
        pass

    alm = random_alm(rng, 3)
    expected = healpy.alm2map(alm, 2)
    plain, conjugate, negative = (tensor(each, requires_grad=requires_grad) for each in (alm, alm.conj(), -alm))
    for x in (conjugate.conj(), negative._neg_view(), plain.as_subclass(Tagged), torch.nn.Parameter(plain)):
        assert_close(host(ht.inverse(x, 2, 3)), expected)
    pair = ht.inverse(TwoTensor(plain, negative), 2, 3)
    assert_close([host(pair.a), host(pair.b)], [expected, -expected])


def test_a_traced_option_is_refused_by_name(tensor):
    class Laplacian(torch.nn.Module):
        def forward(self, radius):
            return ht.laplacian(alm, 1, radius=radius).real.sum()

    def dual(radius):
        with torch.autograd.forward_ad.dual_level():
            return function(torch.autograd.forward_ad.make_dual(radius, radius))

    function, alm, maps, two = Laplacian(), tensor(np.ones(3, complex)), tensor(np.ones(12)), tensor(2.0)
    calls = [
        ("radius", lambda: function(two.clone().requires_grad_())),
        ("radius", lambda: torch.func.grad(function)(two)),
        ("radius", lambda: torch.func.jvp(function, (two,), (two,))),
        ("radius", lambda: dual(two)),
        ("radius", lambda: torch.vmap(function)(two[None])),
        ("radius", lambda: torch.export.export(function, (two,))),
        ("ring_weights", lambda: ht.forward(maps, 1, ring_weights=tensor([0.0, 0.0], requires_grad=True))),
        ("lmax", lambda: torch.vmap(lambda lmax: ht.alm2cl(alm, lmax))(tensor([1]))),
        ("iterations", lambda: torch.vmap(lambda count: ht.forward(maps, 1, iterations=count))(tensor([1]))),
    ]
    for name, call in calls:
        with pytest.raises(TypeError, match=f"^{name} is a constant .* plain number"):
            call()
    torch.compiler.reset()
    with pytest.raises(RuntimeError, match=r"radius is a constant .* must be a plain number"):
        torch.compile(function, fullgraph=True, backend="eager")(two)
    # A tensor that has a value is as good as a number.
    compiled = torch.compile(function, backend="eager")
    assert [compiled(two), compiled(2 * two), function(two)] == [function(2.0), function(4.0), function(2.0)]
