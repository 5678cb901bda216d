#include "catalog/local/stored.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Enumerations are stored by these names, so that their order in the code is free. */
static const char *const type_names[] = {
    [TYPE_NULL] = "null",           [TYPE_BOOLEAN] = "boolean",     [TYPE_TINYINT] = "tinyint",
    [TYPE_SMALLINT] = "smallint",   [TYPE_MEDIUMINT] = "mediumint", [TYPE_INT] = "int",
    [TYPE_BIGINT] = "bigint",       [TYPE_YEAR] = "year",           [TYPE_BIT] = "bit",
    [TYPE_FLOAT] = "float",         [TYPE_DOUBLE] = "double",       [TYPE_DECIMAL] = "decimal",
    [TYPE_DATE] = "date",           [TYPE_TIME] = "time",           [TYPE_DATETIME] = "datetime",
    [TYPE_TIMESTAMP] = "timestamp", [TYPE_CHAR] = "char",           [TYPE_VARCHAR] = "varchar",
    [TYPE_TEXT] = "text",           [TYPE_ENUM] = "enum",           [TYPE_SET] = "set",
    [TYPE_UUID] = "uuid",           [TYPE_JSON] = "json",           [TYPE_BINARY] = "binary",
    [TYPE_VARBINARY] = "varbinary", [TYPE_BLOB] = "blob",
};
static const char *const default_names[] = {[DEFAULT_NONE] = "none",
                                            [DEFAULT_CONSTANT] = "constant",
                                            [DEFAULT_NOW] = "now",
                                            [DEFAULT_EXPRESSION] = "expression"};
static const char *const key_names[] = {
    [LOCAL_KEY_PRIMARY] = "primary", [LOCAL_KEY_UNIQUE] = "unique", [LOCAL_KEY_PLAIN] = "plain"};

/* -1 if absent. */
static int find_name(const char *const *names, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0) {
            return (int)i;
        }
    }
    return -1;
}

static Collation collation_of(int ignores_case) {
    return ignores_case ? COLLATION_IGNORING_CASE : COLLATION_BINARY;
}

static const char *finish_text(Arena *arena, json_t *json) {
    char *dumped = json_dumps(json, JSON_COMPACT);
    const char *text = arena_text(arena, dumped);
    free(dumped);
    json_decref(json);
    return text;
}

static void release_json(void *json) {
    json_decref(json);
}

/* Texts that are read from the result last as long as the arena. */
static json_t *load(Arena *arena, Slice text) {
    json_t *json = json_loadb(text.data, text.length, 0, NULL);
    arena_defer(arena, release_json, json);
    return json;
}

static json_t *write_texts(const TextList *texts) {
    json_t *json = json_array();
    for (size_t i = 0; i < texts->count; i++) {
        json_array_append_new(json, json_string(texts->items[i]));
    }
    return json;
}

static void read_texts(Arena *arena, const json_t *json, TextList *texts) {
    for (size_t i = 0; i < json_array_size(json); i++) {
        vector_push(arena, texts, json_string_value(json_array_get(json, i)));
    }
}

static json_t *write_type(Type type) {
    bool has_members = type.kind == TYPE_ENUM || type.kind == TYPE_SET;
    json_t *members = has_members ? write_texts(&type.members) : NULL;
    return json_pack("{ss sb sb si si sI so*}", "kind", type_names[type.kind], "ignores_case",
                     type.collation == COLLATION_IGNORING_CASE, "unsigned", type.is_unsigned,
                     "precision", type.precision, "scale", type.scale, "length",
                     (json_int_t)type.length, "members", members);
}

static bool read_type(Arena *arena, json_t *json, Type *type) {
    const char *name = NULL;
    int ignores_case = 0;
    int is_unsigned = 0;
    int precision = 0;
    int scale = 0;
    json_int_t length = 0;
    json_t *members = NULL;
    if (json_unpack(json, "{ss sb sb si si sI s?o}", "kind", &name, "ignores_case", &ignores_case,
                    "unsigned", &is_unsigned, "precision", &precision, "scale", &scale, "length",
                    &length, "members", &members) != 0) {
        return false;
    }
    int kind = find_name(type_names, COUNT_OF(type_names), name);
    *type = (Type){.kind = (TypeKind)kind,
                   .collation = collation_of(ignores_case),
                   .is_unsigned = is_unsigned,
                   .precision = (uint8_t)precision,
                   .scale = (uint8_t)scale,
                   .length = (uint32_t)length};
    read_texts(arena, members, &type->members);
    return kind >= 0;
}

static bool is_string(ValueKind kind) {
    return kind == VALUE_TEXT || kind == VALUE_BYTES;
}

/* Strings as hexadecimal, decimals as their digits, and the rest as their 64 bits. */
static json_t *write_value(Value value) {
    if (!is_string(value.kind) && value.kind != VALUE_DECIMAL) {
        return json_integer(value.integer);
    }
    Buffer text = {0};
    if (is_string(value.kind)) {
        buffer_append_hex(&text, value.bytes);
    } else {
        value_append_text(&text, value, NULL);
    }
    json_t *json = json_string(buffer_text(&text));
    buffer_release(&text);
    return json;
}

static bool read_value(Arena *arena, const json_t *json, Type type, Value *value) {
    *value = (Value){.kind = value_kind_of(type), .scale = type.scale};
    const char *text = json_string_value(json);
    if (!text) {
        value->integer = json_integer_value(json);
        return json_is_integer(json);
    }
    if (!is_string(value->kind)) {
        return value_parse(slice_of(text), type, value);
    }
    size_t length = strlen(text) / 2;
    char *bytes = arena_array(arena, char, length + 1);
    for (size_t i = 0; i < length; i++) {
        bytes[i] = (char)strtoul((const char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    }
    value->bytes = (Slice){bytes, length};
    return true;
}

static json_t *write_column(const LocalColumn *column) {
    const Field *field = &column->field;
    bool constant = column->default_kind == DEFAULT_CONSTANT;
    return json_pack("{si ss so sb ss* ss so* ss* sb sb sb si}", "id", field->id, "name",
                     field->name, "type", write_type(field->type), "required", field->required,
                     "comment", field->comment, "default", default_names[column->default_kind],
                     "value", constant ? write_value(column->default_value) : NULL, "expression",
                     column->default_expression, "on_update_now", column->on_update_now,
                     "auto_increment", column->auto_increment, "folded", column->folded,
                     "folded_prefix", (int)column->folded_prefix);
}

static bool read_column(Arena *arena, json_t *json, LocalColumn *column) {
    Field *field = &column->field;
    json_t *type = NULL;
    json_t *value = NULL;
    const char *default_name = NULL;
    int required = 0;
    int on_update_now = 0;
    int auto_increment = 0;
    int folded = 0;
    int folded_prefix = 0;
    if (json_unpack(json, "{si ss so sb s?s ss s?o s?s sb sb sb si}", "id", &field->id, "name",
                    &field->name, "type", &type, "required", &required, "comment", &field->comment,
                    "default", &default_name, "value", &value, "expression",
                    &column->default_expression, "on_update_now", &on_update_now, "auto_increment",
                    &auto_increment, "folded", &folded, "folded_prefix", &folded_prefix) != 0) {
        return false;
    }
    int default_kind = find_name(default_names, COUNT_OF(default_names), default_name);
    field->required = required;
    column->default_kind = (DefaultKind)default_kind;
    column->on_update_now = on_update_now;
    column->auto_increment = auto_increment;
    column->folded = folded;
    column->folded_prefix = (uint32_t)folded_prefix;
    return default_kind >= 0 && read_type(arena, type, &field->type) &&
           (!value || read_value(arena, value, field->type, &column->default_value));
}

static json_t *write_key(const LocalKey *key) {
    json_t *parts = json_array();
    for (size_t i = 0; i < key->parts.count; i++) {
        LocalKeyPart part = key->parts.items[i];
        json_array_append_new(
            parts, json_pack("{si si}", "column", part.column_id, "prefix", (int)part.prefix));
    }
    return json_pack("{ss ss so ss*}", "kind", key_names[key->kind], "name", key->name, "parts",
                     parts, "comment", key->comment);
}

static bool read_key(Arena *arena, json_t *json, const LocalTable *table, LocalKey *key) {
    const char *kind_name = NULL;
    json_t *parts = NULL;
    if (json_unpack(json, "{ss ss so s?s}", "kind", &kind_name, "name", &key->name, "parts", &parts,
                    "comment", &key->comment) != 0) {
        return false;
    }
    for (size_t i = 0; i < json_array_size(parts); i++) {
        int id = 0;
        int prefix = 0;
        if (json_unpack(json_array_get(parts, i), "{si si}", "column", &id, "prefix", &prefix) !=
                0 ||
            !local_column_by_id(table, id)) {
            return false;
        }
        vector_push(arena, &key->parts, (LocalKeyPart){id, (uint32_t)prefix});
    }
    int kind = find_name(key_names, COUNT_OF(key_names), kind_name);
    key->kind = (LocalKeyKind)kind;
    return kind >= 0;
}

static json_t *write_view(const LocalView *view) {
    return json_pack("{ss ss ss ss ss* so}", "text", view->text, "dialect", view->dialect,
                     "sql_mode", view->sql_mode, "catalog", view->catalog, "database",
                     view->database, "query_columns", write_texts(&view->query_columns));
}

static bool read_view(Arena *arena, json_t *json, LocalTable *table) {
    LocalView *view = arena_new(arena, LocalView);
    table->view = view;
    read_texts(arena, json_object_get(json, "query_columns"), &view->query_columns);
    return json_unpack(json, "{ss ss ss ss s?s}", "text", &view->text, "dialect", &view->dialect,
                       "sql_mode", &view->sql_mode, "catalog", &view->catalog, "database",
                       &view->database) == 0;
}

const char *stored_table_text(Arena *arena, const LocalTable *table) {
    json_t *columns = json_array();
    for (size_t i = 0; i < table->columns.count; i++) {
        json_array_append_new(columns, write_column(&table->columns.items[i]));
    }
    json_t *keys = json_array();
    for (size_t i = 0; i < table->keys.count; i++) {
        json_array_append_new(keys, write_key(&table->keys.items[i]));
    }
    json_t *json = json_pack(
        "{sI ss ss sI sI so so ss* sb si ss so* ss*}", "id", (json_int_t)table->id, "database",
        table->database, "name", table->name, "schema_version", (json_int_t)table->schema_version,
        "created", (json_int_t)table->created, "columns", columns, "keys", keys, "comment",
        table->comment, "ignores_case", table->collation == COLLATION_IGNORING_CASE,
        "last_column_id", table->last_column_id, "auto_increment_start",
        arena_printf(arena, "%" PRIu64, table->auto_increment_start), "view",
        table->view ? write_view(table->view) : NULL, "external", table->external);
    return finish_text(arena, json);
}

static bool read_parts(Arena *arena, json_t *columns, json_t *keys, LocalTable *table) {
    for (size_t i = 0; i < json_array_size(columns); i++) {
        LocalColumn column = {0};
        if (!read_column(arena, json_array_get(columns, i), &column)) {
            return false;
        }
        vector_push(arena, &table->columns, column);
    }
    for (size_t i = 0; i < json_array_size(keys); i++) {
        LocalKey key = {0};
        if (!read_key(arena, json_array_get(keys, i), table, &key)) {
            return false;
        }
        vector_push(arena, &table->keys, key);
    }
    return true;
}

LocalTable *stored_table_read(Arena *arena, Slice text) {
    LocalTable *table = arena_new(arena, LocalTable);
    json_int_t id = 0;
    json_int_t schema_version = 0;
    json_int_t created = 0;
    json_t *columns = NULL;
    json_t *keys = NULL;
    json_t *view = NULL;
    int ignores_case = 0;
    const char *start = NULL;
    if (json_unpack(load(arena, text), "{sI ss ss sI sI so so s?s sb si ss s?o s?s}", "id", &id,
                    "database", &table->database, "name", &table->name, "schema_version",
                    &schema_version, "created", &created, "columns", &columns, "keys", &keys,
                    "comment", &table->comment, "ignores_case", &ignores_case, "last_column_id",
                    &table->last_column_id, "auto_increment_start", &start, "view", &view,
                    "external", &table->external) != 0) {
        return NULL;
    }
    table->id = id;
    table->schema_version = schema_version;
    table->created = created;
    table->collation = collation_of(ignores_case);
    table->auto_increment_start = strtoull(start, NULL, 10);
    bool read = read_parts(arena, columns, keys, table) && (!view || read_view(arena, view, table));
    return read ? table : NULL;
}

const char *stored_database_text(Arena *arena, const LocalDatabase *database) {
    return finish_text(arena, json_pack("{sI ss sb}", "id", (json_int_t)database->id, "name",
                                        database->name, "ignores_case",
                                        database->collation == COLLATION_IGNORING_CASE));
}

LocalDatabase *stored_database_read(Arena *arena, Slice text) {
    LocalDatabase *database = arena_new(arena, LocalDatabase);
    json_int_t id = 0;
    int ignores_case = 0;
    if (json_unpack(load(arena, text), "{sI ss sb}", "id", &id, "name", &database->name,
                    "ignores_case", &ignores_case) != 0) {
        return NULL;
    }
    database->id = id;
    database->collation = collation_of(ignores_case);
    return database;
}
