/* The definition of a local table or view: a plain value in an arena.
 * In DuckDB, a table is named t<id> and a column c<id>; the order of columns there is arbitrary. */
#pragma once

#include "algebra/value.h"
#include "base/error.h"

typedef enum DefaultKind {
    DEFAULT_NONE, /* NULL, or error 1364 if the column is required */
    DEFAULT_CONSTANT,
    DEFAULT_NOW, /* CURRENT_TIMESTAMP, at the column's scale */
    DEFAULT_EXPRESSION,
} DefaultKind;

typedef struct LocalColumn {
    Field field; /* `id` is the column's, and is never used again in this table */
    DefaultKind default_kind;
    Value default_value;            /* of the column's type */
    const char *default_expression; /* MySQL text, without its parentheses */
    bool on_update_now;
    bool auto_increment;
    /* It is in a unique key, and ignores case or counts there only by a prefix. Whoever writes
     * c<id> also writes the hidden f<id>, as local_append_folded gives it. */
    bool folded;
    uint32_t folded_prefix; /* that of its parts in unique keys, which all agree */
} LocalColumn;
typedef VECTOR(LocalColumn) LocalColumns;

typedef enum LocalKeyKind {
    LOCAL_KEY_PRIMARY,
    LOCAL_KEY_UNIQUE,
    LOCAL_KEY_PLAIN, /* recorded, but not built: the engine scans with zone maps */
} LocalKeyKind;

typedef struct LocalKeyPart {
    int32_t column_id;
    uint32_t prefix; /* the characters or bytes that count; 0 for all */
} LocalKeyPart;

typedef struct LocalKey {
    LocalKeyKind kind;
    const char *name;
    VECTOR(LocalKeyPart) parts;
    const char *comment; /* or NULL */
} LocalKey;
typedef VECTOR(LocalKey) LocalKeys;

typedef struct LocalView {
    const char *text;     /* the query, as it was written */
    const char *dialect;  /* "mysql" */
    const char *sql_mode; /* see sql_mode_flags */
    const char
        *catalog; /* these two: where its unqualified names point; the database may be NULL */
    const char *database;
    /* The names of the query's columns at creation, one for each of the view's. A `*` may stand for
     * other columns by now. */
    TextList query_columns;
} LocalView;

typedef struct LocalTable {
    int64_t id; /* random, and kept through ALTER, RENAME and TRUNCATE */
    const char *database;
    const char *name;
    int64_t schema_version; /* from 1; each ALTER raises it */
    int64_t created;        /* on clock_wall */
    bool temporary;
    const LocalView
        *view;            /* NULL for a table. A view's columns are as they were at its creation. */
    const char *external; /* NULL unless the rows are elsewhere: see catalog/external.h */
    LocalColumns columns;
    LocalKeys keys;
    const char *comment; /* or NULL */
    Collation collation; /* of text columns that name none */
    int32_t last_column_id;
    uint64_t auto_increment_start;
    uint64_t epoch; /* not stored: when the DuckDB table last changed, in this run */
} LocalTable;

LocalTable *local_table_copy(Arena *arena, const LocalTable *table);
/* NULL if absent. */
LocalColumn *local_find_column(const LocalTable *table, const char *name);
LocalColumn *local_column_by_id(const LocalTable *table, int32_t id);
LocalColumn *local_auto_increment_column(const LocalTable *table);
Fields local_fields(Arena *arena, const LocalTable *table);

/* Physical names, and the value of f<id> given the SQL of c<id>'s. */
void local_append_table(Buffer *sql, const LocalTable *table);
void local_append_column(Buffer *sql, const LocalColumn *column);
void local_append_folded_column(Buffer *sql, const LocalColumn *column);
void local_append_folded(Buffer *sql, const LocalColumn *column, const char *value);
/* The DuckDB columns of a unique key, with commas between: for ON CONFLICT. */
void local_append_key_columns(Buffer *sql, const LocalTable *table, const LocalKey *key);

/* Rewrites DuckDB's constraint failure on this table in the user's names. Others stay. */
void local_explain_failure(const LocalTable *table, Error *error);
