"""One benchmark run: the parts, the services that they use, their timing and their verdicts."""

import statistics
import tempfile
import time
from contextlib import contextmanager
from typing import NamedTuple

from tests.bed.tarn import TarnServer

PARTS = {}


class Figure(NamedTuple):
    part: str
    label: str
    measured: str
    target: str = ""
    met: bool = True

    def __str__(self):
        verdict = "" if self.met and not self.target else "ok" if self.met else "MISS"
        return f"{verdict:<5}{self.label:<66}{self.measured:>10}  {self.target}"


def part(function):
    """Makes `function(bench)` a part, selectable by its name and described by its docstring."""
    assert function.__name__ not in PARTS, f"two parts are named {function.__name__}"
    PARTS[function.__name__] = function
    return function


class Bench:
    def __init__(self, services, rounds):
        self.services = services
        self.rounds = rounds
        self.part = None
        self.figures = []
        self.failed_parts = []

    @contextmanager
    def server(self, *file_roots, **options):
        """A new Tarn server that may read the warehouse and `file_roots`, and decodes every file
        anew unless a connection turns the column cache on."""
        roots = [self.services.warehouse, *file_roots]
        with (
            tempfile.TemporaryDirectory(prefix="tarn-bench-") as folder,
            TarnServer(folder, roots, **options) as server,
        ):
            with server.connect() as client:
                client.execute("SET GLOBAL enable_column_cache = OFF")
            yield server

    def in_turns(self, *contenders, check=None, rounds=None):
        """The median seconds of each callable.

        They take turns, and swap places each round, so that noise falls on all alike. An untimed
        round comes first, and `check` is given its results, one argument for each contender.
        """
        results = [contender() for contender in contenders]
        if check:
            check(*results)
        return self.take_turns(*contenders, rounds=rounds)

    def take_turns(self, *contenders, rounds=None):
        """The same, for contenders that have had their untimed round."""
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
        self.report(label, measured, unit, f"at most {target:g}", measured <= target)

    def at_least(self, label, measured, target, unit="x"):
        self.report(label, measured, unit, f"at least {target:g}", measured >= target)

    def report(self, label, measured, unit="x", target="", met=True):
        shown = f"{measured:.3g}" if measured < 1000 else f"{measured:,.0f}"
        self.figures.append(Figure(self.part, label, f"{shown} {unit}", target, met))
        print(self.figures[-1], flush=True)
