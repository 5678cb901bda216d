/* tarn demo: runs a tour of ordinary statements in a new folder, and prints each with its result.
 */
#include "cli/cli.h"
#include "cli/grid.h"
#include "command/command.h"
#include "sql/parse.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct Step {
    const char *remark; /* or NULL */
    const char *sql;
} Step;

/* These follow the CREATE EXTERNAL CATALOG, which needs the folder's name. */
static const Step tour[] = {
    {NULL, "CREATE DATABASE lake.sales"},
    {"A Hive table in Parquet, with a folder for each day.",
     "CREATE TABLE lake.sales.orders (id BIGINT, customer_id INT, amount DECIMAL(10,2))\n"
     "      PARTITIONED BY (day DATE) STORED AS PARQUET"},
    {NULL,
     "INSERT INTO lake.sales.orders\n"
     "      WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 90)\n"
     "      SELECT i, i % 4 + 1, i * 37 % 200 + 0.99, DATE '2025-03-01' + INTERVAL i % 3 DAY\n"
     "      FROM n"},
    {NULL, "SHOW PARTITIONS lake.sales.orders"},
    {"With sync on, each new local table is registered in the lake's metastore.",
     "ALTER SYSTEM SET catalog_sync_target = 'lake'"},
    {NULL, "CREATE DATABASE crm"},
    {NULL, "CREATE TABLE crm.customers (id INT PRIMARY KEY, name VARCHAR(40), region VARCHAR(20))"},
    {NULL, "INSERT INTO crm.customers VALUES (1, 'Bakery', 'north'), (2, 'Bookshop', 'north'),\n"
           "      (3, 'Garage', 'south'), (4, 'Florist', 'west')"},
    {"One query joins the local table with the lake, and reads two of its three days.",
     "SELECT c.region, COUNT(*) AS orders, SUM(o.amount) AS total, AVG(o.amount) AS mean\n"
     "      FROM crm.customers c JOIN lake.sales.orders o ON o.customer_id = c.id\n"
     "      WHERE o.day >= '2025-03-02' GROUP BY c.region ORDER BY total DESC"},
    {"The local table's placeholder is how other engines find it. It gives the live rows.",
     "SHOW TABLES FROM lake.crm"},
    {NULL, "SELECT * FROM lake.crm.customers ORDER BY id"},
    {NULL, "SHOW SYNC STATUS"},
};

static bool run_step(Session *session, Arena *arena, Step step, Error *error) {
    if (step.remark) {
        printf("-- %s\n", step.remark);
    }
    printf("tarn> %s;\n", step.sql);
    ParsedStatement parsed;
    if (!parse_next_statement(arena, &(Script){.text = slice_of(step.sql)}, (ParseOptions){0},
                              &parsed, error)) {
        return false;
    }
    RowCollector *result = row_collector_create(arena);
    Command command = {
        .session = session, .arena = arena, .statement = parsed.node, .sink = &result->sink};
    if (!command_execute(&command, error)) {
        return false;
    }
    if (result->columns.count > 0) {
        grid_print(stdout, result, session->settings.time_zone);
    } else if (parsed.node->kind == NODE_INSERT) {
        printf("OK, %" PRIu64 " rows\n", command.outcome.affected_rows);
    } else {
        puts("OK");
    }
    puts("");
    return true;
}

static bool run_tour(Instance *instance, Arena *arena, const char *lake, Error *error) {
    Buffer *create = buffer_create(arena);
    buffer_append_text(create,
                       "CREATE EXTERNAL CATALOG lake PROPERTIES (TYPE = 'TARN', WAREHOUSE = ");
    buffer_append_quoted(create, slice_of(arena_printf(arena, "file:%s", lake)), '\'');
    buffer_append_byte(create, ')');
    Step first = {"A catalog with Tarn's own metastore. TYPE = 'HMS' would name a Hive Metastore.",
                  buffer_text(create)};

    Session *session = session_open(instance, DEFAULT_BIND_ADDRESS, NULL, NULL, error);
    if (!session) {
        return false;
    }
    session_log_in(session, "root", (AccountName){"root", "%"});
    bool ran = true;
    for (size_t i = 0; ran && i <= COUNT_OF(tour); i++) {
        Arena *statement_arena = arena_create();
        ran = run_step(session, statement_arena, i == 0 ? first : tour[i - 1], error);
        arena_destroy(statement_arena);
    }
    session_close(session);
    return ran;
}

/* Always a new folder, so that the demo cannot touch anyone's data. */
static const char *make_folder(Arena *arena, const char *wanted, Error *error) {
    const char *temporary = getenv("TMPDIR");
    char *name = wanted
                     ? arena_text(arena, wanted)
                     : arena_printf(arena, "%s/tarn-demo-XXXXXX", temporary ? temporary : P_tmpdir);
    char *folder =
        (wanted ? mkdir(name, 0777) == 0 : mkdtemp(name) != NULL) ? realpath(name, NULL) : NULL;
    if (!folder) {
        error_set(error, ERROR_IO, "Cannot make the new folder %s: %s", name, strerror(errno));
    }
    arena_defer(arena, free, folder);
    return folder;
}

static const char *shell_word(Arena *arena, const char *text) {
    if (!strpbrk(text, " \t\n!\"#$&'()*;<>?[\\]`{|}~")) {
        return text;
    }
    Buffer word = {0};
    Slice rest = slice_of(text);
    for (Slice piece = {0}; slice_split(&rest, '\'', &piece);) {
        buffer_printf(&word, "'%.*s'%s", SLICE_FORMAT(piece), rest.data ? "\\'" : "");
    }
    return buffer_finish(&word, arena);
}

bool cli_demo(Arena *arena, int argc, char **argv, Error *error) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        return fail(error, ERROR_WRONG_USAGE, "demo takes only the name of a new folder");
    }
    const char *folder = make_folder(arena, argv[1], error);
    const char *lake =
        folder ? make_folder(arena, arena_printf(arena, "%s/lake", folder), error) : NULL;
    if (!lake) {
        return false;
    }
    InstanceOptions options = {.data_folder = arena_printf(arena, "%s/data", folder),
                               .bind_address = DEFAULT_BIND_ADDRESS,
                               .port = DEFAULT_PORT};
    vector_push(arena, &options.file_roots, lake);
    Instance *instance = cli_open_instance(arena, &options, error);
    if (!instance || !run_tour(instance, arena, lake, error)) {
        return false;
    }
    printf("To go on with the same data, start the server:\n\n"
           "    %s serve --data %s --file-root %s\n\n"
           "and connect with any MySQL client:\n\n"
           "    mariadb -h %s -P %d -u root crm\n",
           shell_word(arena, program_invocation_name), shell_word(arena, options.data_folder),
           shell_word(arena, lake), DEFAULT_BIND_ADDRESS, DEFAULT_PORT);
    return true;
}
