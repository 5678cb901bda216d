"""Sync with a metastore that is down, slow or cut off, and with a server that is killed."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event
from typing import NamedTuple

import pymysql
import pytest

from tests.bed.proxy import ThriftProxy
from tests.bed.support import unique, wait_until
from tests.sync.support import (
    METASTORE_FAILED,
    create_hive_table,
    has_database,
    remote_columns,
    set_target,
    sync_states,
)


class Scenario(NamedTuple):
    """`before` and `after` are the database's tables and their columns; None for no database."""

    statement: str
    before: dict | None
    after: dict | None
    registered: bool = True


KEPT = {"kept": ["a", "b"]}
BOTH = KEPT | {"t": ["a", "b"]}
SCENARIOS = {
    "create database": Scenario("CREATE DATABASE {}", None, {}),
    "create table": Scenario("CREATE TABLE {}.t (a INT, b DATE)", KEPT, BOTH),
    "create first table": Scenario("CREATE TABLE {}.t (a INT)", {}, {"t": ["a"]}, registered=False),
    "add column": Scenario("ALTER TABLE {}.kept ADD c INT", KEPT, {"kept": ["a", "b", "c"]}),
    "drop first column": Scenario("ALTER TABLE {}.kept DROP a", KEPT, {"kept": ["b"]}),
    "drop table": Scenario("DROP TABLE {}.t", BOTH, KEPT),
    "drop database": Scenario("DROP DATABASE {}", KEPT, None),
}


def local_side(client, database):
    client.execute("SET _enable_catalog_fusion = false")
    if database not in client.column("SHOW DATABASES"):
        return None
    tables = client.column(f"SHOW TABLES FROM {database}")
    return {table: client.column(f"DESC {database}.{table}") for table in tables}


def remote_side(hms, database):
    if not has_database(hms, database):
        return None
    tables = [hms.find_table(database, table) for table in hms.get_all_tables(database)]
    return {table.tableName: [c.name for c in table.sd.cols] for table in tables if table}


class Trial:
    """One run of a scenario. It has its own proxy, which other trials' intents do not call."""

    def __init__(self, scenario, server, hms, proxy):
        self.scenario, self.server, self.hms, self.proxy = scenario, server, hms, proxy
        self.database = unique("cut")
        with server.connect() as client:
            catalog = client.create_hms_catalog(proxy.uri, SOCKET_TIMEOUT=60_000_000)
            set_target(client, catalog if scenario.registered else "")
            if scenario.before is not None:
                client.execute(f"CREATE DATABASE {self.database}")
            set_target(client, catalog)
            for table in scenario.before or {}:
                client.execute(f"CREATE TABLE {self.database}.{table} (a INT, b DATE)")
                client.execute(f"INSERT INTO {self.database}.{table} VALUES (1, '2024-01-31')")
        self.has_bystander = bool(scenario.before and scenario.after)
        if self.has_bystander:
            create_hive_table(hms, self.database, "theirs")
        proxy.reset()

    def run(self):
        """The statement's error code, or 0."""
        with self.server.connect() as client:
            try:
                client.execute(self.scenario.statement.format(self.database))
            except pymysql.MySQLError as error:
                return error.args[0]
        return 0

    def check(self, code, patience):
        scenario, database = self.scenario, self.database
        with self.server.connect() as client:
            local = local_side(client, database)
            if code == 0:
                assert local == scenario.after
            elif scenario.statement.startswith("DROP"):
                assert local in (scenario.before, scenario.after)
            else:
                assert local == scenario.before
            for table in (local or {}).keys() & (scenario.before or {}).keys():
                assert client.one(f"SELECT COUNT(b) FROM {database}.{table}") == 1

            expected = local | {"theirs": ["a"]} if self.has_bystander else local
            allowed = [expected] if scenario.registered or local else [{}, None]
            if patience:
                wait_until(lambda: remote_side(self.hms, database) in allowed, "both to agree")
            assert remote_side(self.hms, database) in allowed
            for table in local or {}:
                changed = scenario.before.get(table, local[table]) != local[table]
                version = self.hms.get_table(database, table).parameters["ob.schema_version"]
                assert version == ("2" if changed else "1")


@pytest.mark.parametrize("fault", ["cut", "outage", "kill"])
@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_a_fault_at_every_call(scenario, fault, fresh_server, metastore, hms):
    killed = Event()

    def kill():
        fresh_server.kill()
        killed.set()

    with ExitStack() as proxies:

        def new_trial():
            proxy = proxies.enter_context(ThriftProxy(metastore.port))
            return Trial(scenario, fresh_server, hms, proxy)

        rehearsal = new_trial()
        assert rehearsal.run() == 0
        calls = list(rehearsal.proxy.calls)
        assert calls
        for number, method in enumerate(calls, start=1):
            for when in ["before", "after"]:
                print(f"{fault} {when} call {number}, {method}")
                trial = new_trial()
                killed.clear()
                action = kill if fault == "kill" else None
                cut = trial.proxy.cut(number, when, action=action, stay_down=fault == "outage")
                code = trial.run()
                assert cut.fired == method
                if fault == "kill":
                    wait_until(killed.is_set, "the kill")
                    fresh_server.start()
                else:
                    assert code in (0, METASTORE_FAILED)
                    # If only the last reply is lost, one look tells the server that all is done.
                    assert code == 0 or (fault, when, number) != ("cut", "after", len(calls))
                trial.proxy.up()
                # After a kill, the server must have settled before it listens.
                trial.check(code, patience=fault != "kill")


def test_with_the_metastore_down(proxied, proxy, hms, name):
    database = proxied.database
    proxied.run("CREATE TABLE t (a INT)", "CREATE TABLE doomed (a INT)")
    proxy.down()
    for statement in [
        f"CREATE DATABASE {name}",
        "CREATE TABLE u (a INT)",
        "ALTER TABLE t ADD b INT",
        f"DROP DATABASE {database}",
        "SELECT * FROM maybe_remote",
        "SHOW SYNC STATUS",
    ]:
        error = proxied.error(statement)
        assert error.code == METASTORE_FAILED and f"127.0.0.1:{proxy.port}" in error.message
    proxied.run(f"USE {database}", "INSERT INTO t VALUES (1)")
    assert proxied.rows("SELECT * FROM t") == [(1,)]
    for statement, names in [("SHOW TABLES", ["doomed", "t"]), ("SHOW DATABASES", [database])]:
        assert [shown for shown in proxied.column(statement) if "schema" not in shown] == names
        assert [warning[1] for warning in proxied.warnings()] == [METASTORE_FAILED]

    error = proxied.error("DROP TABLE doomed")
    assert error.code == METASTORE_FAILED and "is gone" in error.message
    assert proxied.column("SHOW TABLES") == ["t"]
    proxy.up()
    proxied.execute("DROP TABLE doomed")
    assert hms.get_all_tables(database) == ["t"]
    assert proxied.error("DROP TABLE doomed").code == 1051


def test_a_repeated_drop_succeeds_though_it_was_settled_meanwhile(proxied, proxy, hms):
    proxied.execute("CREATE TABLE t (a INT)")
    proxy.down()
    assert proxied.error("DROP TABLE t").code == METASTORE_FAILED
    proxy.up()
    wait_until(lambda: not hms.find_table(proxied.database, "t"), "the placeholder to go")
    proxied.execute("DROP TABLE t")
    assert proxied.error("DROP TABLE t").code == 1051


def test_an_intent_outlives_its_catalog_and_a_start_without_metastore(
    proxied, fresh_server, proxy, hms
):
    proxy.cut(when="after", method="create_table", stay_down=True)
    assert proxied.error("CREATE TABLE t (a INT)").code == METASTORE_FAILED
    set_target(proxied, "")
    proxied.execute(f"DROP CATALOG {proxied.catalog}")
    fresh_server.restart(kill=True)
    assert hms.find_table(proxied.database, "t")
    proxy.up()
    wait_until(lambda: not hms.find_table(proxied.database, "t"), "the placeholder to go")


def test_a_local_failure_removes_the_new_placeholder(proxied, fresh_server, proxy, hms):
    """KILL lands between the two sides, and so also leaves the removal to the background."""
    stall = proxy.stall("create_table", when="after")
    with ThreadPoolExecutor() as pool, fresh_server.connect() as killer:
        outcome = pool.submit(proxied.error, "CREATE TABLE t (a INT)")
        wait_until(lambda: stall.fired, "the create to land")
        assert hms.find_table(proxied.database, "t")
        killer.execute(f"KILL QUERY {proxied.connection.thread_id()}")
        assert outcome.result().code == 1317
    wait_until(lambda: not hms.find_table(proxied.database, "t"), "the placeholder to go")
    proxy.resume()
    proxied.execute("CREATE TABLE t (a INT)")


@pytest.mark.parametrize(
    "statement, method, undoing",
    [
        ("CREATE TABLE u (a INT)", "create_table", "drop_table"),
        ("ALTER TABLE t ADD b INT", *["alter_table_with_environment_context"] * 2),
    ],
)
def test_a_call_that_lands_after_its_timeout_is_undone(
    proxied, proxy, hms, statement, method, undoing
):
    proxied.execute("CREATE TABLE t (a INT)")
    proxied.execute(f"ALTER CATALOG {proxied.catalog} SET PROPERTIES (SOCKET_TIMEOUT = 1000000)")
    proxy.stall(method)
    assert proxied.error(statement).code == METASTORE_FAILED
    proxy.calls.clear()
    wait_until(lambda: proxy.count("get_table_req") >= 2, "the server to look, and find nothing")
    proxy.resume()
    wait_until(lambda: proxy.count(undoing), "the server to undo the call")
    wait_until(lambda: remote_side(hms, proxied.database) == {"t": ["a"]}, "both sides to agree")
    assert remote_columns(hms, proxied.database, "t") == [("a", "int")]
    proxied.execute(f"ALTER CATALOG {proxied.catalog} SET PROPERTIES (SOCKET_TIMEOUT = 60000000)")
    assert sync_states(proxied, proxied.database) == {"t": "synced"}


def test_a_stalled_metastore_delays_no_local_statement(proxied, fresh_server, proxy):
    proxied.execute("CREATE TABLE t (a INT)")
    stall = proxy.stall("alter_table_with_environment_context")
    with ThreadPoolExecutor() as pool, fresh_server.connect(proxied.database) as local:
        alter = pool.submit(proxied.execute, "ALTER TABLE t ADD b INT")
        wait_until(lambda: stall.fired, "the ALTER to reach the metastore")
        local.run("INSERT INTO t VALUES (1)", "CREATE TEMPORARY TABLE scratch (a INT)")
        assert local.rows("SELECT * FROM t") == [(1,)]
        assert not alter.done()
        proxy.resume()
        alter.result()
        assert local.rows("SELECT * FROM t") == [(1, None)]
