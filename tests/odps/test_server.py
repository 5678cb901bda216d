"""The stand-in is only worth testing against if the official client takes it for MaxCompute."""

import pytest
from odps import errors

from tests.bed.odps import REGION, OdpsServer, official_client
from tests.odps.project import download, upload


@pytest.mark.parametrize("region", [None, REGION])
@pytest.mark.parametrize("access", ["aliyun", "sts", "app"])
def test_pyodps_lists_writes_and_reads(access, region):
    with OdpsServer(schemas=["a", "b", "c"]) as service:
        names = [service.create_table([("n", "bigint")], [("p", "string")]) for _ in range(5)]
        properties = service.properties(access) | {"REGION": region}
        client = official_client(properties)
        assert [schema.name for schema in client.list_schemas()] == ["default", "a", "b", "c"]
        assert [table.name for table in client.list_tables()] == names
        assert service.calls_of("tables")[0].version == (4 if region else 2)
        for n in range(3):
            upload(properties, names[0], [[n], [None]], f"p={n}")
        table = client.get_table(names[0])
        assert [column.name for column in table.table_schema.columns] == ["n", "p"]
        assert [partition.name for partition in table.partitions] == [f"p='{n}'" for n in range(3)]
        assert download(properties, names[0], "p=2") == [[2], [None]]
        assert not client.exist_table("missing")


def test_pyodps_is_refused_with_a_wrong_key(service):
    with pytest.raises(errors.SignatureNotMatch):
        list(official_client(service.properties() | {"ACCESSKEY": "wrong"}).list_tables())
