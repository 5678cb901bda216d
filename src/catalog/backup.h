/* Backups of the data folder: local tables, accounts, catalogs, locations and the secrets' key. */
#pragma once

#include "catalog/session.h"

/* Copies one moment's commits into a new or empty local folder, while other statements run. */
MUST_USE bool backup_write(Session *session, Arena *arena, const char *folder, Error *error);

/* Makes a data folder where there is none, or an empty one. Unless it is to replace the original,
 * the copy gives up all that ties it to the original's placeholders and unfinished work. */
MUST_USE bool backup_restore(Arena *arena, const char *backup, const char *data_folder,
                             bool replaces_original, Error *error);
