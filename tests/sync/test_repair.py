"""SHOW SYNC STATUS and REPAIR SYNC."""

import pytest

from tests.sync.support import (
    create_hive_table,
    has_database,
    remote_columns,
    set_target,
    sync_states,
)

DRIFT = {
    "altered": "stale",
    "clash": "conflict",
    "dropped": "orphan",
    "fine": "synced",
    "lost": "missing",
    "no way": "missing",
    "old": "missing",
    "reborn": "stale",
    "unmarked": "stale",
}


@pytest.fixture
def drifted(synced, hms):
    database = synced.database
    for table in ["fine", "altered", "dropped", "reborn", "lost", "unmarked"]:
        synced.execute(f"CREATE TABLE {table} (a INT, b DATE)")
    with synced.sync_off():
        synced.run("ALTER TABLE altered DROP a", "DROP TABLE dropped, reborn")
        for table in ["reborn", "old", "clash", "`no way`"]:
            synced.execute(f"CREATE TABLE {table} (c TEXT)")
    synced.execute("CREATE VIEW v AS SELECT 1 AS a")
    for table in ["clash", "theirs"]:
        create_hive_table(hms, database, table)
    # No metastore since Hive 1.2 honours the protection marks.
    hms.drop_table(database, "lost", True)
    unmarked = hms.get_table(database, "unmarked")
    del unmarked.parameters["ob.protected"]
    hms.alter_table(database, "unmarked", unmarked)
    return synced


def test_status_then_repair(drifted, hms):
    database = drifted.database
    rows = [row for row in drifted.dicts("SHOW SYNC STATUS") if row["Database"] == database]
    assert list(rows[0]) == ["Database", "Table", "State", "Detail"]
    assert [(row["Table"], row["State"]) for row in rows] == list(DRIFT.items())
    assert all(bool(row["Detail"]) == (row["State"] != "synced") for row in rows)
    untouched = [hms.get_table(database, table) for table in ["clash", "fine", "theirs"]]

    assert drifted.execute(f"REPAIR SYNC FOR DATABASE {database}") == 6
    assert len(drifted.warnings()) == 2
    left = sync_states(drifted, database)
    assert left == dict.fromkeys(DRIFT.keys() - {"dropped"}, "synced") | {
        "clash": "conflict",
        "no way": "missing",
    }
    assert hms.find_table(database, "dropped") is None
    assert remote_columns(hms, database, "altered") == [("b", "date")]
    assert remote_columns(hms, database, "reborn") == [("c", "string")]
    assert hms.get_table(database, "unmarked").parameters["ob.protected"] == "true"
    assert [hms.get_table(database, table.tableName) for table in untouched] == untouched
    assert drifted.rows(f"SELECT * FROM {drifted.catalog}.{database}.reborn") == []


def test_repair_of_one_table(drifted):
    assert drifted.execute("REPAIR SYNC FOR TABLE old") == 1
    assert sync_states(drifted, drifted.database) == DRIFT | {"old": "synced"}
    assert drifted.error("REPAIR SYNC FOR TABLE theirs").code == 1146
    assert drifted.error(f"REPAIR SYNC FOR DATABASE {drifted.database}_absent").code == 1049


def test_orphans_of_a_dropped_database_are_found(synced, hms, name):
    synced.execute("CREATE TABLE t (a INT)")
    with synced.sync_off():
        synced.run(f"DROP DATABASE {synced.database}", f"CREATE DATABASE {name}")
    assert sync_states(synced, synced.database) == {"t": "orphan"}
    synced.run("REPAIR SYNC", f"REPAIR SYNC FOR DATABASE {name}")
    assert hms.get_all_tables(synced.database) == []
    assert has_database(hms, name)


def test_the_advertised_address(proxied, hms):
    def url(table):
        return hms.get_table(proxied.database, table).sd.serdeInfo.parameters["url"]

    proxied.execute("CREATE TABLE early (a INT)")
    for address in ["no-port", "host:1/x?y", "host:70000"]:
        assert proxied.error("ALTER SYSTEM SET catalog_sync_address = %s", address).code == 1210
    proxied.run("ALTER SYSTEM SET catalog_sync_address = 'tarn.invalid:3306'")
    proxied.execute("CREATE TABLE late (a INT)")
    assert url("late").startswith("jdbc:mysql://tarn.invalid:3306/")
    assert sync_states(proxied, proxied.database) == {"early": "stale", "late": "synced"}
    proxied.execute("REPAIR SYNC")
    assert url("early") == url("late")


def test_both_need_sync_on(synced):
    set_target(synced, "")
    for statement in ["SHOW SYNC STATUS", "REPAIR SYNC"]:
        assert "sync is off" in synced.error(statement).message
