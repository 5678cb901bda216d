"""Reads and runs files of SQLite's sqllogictest, in their MySQL variant."""

import hashlib
import re
from dataclasses import dataclass

import pymysql

ENGINE = "mysql"
_HASHED = re.compile(r"\d+ values hashing to [0-9a-f]{32}")
_NUMBER = re.compile(r"\s*[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")


@dataclass
class Record:
    line: int
    heading: list[str]
    sql: str
    expected: list[str]


def read_records(path):
    """The statements and queries that MySQL runs."""
    line = 1
    for block in path.read_text().split("\n\n"):
        start, line = line, line + block.count("\n") + 2
        lines = [text for text in block.split("\n") if text.strip() and not text.startswith("#")]
        applies = True
        while lines and lines[0].startswith(("skipif", "onlyif")):
            rule, engine = lines.pop(0).split()[:2]
            applies &= (engine == ENGINE) == (rule == "onlyif")
        heading = lines[0].split() if lines and applies else [""]
        if heading[0] == "halt":
            return
        if heading[0] in ("statement", "query"):
            end = lines.index("----") if "----" in lines else len(lines)
            yield Record(start, heading, "\n".join(lines[1:end]), lines[end + 1 :])


def _render(value, letter):
    """As the suite's own driver does: numbers are read from the front of the server's text."""
    if value is None:
        return "NULL"
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value)
    if letter == "T":
        return re.sub(r"[^ -~]", "@", text) or "(empty)"
    found = _NUMBER.match(text)
    number = found.group() if found else "0"
    if letter == "R":
        return f"{float(number):.3f}"
    return str(int(float(number) if "e" in number.lower() else number.split(".")[0]))


def _arrange(rows, letters, order):
    rows = [[_render(*cell) for cell in zip(row, letters, strict=True)] for row in rows]
    if order == "rowsort":
        rows.sort()
    values = [value for row in rows for value in row]
    return sorted(values) if order == "valuesort" else values


def _check_rows(record, rows):
    letters, order = [*record.heading, "nosort"][1:3]
    if rows and len(rows[0]) != len(letters):
        return f"{len(rows[0])} columns, not {len(letters)}"
    values = _arrange(rows, letters, order)
    if record.expected and _HASHED.fullmatch(record.expected[0]):
        digest = hashlib.md5("".join(value + "\n" for value in values).encode()).hexdigest()
        values = [f"{len(values)} values hashing to {digest}"]
    return None if values == record.expected else f"got {values[:9]}, not {record.expected[:9]}"


def run_record(client, record):
    """What is wrong with the server's answer, or None."""
    must_fail = record.heading[:2] == ["statement", "error"]
    try:
        rows = client.rows(record.sql)
    except pymysql.MySQLError as failure:
        if not client.connection.open:
            raise
        return None if must_fail else f"error {failure.args}"
    if must_fail:
        return "no error"
    return _check_rows(record, rows) if record.heading[0] == "query" else None
