/* Projects a predicate through each partition spec's transforms, so that its leaves are about
 * partition fields, and checks predicates against summaries, tuples and metrics. */
#include "table/iceberg/prune.h"

struct IcebergPruner {
    const IcebergMetadata *metadata;
    const IcebergSchema *schema;
    const Predicate *predicate;
    /* An imported file's column reads as NULL once the mapping drops it, whatever was counted. */
    bool has_name_mapping;
    const Predicate **projections; /* one for each spec */
};

typedef struct Projecting {
    const IcebergSchema *schema;
    const IcebergSpec *spec;
} Projecting;

/* From a SQL value of the source to a SQL value of the partition field. */
static bool transform_value(Arena *arena, const IcebergPartitionField *field, Value value,
                            Value *result) {
    IcebergType type = iceberg_transform_type(field->transform, &field->source_type);
    Value stored = {0};
    return value.kind == value_kind_of(iceberg_sql_type(arena, &field->source_type)) &&
           (value.kind != VALUE_DECIMAL || value.scale == field->source_type.scale) &&
           iceberg_value_from_sql(arena, &field->source_type, value, &stored) &&
           iceberg_value_to_sql(
               arena, &type, iceberg_transform_apply(field->transform, &field->source_type, stored),
               result);
}

/* Iceberg up to 0.10 rounded times before 1970 upwards, so their files lie one partition late. */
static bool may_be_one_late(const IcebergPartitionField *field, Value value) {
    return field->transform.kind >= TRANSFORM_YEAR && value.integer < 0;
}

/* Truncating the least integers wraps them round, to partitions that look like the greatest. */
static const Predicate *or_wrapped(Arena *arena, const IcebergPartitionField *field, size_t place,
                                   const Predicate *predicate) {
    IcebergKind kind = field->source_type.kind;
    if (field->transform.kind != TRANSFORM_TRUNCATE ||
        (kind != ICEBERG_INT && kind != ICEBERG_LONG)) {
        return predicate;
    }
    Value wrapped[] = {
        iceberg_transform_apply(field->transform, &(IcebergType){.kind = ICEBERG_INT},
                                value_integer(INT32_MIN)),
        iceberg_transform_apply(field->transform, &(IcebergType){.kind = ICEBERG_LONG},
                                value_integer(INT64_MIN)),
    };
    const Predicate *both[] = {predicate, predicate_leaf(arena, PREDICATE_IN, place, wrapped, 2)};
    return predicate_join(arena, PREDICATE_OR, both, 2);
}

static const Predicate *project_in(Arena *arena, const IcebergPartitionField *field, size_t place,
                                   const Predicate *leaf) {
    Values values = {0};
    for (size_t i = 0; i < leaf->values.count; i++) {
        Value value = {0};
        if (!transform_value(arena, field, leaf->values.items[i], &value)) {
            return NULL;
        }
        vector_push(arena, &values, value);
        if (may_be_one_late(field, value)) {
            value.integer++;
            vector_push(arena, &values, value);
        }
    }
    return or_wrapped(arena, field, place,
                      predicate_leaf(arena, PREDICATE_IN, place, values.items, values.count));
}

/* The next value in that direction, for the kinds that have one. */
static Value step(Value value, int direction) {
    if (value.kind == VALUE_DECIMAL) {
        value.unscaled += direction;
    } else if (value.kind != VALUE_TEXT && value.kind != VALUE_BYTES && value.integer > INT64_MIN &&
               value.integer < INT64_MAX && value.integer != INT32_MIN &&
               value.integer != INT32_MAX) {
        value.integer += direction;
    }
    return value;
}

static const Predicate *project_range(Arena *arena, const IcebergPartitionField *field,
                                      size_t place, const Predicate *leaf) {
    bool is_upper = leaf->kind == PREDICATE_LESS || leaf->kind == PREDICATE_LESS_OR_EQUAL;
    Value limit = leaf->values.items[0];
    if (leaf->kind == PREDICATE_LESS || leaf->kind == PREDICATE_GREATER) {
        limit = step(limit, is_upper ? -1 : 1);
    }
    Value value = {0};
    if (!transform_value(arena, field, limit, &value) ||
        (field->transform.kind == TRANSFORM_TRUNCATE && value_compare(value, limit) > 0)) {
        return NULL;
    }
    if (is_upper && may_be_one_late(field, value)) {
        value.integer++;
    }
    PredicateKind kind = is_upper ? PREDICATE_LESS_OR_EQUAL : PREDICATE_GREATER_OR_EQUAL;
    return or_wrapped(arena, field, place, predicate_leaf(arena, kind, place, &value, 1));
}

/* What holds for the partition field of every row for which the leaf holds. */
static const Predicate *project_onto(Arena *arena, const IcebergPartitionField *field, size_t place,
                                     const Predicate *leaf) {
    IcebergTransformKind transform = field->transform.kind;
    if (transform == TRANSFORM_VOID ||
        !iceberg_transform_accepts(field->transform, &field->source_type)) {
        return NULL;
    }
    if (transform == TRANSFORM_IDENTITY || leaf->kind == PREDICATE_IS_NULL ||
        leaf->kind == PREDICATE_IS_NOT_NULL) {
        return predicate_leaf(arena, leaf->kind, place, leaf->values.items, leaf->values.count);
    }
    if (leaf->kind == PREDICATE_IN) {
        return project_in(arena, field, place, leaf);
    }
    return leaf->kind == PREDICATE_NOT_IN || transform == TRANSFORM_BUCKET
               ? NULL
               : project_range(arena, field, place, leaf);
}

static const Predicate *project_leaf(void *context, Arena *arena, const Predicate *leaf) {
    const Projecting *projecting = context;
    const IcebergFields *columns = &projecting->schema->fields;
    const Predicate *all = NULL;
    for (size_t i = 0; leaf->column < columns->count && i < projecting->spec->fields.count; i++) {
        const IcebergPartitionField *field = &projecting->spec->fields.items[i];
        if (field->source_id == columns->items[leaf->column].id) {
            all = predicate_and(arena, all, project_onto(arena, field, i, leaf));
        }
    }
    return all;
}

const IcebergPruner *iceberg_pruner_create(Arena *arena, const IcebergMetadata *metadata,
                                           const IcebergSchema *schema,
                                           const Predicate *predicate) {
    IcebergPruner *pruner = arena_new(arena, IcebergPruner);
    *pruner = (IcebergPruner){
        .metadata = metadata,
        .schema = schema,
        .predicate = predicate,
        .has_name_mapping = properties_get(&metadata->properties, ICEBERG_NAME_MAPPING) != NULL,
        .projections = arena_array(arena, const Predicate *, metadata->specs.count),
    };
    for (size_t i = 0; i < metadata->specs.count; i++) {
        Projecting projecting = {.schema = schema, .spec = &metadata->specs.items[i]};
        pruner->projections[i] = predicate_rewrite(arena, predicate, project_leaf, &projecting);
    }
    return pruner;
}

/* One of the two is set. */
typedef struct PartitionTest {
    const IcebergSpec *spec;
    const IcebergFieldSummary *summaries;
    const Value *values;
} PartitionTest;

static Bounds bounds_of_summary(const IcebergType *type, const IcebergFieldSummary *summary) {
    Bounds bounds = iceberg_bounds_between(type, iceberg_value_decode(type, summary->lower_bound),
                                           iceberg_value_decode(type, summary->upper_bound));
    bounds.no_nulls = !summary->contains_null;
    bounds.no_nans = !summary->may_contain_nan;
    return bounds;
}

static Bounds bounds_of_stored(const IcebergType *type, Value stored) {
    Value value = {0};
    return type->kind != ICEBERG_UUID && iceberg_value_to_sql(NULL, type, stored, &value)
               ? bounds_of_value(value)
               : (Bounds){0};
}

static bool partition_passes(void *context, const Predicate *leaf) {
    const PartitionTest *test = context;
    const IcebergPartitionField *field = &test->spec->fields.items[leaf->column];
    IcebergType type = iceberg_transform_type(field->transform, &field->source_type);
    Bounds bounds = test->summaries ? bounds_of_summary(&type, &test->summaries[leaf->column])
                                    : bounds_of_stored(&type, test->values[leaf->column]);
    return bounds_may_match(&bounds, leaf);
}

static bool passes(const IcebergPruner *pruner, PartitionTest test) {
    return predicate_may_match(pruner->projections[test.spec - pruner->metadata->specs.items],
                               partition_passes, &test);
}

bool iceberg_manifest_may_match(const IcebergPruner *pruner, const IcebergManifestFile *manifest) {
    const IcebergSpec *spec = iceberg_find_spec(pruner->metadata, (int32_t)manifest->spec_id);
    return !spec || manifest->partitions.count != spec->fields.count ||
           passes(pruner, (PartitionTest){.spec = spec, .summaries = manifest->partitions.items});
}

bool iceberg_partition_may_match(const IcebergPruner *pruner, const IcebergSpec *spec,
                                 const Value *partition) {
    return passes(pruner, (PartitionTest){.spec = spec, .values = partition});
}

typedef struct MetricsTest {
    const IcebergPruner *pruner;
    const IcebergEntry *entry;
} MetricsTest;

static bool metrics_pass(void *context, const Predicate *leaf) {
    const MetricsTest *test = context;
    const IcebergFields *columns = &test->pruner->schema->fields;
    if (leaf->column >= columns->count ||
        (leaf->kind == PREDICATE_IS_NULL && test->pruner->has_name_mapping)) {
        return true;
    }
    Bounds bounds = iceberg_entry_bounds(test->entry, &columns->items[leaf->column]);
    return bounds_may_match(&bounds, leaf);
}

bool iceberg_metrics_may_match(const IcebergPruner *pruner, const IcebergEntry *entry) {
    return predicate_may_match(pruner->predicate, metrics_pass, &(MetricsTest){pruner, entry});
}
