/* System variables (@@name) and user variables (@name). */
#pragma once

#include "algebra/value.h"
#include "base/error.h"
#include "base/properties.h"

#define MYSQL_VERSION "8.0.36"
#define SERVER_VERSION MYSQL_VERSION "-Tarn"

typedef struct GlobalVariables GlobalVariables;
typedef struct ParseOptions ParseOptions;
typedef struct Session Session;

/* The parts of sql_mode that change what a statement means. Writes are always strict. */
enum {
    MODE_ANSI_QUOTES = 1 << 0,
    MODE_PIPES_AS_CONCAT = 1 << 1,
    MODE_NO_BACKSLASH_ESCAPES = 1 << 2,
    MODE_ONLY_FULL_GROUP_BY = 1 << 3,
    MODE_NO_AUTO_VALUE_ON_ZERO = 1 << 4,
    MODE_ERROR_FOR_DIVISION_BY_ZERO = 1 << 5,
};

/* A session's variables that the server acts on, decoded. Only variables.c changes them. */
typedef enum ExecutionEngine {
    EXECUTION_LOCAL,
    EXECUTION_SPARK,
    EXECUTION_AUTO,
} ExecutionEngine;

typedef struct Settings {
    const TimeZone *time_zone;
    uint32_t sql_mode;
    bool hive; /* the dialect is HiveQL */
    bool autocommit;
    bool transaction_read_only;
    bool read_committed;
    bool enable_pruning;
    bool enable_column_cache;
    ExecutionEngine execution_engine;
    bool enable_catalog_fusion;
    bool show_sync_placeholder_table;
    uint64_t max_execution_time;  /* milliseconds; 0 for no limit */
    uint64_t max_scan_partitions; /* 0 for no limit */
    uint64_t sql_select_limit;    /* UINT64_MAX for no limit */
    uint64_t cte_max_recursion_depth;
    uint64_t group_concat_max_len;
    uint64_t lock_wait_timeout; /* seconds, as are the next three */
    uint64_t conflict_timeout;
    uint64_t wait_timeout;
    uint64_t net_write_timeout;
    uint64_t max_allowed_packet;
    uint64_t max_connections;
} Settings;

typedef enum VariableLevel {
    VARIABLE_ANY, /* the session's if it has one, else the global */
    VARIABLE_SESSION,
    VARIABLE_GLOBAL,
} VariableLevel;

/* @@name, copied into the arena. */
MUST_USE bool variables_get(Session *session, Arena *arena, VariableLevel level, const char *name,
                            Value *value, Error *error);
/* @name, copied into the arena; NULL if it was never set. */
Value variables_get_user(Session *session, Arena *arena, const char *name);
void variables_set_user(Session *session, const char *name, Value value);

/* Hive's variables and settings, under such names as hivevar:x and hiveconf:hive.y. They change
 * with the next variables_set_hive. */
const Properties *variables_of_hive(const Session *session);
MUST_USE bool variables_set_hive(Session *session, const char *name, const char *value,
                                 Error *error);

/* How the session's next statement is to be read. */
ParseOptions session_parse_options(const Session *session);

/* A checked assignment to a system variable, so that a SET can change all of its variables or
 * none. */
typedef struct VariableChange {
    size_t index;
    bool global;
    const char *text;
} VariableChange;

/* A NULL `value` stands for DEFAULT. */
MUST_USE bool variables_check(Session *session, Arena *arena, VariableLevel level, const char *name,
                              const Value *value, VariableChange *change, Error *error);
void variables_apply(Session *session, const VariableChange *change);

/* Pairs of name and value, as SHOW VARIABLES prints them, in order of name. */
TextList variables_list(Session *session, Arena *arena, VariableLevel level);

/* The MODE_ flags of a checked sql_mode, such as a view's. */
uint32_t sql_mode_flags(const char *sql_mode);

GlobalVariables *variables_open(void);
/* Takes NULL. */
void variables_close(GlobalVariables *globals);
/* What a new session would start with. */
Settings variables_global_settings(GlobalVariables *globals);
/* For session.c: gives a session the global values and no user variables, and frees them. */
void variables_start(Session *session);
void variables_end(Session *session);
