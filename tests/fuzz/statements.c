/* Both dialects and the algebra's JSON. A query is also bound and written as DuckDB's SQL, but not
 * run. */
#include "fuzz.h"

#include "catalog/transaction.h"
#include "engine/engine.h"
#include "sql/parse.h"

#include <string.h>

static Session *open_guest(bool hive) {
    static Arena *lasting;
    lasting = arena_create();
    Session *session = fuzz_session(lasting, "guest");
    fuzz_run(session, "USE d");
    fuzz_run(session, hive ? "SET sql_dialect = 'hive'" : "SET sql_dialect = 'mysql'");
    return session;
}

/* A query that is refused here was still parsed. */
static void try_to_bind(Session *session, Arena *arena, const Node *node) {
    Error error = {0};
    session_clear_warnings(session);
    Binder *binder = binder_create(session, arena, (Values){0});
    Query *query = bind_query(binder, node, &error);
    bool bound = query && engine_sql(binder, bind_for_client(binder, query), &error);
    fuzz_require(bound || error.code != ERROR_NONE, "a query that is not bound has an error");
    bound = transaction_end_statement(session, bound, &error);
    (void)bound;
}

static bool take_script(Arena *arena, Slice text, bool hive, Error *error) {
    static Session *session;
    session = session ? session : open_guest(hive);
    ParseOptions options = session_parse_options(session);
    const char *shown = parse_mask_secrets(arena, text, options, text.length);
    fuzz_require(utf8_is_valid(slice_of(shown)), "a shown statement is UTF-8");
    Script script = {.text = text};
    ParsedStatement statement = {0};
    while (!statement.is_last) {
        if (!parse_next_statement(arena, &script, options, &statement, error)) {
            return false;
        }
        if (node_is_query(statement.node)) {
            try_to_bind(session, arena, statement.node);
        }
    }
    return true;
}

bool fuzz_mysql_dialect(Arena *arena, Slice input, Error *error) {
    return take_script(arena, input, false, error);
}

bool fuzz_hiveql(Arena *arena, Slice input, Error *error) {
    return take_script(arena, input, true, error);
}

bool fuzz_algebra(Arena *arena, Slice input, Error *error) {
    Buffer *sql = buffer_create(arena);
    buffer_append_text(sql, "EXECUTE ALGEBRA '");
    for (size_t i = 0; i < input.length; i++) {
        buffer_append(sql, "\\", input.data[i] == '\\' || input.data[i] == '\'');
        buffer_append(sql, &input.data[i], 1);
    }
    buffer_append_byte(sql, '\'');
    return take_script(arena, buffer_slice(sql), false, error);
}
