/* Tells a reader of the commits that this server makes while it lists a table's files. A commit
 * moves files one by one, so a listing alone could show half of it. Any thread may call these. */
#pragma once

#include "base/arena.h"

/* One for the server. */
typedef struct HiveWatches HiveWatches;
HiveWatches *hive_watches_create(void);
/* Takes NULL. */
void hive_watches_destroy(HiveWatches *watches);

typedef struct HiveChange {
    const char *database;
    const char *table;
    const char *id;    /* part of the name of each file that it makes */
    TextList replaced; /* the folders whose old files it removes, normalised */
} HiveChange;

/* The commit counts as under way until the arena ends, which the change must outlive. */
void hive_watches_announce(HiveWatches *watches, Arena *arena, const HiveChange *change);

/* Learns of the table's commits that are under way at any time from now until the arena ends.
 * Tables of one name in different catalogs share their news, which does no harm. */
typedef struct HiveWatch HiveWatch;
HiveWatch *hive_watch(HiveWatches *watches, Arena *arena, const char *database, const char *table);

/* Ask these after listing. The watch may be NULL. */
/* Whether one of those commits made the file, so that the reader must leave it out. */
bool hive_watch_hides(HiveWatch *watch, const char *file_name);
/* Whether one of them removes files from the folder. */
bool hive_watch_saw_replaced(HiveWatch *watch, Arena *arena, const char *folder);
