"""Jars from Maven Central and programs from conda-forge, fetched once into the cache."""

import hashlib
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.bed.support import CACHE, file_lock

_FOLDER = CACHE / "matrix"

_POM = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>tarn</groupId><artifactId>matrix</artifactId><version>1</version>
  <dependencies>{dependencies}</dependencies>
</project>
"""
_DEPENDENCY = """
<dependency>
  <groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>
  <exclusions>{}</exclusions>
</dependency>"""
_EXCLUSION = "<exclusion><groupId>{}</groupId><artifactId>*</artifactId></exclusion>"


def _run(program, *arguments, **options):
    assert shutil.which(program), f"this suite needs {program}; see docs/testing.md"
    result = subprocess.run([program, *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]


def _maven(goal, *arguments, cwd):
    plugin = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1"
    _run("mvn", "-B", "-q", f"{plugin}:{goal}", *arguments, cwd=cwd)


def java_home(version):
    """The folder of that major version of OpenJDK."""
    return conda_prefix("openjdk", version)


def conda_prefix(package, version):
    """The folder in which that package is installed, with all that it needs."""
    prefix = _FOLDER / f"{package}-{version}"
    done = prefix / "complete"
    with file_lock(prefix):
        if not done.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            channel = ["--override-channels", "-c", "conda-forge"]
            _run("micromamba", "create", "-y", "-p", prefix, *channel, f"{package}={version}")
            done.touch()
    return prefix


def jars(name, artifacts):
    """A folder of jars. `artifacts` maps Maven coordinates to the groups to leave out below."""
    dependencies = "".join(
        _DEPENDENCY.format(*coordinates.split(":"), "".join(map(_EXCLUSION.format, excluded)))
        for coordinates, excluded in artifacts.items()
    )
    folder = _FOLDER / f"{name}-{hashlib.sha256(dependencies.encode()).hexdigest()[:8]}"
    with file_lock(folder):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=_FOLDER) as work:
                Path(work, "pom.xml").write_text(_POM.format(dependencies=dependencies))
                _maven("copy-dependencies", "-DincludeScope=runtime", cwd=work)
                Path(work, "target/dependency").rename(folder)
    return folder


def derby_schema(version):
    """Hive's own script that creates that version of the metastore's SQL schema."""
    folder = _FOLDER / "schemas"
    with file_lock(folder):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=_FOLDER) as work:
                artifact = "org.apache.hive:hive-standalone-metastore-server:4.0.1:tar.gz:bin"
                _maven("copy", f"-Dartifact={artifact}", f"-DoutputDirectory={work}", cwd=work)
                scripts = Path(work, "scripts")
                scripts.mkdir()
                with tarfile.open(next(Path(work).glob("*.tar.gz"))) as archive:
                    for member in archive:
                        if "/derby/hive-schema-" in member.name:
                            text = archive.extractfile(member).read()
                            (scripts / Path(member.name).name).write_bytes(text)
                scripts.rename(folder)
    return (folder / f"hive-schema-{version}.derby.sql").read_text()
