"""What a server costs before it does any work."""

import re
import statistics
import time
from pathlib import Path

from bench.harness.run import part


def first_answer(server):
    with server.connect() as client:
        assert client.one("SELECT 1 + 1") == 2


@part
def start(bench):
    """From starting the program to its first answer."""
    new_folder, old_folder = [], []
    for _ in range(bench.rounds):
        began = time.perf_counter()
        with bench.server() as server:
            first_answer(server)
            new_folder.append(time.perf_counter() - began)
            server.stop()
            began = time.perf_counter()
            first_answer(server.start())
            old_folder.append(time.perf_counter() - began)
    bench.at_most("Start to first answer, new data folder", statistics.median(new_folder), 0.3, "s")
    bench.at_most("Start to first answer, restart", statistics.median(old_folder), 0.3, "s")


@part
def idle_memory(bench):
    """Resident memory of a server that has answered one query."""
    with bench.server() as server:
        first_answer(server)
        time.sleep(1)
        status = Path(f"/proc/{server.process.pid}/status").read_text()
    kibibytes = int(re.search(r"VmRSS:\s+(\d+)", status)[1])
    bench.at_most("Idle resident memory", kibibytes * 1024 / 1e6, 100, "MB")
