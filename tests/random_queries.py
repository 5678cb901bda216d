"""Random queries that MySQL and MariaDB answer alike, and tables to run them on."""

from typing import NamedTuple

INTEGER, DECIMAL, TEXT, DATE = KINDS = ("integer", "decimal", "text", "date")
TABLES = ("ta", "tb", "tc")
COLUMNS = {"id": INTEGER, "i": INTEGER, "j": INTEGER, "d": DECIMAL, "s": TEXT, "day": DATE}
LITERALS = {
    INTEGER: ["0", "1", "2", "3", "5", "-1"],
    DECIMAL: ["0.50", "1.00", "2.25", "-3.75"],
    TEXT: ["'a'", "'A'", "'ab'", "'b'", "'a '"],
    DATE: ["DATE '2024-01-31'", "DATE '2024-02-29'", "DATE '1999-12-31'"],
}
COMPARISONS = ("=", "=", "<>", "<", "<=", ">", ">=")


class Term(NamedTuple):
    sql: str
    kind: str


def table_statements(random):
    """Few distinct values and many NULLs, so that joins match and groups have several rows."""
    for table, size in zip(TABLES, (9, 7, 5), strict=True):
        yield (
            f"CREATE TABLE {table} (id INT PRIMARY KEY, i INT, j BIGINT, d DECIMAL(8,2),"
            " s VARCHAR(8), day DATE)"
        )
        kinds = list(COLUMNS.values())[1:]
        rows = [
            ", ".join([str(row), *(random.choice([*LITERALS[kind], "NULL"]) for kind in kinds)])
            for row in range(size)
        ]
        yield f"INSERT INTO {table} VALUES ({'), ('.join(rows)})"


class QueryMaker:
    """A scope is a list of the Terms that an expression may use."""

    def __init__(self, random):
        self.random = random
        self.pick = random.choice
        self.names = 0

    def chance(self, share):
        return self.random.random() < share

    def fresh_name(self):
        self.names += 1
        return f"x{self.names}"

    def column(self, scope, kind):
        return self.pick([term.sql for term in scope if term.kind == kind] or LITERALS[kind])

    def value(self, scope, kind, depth):
        if depth == 0 or self.chance(0.6):
            return self.column(scope, kind)
        left, right = self.value(scope, kind, depth - 1), self.column(scope, kind)
        forms = [
            lambda: f"COALESCE({left}, {right})",
            lambda: f"CASE WHEN {self.condition(scope, depth - 1)} THEN {left} ELSE {right} END",
            lambda: self.subquery(scope, kind, depth - 1, self.pick(["MIN", "MAX"])),
        ]
        if kind in (INTEGER, DECIMAL):
            forms.append(lambda: f"({left} {self.pick('+-')} {right})")
        return self.pick(forms)()

    def subquery(self, outer, kind, depth, function=""):
        source, scope = self.table()
        where = self.condition(scope + outer, depth)
        return f"(SELECT {function}({self.column(scope, kind)}) FROM {source} WHERE {where})"

    def condition(self, scope, depth):
        kind = self.pick([term.kind for term in scope] or KINDS)
        left, operator = self.column(scope, kind), self.pick(COMPARISONS)
        negation = self.pick(["", "NOT "])
        literals = self.random.sample(LITERALS[kind], 2)
        forms = [
            lambda: f"{left} {operator} {self.column(scope, kind)}",
            lambda: f"{left} {operator} {literals[0]}",
            lambda: f"{left} <=> {self.column(scope, kind)}",
            lambda: f"{left} IS {negation}NULL",
            lambda: f"{left} {negation}IN ({', '.join(literals)})",
        ]
        deeper = [
            lambda: f"({self.condition(scope, depth - 1)} AND {self.condition(scope, depth - 1)})",
            lambda: f"({self.condition(scope, depth - 1)} OR {self.condition(scope, depth - 1)})",
            lambda: f"(NOT ({self.condition(scope, depth - 1)}))",
            lambda: f"{negation}EXISTS {self.subquery(scope, kind, depth - 1)}",
            lambda: f"{left} {negation}IN {self.subquery(scope, kind, depth - 1)}",
            lambda: f"{left} {operator} {self.pick(['ANY', 'ALL'])} {self.subquery([], kind, 0)}",
            lambda: self.row_condition(scope, negation),
        ]
        return self.pick(deeper if depth > 0 and self.chance(0.6) else forms)()

    def row_condition(self, scope, negation):
        def pair(terms):
            return f"{self.column(terms, INTEGER)}, {self.column(terms, TEXT)}"

        # MariaDB loses an outer join's padded rows under the other comparisons of rows.
        if self.chance(0.5):
            return f"({pair(scope)}) {self.pick(['=', '<=>'])} ({pair(scope)})"
        source, inner = self.table()
        return f"({pair(scope)}) {negation}IN (SELECT {pair(inner)} FROM {source})"

    def table(self):
        alias = self.fresh_name()
        scope = [Term(f"{alias}.{name}", kind) for name, kind in COLUMNS.items()]
        return f"{self.pick(TABLES)} {alias}", scope

    def source(self, depth):
        if depth == 0 or self.chance(0.75):
            return self.table()
        alias, kinds = self.fresh_name(), [INTEGER, *self.kinds()]
        scope = [Term(f"{alias}.c{index}", kind) for index, kind in enumerate(kinds)]
        return f"({self.query(kinds, depth - 1)}) {alias}", scope

    def joined(self, depth):
        sql, scope = self.source(depth)
        for _ in range(self.pick([0, 0, 1, 1, 2])):
            right, added = self.source(depth)
            on = f"{self.column(scope, INTEGER)} = {self.column(added, INTEGER)}"
            scope = scope + added
            if self.chance(0.5):
                on += f" {self.pick(['AND', 'OR'])} {self.condition(scope, self.pick([0, 0, 1]))}"
            sql += f" {self.pick(['', 'LEFT ', 'RIGHT '])}JOIN {right} ON {on}"
        return sql, scope

    def aggregate(self, scope, kind, may_be_distinct=True):
        distinct = "DISTINCT " if may_be_distinct and self.chance(0.25) else ""
        forms = [f"{self.pick(['MIN', 'MAX'])}({self.column(scope, kind)})"]
        if kind == INTEGER:
            forms += ["COUNT(*)", f"COUNT({distinct}{self.pick(scope).sql})"]
        if kind == DECIMAL:
            forms.append(f"SUM({distinct}{self.column(scope, DECIMAL)})")
        return self.pick(forms)

    def window(self, scope, kind):
        """Rows that tie in the order are peers or are equal throughout, so one answer is right."""
        partition = f"PARTITION BY {self.pick(scope).sql}" if self.chance(0.5) else ""
        order = f"ORDER BY {self.column(scope, INTEGER)}{self.pick(['', ' DESC'])}"
        if kind == INTEGER and self.chance(0.5):
            return f"{self.pick(['RANK', 'DENSE_RANK'])}() OVER ({partition} {order})"
        function = self.aggregate(scope, kind, may_be_distinct=False)
        if self.chance(0.5):
            return f"{function} OVER ({partition} {order})"
        start = self.pick(["UNBOUNDED PRECEDING", "2 PRECEDING", "CURRENT ROW"])
        end = self.pick(["CURRENT ROW", "1 FOLLOWING", "UNBOUNDED FOLLOWING"])
        order = ", ".join(term.sql for term in scope)
        return f"{function} OVER ({partition} ORDER BY {order} ROWS BETWEEN {start} AND {end})"

    def grouped(self, scope, kinds):
        keys = self.random.sample(scope, self.pick([0, 1, 1, 2]))
        outputs = [
            self.column(keys, kind)
            if any(key.kind == kind for key in keys) and self.chance(0.6)
            else self.aggregate(scope, kind)
            for kind in kinds
        ]
        tail = " GROUP BY " + ", ".join(key.sql for key in keys) if keys else ""
        # In a total's row, MariaDB leaves a key's second copy in place, and miscounts DISTINCT.
        plain = len(set(outputs)) == len(outputs) and "DISTINCT" not in "".join(outputs)
        if keys and plain and self.chance(0.3):
            tail += " WITH ROLLUP"
        elif self.chance(0.4):
            tail += f" HAVING {self.aggregate(scope, INTEGER)} {self.pick(COMPARISONS)} 2"
        return outputs, tail

    def select(self, kinds, depth):
        source, scope = self.joined(depth)
        where = f" WHERE {self.condition(scope, 2)}" if self.chance(0.6) else ""
        shape, tail = self.pick(["plain", "plain", "grouped", "grouped", "window"]), ""
        if shape == "grouped":
            outputs, tail = self.grouped(scope, kinds)
        else:
            outputs = [self.value(scope, kind, 2 if shape == "plain" else 0) for kind in kinds]
        if shape == "window":
            outputs[-1] = self.window(scope, kinds[-1])
        distinct = "DISTINCT " if shape == "plain" and self.chance(0.3) else ""
        targets = ", ".join(f"{sql} AS c{index}" for index, sql in enumerate(outputs))
        return f"SELECT {distinct}{targets} FROM {source}{where}{tail}"

    def kinds(self):
        return self.random.choices(KINDS, weights=(3, 2, 2, 1), k=self.pick([1, 2, 3]))

    def query(self, kinds, depth):
        sql = self.select(kinds, depth)
        if self.chance(0.25):
            operator = self.pick(["UNION", "UNION ALL", "INTERSECT", "EXCEPT"])
            sql = f"{sql} {operator} {self.select(kinds, 0)}"
        if "ROLLUP" not in sql and self.chance(0.2):
            keys = [f"c{index}{self.pick(['', ' DESC'])}" for index in range(len(kinds))]
            sql += f" ORDER BY {', '.join(keys)} LIMIT {self.pick([1, 3, '2, 4'])}"
        return sql

    def statement(self):
        kinds = self.kinds()
        if self.chance(0.85):
            return self.query(kinds, 1)
        body = self.query(kinds, 0)
        return f"WITH w AS ({body}) SELECT * FROM w a LEFT JOIN w b ON a.c0 < b.c0"
