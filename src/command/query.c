#include "command/query.h"

#include "base/calendar.h"
#include "base/random.h"
#include "catalog/transaction.h"
#include "engine/engine.h"

enum {
    FIRST_BACKOFF_MICROS = 4000,
    LONGEST_BACKOFF_MICROS = 128000,
};

static Binder *binder_of(const Command *command) {
    return binder_create(command->session, command->arena, command->parameters);
}

/* Lets a result begin only once the guesses behind it have held, and counts for FOUND_ROWS(). */
typedef struct Gate {
    RowSink sink;
    RowSink *next;
    StorageGuesses *guesses; /* NULL once they are checked */
    GuessVerdict verdict;
    uint64_t count;
} Gate;

static bool guesses_held(Gate *gate, Error *error) {
    if (gate->guesses) {
        gate->verdict = storage_guesses_check(gate->guesses, error);
        gate->guesses = NULL;
    }
    return gate->verdict == GUESSES_HELD;
}

static bool pass_columns(RowSink *sink, const ResultColumns *columns, Error *error) {
    Gate *gate = (Gate *)sink;
    return guesses_held(gate, error) && gate->next->begin(gate->next, columns, error);
}

static bool pass_row(RowSink *sink, const Value *values, Error *error) {
    Gate *gate = (Gate *)sink;
    gate->count++;
    return gate->next->row(gate->next, values, error);
}

static bool run_query(Command *command, StorageGuesses *guesses, GuessVerdict *verdict,
                      Error *error) {
    Session *session = command->session;
    Binder *binder = binder_of(command);
    session->guesses = guesses;
    Query *query = bind_query(binder, command->statement, error);
    session->guesses = NULL;
    /* Stopping a query that guessed wrong would roll back the transaction around it. */
    if (guesses && !session->transaction.engine_open) {
        storage_guesses_allow(guesses);
    }
    Gate gate = {.sink = {pass_columns, pass_row}, .next = command->sink, .guesses = guesses};
    bool ran = query && engine_run(binder, query, &gate.sink, error);
    /* An error too may come of a wrong guess. */
    ran = guesses_held(&gate, error) && ran;
    session->cancel.outdated = false;
    *verdict = gate.verdict;
    session->found_rows = *verdict == GUESSES_WRONG ? session->found_rows : gate.count;
    return ran;
}

bool command_query(Command *command, Error *error) {
    Session *session = command->session;
    StorageGuesses *guesses = storage_guesses_create(command->arena, &session->cancel);
    GuessVerdict verdict = GUESSES_HELD;
    bool ran = run_query(command, guesses, &verdict, error);
    if (verdict != GUESSES_WRONG) {
        return ran;
    }
    session_forget_warnings(session);
    *error = (Error){0};
    return cancel_check(&session->cancel, error) && run_query(command, NULL, &verdict, error);
}

bool command_explain(Command *command, Error *error) {
    const ExplainStatement *explain = command->statement->explain;
    if (!node_is_query(explain->statement)) {
        return fail(error, ERROR_NOT_SUPPORTED, "EXPLAIN is supported only for queries");
    }
    Binder *binder = binder_of(command);
    Query *query = bind_query(binder, explain->statement, error);
    return query && engine_explain(binder, query, explain->analyze, command->sink, error);
}

bool command_evaluate(const Command *command, const Node *expression, const Field *target,
                      Value *value, Error *error) {
    return engine_evaluate(binder_of(command), expression, target, value, NULL, error);
}

bool command_do(Command *command, Error *error) {
    const Nodes *expressions = &command->statement->list;
    for (size_t i = 0; i < expressions->count; i++) {
        if (!command_evaluate(command, expressions->items[i], NULL, &(Value){0}, error)) {
            return false;
        }
    }
    return true;
}

/* It commits by itself under autocommit, since a conflict may show only then. */
static bool attempt(Command *command, Arena *arena, Error *error) {
    Session *session = command->session;
    arena_reset(arena);
    session_clear_warnings(session);
    session->generated_id = 0;
    session->given_id = 0;
    command->outcome = (Outcome){0};
    Binder *binder = binder_create(session, arena, command->parameters);
    bool ran = engine_modify(binder, command->statement, &command->outcome, error);
    return session->transaction.active ? ran : transaction_end_statement(session, ran, error);
}

/* MySQL would wait for the other writer, where DuckDB fails at once; so wait by trying again. */
bool command_modify(Command *command, Error *error) {
    Session *session = command->session;
    Arena *arena = arena_create_child(command->arena);
    int64_t deadline =
        clock_monotonic() + (int64_t)session->settings.conflict_timeout * MICROS_PER_SECOND;
    int64_t backoff = FIRST_BACKOFF_MICROS;
    while (!attempt(command, arena, error)) {
        if (error->code != ERROR_CONFLICT || session->transaction.active) {
            return false;
        }
        if (clock_monotonic() >= deadline) {
            return fail(error, ERROR_LOCK_TIMEOUT,
                        "Lock wait timeout exceeded: an open transaction has changed the same "
                        "rows. End that one, or raise innodb_lock_wait_timeout");
        }
        if (!cancel_sleep(&session->cancel, random_id() % backoff, error)) {
            return false;
        }
        backoff = MINIMUM(2 * backoff, LONGEST_BACKOFF_MICROS);
    }
    uint64_t generated = command->outcome.affected_rows > 0 ? session->generated_id : 0;
    session->last_insert_id = generated ? generated : session->last_insert_id;
    command->outcome.last_insert_id = generated ? generated : session->given_id;
    return true;
}

bool command_describe_query(Command *command, Error *error) {
    const Query *query = bind_query(binder_of(command), command->statement, error);
    return query && command->sink->begin(command->sink, &query->columns, error);
}

bool command_describe_modify(Command *command, Error *error) {
    return engine_check_modify(binder_of(command), command->statement, error);
}
