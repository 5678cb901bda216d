/* The numbers of MySQL's client/server protocol, and its length-encoded fields. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

enum Capability {
    CLIENT_LONG_PASSWORD = 1 << 0,
    CLIENT_FOUND_ROWS = 1 << 1,
    CLIENT_LONG_FLAG = 1 << 2,
    CLIENT_CONNECT_WITH_DB = 1 << 3,
    CLIENT_LOCAL_FILES = 1 << 7,
    CLIENT_PROTOCOL_41 = 1 << 9,
    CLIENT_INTERACTIVE = 1 << 10,
    CLIENT_SSL = 1 << 11,
    CLIENT_TRANSACTIONS = 1 << 13,
    CLIENT_SECURE_CONNECTION = 1 << 15,
    CLIENT_MULTI_STATEMENTS = 1 << 16,
    CLIENT_MULTI_RESULTS = 1 << 17,
    CLIENT_PS_MULTI_RESULTS = 1 << 18,
    CLIENT_PLUGIN_AUTH = 1 << 19,
    CLIENT_CONNECT_ATTRS = 1 << 20,
    CLIENT_PLUGIN_AUTH_LENENC_DATA = 1 << 21,
};

enum ServerStatus {
    STATUS_IN_TRANSACTION = 1 << 0,
    STATUS_AUTOCOMMIT = 1 << 1,
    STATUS_MORE_RESULTS = 1 << 3,
    STATUS_CURSOR_EXISTS = 1 << 6,
    STATUS_LAST_ROW_SENT = 1 << 7,
    STATUS_NO_BACKSLASH_ESCAPES = 1 << 9,
};

enum ClientCommand {
    COM_QUIT = 1,
    COM_INIT_DB = 2,
    COM_QUERY = 3,
    COM_PROCESS_KILL = 12,
    COM_PING = 14,
    COM_STMT_PREPARE = 22,
    COM_STMT_EXECUTE = 23,
    COM_STMT_SEND_LONG_DATA = 24,
    COM_STMT_CLOSE = 25,
    COM_STMT_RESET = 26,
    COM_STMT_FETCH = 28,
    COM_SET_OPTION = 27,
    COM_RESET_CONNECTION = 31,
};

typedef enum WireType {
    WIRE_DECIMAL = 0,
    WIRE_TINY = 1,
    WIRE_SHORT = 2,
    WIRE_LONG = 3,
    WIRE_FLOAT = 4,
    WIRE_DOUBLE = 5,
    WIRE_NULL = 6,
    WIRE_TIMESTAMP = 7,
    WIRE_LONGLONG = 8,
    WIRE_INT24 = 9,
    WIRE_DATE = 10,
    WIRE_TIME = 11,
    WIRE_DATETIME = 12,
    WIRE_YEAR = 13,
    WIRE_BIT = 16,
    WIRE_JSON = 245,
    WIRE_NEWDECIMAL = 246,
    WIRE_TINY_BLOB = 249,
    WIRE_BLOB = 252,
    WIRE_VAR_STRING = 253,
    WIRE_STRING = 254,
} WireType;

/* The first byte of a reply. */
enum {
    REPLY_OK = 0x00,
    REPLY_NULL_CELL = 0xFB,
    REPLY_END = 0xFE,
    REPLY_ERROR = 0xFF
};

/* utf8mb4_bin stands for utf8mb4_0900_bin, whose number older drivers do not know. */
enum {
    CHARSET_UTF8_CI = 45,
    CHARSET_UTF8_BIN = 46,
    CHARSET_BINARY = 63
};

void wire_append_length(Buffer *packet, uint64_t length);
void wire_append_bytes(Buffer *packet, Slice bytes);
/* NULL is written as empty. */
void wire_append_text(Buffer *packet, const char *text);

uint64_t wire_take_length(Cursor *packet);
Slice wire_take_bytes(Cursor *packet);
/* Up to a NUL, or to the packet's end. */
Slice wire_take_terminated(Cursor *packet);

/* The bytes of an integer in a binary row; 0 for any other type. */
size_t wire_integer_size(WireType type);
