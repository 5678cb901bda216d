/* Thrift's strict binary protocol, unframed. A message is checked once, as it arrives; its values
 * are then views of its bytes, decoded on demand. A value of another type than the one asked for
 * reads as absent, as it does in generated code. */
#pragma once

#include "base/properties.h"
#include "net/socket.h"

typedef enum ThriftType {
    THRIFT_ABSENT = 0, /* on the wire, the end of a struct */
    THRIFT_BOOL = 2,
    THRIFT_BYTE = 3,
    THRIFT_DOUBLE = 4,
    THRIFT_I16 = 6,
    THRIFT_I32 = 8,
    THRIFT_I64 = 10,
    THRIFT_STRING = 11,
    THRIFT_STRUCT = 12,
    THRIFT_MAP = 13,
    THRIFT_SET = 14,
    THRIFT_LIST = 15,
    THRIFT_UUID = 16,
} ThriftType;

enum {
    THRIFT_MAX_DEPTH = 64,
    THRIFT_MAX_MESSAGE = 256 * 1024 * 1024,
    THRIFT_FIELD_LIMIT = 32,
};

typedef struct ThriftValue {
    ThriftType type;
    Slice bytes;
} ThriftValue;

/* A struct's fields by id; those from THRIFT_FIELD_LIMIT up are left out. */
typedef struct ThriftFields {
    ThriftValue at[THRIFT_FIELD_LIMIT];
} ThriftFields;

ThriftFields thrift_fields(ThriftValue value);
/* Of a bool or any integer. */
int64_t thrift_integer(ThriftValue value, int64_t absent);
double thrift_double(ThriftValue value, double absent);
Slice thrift_bytes(ThriftValue value);
/* NULL if absent. A NUL in it becomes the bytes C0 80, which are written back as a NUL. */
const char *thrift_text(Arena *arena, ThriftValue value);
TextList thrift_text_list(Arena *arena, ThriftValue value);
Properties thrift_text_map(Arena *arena, ThriftValue value);

/* The items of a list or set, or a map's keys and values in turn. */
typedef struct ThriftItems {
    ThriftType types[2];
    uint64_t left;
    Slice rest;
} ThriftItems;

ThriftItems thrift_items(ThriftValue value);
bool thrift_next(ThriftItems *items, ThriftValue *item);

/* Writing the fields of a struct, which thrift_end closes. */
void thrift_put_integer(Buffer *out, int id, ThriftType type, int64_t value);
/* NULL writes nothing. */
void thrift_put_text(Buffer *out, int id, const char *text);
void thrift_put_text_list(Buffer *out, int id, const TextList *texts);
void thrift_put_text_map(Buffer *out, int id, const Properties *properties);
void thrift_begin_struct(Buffer *out, int id);
/* The items follow; each struct among them is its fields and a thrift_end. */
void thrift_begin_list(Buffer *out, int id, ThriftType item_type, size_t count);
/* Copies the fields of a struct, but not its end, leaving out those whose ids are bits of `skip`.
 */
void thrift_put_other_fields(Buffer *out, Slice original, uint32_t skip);
void thrift_end(Buffer *out);

#define THRIFT_BIT(id) (UINT32_C(1) << (id))

/* One call and its reply. The arguments are a whole struct. `reply` receives the result struct, or
 * with `*rejected` the server's TApplicationException. Fails as a socket does. */
MUST_USE bool thrift_call(Socket *socket, const char *method, Slice arguments, Buffer *reply,
                          bool *rejected, Error *error);
