/* REPLACE, INSERT IGNORE and ON DUPLICATE KEY UPDATE. MySQL takes the rows one at a time, so each
 * may collide with an earlier one. Here they wait in a temporary table, and go in by rounds of
 * rows that cannot affect one another. */
#include "db/quote.h"
#include "engine/modify.h"

#include <inttypes.h>

typedef struct Upsert {
    const Writing *writing;
    Arena *arena;
    DbConnection *connection;
    const char *table;
    size_t width;
    /* For each unique key that the rows fill: that a waiting row `s` collides with the table's `t`.
     */
    TextList collisions;
    const char *rank; /* of a waiting row among those with its value of the last such key */
    bool key_is_updated;
} Upsert;

static bool count_of(const Upsert *upsert, const char *sql, uint64_t *count, Error *error) {
    DbRows rows = {0};
    bool ran = db_query(upsert->connection, upsert->arena, sql, DB_NO_PARAMETERS, &rows, error);
    *count = ran ? (uint64_t)rows.items[0][0].integer : 0;
    return ran;
}

/* After the columns come the id of the row that each collides with, and its round. */
static bool stage(const Upsert *upsert, uint64_t *records, Error *error) {
    const Modification *plan = &upsert->writing->plan;
    Buffer *sql = buffer_create(upsert->arena);
    buffer_append_text(sql, "CREATE TEMP TABLE waiting (");
    for (size_t i = 0; i < upsert->width; i++) {
        buffer_printf(sql, "o%zu ", i);
        sql_append_type(sql, plan->columns.items[i]->field.type);
        buffer_append_text(sql, ", ");
    }
    buffer_printf(sql, "o%zu BIGINT, turn BIGINT)", upsert->width);
    return db_run(upsert->connection, buffer_text(sql), error) &&
           writing_feed(upsert->writing, "INSERT INTO waiting SELECT *, NULL, 1", records, error);
}

/* `k = k` and `k = VALUES(k)` leave a key as it is. */
static bool is_updated(const Modification *update, const LocalColumn *column) {
    for (size_t i = 0; update && i < update->columns.count; i++) {
        if (update->columns.items[i]->field.id == column->field.id) {
            const Expression *value = update->rows->outputs.items[1 + i];
            return value->kind != EXPRESSION_COLUMN ||
                   &update->table->columns.items[value->column->index] != update->columns.items[i];
        }
    }
    return false;
}

/* A key counts only if some row has all of it: an AUTO_INCREMENT key is mostly left NULL. */
static bool add_key(Upsert *upsert, const LocalKey *key, Error *error) {
    const Modification *plan = &upsert->writing->plan;
    Buffer *values = buffer_create(upsert->arena);
    Buffer *collision = buffer_create(upsert->arena);
    Buffer *whole = buffer_create(upsert->arena);
    bool updated = false;
    for (size_t i = 0; i < key->parts.count; i++) {
        const LocalColumn *column = local_column_by_id(plan->table, key->parts.items[i].column_id);
        const char *value =
            arena_printf(upsert->arena, "s.o%td", column - plan->table->columns.items);
        if (column->folded) {
            Buffer folded = {0};
            local_append_folded(&folded, column, value);
            value = buffer_finish(&folded, upsert->arena);
        }
        buffer_printf(values, "%s%s", i == 0 ? "" : ", ", value);
        buffer_printf(collision, "%s%s = t.", i == 0 ? "" : " AND ", value);
        (column->folded ? local_append_folded_column : local_append_column)(collision, column);
        buffer_printf(whole, "%s%s IS NOT NULL", i == 0 ? "" : " AND ", value);
        updated |= is_updated(plan->update, column);
    }
    uint64_t filled = 0;
    const char *sql =
        arena_printf(upsert->arena, "SELECT count(*) FROM waiting s WHERE %s", buffer_text(whole));
    if (!count_of(upsert, sql, &filled, error)) {
        return false;
    }
    if (filled > 0) {
        upsert->rank = arena_printf(
            upsert->arena,
            "CASE WHEN %s THEN row_number() OVER (PARTITION BY %s ORDER BY rowid) ELSE 1 END",
            buffer_text(whole), buffer_text(values));
        vector_push(upsert->arena, &upsert->collisions, buffer_text(collision));
        upsert->key_is_updated |= updated;
    }
    return true;
}

static bool find_keys(Upsert *upsert, Error *error) {
    const LocalKeys *keys = &upsert->writing->plan.table->keys;
    bool going = true;
    /* Of several rows that a new one collides with, that of the primary key is updated. */
    for (LocalKeyKind kind = LOCAL_KEY_PRIMARY; kind <= LOCAL_KEY_UNIQUE; kind++) {
        for (size_t i = 0; going && i < keys->count; i++) {
            going = keys->items[i].kind != kind || add_key(upsert, &keys->items[i], error);
        }
    }
    return going;
}

/* With one key, a round has the n-th row of each of its values; otherwise a single row. */
static bool assign_rounds(const Upsert *upsert, uint64_t *rounds, Error *error) {
    bool by_key = upsert->collisions.count == 1 && !upsert->key_is_updated;
    const char *turn = by_key ? upsert->rank : "row_number() OVER (ORDER BY rowid)";
    const char *sql =
        arena_printf(upsert->arena,
                     "UPDATE waiting SET turn = n.turn FROM (SELECT rowid AS id, %s AS "
                     "turn FROM waiting s) n WHERE waiting.rowid = n.id",
                     turn);
    return db_run(upsert->connection, sql, error) &&
           count_of(upsert, "SELECT max(turn) FROM waiting", rounds, error);
}

static bool delete_collisions(const Upsert *upsert, const char *round, InsertCounts *counts,
                              Error *error) {
    for (size_t i = 0; i < upsert->collisions.count; i++) {
        uint64_t deleted = 0;
        const char *sql =
            arena_printf(upsert->arena, "DELETE FROM %s t USING waiting s WHERE %s AND %s",
                         upsert->table, round, upsert->collisions.items[i]);
        if (!db_execute(upsert->connection, sql, DB_NO_PARAMETERS, &deleted, error)) {
            return false;
        }
        counts->duplicates += deleted;
        counts->affected += deleted;
    }
    return true;
}

static bool mark_collisions(const Upsert *upsert, const char *round, InsertCounts *counts,
                            Error *error) {
    for (size_t i = 0; i < upsert->collisions.count; i++) {
        uint64_t marked = 0;
        const char *sql = arena_printf(
            upsert->arena,
            "UPDATE waiting s SET o%zu = t.rowid FROM %s t WHERE %s AND s.o%zu IS NULL AND %s",
            upsert->width, upsert->table, round, upsert->width, upsert->collisions.items[i]);
        if (!db_execute(upsert->connection, sql, DB_NO_PARAMETERS, &marked, error)) {
            return false;
        }
        counts->duplicates += marked;
    }
    return true;
}

static bool update_collisions(const Upsert *upsert, const char *round, InsertCounts *counts,
                              Error *error) {
    const Writing *insert = upsert->writing;
    Writing update = {
        .session = insert->session,
        .arena = upsert->arena,
        .plan = *insert->plan.update,
        .rows = arena_printf(upsert->arena, "WITH w%d AS (FROM waiting s WHERE %s) %s",
                             insert->plan.proposed->id, round, insert->update_rows),
    };
    Outcome outcome = {0};
    bool updated = writing_update(&update, &outcome, error);
    counts->affected += 2 * outcome.affected_rows;
    return updated;
}

static bool run_round(const Upsert *upsert, const char *insert_head, uint64_t turn,
                      InsertCounts *counts, Error *error) {
    const Modification *plan = &upsert->writing->plan;
    const char *round = arena_printf(upsert->arena, "s.turn = %" PRIu64, turn);
    uint64_t earlier_duplicates = counts->duplicates;
    if (!(plan->on_duplicate == DUPLICATE_REPLACES ? delete_collisions : mark_collisions)(
            upsert, round, counts, error)) {
        return false;
    }
    if (plan->update && counts->duplicates > earlier_duplicates &&
        !update_collisions(upsert, round, counts, error)) {
        return false;
    }
    uint64_t inserted = 0;
    const char *sql = arena_printf(upsert->arena, "%s FROM waiting s WHERE %s AND s.o%zu IS NULL",
                                   insert_head, round, upsert->width);
    bool ran = db_execute(upsert->connection, sql, DB_NO_PARAMETERS, &inserted, error);
    counts->affected += inserted;
    return ran;
}

bool writing_upsert(const Writing *writing, InsertCounts *counts, Error *error) {
    Session *session = writing->session;
    Buffer table = {0};
    local_append_table(&table, writing->plan.table);
    Upsert upsert = {
        .writing = writing,
        .arena = writing->arena,
        .connection = session->connection,
        .table = buffer_finish(&table, writing->arena),
        .width = writing->plan.columns.count,
    };
    uint64_t rounds = 1;
    bool going = stage(&upsert, &counts->records, error) && find_keys(&upsert, error);
    if (going && counts->records > 1 && upsert.collisions.count > 0) {
        going = assign_rounds(&upsert, &rounds, error);
    }
    const char *insert_head = writing_insert_head(writing);
    upsert.arena = arena_create_child(writing->arena);
    for (uint64_t turn = 1; going && turn <= rounds; turn++) {
        arena_reset(upsert.arena);
        going = cancel_check(&session->cancel, error) &&
                run_round(&upsert, insert_head, turn, counts, error);
    }
    if (going && writing->plan.on_duplicate == DUPLICATE_IGNORED && counts->duplicates > 0) {
        session_warn(session, WARNING_WARNING, ERROR_DUPLICATE_ENTRY,
                     "Duplicate entry in '%s': %" PRIu64 " row(s) were left out",
                     writing->plan.table->name, counts->duplicates);
    }
    /* After a failure, the rollback drops it. */
    return going && db_run(upsert.connection, "DROP TABLE waiting", error);
}
