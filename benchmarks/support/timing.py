"""Times a peer by the same rules as support/case.hpp, which times lamina."""

import time
from collections.abc import Callable

from support.figures import Figure

Work = Callable[[], object]


def seconds_of(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_calls(call: Work, device: str, seconds: float, least_calls: int = 3) -> Figure:
    """The median time of `call`, which waits for its result; also the tail, given enough calls."""
    warm = spent = 0.0
    while warm < seconds / 5:
        warm += seconds_of(call)
    times: list[float] = []
    while spent < seconds or len(times) < least_calls:
        times.append(seconds_of(call))
        spent += times[-1]
    times.sort()
    tails = {
        name: times[len(times) * (calls - 1) // calls] * 1e6
        for name, calls in (("p99", 100), ("p999", 1000))
        if len(times) >= calls
    }
    return Figure(times[len(times) // 2] * 1e6, device, tails)


def time_queued(enqueue: Work, finish: Work, device: str, seconds: float) -> Figure:
    """The time of `enqueue` among many, with one wait after the last: the median of three such runs."""
    passes = 1

    def run() -> None:
        for _ in range(passes):
            enqueue()
        finish()

    run()
    while seconds_of(run) < seconds / 8:
        passes *= 2
    return Figure(sorted(seconds_of(run) for _ in range(3))[1] / passes * 1e6, device)
