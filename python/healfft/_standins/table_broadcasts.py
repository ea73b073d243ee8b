"""DDP and FSDP broadcast buffers from one rank, so all ranks must list the same, whichever have made their tables.

A stand-in hides its table from them until all ranks have agreed to list it. From then on they act as without healfft.
"""

import time
import warnings
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import torch

from ..torch._internals import FirstBroadcast, before_each_broadcast, list_buffers_again, store_of

# ruff: noqa: SLF001

_SECONDS_BEFORE_WARNING = 10


class Owner(Protocol):
    """A module with a table."""

    _TABLE: str
    _buffers: dict[str, Any]
    _has_table: bool
    _is_broadcast: bool

    def _start_broadcasting(self) -> None: ...
    def _is_table_changed(self) -> bool: ...


def _name_of_table(owner: Owner, model: torch.nn.Module) -> str:
    path = next(path for path, module in model.named_modules() if module is owner)
    return f"{path}.{owner._TABLE}".removeprefix(".")


def agree(owner: Owner, broadcast: FirstBroadcast) -> None:
    """All ranks are here, and only once, so they can afford to ask whether any has the table."""
    if _name_of_table(owner, broadcast.model) in broadcast.ignored:
        return
    device = broadcast.device or next(each.device for each in owner._buffers.values() if each is not None)
    holders = torch.tensor([int(owner._has_table)], device=device)
    torch.distributed.all_reduce(holders, group=broadcast.group)
    if holders.item():
        owner._start_broadcasting()


class _Watch:
    """The tables that one DDP does not list. A rank that has changed none never communicates for them."""

    def __init__(self) -> None:
        self.names: dict[Owner, str] = {}
        self.step = 0

    def check(self, parallel: Any) -> None:
        self.step += 1
        for owner, name in list(self.names.items()):
            if not owner._is_broadcast and name not in parallel.parameters_to_ignore and owner._is_table_changed():
                _wait_for_all_ranks(parallel.process_group, name, self.step)
                owner._start_broadcasting()
            if owner._is_broadcast:
                del self.names[owner]
                list_buffers_again(parallel)


_watches: WeakKeyDictionary[Any, _Watch] = WeakKeyDictionary()


def watch(owner: Owner, parallel: Any) -> None:
    """For a table that the program changes after DDP's first broadcast."""
    before_each_broadcast(_check)
    names = _watches.setdefault(parallel, _Watch()).names
    if owner not in names:
        names[owner] = _name_of_table(owner, parallel.module)


def _check(parallel: Any) -> None:
    if parallel in _watches:
        _watches[parallel].check(parallel)


def _wait_for_all_ranks(group: Any, name: str, step: int) -> None:
    """In the store, since a collective would pair with some other one on a rank that does not come.

    Only the timeout tells such a rank from a slow one, for which the original's broadcast would wait too.
    """
    store, key, start = store_of(group), f"healfft/{name}/{step}", time.monotonic()
    arrived = store.add(key, 1)
    everyone = arrived + -arrived % group.size()  # Another model may have used this key.
    advice = (
        "Under healfft.install(), DDP cannot broadcast a table that only some ranks change after it has wrapped the "
        "model. Change it before that, or on every rank, or use install(keep=['torch_harmonics'])"
    )
    has_warned = False
    while store.add(key, 0) < everyone:
        waited = time.monotonic() - start
        if waited > store.timeout.total_seconds():
            store.add(key, -1)
            raise RuntimeError(f"rank {group.rank()} has changed {name}, but another rank has not. {advice}")
        if waited > _SECONDS_BEFORE_WARNING and not has_warned:
            warnings.warn(f"rank {group.rank()} waits for all ranks to change {name}. {advice}", stacklevel=1)
            has_warned = True
        time.sleep(0.01)
