"""Runs `tarn serve`, and turns a crash or a sanitizer report into a test failure."""

import os
import re
import signal
import subprocess
from pathlib import Path

from tests.bed.client import Client, run_mariadb
from tests.bed.support import REPOSITORY, free_port, listening, tail, wait_until

TARN = Path(os.environ.get("TARN") or REPOSITORY / "build/tarn").resolve()

_SANITIZER_REPORT = re.compile(
    r"^.*((ERROR|WARNING): \w+Sanitizer|: runtime error: )", re.MULTILINE
)


class TarnServer:
    """A server with its data and log in `folder`. Its port stays the same across restarts."""

    def __init__(self, folder, file_roots=(), memory_limit=None, arguments=(), environment=None):
        self.data = Path(folder) / "data"
        self.log_path = Path(folder) / "tarn.log"
        self.port = free_port()
        self.environment = os.environ | (environment or {})
        self.process = None
        self.command = [str(TARN), "serve", "--data", str(self.data), "--port", str(self.port)]
        for root in file_roots:
            self.command += ["--file-root", str(root)]
        if memory_limit:
            self.command += ["--memory-limit", memory_limit]
        self.command += map(str, arguments)

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def start(self):
        assert self.process is None, "the server is already started"
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=self.environment
            )
        try:
            wait_until(
                lambda: not self.running or listening(self.port), "Tarn to listen", interval=0.003
            )
        except BaseException:
            self.kill()
            raise
        if not self.running:
            code = self.process.returncode
            self.process = None
            raise AssertionError(f"Tarn exited with {code} at start:\n{tail(self.log_path)}")
        return self

    def stop(self):
        """Sends SIGTERM, and fails unless the server exits cleanly."""
        self._end(signal.SIGTERM, expected_code=0)

    def kill(self):
        """Sends SIGKILL, and fails if the server had already died."""
        self._end(signal.SIGKILL, expected_code=-signal.SIGKILL)

    def restart(self, kill=False):
        if kill:
            self.kill()
        else:
            self.stop()
        return self.start()

    def connect(self, database=None, **options):
        return Client(self.port, database, **options)

    def mariadb(self, script, *options, **keywords):
        return run_mariadb(self.port, script, *options, **keywords)

    def _end(self, signal_number, expected_code):
        process, self.process = self.process, None
        if process is None:
            return
        process.send_signal(signal_number)
        try:
            code = process.wait(timeout=60)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            raise AssertionError(f"Tarn did not stop:\n{tail(self.log_path)}") from None
        log = self.log
        if report := _SANITIZER_REPORT.search(log):
            raise AssertionError(f"sanitizer report:\n{log[report.start() :][:8000]}")
        if code != expected_code:
            raise AssertionError(f"Tarn exited with {code}:\n{tail(self.log_path)}")
