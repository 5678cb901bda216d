/* Numbers from values of any kind, as MySQL reads them. */
#pragma once

#include "plan/typing/call.h"

/* The number with which a text begins, after any white space. */
typedef struct Numeral {
    Slice text; /* empty if there is no number */
    bool negative;
    Slice whole; /* digits */
    Slice fraction;
    int exponent;
    bool complete; /* only white space follows */
} Numeral;

Numeral numeral_scan(Slice text);
double numeral_to_double(const Numeral *numeral);
/* Rounds half away from zero. False if that takes more than 38 digits. */
MUST_USE bool numeral_to_decimal(const Numeral *numeral, int scale, Int128 *unscaled);

/* Of a boolean, an integer or a decimal. */
Int128 number_unscaled(Value exact);
bool number_is_real(Value value);
bool number_fits(Int128 unscaled, int precision);
Int128 number_clamp(Int128 number, Int128 least, Int128 greatest);
/* The result of a call that gives a BIGINT, signed or not; an error if it is out of range. */
Value number_result(Call *call, Int128 number);
/* The result of a call that gives a DOUBLE; an error if finite arguments made it infinite. */
Value number_real_result(Call *call, double real);

/* These take any value but NULL or a TIMESTAMP, and warn of text that is not just a number. */
double number_to_double(Call *call, Value value);
/* False if it takes more than 38 digits; `unscaled` is then 10^38 with the value's sign. */
MUST_USE bool number_to_decimal(Call *call, Value value, int scale, Int128 *unscaled);
/* Decimals round half away from zero and doubles half to even; text is read up to its point. The
 * result is within ±10^38. */
Int128 number_to_integer(Call *call, Value value);
