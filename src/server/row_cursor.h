/* A prepared statement's result, kept until the client fetches it. */
#pragma once

#include "algebra/rows.h"
#include "server/client.h"

/* `{0}` is closed. */
typedef struct RowCursor {
    bool open;
    size_t others_size; /* of the connection's other cursors, which share its limit */
    Buffer rows;        /* each after its length */
    size_t fetched;     /* bytes of them */
} RowCursor;

MUST_USE bool row_cursor_add(RowCursor *cursor, const ResultColumns *columns, const Value *values,
                             const TimeZone *zone, Error *error);
/* Once it has all its rows: sends the columns. */
void row_cursor_open(RowCursor *cursor, Client *client, const ResultColumns *columns);
/* Sends up to `count` rows, and closes after the last. */
void row_cursor_fetch(RowCursor *cursor, Client *client, uint64_t count);
void row_cursor_close(RowCursor *cursor);
