"""Random DDL, switches, outside changes and restarts, compared with a model at every step."""

import itertools
import random
from dataclasses import dataclass, replace

import pymysql
import pytest

from tests.bed.support import unique
from tests.sync.support import create_hive_table, has_database, set_target, sync_states

TYPES = {"INT": "int", "DATE": "date", "TEXT": "string", "BLOB": "binary"}
NAMES = ["p", "q", "r"]


@dataclass(frozen=True)
class Table:
    """`id` is None for another engine's table."""

    id: int | None
    columns: tuple
    version: int = 1


class Model:
    """Each step changes the model, and returns its SQL with the error code it should give."""

    def __init__(self, seed, server, metastore, hms):
        self.random, self.server, self.hms = random.Random(seed), server, hms
        self.numbers = itertools.count()
        self.database = unique("model")
        self.local = None
        self.remote = None
        self.on = False
        self.client = server.connect()
        self.catalog = self.client.create_hms_catalog(metastore.uri, SOCKET_TIMEOUT=60_000_000)

    def column(self):
        return f"c{next(self.numbers)}", self.random.choice(list(TYPES))

    def register(self, name, table):
        self.remote = (self.remote or {}) | {name: table}

    def entry(self, name):
        return (self.remote or {}).get(name)

    def switch(self, _name):
        self.on = not self.on or self.random.random() < 0.4
        return f"ALTER SYSTEM SET catalog_sync_target = '{self.catalog if self.on else ''}'", 0

    def restart(self, _name):
        self.client.close()
        self.client = self.server.restart(kill=self.random.random() < 0.5).connect()

    def create_database(self, _name):
        statement = f"CREATE DATABASE {self.database}"
        if self.local is not None:
            return statement, 1007
        self.local = {}
        if self.on and self.remote is None:
            self.remote = {}
        return statement, 0

    def drop_database(self, _name):
        statement = f"DROP DATABASE {self.database}"
        if self.local is None and not (self.on and self.remote is not None):
            return statement, 1008
        if self.on:
            if any(table.id is None for table in (self.remote or {}).values()):
                return statement, 1010
            self.remote = None
        self.local = None
        return statement, 0

    def create_table(self, name):
        if self.local is None:
            return self.create_database(name)
        table = Table(next(self.numbers), (self.column(), self.column()))
        columns = ", ".join(map(" ".join, table.columns))
        statement = f"CREATE TABLE {self.database}.{name} ({columns})"
        if name in self.local or (self.on and self.entry(name)):
            return statement, 1050
        self.local[name] = table
        if self.on:
            self.register(name, table)
        return statement, 0

    def drop_table(self, name):
        statement = f"DROP TABLE {self.database}.{name}"
        table = (self.local or {}).pop(name, None)
        entry = self.entry(name) if self.on else None
        if entry and entry.id is not None and (not table or table.id == entry.id):
            del self.remote[name]
        elif not table:
            return statement, 1235 if entry else 1051
        return statement, 0

    def alter_table(self, name):
        table = (self.local or {}).get(name)
        if not table:
            return None
        first, *rest = table.columns
        new = self.column()
        choices = [
            (f"ADD {' '.join(new)} FIRST", (new, first, *rest)),
            (f"ADD {' '.join(new)}", (first, *rest, new)),
            (f"RENAME COLUMN {first[0]} TO {new[0]}", ((new[0], first[1]), *rest)),
            *([(f"DROP {first[0]}", tuple(rest))] if rest else []),
        ]
        action, columns = self.random.choice(choices)
        self.local[name] = replace(table, columns=columns, version=table.version + 1)
        if self.on and self.entry(name) and self.entry(name).id == table.id:
            self.register(name, self.local[name])
        return f"ALTER TABLE {self.database}.{name} {action}", 0

    def outside_change(self, name):
        if self.entry(name):
            self.hms.drop_table(self.database, name, False)
            del self.remote[name]
        elif self.remote is not None:
            create_hive_table(self.hms, self.database, name)
            self.register(name, Table(None, (("a", "INT"),)))

    def repair(self, _name):
        if not self.on:
            return "REPAIR SYNC", 1290
        for name, state in self.states().items():
            if state == "orphan":
                del self.remote[name]
            elif state != "conflict":
                self.register(name, self.local[name])
        return "REPAIR SYNC", 0

    def states(self):
        states = {name: "orphan" for name, t in (self.remote or {}).items() if t.id is not None}
        for name, table in (self.local or {}).items():
            entry = self.entry(name)
            if not entry:
                states[name] = "missing"
            elif entry.id is None:
                states[name] = "conflict"
            else:
                states[name] = "synced" if entry == table else "stale"
        return states

    def step(self):
        weights = {
            self.create_table: 8,
            self.alter_table: 8,
            self.drop_table: 5,
            self.switch: 5,
            self.outside_change: 2,
            self.repair: 1,
            self.create_database: 1,
            self.drop_database: 1,
            self.restart: 1,
        }
        [action] = self.random.choices(list(weights), weights.values())
        planned = action(self.random.choice(NAMES))
        print(action.__name__, planned)
        if planned:
            statement, expected = planned
            try:
                self.client.execute(statement)
            except pymysql.MySQLError as error:
                assert error.args[0] == expected, error
            else:
                assert expected == 0

    def check(self):
        hms, database = self.hms, self.database
        assert has_database(hms, database) == (self.remote is not None)
        assert hms.get_all_tables(database) == sorted(self.remote or {})
        for name, table in (self.remote or {}).items():
            entry = hms.get_table(database, name)
            columns = [(column.name, column.type) for column in entry.sd.cols]
            assert columns == [(column, TYPES[kind]) for column, kind in table.columns]
            assert entry.parameters.get("ob.schema_version", "1") == str(table.version)
        for name, table in (self.local or {}).items():
            assert self.client.column(f"DESC {database}.{name}") == [c for c, _ in table.columns]
        if self.on:
            assert sync_states(self.client, database) == self.states()
        if self.local is not None:
            theirs = {name for name, t in (self.remote or {}).items() if self.on and t.id is None}
            assert self.client.column(f"SHOW TABLES FROM {database}") == sorted(
                theirs | self.local.keys()
            )


@pytest.mark.parametrize("seed", [1, 2])
def test_random_histories_agree_with_the_model(seed, fresh_server, metastore, hms):
    model = Model(seed, fresh_server, metastore, hms)
    for _ in range(120):
        model.step()
        model.check()
    set_target(model.client, "")
    model.client.close()
