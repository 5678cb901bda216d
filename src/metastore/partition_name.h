/* Partition names, "day=1/city=a%2Fb", in Hive's escaping, which is not a URL's. */
#pragma once

#include "metastore/model.h"

/* One value for each key. An empty value becomes META_NULL_PARTITION. */
const char *partition_name_make(Arena *arena, const MetaColumns *keys, const TextList *values);
/* False unless the name has exactly these keys, in order and in any case. */
MUST_USE bool partition_name_parse(Arena *arena, const MetaColumns *keys, const char *name,
                                   TextList *values);
const char *partition_name_unescape(Arena *arena, Slice text);
