"""The timer of every benchmark in Python."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

Work = Callable[[], object]
Clock = Callable[[Work], float]

SAMPLING_SECONDS = 0.1
MAX_SAMPLES = 101
LONG_CALL_SECONDS = 0.5


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def wall_seconds(work: Work) -> float:
    """Freeing the result is part of the time."""
    return timed(lambda: work() is None)[0]


def median_seconds(work: Work, clock: Clock = wall_seconds) -> float:
    """The median after a warm-up. A call so long that warming up makes no difference is timed once."""
    first = clock(work)
    if first > LONG_CALL_SECONDS:
        return first
    samples = [clock(work)]
    while sum(samples) < SAMPLING_SECONDS and len(samples) < MAX_SAMPLES:
        samples.append(clock(work))
    return statistics.median(samples)


def median_call(call: Callable[[], Any]) -> tuple[float, Any]:
    """The median of up to seven calls after a warm-up, and the last result. Freeing results is not timed."""
    samples: list[float] = []
    while True:
        seconds, result = timed(call)
        samples.append(seconds)
        if samples[0] > 4 * LONG_CALL_SECONDS or len(samples) == 8 or sum(samples[1:]) > 4 * LONG_CALL_SECONDS:
            return statistics.median(samples[1:] or samples), result
        del result


def medians_in_turns(works: Sequence[Work], clock: Clock = wall_seconds) -> list[float]:
    """The median of each after a warm-up. They take turns, so that all meet the same load."""
    for work in works:
        clock(work)
    rounds: list[list[float]] = []
    total = 0.0
    while len(rounds) < 7 or total < SAMPLING_SECONDS:
        rounds.append([clock(work) for work in works])
        total += sum(rounds[-1])
    return [statistics.median(samples) for samples in zip(*rounds, strict=True)]
