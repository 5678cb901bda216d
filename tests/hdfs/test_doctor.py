"""`tarn doctor` on a Kerberised lake, with each hop broken in turn."""

import re

import pytest

from tests.bed.kdc import write_krb5_conf
from tests.bed.support import LOOPBACK, free_port
from tests.hdfs.support import ROWS, Site, catalog_keys
from tests.shell.support import doctor_hops, run_tarn

pytestmark = pytest.mark.slow

# No resolver sends this out: its first label is longer than DNS allows.
NO_SUCH_HOST = "x" * 64 + ".invalid"


@pytest.fixture
def site(lakes, client, alice):
    site = Site(client, lakes.secure, alice, True, catalog_keys(lakes.metastore.port, alice))
    site.add_table("t", ROWS[:3])
    return site


@pytest.fixture
def doctor(tarn, site):
    subject = f"{site.name}.{site.database}"
    return lambda code: run_tarn("doctor", subject, "-P", tarn.port, code=code)[0]


def assert_first_failure(output, hop, *words):
    assert f"First failing hop: {hop}\n" in output
    line = re.search("  FAILED .*", output)[0]
    assert all(word in line for word in words), output


def test_healthy_lake(site, doctor):
    output = doctor(code=0)
    names = ["name lookup", "KDC", "metastore", "location", "name lookup", "name lookup", "KDC"]
    assert doctor_hops(output) == [("ok", name) for name in [*names, "NameNode", "DataNode"]]
    assert "Hive Metastore 2.3" in output and f"matches '{site.name}'" in output
    assert f"readable    {site.database}.t\n" in output


def test_hops_to_the_metastore(site, doctor, alice, tmp_path):
    def alter(changes):
        site.client.run(f"ALTER CATALOG {site.name} SET PROPERTIES ({changes})")
        return doctor(code=1)

    keytab = f"KEYTAB = '{alice['KEYTAB']}'"
    output = alter(f"URI = 'thrift://{LOOPBACK}:{free_port()}', {keytab}")
    assert_first_failure(output, "metastore", "refused", "URI")
    no_kdc = write_krb5_conf(tmp_path / "conf", {"LAKE.TEST": free_port()})
    assert_first_failure(alter(f"KRB5CONF = '{no_kdc}'"), "KDC", "KDC is running")
    output = alter(f"URI = 'thrift://{NO_SUCH_HOST}:9083', {keytab}")
    assert_first_failure(output, "name lookup", NO_SUCH_HOST, "/etc/hosts")
    assert "Tables" not in output


def test_hops_to_the_files(site, doctor, tmp_path, breakable):
    first, second = (f"dfs.namenode.rpc-address.secure.nn{i}" for i in range(2))
    site.configure({second: NO_SUCH_HOST})
    assert ("warning", "name lookup") in doctor_hops(doctor(code=0))
    site.configure({first: NO_SUCH_HOST, second: NO_SUCH_HOST})
    assert_first_failure(doctor(code=1), "name lookup", NO_SUCH_HOST)
    site.configure({}, KEYTAB=tmp_path / "absent")
    assert_first_failure(doctor(code=1), "KDC", "KEYTAB")
    site.configure({first: f"{LOOPBACK}:{free_port()}", second: f"{LOOPBACK}:{free_port()}"})
    output = doctor(code=1)
    assert_first_failure(output, "NameNode", "refused")
    assert re.search(r"UNREADABLE .*\.t: .*\(error 11019\)", output)

    # The file is in the block cache by now, which must not hide this.
    site.configure({})
    breakable(site.cluster)
    for replica in site.cluster.order("replicas", f"{site.path}/t/part-0").split():
        site.cluster.order("stop-data-node", replica)
    assert_first_failure(doctor(code=1), "DataNode", "refused")


def test_missing_location(lakes, tarn, client, alice):
    site = Site(client, lakes.strict, alice)
    site.add_table("t", ROWS[:3])
    client.run(f"DROP LOCATION {site.name}")
    output = run_tarn("doctor", site.name, "-P", tarn.port, code=1)[0]
    assert_first_failure(output, "location", f"CREATE LOCATION name URL = '{lakes.strict.url}'")
