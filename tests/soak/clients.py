"""What each kind of client does, and what it may then expect to find."""

import random
from collections import Counter

import pymysql

ACCOUNTS, BALANCE = 20, 100
FIXED_ROWS = 1000
# What the faults may cause: a conflict, a lock wait, KILL, the metastore, storage, a lost server.
EXCUSED = {1053, 1158, 1205, 1213, 1317, 3101, 11018, 11101, 11110, 11113, 2003, 2006, 2013}


def set_up(root, bucket):
    root.run(
        "CREATE DATABASE soak",
        "CREATE TABLE soak.accounts (id INT PRIMARY KEY, balance INT)",
        "INSERT INTO soak.accounts VALUES "
        + ",".join(f"({i}, {BALANCE})" for i in range(ACCOUNTS)),
        "CREATE TABLE soak.log (writer INT, number INT, amount INT)",
        f"CREATE DATABASE lake.remote LOCATION 's3://{bucket}/remote'",
        "CREATE TABLE lake.remote.fixed (id INT) PARTITIONED BY (part INT) STORED AS ORC",
        "INSERT INTO lake.remote.fixed WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1"
        f" FROM n WHERE i < {FIXED_ROWS - 1}) SELECT i, i % 4 FROM n",
        "CREATE TABLE lake.remote.growing (writer INT, number INT, amount INT) STORED AS PARQUET",
        "CREATE TABLE hms.soak.iceberg (writer INT, number INT, amount INT)"
        " PARTITIONED BY SPEC (amount) STORED BY ICEBERG",
        "CREATE TABLE hms.soak.hive (writer INT, number INT) PARTITIONED BY (amount INT)"
        " STORED AS PARQUET",
    )


class Worker:
    """Repeats `step` on a connection of its own. A wrong answer or a strange error is raised."""

    pause = 0.05

    def __init__(self, number):
        self.number = number
        self.random = random.Random(number)
        self.outcomes = Counter()

    def run(self, server, done):
        while not done.wait(self.pause):
            try:
                with server.connect() as client:
                    while not done.wait(self.pause):
                        self.step(client)
                        self.outcomes["succeeded"] += 1
            except pymysql.MySQLError as failure:
                if failure.args[0] not in EXCUSED:
                    raise
                self.outcomes[failure.args[0]] += 1

    def check(self, client):
        """Looks at what is left after the last fault."""


class Teller(Worker):
    def step(self, client):
        giver, taker = self.random.sample(range(ACCOUNTS), 2)
        change = "UPDATE soak.accounts SET balance = balance + {} WHERE id = {}"
        client.run("BEGIN", change.format(-1, giver), change.format(1, taker), "COMMIT")


class Writer(Worker):
    """Inserts pairs of rows that cancel out. One that was not acknowledged is whole or absent."""

    def __init__(self, number, table, pause):
        super().__init__(number)
        self.table, self.pause = table, pause
        self.tried, self.acknowledged = 0, set()

    def step(self, client):
        self.tried += 1
        key = f"{self.number}, {self.tried}"
        client.execute(f"INSERT INTO {self.table} VALUES ({key}, 1), ({key}, -1)")
        self.acknowledged.add(self.tried)

    def check(self, client):
        query = f"SELECT number, COUNT(*) FROM {self.table} WHERE writer = %s GROUP BY number"
        found = dict(client.rows(query, self.number))
        assert self.acknowledged <= found.keys(), (self.table, self.acknowledged - found.keys())
        assert set(found.values()) <= {2}, (self.table, found)


class Reader(Worker):
    pause = 0.3
    joined = "soak.accounts a JOIN lake.remote.fixed f ON f.id % 20 = a.id"
    answers = (
        ("SELECT SUM(balance), COUNT(*) FROM soak.accounts", (ACCOUNTS * BALANCE, ACCOUNTS)),
        ("SELECT COUNT(*), MAX(id) FROM lake.remote.fixed", (FIXED_ROWS, FIXED_ROWS - 1)),
        (f"SELECT SUM(balance) FROM {joined}", FIXED_ROWS * BALANCE),
        ("SELECT COUNT(*) FROM hms.soak.accounts", ACCOUNTS),
        ("SELECT COALESCE(SUM(amount), 0) FROM soak.log", 0),
        ("SELECT COALESCE(SUM(amount), 0) FROM soak.iceberg", 0),
        ("SELECT COALESCE(SUM(amount), 0) FROM soak.hive", 0),
        ("SELECT COALESCE(SUM(amount), 0) FROM lake.remote.growing", 0),
    )

    def step(self, client):
        query, answer = self.random.choice(self.answers)
        assert client.one(query) == answer, query

    def check(self, client):
        for query, answer in self.answers:
            assert client.one(query) == answer, query


class Definer(Worker):
    """Creates, alters and drops synced tables."""

    pause = 1

    def __init__(self, number):
        super().__init__(number)
        self.tried, self.kept, self.dropped = 0, set(), set()

    def step(self, client):
        self.tried += 1
        table = f"t_{self.number}_{self.tried}"
        client.run(f"CREATE TABLE soak.{table} (a INT)", f"ALTER TABLE soak.{table} ADD b INT")
        if self.tried % 8 == 0:
            self.kept.add(table)
        else:
            client.execute(f"DROP TABLE soak.{table}")
            self.dropped.add(table)

    def check(self, client):
        states = {row[1]: row[2] for row in client.rows("SHOW SYNC STATUS") if row[0] == "soak"}
        assert {table: states.get(table) for table in self.kept} == dict.fromkeys(
            self.kept, "synced"
        )
        assert not self.dropped & states.keys()
        for table in self.kept:
            assert client.column(f"DESC soak.{table}") == ["a", "b"]


class Killer(Worker):
    pause = 0.5

    def step(self, client):
        victim = self.random.choice(client.column("SHOW PROCESSLIST"))
        try:
            client.execute(f"KILL {self.random.choice(['QUERY', 'CONNECTION'])} {victim}")
        except pymysql.MySQLError as failure:
            if failure.args[0] != 1094:  # It has just left.
                raise


def make_workers():
    kinds = [Reader] * 26 + [Teller] * 12 + [Definer] * 6 + [Killer] * 2
    kinds += [lambda number: Writer(number, "soak.log", 0.1)] * 13
    kinds += [lambda number: Writer(number, "lake.remote.growing", 2)]
    kinds += [lambda number: Writer(number, "hms.soak.iceberg", 2)] * 2
    kinds += [lambda number: Writer(number, "hms.soak.hive", 2)] * 2
    return [kind(number) for number, kind in enumerate(kinds)]
