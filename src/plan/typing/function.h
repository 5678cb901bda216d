/* The table of scalar functions and operators. Each family's file ends in its rows. */
#pragma once

#include "plan/typing/call.h"
#include "plan/typing/typing.h"

typedef enum Result {
    RESULT_OWN, /* `build`, or whoever applies an inner function, gives the type */
    RESULT_BOOLEAN,
    RESULT_INT, /* this and RESULT_TEXT_ARRAY: only in HiveQL's rows */
    RESULT_TEXT_ARRAY,
    RESULT_INTEGER,
    RESULT_UNSIGNED,
    RESULT_DOUBLE,
    RESULT_DATE,
    RESULT_TIME, /* these two have the greatest scale among the arguments */
    RESULT_DATETIME,
    RESULT_STRING, /* bytes if the `s` arguments are, else text in their collation */
    RESULT_TEXT,
    RESULT_BYTES,
    RESULT_JSON,
} Result;

enum {
    FUNCTION_TOTAL = 1,      /* NULL only if an argument is */
    FUNCTION_TAKES_NULL = 2, /* otherwise a NULL argument gives NULL, and `evaluate` is spared */
    FUNCTION_VOLATILE = 4,
};

struct Function {
    const char *name;
    /* A letter for each parameter, which says what its argument is converted to. Those after a `|`
     * are optional, and a `*` repeats the last. NULL for an inner function, which SQL cannot name.
     *   a  as it is         n  a number of its own kind   i  BIGINT      u  64 bits   d  DOUBLE
     *   t  text             b  text or bytes              s  what the `s` have in common
     *   D  DATE             T  DATETIME                   H  TIME */
    const char *signature;
    Result result;
    Value (*evaluate)(Call *call);
    /* DuckDB's form, where that agrees with `evaluate` on every input but bytes. */
    const char *sql;
    /* For a result that `result` cannot describe. It may change the converted arguments. */
    Expression *(*build)(Typing *typing, const Function *function, Expressions arguments,
                         Error *error);
    /* A string result has at most `length` characters, plus `growth` for each one of the arguments.
     * With neither, it has no bound. */
    uint16_t length;
    uint8_t growth;
    uint8_t flags;
    int variant;            /* tells apart the rows that share their code */
    double (*real)(double); /* the C library's function, for a row that is just that */
};

/* Each ends in a row with no name. */
extern const Function arithmetic_functions[], assignment_functions[], clock_functions[],
    comparison_functions[], conditional_functions[], conversion_functions[],
    date_format_functions[], date_part_functions[], encoding_functions[], formula_functions[],
    group_concat_functions[], information_functions[], interval_functions[], json_functions[],
    like_functions[], math_functions[], membership_functions[], nested_functions[],
    regexp_functions[], rounding_functions[], search_functions[], text_functions[];

/* By its exact name, inner functions included. NULL if there is none. */
const Function *function_find(Slice name);

/* The letter of a parameter, or 0 if the function has none so far along. */
char function_parameter(const Function *function, size_t index);
bool function_takes_count(const Function *function, size_t count);

/* What the row's `result` says. */
Type function_result_type(const Function *function, Expressions arguments);

/* A call on converted arguments. It is folded if they are constants, unless that fails: the
 * failure is then left to the rows, if any, that reach the call. */
Expression *function_apply(Typing *typing, const Function *function, Type type,
                           Expressions arguments);
Expression *function_apply_named(Typing *typing, const char *name, Type type,
                                 Expressions arguments);
/* With another DuckDB form than the row's. NULL has DuckDB call `evaluate`. */
Expression *function_apply_as(Typing *typing, const Function *function, const char *sql, Type type,
                              Expressions arguments);
/* The two halves of function_apply. The arguments of function_fold are constants. */
Expression *function_defer(Typing *typing, const Function *function, Type type,
                           Expressions arguments);
Expression *function_fold(Typing *typing, const Function *function, Type type,
                          Expressions arguments, Error *error);

/* Calls `evaluate`, and gives its result the call's kind and scale. */
Value function_evaluate(Call *call);

/* A deferred call is tarn(NULL::<type>, '<name>:<shapes>', arguments...), where a shape, one for
 * the result and for each argument, says what DuckDB's type does not. */
enum {
    SHAPE_PLAIN = '-',
    SHAPE_JSON = 'j',
    SHAPE_MOMENT = '0', /* plus the scale of a DATETIME or TIMESTAMP */
    SHAPE_TIME = 'A',   /* plus the scale */
};
char function_shape(Type type);
