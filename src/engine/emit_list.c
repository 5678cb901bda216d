/* A long IN list as one string. DuckDB's parser takes about 9 KB and 20 µs for each constant. */
#include "engine/emit.h"

enum {
    LONG_LIST = 1000
};

static const struct {
    ValueKind kind;
    const char *item; /* from one piece of the string */
} forms[] = {
    {VALUE_INTEGER, "piece::BIGINT"},
    {VALUE_DATE, "piece::DATE"},
    {VALUE_TEXT, "decode(unhex(piece))"},
};

/* NULL unless the list is long, and all of constants of one such kind. */
static const char *item_form(const Expression *in) {
    if (in->kind != EXPRESSION_CALL || in->operation != OPERATION_IN ||
        in->arguments.count <= LONG_LIST) {
        return NULL;
    }
    Expression *const *items = in->arguments.items;
    for (size_t i = 1; i < in->arguments.count; i++) {
        if (!expression_is_constant(items[i]) || items[i]->value.kind != items[1]->value.kind) {
            return NULL;
        }
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (forms[i].kind == items[1]->value.kind) {
            return forms[i].item;
        }
    }
    return NULL;
}

bool emit_long_list(Emitter *emitter, const Expression *conjunct) {
    bool negated = conjunct->kind == EXPRESSION_CALL && conjunct->operation == OPERATION_NOT;
    const Expression *in = negated ? conjunct->arguments.items[0] : conjunct;
    const char *form = item_form(in);
    if (!form) {
        return false;
    }
    emit_text(emitter, "(");
    emit_expression(emitter, in->arguments.items[0]);
    buffer_printf(emitter->sql, "%s IN (SELECT %s FROM unnest(string_split('",
                  negated ? " NOT" : "", form);
    for (size_t i = 1; i < in->arguments.count; i++) {
        Value value = in->arguments.items[i]->value;
        emit_text(emitter, i > 1 ? "," : "");
        if (value.kind == VALUE_TEXT) {
            buffer_append_hex(emitter->sql, value.bytes);
        } else {
            value_append_text(emitter->sql, value, NULL);
        }
    }
    emit_text(emitter, "', ',')) list(piece)))");
    return true;
}
