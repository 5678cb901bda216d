/* Bound INSERT, UPDATE and DELETE statements on local tables. */
#pragma once

#include "catalog/local/table.h"
#include "plan/bind.h"

typedef enum ModificationKind {
    MODIFICATION_INSERT,
    MODIFICATION_UPDATE,
    MODIFICATION_DELETE,
} ModificationKind;

typedef struct Modification {
    ModificationKind kind;
    const LocalTable *table;
    VECTOR(const LocalColumn *) columns; /* those that it writes */
    /* Of an INSERT, a value for each of `columns`. Of the others, each row once: its id, then an
     * UPDATE's new values, then the old ones. */
    Query *rows;
    size_t assigned; /* how many of `columns` an UPDATE names; ON UPDATE sets the rest */
} Modification;

MUST_USE bool bind_insert(Binder *binder, const InsertStatement *insert, Modification *modification,
                          Error *error);
/* An Update or a Delete, or a With over one. */
MUST_USE bool bind_change(Binder *binder, const Node *node, Modification *modification,
                          Error *error);
