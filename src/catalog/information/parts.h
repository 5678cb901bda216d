/* What the views share. Private to catalog/information. */
#pragma once

#include "catalog/information/information.h"
#include "metastore/metastore.h"

typedef struct Listing {
    const InformationRequest *request;
    Session *session;
    Arena *arena;
    RowCollector *rows;
} Listing;

/* A table or view. Exactly one of `local` and `remote` is set. */
typedef struct Listed {
    ObjectName name; /* in full, in the catalog that holds it */
    const LocalTable *local;
    const MetaTable *remote;
    MetaCall *call; /* to the store of `remote` */
} Listed;

/* It has one of the three functions at most; with none it has no rows. */
struct InformationView {
    const char *name;
    /* Names with spaces between. After a name, # marks a number, @ a time and + a long text. */
    const char *columns;
    const char *database_column;
    bool (*of_server)(Listing *listing, Error *error);
    bool (*of_database)(Listing *listing, const char *database, Error *error);
    bool (*of_table)(Listing *listing, const Listed *table, Error *error);
    bool only_local; /* `of_table` has no rows for a lake table */
};

/* The values after those given are NULL. */
MUST_USE bool listing_add(Listing *listing, const Value *values, size_t count, Error *error);
#define ADD_ROW(listing, error, ...)                                                               \
    listing_add((listing), (const Value[]){__VA_ARGS__}, COUNT_OF(((const Value[]){__VA_ARGS__})), \
                (error))
#define NO_VALUE ((Value){0})
/* The first three columns of most views. */
#define TABLE_NAMES(listed)                                                                        \
    value_text("def"), value_text((listed)->name.database), value_text((listed)->name.table)

/* tables.c */
MUST_USE bool list_schema(Listing *listing, const char *database, Error *error);
MUST_USE bool list_table(Listing *listing, const Listed *table, Error *error);
MUST_USE bool list_view(Listing *listing, const Listed *table, Error *error);
MUST_USE bool list_partitions(Listing *listing, const Listed *table, Error *error);

/* columns.c */
enum {
    TYPE_VALUE_COUNT = 9,
};
/* The columns from DATA_TYPE to COLLATION_NAME, and then the type's whole name. */
const Value *type_values(Arena *arena, Type type);
#define TYPE_VALUES(values)                                                                        \
    (values)[0], (values)[1], (values)[2], (values)[3], (values)[4], (values)[5], (values)[6],     \
        (values)[7], (values)[8]
MUST_USE bool list_columns(Listing *listing, const Listed *table, Error *error);
MUST_USE bool list_index_parts(Listing *listing, const Listed *table, Error *error);
MUST_USE bool list_constraints(Listing *listing, const Listed *table, Error *error);
MUST_USE bool list_constraint_parts(Listing *listing, const Listed *table, Error *error);

/* routines.c */
MUST_USE bool list_routines(Listing *listing, const char *database, Error *error);
MUST_USE bool list_parameters(Listing *listing, const char *database, Error *error);
