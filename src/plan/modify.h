/* Bound INSERT, UPDATE and DELETE statements on local tables. */
#pragma once

#include "catalog/local/table.h"
#include "plan/bind.h"

typedef enum ModificationKind {
    MODIFICATION_INSERT,
    MODIFICATION_UPDATE,
    MODIFICATION_DELETE,
} ModificationKind;

/* What an INSERT does with a row whose unique key is taken. */
typedef enum OnDuplicate {
    DUPLICATE_FAILS,
    DUPLICATE_IGNORED,
    DUPLICATE_REPLACES,
    DUPLICATE_UPDATES,
} OnDuplicate;

typedef struct Modification {
    ModificationKind kind;
    const LocalTable *table;
    VECTOR(const LocalColumn *) columns; /* those that it writes */
    /* Of an INSERT, a value for each of `columns`. Of the others, each row once: its id, then an
     * UPDATE's new values, then the old ones. */
    Query *rows;
    size_t assigned; /* how many of `columns` an UPDATE names; ON UPDATE sets the rest */
    OnDuplicate on_duplicate;
    /* For DUPLICATE_UPDATES. The update reads `proposed`, which whoever runs it must define: the
     * columns of `rows`, then the id of the row that each collides with. */
    const struct Modification *update;
    const CommonTable *proposed;
} Modification;

/* The rows of an INSERT, with a value for each of `columns`. The statement's values go to those
 * that are named, or with no names to all; the others get their defaults. */
Query *bind_rows_into(Binder *binder, const Node *source, LocalColumns columns,
                      const TextList *names, Error *error);
MUST_USE bool bind_insert(Binder *binder, const InsertStatement *insert, Modification *modification,
                          Error *error);
/* The ON DUPLICATE KEY UPDATE of a bound INSERT. */
MUST_USE bool bind_duplicate_update(Binder *binder, const InsertStatement *insert,
                                    Modification *modification, Error *error);
/* An Update or a Delete, or a With over one. */
MUST_USE bool bind_change(Binder *binder, const Node *node, Modification *modification,
                          Error *error);
