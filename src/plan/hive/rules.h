/* What the files of HiveQL's rules share. Private to plan/.
 *
 * Their rows are those of typing/function.h, with names that begin with "hive.", and with these
 * letters in a signature:
 *   a  as it is      p  any but a nested value   n  a number; text becomes DOUBLE
 *   i  BIGINT        d  DOUBLE                   c  BOOLEAN
 *   t  STRING        b  STRING or BINARY         D  DATE       T  TIMESTAMP */
#pragma once

#include "plan/hive/hive.h"
#include "plan/typing/function.h"
#include "plan/typing/operand.h"

#define HIVE_PREFIX "hive."

/* Each ends in a row with no name. */
extern const Function hive_arithmetic_functions[], hive_cast_functions[],
    hive_collection_functions[], hive_conditional_functions[], hive_date_functions[],
    hive_date_pattern_functions[], hive_encoding_functions[], hive_formatting_functions[],
    hive_hash_functions[], hive_interval_functions[], hive_json_functions[], hive_mask_functions[],
    hive_math_functions[], hive_percentile_functions[], hive_regexp_functions[],
    hive_rounding_functions[], hive_string_functions[], hive_url_functions[],
    hive_xpath_functions[];

/* By its name without the prefix, inner functions included. NULL if there is none. */
const Function *hive_function_find(Slice name);

/* As function_apply_as. Where Hive gives NULL, only Spark's ANSI mode makes a call fail. */
Expression *hive_apply_as(Typing *typing, const Function *function, const char *sql, Type type,
                          Expressions arguments);
Expression *hive_apply(Typing *typing, const Function *function, Type type, Expressions arguments);
Expression *hive_apply_named(Typing *typing, const char *name, Type type, Expressions arguments);
/* DuckDB's own SQL, whose result may be NULL. */
Expression *hive_native(Typing *typing, const char *sql, Type type, Expressions arguments);
Type hive_result_type(Typing *typing, const Function *function);

/* A row's `build`, for a function that means what MySQL's does once its arguments are converted.
 * The row's `sql` is MySQL's name for it. */
Expression *hive_build_as_mysql(Typing *typing, const Function *function, Expressions arguments,
                                Error *error);
#define AS_MYSQL(name) .sql = (name), .build = hive_build_as_mysql

/* Sets ERROR_NOT_SUPPORTED, and returns NULL. */
Expression *hive_refuse(const char *what, const char *remedy, Error *error);

static inline bool is_spark(const Typing *typing) {
    return typing->dialect == DIALECT_SPARK;
}

/* types.c */

Type hive_timestamp_type(void);
Expression *hive_value(Typing *typing, Expression *value);
/* The DECIMAL that holds any value of an exact type. */
Type hive_decimal_for(Type type);
/* The later of two number types in Hive's order: the integers, DECIMAL, FLOAT, DOUBLE. */
TypeKind hive_wider_kind(Type a, Type b);
/* A numeric operand: text becomes DOUBLE. NULL, with the error set, if it can be none. */
Expression *hive_number(Typing *typing, const char *function, Expression *value, Error *error);

/* cast.c */

/* The low bits of a number, as Java narrows one to an integer of this kind. */
int64_t hive_wrap(Int128 number, TypeKind kind);
/* Java's (long). */
int64_t hive_double_to_long(double real);
/* The call's DECIMAL result, rounded half away from zero. NULL if it does not fit. */
Value hive_decimal_result(Call *call, Value number);

/* Text as a DATE or a timestamp for a function of dates, which carries a field that is too large
 * into the next: 2014-02-30 is 2014-03-02. Any other value is cast. */
Expression *hive_lenient_time(Typing *typing, Expression *value, Type type, Error *error);

/* intervals.c */

/* + or -, of one operand or two, where one is a time or an interval. */
Expression *hive_add_times(Typing *typing, Expressions operands, bool subtracts, Error *error);
/* year(interval) and its like. */
Expression *hive_interval_part(Typing *typing, Expression *interval, const char *part,
                               Error *error);

/* collections.c: the variable of a DuckDB lambda, and the array of a body over it */

Expression *hive_item(Typing *typing, Type type);
Expression *hive_transform(Typing *typing, Expression *array, Expression *body);
/* Of a struct, from 0. */
Expression *hive_field(Typing *typing, Expression *value, size_t index);
/* The keys (0) or the values (1) of a map, as an array. */
Expression *hive_map_part(Typing *typing, Expression *map, size_t index);
Expression *hive_struct(Typing *typing, Fields fields, Expressions values);
