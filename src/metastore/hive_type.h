/* Hive's spelling of types, such as "map<string,array<decimal(10,2)>>". */
#pragma once

#include "metastore/model.h"

/* Never fails: what Tarn cannot read or parse is TYPE_UNSUPPORTED, with its text as the name. */
Type hive_type_parse(Arena *arena, const char *text);
/* The same, in a dialect where these words, written without parameters, mean other types. */
Type hive_type_parse_with(Arena *arena, const char *text, const Fields *words);
Fields hive_columns_to_fields(Arena *arena, const MetaColumns *columns);

/* The narrowest Hive type that holds every value of `type`. DATETIME and TIMESTAMP are both
 * "timestamp"; tinyint(1) and bit(1) are "boolean". */
const char *hive_type_text(Arena *arena, Type type);
MetaColumns hive_columns_from_fields(Arena *arena, const Fields *fields);

/* Whether every metastore takes this as the name of a database, table or column:
 * up to 128 ASCII letters, digits and underscores. */
bool hive_name_is_valid(const char *name);
/* In ASCII lower case, as a metastore stores names. */
const char *hive_name_fold(Arena *arena, const char *name);
