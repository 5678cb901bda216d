"""Queries in HiveQL over one small table, on which Hive and Spark agree."""

TABLE = """
    SELECT 1 AS id, 'a' AS k, 10 AS n, 1.50 AS d, array(1, 2) AS xs, map('p', 1, 'q', 2) AS m,
           array(named_struct('x', 1, 'y', 'u'), named_struct('x', 2, 'y', 'v')) AS ss,
           '{"a":1,"b":{"c":[2]}}' AS j, '2020-01-01' AS day
    UNION ALL SELECT 2, 'a', 20, 2.25, array(3), map('p', 3), NULL, '{"b":"x"}', '2020-01-02'
    UNION ALL SELECT 3, 'b', NULL, NULL, NULL, NULL, NULL, 'junk', '2020-01-05'
    UNION ALL SELECT 4, NULL, 40, 4.00, array(4, NULL, 4), map('r', 4), NULL, NULL, NULL
    UNION ALL SELECT 5, 'b', 20, 0.10, array(5), map('p', 5), NULL, '{}', '2020-01-05'
"""

QUERIES = [
    "SELECT id, x FROM t LATERAL VIEW explode(xs) v AS x",
    "SELECT id, v.x FROM t LATERAL VIEW OUTER explode(xs) v AS x",
    "SELECT t.id, v.* FROM t LATERAL VIEW explode(m) v",
    "SELECT id, p, x FROM t LATERAL VIEW OUTER posexplode(xs) v AS p, x WHERE id > 2",
    "SELECT id, p, mk, mv FROM t LATERAL VIEW posexplode(m) v AS p, mk, mv",
    "SELECT id, x, y FROM t LATERAL VIEW OUTER inline(ss) v",
    "SELECT id, a, b FROM t LATERAL VIEW stack(2, id, 'first', n) v AS a, b",
    "SELECT id, a, b FROM t LATERAL VIEW json_tuple(j, 'a', 'b') v AS a, b",
    "SELECT id, a, b FROM t LATERAL VIEW explode(xs) v AS a"
    " LATERAL VIEW explode(array(a, id)) w AS b",
    "SELECT count(*) FROM t LATERAL VIEW explode(xs) v AS x",
    "SELECT x, sum(n) FROM t LATERAL VIEW explode(xs) v AS x WHERE x > 1 GROUP BY x",
    "SELECT b.id, x FROM (SELECT * FROM t LATERAL VIEW explode(xs) v AS x) a JOIN t b ON x = b.id",
    "SELECT id, w FROM t LATERAL VIEW explode(split(day, '-')) v AS w WHERE w <> '2020'",
    "SELECT id FROM t WHERE EXISTS"
    " (SELECT 1 FROM t u LATERAL VIEW explode(u.xs) v AS x WHERE x = t.id + 1)",
    "SELECT explode(xs) AS x FROM t WHERE id < 3",
    "SELECT explode(m) AS (a, b) FROM t",
    "SELECT id, explode(xs) AS x FROM t ORDER BY x DESC, id LIMIT 3",
    "SELECT explode(collect_list(id)) FROM t GROUP BY k",
    "SELECT inline(ss) FROM t",
    "SELECT stack(2, 1, 'a', 2, 'b')",
    "SELECT a.id FROM t a LEFT SEMI JOIN t b ON a.n = b.n AND b.id > 1",
    "SELECT a.id, c.id FROM t a LEFT SEMI JOIN t b ON a.id = b.id + 3"
    " RIGHT JOIN t c ON a.id = c.id",
    "SELECT a.id FROM t a LEFT ANTI JOIN t b ON a.n = b.n AND a.id > 1",
    "SELECT a.id, b.id FROM t a JOIN t b ON a.k <=> b.k AND a.id <= b.id",
    "SELECT k, n, count(*), grouping__id FROM t GROUP BY k, n WITH CUBE",
    "SELECT k, n, sum(d), grouping(k), grouping(n) FROM t GROUP BY ROLLUP (k, n)",
    "SELECT k, n, count(*), grouping__id FROM t GROUP BY k, n GROUPING SETS ((k, n), n, (), n)",
    "SELECT k, n, count(*), grouping__id FROM t GROUP BY k, n GROUPING SETS (k)",
    "SELECT * FROM (SELECT k, sum(n) s FROM t GROUP BY k WITH CUBE) x WHERE k IS NULL",
    "SELECT upper(k), count(*) FROM t GROUP BY upper(k) WITH ROLLUP HAVING count(*) > 1",
    "FROM (SELECT id, n FROM t WHERE n > 10) x SELECT n, max(id) GROUP BY n",
    "SELECT sum(n), avg(n), sum(d), avg(d), count(DISTINCT k, n), min(xs[0]),"
    " sum(DISTINCT n) FROM t",
    "SELECT k, sort_array(collect_list(n)), sort_array(collect_set(k)) FROM t GROUP BY k",
    "SELECT collect_list(n), collect_set(n), sum(n), percentile(n, 0.5) FROM t WHERE id > 9",
    "SELECT percentile(n, 0.5), percentile(id, array(0, 0.25, 0.625, 1)) FROM t",
    "SELECT round(var_pop(n), 9), round(var_samp(n), 9), round(stddev_pop(n), 9), "
    "round(stddev_samp(n), 9), round(covar_pop(n, id), 9), round(covar_samp(n, id), 9), "
    "round(corr(n, id), 9) FROM t",
    "SELECT regr_count(n, id), regr_avgx(n, id), regr_avgy(n, id), round(regr_slope(n, id), 9), "
    "round(regr_intercept(n, id), 9), round(regr_r2(n, id), 9), round(regr_sxx(n, id), 9), "
    "round(regr_sxy(n, id), 9), round(regr_syy(n, id), 9) FROM t",
    "SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w, "
    "sum(n) OVER w FROM t WINDOW w AS (ORDER BY n)",
    "SELECT id, row_number() OVER (DISTRIBUTE BY k SORT BY id DESC), ntile(2) OVER (ORDER BY id), "
    "lag(n, 1, -1) OVER (ORDER BY id), lead(k) OVER (ORDER BY id) FROM t",
    "SELECT id, last_value(n, true) OVER (ORDER BY id), first_value(k) OVER (ORDER BY id DESC), "
    "avg(d) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW), "
    "collect_list(n) OVER (ORDER BY id) FROM t",
    "SELECT id, count(*) OVER (ORDER BY n RANGE BETWEEN 10 PRECEDING AND CURRENT ROW), "
    "count(*) OVER (ORDER BY CAST(day AS DATE) RANGE BETWEEN 3 PRECEDING AND CURRENT ROW) FROM t",
    "SELECT id, xs[0], xs[id], xs[n], m['p'], ss[1].y, ss.x, size(xs), size(m) FROM t",
    "SELECT id FROM t WHERE id = '2' OR day > DATE '2020-01-03' OR k RLIKE '^x'",
    "SELECT id, n IN (10, NULL), k IN ('a', 'z'), n BETWEEN 10 AND '20',"
    " n / 3, n % 3, d * n FROM t",
    "SELECT id FROM t WHERE n NOT IN (SELECT n FROM t WHERE k = 'a')",
    "SELECT n FROM t UNION SELECT d FROM t",
]
