"""INSERT OVERWRITE on HDFS."""

import pytest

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
