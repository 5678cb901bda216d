"""What the outside services have in common: a folder, a port, a log and a process."""

import importlib.util
import os
import subprocess
from pathlib import Path

from tests.bed.support import free_port, listening, tail, wait_until

SPARK_HOME = Path(importlib.util.find_spec("pyspark").origin).parent

_LOG4J_PROPERTIES = """\
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d{HH:mm:ss} %p %c{1}: %m%n%ex{8}
"""


class Service:
    """A program that listens on a loopback port. Subclasses say how to run it."""

    def __init__(self, folder, port=None):
        self.folder = Path(folder).resolve()
        self.port = port or free_port()
        self.log_path = self.folder / "service.log"
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def prepare(self):
        """Fills the folder before each start."""

    def command(self):
        raise NotImplementedError

    def environment(self):
        return os.environ

    def ready(self):
        return listening(self.port)

    def start(self, detached=False):
        """Returns once the service answers. A detached one outlives this process and terminal."""
        assert self.process is None, f"{type(self).__name__} is already started"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.prepare()
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [str(word) for word in self.command()],
                cwd=self.folder,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=detached,
            )
        try:
            wait_until(self._ready_unless_dead, type(self).__name__, timeout=300)
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        process, self.process = self.process, None
        if process is None:
            return
        process.terminate()
        try:
            process.wait(timeout=30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def restart(self):
        self.stop()
        return self.start()

    def _ready_unless_dead(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"{type(self).__name__} did not start:\n{tail(self.log_path)}")
        return self.ready()


class JavaService(Service):
    """A JVM in UTC that logs only warnings and can listen only on loopback."""

    # The optimising compiler costs more than it gains on tiny data.
    compiler_options = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")

    def prepare(self):
        (self.folder / "tmp").mkdir(exist_ok=True)
        (self.folder / "log4j2.properties").write_text(_LOG4J_PROPERTIES)
        source = Path(__file__).with_name("loopback_only.c")
        library = self.folder / "loopback_only.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)

    def environment(self):
        return os.environ | {"LD_PRELOAD": str(self.folder / "loopback_only.so")}

    def java_options(self):
        return [
            *self.compiler_options,
            "-XX:ReservedCodeCacheSize=256m",
            "-Duser.timezone=UTC",
            "-Dfile.encoding=UTF-8",
            "-Djava.net.preferIPv4Stack=true",
            f"-Djava.io.tmpdir={self.folder / 'tmp'}",
            f"-Dlog4j.configurationFile={self.folder / 'log4j2.properties'}",
        ]
