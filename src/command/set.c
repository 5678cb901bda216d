#include "command/set.h"

#include "catalog/transaction.h"
#include "command/query.h"

#include <string.h>

typedef struct Checked {
    Value value;
    VariableChange change;
} Checked;

/* Drivers send several SETs of plain literals as they connect; those need no engine. */
static bool evaluate(const Command *command, const Node *node, Value *value, Error *error) {
    if (node->kind == NODE_LITERAL) {
        *value = node->literal.value;
    } else if (!command_evaluate(command, node, NULL, value, error)) {
        return false;
    }
    if (value->kind == VALUE_BOOLEAN) {
        *value = value_integer(value->integer);
    }
    return true;
}

/* A user variable holds a number or a string, so a time becomes its text. */
static Value as_user_value(const Command *command, Value value) {
    if (value.kind < VALUE_DATE || value.kind > VALUE_TIMESTAMP) {
        return value;
    }
    Buffer text = {0};
    value_append_text(&text, value, command->session->settings.time_zone);
    return value_text(buffer_finish(&text, command->arena));
}

static bool check(const Command *command, const VariableAssignment *assignment, Checked *checked,
                  Error *error) {
    if (assignment->scope == NAMED_PERSIST) {
        return fail(error, ERROR_NOT_SUPPORTED, "SET PERSIST is not supported. Use SET GLOBAL");
    }
    if (assignment->next_transaction_only && command->session->transaction.active) {
        return fail(error, ERROR_IN_TRANSACTION,
                    "Transaction characteristics can't be changed while a transaction is in "
                    "progress");
    }
    if (assignment->value && !evaluate(command, assignment->value, &checked->value, error)) {
        return false;
    }
    VariableLevel level = assignment->scope == NAMED_GLOBAL ? VARIABLE_GLOBAL : VARIABLE_SESSION;
    return assignment->scope == NAMED_USER ||
           variables_check(command->session, command->arena, level, assignment->name,
                           assignment->value ? &checked->value : NULL, &checked->change, error);
}

static void set_next_transaction(Session *session, const char *name, const char *text) {
    Transaction *transaction = &session->transaction;
    if (strcmp(name, "transaction_read_only") == 0) {
        transaction->next_read_only = strcmp(text, "ON") == 0;
        transaction->next_read_write = !transaction->next_read_only;
    } else {
        transaction->next_read_committed = text_starts_with(text, "READ-");
        transaction->next_repeatable_read = !transaction->next_read_committed;
    }
}

/* Most of Hive's settings tune its engines. These would change answers, so they take only the value
 * that Tarn behaves by. */
static const Property FIXED_HIVE_SETTINGS[] = {
    {"hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__"},
    {"hive.lazysimple.extended_boolean_literal", "false"},
    {"hive.local.time.zone", "LOCAL"},
    {"hive.orderby.position.alias", "true"},
    {"hive.support.quoted.identifiers", "column"},
};

static bool set_hive_variable(Command *command, const VariableAssignment *assignment,
                              Error *error) {
    const char *name = strchr(assignment->name, ':') + 1;
    const char *value = arena_slice_text(command->arena, assignment->value->literal.value.bytes);
    bool is_setting = text_starts_with(assignment->name, "hiveconf:");
    bool is_heeded =
        !is_setting || strcmp(name, "hive.variable.substitute") == 0 ||
        (text_starts_with(name, "hive.groupby.") && text_ends_with(name, ".position.alias"));
    for (size_t i = 0; is_setting && i < COUNT_OF(FIXED_HIVE_SETTINGS); i++) {
        const Property *fixed = &FIXED_HIVE_SETTINGS[i];
        if (name_equals(name, fixed->key) && !name_equals(value, fixed->value)) {
            return fail(error, ERROR_NOT_SUPPORTED, "%s = %s is not supported: it is always %s",
                        name, value, fixed->value);
        }
    }
    if (!is_heeded) {
        session_warn(command->session, WARNING_WARNING, ERROR_NOT_SUPPORTED,
                     "%s changes nothing in Tarn; its value is kept for ${hiveconf:%s}", name,
                     name);
    }
    return variables_set_hive(command->session, assignment->name, value, error);
}

/* As in MySQL, every value is computed and checked before any variable changes. */
bool command_set(Command *command, Error *error) {
    Session *session = command->session;
    const SetStatement *set = command->statement->set;
    if (set->assignments.items[0].scope == NAMED_HIVE) {
        return set_hive_variable(command, &set->assignments.items[0], error);
    }
    Checked *checked = arena_array(command->arena, Checked, set->assignments.count);
    for (size_t i = 0; i < set->assignments.count; i++) {
        if (!check(command, &set->assignments.items[i], &checked[i], error)) {
            return false;
        }
    }
    bool autocommit = session->settings.autocommit;
    for (size_t i = 0; i < set->assignments.count; i++) {
        const VariableAssignment *assignment = &set->assignments.items[i];
        if (assignment->scope == NAMED_USER) {
            variables_set_user(session, assignment->name, as_user_value(command, checked[i].value));
        } else if (assignment->next_transaction_only) {
            set_next_transaction(session, assignment->name, checked[i].change.text);
        } else {
            variables_apply(session, &checked[i].change);
        }
    }
    return autocommit || !session->settings.autocommit || transaction_commit(session, error);
}
