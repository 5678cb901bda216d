"""Random files and filters, against pyarrow's reading of the same files."""

import operator
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow
import pyarrow.orc
import pytest
from pyarrow import types

from tests.orc.tables import as_arrow_rows, rows_either_way

NESTABLE = [
    pyarrow.bool_(),
    pyarrow.int8(),
    pyarrow.int16(),
    pyarrow.int32(),
    pyarrow.int64(),
    pyarrow.float64(),
    pyarrow.string(),
    pyarrow.date32(),
    pyarrow.decimal128(9, 2),
]
SIMPLE = [
    *NESTABLE,
    pyarrow.float32(),
    pyarrow.string(),
    pyarrow.binary(),
    pyarrow.timestamp("us"),
    pyarrow.decimal128(4, 0),
    pyarrow.decimal128(18, 6),
    pyarrow.decimal128(38, 10),
]
COMPRESSIONS = ["uncompressed", "zlib", "snappy", "lz4", "zstd"]
COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def integers(rng, count, limit):
    """Stretches that each suit one run-length encoding, of any width, within +-limit."""
    numbers = []
    while len(numbers) < count:
        length = rng.choice([1, 3, 10, 11, 100, 512, 700])
        spread = 2 ** rng.randrange(limit.bit_length() + 1)
        base = rng.choice([0, rng.randint(-limit, limit)])
        shape = rng.choice(["same", "steps", "drift", "noise", "outliers"])
        step = rng.randint(-spread, spread) // length
        for _ in range(length):
            base += {"steps": step, "drift": int(step * rng.random() * 2)}.get(shape, 0)
            wild = shape == "noise" or (shape == "outliers" and rng.random() < 0.03)
            noise = rng.randrange(spread if wild else 4 if shape == "outliers" else 1)
            numbers.append(max(-limit, min(limit, base + noise)))
    return numbers[:count]


def text_of(number):
    return (
        random.Random(number).choice(["", "a", "é", "湖", "😀", "b" * 11])
        + "x" * (number % 3)
        + str(number)[: number % 16]
    )


def simple_values(rng, kind, count):
    def numbers(limit):
        drawn = integers(rng, count, limit)
        return sorted(drawn) if rng.random() < 0.4 else drawn

    if types.is_boolean(kind):
        return [n > 0 for n in numbers(3)]
    if types.is_integer(kind):
        return numbers(2 ** (kind.bit_width - 1) - 1)
    if types.is_floating(kind):
        return [n / 4 for n in numbers(2**12 if types.is_float32(kind) else 2**50)]
    if types.is_decimal(kind):
        digits = rng.choice([kind.precision, min(kind.precision, 7)])
        return [Decimal(f"{n}e-{kind.scale}") for n in numbers(10**digits - 1)]
    if types.is_date(kind):
        return [date(1970, 1, 1) + timedelta(n) for n in numbers(700_000)]
    if types.is_timestamp(kind):
        return [datetime(1975, 1, 1) + timedelta(microseconds=n) for n in numbers(2**52)]
    drawn = numbers(rng.choice([20, 2**50]))
    texts = {number: text_of(number) for number in set(drawn)}
    return [texts[n] if types.is_string(kind) else texts[n].encode("utf-16-be") for n in drawn]


def nested_values(rng, kind, count):
    if types.is_struct(kind):
        fields = {field.name: values(rng, field.type, count) for field in kind}
        return [{name: field[i] for name, field in fields.items()} for i in range(count)]
    lengths = [rng.choice([0, 1, 1, 2, 4]) for _ in range(count)]
    inner = kind.item_type if types.is_map(kind) else kind.value_type
    elements = iter(values(rng, inner, sum(lengths)))
    if types.is_map(kind):
        return [[(f"k{i}", next(elements)) for i in range(length)] for length in lengths]
    return [[next(elements) for _ in range(length)] for length in lengths]


def values(rng, kind, count):
    drawn = (nested_values if types.is_nested(kind) else simple_values)(rng, kind, count)
    share = rng.choice([0, 0, 0.001, 0.1, 0.6])
    gap = range(*sorted(rng.choices(range(count + 1), k=2))) if rng.random() < 0.3 else ()
    return [None if i in gap or rng.random() < share else v for i, v in enumerate(drawn)]


def nested_kind(rng, depth):
    if depth == 0:
        return rng.choice(NESTABLE)
    inner = nested_kind(rng, depth - 1)
    record = pyarrow.struct({"a": inner, "b": rng.choice(NESTABLE)})
    return rng.choice([pyarrow.list_(inner), pyarrow.map_(pyarrow.string(), inner), record])


def with_nulls_passed_down(array):
    """Makes the fields of a NULL struct NULL, without which pyarrow may write a damaged file."""
    nulls = array.is_null()
    if types.is_struct(array.type):
        fields = [with_nulls_passed_down(field) for field in array.flatten()]
        return pyarrow.StructArray.from_arrays(fields, fields=list(array.type), mask=nulls)
    if types.is_map(array.type):
        items = with_nulls_passed_down(array.items)
        return pyarrow.MapArray.from_arrays(array.offsets, array.keys, items, mask=nulls)
    if types.is_list(array.type):
        elements = with_nulls_passed_down(array.values)
        return pyarrow.ListArray.from_arrays(array.offsets, elements, mask=nulls)
    return array


def write_random_file(tables, rng, seed):
    count = rng.choice([2049, 4096, 5000])
    kinds = [*SIMPLE, *(nested_kind(rng, depth) for depth in (1, 2, 3))]
    arrays = [pyarrow.array(values(rng, kind, count), kind) for kind in kinds]
    columns = {f"c{i}": with_nulls_passed_down(array) for i, array in enumerate(arrays)}
    data = pyarrow.table({"id": range(count)} | columns)
    name, path = tables.write(
        data,
        file_version="0.11" if seed % 3 == 2 else "0.12",
        compression=COMPRESSIONS[seed % len(COMPRESSIONS)],
        compression_strategy=rng.choice(["speed", "compression"]),
        batch_size=rng.choice([700, 2500]),
        stripe_size=rng.choice([1024, 2**26, 2**26]),
        row_index_stride=rng.choice([37, 100, 1000]),
        dictionary_key_size_threshold=rng.choice([0, 0.5, 1]),
        bloom_filter_columns=rng.choice([[], list(range(1, len(SIMPLE) + 2))]),
    )
    return name, data.schema, pyarrow.orc.read_table(path).cast(data.schema).to_pydict()


def random_condition(rng, columns, depth=1):
    """SQL, its arguments, and for each row whether it holds."""
    if depth > 0 and rng.random() < 0.4:
        word, combine = rng.choice([("AND", operator.and_), ("OR", operator.or_)])
        left, right = (random_condition(rng, columns, depth - 1) for _ in range(2))
        holds = list(map(combine, left[2], right[2]))
        return f"({left[0]} {word} {right[0]})", left[1] + right[1], holds
    name = rng.choice(["id", *(f"c{i}" for i in range(len(SIMPLE)))])
    cells = columns[name]
    chosen = rng.choices(cells, k=3)
    if None in chosen:
        wanted = rng.random() < 0.5
        sql = f"{name} IS {'' if wanted else 'NOT '}NULL"
        return sql, [], [(cell is None) == wanted for cell in cells]
    if rng.random() < 0.3:
        return f"{name} IN (%s, %s, %s)", chosen, [cell in chosen for cell in cells]
    symbol, compare = rng.choice(list(COMPARISONS.items()))
    holds = [cell is not None and compare(cell, chosen[0]) for cell in cells]
    return f"{name} {symbol} %s", chosen[:1], holds


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_pyarrow(lake, tables, seed):
    rng = random.Random(seed)
    name, schema, columns = write_random_file(tables, rng, seed)

    rows = as_arrow_rows(lake.rows(f"SELECT * FROM {name} ORDER BY id"), schema.types)
    for row, expected in zip(rows, zip(*columns.values(), strict=True), strict=True):
        assert row == expected

    for _ in range(12):
        condition, arguments, holds = random_condition(rng, columns)
        shown = ["id", *rng.sample(schema.names[1:], 2)]
        sql = f"SELECT {', '.join(shown)} FROM {name} WHERE {condition} ORDER BY id"
        rows = rows_either_way(lake, sql, *arguments)
        expected = [tuple(columns[c][i] for c in shown) for i, kept in enumerate(holds) if kept]
        kinds = [schema.field(column).type for column in shown]
        assert as_arrow_rows(rows, kinds) == expected, (sql, arguments)
