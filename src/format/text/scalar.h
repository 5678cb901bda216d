/* A cell's text as a value of a plain type, by Hive's rules. */
#pragma once

#include "base/map.h"
#include "format/format.h"
#include "format/text/time_pattern.h"

typedef struct ScalarRules {
    bool has_short_booleans; /* t, f, 1 and 0 */
    bool is_binary_base64;
    const TimePatterns *time_patterns; /* or NULL */
    const TimeZone *zone;              /* of an instant that names none */
} ScalarRules;

/* Sets the last two from the layout. */
MUST_USE bool scalar_rules_read(Arena *arena, const FileLayout *layout, const StorageFile *file,
                                ScalarRules *rules, Error *error);
/* Whether a property is "true", in any case. */
bool scalar_flag(const Properties *options, const char *key, bool otherwise);

/* NULL if the text is not of the type. A string is a view of the text, or lies in the arena. */
void scalar_parse(Arena *arena, const ScalarRules *rules, const Type *type, Slice text,
                  Value *value);

/* Whether a map takes this key: it is not NULL, and not in `seen`, to which it is added. */
bool scalar_is_new_key(Arena *arena, Map *seen, const Value *key);
