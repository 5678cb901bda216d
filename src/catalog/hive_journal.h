/* The durable intents of Hive writes, and a thread that settles those that were interrupted. Any
 * thread may call these. */
#pragma once

#include "catalog/registry.h"
#include "table/hive/commit.h"

/* Tries once to settle each intent that it finds. Needs the instance's registry. */
HiveWrites *hive_writes_open(Instance *instance, Error *error);
/* Takes NULL. */
void hive_writes_close(HiveWrites *writes);

/* The journal of one write. `catalog` is NULL for a bare folder, and must outlive the arena. */
HiveJournal hive_writes_journal(HiveWrites *writes, Arena *arena, const Catalog *catalog);
/* When the statement is done with the commit: forgets it if it is settled, and else leaves it to
 * the thread. */
void hive_writes_release(HiveWrites *writes, const HiveCommit *commit);
