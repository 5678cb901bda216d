/* The calls that Spark can compute with Tarn's meaning, under spark_settings. Any other has no
 * form. Where Spark's digits do not suffice, a form fails rather than rounds. */
#include "engine/spark/emit.h"
#include "plan/typing/formula.h"
#include "plan/typing/operand.h"

#include <ctype.h>
#include <string.h>

enum {
    /* Each division repeats its operands. */
    MAX_FORMULA_STEPS = 15
};

/* MySQL maps each character to one, where Spark's upper case of ß is SS. */
#define EACH_CHARACTER(whole, each)                                                                \
    "CASE WHEN octet_length($1) = length($1) THEN " whole                                          \
    " ELSE array_join(transform(split($1, ''), c -> " each "), '') END"

/* By the function's name and how many arguments it has. */
static const struct {
    const char *function;
    size_t count;
    const char *form;
} named_forms[] = {
    {"abs", 1, "abs($1)"},
    {"negate", 1, "(- $1)"},
    {"saturate", 1, "$1"},
    {"in_range", 3, "($1 BETWEEN $2 AND $3)"},
    {"year", 1, "year($1)"},
    {"quarter", 1, "quarter($1)"},
    {"month", 1, "month($1)"},
    {"dayofmonth", 1, "day($1)"},
    {"dayofyear", 1, "dayofyear($1)"},
    {"dayofweek", 1, "dayofweek($1)"},
    {"weekday", 1, "weekday($1)"},
    {"last_day", 1, "last_day($1)"},
    {"datediff", 2, "datediff($1, $2)"},
    {"to_local", 2, "convert_timezone('UTC', $2, CAST($1 AS TIMESTAMP_NTZ))"},
    {"length", 1, "octet_length($1)"},
    {"char_length", 1, "length($1)"},
    {"trim", 1, "trim($1)"},
    {"ltrim", 1, "ltrim($1)"},
    {"rtrim", 1, "rtrim($1)"},
    {"reverse", 1, "reverse($1)"},
    {"replace", 3, "replace($1, $2, $3)"},
    {"md5", 1, "md5($1)"},
    {"sha1", 1, "sha1($1)"},
    {"lower", 1, EACH_CHARACTER("lower($1)", "left(lower(c), 1)")},
    {"upper", 1,
     EACH_CHARACTER("upper($1)", "CASE WHEN length(upper(c)) = 1 THEN upper(c) WHEN "
                                 "length(initcap(c)) = 1 THEN initcap(c) ELSE c END")},
    {"hive.lower", 1, "lower($1)"},
    {"hive.upper", 1, "upper($1)"},
    {"hive.negate", 1, "(- $1)"},
    {"hive.datediff", 2, "datediff($1, $2)"},
    {"ntile", 1, "ntile(CAST($1 AS INT))"},
    {"lag", 2, "lag($1, CAST($2 AS INT))"},
    {"lag", 3, "lag($1, CAST($2 AS INT), $3)"},
    {"lead", 2, "lead($1, CAST($2 AS INT))"},
    {"lead", 3, "lead($1, CAST($2 AS INT), $3)"},
};

/* A template of DuckDB's that has only these words means the same to Spark. */
static const char shared_words[] =
    " CASE WHEN THEN ELSE END IS NOT NULL AND OR IN BETWEEN DISTINCT FROM coalesce nullif count sum"
    " avg min max first grouping stddev_pop stddev_samp var_pop var_samp row_number rank dense_rank"
    " percent_rank cume_dist lag lead first_value last_value substr"
    " CAST AS TINYINT SMALLINT INTEGER BIGINT DECIMAL ";

static bool is_shared(Arena *arena, const char *sql) {
    while (*sql) {
        size_t length = 0;
        while (isalpha((uint8_t)sql[length]) || sql[length] == '_') {
            length++;
        }
        if (length > 0 ? !strstr(shared_words, arena_printf(arena, " %.*s ", (int)length, sql))
                       : !strchr(" $0123456789(),+-*&<>=", *sql)) {
            return false;
        }
        sql += MAXIMUM(length, 1);
    }
    return true;
}

static Type type_at(const Expression *call, size_t index) {
    return call->arguments.items[index]->type;
}

/* Part of a decimal computation, as a template. */
typedef struct Term {
    const char *sql;
    int scale;
} Term;

static Term term_of(Arena *arena, const Expression *call, size_t index) {
    Type type = type_at(call, index);
    const char *cast = type.kind == TYPE_DECIMAL ? "" : "::DECIMAL(19,0)";
    return (Term){arena_printf(arena, "$%zu%s", index + 1, cast), type.scale};
}

/* In a write, a division by zero is an error. */
static const char *divisor_of(Arena *arena, const Expression *call, const char *sql) {
    return text_starts_with(call->sql, "tarn_strict(") ? sql
                                                       : arena_printf(arena, "nullif(%s, 0)", sql);
}

/* Cut off after `scale` digits. With the remainder taken away, Spark has nothing to round. */
static Term divide(Arena *arena, const Expression *call, Term left, Term right, int scale) {
    int common = MAXIMUM(left.scale, scale + right.scale);
    if (common >= DECIMAL_MAX_PRECISION - 2) {
        return (Term){0};
    }
    const char *dividend = arena_printf(arena, "CAST(%s AS DECIMAL(38,%d))", left.sql, common);
    const char *divisor = divisor_of(
        arena, call, arena_printf(arena, "CAST(%s AS DECIMAL(38,%d))", right.sql, right.scale));
    return (Term){arena_printf(arena, "CAST((%s - %s %% (%s * 1E-%dBD)) / %s AS DECIMAL(38,%d))",
                               dividend, dividend, divisor, scale, divisor, scale),
                  scale};
}

static Term combine(Arena *arena, char step, Term left, Term right) {
    int scale = step == '*' ? left.scale + right.scale : MAXIMUM(left.scale, right.scale);
    bool known = strchr("+-*", step) && scale <= DECIMAL_MAX_PRECISION;
    return known ? (Term){arena_printf(arena, "(%s %c %s)", left.sql, step, right.sql), scale}
                 : (Term){0};
}

static const char *formula_form(Arena *arena, const Expression *call) {
    Slice steps = call->arguments.items[0]->value.bytes;
    if (steps.length > MAX_FORMULA_STEPS || is_whole(call->type)) {
        return NULL;
    }
    Term stack[MAX_FORMULA_STEPS] = {0};
    size_t depth = 0;
    for (size_t i = 0, operand = 1; i < steps.length; i++) {
        char step = steps.data[i];
        if (step == FORMULA_OPERAND) {
            stack[depth++] = term_of(arena, call, operand++);
        } else if (depth >= 1 && (step == FORMULA_NEGATE || step == FORMULA_ABSOLUTE)) {
            stack[depth - 1].sql = arena_printf(
                arena, "%s(%s)", step == FORMULA_NEGATE ? "negative" : "abs", stack[depth - 1].sql);
        } else if (depth >= 2) {
            Term right = stack[--depth];
            Term *left = &stack[depth - 1];
            /* One digit more than the result has decides how a last quotient is rounded. */
            int scale = formula_quotient_scale(left->scale, right.scale);
            bool is_rounded = i + 1 == steps.length && call->type.kind == TYPE_DECIMAL;
            scale = is_rounded ? MINIMUM(scale, call->type.scale + 1) : scale;
            *left = step == '/' ? divide(arena, call, *left, right, scale)
                                : combine(arena, step, *left, right);
            if (!left->sql) {
                return NULL;
            }
        }
    }
    return stack[0].sql;
}

/* The low 64 bits of a whole number, as Java keeps them. */
static const char *wrapped(Arena *arena, const char *sql) {
    return arena_printf(
        arena, "(pmod(%s + 9223372036854775808BD, 18446744073709551616BD) - 9223372036854775808BD)",
        sql);
}

static const char *operator_form(SparkEmitter *emitter, const Expression *call, char step,
                                 bool of_hive) {
    Arena *arena = emitter->arena;
    if (step == '%' || (step == '/' && call->type.kind == TYPE_DOUBLE)) {
        return arena_printf(arena, "($1 %c %s)", step, divisor_of(arena, call, "$2"));
    }
    if (type_is_floating(call->type)) {
        return arena_printf(arena, "($1 %c $2)", step);
    }
    Term left = term_of(arena, call, 0);
    Term right = term_of(arena, call, 1);
    Term result = step == '/' ? divide(arena, call, left, right, call->type.scale + 1)
                              : combine(arena, step, left, right);
    if (!of_hive || !result.sql) {
        return result.sql;
    }
    if (call->type.kind == TYPE_DECIMAL) {
        return arena_printf(arena, "try_cast(%s AS %s)", result.sql,
                            spark_type(emitter, call->type));
    }
    return call->type.kind == TYPE_BIGINT && !text_starts_with(call->sql, "tarn_strict(")
               ? wrapped(arena, result.sql)
               : result.sql;
}

/* The conversions in which neither engine has a choice. */
static const char *conversion_form(const Expression *call) {
    Type from = type_at(call, 0);
    Type to = call->type;
    bool plain = (type_is_numeric(from) && to.kind == TYPE_DOUBLE) ||
                 ((type_is_integer(from) || from.kind == TYPE_DATE) && to.kind == TYPE_TEXT) ||
                 (from.kind == TYPE_DATE && to.kind == TYPE_DATETIME) ||
                 (from.kind == TYPE_DATETIME && to.kind == TYPE_DATE);
    return plain ? "$1" : NULL;
}

/* Arguments in a list between the name's parentheses. */
static const char *listed_form(Arena *arena, const Expression *call, const char *opening,
                               size_t first, const char *closing) {
    return list_template(&(Typing){.arena = arena}, opening, ", ", closing, first,
                         call->arguments.count);
}

static bool is_called(const Expression *call, const char *name) {
    return strcmp(call->function, name) == 0;
}

/* Of the functions whose form depends on their arguments. */
static const char *computed_form(SparkEmitter *emitter, const Expression *call) {
    Arena *arena = emitter->arena;
    bool of_hive = text_starts_with(call->function, "hive.");
    const char *name = call->function + (of_hive ? strlen("hive.") : 0);
    if (strlen(name) == 1 && strchr("+-*/%", *name)) {
        return operator_form(emitter, call, *name, of_hive);
    }
    if (strcmp(name, "div") == 0 && type_is_integer(type_at(call, 0)) &&
        type_is_integer(type_at(call, 1))) {
        return arena_printf(arena, "($1 DIV %s)", divisor_of(arena, call, "$2"));
    }
    if (is_called(call, "formula")) {
        return formula_form(arena, call);
    }
    if (is_called(call, "hive.spark_cast") && call->type.kind == TYPE_BIGINT &&
        type_at(call, 0).kind == TYPE_DECIMAL && type_at(call, 0).scale == 0) {
        return wrapped(arena, "$1");
    }
    if (is_called(call, "convert") || is_called(call, "hive.cast")) {
        return conversion_form(call);
    }
    if (strcmp(name, "round") == 0 && call->arguments.count >= 2 &&
        type_at(call, 0).kind == TYPE_DECIMAL &&
        is_constant_within(call->arguments.items[1], 0, DECIMAL_MAX_PRECISION)) {
        return "round($1, CAST($2 AS INT))";
    }
    if (is_called(call, "in_list")) {
        return listed_form(arena, call, "($1 IN (", 2, "))");
    }
    bool joins = is_called(call, "concat") || is_called(call, "concat_ws");
    return joins ? listed_form(arena, call, arena_printf(arena, "%s(", name), 1, ")") : NULL;
}

static const char *named_form(const Expression *call) {
    for (size_t i = 0; i < COUNT_OF(named_forms); i++) {
        if (is_called(call, named_forms[i].function) &&
            named_forms[i].count == call->arguments.count) {
            return named_forms[i].form;
        }
    }
    return NULL;
}

static bool takes_bytes(const Expression *call) {
    bool found = false;
    for (size_t i = 0; i < call->arguments.count; i++) {
        found |= type_is_binary(type_at(call, i));
    }
    return found;
}

const char *spark_form(SparkEmitter *emitter, const Expression *call) {
    if (call->operation == OPERATION_CAST) {
        /* DuckDB rounds to an integer, and Spark cuts. */
        Type from = type_at(call, 0);
        return type_is_integer(call->type) && (type_is_floating(from) || from.scale > 0) ? NULL
                                                                                         : "$1";
    }
    if (call->operation == OPERATION_LIKE) {
        return "($1 LIKE replace($2, '\\\\', '\\\\\\\\'))";
    }
    if (call->function && is_called(call, "sum") && is_whole(type_at(call, 0))) {
        return strstr(call->sql, "DISTINCT") ? "sum(DISTINCT $1::DECIMAL(19,0))"
                                             : "sum($1::DECIMAL(19,0))";
    }
    const char *form = call->function && !takes_bytes(call) ? named_form(call) : NULL;
    if (form || is_shared(emitter->arena, call->sql)) {
        return form ? form : call->sql;
    }
    return call->function && !takes_bytes(call) ? computed_form(emitter, call) : NULL;
}
