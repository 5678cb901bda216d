#include "catalog/variable_table.h"

#include "catalog/character_sets.h"
#include "catalog/session.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    MODE_STRICT = 1 << 16,
    MODE_REFUSED = 1 << 17,
    YEAR_SECONDS = 31536000,
};

/* In the order in which MySQL prints them. */
static const struct {
    const char *name;
    uint32_t flags;
    const char *implies;
} modes[] = {
    {"REAL_AS_FLOAT", 0, NULL},
    {"PIPES_AS_CONCAT", MODE_PIPES_AS_CONCAT, NULL},
    {"ANSI_QUOTES", MODE_ANSI_QUOTES, NULL},
    {"IGNORE_SPACE", 0, NULL},
    {"ONLY_FULL_GROUP_BY", MODE_ONLY_FULL_GROUP_BY, NULL},
    {"NO_UNSIGNED_SUBTRACTION", MODE_REFUSED, NULL},
    {"NO_DIR_IN_CREATE", 0, NULL},
    {"ANSI", 0, "REAL_AS_FLOAT,PIPES_AS_CONCAT,ANSI_QUOTES,IGNORE_SPACE,ONLY_FULL_GROUP_BY"},
    {"NO_AUTO_VALUE_ON_ZERO", MODE_NO_AUTO_VALUE_ON_ZERO, NULL},
    {"NO_BACKSLASH_ESCAPES", MODE_NO_BACKSLASH_ESCAPES, NULL},
    {"STRICT_TRANS_TABLES", MODE_STRICT, NULL},
    {"STRICT_ALL_TABLES", MODE_STRICT, NULL},
    {"NO_ZERO_IN_DATE", 0, NULL},
    {"NO_ZERO_DATE", 0, NULL},
    {"ALLOW_INVALID_DATES", MODE_REFUSED, NULL},
    {"ERROR_FOR_DIVISION_BY_ZERO", MODE_ERROR_FOR_DIVISION_BY_ZERO, NULL},
    {"TRADITIONAL", 0,
     "STRICT_TRANS_TABLES,STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,"
     "ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"},
    {"HIGH_NOT_PRECEDENCE", MODE_REFUSED, NULL},
    {"NO_ENGINE_SUBSTITUTION", 0, NULL},
    {"PAD_CHAR_TO_FULL_LENGTH", MODE_REFUSED, NULL},
    {"TIME_TRUNCATE_FRACTIONAL", MODE_REFUSED, NULL},
};

/* Sets a bit of `chosen` for each of `modes`. False at an unknown word, which `word` then is. */
static bool choose_modes(const char *text, uint32_t *chosen, Slice *word) {
    Slice rest = slice_of(text);
    while (slice_split(&rest, ',', word)) {
        size_t i = 0;
        while (i < COUNT_OF(modes) && !slice_is_word(slice_trim(*word), modes[i].name)) {
            i++;
        }
        if (i == COUNT_OF(modes) && word->length > 0) {
            return false;
        }
        if (i < COUNT_OF(modes)) {
            *chosen |= 1U << i;
            choose_modes(modes[i].implies ? modes[i].implies : "", chosen, word);
        }
    }
    return true;
}

uint32_t sql_mode_flags(const char *sql_mode) {
    uint32_t chosen = 0;
    uint32_t flags = 0;
    choose_modes(sql_mode, &chosen, &(Slice){0});
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        flags |= chosen >> i & 1 ? modes[i].flags : 0;
    }
    return flags;
}

static bool check_sql_mode(Session *session, Arena *arena, const char **text, Error *error) {
    uint32_t chosen = 0;
    Slice word = {0};
    if (!choose_modes(*text, &chosen, &word)) {
        return fail(error, ERROR_BAD_VARIABLE_VALUE,
                    "Variable 'sql_mode' can't be set to the value of '%.*s'", SLICE_FORMAT(word));
    }
    Buffer *usual = buffer_create(arena);
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (!(chosen >> i & 1)) {
            continue;
        }
        if (modes[i].flags & MODE_REFUSED) {
            return fail(error, ERROR_NOT_SUPPORTED, "sql_mode %s is not supported", modes[i].name);
        }
        buffer_printf(usual, "%s%s", usual->length > 0 ? "," : "", modes[i].name);
    }
    *text = buffer_text(usual);
    if (!(sql_mode_flags(*text) & MODE_STRICT)) {
        session_warn(session, WARNING_NOTE, ERROR_NOT_SUPPORTED,
                     "Writes stay strict: a value that does not fit its column is an error");
    }
    return true;
}

static void decode_sql_mode(Settings *settings, const char *text) {
    settings->sql_mode = sql_mode_flags(text);
}

static bool check_time_zone(Session *session, Arena *arena, const char **text, Error *error) {
    (void)session;
    (void)arena;
    return time_zone_find(slice_of(*text)) ||
           fail(error, ERROR_UNKNOWN_TIME_ZONE, "Unknown or incorrect time zone: '%s'", *text);
}

static void decode_time_zone(Settings *settings, const char *text) {
    settings->time_zone = time_zone_find(slice_of(text));
}

static bool check_isolation(Session *session, Arena *arena, const char **text, Error *error) {
    (void)session;
    (void)arena;
    static const char *const levels[] = {"READ-UNCOMMITTED", "READ-COMMITTED", "REPEATABLE-READ"};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (name_equals(*text, levels[i])) {
            *text = levels[i];
            return true;
        }
    }
    if (name_equals(*text, "SERIALIZABLE")) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "SERIALIZABLE is not supported; REPEATABLE READ gives snapshot isolation");
    }
    return fail(error, ERROR_BAD_VARIABLE_VALUE,
                "Variable 'transaction_isolation' can't be set to the value of '%s'", *text);
}

static void decode_isolation(Settings *settings, const char *text) {
    settings->read_committed = text_starts_with(text, "READ-");
}

static bool check_character_set(Session *session, Arena *arena, const char **text, Error *error) {
    (void)session;
    (void)arena;
    *text = character_set_find(*text, error);
    return *text != NULL;
}

/* `binary` asks for no conversion, and there never is one. */
static bool check_result_set(Session *session, Arena *arena, const char **text, Error *error) {
    return name_equals(*text, "binary") || check_character_set(session, arena, text, error);
}

/* Stock drivers name a _ci collation as they connect, so it cannot be refused. */
static bool check_collation(Session *session, Arena *arena, const char **text, Error *error) {
    (void)arena;
    Collation collation = COLLATION_BINARY;
    if (!collation_find(*text, &collation, error)) {
        return false;
    }
    if (collation != COLLATION_BINARY) {
        session_warn(session, WARNING_WARNING, ERROR_NOT_SUPPORTED,
                     "Strings still compare with case; give %s to a column or an expression",
                     *text);
    }
    *text = collation_name(COLLATION_BINARY);
    return true;
}

static bool check_engine(Session *session, Arena *arena, const char **text, Error *error) {
    (void)session;
    (void)arena;
    return name_equals(*text, "local") || name_equals(*text, "spark") ||
           name_equals(*text, "auto") ||
           fail(error, ERROR_BAD_VARIABLE_VALUE,
                "Variable 'execution_engine' can't be set to the value of '%s': it is 'local', "
                "'spark' or 'auto'",
                *text);
}

static void decode_engine(Settings *settings, const char *text) {
    settings->execution_engine = name_equals(text, "spark")  ? EXECUTION_SPARK
                                 : name_equals(text, "auto") ? EXECUTION_AUTO
                                                             : EXECUTION_LOCAL;
}

static bool check_dialect(Session *session, Arena *arena, const char **text, Error *error) {
    (void)session;
    (void)arena;
    return name_equals(*text, "mysql") || name_equals(*text, "hive") ||
           fail(error, ERROR_BAD_VARIABLE_VALUE,
                "Variable 'sql_dialect' can't be set to the value of '%s': it is 'mysql' or 'hive'",
                *text);
}

/* Two variables are this one switch. */
static void decode_dialect(Settings *settings, const char *text) {
    settings->hive = name_equals(text, "hive") || name_equals(text, "ON");
}

static const char *dialect(const Session *session, Arena *arena) {
    (void)arena;
    return session->settings.hive ? "hive" : "mysql";
}

static const char *hive_mode(const Session *session, Arena *arena) {
    (void)arena;
    return session->settings.hive ? "ON" : "OFF";
}

static const char *print_number(Arena *arena, uint64_t number) {
    return arena_printf(arena, "%" PRIu64, number);
}

static const char *bind_address(const Session *session, Arena *arena) {
    return arena_text(arena, session->instance->options.bind_address);
}

static const char *data_folder(const Session *session, Arena *arena) {
    return arena_printf(arena, "%s/", session->instance->options.data_folder);
}

static const char *error_count(const Session *session, Arena *arena) {
    return print_number(arena, session->earlier_error_count);
}

static const char *have_ssl(const Session *session, Arena *arena) {
    (void)arena;
    return session->instance->options.tls_certificate ? "YES" : "DISABLED";
}

static const char *host_name(const Session *session, Arena *arena) {
    (void)session;
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return arena_text(arena, name);
}

static const char *last_insert_id(const Session *session, Arena *arena) {
    return print_number(arena, session->last_insert_id);
}

static const char *port(const Session *session, Arena *arena) {
    return print_number(arena, session->instance->options.port);
}

static const char *system_time_zone(const Session *session, Arena *arena) {
    (void)session;
    return arena_text(arena, time_zone_name(time_zone_system()));
}

static const char *warning_count(const Session *session, Arena *arena) {
    return print_number(arena, session->earlier_warning_count);
}

#define BOOLEAN(name_, initial_) .name = (name_), .kind = VARIABLE_BOOLEAN, .initial = (initial_)
#define NUMBER(name_, initial_) .name = (name_), .kind = VARIABLE_NUMBER, .initial = (initial_)
#define TEXT(name_, initial_) .name = (name_), .kind = VARIABLE_TEXT, .initial = (initial_)
#define SETTING(field) .flags = VARIABLE_DECODED, .offset = offsetof(Settings, field)
#define GLOBAL_SETTING(field)                                                                      \
    .flags = VARIABLE_DECODED | VARIABLE_GLOBAL_ONLY, .offset = offsetof(Settings, field)
#define OF_SERVER .flags = (VARIABLE_GLOBAL_ONLY | VARIABLE_READ_ONLY)
#define OF_SESSION .flags = (VARIABLE_SESSION_ONLY | VARIABLE_READ_ONLY)
#define FIXED .flags = VARIABLE_FIXED
#define SECONDS .least = 1, .most = YEAR_SECONDS

/* One with no flag or function is kept for the clients that set it, and changes no result. */
const Variable variable_table[] = {
    {BOOLEAN("_enable_catalog_fusion", "ON"), SETTING(enable_catalog_fusion)},
    {BOOLEAN("_show_sync_placeholder_table", "OFF"), SETTING(show_sync_placeholder_table)},
    {NUMBER("auto_increment_increment", "1"), FIXED},
    {NUMBER("auto_increment_offset", "1"), FIXED},
    {BOOLEAN("autocommit", "ON"), SETTING(autocommit)},
    {TEXT("bind_address", ""), OF_SERVER, .compute = bind_address},
    {TEXT("character_set_client", "utf8mb4"), .check = check_character_set},
    {TEXT("character_set_connection", "utf8mb4"), .check = check_character_set},
    {TEXT("character_set_database", "utf8mb4"), FIXED},
    {TEXT("character_set_filesystem", "binary"), FIXED},
    {TEXT("character_set_results", "utf8mb4"), .flags = VARIABLE_NULLABLE,
     .check = check_result_set},
    {TEXT("character_set_server", "utf8mb4"), FIXED},
    {TEXT("character_set_system", "utf8mb3"), OF_SERVER},
    {TEXT("collation_connection", "utf8mb4_0900_bin"), .check = check_collation},
    {TEXT("collation_database", "utf8mb4_0900_bin"), FIXED},
    {TEXT("collation_server", "utf8mb4_0900_bin"), FIXED},
    {NUMBER("cte_max_recursion_depth", "1000"), SETTING(cte_max_recursion_depth),
     .most = UINT32_MAX},
    {TEXT("datadir", ""), OF_SERVER, .compute = data_folder},
    {TEXT("default_authentication_plugin", "mysql_native_password"), OF_SERVER},
    {TEXT("default_storage_engine", "InnoDB"), FIXED},
    {TEXT("default_tmp_storage_engine", "InnoDB"), FIXED},
    {NUMBER("default_week_format", "0"), FIXED},
    {NUMBER("div_precision_increment", "4"), FIXED},
    {BOOLEAN("enable_column_cache", "ON"), SETTING(enable_column_cache)},
    {BOOLEAN("enable_pruning", "ON"), SETTING(enable_pruning)},
    {NUMBER("error_count", "0"), OF_SESSION, .compute = error_count},
    {TEXT("execution_engine", "local"), .check = check_engine, .decode = decode_engine},
    {BOOLEAN("explicit_defaults_for_timestamp", "ON"), FIXED},
    {BOOLEAN("foreign_key_checks", "ON")},
    {NUMBER("group_concat_max_len", "67108864"), SETTING(group_concat_max_len), .least = 4},
    {TEXT("gtid_mode", "OFF"), OF_SERVER},
    {TEXT("have_query_cache", "NO"), OF_SERVER},
    {TEXT("have_ssl", ""), OF_SERVER, .compute = have_ssl},
    {TEXT("hostname", ""), OF_SERVER, .compute = host_name},
    {NUMBER("identity", "0"), OF_SESSION, .compute = last_insert_id},
    {NUMBER("information_schema_stats_expiry", "86400"), .most = YEAR_SECONDS},
    {TEXT("init_connect", ""), OF_SERVER},
    {NUMBER("innodb_lock_wait_timeout", "50"), SETTING(conflict_timeout), SECONDS},
    {NUMBER("interactive_timeout", "28800"), SECONDS},
    {NUMBER("last_insert_id", "0"), OF_SESSION, .compute = last_insert_id},
    {TEXT("lc_messages", "en_US"), FIXED},
    {TEXT("lc_time_names", "en_US"), FIXED},
    {TEXT("license", "Apache-2.0"), OF_SERVER},
    {BOOLEAN("local_infile", "ON"), OF_SERVER},
    {NUMBER("lock_wait_timeout", "60"), SETTING(lock_wait_timeout), SECONDS},
    {BOOLEAN("log_bin", "OFF"), OF_SERVER},
    {BOOLEAN("lower_case_file_system", "OFF"), OF_SERVER},
    {NUMBER("lower_case_table_names", "2"), OF_SERVER},
    {NUMBER("max_allowed_packet", "67108864"), GLOBAL_SETTING(max_allowed_packet), .least = 1024,
     .most = 1 << 30},
    {NUMBER("max_connections", "1000"), GLOBAL_SETTING(max_connections), .least = 1,
     .most = 100000},
    {NUMBER("max_error_count", "1024"), FIXED},
    {NUMBER("max_execution_time", "0"), SETTING(max_execution_time), .most = UINT32_MAX},
    {NUMBER("max_scan_partitions", "0"), SETTING(max_scan_partitions)},
    {NUMBER("net_buffer_length", "16384"), OF_SERVER},
    {NUMBER("net_read_timeout", "30"), SECONDS},
    {NUMBER("net_write_timeout", "60"), SETTING(net_write_timeout), SECONDS},
    {BOOLEAN("performance_schema", "OFF"), OF_SERVER},
    {NUMBER("port", "0"), OF_SERVER, .compute = port},
    {NUMBER("protocol_version", "10"), OF_SERVER},
    {BOOLEAN("read_only", "OFF"), OF_SERVER},
    {NUMBER("server_id", "1"), OF_SERVER},
    {TEXT("socket", ""), OF_SERVER},
    {BOOLEAN("sql_auto_is_null", "OFF"), FIXED},
    {BOOLEAN("sql_big_selects", "ON")},
    {BOOLEAN("sql_buffer_result", "OFF")},
    {TEXT("sql_dialect", "mysql"), .flags = VARIABLE_SESSION_ONLY, .check = check_dialect,
     .compute = dialect, .decode = decode_dialect},
    {BOOLEAN("sql_log_bin", "ON"), .flags = VARIABLE_SESSION_ONLY},
    {TEXT("sql_mode", "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,"
                      "ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"),
     .check = check_sql_mode, .decode = decode_sql_mode},
    {BOOLEAN("sql_notes", "ON")},
    {BOOLEAN("sql_quote_show_create", "ON"), FIXED},
    {BOOLEAN("sql_require_primary_key", "OFF"), FIXED},
    {BOOLEAN("sql_safe_updates", "OFF"), FIXED},
    {NUMBER("sql_select_limit", "18446744073709551615"), SETTING(sql_select_limit)},
    {BOOLEAN("sql_warnings", "OFF")},
    {BOOLEAN("super_read_only", "OFF"), OF_SERVER},
    {TEXT("system_time_zone", ""), OF_SERVER, .compute = system_time_zone},
    {BOOLEAN("tajo.hive.query.mode", "OFF"), .flags = VARIABLE_SESSION_ONLY, .compute = hive_mode,
     .decode = decode_dialect},
    {TEXT("time_zone", "SYSTEM"), .check = check_time_zone, .decode = decode_time_zone},
    {TEXT("transaction_isolation", "REPEATABLE-READ"), .check = check_isolation,
     .decode = decode_isolation},
    {BOOLEAN("transaction_read_only", "OFF"), SETTING(transaction_read_only)},
    {BOOLEAN("unique_checks", "ON")},
    {TEXT("version", SERVER_VERSION), OF_SERVER},
    {TEXT("version_comment", "Tarn lakehouse SQL server"), OF_SERVER},
    {TEXT("version_compile_os", "Linux"), OF_SERVER},
    {NUMBER("wait_timeout", "28800"), SETTING(wait_timeout), SECONDS},
    {NUMBER("warning_count", "0"), OF_SESSION, .compute = warning_count},
};

const size_t variable_count = COUNT_OF(variable_table);
