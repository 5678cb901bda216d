"""A TCP proxy before a metastore that counts Thrift calls, stalls them and cuts connections."""

import select
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from tests.bed.support import LOOPBACK, free_port


@dataclass
class Fault:
    """A planned cut or stall. `fired` is the method that it hit, once it has."""

    when: str
    method: str | None
    remaining: int = 1
    action: Callable | None = None
    stay_down: bool = False
    fired: str | None = None

    def __post_init__(self):
        assert self.when in ("before", "after")

    def matches(self, when, method):
        return self.when == when and self.method in (None, method)


class ThriftProxy:
    """Faults strike "before" a call reaches the metastore, or "after" it took effect there."""

    def __init__(self, target_port):
        self.target_port = target_port
        self.port = free_port()
        self.uri = f"thrift://{LOOPBACK}:{self.port}"
        self.calls = []
        self.connections = 0
        self.peak_connections = 0
        self._state = threading.Condition()
        self._clients = set()
        self._listener = None
        self._cut = None
        self._stall = None
        self._action_failure = None

    def __enter__(self):
        self.up()
        return self

    def __exit__(self, *exception):
        self.down()
        self.resume()
        if self._action_failure:
            raise self._action_failure

    def count(self, *methods):
        """How many calls of these methods, or of any, arrived since the last reset."""
        return sum(not methods or call in methods for call in self.calls)

    def reset(self):
        """Zeroes the counts, and drops a planned cut or stall."""
        with self._state:
            self.calls = []
            self.connections = 0
            self.peak_connections = len(self._clients)
            self._cut = None
            self.resume()

    def cut(self, n=1, when="before", method=None, action=None, stay_down=False):
        """Closes the connection of the n-th call from now, counting only `method` if given.

        `action` runs first, while the caller still waits: pass `server.kill` to crash it there.
        With `stay_down`, the proxy also goes `down`, so that a retry fails too.
        """
        self._cut = Fault(when, method, n, action, stay_down)
        return self._cut

    def stall(self, method=None, when="before"):
        """Holds calls until `resume`. A held call then lands even if its caller has given up."""
        self._stall = Fault(when, method)
        return self._stall

    def resume(self):
        with self._state:
            self._stall = None
            self._state.notify_all()

    def up(self):
        with self._state:
            if self._listener is None:
                self._listener = socket.create_server((LOOPBACK, self.port))
                threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def down(self):
        """Closes every connection and refuses new ones, until `up`."""
        with self._state:
            listener, self._listener = self._listener, None
            for open_socket in filter(None, [listener, *self._clients]):
                with suppress(OSError):
                    open_socket.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener):
        with listener, suppress(OSError):
            while True:
                client, _ = listener.accept()
                with self._state:
                    if self._listener is not listener:
                        client.close()
                        return
                    self._clients.add(client)
                    self.connections += 1
                    self.peak_connections = max(self.peak_connections, len(self._clients))
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with client:
            with (
                suppress(OSError),
                socket.create_connection((LOOPBACK, self.target_port)) as target,
            ):
                for side in (client, target):
                    side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._relay(client, target)
            with self._state:
                self._clients.discard(client)

    def _relay(self, client, target):
        """The two sides take turns, so a change of speaker marks the start of each message."""
        unanswered = None
        while True:
            speaker = select.select([client, target], [], [])[0][0]
            if speaker is client and unanswered is None:
                unanswered, header = _read_call_header(client)
                self.calls.append(unanswered)
                self._apply_faults("before", unanswered)
                target.sendall(header)
                continue
            data = speaker.recv(1 << 16)
            if not data:
                return
            if speaker is target and unanswered is not None:
                self._apply_faults("after", unanswered)
                unanswered = None
            (target if speaker is client else client).sendall(data)

    def _apply_faults(self, when, method):
        with self._state:
            while self._stall and self._stall.matches(when, method):
                self._stall.fired = method
                self._state.wait()
            cut = self._cut
            if not cut or not cut.matches(when, method):
                return
            cut.remaining -= 1
            if cut.remaining:
                return
            self._cut = None
            cut.fired = method
        try:
            if cut.action:
                cut.action()
        except Exception as failure:
            self._action_failure = failure
        if cut.stay_down:
            self.down()
        raise ConnectionAbortedError


def _read_exactly(source, size):
    data = source.recv(size, socket.MSG_WAITALL)
    if len(data) < size:
        raise ConnectionResetError
    return data


def _read_call_header(client):
    """The method name and the bytes read, from a message in the strict binary protocol."""
    prefix = _read_exactly(client, 8)
    _version, length = struct.unpack(">II", prefix)
    name = _read_exactly(client, length)
    return name.decode(), prefix + name
