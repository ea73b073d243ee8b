"""The cache of plans, and that of descriptions before it."""

import numpy as np
import pytest
from support import assert_close, normal

import healfft
from healfft import _native
from healfft._core import cache
from healfft._core.plan import make_plan
from healfft._cuda import captures
from healfft._cuda.devices import HOST


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch):
    """With none of the plans that other tests have pinned, and with its limits put back afterwards."""
    monkeypatch.setattr(cache, "_plans", type(cache._plans)())
    monkeypatch.setattr(cache, "_compiled", {library: set() for library in cache._compiled})
    for name in ("_count_limit", "_chosen_nbytes_limit"):
        monkeypatch.setattr(cache, name, getattr(cache, name))


def test_cache_keeps_the_most_recently_used(device):
    healfft.set_cache_limit(2)
    first, second = healfft.get_plan(7, 1), healfft.get_plan(7, 2)
    assert healfft.get_plan(7, 1) is first
    healfft.get_plan(7, 3)
    assert healfft.cache_info().evictable == 2
    assert healfft.get_plan(7, 1) is first
    assert healfft.get_plan(7, 2) is not second
    assert (healfft.get_plan(7, 1, device="cpu") is first) == (device == "cpu")
    healfft.clear_cache()
    assert healfft.cache_info().evictable == 0


def test_cache_is_bounded_by_bytes(device):
    plans = [healfft.get_plan(7, lmax) for lmax in range(30, 42)]
    assert all(healfft.get_plan(7, plan.lmax) is plan for plan in plans)
    room = sum(plan.nbytes for plan in plans[-5:])
    healfft.set_cache_limit(nbytes=room)
    assert healfft.cache_info() == (256, 5, 0, room, room)
    healfft.get_plan(7, 2)
    assert all(healfft.get_plan(7, plan.lmax) is plan for plan in plans[-4:])
    assert healfft.cache_info().evictable == 5
    healfft.set_cache_limit(nbytes=0)
    assert healfft.cache_info().evictable == 2
    with pytest.raises(ValueError, match="nbytes = -1"):
        healfft.set_cache_limit(3, nbytes=-1)
    assert healfft.cache_info().limit == 256


def test_cache_puts_off_eviction_while_a_stream_is_busy(monkeypatch):
    """CPU plans stand in for those of two GPUs."""
    busy = {7}
    monkeypatch.setattr(cache, "make_plan", lambda spec, _: make_plan(spec, HOST))
    monkeypatch.setattr(captures, "is_capturing", lambda _: False)
    monkeypatch.setattr(captures, "is_busy", lambda stream: stream in busy)
    specs = (healfft.Plan(7, lmax, device="cpu").spec for lmax in range(50, 60))

    def count_after_planning(gpu):
        cache.cached_plan(next(specs), gpu, 7)
        return healfft.cache_info().evictable

    healfft.set_cache_limit(2, nbytes=2**30)
    assert [count_after_planning(8) for _ in range(6)] == [1, 2, 3, 4, 2, 3]
    busy.clear()
    assert [count_after_planning(gpu) for gpu in (9, 8)] == [4, 3]


def test_the_limit_of_bytes_follows_the_card(monkeypatch):
    """CPU plans stand in for those of a card of 80 GiB and one of 1 MiB."""
    monkeypatch.setattr(cache, "make_plan", lambda spec, _: make_plan(spec, HOST))
    monkeypatch.setattr(captures, "is_busy", lambda _: False)
    monkeypatch.setattr(_native, "device_query", lambda gpu, _: {80: 80 << 30, 81: 1 << 20}[gpu])
    for gpu, limit, count in ((80, 4 << 30, 5), (81, 52428, 2)):
        healfft.clear_cache()
        for lmax in range(200, 205):
            cache.cached_plan(healfft.Plan(64, lmax, device="cpu").spec, gpu)
        assert (healfft.cache_info().nbytes_limit, healfft.cache_info().evictable) == (limit, count)


def test_plans_without_tables_are_counted_but_displace_no_transform(device):
    healfft.set_cache_limit(nbytes=0)
    transforms = [healfft.get_plan(7, 9, spin=spin) for spin in (0, 2)]
    for lmax in range(9):
        healfft.get_plan(lmax=lmax, transform="none")
    assert healfft.cache_info().evictable == 11
    assert [healfft.get_plan(7, 9, spin=spin) for spin in (0, 2)] == transforms
    healfft.set_cache_limit(3)
    assert healfft.cache_info().evictable == 3


@pytest.mark.parametrize("library", ["numpy", "torch"])
@pytest.mark.parametrize("name", ["nside", "lmax", "mmax", "spin", "rings", "orders", "ring_weights"])
def test_an_option_that_changes_in_place_is_read_anew(rng, library, name):
    options = {"nside": 1, "lmax": 4, "mmax": 2, "spin": 1}
    options[name] = {"rings": [1, 2], "orders": [0, 1], "ring_weights": [0.5, 0.25]}.get(name) or options[name]
    value = pytest.importorskip(library).asarray(options[name])
    for _ in range(2):
        plan = healfft.Plan(**options | {name: value.tolist()})
        maps = normal(rng, plan.forward_in_shape)
        assert_close(healfft.forward(maps, **options | {name: value}), plan.forward(maps))
        value += 1


ALM, POSITIONS = np.ones(21, complex), np.ones((3, 2))


@pytest.mark.parametrize(
    ("message", "call"),
    [
        (r"the input has shape \(12,\)", lambda: healfft.forward(np.ones(12), 4096)),
        (r"the input has shape \(2, 1\)", lambda: healfft.inverse([[1], [2]], 4096)),
        ("the input has shape", lambda: healfft.inverse_at(ALM, POSITIONS, 9000)),
        ("the input has shape", lambda: healfft.inverse_adjoint_at(np.ones(4), POSITIONS, 9000)),
        ("positions has shape", lambda: healfft.inverse_at(ALM, np.ones((2, 3)), 5)),
        ("rotations has shape", lambda: healfft.inverse_at(ALM, POSITIONS, 5, rotations=np.ones(4))),
        ("the input has shape", lambda: healfft.rotate_alm(ALM, 1, 2, 3, 9000)),
        ("the input has shape", lambda: healfft.lens(ALM, ALM, 4096, potential_lmax=5)),
        ("potential has shape", lambda: healfft.Lens(ALM, 4096)),
        ("curl has shape", lambda: healfft.lensed_points(ALM, 4096, 5, curl=ALM[1:])),
        ("diverge", lambda: healfft.forward(np.ones(12), 1, 9000, iterations=1)),
        ("too coarse", lambda: healfft.forward(np.ones((4, 8)), healfft.Grid.gauss_legendre(4, 8), 9000)),
    ],
)
def test_a_bad_call_is_refused_before_it_plans(message, call):
    with pytest.raises(ValueError, match=message):
        call()
    assert not cache._plans
