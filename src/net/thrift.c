#include "net/thrift.h"

#include "base/cursor.h"

#include <string.h>

#define VERSION_1 UINT32_C(0x80010000)
#define ENCODED_NUL "\xC0\x80"

enum {
    MESSAGE_CALL = 1,
    MESSAGE_REPLY = 2,
    MESSAGE_EXCEPTION = 3,
    /* A connection carries one call at a time, and is closed if that goes unanswered. */
    SEQUENCE_ID = 1,
};

/* Walks over values. Nothing marks the end of an unframed message, so with a socket it receives
 * more as it needs them. */
typedef struct Scanner {
    Slice bytes;
    size_t position;
    Socket *socket; /* these three are set together */
    Buffer *received;
    Error *error;
} Scanner;

static bool malformed(Scanner *scanner, const char *what) {
    return scanner->error && fail(scanner->error, ERROR_CONNECTION_LOST, "its reply %s", what);
}

static bool advance(Scanner *scanner, uint64_t size) {
    if (size > THRIFT_MAX_MESSAGE - scanner->position) {
        return malformed(scanner, "is over the limit of 256 MB");
    }
    while (size > scanner->bytes.length - scanner->position) {
        if (!scanner->socket ||
            !socket_receive(scanner->socket, scanner->received, scanner->error)) {
            return false;
        }
        scanner->bytes = buffer_slice(scanner->received);
    }
    scanner->position += size;
    return true;
}

static bool scan_number(Scanner *scanner, size_t size, uint64_t *number) {
    if (!advance(scanner, size)) {
        return false;
    }
    Cursor cursor = cursor_over((Slice){scanner->bytes.data + scanner->position - size, size});
    *number = cursor_big_endian(&cursor, size);
    return true;
}

/* 0 for a type whose size varies. */
static size_t fixed_size(uint64_t type) {
    static const uint8_t sizes[] = {
        [THRIFT_BOOL] = 1, [THRIFT_BYTE] = 1, [THRIFT_DOUBLE] = 8, [THRIFT_I16] = 2,
        [THRIFT_I32] = 4,  [THRIFT_I64] = 8,  [THRIFT_UUID] = 16,
    };
    return type < COUNT_OF(sizes) ? sizes[type] : 0;
}

/* A map counts each key and each value. */
static bool scan_container_header(Scanner *scanner, uint64_t type, ThriftItems *items) {
    uint64_t first = 0;
    if (!scan_number(scanner, 1, &first)) {
        return false;
    }
    uint64_t second = first;
    uint64_t count = 0;
    if ((type == THRIFT_MAP && !scan_number(scanner, 1, &second)) ||
        !scan_number(scanner, 4, &count)) {
        return false;
    }
    if (count > THRIFT_MAX_MESSAGE) {
        return malformed(scanner, "is over the limit of 256 MB");
    }
    *items = (ThriftItems){
        .types = {(ThriftType)first, (ThriftType)second},
        .left = type == THRIFT_MAP ? count * 2 : count,
    };
    return true;
}

static bool skip_value(Scanner *scanner, uint64_t type, int depth);

static bool skip_struct(Scanner *scanner, int depth) {
    uint64_t type = 0;
    while (scan_number(scanner, 1, &type)) {
        if (type == THRIFT_ABSENT) {
            return true;
        }
        if (!advance(scanner, 2) || !skip_value(scanner, type, depth + 1)) {
            return false;
        }
    }
    return false;
}

static bool skip_container(Scanner *scanner, uint64_t type, int depth) {
    ThriftItems items = {0};
    bool scanned = scan_container_header(scanner, type, &items);
    for (; scanned && items.left > 0; items.left--) {
        scanned = skip_value(scanner, items.types[items.left % 2], depth + 1);
    }
    return scanned;
}

static bool skip_value(Scanner *scanner, uint64_t type, int depth) {
    if (depth > THRIFT_MAX_DEPTH) {
        return malformed(scanner, "is nested more than 64 deep");
    }
    uint64_t length = fixed_size(type);
    switch (type) {
    case THRIFT_STRING:
        return scan_number(scanner, 4, &length) && advance(scanner, length);
    case THRIFT_STRUCT:
        return skip_struct(scanner, depth);
    case THRIFT_MAP:
    case THRIFT_SET:
    case THRIFT_LIST:
        return skip_container(scanner, type, depth);
    default:
        return length > 0 ? advance(scanner, length) : malformed(scanner, "is not valid Thrift");
    }
}

static bool scan_value(Scanner *scanner, uint64_t type, ThriftValue *value) {
    size_t start = scanner->position;
    if (!skip_value(scanner, type, 0)) {
        return false;
    }
    *value = (ThriftValue){
        .type = (ThriftType)type,
        .bytes = {scanner->bytes.data + start, scanner->position - start},
    };
    return true;
}

static bool scan_field(Scanner *scanner, uint64_t *id, ThriftValue *value) {
    uint64_t type = 0;
    return scan_number(scanner, 1, &type) && type != THRIFT_ABSENT && scan_number(scanner, 2, id) &&
           scan_value(scanner, type, value);
}

ThriftFields thrift_fields(ThriftValue value) {
    ThriftFields fields = {0};
    Scanner scanner = {.bytes = value.bytes};
    uint64_t id = 0;
    ThriftValue field;
    while (value.type == THRIFT_STRUCT && scan_field(&scanner, &id, &field)) {
        if (id < THRIFT_FIELD_LIMIT) {
            fields.at[id] = field;
        }
    }
    return fields;
}

int64_t thrift_integer(ThriftValue value, int64_t absent) {
    size_t size = fixed_size(value.type);
    if (size == 0 || value.type == THRIFT_DOUBLE || value.type == THRIFT_UUID) {
        return absent;
    }
    Cursor cursor = cursor_over(value.bytes);
    size_t unused_bits = 64 - 8 * size;
    return (int64_t)(cursor_big_endian(&cursor, size) << unused_bits) >> unused_bits;
}

double thrift_double(ThriftValue value, double absent) {
    if (value.type != THRIFT_DOUBLE) {
        return absent;
    }
    Cursor cursor = cursor_over(value.bytes);
    uint64_t bits = cursor_big_endian(&cursor, 8);
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    return real;
}

Slice thrift_bytes(ThriftValue value) {
    if (value.type != THRIFT_STRING) {
        return slice_of("");
    }
    return (Slice){value.bytes.data + 4, value.bytes.length - 4};
}

const char *thrift_text(Arena *arena, ThriftValue value) {
    if (value.type != THRIFT_STRING) {
        return NULL;
    }
    Slice bytes = thrift_bytes(value);
    if (!memchr(bytes.data, 0, bytes.length)) {
        return arena_slice_text(arena, bytes);
    }
    Buffer text = {0};
    for (size_t i = 0; i < bytes.length; i++) {
        buffer_append_slice(&text,
                            bytes.data[i] ? (Slice){&bytes.data[i], 1} : slice_of(ENCODED_NUL));
    }
    return buffer_finish(&text, arena);
}

ThriftItems thrift_items(ThriftValue value) {
    ThriftItems items = {0};
    Scanner scanner = {.bytes = value.bytes};
    bool container = value.type >= THRIFT_MAP && value.type <= THRIFT_LIST;
    if (container && scan_container_header(&scanner, value.type, &items)) {
        items.rest =
            (Slice){value.bytes.data + scanner.position, value.bytes.length - scanner.position};
    }
    return items;
}

bool thrift_next(ThriftItems *items, ThriftValue *item) {
    Scanner scanner = {.bytes = items->rest};
    if (items->left == 0 || !scan_value(&scanner, items->types[items->left % 2], item)) {
        return false;
    }
    items->left--;
    items->rest.data += scanner.position;
    items->rest.length -= scanner.position;
    return true;
}

TextList thrift_text_list(Arena *arena, ThriftValue value) {
    TextList texts = {0};
    ThriftItems items = thrift_items(value);
    ThriftValue item;
    while (thrift_next(&items, &item) && item.type == THRIFT_STRING) {
        vector_push(arena, &texts, thrift_text(arena, item));
    }
    return texts;
}

Properties thrift_text_map(Arena *arena, ThriftValue value) {
    Properties properties = {0};
    TextList texts = thrift_text_list(arena, value);
    for (size_t i = 0; i + 1 < texts.count; i += 2) {
        vector_push(arena, &properties, (Property){texts.items[i], texts.items[i + 1]});
    }
    return properties;
}

static void put_header(Buffer *out, int id, ThriftType type) {
    buffer_append_byte(out, (uint8_t)type);
    buffer_append_big_endian(out, (uint64_t)id, 2);
}

static void put_string(Buffer *out, const char *text) {
    size_t length = strlen(text);
    for (const char *at = text; (at = strstr(at, ENCODED_NUL)); at += 2) {
        length--;
    }
    buffer_append_big_endian(out, length, 4);
    for (const char *at = NULL; (at = strstr(text, ENCODED_NUL)); text = at + 2) {
        buffer_append(out, text, (size_t)(at - text));
        buffer_append_byte(out, 0);
    }
    buffer_append_text(out, text);
}

void thrift_put_integer(Buffer *out, int id, ThriftType type, int64_t value) {
    put_header(out, id, type);
    buffer_append_big_endian(out, (uint64_t)value, fixed_size(type));
}

void thrift_put_text(Buffer *out, int id, const char *text) {
    if (text) {
        put_header(out, id, THRIFT_STRING);
        put_string(out, text);
    }
}

void thrift_put_text_list(Buffer *out, int id, const TextList *texts) {
    thrift_begin_list(out, id, THRIFT_STRING, texts->count);
    for (size_t i = 0; i < texts->count; i++) {
        put_string(out, texts->items[i]);
    }
}

void thrift_put_text_map(Buffer *out, int id, const Properties *properties) {
    put_header(out, id, THRIFT_MAP);
    buffer_append_byte(out, THRIFT_STRING);
    buffer_append_byte(out, THRIFT_STRING);
    buffer_append_big_endian(out, properties->count, 4);
    for (size_t i = 0; i < properties->count; i++) {
        put_string(out, properties->items[i].key);
        put_string(out, properties->items[i].value);
    }
}

void thrift_begin_struct(Buffer *out, int id) {
    put_header(out, id, THRIFT_STRUCT);
}

void thrift_begin_list(Buffer *out, int id, ThriftType item_type, size_t count) {
    put_header(out, id, THRIFT_LIST);
    buffer_append_byte(out, (uint8_t)item_type);
    buffer_append_big_endian(out, count, 4);
}

void thrift_put_other_fields(Buffer *out, Slice original, uint32_t skip) {
    Scanner scanner = {.bytes = original};
    uint64_t id = 0;
    ThriftValue field;
    while (scan_field(&scanner, &id, &field)) {
        if (id >= THRIFT_FIELD_LIMIT || !(skip & THRIFT_BIT(id))) {
            put_header(out, (int)id, field.type);
            buffer_append_slice(out, field.bytes);
        }
    }
}

void thrift_end(Buffer *out) {
    buffer_append_byte(out, THRIFT_ABSENT);
}

static bool send_call(Socket *socket, const char *method, Slice arguments, Error *error) {
    Buffer message = {0};
    buffer_append_big_endian(&message, VERSION_1 | MESSAGE_CALL, 4);
    put_string(&message, method);
    buffer_append_big_endian(&message, SEQUENCE_ID, 4);
    buffer_append_slice(&message, arguments);
    bool sent = socket_send(socket, buffer_slice(&message), error);
    buffer_release(&message);
    return sent;
}

static bool scan_reply_header(Scanner *scanner, const char *method, bool *rejected) {
    uint64_t word = 0;
    if (!scan_number(scanner, 4, &word)) {
        return false;
    }
    *rejected = word == (VERSION_1 | MESSAGE_EXCEPTION);
    if (!*rejected && word != (VERSION_1 | MESSAGE_REPLY)) {
        return malformed(scanner, "is not in Thrift's binary protocol, unframed and without SASL");
    }
    ThriftValue name;
    if (!scan_value(scanner, THRIFT_STRING, &name)) {
        return false;
    }
    if (!*rejected && !slice_is(thrift_bytes(name), method)) {
        return malformed(scanner, "belongs to another call");
    }
    return advance(scanner, 4);
}

bool thrift_call(Socket *socket, const char *method, Slice arguments, Buffer *reply, bool *rejected,
                 Error *error) {
    reply->length = 0;
    Scanner scanner = {.socket = socket, .received = reply, .error = error};
    ThriftValue body;
    if (!send_call(socket, method, arguments, error) ||
        !scan_reply_header(&scanner, method, rejected) ||
        !scan_value(&scanner, THRIFT_STRUCT, &body)) {
        return false;
    }
    memmove(reply->data, body.bytes.data, body.bytes.length);
    reply->length = body.bytes.length;
    return true;
}
