/* The parts of ALTER TABLE on a Hive table. Private to command/lake*. */
#pragma once

#include "command/lake/target.h"

/* The statement's actions are all ADD PARTITION, or all DROP PARTITION. */
MUST_USE bool lake_alter_partitions(LakeTarget *target, const HiveTable *hive, Error *error);
/* PARTITION (...) SET LOCATION. */
MUST_USE bool lake_move_partition(LakeTarget *target, const HiveTable *hive,
                                  const AlterAction *action, Error *error);

/* Applies one action to `columns`, which are the table's without its keys. */
MUST_USE bool lake_alter_columns(Arena *arena, const HiveTable *hive, const AlterAction *action,
                                 MetaColumns *columns, Error *error);
