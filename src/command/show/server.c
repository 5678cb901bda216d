/* SHOW of the server's and the session's own state. */
#include "base/calendar.h"
#include "catalog/parameters.h"
#include "command/show/parts.h"

#include <inttypes.h>

static const Heading pair_headings[] = {{.name = "Variable_name"}, {.name = "Value"}};

bool show_variables(Command *command, Error *error) {
    VariableLevel level = command->statement->show->global ? VARIABLE_GLOBAL : VARIABLE_SESSION;
    TextList pairs = variables_list(command->session, command->arena, level);
    bool sent = show_begin(command, pair_headings, COUNT_OF(pair_headings), error);
    for (size_t i = 0; sent && i < pairs.count; i += 2) {
        sent = SHOW_ROW(command, error, value_text(pairs.items[i]), value_text(pairs.items[i + 1]));
    }
    return sent;
}

bool show_status(Command *command, Error *error) {
    const Instance *instance = command->session->instance;
    SessionCounts counts = sessions_count(instance->sessions);
    const struct {
        const char *name;
        uint64_t number;
    } figures[] = {
        {"Connections", counts.ever_opened},
        {"Queries", counts.statements},
        {"Questions", counts.statements},
        {"Threads_connected", counts.open},
        {"Threads_running", counts.running},
        {"Uptime", (uint64_t)((clock_monotonic() - instance->started) / MICROS_PER_SECOND)},
    };
    bool sent = show_begin(command, pair_headings, COUNT_OF(pair_headings), error);
    for (size_t i = 0; sent && i < COUNT_OF(figures); i++) {
        sent = SHOW_ROW(command, error, value_text(figures[i].name),
                        value_text(arena_printf(command->arena, "%" PRIu64, figures[i].number)));
    }
    const Session *session = command->session;
    return sent &&
           SHOW_ROW(command, error, value_text("Ssl_cipher"),
                    value_text(session->tls_cipher ? session->tls_cipher : "")) &&
           SHOW_ROW(command, error, value_text("Ssl_version"),
                    value_text(session->tls_version ? session->tls_version : ""));
}

bool show_warnings(Command *command, Error *error) {
    static const Heading headings[] = {{.name = "Level"}, {"Code", true}, {.name = "Message"}};
    static const char *const levels[] = {
        [WARNING_NOTE] = "Note", [WARNING_WARNING] = "Warning", [WARNING_ERROR] = "Error"};
    const ShowStatement *show = command->statement->show;
    const Session *session = command->session;
    bool sent = show_begin(command, headings, COUNT_OF(headings), error);
    uint64_t position = 0;
    for (size_t i = 0; sent && i < session->warnings.count; i++) {
        const Warning *warning = &session->warnings.items[i];
        if (show->kind == SHOW_ERRORS && warning->level != WARNING_ERROR) {
            continue;
        }
        if (position >= show->offset && position - show->offset < show->limit) {
            Buffer *message = buffer_create(command->arena);
            buffer_append_as_utf8(message, slice_of(warning->message));
            sent = SHOW_ROW(command, error, value_text(levels[warning->level]),
                            value_unsigned(warning->code), value_text(buffer_text(message)));
        }
        position++;
    }
    return sent;
}

bool show_parameters(Command *command, Error *error) {
    static const char *const names[] = {"name", "data_type", "value", "info", "default_value"};
    Parameters *parameters = command->session->instance->parameters;
    bool sent = rows_begin_text(command->sink, command->arena, names, COUNT_OF(names), error);
    for (Parameter parameter = 0; sent && parameter < PARAMETER_COUNT; parameter++) {
        const ParameterDefinition *definition = parameter_definition(parameter);
        sent = SHOW_ROW(command, error, value_text(definition->name), value_text("STRING"),
                        value_text(parameters_get(parameters, command->arena, parameter)),
                        value_text(definition->info), value_text(definition->default_value));
    }
    return sent;
}
