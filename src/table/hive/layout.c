#include "table/hive/layout.h"

#include "format/avro/avro.h"
#include "format/json/json.h"
#include "format/orc/orc.h"
#include "format/orc/writer.h"
#include "format/text/text.h"
#include "format/text/writer.h"
#include "metastore/hive_type.h"
#include "table/hive/spark.h"

#include <string.h>

#define HIVE_IO "org.apache.hadoop.hive.ql.io."
#define HIVE_SERDE "org.apache.hadoop.hive.serde2."
#define LINE_FILES                                                                                 \
    .input_format = "org.apache.hadoop.mapred.TextInputFormat",                                    \
    .output_format = HIVE_IO "HiveIgnoreKeyTextOutputFormat", .match = MATCH_BY_POSITION

static const HiveFormat formats[] = {
    {
        .name = "PARQUET",
        .is_default_serde = true,
        .serde = HIVE_IO "parquet.serde.ParquetHiveSerDe",
        .input_format = HIVE_IO "parquet.MapredParquetInputFormat",
        .output_format = HIVE_IO "parquet.MapredParquetOutputFormat",
        .provider = "parquet",
        .format = &parquet_format,
        .writer = &parquet_writer,
        .compression_key = "parquet.compression",
        .match = MATCH_BY_NAME,
    },
    {
        .name = "ORC",
        .is_default_serde = true,
        .serde = HIVE_IO "orc.OrcSerde",
        .input_format = HIVE_IO "orc.OrcInputFormat",
        .output_format = HIVE_IO "orc.OrcOutputFormat",
        .provider = "orc",
        .format = &orc_format,
        .writer = &orc_writer,
        .compression_key = "orc.compress",
        .match = MATCH_BY_NAME_UNLESS_UNNAMED,
    },
    {
        .name = "AVRO",
        .is_default_serde = true,
        .serde = HIVE_SERDE "avro.AvroSerDe",
        .input_format = HIVE_IO "avro.AvroContainerInputFormat",
        .output_format = HIVE_IO "avro.AvroContainerOutputFormat",
        .provider = "avro",
        .format = &avro_format,
        .match = MATCH_BY_NAME,
    },
    {
        .name = "TEXTFILE",
        .is_default_serde = true,
        .serde = HIVE_SERDE "lazy.LazySimpleSerDe",
        .format = &lazy_simple_format,
        .writer = &lazy_simple_writer,
        LINE_FILES,
    },
    {
        .name = "TEXTFILE",
        .serde = HIVE_SERDE "MultiDelimitSerDe",
        .format = &multi_delimit_format,
        .writer = &multi_delimit_writer,
        LINE_FILES,
    },
    {
        .name = "TEXTFILE",
        .serde = HIVE_SERDE "OpenCSVSerde",
        .format = &open_csv_format,
        .writer = &open_csv_writer,
        LINE_FILES,
    },
    {
        .name = "JSONFILE",
        .is_default_serde = true,
        .serde = HIVE_SERDE "JsonSerDe",
        .format = &json_format,
        LINE_FILES,
    },
};

/* Spark's data sources that no SerDe reads. */
static const HiveFormat spark_formats[] = {
    {.name = "CSV", .provider = "csv", .format = &spark_csv_format, .match = MATCH_BY_POSITION},
    {.name = "JSON", .provider = "json", .format = &spark_json_format, .match = MATCH_BY_POSITION},
};

/* Older names of the same classes. */
static const Property aliases[] = {
    {"parquet.hive.serde.ParquetHiveSerDe", HIVE_IO "parquet.serde.ParquetHiveSerDe"},
    {"parquet.hive.DeprecatedParquetInputFormat", HIVE_IO "parquet.MapredParquetInputFormat"},
    {"org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe", HIVE_SERDE "MultiDelimitSerDe"},
    {"org.apache.hive.hcatalog.data.JsonSerDe", HIVE_SERDE "JsonSerDe"},
    {"org.apache.spark.sql.parquet", "parquet"},
    {"org.apache.spark.sql.hive.orc", "orc"},
};

/* A part of an input format's class name, and what users call that format. */
static const Property common_names[] = {
    {"RCFile", "RCFile"},
    {"SequenceFile", "SequenceFile"},
    {"Lzo", "LZO"},
};

static const char *current_name(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(aliases); i++) {
        if (strcmp(name, aliases[i].key) == 0) {
            return aliases[i].value;
        }
    }
    return name ? name : "(none)";
}

const HiveFormat *hive_format_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].is_default_serde && name_equals(formats[i].name, name)) {
            return &formats[i];
        }
    }
    return NULL;
}

static void refuse_input_format(const char *input_format, const char *subject, Error *error) {
    const char *name = "an unknown format";
    for (size_t i = 0; i < COUNT_OF(common_names); i++) {
        if (strstr(input_format, common_names[i].key)) {
            name = common_names[i].value;
        }
    }
    error_set(error, ERROR_NOT_SUPPORTED,
              "%s is stored as %s, which Tarn does not support (input format %s); copy it to "
              "Parquet or ORC",
              subject, name, input_format);
}

const HiveFormat *hive_format_of_storage(const MetaStorage *storage, const char *subject,
                                         Error *error) {
    const char *input_format = current_name(storage->input_format);
    const char *serde = current_name(storage->serde);
    bool input_is_known = false;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(formats[i].input_format, input_format) == 0) {
            input_is_known = true;
            if (strcmp(formats[i].serde, serde) == 0) {
                return &formats[i];
            }
        }
    }
    if (input_is_known) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "%s uses the SerDe %s, which Tarn does not support with the input format %s",
                  subject, serde, input_format);
    } else {
        refuse_input_format(input_format, subject, error);
    }
    return NULL;
}

const HiveFormat *hive_format_of(const HiveTable *hive, const MetaStorage *storage,
                                 const char *subject, Error *error) {
    if (!hive->provider) {
        return hive_format_of_storage(storage, subject, error);
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].provider && strcmp(formats[i].provider, current_name(hive->provider)) == 0) {
            return &formats[i];
        }
    }
    for (size_t i = 0; i < COUNT_OF(spark_formats); i++) {
        if (strcmp(spark_formats[i].provider, hive->provider) == 0) {
            return &spark_formats[i];
        }
    }
    error_set(error, ERROR_NOT_SUPPORTED,
              "%s is a Spark data-source table USING %s, which Tarn does not support", subject,
              hive->provider);
    return NULL;
}

static void overlay(Arena *arena, Properties *options, const Properties *more) {
    for (size_t i = 0; i < more->count; i++) {
        properties_set(arena, options, more->items[i].key, more->items[i].value);
    }
}

/* A partition's SerDe parameters override the table's, and the table's parameters both. */
static Properties options_of(Arena *arena, const MetaTable *definition,
                             const MetaStorage *storage) {
    Properties options = {0};
    overlay(arena, &options, &definition->storage.serde_parameters);
    overlay(arena, &options, &storage->serde_parameters);
    overlay(arena, &options, &definition->parameters);
    return options;
}

bool hive_apply_avro_schema(Arena *arena, StorageAccess *access, const MetaTable *definition,
                            Fields *columns, Error *error) {
    if (strcmp(current_name(definition->storage.serde), hive_format_named("AVRO")->serde) != 0) {
        return true;
    }
    Properties options = options_of(arena, definition, &definition->storage);
    return avro_declared_columns(arena, access, &options, columns, error);
}

static MatchBy match_of(const HiveFormat *format, const Properties *options) {
    bool by_position =
        (format->format == &parquet_format && hive_flag(options, "parquet.column.index.access")) ||
        (format->format == &orc_format && hive_flag(options, "orc.force.positional.evolution"));
    return by_position ? MATCH_BY_POSITION : format->match;
}

bool hive_describe_files(const HiveTable *hive, Arena *arena, const MetaStorage *storage,
                         const char *subject, DataFile *file, Error *error) {
    const HiveFormat *format = hive_format_of(hive, storage, subject, error);
    if (!format) {
        return false;
    }
    const MetaTable *definition = hive->table.definition;
    FileLayout *layout = arena_new(arena, FileLayout);
    layout->format = format->format;
    layout->zone = hive->table.context.store->time_zone;
    /* Avro files are read by the table's schema, whichever the partition was written with. */
    layout->options = options_of(arena, definition,
                                 format->format == &avro_format ? &definition->storage : storage);
    if (!format->serde && !spark_text_options(hive, arena, &layout->options, error)) {
        return false;
    }
    if (format->serde && format->match == MATCH_BY_POSITION && storage->columns.count > 0) {
        layout->columns = hive_columns_to_fields(arena, &storage->columns);
    } else {
        layout->columns.items = hive->table.columns.items;
        layout->columns.count = hive->data_column_count;
    }
    *file = (DataFile){.layout = layout, .match = match_of(format, &layout->options)};
    return true;
}

static bool same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool hive_storage_reads_alike(const MetaStorage *a, const MetaStorage *b) {
    bool alike = same_text(a->serde, b->serde) && same_text(a->input_format, b->input_format) &&
                 a->columns.count == b->columns.count &&
                 a->serde_parameters.count == b->serde_parameters.count;
    for (size_t i = 0; alike && i < a->columns.count; i++) {
        alike = same_text(a->columns.items[i].name, b->columns.items[i].name) &&
                same_text(a->columns.items[i].type, b->columns.items[i].type);
    }
    for (size_t i = 0; alike && i < a->serde_parameters.count; i++) {
        const Property *parameter = &a->serde_parameters.items[i];
        alike = same_text(parameter->value, properties_get(&b->serde_parameters, parameter->key));
    }
    return alike;
}
