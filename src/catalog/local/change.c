/* Turns a LocalChange into DuckDB's DDL and rows of the system schema. */
#include "catalog/local/change.h"

#include "base/log.h"
#include "catalog/local/entries.h"
#include "catalog/local/stored.h"
#include "catalog/transaction.h"
#include "db/quote.h"

#include <inttypes.h>
#include <string.h>

typedef struct Applier {
    Session *session;
    Arena *arena;
    Error *error;
} Applier;

static PRINTF_LIKE(2, 3) bool run(const Applier *applier, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *sql = arena_vprintf(applier->arena, format, arguments);
    va_end(arguments);
    return db_run(applier->session->connection, sql, applier->error);
}

static const char *type_sql(Arena *arena, const LocalColumn *column) {
    Buffer sql = {0};
    sql_append_type(&sql, column->field.type);
    return buffer_finish(&sql, arena);
}

/* Each constraint, after a comma. */
static const char *constraints_sql(Arena *arena, const LocalTable *table) {
    Buffer sql = {0};
    for (size_t i = 0; i < table->keys.count; i++) {
        const LocalKey *key = &table->keys.items[i];
        if (key->kind != LOCAL_KEY_PLAIN) {
            buffer_append_text(&sql, key->kind == LOCAL_KEY_PRIMARY ? ",PRIMARY KEY(" : ",UNIQUE(");
            local_append_key_columns(&sql, table, key);
            buffer_append_byte(&sql, ')');
        }
    }
    return buffer_finish(&sql, arena);
}

static bool create_table(const Applier *applier, const LocalTable *table) {
    Buffer *columns = buffer_create(applier->arena);
    for (size_t i = 0; i < table->columns.count; i++) {
        const LocalColumn *column = &table->columns.items[i];
        buffer_printf(columns, "%sc%d %s%s", i == 0 ? "" : ",", column->field.id,
                      type_sql(applier->arena, column), column->field.required ? " NOT NULL" : "");
        if (column->folded) {
            buffer_printf(columns, ",f%d %s", column->field.id, type_sql(applier->arena, column));
        }
    }
    return run(applier, "CREATE %s t%" PRId64 "(%s%s)",
               table->temporary ? "TEMP TABLE IF NOT EXISTS" : "TABLE", table->id,
               buffer_text(columns), constraints_sql(applier->arena, table));
}

static const char *source_of(const LocalChange *change, size_t column) {
    return change->sources ? change->sources[column] : NULL;
}

static const LocalColumn *earlier_column(const LocalChange *change, const LocalColumn *column) {
    return change->before ? local_column_by_id(change->before, column->field.id) : NULL;
}

/* The table's DuckDB columns are in the order of create_table. */
static bool copy_rows(const Applier *applier, const LocalChange *change, const char *from) {
    const LocalTable *table = change->after;
    Buffer *outer = buffer_create(applier->arena);
    Buffer *inner = buffer_create(applier->arena);
    for (size_t i = 0; i < table->columns.count; i++) {
        const LocalColumn *column = &table->columns.items[i];
        const char *comma = i == 0 ? "" : ",";
        const char *name = arena_printf(applier->arena, "n%zu", i);
        const char *source = source_of(change, i);
        if (!source) {
            source =
                earlier_column(change, column)
                    ? arena_printf(applier->arena, "c%d", column->field.id)
                    : arena_printf(applier->arena, "NULL::%s", type_sql(applier->arena, column));
        }
        buffer_printf(inner, "%s%s AS %s", comma, source, name);
        buffer_printf(outer, "%s%s", comma, name);
        if (column->folded) {
            buffer_append_byte(outer, ',');
            local_append_folded(outer, column, name);
        }
    }
    const char *sql =
        arena_printf(applier->arena, "INSERT INTO t%" PRId64 " SELECT %s FROM (SELECT %s FROM %s)",
                     table->id, buffer_text(outer), buffer_text(inner), from);
    if (!db_execute(applier->session->connection, sql, DB_NO_PARAMETERS, change->copied_rows,
                    applier->error)) {
        local_explain_failure(table, applier->error);
        return false;
    }
    return true;
}

/* DuckDB cannot change keys, nor drop a column that an index comes after. */
static bool needs_rebuild(Arena *arena, const LocalChange *change) {
    const char *constraints = constraints_sql(arena, change->after);
    size_t kept = 0;
    for (size_t i = 0; i < change->after->columns.count; i++) {
        const LocalColumn *column = &change->after->columns.items[i];
        const LocalColumn *earlier = earlier_column(change, column);
        if (source_of(change, i) ||
            column->field.required != (earlier && earlier->field.required) ||
            (earlier && column->folded_prefix != earlier->folded_prefix)) {
            return true;
        }
        kept += earlier != NULL;
    }
    return strcmp(constraints, constraints_sql(arena, change->before)) != 0 ||
           (*constraints && kept < change->before->columns.count);
}

static bool rebuild(const Applier *applier, const LocalChange *change) {
    int64_t id = change->after->id;
    const char *old = arena_printf(applier->arena, "old%" PRId64, id);
    return run(applier, "ALTER TABLE t%" PRId64 " RENAME TO %s", id, old) &&
           create_table(applier, change->after) && copy_rows(applier, change, old) &&
           run(applier, "DROP TABLE %s", old);
}

static bool alter_table(const Applier *applier, const LocalChange *change, bool *reshaped) {
    *reshaped = needs_rebuild(applier->arena, change);
    if (*reshaped) {
        return rebuild(applier, change);
    }
    int64_t id = change->after->id;
    bool altered = true;
    for (size_t i = 0; altered && i < change->after->columns.count; i++) {
        const LocalColumn *column = &change->after->columns.items[i];
        if (!earlier_column(change, column)) {
            *reshaped = true;
            altered = run(applier, "ALTER TABLE t%" PRId64 " ADD COLUMN c%d %s", id,
                          column->field.id, type_sql(applier->arena, column));
        }
    }
    for (size_t i = 0; altered && i < change->before->columns.count; i++) {
        int32_t column = change->before->columns.items[i].field.id;
        if (!local_column_by_id(change->after, column)) {
            *reshaped = true;
            altered = run(applier, "ALTER TABLE t%" PRId64 " DROP COLUMN c%d", id, column);
        }
    }
    return altered;
}

static bool drop_table(const Applier *applier, const LocalTable *table) {
    return run(applier, "DROP TABLE t%" PRId64, table->id);
}

static bool change_rows(const Applier *applier, const LocalChange *change, bool *reshaped) {
    if (change->kind == LOCAL_ALTER_TABLE) {
        return alter_table(applier, change, reshaped);
    }
    *reshaped = true;
    return (!change->before || drop_table(applier, change->before)) &&
           (!change->after || create_table(applier, change->after)) &&
           (!change->query ||
            copy_rows(applier, change, arena_printf(applier->arena, "(%s)", change->query)));
}

static bool store_definition(const Applier *applier, int64_t id, bool is_database,
                             const char *text) {
    return db_execute(
        applier->session->connection, "INSERT INTO " DEFINITIONS_TABLE " VALUES (?, ?, ?)",
        DB_PARAMETERS(value_integer(id), value_boolean(is_database), value_text(text)), NULL,
        applier->error);
}

static bool forget(const Applier *applier, const char *system_table, int64_t id) {
    return run(applier, "DELETE FROM %s WHERE id = %" PRId64, system_table, id);
}

static bool change_definition(const Applier *applier, const LocalChange *change) {
    const LocalTable *before = change->before;
    const LocalTable *after = change->after;
    bool counter_goes = before && !before->view && (!after || change->restarts_counter);
    return (!before || forget(applier, DEFINITIONS_TABLE, before->id)) &&
           (!counter_goes || forget(applier, COUNTERS_TABLE, before->id)) &&
           (!after ||
            store_definition(applier, after->id, false, stored_table_text(applier->arena, after)));
}

static const LocalTable *table_of(const LocalChange *change) {
    return change->before ? change->before : change->after;
}

static bool change_table(const Applier *applier, const LocalChange *change, bool *reshaped) {
    const LocalTable *table = table_of(change);
    return (table->view || change_rows(applier, change, reshaped)) &&
           (table->temporary || change_definition(applier, change));
}

static bool drop_database(const Applier *applier, const LocalDatabase *database) {
    LocalCatalog *catalog = applier->session->instance->local;
    LocalNames names = local_list_tables(catalog, applier->arena, database->name);
    for (size_t i = 0; i < names.count; i++) {
        LocalChange drop = {
            .kind = LOCAL_DROP_TABLE,
            .before =
                local_find_table(catalog, applier->arena, database->name, names.items[i].name),
        };
        if (!change_table(applier, &drop, &(bool){false})) {
            return false;
        }
    }
    return forget(applier, DEFINITIONS_TABLE, database->id);
}

static bool apply_one(const Applier *applier, const LocalChange *change, bool *reshaped) {
    switch (change->kind) {
    case LOCAL_CREATE_DATABASE:
        return store_definition(applier, change->database->id, true,
                                stored_database_text(applier->arena, change->database));
    case LOCAL_DROP_DATABASE:
        return drop_database(applier, change->database);
    default:
        return change_table(applier, change, reshaped);
    }
}

static bool is_temporary(const LocalChange *change) {
    return table_of(change) && table_of(change)->temporary;
}

static bool exclude_users(const Applier *applier, const LocalChange *changes, size_t count) {
    VECTOR(LockName) names = {0};
    for (size_t i = 0; i < count; i++) {
        const LocalTable *before = changes[i].before;
        if (changes[i].kind == LOCAL_DROP_DATABASE) {
            vector_push(applier->arena, &names, (LockName){.database = changes[i].database->name});
        } else if (before && !before->temporary) {
            vector_push(applier->arena, &names, (LockName){before->database, before->name});
        }
    }
    return session_lock(applier->session, LOCK_EXCLUSIVE, names.items, names.count, applier->error);
}

static bool apply_all(const Applier *applier, const LocalChange *changes, size_t count,
                      const LocalHook *hook, bool *reshaped) {
    for (size_t i = 0; i < count; i++) {
        if (!apply_one(applier, &changes[i], &reshaped[i])) {
            return false;
        }
    }
    return !hook || hook->run(hook->context, applier->session->connection, applier->error);
}

bool local_apply(Session *session, Arena *arena, const LocalChange *changes, size_t count,
                 const LocalHook *hook, Error *error) {
    Applier applier = {.session = session, .arena = arena, .error = error};
    Transaction *transaction = &session->transaction;
    bool *reshaped = arena_array(arena, bool, count);
    bool temporary = is_temporary(changes);
    bool applied = false;
    if (temporary && transaction->engine_open) {
        transaction->made_temporary_table = true;
        transaction->statement_wrote |= changes->query != NULL;
        applied = apply_all(&applier, changes, count, hook, reshaped);
    } else {
        /* What is open here is only the snapshot in which a query of the statement was bound. */
        applied = (!transaction->engine_open || transaction_commit(session, error)) &&
                  exclude_users(&applier, changes, count) && run(&applier, "BEGIN") &&
                  system_finish(session->connection,
                                apply_all(&applier, changes, count, hook, reshaped), error);
    }
    if (applied) {
        if (temporary && !session->temporary_tables) {
            session->temporary_tables = local_create_empty();
        }
        local_publish(temporary ? session->temporary_tables : session->instance->local, changes,
                      reshaped, count);
    }
    locks_release(session->instance->locks, session, LOCK_EXCLUSIVE);
    return applied;
}

void local_restore_temporary_tables(Session *session) {
    if (!session->temporary_tables) {
        return;
    }
    Error error = {0};
    Applier applier = {.session = session, .arena = arena_create(), .error = &error};
    LocalTables tables = local_all_tables(session->temporary_tables, applier.arena);
    for (size_t i = 0; i < tables.count; i++) {
        if (!create_table(&applier, tables.items[i])) {
            log_event(LOG_ERROR, "Temporary table %s is lost: %s", tables.items[i]->name,
                      error.message);
        }
    }
    arena_destroy(applier.arena);
}
