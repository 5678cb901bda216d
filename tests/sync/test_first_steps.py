"""The shortest way from nothing to a synced table and back, as one script."""


def test_a_script_that_turns_sync_on_and_off(fresh_server, metastore, hms, name):
    script = f"""
        CREATE EXTERNAL CATALOG target PROPERTIES (TYPE = 'hms', URI = '{metastore.uri}');
        SET CATALOG internal;
        ALTER SYSTEM SET catalog_sync_target = 'target';
        CREATE DATABASE {name};
        USE {name};
        CREATE TABLE orders (id INT, amount DECIMAL(10,2), created TIMESTAMP);
        SHOW TABLES;
        SHOW TABLES FROM target.{name};
        SELECT * FROM target.{name}.orders;
        ALTER SYSTEM SET catalog_sync_target = '';
        DROP TABLE IF EXISTS {name}.orders;
        DROP DATABASE IF EXISTS {name};
        DROP CATALOG IF EXISTS target;
        SHOW CATALOGS;
    """
    assert fresh_server.mariadb(script).stdout.split() == ["orders", "orders", "internal"]
    assert hms.get_all_tables(name) == ["orders"]
