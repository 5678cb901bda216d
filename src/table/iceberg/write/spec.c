#include "table/iceberg/write/spec.h"

#include <inttypes.h>
#include <string.h>

enum {
    FIRST_PARTITION_ID = 1000
};

typedef VECTOR(IcebergPartitionField) PartitionFields;

static const struct {
    const char *written;
    const char *name;
    const char *suffix;
} TRANSFORMS[] = {
    {"identity", "identity", ""},
    {"bucket", "bucket", "_bucket"},
    {"year", "year", "_year"},
    {"years", "year", "_year"},
    {"month", "month", "_month"},
    {"months", "month", "_month"},
    {"day", "day", "_day"},
    {"days", "day", "_day"},
    {"date", "day", "_day"},
    {"hour", "hour", "_hour"},
    {"hours", "hour", "_hour"},
    {"date_hour", "hour", "_hour"},
    {"truncate", "truncate", "_trunc"},
    {"void", "void", "_null"},
};

/* A column, or a field of its structs as "a.b". */
static const IcebergField *find_source(Arena *arena, const IcebergFields *fields,
                                       const char *name) {
    for (size_t i = 0; i < fields->count; i++) {
        if (name_equals(fields->items[i].name, name)) {
            return &fields->items[i];
        }
    }
    const char *dot = strchr(name, '.');
    const IcebergField *parent =
        dot ? find_source(arena, fields, arena_copy(arena, name, (size_t)(dot - name))) : NULL;
    return parent && parent->type.kind == ICEBERG_STRUCT
               ? find_source(arena, &parent->type.fields, dot + 1)
               : NULL;
}

static bool read_field(Arena *arena, const IcebergSchema *schema, const PartitionTransform *given,
                       IcebergPartitionField *field, Error *error) {
    size_t index = 0;
    while (index < COUNT_OF(TRANSFORMS) && strcmp(TRANSFORMS[index].written, given->name) != 0) {
        index++;
    }
    if (index == COUNT_OF(TRANSFORMS)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Tarn does not support the partition transform '%s'; use bucket, truncate, "
                    "year, month, day or hour",
                    given->name);
    }
    const IcebergField *source = find_source(arena, &schema->fields, given->column);
    if (!source) {
        return fail(error, ERROR_UNKNOWN_COLUMN, "Unknown column '%s' in the partition spec",
                    given->column);
    }
    const char *name = TRANSFORMS[index].name;
    *field = (IcebergPartitionField){
        .source_id = source->id,
        .name =
            arena_printf(arena, "%s%s", strchr(given->column, '.') ? given->column : source->name,
                         TRANSFORMS[index].suffix),
        .transform = iceberg_transform_parse(
            given->argument ? arena_printf(arena, "%s[%" PRId64 "]", name, given->argument) : name),
    };
    if (field->transform.kind == TRANSFORM_UNKNOWN) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect arguments to the partition transform %s: bucket and truncate take a "
                    "positive number, and the others none",
                    name);
    }
    return iceberg_transform_accepts(field->transform, &source->type) ||
           fail(error, ERROR_BAD_ARGUMENT, "Column '%s' of type %s cannot be partitioned by %s",
                given->column, source->type.name, name);
}

static bool is_same(const IcebergPartitionField *a, const IcebergPartitionField *b) {
    return a->source_id == b->source_id && strcmp(a->transform.name, b->transform.name) == 0;
}

static bool is_of_time(const IcebergPartitionField *field) {
    return field->transform.kind >= TRANSFORM_YEAR && field->transform.kind <= TRANSFORM_HOUR;
}

static bool check_distinct(const PartitionFields *fields, const IcebergPartitionField *field,
                           const char *column, Error *error) {
    for (size_t i = 0; i < fields->count; i++) {
        const IcebergPartitionField *other = &fields->items[i];
        if (is_same(other, field) ||
            (other->source_id == field->source_id && is_of_time(other) && is_of_time(field))) {
            return fail(error, ERROR_BAD_ARGUMENT, "Column '%s' is partitioned by both %s and %s",
                        column, other->transform.name, field->transform.name);
        }
    }
    return true;
}

/* V1 knows a field by its place, so there only the default spec's can be taken up again. */
static const IcebergPartitionField *find_earlier(const IcebergMetadata *metadata,
                                                 const IcebergPartitionField *field) {
    for (size_t i = 0; metadata && i < metadata->specs.count; i++) {
        const IcebergSpec *spec = &metadata->specs.items[i];
        bool usable = metadata->format_version > 1 || spec->id == metadata->spec->id;
        for (size_t j = 0; usable && j < spec->fields.count; j++) {
            if (is_same(&spec->fields.items[j], field)) {
                return &spec->fields.items[j];
            }
        }
    }
    return NULL;
}

static bool has_name(const IcebergPartitionField *fields, size_t count,
                     const IcebergPartitionField *field) {
    for (size_t i = 0; i < count; i++) {
        if (fields[i].id != field->id && name_equals(fields[i].name, field->name)) {
            return true;
        }
    }
    return false;
}

/* Readers join all specs into one struct, and only an identity may have a column's name. */
static void make_name_unique(Arena *arena, const IcebergMetadata *metadata,
                             const IcebergSchema *schema, const PartitionFields *fields,
                             IcebergPartitionField *field) {
    bool taken = has_name(fields->items, fields->count, field) ||
                 (field->transform.kind != TRANSFORM_IDENTITY &&
                  find_source(arena, &schema->fields, field->name));
    for (size_t i = 0; metadata && i < metadata->specs.count; i++) {
        const IcebergSpec *spec = &metadata->specs.items[i];
        taken = taken || has_name(spec->fields.items, spec->fields.count, field);
    }
    if (taken) {
        field->name = arena_printf(arena, "%s_%d", field->name, field->id);
    }
}

static PartitionFields keep_places(Arena *arena, const IcebergSpec *before,
                                   PartitionFields wanted) {
    PartitionFields fields = {0};
    for (size_t i = 0; i < before->fields.count; i++) {
        IcebergPartitionField field = before->fields.items[i];
        bool stays = field.transform.kind == TRANSFORM_VOID;
        for (size_t j = 0; j < wanted.count; j++) {
            stays = stays || wanted.items[j].id == field.id;
        }
        if (!stays) {
            field.transform = iceberg_transform_parse("void");
        }
        vector_push(arena, &fields, field);
    }
    int32_t last_id = fields.count > 0 ? fields.items[fields.count - 1].id : 0;
    for (size_t i = 0; i < wanted.count; i++) {
        if (wanted.items[i].id > last_id) {
            vector_push(arena, &fields, wanted.items[i]);
        }
    }
    return fields;
}

json_t *iceberg_spec_json(Arena *arena, const IcebergMetadata *metadata,
                          const IcebergSchema *schema, const PartitionTransforms *transforms,
                          Error *error) {
    int32_t last_id = metadata ? iceberg_last_partition_id(metadata) : FIRST_PARTITION_ID - 1;
    PartitionFields fields = {0};
    for (size_t i = 0; i < transforms->count; i++) {
        IcebergPartitionField field = {0};
        if (!read_field(arena, schema, &transforms->items[i], &field, error) ||
            !check_distinct(&fields, &field, transforms->items[i].column, error)) {
            return NULL;
        }
        const IcebergPartitionField *earlier = find_earlier(metadata, &field);
        if (earlier) {
            field = *earlier;
        } else {
            field.id = ++last_id;
            make_name_unique(arena, metadata, schema, &fields, &field);
        }
        vector_push(arena, &fields, field);
    }
    if (metadata && metadata->format_version == 1) {
        fields = keep_places(arena, metadata->spec, fields);
    }
    json_t *array = json_own(arena, json_array());
    for (size_t i = 0; i < fields.count; i++) {
        const IcebergPartitionField *field = &fields.items[i];
        json_array_append_new(array, json_pack("{s:s, s:s, s:i, s:i}", "name", field->name,
                                               "transform", field->transform.name, "source-id",
                                               field->source_id, "field-id", field->id));
    }
    return array;
}
