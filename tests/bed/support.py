"""Names, ports, paths and waiting, safe for several test runs on one machine."""

import fcntl
import os
import secrets
import socket
import time
from contextlib import contextmanager
from pathlib import Path

LOOPBACK = "127.0.0.1"
REPOSITORY = Path(__file__).resolve().parents[2]
CACHE = Path(
    os.environ.get("TARN_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tarn"
)

# Below the kernel's range for outgoing connections, so that none takes a stopped server's port.
_PORTS = range(12000, 32000)
_reservations = []


def unique(prefix="t"):
    """A lower-case identifier that no other test, in this run or another, will use."""
    return f"{prefix}_{secrets.token_hex(5)}"


def free_port():
    """A loopback port that nothing listens on, kept from other test runs until this one ends."""
    while True:
        port = secrets.choice(_PORTS)
        reservation = socket.socket(socket.AF_UNIX)
        try:
            reservation.bind(f"\0tarn-test-port-{port}")
            with socket.socket() as probe:
                probe.bind((LOOPBACK, port))
        except OSError:
            reservation.close()
            continue
        _reservations.append(reservation)
        return port


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def wait_until(condition, what="a condition", timeout=60, interval=0.02):
    """Polls `condition` and returns its first true result."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return result


def tail(path, characters=8000):
    return Path(path).read_text(errors="replace")[-characters:]


@contextmanager
def file_lock(path):
    """Keeps other test runs from building `path` at the same time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
