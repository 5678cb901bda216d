/* ALTER TABLE's actions on the columns of a Hive table. As in Hive, they change no file. */
#include "command/lake/alter.h"
#include "command/lake/columns.h"
#include "metastore/hive_type.h"

#include <string.h>

typedef struct Change {
    Arena *arena;
    const HiveTable *hive;
    const AlterAction *action;
    MetaColumns *columns;
} Change;

static bool find_column(const Change *change, const char *name, size_t *index, Error *error) {
    for (*index = 0; *index < change->columns->count; ++*index) {
        if (name_equals(change->columns->items[*index].name, name)) {
            return true;
        }
    }
    const HiveTable *hive = change->hive;
    for (size_t key = 0; key < hive->keys.count; key++) {
        if (name_equals(hive->keys.items[key].name, name)) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "Tarn does not support changing '%s', a partition key of table '%s'", name,
                        hive->table.name);
        }
    }
    return fail(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%s' in '%s'", name, hive->table.name);
}

static MetaColumn take_out(MetaColumns *columns, size_t index) {
    MetaColumn column = columns->items[index];
    columns->count--;
    memmove(columns->items + index, columns->items + index + 1,
            (columns->count - index) * sizeof column);
    return column;
}

/* At `index`, unless the action says FIRST or AFTER. */
static bool put_in(const Change *change, MetaColumn column, size_t index, Error *error) {
    MetaColumns *columns = change->columns;
    if (change->action->after) {
        if (!find_column(change, change->action->after, &index, error)) {
            return false;
        }
        index++;
    }
    index = change->action->first ? 0 : index;
    vector_push(change->arena, columns, column);
    memmove(columns->items + index + 1, columns->items + index,
            (columns->count - 1 - index) * sizeof column);
    columns->items[index] = column;
    return true;
}

static bool define(const Change *change, const ColumnDefinition *given, MetaColumn *column,
                   Error *error) {
    Fields others = hive_columns_to_fields(change->arena, change->columns);
    for (size_t key = 0; key < change->hive->keys.count; key++) {
        vector_push(change->arena, &others, (Field){.name = change->hive->keys.items[key].name});
    }
    Field field = {0};
    if (!lake_define_column(change->arena, given, &others, &field, error)) {
        return false;
    }
    *column = (MetaColumn){field.name, hive_type_text(change->arena, field.type), field.comment};
    return true;
}

static bool add(const Change *change, const ColumnDefinition *given, Error *error) {
    MetaColumn column = {0};
    return define(change, given, &column, error) &&
           put_in(change, column, change->columns->count, error);
}

static bool replace_all(const Change *change, Error *error) {
    *change->columns = (MetaColumns){0};
    for (size_t i = 0; i < change->action->columns.count; i++) {
        if (!add(change, &change->action->columns.items[i], error)) {
            return false;
        }
    }
    return true;
}

static bool change_one(const Change *change, size_t index, Error *error) {
    const AlterAction *action = change->action;
    MetaColumn column = take_out(change->columns, index);
    MetaColumn defined = {0};
    ColumnDefinition given = {.name = column.name, .type = type_of(TYPE_INT)};
    switch (action->kind) {
    case ALTER_DROP_COLUMN:
        return change->columns->count > 0 ||
               fail(error, ERROR_NO_COLUMNS,
                    "A table must have a column that is not a partition key");
    case ALTER_CHANGE_COLUMN:
        return define(change, &action->column, &defined, error) &&
               put_in(change, defined, index, error);
    case ALTER_RENAME_COLUMN:
        given.name = action->new_name;
        return define(change, &given, &defined, error) &&
               put_in(change, (MetaColumn){defined.name, column.type, column.comment}, index,
                      error);
    case ALTER_SET_COLUMN_TYPE:
        given.type = action->column.type;
        return define(change, &given, &defined, error) &&
               put_in(change, (MetaColumn){column.name, defined.type, column.comment}, index,
                      error);
    case ALTER_SET_COLUMN_COMMENT:
        column.comment = action->column.comment;
        return put_in(change, column, index, error);
    default:
        return put_in(change, column, index, error);
    }
}

bool lake_alter_columns(Arena *arena, const HiveTable *hive, const AlterAction *action,
                        MetaColumns *columns, Error *error) {
    Change change = {.arena = arena, .hive = hive, .action = action, .columns = columns};
    if (action->parents.count > 0) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support altering a field inside column '%s' of the Hive table "
                    "'%s'; give the column's whole type in CHANGE COLUMN",
                    action->parents.items[0], hive->table.name);
    }
    if (action->kind == ALTER_ADD_COLUMN) {
        return add(&change, &action->column, error);
    }
    if (action->kind == ALTER_REPLACE_COLUMNS) {
        return replace_all(&change, error);
    }
    size_t index = 0;
    return find_column(&change, action->name, &index, error) && change_one(&change, index, error);
}
