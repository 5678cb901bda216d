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
    return sent;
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

/* Tools take InnoDB to mean transactions, so local tables go by that name. */
bool show_engines(Command *command, Error *error) {
    static const char *const names[] = {"Engine",       "Support", "Comment",
                                        "Transactions", "XA",      "Savepoints"};
    return rows_begin_text(command->sink, command->arena, names, COUNT_OF(names), error) &&
           SHOW_ROW(command, error, value_text("InnoDB"), value_text("DEFAULT"),
                    value_text("Tarn's local tables, stored by DuckDB"), value_text("YES"),
                    value_text("NO"), value_text("NO"));
}

bool show_character_sets(Command *command, Error *error) {
    static const Heading headings[] = {{.name = "Charset"},
                                       {.name = "Description"},
                                       {.name = "Default collation"},
                                       {"Maxlen", true}};
    return show_begin(command, headings, COUNT_OF(headings), error) &&
           SHOW_ROW(command, error, value_text("binary"), value_text("Binary pseudo charset"),
                    value_text("binary"), value_unsigned(1)) &&
           SHOW_ROW(command, error, value_text("utf8mb4"), value_text("UTF-8 Unicode"),
                    value_text("utf8mb4_0900_bin"), value_unsigned(4));
}

bool show_collations(Command *command, Error *error) {
    static const Heading headings[] = {
        {.name = "Collation"},    {.name = "Charset"},  {"Id", true},
        {.name = "Default"},      {.name = "Compiled"}, {"Sortlen", true},
        {.name = "Pad_attribute"}};
    static const struct {
        const char *name;
        const char *character_set;
        uint64_t id;
        const char *is_default;
    } collations[] = {
        {"binary", "binary", 63, "Yes"},
        {"utf8mb4_0900_ai_ci", "utf8mb4", 255, ""},
        {"utf8mb4_0900_bin", "utf8mb4", 309, "Yes"},
    };
    bool sent = show_begin(command, headings, COUNT_OF(headings), error);
    for (size_t i = 0; sent && i < COUNT_OF(collations); i++) {
        sent = SHOW_ROW(command, error, value_text(collations[i].name),
                        value_text(collations[i].character_set), value_unsigned(collations[i].id),
                        value_text(collations[i].is_default), value_text("Yes"), value_unsigned(1),
                        value_text("NO PAD"));
    }
    return sent;
}
