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

/* The file system calls these, in db/files.c. "tarn://7" is the file that is object 7. */
#define BRIDGE_SCHEME "tarn://"
/* Whatever follows, this names the file that the calling thread has lent for a moment. */
#define BRIDGE_LOANED_NAME BRIDGE_SCHEME "0/"
/* One that Tarn has opened or made, and will close. DuckDB reaches no other. */
typedef struct BridgeFile BridgeFile;

uint64_t bridge_size(const BridgeFile *file);
MUST_USE bool bridge_read(const BridgeFile *file, uint64_t offset, void *bytes, size_t size,
                          Error *error);
MUST_USE bool bridge_write(const BridgeFile *file, const void *bytes, size_t size, Error *error);
