/* An upload session. Private to upload.c. */
#pragma once

#include "table/odps/table.h"

typedef struct UploadSession {
    const OdpsTable *table;
    const MetaColumns *columns; /* those for which its records are made */
    const char *partition;
    const char *id; /* NULL until it is open */
    size_t block_count;
} UploadSession;

/* Creates the partition too, if it is missing. The id lives in the arena. */
MUST_USE bool upload_open(UploadSession *session, Arena *arena, bool overwrites, Error *error);
/* Compresses and sends a whole stream. Threads may send blocks of one session at once. */
MUST_USE bool upload_block(const UploadSession *session, size_t number, Slice records,
                           Error *error);
/* That the service has exactly the blocks below `block_count`. */
MUST_USE bool upload_verify(const UploadSession *session, Error *error);
/* It cannot be cancelled. After a failure, `in_doubt` tells whether it may have taken effect. */
MUST_USE bool upload_commit(const UploadSession *session, bool *in_doubt, Error *error);
