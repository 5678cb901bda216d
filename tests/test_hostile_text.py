"""Hostile values stay text in DuckDB's SQL, metastore calls, paths, requests and logs."""

import json

import pytest

from tests.bed.s3 import S3, create_location
from tests.bed.s3_gateway import Gateway
from tests.hive.warehouse import add_partitions, register, storage, write_parquet
from tests.hostile import HOSTILE

PARTITIONED = {
    "hive": "(n INT) PARTITIONED BY (p STRING) STORED AS PARQUET",
    "iceberg": "(n INT, p STRING) PARTITIONED BY SPEC (p) STORED BY ICEBERG",
}


def fill_and_find(client, table, kind, location):
    """Hive's partition names cannot hold a NUL, so that one must be refused."""
    client.execute(f"CREATE TABLE {table} {PARTITIONED[kind]} LOCATION %s", location)
    taken = {n: text for n, text in enumerate(HOSTILE) if kind != "hive" or "\0" not in text}
    for n, text in enumerate(HOSTILE):
        if n not in taken:
            assert "partition" in client.error(f"INSERT INTO {table} VALUES (0, %s)", text).message
    rows = ", ".join(f"({n}, %s)" for n in taken)
    client.execute(f"INSERT INTO {table} VALUES {rows}", *taken.values())
    assert dict(client.rows(f"SELECT n, p FROM {table}")) == taken
    for n, text in enumerate(HOSTILE):
        expected = [n] if n in taken else []
        assert client.column(f"SELECT n FROM {table} WHERE p = %s", text) == expected
        assert client.column(f"SELECT n FROM {table} WHERE concat(p, '') = %s", text) == expected
    return len(taken)


def test_in_local_rows_defaults_and_comments(db):
    for text in HOSTILE:
        db.execute("CREATE TABLE t (n INT, s VARCHAR(50) DEFAULT %s)", text)
        db.execute("INSERT INTO t VALUES (1, DEFAULT), (2, %s), (3, 'other')", text)
        definition = db.one("SHOW CREATE TABLE t")[1]
        assert db.rows("SELECT * FROM t WHERE s = %s ORDER BY n", text) == [(1, text), (2, text)]
        db.run("DROP TABLE t", definition, "INSERT INTO t (n) VALUES (1)")
        assert db.one("SELECT s FROM t") == text
        db.execute("DROP TABLE t")


def test_in_names_of_tables_and_columns(db):
    for text in HOSTILE:
        quoted = "`" + text.replace("`", "``") + "`"
        create = f"CREATE TABLE {quoted} AS SELECT 7 AS {quoted}"
        if "\0" in text:
            assert db.error(create).code in (1064, 1103, 1166, 1300)
            continue
        db.execute(create)
        assert db.dicts(f"SELECT * FROM {quoted}") == [{text: 7}]
        assert db.column("SHOW TABLES") == [text]
        db.execute(f"DROP TABLE {quoted}")


@pytest.mark.parametrize("kind", PARTITIONED)
def test_in_partitions_and_their_folders(lake, name, tmp_path, kind):
    folder = tmp_path / "a/b/table"
    count = fill_and_find(lake, name, kind, f"file:{folder}")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert all(path.is_relative_to(folder) for path in files)
    assert len({path.parent for path in files if path.parent.name.startswith("p=")}) == count


@pytest.mark.slow
@pytest.mark.parametrize("kind", PARTITIONED)
def test_in_requests_to_an_object_store(db, name, tmp_path, kind):
    with S3(tmp_path / "s3") as store, Gateway(store) as gateway:
        bucket = store.create_bucket()
        create_location(db, f"s3://{bucket}", **gateway.credential())
        db.run(
            f"CREATE EXTERNAL CATALOG {name} PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{tmp_path}')",
            f"USE {name}.`default`",
        )
        fill_and_find(db, "t", kind, f"s3://{bucket}/t")
        assert all(key.startswith("t/") for key in store.list(bucket))
        requests = gateway.take_requests()
        assert requests and not any("x-injected" in str(each.headers).lower() for each in requests)
        db.execute(f"DROP CATALOG {name}")


def test_in_what_a_metastore_replies(lake, hms, name, tmp_path):
    texts = [text for text in HOSTILE if "\0" not in text]
    for n in range(len(texts)):
        write_parquet(tmp_path / f"{n} '\"`\n/f", n=[n])
    described = storage(tmp_path, {"n": "bigint"})
    described.cols[0].comment = "".join(texts)
    register(hms, lake.database, name, described, {"p": "string"}, dict.fromkeys(texts, "'"))
    parts = {
        (text,): storage(tmp_path / f"{n} '\"`\n", {"n": "bigint"}) for n, text in enumerate(texts)
    }
    add_partitions(hms, lake.database, name, parts)
    assert lake.rows(f"SELECT n, p FROM {name} ORDER BY n") == list(enumerate(texts))
    assert lake.dicts(f"SHOW FULL COLUMNS FROM {name}")[0]["Comment"] == "".join(texts)
    definition = lake.one(f"SHOW CREATE TABLE {name}")[1]
    lake.execute(definition.replace(f"`{name}`", f"`{name}_copy`", 1))
    copy = hms.get_table(lake.database, f"{name}_copy")
    assert copy.sd.cols[0].comment == "".join(texts)
    assert all(copy.parameters[text] == "'" for text in texts)


def test_in_the_logs(fresh_server):
    with fresh_server.connect() as root:
        root.execute("ALTER SYSTEM SET slow_query_milliseconds = 1")
        statements = [f"SELECT SLEEP(0.002) /* {text.replace('*', '')} */" for text in HOSTILE]
        for sql in statements:
            root.connection.query(sql.replace(" */", " */, 1"))
        root.connection.query("SELECT SLEEP(0.002), 'raw\nbreak'")
        root.error("SELECT * FROM `a\n{}`.t")
    for text in HOSTILE:
        with pytest.raises(Exception, match="1045|1043"):
            fresh_server.connect(user=text)
    audit = (fresh_server.data / "audit.log").read_text()
    records = [json.loads(line) for line in (fresh_server.log + audit).split("\n") if line]
    assert {record.get("user") for record in records} >= {t for t in HOSTILE if "\0" not in t}
    assert any("raw\nbreak" in record.get("statement", "") for record in records)
