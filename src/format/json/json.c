/* Unlike delimited text, a value that does not fit its column is an error, as it is in Hive. */
#include "format/json/json.h"

#include "format/builder.h"
#include "format/convert.h"
#include "format/json/document.h"
#include "format/text/lines.h"
#include "format/text/scalar.h"

enum {
    EXCERPT_LENGTH = 60
};

typedef struct JsonFile {
    LineFile lines;
    ScalarRules rules;
    bool keeps_blank_lines;
    bool is_sparks;
} JsonFile;

typedef struct JsonUnit {
    const JsonFile *file;
    const FormatRequest *request;
    LineReader *lines;
    Builder *builders;
    JsonDocument document;
    Arena *scratch; /* lasts as long as the batch */
} JsonUnit;

static FormatFile *open_file(Arena *arena, const FormatContext *context, const FileLayout *layout,
                             StorageFile *storage, Error *error) {
    const char *binary = properties_get(&layout->options, "json.binary.format");
    JsonFile *file = arena_new(arena, JsonFile);
    file->keeps_blank_lines = scalar_flag(&layout->options, "text.null.empty.line", false);
    file->is_sparks = layout->format == &spark_json_format;
    file->rules.has_short_booleans = true;
    file->rules.is_binary_base64 = !binary || name_equals(binary, "base64");
    if (!file->rules.is_binary_base64 && !name_equals(binary, "rawstring")) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Cannot read '%s': json.binary.format must be base64 or rawstring, not '%s'",
                  storage_file_path(storage), binary);
        return NULL;
    }
    bool opened = scalar_rules_read(arena, layout, storage, &file->rules, error) &&
                  line_file_open(arena, context, layout, storage, &file->lines, error);
    return opened ? &file->lines.base : NULL;
}

static void *start_unit(Arena *arena, const FormatFile *base, size_t index,
                        const FormatRequest *request, Error *error) {
    JsonUnit *unit = arena_new(arena, JsonUnit);
    unit->file = (const JsonFile *)base;
    unit->request = request;
    unit->builders =
        builders_create(arena, &base->columns, request->columns, request->column_count);
    unit->document.arena = arena;
    unit->scratch = arena_create_child(arena);
    unit->lines = line_reader_start(arena, &unit->file->lines, index, error);
    return unit->lines ? unit : NULL;
}

static Slice excerpt(Slice text) {
    return (Slice){text.data,
                   utf8_valid_length((Slice){text.data, MINIMUM(text.length, EXCERPT_LENGTH)})};
}

static bool fail_to_fit(const JsonUnit *unit, const Type *type, Slice text, Error *error) {
    return fail(error, ERROR_FILE_TYPE_MISMATCH, "'%.*s' is not of type %s",
                SLICE_FORMAT(excerpt(text)), conversion_type_name(unit->scratch, *type));
}

/* Hive reads the number 1e3 into an integer column, and a decimal that is too large as NULL. */
static bool parse(const JsonUnit *unit, const Type *type, Slice text, Value *value, Error *error) {
    const ScalarRules *rules = &unit->file->rules;
    scalar_parse(unit->scratch, rules, type, text, value);
    Value whole = {0};
    if (value->kind == VALUE_NULL && type_is_integer(*type) &&
        value_parse(text, type_decimal(DECIMAL_MAX_PRECISION, 18), &whole)) {
        Buffer *plain = buffer_create(unit->scratch);
        value_append_text(plain, whole, NULL);
        scalar_parse(unit->scratch, rules, type, buffer_slice(plain), value);
    }
    return value->kind != VALUE_NULL || type->kind == TYPE_DECIMAL ||
           fail_to_fit(unit, type, text, error);
}

/* Names match without case, and the last of several wins. Hive itself may write _col0, _col1. */
static json_t *find_member(const JsonUnit *unit, json_t *object, const char *name,
                           size_t position) {
    if (unit->file->is_sparks) {
        return json_object_get(object, name);
    }
    static const char prefix[] = "_col";
    json_t *found = NULL;
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach(object, key, member) {
        int64_t number = 0;
        if (name_equals(key, name) || (text_starts_with(key, prefix) &&
                                       slice_to_integer(slice_of(key + strlen(prefix)), &number) &&
                                       (size_t)number == position)) {
            found = member;
        }
    }
    return found;
}

static bool decode(const JsonUnit *unit, Builder *builder, size_t row, json_t *node, Error *error);

static bool decode_struct(const JsonUnit *unit, Builder *builder, size_t row, json_t *object,
                          Error *error) {
    const Fields *fields = &builder->type.fields;
    for (size_t i = 0; i < fields->count; i++) {
        json_t *member = find_member(unit, object, fields->items[i].name, i);
        if (!decode(unit, &builder->children[i], row, member, error)) {
            return false;
        }
    }
    return true;
}

static bool decode_array(const JsonUnit *unit, Builder *builder, size_t row, json_t *array,
                         Error *error) {
    builder_open_list(builder, row);
    for (size_t i = 0; i < json_array_size(array); i++) {
        size_t item = 0;
        if (!builder_add_item(builder, row, &item, error) ||
            !decode(unit, builder->children, item, json_array_get(array, i), error)) {
            return false;
        }
    }
    return true;
}

static bool decode_map(const JsonUnit *unit, Builder *builder, size_t row, json_t *object,
                       Error *error) {
    builder_open_list(builder, row);
    Map seen = {0};
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach(object, name, member) {
        Value key = {0};
        Slice text = arena_slice(unit->scratch, slice_of(name));
        if (!parse(unit, &builder->children[0].type, text, &key, error)) {
            return false;
        }
        if (!scalar_is_new_key(unit->scratch, &seen, &key)) {
            continue;
        }
        size_t item = 0;
        if (!builder_add_item(builder, row, &item, error) ||
            !decode(unit, &builder->children[1], item, member, error)) {
            return false;
        }
        builder_set(&builder->children[0], item, &key);
    }
    return true;
}

/* Hive converts more freely. Spark makes the rest NULL, at times with the whole row. */
static bool suits_spark(const Type *type, const json_t *node, Slice text) {
    if (type_is_integer(*type)) {
        return json_is_number(node) && slice_to_integer(text, &(int64_t){0});
    }
    if (type_is_floating(*type)) {
        return json_is_number(node) || slice_is(text, "NaN") || slice_is(text, "Infinity") ||
               slice_is(text, "-Infinity");
    }
    if (type->kind == TYPE_DECIMAL || type->kind == TYPE_BOOLEAN) {
        return type->kind == TYPE_DECIMAL ? json_is_number(node) : json_is_boolean(node);
    }
    return type_is_text(*type) || json_is_string(node);
}

static bool decode(const JsonUnit *unit, Builder *builder, size_t row, json_t *node, Error *error) {
    const Type *type = &builder->type;
    if (!node || json_is_null(node)) {
        builder_set_null(builder, row);
        return true;
    }
    if (type->kind == TYPE_ARRAY && json_is_array(node)) {
        return decode_array(unit, builder, row, node, error);
    }
    if (type->kind == TYPE_MAP && json_is_object(node)) {
        return decode_map(unit, builder, row, node, error);
    }
    if (type->kind == TYPE_STRUCT && json_is_object(node)) {
        return decode_struct(unit, builder, row, node, error);
    }
    Slice text = json_document_text(&unit->document, unit->scratch, node);
    if (type_is_nested(*type) || (unit->file->is_sparks && !suits_spark(type, node, text)) ||
        (type->kind != TYPE_TEXT && (json_is_object(node) || json_is_array(node)))) {
        return fail_to_fit(unit, type, text, error);
    }
    Value value = {0};
    if (!parse(unit, type, text, &value, error)) {
        return false;
    }
    builder_set(builder, row, &value);
    return true;
}

/* No object gives a row of NULLs. */
static bool decode_row(const JsonUnit *unit, size_t row, json_t *object, Error *error) {
    const LineFile *file = &unit->file->lines;
    for (size_t i = 0; i < unit->request->column_count; i++) {
        size_t column = unit->request->columns[i];
        const char *name = file->base.columns.items[column].name;
        if (!decode(unit, &unit->builders[i], row, find_member(unit, object, name, column),
                    error)) {
            error_prefix(error, "Cannot read column '%s' of '%s'", name,
                         storage_file_path(file->storage));
            return false;
        }
    }
    return true;
}

static bool decode_line(JsonUnit *unit, size_t row, Slice line, Error *error) {
    Error cause = {.message = "it is not an object"};
    json_t *root = json_document_parse(&unit->document, line, &cause);
    bool decoded =
        json_is_object(root)
            ? decode_row(unit, row, root, error)
            : storage_fail_damaged(unit->file->lines.storage, error,
                                   "each line must be one JSON object, but for the line that "
                                   "starts '%.*s': %s",
                                   SLICE_FORMAT(excerpt(line)), cause.message);
    json_decref(root);
    return decoded;
}

static bool decode_lines(JsonUnit *unit, const LineBatch *batch, size_t *count, Error *error) {
    for (size_t i = 0; i < batch->count; i++) {
        Slice line = slice_trim(batch->lines[i]);
        if (line.length == 0 && !unit->file->keeps_blank_lines) {
            continue;
        }
        size_t row = (*count)++;
        if (line.length > 0 ? !decode_line(unit, row, line, error)
                            : !decode_row(unit, row, NULL, error)) {
            return false;
        }
    }
    return true;
}

static bool next_batch(void *state, const duckdb_vector *vectors, size_t *count, Error *error) {
    JsonUnit *unit = state;
    arena_reset(unit->scratch);
    builders_begin(unit->builders, vectors, unit->request->column_count);
    LineBatch batch;
    *count = 0;
    do {
        if (!line_reader_next(unit->lines, &batch, error) ||
            !decode_lines(unit, &batch, count, error)) {
            return false;
        }
    } while (*count == 0 && batch.count > 0);
    return true;
}

const Format json_format = {
    .name = "JSON",
    .open = open_file,
    .start = start_unit,
    .next = next_batch,
};

const Format spark_json_format = {
    .name = "JSON",
    .open = open_file,
    .start = start_unit,
    .next = next_batch,
};
