"""DTensors on a 2 x 2 mesh of processes, which this file starts as a script. DTensor is not safe between threads."""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import torch
import torch.distributed as dist
from spectra_cases import LAYOUTS, spectra_case
from support import OPERATORS, assert_close, case, normal, random_alm, random_positions
from torch.distributed.tensor import DTensor, Replicate, Shard, distribute_tensor, init_device_mesh
from torch.utils._python_dispatch import TorchDispatchMode

import healfft.torch as ht

BATCH, FIRST, WHOLE = (Shard(0), Shard(1)), (Shard(0), Replicate()), (Replicate(), Replicate())


class Collectives(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if DTensor in types:
            return NotImplemented  # Lets DTensor run first, so that its collectives come here.
        if "c10d" in op.namespace and op.__name__.startswith(("all", "reduce", "broadcast")):
            self.names.add(op.overloadpacket.__name__)
        return op(*args, **(kwargs or {}))


def compared(mesh, function, arrays, placements):
    """Against plain tensors. Returns the result's placements, and the collectives of it and of the gradients."""
    plain = [torch.tensor(each, requires_grad=True) for each in arrays]
    result = function(*plain)
    expected = result, *torch.autograd.grad(result, plain, result.detach())
    pairs = zip(plain, placements, strict=True)
    inputs = [distribute_tensor(x.detach(), mesh, at, src_data_rank=None).requires_grad_() for x, at in pairs]
    with Collectives() as forward:
        result = function(*inputs)
    with Collectives() as backward:
        gradients = torch.autograd.grad(result, inputs, result.detach())
    for actual, wanted in zip((result, *gradients), expected, strict=True):
        assert_close(actual.detach().full_tensor(), wanted.detach())
    return result.placements, forward.names, backward.names


def an_uneven_batch_stays_sharded(mesh, rng):
    for operator, name in zip(
        OPERATORS, ["tqu_nested", "spin_l_major", "interpolated_images", "ring_fft"], strict=True
    ):
        arguments, x, _ = case(rng, name, operator, (1, 3))  # Two ranks have no item.
        assert compared(mesh, partial(getattr(ht, operator), **arguments), [x], [BATCH]) == (BATCH, set(), set())


def the_axes_of_an_item_are_gathered(mesh, rng):
    arguments, x, _ = case(rng, "interpolated_images", "forward", (2,))
    for axis in (1, 3):
        placements, forward, _ = compared(mesh, partial(ht.forward, **arguments), [x], [(Shard(0), Shard(axis))])
        assert (placements, forward) == (FIRST, {"all_gather_into_tensor"})
    assert compared(mesh, partial(ht.inverse, nside=2, lmax=3), [random_alm(rng, 3)], [FIRST])[0] == WHOLE


def pixel_functions_keep_a_batch_sharded(mesh, rng):
    def values(maps):
        maps = ht.remove_dipole(ht.resize_map(maps, 2, 4), 4, weights=weights)
        return ht.interpolate(maps, positions, 4)

    positions, weights = torch.tensor(random_positions(rng, 5)), torch.tensor(rng.random(192))
    assert compared(mesh, values, [normal(rng, (2, 3, 48))], [BATCH]) == (BATCH, set(), set())
    found = ht.find_pixels(distribute_tensor(positions, mesh, FIRST, src_data_rank=None), 4)
    assert found.placements == FIRST
    assert torch.equal(found.full_tensor(), ht.find_pixels(positions, 4))


def points_and_rotations_keep_a_batch_sharded(mesh, rng):
    def there_and_back(alm, positions):
        values = ht.inverse_at(ht.rotate_alm(alm, 1, 2, 3, 3), positions, 3)
        return ht.inverse_adjoint_at(values, positions, 3)

    alm, positions = random_alm(rng, 3, axes=(2, 3)), random_positions(rng, 2, 4)
    assert compared(mesh, there_and_back, [alm, positions], [BATCH, WHOLE]) == (BATCH, set(), {"all_reduce"})
    assert compared(mesh, there_and_back, [alm, positions], [BATCH, BATCH])[0] == BATCH
    plain = {"positions": torch.tensor(positions), "rotations": torch.tensor(normal(rng, (2, 4)))}
    assert compared(mesh, partial(ht.inverse_at, lmax=3, field="tqu", **plain), [alm], [FIRST]) == (FIRST, set(), set())

    def lensed_and_measured(alm, potential, psi):
        alm = ht.rotate_alm(alm, psi[0], 2, 3, 3)
        return ht.lens(alm, potential, 1, 3, field="tqu") * ht.cross_spectra(alm, 3)[..., 0, 2:3]

    arrays = [alm, 0.1 * random_alm(rng, 3), np.ones(1)]
    assert compared(mesh, lensed_and_measured, arrays, [FIRST, WHOLE, WHOLE])[0] == FIRST


def spectra_keep_an_uneven_batch_sharded(mesh, rng, name):
    options, (_, alm, other, fl) = LAYOUTS[name], spectra_case(rng, name, (2, 3))

    def spectra(alm, other, fl):
        return ht.alm2cl(ht.almxfl(alm, fl, **options), other=other, **options)

    by_item = fl * normal(rng, (2, 3, *[1] * fl.ndim))
    assert compared(mesh, spectra, (alm, other, by_item), [BATCH] * 3) == (BATCH, set(), set())
    assert compared(mesh, spectra, (alm, other[:1], fl), [BATCH, WHOLE, WHOLE])[:2] == (BATCH, set())


def spectra_gather_coefficients_and_share_a_plain_filter(mesh, rng):
    alm, fl = normal(rng, (2, 15), True), torch.arange(5.0)
    placements, collectives, _ = compared(mesh, lambda x: ht.alm2cl(ht.almxfl(x, fl, 4), 4), [alm], [BATCH])
    assert (placements, collectives) == (FIRST, {"all_gather_into_tensor"})


def a_filter_gathers_components(mesh, rng):
    for count, options in (2, {"spin": 2}), (3, {"field": "tqu"}):
        almxfl, arrays = partial(ht.almxfl, lmax=4, **options), [normal(rng, (2, count, 15), True)]
        arrays.append(normal(rng, (count, 5)))
        assert compared(mesh, almxfl, arrays, [BATCH, WHOLE])[0] == FIRST
        assert compared(mesh, almxfl, arrays, [WHOLE, FIRST])[0] == WHOLE


def modules_keep_a_batch_sharded(mesh, rng):
    layers = ht.VectorSHT(2, 3), ht.InverseVectorSHT(2, 3), ht.SHT(2, 3), ht.InverseSHT(2, 3)
    assert compared(mesh, torch.nn.Sequential(*layers), [normal(rng, (2, 3, 2, 48))], [BATCH]) == (BATCH, set(), set())


def a_reorder_keeps_a_batch_sharded(mesh, rng):
    reorder, maps = partial(ht.reorder, nside=3, to="xy_east", source="ring"), normal(rng, (2, 3, 108))
    assert compared(mesh, reorder, [maps], [BATCH]) == (BATCH, set(), set())
    assert compared(mesh, reorder, [maps], [(Shard(0), Shard(2))])[0] == FIRST


def compiles_as_one_graph(mesh, rng):
    def smooth(maps):
        return ht.inverse(ht.forward(maps, 2, 3, alm_layout="dense"), 2, 3, alm_layout="dense")

    maps = torch.tensor(normal(rng, (2, 6, 48)), requires_grad=True)
    x = distribute_tensor(maps.detach(), mesh, BATCH, src_data_rank=None).requires_grad_()
    if dist.get_rank() == 0:  # It is slow, and needs no other rank.
        result = torch.compile(smooth, fullgraph=True, backend="aot_eager")(x)
        (gradient,) = torch.autograd.grad(result, x, result.detach())
        assert result.placements == gradient.placements == BATCH
        expected = smooth(maps)
        assert_close(result.detach().to_local(), expected.detach()[:1, :3])
        assert_close(gradient.to_local(), torch.autograd.grad(expected, maps, expected.detach())[0][:1, :3])


def on_a_rank(rank, store):
    dist.init_process_group("gloo", store=dist.FileStore(store, 4), rank=rank, world_size=4)
    mesh, rng = init_device_mesh("cpu", (2, 2)), np.random.default_rng(2718)
    an_uneven_batch_stays_sharded(mesh, rng)
    the_axes_of_an_item_are_gathered(mesh, rng)
    points_and_rotations_keep_a_batch_sharded(mesh, rng)
    for name in ("tqu", "gradient_packed", "complex_spin"):
        spectra_keep_an_uneven_batch_sharded(mesh, rng, name)
    spectra_gather_coefficients_and_share_a_plain_filter(mesh, rng)
    a_filter_gathers_components(mesh, rng)
    modules_keep_a_batch_sharded(mesh, rng)
    a_reorder_keeps_a_batch_sharded(mesh, rng)
    pixel_functions_keep_a_batch_sharded(mesh, rng)
    compiles_as_one_graph(mesh, rng)
    dist.barrier()
    dist.destroy_process_group()


def test_dtensors(tmp_path):

    settings = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, __file__, tmp_path / "store"], env=os.environ | settings, check=True, timeout=300)


if __name__ == "__main__":
    import torch._dynamo  # Else every rank would load it, which takes seconds.

    torch.multiprocessing.start_processes(on_a_rank, (sys.argv[1],), 4, start_method="fork")
