"""How the binder puts a stored function's body in place of its call."""


def test_a_body_keeps_its_dialect(db):
    body = "(i INT) RETURNS INT RETURN array(10, 20)[i]"
    db.run(
        f"CREATE FUNCTION of_mysql{body}",
        "SET sql_dialect = 'hive'",
        f"CREATE FUNCTION of_hive{body}",
    )
    for dialect in ["hive", "mysql"]:
        db.execute(f"SET sql_dialect = '{dialect}'")
        assert db.one("SELECT of_mysql(1), of_hive(1), of_mysql(of_hive(0) - 8)") == (10, 20, 20)


def test_arguments_and_results_take_their_types(db):
    db.execute("CREATE FUNCTION third(x TINYINT) RETURNS DECIMAL(5,2) RETURN x / 3")
    assert db.one("SELECT CAST(third(0.6) * 3 AS CHAR), third(NULL)") == ("0.99", None)
    assert db.error("SELECT third(300)").code == 1264
    assert db.error("SELECT third(1, 2)").code == 1582


def test_a_parameter_reaches_into_subqueries(db):
    db.run(
        "CREATE TABLE t (n INT, x INT)",
        "INSERT INTO t VALUES (1, 100), (2, 100), (3, 100)",
        "CREATE FUNCTION below(x INT) RETURNS INT RETURN (SELECT count(*) FROM t WHERE n < x)",
    )
    assert db.column("SELECT below(n) FROM t ORDER BY n") == [0, 1, 2]
    assert db.one("SELECT below(max(n)), sum(below(n)) FROM t") == (2, 3)
    assert db.error("SELECT below(row_number() OVER ()) FROM t").code == 1235


def test_a_body_sees_nothing_of_its_caller(db):
    db.execute("CREATE TABLE t (n INT)")
    assert db.error("CREATE FUNCTION f() RETURNS INT RETURN n").code == 1054
    assert db.error("CREATE FUNCTION f(x INT) RETURNS INT RETURN sum(x)").code == 1111


def test_a_random_argument_is_not_drawn_twice(db):
    db.run(
        "CREATE FUNCTION once(x DOUBLE) RETURNS DOUBLE RETURN x + 1",
        "CREATE FUNCTION twice(x DOUBLE) RETURNS DOUBLE RETURN x - x",
    )
    assert 1 <= db.one("SELECT once(rand())") < 2
    assert db.error("SELECT twice(rand())").code == 1235


def test_calls_that_multiply_are_refused(db):
    db.execute("CREATE FUNCTION f0(x INT) RETURNS INT RETURN x")
    for i in range(1, 5):
        db.execute(
            f"CREATE FUNCTION f{i}(x INT) RETURNS INT RETURN {' + '.join([f'f{i - 1}(x)'] * 8)}"
        )
    assert db.one("SELECT f4(1)") == 8**4
    assert db.error("SELECT f4(1) + f4(2) + f4(3)").code == 1116
