/* Widens numbers, fits text to its length, moves times between zones and reshapes nested values. */
#include "base/calendar.h"
#include "db/bridge/vector.h"
#include "format/conversion.h"
#include "format/variant.h"

static bool has_length(Type type) {
    return type.kind == TYPE_CHAR || type.kind == TYPE_VARCHAR;
}

static Slice first_characters(Slice text, size_t limit) {
    size_t characters = 0;
    for (size_t i = 0; text.length > limit && i < text.length; i++) {
        bool starts_character = ((uint8_t)text.data[i] & 0xC0) != 0x80;
        if (starts_character && characters++ == limit) {
            return (Slice){text.data, i};
        }
    }
    return text;
}

static Slice without_trailing(Slice text, char unwanted) {
    while (text.length > 0 && text.data[text.length - 1] == unwanted) {
        text.length--;
    }
    return text;
}

static Slice spell(Value value, Buffer *scratch) {
    if (value.kind == VALUE_TEXT || (value.kind == VALUE_BYTES && utf8_is_valid(value.bytes))) {
        return value.bytes;
    }
    scratch->length = 0;
    if (value.kind == VALUE_BYTES) {
        buffer_append_as_utf8(scratch, value.bytes);
    } else {
        value_append_text(scratch, value, NULL);
    }
    Slice text = buffer_slice(scratch);
    /* Hive's decimals have no trailing zeros. */
    bool has_point = value.kind == VALUE_DECIMAL && value.scale > 0;
    return has_point ? without_trailing(without_trailing(text, '0'), '.') : text;
}

static Value convert_string(const Conversion *plan, Value value, Buffer *scratch) {
    if (type_is_binary(plan->to)) {
        return value_bytes(value.bytes);
    }
    Slice text = spell(value, scratch);
    if (has_length(plan->to)) {
        text = first_characters(text, plan->to.length);
    }
    bool is_padded = plan->from.kind == TYPE_CHAR || plan->to.kind == TYPE_CHAR;
    return value_text_slice(is_padded ? without_trailing(text, ' ') : text);
}

/* False for a time so far off that the arithmetic could overflow. */
static bool convert_time(const Conversion *plan, Value *value) {
    int64_t unit = plan->from.kind == TYPE_DATE ? MICROS_PER_DAY : 1;
    int64_t limit = (INT64_MAX - 2 * MICROS_PER_DAY) / unit;
    if (value->integer > limit || value->integer < -limit) {
        return false;
    }
    int64_t micros = value->integer * unit;
    if (plan->to.kind == TYPE_TIMESTAMP) {
        micros = time_zone_to_instant(plan->zone, micros);
    } else if (plan->from.kind == TYPE_TIMESTAMP) {
        micros = time_zone_to_local(plan->zone, micros);
    }
    *value = (Value){.kind = value_kind_of(plan->to), .integer = micros};
    return true;
}

static bool convert_values(const Conversion *plan, duckdb_vector from, duckdb_vector to,
                           size_t count) {
    BatchColumn source = batch_column(from);
    BatchColumn target = batch_column(to);
    Buffer scratch = {0};
    bool ok = true;
    for (size_t row = 0; ok && row < count; row++) {
        Value value = batch_get(&source, row);
        if (value.kind != VALUE_NULL && plan->method == METHOD_STRING) {
            value = convert_string(plan, value, &scratch);
        } else if (value.kind != VALUE_NULL && plan->method == METHOD_UUID) {
            scratch.length = 0;
            ok = uuid_append(&scratch, value.bytes);
            value = value_text_slice(buffer_slice(&scratch));
        } else if (value.kind != VALUE_NULL) {
            ok = convert_time(plan, &value);
        }
        batch_set(&target, row, value);
    }
    buffer_release(&scratch);
    return ok;
}

/* Most VARCHAR values are short enough, and need no copy. */
static bool is_already_fit(const Conversion *plan, duckdb_vector from, size_t count) {
    if (!type_is_text(plan->from) || plan->from.kind == TYPE_CHAR ||
        plan->to.kind != TYPE_VARCHAR) {
        return false;
    }
    BatchColumn source = batch_column(from);
    const duckdb_string_t *strings = source.data;
    for (size_t row = 0; row < count; row++) {
        if (!batch_is_null(&source, row) && strings[row].value.inlined.length > plan->to.length) {
            return false;
        }
    }
    return true;
}

static void copy_validity(duckdb_vector from, duckdb_vector to, size_t count) {
    const uint64_t *validity = duckdb_vector_get_validity(from);
    if (validity) {
        duckdb_vector_ensure_validity_writable(to);
        memcpy(duckdb_vector_get_validity(to), validity, (count + 63) / 64 * sizeof *validity);
    }
}

static bool convert_part(const Conversion *plan, duckdb_vector from, duckdb_vector to,
                         size_t count) {
    bool ok = conversion_apply(plan, from, to, count);
    db_vector_flatten(to);
    return ok;
}

/* DuckDB reads a struct's field without a look at the struct, so a default must not show there. */
static void hide_in_null_structs(duckdb_vector structs, duckdb_vector field, size_t count) {
    BatchColumn parent = batch_column(structs);
    BatchColumn child = batch_column(field);
    for (size_t row = 0; parent.validity && row < count; row++) {
        if (batch_is_null(&parent, row)) {
            batch_set(&child, row, (Value){0});
        }
    }
}

static bool convert_fields(const Conversion *plan, duckdb_vector from, duckdb_vector to,
                           size_t count) {
    for (size_t i = 0; i < plan->to.fields.count; i++) {
        const Conversion *child = &plan->children[i];
        duckdb_vector source = plan->method == METHOD_WRAP
                                   ? from
                                   : duckdb_struct_vector_get_child(from, child->source);
        duckdb_vector target = duckdb_struct_vector_get_child(to, i);
        if (!convert_part(child, source, target, count)) {
            return false;
        }
        if (child->constant) {
            hide_in_null_structs(to, target, count);
        }
    }
    return true;
}

static bool convert_list(const Conversion *plan, duckdb_vector from, duckdb_vector to,
                         size_t count) {
    copy_validity(from, to, count);
    memcpy(duckdb_vector_get_data(to), duckdb_vector_get_data(from),
           count * sizeof(duckdb_list_entry));
    size_t size = duckdb_list_vector_get_size(from);
    if (size == 0) {
        return true;
    }
    if (duckdb_list_vector_reserve(to, size) != DuckDBSuccess ||
        duckdb_list_vector_set_size(to, size) != DuckDBSuccess) {
        return false;
    }
    duckdb_vector source = duckdb_list_vector_get_child(from);
    duckdb_vector target = duckdb_list_vector_get_child(to);
    if (plan->to.kind == TYPE_ARRAY) {
        return convert_part(plan->children, source, target, size);
    }
    db_vector_flatten(source);
    return convert_fields(plan, source, target, size);
}

bool conversion_apply(const Conversion *conversion, duckdb_vector from, duckdb_vector to,
                      size_t count) {
    if (conversion->method == METHOD_CONSTANT) {
        db_vector_set_constant(to, conversion->constant, count);
        return true;
    }
    db_vector_flatten(from);
    if (conversion->method == METHOD_NONE || conversion->method == METHOD_RELABEL ||
        is_already_fit(conversion, from, count)) {
        duckdb_vector_reference_vector(to, from);
        return true;
    }
    switch (conversion->method) {
    case METHOD_CAST:
        return db_vector_cast(from, to, count);
    case METHOD_VARIANT:
        return variant_to_json(conversion->from, from, to, count);
    case METHOD_LIST:
        return convert_list(conversion, from, to, count);
    case METHOD_STRUCT:
        copy_validity(from, to, count);
        return convert_fields(conversion, from, to, count);
    case METHOD_WRAP:
        return convert_fields(conversion, from, to, count);
    default:
        return convert_values(conversion, from, to, count);
    }
}
