/* Stored functions. A call is replaced by the function's body, bound in the dialect in which that
 * was written, with the arguments in place of its parameters. */
#include "catalog/functions.h"
#include "plan/binder.h"
#include "sql/parse.h"

#include <string.h>

struct Arguments {
    const StoredFunction *function;
    Expressions values;
    bool *used;
};

static bool has_window(const Expression *value, int *budget) {
    bool found = value->kind == EXPRESSION_WINDOW || --*budget < 0;
    for (size_t i = 0; !found && i < value->arguments.count; i++) {
        found = has_window(value->arguments.items[i], budget);
    }
    return found;
}

bool bind_argument(Scope *scope, Scope *body, const TextList *parts, Expression **value,
                   Error *error) {
    const Arguments *arguments = body->arguments;
    const Fields *parameters = &arguments->function->parameters;
    const Field *parameter = fields_find(parameters, parts->items[0]);
    *value = NULL;
    if (!parameter) {
        return true;
    }
    size_t index = (size_t)(parameter - parameters->items);
    Expression *given = arguments->values.items[index];
    bool in_subquery = scope != body;
    if ((given->is_volatile && (arguments->used[index] || in_subquery)) ||
        (in_subquery && has_window(given, &(int){MAX_QUERY_PARTS}))) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "The function %s uses '%s' twice or in a subquery, so that cannot be a random "
                    "value or a window function. Compute it in a derived table",
                    arguments->function->name, parameter->name);
    }
    arguments->used[index] = true;
    for (size_t i = 1; given && i < parts->count; i++) {
        given = typing_field(scope->typing, given, parts->items[i], error);
    }
    *value = given;
    return given;
}

/* As an assignment, and with no more digits than the type has, whatever computed the value. */
static Expression *pass(Typing *typing, Expression *value, const Field *target, Error *error) {
    Typing strictly = *typing;
    strictly.strict = true;
    Expression *passed = typing_assign(&strictly, value, target, error);
    if (!passed || passed->origin == ORIGIN_PLAIN) {
        return passed;
    }
    passed = arena_copy(typing->arena, passed, sizeof *passed);
    passed->origin = ORIGIN_PLAIN;
    return passed;
}

static Expression *bind_body(Binder *binder, const ViewFrame *frame, Arguments *arguments,
                             Error *error) {
    const StoredFunction *function = arguments->function;
    Scope body = scope_root(binder);
    body.view = frame;
    body.arguments = arguments;
    for (size_t i = 0; i < arguments->values.count; i++) {
        Expression **value = &arguments->values.items[i];
        *value = pass(body.typing, *value, &function->parameters.items[i], error);
        if (!*value) {
            return NULL;
        }
    }
    const Node *node = parse_expression(binder->arena, slice_of(function->body),
                                        parse_options_of(function->sql_mode), error);
    Expression *result = node ? bind_expression(&body, node, error) : NULL;
    return result ? pass(body.typing, result,
                         &(Field){.name = function->name, .type = function->result}, error)
                  : NULL;
}

static Expression *inline_function(Scope *scope, const StoredFunction *function, Expressions values,
                                   Error *error) {
    Binder *binder = scope->binder;
    ViewFrame frame = {.name = {function->catalog, function->database, function->name},
                       .catalog = function->catalog,
                       .database = function->database,
                       .sql_mode = sql_mode_flags(function->sql_mode),
                       .is_function = true,
                       .outer = scope->view};
    if (scope_is_within(scope, &frame)) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "The function %s.%s calls itself, and recursive functions are not supported",
                  function->database, function->name);
        return NULL;
    }
    if (values.count != function->parameters.count) {
        error_set(error, ERROR_ARGUMENT_COUNT,
                  "Incorrect number of arguments for FUNCTION %s.%s; expected %zu, got %zu",
                  function->database, function->name, function->parameters.count, values.count);
        return NULL;
    }
    Arguments arguments = {.function = function,
                           .values = values,
                           .used = arena_array(scope->arena, bool, values.count)};
    Typing outside = binder->typing;
    binder->typing.dialect = function->hive ? DIALECT_HIVE : DIALECT_MYSQL;
    binder->typing.ansi = false;
    binder->parts++;
    Expression *result =
        binder_check_size(binder, error) ? bind_body(binder, &frame, &arguments, error) : NULL;
    binder->typing = outside;
    return result;
}

/* A call's name has its database, and perhaps its catalog, before dots. */
static TableName split_name(Arena *arena, const char *dotted) {
    const char *parts[3] = {0};
    char *rest = arena_text(arena, dotted);
    size_t count = 0;
    for (char *dot = strrchr(rest, '.'); dot && count + 1 < COUNT_OF(parts);
         dot = strrchr(rest, '.')) {
        *dot = '\0';
        parts[count++] = dot + 1;
    }
    parts[count] = rest;
    return (TableName){.catalog = parts[2], .database = parts[1], .table = parts[0]};
}

bool bind_stored_call(Scope *scope, const FunctionCall *call, Expression **result, Error *error) {
    Binder *binder = scope->binder;
    ObjectName name = {0};
    *result = NULL;
    if (!scope_qualify(scope, split_name(scope->arena, call->name), &name, &(Error){0})) {
        return true;
    }
    const char *key = arena_printf(scope->arena, "%zu.%s.%s.%s", strlen(name.catalog), name.catalog,
                                   name.database, name.table);
    const StoredFunction *function = map_get(&binder->functions, slice_of(key));
    if (!function && !functions_find(binder->session, scope->arena, name, &function, error)) {
        return false;
    }
    if (!function) {
        return true;
    }
    map_put(scope->arena, &binder->functions, slice_of(key), (void *)function);
    if (function->java_class) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "The function %s.%s is the Java class %s, and Tarn runs no Java",
                    function->database, function->name, function->java_class);
    }
    if (binder->expansion && !scope->view) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Hive could not call the stored function %s in a view", function->name);
    }
    if (call->distinct || call->window || call->order.count > 0 || call->separator) {
        return fail(error, ERROR_SYNTAX,
                    "%s is no aggregate, so it takes no DISTINCT, ORDER BY or OVER", call->name);
    }
    Expressions values = {0};
    *result = bind_arguments(scope, &call->arguments, &values, error)
                  ? inline_function(scope, function, values, error)
                  : NULL;
    return *result;
}

bool bind_check_function(Binder *binder, const StoredFunction *function, Error *error) {
    if (is_built_in(&binder->typing, function->name)) {
        return fail(error, ERROR_FUNCTION_EXISTS, "FUNCTION %s is built in. Choose another name",
                    function->name);
    }
    Scope root = scope_root(binder);
    Expressions values = {0};
    for (size_t i = 0; i < function->parameters.count; i++) {
        /* It stands for any value, and is never computed. */
        Expression *value = expression_call(binder->arena, "NULL",
                                            function->parameters.items[i].type, (Expressions){0});
        value->nullable = true;
        vector_push(binder->arena, &values, value);
    }
    return inline_function(&root, function, values, error);
}
