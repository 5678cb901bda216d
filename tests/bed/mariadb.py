"""A real MariaDB with a data folder of its own: the reference for MySQL's semantics."""

import os
import shutil
import subprocess

import pymysql

from tests.bed.client import Client
from tests.bed.service import Service
from tests.bed.support import LOOPBACK


class MariaDb(Service):
    """Compares strings as Tarn does: with case, and with no padding."""

    def connect(self, database=None, **options):
        return Client(self.port, database, **({"collation": "utf8mb4_nopad_bin"} | options))

    def prepare(self):
        if not (self.folder / "data").exists():
            options = ["--auth-root-authentication-method=normal", "--skip-test-db"]
            command = ["mariadb-install-db", *self._storage_options(), *options]
            result = subprocess.run(command, capture_output=True, text=True)
            assert result.returncode == 0, result.stdout + result.stderr

    def command(self):
        return [
            # Debian leaves /usr/sbin out of an ordinary user's PATH.
            shutil.which("mariadbd") or "/usr/sbin/mariadbd",
            *self._storage_options(),
            f"--bind-address={LOOPBACK}",
            f"--port={self.port}",
            "--socket=mariadb.socket",
            "--character-set-server=utf8mb4",
            "--collation-server=utf8mb4_nopad_bin",
            "--default-time-zone=+00:00",
        ]

    def ready(self):
        try:
            self.connect().close()
        except pymysql.OperationalError:
            return False
        return True

    def _storage_options(self):
        options = ["--no-defaults", f"--datadir={self.folder / 'data'}"]
        options += ["--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"]
        return [*options, "--user=root"] if os.geteuid() == 0 else options
