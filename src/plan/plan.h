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
    bool hidden;     /* no name reaches it */
    bool named_only; /* a hidden one that its name does reach, where no other column has that */
    bool needed;     /* something reads it; set by plan_prune */
} PlanColumn;
typedef VECTOR(PlanColumn *) PlanColumns;

/* A query of WITH, emitted once however often it is read. */
typedef struct CommonTable {
    int id;
    Query *query;
    /* Then the query is a UNION, whose first operand is the start and whose second reads the rows
     * of the step before. */
    bool recursive;
} CommonTable;

typedef enum SourceKind {
    SOURCE_LOCAL,
    SOURCE_LAKE,
    SOURCE_QUERY, /* a derived table or a view */
    SOURCE_COMMON,
    SOURCE_UNNEST,
    SOURCE_JOIN,
    SOURCE_PREPARED, /* a SOURCE_QUERY for which the engine has its FROM item already */
} SourceKind;

typedef enum SourceJoin {
    SOURCE_JOIN_INNER,
    SOURCE_JOIN_LEFT,
    SOURCE_JOIN_RIGHT,
    SOURCE_JOIN_FULL,
    SOURCE_JOIN_SEMI, /* these two: the left rows that have a match, or none */
    SOURCE_JOIN_ANTI,
} SourceJoin;

struct Source {
    SourceKind kind;
    int id;              /* unique in the statement */
    const char *alias;   /* what the query calls it; NULL if the binder made it up */
    const char *catalog; /* these three: of a table or view, else NULL */
    const char *database;
    const char *name;
    PlanColumns columns; /* none in a join */
    bool is_inserted;    /* the SELECT of an INSERT, kept apart since Spark may run it */
    union {
        const LocalTable *local; /* its columns, then DuckDB's row id */
        struct {
            Table *table;
            /* Conjuncts over this source's columns alone: no row that fails one is needed. */
            Expressions filters;
            int64_t limit;   /* any this many rows will do; -1 if all are needed */
            const char *sql; /* its FROM item, once the engine has one */
        } lake;
        Query *derived; /* it may read the sources to its left */
        struct {
            CommonTable *common;
            bool all_steps; /* within its own recursion: the rows so far, not the last step's */
        };
        const char *prepared;
        Expression *unnested; /* an array; the columns are the element, then its position */
        struct {
            SourceJoin kind;
            Source *left;
            Source *right;
            Expression *condition; /* NULL for every pair */
        } join;
    };
};

typedef VECTOR(Source *) Sources;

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
    VECTOR(bool) needed; /* for each column, whether anything reads it; set by plan_prune */
    VECTOR(CommonTable *) with;
    bool distinct;
    size_t readers; /* counted by plan_prune */
    bool pushed_down;
    int older_sources; /* the sources of enclosing queries have ids up to this */

    /* QUERY_SELECT */
    Expressions outputs;
    Source *from;      /* or NULL */
    Expressions where; /* conjuncts */
    bool grouped;      /* with no keys, all rows are one group */
    Expressions group_keys;
    bool rollup; /* it has totals, in which keys are NULL: ROLLUP's, unless there are sets */
    VECTOR(uint64_t) grouping_sets; /* each has bit i set if it groups by key i */
    bool explodes; /* its last output is DuckDB's unnest(), which gives a row for each element */
    bool windowed;
    Expressions distinct_on; /* when `distinct` must compare something other than the outputs */
    Orderings order;
    int64_t limit; /* -1 for none */
    int64_t offset;

    VECTOR(Expression **) rows; /* QUERY_VALUES */
    Queries operands;           /* of the set operations: two or more, with equal column types */
};

/* The query behind a derived table, view or common table; else NULL. */
Query *source_query(const Source *source);
/* Whether that side's rows stay when they have no match. */
bool source_join_keeps_left(SourceJoin kind);
bool source_join_keeps_right(SourceJoin kind);

/* As SQL spells them: "LEFT JOIN", "UNION". */
const char *source_join_words(SourceJoin kind);
const char *query_operator_word(QueryKind kind);

Expression *plan_column_expression(Arena *arena, PlanColumn *column);
/* Adds the operands of a tree of ANDs. */
void plan_add_conjuncts(Arena *arena, Expressions *conjuncts, Expression *condition);
/* The AND or the OR of one or more conditions. */
Expression *plan_junction(Arena *arena, Operation operation, const Expressions *conditions);
/* The column that an operand of a comparison stands for, or NULL. */
const PlanColumn *plan_compared_column(const Expression *operand);
/* Fails, for a column whose type Tarn cannot read. */
bool plan_refuse_column(Arena *arena, const PlanColumn *column, Error *error);
