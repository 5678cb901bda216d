/* Widens numbers, fits text to its length, moves times between zones and reshapes nested values. */
#include "format/convert.h"

#include "base/calendar.h"
#include "db/bridge/vector.h"

#include <string.h>

typedef enum Method {
    METHOD_NONE,
    METHOD_NULLS, /* also for a field that the file lacks */
    METHOD_CAST,  /* by DuckDB */
    METHOD_STRING,
    METHOD_TIME,
    METHOD_LIST, /* and maps, which are lists of structs */
    METHOD_STRUCT,
    METHOD_WRAP, /* into a struct, from its lone field */
} Method;

struct Conversion {
    Method method;
    Type from;
    Type to;
    const TimeZone *zone;
    size_t source; /* in a struct, which of the file's fields this one reads */
    Conversion *children;
};

static bool is_exact(Type type) {
    return type_is_integer(type) || type.kind == TYPE_DECIMAL;
}

static bool is_instant_or_datetime(Type type) {
    return type.kind == TYPE_DATETIME || type.kind == TYPE_TIMESTAMP;
}

static bool has_length(Type type) {
    return type.kind == TYPE_CHAR || type.kind == TYPE_VARCHAR;
}

static bool number_fits(Type from, Type to) {
    if (type_is_integer(to)) {
        /* Older Parquet writers store tinyint and smallint as plain 32-bit integers. */
        return type_is_integer(from) && (from.kind != TYPE_BIGINT || to.kind == TYPE_BIGINT);
    }
    if (to.kind == TYPE_DECIMAL) {
        return is_exact(from);
    }
    return type_is_floating(to) && (is_exact(from) || from.kind == TYPE_FLOAT);
}

static bool is_same_form(Type from, Type to) {
    if (type_is_text(from) && type_is_text(to)) {
        /* CHAR is stored padded, and shown without. */
        return from.kind != TYPE_CHAR && to.kind != TYPE_CHAR &&
               (to.kind != TYPE_VARCHAR || (from.kind == TYPE_VARCHAR && from.length <= to.length));
    }
    if (type_is_binary(from) && type_is_binary(to)) {
        return true;
    }
    return from.kind == to.kind && from.is_unsigned == to.is_unsigned &&
           (to.kind != TYPE_DECIMAL || (from.precision == to.precision && from.scale == to.scale));
}

static bool plan_scalar(Conversion *plan) {
    Type from = plan->from;
    Type to = plan->to;
    bool from_string = type_is_text(from) || type_is_binary(from);
    if (is_same_form(from, to)) {
        plan->method = METHOD_NONE;
        return to.kind != TYPE_UNSUPPORTED;
    }
    if (type_is_text(to) || type_is_binary(to)) {
        plan->method = METHOD_STRING;
        return from_string || (type_is_text(to) && (is_exact(from) || from.kind == TYPE_DATE));
    }
    if (is_instant_or_datetime(to)) {
        bool moves = from.kind == TYPE_DATE || !time_zone_is_utc(plan->zone);
        plan->method = moves ? METHOD_TIME : METHOD_CAST;
        return is_instant_or_datetime(from) || from.kind == TYPE_DATE;
    }
    plan->method = METHOD_CAST;
    return number_fits(from, to);
}

static bool plan_into(Arena *arena, Conversion *plan);

static bool plan_fields(Arena *arena, Conversion *plan);

static bool plan_wrap(Arena *arena, Conversion *plan, const Field *lone) {
    plan->from = (Type){.kind = TYPE_STRUCT};
    vector_push(arena, &plan->from.fields, (Field){.name = lone->name, .type = lone->type});
    bool fits = plan_fields(arena, plan);
    plan->method = METHOD_WRAP;
    return fits;
}

static bool plan_fields(Arena *arena, Conversion *plan) {
    const Fields *from = &plan->from.fields;
    const Fields *to = &plan->to.fields;
    bool is_struct = plan->to.kind == TYPE_STRUCT;
    bool same = from->count == to->count;
    plan->children = arena_array(arena, Conversion, to->count);
    for (size_t i = 0; i < to->count; i++) {
        const Field *source = is_struct ? fields_find(from, to->items[i].name) : &from->items[i];
        Conversion *child = &plan->children[i];
        *child = (Conversion){
            .from = source ? source->type : type_of(TYPE_NULL),
            .to = to->items[i].type,
            .zone = plan->zone,
            .source = source ? (size_t)(source - from->items) : 0,
        };
        bool wraps = source && source->id == LONE_FIELD_ID && child->to.kind == TYPE_STRUCT;
        if (!(wraps ? plan_wrap(arena, child, source) : plan_into(arena, child))) {
            return false;
        }
        same = same && source && child->method == METHOD_NONE && child->source == i &&
               (!is_struct || strcmp(source->name, to->items[i].name) == 0);
    }
    if (!same) {
        plan->method = is_struct ? METHOD_STRUCT : METHOD_LIST;
    }
    return true;
}

static bool plan_into(Arena *arena, Conversion *plan) {
    if (plan->from.kind == TYPE_NULL) {
        plan->method = METHOD_NULLS;
        return true;
    }
    if (type_is_nested(plan->from) || type_is_nested(plan->to)) {
        return plan->from.kind == plan->to.kind && plan_fields(arena, plan);
    }
    return plan_scalar(plan);
}

const Conversion *conversion_plan(Arena *arena, Type from, Type to, const TimeZone *zone) {
    Conversion *plan = arena_new(arena, Conversion);
    *plan = (Conversion){.from = from, .to = to, .zone = zone};
    return type_is_supported(from) && plan_into(arena, plan) ? plan : NULL;
}

bool conversion_is_needless(const Conversion *conversion) {
    return conversion->method == METHOD_NONE;
}

bool conversion_keeps_values(const Conversion *conversion) {
    Type from = conversion->from;
    Type to = conversion->to;
    if (conversion->method != METHOD_CAST) {
        return conversion->method == METHOD_NONE;
    }
    return from.kind == TYPE_FLOAT || (is_exact(to) && to.scale >= from.scale);
}

/* No zone is a day away from UTC, so a time in the file is within a day of the column's. */
static const Predicate *leaf_within_a_day(Arena *arena, const Predicate *leaf, size_t column,
                                          ValueKind kind) {
    if (leaf->values.count != 1 || leaf->kind == PREDICATE_NOT_IN) {
        return NULL;
    }
    Value earliest = {.kind = kind};
    Value latest = {.kind = kind};
    int64_t micros = leaf->values.items[0].integer;
    if (__builtin_sub_overflow(micros, MICROS_PER_DAY, &earliest.integer) ||
        __builtin_add_overflow(micros, MICROS_PER_DAY, &latest.integer)) {
        return NULL;
    }
    bool is_below = leaf->kind == PREDICATE_LESS || leaf->kind == PREDICATE_LESS_OR_EQUAL;
    bool is_above = !is_below && leaf->kind != PREDICATE_IN;
    return predicate_and(
        arena, is_below ? NULL : predicate_leaf(arena, PREDICATE_GREATER, column, &earliest, 1),
        is_above ? NULL : predicate_leaf(arena, PREDICATE_LESS, column, &latest, 1));
}

const Predicate *conversion_leaf_for_file(const Conversion *conversion, Arena *arena,
                                          const Predicate *leaf, size_t column) {
    if (conversion_keeps_values(conversion)) {
        return predicate_leaf(arena, leaf->kind, column, leaf->values.items, leaf->values.count);
    }
    if (is_instant_or_datetime(conversion->from) && is_instant_or_datetime(conversion->to)) {
        return leaf_within_a_day(arena, leaf, column, value_kind_of(conversion->from));
    }
    return NULL;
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

static bool convert_fields(const Conversion *plan, duckdb_vector from, duckdb_vector to,
                           size_t count) {
    for (size_t i = 0; i < plan->to.fields.count; i++) {
        const Conversion *child = &plan->children[i];
        duckdb_vector source = plan->method == METHOD_WRAP
                                   ? from
                                   : duckdb_struct_vector_get_child(from, child->source);
        if (!convert_part(child, source, duckdb_struct_vector_get_child(to, i), count)) {
            return false;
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
    if (conversion->method == METHOD_NULLS) {
        db_vector_set_constant(to, NULL, count);
        return true;
    }
    db_vector_flatten(from);
    if (conversion->method == METHOD_NONE || is_already_fit(conversion, from, count)) {
        duckdb_vector_reference_vector(to, from);
        return true;
    }
    switch (conversion->method) {
    case METHOD_CAST:
        return db_vector_cast(from, to, count);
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

const char *conversion_type_name(Arena *arena, Type type) {
    if (!type_is_nested(type)) {
        return type.kind == TYPE_UNSUPPORTED ? type.name : type_name(arena, type);
    }
    static const char *const kinds[] = {
        [TYPE_ARRAY] = "array", [TYPE_MAP] = "map", [TYPE_STRUCT] = "struct"};
    Buffer text = {0};
    buffer_printf(&text, "%s<", kinds[type.kind]);
    for (size_t i = 0; i < type.fields.count; i++) {
        buffer_append_text(&text, i > 0 ? "," : "");
        if (type.kind == TYPE_STRUCT) {
            buffer_printf(&text, "%s:", type.fields.items[i].name);
        }
        buffer_append_text(&text, conversion_type_name(arena, type.fields.items[i].type));
    }
    buffer_append_byte(&text, '>');
    return buffer_finish(&text, arena);
}
