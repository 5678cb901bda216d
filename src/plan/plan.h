/* A bound query: names resolved, every expression typed, and MySQL's rules made explicit.
 * A grouped SELECT becomes two: an inner one that computes the keys and aggregates, and an outer
 * one that reads them as columns. All of a plan lives in its statement's arena. */
#pragma once

#include "algebra/rows.h"
#include "plan/expression.h"

typedef struct Query Query;
typedef struct Source Source;
typedef struct LocalTable LocalTable;
typedef struct Table Table;

/* A column of one FROM item. Column expressions point to it. */
typedef struct PlanColumn {
    Source *source;
    size_t index; /* among the source's columns, and so among its table's or query's */
    Field field;
    bool needed; /* something reads it; set by plan_prune */
} PlanColumn;

/* A query of WITH, emitted once however often it is read. */
typedef struct CommonTable {
    int id;
    Query *query;
    bool recursive;
    size_t readers; /* counted by plan_prune */
} CommonTable;

typedef enum SourceKind {
    SOURCE_LOCAL,
    SOURCE_LAKE,
    SOURCE_QUERY, /* a derived table or a view */
    SOURCE_COMMON,
    SOURCE_UNNEST,
    SOURCE_JOIN,
} SourceKind;

typedef enum SourceJoin {
    SOURCE_JOIN_INNER,
    SOURCE_JOIN_LEFT,
    SOURCE_JOIN_RIGHT,
    SOURCE_JOIN_FULL,
} SourceJoin;

struct Source {
    SourceKind kind;
    int id;               /* unique in the statement */
    const char *alias;    /* what the query calls it */
    const char *database; /* these two: of a table or view, else NULL */
    const char *name;
    PlanColumn *columns; /* none in a join */
    size_t column_count;
    union {
        const LocalTable *local;
        struct {
            Table *table;
            /* Conjuncts over this source's columns alone: no row that fails one is needed. */
            Expressions filters;
            int64_t limit;   /* any this many rows will do; -1 if all are needed */
            const char *sql; /* its FROM item, once the engine has one */
        } lake;
        struct {
            Query *query;
            bool lateral;
        } derived;
        CommonTable *common;
        Expression *unnested; /* an array; the columns are the element, then its position */
        struct {
            SourceJoin kind;
            Source *left;
            Source *right;
            Expression *condition; /* NULL for every pair */
        } join;
    };
};

typedef struct Ordering {
    Expression *key;
    bool descending;
    bool nulls_first;
} Ordering;
typedef VECTOR(Ordering) Orderings;

typedef enum WindowEdgeKind {
    WINDOW_FROM_START,
    WINDOW_PRECEDING,
    WINDOW_CURRENT,
    WINDOW_FOLLOWING,
    WINDOW_TO_END,
} WindowEdgeKind;

typedef struct WindowEdge {
    WindowEdgeKind kind;
    Expression *offset;
    const char *unit; /* of a RANGE over times: "MONTH" or "MICROSECOND"; else NULL */
} WindowEdge;

typedef struct Window {
    Expressions partition;
    Orderings order;
    bool framed;
    bool by_range;
    WindowEdge start;
    WindowEdge end;
} Window;

typedef enum SubqueryKind {
    SUBQUERY_SCALAR,
    SUBQUERY_EXISTS,
    SUBQUERY_ANY, /* the expression's arguments are the left operand, one for each column */
} SubqueryKind;

typedef struct Subquery {
    SubqueryKind kind;
    const char *comparison; /* of SUBQUERY_ANY: "=", "<", ... */
    Query *query;
} Subquery;

typedef enum QueryKind {
    QUERY_SELECT,
    QUERY_VALUES,
    QUERY_UNION,
    QUERY_INTERSECT,
    QUERY_EXCEPT,
} QueryKind;

typedef VECTOR(Query *) Queries;

struct Query {
    QueryKind kind;
    ResultColumns columns;
    bool *needed; /* for each column, whether anything reads it; set by plan_prune */
    VECTOR(CommonTable *) with;
    bool distinct;

    /* QUERY_SELECT */
    Expressions outputs;
    Source *from;      /* or NULL */
    Expressions where; /* conjuncts */
    bool grouped;      /* with no keys, all rows are one group */
    Expressions group_keys;
    bool rollup;
    bool windowed;
    Expressions distinct_on; /* when `distinct` must compare something other than the outputs */
    Orderings order;
    int64_t limit; /* -1 for none */
    int64_t offset;

    VECTOR(Expression **) rows; /* QUERY_VALUES */
    Queries operands;           /* of the set operations: two or more, with equal column types */
};
