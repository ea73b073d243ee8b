"""DTensors on a mesh of four processes, which run this file as a script."""

import os
import subprocess
import sys

import numpy as np
import torch
import torch.distributed as dist
from spectra_cases import LAYOUTS, spectra_case
from support import assert_close, normal
from torch.distributed.tensor import DTensor, Replicate, Shard, distribute_tensor, init_device_mesh
from torch.utils._python_dispatch import TorchDispatchMode

import healfft.torch as ht

BATCH, WHOLE = (Shard(0), Shard(1)), (Replicate(), Replicate())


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


def compare(mesh, function, arrays, placements):
    """With plain tensors. Returns the result's placements, its collectives, and those of the gradients."""
    plain = [torch.tensor(each, requires_grad=True) for each in arrays]
    result = function(*plain)
    expected = result, *torch.autograd.grad(result, plain, result.detach())
    inputs = [distribute_tensor(x.detach(), mesh, at).requires_grad_() for x, at in zip(plain, placements, strict=True)]
    with Collectives() as forward:
        result = function(*inputs)
    with Collectives() as backward:
        gradients = torch.autograd.grad(result, inputs, result.detach())
    for actual, wanted in zip((result, *gradients), expected, strict=True):
        assert_close(actual.full_tensor().numpy(force=True), wanted.numpy(force=True))
    return result.placements, forward.names, backward.names


def check_spectra(mesh, rng, name):
    """The batch splits unevenly."""
    options, (_, alm, other, fl) = LAYOUTS[name], spectra_case(rng, name, (2, 3))

    def spectra(alm, other, fl):
        return ht.alm2cl(ht.almxfl(alm, fl, **options), other=other, **options)

    by_item = fl * normal(rng, (2, 3, *[1] * fl.ndim))
    assert compare(mesh, spectra, (alm, other, by_item), [BATCH] * 3) == (BATCH, set(), set())
    assert compare(mesh, spectra, (alm, other[:1], fl), [BATCH, WHOLE, WHOLE])[:2] == (BATCH, set())


def check_all(rank, store):
    dist.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=4)
    mesh, rng = init_device_mesh("cpu", (2, 2)), np.random.default_rng(1)
    for name in ("tqu", "gradient_packed", "complex_spin"):
        check_spectra(mesh, rng, name)

    # Sharded coefficients are gathered, and a plain filter is shared.
    alm, fl = normal(rng, (2, 15), True), torch.arange(5.0)
    placements, collectives, _ = compare(mesh, lambda x: ht.alm2cl(ht.almxfl(x, fl, 4), 4), [alm], [BATCH])
    assert (placements, collectives) == ((Shard(0), Replicate()), {"all_gather_into_tensor"})
    dist.destroy_process_group()


def test_a_batch_stays_sharded(tmp_path):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, __file__, tmp_path / "store"], env=environment, check=True, timeout=300)


if __name__ == "__main__":
    import torch._dynamo  # Any dispatch mode loads it, and so each rank would.

    torch.multiprocessing.start_processes(check_all, (sys.argv[1],), nprocs=4, start_method="fork")
