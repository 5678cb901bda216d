/* Listing a table's folder while the rest of its statement is still being bound. */
#pragma once

#include "table/table.h"

/* For a table of any kind that has just been opened in the arena, and is about to be scanned.
 * `guesses` may be NULL. */
void hive_list_ahead(const Table *table, Arena *arena, StorageGuesses *guesses);
