"""The timer of every benchmark in Python."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

Work = Callable[[], object]
Clock = Callable[[Work], float]

SAMPLING_SECONDS = 0.2
FEWEST_SAMPLES, MOST_SAMPLES = 5, 101
LONG_CALL_SECONDS = 1.5


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def wall_seconds(work: Work) -> float:
    """Freeing the result is part of the time."""
    return timed(lambda: work() is None)[0]


def median_call(call: Callable[[], Any], *, must_warm_up: bool = False) -> tuple[float, Any]:
    """The median of several calls after a warm-up, and the last result. Freeing a result is not timed.

    A long call is timed only once, unless its first run does more than later ones.
    """
    seconds, result = timed(call)
    if seconds > LONG_CALL_SECONDS and not must_warm_up:
        return seconds, result
    samples: list[float] = []
    while len(samples) < FEWEST_SAMPLES or (sum(samples) < SAMPLING_SECONDS and len(samples) < MOST_SAMPLES):
        del result  # The next one may need its memory.
        seconds, result = timed(call)
        samples.append(seconds)
        if sum(samples) > LONG_CALL_SECONDS:
            break
    return statistics.median(samples), result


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
