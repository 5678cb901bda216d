/* The storage formats that Hive names by Java classes, and how to read each. */
#pragma once

#include "format/writer.h"
#include "table/hive/table.h"

typedef struct HiveFormat {
    const char *name;      /* as in STORED AS, in upper case */
    bool is_default_serde; /* of that name, so that no ROW FORMAT is needed */
    const char *serde;
    const char *input_format;
    const char *output_format;
    const char *provider; /* Spark's data source for the same files, or NULL */
    const Format *format;
    MatchBy match;
    const WriterFormat *writer; /* NULL if Tarn does not write it */
    const char *compression_key;
} HiveFormat;

/* By its name in STORED AS, in any case. NULL if Tarn reads none such. */
const HiveFormat *hive_format_named(const char *name);
/* `subject` begins the refusal, as in "Table 'c.d.t'". */
const HiveFormat *hive_format_of_storage(const MetaStorage *storage, const char *subject,
                                         Error *error);
/* Of the table's own storage or a partition's, which a data-source table's provider overrides. */
const HiveFormat *hive_format_of(const HiveTable *hive, const MetaStorage *storage,
                                 const char *subject, Error *error);

/* Replaces the data columns of an Avro table that declares its schema, as Hive does. */
MUST_USE bool hive_apply_avro_schema(Arena *arena, StorageAccess *access,
                                     const MetaTable *definition, Fields *columns, Error *error);

/* Sets all but the path and size of the files that `storage` describes. */
MUST_USE bool hive_describe_files(const HiveTable *hive, Arena *arena, const MetaStorage *storage,
                                  const char *subject, DataFile *file, Error *error);
/* Whether hive_describe_files gives the same for both. */
bool hive_storage_reads_alike(const MetaStorage *a, const MetaStorage *b);
