"""The Kerberised metastore, and the life of tickets."""

import socket
import time

import pytest

from tests.bed.hdfs import PROTECTIONS
from tests.bed.kdc import Kdc, write_krb5_conf
from tests.bed.support import LOOPBACK, free_port, unique
from tests.hdfs.relay import Relay
from tests.hdfs.support import ROWS, Site, catalog_keys

pytestmark = pytest.mark.slow

SCAN = "SELECT * FROM t"


def show_databases(client, port, keys):
    """The statement that lists a new catalog's databases."""
    properties = {key: str(value) for key, value in catalog_keys(port, keys).items()}
    return f"SHOW DATABASES FROM {client.create_hms_catalog(properties['URI'], **properties)}"


@pytest.mark.parametrize("level", PROTECTIONS)
def test_tables_through_the_metastore(lakes, client, alice, level):
    with Relay(lakes.metastore.ports[level]) as relay:
        site = Site(client, lakes.secure, alice, True, catalog_keys(relay.port, alice))
        site.add_table("t", kind="PARQUET")
        site.add_iceberg_table("ice")
        assert site.rows("t") == site.rows("ice") == ROWS
        assert (site.database.encode() in relay.traffic) == (level != "privacy")
        # The metastore made this folder, as the user who logged in to it.
        assert site.cluster.order("stat", f"/warehouse/{site.database}.db").startswith(site.user)

        connections = len(relay.clients)
        relay.change_next_reply = level != "authentication"
        assert site.rows("t") == ROWS
        assert len(relay.clients) == connections + (level != "authentication")


def test_long_messages(lakes, client, alice):
    Site(client, lakes.secure, alice, True, catalog_keys(lakes.metastore.port, alice))
    note = "x" * 3000
    properties = ", ".join(f"'k{i}' = '{note}'" for i in range(60))
    client.run(f"CREATE TABLE t (a INT) TBLPROPERTIES ({properties})")
    assert client.one("SHOW CREATE TABLE t")[1].count(note) == 60


def test_service_principal_defaults_to_the_first_part_of_the_users(lakes, client):
    keys = lakes.kdc.add(f"hive/{unique('client')}") | {"HMS_PRINCIPAL": ""}
    assert "default" in client.column(show_databases(client, lakes.metastore.port, keys))


def test_expired_tickets_are_renewed(lakes, client):
    user = unique("brief")
    keys = lakes.kdc.add(user, "-maxlife", "2s")
    name_node_port = int(lakes.secure.addresses[0].split(":")[1])
    with Relay(lakes.metastore.port) as metastore, Relay(name_node_port) as name_node:

        def expire():
            time.sleep(2.1)
            metastore.cut()
            name_node.cut()

        site = Site(client, lakes.secure, keys, True, catalog_keys(metastore.port, keys))
        site.configure({"dfs.namenode.rpc-address.secure.nn0": name_node.address})
        site.add_table("t", ROWS[:9])
        assert site.rows("t") == ROWS[:9]
        logins = lakes.kdc.logins(user)
        expire()
        assert site.rows("t") == ROWS[:9]
        assert lakes.kdc.logins(user) >= logins + 2, "the catalog and the location each log in"

        lakes.kdc.admin("modprinc", "-expire", "2000-01-01", user)
        expire()
        error = client.error(SCAN)
        assert error.code == 11100 and site.name in error.message and "expired" in error.message
        site.assert_fails(f"SHOW FILES IN LOCATION @{site.name}", 11100, user, "expired")
        lakes.kdc.admin("modprinc", "-expire", "never", user)
        assert site.rows("t") == ROWS[:9]


def test_valid_tickets_are_reused(lakes, client):
    user = unique("steady")
    with Relay(lakes.metastore.port) as relay:
        show = show_databases(client, relay.port, lakes.kdc.add(user))
        for _ in range(3):
            client.run(show)
            relay.cut()
        assert (len(relay.clients), lakes.kdc.logins(user)) == (3, 1)


def test_two_realms_in_one_server(lakes, client, alice, tmp_path):
    with Kdc(tmp_path, f"{unique('other').upper()}.TEST") as other:
        lakes.kdc.trust(other)
        carol = other.add("carol")
        tables = []
        for keys in (alice, carol):
            site = Site(client, lakes.secure, keys, True, catalog_keys(lakes.metastore.port, keys))
            site.add_table("t", ROWS[:9])
            tables.append(f"{site.name}.{site.database}.t")
        assert (
            client.one(f"SELECT COUNT(*) FROM {tables[0]} a JOIN {tables[1]} b USING (word)") == 9
        )
        site.configure({}, KRB5CONF=alice["KRB5CONF"])
        site.assert_fails(SCAN, 11100, other.realm)


def test_each_failed_login_names_its_cause(lakes, client, secure_site, alice, tmp_path):
    stale = lakes.kdc.add(unique("stale"))
    lakes.kdc.admin("cpw", "-randkey", stale["PRINCIPAL"])
    (tmp_path / "junk").write_text("[libdefaults\n")
    no_kdc = write_krb5_conf(tmp_path / "no-kdc", {"LAKE.TEST": free_port()})
    secure_site.create("t")
    for keys, words in [
        (stale, "export the keytab again"),
        ({"PRINCIPAL": "nobody"}, "nobody"),
        ({"KEYTAB": tmp_path / "absent"}, "absent': No such file"),
        ({"KEYTAB": tmp_path / "junk"}, "KEYTAB"),
        ({"KRB5CONF": tmp_path / "junk"}, "cannot read KRB5CONF"),
        ({"KRB5CONF": tmp_path}, "is not a file"),
        ({"KRB5CONF": no_kdc}, "check that the KDC is running"),
    ]:
        secure_site.configure({}, **keys)
        secure_site.assert_fails(SCAN, 11100, words)
        error = client.error(show_databases(client, lakes.metastore.port, alice | keys))
        assert error.code == 11100 and words in error.message and "catalog 'hms_" in error.message


def test_silent_kdc_is_given_up_in_time(lakes, client, alice, tmp_path):
    with socket.create_server((LOOPBACK, free_port())) as silent:
        conf = write_krb5_conf(tmp_path / "conf", {"LAKE.TEST": silent.getsockname()[1]})
        keys = alice | {"KRB5CONF": conf, "SOCKET_TIMEOUT": 500_000}
        error = client.error(show_databases(client, lakes.metastore.port, keys))
    assert error.code == 11100 and "no answer within 0.5 s" in error.message


def test_wrong_service_principal(lakes, client, alice):
    for principal, words in [("hive/nowhere", "not found"), ("hdfs/_HOST", "refused")]:
        keys = alice | {"HMS_PRINCIPAL": principal}
        error = client.error(show_databases(client, lakes.metastore.port, keys))
        assert error.code == 11100 and words in error.message and "HMS_PRINCIPAL" in error.message


def test_kerberos_on_one_side_only(lakes, client, alice, metastore):
    simple = client.create_hms_catalog(lakes.metastore.uri)
    for show in (
        f"SHOW DATABASES FROM {simple}",
        show_databases(client, metastore.port, alice | {"SOCKET_TIMEOUT": 1_000_000}),
    ):
        error = client.error(show)
        assert error.code == 11101 and "Kerberos" in error.message


def test_keytabs_are_not_data(db, tmp_path):
    error = db.error(
        "CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'hms', URI = 'thrift://localhost:1',"
        f" PRINCIPAL = 'p', KEYTAB = '{tmp_path}/k', KRB5CONF = '/c')"
    )
    assert "KEYTAB" in error.message and "--file-root" in error.message
