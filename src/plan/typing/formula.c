/* Formulas are computed in 128 bits, and again with OpenSSL's big numbers if those overflow. */
#include "plan/typing/formula.h"

#include "plan/typing/function.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <openssl/bn.h>
#include <string.h>

enum {
    MAX_STEPS = 128,
    DIVISION_INCREMENT = 4, /* MySQL's div_precision_increment */
    WORD_DIGITS = 9,        /* MySQL divides in words of this many digits */
};

typedef enum Status {
    STATUS_DONE,
    STATUS_OVERFLOW,
    STATUS_DIVIDED_BY_ZERO,
} Status;

static int to_whole_words(int digits) {
    return (digits + WORD_DIGITS - 1) / WORD_DIGITS * WORD_DIGITS;
}

int formula_quotient_scale(int left, int right) {
    return MAXIMUM(to_whole_words(left) + to_whole_words(right),
                   to_whole_words(left + right + DIVISION_INCREMENT));
}

/* How a step lines up its operands, by powers of ten, and the scale of its result. */
typedef struct Alignment {
    int left;
    int right;
    int scale;
} Alignment;

typedef struct Formula {
    Slice steps;
    const Value *operands;
    int least_scale; /* of a quotient */
} Formula;

static Alignment align(const Formula *formula, char step, int left, int right) {
    if (step == '*') {
        return (Alignment){.scale = left + right};
    }
    if (step == '/') {
        int scale = MAXIMUM(formula_quotient_scale(left, right), formula->least_scale);
        return (Alignment){.left = scale + right - left, .scale = scale};
    }
    int common = MAXIMUM(left, right);
    bool whole = step == FORMULA_WHOLE_QUOTIENT || step == FORMULA_FLOOR_QUOTIENT;
    return (Alignment){.left = common - left, .right = common - right, .scale = whole ? 0 : common};
}

static bool is_unary(char step) {
    return step == FORMULA_NEGATE || step == FORMULA_ABSOLUTE;
}

static bool divides(char step) {
    return step != '+' && step != '-' && step != '*';
}

static bool shift(Int128 *number, int digits) {
    return digits == 0 || (digits <= DECIMAL_MAX_PRECISION &&
                           !__builtin_mul_overflow(*number, power_of_ten(digits), number));
}

static Status narrow_step(char step, Int128 *left, Int128 right, Alignment alignment) {
    if (divides(step) && right == 0) {
        return STATUS_DIVIDED_BY_ZERO;
    }
    bool overflow = !shift(left, alignment.left) || !shift(&right, alignment.right);
    if (step == '+') {
        overflow |= __builtin_add_overflow(*left, right, left);
    } else if (step == '-') {
        overflow |= __builtin_sub_overflow(*left, right, left);
    } else if (step == '*') {
        overflow |= __builtin_mul_overflow(*left, right, left);
    } else if (!overflow && right != 0) {
        bool downwards = step == FORMULA_FLOOR_QUOTIENT && *left % right < 0;
        *left = step == '%' ? *left % right : *left / right - downwards;
    }
    return overflow || !number_fits(*left, DECIMAL_MAX_PRECISION) ||
                   alignment.scale > DECIMAL_MAX_PRECISION
               ? STATUS_OVERFLOW
               : STATUS_DONE;
}

static Status run_narrow(const Formula *formula, Value *result) {
    Slice steps = formula->steps;
    const Value *operand = formula->operands;
    Value stack[MAX_STEPS];
    size_t depth = 0;
    for (size_t i = 0; i < steps.length; i++) {
        char step = steps.data[i];
        if (step == FORMULA_OPERAND) {
            stack[depth++] = value_decimal(number_unscaled(*operand), operand->scale);
            operand++;
        } else if (is_unary(step) && depth >= 1) {
            Value *top = &stack[depth - 1];
            top->unscaled *= step == FORMULA_NEGATE || top->unscaled < 0 ? -1 : 1;
        } else if (depth >= 2) {
            Value right = stack[--depth];
            Value *left = &stack[depth - 1];
            Alignment alignment = align(formula, step, left->scale, right.scale);
            Status status = narrow_step(step, &left->unscaled, right.unscaled, alignment);
            if (status != STATUS_DONE) {
                return status;
            }
            left->scale = (uint8_t)alignment.scale;
        }
    }
    *result = depth == 1 ? stack[0] : (Value){0};
    return STATUS_DONE;
}

typedef struct Wide {
    BIGNUM *number;
    int scale;
} Wide;

static bool widen(BN_CTX *context, Value operand, Wide *wide) {
    Int128 unscaled = number_unscaled(operand);
    UInt128 magnitude = (UInt128)(unscaled < 0 ? -unscaled : unscaled);
    *wide = (Wide){.number = BN_CTX_get(context), .scale = operand.scale};
    if (!wide->number ||
        !BN_lebin2bn((const uint8_t *)&magnitude, sizeof magnitude, wide->number)) {
        return false;
    }
    BN_set_negative(wide->number, unscaled < 0);
    return true;
}

static bool shift_wide(BIGNUM *number, int digits) {
    bool done = true;
    for (; done && digits > 0; digits -= WORD_DIGITS) {
        done = BN_mul_word(number, (BN_ULONG)power_of_ten(MINIMUM(digits, WORD_DIGITS)));
    }
    return done;
}

static Status wide_step(const Formula *formula, BN_CTX *context, char step, Wide *left,
                        Wide right) {
    if (divides(step) && BN_is_zero(right.number)) {
        return STATUS_DIVIDED_BY_ZERO;
    }
    Alignment alignment = align(formula, step, left->scale, right.scale);
    BIGNUM *result = BN_CTX_get(context);
    bool done = result && shift_wide(left->number, alignment.left) &&
                shift_wide(right.number, alignment.right);
    if (step == '+' || step == '-') {
        done = done && (step == '+' ? BN_add : BN_sub)(result, left->number, right.number);
    } else if (step == '*') {
        done = done && BN_mul(result, left->number, right.number, context);
    } else {
        BIGNUM *remainder = BN_CTX_get(context);
        done = done && remainder && BN_div(result, remainder, left->number, right.number, context);
        if (done && step == FORMULA_FLOOR_QUOTIENT && BN_is_negative(remainder)) {
            done = BN_sub_word(result, 1);
        }
        result = step == '%' ? remainder : result;
    }
    *left = (Wide){.number = result, .scale = alignment.scale};
    return done ? STATUS_DONE : STATUS_OVERFLOW;
}

/* The result is text, in the call's buffer. */
static Status run_wide(Call *call, const Formula *formula, BN_CTX *context, Value *result) {
    Slice steps = formula->steps;
    const Value *operand = formula->operands;
    Wide stack[MAX_STEPS];
    size_t depth = 0;
    Status status = STATUS_DONE;
    for (size_t i = 0; status == STATUS_DONE && i < steps.length; i++) {
        char step = steps.data[i];
        if (step == FORMULA_OPERAND) {
            status = widen(context, *operand++, &stack[depth++]) ? STATUS_DONE : STATUS_OVERFLOW;
        } else if (is_unary(step) && depth >= 1) {
            BIGNUM *top = stack[depth - 1].number;
            BN_set_negative(top, step == FORMULA_NEGATE && !BN_is_negative(top));
        } else if (depth >= 2) {
            depth--;
            status = wide_step(formula, context, step, &stack[depth - 1], stack[depth]);
        }
    }
    char *digits = status == STATUS_DONE && depth == 1 ? BN_bn2dec(stack[0].number) : NULL;
    if (!digits) {
        return status == STATUS_DONE ? STATUS_OVERFLOW : status;
    }
    buffer_printf(call->buffer, "%se-%d", digits, stack[0].scale);
    OPENSSL_free(digits);
    *result = value_text_slice(buffer_slice(call->buffer));
    return STATUS_DONE;
}

Value formula_compute(Call *call, Slice steps, const Value *operands, int least_scale) {
    Formula formula = {.steps = steps, .operands = operands, .least_scale = least_scale};
    Value result = {0};
    Status status = run_narrow(&formula, &result);
    BN_CTX *context = status == STATUS_OVERFLOW ? BN_CTX_new() : NULL;
    if (context) {
        BN_CTX_start(context);
        status = run_wide(call, &formula, context, &result);
        BN_CTX_end(context);
        BN_CTX_free(context);
    }
    if (status != STATUS_DONE) {
        return status == STATUS_OVERFLOW ? call_out_of_range(call) : call_divided_by_zero(call);
    }
    return result;
}

static Value evaluate_formula(Call *call) {
    Value result = formula_compute(call, call->arguments[0].bytes, call->arguments + 1, 0);
    if (result.kind == VALUE_NULL) {
        return result;
    }
    if (call->kind == VALUE_DOUBLE) {
        return value_double(number_to_double(call, result));
    }
    Int128 unscaled = 0;
    bool fits = number_to_decimal(call, result, call->scale, &unscaled);
    if (call->kind != VALUE_DECIMAL) {
        return number_result(call, unscaled);
    }
    return fits && number_fits(unscaled, call->precision) ? value_decimal(unscaled, call->scale)
                                                          : call_out_of_range(call);
}

const Function formula_functions[] = {
    {"formula", .evaluate = evaluate_formula},
    {0},
};

Expression *formula_apply(Typing *typing, char step, Type type, Expressions operands) {
    Buffer steps = {0};
    Expressions arguments = {0};
    vector_push(typing->arena, &arguments, NULL);
    for (size_t i = 0; i < operands.count; i++) {
        Expression *operand = operands.items[i];
        const Expressions *inner = &operand->arguments;
        /* Room is left for the other operand and the step. */
        if (operand->origin == ORIGIN_FORMULA &&
            steps.length + inner->items[0]->value.bytes.length + 2 <= MAX_STEPS) {
            buffer_append_slice(&steps, inner->items[0]->value.bytes);
            for (size_t j = 1; j < inner->count; j++) {
                vector_push(typing->arena, &arguments, inner->items[j]);
            }
        } else {
            buffer_append_byte(&steps, FORMULA_OPERAND);
            vector_push(typing->arena, &arguments, operand);
        }
    }
    buffer_append_byte(&steps, (uint8_t)step);
    arguments.items[0] = text_constant(typing, buffer_finish(&steps, typing->arena));

    Expression *formula = function_apply(typing, formula_functions, type, arguments);
    if (type.kind == TYPE_DECIMAL && !expression_is_null(formula)) {
        formula->origin = ORIGIN_FORMULA;
        formula->arguments = arguments;
    }
    return formula;
}

Expression *formula_as(Typing *typing, const Expression *formula, Type type) {
    return function_apply(typing, formula_functions, type, formula->arguments);
}
