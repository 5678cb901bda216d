/* Keys, options, and the checks of a table as a whole. */
#include "command/ddl/definition.h"

#include "base/map.h"
#include "catalog/character_sets.h"

enum {
    MOST_COLUMNS = 4096,
    MOST_KEYS = 64,
    MOST_KEY_PARTS = 16,
    LONGEST_TABLE_COMMENT = 2048,
};

static const char primary_name[] = "PRIMARY";

LocalKey *definition_find_key(const LocalTable *table, const char *name) {
    for (size_t i = 0; i < table->keys.count; i++) {
        if (name_equals(table->keys.items[i].name, name)) {
            return &table->keys.items[i];
        }
    }
    return NULL;
}

bool definition_check_key_name(const LocalTable *table, const char *name, Error *error) {
    if (name_equals(name, primary_name)) {
        return fail(error, ERROR_BAD_KEY_NAME, "Incorrect index name '%s'", name);
    }
    if (definition_find_key(table, name)) {
        return fail(error, ERROR_DUPLICATE_KEY_NAME, "Duplicate key name '%s'", name);
    }
    return ddl_check_name(name, "index", ERROR_BAD_KEY_NAME, error);
}

/* MySQL's: the first column's name, with _2, _3 and so on if that is taken. */
static const char *invent_key_name(Arena *arena, const LocalTable *table, const char *column) {
    const char *name = column;
    for (int number = 2; definition_find_key(table, name) || name_equals(name, primary_name);
         number++) {
        name = arena_printf(arena, "%s_%d", column, number);
    }
    return name;
}

/* The longest prefix that a key can take of such a column; 0 if it is no string. */
static uint32_t longest_prefix(Type type) {
    bool is_string = type.kind == TYPE_CHAR || type.kind == TYPE_VARCHAR ||
                     type.kind == TYPE_TEXT || type_is_binary(type);
    return is_string ? MINIMUM(type.length, INT32_MAX) : 0;
}

static bool add_part(Arena *arena, const LocalTable *table, LocalKey *key, const char *name,
                     uint64_t prefix, Error *error) {
    const LocalColumn *column = local_find_column(table, name);
    if (!column) {
        return fail(error, ERROR_MISSING_KEY_COLUMN, "Key column '%s' doesn't exist in table",
                    name);
    }
    for (size_t i = 0; i < key->parts.count; i++) {
        if (key->parts.items[i].column_id == column->field.id) {
            return fail(error, ERROR_DUPLICATE_COLUMN, "Duplicate column name '%s'", name);
        }
    }
    if (prefix > longest_prefix(column->field.type)) {
        return fail(
            error, ERROR_BAD_KEY_PREFIX,
            "Incorrect prefix key: column '%s' is not a string, or is shorter than the prefix",
            name);
    }
    vector_push(arena, &key->parts, (LocalKeyPart){column->field.id, (uint32_t)prefix});
    return true;
}

static bool name_key(Arena *arena, const LocalTable *table, const KeyDefinition *given,
                     LocalKey *key, Error *error) {
    if (given->kind == KEY_PRIMARY) {
        key->name = primary_name;
        return !definition_find_key(table, primary_name) ||
               fail(error, ERROR_MULTIPLE_PRIMARY_KEYS, "Multiple primary key defined");
    }
    const LocalColumn *first = local_column_by_id(table, key->parts.items[0].column_id);
    key->name = given->name ? given->name : invent_key_name(arena, table, first->field.name);
    return !given->name || definition_check_key_name(table, given->name, error);
}

bool definition_add_key(Arena *arena, LocalTable *table, const KeyDefinition *given, Error *error) {
    static const LocalKeyKind kinds[] = {[KEY_PRIMARY] = LOCAL_KEY_PRIMARY,
                                         [KEY_UNIQUE] = LOCAL_KEY_UNIQUE,
                                         [KEY_INDEX] = LOCAL_KEY_PLAIN};
    if (table->keys.count == MOST_KEYS) {
        return fail(error, ERROR_TOO_MANY_KEYS, "Too many keys specified; max %d keys allowed",
                    MOST_KEYS);
    }
    if (given->columns.count == 0 || given->columns.count > MOST_KEY_PARTS) {
        return fail(error, ERROR_TOO_MANY_KEY_PARTS,
                    "Too many key parts specified; max %d parts allowed", MOST_KEY_PARTS);
    }
    LocalKey key = {.kind = kinds[given->kind], .comment = given->comment};
    for (size_t i = 0; i < given->columns.count; i++) {
        if (!add_part(arena, table, &key, given->columns.items[i], given->prefixes.items[i],
                      error)) {
            return false;
        }
    }
    if (!name_key(arena, table, given, &key, error)) {
        return false;
    }
    /* MySQL's order: the primary key, the unique ones, then the rest. */
    vector_push(arena, &table->keys, key);
    LocalKey *keys = table->keys.items;
    for (size_t i = table->keys.count - 1; i > 0 && keys[i - 1].kind > key.kind; i--) {
        keys[i] = keys[i - 1];
        keys[i - 1] = key;
    }
    return true;
}

static bool check_engine(const Command *command, const LocalTable *table, const char *engine,
                         Error *error) {
    if (name_equals(engine, "InnoDB")) {
        return true;
    }
    if (!name_equals(engine, "MyISAM") && !name_equals(engine, "Aria") &&
        !name_equals(engine, "MEMORY")) {
        return fail(error, ERROR_NOT_SUPPORTED, "ENGINE=%s is not supported. Leave ENGINE out",
                    engine);
    }
    session_warn(command->session, WARNING_WARNING, ERROR_NOT_SUPPORTED,
                 "ENGINE=%s has no effect: table '%s' is transactional, like every local table",
                 engine, table->name);
    return true;
}

bool definition_options(const Command *command, LocalTable *table, const TableOptions *options,
                        Error *error) {
    if (options->comment) {
        if (utf8_character_count(slice_of(options->comment)) > LONGEST_TABLE_COMMENT) {
            return fail(error, ERROR_COMMENT_TOO_LONG,
                        "Comment for table '%s' is too long (max = %d)", table->name,
                        LONGEST_TABLE_COMMENT);
        }
        table->comment = *options->comment ? options->comment : NULL;
    }
    if (options->auto_increment > 0) {
        table->auto_increment_start = options->auto_increment;
    }
    return (!options->engine || check_engine(command, table, options->engine, error)) &&
           (!options->collation || collation_find(options->collation, &table->collation, error));
}

static bool check_columns(Arena *arena, const LocalTable *table, Error *error) {
    if (table->columns.count == 0) {
        return fail(error, ERROR_NO_COLUMNS, "A table must have at least 1 column");
    }
    if (table->columns.count > MOST_COLUMNS) {
        return fail(error, ERROR_TOO_MANY_COLUMNS, "Too many columns: the limit is %d",
                    MOST_COLUMNS);
    }
    Map seen = {.names = true};
    for (size_t i = 0; i < table->columns.count; i++) {
        const char *name = table->columns.items[i].field.name;
        if (!ddl_check_name(name, "column", ERROR_BAD_COLUMN_NAME, error)) {
            return false;
        }
        if (map_get(&seen, slice_of(name))) {
            return fail(error, ERROR_DUPLICATE_COLUMN, "Duplicate column name '%s'", name);
        }
        map_put(arena, &seen, slice_of(name), &table->columns.items[i]);
    }
    return true;
}

static bool check_auto_increment(const LocalTable *table, Error *error) {
    const LocalColumn *column = local_auto_increment_column(table);
    size_t count = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        count += table->columns.items[i].auto_increment;
    }
    bool leads_key = false;
    for (size_t i = 0; column && i < table->keys.count; i++) {
        leads_key |= table->keys.items[i].parts.items[0].column_id == column->field.id;
    }
    return count == 0 || (count == 1 && leads_key) ||
           fail(error, ERROR_BAD_AUTO_INCREMENT,
                "Incorrect table definition; there can be only one auto column and it must be "
                "defined as a key");
}

static bool apply_key(const LocalTable *table, const LocalKey *key, bool *in_unique_key,
                      Error *error) {
    for (size_t i = 0; i < key->parts.count; i++) {
        LocalKeyPart *part = &key->parts.items[i];
        LocalColumn *column = local_column_by_id(table, part->column_id);
        Field *field = &column->field;
        if (field->type.kind == TYPE_JSON) {
            return fail(error, ERROR_NOT_SUPPORTED, "JSON column '%s' cannot be part of a key",
                        field->name);
        }
        if (part->prefix >= longest_prefix(field->type)) {
            part->prefix = 0;
        }
        if (key->kind == LOCAL_KEY_PLAIN) {
            continue;
        }
        bool *seen = &in_unique_key[column - table->columns.items];
        if (*seen && column->folded_prefix != part->prefix) {
            return fail(error, ERROR_NOT_SUPPORTED,
                        "Unique keys on different lengths of column '%s' are not supported",
                        field->name);
        }
        *seen = true;
        field->required |= key->kind == LOCAL_KEY_PRIMARY;
        column->folded_prefix = part->prefix;
        column->folded = part->prefix > 0 || field->type.collation == COLLATION_IGNORING_CASE;
    }
    return true;
}

bool definition_finish(Arena *arena, LocalTable *table, Error *error) {
    for (size_t i = 0; i < table->columns.count; i++) {
        table->columns.items[i].folded = false;
        table->columns.items[i].folded_prefix = 0;
    }
    bool *in_unique_key = arena_array(arena, bool, table->columns.count);
    for (size_t i = 0; i < table->keys.count; i++) {
        if (!apply_key(table, &table->keys.items[i], in_unique_key, error)) {
            return false;
        }
    }
    return check_columns(arena, table, error) && check_auto_increment(table, error);
}
