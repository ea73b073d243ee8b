"""Against whichever torch-harmonics is installed. ./dev test runs it with one version of each rule of truncation."""

import copy
import inspect
import io
import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import assert_close
from test_torch import host, tensor  # noqa: F401 (a fixture)

import healfft
import healfft.torch_harmonics as ours
from healfft.torch_harmonics._installed import VERSION

# ruff: noqa: F811

th = pytest.importorskip("torch_harmonics")
pytestmark = pytest.mark.filterwarnings("ignore:Default SHT truncation")

NAMES = ["RealSHT", "InverseRealSHT", "RealVectorSHT", "InverseRealVectorSHT"]
ORIGINALS = {name: getattr(th, name) for name in NAMES}  # in a dictionary, since install() replaces globals
GRIDS = ["equiangular", "legendre-gauss", "lobatto"] + ["equiangular-trapezoidal"] * (VERSION >= (0, 9, 3))
BREAKS_GRAPHS = VERSION >= (0, 8)  # by itself, in most of these versions
# nlat, nlon, lmax and mmax
SIZES = {
    "defaults": (9, 16, None, None),
    "odd": (8, 13, None, None),
    "more_orders_than_degrees": (12, 24, 12, 13),  # as in ACE
    "nyquist": (12, 12, 12, 7),
    "few_orders": (10, 20, 9, 4),
    "more_degrees_than_rings": (6, 30, 11, 11),
    "past_nyquist": (10, 8, 9, 9),
    "one_degree": (4, 8, 1, 1),
}


@pytest.fixture(autouse=True)
def nothing_stays_installed():
    yield
    healfft.uninstall()


def input_of(module, device="cpu", batch=(2,), real=torch.float64):
    name = type(module).__name__
    shape = (module.lmax, module.mmax) if "Inverse" in name else (module.nlat, module.nlon)
    dtype = real.to_complex() if "Inverse" in name else real
    generator = torch.Generator().manual_seed(1)
    return torch.randn(*batch, *[2] * ("Vector" in name), *shape, dtype=dtype, generator=generator).to(device)


def assert_same_transform(module, original, x, tolerance=1e-12):
    """The values and a gradient."""
    x = x.requires_grad_()
    result, expected = module(x), original(x)
    assert (result.dtype, result.shape, result.is_contiguous()) == (expected.dtype, expected.shape, True)
    cotangent = torch.randn_like(expected)
    gradients = [torch.autograd.grad(each, x, cotangent)[0] for each in (result, expected)]
    for actual, wanted in [(result, expected), gradients]:
        assert (actual - wanted).norm() <= tolerance * wanted.norm()


def saved(module):
    stream = io.BytesIO()
    torch.save(module, stream)
    return io.BytesIO(stream.getvalue())


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", NAMES)
def test_values_gradients_and_attributes(tensor, device, name, size):
    if size == "past_nyquist" and "Inverse" not in name and VERSION < (0, 9):
        pytest.skip("this version's analysis raises")
    for grid in GRIDS:
        module, original = getattr(ours, name)(*SIZES[size], grid), ORIGINALS[name](*SIZES[size], grid).to(device)
        for attribute in ("nlat", "nlon", "lmax", "mmax", "grid", "norm", "csphase"):
            assert getattr(module, attribute) == getattr(original, attribute)
        assert repr(module) == repr(original)
        assert_same_transform(module, original, input_of(original, device))


@pytest.mark.parametrize("name", NAMES)
def test_norms_and_phases(tensor, device, name):
    for norm, csphase in itertools.product(["ortho", "schmidt", "unnorm", "four-pi"], [True, False]):
        if norm != "schmidt" or "Vector" not in name or VERSION >= (0, 9):
            arguments = *SIZES["nyquist"], "legendre-gauss", norm, csphase
            original = ORIGINALS[name](*arguments).to(device)
            assert_same_transform(getattr(ours, name)(*arguments), original, input_of(original, device, (2, 1)))


def test_schmidts_vectors_have_a_round_trip_in_any_version():
    arguments = 8, 16, 8, 8, "legendre-gauss", "schmidt"
    analysis, synthesis = ours.RealVectorSHT(*arguments), ours.InverseRealVectorSHT(*arguments)
    alm = analysis(input_of(analysis))
    assert_close(analysis(synthesis(alm)), alm, 1e-7)


@pytest.mark.parametrize("name", NAMES)
def test_aces_shapes_in_single_precision(tensor, device, name):
    nlat, batch = (180, (2, 150)) if device == "cuda" else (30, (3,))
    arguments = nlat, 2 * nlat, nlat, nlat + 1, "legendre-gauss"
    original = ORIGINALS[name](*arguments).float().to(device)
    x = input_of(original, device, batch, torch.float32)
    assert_same_transform(getattr(ours, name)(*arguments).float().to(device), original, x, 8e-6)


@pytest.mark.parametrize("name", NAMES)
def test_signatures_tables_and_state(name):
    module, original = getattr(ours, name)(6, 12), ORIGINALS[name](6, 12)
    described = [inspect.signature(type(each)).parameters.values() for each in (module, original)]
    assert [(each.name, each.default) for each in described[0]] == [(each.name, each.default) for each in described[1]]
    assert not module.state_dict() and sum(map(torch.numel, module.buffers())) == 1
    x = input_of(original)
    assert torch.equal(torch.load(saved(module), weights_only=False)(x), module(x))
    ((table_name, table),) = original.float().named_buffers()
    assert torch.equal(getattr(module.float(), table_name), table)
    assert not module.state_dict()


def test_inputs_as_they_come(tensor, device):
    analysis, synthesis = ours.RealSHT(6, 12, 6, 7), ours.InverseRealSHT(6, 12, 6, 7)
    x = torch.randint(9, (12, 6, 3), device=device).permute(2, 1, 0)
    alm = analysis(x.float().contiguous())
    for other in (x, x.half(), x.bfloat16()):
        assert torch.equal(analysis(other), alm)
    assert torch.equal(synthesis(alm.conj()), synthesis(alm.conj().resolve_conj()))
    assert synthesis(analysis(x[:0])).shape == (0, 6, 12)
    assert_close(host(torch.vmap(analysis)(x.float())), host(alm), 1e-6)
    with pytest.raises(ValueError, match=r"shape \(3, 12, 6\), but must end with \(6, 12\)"):
        analysis(x.mT)
    with pytest.raises(ValueError, match="grid = 'healpix' is not one of"):
        ours.RealSHT(6, 12, grid="healpix")


def test_install_puts_subclasses_of_both_under_the_names(tensor, device):
    with healfft.install(all_sizes=True) as installation:
        for name in NAMES:
            module = getattr(th, name)(*SIZES["nyquist"], "lobatto").to(device)
            assert type(module) is getattr(th.sht, name)
            assert isinstance(module, getattr(ours, name)) and isinstance(module, ORIGINALS[name])
            original = ORIGINALS[name](*SIZES["nyquist"], "lobatto").to(device)
            assert_same_transform(copy.deepcopy(module), original, input_of(original, device))
            assert not module._has_table
    served = {"cpu" if device == "cpu" else "cuda:0": 1}
    assert installation.calls == {f"torch_harmonics.sht.{name}": served for name in NAMES}
    assert {name: getattr(th, name) for name in NAMES} == ORIGINALS
    x = input_of(original, device)
    assert torch.equal(module(x), original(x))


def test_a_large_batch_on_a_cpu_goes_to_the_original():
    original = ORIGINALS["RealSHT"](32, 64, 32, 32).float()
    many = input_of(original, batch=(64,), real=torch.float32)
    with healfft.install() as installation:
        module = th.RealSHT(32, 64, 32, 32).float()
        with torch.inference_mode():
            assert torch.equal(module(many), original(many))
        assert_same_transform(module, original, many, 0)
        assert_same_transform(module, original, many[0].detach(), 1e-6)
    assert installation.calls == {"torch_harmonics.sht.RealSHT": {"cpu": 1}}
    assert installation.passed_on == {"torch_harmonics.sht.RealSHT": {"the original is as quick": 2}}


def test_calls_whose_result_would_differ_go_to_the_original():
    def results():
        x, made = input_of(ORIGINALS["RealSHT"](6, 12), real=torch.float32), [th.RealSHT(6, 12) for _ in range(4)]
        made[0].weights[:, 1] *= 3
        made[1].weights = torch.nn.Parameter(2 * made[1].weights)
        yield from (made[0](x), made[1](x), copy.deepcopy(made[0])(x), made[2].bfloat16()(x), made[3](x.int()))
        yield torch.load(saved(made[0]), weights_only=False)(x)
        with torch.autocast("cpu", torch.float16):
            yield torch.view_as_real(made[3](x))
        if VERSION < (0, 9):
            yield th.RealVectorSHT(6, 12, norm="schmidt")(x)

    expected = list(results())
    with healfft.install(all_sizes=True) as installation:
        for result, wanted in zip(results(), expected, strict=True):
            assert result.dtype == wanted.dtype and torch.equal(result, wanted)
    assert not installation.calls


def test_subclasses_and_changed_attributes_act_as_in_the_original():
    def results():
        class Gain(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.gain = 3

        class Mixed(th.RealSHT, Gain):
            pass

        class WithItsOwnTable(th.RealSHT):
            def __init__(self):
                torch.nn.Module.__init__(self)
                self.nlat, self.nlon, self.lmax, self.mmax = 6, 12, 3, 3
                self.register_buffer("weights", 2 * ORIGINALS["RealSHT"](6, 12, 3, 3).weights)

        x, mixed = input_of(ORIGINALS["RealSHT"](6, 12)), Mixed(6, 12)
        yield from (mixed.gain * mixed(x), WithItsOwnTable()(x))
        for name, value in {"norm": "schmidt", "csphase": False, "grid": torch.ones(2).numpy(), "nlat": 6}.items():
            module = th.RealSHT(6, 12)
            setattr(module, name, value)
            yield module(x)

    expected = list(results())
    with healfft.install(all_sizes=True) as installation:
        for result, wanted in zip(results(), expected, strict=True):
            assert_close(result, wanted)
    assert installation.calls == {"torch_harmonics.sht.RealSHT": {"cpu": 2}}


class Doubled(torch.nn.Module):
    def forward(self, table):
        return 2 * table


def averaged(model):
    average = torch.optim.swa_utils.AveragedModel(model)
    model[0].weights *= 2
    average.update_parameters(model)
    return average


def ensemble(model):
    _, buffers = torch.func.stack_module_state([model, copy.deepcopy(model)])
    doubled = {name: 2 * each[1] for name, each in buffers.items()}
    return lambda x: torch.func.functional_call(model, doubled, x, strict=True)


def replaced(model):
    del model[0].weights
    model[0].register_buffer("weights", 2 * th.RealSHT(6, 12).weights)


# Each takes a model around one module. It changes that, or returns another.
CHANGES = {
    "buffers": lambda model: [each.mul_(2) for each in model[0].buffers(recurse=False)],
    "a_parents_buffers": lambda model: [each.data.mul_(2) for each in model.buffers()],
    "named_buffers": lambda model: dict(model[0].named_buffers())["weights"].mul_(2),
    "a_parents_named_buffers": lambda model: dict(model.named_buffers())["0.weights"].numpy().fill(1),
    "get_buffer": lambda model: model.get_buffer("0.weights").mul_(2),
    "register_buffer": lambda model: model[0].register_buffer("weights", 2 * th.RealSHT(6, 12).weights),
    "del": replaced,
    "parametrize": lambda model: torch.nn.utils.parametrize.register_parametrization(model[0], "weights", Doubled()),
    "averaged": averaged,
    "ensemble": ensemble,
    "casts": lambda model: model.half().double(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_the_buffers_acts_as_in_the_original(change):
    def result():
        model = torch.nn.Sequential(th.RealSHT(6, 12))
        changed = CHANGES[change](model)
        values = (changed if change in ("averaged", "ensemble") else model)(x)
        return values, {name: (each.shape, each.dtype) for name, each in model.named_buffers()}

    x = input_of(ORIGINALS["RealSHT"](6, 12))
    expected, buffers = result()
    assert not torch.allclose(expected, ORIGINALS["RealSHT"](6, 12)(x))
    with healfft.install(all_sizes=True):
        values, listed = result()
    assert torch.equal(values, expected) and listed == buffers


def test_moving_saving_and_distributing_make_no_table(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    with healfft.install(all_sizes=True) as installation:
        model = torch.nn.Sequential(torch.nn.Linear(12, 12), th.RealSHT(6, 12), th.InverseRealSHT(6, 12))
        model = copy.deepcopy(model.float().to("cpu", torch.float32).share_memory().train())
        model.load_state_dict(model.state_dict())
        x = torch.ones(6, 12)
        torch.func.functional_call(model, dict(model.named_parameters()), x)
        torch.distributed.init_process_group("gloo", f"file://{tmp_path}/store", rank=0, world_size=1)
        try:
            parallel = torch.nn.parallel.DistributedDataParallel(model)
            parallel(x).sum().backward()
            assert not installation.passed_on and not model[1]._has_table
            assert b"healfft" not in saved(parallel).getvalue()
        finally:
            torch.distributed.destroy_process_group()


def test_tables_are_broadcast_as_in_the_original(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    program = Path(__file__).with_name("table_broadcast_cases.py")
    ranks = [subprocess.Popen([sys.executable, program, rank, tmp_path / "store"]) for rank in "01"]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()


@pytest.mark.parametrize("name", NAMES)
def test_unusual_arguments_act_as_in_the_original(name):
    def outcome(arguments):
        try:
            module = getattr(th, name)(*arguments)
        except Exception as error:
            return repr(error)
        modules = module, copy.deepcopy(module), torch.load(saved(module), weights_only=False)
        try:
            return repr(module), [each(x).tolist() for each in modules]
        except Exception as error:
            return repr(module), repr(error)

    x = input_of(ORIGINALS[name](6, 12, 4, 4))
    cases = [(6, 12.0, 4, 4), (6, 12.0), (6.0, 12, 4, 4), (6, 12, 4.0, 4), (6, 12, 5, 4.0), (6, 12, 4, 4, "healpix")]
    expected = [outcome(arguments) for arguments in cases]
    assert type(expected[0]) is tuple
    with healfft.install(all_sizes=True):
        assert [outcome(arguments) for arguments in cases] == expected


@pytest.mark.parametrize("name", NAMES)
def test_saved_modules_open_with_and_without_install(tensor, device, name):
    original = ORIGINALS[name](*SIZES["more_orders_than_degrees"]).float().to(device)
    x, before = input_of(original, device, real=torch.float32), saved(original)
    with healfft.install(all_sizes=True) as installation:
        for stream in (before, saved(original)):
            module = torch.load(stream, weights_only=False)
            assert_same_transform(module, original, x, 8e-6)
        meanwhile = saved(module)
    assert not installation.passed_on
    for stream in (meanwhile, saved(module)):
        assert b"healfft" not in stream.getvalue()
        opened = torch.load(stream, weights_only=False)
        assert type(opened) is ORIGINALS[name] and not opened.state_dict()
        assert torch.equal(opened(x), original(x))


@pytest.mark.parametrize("all_sizes", [True, False])
def test_a_model_compiles_whole(tensor, device, all_sizes):
    def model():
        return torch.nn.Sequential(*[getattr(th, name)(6, 12, 6, 7, norm="unnorm") for name in NAMES]).to(device)

    x, original = input_of(ORIGINALS["RealSHT"](6, 12), device), model()
    torch.compiler.reset()
    with healfft.install(all_sizes=all_sizes):
        assert_same_transform(
            torch.compile(model(), fullgraph=all_sizes or not BREAKS_GRAPHS, backend="aot_eager"), original, x
        )


def test_a_model_that_reads_the_table_compiles_and_exports():
    class Scaled(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.analysis = th.RealSHT(6, 12)

        def forward(self, x):
            return x * self.analysis.weights.sum()

    x = torch.ones(2)
    expected = Scaled()(x)
    torch.compiler.reset()
    with healfft.install(all_sizes=True):
        for program in torch.compile(Scaled(), backend="eager"), torch.export.export(Scaled(), (x,)).module():
            assert torch.equal(program(x), expected)


@pytest.mark.parametrize("how", ["whole", "in_pieces", "exported", "exported_strictly"])
def test_traced_code_that_lists_the_buffers_gets_the_tables(how):
    class Listing(torch.nn.Sequential):
        def forward(self, x):
            for table in self.buffers():
                if how == "in_pieces":
                    torch._dynamo.graph_break()
                x = x + table.mul_(2).sum()
            return x

    def results():
        model, x = Listing(th.RealSHT(6, 12), th.InverseRealSHT(6, 12)), torch.ones(2)
        torch.compiler.reset()
        if how.startswith("exported"):
            program = torch.export.export(model, (x,), strict=how == "exported_strictly").module()
        else:
            program = torch.compile(model, fullgraph=how == "whole", backend="eager")
        return torch.stack([program(x), program(x)])

    expected = results()
    with healfft.install(all_sizes=True):
        assert torch.equal(results(), expected)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:`torch.jit")
def test_stored_programs_need_no_healfft():
    x = input_of(ORIGINALS["RealSHT"](6, 12))
    expected = ORIGINALS["RealSHT"](6, 12)(x)
    with healfft.install(all_sizes=True):
        programs = [torch.export.export(th.RealSHT(6, 12), (x,)).module()]
        if VERSION < (0, 9):  # Later versions do not work with these themselves.
            programs += [torch.jit.trace(th.RealSHT(6, 12), x), torch.jit.script(th.RealSHT(6, 12))]
    for program in programs:
        assert "healfft." not in program.code
        assert torch.equal(program(x), expected)


@pytest.mark.skipif(VERSION < (0, 8), reason="its model needs more packages")
def test_its_neural_operator_trains_to_the_same_losses(tensor, device):
    from torch_harmonics.examples.models import SphericalFourierNeuralOperator

    def train(state):
        torch.manual_seed(0)
        model = SphericalFourierNeuralOperator((33, 64), scale_factor=2, embed_dim=8, num_layers=3).to(device)
        x = torch.randn(2, 3, 33, 64).to(device)
        if state:
            model.load_state_dict(state)
        optimiser, losses = torch.optim.SGD(model.parameters(), 0.02), []
        for _ in range(5):
            optimiser.zero_grad()
            losses.append((model(x) - x.roll(1, -1)).square().mean())
            losses[-1].backward()
            optimiser.step()
        return host(torch.stack(losses)), model.state_dict()

    # Each goes on from the other's checkpoint. TF32 would round each in its own way.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        first, state = train(None)
        with healfft.install(all_sizes=True) as installation:
            first_here, state_here = train(None)
            second_here, _ = train(state)
        second, _ = train(state_here)
    assert second[-1] < 0.99 * first[-1] < 0.98 * first[0]
    assert [*first_here, *second_here] == pytest.approx([*first, *second], rel=2e-5)
    assert len(installation.calls) == 2 and not installation.passed_on


def test_install_waits_until_the_program_imports_it():
    program = """
import sys, healfft
healfft.install(keep=("healpy", "ducc0", "pymaster", "RealVectorSHT"))
assert "torch" not in sys.modules
from torch_harmonics import RealSHT, RealVectorSHT
import healfft.torch_harmonics as ours
assert issubclass(RealSHT, ours.RealSHT) and not issubclass(RealVectorSHT, ours.RealVectorSHT)
healfft.uninstall()
assert not issubclass(RealSHT, ours.RealSHT)
"""
    subprocess.run([sys.executable, "-c", program], check=True, env=os.environ)
