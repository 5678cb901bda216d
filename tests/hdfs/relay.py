"""A TCP relay that counts and cuts connections, and loses or changes one reply."""

import select
import socket
import socketserver
import threading
from contextlib import suppress

from tests.bed.support import LOOPBACK, free_port


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target_port):
        self.port = free_port()
        super().__init__((LOOPBACK, self.port), None)
        self.address = f"{LOOPBACK}:{self.port}"
        self.target_port = target_port
        self.clients = []
        self.traffic = bytearray()
        self.lose_reply_to = None  # bytes of a request; None again once it has happened
        self.change_next_reply = False
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.cut()
        self.server_close()

    def cut(self):
        for client in self.clients:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def finish_request(self, client, address):
        self.clients.append(client)
        doomed = False
        with suppress(OSError), socket.create_connection((LOOPBACK, self.target_port)) as server:
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = bytearray(source.recv(1 << 16))
                if not data or (doomed and source is server):
                    return
                self.traffic += data
                if source is client and self.lose_reply_to and self.lose_reply_to in data:
                    doomed, self.lose_reply_to = True, None
                if source is server and self.change_next_reply:
                    self.change_next_reply = False
                    data[-1] ^= 1
                (server if source is client else client).sendall(data)
