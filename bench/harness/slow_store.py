"""Serves a folder as a read-only bucket, and adds a delay to each request.

A full S3 server in Python would cost more processor time than the queries that are measured, so
this one checks no signature and sends files with sendfile. It runs as a process of its own.
"""

import os
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

from tests.bed.service import Service
from tests.bed.support import LOOPBACK, REPOSITORY


class SlowStore(Service):
    """Any bucket's keys are the paths under `root`."""

    def __init__(self, folder, root, delay):
        super().__init__(folder)
        self.arguments = [root, self.port, delay]
        self.endpoint = f"http://{LOOPBACK}:{self.port}"

    def command(self):
        return [sys.executable, "-m", __name__, *self.arguments]

    def environment(self):
        return os.environ | {"PYTHONPATH": str(REPOSITORY)}


def _tag(status):
    return f'"{status.st_size}-{status.st_mtime_ns}"'


def _listed(prefix, entry):
    key = escape(prefix + entry.name)
    if entry.is_dir():
        return f"<CommonPrefixes><Prefix>{key}/</Prefix></CommonPrefixes>"
    size, tag = entry.stat().st_size, _tag(entry.stat())
    return f"<Contents><Key>{key}</Key><Size>{size}</Size><ETag>{tag}</ETag></Contents>"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def begin(self, status, length, **headers):
        time.sleep(self.server.delay)
        self.send_response(status)
        for name, value in (headers | {"content_length": length}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def file(self):
        return self.server.root / unquote(self.path).split("/", 2)[2]

    def do_HEAD(self):
        if self.file().is_file():
            status = self.file().stat()
            self.begin(200, status.st_size, etag=_tag(status))
        else:
            self.begin(404, 0)

    def do_GET(self):
        if query := parse_qs(urlsplit(self.path).query):
            self.send_listing(query["prefix"][0])
            return
        first, last = map(int, self.headers["range"].removeprefix("bytes=").split("-"))
        with self.file().open("rb") as file:
            status = os.fstat(file.fileno())
            sent = f"bytes {first}-{last}/{status.st_size}"
            self.begin(206, last + 1 - first, etag=_tag(status), content_range=sent)
            self.connection.sendfile(file, first, last + 1 - first)

    def send_listing(self, prefix):
        entries = "".join(_listed(prefix, entry) for entry in os.scandir(self.server.root / prefix))
        body = f"<ListBucketResult><IsTruncated>false</IsTruncated>{entries}</ListBucketResult>"
        self.begin(200, len(body.encode()))
        self.wfile.write(body.encode())


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    server = _Server((LOOPBACK, int(sys.argv[2])), _Handler)
    server.root, server.delay = Path(sys.argv[1]), float(sys.argv[3])
    server.serve_forever()
