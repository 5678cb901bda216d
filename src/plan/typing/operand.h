/* What the typing rules ask of their operands, and the implicit conversions that they share. */
#pragma once

#include "plan/typing/typing.h"

enum {
    DECIMAL_MAX_SCALE = 30,
    VARCHAR_MAX_LENGTH = 16383,
};

Expression *integer_constant(Typing *typing, int64_t integer);
/* The text must live as long as the arena. */
Expression *text_constant(Typing *typing, const char *text);
Expression *zone_constant(Typing *typing);
Expression *null_constant(Typing *typing, Type type);
/* With another type of the same DuckDB form. */
Expression *retyped(Typing *typing, Expression *value, Type type);
/* DuckDB's own cast. */
Expression *native_cast(Typing *typing, Expression *value, Type type);
/* A BOOLEAN call of one of SQL's plain operators. */
Expression *predicate(Typing *typing, Operation operation, const char *sql, Expressions operands);
/* typing_compare, on operands that are comparable already. */
Expression *compare_plainly(Typing *typing, Operation operation, Expression *left,
                            Expression *right);
/* The position from 1 of the first of the other values that equals the first, or 0. All are
 * comparable already, and each is evaluated once. */
Expression *position_among(Typing *typing, Expressions values);
/* For a volatile operand that would have to be evaluated once for each type that it meets. */
Expression *volatile_refusal(Typing *typing, Type type);
/* Fails when it is evaluated: for a fault found where no Error can be returned. */
Expression *deferred_failure(Typing *typing, Type type, ErrorCode code, const char *message);
/* "<opening>$first<separator>...$last<closing>" */
const char *list_template(Typing *typing, const char *opening, const char *separator,
                          const char *closing, size_t first, size_t last);
/* Sets ERROR_ARGUMENT_COUNT, or ERROR_BAD_ARGUMENT with the remedy, and returns NULL. */
Expression *wrong_argument_count(const char *name, Error *error);
Expression *wrong_argument(const char *name, const char *remedy, Error *error);

bool all_constant(Expressions values);
bool is_text_constant(const Expression *value);
/* Whether it is a constant of an integer type, from `least` to `greatest`. */
bool is_constant_within(const Expression *value, int64_t least, int64_t greatest);
bool is_json(Type type);
bool is_string(Type type);
/* BOOLEAN, the integers, YEAR and BIT. */
bool is_whole(Type type);
/* Those and DECIMAL. */
bool is_exact(Type type);
/* An upper bound on the digits before the point of an exact number. */
int whole_digits(const Expression *value);
/* An upper bound on the characters of the value's text, or the length of its bytes. */
uint64_t text_length(const Expression *value);
/* The digits of a second's fraction that the value has when it is taken as a time. */
int time_scale(const Expression *value);
/* Within Tarn's limits. The scale is kept, so a value with too many whole digits is an error. */
Type capped_decimal(int whole, int scale);
/* VARCHAR or VARBINARY, or a TEXT or BLOB kind if it is long. */
Type string_type(bool is_bytes, uint64_t length);
/* Of the strings among the values: COLLATE beats a column, which beats a constant. */
Collation common_collation(Expressions values);
/* By the same order, with bytes winning a tie: so a text column stays text beside x'61'. */
bool common_is_bytes(Expressions values);

/* Whether a number type holds every value that the expression can have, and DuckDB's cast to it
 * is right. */
bool widens_to(const Expression *value, Type type);
/* What is really converted when the value is converted to `target`: an ENUM's number, a TIMESTAMP's
 * local time, and so on. The functions of number.h and moment.h take it. */
Expression *conversion_source(Typing *typing, Expression *value, Type target);

/* Of an integer type, DECIMAL or DOUBLE: whichever MySQL computes with. */
Expression *as_number(Typing *typing, Expression *value);
/* BIGINT, rounded, and at its limit if out of range. */
Expression *as_integer(Typing *typing, Expression *value);
/* A signed or unsigned BIGINT with the same 64 bits. */
Expression *as_bits(Typing *typing, Expression *value, Type type);
Expression *as_double(Typing *typing, Expression *value);
/* Of an exact number: a DECIMAL that loses nothing. */
Expression *as_decimal(Typing *typing, Expression *value);
Expression *as_text(Typing *typing, Expression *value);
Expression *as_bytes(Typing *typing, Expression *value);
/* Bytes stay bytes, and all else becomes text. */
Expression *as_string(Typing *typing, Expression *value);
/* With the value's own time_scale. */
Expression *as_temporal(Typing *typing, Expression *value, TypeKind kind);
/* A TIMESTAMP as a DATETIME in the session's zone, and anything else as it is. */
Expression *as_local(Typing *typing, Expression *value);
/* An ENUM's position from 1, or a SET's bits. */
Expression *as_member_number(Typing *typing, Expression *value);
/* Text with case and accents taken out, character for character. */
Expression *as_folded(Typing *typing, Expression *text);
/* An array of the values, in their common type. */
Expression *nested_array(Typing *typing, Expressions arguments, Error *error);
/* The JSON text of an array, a map or a struct. */
Expression *nested_as_json(Typing *typing, Expression *value);
/* Any value as a JSON value: text becomes a JSON string, and is not parsed. */
Expression *as_json_value(Typing *typing, Expression *value);
/* The nested type that holds both. False if their shapes differ. */
MUST_USE bool merge_nested_types(Typing *typing, Type a, Type b, Type *merged);
/* Whether DuckDB's cast from one type to a nested one means what an assignment does. */
bool nested_type_assigns(Type from, Type to);
/* The members of an ENUM or SET, each followed by a NUL. */
Expression *members_constant(Typing *typing, Type type);
