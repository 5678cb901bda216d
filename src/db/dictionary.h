/* What DuckDB's C API lacks: a dictionary of strings that it knows again from batch to batch, and
 * so hashes, compares or groups each entry only once. One thread at a time may use it. */
#pragma once

#include <duckdb.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct DbDictionary DbDictionary;

/* With `count` VARCHAR or BLOB entries to fill, and if asked, a NULL after them.
 * NULL if memory runs out. */
DbDictionary *db_dictionary_create(size_t count, bool is_text, bool with_null);
/* Vectors that select from it keep it alive. */
void db_dictionary_release(DbDictionary *dictionary);
/* A flat vector, which the dictionary owns. */
duckdb_vector db_dictionary_entries(DbDictionary *dictionary);
/* Lets strings in a flat vector point at the entries' bytes, which it then keeps alive. */
void db_dictionary_lend(DbDictionary *dictionary, duckdb_vector vector);
/* Makes `vector` select `count` rows from the dictionary. Returns their entries' numbers, for the
 * caller to fill. */
uint32_t *db_dictionary_select(DbDictionary *dictionary, duckdb_vector vector, size_t count);

#ifdef __cplusplus
}
#endif
