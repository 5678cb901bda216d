/* What the statements that change an external catalog have in common. Private to command/lake*. */
#pragma once

#include "catalog/registry.h"
#include "catalog/resolve.h"
#include "command/command.h"
#include "table/hive/table.h"

typedef struct LakeTarget {
    Command *command;
    ObjectName name; /* in full */
    const Catalog *catalog;
    MetaCall call;
    StorageAccess *access;
} LakeTarget;

/* Fails unless the catalog and the session's transaction allow a change. */
MUST_USE bool lake_begin_change(Command *command, TableName name, LakeTarget *target, Error *error);
/* The target as it is now. `action` is a verb, for refusing a placeholder. */
MetaTable *lake_find_target(LakeTarget *target, const char *action, Error *error);
/* As a Hive table; any other kind is refused. */
const HiveTable *lake_open_definition(LakeTarget *target, const MetaTable *definition,
                                      const char *action, Error *error);
/* Both of those. */
const HiveTable *lake_open_target(LakeTarget *target, const char *action, Error *error);
TableContext lake_table_context(const LakeTarget *target);

/* Keeps this server's other writers from the table's files and partitions until lake_unlock. */
MUST_USE bool lake_lock(LakeTarget *target, Error *error);
void lake_unlock(LakeTarget *target);

/* A user's LOCATION, normalised, if the statement may reach it. */
const char *lake_check_location(LakeTarget *target, const char *location, Error *error);
/* The metastore deletes and moves a managed table's files in its own name, so the user's right to
 * write there is checked first. */
MUST_USE bool lake_check_deletable(LakeTarget *target, const MetaTable *table, Error *error);
/* `kind` is "database", "table" or "column". */
MUST_USE bool lake_check_name(const char *kind, const char *name, ErrorCode code, Error *error);

/* What a PARTITION clause says of one key. */
typedef struct KeyChoice {
    bool has_value;
    Value value; /* of the key's type */
} KeyChoice;

/* One for each of the table's keys. */
KeyChoice *lake_read_partition(const Command *command, const HiveTable *hive,
                               const PartitionKeys *clause, Error *error);
/* The texts of a clause that gives every key a value; false if it does not. */
bool lake_partition_texts(const HiveTable *hive, Arena *arena, const KeyChoice *choices,
                          TextList *texts);
/* The partitions that have the clause's values. */
MUST_USE bool lake_match_partitions(const Command *command, const HiveTable *hive,
                                    const PartitionKeys *clause, Partitions *matches, Error *error);
MUST_USE bool lake_check_partitioned(const HiveTable *hive, Error *error);

/* The lake table that a SHOW statement names. */
const Table *lake_shown_table(Command *command, Error *error);
/* A property's value as it may be shown: valid UTF-8, and masked if it looks like a secret. */
const char *lake_shown_value(Arena *arena, const Property *property);
