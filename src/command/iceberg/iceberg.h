/* Statements that change Iceberg tables. Those with a LakeTarget are handed over by the statements
 * of command/lake/lake.h, once they have begun the change and found the table's `definition`. */
#pragma once

#include "command/lake/target.h"
#include "table/iceberg/table.h"

/* Whether the statement asks for an Iceberg table, or the catalog holds no others. */
bool command_iceberg_is_wanted(const LakeTarget *lake, const CreateTableStatement *statement);
MUST_USE bool command_iceberg_create_table(LakeTarget *lake, Error *error);
/* Every action but a rename of the table. */
MUST_USE bool command_iceberg_alter_table(LakeTarget *lake, Error *error);
/* Also for DROP DATABASE ... CASCADE. */
MUST_USE bool command_iceberg_drop_table(const LakeTarget *lake, const MetaTable *definition,
                                         Error *error);
MUST_USE bool command_iceberg_truncate(LakeTarget *lake, Error *error);
MUST_USE bool command_iceberg_insert(LakeTarget *lake, const InsertStatement *statement,
                                     Error *error);

/* For SHOW CREATE TABLE: " PARTITIONED BY SPEC (...) STORED BY ICEBERG", and TBLPROPERTIES. */
const char *command_iceberg_shown_format(Arena *arena, const IcebergTable *table);
Properties command_iceberg_shown_properties(Arena *arena, const IcebergTable *table);

/* For the dispatcher: UPDATE, DELETE and MERGE, whichever kind of table they change. */
MUST_USE bool command_change_rows(Command *command, Error *error);
MUST_USE bool command_describe_change(Command *command, Error *error);
MUST_USE bool command_optimize(Command *command, Error *error);
