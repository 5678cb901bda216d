/* Arrays, maps and structs as JSON text. Decimals keep every digit, and fields their order. */
#include "engine/functions/batch_call.h"
#include "plan/hive/text_form.h"
#include "plan/typing/json_text.h"

#include <math.h>

typedef struct Part Part;
struct Part {
    BatchColumn column;
    const char *label; /* a struct field's name, as JSON */
    bool is_json;
    Part *children; /* a struct's fields, a list's element, or a map's key and value */
    size_t child_count;
};

typedef struct Writer {
    Arena *arena;
    Slice shapes; /* of the leaves not yet described */
    const TimeZone *zone;
    bool as_hive; /* with no spaces, and values as Hive prints them */
} Writer;

static Part describe(Writer *writer, duckdb_vector vector);

static void describe_fields(Writer *writer, duckdb_vector vector, Part *part) {
    duckdb_logical_type type = duckdb_vector_get_column_type(vector);
    part->child_count = duckdb_struct_type_child_count(type);
    part->children = arena_array(writer->arena, Part, part->child_count);
    for (size_t i = 0; i < part->child_count; i++) {
        part->children[i] = describe(writer, duckdb_struct_vector_get_child(vector, i));
        char *name = duckdb_struct_type_child_name(type, i);
        Buffer label = {0};
        json_append_string(&label, slice_of(name));
        part->children[i].label = buffer_finish(&label, writer->arena);
        duckdb_free(name);
    }
    duckdb_destroy_logical_type(&type);
}

static Part describe(Writer *writer, duckdb_vector vector) {
    Part part = {.column = batch_column(vector)};
    if (part.column.storage == DUCKDB_TYPE_STRUCT) {
        describe_fields(writer, vector, &part);
    } else if (part.column.storage == DUCKDB_TYPE_MAP) {
        describe_fields(writer, duckdb_list_vector_get_child(vector), &part);
    } else if (part.column.storage == DUCKDB_TYPE_LIST) {
        part.children = arena_new(writer->arena, Part);
        part.children[0] = describe(writer, duckdb_list_vector_get_child(vector));
    } else if (writer->shapes.length > 0) {
        batch_apply_shape(&part.column, *writer->shapes.data);
        part.is_json = *writer->shapes.data == SHAPE_JSON;
        writer->shapes = (Slice){writer->shapes.data + 1, writer->shapes.length - 1};
    }
    return part;
}

static void write_part(const Writer *writer, Buffer *json, const Part *part, size_t row);

/* JSON's keys are strings, whatever the map's are. */
static void write_key(const Writer *writer, Buffer *json, const Part *key, size_t row) {
    Buffer text = {0};
    write_part(writer, &text, key, row);
    if (*buffer_text(&text) == '"') {
        buffer_append_slice(json, buffer_slice(&text));
    } else {
        json_append_string(json, buffer_slice(&text));
    }
    buffer_release(&text);
    buffer_append(json, ": ", 2 - writer->as_hive);
}

static void write_comma(const Writer *writer, Buffer *json, size_t index) {
    buffer_append(json, ", ", index > 0 ? 2 - writer->as_hive : 0);
}

static void write_as_hive(const Writer *writer, Buffer *json, Value value) {
    if (value.kind == VALUE_TIMESTAMP) {
        value.integer = time_zone_to_local(writer->zone, value.integer);
    }
    bool is_real = value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE;
    if (value.kind < VALUE_DATE && (!is_real || isfinite(value.real))) {
        hive_append_value(json, value);
        return;
    }
    Buffer text = {0};
    if (value.kind == VALUE_BYTES) {
        buffer_append_as_utf8(&text, value.bytes);
    } else {
        hive_append_value(&text, value);
    }
    json_append_string(json, buffer_slice(&text));
    buffer_release(&text);
}

static void write_entries(const Writer *writer, Buffer *json, const Part *part, size_t row) {
    bool is_map = part->column.storage == DUCKDB_TYPE_MAP;
    duckdb_list_entry entry = ((const duckdb_list_entry *)part->column.data)[row];
    buffer_append_byte(json, is_map ? '{' : '[');
    for (size_t i = 0; i < entry.length; i++) {
        write_comma(writer, json, i);
        if (is_map) {
            write_key(writer, json, &part->children[0], entry.offset + i);
        }
        write_part(writer, json, &part->children[is_map], entry.offset + i);
    }
    buffer_append_byte(json, is_map ? '}' : ']');
}

static void write_part(const Writer *writer, Buffer *json, const Part *part, size_t row) {
    duckdb_type storage = part->column.storage;
    if (batch_is_null(&part->column, row)) {
        buffer_append_text(json, "null");
    } else if (storage == DUCKDB_TYPE_LIST || storage == DUCKDB_TYPE_MAP) {
        write_entries(writer, json, part, row);
    } else if (storage == DUCKDB_TYPE_STRUCT) {
        buffer_append_byte(json, '{');
        for (size_t i = 0; i < part->child_count; i++) {
            write_comma(writer, json, i);
            buffer_printf(json, "%s:%s", part->children[i].label, writer->as_hive ? "" : " ");
            write_part(writer, json, &part->children[i], row);
        }
        buffer_append_byte(json, '}');
    } else if (part->is_json) {
        buffer_append_slice(json, batch_get(&part->column, row).bytes);
    } else if (writer->as_hive) {
        write_as_hive(writer, json, batch_get(&part->column, row));
    } else {
        json_append_value(json, batch_get(&part->column, row), writer->zone);
    }
}

void batch_write_nested_json(BatchCall *batch) {
    Writer writer = {.arena = batch->call.arena,
                     .as_hive = batch->call.function->variant == DIALECT_HIVE,
                     .shapes = batch_get(&batch->arguments[1], 0).bytes,
                     .zone = time_zone_find(batch_get(&batch->arguments[2], 0).bytes)};
    Part root = describe(&writer, batch->arguments[0].vector);
    Buffer *json = batch->call.buffer;
    for (size_t row = 0; row < batch->rows; row++) {
        Value text = {0};
        if (!batch_is_null(&root.column, row)) {
            json->length = 0;
            write_part(&writer, json, &root, row);
            text = value_text_slice(buffer_slice(json));
        }
        batch_set(&batch->result, row, text);
    }
}
