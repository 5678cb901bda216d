/* HiveQL's meaning of expressions, which is Hive 3's. typing/ turns to these calls when the
 * dialect is not MySQL's, and they follow the rules of typing.h. A view that Spark stored is read
 * by the same rules, amended where Spark's differ. */
#pragma once

#include "plan/typing/typing.h"

/* With the type that Hive gives such a literal. */
Expression *hive_literal(Typing *typing, Value value);

/* The narrowest of Hive's types that holds one of MySQL's, such as BIGINT for INT UNSIGNED. */
Type hive_type_for(Type type);

/* A scalar function or an operator, by the names that typing_call takes. */
Expression *hive_function_call(Typing *typing, const char *name, Expressions arguments,
                               Error *error);
/* Whether Hive has a scalar function of this name, which Tarn either runs or refuses. */
bool hive_has_function(Arena *arena, const char *name);

/* INTERVAL amount unit. An interval's type is one of text, so that any client can show it. */
Expression *hive_interval(Typing *typing, Expression *amount, const char *unit, Error *error);
bool hive_is_interval(Type type);
/* A number by which an interval of this type, or the text of one, is ordered. */
Expression *hive_interval_key(Typing *typing, Expression *value, Type interval);

/* A value that cannot be converted gives NULL. */
Expression *hive_convert(Typing *typing, Expression *value, Type type);
/* As hive_convert, but refuses at once a pair of types that has no conversion. */
Expression *hive_cast(Typing *typing, Expression *value, Type type, Error *error);
MUST_USE bool hive_common_type(Typing *typing, Expressions values, Type *type, Error *error);
/* Brings two operands of a comparison into one class, within which the dialects agree. */
void hive_align(Typing *typing, Expression **left, Expression **right);

/* a[i], from 0, or m[k]. */
Expression *hive_subscript(Typing *typing, Expression *value, Expression *index, Error *error);
/* a.f of an array of structs: the array of that field. */
Expression *hive_field_of_each(Typing *typing, Expression *array, const char *name, Error *error);

/* A result column in the form in which a client gets it. */
Expression *hive_for_client(Typing *typing, Expression *value);

/* Whether a row with these keys is in a bucket, counted from 0. Tables of `bucketing_version` 2
 * use Murmur3. */
Expression *hive_is_in_bucket(Typing *typing, Expressions keys, bool by_murmur, int64_t bucket,
                              int64_t buckets, Error *error);

bool hive_is_aggregate(const char *name);
Expression *hive_aggregate(Typing *typing, const AggregateCall *call, Error *error);

/* What a table function, such as explode, makes of one row: a row for each element of an array. */
typedef struct Generated {
    Expression *array;
    Fields columns;
    /* An element is a struct with a field for each column, or an array with an item for each, or
     * else the only column. */
    TypeKind element_layout;
} Generated;

bool hive_is_generator(const char *name);
/* With `outer`, there is a row of NULLs in place of none. */
MUST_USE bool hive_generate(Typing *typing, const char *name, Expressions arguments, bool outer,
                            Generated *generated, Error *error);
Expression *hive_generated_column(Typing *typing, const Generated *generated, Expression *element,
                                  size_t index);
