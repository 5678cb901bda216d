/* Plans how a file's type becomes its column's, and says what that means for pruning. */
#include "base/calendar.h"
#include "db/files.h"
#include "format/conversion.h"
#include "format/variant.h"

static bool is_exact(Type type) {
    return type_is_integer(type) || type.kind == TYPE_DECIMAL;
}

static bool is_instant_or_datetime(Type type) {
    return type.kind == TYPE_DATETIME || type.kind == TYPE_TIMESTAMP;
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
    if (to.kind == TYPE_UUID && type_is_binary(from)) {
        plan->method = METHOD_UUID;
        return true;
    }
    if (to.kind == TYPE_TIME && from.kind == TYPE_BIGINT && !from.is_unsigned) {
        plan->method = METHOD_RELABEL; /* ORC has no such type, and Avro only annotates it. */
        return true;
    }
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
    return fits && (!plan->finder.ids || plan->finder.mapping);
}

static bool plan_default(Arena *arena, Conversion *plan, const Field *field) {
    Fields only = {.items = (Field *)field, .count = 1};
    duckdb_data_chunk batch = batch_create(arena, field, 1);
    duckdb_vector vector = duckdb_data_chunk_get_vector(batch, 0);
    Builder *builder = builders_create(arena, &only, &(size_t){0}, 1);
    builders_begin(builder, &vector, 1);
    if (!nested_value_write(plan->default_value, builder, 0, &(Error){0})) {
        return false;
    }
    duckdb_data_chunk_set_size(batch, 1);
    plan->constant = db_arena_first_value(arena, vector);
    return true;
}

/* `plan` has its zone. `mapped` is the name by which a mapping knows `from`. */
static bool plan_field(Arena *arena, Conversion *plan, const Field *from, const Field *to,
                       FieldFinder finder, const char *mapped) {
    plan->to = to->type;
    if (!from) {
        plan->method = METHOD_CONSTANT;
        plan->default_value = type_is_supported(to->type) ? field_default(finder, to) : NULL;
        return !plan->default_value || plan_default(arena, plan, to);
    }
    plan->from = from->type;
    plan->finder = field_finder_within(finder, mapped ? mapped : from->name);
    bool wraps = from->id == LONE_FIELD_ID && to->type.kind == TYPE_STRUCT;
    return wraps ? plan_wrap(arena, plan, from) : plan_into(arena, plan);
}

static bool plan_fields(Arena *arena, Conversion *plan) {
    const Fields *from = &plan->from.fields;
    const Fields *to = &plan->to.fields;
    bool is_struct = plan->to.kind == TYPE_STRUCT;
    bool same = from->count == to->count;
    plan->children = arena_array(arena, Conversion, to->count);
    for (size_t i = 0; i < to->count; i++) {
        const Field *source =
            is_struct ? field_find(plan->finder, from, &to->items[i]) : &from->items[i];
        const char *in_map = i == 0 ? "key" : "value";
        const char *mapped = plan->to.kind == TYPE_MAP ? in_map : "element";
        Conversion *child = &plan->children[i];
        *child = (Conversion){
            .zone = plan->zone,
            .source = source ? (size_t)(source - from->items) : 0,
        };
        if (!plan_field(arena, child, source, &to->items[i], plan->finder,
                        is_struct ? NULL : mapped)) {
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

/* Avro's maps have only text keys, so Iceberg stores others as arrays of pairs. */
static bool plan_pairs(Arena *arena, Conversion *plan) {
    Type pair = plan->from.fields.items[0].type;
    if (pair.kind != TYPE_STRUCT || pair.fields.count != 2) {
        return false;
    }
    plan->from = (Type){.kind = TYPE_MAP, .fields = pair.fields};
    bool fits = plan_fields(arena, plan);
    plan->method = METHOD_LIST;
    return fits;
}

static bool plan_into(Arena *arena, Conversion *plan) {
    if (plan->from.kind == TYPE_NULL || plan->to.kind == TYPE_NULL) {
        plan->method = METHOD_CONSTANT;
        return true;
    }
    if (plan->from.kind == TYPE_STRUCT && plan->to.kind == TYPE_VARIANT) {
        plan->method = METHOD_VARIANT;
        return variant_is_stored_as(plan->from);
    }
    if (plan->finder.ids && plan->from.kind == TYPE_ARRAY && plan->to.kind == TYPE_MAP) {
        return plan_pairs(arena, plan);
    }
    if (type_is_nested(plan->from) || type_is_nested(plan->to)) {
        return plan->from.kind == plan->to.kind && plan_fields(arena, plan);
    }
    return plan_scalar(plan);
}

const Conversion *conversion_plan(Arena *arena, const Field *from, const Field *to,
                                  FieldFinder finder, const TimeZone *zone) {
    Conversion *plan = arena_new(arena, Conversion);
    plan->zone = zone;
    bool is_readable = !from || type_is_supported(from->type);
    return is_readable && plan_field(arena, plan, from, to, finder, NULL) ? plan : NULL;
}

Bounds conversion_constant_bounds(const Conversion *conversion) {
    const NestedValue *value = conversion->default_value;
    if (value && value->is_nested) {
        return (Bounds){.no_nulls = true};
    }
    return bounds_of_value(value ? value->scalar : (Value){0});
}

bool conversion_reads_variants(const Conversion *conversion) {
    bool reads = conversion->method == METHOD_VARIANT;
    for (size_t i = 0; conversion->children && i < conversion->to.fields.count; i++) {
        reads = reads || conversion_reads_variants(&conversion->children[i]);
    }
    return reads;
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
