#include "command/catalog.h"

#include "catalog/access.h"
#include "catalog/resolve.h"
#include "catalog/secret.h"
#include "catalog/sync/sync.h"
#include "metastore/cache.h"

#include <stdlib.h>

static Registry *registry_of(const Command *command) {
    return command->session->instance->registry;
}

bool command_forgive(Command *command, bool asked, ErrorCode code, const Error *error) {
    if (asked && error->code == code) {
        session_warn(command->session, WARNING_NOTE, code, "%s", error->message);
        return true;
    }
    return false;
}

static bool create_catalog(Command *command, const CatalogStatement *statement, Error *error) {
    Registry *registry = registry_of(command);
    if (!registry_create(registry, statement->name, &statement->properties, error)) {
        return command_forgive(command, statement->if_not_exists, ERROR_CATALOG_EXISTS, error);
    }
    return access_note_created(command->session, securable_catalog(statement->name), error);
}

static bool drop_catalog(Command *command, const CatalogStatement *statement, Error *error) {
    Session *session = command->session;
    if (!sync_drop_catalog(session->instance->sync, statement->name, error)) {
        return command_forgive(command, statement->if_exists, ERROR_UNKNOWN_CATALOG, error);
    }
    if (name_equals(session->catalog, statement->name)) {
        session_use(session, INTERNAL_CATALOG, NULL);
    }
    return access_note_dropped(session, securable_catalog(statement->name), error);
}

static int compare_names(const void *a, const void *b) {
    return name_compare(*(const char *const *)a, *(const char *const *)b);
}

static bool show_catalogs(Command *command, Error *error) {
    TextList names = registry_names(registry_of(command), command->arena);
    vector_push(command->arena, &names, INTERNAL_CATALOG);
    qsort(names.items, names.count, sizeof *names.items, compare_names);
    bool shown =
        rows_begin_text(command->sink, command->arena, (const char *[]){"Catalog"}, 1, error);
    for (size_t i = 0; shown && i < names.count; i++) {
        Value name = value_text(names.items[i]);
        shown = !access_may_see(command->session, securable_catalog(names.items[i])) ||
                command->sink->row(command->sink, &name, error);
    }
    return shown;
}

void command_append_literal(const Command *command, Buffer *sql, const char *text) {
    bool backslash_escapes = !(command->session->settings.sql_mode & MODE_NO_BACKSLASH_ESCAPES);
    buffer_append_byte(sql, '\'');
    for (const char *next = text; *next; next++) {
        if (*next == '\'' || (*next == '\\' && backslash_escapes)) {
            buffer_append_byte(sql, (uint8_t)*next);
        }
        buffer_append_byte(sql, (uint8_t)*next);
    }
    buffer_append_byte(sql, '\'');
}

void command_append_properties(const Command *command, Buffer *sql, const Properties *properties) {
    buffer_append_text(sql, " PROPERTIES (");
    for (size_t i = 0; i < properties->count; i++) {
        Property property = properties->items[i];
        buffer_printf(sql, "%s\n  %s = ", i > 0 ? "," : "", property.key);
        command_append_literal(command, sql,
                               registry_key_is_secret(slice_of(property.key)) ? SECRET_MASK
                                                                              : property.value);
    }
    buffer_append_text(sql, "\n)");
}

static bool show_create_catalog(Command *command, const char *name, Error *error) {
    static const char *const headings[] = {"Catalog", "Create Catalog"};
    const Catalog *catalog = registry_find(registry_of(command), command->arena, name, error);
    if (!catalog) {
        return false;
    }
    Buffer *sql = buffer_create(command->arena);
    buffer_append_text(sql, "CREATE EXTERNAL CATALOG ");
    buffer_append_quoted(sql, slice_of(catalog->name), '`');
    command_append_properties(command, sql, &catalog->properties);
    Value row[] = {value_text(catalog->name), value_text(buffer_text(sql))};
    return rows_begin_text(command->sink, command->arena, headings, COUNT_OF(headings), error) &&
           command->sink->row(command->sink, row, error);
}

/* `internal` caches nothing of its own, but shows the sync target's tables. */
static bool refresh_catalog(Command *command, const char *name, const Catalog **catalog,
                            Error *error) {
    bool internal = catalog_is_internal(name);
    *catalog = internal ? sync_target(command->session->instance->sync, command->arena)
                        : registry_find(registry_of(command), command->arena, name, error);
    if (*catalog) {
        meta_cache_clear((*catalog)->metastore->cache);
    }
    return *catalog || internal;
}

static bool refresh_table(Command *command, TableName given, Error *error) {
    Session *session = command->session;
    ObjectName name = {given.catalog, given.database, given.table};
    const Catalog *catalog = NULL;
    if (!resolve_qualify(session, &name, error) ||
        !refresh_catalog(command, name.catalog, &catalog, error)) {
        return false;
    }
    if (catalog_is_internal(name.catalog) &&
        local_find_table(session->instance->local, command->arena, name.database, name.table)) {
        return true;
    }
    MetaTable *table = NULL;
    if (catalog) {
        MetaCall call = {
            .store = catalog->metastore, .arena = command->arena, .cancel = &session->cancel};
        if (!metastore_find_table(&call, name.database, name.table, &table, error)) {
            return false;
        }
    }
    return table || fail(error, ERROR_NO_SUCH_TABLE, "Table '%s.%s' doesn't exist", name.database,
                         name.table);
}

static bool refresh_tables(Command *command, const TableNames *names, Error *error) {
    for (size_t i = 0; i < names->count; i++) {
        if (!refresh_table(command, names->items[i], error)) {
            return false;
        }
    }
    return true;
}

bool command_catalog(Command *command, Error *error) {
    const Node *statement = command->statement;
    switch (statement->kind) {
    case NODE_CREATE_CATALOG:
        return create_catalog(command, statement->catalog, error);
    case NODE_ALTER_CATALOG:
        return registry_alter(registry_of(command), statement->catalog->name,
                              &statement->catalog->properties, error);
    case NODE_DROP_CATALOG:
        return drop_catalog(command, statement->catalog, error);
    case NODE_REFRESH_CATALOG:
        return refresh_catalog(command, statement->catalog->name, &(const Catalog *){NULL}, error);
    case NODE_REFRESH_TABLE:
        return refresh_tables(command, &statement->tables->names, error);
    default:
        return statement->show->kind == SHOW_CATALOGS
                   ? show_catalogs(command, error)
                   : show_create_catalog(command, statement->show->name.catalog, error);
    }
}
