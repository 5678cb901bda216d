"""The program's commands and options."""

import subprocess
from decimal import Decimal

import pytest

from tests.bed.support import free_port
from tests.bed.tarn import TARN, TarnServer


def tarn(*arguments):
    command = [TARN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)


def test_demo_leaves_data_that_a_server_serves(tmp_path):
    folder = tmp_path / "a demo's folder"
    demo = tarn("demo", folder)
    assert (demo.returncode, demo.stderr) == (0, "")
    west = [Decimal(i * 37 % 200) + Decimal("0.99") for i in range(3, 91, 4) if i % 3 > 0]
    assert f"| west   |     {len(west)} | {sum(west)} |" in demo.stdout
    assert "synced" in demo.stdout

    with TarnServer(folder, [folder / "lake"]) as server, server.connect("crm") as client:
        join = "SELECT COUNT(*) FROM customers c JOIN lake.sales.orders o ON o.customer_id = c.id"
        assert client.one(join) == 90
    assert "File exists" in tarn("demo", folder).stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "Name a command"),
        (["sevre"], "Unknown command 'sevre'"),
        (["serve"], "needs --data"),
        (["serve", "--data"], "--data needs a value"),
        (["serve", "folder"], "Unknown option 'folder'"),
        (["serve", "--port", "70000"], "--port takes a number"),
        (["serve", "--memory-limit", "512"], "--memory-limit takes"),
    ],
)
def test_wrong_usage_is_explained(arguments, complaint):
    result = tarn(*arguments)
    assert result.returncode == 2
    assert complaint in result.stderr and "Usage:" in result.stderr


def test_a_taken_folder_or_port_is_refused(server, db, tmp_path):
    folder = tarn("serve", "--data", server.data, "--port", free_port())
    assert folder.returncode == 1 and str(server.data) in folder.stderr
    port = tarn("serve", "--data", tmp_path / "data", "--port", server.port)
    assert port.returncode == 1 and "Address already in use" in port.stderr
    assert db.one("SELECT 1") == 1


def test_only_loopback_until_root_has_a_password(tmp_path):
    """No machine has the second address, so the test gets past the guard and opens no port."""
    serve = "serve", "--data", tmp_path / "data", "--port", free_port(), "--bind"
    for address in ("0.0.0.0", "192.0.2.1"):
        result = tarn(*serve, address)
        assert result.returncode == 1 and "root has no password" in result.stderr
    change = tarn("sql", "--data", tmp_path / "data", "-e", "ALTER USER root IDENTIFIED BY 'word'")
    assert change.returncode == 0, change.stderr
    assert "Cannot assign requested address" in tarn(*serve, "192.0.2.1").stderr


def test_the_default_address(tmp_path):
    """The first line names it, whether it was free or not."""
    command = [TARN, "serve", "--data", tmp_path / "data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        line = server.stdout.readline()
        server.terminate()
    assert b"127.0.0.1" in line and b"2881" in line
