/* A definition is the CREATE FUNCTION statement, after a comment with the modes that read it. */
#include "catalog/functions.h"

#include "base/calendar.h"
#include "catalog/access.h"
#include "catalog/local/entries.h"
#include "catalog/registry.h"
#include "catalog/system.h"
#include "metastore/hive_type.h"
#include "sql/parse.h"

#include <string.h>

#define FUNCTIONS SYSTEM_SCHEMA ".functions"
#define MODES_BEGIN "/* "
#define MODES_END " */ "

/* A database's id is never used again, so DROP DATABASE need not know of its functions. */
bool functions_prepare(DbConnection *connection, Error *error) {
    return db_run(connection,
                  "CREATE TABLE IF NOT EXISTS " FUNCTIONS " (database_id BIGINT, name VARCHAR,"
                  " definition BLOB, PRIMARY KEY (database_id, name));"
                  "DELETE FROM " FUNCTIONS
                  " WHERE database_id NOT IN (SELECT id FROM " DEFINITIONS_TABLE ")",
                  error);
}

static bool read_definition(Arena *arena, StoredFunction *function, Error *error) {
    const char *text = function->definition;
    const char *end = text_starts_with(text, MODES_BEGIN) ? strstr(text, MODES_END) : NULL;
    const char *modes = text + strlen(MODES_BEGIN);
    function->sql_mode =
        end && end >= modes ? arena_slice_text(arena, (Slice){modes, (size_t)(end - modes)}) : "";
    ParseOptions options = parse_options_of(function->sql_mode);
    ParsedStatement parsed = {0};
    if (!parse_next_statement(arena, &(Script){.text = slice_of(text)}, options, &parsed, error) ||
        (parsed.node->kind != NODE_CREATE_FUNCTION &&
         !fail(error, ERROR_METASTORE, "it is no CREATE FUNCTION"))) {
        error_prefix(error, "Cannot read the definition of function '%s.%s'", function->database,
                     function->name);
        return false;
    }
    const RoutineStatement *routine = parsed.node->routine;
    function->parameters = routine->parameters;
    function->result = routine->result;
    function->body = routine->body_text;
    function->hive = options.hive;
    function->comment = routine->comment;
    return true;
}

static StoredFunction *make_function(Arena *arena, ObjectName name, const MetaFunction *stored,
                                     Error *error) {
    StoredFunction *function = arena_new(arena, StoredFunction);
    *function = (StoredFunction){.catalog = name.catalog,
                                 .database = name.database,
                                 .name = hive_name_fold(arena, name.table),
                                 .java_class = stored->definition ? NULL : stored->class_name,
                                 .definition = stored->definition};
    return !function->definition || read_definition(arena, function, error) ? function : NULL;
}

const StoredFunction *functions_describe(Session *session, Arena *arena, ObjectName name,
                                         Slice statement, Error *error) {
    if (!hive_name_is_valid(name.table)) {
        error_set(error, ERROR_BAD_ARGUMENT,
                  "Incorrect function name '%s': give up to 128 ASCII letters, digits and "
                  "underscores",
                  name.table);
        return NULL;
    }
    if (memchr(statement.data, '\0', statement.length)) {
        error_set(error, ERROR_BAD_ARGUMENT, "A function's text cannot hold a NUL; write \\0");
        return NULL;
    }
    Value modes = {0};
    if (!variables_get(session, arena, VARIABLE_SESSION, "sql_mode", &modes, error)) {
        return NULL;
    }
    MetaFunction stored = {
        .definition = arena_printf(
            arena, MODES_BEGIN "%.*s%s" MODES_END "%.*s", SLICE_FORMAT(modes.bytes),
            session_parse_options(session).hive ? ",HIVEQL" : "", SLICE_FORMAT(statement)),
    };
    return make_function(arena, name, &stored, error);
}

/* Where a database's functions are kept: `call.store` is NULL in `internal`. */
typedef struct Home {
    Session *session;
    Arena *arena;
    ObjectName name;
    MetaCall call;
    int64_t database_id; /* 0 if there is no such local database */
} Home;

static bool find_home(Session *session, Arena *arena, ObjectName name, Home *home, Error *error) {
    *home = (Home){.session = session, .arena = arena, .name = name};
    if (catalog_is_internal(name.catalog)) {
        const LocalDatabase *database =
            local_find_database(session->instance->local, arena, name.database);
        home->database_id = database ? database->id : 0;
        return true;
    }
    const Catalog *catalog = registry_find(session->instance->registry, arena, name.catalog, error);
    if (catalog) {
        home->call =
            (MetaCall){.store = catalog->metastore, .arena = arena, .cancel = &session->cancel};
    }
    return catalog != NULL;
}

/* Outside the session's transaction, as all definitions are. */
static bool query_local(const Home *home, const char *sql, DbParameters parameters, DbRows *rows,
                        Error *error) {
    DbConnection *connection = db_connect(home->session->instance->database, NULL, error);
    bool ran = connection && db_query(connection, home->arena, sql, parameters, rows, error);
    db_disconnect(connection);
    return ran;
}

static Value folded_name(const Home *home) {
    return value_text(hive_name_fold(home->arena, home->name.table));
}

static bool find_stored(Home *home, const StoredFunction **found, Error *error) {
    MetaFunction *stored = NULL;
    DbRows rows = {0};
    *found = NULL;
    if (home->call.store
            ? !metastore_find_function(&home->call, home->name.database, home->name.table, &stored,
                                       error)
            : !query_local(
                  home, "SELECT definition FROM " FUNCTIONS " WHERE database_id = ? AND name = ?",
                  DB_PARAMETERS(value_integer(home->database_id), folded_name(home)), &rows,
                  error)) {
        return false;
    }
    if (rows.count > 0) {
        stored = arena_new(home->arena, MetaFunction);
        stored->definition = arena_slice_text(home->arena, rows.items[0][0].bytes);
    }
    return !stored || (*found = make_function(home->arena, home->name, stored, error));
}

bool functions_find(Session *session, Arena *arena, ObjectName name, const StoredFunction **found,
                    Error *error) {
    Home home;
    *found = NULL;
    if (!hive_name_is_valid(name.table)) {
        return true;
    }
    return (catalog_is_internal(name.catalog) ||
            access_check_see(session, securable_catalog(name.catalog), error)) &&
           find_home(session, arena, name, &home, error) && find_stored(&home, found, error) &&
           (!*found || access_check_on(session, PRIVILEGE_EXECUTE,
                                       securable_database(name.catalog, name.database), error));
}

static bool list_names(Home *home, TextList *names, Error *error) {
    if (home->call.store) {
        return metastore_list_functions(&home->call, home->name.database, names, error);
    }
    DbRows rows = {0};
    bool listed =
        query_local(home, "SELECT name FROM " FUNCTIONS " WHERE database_id = ? ORDER BY name",
                    DB_PARAMETERS(value_integer(home->database_id)), &rows, error);
    for (size_t i = 0; i < rows.count; i++) {
        vector_push(home->arena, names, arena_slice_text(home->arena, rows.items[i][0].bytes));
    }
    return listed;
}

bool functions_list(Session *session, Arena *arena, ObjectName database, StoredFunctions *list,
                    Error *error) {
    Home home;
    TextList names = {0};
    bool listed =
        find_home(session, arena, database, &home, error) && list_names(&home, &names, error);
    for (size_t i = 0; listed && i < names.count; i++) {
        const StoredFunction *function = NULL;
        home.name.table = names.items[i];
        listed = find_stored(&home, &function, error);
        if (function) {
            vector_push(arena, list, *function);
        }
    }
    return listed;
}

static bool create_remote(Home *home, const StoredFunction *function, bool replacing,
                          Error *error) {
    MetaFunction stored = {
        .database = function->database,
        .name = function->name,
        .definition = function->definition,
        .owner = home->session->account.user,
        .create_time = (int32_t)(clock_wall() / MICROS_PER_SECOND),
    };
    home->call.fresh = true;
    return metastore_create_function(&home->call, &stored, error) ||
           (replacing && error->code == ERROR_FUNCTION_EXISTS &&
            metastore_drop_function(&home->call, stored.database, stored.name, error) &&
            metastore_create_function(&home->call, &stored, error));
}

bool functions_create(Session *session, Arena *arena, const StoredFunction *function,
                      bool replacing, Error *error) {
    Home home;
    ObjectName name = {function->catalog, function->database, function->name};
    if (!find_home(session, arena, name, &home, error)) {
        return false;
    }
    if (home.call.store) {
        return create_remote(&home, function, replacing, error);
    }
    if (home.database_id == 0) {
        return fail(error, ERROR_UNKNOWN_DATABASE, "Unknown database '%s'", name.database);
    }
    DbRows rows = {0};
    return query_local(&home,
                       replacing
                           ? "INSERT OR REPLACE INTO " FUNCTIONS " VALUES (?, ?, ?) RETURNING name"
                           : "INSERT OR IGNORE INTO " FUNCTIONS " VALUES (?, ?, ?) RETURNING name",
                       DB_PARAMETERS(value_integer(home.database_id), folded_name(&home),
                                     value_bytes(slice_of(function->definition))),
                       &rows, error) &&
           (rows.count > 0 ||
            fail(error, ERROR_FUNCTION_EXISTS, "FUNCTION %s already exists", function->name));
}

bool functions_drop(Session *session, Arena *arena, ObjectName name, Error *error) {
    Home home;
    if (!find_home(session, arena, name, &home, error)) {
        return false;
    }
    if (home.call.store) {
        home.call.fresh = true;
        return metastore_drop_function(&home.call, name.database, name.table, error);
    }
    DbRows rows = {0};
    return query_local(
               &home, "DELETE FROM " FUNCTIONS " WHERE database_id = ? AND name = ? RETURNING name",
               DB_PARAMETERS(value_integer(home.database_id), folded_name(&home)), &rows, error) &&
           (rows.count > 0 || fail(error, ERROR_UNKNOWN_FUNCTION, "FUNCTION %s.%s does not exist",
                                   name.database, name.table));
}
