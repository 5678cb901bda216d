"""A data folder that another build filled opens whole. `make test-upgrade FROM=COMMIT` builds that
commit; without it, today's build plays both parts, which keeps the contents valid."""

import os
import subprocess

import pytest

from tests.bed.odps import OdpsServer
from tests.bed.support import CACHE, REPOSITORY, file_lock
from tests.bed.tarn import TARN, TarnServer
from tests.upgrade.contents import check, fill


def build(commit):
    def git(*words):
        return subprocess.check_output(["git", "-C", REPOSITORY, *words])

    commit = (
        git("rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}").decode().strip()
    )
    folder = CACHE / "releases" / commit
    with file_lock(folder):
        if not (folder / "build/tarn").exists():
            folder.mkdir(exist_ok=True)
            subprocess.run(["tar", "-x", "-C", folder], input=git("archive", commit), check=True)
            environment = os.environ | {
                "MAKEFLAGS": "",
                "CMAKE_OPTIONS": "-DCMAKE_BUILD_TYPE=Debug",
            }
            subprocess.run(["make", "-C", folder, "BUILD=build"], env=environment, check=True)
    return folder / "build/tarn"


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_every_kind_of_object_is_kept(tmp_path, ending):
    commit = os.environ.get("TARN_UPGRADE_FROM")
    warehouse = tmp_path / "warehouse"
    warehouse.mkdir()
    server = TarnServer(tmp_path, [warehouse])
    server.command[0] = str(build(commit) if commit else TARN)
    with server, OdpsServer() as odps:
        stored = fill(server, warehouse, odps)
        getattr(server, ending)()
        server.command[0] = str(TARN)
        check(server.start(), stored)
        check(server.restart(), stored)
