#include "base/time_zone.h"

#include "base/calendar.h"
#include "base/map.h"

#include <pthread.h>
#include <unicode/ucal.h>
#include <unicode/ustring.h>

enum {
    NAME_SIZE = 64,
    MICROS_PER_MILLI = 1000
};

/* An ICU calendar cannot be shared between threads and is slow to ask per row, so each zone's
 * transitions are tabled once, up to a point from which the last 400 years repeat. */
#define YEAR_1900 (-25567 * MICROS_PER_DAY)
#define YEAR_2100 (47482 * MICROS_PER_DAY)
#define FOUR_CENTURIES (146097 * MICROS_PER_DAY)

typedef struct Period {
    int64_t start;
    int64_t offset;
} Period;

struct TimeZone {
    const char *name;
    int64_t standard_offset;
    VECTOR(Period) periods;
};

/* Keyed by ICU's canonical names, so that it cannot grow past the zones that exist. */
static struct {
    pthread_mutex_t lock;
    Arena *arena;
    Map zones;
} loaded = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int64_t calendar_field(const UCalendar *calendar, UCalendarDateFields field) {
    UErrorCode status = U_ZERO_ERROR;
    return (int64_t)ucal_get(calendar, field, &status) * MICROS_PER_MILLI;
}

static void load_periods(TimeZone *zone, UCalendar *calendar) {
    UErrorCode status = U_ZERO_ERROR;
    UDate moment = (UDate)(YEAR_1900 - FOUR_CENTURIES) / MICROS_PER_MILLI;
    do {
        ucal_setMillis(calendar, moment, &status);
        zone->standard_offset = calendar_field(calendar, UCAL_ZONE_OFFSET);
        Period period = {.start = (int64_t)moment * MICROS_PER_MILLI,
                         .offset =
                             zone->standard_offset + calendar_field(calendar, UCAL_DST_OFFSET)};
        vector_push(loaded.arena, &zone->periods, period);
    } while (ucal_getTimeZoneTransitionDate(calendar, UCAL_TZ_TRANSITION_NEXT, &moment, &status) &&
             (int64_t)moment * MICROS_PER_MILLI < YEAR_2100 + FOUR_CENTURIES);
}

static const TimeZone *load(const UChar *id, const char *name) {
    UErrorCode status = U_ZERO_ERROR;
    UCalendar *calendar = ucal_open(id, -1, "", UCAL_GREGORIAN, &status);
    if (U_FAILURE(status)) {
        return NULL;
    }
    loaded.arena = loaded.arena ? loaded.arena : arena_create();
    TimeZone *zone = arena_new(loaded.arena, TimeZone);
    zone->name = arena_text(loaded.arena, name);
    load_periods(zone, calendar);
    ucal_close(calendar);
    map_put(loaded.arena, &loaded.zones, slice_of(zone->name), zone);
    return zone;
}

static const TimeZone *find_by_id(const UChar *id) {
    UErrorCode status = U_ZERO_ERROR;
    UChar canonical[NAME_SIZE] = {0};
    char name[NAME_SIZE];
    ucal_getCanonicalTimeZoneID(id, -1, canonical, NAME_SIZE - 1, &(UBool){0}, &status);
    u_austrcpy(name, canonical);
    if (U_FAILURE(status) || slice_is(slice_of(name), UCAL_UNKNOWN_ZONE_ID)) {
        return NULL;
    }
    pthread_mutex_lock(&loaded.lock);
    const TimeZone *zone = map_get(&loaded.zones, slice_of(name));
    zone = zone ? zone : load(canonical, name);
    pthread_mutex_unlock(&loaded.lock);
    return zone;
}

const TimeZone *time_zone_find(Slice name) {
    if (slice_is_word(name, "SYSTEM")) {
        return time_zone_system();
    }
    if (slice_is_word(name, "UTC") || slice_is(name, "Z")) {
        return time_zone_utc();
    }
    if (name.length == 0 || name.length > NAME_SIZE - sizeof "GMT") {
        return NULL;
    }
    UChar id[NAME_SIZE] = {0};
    u_uastrcpy(id, name.data[0] == '+' || name.data[0] == '-' ? "GMT" : "");
    u_uastrncpy(id + u_strlen(id), name.data, (int32_t)name.length);
    return find_by_id(id);
}

const TimeZone *time_zone_utc(void) {
    static Period always = {0};
    static const TimeZone utc = {.name = "UTC", .periods = {.items = &always, .count = 1}};
    return &utc;
}

const TimeZone *time_zone_system(void) {
    UErrorCode status = U_ZERO_ERROR;
    UChar id[NAME_SIZE] = {0};
    ucal_getDefaultTimeZone(id, NAME_SIZE - 1, &status);
    const TimeZone *zone = find_by_id(id);
    return zone && !time_zone_is_utc(zone) ? zone : time_zone_utc();
}

const char *time_zone_name(const TimeZone *zone) {
    return zone->name;
}

bool time_zone_is_utc(const TimeZone *zone) {
    return zone->periods.count == 1 && zone->standard_offset == 0;
}

int64_t time_zone_offset(const TimeZone *zone, int64_t instant) {
    if (instant > YEAR_2100) {
        instant = YEAR_2100 + (instant - YEAR_2100) % FOUR_CENTURIES;
    }
    size_t low = 0;
    size_t high = zone->periods.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (zone->periods.items[middle].start <= instant) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return zone->periods.items[low].offset;
}

int64_t time_zone_legacy_offset(const TimeZone *zone, int64_t instant) {
    return instant < YEAR_1900 ? zone->standard_offset : time_zone_offset(zone, instant);
}

/* Files may hold any 64 bits as a time, and signed overflow is undefined. */
static int64_t shift(int64_t time, int64_t offset) {
    int64_t shifted = 0;
    return __builtin_add_overflow(time, offset, &shifted) ? time : shifted;
}

int64_t time_zone_to_local(const TimeZone *zone, int64_t instant) {
    return shift(instant, time_zone_offset(zone, instant));
}

int64_t time_zone_to_instant(const TimeZone *zone, int64_t local) {
    int64_t before = time_zone_offset(zone, shift(local, -MICROS_PER_DAY));
    int64_t after = time_zone_offset(zone, shift(local, MICROS_PER_DAY));
    bool changed = time_zone_offset(zone, shift(local, -before)) != before &&
                   time_zone_offset(zone, shift(local, -after)) == after;
    return shift(local, changed ? -after : -before);
}
