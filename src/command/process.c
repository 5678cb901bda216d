#include "command/process.h"

#include "base/calendar.h"
#include "catalog/access.h"
#include "engine/engine.h"

#include <inttypes.h>
#include <math.h>

/* Anyone reaches the connections of their own account. */
static bool may_reach(const Session *session, const SessionActivity *other, Privilege privilege) {
    return (other->user && account_name_equals(other->account, session->account)) ||
           access_may(session, privilege);
}

bool command_kill(Command *command, Error *error) {
    Session *session = command->session;
    const KillStatement *kill = command->statement->kill;
    Field target = {.name = "connection id", .type = type_unsigned(TYPE_BIGINT), .required = true};
    Binder *binder = binder_create(session, command->arena, command->parameters);
    Value id = {0};
    if (!engine_evaluate(binder, kill->id, &target, &id, NULL, error)) {
        return false;
    }
    SessionActivities others = sessions_list(session->instance->sessions, command->arena);
    for (size_t i = 0; i < others.count; i++) {
        const SessionActivity *other = &others.items[i];
        if (other->id != id.natural) {
            continue;
        }
        if (!may_reach(session, other, PRIVILEGE_SUPER)) {
            return fail(error, ERROR_KILL_DENIED, "You are not owner of thread %" PRIu64,
                        id.natural);
        }
        if (sessions_kill(session->instance->sessions, other->id, !kill->query_only)) {
            return cancel_check(&session->cancel, error); /* it may have killed itself */
        }
    }
    return fail(error, ERROR_UNKNOWN_CONNECTION, "Unknown thread id: %" PRIu64, id.natural);
}

static Value shown_statement(const char *statement, bool full) {
    enum {
        SHORT_SIZE = 100
    };
    Value text = value_text(statement);
    if (statement && !full) {
        text.bytes.length =
            utf8_valid_length((Slice){statement, MINIMUM(text.bytes.length, SHORT_SIZE)});
    }
    return text;
}

static const char *shown_database(Arena *arena, const SessionActivity *activity) {
    if (!activity->database || name_equals(activity->catalog, INTERNAL_CATALOG)) {
        return activity->database;
    }
    return arena_printf(arena, "%s.%s", activity->catalog, activity->database);
}

static bool send_process(Command *command, const SessionActivity *activity, Error *error) {
    const char *idle = activity->user ? "Sleep" : "Connect";
    const char *busy = activity->queued ? "queued" : "executing";
    Value row[] = {
        value_unsigned(activity->id),
        value_text(activity->user ? activity->user : "unauthenticated user"),
        value_text(activity->address),
        value_text(shown_database(command->arena, activity)),
        value_text(activity->statement ? "Query" : idle),
        value_integer((clock_monotonic() - activity->since) / MICROS_PER_SECOND),
        value_text(activity->statement ? busy : ""),
        shown_statement(activity->statement, command->statement->show->full),
        activity->progress < 0 ? (Value){0} : value_double(round(activity->progress * 10) / 10),
    };
    return command->sink->row(command->sink, row, error);
}

bool command_show_processes(Command *command, Error *error) {
    static const struct {
        const char *name;
        Type type;
    } layout[] = {
        {"Id", {.kind = TYPE_BIGINT, .is_unsigned = true}},
        {"User", {.kind = TYPE_VARCHAR, .length = 32}},
        {"Host", {.kind = TYPE_VARCHAR, .length = 255}},
        {"db", {.kind = TYPE_VARCHAR, .length = 255}},
        {"Command", {.kind = TYPE_VARCHAR, .length = 16}},
        {"Time", {.kind = TYPE_INT}},
        {"State", {.kind = TYPE_VARCHAR, .length = 64}},
        {"Info", {.kind = TYPE_VARCHAR, .length = 8192}},
        {"Progress", {.kind = TYPE_DOUBLE}},
    };
    ResultColumns *columns = arena_new(command->arena, ResultColumns);
    for (size_t i = 0; i < COUNT_OF(layout); i++) {
        vector_push(command->arena, columns,
                    (ResultColumn){.name = layout[i].name, .type = layout[i].type});
    }
    SessionActivities all = sessions_list(command->session->instance->sessions, command->arena);
    bool sent = command->sink->begin(command->sink, columns, error);
    for (size_t i = 0; sent && i < all.count; i++) {
        sent = !may_reach(command->session, &all.items[i], PRIVILEGE_PROCESS) ||
               send_process(command, &all.items[i], error);
    }
    return sent;
}
