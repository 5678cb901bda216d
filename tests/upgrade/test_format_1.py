"""A data folder of format 1 opens whole. format_1.sql says what it holds."""

import tarfile
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pytest

from tests.bed.tarn import TarnServer


@pytest.fixture(params=["first start", "after a crash"])
def upgraded(request, tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(tmp_path)
    with TarnServer(tmp_path) as server:
        if request.param == "after a crash":
            server.restart(kill=True)
        assert (server.data / "format").read_text() == "2\n"
        yield server


def test_tables_views_catalogs_and_sync(upgraded):
    with upgraded.connect("shop") as root:
        root.execute("INSERT INTO items (name) VALUES ('new')")
        assert root.rows("SELECT * FROM items ORDER BY id") == [
            (1, "Säge", Decimal("1.50"), "tool", datetime(2024, 2, 29, 12, 0, 0, 125000)),
            (2, "top", Decimal("1.50"), "toy", None),
            (3, "new", Decimal("1.50"), None, None),
        ]
        assert root.error("INSERT INTO items (name) VALUES ('SAGE')").code == 1062
        assert root.column("SELECT * FROM tools") == ["Säge"]
        assert root.column("SHOW CATALOGS") == ["internal", "own", "project"]
        assert "ACCESSKEY = '********'" in root.one("SHOW CREATE CATALOG project")[1]
        assert root.one("SELECT a FROM own.synced.t") == 7
        assert root.column("SHOW PARTITIONS own.lake.events") == ["day=a%2Fb"]
        root.execute("REPAIR SYNC FOR DATABASE synced")  # The server has another port now.
        assert ("synced", "t", "synced") in [row[:3] for row in root.rows("SHOW SYNC STATUS")]


def test_accounts_have_the_rights_that_they_had_and_no_more(upgraded):
    with upgraded.connect(user="boss", password="one") as boss:
        assert boss.column("SHOW GRANTS") == [
            "GRANT ALL PRIVILEGES ON *.* TO `boss`@`%` WITH GRANT OPTION"
        ]
    with upgraded.connect(user="everything") as reader:
        assert reader.rows("SELECT * FROM shop.hidden") == []
        assert reader.error("SELECT * FROM own.lake.events").code == 11083
    with upgraded.connect(user="some", password="two") as some:
        assert some.one("SELECT COUNT(*) FROM shop.items") == 2
        assert some.one("SELECT a FROM own.synced.t") == 7
        assert some.error("SELECT * FROM shop.hidden").code == 1142
