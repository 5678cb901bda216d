"""`tarn sql` at a terminal: the progress bar, Ctrl-C, history and completion."""

import re
import stat

import pytest

from tests.shell.support import Terminal

HEAVY = "SELECT SUM(LENGTH(MD5(CONCAT(a.n, b.n, c.n)))) FROM d a, d b, d c WHERE a.n + b.n > c.n"


@pytest.fixture
def history(tmp_path):
    return tmp_path / "history"


@pytest.fixture
def terminal(server, db, history):
    with Terminal(history, "-P", server.port, "-D", db.database) as terminal:
        assert f"tarn [internal.{db.database}]> " in terminal.wait_for_prompt()
        yield terminal


@pytest.mark.parametrize("own_server", [False, True])
def test_progress_bar_and_ctrl_c(server, history, tmp_path, name, own_server):
    where = ["--data", tmp_path / "data"] if own_server else ["-P", server.port]
    with Terminal(history, *where) as terminal:
        terminal.wait_for_prompt()
        terminal.enter(f"CREATE DATABASE {name}; USE {name}; CREATE TABLE d (n INT);")
        terminal.enter("INSERT INTO d VALUES (1); SET @kept = 'still here';")
        for _ in range(13):
            terminal.enter("INSERT INTO d SELECT n + 1 FROM d;")
        terminal.send(f"{HEAVY}; SET @kept = 'overwritten';\r")
        bar = r"\[[#.]{30}\] +\d+%  (\d+\.\d) s"
        times = [float(re.findall(bar, terminal.expect(bar))[-1]) for _ in range(3)]
        assert times[0] < times[2]
        terminal.send("\x03")
        assert "\r\x1b[KERROR 1317" in terminal.wait_for_prompt()
        assert "| still here |" in terminal.enter("SELECT @kept;")
        terminal.leave()


def test_quick_statements_show_their_outcome_and_warnings(terminal):
    assert "OK, 0 rows affected" in terminal.enter("CREATE TABLE t (n INT);")
    assert "OK, 2 rows affected" in terminal.enter("INSERT INTO t VALUES (1), (2);")
    assert "Note 1050" in terminal.enter("CREATE TABLE IF NOT EXISTS t (n INT);")
    assert terminal.enter("SELECT '表;'").endswith("    -> ")
    assert re.search(r"表;: 表;\s+1 row \(", terminal.enter("\\G"))
    assert "ERROR 1146" in terminal.enter("SELECT * FROM absent;")
    terminal.send("quit\r")
    assert terminal.process.wait(60) == 0


def test_ctrl_c_drops_what_is_typed(terminal):
    terminal.enter("SELECT 'unfinished")
    terminal.send("more")
    terminal.expect("more")
    terminal.send("\x03")
    terminal.wait_for_prompt()
    assert "| 42 |" in terminal.enter("SELECT 42;")


def test_history_lasts_and_keeps_no_secret(terminal, server, history, name):
    terminal.enter("SELECT 6 * 7 AS answer;")
    terminal.enter(f"CREATE USER {name} IDENTIFIED")
    terminal.enter("BY 'hunter2';")
    terminal.leave()
    assert "hunter2" not in history.read_text()
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    with Terminal(history, "-P", server.port) as later:
        later.wait_for_prompt()
        assert "42 |" in later.enter("\x10")


def test_completion(terminal, db):
    db.run("CREATE TABLE zebra_herd (zeal INT)", "CREATE TABLE zebra_foals (n INT)")
    db.run("INSERT INTO zebra_herd VALUES (99)")
    terminal.send("sele\t * FROM zeb\t\t")
    assert "SELECT" in terminal.expect("zebra_foals +zebra_herd")
    terminal.expect("FROM zebra_")
    assert "99 |" in terminal.enter("h\t z WHERE z.ze\t = 99;")
    assert "99 |" in terminal.enter(f"SELECT * FROM {db.database}.zebra_h\t;")


def test_asks_for_the_password(server, db, history, name):
    db.execute(f"CREATE USER {name} IDENTIFIED BY 'hunter2'")
    with Terminal(history, "-P", server.port, "-u", name, "-p") as terminal:
        terminal.expect("Password: ")
        terminal.send("hunter2\r")
        assert "hunter2" not in terminal.wait_for_prompt()


def test_lost_server_ends_the_shell(fresh_server, history):
    with Terminal(history, "-P", fresh_server.port) as terminal:
        terminal.wait_for_prompt()
        fresh_server.stop()
        terminal.send("SELECT 1;\r")
        terminal.expect("ERROR 20")
        assert terminal.process.wait(60) == 1
