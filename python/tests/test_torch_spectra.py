from functools import partial

import numpy as np
import pytest
import torch
from spectra_cases import LAYOUTS, power_and_gradients, spectra_case
from support import assert_close, gpu_library, normal, random_alm, torch_capture
from test_torch import Recorder, host, tensor  # noqa: F401 (a fixture)

import healfft
import healfft.torch as ht

# ruff: noqa: F811


@pytest.mark.parametrize("name", LAYOUTS)
def test_values_and_derivatives(tensor, rng, name):
    options, (plan, alm, other, fl) = LAYOUTS[name], spectra_case(rng, name)
    x, y, f = (tensor(each, requires_grad=True) for each in (alm, other, fl))
    assert_close(host(ht.alm2cl(x, **options)), plan.alm2cl(alm))
    assert_close(host(ht.alm2cl(x, other=y, **options)), plan.alm2cl(alm, other))
    assert_close(host(ht.almxfl(x, f, **options)), plan.almxfl(alm, fl))
    assert_close(host(ht.almxfl(x, f.real, **options)), plan.almxfl(alm, fl.real))
    assert np.array_equal([*map(host, ht.alm_labels(device=x.device, **options))], healfft.alm_labels(**options))

    def chain(x, y, f):
        return ht.alm2cl(ht.almxfl(x, f, **options), other=y, **options)

    with Recorder() as recorder:
        gradients = torch.autograd.grad(chain(x, y, f).sum(), (x, y, f))
    assert not recorder.ops & {torch.ops.aten.lift_fresh, torch.ops.aten._local_scalar_dense}
    assert all(each.isfinite().all() for each in gradients)
    inputs = [tensor(np.nan_to_num(each), requires_grad=True) for each in (alm, other, fl)]
    assert torch.autograd.gradcheck(chain, inputs, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(chain, inputs, fast_mode=True)


def test_leading_axes_broadcast_and_map(tensor, rng):
    plan, alm, bank = healfft.Plan(1, 4, device="cpu"), random_alm(rng, 4, axes=(2,)), normal(rng, (3, 5))
    x, filtered = tensor(alm), np.array([plan.almxfl(alm, fl) for fl in bank])
    assert_close(host(ht.almxfl(x, torch.tensor(bank)[:, None], 4)), filtered)
    assert_close(host(torch.vmap(lambda fl: ht.almxfl(x, fl, 4), 1)(tensor(bank.T))), filtered)
    assert_close(host(torch.vmap(partial(ht.alm2cl, lmax=4), 1)(x.T)), plan.alm2cl(alm))
    assert_close(host(ht.alm2cl(x[:, None], 4, other=x)), [[plan.alm2cl(a, b) for b in alm] for a in alm])
    assert ht.alm2cl(x[:0], 4).shape == (0, 5)


def test_precision_is_that_of_alm(tensor, rng):
    plan, alm, fl = healfft.Plan(1, 4, device="cpu"), random_alm(rng, 4), normal(rng, 5)
    narrow = tensor(alm.real).bfloat16()
    filtered, cl = ht.almxfl(tensor(alm.conj()).cfloat().conj(), tensor(fl), 4), ht.alm2cl(narrow, 4, other=tensor(alm))
    assert (filtered.dtype, cl.dtype) == (torch.complex64, torch.float32)
    assert_close(host(filtered), plan.almxfl(alm, fl), 1e-6)
    assert_close(host(cl), plan.alm2cl(host(narrow.double()), alm), 1e-6)


class Power(torch.nn.Module):
    def forward(self, alm, fl):
        return ht.alm2cl(ht.almxfl(alm, fl, 4), 4).sum()


def check_power(power, tensor, rng, batch):
    alm, fl = random_alm(rng, 4, axes=(batch,)), normal(rng, 5)
    inputs = tensor(alm, requires_grad=True), tensor(fl, requires_grad=True)
    value = power(*inputs)
    expected = power_and_gradients(healfft.Plan(1, 4, device="cpu"), alm, fl, 1)
    for actual, wanted in zip((value, *torch.autograd.grad(value, inputs)), expected, strict=True):
        assert_close(host(actual), wanted)


def test_compiles_as_one_graph(tensor, rng):
    torch.compiler.reset()
    check_power(torch.compile(Power(), fullgraph=True, backend="aot_eager"), tensor, rng, 2)
    with pytest.raises(Exception, match="mmax = 4"):
        torch.compile(lambda: ht.alm_labels(3, 4), fullgraph=True, backend="eager")()


def test_an_exported_program_takes_any_batch(tensor, rng):
    example, shapes = (tensor(np.ones((2, 15), complex)), tensor(np.ones(5))), ({0: torch.export.Dim("batch")}, None)
    check_power(torch.export.export(Power(), example, dynamic_shapes=shapes).module(), tensor, rng, 3)


@pytest.mark.gpu
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_cuda_graph_gives_the_same_bits(rng, name):
    gpu_library("torch", lambda module: module.cuda.is_available())
    options, (_, alm, _, fl) = LAYOUTS[name], spectra_case(rng, name)
    inputs, graph = [torch.tensor(each, device="cuda") for each in (alm, fl)], torch.cuda.CUDAGraph()

    def gradients():
        leaves = [each.detach().requires_grad_() for each in inputs]
        return torch.autograd.grad(ht.alm2cl(ht.almxfl(*leaves, **options), **options).sum(), leaves)

    expected = gradients()
    with torch_capture(graph):
        captured = gradients()
    graph.replay()
    assert all(map(torch.equal, captured, expected))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, r"alm has shape \(10,\).*\(\.\.\., 2, 10\)", partial(ht.alm2cl, torch.ones(10), 3, spin=1)),
        (ValueError, "other has the leading", partial(ht.alm2cl, torch.ones(2, 10), 3, other=torch.ones(3, 10))),
        (ValueError, r"fl has shape \(\)", partial(ht.almxfl, torch.ones(10), torch.ones(()), 3)),
        (TypeError, "fl is a ndarray, not a tensor", partial(ht.almxfl, torch.ones(10), np.ones(4), 3)),
        (TypeError, "alm is complex", partial(ht.alm2cl, 1j * torch.ones(16), 3, alm_layout="real_packed")),
    ],
)
def test_bad_input_names_its_cause(error, message, call):
    with pytest.raises(error, match=message):
        call()
