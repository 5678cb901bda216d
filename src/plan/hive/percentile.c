/* The last step of percentile and percentile_approx: (a group's values, fraction or fractions). */
#include "plan/hive/rules.h"

#include <math.h>
#include <stdlib.h>

static int compare_values(const void *a, const void *b) {
    return value_compare(*(const Value *)a, *(const Value *)b);
}

/* Between the two values nearest to the fraction's place. */
static double exact(const Values *sorted, double fraction) {
    double place = fraction * (double)(sorted->count - 1);
    double lower = sorted->items[(size_t)floor(place)].real;
    double upper = sorted->items[(size_t)ceil(place)].real;
    return lower == upper ? lower : (ceil(place) - place) * lower + (place - floor(place)) * upper;
}

/* As Hive reads a histogram that has a bin for each value. */
static double from_histogram(const Values *sorted, double fraction) {
    double total = (double)sorted->count;
    size_t start = 0;
    size_t end = 0;
    do {
        start = end++;
        while (end < sorted->count &&
               compare_values(&sorted->items[start], &sorted->items[end]) == 0) {
            end++;
        }
    } while (end < sorted->count && (double)end / total < fraction);
    double value = sorted->items[start].real;
    if (start == 0) {
        return value;
    }
    double before = sorted->items[start - 1].real;
    return before + (fraction * total - (double)start) * (value - before) / (double)(end - start);
}

static Value percentile(Call *call) {
    Values sorted = call_items(call->arguments[0]);
    size_t kept = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        sorted.items[kept] = sorted.items[i];
        kept += sorted.items[i].kind != VALUE_NULL;
    }
    sorted.count = kept;
    if (kept == 0) {
        return (Value){0};
    }
    qsort(sorted.items, kept, sizeof(Value), compare_values);
    Value given = call->arguments[1];
    bool several = given.kind == VALUE_BYTES;
    Values fractions = several ? call_items(given) : (Values){.items = &given, .count = 1};
    Value result = {0};
    for (size_t i = 0; i < fractions.count; i++) {
        Value fraction = fractions.items[i];
        if (fraction.kind == VALUE_NULL || !(fraction.real >= 0 && fraction.real <= 1)) {
            return call_fail(call, ERROR_BAD_ARGUMENT,
                             "Incorrect arguments to percentile: a fraction is from 0 to 1");
        }
        result = value_double(
            (call->function->variant ? from_histogram : exact)(&sorted, fraction.real));
        call_add_item(call, result);
    }
    return several ? call_array(call) : result;
}

const Function hive_percentile_functions[] = {
    {"hive.exact_percentile", .evaluate = percentile, .variant = false},
    {"hive.histogram_percentile", .evaluate = percentile, .variant = true},
    {0},
};
