/* What the binder's files share. Private to plan/. */
#pragma once

#include "base/map.h"
#include "catalog/resolve.h"
#include "plan/bind.h"

enum {
    MAX_JOINED_TABLES = 256,
    MAX_QUERY_PARTS = 10000, /* sources and queries, in a statement with its views */
    MAX_QUERY_DEPTH = 64,
    MAX_QUERY_COLUMNS = 4096,
};

/* DuckDB takes no greater LIMIT, and no table has more rows. */
#define MAX_ROW_COUNT (INT64_MAX / 2)

struct Binder {
    Session *session;
    Arena *arena;
    Values parameters;
    Typing typing;
    Map tables;    /* of Resolved, by full name */
    Map fetched;   /* of FetchedTable, likewise */
    Map functions; /* of StoredFunction, likewise */
    int parts;     /* made so far; it numbers sources too */
    int query_depth;
    int expression_depth;
    struct Expansion *expansion; /* while a view is being stored in a metastore; else NULL */
};

/* A column that a bare name, or `*`, reaches. */
typedef struct Visible {
    PlanColumn *column;
    const struct Visible *otherwise; /* after FULL JOIN ... USING: what stands in for a NULL */
} Visible;

/* A FROM clause, or a part of one. */
typedef struct FromItem {
    Source *source;
    Sources tables; /* the leaves */
    VECTOR(Visible) columns;
} FromItem;

typedef enum Clause {
    CLAUSE_FROM,
    CLAUSE_ON,
    CLAUSE_WHERE,
    CLAUSE_VALUE, /* in VALUES, SET or a default */
    CLAUSE_CHANGE_ORDER,
    CLAUSE_GROUP,
    /* From here on, a clause sees groups in place of rows. */
    CLAUSE_SELECT,
    CLAUSE_HAVING,
    CLAUSE_ORDER,
} Clause;

/* An entry of a select list. */
typedef struct Output {
    const char *name;
    const Node *node; /* NULL where `*` gave `visible` */
    Visible visible;
    Expression *bound; /* NULL until its turn has come */
    bool windowed;
} Output;

typedef struct CommonName {
    const char *name;
    CommonTable *table;
    size_t reads;
} CommonName;

/* The views and stored functions being read, innermost first. */
typedef struct ViewFrame {
    ObjectName name;
    const char *catalog; /* these two: where its unqualified names point */
    const char *database;
    uint32_t sql_mode;
    bool in_metastore;
    bool is_function;
    const struct ViewFrame *outer;
} ViewFrame;

typedef struct WrittenClauses {
    const Node *from;
    const Node *where; /* or NULL */
} WrittenClauses;

typedef struct Grouping Grouping;
typedef struct Arguments Arguments;

/* One level of names: a SELECT, a WITH, or the tables that an ON or a LATERAL may use. */
typedef struct Scope {
    Binder *binder;
    Arena *arena;
    Typing *typing;
    struct Scope *parent;
    const ViewFrame *view;
    Arguments *arguments; /* of the stored function whose body this is; else NULL */
    VECTOR(CommonName *) commons;
    FromItem from;
    Clause clause;
    WrittenClauses written; /* of the SELECT just inside, while its FROM is bound */

    /* Of a SELECT */
    Query *query;
    VECTOR(Output) outputs;
    Nodes windows;
    size_t window_calls;
    Grouping *grouping; /* NULL unless it has GROUP BY, or an aggregate was met */
    bool read_rows;     /* a column was read before that */
    bool in_output;
    bool in_aggregate;
    bool in_window;
    bool in_any_value;

    /* Of an UPDATE: for each column of `updated`, what it has been set to so far, or NULL. */
    const Source *updated;
    Expression **assigned;
    const Source *proposed; /* in ON DUPLICATE KEY UPDATE: what VALUES() reads */
} Scope;

/* binder.c: making the parts of a plan */

Scope scope_root(Binder *binder);
Scope scope_inside(Scope *parent);
bool scope_has_mode(const Scope *scope, uint32_t mode);
Query *query_create(Binder *binder, QueryKind kind);
void query_add_column(Binder *binder, Query *query, ResultColumn column);
void query_add_output(Binder *binder, Query *query, const char *name, Expression *value);
void query_set_output(Query *query, size_t index, Expression *value);
/* The rows must last as long as the plan. */
Query *query_of_rows(Binder *binder, const RowCollector *rows);
/* SELECT * FROM (query) */
Query *query_wrap(Binder *binder, Query *query);
/* The query, wrapped unless its outputs can be replaced without changing which rows it has. */
Query *query_open(Binder *binder, Query *query);
void query_make_distinct(Binder *binder, Query *select);
/* Gives a query the columns of `targets`, converted as strict assignments. */
Query *query_assign(Binder *binder, Query *query, const Fields *targets, Error *error);
Source *source_create(Binder *binder, SourceKind kind);
Expression *source_add_column(Binder *binder, Source *source, Field field);
/* Gives the source the query's columns. */
void source_take_columns(Binder *binder, Source *source, const Query *query);
Source *source_of_query(Binder *binder, Query *query);
/* What to group by: never a bare constant, which DuckDB would take for an ordinal. */
Expression *binder_group_key(Binder *binder, Expression *value);
MUST_USE bool binder_check_size(const Binder *binder, Error *error);

/* For text that is MySQL's whatever the session's dialect, such as a column's default. */
Expression *bind_mysql_expression(Scope *scope, const Node *node, Error *error);

/* names.c */

const char *clause_name(Clause clause);
bool source_is_named(const Source *source, const char *const *qualifier, size_t count);
/* In this scope's FROM alone. `found->column` is NULL if absent; `fields` gets how many of the
 * last parts name fields within the column. Fails if the name is ambiguous. */
MUST_USE bool scope_find_column(const Scope *scope, const TextList *parts, Visible *found,
                                size_t *fields, Error *error);
/* As scope_find_column, for a name that must be a whole column. */
PlanColumn *scope_require_column(const Scope *scope, const TextList *parts, Error *error);
/* `*found` is NULL if absent. Fails if different outputs have the name. */
MUST_USE bool scope_find_output(Scope *scope, const char *name, Output **found, Error *error);
/* Whether two expressions are alike, once their names are resolved. */
bool scope_nodes_equal(Scope *scope, const Node *a, const Node *b);
bool scope_sees_groups(const Scope *scope);
/* The columns that `*` or `t.*` stands for. */
MUST_USE bool scope_expand_star(Scope *scope, const TextList *qualifier, FromItem *columns,
                                Error *error);
/* In one row, whatever the clause. */
Expression *bind_row_value(Scope *scope, const Visible *visible, Error *error);
Expression *bind_output(Scope *scope, const Output *output, Error *error);
Expression *bind_column(Scope *scope, const Node *node, Error *error);

/* bind_expression.c */

Expression *bind_expression(Scope *scope, const Node *node, Error *error);
MUST_USE bool bind_expressions(Scope *scope, const Nodes *nodes, Expressions *values, Error *error);
/* For WHERE, ON and HAVING, which do not tell NULL from false. */
MUST_USE bool bind_conjuncts(Scope *scope, const Node *node, Expressions *conjuncts, Error *error);
/* A count of rows: a literal or parameter. */
MUST_USE bool bind_count(Scope *scope, const Node *node, const char *clause, int64_t *count,
                         Error *error);
/* Leaves out a constant key. */
void add_ordering(Scope *scope, Orderings *order, const SortKey *key, Expression *value);

/* bind_call.c */

bool is_built_in(Typing *typing, const char *name);
Expression *bind_function(Scope *scope, const Node *node, Error *error);
/* As bind_expressions; `*` stands for the columns of FROM. */
MUST_USE bool bind_arguments(Scope *scope, const Nodes *nodes, Expressions *values, Error *error);
/* time + INTERVAL, or with `backwards` time - INTERVAL. */
Expression *bind_shift(Scope *scope, const Node *time, const Node *interval, bool backwards,
                       Error *error);

/* bind_stored.c */

/* `*result` is NULL if no stored function has the name. */
MUST_USE bool bind_stored_call(Scope *scope, const FunctionCall *call, Expression **result,
                               Error *error);
/* `body` is the scope or one around it. `*value` is NULL if the name is no parameter's. */
MUST_USE bool bind_argument(Scope *scope, Scope *body, const TextList *parts, Expression **value,
                            Error *error);

/* bind_comparison.c: of values, rows and subqueries */

Expression *bind_comparison(Scope *scope, const Node *node, Error *error);
Expression *bind_in_list(Scope *scope, const Node *node, Error *error);
/* With `only_truth`, the result may be false where it should be NULL. */
Expression *bind_in_subquery(Scope *scope, const Node *node, bool only_truth, Error *error);
Expression *bind_quantified(Scope *scope, const Node *node, Error *error);
Expression *bind_exists(Scope *scope, const Node *node, Error *error);
/* A subquery or a row, where one value is wanted. */
Expression *bind_single_value(Scope *scope, const Node *node, Error *error);
/* Whether `rows` holds a row that equals `row`, with NULL equal to NULL. */
Expression *binder_contains_row(Binder *binder, Source *rows, const Expressions *row);

/* grouping.c */

MUST_USE bool bind_group_by(Scope *scope, const Aggregation *aggregation, Error *error);
/* The grouping key that a node repeats, or NULL. */
Expression *grouping_find_key(Scope *scope, const Node *node);
bool grouping_has_column(const Scope *scope, const PlanColumn *column);
/* Whether exactly one grouping column has the name. */
bool grouping_find_column(const Scope *scope, const char *name, PlanColumn **found);
/* A column's value in a group. */
Expression *grouping_read(Scope *scope, Expression *value, const PlanColumn *column, Error *error);
Expression *bind_aggregate(Scope *scope, const Node *node, Error *error);
Expression *bind_grouping_function(Scope *scope, const Node *node, Error *error);
/* Puts each total after its groups, as MySQL does when ROLLUP has no ORDER BY. */
void grouping_order_totals(Scope *scope);
MUST_USE bool bind_call_arguments(Scope *scope, const FunctionCall *call, AggregateCall *bound,
                                  Error *error);

/* bind_window.c */

Expression *bind_window_call(Scope *scope, const Node *node, Error *error);
MUST_USE bool check_window_names(const Scope *scope, Error *error);

/* bind_from.c, bind_table.c */

MUST_USE bool bind_from(Scope *scope, const Node *node, Error *error);
FromItem from_item_of(Binder *binder, Source *source);
/* Gives a query's columns the names of a column list, if there is one, and checks that they
 * differ. */
MUST_USE bool name_columns(Binder *binder, Query *query, const char *table, const TextList *names,
                           Error *error);
Source *source_of_common(Binder *binder, CommonTable *common);
/* Asks the metastores for all of the query's tables at once, for bind_relation to find. */
void bind_fetch_ahead(Binder *binder, const Node *query);
Source *bind_relation(Scope *scope, const Relation *relation, Error *error);

/* bind_view.c */

/* The full name that a written one stands for, within a view or outside any. */
MUST_USE bool scope_qualify(const Scope *scope, TableName written, ObjectName *name, Error *error);
bool object_names_equal(ObjectName a, ObjectName b);
/* Whether the view or function is being read already. */
bool scope_is_within(const Scope *scope, const ViewFrame *frame);
Source *bind_local_view(Scope *scope, const LocalTable *table, Error *error);
Source *bind_metastore_view(Scope *scope, const Resolved *resolved, Error *error);

/* expansion.c: these note what a view's stored text must spell out, if one is being stored */

MUST_USE bool expand_table(const Scope *scope, const Node *relation, const Source *source,
                           Error *error);
/* `first` is the first of the scope's outputs that the target gave. */
void expand_target(const Scope *scope, const Node *target, size_t first);

/* bind_generator.c: Hive's table functions */

/* Adds the function's rows and columns to `item`, which is the bound child. */
MUST_USE bool bind_lateral_view(Scope *outer, const LateralView *view, FromItem *item,
                                Error *error);
/* The same SELECT with LATERAL VIEW in place of a table function in its list; else `projection`. */
const Projection *lift_generator(Scope *scope, const Projection *projection, Error *error);

/* bind_sample.c */

Source *bind_sample(Scope *outer, Source *table, const Sample *sample, Error *error);

/* bind_information.c */

bool names_information(const Scope *scope, TableName written);
Source *bind_information(Scope *scope, const Relation *relation, Error *error);

/* bind_select.c, bind_set.c, bind_with.c */

/* `place` counts from 0. */
const char *output_name(const Scope *scope, const Target *target, size_t place);
Query *bind_nested_query(Scope *outer, const Node *node, Error *error);
/* `*place` counts from 1, and is 0 if the node is no ordinal. Fails if it is out of range. */
MUST_USE bool read_ordinal(const Node *node, size_t count, Clause clause, size_t *place,
                           Error *error);
/* Finds the output that an ordinal names; `*found` is NULL if the node is no ordinal. */
MUST_USE bool scope_find_ordinal(Scope *scope, const Node *node, Output **found, Error *error);
Query *limit_query(Scope *outer, Query *query, const Limit *limit, Error *error);
MUST_USE bool check_column_counts(size_t a, size_t b, Error *error);
Query *bind_set_operation(Scope *outer, const Node *node, Error *error);
/* One or more queries as one, with the columns' types unified. */
Query *unite_queries(Binder *binder, Queries operands, bool distinct, Error *error);
Query *bind_values(Scope *outer, const Node *node, Error *error);
/* Adds the tables to the scope's names. */
MUST_USE bool bind_common_tables(Scope *scope, const With *with, Error *error);
Query *attach_common_tables(const Scope *scope, Query *query);

/* bind_insert.c */

/* `row` counts from 0. */
MUST_USE bool check_value_count(size_t values, size_t columns, size_t row, Error *error);
const LocalTable *resolve_local_target(Binder *binder, ObjectName name, Error *error);
Expression *bind_default(Binder *binder, const LocalColumn *column, Error *error);
/* A value for a column of a local table: DEFAULT, or an expression, strictly converted. */
Expression *bind_assigned(Scope *scope, const Node *node, const LocalColumn *column, Error *error);
Expression *bind_now(Binder *binder, const Field *target, Error *error);
