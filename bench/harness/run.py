"""One benchmark run: the parts, the services that they use, their timing and their verdicts."""

import statistics
import tempfile
import time
from contextlib import contextmanager

from tests.bed.tarn import TarnServer

PARTS = {}


def part(function):
    """Makes `function(bench)` a part, selectable by its name and described by its docstring."""
    assert function.__name__ not in PARTS, f"two parts are named {function.__name__}"
    PARTS[function.__name__] = function
    return function


class Bench:
    def __init__(self, services, rounds):
        self.services = services
        self.rounds = rounds
        self.verdicts = []
        self.passed = True

    @contextmanager
    def server(self, *file_roots, **options):
        """A new Tarn server that may read the warehouse and `file_roots`."""
        roots = [self.services.warehouse, *file_roots]
        with (
            tempfile.TemporaryDirectory(prefix="tarn-bench-") as folder,
            TarnServer(folder, roots, **options) as server,
        ):
            yield server

    def in_turns(self, *contenders, check=None, rounds=None):
        """The median seconds of each callable.

        They take turns, and swap places each round, so that noise falls on all alike. An untimed
        round comes first, and `check` is given its results, one argument for each contender.
        """
        results = [contender() for contender in contenders]
        if check:
            check(*results)
        seconds = [[] for _ in contenders]
        order = list(zip(contenders, seconds, strict=True))
        for _ in range(rounds or self.rounds):
            for contender, samples in order:
                start = time.perf_counter()
                contender()
                samples.append(time.perf_counter() - start)
            order.reverse()
        return [statistics.median(samples) for samples in seconds]

    def at_most(self, label, measured, target, unit="x"):
        self._judge(label, measured <= target, f"{measured:.3g} {unit}", f"<= {target:g} {unit}")

    def at_least(self, label, measured, target, unit="x"):
        self._judge(label, measured >= target, f"{measured:.3g} {unit}", f">= {target:g} {unit}")

    def record_failure(self, label):
        self._judge(label, False, "failed", "")

    def _judge(self, label, met, measured, target):
        self.passed &= met
        self.verdicts.append(f"{'ok' if met else 'MISS':<5}{label:<58}{measured:>10}  {target}")
        print(self.verdicts[-1], flush=True)
