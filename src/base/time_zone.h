/* Time zones, from ICU's rules. A zone never changes and lives as long as the process, so any
 * thread may keep and use it. Times are microseconds since 1970. */
#pragma once

#include "base/text.h"

typedef struct TimeZone TimeZone;

/* Takes "Asia/Shanghai" and Java's aliases, "+08:00", "GMT+8" or "SYSTEM". NULL if unknown. */
const TimeZone *time_zone_find(Slice name);
const TimeZone *time_zone_utc(void);
const TimeZone *time_zone_system(void);
/* A name that time_zone_find takes; never "SYSTEM". */
const char *time_zone_name(const TimeZone *zone);
/* Whether local time is always UTC, so that conversions can be skipped. */
bool time_zone_is_utc(const TimeZone *zone);

/* What to add to an instant to get local time. */
int64_t time_zone_offset(const TimeZone *zone, int64_t instant);
/* As java.util.TimeZone has it: before 1900 today's standard offset, not local mean time. */
int64_t time_zone_legacy_offset(const TimeZone *zone, int64_t instant);
int64_t time_zone_to_local(const TimeZone *zone, int64_t instant);
/* A local time that occurs twice means its first; one that is skipped moves forward by the gap. */
int64_t time_zone_to_instant(const TimeZone *zone, int64_t local);
