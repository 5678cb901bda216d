"""The 22 queries by number, and the comparison of two engines' answers to them."""

import re
from decimal import Decimal
from pathlib import Path

_TEXT = Path(__file__).with_suffix(".sql").read_text()
QUERIES = {
    int(number): sql for number, sql in re.findall(r"^-- Q(\d+)\n([^;]+);", _TEXT, re.MULTILINE)
}

# Engines keep different numbers of digits in a quotient, but here none keeps fewer than this.
_QUOTIENT_SCALE = 6


def _scale(number):
    return -number.as_tuple().exponent


def _same_value(value, expected):
    if not (isinstance(value, Decimal) and isinstance(expected, Decimal)):
        return value == expected and not isinstance(value, float)
    if _scale(value) < min(_scale(expected), _QUOTIENT_SCALE):
        return False
    # Both must be roundings of one number. At the same scale, that makes them equal.
    rounding = sum(Decimal("0.5").scaleb(-_scale(number)) for number in (value, expected))
    return abs(value - expected) < rounding


def assert_same_answer(rows, expected_rows, label="the answer"):
    """Rows must match in order. A decimal must match to the last digit that both engines give."""
    if len(rows) != len(expected_rows):
        raise AssertionError(f"{label} has {len(rows)} rows, not {len(expected_rows)}")
    for index, (row, expected) in enumerate(zip(rows, expected_rows, strict=True)):
        if len(row) != len(expected) or not all(map(_same_value, row, expected)):
            raise AssertionError(f"row {index} of {label} is\n  {row}, not\n  {expected}")
