"""Files whose columns are not quite the table's."""

import json
from decimal import Decimal

import pyarrow
import pyarrow.orc

from tests.orc.tables import rows_either_way


def test_unnamed_columns_match_by_position(lake, tables):
    data = {"_col0": [1, 2], "_col1": [20, 10]}
    name, _ = tables.write(data, {"b": "bigint", "a": "bigint", "added": "string"})
    assert rows_either_way(lake, f"SELECT * FROM {name} WHERE a = 10") == [(2, 10, None)]


def test_names_match_without_case_at_every_depth(lake, tables):
    data = {"Dropped": [0], "Addr": [{"Zip": 1, "City": "Oslo"}], "UserId": [7]}
    columns = {"userid": "bigint", "addr": "struct<city:string,street:string>"}
    name, _ = tables.write(data, columns)
    [(city, address)] = rows_either_way(
        lake, f"SELECT t.addr.city, addr FROM {name} t WHERE userid = 7"
    )
    assert (city, json.loads(address)) == ("Oslo", {"city": "Oslo", "street": None})


def test_narrow_types_widen_in_filters_too(lake, tables):
    numbers = pyarrow.array([9, 10], pyarrow.int32())
    data = {
        "amount": pyarrow.array([Decimal("1.25"), Decimal("7")], pyarrow.decimal128(11, 2)),
        "wide": numbers,
        "text": numbers,
    }
    columns = {"amount": "decimal(11,6)", "wide": "bigint", "text": "string"}
    name, _ = tables.write(data, columns, bloom_filter_columns=[1, 2, 3])
    for condition in ["amount = 1.25", "wide = 9", "text = '9'", "text > '50'"]:
        [row] = rows_either_way(lake, f"SELECT * FROM {name} WHERE {condition}")
        assert (str(row[0]), *row[1:]) == ("1.250000", 9, "9")


def test_a_type_that_does_not_fit_is_named(lake, tables):
    name, path = tables.write({"n": [[1]]}, {"n": "int"})
    code, message = lake.error(f"SELECT n FROM {name}")
    assert (code, path.name in message) == (11047, True), message


def test_files_without_rows_add_none(lake, tables):
    name, path = tables.write({"n": [1, 2]})
    path.with_name("no-bytes").touch()
    nothing = pyarrow.table({"n": pyarrow.array([], pyarrow.int64())})
    pyarrow.orc.write_table(nothing, path.with_name("no-rows"))
    pyarrow.orc.write_table(pyarrow.table({}), path.with_name("no-columns"))
    assert lake.column(f"SELECT n FROM {name} ORDER BY n") == [1, 2]
