"""Random expressions over one table, for comparing Tarn with MariaDB.

The grammar keeps to what MariaDB and MySQL 8 agree on. Each thing that it avoids for that reason
is named in a comment that starts with "MariaDB".
"""

import re
from dataclasses import dataclass

# Name, type, and the values from which both its rows and the constants of its kind are drawn.
COLUMNS = {
    "int": [
        ("i8", "TINYINT", "0 1 -1 2 7 127 -128"),
        ("i32", "INT", "0 1 -3 12 100 -250 65536 2147483647 -2147483648"),
        ("i64", "BIGINT", "0 5 -7 1000003 9007199254740993 9223372036854775807"),
    ],
    "unsigned": [
        ("u32", "INT UNSIGNED", "0 1 9 4294967295"),
        ("u64", "BIGINT UNSIGNED", "0 3 9223372036854775808 18446744073709551615"),
    ],
    "decimal": [
        ("d5", "DECIMAL(5,2)", "0.00 0.05 -0.50 1.50 2.50 -2.55 999.99"),
        ("d15", "DECIMAL(15,2)", "1.00 -17.25 104949.50 9999999999999.99"),
        ("d30", "DECIMAL(30,7)", "0.0000001 -3.1415926 12345678901234567890.1234567"),
    ],
    "double": [("f64", "DOUBLE", "0e0 0.5e0 -1.5e0 2.5e0 0.1e0 1e15 -1.25e-7 123456.789e0 1e300")],
    "text": [
        (
            "v",
            "VARCHAR(40)",
            "'' 'a' 'A' 'abc' 'a,b,c' 'a_%' 'banana' '_a__b_' 'héllo' '日本語' '😀x' 'a~' '~a~b'",
        ),
        ("t", "TEXT", "'b' 'ab' 'an' ',' 'É' 'The~quick~fox' 'it''s'"),
    ],
    "numeral": [("n", "VARCHAR(40)", "'0' '12' '-7' '3.75' '~42' '1e3' '12abc' 'x' '.5' '+8'")],
    "date": [
        (
            "da",
            "DATE",
            "'2024-02-29' '2023-12-31' '2021-01-03' '1970-01-01' '1969-12-31' '2000-01-31' "
            "'1582-10-10' '9999-12-31'",
        )
    ],
    "datetime": [
        ("dt", "DATETIME", "'2024-02-29~23:59:59' '1999-12-31~00:00:00' '1960-06-15~12:30:45'"),
        ("dt3", "DATETIME(3)", "'2024-01-31~01:02:03.450' '2021-01-03~00:00:00.001'"),
        ("ts", "TIMESTAMP(6) NULL", "'2001-09-09~01:46:40.123456' '2024-02-29~00:00:00.000000'"),
    ],
    "time": [
        ("tm", "TIME", "'00:00:00' '12:30:45' '-01:02:03' '100:00:01' '-150:59:59'"),
        ("tm6", "TIME(6)", "'23:59:59.999999' '-00:00:00.500000' '01:00:00.000001'"),
    ],
    "bytes": [("vb", "VARBINARY(20)", "(BINARY'') (BINARY'a') (BINARY'ab') (BINARY~0xFF00FE)")],
    "enum": [("e", "ENUM('small','large','a')", "'small' 'large' 'a'")],
    "set": [("s", "SET('a','b','c')", "'' 'a' 'a,c' 'a,b,c'")],
    "other": [
        ("f32", "FLOAT", "0 1.5 -0.25 0.1 16777216"),
        ("y", "YEAR", "1901 1999 2024 2155"),
    ],
}
CONSTANT_PREFIXES = {"date": "DATE ", "datetime": "TIMESTAMP ", "time": "TIME "}
NO_CONSTANTS = {"enum", "set", "other"}

# Kinds that are just a choice among others, or among words.
UNIONS = {
    "exact": "int int decimal",
    "number": "int unsigned decimal double numeral truth",
    "string": "text text text numeral int decimal date datetime time enum set",
    "moment": "date datetime",
    "ratio": "quotient exact",
    "any": "int unsigned decimal quotient double text truth date datetime time bytes mixed",
}
WORDS = {
    "small": "-3 -1 0 1 1 2 2 3 5 NULL",
    "positive": "1 2 3 7",
    "digits": "-2 -1 0 1 2 3",
    "mode": "0 1 2 3 4 5 6 7",
    "compare": "= <> < <= > >= <=>",
    "plus": "+ -",
    "not": "~ NOT",
    "extreme": "GREATEST LEAST",
    "day_unit": "DAY WEEK MONTH QUARTER YEAR",
    "time_unit": "HOUR MINUTE SECOND MICROSECOND",
    "compound": "YEAR_MONTH DAY_HOUR DAY_SECOND HOUR_MINUTE MINUTE_SECOND SECOND_MICROSECOND",
    "span": "'1' '1:2' '-3~4' '1~2:3:4' '1.5'",
    "pattern": r"'%' 'a%' '%a' '_' '%an_' 'a\\_%' '%,%,%' '_é%' '%\\%' ''",
    "regexp": "'^a' 'a$' 'an+' '[0-9]+' '^.{3}$' 'b|c' '(an){2}'",
    "format": "'%Y-%m-%d' '%a~%b~%D~%y' '%W~%M~%e~%c~%j' '%U~%u~%V~%v~%X~%x~%w' '%T~%r~%f~%%~%q'",
    "time_format": "'%H:%i:%s' '%k~%l~%h~%p~%S.%f'",
    "date_text": "'2024-02-29' '2023-1-5' '20210103' '99-12-31' '2024-02-29~23:59:59' "
    "'2021/01/03~00:00:00.001'",
    "time_text": "'12:30:45' '-1:2:3' '1~10:00' '123045' '45' '10:11:12.5'",
}

RULES = {
    # MariaDB rounds a BIGINT to tens, and negates a negative constant, as a decimal.
    "int": """
        ({int} {plus} {int}) | ({int} * {int}) | ({int} DIV {int}) | ({int} % {int})
        ({exact} DIV {exact}) | (- i64) | ABS({int}) | SIGN({number}) | ({truth} + {truth})
        CAST({ratio} AS SIGNED) | CAST({unsigned} AS SIGNED) | CAST({numeral} AS SIGNED)
        ROUND(i32, {digits}) | TRUNCATE({int}, {digits}) | BIT_COUNT({int})
        IF({truth}, {int}, {int}) | COALESCE({int}, {int}) | NULLIF({int}, {number})
        {extreme}({int}, {int}) | CASE {number} WHEN {number} THEN {int} WHEN {number} THEN 0 END
        LENGTH({string}) | CHAR_LENGTH({string}) | LENGTH({bytes}) | ASCII({text}) | ORD({text})
        LOCATE({text}, {text}) | LOCATE('a', {text}, {small}) | INSTR({string}, {string})
        STRCMP({string}, {string}) | FIND_IN_SET({text}, {text}) | FIELD({text}, {text}, {text})
        INTERVAL({int}, 0, 10, 100) | ({date} + 0) | REGEXP_INSTR({text}, {regexp})
        YEAR({moment}) | MONTH({moment}) | DAY({moment}) | QUARTER({moment}) | DAYOFYEAR({moment})
        DAYOFWEEK({moment}) | WEEKDAY({date_text}) | WEEK({moment}, {mode}) | WEEKOFYEAR({moment})
        YEARWEEK({moment}, {mode}) | HOUR({time}) | MINUTE({datetime}) | SECOND({time_text})
        MICROSECOND({datetime}) | TO_DAYS({moment}) | TO_SECONDS({moment})
        DATEDIFF({moment}, {moment}) | TIMESTAMPDIFF({day_unit}, {moment}, {moment})
        TIMESTAMPDIFF({time_unit}, {moment}, {date_text}) | EXTRACT({day_unit} FROM {moment})
        EXTRACT({time_unit} FROM {datetime}) | EXTRACT({compound} FROM {datetime})
    """,
    # MariaDB casts a negative decimal to an unsigned 0, where MySQL wraps it.
    "unsigned": """
        ({unsigned} {plus} {int}) | ({unsigned} * {unsigned}) | ({unsigned} % {int})
        ({unsigned} DIV {unsigned}) | CAST({int} AS UNSIGNED) | ({int} & {unsigned})
        ({int} ^ {int}) | (~ {int}) | ({int} << {small}) | ({unsigned} >> {small}) | CRC32({string})
        IFNULL({unsigned}, {unsigned})
    """,
    "decimal": """
        ({decimal} {plus} {exact}) | ({exact} * {decimal}) | ({decimal} % {exact}) | (- {decimal})
        ({unsigned} - {decimal}) | ABS({decimal}) | ROUND({decimal}, {digits}) | ROUND({decimal})
        ROUND({quotient}, {digits}) | TRUNCATE({decimal}, {digits}) | TRUNCATE({quotient}, 6)
        CAST({ratio} AS DECIMAL(12,3)) | CAST({number} AS DECIMAL(20,8))
        (FLOOR({ratio}) + 0.0) | (CEILING({ratio}) + 0.0)
    """,
    "quotient": """
        ({exact} / {exact}) | ({ratio} / {ratio}) | ({quotient} * {exact}) | (- {quotient})
        ({ratio} {plus} {quotient})
    """,
    # MariaDB prints a rounded double with fixed decimals, until a plain double is added to it.
    "double": """
        ({double} {plus} {number}) | ({number} * {double}) | ({number} / {double}) | (- {double})
        ({numeral} + {exact}) | ({double} % {number}) | ({quotient} + 0e0) | ABS({double})
        ({other} * 1e0) | ({enum} + 0e0) | ({set} + 0e0) | CAST({number} AS DOUBLE)
        (ROUND({double}, {digits}) + 0e0) | (TRUNCATE({double}, {digits}) + 0e0)
        (FLOOR({double}) + 0e0) | (CEILING({numeral}) + 0e0) | SQRT({number}) | LN({number})
        LOG({number}, {number}) | LOG10({number}) | EXP({small}) | POWER({number}, {small})
        SIN({number}) | ACOS({number}) | ATAN2({number}, {number}) | DEGREES({exact})
        IF({truth}, {double}, {exact}) | {extreme}({double}, {exact})
    """,
    # MariaDB's LPAD with an empty filler is NULL, and its REPLACE passes over a NULL replacement.
    "text": """
        CONCAT({string}, {string}) | CONCAT_WS({text}, {string}, {string}) | UPPER({text})
        LOWER({text}) | LEFT({string}, {small}) | RIGHT({string}, {small}) | REVERSE({string})
        SUBSTRING({string}, {small}) | SUBSTRING({string} FROM {small} FOR {small})
        SUBSTRING_INDEX({text}, {text}, {small}) | REPLACE({string}, {text}, 'é')
        LPAD({string}, {small}, 'xé') | RPAD({text}, 7, '-') | REPEAT({text}, {small})
        TRIM({text}) | LTRIM({text}) | RTRIM({text}) | TRIM(BOTH '_' FROM {text})
        TRIM(LEADING {text} FROM {text}) | TRIM(TRAILING 'na' FROM {text}) | SPACE({small})
        INSERT({text}, {small}, {small}, {text}) | ELT({small}, {text}, {string}) | QUOTE({text})
        MAKE_SET({small}, v, t) | EXPORT_SET({int}, 'Y', 'N', '', {positive})
        HEX({int}) | HEX({text}) | HEX({bytes}) | BIN({int}) | OCT({int}) | CONV({int}, 10, 36)
        CONV({numeral}, 16, -10) | MD5({string}) | SHA1({bytes}) | SHA2({text}, 256)
        TO_BASE64({text}) | FORMAT({ratio}, {digits}) | CAST({string} AS CHAR)
        CAST({string} AS CHAR(3)) | CAST({double} AS CHAR) | CAST({quotient} AS CHAR)
        DATE_FORMAT({moment}, {format}) | TIME_FORMAT({time}, {time_format}) | DAYNAME({moment})
        MONTHNAME({moment}) | IF({truth}, {text}, {string}) | COALESCE({text}, {string})
        NULLIF({text}, {text}) | {extreme}({text}, {text}) | INET_NTOA({unsigned})
        CASE WHEN {truth} THEN {text} WHEN {number} THEN {exact} ELSE {moment} END
    """,
    # MariaDB counts BINARY(n) in characters. Which of bytes and text gives way to the other is
    # finer in both than in Tarn, so these are all plainly bytes.
    "bytes": """
        CONCAT({bytes}, {text}) | CAST({string} AS BINARY) | CAST({exact} AS BINARY(4))
        SUBSTRING({bytes}, {small}) | REVERSE({bytes}) | (BINARY UNHEX(HEX({text})))
        (BINARY FROM_BASE64(TO_BASE64({bytes}))) | (BINARY CHAR({positive}, 65))
        IFNULL(vb, {text}) | UPPER({bytes})
    """,
    # MariaDB compares a string with an exact number as a decimal, and MySQL as a double.
    # MariaDB 10.11.18 rounds the operands of XOR, so they are made truths first.
    "truth": """
        ({exact} {compare} {exact}) | ({unsigned} {compare} {exact}) | ({double} {compare} {number})
        ({text} {compare} {text}) | ({numeral} {compare} {small}) | ({bytes} {compare} {text})
        ({moment} {compare} {moment}) | ({moment} {compare} {date_text}) | ({time} {compare} {time})
        ({time} {compare} {time_text}) | ({enum} {compare} {text}) | ({enum} {compare} {small})
        (f32 {compare} {decimal}) | (y {compare} {digits}) | ({quotient} {compare} {ratio})
        ({exact} {not} IN ({exact}, {exact}, {small})) | ({text} {not} IN ({text}, {text}))
        ({moment} IN ({date_text}, {moment})) | ({exact} {not} BETWEEN {exact} AND {exact})
        ({text} BETWEEN {text} AND {text}) | ({moment} BETWEEN {date_text} AND {moment})
        ({string} {not} LIKE {pattern}) | ({text} LIKE {text}) | ({text} REGEXP {regexp})
        ({number} AND {truth}) | ({truth} OR {number})
        (({number} <> 0) XOR ({number} <> 0)) | (NOT {number})
        ({any} IS {not} NULL) | ({number} IS {not} TRUE) | ({truth} IS {not} FALSE)
    """,
    "date": """
        ({date} {plus} INTERVAL {small} {day_unit}) | DATE({datetime}) | CAST({date_text} AS DATE)
        LAST_DAY({moment}) | MAKEDATE(2024, {small}) | FROM_DAYS(TO_DAYS({date}))
        IFNULL({date}, {date}) | {extreme}({date}, {date}) | CAST({date} + 0 AS DATE)
        STR_TO_DATE(DATE_FORMAT({date}, '%D %M %Y'), '%D %M %Y')
    """,
    "datetime": """
        ({moment} {plus} INTERVAL {small} {time_unit}) | ({datetime} + INTERVAL {small} {day_unit})
        DATE_SUB({datetime}, INTERVAL {span} {compound}) | ({moment} + INTERVAL 1.25 SECOND)
        CAST(ts AS DATETIME(2)) | CAST({date_text} AS DATETIME) | ADDTIME({datetime}, {time})
        TIMESTAMP({date}, {time}) | COALESCE({datetime}, {moment}) | FROM_UNIXTIME({positive} * 1.5)
        {extreme}({datetime}, {moment}) | TIMESTAMPADD({time_unit}, {small}, {moment})
    """,
    # MariaDB's times go up to 838:59:59.999999, and MySQL's to 838:59:59.
    "time": """
        TIME({datetime}) | CAST({time_text} AS TIME(1)) | CAST({time} AS TIME)
        TIMEDIFF({time}, {time}) | TIMEDIFF(dt3, dt3 + INTERVAL {small} DAY)
        MAKETIME({small}, {small}, 7.5) | (tm + INTERVAL {small} {time_unit})
        IFNULL({time}, {time}) | SEC_TO_TIME({digits}) | SUBTIME({time}, {time})
    """,
    # Of a type that depends on their operands, so that no other rule uses them. MariaDB mixes
    # INT with INT UNSIGNED as a decimal, and adds to a string without padding its fraction.
    "mixed": """
        IF({truth}, {decimal}, {exact}) | COALESCE({decimal}, {unsigned}, {int})
        {extreme}({decimal}, {exact}) | COALESCE({int}, u64) | IF({truth}, {moment}, {exact})
        ({datetime} + 0) | (tm6 + 0) | ('2024-1-31' + INTERVAL {small} {day_unit})
        ADDTIME({time_text}, {time}) | ('2024-02-29' - INTERVAL {small} HOUR)
        ({int} % {unsigned}) | CONCAT(x'61', v)
    """,
    "aggregate": """
        SUM({exact}) | SUM({unsigned}) | AVG({exact}) | AVG(DISTINCT {decimal}) | SUM({truth})
        (AVG({exact}) * {positive}) | (SUM({exact}) / COUNT(*) * 100) | MIN({any}) | MAX({any})
        COUNT({any}) | COUNT(DISTINCT {text}) | COUNT(DISTINCT {int}, {text}) | BIT_OR({int})
        BIT_AND({unsigned}) | BIT_XOR({int}) | GROUP_CONCAT({string} ORDER BY id DESC SEPARATOR '/')
        GROUP_CONCAT(DISTINCT i8 ORDER BY i8) | SUM({exact}) OVER (ORDER BY id ROWS 2 PRECEDING)
        AVG({decimal}) OVER (ORDER BY id) | LAG({any}) OVER (ORDER BY id)
    """,
}


def words(text):
    """A ~ stands for a space within a word."""
    return [word.replace("~", " ") for word in text.split()]


def alternatives(text):
    return [rule.strip() for line in text.strip().splitlines() for rule in line.split(" | ")]


@dataclass
class Generated:
    sql: str
    parts: list | None  # None for a word that is not an expression
    aggregated: bool = False  # it gives one row


def table_statements(random, rows=16):
    columns = [column for group in COLUMNS.values() for column in group]
    definitions = ", ".join(f"{name} {kind}" for name, kind, _ in columns)
    cells = []
    for _, _, values in columns:
        cycle = ([*words(values), "NULL"] * rows)[:rows]
        cells.append(random.sample(cycle, rows))
    tuples = (f"({row}, {', '.join(cell[row] for cell in cells)})" for row in range(rows))
    return [
        f"CREATE TABLE sample (id INT, {definitions})",
        f"INSERT INTO sample VALUES {', '.join(tuples)}",
    ]


def leaf(random, kind, constants):
    name, _, values = random.choice(COLUMNS[kind])
    if kind in NO_CONSTANTS or random.random() >= constants:
        return name
    value = CONSTANT_PREFIXES.get(kind, "") + random.choice(words(values))
    if kind == "unsigned":
        return f"CAST({value} AS UNSIGNED)"
    return f"({value})" if value.startswith("-") else value


def generate(random, kind, depth, constants):
    """An expression of a kind. `constants` is the share of its leaves that are not columns."""
    while kind in UNIONS:
        kind = random.choice(UNIONS[kind].split())
    if kind in WORDS:
        return Generated(random.choice(words(WORDS[kind])), None)
    if kind in COLUMNS and (depth <= 0 or kind not in RULES):
        return Generated(leaf(random, kind, constants), [])
    rules = alternatives(RULES[kind])
    parts = []

    def fill(match):
        part = generate(random, match[1], random.randint(0, max(depth - 1, 0)), constants)
        if part.parts is not None:
            parts.append(part)
        return part.sql

    rule = random.choice(rules if depth > 0 else rules[:1])
    sql = re.sub(r"{(\w+)}", fill, rule)
    return Generated(sql, parts, aggregated=kind == "aggregate" and "OVER" not in rule)
