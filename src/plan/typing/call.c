#include "plan/typing/call.h"

#include "plan/typing/function.h"

#include <stdio.h>

enum {
    SHOWN_LENGTH = 128
};

PRINTF_LIKE(3, 0)
static void record(Error *error, ErrorCode code, const char *format, va_list arguments) {
    if (error && error->code == ERROR_NONE) {
        error->code = code;
        vsnprintf(error->message, sizeof error->message, format, arguments);
    }
}

Value call_fail(Call *call, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(call->error, code, format, arguments);
    va_end(arguments);
    return (Value){0};
}

Value call_warn(Call *call, ErrorCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record(call->strict ? call->error : call->warning, code, format, arguments);
    va_end(arguments);
    return (Value){0};
}

Value call_reject(Call *call, const char *complaint, Value value) {
    if (call->strict || call->warning) {
        call_warn(call, ERROR_INCORRECT_VALUE, "%s value: '%s'", complaint, call_show(call, value));
    }
    return (Value){0};
}

Value call_out_of_range(Call *call) {
    static const char *const names[] = {[VALUE_UNSIGNED] = "BIGINT UNSIGNED",
                                        [VALUE_FLOAT] = "FLOAT",
                                        [VALUE_DOUBLE] = "DOUBLE",
                                        [VALUE_DECIMAL] = "DECIMAL",
                                        [VALUE_BYTES] = NULL};
    Buffer *operands = buffer_create(call->arena);
    for (size_t i = 0; i < call->count; i++) {
        buffer_printf(operands, "%s%s", i > 0 ? ", " : "", call_show(call, call->arguments[i]));
    }
    return call_fail(call, ERROR_OUT_OF_RANGE, "%s value is out of range in '%s(%s)'%s",
                     names[call->kind] ? names[call->kind] : "BIGINT", call->function->name,
                     buffer_text(operands),
                     call->kind == VALUE_DECIMAL
                         ? ": a decimal holds 38 digits. Cast an operand to fewer, or to DOUBLE"
                         : "");
}

Value call_divided_by_zero(Call *call) {
    return call_warn(call, ERROR_DIVISION_BY_ZERO, "Division by 0");
}

Value call_too_long(Call *call) {
    return call_warn(call, ERROR_RESULT_TOO_LARGE,
                     "Result of %s() was larger than max_allowed_packet (%d)", call->function->name,
                     CALL_MAX_RESULT_LENGTH);
}

Value call_string(Call *call) {
    if (call->buffer->length > CALL_MAX_RESULT_LENGTH) {
        return call_too_long(call);
    }
    return value_text_slice(buffer_slice(call->buffer));
}

const char *call_show(Call *call, Value value) {
    Buffer text = {0};
    if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        value.bytes.length = MINIMUM(value.bytes.length, SHOWN_LENGTH);
        buffer_append_as_utf8(&text, value.bytes);
    } else {
        value_append_text(&text, value, NULL);
    }
    return buffer_finish(&text, call->arena);
}

int64_t call_integer(const Call *call, size_t index, int64_t otherwise) {
    return index < call->count ? call->arguments[index].integer : otherwise;
}

Values call_items(Value array) {
    return (Values){.items = (Value *)array.bytes.data,
                    .count = array.bytes.length / sizeof(Value)};
}

void call_add_item(Call *call, Value item) {
    if (call->buffer->length <= CALL_MAX_RESULT_LENGTH) {
        buffer_append(call->buffer, &item, sizeof item);
    } else {
        call_fail(call, ERROR_RESULT_TOO_LARGE, "The result of %s() has over %zu elements",
                  call->function->name, CALL_MAX_RESULT_LENGTH / sizeof item);
    }
}

Value call_array(Call *call) {
    return value_bytes((Slice){call->buffer->data, call->buffer->length});
}

const TimeZone *call_zone(Call *call, size_t index) {
    if (!call->state) {
        call->state = (void *)(index < call->count ? time_zone_find(call->arguments[index].bytes)
                                                   : time_zone_utc());
    }
    return call->state;
}
