"""Keeping a server busy."""

from tests.bed.support import wait_until

ENDLESS = "SELECT MAX(w.a * x.a + y.a * z.a) FROM t w, t x, t y, t z"


def fill(client, rows=2000):
    client.execute("CREATE TABLE t (a INT)")
    client.execute("INSERT INTO t VALUES " + ", ".join(f"({i})" for i in range(rows)))


def wait_for_statement(watcher, client):
    def shown():
        rows = watcher.dicts("SHOW FULL PROCESSLIST")
        return [row for row in rows if row["Id"] == client.connection.thread_id() and row["Info"]]

    wait_until(shown, "the statement to start")
    return shown()[0]
