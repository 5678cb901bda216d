/* The current time, Unix time, time zones and SLEEP. */
#include "plan/typing/function.h"
#include "plan/typing/moment.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <math.h>

/* 3001-01-19 00:00:00 UTC, where MySQL's Unix time ends. */
#define UNIX_TIME_END (INT64_C(32536771200) * MICROS_PER_SECOND)

static int64_t cut_to_scale(int64_t micros, int scale) {
    return micros - floor_remainder(micros, (int64_t)power_of_ten(TIME_MAX_SCALE - scale));
}

static Value read_clock(Call *call) {
    int64_t now = time_zone_to_local(call_zone(call, 0), clock_wall());
    return value_integer(cut_to_scale(now, call->scale));
}

/* `variant` is set for UTC. All but SYSDATE give the time at which the statement began. */
static Expression *build_now(Typing *typing, const Function *function, Expressions arguments,
                             Error *error) {
    if (arguments.count > 0 && !is_constant_within(arguments.items[0], 0, TIME_MAX_SCALE)) {
        error_set(error, ERROR_PRECISION_TOO_BIG,
                  "The precision of '%s' must be a constant from 0 to 6", function->name);
        return NULL;
    }
    int scale = arguments.count > 0 ? (int)arguments.items[0]->value.integer : 0;
    if (function->evaluate) {
        return function_apply(typing, function, type_temporal(TYPE_DATETIME, scale),
                              EXPRESSIONS(zone_constant(typing)));
    }
    int64_t now = function->variant ? typing->now : time_zone_to_local(typing->zone, typing->now);
    Expression *moment = typing_constant(typing, (Value){.kind = VALUE_DATETIME,
                                                         .scale = (uint8_t)scale,
                                                         .integer = cut_to_scale(now, scale)});
    if (function->result == RESULT_DATETIME) {
        return moment;
    }
    return as_temporal(typing, moment, function->result == RESULT_DATE ? TYPE_DATE : TYPE_TIME);
}

static Value to_unix_time(Call *call) {
    int64_t micros = call->arguments[0].integer;
    micros = micros < MICROS_PER_SECOND || micros >= UNIX_TIME_END ? 0 : micros;
    Int128 unscaled = micros / power_of_ten(TIME_MAX_SCALE - call->scale);
    return call->scale > 0 ? value_decimal(unscaled, call->scale)
                           : value_integer((int64_t)unscaled);
}

static Expression *build_unix_timestamp(Typing *typing, const Function *function,
                                        Expressions arguments, Error *error) {
    (void)error;
    if (arguments.count == 0) {
        return integer_constant(typing, typing->now / MICROS_PER_SECOND);
    }
    Expression *instant = as_temporal(typing, arguments.items[0], TYPE_TIMESTAMP);
    int scale = instant->type.scale;
    return function_apply(typing, function,
                          scale > 0 ? capped_decimal(12, scale) : type_of(TYPE_BIGINT),
                          EXPRESSIONS(instant));
}

static Value from_unix_time(Call *call) {
    Int128 micros = 0;
    if (!number_to_decimal(call, call->arguments[0], TIME_MAX_SCALE, &micros) || micros < 0 ||
        micros >= UNIX_TIME_END) {
        return (Value){0};
    }
    return moment_result(call, time_zone_to_local(call_zone(call, 1), (int64_t)micros));
}

static Expression *build_from_unixtime(Typing *typing, const Function *function,
                                       Expressions arguments, Error *error) {
    Expression *seconds = arguments.items[0];
    Expression *moment =
        function_apply(typing, function, type_temporal(TYPE_DATETIME, time_scale(seconds)),
                       EXPRESSIONS(seconds, zone_constant(typing)));
    return arguments.count == 1
               ? moment
               : typing_call(typing, "date_format", EXPRESSIONS(moment, arguments.items[1]), error);
}

/* Looking a zone up costs more than using it, and its name seldom changes from row to row. */
typedef struct KnownZone {
    Slice name;
    const TimeZone *zone;
} KnownZone;

static const TimeZone *recall_zone(KnownZone *known, Slice name) {
    if (!known->zone || !slice_equals(known->name, name)) {
        *known = (KnownZone){.name = name, .zone = time_zone_find(name)};
    }
    return known->zone;
}

static Value convert_zone(Call *call) {
    call->state = call->state ? call->state : arena_array(call->arena, KnownZone, 2);
    KnownZone *known = call->state;
    const TimeZone *from = recall_zone(&known[0], call->arguments[1].bytes);
    const TimeZone *to = recall_zone(&known[1], call->arguments[2].bytes);
    if (!from || !to || !moment_is_valid(call->arguments[0].integer)) {
        return (Value){0};
    }
    int64_t instant = time_zone_to_instant(from, call->arguments[0].integer);
    return moment_result(call, time_zone_to_local(to, instant));
}

static Value sleep_seconds(Call *call) {
    Value seconds = call->arguments[0];
    if (seconds.kind == VALUE_NULL || !(seconds.real >= 0)) {
        return call_fail(call, ERROR_BAD_ARGUMENT,
                         "Incorrect arguments to sleep: it takes seconds, 0 or more");
    }
    int64_t micros = (int64_t)(fmin(seconds.real, 1e9) * MICROS_PER_SECOND);
    return cancel_sleep(call->cancel, micros, call->error) ? value_integer(0) : (Value){0};
}

const Function clock_functions[] = {
    {"now", "|i", RESULT_DATETIME, .build = build_now},
    {"curdate", "", RESULT_DATE, .build = build_now},
    {"curtime", "|i", RESULT_TIME, .build = build_now},
    {"utc_timestamp", "|i", RESULT_DATETIME, .build = build_now, .variant = true},
    {"utc_date", "", RESULT_DATE, .build = build_now, .variant = true},
    {"utc_time", "|i", RESULT_TIME, .build = build_now, .variant = true},
    {"sysdate", "|i", RESULT_DATETIME, read_clock, .build = build_now,
     .flags = FUNCTION_VOLATILE | FUNCTION_TOTAL},
    {"unix_timestamp", "|a", .evaluate = to_unix_time, .build = build_unix_timestamp},
    {"from_unixtime", "n|t", .evaluate = from_unix_time, .build = build_from_unixtime},
    {"convert_tz", "Ttt", RESULT_DATETIME, .evaluate = convert_zone},
    {"sleep", "d", RESULT_INTEGER, sleep_seconds, .flags = FUNCTION_VOLATILE | FUNCTION_TAKES_NULL},
    {0},
};
