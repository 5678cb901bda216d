#include "catalog/information/describe.h"

#include "catalog/access.h"
#include "catalog/character_sets.h"
#include "metastore/hive_type.h"

LocalTable *describe_lake_columns(Arena *arena, const Fields *columns) {
    LocalTable *table = arena_new(arena, LocalTable);
    for (size_t i = 0; i < columns->count; i++) {
        Field field = columns->items[i];
        if (type_is_nested(field.type)) {
            field.comment =
                arena_printf(arena, "%s%s%s", hive_type_text(arena, field.type),
                             field.comment ? ": " : "", field.comment ? field.comment : "");
        }
        vector_push(arena, &table->columns, (LocalColumn){.field = field});
    }
    return table;
}

const char *describe_now(Arena *arena, Type type) {
    return type.scale > 0 ? arena_printf(arena, "CURRENT_TIMESTAMP(%d)", type.scale)
                          : "CURRENT_TIMESTAMP";
}

bool describe_constant(Buffer *text, const Session *session, const LocalColumn *column) {
    Value value = column->default_value;
    if (column->field.type.kind == TYPE_BIT) {
        buffer_append_text(text, "b'");
        for (int bit = 63 - __builtin_clzll(value.natural | 1); bit >= 0; bit--) {
            buffer_append_byte(text, value.natural >> bit & 1 ? '1' : '0');
        }
        buffer_append_byte(text, '\'');
        return false;
    }
    if (value.kind == VALUE_BYTES && value.bytes.length > 0) {
        buffer_append_text(text, "0x");
        buffer_append_hex(text, value.bytes);
        return false;
    }
    value_append_text(text, value, session->settings.time_zone);
    return true;
}

const char *describe_default(const Session *session, Arena *arena, const LocalColumn *column) {
    if (column->default_kind != DEFAULT_CONSTANT) {
        return column->default_kind == DEFAULT_NOW ? describe_now(arena, column->field.type)
                                                   : column->default_expression;
    }
    Buffer text = {0};
    describe_constant(&text, session, column);
    return buffer_finish(&text, arena);
}

/* The keys are in order of rank. */
const char *describe_key(const LocalTable *table, const LocalColumn *column) {
    const char *mark = "";
    for (size_t i = 0; i < table->keys.count; i++) {
        const LocalKey *key = &table->keys.items[i];
        for (size_t j = 0; j < key->parts.count; j++) {
            if (key->parts.items[j].column_id != column->field.id) {
                continue;
            }
            if (key->kind == LOCAL_KEY_PRIMARY) {
                return "PRI";
            }
            if (key->kind == LOCAL_KEY_UNIQUE && key->parts.count == 1) {
                return "UNI";
            }
            mark = j == 0 ? "MUL" : mark;
        }
    }
    return mark;
}

const char *describe_extra(Arena *arena, const LocalColumn *column) {
    bool generated =
        column->default_kind == DEFAULT_NOW || column->default_kind == DEFAULT_EXPRESSION;
    if (!column->on_update_now) {
        return column->auto_increment ? "auto_increment" : generated ? "DEFAULT_GENERATED" : "";
    }
    return arena_printf(arena, "%son update %s", generated ? "DEFAULT_GENERATED " : "",
                        describe_now(arena, column->field.type));
}

/* The longest ENUM value is one member; the longest SET value is all of them. */
uint64_t describe_members_width(Type type) {
    uint64_t width = 0;
    for (size_t i = 0; i < type.members.count; i++) {
        uint64_t length = utf8_character_count(slice_of(type.members.items[i]));
        width = type.kind == TYPE_ENUM ? MAXIMUM(width, length) : width + length + (i > 0);
    }
    return width;
}

const char *describe_collation(Type type) {
    return type_is_text(type) && type.kind != TYPE_JSON ? collation_name(type.collation) : NULL;
}

const char *describe_privileges(const Session *session, Arena *arena, ObjectName name) {
    static const struct {
        Privilege privilege;
        const char *name;
    } OF_COLUMNS[] = {{PRIVILEGE_SELECT, "select"},
                      {PRIVILEGE_INSERT, "insert"},
                      {PRIVILEGE_UPDATE, "update"},
                      {PRIVILEGE_REFERENCES, "references"}};
    Securable table = securable_table(name.catalog, name.database, name.table);
    Buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(OF_COLUMNS); i++) {
        if (access_may_on(session, OF_COLUMNS[i].privilege, table)) {
            buffer_printf(&text, "%s%s", text.length > 0 ? "," : "", OF_COLUMNS[i].name);
        }
    }
    return buffer_finish(&text, arena);
}
