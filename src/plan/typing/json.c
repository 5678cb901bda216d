/* JSON functions that read and build documents. A JSON value is its normalised text. */
#include "plan/typing/function.h"
#include "plan/typing/json_text.h"
#include "plan/typing/number.h"
#include "plan/typing/operand.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static json_t *parse(Slice text, json_error_t *problem) {
    return json_loadb(text.length > 0 ? text.data : "", text.length,
                      JSON_DECODE_ANY | JSON_ALLOW_NUL, problem);
}

/* The caller releases it. NULL once the call has failed. */
static json_t *load(Call *call, Slice text) {
    json_error_t problem;
    json_t *document = parse(text, &problem);
    if (!document) {
        call_fail(call, ERROR_INVALID_JSON, "Invalid JSON text: \"%s\" at position %d in '%s'",
                  call_show(call, value_text(problem.text)), problem.position,
                  call_show(call, value_text_slice(text)));
    }
    return document;
}

/* Writes the document, if there is one, as the result, and releases it. */
static Value finish(Call *call, json_t *document) {
    if (!document) {
        return (Value){0};
    }
    json_append_document(call->buffer, document);
    json_decref(document);
    return call_string(call);
}

static Value normalise(Call *call) {
    return finish(call, load(call, call->arguments[0].bytes));
}

static Value is_valid(Call *call) {
    json_t *document = parse(call->arguments[0].bytes, NULL);
    bool valid = document != NULL;
    json_decref(document);
    return value_boolean(valid);
}

static Value write_value(Call *call) {
    json_append_value(call->buffer, call->arguments[0], NULL);
    return call_string(call);
}

static Value append_unquoted(Call *call, Slice text) {
    json_t *string = load(call, text);
    buffer_append(call->buffer, string ? json_string_value(string) : "",
                  json_string_length(string));
    json_decref(string);
    return call_string(call);
}

static bool is_quoted(Slice text) {
    return text.length >= 2 && text.data[0] == '"' && text.data[text.length - 1] == '"';
}

static Value unquote(Call *call) {
    Slice text = call->arguments[0].bytes;
    return is_quoted(text) ? append_unquoted(call, text) : call->arguments[0];
}

/* The text from which a JSON value converts to a number or a time. */
static Value scalar_text(Call *call) {
    Slice text = call->arguments[0].bytes;
    if (slice_is(text, "true") || slice_is(text, "false")) {
        return value_text(slice_is(text, "true") ? "1" : "0");
    }
    return unquote(call);
}

/* Bytes that sort as MySQL sorts JSON: null, numbers, strings, objects, arrays, booleans. */
static Value sort_key(Call *call) {
    static const char openings[] = "n0\"{[ft";
    Slice text = call->arguments[0].bytes;
    const char *opening = text.length > 0 ? strchr(openings, *text.data) : openings;
    size_t rank = opening ? (size_t)(opening - openings) : 1;
    buffer_append_byte(call->buffer, (uint8_t)rank);
    if (rank != 1) {
        buffer_append(call->buffer, text.data, is_quoted(text) ? 0 : text.length);
        return is_quoted(text) ? append_unquoted(call, text) : call_string(call);
    }
    Numeral numeral = numeral_scan(text);
    double real = numeral_to_double(&numeral) + 0.0;
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    buffer_append_big_endian(call->buffer, real < 0 ? ~bits : bits | UINT64_C(1) << 63,
                             sizeof bits);
    /* Long integers may share a double. */
    int64_t integer = 0;
    Int128 excess = slice_to_integer(text, &integer) ? integer - (Int128)real : 0;
    buffer_append_big_endian(call->buffer, (uint64_t)(excess + INT16_MAX), sizeof(int16_t));
    return call_string(call);
}

typedef struct Step {
    bool by_key;
    bool wildcard;
    bool from_last;
    int64_t index;
    json_t *key; /* a string, which the step owns */
} Step;

static Slice after(Slice text, size_t count) {
    return slice_trim((Slice){text.data + count, text.length - count});
}

static bool read_index(Slice *path, Step *step) {
    Slice inside = {0};
    *path = after(*path, 1);
    if (!slice_split(path, ']', &inside) || !path->data) {
        return false;
    }
    inside = slice_trim(inside);
    step->wildcard = slice_is(inside, "*");
    step->from_last = slice_is_word((Slice){inside.data, MINIMUM(inside.length, 4)}, "last");
    if (step->from_last) {
        inside = after(inside, strlen("last"));
        if (inside.length == 0 || *inside.data != '-') {
            return inside.length == 0;
        }
        inside = after(inside, 1);
    }
    return step->wildcard || (slice_to_integer(inside, &step->index) && step->index >= 0);
}

static bool read_key(Slice *path, Step *step) {
    Slice rest = after(*path, 1);
    bool quoted = rest.length > 0 && *rest.data == '"';
    size_t end = quoted;
    while (end < rest.length && (quoted ? rest.data[end] != '"' : !strchr(".[ ", rest.data[end]))) {
        end += quoted && rest.data[end] == '\\' ? 2 : 1;
    }
    Slice key = {rest.data, MINIMUM(end + quoted, rest.length)};
    *path = after(rest, key.length);
    step->by_key = true;
    step->wildcard = slice_is(key, "*");
    if (key.length == 0 || (!quoted && !step->wildcard && memchr(key.data, '*', key.length))) {
        return false;
    }
    step->key = quoted ? parse(key, NULL) : json_stringn(key.data, key.length);
    return step->key != NULL;
}

static void take_step(const Step *step, json_t *from, json_t *found) {
    if (step->by_key && step->wildcard) {
        Slice *keys = json_ordered_keys(from);
        for (size_t i = 0; i < json_object_size(from); i++) {
            json_array_append(found, json_object_getn(from, keys[i].data, keys[i].length));
        }
        free(keys);
    } else if (step->by_key) {
        json_array_append(found, json_object_getn(from, json_string_value(step->key),
                                                  json_string_length(step->key)));
    } else if (step->wildcard) {
        json_array_extend(found, from);
    } else if (json_is_array(from)) {
        size_t index = (size_t)step->index;
        json_array_append(
            found,
            json_array_get(from, step->from_last ? json_array_size(from) - 1 - index : index));
    } else if (step->index == 0) {
        /* Any other value counts as an array of itself. */
        json_array_append(found, from);
    }
}

/* Adds what the path selects to `results`. False once the call has failed. */
static bool follow(Call *call, json_t *document, Value path, json_t *results, bool *many) {
    Slice rest = slice_trim(path.bytes);
    bool valid = rest.length > 0 && *rest.data == '$';
    rest = valid ? after(rest, 1) : rest;
    json_t *reached = json_pack("[O]", document);
    while (valid && rest.length > 0) {
        Step step = {0};
        valid = *rest.data == '[' ? read_index(&rest, &step)
                                  : *rest.data == '.' && read_key(&rest, &step);
        json_t *found = json_array();
        for (size_t i = 0; valid && i < json_array_size(reached); i++) {
            take_step(&step, json_array_get(reached, i), found);
        }
        *many |= step.wildcard;
        json_decref(step.key);
        json_decref(reached);
        reached = found;
        rest = slice_trim(rest);
    }
    json_array_extend(results, reached);
    json_decref(reached);
    return valid ||
           fail(call->error, ERROR_BAD_ARGUMENT,
                "Invalid JSON path '%s'. Tarn's are $ followed by .key, .\"key\", .*, [n], "
                "[last - n] and [*]",
                call_show(call, path));
}

/* What the paths from argument `first` on select in argument 0; all of it if there are none. */
static json_t *select_paths(Call *call, size_t first) {
    json_t *document = load(call, call->arguments[0].bytes);
    if (!document || first >= call->count) {
        return document;
    }
    json_t *results = json_array();
    bool many = call->count - first > 1;
    bool valid = true;
    for (size_t i = first; valid && i < call->count; i++) {
        valid = follow(call, document, call->arguments[i], results, &many);
    }
    json_t *head = json_array_get(results, 0);
    json_t *selected = valid && head ? json_incref(many ? results : head) : NULL;
    json_decref(results);
    json_decref(document);
    return selected;
}

static Value extract(Call *call) {
    return finish(call, select_paths(call, 1));
}

static Value count_items(Call *call) {
    json_t *selected = select_paths(call, 1);
    size_t count = json_is_array(selected) || json_is_object(selected)
                       ? json_array_size(selected) + json_object_size(selected)
                       : 1;
    Value result = selected ? value_integer((int64_t)count) : (Value){0};
    json_decref(selected);
    return result;
}

static Value list_keys(Call *call) {
    json_t *selected = select_paths(call, 1);
    json_t *list = json_is_object(selected) ? json_array() : NULL;
    Slice *keys = json_ordered_keys(selected);
    for (size_t i = 0; i < json_object_size(selected); i++) {
        json_array_append_new(list, json_stringn(keys[i].data, keys[i].length));
    }
    free(keys);
    json_decref(selected);
    return finish(call, list);
}

static Value name_type(Call *call) {
    static const char *const names[] = {
        [JSON_OBJECT] = "OBJECT",   [JSON_ARRAY] = "ARRAY", [JSON_STRING] = "STRING",
        [JSON_INTEGER] = "INTEGER", [JSON_REAL] = "DOUBLE", [JSON_TRUE] = "BOOLEAN",
        [JSON_FALSE] = "BOOLEAN",   [JSON_NULL] = "NULL"};
    json_t *document = load(call, call->arguments[0].bytes);
    Value name = value_text(document ? names[json_typeof(document)] : NULL);
    json_decref(document);
    return name;
}

static bool contains(json_t *target, json_t *candidate);

static bool some_element_contains(json_t *array, json_t *candidate) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *element = json_array_get(array, i);
        if ((json_is_array(element) || !json_is_array(candidate)) && contains(element, candidate)) {
            return true;
        }
    }
    return false;
}

static bool contains(json_t *target, json_t *candidate) {
    bool all = true;
    if (json_is_array(target) && json_is_array(candidate)) {
        for (size_t i = 0; all && i < json_array_size(candidate); i++) {
            all = some_element_contains(target, json_array_get(candidate, i));
        }
    } else if (json_is_array(target)) {
        all = some_element_contains(target, candidate);
    } else if (json_is_object(target) && json_is_object(candidate)) {
        for (void *next = json_object_iter(candidate); all && next;
             next = json_object_iter_next(candidate, next)) {
            all = contains(json_object_get(target, json_object_iter_key(next)),
                           json_object_iter_value(next));
        }
    } else if (json_is_number(target) && json_is_number(candidate) &&
               json_typeof(target) != json_typeof(candidate)) {
        all = json_number_value(target) == json_number_value(candidate);
    } else {
        all = json_equal(target, candidate);
    }
    return all;
}

static Value test_contains(Call *call) {
    json_t *target = select_paths(call, 2);
    json_t *candidate = load(call, call->arguments[1].bytes);
    Value result = target && candidate ? value_boolean(contains(target, candidate)) : (Value){0};
    json_decref(target);
    json_decref(candidate);
    return result;
}

static void append_item(Call *call, Value json) {
    buffer_append_slice(call->buffer, json.kind == VALUE_NULL ? slice_of("null") : json.bytes);
}

/* These two join text, so that a decimal keeps its digits. */
static Value make_array(Call *call) {
    buffer_append_byte(call->buffer, '[');
    for (size_t i = 0; i < call->count; i++) {
        buffer_append_text(call->buffer, i > 0 ? ", " : "");
        append_item(call, call->arguments[i]);
    }
    buffer_append_byte(call->buffer, ']');
    return call_string(call);
}

static Value make_object(Call *call) {
    json_t *places = json_object();
    for (size_t i = 0; i < call->count; i += 2) {
        if (call->arguments[i].kind == VALUE_NULL) {
            json_decref(places);
            return call_fail(call, ERROR_BAD_ARGUMENT, "A JSON object's key cannot be NULL");
        }
        Slice key = call->arguments[i].bytes;
        json_object_setn_new(places, key.length > 0 ? key.data : "", key.length,
                             json_integer((json_int_t)i + 1));
    }
    Slice *keys = json_ordered_keys(places);
    buffer_append_byte(call->buffer, '{');
    for (size_t i = 0; i < json_object_size(places); i++) {
        buffer_append_text(call->buffer, i > 0 ? ", " : "");
        json_append_string(call->buffer, keys[i]);
        buffer_append_text(call->buffer, ": ");
        append_item(call, call->arguments[json_integer_value(
                              json_object_getn(places, keys[i].data, keys[i].length))]);
    }
    buffer_append_byte(call->buffer, '}');
    free(keys);
    json_decref(places);
    return call_string(call);
}

Expression *as_json_value(Typing *typing, Expression *value) {
    if (is_json(value->type) || type_is_nested(value->type)) {
        return is_json(value->type) ? value : nested_as_json(typing, value);
    }
    return function_apply_named(typing, "json_value_of", type_of(TYPE_JSON),
                                EXPRESSIONS(as_local(typing, value)));
}

static Expression *build_container(Typing *typing, const Function *function, Expressions arguments,
                                   Error *error) {
    bool has_keys = function->evaluate == make_object;
    if (has_keys && arguments.count % 2 != 0) {
        return wrong_argument_count(function->name, error);
    }
    for (size_t i = 0; i < arguments.count; i++) {
        arguments.items[i] =
            (has_keys && i % 2 == 0 ? as_text : as_json_value)(typing, arguments.items[i]);
    }
    return function_apply(typing, function, type_of(TYPE_JSON), arguments);
}

const Function json_functions[] = {
    {"json_parse", .evaluate = normalise, .flags = FUNCTION_TOTAL},
    {"json_value_of", .evaluate = write_value},
    {"json_scalar", .evaluate = scalar_text},
    {"json_key", .evaluate = sort_key},
    {"json_valid", "t", RESULT_BOOLEAN, .evaluate = is_valid},
    {"json_type", "t", RESULT_TEXT, name_type, .length = 17},
    {"json_quote", "t", RESULT_TEXT, write_value, .length = 2, .growth = 6},
    {"json_unquote", "t", RESULT_TEXT, unquote, .growth = 1},
    {"json_extract", "tt*", RESULT_JSON, .evaluate = extract},
    {"json_length", "t|t", RESULT_INTEGER, .evaluate = count_items},
    {"json_keys", "t|t", RESULT_JSON, .evaluate = list_keys},
    {"json_contains", "tt|t", RESULT_BOOLEAN, .evaluate = test_contains},
    {"json_array", "|a*", .evaluate = make_array, .build = build_container,
     .flags = FUNCTION_TAKES_NULL},
    {"json_object", "|a*", .evaluate = make_object, .build = build_container,
     .flags = FUNCTION_TAKES_NULL},
    {0},
};
