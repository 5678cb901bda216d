/* Exact arithmetic that DuckDB's decimals cannot do. MySQL keeps more digits of a quotient than its
 * type shows, so that 1/3*3 is 1.0000. A formula is therefore a whole run of operations, computed
 * with as many digits as it takes and rounded once, to the type that is wanted of it. */
#pragma once

#include "plan/typing/call.h"
#include "plan/typing/typing.h"

/* The steps of a formula, in postfix order. The others are + - * / and %. */
enum {
    FORMULA_OPERAND = 'x',
    FORMULA_NEGATE = 'n',
    FORMULA_ABSOLUTE = 'a',
    FORMULA_WHOLE_QUOTIENT = 'q', /* rounded towards zero */
    FORMULA_FLOOR_QUOTIENT = 'f', /* rounded down; the divisor is positive */
};

/* One step on one or two exact numbers. An operand that is a formula becomes part of this one. */
Expression *formula_apply(Typing *typing, char step, Type type, Expressions operands);
/* A formula's result as another number type, rounded from all of its digits. */
Expression *formula_as(Typing *typing, const Expression *formula, Type type);
/* Runs steps on exact numbers, for a function's `evaluate`. A quotient is cut off after at least
 * `least_scale` digits. The result is a decimal, or the text of a longer one. */
Value formula_compute(Call *call, Slice steps, const Value *operands, int least_scale);
/* After how many digits a quotient is cut off, given the scales of its operands. */
int formula_quotient_scale(int left, int right);
