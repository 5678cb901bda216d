/* Java's regular expressions, which ICU runs once they have been put in its terms. */
#include "plan/hive/rules.h"
#include "plan/typing/characters.h"
#include "plan/typing/matcher.h"

#include "base/map.h"

#include <string.h>

/* Java's classes hold only ASCII. The last rows are the names of \p{...}. */
static const char *const classes[][2] = {
    {"d", "0-9"},
    {"w", "a-zA-Z_0-9"},
    {"s", "\\x20\\t-\\r"},
    {"p{Lower}", "a-z"},
    {"p{Upper}", "A-Z"},
    {"p{Alpha}", "a-zA-Z"},
    {"p{Digit}", "0-9"},
    {"p{Alnum}", "a-zA-Z0-9"},
    {"p{Punct}", "!-/\\x3A-@\\x5B-`\\x7B-~"},
    {"p{Graph}", "!-~"},
    {"p{Print}", "\\x20-~"},
    {"p{Blank}", "\\x20\\t"},
    {"p{Cntrl}", "\\x00-\\x1F\\x7F"},
    {"p{XDigit}", "0-9a-fA-F"},
    {"p{Space}", "\\x20\\t-\\r"},
};

static bool starts_with(Slice text, const char *prefix) {
    size_t length = strlen(prefix);
    return text.length >= length && memcmp(text.data, prefix, length) == 0;
}

/* `rest` follows a backslash. Returns how much of it belongs to the escape. */
static size_t translate_escape(Buffer *out, Slice rest) {
    Slice tail = {rest.data + 1, rest.length - 1};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        const char *name = classes[i][0];
        if ((*rest.data | ' ') == *name && starts_with(tail, name + 1)) {
            buffer_printf(out, "[%s%s]", *rest.data == *name ? "" : "^", classes[i][1]);
            return strlen(name);
        }
    }
    size_t length = 1;
    bool braced = starts_with(tail, "{") && *rest.data && strchr("pPxN", *rest.data);
    if (braced || *rest.data == 'Q') {
        size_t end = string_find(rest, slice_of(braced ? "}" : "\\E"), 0);
        length = end == SIZE_MAX ? rest.length : end + (braced ? 1 : 2);
    }
    buffer_append_byte(out, '\\');
    buffer_append(out, rest.data, length);
    return length;
}

/* ICU gives a meaning to some characters that stand for themselves in Java. */
static void translate(Buffer *out, Slice pattern) {
    size_t sets = 0;
    bool counting = false;    /* within {1,2} */
    bool after_class = false; /* where a - makes no range */
    for (size_t i = 0; i < pattern.length; i++) {
        char next = pattern.data[i];
        if (next == '\\' && i + 1 < pattern.length) {
            i += translate_escape(out, (Slice){pattern.data + i + 1, pattern.length - i - 1});
            after_class = out->data[out->length - 1] == ']' && pattern.data[i] != ']';
            continue;
        }
        bool opens_set = next == ']' && sets > 0 &&
                         ((pattern.data[i - 1] == '[' && (i < 2 || pattern.data[i - 2] != '\\')) ||
                          (i > 1 && memcmp(pattern.data + i - 2, "[^", 2) == 0));
        bool literal = sets > 0 ? opens_set || next == ':' || next == '$' || next == '{' ||
                                      next == '}' || (next == '-' && after_class)
                                : next == '}' && !counting;
        buffer_append(out, "\\", literal);
        buffer_append(out, &next, 1);
        sets += next == '[';
        sets -= next == ']' && sets > 0 && !opens_set;
        counting = sets == 0 && (next == '{' || (counting && next != '}'));
        after_class = false;
    }
    buffer_append_text(out, pattern.length == 0 ? "(?:)" : "");
}

/* A call's patterns: at most two. */
typedef struct Patterns {
    Matcher *matchers[2];
    Slice written[2];
    Slice translated[2];
} Patterns;

static Matcher *match(Call *call, size_t slot, Slice pattern, Slice text) {
    Patterns *patterns = call->state ? call->state : arena_new(call->arena, Patterns);
    call->state = patterns;
    if (!patterns->matchers[slot] || !slice_equals(patterns->written[slot], pattern)) {
        Buffer translated = {0};
        translate(&translated, pattern);
        patterns->written[slot] = pattern;
        patterns->translated[slot] = arena_slice(call->arena, buffer_slice(&translated));
        buffer_release(&translated);
    }
    Matcher *matcher =
        matcher_start(call, &patterns->matchers[slot], patterns->translated[slot], 0, text);
    matcher->shown = pattern;
    return matcher;
}

static Matcher *match_arguments(Call *call) {
    return match(call, 0, call->arguments[1].bytes, call->arguments[0].bytes);
}

static Value is_like(Call *call) {
    Matcher *matcher = match_arguments(call);
    bool found = call->arguments[1].bytes.length > 0 && matcher_find(matcher);
    return matcher_result(call, matcher, value_boolean(found));
}

/* (text, pattern[, group]): empty if nothing matches, and NULL if only the group does not. Spark's,
 * whose row has `variant` set, is empty then too. */
static Value extract(Call *call) {
    Matcher *matcher = match_arguments(call);
    int64_t group = call_integer(call, 2, 1);
    Value result = value_text("");
    if (matcher_find(matcher)) {
        if (group < 0 || group > uregex_groupCount(matcher->compiled, &matcher->status)) {
            return call_fail(call, ERROR_BAD_ARGUMENT,
                             "Incorrect arguments to regexp_extract: '%s' has no group %lld",
                             call_show(call, call->arguments[1]), (long long)group);
        }
        Value found = matcher_group(matcher, (int)group);
        result = found.kind == VALUE_NULL && call->function->variant ? result : found;
    }
    return matcher_result(call, matcher, result);
}

static Value replace(Call *call) {
    Matcher *matcher = match_arguments(call);
    return matcher_replace(call, matcher, call->arguments[2].bytes, matcher_find(matcher), true);
}

/* As Java's String.split, takes the piece before the next match. `*start` is where it starts, and
 * becomes SIZE_MAX once the last piece has been taken. */
static Value take_piece(Matcher *matcher, size_t *start) {
    Value text = value_text_slice(matcher->subject);
    size_t from = *start;
    while (matcher_find(matcher)) {
        if (matcher_offset(matcher, true) > 0) {
            *start = matcher_offset(matcher, true);
            return string_part(text, from, matcher_offset(matcher, false));
        }
    }
    *start = SIZE_MAX;
    return string_part(text, from, text.bytes.length);
}

static Value split(Call *call) {
    Matcher *matcher = match_arguments(call);
    for (size_t start = 0; start != SIZE_MAX;) {
        call_add_item(call, take_piece(matcher, &start));
    }
    return matcher_result(call, matcher, call_array(call));
}

static Slice delimiter(const Call *call, size_t index, const char *otherwise) {
    bool given = index < call->count && call->arguments[index].kind != VALUE_NULL;
    return given ? call->arguments[index].bytes : slice_of(otherwise);
}

/* A key that comes again keeps its first place and its last value. */
static void add_entry(Call *call, Arena *arena, Map *places, Value key, Value value) {
    const size_t *place = map_get(places, key.bytes);
    if (place) {
        call_items(call_array(call)).items[*place] = value;
        return;
    }
    call_add_item(call, key);
    size_t index = call_items(call_array(call)).count;
    map_put(arena, places, key.bytes, arena_copy(arena, &index, sizeof index));
    call_add_item(call, value);
}

/* (text[, between entries[, between a key and its value]]). Empty entries at the end are dropped.
 */
static Value to_map(Call *call) {
    if (call->arguments[0].kind == VALUE_NULL) {
        return call_array(call);
    }
    Matcher *entries = match(call, 0, delimiter(call, 1, ","), call->arguments[0].bytes);
    Arena *arena = arena_create();
    Map places = {0};
    bool empty_pending = false;
    for (size_t start = 0; start != SIZE_MAX && call->error->code == ERROR_NONE;) {
        Value entry = take_piece(entries, &start);
        if (entry.bytes.length == 0 && entries->subject.length > 0) {
            empty_pending = true;
            continue;
        }
        if (empty_pending) {
            add_entry(call, arena, &places, value_text(""), (Value){0});
            empty_pending = false;
        }
        Matcher *parts = match(call, 1, delimiter(call, 2, ":"), entry.bytes);
        size_t rest = 0;
        Value key = take_piece(parts, &rest);
        Value value = rest == SIZE_MAX ? (Value){0} : string_part(entry, rest, entry.bytes.length);
        add_entry(call, arena, &places, key, matcher_result(call, parts, value));
    }
    arena_destroy(arena);
    return matcher_result(call, entries, call_array(call));
}

static Expression *build_to_map(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    (void)error;
    Type text = type_of(TYPE_TEXT);
    return hive_apply(typing, function, type_map(typing->arena, text, text), arguments);
}

const Function hive_regexp_functions[] = {
    {"hive.regexp", "tt", RESULT_BOOLEAN, .evaluate = is_like},
    {"hive.regexp_extract", "tt|i", RESULT_TEXT, .evaluate = extract},
    {"hive.spark_regexp_extract", "tt|i", RESULT_TEXT, extract, .variant = true},
    {"hive.regexp_replace", "ttt", RESULT_TEXT, .evaluate = replace},
    {"hive.split", "tt", RESULT_TEXT_ARRAY, .evaluate = split},
    {"hive.str_to_map", "t|tt", .evaluate = to_map, .build = build_to_map,
     .flags = FUNCTION_TAKES_NULL},
    {0},
};
