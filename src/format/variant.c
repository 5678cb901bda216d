/* The JSON is Spark's: keys ascend, decimals drop trailing zeros, and bytes are in base64. */
#include "format/variant.h"

#include "base/calendar.h"
#include "base/cursor.h"
#include "base/digest.h"
#include "db/bridge/vector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_NESTING = 1000,
    /* Values may overlap, so a few bytes can stand for any amount of text. */
    LARGEST_BATCH = 1 << 30,
};

typedef enum BasicType {
    BASIC_PRIMITIVE,
    BASIC_SHORT_STRING,
    BASIC_OBJECT,
    BASIC_ARRAY,
} BasicType;

/* The primitives that are not just so many bytes of an integer. */
enum {
    PRIMITIVE_TRUE = 1,
    PRIMITIVE_UUID = 20,
};

static const struct {
    ValueKind kind;
    uint8_t size;
    bool is_nanos;
} primitives[] = {
    {VALUE_NULL, 0, false},      {VALUE_BOOLEAN, 0, false},  {VALUE_BOOLEAN, 0, false},
    {VALUE_INTEGER, 1, false},   {VALUE_INTEGER, 2, false},  {VALUE_INTEGER, 4, false},
    {VALUE_INTEGER, 8, false},   {VALUE_DOUBLE, 8, false},   {VALUE_DECIMAL, 4, false},
    {VALUE_DECIMAL, 8, false},   {VALUE_DECIMAL, 16, false}, {VALUE_DATE, 4, false},
    {VALUE_TIMESTAMP, 8, false}, {VALUE_DATETIME, 8, false}, {VALUE_FLOAT, 4, false},
    {VALUE_BYTES, 4, false},     {VALUE_TEXT, 4, false},     {VALUE_TIME, 8, false},
    {VALUE_TIMESTAMP, 8, true},  {VALUE_DATETIME, 8, true},
};

/* A group of `value` and `typed_value`, either of which may be absent. */
typedef struct Shredded Shredded;
struct Shredded {
    BatchColumn value;
    BatchColumn typed;
    Type type;       /* of `typed` */
    Shredded *parts; /* an array's element, or an object's fields */
};

/* A table of numbers, each `width` bytes long. */
typedef struct Numbers {
    Slice bytes;
    size_t width;
} Numbers;

typedef struct Printer {
    Arena *scratch; /* for one value */
    Buffer *text;
    size_t room;
    Numbers name_offsets;
    Slice names;
} Printer;

/* An object's field or an array's element: shredded, or else encoded. */
typedef struct Member {
    Slice name;
    const Shredded *shredded;
    Slice encoded;
} Member;
typedef VECTOR(Member) Members;

bool uuid_append(Buffer *buffer, Slice bytes) {
    for (size_t i = 0; i < bytes.length; i++) {
        bool follows_dash = i == 4 || i == 6 || i == 8 || i == 10;
        buffer_printf(buffer, "%s%02x", follows_dash ? "-" : "", (uint8_t)bytes.data[i]);
    }
    return bytes.length == UUID_SIZE;
}

static bool print_uuid(const Printer *printer, Slice bytes) {
    buffer_append_byte(printer->text, '"');
    bool ok = uuid_append(printer->text, bytes);
    buffer_append_byte(printer->text, '"');
    return ok;
}

static bool print_string(const Printer *printer, Slice text) {
    static const char *const escapes[] = {
        ['\b'] = "\\b", ['\t'] = "\\t", ['\n'] = "\\n", ['\f'] = "\\f",
        ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\"};
    buffer_append_byte(printer->text, '"');
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (byte < COUNT_OF(escapes) && escapes[byte]) {
            buffer_append_text(printer->text, escapes[byte]);
        } else if (byte < ' ') {
            buffer_printf(printer->text, "\\u%04X", byte);
        } else {
            buffer_append_byte(printer->text, byte);
        }
    }
    buffer_append_byte(printer->text, '"');
    return utf8_is_valid(text);
}

static void print_trimmed(Buffer *text, Value value) {
    value_append_text(text, value, NULL);
    while (value.scale > 0 && text->data[text->length - 1] == '0') {
        text->length--;
    }
    text->length -= text->data[text->length - 1] == '.';
}

static bool print_scalar(const Printer *printer, Value value) {
    Buffer *text = printer->text;
    bool is_real = value.kind == VALUE_FLOAT || value.kind == VALUE_DOUBLE;
    if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        return print_string(printer, value.kind == VALUE_TEXT
                                         ? value.bytes
                                         : slice_of(digest_base64(printer->scratch, value.bytes)));
    }
    if (is_real && !isfinite(value.real)) {
        const char *infinity = value.real > 0 ? "Infinity" : "-Infinity";
        return print_string(printer, slice_of(isnan(value.real) ? "NaN" : infinity));
    }
    if (value.kind == VALUE_NULL || value.kind == VALUE_BOOLEAN) {
        const char *truth = value.integer ? "true" : "false";
        buffer_append_text(text, value.kind == VALUE_NULL ? "null" : truth);
    } else if (value.kind >= VALUE_DATE) {
        value.scale = value.kind == VALUE_DATE ? 0 : TIME_MAX_SCALE;
        buffer_append_byte(text, '"');
        print_trimmed(text, value);
        buffer_append_text(text, value.kind == VALUE_TIMESTAMP ? "+00:00\"" : "\"");
    } else {
        print_trimmed(text, value);
    }
    return true;
}

static Int128 take_signed(Cursor *cursor, size_t size) {
    Slice bytes = cursor_take(cursor, size);
    Int128 number = bytes.length > 0 && (int8_t)bytes.data[size - 1] < 0 ? -1 : 0;
    memcpy(&number, bytes.data, bytes.length);
    return number;
}

static bool print_primitive(const Printer *printer, size_t type, Cursor *cursor) {
    if (type >= COUNT_OF(primitives)) {
        return type == PRIMITIVE_UUID && print_uuid(printer, cursor_take(cursor, UUID_SIZE));
    }
    Value value = {.kind = primitives[type].kind};
    value.scale = value.kind == VALUE_DECIMAL ? cursor_byte(cursor) : 0;
    Int128 number = take_signed(cursor, primitives[type].size);
    if (value.kind == VALUE_DECIMAL) {
        Int128 limit = power_of_ten(DECIMAL_MAX_PRECISION);
        if (value.scale > DECIMAL_MAX_PRECISION || number <= -limit || number >= limit) {
            return false;
        }
        value.unscaled = number;
    } else if (value.kind == VALUE_TEXT || value.kind == VALUE_BYTES) {
        value.bytes = cursor_take(cursor, (uint32_t)number);
    } else if (value.kind == VALUE_FLOAT) {
        float real = 0;
        memcpy(&real, &number, sizeof real);
        value.real = real;
    } else {
        value.integer = type == PRIMITIVE_TRUE ? 1 : (int64_t)number; /* or a double's bits */
        value.integer = floor_divide(value.integer, primitives[type].is_nanos ? 1000 : 1);
    }
    return !cursor->failed && print_scalar(printer, value);
}

static Numbers take_numbers(Cursor *cursor, uint64_t count, size_t width) {
    return (Numbers){.bytes = cursor_take(cursor, count * width), .width = width};
}

/* Past the table's end, a number larger than any offset. */
static uint64_t number_at(Numbers numbers, uint64_t index) {
    Cursor cursor = cursor_over(numbers.bytes);
    cursor_take(&cursor, index * numbers.width);
    uint64_t number = cursor_little_endian(&cursor, numbers.width);
    return cursor.failed ? UINT64_MAX : number;
}

static bool cut(Slice bytes, uint64_t start, uint64_t end, Slice *piece) {
    bool fits = start <= end && end <= bytes.length;
    *piece = fits ? (Slice){bytes.data + start, end - start} : (Slice){0};
    return fits;
}

static bool read_metadata(Printer *printer, Slice metadata) {
    Cursor cursor = cursor_over(metadata);
    uint8_t header = cursor_byte(&cursor);
    size_t width = (size_t)(header >> 6) + 1;
    uint64_t count = cursor_little_endian(&cursor, width);
    /* Some writers give an empty dictionary no offsets. */
    printer->name_offsets = take_numbers(&cursor, count > 0 ? count + 1 : 0, width);
    printer->names = cursor_take(&cursor, cursor.remaining);
    return !cursor.failed && (header & 0x0F) == 1;
}

/* Appends those of an encoded object or array. */
static bool read_members(const Printer *printer, Slice encoded, Members *members) {
    Cursor cursor = cursor_over(encoded);
    uint8_t header = cursor_byte(&cursor);
    bool is_object = (header & 3) == BASIC_OBJECT;
    bool is_large = header >> (is_object ? 6 : 4) & 1;
    uint64_t count = cursor_little_endian(&cursor, is_large ? 4 : 1);
    Numbers ids = take_numbers(&cursor, is_object ? count : 0, (size_t)(header >> 4 & 3) + 1);
    Numbers offsets = take_numbers(&cursor, count + 1, (size_t)(header >> 2 & 3) + 1);
    Slice values = cursor_take(&cursor, number_at(offsets, count));
    bool ok = !cursor.failed;
    for (uint64_t i = 0; ok && i < count; i++) {
        Member member = {0};
        ok = cut(values, number_at(offsets, i), values.length, &member.encoded);
        if (ok && is_object) {
            uint64_t id = number_at(ids, i);
            ok = cut(printer->names, number_at(printer->name_offsets, id),
                     number_at(printer->name_offsets, id + 1), &member.name);
        }
        vector_push(printer->scratch, members, member);
    }
    return ok;
}

static int compare_members(const void *a, const void *b) {
    return slice_compare(((const Member *)a)->name, ((const Member *)b)->name);
}

static bool print_encoded(const Printer *printer, Slice encoded, int depth);
static bool print_shredded(const Printer *printer, const Shredded *group, size_t row, int depth);

static bool print_members(const Printer *printer, Members members, bool is_object, size_t row,
                          int depth) {
    if (is_object && members.count > 1) {
        qsort(members.items, members.count, sizeof(Member), compare_members);
    }
    bool ok = depth < DEEPEST_NESTING;
    buffer_append_byte(printer->text, is_object ? '{' : '[');
    for (size_t i = 0; ok && i < members.count; i++) {
        const Member *member = &members.items[i];
        buffer_append_text(printer->text, i > 0 ? "," : "");
        if (is_object) {
            ok = print_string(printer, member->name);
            buffer_append_byte(printer->text, ':');
        }
        ok = ok && printer->text->length + arena_size(printer->scratch) <= printer->room &&
             (member->shredded ? print_shredded(printer, member->shredded, row, depth + 1)
                               : print_encoded(printer, member->encoded, depth + 1));
    }
    buffer_append_byte(printer->text, is_object ? '}' : ']');
    return ok;
}

static bool print_encoded(const Printer *printer, Slice encoded, int depth) {
    Cursor cursor = cursor_over(encoded);
    uint8_t header = cursor_byte(&cursor);
    BasicType basic = header & 3;
    if (basic == BASIC_PRIMITIVE) {
        return print_primitive(printer, header >> 2, &cursor);
    }
    if (basic == BASIC_SHORT_STRING) {
        return print_string(printer, cursor_take(&cursor, header >> 2)) && !cursor.failed;
    }
    Members members = {0};
    return read_members(printer, encoded, &members) &&
           print_members(printer, members, basic == BASIC_OBJECT, 0, depth);
}

static bool is_set(const BatchColumn *column, size_t row) {
    return column->vector && !batch_is_null(column, row);
}

/* A field that is shredded is not looked for among the rest, even where it is missing. */
static bool print_shredded_object(const Printer *printer, const Shredded *group, size_t row,
                                  int depth) {
    Members rest = {0};
    if (is_set(&group->value, row)) {
        Slice encoded = batch_get(&group->value, row).bytes;
        if (encoded.length == 0 || (encoded.data[0] & 3) != BASIC_OBJECT ||
            !read_members(printer, encoded, &rest)) {
            return false;
        }
    }
    const Fields *fields = &group->type.fields;
    Members members = {0};
    for (size_t i = 0; i < rest.count; i++) {
        bool is_shredded = false;
        for (size_t field = 0; field < fields->count; field++) {
            is_shredded = is_shredded || slice_is(rest.items[i].name, fields->items[field].name);
        }
        if (!is_shredded) {
            vector_push(printer->scratch, &members, rest.items[i]);
        }
    }
    for (size_t i = 0; i < fields->count; i++) {
        const Shredded *part = &group->parts[i];
        if (is_set(&part->value, row) || is_set(&part->typed, row)) {
            vector_push(printer->scratch, &members,
                        (Member){.name = slice_of(fields->items[i].name), .shredded = part});
        }
    }
    return print_members(printer, members, true, row, depth);
}

static bool print_shredded_array(const Printer *printer, const Shredded *group, size_t row,
                                 int depth) {
    duckdb_list_entry entry = ((const duckdb_list_entry *)group->typed.data)[row];
    bool ok = true;
    buffer_append_byte(printer->text, '[');
    for (size_t i = 0; ok && i < entry.length; i++) {
        buffer_append_text(printer->text, i > 0 ? "," : "");
        ok = print_shredded(printer, group->parts, entry.offset + i, depth + 1);
    }
    buffer_append_byte(printer->text, ']');
    return ok;
}

static bool print_shredded(const Printer *printer, const Shredded *group, size_t row, int depth) {
    bool has_value = is_set(&group->value, row);
    if (!is_set(&group->typed, row)) {
        return has_value ? print_encoded(printer, batch_get(&group->value, row).bytes, depth)
                         : print_scalar(printer, (Value){0});
    }
    if (group->type.kind == TYPE_STRUCT) {
        return print_shredded_object(printer, group, row, depth);
    }
    if (has_value) {
        return false;
    }
    if (group->type.kind == TYPE_ARRAY) {
        return print_shredded_array(printer, group, row, depth);
    }
    Value value = batch_get(&group->typed, row);
    value.kind = value_kind_of(group->type);
    return group->type.kind == TYPE_BINARY ? print_uuid(printer, value.bytes)
                                           : print_scalar(printer, value);
}

static bool is_group(Type type) {
    if (type.kind != TYPE_STRUCT) {
        return false;
    }
    const Field *value = fields_find(&type.fields, "value");
    const Field *typed = fields_find(&type.fields, "typed_value");
    bool fits = value ? type_is_binary(value->type) : typed != NULL;
    for (size_t i = 0; typed && type_is_nested(typed->type) && i < typed->type.fields.count; i++) {
        fits = fits && typed->type.kind != TYPE_MAP && is_group(typed->type.fields.items[i].type);
    }
    return fits && !(typed && typed->type.is_unsigned);
}

bool variant_is_stored_as(Type stored) {
    const Field *metadata = fields_find(&stored.fields, "metadata");
    return metadata && type_is_binary(metadata->type) && is_group(stored);
}

/* Without a vector if the struct has no such field. */
static BatchColumn field_column(Type type, duckdb_vector vector, const char *name) {
    const Field *field = fields_find(&type.fields, name);
    if (!field) {
        return (BatchColumn){0};
    }
    duckdb_vector child =
        duckdb_struct_vector_get_child(vector, (idx_t)(field - type.fields.items));
    db_vector_flatten(child);
    return batch_column(child);
}

static Shredded view_group(Arena *arena, Type type, duckdb_vector vector) {
    db_vector_flatten(vector);
    Shredded group = {.value = field_column(type, vector, "value"),
                      .typed = field_column(type, vector, "typed_value")};
    if (group.typed.vector) {
        group.type = fields_find(&type.fields, "typed_value")->type;
    }
    size_t count = type_is_nested(group.type) ? group.type.fields.count : 0;
    group.parts = arena_array(arena, Shredded, count);
    for (size_t i = 0; i < count; i++) {
        group.parts[i] = view_group(arena, group.type.fields.items[i].type,
                                    group.type.kind == TYPE_ARRAY
                                        ? duckdb_list_vector_get_child(group.typed.vector)
                                        : duckdb_struct_vector_get_child(group.typed.vector, i));
    }
    return group;
}

bool variant_to_json(Type stored, duckdb_vector from, duckdb_vector to, size_t count) {
    Arena *arena = arena_create();
    Printer printer = {
        .scratch = arena_create_child(arena), .text = buffer_create(arena), .room = LARGEST_BATCH};
    Shredded root = view_group(arena, stored, from);
    BatchColumn source = batch_column(from);
    BatchColumn metadata = field_column(stored, from, "metadata");
    BatchColumn target = batch_column(to);
    bool ok = true;
    for (size_t row = 0; ok && row < count; row++) {
        if (batch_is_null(&source, row)) {
            batch_set(&target, row, (Value){0});
            continue;
        }
        arena_reset(printer.scratch);
        printer.text->length = 0;
        ok = is_set(&metadata, row) && read_metadata(&printer, batch_get(&metadata, row).bytes) &&
             print_shredded(&printer, &root, row, 0);
        if (ok) {
            printer.room -= MINIMUM(printer.room, printer.text->length);
            batch_set(&target, row, value_text_slice(buffer_slice(printer.text)));
        }
    }
    arena_destroy(arena);
    return ok;
}
