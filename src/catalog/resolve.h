/* From a name in a statement to what it means for this session: a temporary or local table, a
 * view, or a lake table, through the merged view and placeholders. It checks the right to read. */
#pragma once

#include "catalog/local/catalog.h"
#include "catalog/session.h"

typedef struct Table Table;

/* The catalog and the database may be NULL, for the session's. */
typedef struct ObjectName {
    const char *catalog;
    const char *database;
    const char *table;
} ObjectName;

/* Exactly one of `local` and `lake` is set. Both last as long as the arena. */
typedef struct Resolved {
    ObjectName name;         /* in full; for a remote table of the merged view, the target's */
    const LocalTable *local; /* a table or a view, safe from DDL until the statement ends */
    Table *lake;
    const LocalTable *external; /* with `lake`: the external table of `internal` that it is */
    bool merged;                /* a remote table reached through `internal` */
    bool placeholder;           /* a local table reached through an external catalog */
} Resolved;

bool catalog_is_internal(const char *catalog);

/* Fills in the session's catalog and database; ERROR_NO_DATABASE_SELECTED if it has none. */
MUST_USE bool resolve_qualify(const Session *session, ObjectName *name, Error *error);

/* For reading. A missing table is ERROR_NO_SUCH_TABLE. */
MUST_USE bool resolve_table(Session *session, Arena *arena, ObjectName name, Resolved *resolved,
                            Error *error);
/* The same, with a definition from fetch_ahead.h; or NULL. */
typedef struct FetchedTable FetchedTable;
MUST_USE bool resolve_fetched_table(Session *session, Arena *arena, ObjectName name,
                                    const FetchedTable *fetched, Resolved *resolved, Error *error);
/* As resolve_table, for a statement that reads no rows: it joins no transaction, and any
 * privilege on the table will do. */
MUST_USE bool resolve_definition(Session *session, Arena *arena, ObjectName name,
                                 Resolved *resolved, Error *error);
/* The session's temporary table of a full name, or NULL. */
LocalTable *resolve_temporary(const Session *session, Arena *arena, ObjectName name);
/* Why a full name in `internal` that has no local table cannot be changed. Always false. */
bool resolve_fail_missing(Session *session, Arena *arena, ObjectName name, Error *error);
/* As resolve_table, but refuses views, placeholders and remote tables of the merged view. */
MUST_USE bool resolve_table_to_write(Session *session, Arena *arena, ObjectName name,
                                     Resolved *resolved, Error *error);

/* Checks that the session may use a database, and gives both names as their owners spell them.
 * With a NULL database, it checks only the catalog. */
MUST_USE bool resolve_database(Session *session, Arena *arena, ObjectName *name, Error *error);

/* USE and SET CATALOG: checks the names, and makes them the session's. The catalog may be NULL,
 * for the current one; the database, for none. */
MUST_USE bool resolve_use(Session *session, const char *catalog, const char *database,
                          Error *error);
/* For a client's connect-time database and COM_INIT_DB: "db" or "catalog.db". */
MUST_USE bool resolve_use_text(Session *session, const char *text, Error *error);

/* Returns the session to `internal` if its catalog is gone. */
void resolve_leave_dropped_catalog(Session *session);

/* What SHOW lists, in order of name. A NULL catalog is the current one, with the merged view.
 * Without `tell_views`, a lake view may pass for a table. */
MUST_USE bool resolve_list_databases(Session *session, Arena *arena, const char *catalog,
                                     TextList *names, Error *error);
MUST_USE bool resolve_list_tables(Session *session, Arena *arena, const char *catalog,
                                  const char *database, bool tell_views, LocalNames *names,
                                  Error *error);
