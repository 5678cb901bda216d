/* Which Hive tables Tarn writes, and what their new files look like. */
#pragma once

#include "format/writer.h"
#include "table/hive/table.h"

/* Refuses by name a table whose files or definition Tarn must not change. */
MUST_USE bool hive_check_changeable(const HiveTable *hive, Error *error);

/* The same, and also a table whose format or types Tarn cannot write. */
MUST_USE bool hive_file_shape(const HiveTable *hive, Arena *arena, FileShape *shape, Error *error);
