"""Whatever its arguments, a function gives a value of its type or an error that names a cause."""

import random
import re
from pathlib import Path

import pymysql

PAGE = (Path(__file__).parents[2] / "docs" / "hiveql.md").read_text()
FUNCTIONS = sorted(
    set(re.findall(r"`(\w+)`", PAGE[PAGE.index("| String |") : PAGE.index("| Window |")]))
)
OPERATORS = ["+", "-", "*", "/", "%", "DIV", "&", "^", "=", "<", "<=>", "||", "RLIKE", "LIKE"]
TYPES = [
    "TINYINT",
    "BIGINT",
    "FLOAT",
    "DECIMAL(38,37)",
    "BOOLEAN",
    "STRING",
    "CHAR(2)",
    "BINARY",
    "DATE",
    "TIMESTAMP",
]
VALUES = [
    *["NULL", "true", "0", "-1", "3", "127Y", "-2147483648", "9223372036854775807L"],
    *["(-9223372036854775807L - 1)", "0.5", "9" * 38, "0." + "9" * 38, "1e308", "-1e-320"],
    *["CAST('NaN' AS DOUBLE)", "CAST(1e38 AS FLOAT)", "''", "'é,😀:b'", "'%s$1\\\\'", "'$[*].a'"],
    *["'2020-02-29 23:59:59'", "'yyyy''z'", "'<a>1</a>'", "'[{\"a\":1}]'", "unhex('ff00')"],
    *["DATE '9999-12-31'", "TIMESTAMP '0001-01-01 00:00:00'", "CAST('a' AS CHAR(3))"],
    *["INTERVAL '1' DAY", "array()", "array(1, NULL)", "map('a', 1.5)", "array(struct(1, 'a'))"],
]
# Bad arguments, a refusal, a bad pattern or character set, a limit, a wrong count or field.
EXPECTED = {1210, 1235, 1139, 1115, 1301, 1582, 1054, 1690}
ROUNDS = 6


def expressions(chance):
    def value():
        text = chance.choice(VALUES)
        return text if chance.random() < 0.5 else f"if(yes = 1, {text}, NULL)"

    for _ in range(ROUNDS):
        for function in FUNCTIONS:
            count = chance.choice([1, 1, 2, 2, 2, 3, 3, 4])
            yield f"`{function}`({', '.join(value() for _ in range(count))})"
        for operator in OPERATORS * 4:
            yield f"({value()}) {operator} ({value()})"
        for kind in TYPES * 3:
            yield f"CAST({value()} AS {kind})"


def test_any_arguments(hive):
    hive.run("CREATE TABLE one (yes INT)", "INSERT INTO one VALUES (1), (0)")
    answered, surprises = 0, []
    for expression in expressions(random.Random(8)):
        try:
            hive.rows(f"SELECT {expression} FROM one")
            answered += 1
        except pymysql.MySQLError as error:
            if error.args[0] not in EXPECTED:
                surprises.append((expression, error.args))
    assert surprises == []
    assert answered > 500
