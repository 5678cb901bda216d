/* A bound, typed expression. It lives in its statement's arena, may be shared by several parents,
 * and at run time has exactly the DuckDB form of its type. */
#pragma once

#include "algebra/value.h"

typedef enum ExpressionKind {
    EXPRESSION_CONSTANT,
    EXPRESSION_COLUMN,
    EXPRESSION_CALL,
    /* These two are one DuckDB call each, and are found only under the calls that typing.h returns
     * with them. Their own DuckDB type may be wider than `type`. */
    EXPRESSION_AGGREGATE,
    EXPRESSION_WINDOW, /* `sql` is followed by OVER (...) */
    EXPRESSION_SUBQUERY,
} ExpressionKind;

/* Set on a call that is SQL's plain operator on its arguments, as their values stand. The operands
 * of a comparison are both exact numbers (integers and decimals of any size and scale), or else of
 * one ValueKind. A lone constant operand is on the right. */
typedef enum Operation {
    OPERATION_OTHER,
    OPERATION_AND, /* these two take two or more arguments */
    OPERATION_OR,
    OPERATION_NOT,
    OPERATION_EQUAL,
    OPERATION_NOT_EQUAL,
    OPERATION_LESS,
    OPERATION_LESS_OR_EQUAL,
    OPERATION_GREATER,
    OPERATION_GREATER_OR_EQUAL,
    OPERATION_NULL_SAFE_EQUAL,
    OPERATION_IS_NULL,
    OPERATION_IS_NOT_NULL,
    OPERATION_IN,      /* the operand, then the list */
    OPERATION_BETWEEN, /* the operand, the least, the greatest */
    OPERATION_LIKE,    /* text and a constant pattern, in which only % and _ are special */
    OPERATION_CAST,    /* DuckDB's own cast of one argument: NULL if and only if that is */
} Operation;

/* Where MySQL's rules look beyond an operand's type. Only typing/ reads it. */
typedef enum Origin {
    ORIGIN_PLAIN,
    ORIGIN_HEX_LITERAL, /* bytes that are a number wherever one is wanted */
    ORIGIN_COLLATE,     /* its collation was asked for by name, and so wins */
    ORIGIN_NOT_TEXT,    /* the text of a number or a time, whose collation gives way to any other */
    ORIGIN_FORMULA,     /* a decimal that has more digits for further arithmetic; see formula.h */
} Origin;

typedef struct Expression Expression;
typedef VECTOR(Expression *) Expressions;

struct Expression {
    ExpressionKind kind;
    Operation operation;
    Type type;
    bool nullable;
    bool is_volatile; /* it, or something under it, may differ each time that it is evaluated */
    Origin origin;
    Expressions arguments; /* a constant's are only typing/'s notes */
    /* DuckDB's SQL for a call, an aggregate or a window function, with $1, $2, ... $10, ... for
     * the arguments. It holds no other `$`, and no user's text. It needs no parentheses around
     * it, and puts none around an argument. */
    const char *sql;
    /* For an emitter of another engine's SQL: the name of the call's row in typing/function.h, or
     * DuckDB's name for an aggregate or window function. NULL for any other call. */
    const char *function;
    Value value;               /* EXPRESSION_CONSTANT: NULL, or of the type's kind and scale */
    struct PlanColumn *column; /* EXPRESSION_COLUMN */
    struct Window *window;     /* EXPRESSION_WINDOW */
    struct Subquery *subquery; /* EXPRESSION_SUBQUERY */
};

/* EXPRESSIONS(left, right): a list that lasts until the end of the block. */
#define EXPRESSIONS(...)                                                                           \
    ((Expressions){.items = (Expression *[]){__VA_ARGS__},                                         \
                   .count = COUNT_OF(((Expression *[]){__VA_ARGS__}))})

/* The value is NULL or of the type's kind, and must live as long as the arena. */
Expression *expression_constant(Arena *arena, Value value, Type type);
Expression *expression_column(Arena *arena, struct PlanColumn *column, Type type, bool nullable);
/* Copies the list. The call is nullable, or volatile, if an argument is. */
Expression *expression_call(Arena *arena, const char *sql, Type type, Expressions arguments);

static inline bool expression_is_constant(const Expression *expression) {
    return expression->kind == EXPRESSION_CONSTANT;
}

static inline bool expression_is_null(const Expression *expression) {
    return expression_is_constant(expression) && expression->value.kind == VALUE_NULL;
}

/* Whether the two are written alike. Columns, windows and subqueries compare by address. */
bool expression_equals(const Expression *a, const Expression *b);
