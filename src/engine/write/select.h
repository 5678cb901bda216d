/* The query that feeds a write. Private to engine/. */
#pragma once

#include "engine/write_files.h"

/* Its columns are the file's as the format stores them, then whatever else the write looks at. */
typedef struct WriteSelect {
    const char *sql;
    size_t width;
    size_t *plain;    /* for each of the file's columns, where it is in its type's form */
    size_t first_key; /* the keys follow, and then one BLOB that tells keys apart */
} WriteSelect;

WriteSelect write_select(Arena *arena, const FilesRequest *request);
