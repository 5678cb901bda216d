/* What Spark keeps in a table's parameters, in place of the metastore's own fields. */
#pragma once

#include "table/hive/table.h"

#define SPARK_SCHEMA_KEY "spark.sql.sources.schema"

/* For a data-source table, sets `provider`, `location` and `untracked`. */
void spark_recognise(HiveTable *hive, Arena *arena);
/* Replaces the metastore's columns where Spark's schema is the true one. */
MUST_USE bool spark_apply_schema(HiveTable *hive, Arena *arena, Fields *data, Fields *keys,
                                 Error *error);
/* Refuses a data-source table with an option that changes which rows Spark reads. */
MUST_USE bool spark_check_readable(const HiveTable *hive, Error *error);
/* A data source's option, by name without case. NULL if absent. */
const char *spark_option(const HiveTable *hive, const char *name);
/* For a table with Spark's schema: adds to it the columns that `changed` has after the table's.
 * As in Spark, any other change of columns is refused. */
MUST_USE bool spark_extend_schema(const HiveTable *hive, Arena *arena, MetaTable *changed,
                                  Error *error);
/* The schema's JSON, whole or in parts. Leaves `text` NULL if there is none. */
MUST_USE bool spark_schema_text(Arena *arena, const Properties *parameters, const char **text);
/* For the csv and json sources. Refuses by name an option that changes rows and that Tarn lacks. */
MUST_USE bool spark_text_options(const HiveTable *hive, Arena *arena, Properties *options,
                                 Error *error);
