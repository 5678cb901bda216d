/* Where Tarn's C meets DuckDB's C++: the file system and the objects that SQL names by number.
 * Private to db/. Headers of this folder are valid in both languages. */
#pragma once

#include "db/failure.h"

/* An object that SQL and tarn:// names on this connection can refer to, until it is removed. */
uint64_t bridge_add_object(duckdb_connection connection, void *object);
void bridge_remove_object(duckdb_connection connection, uint64_t id);

MUST_USE bool bridge_install_files(duckdb_database database, Error *error);
MUST_USE bool bridge_install_scan(duckdb_database database, Error *error);
MUST_USE bool bridge_mend_sum(duckdb_database database, Error *error);

/* The file system calls these, in db/files.c. "tarn://7/a/b" is object 7 and the rest, "/a/b". */
#define BRIDGE_SCHEME "tarn://"
/* Whatever follows, this names the file that the calling thread has lent for a moment. */
#define BRIDGE_LOANED_NAME BRIDGE_SCHEME "0/"
typedef struct BridgePath {
    void *object;
    const char *rest;
} BridgePath;
typedef struct BridgeFile BridgeFile;

BridgeFile *bridge_open(BridgePath path, bool for_writing, Error *error);
uint64_t bridge_size(const BridgeFile *file);
MUST_USE bool bridge_read(BridgeFile *file, uint64_t offset, void *bytes, size_t size,
                          Error *error);
MUST_USE bool bridge_write(BridgeFile *file, const void *bytes, size_t size, Error *error);
MUST_USE bool bridge_finish(BridgeFile *file, Error *error);
/* A file that was written but not finished is removed. */
void bridge_close(BridgeFile *file);

MUST_USE bool bridge_exists(BridgePath path, bool as_folder, bool *exists, Error *error);
typedef void (*BridgeEntryVisitor)(void *context, const char *name, bool is_folder);
MUST_USE bool bridge_list(BridgePath path, BridgeEntryVisitor visit, void *context, Error *error);
MUST_USE bool bridge_make_folder(BridgePath path, Error *error);
MUST_USE bool bridge_delete(BridgePath path, Error *error);
