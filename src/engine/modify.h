/* Runs INSERT, UPDATE and DELETE on local tables. Private to engine/. */
#pragma once

#include "plan/modify.h"

typedef struct Writing {
    Session *session;
    Arena *arena;
    Modification plan;
    const char *rows;        /* the SQL of plan.rows; NULL if they are constants to append */
    const char *update_rows; /* of plan.update's */
} Writing;

/* INSERT INTO ... SELECT ..., to be followed by a FROM whose item `s` has the plan's rows. */
const char *writing_insert_head(const Writing *writing);
/* Runs such a statement on the plan's rows. */
MUST_USE bool writing_feed(const Writing *writing, const char *head, uint64_t *count, Error *error);
MUST_USE bool writing_update(const Writing *writing, Outcome *outcome, Error *error);

typedef struct InsertCounts {
    uint64_t records;
    uint64_t duplicates;
    uint64_t affected; /* as MySQL counts: a row that is replaced or updated counts twice */
} InsertCounts;

/* An INSERT that does not fail on a duplicate key. */
MUST_USE bool writing_upsert(const Writing *writing, InsertCounts *counts, Error *error);
