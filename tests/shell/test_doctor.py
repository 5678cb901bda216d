"""`tarn doctor` on local files and buckets. tests/hdfs breaks the hops of a Kerberised lake."""

import re

import pytest

from tests.bed.s3 import S3, create_location
from tests.bed.support import LOOPBACK, free_port
from tests.shell.support import doctor_hops, run_tarn


@pytest.fixture
def catalog(db, name, tmp_path):
    db.run(
        f"CREATE EXTERNAL CATALOG {name} PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{tmp_path}')",
        f"USE {name}.`default`",
    )
    return name


def test_lists_each_table_with_its_reason(server, db, catalog, tmp_path):
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/file").write_text("This is not Parquet.")
    db.run(
        "CREATE TABLE good (n INT) STORED AS PARQUET",
        "INSERT INTO good VALUES (1)",
        f"CREATE EXTERNAL TABLE bad (n INT) STORED AS PARQUET LOCATION '{tmp_path}/bad'",
    )
    output, errors = run_tarn("doctor", "-P", server.port, catalog, code=1)
    assert doctor_hops(output) == [("ok", "metastore"), ("ok", "location")]
    assert "readable    default.good\n" in output and "1 of 2 tables are readable" in output
    assert re.search(r"UNREADABLE  default\.bad: .*bad/file.*\(error 11018\)", output)
    assert "not every table is readable" in errors


def test_missing_file_root_without_a_server(tmp_path):
    (tmp_path / "lake").mkdir()
    data, root = ["--data", tmp_path / "data"], ["--file-root", tmp_path / "lake"]
    script = f"""CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{root[1]}');
                 CREATE TABLE c.`default`.t (n INT) STORED AS PARQUET"""
    run_tarn("sql", *data, *root, script=script)
    assert "1 of 1 tables" in run_tarn("doctor", "c", *data, *root)[0]
    output = run_tarn("doctor", "c", *data, code=1)[0]
    assert "First failing hop: location" in output and "--file-root" in output


def test_bucket(server, db, catalog, tmp_path):
    with S3(tmp_path / "s3") as s3:
        bucket = s3.create_bucket()
        s3.put(bucket, "t/file", b"1\n")
        location = create_location(db, f"s3://{bucket}", **s3.credential())
        db.run(f"CREATE EXTERNAL TABLE t (n INT) STORED AS TEXTFILE LOCATION 's3://{bucket}/t'")
        output = run_tarn("doctor", "-P", server.port, catalog)[0]
        assert doctor_hops(output)[1:] == [("ok", "location"), ("ok", "bucket"), ("ok", "bucket")]
        dead = f"HOST = 'http://{LOOPBACK}:{free_port()}', ACCESSID = 'a', ACCESSKEY = 'hunter2'"
        for change, words in [("ACCESSKEY = 'hunter2'", "ACCESSKEY"), (dead, "HOST")]:
            db.run(f"ALTER LOCATION {location} SET CREDENTIAL ({change})")
            output = run_tarn("doctor", "-P", server.port, catalog, code=1)[0]
            assert "First failing hop: bucket" in output and words in output
            assert "hunter2" not in output


def test_shows_only_what_the_user_may_use(server, db, catalog, name):
    db.run(f"CREATE USER {name}", "CREATE TABLE hidden (n INT) STORED AS PARQUET")
    doctor = ["doctor", "-P", server.port, "-u", name, catalog]
    assert "ERROR 11083" in run_tarn(*doctor, code=1)[1]
    db.run(f"GRANT USE CATALOG ON CATALOG {catalog} TO {name}")
    assert "hidden" not in run_tarn(*doctor)[0]


def test_wrong_subjects(server):
    assert "ERROR 11080" in run_tarn("doctor", "-P", server.port, "absent", code=1)[1]
    assert "ERROR 11082" in run_tarn("doctor", "-P", server.port, "internal", code=1)[1]
    assert "Usage:" in run_tarn("doctor", code=2)[1]
