"""Wall-clock timing for the peers, by the rule that times histotope."""

import time
from collections.abc import Callable


def best_seconds(work: Callable[[], object]) -> float:
    """The shortest of up to five runs. Slow work runs once, so warm up numba code first."""
    times: list[float] = []
    while len(times) < 5 and sum(times) <= 1:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        # Freeing it is no part of the work.
        del result
    return min(times)
