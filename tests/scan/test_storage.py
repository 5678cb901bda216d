"""Which paths a table may lead the server to."""

import os
import tempfile
from pathlib import Path

import pytest

from tests.scan.tables import external, write


@pytest.fixture
def outside():
    """A folder under no file root, with one file."""
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder) / "f", {"n": [7]})
        yield Path(folder)


@pytest.fixture
def table_at(lake, hms, tmp_path):
    """Moves a table behind Tarn's back, as another engine may, and returns a query of it."""
    name = external(lake, tmp_path, "n BIGINT")

    def move(location):
        table = hms.get_table(lake.database, name)
        table.sd.location = location
        hms.alter_table(lake.database, name, table)
        return f"SELECT n FROM {name}"

    return move


def check_refused(client, sql):
    error = client.error(sql)
    assert error.code == 1290
    assert "--file-root" in error.message


def test_a_location_outside_the_roots_is_refused(lake, table_at, outside, tmp_path):
    check_refused(lake, table_at(f"file:{outside}"))
    check_refused(lake, table_at(f"file:{outside}/missing"))
    check_refused(lake, table_at(f"file:{tmp_path}/{os.path.relpath(outside, tmp_path)}"))


@pytest.mark.parametrize("target", ["f", "."])
def test_links_are_resolved_first(lake, outside, tmp_path, target):
    table = external(lake, tmp_path, "n BIGINT")
    (tmp_path / "link").symlink_to(outside / target)
    check_refused(lake, f"SELECT n FROM {table}")


def test_a_link_within_the_roots_is_followed(lake, tmp_path):
    write(tmp_path / "real" / "f", {"n": [7]})
    (tmp_path / "link").symlink_to(tmp_path / "real")
    assert lake.one(f"SELECT n FROM {external(lake, tmp_path / 'link', 'n BIGINT')}") == 7


def test_names_are_never_patterns_or_escapes(lake, table_at, tmp_path):
    write(tmp_path / "a b%20" / "*[x]?'.parquet", {"n": [7]})
    for prefix in ["file:", "file://"]:
        assert lake.one(table_at(f"{prefix}{tmp_path}/a b%20/")) == 7


def test_the_servers_own_folder_is_never_data(start_server, metastore, lake, table_at):
    server = start_server(extra_roots=[Path(tempfile.gettempdir())])
    with server.connect() as client:
        client.execute(f"USE {client.create_hms_catalog(metastore.uri)}.{lake.database}")
        error = client.error(table_at(f"file:{server.data}"))
    assert error.code == 1290
    assert "own data folder" in error.message


def test_a_root_covers_whole_segments_only(start_server, metastore, lake, table_at, outside):
    write(outside / "lake" / "f", {"n": [7]})
    write(outside / "lake2" / "f", {"n": [8]})
    with start_server(extra_roots=[outside / "lake"]).connect() as client:
        client.execute(f"USE {client.create_hms_catalog(metastore.uri)}.{lake.database}")
        assert client.one(table_at(f"file:{outside}/lake")) == 7
        check_refused(client, table_at(f"file:{outside}/lake2"))


def test_a_pipe_is_an_error_and_no_wait(lake, tmp_path):
    table = external(lake, tmp_path, "n BIGINT")
    os.mkfifo(tmp_path / "pipe")
    assert lake.error(f"SELECT n FROM {table}").code == 11018


def test_other_storage_is_refused_by_name(lake, name):
    error = lake.error(f"CREATE EXTERNAL TABLE {name} (n INT) STORED AS PARQUET LOCATION 'gs:/b'")
    assert error.code == 1235
    assert "gs storage" in error.message
