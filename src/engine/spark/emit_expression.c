/* Expressions, as Spark SQL. Each result is cast to the type that the plan gives it, so that
 * Spark's own rules for types decide nothing. */
#include "engine/spark/emit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Spark's planner recurses on a thread's small stack. */
    MAX_DEPTH = 200,
    MAX_SQL_LENGTH = 4 << 20,
};

void spark_emit_text(SparkEmitter *emitter, const char *text) {
    buffer_append_text(emitter->sql, text);
}

void spark_refuse(SparkEmitter *emitter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    emitter->obstacle =
        emitter->obstacle ? emitter->obstacle : arena_vprintf(emitter->arena, format, arguments);
    va_end(arguments);
}

const char *spark_type(SparkEmitter *emitter, Type type) {
    static const char *const names[TYPE_UNSUPPORTED + 1] = {
        [TYPE_NULL] = "INT",
        [TYPE_BOOLEAN] = "BOOLEAN",
        [TYPE_TINYINT] = "TINYINT",
        [TYPE_SMALLINT] = "SMALLINT",
        [TYPE_MEDIUMINT] = "INT",
        [TYPE_INT] = "INT",
        [TYPE_BIGINT] = "BIGINT",
        [TYPE_FLOAT] = "FLOAT",
        [TYPE_DOUBLE] = "DOUBLE",
        [TYPE_DATE] = "DATE",
        [TYPE_DATETIME] = "TIMESTAMP_NTZ",
        [TYPE_TIMESTAMP] = "TIMESTAMP",
        [TYPE_CHAR] = "STRING",
        [TYPE_VARCHAR] = "STRING",
        [TYPE_TEXT] = "STRING",
        [TYPE_BINARY] = "BINARY",
        [TYPE_VARBINARY] = "BINARY",
        [TYPE_BLOB] = "BINARY",
    };
    if (type.kind == TYPE_DECIMAL) {
        return arena_printf(emitter->arena, "DECIMAL(%d,%d)", type.precision, type.scale);
    }
    if (!names[type.kind] || type.is_unsigned) {
        spark_refuse(emitter, "a value of the type %s", type_name(emitter->arena, type));
        return "";
    }
    return names[type.kind];
}

static void emit_string(SparkEmitter *emitter, Slice text) {
    spark_emit_text(emitter, "'");
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (byte < ' ' || byte == '\'' || byte == '\\' || byte == '$') {
            buffer_printf(emitter->sql, "\\u%04X", byte);
        } else {
            buffer_append_byte(emitter->sql, byte);
        }
    }
    spark_emit_text(emitter, "'");
}

static void emit_constant(SparkEmitter *emitter, Value value) {
    if (value.kind == VALUE_TEXT) {
        emit_string(emitter, value.bytes);
    } else if (value.kind == VALUE_BYTES) {
        spark_emit_text(emitter, "X'");
        buffer_append_hex(emitter->sql, value.bytes);
        spark_emit_text(emitter, "'");
    } else {
        value.kind = value.kind == VALUE_FLOAT ? VALUE_DOUBLE : value.kind;
        spark_emit_text(emitter, value.kind == VALUE_NULL ? "" : "'");
        value_append_text(emitter->sql, value, NULL);
        spark_emit_text(emitter, value.kind == VALUE_NULL ? "" : "'");
    }
}

static void emit_call(SparkEmitter *emitter, const Expression *call) {
    const char *rest = call->is_volatile ? NULL : spark_form(emitter, call);
    if (!rest) {
        const char *name = call->function ? call->function : "of this kind";
        spark_refuse(emitter, "the function %s",
                     call->is_volatile
                         ? "whose value changes each time"
                         : name + (text_starts_with(name, "hive.") ? strlen("hive.") : 0));
        return;
    }
    for (const char *mark = strchr(rest, '$'); mark; mark = strchr(rest, '$')) {
        buffer_append(emitter->sql, rest, (size_t)(mark - rest));
        char *end = NULL;
        spark_emit_expression(emitter, call->arguments.items[strtoul(mark + 1, &end, 10) - 1]);
        rest = end;
    }
    spark_emit_text(emitter, rest);
}

void spark_emit_direction(SparkEmitter *emitter, const Ordering *ordering) {
    buffer_printf(emitter->sql, " %s NULLS %s", ordering->descending ? "DESC" : "ASC",
                  ordering->nulls_first ? "FIRST" : "LAST");
}

static void emit_edge(SparkEmitter *emitter, const Window *window, const WindowEdge *edge) {
    if (edge->offset && (window->by_range || edge->offset->value.integer > INT32_MAX)) {
        spark_refuse(emitter, "a frame with such an offset");
    } else if (edge->offset) {
        buffer_printf(emitter->sql, "%" PRId64 " ", edge->offset->value.integer);
    } else {
        spark_emit_text(emitter, edge->kind == WINDOW_CURRENT ? "CURRENT ROW" : "UNBOUNDED ");
    }
    if (edge->kind != WINDOW_CURRENT) {
        spark_emit_text(emitter, edge->kind < WINDOW_CURRENT ? "PRECEDING" : "FOLLOWING");
    }
}

/* Spark wants an order for every window, and takes no frame for a function that has no use for one.
 */
static void emit_window(SparkEmitter *emitter, const Expression *call) {
    const Window *window = call->window;
    const char *name = arena_printf(emitter->arena, " %s ", call->function);
    bool frameless =
        strstr(" row_number rank dense_rank percent_rank cume_dist ntile lag lead ", name);
    if (strstr(call->sql, "DISTINCT")) {
        spark_refuse(emitter, "DISTINCT in a window function");
    }
    spark_emit_text(emitter, window->partition.count > 0 ? " OVER (PARTITION BY " : " OVER (");
    spark_emit_expressions(emitter, &window->partition, ", ");
    spark_emit_text(emitter, window->order.count > 0 ? " ORDER BY " : " ORDER BY true");
    for (size_t i = 0; i < window->order.count; i++) {
        spark_emit_text(emitter, i > 0 ? ", " : "");
        spark_emit_expression(emitter, window->order.items[i].key);
        spark_emit_direction(emitter, &window->order.items[i]);
    }
    if (window->framed && !frameless) {
        spark_emit_text(emitter, window->by_range ? " RANGE BETWEEN " : " ROWS BETWEEN ");
        emit_edge(emitter, window, &window->start);
        spark_emit_text(emitter, " AND ");
        emit_edge(emitter, window, &window->end);
    }
    spark_emit_text(emitter, ")");
}

static void emit_subquery(SparkEmitter *emitter, const Expression *expression) {
    const Subquery *subquery = expression->subquery;
    spark_emit_text(emitter, subquery->kind == SUBQUERY_EXISTS ? "EXISTS (" : "(");
    if (subquery->kind == SUBQUERY_ANY) {
        if (strcmp(subquery->comparison, "=") != 0) {
            spark_refuse(emitter, "a comparison with ANY or ALL");
        }
        spark_emit_expression(emitter, expression->arguments.items[0]);
        spark_emit_text(emitter, " IN (");
    }
    spark_emit_query(emitter, subquery->query);
    spark_emit_text(emitter, subquery->kind == SUBQUERY_ANY ? "))" : ")");
}

/* Spark finds joins and correlations only in conditions that stand bare. */
static bool needs_cast(const Expression *expression) {
    bool is_condition =
        expression->operation != OPERATION_OTHER && expression->operation != OPERATION_CAST;
    return !is_condition && expression->kind != EXPRESSION_COLUMN &&
           expression->kind != EXPRESSION_SUBQUERY;
}

void spark_emit_expression(SparkEmitter *emitter, const Expression *expression) {
    if (emitter->depth == MAX_DEPTH || emitter->sql->length > MAX_SQL_LENGTH) {
        spark_refuse(emitter, "a statement of this size");
    }
    const char *type = spark_type(emitter, expression->type);
    if (emitter->obstacle) {
        return;
    }
    emitter->depth++;
    spark_emit_text(emitter, needs_cast(expression) ? "CAST(" : "");
    if (expression->kind == EXPRESSION_CONSTANT) {
        emit_constant(emitter, expression->value);
    } else if (expression->kind == EXPRESSION_COLUMN) {
        buffer_printf(emitter->sql, "r%d.o%zu", expression->column->source->id,
                      expression->column->index);
    } else if (expression->kind == EXPRESSION_SUBQUERY) {
        emit_subquery(emitter, expression);
    } else {
        emit_call(emitter, expression);
    }
    if (expression->kind == EXPRESSION_WINDOW) {
        emit_window(emitter, expression);
    }
    if (needs_cast(expression)) {
        buffer_printf(emitter->sql, " AS %s)", type);
    }
    emitter->depth--;
}

void spark_emit_expressions(SparkEmitter *emitter, const Expressions *expressions,
                            const char *separator) {
    for (size_t i = 0; i < expressions->count; i++) {
        spark_emit_text(emitter, i > 0 ? separator : "");
        spark_emit_expression(emitter, expressions->items[i]);
    }
}
