"""Programs and models that earlier releases stored. released/README.md says what each holds."""

import ducc0
import healpy
import numpy as np
import pytest
import torch
from released_cases import released_values_at, simulation, simulation_inputs
from support import assert_close, normal, random_alm, random_positions
from torch.func import jvp, vjp

import healfft
import healfft.torch as ht

pytestmark = pytest.mark.versions


def assert_linear_program(program, expected, rng):
    x, step = normal(rng, (2, 2, 768))
    cotangent = normal(rng, expected(x).shape, np.iscomplexobj(expected(x)))
    assert_close(program(torch.tensor(x)), expected(x))
    assert_close(jvp(program, (torch.tensor(x),), (torch.tensor(step),))[1], expected(step))
    (gradient,) = vjp(program, torch.tensor(x))[1](torch.tensor(cotangent))
    assert_close(np.vdot(gradient.numpy(), step), np.vdot(cotangent, expected(step)).real, 1e-11)


def test_an_analysis_has_its_values_and_derivatives(rng, released_folder):
    program = torch.export.load(released_folder / "forward.pt2").module()
    assert_linear_program(program, lambda maps: healpy.map2alm(maps, 16, iter=1, pol=False), rng)


def test_a_program_at_points_has_its_values_and_derivatives(rng, released_folder):
    program, positions = torch.export.load(released_folder / "16bf942/points.pt2").module(), random_positions(rng, 5)
    at = torch.tensor(positions)
    assert_linear_program(lambda x: program(x, at), lambda x: released_values_at(x, positions), rng)
    maps, steps = normal(rng, (2, 768)), normal(rng, (5, 2))
    ahead, behind = (released_values_at(maps, positions + step * steps) for step in (1e-5, -1e-5))
    tangent = jvp(lambda at: program(torch.tensor(maps), at), (at,), (torch.tensor(steps),))[1]
    assert_close(tangent, (ahead - behind) / 2e-5, 1e-6)


def test_a_simulation_has_its_values(rng, released_folder):
    program, inputs = torch.export.load(released_folder / "0.3.0/simulation.pt2").module(), simulation_inputs(rng)
    assert_close(program(*map(torch.tensor, inputs)), simulation(healfft, *inputs), 1e-10)


def test_the_objects_that_release_0_3_stored_have_their_results(released_folder):
    saved = torch.load(released_folder / "0.3.0/objects.pt", weights_only=False)
    for module, x, result in saved["modules"]:
        assert_close(module(x), result)
    points, alm, values = saved["points"]
    forward, inverse = saved["functions"]
    assert_close(forward(inverse(alm, 2, 4), 2, 4), healfft.forward(ht.inverse(alm, 2, 4), 2, 4))
    assert_close(ht.inverse_at(alm, points, 4, tolerance=1e-8), values)


@pytest.mark.parametrize("which", range(4))
def test_the_numbered_operators_keep_their_meaning(rng, which):
    name, iterations = ["forward", "inverse", "forward_adjoint", "inverse_adjoint"][which], (which + 1) % 2
    x, plan = normal(rng, 48) if which in (0, 3) else random_alm(rng, 3), healfft.Plan(2, 3, device="cpu")
    description = [-2, 1, 1, 2, 2, 1, 3, 3, 1, 3, 8, 1, 1]
    result = torch.ops.healfft.transform(torch.tensor(x), which, description, iterations)
    assert_close(result, getattr(plan, name)(x, iterations=iterations))


def test_a_model_has_its_values_and_follows_a_cast(rng, released_folder):
    model = torch.load(released_folder / "16bf942/model.pt", weights_only=False)
    alm = random_alm(rng, 16, axes=(2,))
    alm[:, 0] = 0
    options = {"lmax": 16, "geometry": "CC"}
    winds = ducc0.sht.synthesis_2d(alm=alm, spin=1, ntheta=18, nphi=36, **options)
    scalars = [ducc0.sht.analysis_2d(map=each[None], spin=0, **options)[0] for each in winds]
    maps = healpy.alm2map(scalars, 4, pol=False)
    face, y, x = np.unravel_index(np.arange(192), (12, 4, 4))
    assert_close(model(torch.tensor(winds)), maps[:, healpy.xyf2pix(4, x, y, face)])
    assert model.bfloat16()(torch.tensor(winds).bfloat16()).dtype == torch.bfloat16


def test_a_model_keeps_an_analysis_that_would_now_be_refused(rng, released_folder):
    saved = torch.load(released_folder / "16bf942/coarse.pt", weights_only=False)
    for module, maps, alm in saved["cases"]:
        with pytest.raises(ValueError, match=r"too coarse|diverge"):
            type(module)(module.grid or module.nside, module.lmax, iterations=module.iterations)
        assert_close(module(maps), alm)
    assert saved["functions"] == [ht.inverse, ht.reorder, ht.almxfl]
