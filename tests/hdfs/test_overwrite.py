"""INSERT OVERWRITE on HDFS."""

import pytest

from tests.hdfs.support import Site

pytestmark = pytest.mark.slow


def test_replaced_files_go_to_the_trash(open_site):
    site = open_site
    site.cluster.make_folder("/user/bob", "bob")
    site.client.run(
        "CREATE TABLE t STORED AS TEXTFILE AS SELECT 'old' word", "INSERT OVERWRITE t SELECT 'new'"
    )
    assert list(site.cluster.download(site.path).values()) == [b"new\n"]
    trash = site.cluster.download(f"/user/bob/.Trash/Current{site.path}")
    assert list(trash.values()) == [b"old\n"]


def test_a_user_who_can_have_no_trash_is_refused_before_anything_changes(lakes, client):
    site = Site(client, lakes.open, {"USER": "homeless"})
    client.execute("CREATE TABLE t STORED AS TEXTFILE AS SELECT 'old' word")
    before = site.cluster.download(site.path)
    site.assert_fails("INSERT OVERWRITE t SELECT 'new'", 11031, "trash")
    assert site.cluster.download(site.path) == before
    assert client.column("SELECT word FROM t") == ["old"]
