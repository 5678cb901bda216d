/* The algebra: a statement as a tree, with no name resolved and no trace of its dialect. Nodes
 * live in an arena and do not change once built. Statements are described in statement.h.
 *
 * A SELECT's operators nest in this order, outermost first; all but Projection are optional:
 *
 *     With > Projection > Limit > Sort > Having > Aggregation > Filter > RelationList
 *
 * Aggregation is there only for GROUP BY. Without FROM (or FROM DUAL) the innermost child is NULL.
 * A query is a Projection, a set operation, Values, a With, or a Limit or Sort over a query:
 * the ORDER BY and LIMIT of anything but a plain SELECT stand above it, as With > Limit > Sort. */
#pragma once

#include "algebra/statement.h"
#include "algebra/value.h"

enum {
    /* No tree is deeper, so code may recurse over one. Chains of AND, OR, XOR or UNION are
     * balanced. */
    NODE_MAX_DEPTH = 400,
};

/* Each kind, and the member of Node's union that it uses. The negative predicates (NOT IN,
 * IS NOT NULL, NOT LIKE and so on) are a Not over the positive one. */
#define NODE_KINDS(X)                                                                              \
    /* Expressions */                                                                              \
    X(LITERAL, literal)                                                                            \
    X(PARAMETER, parameter)                                                                        \
    X(COLUMN, column)                                                                              \
    X(STAR, column)     /* `*` or `t.*` as a target; `parts` is the qualifier */                   \
    X(DEFAULT, column)  /* DEFAULT, with no parts, or DEFAULT(column) */                           \
    X(INSERTED, column) /* VALUES(column) */                                                       \
    X(VARIABLE, variable)                                                                          \
    X(NOT, unary)                                                                                  \
    X(NEGATE, unary)                                                                               \
    X(BIT_NOT, unary)                                                                              \
    X(IS_NULL, unary) /* also IS UNKNOWN */                                                        \
    X(IS_TRUE, unary)                                                                              \
    X(IS_FALSE, unary)                                                                             \
    X(EXISTS, unary)   /* of a query */                                                            \
    X(SUBQUERY, unary) /* of a query, used as a value or a row */                                  \
    X(AND, binary)                                                                                 \
    X(OR, binary)                                                                                  \
    X(XOR, binary)                                                                                 \
    X(EQUALS, binary)                                                                              \
    X(NULL_SAFE_EQUALS, binary)                                                                    \
    X(NOT_EQUALS, binary)                                                                          \
    X(LESS, binary)                                                                                \
    X(LESS_OR_EQUALS, binary)                                                                      \
    X(GREATER, binary)                                                                             \
    X(GREATER_OR_EQUALS, binary)                                                                   \
    X(PLUS, binary) /* either side may be an Interval; so may the right side of Minus */           \
    X(MINUS, binary)                                                                               \
    X(MULTIPLY, binary)                                                                            \
    X(DIVIDE, binary)                                                                              \
    X(INTEGER_DIVIDE, binary)                                                                      \
    X(MODULO, binary)                                                                              \
    X(CONCATENATE, binary)                                                                         \
    X(BIT_AND, binary)                                                                             \
    X(BIT_OR, binary)                                                                              \
    X(BIT_XOR, binary)                                                                             \
    X(SHIFT_LEFT, binary)                                                                          \
    X(SHIFT_RIGHT, binary)                                                                         \
    X(REGEXP, binary)                                                                              \
    X(SUBSCRIPT, binary)   /* left[right] */                                                       \
    X(IN_SUBQUERY, binary) /* the right side is a query */                                         \
    X(IN_LIST, in_list)                                                                            \
    X(QUANTIFIED, quantified)                                                                      \
    X(BETWEEN, between)                                                                            \
    X(LIKE, like)                                                                                  \
    X(CASE, case_when)                                                                             \
    X(CAST, cast)                                                                                  \
    X(COLLATE, named) /* `name` is the collation, in lower case */                                 \
    X(FIELD, named)   /* a[1].name; a chain of plain names is a Column */                          \
    X(ROW, list)                                                                                   \
    X(INTERVAL, temporal)       /* INTERVAL left unit */                                           \
    X(EXTRACT, temporal)        /* EXTRACT(unit FROM left) */                                      \
    X(TIMESTAMP_DIFF, temporal) /* TIMESTAMPDIFF(unit, left, right) */                             \
    X(FUNCTION, function)                                                                          \
    /* Parts of other nodes */                                                                     \
    X(WHEN, binary) /* WHEN left THEN right */                                                     \
    X(TARGET, target)                                                                              \
    X(SORT_KEY, sort_key)                                                                          \
    X(WINDOW, window)                                                                              \
    X(FRAME, frame)                                                                                \
    X(SAMPLE, sample)                                                                              \
    X(COMMON_TABLE, derived)                                                                       \
    /* Queries and their operators */                                                              \
    X(WITH, with)                                                                                  \
    X(PROJECTION, projection)                                                                      \
    X(LIMIT, limit)                                                                                \
    X(SORT, sort)                                                                                  \
    X(HAVING, filter)                                                                              \
    X(AGGREGATION, aggregation)                                                                    \
    X(FILTER, filter)                                                                              \
    X(UNION, set_operation)                                                                        \
    X(EXCEPT, set_operation)                                                                       \
    X(INTERSECT, set_operation)                                                                    \
    X(VALUES, list) /* of Row nodes; an INSERT's may be empty */                                   \
    /* What FROM holds */                                                                          \
    X(RELATION_LIST, list) /* a comma list; also a side of a Join, if parenthesised */             \
    X(RELATION, relation)                                                                          \
    X(DERIVED, derived)                                                                            \
    X(LATERAL_VIEW, lateral_view)                                                                  \
    X(UNNEST, unnest)                                                                              \
    X(JOIN, join)

typedef enum NodeKind {
#define X(kind, member) NODE_##kind,
    NODE_KINDS(X) STATEMENT_KINDS(X)
#undef X
} NodeKind;

/* Both count from 1, from the start of the whole text; columns count characters. */
typedef struct Position {
    uint32_t line;
    uint32_t column;
} Position;

typedef struct Literal {
    /* TRUE and FALSE are VALUE_BOOLEAN. A number is INTEGER, UNSIGNED or DECIMAL, whichever first
     * holds it, and DOUBLE only with an exponent. A minus sign is a Negate. */
    Value value;
    bool is_bit_pattern; /* x'41', 0x41, b'1': bytes, but a number where one is wanted */
} Literal;

typedef struct ParameterMarker {
    size_t index; /* from 0 */
} ParameterMarker;

/* The dotted names as written: only the binder can tell table from column from field. */
typedef struct ColumnReference {
    TextList parts;
} ColumnReference;

typedef struct VariableReference {
    NamedScope scope;
    const char *name; /* in lower case */
} VariableReference;

typedef struct Unary {
    const Node *operand;
} Unary;

typedef struct Binary {
    const Node *left;
    const Node *right;
} Binary;

typedef struct InList {
    const Node *operand;
    Nodes values;
} InList;

/* operand <comparison> {ANY | ALL} (query) */
typedef struct Quantified {
    const Node *operand;
    const Node *query;
    NodeKind comparison;
    bool all;
} Quantified;

typedef struct Between {
    const Node *operand;
    const Node *low;
    const Node *high;
} Between;

typedef struct Like {
    const Node *operand;
    const Node *pattern;
    const Node *escape; /* or NULL, which means a backslash */
} Like;

typedef struct CaseWhen {
    const Node *operand;   /* or NULL */
    Nodes branches;        /* of When */
    const Node *otherwise; /* or NULL */
} CaseWhen;

/* SIGNED and UNSIGNED are BIGINT. CHAR(n) and BINARY(n) are VARCHAR(n) and BINARY(n); without a
 * length (and for `BINARY x` and CONVERT ... USING) they are TEXT and BLOB. */
typedef struct Cast {
    const Node *operand;
    const Type *type;
} Cast;

typedef struct Named {
    const Node *operand;
    const char *name;
} Named;

#define TIME_UNITS(X)                                                                              \
    X(MICROSECOND)                                                                                 \
    X(SECOND)                                                                                      \
    X(MINUTE)                                                                                      \
    X(HOUR)                                                                                        \
    X(DAY)                                                                                         \
    X(WEEK)                                                                                        \
    X(MONTH)                                                                                       \
    X(QUARTER)                                                                                     \
    X(YEAR)                                                                                        \
    X(SECOND_MICROSECOND)                                                                          \
    X(MINUTE_MICROSECOND)                                                                          \
    X(MINUTE_SECOND)                                                                               \
    X(HOUR_MICROSECOND)                                                                            \
    X(HOUR_SECOND)                                                                                 \
    X(HOUR_MINUTE)                                                                                 \
    X(DAY_MICROSECOND)                                                                             \
    X(DAY_SECOND)                                                                                  \
    X(DAY_MINUTE)                                                                                  \
    X(DAY_HOUR)                                                                                    \
    X(YEAR_MONTH)

typedef enum TimeUnit {
#define X(unit) UNIT_##unit,
    TIME_UNITS(X)
#undef X
} TimeUnit;

typedef struct Temporal {
    TimeUnit unit;
    const Node *left;
    const Node *right;
} Temporal;

/* Scalar, aggregate and window calls. Special syntax becomes a plain call:
 *
 *     COUNT(*)                            count()
 *     CURRENT_DATE and the like           current_date()
 *     SUBSTRING(s FROM p FOR n)           substring(s, p, n)
 *     POSITION(a IN b)                    locate(a, b)
 *     TRIM([BOTH] [r] FROM s)             trim(s [, r]); ltrim for LEADING, rtrim for TRAILING
 *     TIMESTAMPADD(unit, n, t)            date_add(t, Interval)
 *     CHAR(n, ... USING utf8mb4)          Cast of char(n, ...)
 *     GET_FORMAT(DATE, f)                 get_format('DATE', f)
 *     j -> p, j ->> p                     json_extract(j, p), json_unquote(json_extract(j, p))
 *     GROUPING__ID                        grouping__id()
 *     a LIKE ANY (b, c), LIKE ALL         likeany(a, b, c), likeall(a, b, c)
 *     FLOOR(t TO DAY)                     floor_day(t)
 *     a SOUNDS LIKE b                     soundex(a) = soundex(b) */
typedef struct FunctionCall {
    const char *name; /* in lower case; a stored function's may be "db.f" or "catalog.db.f" */
    Nodes arguments;  /* in HiveQL, also a Star */
    bool distinct;
    Nodes order;           /* GROUP_CONCAT's sort keys */
    const Node *separator; /* GROUP_CONCAT's, a Literal; or NULL */
    const Node *window;    /* OVER; or NULL */
} FunctionCall;

typedef struct Target {
    const Node *expression;
    const char *alias; /* or NULL */
    TextList aliases;  /* instead, for a table function: explode(m) AS (k, v) */
    /* MySQL's name for the column when there is no alias: a column's last part, a string's
     * value, or else the source text. At most 256 bytes of valid UTF-8. */
    const char *label;
} Target;

typedef enum NullOrder {
    NULLS_LOWEST, /* not stated: first when ascending, last when descending */
    NULLS_FIRST,
    NULLS_LAST,
} NullOrder;

typedef struct SortKey {
    const Node *key;
    bool descending;
    NullOrder nulls;
} SortKey;

typedef struct WindowSpecification {
    const char *name; /* in a WINDOW clause; else NULL */
    const char *base; /* OVER w, or (w ...); or NULL */
    Nodes partition;
    Nodes order;
    const Node *frame; /* or NULL */
} WindowSpecification;

typedef enum FrameEdge {
    EDGE_UNBOUNDED_PRECEDING,
    EDGE_PRECEDING,
    EDGE_CURRENT_ROW,
    EDGE_FOLLOWING,
    EDGE_UNBOUNDED_FOLLOWING,
} FrameEdge;

typedef struct Frame {
    bool is_range; /* else ROWS */
    FrameEdge start;
    FrameEdge end;            /* never before `start` in the enum's order */
    const Node *start_offset; /* of PRECEDING and FOLLOWING: a Literal, Parameter or Interval */
    const Node *end_offset;
} Frame;

typedef struct With {
    const Node *child; /* a query, Update or Delete */
    Nodes tables;      /* of CommonTable */
    bool recursive;
} With;

/* `TABLE t` is SELECT * FROM t. */
typedef struct Projection {
    const Node *child;
    Nodes targets;
    Nodes windows; /* the WINDOW clause */
    bool distinct;
    bool locking; /* FOR UPDATE, FOR SHARE */
} Projection;

typedef struct Limit {
    const Node *child;
    const Node *count;  /* an INTEGER or UNSIGNED Literal, or a Parameter */
    const Node *offset; /* the same, or NULL */
} Limit;

typedef struct Sort {
    const Node *child;
    Nodes keys; /* empty only with DISTRIBUTE BY */
    /* Hive's SORT BY orders the rows of each reducer, and DISTRIBUTE BY's expressions choose a
     * row's reducer. CLUSTER BY is both. */
    bool per_reducer;
    Nodes distribution;
} Sort;

typedef struct Filter {
    const Node *child;
    const Node *condition;
} Filter;

typedef struct Aggregation {
    const Node *child;
    Nodes groups; /* with `sets`, every expression of theirs, once; they may then be none */
    /* One of these three at most. */
    bool rollup;
    bool cube;
    Nodes sets; /* GROUPING SETS: of Row nodes, which may be empty */
} Aggregation;

typedef struct SetOperation {
    const Node *left;
    const Node *right;
    bool distinct;
} SetOperation;

typedef enum SampleKind {
    SAMPLE_BUCKET, /* BUCKET amount OUT OF buckets [ON keys] */
    SAMPLE_PERCENT,
    SAMPLE_ROWS,
    SAMPLE_BYTES,
} SampleKind;

/* TABLESAMPLE (...) */
typedef struct Sample {
    SampleKind kind;
    const Node *amount;  /* a Literal: an INTEGER, or for PERCENT a DECIMAL too */
    const Node *buckets; /* an INTEGER Literal, or NULL */
    Nodes keys;
} Sample;

/* `t$snapshots` is a table's name like any other. */
typedef struct Relation {
    TableName name;
    const char *alias;     /* or NULL */
    const Node *version;   /* VERSION AS OF, or NULL */
    const Node *timestamp; /* TIMESTAMP AS OF, or NULL */
    const Node *sample;    /* or NULL */
} Relation;

/* A subquery in FROM, or a common table expression. */
typedef struct Derived {
    const Node *query;
    const char *alias; /* never NULL */
    TextList columns;
    bool lateral;
} Derived;

/* UNNEST(operand) [WITH ORDINALITY] [AS alias [(columns)]]; always lateral. */
typedef struct Unnest {
    const Node *operand;
    const char *alias; /* or NULL */
    TextList columns;
    bool ordinality;
} Unnest;

/* child LATERAL VIEW [OUTER] function(...) [alias] [AS columns] */
typedef struct LateralView {
    const Node *child;    /* anything that FROM holds */
    const Node *function; /* a Function */
    const char *alias;    /* or NULL */
    TextList columns;     /* empty for the function's own names */
    bool outer;
} LateralView;

typedef enum JoinType {
    JOIN_TYPE_INNER, /* also CROSS and STRAIGHT_JOIN; it may have no condition */
    JOIN_TYPE_LEFT,
    JOIN_TYPE_RIGHT,
    JOIN_TYPE_FULL,
    JOIN_TYPE_SEMI, /* these two give only the left side's columns */
    JOIN_TYPE_ANTI,
} JoinType;

typedef struct Join {
    const Node *left;
    const Node *right;
    const Node *condition; /* ON, or NULL */
    TextList columns;      /* USING */
    JoinType type;
    bool natural;
} Join;

struct Node {
    NodeKind kind;
    uint32_t depth; /* 1 for a leaf */
    Position position;
    Slice text; /* its source, for messages: a view of the parsed text, in no checked encoding */
    union {
        Literal literal;
        ParameterMarker parameter;
        ColumnReference column;
        VariableReference variable;
        Unary unary;
        Binary binary;
        InList in_list;
        Quantified quantified;
        Between between;
        Like like;
        CaseWhen case_when;
        Cast cast;
        Named named;
        Nodes list;
        Temporal temporal;
        FunctionCall function;
        Target target;
        SortKey sort_key;
        WindowSpecification window;
        Frame frame;
        With with;
        Projection projection;
        Limit limit;
        Sort sort;
        Filter filter;
        Aggregation aggregation;
        SetOperation set_operation;
        Relation relation;
        Derived derived;
        Sample sample;
        LateralView lateral_view;
        Unnest unnest;
        Join join;

        const InsertStatement *insert;
        const ChangeStatement *change;
        const DatabaseStatement *database;
        const CreateTableStatement *create_table;
        const AlterTableStatement *alter_table;
        const CreateViewStatement *create_view;
        const TablesStatement *tables;
        const TransactionStatement *transaction;
        const SetStatement *set;
        const ShowStatement *show;
        const ExplainStatement *explain;
        const KillStatement *kill;
        const CatalogStatement *catalog;
        const RepairStatement *repair;
        const UserStatement *user;
        const LocationStatement *location;
        const MergeStatement *merge;
        const DirectoryStatement *directory;
        const OutfileStatement *outfile;
        const LoadStatement *load;
        const MaintainStatement *maintain;
        const PublishStatement *publish;
        const RoutineStatement *routine;
        const BackupStatement *backup;
        const LockStatement *lock;
    };
};

bool node_is_query(const Node *node);

/* "UNION", "CREATE_TABLE": for messages. */
const char *node_kind_name(NodeKind kind);
const char *time_unit_name(TimeUnit unit);

/* Calls `visit` on each child that is there, in order, until it returns false; returns false if it
 * did. Subqueries are children; a statement has none. */
typedef bool (*NodeVisitor)(const Node *child, void *context);
bool node_each_child(const Node *node, NodeVisitor visit, void *context);

/* Whether two expressions or queries are written alike; names compare without case. If given,
 * `same_column` decides for each pair of Column nodes. */
typedef bool (*ColumnMatcher)(const Node *a, const Node *b, void *context);
bool node_equals(const Node *a, const Node *b, ColumnMatcher same_column, void *context);
