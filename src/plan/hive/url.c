/* parse_url and parse_url_tuple. They cut a URL as java.net.URL does, which decodes nothing and
 * takes spaces and other characters that a stricter parser would refuse. */
#include "plan/hive/rules.h"
#include "plan/typing/characters.h"

#include <string.h>

typedef enum Part {
    PROTOCOL,
    AUTHORITY,
    USERINFO,
    HOST,
    PATH,
    QUERY,
    FILE_PART,
    REF,
    PART_COUNT,
} Part;

static const char *const part_names[] = {"PROTOCOL", "AUTHORITY", "USERINFO", "HOST",
                                         "PATH",     "QUERY",     "FILE",     "REF"};

/* Cuts the text at the first `mark`, and returns what followed it; NULL if there is none. */
static Value cut_at(Value *text, const char *mark) {
    size_t at = string_find(text->bytes, slice_of(mark), 0);
    if (at == SIZE_MAX) {
        return (Value){0};
    }
    Value tail = string_part(*text, at + strlen(mark), text->bytes.length);
    text->bytes.length = at;
    return tail;
}

static bool read_authority(Value *parts) {
    Value user = parts[AUTHORITY];
    Value host = cut_at(&user, "@");
    parts[USERINFO] = host.kind == VALUE_NULL ? host : user;
    host = host.kind == VALUE_NULL ? user : host;
    bool bracketed = host.bytes.length > 0 && *host.bytes.data == '[';
    Value port = cut_at(&host, bracketed ? "]:" : ":");
    host.bytes.length += bracketed && port.kind != VALUE_NULL;
    parts[HOST] = host;
    int64_t number = 0;
    return port.bytes.length == 0 || (slice_to_integer(port.bytes, &number) && number >= -1);
}

/* False for a URL that Java refuses, such as one whose protocol it has no handler for. Spark's
 * row, which has `variant` set, takes any protocol. */
static bool read_url(const Call *call, Value url, Value *parts) {
    static const char *const protocols[] = {"http", "https", "ftp", "file", "jar", "mailto"};
    Value scheme = value_text_slice(slice_trim(url.bytes));
    Value rest = cut_at(&scheme, ":");
    for (size_t i = 0; i < COUNT_OF(protocols); i++) {
        parts[PROTOCOL] =
            slice_is_word(scheme.bytes, protocols[i]) ? value_text(protocols[i]) : parts[PROTOCOL];
    }
    parts[PROTOCOL] = call->function->variant ? scheme : parts[PROTOCOL];
    if (rest.kind == VALUE_NULL || parts[PROTOCOL].kind == VALUE_NULL) {
        return false;
    }
    parts[REF] = cut_at(&rest, "#");
    Value whole = rest;
    parts[QUERY] = cut_at(&rest, "?");
    parts[HOST] = value_text("");
    size_t start = 0;
    if (string_find(rest.bytes, slice_of("//"), 0) == 0) {
        start = MINIMUM(string_find(rest.bytes, slice_of("/"), 2), rest.bytes.length);
        parts[AUTHORITY] = string_part(rest, 2, start);
    }
    parts[PATH] = string_part(rest, start, rest.bytes.length);
    parts[FILE_PART] = string_part(whole, start, whole.bytes.length);
    return start == 0 || read_authority(parts);
}

static Value query_value(Value query, Slice key) {
    while (query.kind != VALUE_NULL) {
        Value name = query;
        query = cut_at(&name, "&");
        Value value = cut_at(&name, "=");
        if (value.kind != VALUE_NULL && slice_equals(name.bytes, key)) {
            return value;
        }
    }
    return query;
}

static Value named_part(const Value *parts, Slice name) {
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (slice_is(name, part_names[i])) {
            return parts[i];
        }
    }
    return (Value){0};
}

/* (url, part[, key]) */
static Value parse_url(Call *call) {
    Value parts[PART_COUNT] = {0};
    Slice name = call->arguments[1].bytes;
    if (!read_url(call, call->arguments[0], parts) ||
        (call->count == 3 && !slice_is(name, "QUERY"))) {
        return (Value){0};
    }
    return call->count == 3 ? query_value(parts[QUERY], call->arguments[2].bytes)
                            : named_part(parts, name);
}

/* (url, part or QUERY:key, ...): an array with an item for each. */
static Value url_parts(Call *call) {
    Value parts[PART_COUNT] = {0};
    bool valid = call->arguments[0].kind != VALUE_NULL && read_url(call, call->arguments[0], parts);
    for (size_t i = 1; i < call->count; i++) {
        Value name = call->arguments[i];
        Value key = cut_at(&name, ":");
        Value item = valid ? named_part(parts, name.bytes) : (Value){0};
        if (key.kind != VALUE_NULL) {
            item = slice_is(name.bytes, "QUERY") ? query_value(item, key.bytes) : (Value){0};
        }
        call_add_item(call, item);
    }
    return call_array(call);
}

const Function hive_url_functions[] = {
    {"hive.parse_url", "tt|t", RESULT_TEXT, .evaluate = parse_url},
    {"hive.spark_parse_url", "tt|t", RESULT_TEXT, parse_url, .variant = true},
    {"hive.url_parts", .evaluate = url_parts, .flags = FUNCTION_TAKES_NULL},
    {0},
};
