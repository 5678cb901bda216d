/* The steps of a commit that touch files. Each can be repeated. Private to table/hive/. */
#pragma once

#include "table/hive/intent.h"

typedef struct FileSteps {
    StorageAccess *access;
    Arena *arena;
    HiveIntent *intent;
} FileSteps;

/* Fills in each destination's `old` and `had_folder`. Fails on another write's marker, and if an
 * overwrite would have no trash for the old files. */
MUST_USE bool hive_survey_folders(const FileSteps *steps, Error *error);
/* Sets `path` to one that shows that another has written since the survey, else to NULL.
 * `all_placed` tells whether every new file is in its folder. */
MUST_USE bool hive_find_intrusion(const FileSteps *steps, const char **path, bool *all_placed,
                                  Error *error);

/* Marks the folders, and then moves the new files in. */
MUST_USE bool hive_place_files(const FileSteps *steps, bool resuming, Error *error);
MUST_USE bool hive_remove_old_files(const FileSteps *steps, Error *error);
MUST_USE bool hive_remove_markers(const FileSteps *steps, Error *error);
/* Removes the new files, the markers, and the folders that were made for them. */
MUST_USE bool hive_withdraw_files(const FileSteps *steps, Error *error);

/* Removes the folder if it is empty; a failure does no harm. Returns whether it is gone. */
bool hive_remove_if_empty(StorageAccess *access, Arena *arena, const char *folder);
/* Deletes the staging folders in `folder` that have lain untouched for days: those of servers that
 * never came back. */
void hive_sweep_staging(StorageAccess *access, Arena *arena, const char *folder);
/* For readers and writers that meet a marker. Returns false. */
bool hive_refuse_marker(const char *path, Error *error);
