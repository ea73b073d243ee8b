"""One of two ranks, for test_torch_harmonics.py. It runs each program without install(), and then with it."""

import copy
import io
import sys
import warnings
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist
import torch_harmonics as th
from torch.distributed.fsdp import _init_utils
from torch.nn.parallel import DistributedDataParallel

import healfft
from healfft._standins import table_broadcasts

RANK = int(sys.argv[1])


def new_model():
    torch.manual_seed(0)
    return torch.nn.Sequential(
        torch.nn.Linear(12, 12), th.RealSHT(6, 12, 4, 4), th.InverseRealSHT(6, 12, 4, 4)
    ).double()


def nothing(model):
    pass


def read(model):
    model[1].weights.norm()


def scale(model):
    model[1].weights.data.mul_(2 + RANK)


def load_scaled(model):
    other, stream = new_model(), io.BytesIO()
    scale(other)
    torch.save(other[1], stream)
    model[1] = torch.load(io.BytesIO(stream.getvalue()), weights_only=False)


def on(rank, action):
    return action if rank == RANK else nothing


def ignoring(model):
    DistributedDataParallel._set_params_and_buffers_to_ignore_for_model(model, ["1.weights"])
    return DistributedDataParallel(model)


def with_a_buffer(model):
    model.register_buffer("count", torch.zeros(1))
    return DistributedDataParallel(model)


def as_in_fsdp(model):
    """FSDP itself needs a GPU."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_init_utils, "_check_module_states_for_sync_module_states", nothing)
        _init_utils._sync_module_params_and_buffers(model, list(model.parameters()), dist.group.WORLD)
    return model


def train(before=nothing, wrap=DistributedDataParallel, after=nothing, later=nothing):
    model, results = new_model(), []
    before(model)
    parallel = wrap(model)
    for action in after, later, nothing:
        action(model)
        result = parallel(torch.arange(72.0).double().reshape(6, 12).cos() + RANK)
        result.square().sum().backward()
        results += [result.detach(), model[0].weight.grad.clone()]
    return results, model


# The arguments of train(), and whether this rank ends with the table.
PROGRAMS = {
    "untouched": ({}, False),
    "one_reads_before": ({"before": on(1, read)}, True),
    "one_reads_after": ({"after": on(0, read), "wrap": with_a_buffer}, RANK == 0),
    "one_saves": ({"after": on(0, lambda model: torch.save(model, io.BytesIO()))}, False),
    "first_changes_before": ({"before": on(0, scale)}, True),
    "second_changes_before": ({"before": on(1, scale)}, True),
    "first_loads_before": ({"before": on(0, load_scaled)}, True),
    "first_changes_again": ({"before": on(0, read), "later": on(0, scale)}, True),
    "all_change_after": ({"after": scale, "later": on(0, scale)}, True),
    "all_change_after_beside_a_buffer": ({"after": scale, "wrap": with_a_buffer}, True),
    "all_change_later": ({"after": on(1, read), "later": scale}, True),
    "all_change_compiled": (
        {"later": scale, "wrap": lambda model: torch.compile(DistributedDataParallel(model), backend="eager")},
        True,
    ),
    "no_broadcasts": (
        {"after": on(0, scale), "wrap": lambda model: DistributedDataParallel(model, broadcast_buffers=False)},
        RANK == 0,
    ),
    "ignored": ({"before": on(0, scale), "wrap": ignoring}, RANK == 0),
    "fsdp_untouched": ({"wrap": as_in_fsdp}, False),
    "fsdp_first_changes": ({"before": on(0, scale), "wrap": as_in_fsdp}, True),
}


def check_steps_do_not_communicate():
    parallel = DistributedDataParallel(new_model())
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(table_broadcasts, "store_of")
        patch.delattr(table_broadcasts, "agree")
        copy.deepcopy(parallel)(torch.ones(6, 12).double()).sum().backward()
    assert not parallel.modules_buffers


def check_a_lone_late_change_is_refused(store):
    models = [DistributedDataParallel(new_model()) for _ in range(2)]
    scale(models[RANK].module)
    store.set_timeout(timedelta(seconds=0.1))
    table_broadcasts._SECONDS_BEFORE_WARNING = 0
    for rank, parallel in enumerate(models):
        if rank == RANK:
            with pytest.warns(match="waits for all"), pytest.raises(RuntimeError, match=f"rank {rank} has changed 1.w"):
                parallel(torch.ones(6, 12).double())
        dist.barrier()


def main():
    warnings.simplefilter("ignore", FutureWarning)
    store = dist.FileStore(sys.argv[2], 2)
    dist.init_process_group("gloo", store=store, rank=RANK, world_size=2, timeout=timedelta(seconds=60))
    expected = {name: train(**options)[0] for name, (options, _) in PROGRAMS.items()}
    with healfft.install(all_sizes=True):
        for name, (options, has_table) in PROGRAMS.items():
            results, model = train(**options)
            torch.testing.assert_close(results, expected[name], rtol=1e-10, atol=1e-10, msg=name)
            assert (model[1]._has_table, model[2]._has_table) == (has_table, False), name
        check_steps_do_not_communicate()
        check_a_lone_late_change_is_refused(store)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
