"""Random histories of a table that Spark writes, and random filters over it."""

import random

# Few values, close to the transforms' edges, so that filters and deletes hit.
LITERALS = {
    "INT": ["-11", "-10", "-1", "0", "9", "10", "34"],
    "BIGINT": ["-10", "-1", "0", "10", "34", "5000000000"],
    "DOUBLE": ["-1.5e0", "0e0", "2.25e0"],
    "DECIMAL(9,2)": ["-0.01", "0.00", "0.09", "0.10", "14.20"],
    "STRING": ["''", "'a'", "'añ'", "'añb'", "'b'", f"'{'z' * 17}a'", f"'{'z' * 17}b'"],
    "DATE": [f"DATE '{day}'" for day in ("1969-12-25", "1969-12-31", "1970-01-01", "2025-02-01")],
    "TIMESTAMP": [
        f"TIMESTAMP '{time}'"
        for time in (
            "1969-12-25 00:00:00",
            "1969-12-31 23:59:58.999999",
            "1970-01-01 00:00:00",
            "2025-01-31 23:59:59.999999",
            "2025-02-01 00:00:00",
        )
    ],
}
_EXACT = ["{}", "bucket(3, {})", "truncate(10, {})"]
TRANSFORMS = {
    "INT": _EXACT,
    "BIGINT": _EXACT,
    "DOUBLE": ["{}"],
    "DECIMAL(9,2)": _EXACT,
    "STRING": ["{}", "bucket(3, {})", "truncate(2, {})"],
    "DATE": ["{}", "bucket(3, {})", "year({})", "month({})", "day({})"],
    "TIMESTAMP": ["{}", "bucket(3, {})", "year({})", "month({})", "day({})", "hour({})"],
}


class History:
    """Each step is one statement of Spark's. `log` has them all, to show with a failure."""

    def __init__(self, table, seed):
        self.table, self.chance, self.log = table, random.Random(seed), []
        self.columns = {f"c{n}": kind for n, kind in enumerate(LITERALS)}
        self.next_name, self.next_id = len(self.columns), 0
        self.version = 1 + seed % 2
        self.spec = {}
        # Iceberg cannot plan a table whose specs, however old, name a column that is gone.
        self.ever_partitioned = set()
        listed = ", ".join(f"{name} {kind}" for name, kind in self.columns.items())
        granularity = {"write.delete.granularity": self.chance.choice(["file", "partition"])}
        table.create(f"id INT, {listed}", version=self.version, **granularity)

    def run(self, statement):
        self.log.append(statement)
        self.table.run(statement)

    def alter(self, change):
        self.run(f"ALTER TABLE {{t}} {change}")

    def pick(self, excluded=()):
        return self.chance.choice(sorted(set(self.columns) - set(excluded)))

    def literal(self, column):
        return self.chance.choice(LITERALS[self.columns[column]])

    def cell(self, column):
        return "NULL" if self.chance.random() < 0.15 else self.literal(column)

    def condition(self, depth=0):
        if depth < 2 and self.chance.random() < 0.3:
            word = self.chance.choice(["AND", "OR", "AND NOT"])
            return f"({self.condition(depth + 1)} {word} {self.condition(depth + 1)})"
        unused = set(self.columns) - self.ever_partitioned
        column = self.pick(unused if self.ever_partitioned and self.chance.random() < 0.6 else ())
        one, other = self.literal(column), self.literal(column)
        forms = [f"{sign} {one}" for sign in ("=", "<>", "<", "<=", ">", ">=")]
        forms += ["IS NULL", "IS NOT NULL", f"IN ({one}, {other})", f"NOT IN ({one}, {other})"]
        return f"({column} {self.chance.choice(forms)})"

    def insert(self):
        ids = range(self.next_id, self.next_id + 10)
        self.next_id = ids.stop
        rows = ", ".join(f"({n}, {', '.join(map(self.cell, self.columns))})" for n in ids)
        self.run(f"INSERT INTO {{t}} (id, {', '.join(self.columns)}) VALUES {rows}")

    def some_rows(self):
        return f"id % 5 = {self.chance.randrange(5)}"

    def delete(self):
        self.run(f"DELETE FROM {{t}} WHERE {self.some_rows()}")

    def update(self):
        column = self.pick()
        self.run(f"UPDATE {{t}} SET {column} = {self.cell(column)} WHERE {self.some_rows()}")

    def change_schema(self):
        column = self.pick(self.ever_partitioned)
        kind = self.columns[column]
        change = self.chance.choice(["add", "replace", "rename", "move"])
        new_name = f"c{self.next_name}"
        self.next_name += 1
        if change == "rename":
            self.columns[new_name] = self.columns.pop(column)
            self.alter(f"RENAME COLUMN {column} TO {new_name}")
        elif change == "move":
            self.alter(f"ALTER COLUMN {column} FIRST")
        else:
            if change == "replace":
                self.alter(f"DROP COLUMN {column}")
                new_name = column
            self.columns[new_name] = kind
            self.alter(f"ADD COLUMN {new_name} {kind}")

    def widen(self):
        for column in [name for name, kind in self.columns.items() if kind == "INT"][:1]:
            self.columns[column] = "BIGINT"
            self.alter(f"ALTER COLUMN {column} TYPE BIGINT")

    def change_spec(self):
        if len(self.spec) == 2:
            self.alter(f"DROP PARTITION FIELD {self.spec.pop(next(iter(self.spec)))}")
        if len(self.ever_partitioned) < len(self.columns) - 1:
            column = self.pick(self.ever_partitioned)
            self.spec[column] = self.chance.choice(TRANSFORMS[self.columns[column]]).format(column)
            self.ever_partitioned.add(column)
            self.alter(f"ADD PARTITION FIELD {self.spec[column]}")

    def change_format(self):
        chosen = self.chance.choice(["parquet", "orc", "avro"])
        self.alter(f"SET TBLPROPERTIES ('write.format.default' = '{chosen}')")

    def upgrade(self):
        self.version = min(self.version + 1, 3)
        modes = ", ".join(f"'write.{kind}.mode' = 'merge-on-read'" for kind in ("delete", "update"))
        self.alter(f"SET TBLPROPERTIES ('format-version' = '{self.version}', {modes})")


def check_history(table, seed, rounds):
    """Each round changes the table's definition and then its rows. Every other one upgrades."""
    history = History(table, seed)
    changes = [history.change_schema] * 3 + [history.change_format] * 2 + [history.widen]
    try:
        for number in range(rounds):
            history.change_spec()
            history.chance.choice(changes)()
            history.insert()
            history.chance.choice([history.delete, history.update])()
            if number % 2 == 0:
                history.upgrade()
        table.check_every_snapshot()
        table.check_filters([history.condition() for _ in range(60)])
    except Exception as error:
        error.add_note("\n".join(history.log))
        raise
