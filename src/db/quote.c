#include "db/quote.h"

#include "db/form.h"

#include <string.h>

void sql_append_name(Buffer *sql, const char *name) {
    buffer_append_quoted(sql, slice_of(name), '"');
}

static void append_blob(Buffer *sql, Slice bytes) {
    buffer_append_text(sql, "unhex('");
    buffer_append_hex(sql, bytes);
    buffer_append_text(sql, "')");
}

void sql_append_string(Buffer *sql, Slice text) {
    Buffer clean = {0};
    buffer_append_as_utf8(&clean, text);
    text = buffer_slice(&clean);
    /* A NUL would end the statement. */
    if (memchr(text.data, '\0', text.length)) {
        buffer_append_text(sql, "decode(");
        append_blob(sql, text);
        buffer_append_byte(sql, ')');
    } else {
        buffer_append_quoted(sql, text, '\'');
    }
    buffer_release(&clean);
}

void sql_append_type(Buffer *sql, Type type) {
    if (type.kind == TYPE_ARRAY) {
        sql_append_type(sql, type.fields.items[0].type);
        buffer_append_text(sql, "[]");
        return;
    }
    buffer_append_text(sql, db_form(type).name);
    if (type.kind == TYPE_DECIMAL) {
        buffer_printf(sql, "(%d,%d)", type.precision, type.scale);
    } else if (type_is_nested(type)) {
        for (size_t i = 0; i < type.fields.count; i++) {
            buffer_append_byte(sql, i == 0 ? '(' : ',');
            if (type.kind == TYPE_STRUCT) {
                sql_append_name(sql, type.fields.items[i].name);
                buffer_append_byte(sql, ' ');
            }
            sql_append_type(sql, type.fields.items[i].type);
        }
        buffer_append_byte(sql, ')');
    }
}

/* The text that DuckDB casts to the value. Its astronomical years, 0 and below, are Tarn's too. */
static void append_castable_text(Buffer *sql, Value value) {
    buffer_append_byte(sql, '\'');
    if (value.kind == VALUE_TIME) {
        value.kind = VALUE_INTEGER;
    } else if (value.kind == VALUE_FLOAT) {
        value.kind = VALUE_DOUBLE;
    } else if (value.kind == VALUE_DATETIME || value.kind == VALUE_TIMESTAMP) {
        value.scale = TIME_MAX_SCALE;
    }
    value_append_text(sql, value, NULL);
    buffer_append_text(sql, value.kind == VALUE_TIMESTAMP ? "+00'" : "'");
}

void sql_append_value(Buffer *sql, Value value, Type type) {
    if (value.kind == VALUE_BOOLEAN) {
        buffer_append_text(sql, value.integer ? "true" : "false");
        return;
    }
    if (value.kind == VALUE_BYTES) {
        append_blob(sql, value.bytes);
        return;
    }
    if (value.kind == VALUE_NULL) {
        buffer_append_text(sql, "NULL");
    } else if (value.kind == VALUE_TEXT) {
        sql_append_string(sql, value.bytes);
    } else {
        append_castable_text(sql, value);
    }
    buffer_append_text(sql, "::");
    sql_append_type(sql, type);
}
