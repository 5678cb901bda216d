/* Column definitions: types, attributes and defaults. */
#include "command/ddl/definition.h"
#include "command/query.h"
#include "db/failure.h"
#include "db/quote.h"
#include "engine/engine.h"
#include "sql/parse.h"

#include <string.h>

enum {
    UUID_LENGTH = 36,
    LONGEST_COLUMN_COMMENT = 1024,
    LONGEST_FIXED_STRING = 256,
    LONGEST_VARCHAR = 262144,
    LONGEST_VARBINARY = 1048576,
};

static Type local_type(Type type) {
    if (type.kind == TYPE_BOOLEAN) {
        type = type_of(TYPE_TINYINT);
        type.length = 1;
    }
    return type.kind == TYPE_UUID ? type_sized(TYPE_CHAR, UUID_LENGTH) : type;
}

static bool is_lake_type(Type type) {
    return type_is_nested(type) || type.kind == TYPE_VARIANT || type.kind == TYPE_UNSUPPORTED;
}

static uint32_t longest_of(TypeKind kind) {
    switch (kind) {
    case TYPE_CHAR:
    case TYPE_BINARY:
        return LONGEST_FIXED_STRING;
    case TYPE_VARCHAR:
        return LONGEST_VARCHAR;
    case TYPE_VARBINARY:
        return LONGEST_VARBINARY;
    default:
        return UINT32_MAX;
    }
}

LocalColumn definition_column_of_result(const ResultColumn *result) {
    Type type = result->type.kind == TYPE_NULL ? type_sized(TYPE_VARBINARY, 0)
                : is_lake_type(result->type)   ? type_of(TYPE_JSON)
                                               : local_type(result->type);
    if (type.length > longest_of(type.kind)) {
        type.kind = type_is_text(type) ? TYPE_TEXT : TYPE_BLOB;
        type.length = LONGTEXT_LENGTH;
    }
    return (LocalColumn){
        .field = {.name = result->name, .type = type, .required = result->required}};
}

static bool check_members(const Field *field, Error *error) {
    const TextList *members = &field->type.members;
    bool ignores_case = field->type.collation == COLLATION_IGNORING_CASE;
    for (size_t i = 0; i < members->count; i++) {
        for (size_t j = 0; j < i; j++) {
            if ((ignores_case ? name_compare : strcmp)(members->items[i], members->items[j]) == 0) {
                return fail(error, ERROR_DUPLICATE_MEMBER, "Column '%s' has duplicated value '%s'",
                            field->name, members->items[i]);
            }
        }
    }
    return true;
}

static bool is_one_of(const Node *node, const char *const *functions, size_t count) {
    for (size_t i = 0; node->kind == NODE_FUNCTION && i < count; i++) {
        if (strcmp(node->function.name, functions[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* CURRENT_TIMESTAMP, with the precision of a column that can hold it. */
static bool is_now_for(const Node *node, Type type) {
    static const char *const names[] = {"current_timestamp", "now", "localtime", "localtimestamp"};
    if (!is_one_of(node, names, COUNT_OF(names)) ||
        (type.kind != TYPE_DATETIME && type.kind != TYPE_TIMESTAMP)) {
        return false;
    }
    const Nodes *arguments = &node->function.arguments;
    if (arguments->count != 1) {
        return arguments->count == 0 && type.scale == 0;
    }
    const Node *scale = arguments->items[0];
    return scale->kind == NODE_LITERAL && scale->literal.value.kind == VALUE_INTEGER &&
           scale->literal.value.integer == type.scale;
}

static bool is_constant(const Node *node) {
    return node->kind == NODE_LITERAL ||
           (node->kind == NODE_NEGATE && node->unary.operand->kind == NODE_LITERAL);
}

static bool stands_alone(const Node *node, void *context) {
    return node->kind != NODE_COLUMN && node->kind != NODE_VARIABLE &&
           node->kind != NODE_PARAMETER && node->kind != NODE_DEFAULT && !node_is_query(node) &&
           node_each_child(node, stands_alone, context);
}

static bool set_expression_default(const Command *command, const ColumnDefinition *given,
                                   LocalColumn *column, Error *error) {
    if (!stands_alone(given->default_value, NULL)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "The default of column '%s' may not use columns, variables or subqueries",
                    column->field.name);
    }
    const char *text = given->default_text;
    if (*text != '(') {
        return fail(error, ERROR_INVALID_DEFAULT,
                    "Invalid default value for '%s': CURRENT_TIMESTAMP needs a DATETIME or "
                    "TIMESTAMP column of the same precision",
                    column->field.name);
    }
    column->default_kind = DEFAULT_EXPRESSION;
    column->default_expression =
        arena_slice_text(command->arena, (Slice){text + 1, strlen(text) - 2});
    Binder *binder = binder_create(command->session, command->arena, (Values){0});
    return bind_value(binder, given->default_value, &column->field, error) != NULL;
}

bool definition_default(const Command *command, const ColumnDefinition *given, LocalColumn *column,
                        Error *error) {
    const Node *node = given->default_value;
    Field field = column->field;
    column->default_kind = DEFAULT_NONE;
    column->default_value = (Value){0};
    column->default_expression = NULL;
    if (!node) {
        return true;
    }
    bool is_null = node->kind == NODE_LITERAL && node->literal.value.kind == VALUE_NULL;
    if (is_null ? field.required && !column->auto_increment : column->auto_increment) {
        return fail(error, ERROR_INVALID_DEFAULT, "Invalid default value for '%s'", field.name);
    }
    if (is_null) {
        return true;
    }
    if (is_now_for(node, field.type)) {
        column->default_kind = DEFAULT_NOW;
        return true;
    }
    if (!is_constant(node)) {
        return set_expression_default(command, given, column, error);
    }
    if (!command_evaluate(command, node, &field, &column->default_value, error)) {
        return fail(error, ERROR_INVALID_DEFAULT, "Invalid default value for '%s': %s", field.name,
                    error->message);
    }
    column->default_kind =
        column->default_value.kind == VALUE_NULL ? DEFAULT_NONE : DEFAULT_CONSTANT;
    return true;
}

static bool check_attributes(const ColumnDefinition *given, const Field *field, Error *error) {
    if (is_lake_type(field->type)) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Column '%s': a local table cannot hold a nested type. Use JSON", field->name);
    }
    if (field->type.length > longest_of(field->type.kind)) {
        return fail(error, ERROR_COLUMN_TOO_LONG,
                    "Column length too big for column '%s' (max = %u); use BLOB or TEXT instead",
                    field->name, longest_of(field->type.kind));
    }
    if (given->auto_increment && !type_is_integer(field->type)) {
        return fail(error, ERROR_BAD_COLUMN_SPECIFIER,
                    "Incorrect column specifier for column '%s': AUTO_INCREMENT needs an integer",
                    field->name);
    }
    if (given->on_update && !is_now_for(given->on_update, field->type)) {
        return fail(error, ERROR_INVALID_ON_UPDATE, "Invalid ON UPDATE clause for '%s' column",
                    field->name);
    }
    if (given->comment && utf8_character_count(slice_of(given->comment)) > LONGEST_COLUMN_COMMENT) {
        return fail(error, ERROR_COMMENT_TOO_LONG, "Comment for field '%s' is too long (max = %d)",
                    field->name, LONGEST_COLUMN_COMMENT);
    }
    return (field->type.kind != TYPE_ENUM && field->type.kind != TYPE_SET) ||
           check_members(field, error);
}

bool definition_column(const Command *command, const LocalTable *table,
                       const ColumnDefinition *given, LocalColumn *column, Error *error) {
    *column = (LocalColumn){
        .field = {.name = given->name,
                  .type = local_type(given->type),
                  .required = given->not_null || given->auto_increment,
                  .comment = given->comment && *given->comment ? given->comment : NULL},
        .on_update_now = given->on_update != NULL,
        .auto_increment = given->auto_increment,
    };
    Type *type = &column->field.type;
    if (type_is_text(*type) && type->kind != TYPE_JSON && !given->has_collation) {
        type->collation = table->collation;
    }
    return check_attributes(given, &column->field, error) &&
           definition_default(command, given, column, error);
}

void definition_append(Arena *arena, LocalTable *table, LocalColumn column) {
    column.field.id = ++table->last_column_id;
    vector_push(arena, &table->columns, column);
}

static bool is_same_in_every_row(const Node *node, void *context) {
    static const char *const names[] = {"rand", "random_bytes", "uuid", "uuid_short"};
    return !is_one_of(node, names, COUNT_OF(names)) &&
           node_each_child(node, is_same_in_every_row, context);
}

const char *definition_failing_sql(Arena *arena, Type type, const Error *error) {
    Buffer sql = {0};
    buffer_append_text(&sql, "error(");
    sql_append_string(&sql, slice_of(db_error_text(error).text));
    buffer_append_text(&sql, ")::");
    sql_append_type(&sql, type);
    return buffer_finish(&sql, arena);
}

bool definition_default_sql(const Command *command, const LocalColumn *column, const char **sql,
                            Error *error) {
    Arena *arena = command->arena;
    const Field *field = &column->field;
    Value value = column->default_value;
    *sql = NULL;
    if (column->auto_increment) {
        *sql = engine_conversion_sql(binder_create(command->session, arena, (Values){0}),
                                     "(row_number() OVER ())", type_of(TYPE_BIGINT), field, error);
        return *sql != NULL;
    }
    if (column->default_kind == DEFAULT_NOW || column->default_kind == DEFAULT_EXPRESSION) {
        const char *text = column->default_kind == DEFAULT_NOW
                               ? arena_printf(arena, "now(%d)", field->type.scale)
                               : column->default_expression;
        const Node *node = parse_expression(arena, slice_of(text), (ParseOptions){0}, error);
        if (node && !is_same_in_every_row(node, NULL)) {
            error_set(error, ERROR_NOT_SUPPORTED,
                      "Existing rows cannot be given the random default of '%s'. Add the column "
                      "without it, UPDATE it, then set the default",
                      field->name);
            *sql = definition_failing_sql(arena, field->type, error);
            return true;
        }
        if (!node || !command_evaluate(command, node, field, &value, error)) {
            return false;
        }
    }
    if (value.kind != VALUE_NULL) {
        Buffer constant = {0};
        sql_append_value(&constant, value, field->type);
        *sql = buffer_finish(&constant, arena);
    }
    return true;
}
