/* The files that a table's snapshots keep alive: for expiring snapshots, and for a purge. */
#pragma once

#include "table/iceberg/write/target.h"

/* Appends the update that removes the snapshots that ceased to be current before `cutoff_ms`,
 * unless a branch or tag names them. `garbage` receives the files that only they keep alive, to be
 * deleted once that is committed. */
MUST_USE bool iceberg_propose_expiry(IcebergTarget *target, int64_t cutoff_ms, json_t *updates,
                                     TextList *garbage, Error *error);

/* Every file of the table, metadata included. One that cannot be read hides those that it names. */
TextList iceberg_list_all_files(IcebergTarget *target);
/* Removes the table's data and metadata folders, and its location, as far as they hold no file. */
void iceberg_remove_empty_folders(IcebergTarget *target);
