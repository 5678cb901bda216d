/* The parts of CREATE TABLE for a Hive table. Private to command/. */
#pragma once

#include "command/lake/target.h"

/* The definition that the statement's columns and clauses give. It has no location unless the
 * statement does. */
MUST_USE bool lake_define_table(LakeTarget *target, const CreateTableStatement *statement,
                                MetaTable *table, Error *error);
/* Only ROW FORMAT and STORED AS. */
MUST_USE bool lake_define_format(Arena *arena, const LakeOptions *lake, MetaTable *table,
                                 Error *error);
MUST_USE bool lake_create_from_query(LakeTarget *target, Error *error);
