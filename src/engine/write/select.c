#include "engine/write/select.h"

#include "db/quote.h"

static const char *stored(Arena *arena, const FileShape *shape, const char *value, Type type,
                          int depth);

static const char *stored_struct(Arena *arena, const FileShape *shape, const char *value, Type type,
                                 int depth) {
    Buffer *sql = buffer_create(arena);
    bool changed = false;
    buffer_printf(sql, "CASE WHEN %s IS NOT NULL THEN {", value);
    for (size_t i = 0; i < type.fields.count; i++) {
        const Field *field = &type.fields.items[i];
        const char *member = arena_printf(arena, "struct_extract_at(%s, %zu)", value, i + 1);
        const char *converted = stored(arena, shape, member, field->type, depth);
        changed = changed || converted;
        buffer_append_text(sql, i > 0 ? ", " : "");
        sql_append_name(sql, field->name);
        buffer_printf(sql, ": %s", converted ? converted : member);
    }
    buffer_append_text(sql, "} END");
    return changed ? buffer_text(sql) : NULL;
}

static const char *stored_map(Arena *arena, const FileShape *shape, const char *value, Type type,
                              int depth) {
    Field parts[] = {{.name = "key", .type = type.fields.items[0].type},
                     {.name = "value", .type = type.fields.items[1].type}};
    Type entry = {.kind = TYPE_STRUCT, .fields = {.items = parts, .count = COUNT_OF(parts)}};
    const char *entries = stored(arena, shape, arena_printf(arena, "map_entries(%s)", value),
                                 type_array(arena, entry), depth);
    return entries ? arena_printf(arena, "map_from_entries(%s)", entries) : NULL;
}

/* NULL if the format stores the value as it is. */
static const char *stored(Arena *arena, const FileShape *shape, const char *value, Type type,
                          int depth) {
    if (type.kind == TYPE_STRUCT) {
        return stored_struct(arena, shape, value, type, depth);
    }
    if (type.kind == TYPE_MAP) {
        return stored_map(arena, shape, value, type, depth);
    }
    if (type.kind != TYPE_ARRAY) {
        return shape->format->stored_sql ? shape->format->stored_sql(arena, shape, value, type)
                                         : NULL;
    }
    const char *item = arena_printf(arena, "item%d", depth);
    const char *converted = stored(arena, shape, item, type.fields.items[0].type, depth + 1);
    return converted
               ? arena_printf(arena, "list_transform(%s, lambda %s: %s)", value, item, converted)
               : NULL;
}

static void append_keys(Buffer *sql, const WriteKeys *keys) {
    for (size_t i = 0; i < keys->count; i++) {
        buffer_printf(sql, ", %s AS k%zu", keys->items[i].sql, i);
    }
}

static void append_key_names(Buffer *sql, const WriteKeys *keys) {
    for (size_t i = 0; i < keys->count; i++) {
        buffer_printf(sql, ", k%zu", i);
    }
    for (size_t i = 0; i < keys->count; i++) {
        buffer_printf(sql, "%sk%zu, 'ASC NULLS FIRST'", i > 0 ? ", " : ", create_sort_key(", i);
    }
    /* Without a string among them, short keys would give a BIGINT. */
    buffer_append_text(sql, keys->count > 0 ? ", '', 'ASC NULLS FIRST')" : "");
}

/* The rows with their keys, in order. */
static void append_rows(Buffer *sql, const FilesRequest *request) {
    buffer_append_text(sql, "SELECT *");
    append_keys(sql, &request->keys);
    buffer_printf(sql, " FROM (%s)", request->sql);
    const char *separator = " ORDER BY ";
    for (size_t i = 0; i < request->keys.count; i++) {
        buffer_printf(sql, "%sk%zu", separator, i);
        separator = ", ";
    }
    if (request->order) {
        buffer_printf(sql, "%s%s", separator, request->order);
    }
}

WriteSelect write_select(Arena *arena, const FilesRequest *request) {
    const Fields *columns = &request->shape.columns;
    WriteSelect select = {.width = columns->count,
                          .plain = arena_array(arena, size_t, columns->count)};
    Buffer *sql = buffer_create(arena);
    Buffer *plain = buffer_create(arena);
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = arena_printf(arena, "o%zu", i);
        const char *converted = stored(arena, &request->shape, name, columns->items[i].type, 0);
        buffer_printf(sql, "%s%s AS s%zu", i > 0 ? ", " : "SELECT ", converted ? converted : name,
                      i);
        select.plain[i] = converted ? select.width++ : i;
        if (converted) {
            buffer_printf(plain, ", %s", name);
        }
    }
    buffer_append_slice(sql, buffer_slice(plain));
    append_key_names(sql, &request->keys);
    select.first_key = select.width;
    select.width += request->keys.count + (request->keys.count > 0);
    buffer_append_text(sql, " FROM (");
    append_rows(sql, request);
    buffer_append_byte(sql, ')');
    select.sql = buffer_text(sql);
    return select;
}
