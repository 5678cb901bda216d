/* Hive's string functions. Many are MySQL's, once their arguments have been converted. */
#include "plan/hive/rules.h"
#include "plan/typing/characters.h"

#include <unicode/ucasemap.h>
#include <unicode/uchar.h>

enum {
    /* No character's other case takes more than this many times its bytes. */
    MAX_CASE_GROWTH = 3,
    SOUNDEX_LENGTH = 4,
    SHORT_TEXT_LENGTH = 1000, /* past which a quadratic loop looks out for KILL */
};

/* Bytes if every `b` argument is; otherwise all are text. */
static Expression *build_on_strings(Typing *typing, const Function *function, Expressions arguments,
                                    Error *error) {
    bool bytes = true;
    for (size_t i = 0; i < arguments.count; i++) {
        bytes &= function_parameter(function, i) != 'b' || type_is_binary(arguments.items[i]->type);
    }
    for (size_t i = 0; !bytes && i < arguments.count; i++) {
        if (function_parameter(function, i) == 'b') {
            arguments.items[i] = hive_convert(typing, arguments.items[i], type_of(TYPE_TEXT));
        }
    }
    Function typed = *function;
    typed.result = bytes ? RESULT_BYTES : RESULT_TEXT;
    return hive_build_as_mysql(typing, &typed, arguments, error);
}

/* Position 0 is position 1. */
static Expression *build_substring(Typing *typing, const Function *function, Expressions arguments,
                                   Error *error) {
    Expression *start = arguments.items[1];
    Expression *is_zero =
        typing_compare(typing, OPERATION_EQUAL, start, integer_constant(typing, 0));
    arguments.items[1] =
        typing_case(typing, NULL, EXPRESSIONS(is_zero, integer_constant(typing, 1)), start, error);
    return build_on_strings(typing, function, arguments, error);
}

/* A NULL position finds nothing. */
static Expression *build_locate(Typing *typing, const Function *function, Expressions arguments,
                                Error *error) {
    if (arguments.count == 3) {
        arguments.items[2] = hive_function_call(
            typing, "nvl", EXPRESSIONS(arguments.items[2], integer_constant(typing, 0)), error);
    }
    return hive_build_as_mysql(typing, function, arguments, error);
}

/* Hive pads nothing with an empty string. */
static Expression *build_pad(Typing *typing, const Function *function, Expressions arguments,
                             Error *error) {
    arguments.items[2] = hive_function_call(
        typing, "nullif", EXPRESSIONS(arguments.items[2], hive_literal(typing, value_text(""))),
        error);
    return hive_build_as_mysql(typing, function, arguments, error);
}

/* An array's elements are joined first. Hive writes "null" for a NULL among them. */
static Expression *build_concat_ws(Typing *typing, const Function *function, Expressions arguments,
                                   Error *error) {
    Type text = type_of(TYPE_TEXT);
    for (size_t i = 1; i < arguments.count; i++) {
        Expression *value = arguments.items[i];
        bool is_array = value->type.kind == TYPE_ARRAY;
        value = hive_cast(typing, value, is_array ? type_array(typing->arena, text) : text, error);
        if (!value) {
            return NULL;
        }
        Expression *stand_in =
            is_spark(typing) ? null_constant(typing, text) : text_constant(typing, "null");
        arguments.items[i] =
            is_array ? hive_apply_named(typing, "join_items", text,
                                        EXPRESSIONS(value, arguments.items[0], stand_in))
                     : value;
    }
    return hive_build_as_mysql(typing, function, arguments, error);
}

/* (array, separator, what stands for NULL). NULL if there is nothing to join. */
static Value join_items(Call *call) {
    Values items = call_items(call->arguments[0]);
    size_t joined = 0;
    for (size_t i = 0; i < items.count && call->buffer->length <= CALL_MAX_RESULT_LENGTH; i++) {
        Value item = items.items[i].kind == VALUE_NULL ? call->arguments[2] : items.items[i];
        if (item.kind != VALUE_NULL) {
            buffer_append_slice(call->buffer, joined++ > 0 ? call->arguments[1].bytes : (Slice){0});
            buffer_append_slice(call->buffer, item.bytes);
        }
    }
    return joined > 0 ? call_string(call) : (Value){0};
}

/* To MySQL's pattern. In Hive's, a backslash is special only before % and _. */
static Value like_pattern(Call *call) {
    Slice pattern = call->arguments[0].bytes;
    for (size_t i = 0; i < pattern.length; i++) {
        bool escapes =
            i + 1 < pattern.length && (pattern.data[i + 1] == '%' || pattern.data[i + 1] == '_');
        buffer_append(call->buffer, "\\", pattern.data[i] == '\\' && !escapes);
        buffer_append(call->buffer, pattern.data + i, 1);
    }
    return call_string(call);
}

static Expression *build_like(Typing *typing, const Function *function, Expressions arguments,
                              Error *error) {
    if (arguments.count == 2 && !is_spark(typing)) {
        arguments.items[1] = hive_apply_named(typing, "like_pattern", type_of(TYPE_TEXT),
                                              EXPRESSIONS(arguments.items[1]));
    }
    return hive_build_as_mysql(typing, function, arguments, error);
}

static void close_case_map(void *map) {
    ucasemap_close(map);
}

/* With Unicode's full mappings, as Java's: the upper case of ß is SS. */
static Value change_case(Call *call) {
    Slice text = call->arguments[0].bytes;
    bool upper = call->function->variant;
    if (text.length > CALL_MAX_RESULT_LENGTH) {
        return call_too_long(call);
    }
    UErrorCode status = U_ZERO_ERROR;
    if (!call->state) {
        call->state = ucasemap_open("", 0, &status);
        arena_defer(call->arena, close_case_map, call->state);
    }
    size_t room = text.length * MAX_CASE_GROWTH + 1;
    call->buffer->length = (size_t)(upper ? ucasemap_utf8ToUpper : ucasemap_utf8ToLower)(
        call->state, buffer_reserve(call->buffer, room), (int32_t)room,
        text.length ? text.data : "", (int32_t)text.length, &status);
    return U_SUCCESS(status) ? call_string(call)
                             : call_fail(call, ERROR_INTERNAL, "ICU: %s", u_errorName(status));
}

static Value capitalise(Call *call) {
    Slice rest = call->arguments[0].bytes;
    for (bool starts_word = true; rest.length > 0;) {
        int32_t character = character_take(&rest);
        character_append(call->buffer, (starts_word ? u_totitle : u_tolower)(character));
        starts_word = u_isWhitespace(character);
    }
    return call_string(call);
}

/* Java's bytes are signed. */
static Value first_byte(Call *call) {
    Slice text = call->arguments[0].bytes;
    return value_integer(text.length > 0 ? (int8_t)text.data[0] : 0);
}

static Value from_code(Call *call) {
    if (call->arguments[0].integer >= 0) {
        character_append(call->buffer, (uint8_t)call->arguments[0].integer);
    }
    return call_string(call);
}

static Value find_in_set(Call *call) {
    Slice wanted = call->arguments[0].bytes;
    Slice rest = call->arguments[1].bytes;
    rest.data = rest.data ? rest.data : "";
    Slice member = {0};
    for (int64_t place = 1; slice_split(&rest, ',', &member); place++) {
        if (slice_equals(member, wanted)) {
            return value_integer(place);
        }
    }
    return value_integer(0);
}

/* (text, from, to) */
static Value translate(Call *call) {
    for (Slice rest = call->arguments[0].bytes; rest.length > 0;) {
        int32_t character = character_take(&rest);
        Slice from = call->arguments[1].bytes;
        Slice to = call->arguments[2].bytes;
        while (from.length > 0) {
            int32_t image = to.length > 0 ? character_take(&to) : -1;
            if (character_take(&from) == character) {
                character = image;
                break;
            }
        }
        if (character >= 0) {
            character_append(call->buffer, character);
        }
    }
    return call_string(call);
}

static Value levenshtein(Call *call) {
    size_t width = utf8_character_count(call->arguments[1].bytes);
    int64_t *costs = (int64_t *)(void *)buffer_reserve(call->buffer, (width + 1) * sizeof *costs);
    for (size_t i = 0; i <= width; i++) {
        costs[i] = (int64_t)i;
    }
    for (Slice rest = call->arguments[0].bytes; rest.length > 0;) {
        if (width > SHORT_TEXT_LENGTH && !cancel_check(call->cancel, call->error)) {
            return (Value){0};
        }
        int32_t character = character_take(&rest);
        Slice other = call->arguments[1].bytes;
        int64_t diagonal = costs[0]++;
        for (size_t i = 1; i <= width; i++) {
            int64_t replaced = diagonal + (character_take(&other) != character);
            diagonal = costs[i];
            costs[i] = MINIMUM(replaced, MINIMUM(costs[i], costs[i - 1]) + 1);
        }
    }
    return value_integer(costs[width]);
}

/* American Soundex, which has no code for a letter outside ASCII. */
static Value soundex(Call *call) {
    static const char codes[] = "0123012-02245501262301-202";
    char last = '\0';
    for (Slice rest = call->arguments[0].bytes;
         rest.length > 0 && call->buffer->length < SOUNDEX_LENGTH;) {
        int32_t letter = u_toupper(character_take(&rest));
        if (!u_isalpha(letter)) {
            continue;
        }
        if (letter > 'Z') {
            return (Value){0};
        }
        char code = codes[letter - 'A'];
        if (!last) {
            buffer_append_byte(call->buffer, (uint8_t)letter);
        } else if (code > '0' && code != last) {
            buffer_append(call->buffer, &code, 1);
        }
        if (code != '-' || !last) {
            last = code;
        }
    }
    buffer_append(call->buffer, "000", last ? SOUNDEX_LENGTH - call->buffer->length : 0);
    return call_string(call);
}

const Function hive_string_functions[] = {
    {"hive.lower", "t", RESULT_TEXT, change_case, .variant = false},
    {"hive.upper", "t", RESULT_TEXT, change_case, .variant = true},
    {"hive.join_items", .evaluate = join_items, .flags = FUNCTION_TAKES_NULL},
    {"hive.like_pattern", .evaluate = like_pattern},
    {"hive.like", "tt|t", RESULT_BOOLEAN, .sql = "like", .build = build_like},
    {"hive.concat", "b*", .sql = "concat", .build = build_on_strings},
    {"hive.concat_ws", "ta*", RESULT_TEXT, .sql = "concat_ws", .build = build_concat_ws},
    {"hive.substr", "bi|i", .sql = "substring", .build = build_substring},
    {"hive.locate", "tt|i", RESULT_INT, .sql = "locate", .build = build_locate},
    {"hive.instr", "tt", RESULT_INT, AS_MYSQL("instr")},
    {"hive.length", "b", RESULT_INT, AS_MYSQL("char_length")},
    {"hive.character_length", "t", RESULT_INT, AS_MYSQL("char_length")},
    {"hive.octet_length", "b", RESULT_INT, AS_MYSQL("length")},
    {"hive.trim", "t", RESULT_TEXT, AS_MYSQL("trim")},
    {"hive.ltrim", "t", RESULT_TEXT, AS_MYSQL("ltrim")},
    {"hive.rtrim", "t", RESULT_TEXT, AS_MYSQL("rtrim")},
    {"hive.lpad", "tit", RESULT_TEXT, .sql = "lpad", .build = build_pad},
    {"hive.rpad", "tit", RESULT_TEXT, .sql = "rpad", .build = build_pad},
    {"hive.repeat", "ti", RESULT_TEXT, AS_MYSQL("repeat")},
    {"hive.space", "i", RESULT_TEXT, AS_MYSQL("space")},
    {"hive.reverse", "t", RESULT_TEXT, AS_MYSQL("reverse")},
    {"hive.replace", "ttt", RESULT_TEXT, AS_MYSQL("replace")},
    {"hive.substring_index", "tti", RESULT_TEXT, AS_MYSQL("substring_index")},
    {"hive.elt", "it*", RESULT_TEXT, AS_MYSQL("elt")},
    {"hive.field", "pp*", RESULT_INT, AS_MYSQL("field")},
    {"hive.initcap", "t", RESULT_TEXT, .evaluate = capitalise},
    {"hive.ascii", "t", RESULT_INT, .evaluate = first_byte},
    {"hive.chr", "i", RESULT_TEXT, .evaluate = from_code},
    {"hive.find_in_set", "tt", RESULT_INT, .evaluate = find_in_set},
    {"hive.translate", "ttt", RESULT_TEXT, .evaluate = translate},
    {"hive.levenshtein", "tt", RESULT_INT, .evaluate = levenshtein},
    {"hive.soundex", "t", RESULT_TEXT, .evaluate = soundex},
    {0},
};
