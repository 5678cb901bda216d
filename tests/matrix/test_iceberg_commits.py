"""Locks, swaps, renames and function listings on every release of the metastore."""

from concurrent.futures import ThreadPoolExecutor

from tests.bed.metastore import ttypes
from tests.bed.support import wait_until


def locks_in(hms, database):
    locks = hms.show_locks(ttypes.ShowLocksRequest()).locks
    return [lock for lock in locks if lock.dbname == database]


def test_an_iceberg_table_from_create_to_drop(lake, hms, name):
    lake.run(
        f"CREATE TABLE {name} STORED BY ICEBERG AS SELECT 'x' AS gone, 1 AS id",
        f"ALTER TABLE {name} DROP COLUMN gone",
        f"INSERT INTO {name} VALUES (2)",
        f"ALTER TABLE {name} RENAME TO {name}_new",
        f"UPDATE {name}_new SET id = 3 WHERE id = 1",
    )
    assert lake.column(f"SELECT id FROM {name}_new ORDER BY 1") == [2, 3]
    assert locks_in(hms, lake.database) == []
    lake.execute(f"DROP TABLE {name}_new")
    assert f"{name}_new" not in hms.get_all_tables(lake.database)


def test_a_commit_waits_for_another_engines_lock(lake, hms, name):
    lake.execute(f"CREATE TABLE {name} (id INT) STORED BY ICEBERG")
    component = ttypes.LockComponent(
        ttypes.LockType.EXCLUSIVE, ttypes.LockLevel.TABLE, lake.database, name
    )
    lock = hms.lock(ttypes.LockRequest([component], user="other", hostname="elsewhere"))
    with ThreadPoolExecutor() as pool:
        inserting = pool.submit(lake.execute, f"INSERT INTO {name} VALUES (1)")
        try:
            wait_until(lambda: len(locks_in(hms, lake.database)) == 2)
            assert not inserting.done()
        finally:
            hms.unlock(ttypes.UnlockRequest(lock.lockid))
    assert inserting.result() == 1


def test_java_functions_are_listed(lake, hms, name):
    hms.create_function(
        ttypes.Function(name, lake.database, "com.example.F", "me", ttypes.PrincipalType.USER, 0, 1)
    )
    assert any(name in row[0] for row in lake.rows("SHOW FUNCTIONS"))
