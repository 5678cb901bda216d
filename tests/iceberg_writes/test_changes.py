"""DELETE, UPDATE, MERGE and OPTIMIZE TABLE, and the writer rules of format version 3."""

import random

import pytest

from tests.iceberg.builder import HandMadeTable, field
from tests.iceberg_writes.support import EQUALITY_DELETES, POSITION_DELETES, local_path, read_vector

pytestmark = pytest.mark.slow

LINEAGE = "SELECT id, _row_id, _last_updated_sequence_number FROM {t} ORDER BY 1"
MERGE = """
    MERGE INTO {t} t USING (SELECT 1 AS id, 'one' AS s UNION ALL SELECT 2, NULL
                            UNION ALL SELECT 8, 'new' UNION ALL SELECT 9, NULL) u ON t.id = u.id
    WHEN MATCHED AND u.s IS NULL THEN DELETE
    WHEN MATCHED THEN UPDATE SET s = concat(t.s, u.s), p = 7
    WHEN NOT MATCHED AND u.s IS NOT NULL THEN INSERT (id, s) VALUES (id, s)
    WHEN NOT MATCHED BY SOURCE AND id = 3 THEN UPDATE SET s = 'alone'"""


@pytest.mark.parametrize(("version", "stored_as"), [(2, "parquet"), (2, "orc"), (3, "parquet")])
def test_changes_as_spark_reads_them(table, version, stored_as):
    properties = {"write.format.default": stored_as, "write.delete.mode": "merge-on-read"}
    table.create("id INT, s STRING", "PARTITIONED BY (p INT)", version, **properties)
    values = ", ".join(f"({number}, 's{number}', {number % 2})" for number in range(8))
    table.run(f"INSERT INTO {{t}} VALUES {values}")
    assert table.run("DELETE FROM {t} WHERE id IN (0, 7)") == 2
    assert table.run("UPDATE {t} SET id = id + 10, s = id WHERE id = 4") == 1
    assert table.run(MERGE) == 4
    assert table.run("DELETE FROM {t} WHERE id = 99") == 0
    expected = [(1, "s1one", 7), (3, "alone", 1), (5, "s5", 1), (6, "s6", 0), (8, "new", None)]
    assert table.agreed() == [*expected, (14, "14", 0)]
    formats = {file["file_format"] for file in table.live_files(POSITION_DELETES)}
    assert formats == {"PUFFIN" if version == 3 else stored_as.upper()}
    operations = [snapshot["summary"]["operation"] for snapshot in table.metadata["snapshots"]]
    assert operations == ["append", "delete", "overwrite", "overwrite"]

    table.spark("DELETE FROM {t} WHERE id IN (5, 14)")
    del expected[2]
    assert table.rows() == expected
    assert table.rows("OPTIMIZE TABLE {t}")[0][1:] == ("optimize", "status", "OK")
    assert table.snapshot["summary"]["operation"] == "replace"
    assert (len(table.live_files()), table.live_files(POSITION_DELETES)) == (4, [])
    assert table.agreed() == expected
    compacted = table.snapshot
    table.run("OPTIMIZE TABLE {t}")
    assert table.snapshot == compacted


def test_the_writer_rules_of_version_3_on_a_table_that_spark_wrote_as_version_2(table):
    table.spark("""CREATE TABLE {t} (id BIGINT) USING iceberg TBLPROPERTIES ('format-version' = '2',
        'write.delete.mode' = 'merge-on-read', 'write.delete.granularity' = 'partition')""")
    table.spark("INSERT INTO {t} SELECT id FROM range(0, 30, 1, 3)")
    table.spark("DELETE FROM {t} WHERE id IN (1, 11)")
    first, second, third = [
        row[0] for row in table.rows("SELECT _file FROM {t} WHERE id % 10 = 0 ORDER BY id")
    ]
    (shared,) = table.live_files(POSITION_DELETES)
    table.run("ALTER TABLE {t} SET TBLPROPERTIES ('format-version' = '3')")

    def deletes():
        """The position delete files, and each data file's vector."""
        files = table.live_files(POSITION_DELETES)
        vectors = [file for file in files if file["file_format"] == "PUFFIN"]
        by_file = {file["referenced_data_file"]: read_vector(file) for file in vectors}
        assert len(by_file) == len(vectors), "at most one vector for each data file"
        return [file["file_path"] for file in files if file not in vectors], by_file

    # A vector takes in the position deletes, whose file stays for the other data file.
    table.run("DELETE FROM {t} WHERE id = 2")
    assert deletes() == ([shared["file_path"]], {first: [1, 2]})
    # A new vector replaces the earlier one.
    table.run("DELETE FROM {t} WHERE id = 3")
    assert deletes() == ([shared["file_path"]], {first: [1, 2, 3]})
    assert [row[0] for row in table.agreed()] == sorted(set(range(30)) - {1, 2, 3, 11})
    # The position delete file goes with the last data file that needs it.
    table.run("DELETE FROM {t} WHERE id = 12")
    assert deletes() == ([], {first: [1, 2, 3], second: [1, 2]})
    # A data file with no row left goes, and its vector too.
    table.run("DELETE FROM {t} WHERE id < 10 OR id = 20")
    assert deletes() == ([], {second: [1, 2], third: [0]})
    assert first not in {file["file_path"] for file in table.live_files()}
    assert local_path(first).exists(), "older snapshots still need it"
    summary = table.snapshot["summary"]
    assert (summary["total-delete-files"], summary["total-position-deletes"]) == ("2", "3")

    # An updated row keeps its id and gets the new sequence number; a new row gets a new id.
    before = {row[0]: row[1:] for row in table.agreed(LINEAGE)}
    next_row_id = table.metadata["next-row-id"]
    table.run("""MERGE INTO {t} t USING (SELECT 13 AS id UNION ALL SELECT 50) u ON t.id = u.id
        WHEN MATCHED THEN UPDATE SET id = 40 WHEN NOT MATCHED THEN INSERT *""")
    after = {row[0]: row[1:] for row in table.agreed(LINEAGE)}
    sequence_number = table.snapshot["sequence-number"]
    assert table.snapshot["first-row-id"] == next_row_id <= after[50][0]
    assert after[50][0] < table.metadata["next-row-id"]
    assert after == {number: before[number] for number in before if number != 13} | {
        40: (before[13][0], sequence_number),
        50: (after[50][0], sequence_number),
    }
    table.run("OPTIMIZE TABLE {t}")
    assert len(table.live_files()) == 1
    assert {row[0]: row[1:] for row in table.agreed(LINEAGE)} == after
    table.spark("INSERT INTO {t} VALUES (60)")
    assert len({row[1] for row in table.rows(LINEAGE)}) == len(after) + 1


def test_equality_deletes_stay_until_they_are_folded_in(table, tmp_path):
    key = field(1, "id", "long")
    made = HandMadeTable(tmp_path, [key], version=3)
    made.commit(made.data([(1,), (2,), (3,), (4,)]))
    made.commit(made.equality_deletes([key], [(1,), (9,)]))
    table.run(
        f"CREATE TABLE {{t}} TBLPROPERTIES ('metadata_location' = 'file:{made.metadata_path}')",
        "UPDATE {t} SET id = 9 WHERE id <= 2",
    )
    assert len(table.live_files(EQUALITY_DELETES)) == 1
    assert table.agreed() == [(3,), (4,), (9,)]
    table.run("OPTIMIZE TABLE {t}")
    assert table.live_files(EQUALITY_DELETES) == []
    assert table.rows() == [(3,), (4,), (9,)]


def test_joins_limits_and_common_tables(table, db):
    db.run(
        "CREATE TABLE wanted (id INT, n INT)", "INSERT INTO wanted VALUES (1, 5), (1, 5), (2, 6)"
    )
    wanted = f"internal.{db.database}.wanted"
    table.create("id INT, n INT")
    table.run("INSERT INTO {t} VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0)")
    assert table.run(f"UPDATE {{t}} t JOIN {wanted} w USING (id) SET t.n = w.n") == 2
    assert table.run("DELETE FROM {t} ORDER BY id DESC LIMIT 1") == 1
    assert table.run("WITH c AS (SELECT 3 AS id) DELETE t FROM {t} t JOIN c USING (id)") == 1
    assert table.rows() == [(1, 5), (2, 6), (4, 0)]
    assert table.run(f"UPDATE {wanted} w JOIN {{t}} t USING (id) SET w.n = t.n + 1") == 3

    twice = f"MERGE INTO {{t}} t USING {wanted} w ON t.id = w.id WHEN MATCHED THEN "
    refusal = table.error(twice + "UPDATE SET *")
    assert refusal.code == 1242 and "more than one row" in refusal.message
    assert table.run(twice + "DELETE") == 2
    assert table.rows() == [(4, 0)]


def test_changes_that_are_refused_by_name(table, db, name):
    table.create("id INT", version=1)
    refusal = table.error("DELETE FROM {t}")
    assert refusal.code == 1235 and "format-version" in refusal.message
    table.run(f"CREATE TABLE {name}_hive (id INT) STORED AS PARQUET")
    merge = "MERGE INTO %s t USING (SELECT 1 AS id) u ON t.id = u.id WHEN MATCHED THEN DELETE"
    for sql in ["UPDATE %s SET id = 1", "OPTIMIZE TABLE %s", merge]:
        assert table.error(sql % f"{name}_hive").code == 1235
    db.execute("CREATE TABLE own (id INT)")
    assert "MERGE" in db.error(merge % "own").message
    table.run("BEGIN", f"INSERT INTO internal.{db.database}.own VALUES (1)")
    assert table.error("UPDATE {t} SET id = 1").code == 1568
    table.run("ROLLBACK")


def test_a_random_history_agrees_with_a_model(table):
    draw = random.Random(1)
    table.create("id INT, n INT", "PARTITIONED BY SPEC (bucket(2, id))")
    model = {}
    for step in range(24):
        ids = draw.sample(range(30), 6)
        listed = ", ".join(map(str, ids))
        source = " UNION ALL ".join(f"SELECT {number} AS id, {step} AS n" for number in ids)
        kind = draw.choice(["merge", "merge", "merge", "update", "delete", "optimize", "spec"])
        if step == 12:
            table.run("ALTER TABLE {t} SET TBLPROPERTIES ('format-version' = '3')")
        if kind == "merge":
            table.run(f"""MERGE INTO {{t}} t USING ({source}) u ON t.id = u.id
                WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
            model |= dict.fromkeys(ids, step)
        elif kind == "update":
            table.run(f"UPDATE {{t}} SET n = -n WHERE id IN ({listed})")
            model |= {number: -model[number] for number in ids if number in model}
        elif kind == "delete":
            table.run(f"DELETE FROM {{t}} WHERE id IN ({listed})")
            model = {number: n for number, n in model.items() if number not in ids}
        elif kind == "optimize":
            table.run("OPTIMIZE TABLE {t}")
        else:
            spec = draw.choice(["", "truncate(10, id)", "bucket(2, id), n"])
            table.run(f"ALTER TABLE {{t}} SET PARTITION SPEC ({spec})")
        assert (table.agreed if step % 12 == 11 else table.rows)() == sorted(model.items())
