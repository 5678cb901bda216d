/* Tunnel's sessions, each of one table or partition. Private to table/odps. */
#pragma once

#include "table/odps/table.h"

/* `partition` is "day=1,city=a", or "" for the whole table. */
OdpsRequest tunnel_request(const OdpsTable *table, Arena *arena, const char *partition);
/* Sends a request whose reply describes a session. */
const json_t *tunnel_call(const OdpsTable *table, Arena *arena, const OdpsRequest *request,
                          Error *error);
bool tunnel_status_is(const json_t *session, const char *status);
/* The name under which the user knows it. */
const char *tunnel_label(const OdpsTable *table, Arena *arena, const char *partition);
/* Finds a column among those of MaxCompute, and checks its type. */
MUST_USE bool tunnel_find_source(Arena *arena, const MetaColumns *sources, const OdpsColumn *column,
                                 size_t *place, Type *type, Error *error);

/* download.c. Keeps a table's sessions, so that a statement sees one version of each partition. */
struct OdpsDownloads *odps_downloads_create(Arena *arena);
/* Sets all but the fills. Any thread may call it. */
MUST_USE bool odps_download(const OdpsTable *table, Arena *arena, const char *partition,
                            const bool *needed, Split *split, Error *error);

/* A download session, as the file that stream.c reads. */
typedef struct OdpsFile {
    FormatFile base; /* with the table's columns */
    const OdpsTable *table;
    const char *partition;
    const char *label;
    const char *session;
    size_t *places; /* for each needed column, its place and type in MaxCompute */
    Type *types;
    uint64_t unit_rows;
} OdpsFile;

extern const Format odps_format;
