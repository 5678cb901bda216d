#include "command/system.h"

#include "catalog/sync/sync.h"
#include "command/query.h"
#include "engine/spark/client.h"

#include <inttypes.h>
#include <string.h>

static bool read_number(const ParameterDefinition *definition, Value value, int64_t *number,
                        Error *error) {
    bool is_number = value.kind == VALUE_INTEGER || value.kind == VALUE_BOOLEAN;
    *number = is_number ? value.integer : 0;
    if (value.kind == VALUE_TEXT) {
        bool on = slice_is_word(value.bytes, "on");
        *number = on;
        is_number = definition->most == 1 && (on || slice_is_word(value.bytes, "off"));
        is_number = is_number || slice_to_integer(value.bytes, number);
    }
    return (is_number && *number >= 0 && *number <= definition->most) ||
           fail(error, ERROR_BAD_VARIABLE_VALUE,
                "The parameter '%s' takes a whole number from 0 to %" PRId64, definition->name,
                definition->most);
}

static bool store(Command *command, Parameter parameter, Value value, Error *error) {
    Session *session = command->session;
    const ParameterDefinition *definition = parameter_definition(parameter);
    const char *text = NULL;
    if (definition->most) {
        int64_t number = 0;
        if (!read_number(definition, value, &number, error)) {
            return false;
        }
        text = arena_printf(command->arena, "%" PRId64, number);
    } else if (value.kind == VALUE_TEXT && !memchr(value.bytes.data, '\0', value.bytes.length)) {
        text = arena_slice_text(command->arena, value.bytes);
    } else {
        return fail(error, ERROR_BAD_VARIABLE_TYPE, "The parameter '%s' takes a string",
                    definition->name);
    }
    if (parameter == PARAMETER_SYNC_TARGET || parameter == PARAMETER_SYNC_ADDRESS) {
        return sync_set_parameter(session, command->arena, parameter, text, error);
    }
    if (parameter == PARAMETER_SPARK_URI && *text && !spark_check_uri(text, error)) {
        return false;
    }
    return parameters_store(session->instance->parameters, session->connection, parameter, text,
                            error);
}

static bool set_parameter(Command *command, const VariableAssignment *assignment, Error *error) {
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        const ParameterDefinition *definition = parameter_definition(parameter);
        if (name_equals(definition->name, assignment->name)) {
            Value value = value_text(definition->default_value);
            return (!assignment->value ||
                    command_evaluate(command, assignment->value, NULL, &value, error)) &&
                   store(command, parameter, value, error);
        }
    }
    return fail(error, ERROR_UNKNOWN_VARIABLE,
                "Unknown system parameter '%s'. SHOW PARAMETERS lists them", assignment->name);
}

bool command_set_parameters(Command *command, Error *error) {
    const SetStatement *set = command->statement->set;
    for (size_t i = 0; i < set->assignments.count; i++) {
        if (!set_parameter(command, &set->assignments.items[i], error)) {
            return false;
        }
    }
    return true;
}
