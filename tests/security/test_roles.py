"""Granting: roles, GRANT OPTION, and what survives a restart."""

import pymysql
import pytest

from tests.bed.support import unique


@pytest.fixture
def table(db):
    db.run("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)")
    return f"{db.database}.t"


def test_a_role_gives_its_rights_while_it_is_active(server, db, table, name):
    role, inner = unique("role"), unique("role")
    db.run(f"CREATE ROLE {role}, {inner}", f"GRANT SELECT ON {table} TO {inner}")
    db.run(f"GRANT {inner} TO {role}", f"CREATE USER {name}", f"GRANT {role} TO {name}")
    with server.connect(user=name) as user:
        assert user.error(f"SELECT * FROM {table}").code == 1142
        assert user.error(f"SET ROLE {inner}").code == 3530
        user.execute(f"SET ROLE {role}")
        assert user.one(f"SELECT * FROM {table}") == 1
        assert user.column("SHOW GRANTS") == [
            f"GRANT USAGE ON *.* TO `{name}`@`%`",
            f"GRANT SELECT ON `{db.database}`.`t` TO `{name}`@`%`",
            f"GRANT `{role}`@`%` TO `{name}`@`%`",
        ]
        user.execute(f"SET ROLE ALL EXCEPT {role}")
        assert user.error(f"SELECT * FROM {table}").code == 1142
        user.execute(f"SET DEFAULT ROLE ALL TO {name}")
    with server.connect(user=name) as user:
        assert user.one(f"SELECT * FROM {table}") == 1
        db.execute(f"REVOKE {inner} FROM {role}")
        assert user.error(f"SELECT * FROM {table}").code == 1142
        db.execute(f"GRANT SELECT ON {table} TO {role}")
        assert user.one(f"SELECT * FROM {table}") == 1
        db.execute(f"DROP ROLE {role}")
        assert user.error(f"SELECT * FROM {table}").code == 1142


def test_roles_cannot_log_in_or_loop(server, db, name):
    other = unique("role")
    db.run(f"CREATE ROLE {name}, {other}", f"GRANT {name} TO {other}")
    assert db.error(f"GRANT {other} TO {name}").code == 1396
    assert db.error(f"GRANT missing_role TO {name}").code == 3523
    with pytest.raises(pymysql.MySQLError, match="3118"):
        server.connect(user=name)


def test_one_grants_only_what_one_holds_with_grant_option(server, db, table, name):
    other, role = unique("user"), unique("role")
    db.run(f"CREATE USER {name}, {other}", f"CREATE ROLE {role}")
    db.run(f"GRANT SELECT ON {db.database}.* TO {name}", f"GRANT {role} TO {name}")
    with server.connect(user=name) as user:
        assert user.error(f"GRANT SELECT ON {table} TO {other}").code == 1142
        assert user.error(f"GRANT {role} TO {other}").code == 1227
        db.execute(f"GRANT USAGE ON {db.database}.* TO {name} WITH GRANT OPTION")
        db.execute(f"GRANT {role} TO {name} WITH ADMIN OPTION")
        user.run(f"GRANT SELECT ON {table} TO {other}", f"GRANT {role} TO {other}")
        assert user.error(f"GRANT INSERT ON {table} TO {other}").code == 1142
        assert user.error(f"GRANT SELECT ON *.* TO {other}").code == 1227
        assert user.error(f"ALTER USER {name} WITH MAX_USER_CONNECTIONS 0").code == 1227
    with server.connect(user=other) as user:
        assert user.one(f"SELECT * FROM {table}") == 1
        db.execute(f"REVOKE ALL, GRANT OPTION FROM {other}")
        assert user.error(f"SELECT * FROM {table}").code == 1142


def test_a_dropped_account_keeps_no_right_on_its_open_connection(server, db, table, name):
    db.run(f"CREATE USER {name}", f"GRANT SELECT ON *.* TO {name}")
    with server.connect(user=name) as user:
        assert user.one(f"SELECT * FROM {table}") == 1
        db.execute(f"DROP USER {name}")
        assert user.error(f"SELECT * FROM {table}").code == 1142


def test_a_privilege_must_fit_its_object(db, table, name):
    db.execute(f"CREATE USER {name}")
    assert db.error(f"GRANT FILE ON {table} TO {name}").code == 1144
    assert db.error(f"GRANT USE CATALOG ON {db.database}.* TO {name}").code == 1144
    assert db.error(f"GRANT SELECT ON CATALOG missing TO {name}").code == 11080
    assert db.error(f"GRANT READ ON LOCATION missing TO {name}").code == 11092
    assert db.error(f"REVOKE SELECT ON {table} FROM {name}").code == 1141


def test_accounts_survive_a_crash_and_show_grants_rebuilds_them(fresh_server, tmp_path):
    with fresh_server.connect() as root:
        root.run(
            f"CREATE EXTERNAL CATALOG c PROPERTIES (TYPE = 'tarn', WAREHOUSE = '{tmp_path}')",
            "CREATE LOCATION l URL 's3://bucket/a'",
            "CREATE ROLE r",
            "CREATE USER `o'``d` DEFAULT ROLE r",
            "ALTER USER `o'``d` DEFAULT CATALOG c",
            "GRANT FILE, USE SPARK ON *.* TO `o'``d`",
            "GRANT USE CATALOG ON CATALOG c TO r",
            "GRANT ALL ON c.`d``b`.* TO `o'``d` WITH GRANT OPTION",
            "GRANT INSERT, UPDATE ON db.t TO `o'``d`",
            "GRANT READ ON LOCATION l TO `o'``d`",
        )
        grants = root.column("SHOW GRANTS FOR `o'``d`")
    assert len(grants) == 5
    fresh_server.restart(kill=True)
    with fresh_server.connect(user="o'`d") as user:
        assert user.one("SELECT CURRENT_CATALOG()") == "c"
    with fresh_server.connect() as root:
        assert root.column("SHOW GRANTS FOR `o'``d`") == grants
        root.run("DROP USER `o'``d`", "CREATE USER `o'``d`", *grants)
        assert root.column("SHOW GRANTS FOR `o'``d`") == grants
