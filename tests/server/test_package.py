"""The packages of `make package`, unpacked outside the checkout."""

import re
import subprocess

import pytest

from tests.bed.tarn import TARN

pytestmark = pytest.mark.slow


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", TARN.parent / "CPackConfig.cmake", "-B", folder)
    return folder


@pytest.mark.parametrize("kind", ["deb", "tar.gz"])
def test_the_unpacked_program_runs_the_demo(packages, tmp_path, kind):
    (package,) = packages.glob(f"tarn*.{kind}")
    if kind == "deb":
        run("dpkg-deb", "--extract", package, tmp_path)
        assert "libcurl4" in run("dpkg-deb", "--field", package, "Depends")
    else:
        run("tar", "-xf", package, "-C", tmp_path)
    (program,) = tmp_path.glob("*/bin/tarn")
    assert f"libduckdb.so => {tmp_path}" in run("ldd", program)
    assert "| north " in run(program, "demo", "demo", cwd=tmp_path)
    prefix = program.parent.parent
    assert "ExecStart=/usr/bin/tarn" in (prefix / "lib/systemd/system/tarn.service").read_text()
    page = (prefix / "share/man/man1/tarn.1").read_text().replace("\\-", "-")
    assert [
        flag for flag in re.findall(r"--[a-z-]+", run(program, "--help")) if flag not in page
    ] == []
