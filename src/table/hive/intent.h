/* What a write to a Hive table means to do, in enough detail to finish or undo it after a crash. */
#pragma once

#include "storage/storage.h"

/* These three are followed by the write's id. Readers skip such names. */
#define HIVE_STAGING_PREFIX ".tarn-staging_"
#define HIVE_MARKER_PREFIX "_tarn_commit_" /* in a folder whose files are half changed */
/* The parameter of a table whose CREATE TABLE ... AS SELECT has not ended. Its value is the id. */
#define HIVE_UNFINISHED_KEY "tarn.unfinished_write"

/* Stored by number. */
typedef enum HivePhase {
    HIVE_STAGING = 0, /* only the staging folder has changed */
    HIVE_MOVING = 1,  /* new files move in and partitions are added; this can be undone */
    HIVE_PLACED = 2,  /* old files go and statistics are stored; this can only be finished */
    HIVE_UNDOING = 3,
} HivePhase;

/* A partition that the write changes, or the whole of a table without partitions. */
typedef struct HiveDestination {
    TextList values;
    const char *folder; /* normalised */
    bool is_new;        /* the metastore does not have this partition */
    bool had_folder;
    bool marked;
    StorageEntries old; /* what was there, without hidden names */
    TextList files;     /* names, the same in the staging folder and here */
    /* Once the write is done. The row count is -1 if unknown. */
    int64_t row_count;
    int64_t file_count;
    int64_t byte_count;
} HiveDestination;

typedef struct HiveIntent {
    const char *id;
    const char *database; /* these two are NULL for a bare folder */
    const char *table;
    const char *location; /* the table's, normalised */
    int64_t create_time;  /* tells the table from a later one of its name */
    const char *staging;
    HivePhase phase;
    bool overwrite;
    bool creates_table;
    VECTOR(HiveDestination) destinations;
} HiveIntent;

/* A new id, which tells when it was made. */
const char *hive_intent_id(Arena *arena);
/* In microseconds since 1970; 0 if the text is no such id. */
int64_t hive_intent_time(const char *id);

Slice hive_intent_encode(Arena *arena, const HiveIntent *intent);
/* Copies what it needs. */
MUST_USE bool hive_intent_decode(Arena *arena, Slice bytes, HiveIntent *intent, Error *error);
