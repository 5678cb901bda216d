"""Runs the manual's SQL examples, each page's in order on a server of its own.

A page's entry gives what its reader is taken to have, and stand-ins for the hosts and folders that
it names. Grammar is marked `text` and is not run.
"""

import re

import pytest

from tests.bed.odps import ACCESS_ID, ACCESS_KEY, OdpsServer
from tests.bed.s3 import S3
from tests.bed.support import LOOPBACK, REPOSITORY, free_port
from tests.iceberg.builder import HandMadeTable, field

pytestmark = pytest.mark.slow


def examples(path):
    return "".join(re.findall(r"```sql\n(.*?)```", path.read_text(), re.DOTALL))


PAGES = {
    path.name: examples(path)
    for path in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
    if examples(path)
}

LAKE = "CREATE EXTERNAL CATALOG lake PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{folder}/lake');"
IN_LAKE = LAKE + "USE lake.`default`;\n"
SALES = "CREATE DATABASE {0}.sales; CREATE TABLE {0}.sales.orders (amount INT, region STRING);"
GIVEN = {
    "catalogs.md": "CREATE DATABASE crm; CREATE TABLE crm.customers (id INT);",
    "clients.md": LAKE + "CREATE USER analyst; CREATE DATABASE d; USE d;",
    "doctor.md": LAKE.replace("CATALOG lake", "CATALOG hive") + SALES.format("hive"),
    "hive-writes.md": IN_LAKE
    + "CREATE TABLE sales AS SELECT 'tea' item, 3.50 price, DATE '2025-01-14' day;"
    "CREATE TABLE corrections AS SELECT 'tea' item, 3.25 price;",
    "hive.md": LAKE,
    "hiveql.md": IN_LAKE + "CREATE TABLE orders AS SELECT 'a,b' tags, 7 price, '2024-01-31' dt,"
    " JSON_UNQUOTE(JSON_OBJECT('channel', 'web')) detail;",
    "iceberg-writes.md": "CREATE DATABASE shop; CREATE TABLE shop.new_events AS"
    " SELECT 1 id, TIMESTAMP '2025-01-01 10:00:00' at, 'a' kind;"
    + IN_LAKE
    + "CREATE TABLE corrections AS SELECT * FROM internal.shop.new_events;",
    "iceberg.md": "CREATE EXTERNAL CATALOG first PROPERTIES"
    " (TYPE = 'filesystem', WAREHOUSE = '{folder}/copies');" + LAKE + "USE first.db;",
    "loading.md": "CREATE DATABASE d; USE d; CREATE TABLE orders (id INT, day DATE);",
    "locations.md": "CREATE USER analyst;",
    "maxcompute.md": "CREATE DATABASE d; USE d; CREATE TABLE staged AS SELECT 3 id, 'x' day;",
    "queries.md": LAKE + "CREATE DATABASE lake.shop; CREATE TABLE lake.shop.t (id INT,"
    " address STRUCT<city:STRING>, attributes MAP<STRING,STRING>, tags ARRAY<STRING>);",
    "security.md": LAKE + SALES.format("lake"),
    "spark.md": LAKE.replace("CATALOG lake", "CATALOG hms").replace(
        "TYPE = 'tarn', WAREHOUSE = '{folder}/lake'", "TYPE = 'hms', URI = '{metastore}'"
    )
    + "CREATE USER analyst;",
}


@pytest.fixture(scope="module")
def sales_metastore(private_metastore, server):
    with server.connect() as client:
        catalog = client.create_hms_catalog(private_metastore.uri)
        client.run(
            f"CREATE DATABASE {catalog}.sales",
            f"CREATE TABLE {catalog}.sales.orders STORED AS PARQUET"
            " AS SELECT 1 customer_id, 9.50 amount, 'north' region",
            f"DROP CATALOG {catalog}",
        )
    return private_metastore


def iceberg_stand_ins(request, folder):
    table = HandMadeTable(folder / "copies/db/orders", [field(1, "id", "long")])
    table.commit(table.data([(1,)]))
    table.metadata["refs"] = {"audit": {"snapshot-id": 1, "type": "tag"}}
    table.save()
    return {
        "4358109269898917": "1",
        "2025-01-31 12:00:00": "2037-01-01 00:00:00",
        "CREATE EXTERNAL TABLE orders": "CREATE EXTERNAL TABLE lake.`default`.orders",
        "/copies/orders/metadata/v7.metadata.json": str(table.metadata_path),
        "'file:/copies'": f"'file:{folder}/copies'",
    }


def loading_stand_ins(request, folder):
    (folder / "in.csv").write_text('id,note,day\r\n1,"a, b",31/01/2025\r\n')
    return {"'orders.csv'": f"'{folder}/in.csv'", "/data/": f"{folder}/"}


def location_stand_ins(request, folder):
    store = S3(folder / "s3").start()
    request.addfinalizer(store.stop)
    bucket = store.create_bucket()
    store.put(bucket, "sales/orders/a.parquet", b"")
    keys = ", ".join(f"{key} = '{value}'" for key, value in store.credential().items() if value)
    given = "ACCESSID = 'AKIA...', ACCESSKEY = '...', S3_REGION = 'eu-west-1'"
    return {"s3://lake": f"s3://{bucket}", given: keys}


def maxcompute_stand_ins(request, folder):
    service = OdpsServer().__enter__()
    request.addfinalizer(lambda: service.__exit__(None, None, None))
    columns = [("id", "bigint"), ("region", "string"), ("total", "bigint")]
    service.create_table(columns, [("day", "string")], name="orders")
    return {
        "https://service.cn-hangzhou.maxcompute.aliyun.com/api": service.endpoint,
        "ENDPOINT = '...'": f"ENDPOINT = '{service.endpoint}'",
        "'shop'": f"'{service.project}'",
        "ACCESSID = '...'": f"ACCESSID = '{ACCESS_ID}'",
        "ACCESSKEY = '...'": f"ACCESSKEY = '{ACCESS_KEY}'",
    }


def stand_ins(page, request, folder, metastore):
    made = {
        "iceberg.md": iceberg_stand_ins,
        "loading.md": loading_stand_ins,
        "locations.md": location_stand_ins,
        "maxcompute.md": maxcompute_stand_ins,
    }
    if page in made:
        return made[page](request, folder)
    return {
        "README.md": {"thrift://127.0.0.1:9083": metastore.uri},
        "backup.md": {"/srv/backups": str(folder)},
        "catalogs.md": {"thrift://metastore:9083": metastore.uri, "/srv/lake": str(folder)},
        "spark.md": {"spark.example.com:10000": f"{LOOPBACK}:{free_port()}"},
        "sync.md": {
            "thrift://metastore:9083": metastore.uri,
            "s3://lake/orders": f"file:{folder}/orders",
            "SHOW SYNC STATUS;": "SHOW SYNC STATUS; USE shop;",
        },
    }.get(page, {})


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(request, fresh_server, sales_metastore, tmp_path, page):
    script = PAGES[page]
    for written, instead in stand_ins(page, request, tmp_path, sales_metastore).items():
        assert written in script, "a host that has no stand-in might be called"
        script = script.replace(written, instead)
    given = GIVEN.get(page, "").format(folder=tmp_path, metastore=sales_metastore.uri)
    result = fresh_server.mariadb(f"{given}\n{script}", "--local-infile", check=False)
    assert (result.returncode, result.stderr) == (0, "")
