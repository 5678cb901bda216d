"""Random expressions give MariaDB's values and result types.

TARN_EXPRESSION_SEEDS=200 runs that many seeds, and TARN_EXPRESSION_SEEDS=7-9 those seeds.
"""

import os
from random import Random

import pymysql
import pytest
from pymysql.constants import FIELD_TYPE

from tests.random_expressions import generate, table_statements

EXPRESSIONS_PER_SEED = 250
BINARY_CHARSET = 63
OUT_OF_RANGE = 1690

FAMILIES = {
    "integer": "TINY SHORT INT24 LONG LONGLONG YEAR",
    "decimal": "NEWDECIMAL",
    "double": "FLOAT DOUBLE",
    "date": "DATE NEWDATE",
    "datetime": "DATETIME TIMESTAMP",
    "time": "TIME",
}
FAMILY_OF = {
    getattr(FIELD_TYPE, code): family
    for family, codes in FAMILIES.items()
    for code in codes.split()
}


def seeds():
    first, _, last = os.environ.get("TARN_EXPRESSION_SEEDS", "4").partition("-")
    return range(int(first), int(last) + 1) if last else range(int(first))


def type_of(field):
    """MariaDB narrows integers and strings where MySQL does not, so widths are not compared."""
    family = FAMILY_OF.get(
        field.type_code, "bytes" if field.charsetnr == BINARY_CHARSET else "text"
    )
    return (family, field.scale) if family in ("decimal", "datetime", "time") else (family,)


def normalised(cell, family):
    if cell is not None and family == "double":
        return float(cell)
    # MariaDB keeps the sign of a decimal that rounded to zero.
    if cell is not None and family == "decimal" and not cell.strip(b"-0."):
        return cell.lstrip(b"-")
    return cell


def answer(client, expression):
    """The result's type and its cells as they were sent; or the error's number and message."""
    order = "" if expression.aggregated else "ORDER BY id"
    try:
        cursor = client.cursor(f"SELECT {expression.sql} FROM sample {order}")
    except pymysql.MySQLError as error:
        return "error", error.args
    kind = type_of(cursor._result.fields[0])
    return kind, [normalised(row[0], kind[0]) for row in cursor]


def is_beyond_tarn(ours):
    """Tarn's decimals have 38 digits and MariaDB's 65."""
    return ours[0] == "error" and ours[1][0] == OUT_OF_RANGE and "DECIMAL" in ours[1][1]


def disagreement(tarn, mariadb, expression):
    """Describes the innermost part on which the two differ, if they differ on the whole."""
    ours, theirs = answer(tarn, expression), answer(mariadb, expression)
    both_fail = ours[0] == theirs[0] == "error" and ours[1][0] == theirs[1][0]
    if ours == theirs or both_fail or is_beyond_tarn(ours):
        return None
    for part in expression.parts:
        # An operand that overflows may or may not be computed, when the result does not need it.
        if "error" in (ours[0], theirs[0]) and answer(mariadb, part)[0] == "error":
            return disagreement(tarn, mariadb, part)
        if inner := disagreement(tarn, mariadb, part):
            return inner
    if ours[0] != theirs[0] and "error" not in (ours[0], theirs[0]):
        return f"{expression.sql}: type {ours[0]}, not {theirs[0]}"
    if "error" in (ours[0], theirs[0]):
        return f"{expression.sql}: {str(ours)[:150]}, not {str(theirs)[:150]}"
    row = next(row for row, cell in enumerate(ours[1]) if cell != theirs[1][row])
    operands = [answer(mariadb, part)[1][row : row + 1] for part in expression.parts]
    return f"{expression.sql}: {ours[1][row]}, not {theirs[1][row]}, on {operands}"


@pytest.fixture(scope="module")
def clients(server, module_db, mariadb_server, mariadb):
    """Both servers, with cells left as bytes."""
    raw = {"conv": {}, "use_unicode": False}
    with (
        server.connect(module_db.database, **raw) as tarn,
        mariadb_server.connect(mariadb.database, **raw) as other,
    ):
        tarn.execute("SET time_zone = '+00:00'")
        other.run(
            "SET NAMES utf8mb4 COLLATE utf8mb4_nopad_bin",
            # MySQL 8's defaults: fractions of a second round, and there are no zero dates.
            "SET sql_mode = 'TIME_ROUND_FRACTIONAL,NO_ZERO_DATE,NO_ZERO_IN_DATE'",
        )
        yield tarn, other


@pytest.mark.parametrize("seed", seeds())
def test_expressions_agree_with_mariadb(clients, seed):
    random = Random(seed)
    statements = table_statements(random)
    for client in clients:
        client.run("DROP TABLE IF EXISTS sample", *statements)

    expressions = [
        generate(
            random,
            "aggregate" if index % 10 == 0 else "any",
            depth=random.randint(1, 3),
            constants=random.choice((0, 0.4, 1)),
        )
        for index in range(EXPRESSIONS_PER_SEED)
    ]
    found = {disagreement(*clients, expression) for expression in expressions} - {None}
    assert not found, "\n".join(["", *sorted(found)])

    sample = expressions[::5]
    failing = sum(answer(clients[0], expression)[0] == "error" for expression in sample)
    assert failing < len(sample) / 3, "too few expressions had values to compare"
