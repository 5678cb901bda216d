/* The values of variables. A system variable is kept as the text that SHOW VARIABLES prints. */
#include "catalog/variables.h"

#include "base/memory.h"
#include "catalog/access.h"
#include "catalog/session.h"
#include "catalog/variable_table.h"
#include "sql/parse.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_HIVE_VARIABLES = 1000,
    MAX_HIVE_VALUE_SIZE = 1 << 16,
};

typedef struct UserVariable {
    Arena *arena; /* holds all of this */
    const char *name;
    Value value;
    LIST_ENTRY(UserVariable) link;
} UserVariable;

struct SessionVariables {
    char **texts;
    LIST_HEAD(, UserVariable) of_user;
    Arena *hive_arena; /* or NULL */
    Properties of_hive;
};

struct GlobalVariables {
    pthread_mutex_t lock;
    char **texts;
    Settings settings;
};

static void store(char **texts, Settings *settings, size_t index, const char *text) {
    const Variable *variable = &variable_table[index];
    free(texts[index]);
    texts[index] = text ? memory_copy_text(text) : NULL;
    if (!text) {
        return;
    }
    void *field = (char *)settings + variable->offset;
    if (variable->decode) {
        variable->decode(settings, text);
    } else if (variable->flags & VARIABLE_DECODED && variable->kind == VARIABLE_BOOLEAN) {
        *(bool *)field = strcmp(text, "ON") == 0;
    } else if (variable->flags & VARIABLE_DECODED) {
        *(uint64_t *)field = strtoull(text, NULL, 10);
    }
}

static void free_texts(char **texts) {
    for (size_t i = 0; i < variable_count; i++) {
        free(texts[i]);
    }
    free(texts);
}

GlobalVariables *variables_open(void) {
    GlobalVariables *globals = memory_allocate(sizeof *globals);
    *globals = (GlobalVariables){.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .texts = memory_allocate(variable_count * sizeof(char *))};
    for (size_t i = 0; i < variable_count; i++) {
        store(globals->texts, &globals->settings, i, variable_table[i].initial);
    }
    return globals;
}

void variables_close(GlobalVariables *globals) {
    if (globals) {
        free_texts(globals->texts);
        free(globals);
    }
}

Settings variables_global_settings(GlobalVariables *globals) {
    pthread_mutex_lock(&globals->lock);
    Settings settings = globals->settings;
    pthread_mutex_unlock(&globals->lock);
    return settings;
}

void variables_start(Session *session) {
    GlobalVariables *globals = session->instance->variables;
    char **texts = memory_allocate(variable_count * sizeof *texts);
    pthread_mutex_lock(&globals->lock);
    for (size_t i = 0; i < variable_count; i++) {
        texts[i] = globals->texts[i] ? memory_copy_text(globals->texts[i]) : NULL;
    }
    session->settings = globals->settings;
    pthread_mutex_unlock(&globals->lock);
    session->variables = memory_allocate(sizeof *session->variables);
    session->variables->texts = texts;
}

static void forget(UserVariable *variable) {
    LIST_REMOVE(variable, link);
    arena_destroy(variable->arena);
}

void variables_end(Session *session) {
    while (!LIST_EMPTY(&session->variables->of_user)) {
        forget(LIST_FIRST(&session->variables->of_user));
    }
    arena_destroy(session->variables->hive_arena);
    free_texts(session->variables->texts);
    free(session->variables);
    session->variables = NULL;
}

static UserVariable *find_user_variable(const Session *session, const char *name) {
    UserVariable *variable = NULL;
    LIST_FOREACH(variable, &session->variables->of_user, link) {
        if (name_equals(variable->name, name)) {
            break;
        }
    }
    return variable;
}

Value variables_get_user(Session *session, Arena *arena, const char *name) {
    const UserVariable *variable = find_user_variable(session, name);
    return variable ? value_copy(arena, variable->value) : (Value){0};
}

void variables_set_user(Session *session, const char *name, Value value) {
    Arena *arena = arena_create();
    UserVariable *variable = arena_new(arena, UserVariable);
    *variable = (UserVariable){
        .arena = arena, .name = arena_text(arena, name), .value = value_copy(arena, value)};
    UserVariable *old = find_user_variable(session, name);
    if (old) {
        forget(old);
    }
    LIST_INSERT_HEAD(&session->variables->of_user, variable, link);
}

const Properties *variables_of_hive(const Session *session) {
    return &session->variables->of_hive;
}

bool variables_set_hive(Session *session, const char *name, const char *value, Error *error) {
    SessionVariables *variables = session->variables;
    bool is_full = variables->of_hive.count == MAX_HIVE_VARIABLES &&
                   !properties_get(&variables->of_hive, name);
    if (is_full || strlen(name) + strlen(value) > MAX_HIVE_VALUE_SIZE) {
        return fail(error, ERROR_BAD_VARIABLE_VALUE,
                    "A connection holds at most %d of Hive's variables, of %d bytes each",
                    MAX_HIVE_VARIABLES, MAX_HIVE_VALUE_SIZE);
    }
    Arena *arena = arena_create();
    variables->of_hive = properties_copy(arena, &variables->of_hive);
    properties_set(arena, &variables->of_hive, arena_text(arena, name), arena_text(arena, value));
    arena_destroy(variables->hive_arena);
    variables->hive_arena = arena;
    return true;
}

static const Variable *find_variable(const char *name, Error *error) {
    /* The spellings of MySQL 5.7, which MariaDB's drivers still use. */
    const char *current = name_equals(name, "tx_isolation")   ? "transaction_isolation"
                          : name_equals(name, "tx_read_only") ? "transaction_read_only"
                                                              : name;
    for (size_t i = 0; i < variable_count; i++) {
        if (name_equals(variable_table[i].name, current)) {
            return &variable_table[i];
        }
    }
    error_set(error, ERROR_UNKNOWN_VARIABLE, "Unknown system variable '%s'", name);
    return NULL;
}

static bool is_system_variable(const char *name) {
    return find_variable(name, &(Error){0}) != NULL;
}

ParseOptions session_parse_options(const Session *session) {
    uint32_t mode = session->settings.sql_mode;
    return (ParseOptions){.ansi_quotes = mode & MODE_ANSI_QUOTES,
                          .pipes_as_concat = mode & MODE_PIPES_AS_CONCAT,
                          .no_backslash_escapes = mode & MODE_NO_BACKSLASH_ESCAPES,
                          .hive = session->settings.hive,
                          .hive_variables = variables_of_hive(session),
                          .is_system_variable = is_system_variable};
}

static const char *read_text(Session *session, Arena *arena, const Variable *variable,
                             VariableLevel level) {
    ptrdiff_t index = variable - variable_table;
    if (variable->compute) {
        return variable->compute(session, arena);
    }
    if (level != VARIABLE_GLOBAL && !(variable->flags & VARIABLE_GLOBAL_ONLY)) {
        return arena_text(arena, session->variables->texts[index]);
    }
    GlobalVariables *globals = session->instance->variables;
    pthread_mutex_lock(&globals->lock);
    const char *text = arena_text(arena, globals->texts[index]);
    pthread_mutex_unlock(&globals->lock);
    return text;
}

bool variables_get(Session *session, Arena *arena, VariableLevel level, const char *name,
                   Value *value, Error *error) {
    const Variable *variable = find_variable(name, error);
    if (!variable) {
        return false;
    }
    if (level == VARIABLE_GLOBAL && variable->flags & VARIABLE_SESSION_ONLY) {
        return fail(error, ERROR_READ_ONLY_VARIABLE, "Variable '%s' is a SESSION variable", name);
    }
    const char *text = read_text(session, arena, variable, level);
    if (!text || variable->kind == VARIABLE_TEXT) {
        *value = value_text(text);
    } else if (variable->kind == VARIABLE_BOOLEAN) {
        *value = value_integer(strcmp(text, "ON") == 0);
    } else {
        *value = value_unsigned(strtoull(text, NULL, 10));
    }
    return true;
}

TextList variables_list(Session *session, Arena *arena, VariableLevel level) {
    TextList pairs = {0};
    for (size_t i = 0; i < variable_count; i++) {
        const Variable *variable = &variable_table[i];
        if (level != VARIABLE_GLOBAL || !(variable->flags & VARIABLE_SESSION_ONLY)) {
            const char *text = read_text(session, arena, variable, level);
            vector_push(arena, &pairs, variable->name);
            vector_push(arena, &pairs, text ? text : "");
        }
    }
    const Properties *of_hive = variables_of_hive(session);
    for (size_t i = 0; level != VARIABLE_GLOBAL && i < of_hive->count; i++) {
        Property setting = of_hive->items[i];
        vector_push(arena, &pairs, arena_text(arena, setting.key));
        vector_push(arena, &pairs,
                    parse_names_secret(slice_of(setting.key)) ? "********"
                                                              : arena_text(arena, setting.value));
    }
    return pairs;
}

static bool check_boolean(const Variable *variable, const char **text, Error *error) {
    bool on = name_equals(*text, "ON") || name_equals(*text, "TRUE") || name_equals(*text, "1");
    bool off = name_equals(*text, "OFF") || name_equals(*text, "FALSE") || name_equals(*text, "0");
    if (!on && !off) {
        return fail(error, ERROR_BAD_VARIABLE_VALUE,
                    "Variable '%s' can't be set to the value of '%s'", variable->name, *text);
    }
    *text = on ? "ON" : "OFF";
    return true;
}

static bool check_number(Session *session, Arena *arena, const Variable *variable, Value value,
                         const char **text, Error *error) {
    if (value.kind != VALUE_INTEGER && value.kind != VALUE_UNSIGNED) {
        return fail(error, ERROR_BAD_VARIABLE_TYPE,
                    "Incorrect argument type to variable '%s': it takes an integer",
                    variable->name);
    }
    Int128 given = value.kind == VALUE_INTEGER ? (Int128)value.integer : (Int128)value.natural;
    Int128 most = variable->most ? variable->most : UINT64_MAX;
    Int128 kept = given < variable->least ? variable->least : MINIMUM(given, most);
    if (kept != given) {
        session_warn(session, WARNING_WARNING, ERROR_INCORRECT_VALUE,
                     "Truncated incorrect %s value: '%s'", variable->name, *text);
    }
    *text = arena_printf(arena, "%" PRIu64, (uint64_t)kept);
    return true;
}

static bool check_value(Session *session, Arena *arena, const Variable *variable, Value value,
                        const char **text, Error *error) {
    if (value.kind == VALUE_NULL) {
        *text = NULL;
        return variable->flags & VARIABLE_NULLABLE ||
               fail(error, ERROR_BAD_VARIABLE_VALUE,
                    "Variable '%s' can't be set to the value of 'NULL'", variable->name);
    }
    Buffer printed = {0};
    value_append_text(&printed, value, NULL);
    *text = buffer_finish(&printed, arena);
    bool checked = variable->kind == VARIABLE_BOOLEAN ? check_boolean(variable, text, error)
                   : variable->kind == VARIABLE_NUMBER
                       ? check_number(session, arena, variable, value, text, error)
                       : !variable->check || variable->check(session, arena, text, error);
    if (!checked || !(variable->flags & VARIABLE_FIXED)) {
        return checked;
    }
    if (!name_equals(*text, variable->initial)) {
        return fail(error, ERROR_NOT_SUPPORTED, "%s = '%s' is not supported: it is always '%s'",
                    variable->name, *text, variable->initial);
    }
    *text = variable->initial;
    return true;
}

static bool check_level(const Variable *variable, bool global, Error *error) {
    if (variable->flags & VARIABLE_READ_ONLY) {
        return fail(error, ERROR_READ_ONLY_VARIABLE, "Variable '%s' is a read only variable",
                    variable->name);
    }
    if (global && variable->flags & VARIABLE_SESSION_ONLY) {
        return fail(error, ERROR_SESSION_VARIABLE,
                    "Variable '%s' is a SESSION variable and can't be used with SET GLOBAL",
                    variable->name);
    }
    if (!global && variable->flags & VARIABLE_GLOBAL_ONLY) {
        return fail(error, ERROR_GLOBAL_VARIABLE,
                    "Variable '%s' is a GLOBAL variable and should be set with SET GLOBAL",
                    variable->name);
    }
    return true;
}

bool variables_check(Session *session, Arena *arena, VariableLevel level, const char *name,
                     const Value *value, VariableChange *change, Error *error) {
    const Variable *variable = find_variable(name, error);
    bool global = level == VARIABLE_GLOBAL;
    if (!variable || !check_level(variable, global, error)) {
        return false;
    }
    if (global && !access_check_global_variables(session, error)) {
        return false;
    }
    *change = (VariableChange){.index = (size_t)(variable - variable_table), .global = global};
    if (value) {
        return check_value(session, arena, variable, *value, &change->text, error);
    }
    change->text = global || variable->compute
                       ? variable->initial
                       : read_text(session, arena, variable, VARIABLE_GLOBAL);
    return true;
}

void variables_apply(Session *session, const VariableChange *change) {
    if (!change->global) {
        store(session->variables->texts, &session->settings, change->index, change->text);
        return;
    }
    GlobalVariables *globals = session->instance->variables;
    pthread_mutex_lock(&globals->lock);
    store(globals->texts, &globals->settings, change->index, change->text);
    pthread_mutex_unlock(&globals->lock);
}
