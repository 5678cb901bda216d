#include "command/function.h"

#include "catalog/functions.h"
#include "command/catalog.h"
#include "plan/bind.h"

static bool qualify(const Command *command, TableName given, ObjectName *name, Error *error) {
    *name = (ObjectName){given.catalog, given.database, given.table};
    return resolve_qualify(command->session, name, error);
}

bool command_create_function(Command *command, Error *error) {
    const RoutineStatement *routine = command->statement->routine;
    Session *session = command->session;
    ObjectName name;
    if (!qualify(command, routine->name, &name, error)) {
        return false;
    }
    const StoredFunction *function =
        functions_describe(session, command->arena, name, command->statement->text, error);
    return function &&
           bind_check_function(binder_create(session, command->arena, (Values){0}), function,
                               error) &&
           (functions_create(session, command->arena, function, routine->or_replace, error) ||
            command_forgive(command, routine->if_not_exists, ERROR_FUNCTION_EXISTS, error));
}

bool command_drop_function(Command *command, Error *error) {
    const RoutineStatement *routine = command->statement->routine;
    ObjectName name;
    return qualify(command, routine->name, &name, error) &&
           (functions_drop(command->session, command->arena, name, error) ||
            command_forgive(command, routine->if_exists, ERROR_UNKNOWN_FUNCTION, error));
}

static const char *describe_parameters(Arena *arena, const Fields *parameters) {
    Buffer text = {0};
    for (size_t i = 0; i < parameters->count; i++) {
        buffer_printf(&text, "%s%s ", i > 0 ? ", " : "", parameters->items[i].name);
        type_append_name(&text, parameters->items[i].type);
    }
    return buffer_finish(&text, arena);
}

static bool show_function(Command *command, const StoredFunction *function, Error *error) {
    bool is_java = function->java_class != NULL;
    Value row[] = {
        value_text(function->name),
        value_text(is_java ? "JAVA" : "SQL"),
        value_text(is_java ? NULL : describe_parameters(command->arena, &function->parameters)),
        value_text(is_java ? NULL : type_name(command->arena, function->result)),
        value_text(is_java ? function->java_class : function->body),
        value_text(function->comment),
    };
    return command->sink->row(command->sink, row, error);
}

bool command_show_functions(Command *command, Error *error) {
    static const char *const headings[] = {"Function", "Language",   "Parameters",
                                           "Returns",  "Definition", "Comment"};
    ObjectName database;
    StoredFunctions list = {0};
    bool shown =
        qualify(command, command->statement->show->name, &database, error) &&
        resolve_database(command->session, command->arena, &database, error) &&
        functions_list(command->session, command->arena, database, &list, error) &&
        rows_begin_text(command->sink, command->arena, headings, COUNT_OF(headings), error);
    for (size_t i = 0; shown && i < list.count; i++) {
        shown = show_function(command, &list.items[i], error);
    }
    return shown;
}
