/* SHOW CREATE DATABASE, TABLE, VIEW and FUNCTION: MySQL's layout, which tools parse line by line.
 */
#include "catalog/character_sets.h"
#include "catalog/functions.h"
#include "catalog/information/describe.h"
#include "catalog/local/write.h"
#include "command/external.h"
#include "command/lake/lake.h"
#include "command/show/parts.h"
#include "sql/parse.h"

#include <inttypes.h>

static void append_name(Buffer *text, const char *name) {
    buffer_append_quoted(text, slice_of(name), '`');
}

static void append_string(Buffer *text, Slice string) {
    buffer_append_byte(text, '\'');
    for (size_t i = 0; i < string.length; i++) {
        char byte = string.data[i];
        const char *escape = byte == '\''   ? "''"
                             : byte == '\\' ? "\\\\"
                             : byte == '\n' ? "\\n"
                             : byte == '\r' ? "\\r"
                             : byte == '\0' ? "\\0"
                                            : NULL;
        buffer_append_slice(text, escape ? slice_of(escape) : (Slice){&string.data[i], 1});
    }
    buffer_append_byte(text, '\'');
}

static void append_comment(Buffer *text, const char *opening, const char *comment) {
    if (comment) {
        buffer_append_text(text, opening);
        append_string(text, slice_of(comment));
    }
}

static void append_default(Buffer *text, const Command *command, const LocalColumn *column) {
    Buffer *constant = buffer_create(command->arena);
    switch (column->default_kind) {
    case DEFAULT_NONE:
        buffer_append_text(text, column->field.required ? "" : " DEFAULT NULL");
        break;
    case DEFAULT_CONSTANT:
        buffer_append_text(text, " DEFAULT ");
        if (describe_constant(constant, command->session, column)) {
            append_string(text, buffer_slice(constant));
        } else {
            buffer_append_slice(text, buffer_slice(constant));
        }
        break;
    case DEFAULT_NOW:
        buffer_printf(text, " DEFAULT %s", describe_now(command->arena, column->field.type));
        break;
    case DEFAULT_EXPRESSION:
        buffer_printf(text, " DEFAULT (%s)", column->default_expression);
        break;
    }
}

static void append_column(Buffer *text, const Command *command, const LocalTable *table,
                          const LocalColumn *column) {
    Type type = column->field.type;
    append_name(text, column->field.name);
    buffer_append_byte(text, ' ');
    type_append_name(text, type);
    if (type_is_text(type) && type.kind != TYPE_JSON && type.collation != table->collation) {
        buffer_printf(text, " COLLATE %s", collation_name(type.collation));
    }
    if (column->field.required || type.kind == TYPE_TIMESTAMP) {
        buffer_append_text(text, column->field.required ? " NOT NULL" : " NULL");
    }
    append_default(text, command, column);
    if (column->on_update_now) {
        buffer_printf(text, " ON UPDATE %s", describe_now(command->arena, type));
    }
    buffer_append_text(text, column->auto_increment ? " AUTO_INCREMENT" : "");
    append_comment(text, " COMMENT ", column->field.comment);
}

static void append_key(Buffer *text, const LocalTable *table, const LocalKey *key) {
    if (key->kind == LOCAL_KEY_PRIMARY) {
        buffer_append_text(text, "PRIMARY KEY");
    } else {
        buffer_append_text(text, key->kind == LOCAL_KEY_UNIQUE ? "UNIQUE KEY " : "KEY ");
        append_name(text, key->name);
    }
    for (size_t i = 0; i < key->parts.count; i++) {
        buffer_append_text(text, i == 0 ? " (" : ",");
        LocalKeyPart part = key->parts.items[i];
        append_name(text, local_column_by_id(table, part.column_id)->field.name);
        if (part.prefix > 0) {
            buffer_printf(text, "(%" PRIu32 ")", part.prefix);
        }
    }
    buffer_append_byte(text, ')');
    append_comment(text, " COMMENT ", key->comment);
}

static bool send_table(const Command *command, const LocalTable *table, Error *error) {
    static const char *const names[] = {"Table", "Create Table"};
    uint64_t next = 1;
    if (local_auto_increment_column(table) &&
        !local_next_auto_increment(command->session, table, &next, error)) {
        return false;
    }
    Buffer *text = buffer_create(command->arena);
    buffer_append_text(text, table->temporary ? "CREATE TEMPORARY TABLE " : "CREATE TABLE ");
    append_name(text, table->name);
    for (size_t i = 0; i < table->columns.count; i++) {
        buffer_append_text(text, i == 0 ? " (\n  " : ",\n  ");
        append_column(text, command, table, &table->columns.items[i]);
    }
    for (size_t i = 0; i < table->keys.count; i++) {
        buffer_append_text(text, ",\n  ");
        append_key(text, table, &table->keys.items[i]);
    }
    buffer_append_text(text, "\n) ENGINE=InnoDB");
    if (next > 1) {
        buffer_printf(text, " AUTO_INCREMENT=%" PRIu64, next);
    }
    buffer_printf(text, " DEFAULT CHARSET=utf8mb4 COLLATE=%s", collation_name(table->collation));
    append_comment(text, " COMMENT=", table->comment);
    return rows_begin_text(command->sink, command->arena, names, COUNT_OF(names), error) &&
           SHOW_ROW(command, error, value_text(table->name), value_text(buffer_text(text)));
}

static bool send_view(const Command *command, const LocalTable *table, Error *error) {
    static const char *const names[] = {"View", "Create View", "character_set_client",
                                        "collation_connection"};
    Buffer *text = buffer_create(command->arena);
    buffer_append_text(text, "CREATE VIEW ");
    append_name(text, table->name);
    bool renames = false;
    for (size_t i = 0; i < table->columns.count; i++) {
        renames |= !slice_is(slice_of(table->columns.items[i].field.name),
                             table->view->query_columns.items[i]);
    }
    for (size_t i = 0; renames && i < table->columns.count; i++) {
        buffer_append_text(text, i == 0 ? " (" : ",");
        append_name(text, table->columns.items[i].field.name);
    }
    buffer_printf(text, "%s AS %s", renames ? ")" : "", table->view->text);
    return rows_begin_text(command->sink, command->arena, names, COUNT_OF(names), error) &&
           SHOW_ROW(command, error, value_text(table->name), value_text(buffer_text(text)),
                    value_text("utf8mb4"), value_text(collation_name(COLLATION_BINARY)));
}

bool show_create_table(Command *command, Error *error) {
    const ShowStatement *show = command->statement->show;
    Resolved resolved = {0};
    bool found = resolve_definition(command->session, command->arena, object_name(show->name),
                                    &resolved, error);
    if (resolved.external) {
        return command_show_create_external_table(command, resolved.external, error);
    }
    /* A lake table that Tarn cannot read still has a definition to show. */
    if (found ? !resolved.local : error->code == ERROR_NOT_SUPPORTED) {
        return command_lake_show_create_table(command, error);
    }
    if (!found) {
        return false;
    }
    if (resolved.local->view) {
        return send_view(command, resolved.local, error);
    }
    if (show->kind == SHOW_CREATE_VIEW) {
        return fail(error, ERROR_WRONG_OBJECT, "'%s.%s' is not VIEW", resolved.local->database,
                    resolved.local->name);
    }
    return send_table(command, resolved.local, error);
}

bool show_create_database(Command *command, Error *error) {
    static const char *const names[] = {"Database", "Create Database"};
    ObjectName name = object_name(command->statement->show->name);
    if (!resolve_database(command->session, command->arena, &name, error)) {
        return false;
    }
    const LocalDatabase *local =
        catalog_is_internal(name.catalog)
            ? local_find_database(command->session->instance->local, command->arena, name.database)
            : NULL;
    Buffer *text = buffer_create(command->arena);
    buffer_printf(text, "CREATE DATABASE %s",
                  command->statement->show->if_not_exists ? "/*!32312 IF NOT EXISTS*/ " : "");
    append_name(text, name.database);
    if (local) {
        buffer_printf(text, " /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE %s */",
                      collation_name(local->collation));
    }
    return rows_begin_text(command->sink, command->arena, names, COUNT_OF(names), error) &&
           SHOW_ROW(command, error, value_text(name.database), value_text(buffer_text(text)));
}

static const char *function_text(Arena *arena, const StoredFunction *function) {
    Buffer text = {0};
    buffer_append_text(&text, "CREATE FUNCTION ");
    append_name(&text, function->name);
    buffer_append_byte(&text, '(');
    for (size_t i = 0; i < function->parameters.count; i++) {
        buffer_append_text(&text, i > 0 ? ", " : "");
        append_name(&text, function->parameters.items[i].name);
        buffer_append_byte(&text, ' ');
        type_to_text(&text, function->parameters.items[i].type);
    }
    buffer_append_text(&text, ") RETURNS ");
    type_to_text(&text, function->result);
    append_comment(&text, " COMMENT ", function->comment);
    buffer_printf(&text, " RETURN %s", function->body);
    return buffer_finish(&text, arena);
}

bool show_create_function(Command *command, Error *error) {
    static const char *const names[] = {"Function",
                                        "sql_mode",
                                        "Create Function",
                                        "character_set_client",
                                        "collation_connection",
                                        "Database Collation"};
    ObjectName name = object_name(command->statement->show->name);
    const StoredFunction *function = NULL;
    if (!resolve_qualify(command->session, &name, error) ||
        !functions_find(command->session, command->arena, name, &function, error)) {
        return false;
    }
    if (!function || function->java_class) {
        return fail(error, ERROR_UNKNOWN_FUNCTION, "FUNCTION %s.%s does not exist, or is in Java",
                    name.database, name.table);
    }
    Value collation = value_text(collation_name(COLLATION_BINARY));
    return rows_begin_text(command->sink, command->arena, names, COUNT_OF(names), error) &&
           SHOW_ROW(command, error, value_text(function->name), value_text(function->sql_mode),
                    value_text(function_text(command->arena, function)), value_text("utf8mb4"),
                    collation, collation);
}
