import copy
import io

import healpy
import numpy as np
import pytest
import torch
from support import SCATTERED, assert_close, normal, random_alm, ring_of_each_pixel
from test_torch import host, tensor  # noqa: F401 (a fixture)

import healfft
import healfft.torch as ht
from healfft import Grid

# ruff: noqa: F811

# Where winds of degree 1 are analysed to rounding, and with how many iterations.
EXACT = {
    "healpix": (4, {"iterations": 20}),
    "nested": (4, {"iterations": 20, "ordering": "nested", "weights": "ring"}),
    "gauss": (Grid.gauss_legendre(5, 9), {}),
    "with_poles": (Grid.equiangular("CC", 6, 10, phi0=0.3), {}),
    "south_first": (Grid.equiangular("F1", 5, 9, offsets=np.arange(36, -1, -9)), {}),
    "octahedral": (Grid.octahedral(6), {}),
}


def angles(pixels, ordering="ring"):
    if not isinstance(pixels, Grid):
        return healpy.pix2ang(pixels, np.arange(12 * pixels**2), nest=ordering == "nested")
    ring = ring_of_each_pixel(pixels)
    phi = pixels.phi0[ring] + 2 * np.pi * (np.arange(pixels.npix) - pixels.offsets[ring]) / pixels.nphi[ring]
    return pixels.theta[ring].reshape(pixels.shape), phi.reshape(pixels.shape)


def without_iterations(options):
    return {name: value for name, value in options.items() if name != "iterations"}


@pytest.mark.parametrize("layout", ["m_major", "l_major", "dense", "real_packed"])
@pytest.mark.parametrize("name", EXACT)
def test_a_solid_body_rotation_and_a_source_pin_the_signs(tensor, rng, name, layout):
    pixels, options = EXACT[name][0], EXACT[name][1] | {"alm_layout": layout}
    theta, phi = angles(pixels, options.get("ordering"))
    up = np.stack([np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)], -1)
    east = np.stack([-np.sin(phi), np.cos(phi), 0 * phi], -1)
    # The wind omega x r has the vorticity 2 omega . r, and the part of `flow` along the sphere the divergence
    # -2 flow . r. The first item is the Earth's rotation, with u = cos(latitude).
    omega, flow = np.array([[0, 0, 1], normal(rng, 3)]), np.array([[0, 0, 0], normal(rng, 3)])
    velocities = [np.cross(turn, up) + straight for turn, straight in zip(omega, flow, strict=True)]
    winds = np.array([[(each * way).sum(-1) for way in (east, np.cross(up, east))] for each in velocities])
    expected = np.array([[-2 * up @ straight, 2 * up @ turn] for turn, straight in zip(omega, flow, strict=True)])
    assert_close(winds[0], [np.sin(theta), 0 * theta])

    alm = ht.VectorSHT(pixels, 4, **options)(tensor(winds))
    assert_close(host(ht.InverseSHT(pixels, 4, **without_iterations(options))(alm)), expected)
    alm = ht.SHT(pixels, 4, **options)(tensor(expected))
    assert_close(host(ht.InverseVectorSHT(pixels, 4, **without_iterations(options))(alm)), winds)


def test_winds_are_the_derivatives_of_two_potentials(tensor, rng):
    potentials, (l, _) = random_alm(rng, 8, axes=(2,)), healpy.Alm.getlm(8)
    (_, chi_south, chi_east), (_, psi_south, psi_east) = (healpy.alm2map_der1(each, 8) for each in potentials)
    winds, laplacians = np.array([chi_east + psi_south, psi_east - chi_south]), -l * (l + 1) * potentials
    assert_close(host(ht.VectorSHT(8, 8, iterations=12)(tensor(winds))), laplacians)
    laplacians[:, 0] = np.nan  # No wind has a mean divergence or vorticity, so these are ignored.
    laplacians.imag[:, :9] = np.nan  # So are the imaginary parts at m = 0.
    assert_close(host(ht.InverseVectorSHT(8, 8)(tensor(laplacians))), winds)


@pytest.mark.parametrize(
    "arguments",
    [
        {"nside": 2, "field": "tqu", "ring_weights": np.array([0.1, 0.2, -0.1, 0]), "threads": 1},
        {"grid": SCATTERED, "lmax": 4, "mmax": 3, "orders": torch.tensor([1, 3])},
        {"nside": Grid.equiangular("MW", 4, 7), "lmax": 3, "field": "complex", "spin": -1},
    ],
)
def test_scalar_modules_take_the_options_of_a_plan(tensor, rng, arguments):
    plan = healfft.Plan(device="cpu", **arguments)
    maps = normal(rng, (2, *plan.forward_in_shape))
    alm = ht.SHT(iterations=2, **arguments)(tensor(maps))
    assert_close(host(alm), plan.forward(maps, iterations=2))
    assert_close(host(ht.InverseSHT(**arguments)(alm)), plan.inverse(host(alm)))


class Model(torch.nn.Module):
    def __init__(self, pixels, **options):
        super().__init__()
        self.analysis = ht.VectorSHT(pixels, 3, iterations=1, **options)
        self.synthesis = ht.InverseVectorSHT(pixels, 3, **options)
        self.scalar = torch.nn.Sequential(ht.SHT(pixels, 2, **options), ht.InverseSHT(pixels, 2, **options))
        self.gains = torch.nn.Parameter(torch.linspace(1, 2, 4))

    def forward(self, winds):
        return self.scalar(self.synthesis(self.analysis(winds) * self.gains[self.analysis.alm_labels().l]))


def test_derivatives(tensor, rng):
    winds = tensor(normal(rng, (2, 2, SCATTERED.npix)), requires_grad=True)
    model = Model(SCATTERED).to(winds.device, winds.dtype)
    assert torch.autograd.gradcheck(model, winds, check_forward_ad=True, fast_mode=True)
    assert_close(host(torch.vmap(model, 2)(winds.movedim(0, 2))), host(model(winds)))


def test_modules_follow_to(tensor, device, rng):
    model, winds = Model(2), normal(rng, (2, 48))
    expected = host(model.double()(torch.tensor(winds)))
    result = model.to(device, torch.float32)(tensor(winds).float())
    assert (result.dtype, result.device.type) == (torch.float32, device)
    assert_close(host(result), expected, 1e-5)
    assert model.to("meta")(torch.empty(5, 2, 48, device="meta")).shape == (5, 2, 48)
    assert model.analysis.alm_labels().l.is_meta

    # Neither of these may spoil what a module holds.
    analysis = model.analysis.bfloat16().to_empty(device=device).double()
    assert {each.device.type for each in analysis.alm_labels()} == {device}
    assert torch.equal(analysis(tensor(winds)), Model(2).analysis(tensor(winds)))
    with torch.autocast(device):
        assert_close(host(analysis(tensor(winds).float())), host(analysis(tensor(winds))), 1e-5)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("kinds", [(ht.SHT, ht.InverseSHT), (ht.VectorSHT, ht.InverseVectorSHT)], ids=["maps", "winds"])
def test_a_model_runs_and_trains_in_a_narrow_type(tensor, device, rng, kinds, dtype):
    torch.manual_seed(0)
    analysis, synthesis = (kind(2, 3, alm_layout="real_packed") for kind in kinds)
    layers = [*[kind(2, 3) for kind in kinds], torch.nn.Linear(48, 48), analysis, torch.nn.Linear(16, 16), synthesis]
    model, maps = torch.nn.Sequential(*layers).to(device), tensor(normal(rng, (3, 2, 48))).float()
    expected, result = model(maps), model.to(dtype)(maps.to(dtype))
    assert result.dtype == dtype
    assert_close(host(result.float()), host(expected), 4 * torch.finfo(dtype).eps)
    result.sum().backward()
    assert layers[2].weight.grad.dtype == dtype
    assert model.float()(maps).dtype == torch.float32


def test_a_model_leaves_the_meta_device_by_assignment(tensor, device, rng):
    trained, winds = Model(2), tensor(normal(rng, (2, 48)))
    with torch.device("meta"):
        model = Model(2)
    model.load_state_dict(trained.state_dict(), assign=True)
    assert torch.equal(model.to(device)(winds), trained.to(device)(winds))
    assert model.analysis.alm_labels().l.device.type == device


def test_models_are_saved_and_loaded(tensor, device, rng):
    orders, winds = [0, 2], tensor(normal(rng, (2, 4, 7)))
    model = Model(Grid.gauss_legendre(4, 7), orders=orders).to(device)
    torch.nn.init.normal_(model.gains)
    expected, orders[0] = model(winds), 1
    assert list(model.state_dict()) == ["gains"]

    def reloaded(what, **options):
        torch.save(what, file := io.BytesIO())
        return torch.load(io.BytesIO(file.getvalue()), **options)

    fresh = Model(Grid.gauss_legendre(4, 7), orders=[0, 2]).to(device)
    fresh.load_state_dict(reloaded(model.state_dict()))
    for other in (fresh, reloaded(model, weights_only=False), copy.deepcopy(model)):
        assert torch.equal(other(winds), expected)
    assert repr(model.analysis) == "VectorSHT(Grid.gauss_legendre(4, 7), lmax=3, mmax=3, orders=..., iterations=1)"


def test_a_model_compiles_and_exports_as_one_graph(tensor, device, rng):
    model = Model(Grid.gauss_legendre(4, 7), orders=np.array([0, 2]), alm_layout="real_packed").to(device).double()
    winds, batch = tensor(normal(rng, (3, 2, 4, 7)), requires_grad=True), ({0: torch.export.Dim("batch")},)
    torch.export.save(torch.export.export(model, (winds[:2].detach(),), dynamic_shapes=batch), file := io.BytesIO())
    torch.compiler.reset()
    expected = torch.autograd.grad(model(winds).square().sum(), winds)[0]
    for other in (torch.compile(model, fullgraph=True, backend="aot_eager"), torch.export.load(file).module()):
        assert_close(host(torch.autograd.grad(other(winds).square().sum(), winds)[0]), host(expected))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "needs lmax", lambda: ht.SHT(SCATTERED)),
        (ValueError, "mmax = 9", lambda: ht.InverseSHT(2, 4, 9)),
        (ValueError, "too coarse", lambda: ht.SHT(Grid.equiangular("CC", 32, 64), 31)),
        (ValueError, "too coarse", lambda: ht.VectorSHT(Grid.gauss_legendre(8, 14), 7)),
        (ValueError, "diverge", lambda: ht.SHT(2, 9, iterations=1)),
        (ValueError, "iterations = -1", lambda: ht.SHT(2, iterations=-1)),
        (TypeError, "unknown option 'iterations'", lambda: ht.InverseSHT(2, iterations=1)),
        (TypeError, "spin = 2, but VectorSHT has spin=1", lambda: ht.VectorSHT(2, spin=2)),
        (TypeError, "but SHT has transform='sht'", lambda: ht.SHT(2, transform="legendre")),
        (ValueError, r"\(\.\.\., 2, 48\)", lambda: ht.VectorSHT(2)(torch.ones(3, 48))),
        (ValueError, r"\(\.\.\., 2, 21\)", lambda: ht.InverseVectorSHT(2)(torch.ones(1, 21))),
    ],
)
def test_bad_input_names_its_cause(error, message, call):
    with pytest.raises(error, match=message):
        call()
