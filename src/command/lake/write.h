/* The life of one write to a Hive table or a bare folder. Private to command/. */
#pragma once

#include "command/lake/target.h"
#include "engine/write_files.h"
#include "plan/bind.h"
#include "table/hive/commit.h"

typedef struct LakeWrite {
    Command *command;
    LakeTarget *target; /* NULL for a bare folder */
    HiveCommit commit;
    StagedFiles files;
    uint64_t row_count;
} LakeWrite;

/* Makes a staging folder in `parent`. Set the intent's flags first. Whatever it returns,
 * lake_write_end must follow, and the write must not move until then. */
MUST_USE bool lake_write_begin(LakeWrite *write, const char *parent, Error *error);
/* A name for the next staged file, without an extension. */
const char *lake_write_file_name(const LakeWrite *write, Arena *arena, size_t number);

/* Where one of a table's columns comes from. */
typedef struct WrittenColumn {
    bool from_query;
    size_t output;  /* the query's column, already of the right type */
    Value constant; /* otherwise */
} WrittenColumn;

typedef struct LakeRows {
    const HiveTable *hive; /* gives the columns and keys; it need not exist yet */
    FileShape shape;
    Binder *binder;
    Query *query;
    const WrittenColumn *columns; /* one for each of the table's */
} LakeRows;

/* Runs the query into staged files. */
MUST_USE bool lake_write_rows(LakeWrite *write, const LakeRows *rows, Error *error);
/* Makes a partition, or a table without any, take part even if it gets no file. */
void lake_write_include(LakeWrite *write, TextList partition);

/* Commits to `write->commit.hive` if `staged`, and else undoes the write and keeps the error. */
MUST_USE bool lake_write_end(LakeWrite *write, bool staged, Error *error);
