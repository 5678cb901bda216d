/* An INSERT into a Hive table in steps, so that several can be staged before any commits.
 * Private to command/. */
#pragma once

#include "command/lake/write.h"

typedef struct LakeInsert {
    LakeTarget target;
    LakeRows rows;
    LakeWrite write;
    bool is_static; /* the statement gives every key a value */
    TextList partition;
    bool is_needless; /* IF NOT EXISTS, and it does */
} LakeInsert;

/* After lake_begin_change on `insert->target`. It changes nothing. */
MUST_USE bool lake_insert_bind(LakeInsert *insert, const MetaTable *definition, Binder *binder,
                               const InsertStatement *statement, Error *error);
/* lake_write_end must follow. */
MUST_USE bool lake_insert_stage(LakeInsert *insert, Error *error);
