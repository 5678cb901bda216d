#include "table/hive/statistics.h"

#include "base/map.h"
#include "table/hive/partition.h"

#include <inttypes.h>
#include <string.h>

#define SPARK_PREFIX "spark.sql.statistics."

enum {
    /* Of more partitions than this, an even sample stands for all. */
    SAMPLED_PARTITIONS = 32
};

static int64_t stated_count(const Properties *parameters, const char *key) {
    const char *text = properties_get(parameters, key);
    int64_t count = 0;
    return text && slice_to_integer(slice_of(text), &count) && count >= 0 ? count : -1;
}

/* Hive writes zeros when it creates a table, and other writers leave them there. */
static int64_t stated_amount(const Properties *parameters, const char *spark_key,
                             const char *hive_key) {
    int64_t amount = spark_key ? stated_count(parameters, spark_key) : -1;
    if (amount <= 0) {
        amount = stated_count(parameters, hive_key);
    }
    return amount > 0 ? amount : -1;
}

static int64_t stated_rows(const Properties *parameters) {
    return stated_amount(parameters, SPARK_PREFIX "numRows", "numRows");
}

static int64_t stated_bytes(const Properties *parameters) {
    return stated_amount(parameters, SPARK_PREFIX "totalSize", "totalSize");
}

static int64_t stated_files(const Properties *parameters) {
    return stated_amount(parameters, NULL, "numFiles");
}

HiveFigures hive_stated_figures(const Properties *parameters) {
    return (HiveFigures){.row_count = stated_count(parameters, "numRows"),
                         .file_count = stated_count(parameters, "numFiles"),
                         .byte_count = stated_count(parameters, "totalSize")};
}

static void state_count(Arena *arena, Properties *parameters, const char *key, int64_t count) {
    if (count >= 0) {
        properties_set(arena, parameters, key, arena_printf(arena, "%" PRId64, count));
    }
}

void hive_state_figures(Arena *arena, Properties *parameters, HiveFigures figures) {
    state_count(arena, parameters, "numRows", figures.row_count);
    state_count(arena, parameters, "numFiles", figures.file_count);
    state_count(arena, parameters, "totalSize", figures.byte_count);
    if (figures.row_count >= 0) {
        properties_set(arena, parameters, "COLUMN_STATS_ACCURATE", "{\"BASIC_STATS\":\"true\"}");
    }
}

bool hive_forget_statistics(Properties *parameters) {
    bool relied_on = false;
    size_t kept = 0;
    for (size_t i = 0; i < parameters->count; i++) {
        const char *key = parameters->items[i].key;
        bool trusted = text_starts_with(key, SPARK_PREFIX) || strcmp(key, "numRows") == 0 ||
                       strcmp(key, "COLUMN_STATS_ACCURATE") == 0;
        relied_on = relied_on || trusted;
        if (!trusted && strcmp(key, "rawDataSize") != 0 && strcmp(key, "totalSize") != 0 &&
            strcmp(key, "numFiles") != 0) {
            parameters->items[kept++] = parameters->items[i];
        }
    }
    parameters->count = kept;
    return relied_on;
}

/* A metastore keeps a bound in the widest kind, and it may predate a change of type. */
static Value bound_as(Arena *arena, Value bound, Type type) {
    Value converted = {0};
    if (bound.kind == VALUE_NULL) {
        return converted;
    }
    Buffer *text = buffer_create(arena);
    value_append_text(text, bound, NULL);
    return value_parse(buffer_slice(text), type, &converted) ? converted : (Value){0};
}

static void widen(ColumnStatistics *column, Value least, Value greatest) {
    if (least.kind == VALUE_NULL || greatest.kind == VALUE_NULL) {
        return;
    }
    if (column->least.kind == VALUE_NULL || value_compare(least, column->least) < 0) {
        column->least = least;
    }
    if (column->greatest.kind == VALUE_NULL || value_compare(greatest, column->greatest) > 0) {
        column->greatest = greatest;
    }
}

/* False if Spark has not analysed the column. */
static bool read_spark_column(Arena *arena, const Properties *parameters, const Field *field,
                              ColumnStatistics *column) {
    const char *prefix = arena_printf(arena, SPARK_PREFIX "colStats.%s.", field->name);
    Properties own = {0};
    size_t length = strlen(prefix);
    for (size_t i = 0; i < parameters->count; i++) {
        const Property *parameter = &parameters->items[i];
        if (strlen(parameter->key) > length &&
            slice_is_word((Slice){parameter->key, length}, prefix)) {
            properties_set(arena, &own, parameter->key + length, parameter->value);
        }
    }
    column->distinct_count = stated_count(&own, "distinctCount");
    column->null_count = stated_count(&own, "nullCount");
    widen(column, bound_as(arena, value_text(properties_get(&own, "min")), field->type),
          bound_as(arena, value_text(properties_get(&own, "max")), field->type));
    return own.count > 0;
}

/* Counts of NULLs and bounds hold only if each of the table's `part_count` parts gave its own. */
static void merge_hive_column(Arena *arena, const MetaStatistics *fetched, size_t part_count,
                              const Field *field, ColumnStatistics *column) {
    ColumnStatistics merged = {.distinct_count = -1};
    size_t known = 0;
    for (size_t i = 0; i < fetched->count; i++) {
        const MetaColumnStatistics *part = &fetched->items[i];
        if (!name_equals(part->column, field->name)) {
            continue;
        }
        merged.distinct_count = MAXIMUM(merged.distinct_count, part->distinct_count);
        if (part->null_count >= 0 &&
            !__builtin_add_overflow(merged.null_count, part->null_count, &merged.null_count)) {
            known++;
        }
        widen(&merged, bound_as(arena, part->least, field->type),
              bound_as(arena, part->greatest, field->type));
    }
    column->distinct_count = merged.distinct_count;
    if (known == part_count) {
        *column = merged;
    }
}

/* `partitions` is NULL, or names a sample of the table's `part_count`. */
static bool read_columns(const HiveTable *hive, Arena *arena, const bool *needed,
                         const TextList *partitions, size_t part_count, ColumnStatistics *columns,
                         Error *error) {
    const Table *table = &hive->table;
    TextList names = {0};
    VECTOR(size_t) asked = {0};
    for (size_t i = 0; i < hive->data_column_count; i++) {
        const Field *field = &table->columns.items[i];
        if ((!needed || needed[i]) && value_kind_of(field->type) != VALUE_NULL &&
            !read_spark_column(arena, &table->definition->parameters, field, &columns[i])) {
            vector_push(arena, &names, field->name);
            vector_push(arena, &asked, i);
        }
    }
    if (names.count == 0 || hive->provider) {
        return true;
    }
    MetaCall call = hive_call(hive, arena);
    MetaStatistics fetched = {0};
    if (!metastore_get_statistics(&call, table->definition, partitions, &names, &fetched, error)) {
        return false;
    }
    for (size_t i = 0; i < asked.count; i++) {
        size_t index = asked.items[i];
        merge_hive_column(arena, &fetched, part_count, &table->columns.items[index],
                          &columns[index]);
    }
    return true;
}

static void describe_key(Arena *arena, const Partitions *partitions, size_t key,
                         ColumnStatistics *column) {
    Map distinct = {0};
    column->null_count = 0;
    for (size_t i = 0; i < partitions->count; i++) {
        const HivePartition *handle = partitions->items[i].handle;
        Value value = partitions->items[i].values[key];
        if (value.kind == VALUE_NULL) {
            column->null_count = -1;
        } else {
            map_put(arena, &distinct, slice_of(handle->texts.items[key]), column);
            widen(column, value, value);
        }
    }
    column->distinct_count = (int64_t)distinct.count;
}

typedef struct Sample {
    Partitions partitions;
    TextList names;
    const MetaPartition *definitions[SAMPLED_PARTITIONS];
    size_t population;
} Sample;

/* Partitions that do not say are taken to be like those that do. */
static int64_t extrapolate(const Sample *sample, int64_t (*stated)(const Properties *)) {
    double sum = 0;
    double known = 0;
    for (size_t i = 0; i < sample->partitions.count; i++) {
        int64_t amount = sample->definitions[i] ? stated(&sample->definitions[i]->parameters) : -1;
        if (amount >= 0) {
            sum += (double)amount;
            known++;
        }
    }
    double total = known > 0 ? sum * (double)sample->population / known : -1;
    return total < (double)INT64_MAX ? (int64_t)total : INT64_MAX;
}

static bool read_partitioned(const HiveTable *hive, Arena *arena, const bool *needed,
                             TableStatistics *statistics, Error *error) {
    Partitions all = {0};
    if (!hive_list_partitions(&hive->table, arena, &(TableRequest){0}, &all, error)) {
        return false;
    }
    for (size_t key = 0; key < hive->keys.count; key++) {
        describe_key(arena, &all, key, &statistics->columns[hive->data_column_count + key]);
    }
    Sample sample = {.population = all.count};
    size_t size = MINIMUM(all.count, SAMPLED_PARTITIONS);
    for (size_t i = 0; i < size; i++) {
        Partition partition = all.items[i * all.count / size];
        const HivePartition *handle = partition.handle;
        vector_push(arena, &sample.partitions, partition);
        vector_push(arena, &sample.names, handle->name);
    }
    if (size == 0) {
        return true;
    }
    if (!hive_fetch_partitions(hive, arena, sample.partitions.items, size, sample.definitions,
                               error)) {
        return false;
    }
    if (statistics->row_count < 0) {
        statistics->row_count = extrapolate(&sample, stated_rows);
    }
    statistics->byte_count = extrapolate(&sample, stated_bytes);
    statistics->file_count = extrapolate(&sample, stated_files);
    return read_columns(hive, arena, needed, &sample.names, all.count, statistics->columns, error);
}

bool hive_get_statistics(const Table *table, Arena *arena, const bool *needed,
                         TableStatistics *statistics, Error *error) {
    const HiveTable *hive = hive_table_of(table);
    const Properties *parameters = &table->definition->parameters;
    statistics->row_count = stated_rows(parameters);
    if (hive->keys.count > 0) {
        return read_partitioned(hive, arena, needed, statistics, error);
    }
    statistics->byte_count = stated_bytes(parameters);
    statistics->file_count = stated_files(parameters);
    return read_columns(hive, arena, needed, NULL, 1, statistics->columns, error);
}
