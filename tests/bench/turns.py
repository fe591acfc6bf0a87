"""Times rivals in alternating turns, so that all meet the same noise from the machine."""

import statistics
import time
from dataclasses import dataclass

TURN_SECONDS = 0.25


@dataclass(frozen=True)
class Ratio:
    """How many times as fast we are, over the rounds."""

    median: float
    least: float
    most: float

    @classmethod
    def of(cls, numerators, denominators):
        ratios = sorted(a / b for a, b in zip(numerators, denominators, strict=True))
        return cls(statistics.median(ratios), ratios[0], ratios[-1])

    def __str__(self):
        return f"{self.median:.2f} ({self.least:.2f} to {self.most:.2f})"


def _let_threads_sleep():
    """A peer's idle threads spin for a while, which must not be in the next side's turn."""
    for _ in range(200):
        used = time.process_time()
        time.sleep(0.01)
        if time.process_time() - used < 0.001:
            return
    raise RuntimeError("a peer's threads are still busy two seconds after its turn")


def turn_ms(run, seconds=TURN_SECONDS):
    """The times of two or more calls of `run`."""
    times = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or len(times) < 2:
        run()
        times.append(1e3 * (time.perf_counter() - start))
    _let_threads_sleep()
    return times


def take_turns(sides, rounds):
    """`sides` maps keys to functions that take a turn. Returns each one's figures, by round."""
    figures = {key: [] for key in sides}
    for index in range(rounds):
        for key in reversed(sides) if index % 2 else sides:
            figures[key].append(sides[key]())
    return figures
