/* The meaning of expressions: MySQL's, unless the dialect is one of those of plan/hive/. Each call
 * takes bound operands, none of them NULL pointers, and returns a typed expression in which every
 * conversion is explicit. Operations on constants give constants. A call that takes no Error cannot
 * fail. Lists are copied. */
#pragma once

#include "base/error.h"
#include "plan/expression.h"

typedef enum Dialect {
    DIALECT_MYSQL,
    DIALECT_HIVE,
    DIALECT_SPARK, /* only of a view that Spark stored */
} Dialect;

/* What a statement's expressions depend on. The binder fills it once. */
typedef struct Typing {
    Arena *arena;
    Dialect dialect; /* the session's; within a view or a stored function, its own */
    bool ansi;       /* Spark's ANSI mode: a failed cast or an overflow is an error */
    const TimeZone *zone;
    int64_t now; /* the instant at which the statement began */
    /* In a write, what would be a warning (division by zero, 'x' + 1) is an error. */
    bool strict;
    /* Takes the warnings that constant expressions raise. May be NULL. */
    void (*warn)(void *context, const Error *warning);
    void *warn_context;

    const char *catalog;
    const char *database;     /* or NULL */
    const char *user;         /* USER(): name@client */
    const char *current_user; /* CURRENT_USER(): name@host of the account */
    const char *version;
    uint64_t connection_id;
    uint64_t last_insert_id;
    int64_t row_count;
    int64_t found_rows;
    uint64_t group_concat_max_len; /* 0 for no limit */
} Typing;

static inline bool typing_is_hive(const Typing *typing) {
    return typing->dialect != DIALECT_MYSQL;
}

static inline Typing typing_as_mysql(const Typing *typing) {
    Typing mysql = *typing;
    mysql.dialect = DIALECT_MYSQL;
    return mysql;
}

/* A literal, parameter or variable, with the type that MySQL gives it. */
Expression *typing_constant(Typing *typing, Value value);
/* 0x41, x'41' and b'1': bytes, but a number wherever one is wanted. */
Expression *typing_hex_literal(Typing *typing, Slice bytes);

/* A scalar function, by its name in any case; ERROR_UNKNOWN_FUNCTION if there is none. Operators
 * and special syntax are functions too:
 *   "+" "-" "*" "/" "div" "%" "&" "|" "^" "<<" ">>" "xor" (a, b);  "-" "~" "binary" (a)
 *   "like" (text, pattern[, escape]);  "regexp" (text, pattern)
 *   "date_add" "date_sub" (time, amount, unit), for time + INTERVAL amount unit as well
 *   "extract" (unit, time);  "timestampadd" "timestampdiff" (unit, a, b);  "get_format" (kind, s)
 *   "trim" "ltrim" "rtrim" (text[, what]);  "position" (what, text);  "substring" (text, from[, n])
 * A unit is a text constant such as 'DAY' or 'hour_minute'. */
Expression *typing_call(Typing *typing, const char *name, Expressions arguments, Error *error);

/* Whether the dialect has a built-in function of any kind by this name. */
bool typing_has_function(Typing *typing, const char *name);

/* INTERVAL amount unit, as a BIGINT count of months, or else of microseconds. */
Expression *typing_interval(Typing *typing, Expression *amount, const char *unit, bool *in_months,
                            Error *error);

/* A BOOLEAN: whether the value is other than zero. For WHERE, ON and HAVING. */
Expression *typing_condition(Typing *typing, Expression *value);
/* OPERATION_AND or OPERATION_OR, of one or more values of any type. */
Expression *typing_logic(Typing *typing, Operation operation, Expressions values);
Expression *typing_not(Typing *typing, Expression *value);
/* IS [NOT] NULL, which is IS [NOT] UNKNOWN too. */
Expression *typing_is_null(Typing *typing, Expression *value, bool negated);
/* IS [NOT] TRUE and IS [NOT] FALSE. */
Expression *typing_is_truth(Typing *typing, Expression *value, bool truth, bool negated);

/* From OPERATION_EQUAL to OPERATION_NULL_SAFE_EQUAL. */
Expression *typing_compare(Typing *typing, Operation operation, Expression *left,
                           Expression *right);
/* Replaces both, so that DuckDB's plain = and < on them give MySQL's answer. */
void typing_make_comparable(Typing *typing, Expression **left, Expression **right);
/* The list is not empty. */
Expression *typing_in(Typing *typing, Expression *value, Expressions list);
Expression *typing_between(Typing *typing, Expression *value, Expression *least,
                           Expression *greatest);

/* `branches` is WHEN, THEN, WHEN, THEN, ...; `operand` and `otherwise` may be NULL. */
Expression *typing_case(Typing *typing, Expression *operand, Expressions branches,
                        Expression *otherwise, Error *error);

/* The type that holds all of one or more values: for UNION, VALUES and USING. */
MUST_USE bool typing_common_type(Typing *typing, Expressions values, Type *type, Error *error);
/* An implicit conversion. A nested `type` must come from typing_common_type. A nested value
 * converts as its JSON text: to send one to a client, convert it to TYPE_JSON. */
Expression *typing_convert(Typing *typing, Expression *value, Type type);
/* CAST and CONVERT. SIGNED and UNSIGNED are BIGINT; CHAR and BINARY with no length are TYPE_TEXT
 * and TYPE_BLOB. */
Expression *typing_cast(Typing *typing, Expression *value, Type type, Error *error);
/* A strict assignment: the result has the target's type, and a value that does not fit it is an
 * error, here for a constant and otherwise when it is computed. NULL passes. In a write,
 * HiveQL casts the value first, and so stores NULL for one that does not fit. */
Expression *typing_assign(Typing *typing, Expression *value, const Field *target, Error *error);
/* COLLATE, with the collation's name. */
Expression *typing_collate(Typing *typing, Expression *value, const char *collation, Error *error);

/* What to group, partition or remove duplicates by, and what to sort by. Each is `value` itself
 * unless it ignores case, is an interval, or (for sorting) is an ENUM or SET. */
Expression *typing_group_key(Typing *typing, Expression *value);
Expression *typing_sort_key(Typing *typing, Expression *value);

/* s.f, and a[i] (from 1) or m[k]. */
Expression *typing_field(Typing *typing, Expression *value, const char *name, Error *error);
Expression *typing_subscript(Typing *typing, Expression *value, Expression *index, Error *error);

typedef struct AggregateOrder {
    Expression *key; /* as written, not a sort key */
    bool descending;
    bool nulls_first; /* only collect_list and collect_set heed it */
} AggregateOrder;

typedef struct AggregateCall {
    const char *name;
    Expressions arguments; /* none for COUNT(*) */
    bool distinct;
    VECTOR(AggregateOrder) order; /* GROUP_CONCAT's */
    Expression *separator;        /* GROUP_CONCAT's constant, or NULL */
    struct Window *window;        /* if it has OVER */
} AggregateCall;

bool typing_is_aggregate(const Typing *typing, const char *name);
/* ROW_NUMBER, LAG and the others that need OVER. */
bool typing_is_window_function(const char *name);
/* Either kind of function. The result is calls over one or more EXPRESSION_AGGREGATE nodes, or with
 * a window over EXPRESSION_WINDOW nodes; the arguments occur only under those nodes. */
Expression *typing_aggregate(Typing *typing, const AggregateCall *call, Error *error);
