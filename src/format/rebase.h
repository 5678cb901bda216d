/* From the hybrid calendar of old Java writers, Julian before 1582-10-15, to the proleptic
 * Gregorian one, keeping the date as it was written. */
#pragma once

#include "base/common.h"

/* The day of the change. Nothing from here on moves. */
enum {
    GREGORIAN_FIRST_DAY = -141427
};

int32_t rebase_julian_days(int32_t days);
/* A wall-clock time. */
int64_t rebase_julian_micros(int64_t micros);
