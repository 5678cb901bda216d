#include "catalog/local/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static LocalKey copy_key(Arena *arena, const LocalKey *key) {
    LocalKey copy = {.kind = key->kind,
                     .name = arena_text(arena, key->name),
                     .comment = arena_text(arena, key->comment)};
    for (size_t i = 0; i < key->parts.count; i++) {
        vector_push(arena, &copy.parts, key->parts.items[i]);
    }
    return copy;
}

static LocalColumn copy_column(Arena *arena, LocalColumn column) {
    column.field.name = arena_text(arena, column.field.name);
    column.field.comment = arena_text(arena, column.field.comment);
    column.field.type = type_copy(arena, column.field.type);
    column.default_value = value_copy(arena, column.default_value);
    column.default_expression = arena_text(arena, column.default_expression);
    return column;
}

static LocalView *copy_view(Arena *arena, const LocalView *view) {
    LocalView *copy = arena_new(arena, LocalView);
    *copy = (LocalView){.text = arena_text(arena, view->text),
                        .dialect = arena_text(arena, view->dialect),
                        .sql_mode = arena_text(arena, view->sql_mode),
                        .catalog = arena_text(arena, view->catalog),
                        .database = arena_text(arena, view->database)};
    for (size_t i = 0; i < view->query_columns.count; i++) {
        vector_push(arena, &copy->query_columns, arena_text(arena, view->query_columns.items[i]));
    }
    return copy;
}

LocalTable *local_table_copy(Arena *arena, const LocalTable *table) {
    LocalTable *copy = arena_copy(arena, table, sizeof *table);
    copy->database = arena_text(arena, table->database);
    copy->name = arena_text(arena, table->name);
    copy->comment = arena_text(arena, table->comment);
    copy->view = table->view ? copy_view(arena, table->view) : NULL;
    copy->external = arena_text(arena, table->external);
    copy->columns = (LocalColumns){0};
    for (size_t i = 0; i < table->columns.count; i++) {
        vector_push(arena, &copy->columns, copy_column(arena, table->columns.items[i]));
    }
    copy->keys = (LocalKeys){0};
    for (size_t i = 0; i < table->keys.count; i++) {
        vector_push(arena, &copy->keys, copy_key(arena, &table->keys.items[i]));
    }
    return copy;
}

LocalColumn *local_find_column(const LocalTable *table, const char *name) {
    for (size_t i = 0; i < table->columns.count; i++) {
        if (name_equals(table->columns.items[i].field.name, name)) {
            return &table->columns.items[i];
        }
    }
    return NULL;
}

LocalColumn *local_column_by_id(const LocalTable *table, int32_t id) {
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->columns.items[i].field.id == id) {
            return &table->columns.items[i];
        }
    }
    return NULL;
}

LocalColumn *local_auto_increment_column(const LocalTable *table) {
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->columns.items[i].auto_increment) {
            return &table->columns.items[i];
        }
    }
    return NULL;
}

Fields local_fields(Arena *arena, const LocalTable *table) {
    Fields fields = {0};
    for (size_t i = 0; i < table->columns.count; i++) {
        vector_push(arena, &fields, table->columns.items[i].field);
    }
    return fields;
}

void local_append_table(Buffer *sql, const LocalTable *table) {
    buffer_printf(sql, "t%" PRId64, table->id);
}

void local_append_column(Buffer *sql, const LocalColumn *column) {
    buffer_printf(sql, "c%" PRId32, column->field.id);
}

void local_append_folded_column(Buffer *sql, const LocalColumn *column) {
    buffer_printf(sql, "f%" PRId32, column->field.id);
}

/* The engine's own fold, which _ci comparisons use. Its results are stored, so they must not
 * change. */
void local_append_folded(Buffer *sql, const LocalColumn *column, const char *value) {
    bool ignores_case = column->field.type.collation == COLLATION_IGNORING_CASE;
    buffer_append_text(sql, ignores_case ? "tarn(NULL::VARCHAR,'fold_case'," : "(");
    if (column->folded_prefix > 0) {
        buffer_printf(sql, "array_slice(%s,1,%" PRIu32 "))", value, column->folded_prefix);
    } else {
        buffer_printf(sql, "%s)", value);
    }
}

static void append_key_column(Buffer *sql, const LocalTable *table, LocalKeyPart part) {
    const LocalColumn *column = local_column_by_id(table, part.column_id);
    (column->folded ? local_append_folded_column : local_append_column)(sql, column);
}

void local_append_key_columns(Buffer *sql, const LocalTable *table, const LocalKey *key) {
    for (size_t i = 0; i < key->parts.count; i++) {
        buffer_append_text(sql, i == 0 ? "" : ",");
        append_key_column(sql, table, key->parts.items[i]);
    }
}

/* Reads `c1: x, c2: y` as MySQL's `x-y`. False if those are not the key's columns. */
static bool read_entry(const char *named, const LocalTable *table, const LocalKey *key,
                       Buffer *entry) {
    Buffer label = {0};
    entry->length = 0;
    for (size_t i = 0; named && i < key->parts.count; i++) {
        label.length = 0;
        buffer_append_text(&label, i == 0 ? "" : ", ");
        append_key_column(&label, table, key->parts.items[i]);
        buffer_append_text(&label, ": ");
        const char *found = strstr(named, buffer_text(&label));
        if (found && i > 0) {
            buffer_append(entry, named, (size_t)(found - named));
            buffer_append_byte(entry, '-');
        }
        named = found && (i > 0 || found == named) ? found + label.length : NULL;
    }
    buffer_release(&label);
    buffer_append_text(entry, named ? named : "");
    return named != NULL;
}

/* Among the rows of one statement, DuckDB gives only `x, y`, and names no key. */
static void read_unnamed_entry(const char *values, const LocalTable *table, Buffer *entry,
                               Buffer *names) {
    size_t count = 1;
    for (const char *next = values; *next; next++) {
        bool between = text_starts_with(next, ", ");
        buffer_append_byte(entry, between ? '-' : (uint8_t)*next);
        count += between;
        next += between;
    }
    for (int exact = 1; exact >= 0 && names->length == 0; exact--) {
        for (size_t i = 0; i < table->keys.count; i++) {
            const LocalKey *key = &table->keys.items[i];
            if (key->kind != LOCAL_KEY_PLAIN && (!exact || key->parts.count == count)) {
                buffer_printf(names, "%s'%s.%s'", names->length > 0 ? " or " : "", table->name,
                              key->name);
            }
        }
    }
}

static void explain_duplicate(const LocalTable *table, Error *error) {
    char *opening = strchr(error->message, '"');
    if (!opening || text_starts_with(error->message, "Duplicate entry")) {
        return;
    }
    char *closing = strrchr(opening + 1, '"');
    if (closing) {
        *closing = '\0';
    }
    Buffer entry = {0};
    Buffer names = {0};
    const LocalKey *widest = NULL;
    for (size_t i = 0; text_starts_with(error->message, "Duplicate") && i < table->keys.count;
         i++) {
        const LocalKey *key = &table->keys.items[i];
        if (key->kind != LOCAL_KEY_PLAIN && (!widest || key->parts.count > widest->parts.count) &&
            read_entry(opening + 1, table, key, &entry)) {
            widest = key;
        }
    }
    entry.length = 0;
    if (widest) {
        read_entry(opening + 1, table, widest, &entry);
        buffer_printf(&names, "'%s.%s'", table->name, widest->name);
    } else {
        read_unnamed_entry(opening + 1, table, &entry, &names);
    }
    error_set(error, ERROR_DUPLICATE_ENTRY, "Duplicate entry '%.192s' for key %s",
              buffer_text(&entry), buffer_text(&names));
    buffer_release(&entry);
    buffer_release(&names);
}

static void explain_null(const LocalTable *table, Error *error) {
    const char *dot = strrchr(error->message, '.');
    int64_t id = 0;
    if (!text_starts_with(error->message, "NOT NULL") || !dot || !dot[1] ||
        !slice_to_integer(slice_of(dot + 2), &id)) {
        return;
    }
    const LocalColumn *column = local_column_by_id(table, (int32_t)id);
    if (column) {
        error_set(error, ERROR_NULL_IN_NOT_NULL, "Column '%s' cannot be null", column->field.name);
    }
}

void local_explain_failure(const LocalTable *table, Error *error) {
    if (error->code == ERROR_DUPLICATE_ENTRY) {
        explain_duplicate(table, error);
    } else if (error->code == ERROR_NULL_IN_NOT_NULL) {
        explain_null(table, error);
    }
}
