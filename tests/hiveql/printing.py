"""Results as Hive's command line prints them, from what the driver gives."""

import re
from datetime import datetime
from decimal import Decimal

from pymysql.constants import FIELD_TYPE


def java_double(number):
    digits = Decimal(repr(number))
    if not digits.is_finite():
        return str(digits)
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    mantissa, exponent = f"{digits.normalize():E}".split("E")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}E{int(exponent)}"


def printed(value, column):
    """`column` is an item of a cursor's description."""
    if value is None:
        return "NULL"
    if column[1] == FIELD_TYPE.TINY and column[3] == 1:
        return "true" if value else "false"
    if column[1] == FIELD_TYPE.JSON:
        # JSON must quote a map's keys, which Hive does only for strings.
        return re.sub(r'([{,])"(-?[0-9.]+|true|false)":', r"\1\2:", value)
    if isinstance(value, float):
        return java_double(value)
    if isinstance(value, Decimal):
        text = f"{value:f}"
        return text.rstrip("0").rstrip(".") if "." in text else text
    if isinstance(value, datetime):
        return value.isoformat(" ", "microseconds").rstrip("0").rstrip(".")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def printed_rows(client, sql):
    """One line for each row, with tabs between its values."""
    cursor = client.cursor(sql)
    return ["\t".join(map(printed, row, cursor.description)) for row in cursor.fetchall()]
