"""PyMySQL, and SQLAlchemy with pandas."""

from datetime import date, datetime
from decimal import Decimal

import pandas
import pytest
import sqlalchemy
from pymysql.constants import FLAG

from tests.bed.support import LOOPBACK

FIRST_ROW = (1, "Åsa", Decimal("1.50"), date(1990, 1, 31), datetime(2024, 2, 29, 1, 2, 3, 4))


@pytest.fixture
def engine(place):
    engine = sqlalchemy.create_engine(
        f"mysql+pymysql://{place.user}@{LOOPBACK}:{place.port}/{place.database}",
        connect_args={"ssl_disabled": True},
    )
    yield engine
    engine.dispose()


def test_pymysql_gets_values_and_metadata(place):
    cursor = place.client.cursor("SELECT * FROM people p WHERE name = %s", "Åsa")
    assert cursor.fetchall() == (FIRST_ROW,)
    fields = cursor._result.fields
    assert {(field.db.decode(), field.table_name, field.org_table) for field in fields} == {
        (place.database, "p", "people")
    }
    keys = [field.flags & (FLAG.PRI_KEY | FLAG.UNIQUE_KEY | FLAG.MULTIPLE_KEY) for field in fields]
    local = [FLAG.PRI_KEY, FLAG.UNIQUE_KEY, 0, FLAG.MULTIPLE_KEY, 0]
    assert keys == (local if place.kind == "local" else [0] * 5)


@pytest.mark.filterwarnings("error")
def test_sqlalchemy_reflects(place, engine):
    inspector = sqlalchemy.inspect(engine)
    assert place.database in inspector.get_schema_names()
    assert inspector.get_table_names() == ["people"]
    assert inspector.get_view_names() == []
    assert not inspector.has_table("nobody")
    people = sqlalchemy.Table("people", sqlalchemy.MetaData(), autoload_with=engine)
    assert [column.type.python_type for column in people.c] == [type(cell) for cell in FIRST_ROW]
    assert people.c.name.comment == "in full"
    assert people.primary_key.columns.keys() == (["id"] if place.kind == "local" else [])
    with engine.connect() as connection:
        assert connection.execute(people.select().order_by("id")).first() == FIRST_ROW


def test_pandas_reads_and_writes(place, engine):
    people = pandas.read_sql_table("people", engine).sort_values("id", ignore_index=True)
    assert list(people.name) == ["Åsa", "it's \\"]
    frame = pandas.DataFrame({"n": [1, 2], "x": [0.5, None], "s": ["a", None], "b": [True, False]})
    frame["at"] = pandas.to_datetime(["2024-01-01 10:00", "2024-01-02 11:00"])
    copy = f"{place.database}_copy"
    frame.to_sql("frame", engine, schema=copy, index=False, method="multi")
    read = pandas.read_sql(f"SELECT * FROM {copy}.frame ORDER BY n", engine).astype({"b": bool})
    pandas.testing.assert_frame_equal(read, frame)
