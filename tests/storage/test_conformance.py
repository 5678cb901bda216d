"""One suite for every kind of storage. Each has another party's client to put and get files."""

import io
import random
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.bed.s3 import create_location
from tests.bed.s3_gateway import OssGateway
from tests.bed.support import unique
from tests.storage.conftest import enter_new_catalog, parquet


class LocalPlace:
    def __init__(self, request):
        self.folder = request.getfixturevalue("tmp_path")
        self.url, self.credential = f"file:{self.folder}", {}

    def put(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content)

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}


class S3Place:
    def __init__(self, request):
        self.s3 = request.getfixturevalue("s3")
        self.bucket = self.s3.create_bucket()
        self.url, self.credential = f"s3://{self.bucket}/lake", self.s3.credential()

    def put(self, files):
        for name, content in files.items():
            self.s3.put(self.bucket, f"lake/{name}", content)

    def files(self):
        keys = (key for key in self.s3.list(self.bucket) if not key.endswith("/"))
        return {key.removeprefix("lake/"): self.s3.get(self.bucket, key) for key in keys}


class OssPlace(S3Place):
    def __init__(self, request):
        super().__init__(request)
        gateway = OssGateway(self.s3).__enter__()
        request.addfinalizer(gateway.__exit__)
        self.url, self.credential = f"oss://{self.bucket}/lake", gateway.credential()


class HdfsPlace:
    def __init__(self, request):
        self.cluster = request.getfixturevalue("lakes").open
        self.path = f"/{unique()}"
        for folder in (self.path, "/user/bob"):
            self.cluster.make_folder(folder, "bob")
        self.url, self.credential = self.cluster.url + self.path, {"USER": "bob"}

    def put(self, files):
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            self.cluster.shell("-put", "-f", *Path(folder).iterdir(), self.path)
        self.cluster.make_folder(self.path, "bob")

    def files(self):
        return self.cluster.download(self.path)


@pytest.fixture(
    params=[LocalPlace, S3Place, OssPlace, pytest.param(HdfsPlace, marks=pytest.mark.slow)]
)
def place(request, server):
    """A location, and a connection in a catalog that has it as its warehouse."""
    place = request.param(request)
    with server.connect() as place.client:
        place.location = create_location(place.client, place.url, **place.credential)
        enter_new_catalog(place.client, place.url)
        yield place


def test_listing_and_reading(place):
    client = place.client
    names = ["plain", "a b+c", "100%25&<x>", "é=漢", "deep/er/file"]
    files = {f"t/{name}": b"%d\n" % number for number, name in enumerate(names)}
    files |= {"t/empty": b"", "t/_SUCCESS": b"9\n", "t2/sibling": b"9\n"}
    place.put(files)
    listed = client.rows(f"SHOW FILES IN LOCATION @{place.location}")
    assert sorted(listed) == sorted((name, len(content)) for name, content in files.items())
    assert client.error(f"SHOW FILES IN LOCATION @{place.location} 'missing'").code in (
        11018,
        11032,
    )
    client.execute(
        "CREATE EXTERNAL TABLE t (n INT) STORED AS TEXTFILE LOCATION %s", f"{place.url}/t"
    )
    assert client.column("SELECT n FROM t ORDER BY n") == [0, 1, 2, 3, 4]
    place.put({"t/plain": b"7\n"})
    assert client.column("SELECT n FROM t ORDER BY n") == [1, 2, 3, 4, 7]


def test_large_files_both_ways(place):
    generator = random.Random(6)
    values = [generator.randbytes(100_000) for _ in range(95)]
    place.put({"source/f": parquet(b=values), "damaged/f": parquet(b=values[:1])[:-1]})
    for table in ("source", "damaged"):
        place.client.execute(
            f"CREATE EXTERNAL TABLE {table} (b BINARY) STORED AS PARQUET LOCATION %s",
            f"{place.url}/{table}",
        )
    assert place.client.error("SELECT * FROM damaged").code == 11018
    place.client.execute("CREATE TABLE copy STORED AS PARQUET AS SELECT * FROM source")
    written = [content for name, content in place.files().items() if name.startswith("copy/")]
    read = [value for file in written for value in pq.read_table(io.BytesIO(file))["b"].to_pylist()]
    assert sorted(read) == sorted(values)


@pytest.mark.parametrize("stored_as", ["ORC", "TEXTFILE"])
def test_a_hive_table_from_creation_to_drop(place, stored_as):
    client = place.client
    client.execute(f"CREATE TABLE t (n INT) PARTITIONED BY (k STRING) STORED AS {stored_as}")
    assert (client.rows("SELECT * FROM t"), client.warnings()) == ([], [])
    client.execute("INSERT INTO t VALUES (1, 'a'), (2, 'a b'), (3, 'c')")
    client.execute("INSERT OVERWRITE TABLE t PARTITION (k = 'a') SELECT 4")
    client.execute("ALTER TABLE t DROP PARTITION (k = 'c')")
    before = place.files()
    client.error("INSERT INTO t SELECT 'no number', 'a'")
    assert place.files() == before
    assert sorted(name.rpartition("/")[0] for name in before) == ["t/k=a", "t/k=a b"]
    assert client.rows("SELECT * FROM t ORDER BY n") == [(2, "a b"), (4, "a")]
    place.put({"t2/sibling": b"kept"})
    client.execute("DROP TABLE t")
    assert place.files() == {"t2/sibling": b"kept"}


def test_an_iceberg_table(place):
    client = place.client
    client.run("CREATE TABLE t (n INT) STORED BY ICEBERG", "INSERT INTO t VALUES (1), (2), (3)")
    client.run("DELETE FROM t WHERE n = 2", "UPDATE t SET n = 4 WHERE n = 3")
    assert client.column("SELECT n FROM t ORDER BY n") == [1, 4]


def test_moving_files(place):
    """The second is large enough for an object store to copy it in parts."""
    files = {"small": b"1\n", "large": (b"2" + b" " * 2**20 + b"\n") * 33}
    place.put({f"incoming/{name}": content for name, content in files.items()})
    place.client.run("CREATE TABLE t (s STRING) STORED AS TEXTFILE", "SET sql_dialect = 'hive'")
    place.client.execute(f"LOAD DATA INPATH '{place.url}/incoming' INTO TABLE t")
    after = place.files()
    assert {name.partition("/")[0] for name in after} == {"t"}
    assert sorted(after.values()) == sorted(files.values())
