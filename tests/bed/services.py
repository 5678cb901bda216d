"""The set of services that a test run uses: its own, or those that several runs share."""

import json
import os
import signal
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from tests.bed.mariadb import MariaDb
from tests.bed.metastore import Metastore
from tests.bed.spark import Spark
from tests.bed.spark_thrift import SparkThrift
from tests.bed.support import wait_until

_RECORD = "services.json"


class Services:
    """Each attribute gives a running service: one in `running`, or else one started on demand."""

    def __init__(self, folder, running=None, detached=False):
        self.folder = Path(folder).resolve()
        self.warehouse = self.folder / "warehouse"
        self.warehouse.mkdir(parents=True, exist_ok=True)
        self.running = running or {}
        self._detached = detached
        self.started = ExitStack()

    @cached_property
    def metastore(self):
        return self._provide("metastore", Metastore, warehouse=self.warehouse)

    @cached_property
    def spark(self):
        return self._provide("spark", Spark, metastore=self.metastore)

    @cached_property
    def spark_thrift(self):
        """Never shared between runs, so that its jobs are this run's alone."""
        folder = self.started.enter_context(tempfile.TemporaryDirectory(prefix="tarn-thrift-"))
        return self.started.enter_context(SparkThrift(folder, self.metastore))

    @cached_property
    def mariadb(self):
        return self._provide("mariadb", MariaDb)

    def _provide(self, name, kind, **options):
        if name not in self.running:
            service = kind(self.folder / name, **options).start(self._detached)
            self.started.callback(service.stop)
            self.running[name] = {"port": service.port, "pid": service.process.pid}
            return service
        service = kind(self.folder / name, port=self.running[name]["port"], **options)
        if not service.ready():
            raise RuntimeError(f"the shared {name} is not running; see {service.log_path}")
        return service


@contextmanager
def open_services():
    """The services in $TARN_TEST_SERVICES if that is set, else ones that stop with the block."""
    if shared := os.environ.get("TARN_TEST_SERVICES"):
        record = Path(shared) / _RECORD
        if not record.exists():
            raise RuntimeError(f"no services in {shared}; run: python -m tests.bed up {shared}")
        services = Services(shared, json.loads(record.read_text()))
        with services.started:
            yield services
        return
    with tempfile.TemporaryDirectory(prefix="tarn-services-") as folder:
        services = Services(folder)
        with services.started:
            yield services


def up(folder):
    """Starts those of the folder's services that are not running, and leaves them running."""
    services = Services(folder, _still_running(folder), detached=True)
    with services.started:
        for name in ("metastore", "spark", "mariadb"):
            print(f"{name}: port {getattr(services, name).port}", flush=True)
        (services.folder / _RECORD).write_text(json.dumps(services.running))
        services.started.pop_all()


def down(folder):
    for entry in _still_running(folder).values():
        os.kill(entry["pid"], signal.SIGTERM)
    wait_until(lambda: not _still_running(folder), "the services to stop")
    (Path(folder) / _RECORD).unlink(missing_ok=True)


def _still_running(folder):
    folder = Path(folder).resolve()
    record = folder / _RECORD
    entries = json.loads(record.read_text()) if record.exists() else {}
    return {name: entry for name, entry in entries.items() if _works_in(entry["pid"], folder)}


def _works_in(pid, folder):
    """Tells a service from a stranger that has since been given its process id."""
    try:
        return Path(f"/proc/{pid}/cwd").readlink().is_relative_to(folder)
    except OSError:
        return False
