/* Values to and from text, as Hive and Java write and read them. Safe from any thread. */
#pragma once

#include "algebra/value.h"

/* Rounds the digits that a number prints as to `places` after the point, half away from zero or
 * else half to even. */
double hive_round_double(double real, bool is_float, int64_t places, bool to_even);
Value hive_without_trailing_zeros(Value decimal);

/* As Hive prints a value that is not NULL: true, 1.0E10, 2024-01-31 12:00:00.5. A TIMESTAMP is
 * shown in UTC. */
void hive_append_value(Buffer *buffer, Value value);

/* These allow white space at either end, and return false for anything else that is no value. */

/* Digits after a point are dropped. */
MUST_USE bool hive_parse_integer(Slice text, int64_t *integer);
MUST_USE bool hive_parse_double(Slice text, double *real);
/* 2024-1-31, with or without a time of day. */
MUST_USE bool hive_parse_timestamp(Slice text, int64_t *micros);
/* Takes the date off the start of the text. A space or a T may follow it, and then anything. */
MUST_USE bool hive_parse_date(Slice text, int64_t *days);
/* As either of those two, but a day, an hour and so on may be too large, and are then carried. */
MUST_USE bool hive_parse_lenient_time(Slice text, bool only_date, int64_t *micros);
/* 12:58:59.5 */
MUST_USE bool hive_parse_time(Slice text, int64_t *micros);
