/* ALTER TABLE, CREATE INDEX and DROP INDEX. The actions edit a copy of the definition; what must
 * happen to the rows follows from comparing the two by column id. */
#include "catalog/sync/sync.h"
#include "command/ddl/definition.h"
#include "command/lake/lake.h"
#include "db/quote.h"
#include "engine/engine.h"

#include <string.h>

typedef struct Alteration {
    const Command *command;
    const LocalTable *before;
    LocalTable *after;
    bool restarts_counter;
} Alteration;

static bool fail_cannot_drop(const char *name, Error *error) {
    return fail(error, ERROR_CANNOT_DROP, "Can't DROP '%s'; check that column/key exists", name);
}

/* As in MySQL, a name means the column that had it before the statement, so two can swap. */
static LocalColumn *find_column(const Alteration *alteration, const char *name, Error *error) {
    const LocalColumn *old = local_find_column(alteration->before, name);
    LocalColumn *column = old ? local_column_by_id(alteration->after, old->field.id) : NULL;
    column = column ? column : local_find_column(alteration->after, name);
    if (!column) {
        error_set(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%s' in '%s'", name,
                  alteration->before->name);
    }
    return column;
}

static bool place_column(LocalTable *table, LocalColumn *column, const AlterAction *action,
                         Error *error) {
    if (!action->first && !action->after) {
        return true;
    }
    LocalColumn *target = table->columns.items;
    if (action->after) {
        target = local_find_column(table, action->after);
        if (!target || target == column) {
            return fail(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%s' in '%s'", action->after,
                        table->name);
        }
        target += target < column;
    }
    LocalColumn moved = *column;
    if (target < column) {
        memmove(target + 1, target, (size_t)(column - target) * sizeof *column);
    } else {
        memmove(column, column + 1, (size_t)(target - column) * sizeof *column);
    }
    *target = moved;
    return true;
}

static bool add_column(Alteration *alteration, const AlterAction *action, Error *error) {
    LocalTable *table = alteration->after;
    LocalColumn column = {0};
    if (!definition_column(alteration->command, table, &action->column, &column, error)) {
        return false;
    }
    definition_append(alteration->command->arena, table, column);
    return place_column(table, &table->columns.items[table->columns.count - 1], action, error);
}

static bool change_column(Alteration *alteration, const AlterAction *action, Error *error) {
    LocalColumn *column = find_column(alteration, action->name, error);
    if (!column) {
        return false;
    }
    int32_t id = column->field.id;
    if (!definition_column(alteration->command, alteration->after, &action->column, column,
                           error)) {
        return false;
    }
    column->field.id = id;
    return place_column(alteration->after, column, action, error);
}

static void remove_key(LocalTable *table, LocalKey *key) {
    LocalKey *end = &table->keys.items[--table->keys.count];
    memmove(key, key + 1, (size_t)(end - key) * sizeof *key);
}

/* A key loses the column, and goes with its last one. */
static void remove_from_keys(LocalTable *table, int32_t column_id) {
    for (size_t i = table->keys.count; i-- > 0;) {
        LocalKey *key = &table->keys.items[i];
        size_t kept = 0;
        for (size_t j = 0; j < key->parts.count; j++) {
            if (key->parts.items[j].column_id != column_id) {
                key->parts.items[kept++] = key->parts.items[j];
            }
        }
        key->parts.count = kept;
        if (kept == 0) {
            remove_key(table, key);
        }
    }
}

static bool drop_column(Alteration *alteration, const AlterAction *action, Error *error) {
    LocalTable *table = alteration->after;
    LocalColumn *column = find_column(alteration, action->name, error);
    if (!column) {
        return fail_cannot_drop(action->name, error);
    }
    remove_from_keys(table, column->field.id);
    LocalColumn *end = &table->columns.items[--table->columns.count];
    memmove(column, column + 1, (size_t)(end - column) * sizeof *column);
    return true;
}

static bool rename_column(Alteration *alteration, const AlterAction *action, Error *error) {
    LocalColumn *column = find_column(alteration, action->name, error);
    if (column) {
        column->field.name = action->new_name;
    }
    return column != NULL;
}

static bool set_default(Alteration *alteration, const AlterAction *action, Error *error) {
    LocalColumn *column = find_column(alteration, action->name, error);
    return column && definition_default(alteration->command, &action->column, column, error);
}

static bool add_key(Alteration *alteration, const AlterAction *action, Error *error) {
    return definition_add_key(alteration->command->arena, alteration->after, &action->key, error);
}

static bool drop_key(Alteration *alteration, const AlterAction *action, Error *error) {
    LocalKey *key = definition_find_key(alteration->after, action->name);
    if (!key) {
        return fail_cannot_drop(action->name, error);
    }
    remove_key(alteration->after, key);
    return true;
}

static bool rename_key(Alteration *alteration, const AlterAction *action, Error *error) {
    LocalKey *key = definition_find_key(alteration->after, action->name);
    if (!key) {
        return fail(error, ERROR_UNKNOWN_KEY, "Key '%s' doesn't exist in table '%s'", action->name,
                    alteration->before->name);
    }
    if (key->kind == LOCAL_KEY_PRIMARY) {
        return fail(error, ERROR_BAD_KEY_NAME, "Incorrect index name '%s'", action->name);
    }
    if (!name_equals(action->name, action->new_name) &&
        !definition_check_key_name(alteration->after, action->new_name, error)) {
        return false;
    }
    key->name = action->new_name;
    return true;
}

static bool rename_table(Alteration *alteration, const AlterAction *action, Error *error) {
    const Command *command = alteration->command;
    LocalTable *table = alteration->after;
    ObjectName name = {0};
    if (!ddl_qualify(command, action->new_table, "RENAME", &name, error) ||
        (!table->temporary && (!sync_allow_rename(command->session->instance->sync, error) ||
                               !ddl_lock(command, &name, 1, error)))) {
        return false;
    }
    const LocalDatabase *database = ddl_database_for(command, name, error);
    if (!database) {
        return false;
    }
    const LocalTable *holder = table->temporary
                                   ? resolve_temporary(command->session, command->arena, name)
                                   : ddl_find(command, name);
    if (holder && holder->id != table->id) {
        return fail(error, ERROR_TABLE_EXISTS, "Table '%s' already exists", name.table);
    }
    table->database = database->name;
    table->name = name.table;
    return true;
}

static bool set_options(Alteration *alteration, const AlterAction *action, Error *error) {
    alteration->restarts_counter |= action->options.auto_increment > 0;
    return definition_options(alteration->command, alteration->after, &action->options, error);
}

static bool refuse_partitions(Alteration *alteration, const AlterAction *action, Error *error) {
    (void)action;
    return fail(error, ERROR_NOT_PARTITIONED, "The local table '%s' has no partitions",
                alteration->before->name);
}

/* Keys go before their columns can, and come once the columns have their new names. */
typedef enum Phase {
    PHASE_FIRST,
    PHASE_COLUMNS,
    PHASE_LAST,
    PHASE_COUNT,
} Phase;

static const struct {
    bool (*apply)(Alteration *alteration, const AlterAction *action, Error *error);
    Phase phase;
} actions[] = {
    [ALTER_ADD_COLUMN] = {add_column, PHASE_COLUMNS},
    [ALTER_CHANGE_COLUMN] = {change_column, PHASE_COLUMNS},
    [ALTER_DROP_COLUMN] = {drop_column, PHASE_COLUMNS},
    [ALTER_RENAME_COLUMN] = {rename_column, PHASE_COLUMNS},
    [ALTER_SET_DEFAULT] = {set_default, PHASE_COLUMNS},
    [ALTER_ADD_KEY] = {add_key, PHASE_LAST},
    [ALTER_DROP_KEY] = {drop_key, PHASE_FIRST},
    [ALTER_RENAME_KEY] = {rename_key, PHASE_FIRST},
    [ALTER_RENAME_TABLE] = {rename_table, PHASE_LAST},
    [ALTER_SET_OPTIONS] = {set_options, PHASE_FIRST},
    [ALTER_ADD_PARTITION] = {refuse_partitions, PHASE_FIRST},
    [ALTER_DROP_PARTITION] = {refuse_partitions, PHASE_FIRST},
};

static bool apply_actions(Alteration *alteration, Error *error) {
    const AlterTableStatement *statement = alteration->command->statement->alter_table;
    for (Phase phase = PHASE_FIRST; phase < PHASE_COUNT; phase++) {
        for (size_t i = 0; i < statement->actions.count; i++) {
            const AlterAction *action = &statement->actions.items[i];
            if (action->kind >= COUNT_OF(actions) || action->parents.count || action->cascade) {
                return fail(error, ERROR_NOT_SUPPORTED,
                            "That form of ALTER TABLE is for lake tables, and '%s' is local",
                            statement->name.table);
            }
            if (actions[action->kind].phase == phase &&
                !actions[action->kind].apply(alteration, action, error)) {
                return false;
            }
        }
    }
    if (alteration->after->columns.count == 0) {
        return fail(error, ERROR_CANNOT_DROP_ALL_COLUMNS,
                    "You can't delete all columns with ALTER TABLE; use DROP TABLE instead");
    }
    return definition_finish(alteration->command->arena, alteration->after, error);
}

/* Whether the stored values are right for the new type as they are. */
static bool keeps_values(Type from, Type to) {
    bool grows = from.kind == TYPE_CHAR || from.kind == TYPE_VARCHAR || from.kind == TYPE_TEXT ||
                 from.kind == TYPE_VARBINARY || from.kind == TYPE_BLOB;
    if (type_is_integer(from) || (grows && from.length <= to.length)) {
        from.length = to.length;
    }
    return type_equals(from, to);
}

/* What MySQL gives existing rows in a new NOT NULL column that has no default. */
static const char *implicit_default_sql(Arena *arena, const Field *field) {
    Type type = field->type;
    Value value = {.kind = value_kind_of(type), .scale = type.scale};
    if (value.kind == VALUE_DATE || value.kind == VALUE_DATETIME || value.kind == VALUE_TIMESTAMP) {
        Error error = {0};
        error_set(&error, ERROR_INCORRECT_VALUE,
                  "Incorrect date value: '0000-00-00' for column '%s'. Give it a DEFAULT",
                  field->name);
        return definition_failing_sql(arena, type, &error);
    }
    if (type.kind == TYPE_BINARY) {
        value.bytes = (Slice){arena_array(arena, char, type.length + 1), type.length};
    } else if (type_is_text(type) || type_is_binary(type)) {
        value.bytes = slice_of(type.kind == TYPE_ENUM   ? type.members.items[0]
                               : type.kind == TYPE_JSON ? "null"
                                                        : "");
    }
    Buffer sql = {0};
    sql_append_value(&sql, value, type);
    return buffer_finish(&sql, arena);
}

static bool source_of(const Alteration *alteration, const LocalColumn *column, const char **sql,
                      Error *error) {
    const Command *command = alteration->command;
    const Field *field = &column->field;
    const LocalColumn *old = local_column_by_id(alteration->before, field->id);
    if (!old) {
        if (!definition_default_sql(command, column, sql, error)) {
            return false;
        }
        *sql = !*sql && field->required ? implicit_default_sql(command->arena, field) : *sql;
        return true;
    }
    if (keeps_values(old->field.type, field->type)) {
        return true;
    }
    Buffer name = {0};
    local_append_column(&name, old);
    *sql =
        engine_conversion_sql(binder_create(command->session, command->arena, (Values){0}),
                              buffer_finish(&name, command->arena), old->field.type, field, error);
    return *sql != NULL;
}

static bool same_text(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "") == 0;
}

/* Whether all that a placeholder shows is as it was. */
static bool same_schema(const LocalTable *before, const LocalTable *after) {
    bool same =
        before->columns.count == after->columns.count && same_text(before->comment, after->comment);
    for (size_t i = 0; same && i < before->columns.count; i++) {
        const Field *old = &before->columns.items[i].field;
        const Field *new = &after->columns.items[i].field;
        same = old->id == new->id &&
               old->required == new->required &&same_text(old->name, new->name) &&
               same_text(old->comment, new->comment) && type_equals(old->type, new->type) &&
               old->type.length == new->type.length;
    }
    return same;
}

static bool alter_table(Command *command, const LocalTable *before, Error *error) {
    LocalTable *after = local_table_copy(command->arena, before);
    Alteration alteration = {.command = command, .before = before, .after = after};
    if (!apply_actions(&alteration, error)) {
        return false;
    }
    const char **sources = arena_array(command->arena, const char *, after->columns.count);
    for (size_t i = 0; i < after->columns.count; i++) {
        if (!source_of(&alteration, &after->columns.items[i], &sources[i], error)) {
            return false;
        }
    }
    after->schema_version += !same_schema(before, after);
    LocalChange change = {
        .kind = LOCAL_ALTER_TABLE,
        .before = before,
        .after = after,
        .sources = sources,
        .restarts_counter = alteration.restarts_counter || !local_auto_increment_column(after),
        .copied_rows = &command->outcome.affected_rows,
    };
    if (ddl_apply(command, &change, error)) {
        return true;
    }
    if (error->code == ERROR_NULL_IN_NOT_NULL) {
        error_set(error, ERROR_INVALID_NULL, "Invalid use of NULL value: %s", error->message);
    }
    return false;
}

bool command_alter_table(Command *command, Error *error) {
    TableName given = command->statement->alter_table->name;
    if (is_external(command->session, given)) {
        return command_lake_alter_table(command, error);
    }
    ObjectName name = {0};
    if (!ddl_qualify(command, given, "ALTER TABLE", &name, error)) {
        return false;
    }
    const LocalTable *before = ddl_open_table(command, name, error);
    return before && alter_table(command, before, error);
}
