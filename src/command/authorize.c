#include "command/authorize.h"

#include "catalog/access.h"
#include "catalog/resolve.h"

#include <strings.h>

/* A temporary table is its session's alone, and needs no grant once made. */
static bool check_table(const Command *command, PrivilegeSet needed, TableName given,
                        Error *error) {
    Session *session = command->session;
    ObjectName name = {given.catalog, given.database, given.table};
    return resolve_qualify(session, &name, error) &&
           (resolve_temporary(session, command->arena, name) ||
            access_check_on(session, needed,
                            securable_table(name.catalog, name.database, name.table), error));
}

/* For making a name, which a temporary table of that name must not excuse. */
static bool check_name(const Command *command, PrivilegeSet needed, TableName given, Error *error) {
    ObjectName name = {given.catalog, given.database, given.table};
    return resolve_qualify(command->session, &name, error) &&
           access_check_on(command->session, needed,
                           name.table ? securable_table(name.catalog, name.database, name.table)
                                      : securable_database(name.catalog, name.database),
                           error);
}

static bool check_database(const Command *command, PrivilegeSet needed, TableName name,
                           Error *error) {
    return check_name(command, needed, (TableName){name.catalog, name.database, NULL}, error);
}

typedef bool (*NameCheck)(const Command *command, PrivilegeSet needed, TableName name,
                          Error *error);

static bool check_each(const Command *command, NameCheck check, PrivilegeSet needed,
                       const TableNames *names, Error *error) {
    for (size_t i = 0; i < names->count; i++) {
        if (!check(command, needed, names->items[i], error)) {
            return false;
        }
    }
    return true;
}

static bool is_path_key(const char *key) {
    static const char *const endings[] = {"location",  "path",   "paths",    ".url",
                                          "warehouse", "keytab", "krb5conf", "tarn.relocate"};
    Slice text = slice_of(key);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t length = slice_of(endings[i]).length;
        if (text.length >= length && strcasecmp(key + text.length - length, endings[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* Whoever may name a path can read any table's files through it. */
static bool check_paths(const Command *command, const char *location, const Properties *properties,
                        Error *error) {
    bool names_path = location != NULL;
    for (size_t i = 0; properties && i < properties->count; i++) {
        names_path |= is_path_key(properties->items[i].key) && properties->items[i].value[0];
    }
    return !names_path || access_check(command->session, PRIVILEGE_FILE, error);
}

static bool check_create_table(const Command *command, const CreateTableStatement *create,
                               Error *error) {
    PrivilegeSet needed = PRIVILEGE_CREATE | (create->query ? PRIVILEGE_INSERT : 0);
    return (create->temporary
                ? check_database(command, PRIVILEGE_CREATE_TEMPORARY_TABLES, create->name, error)
                : check_name(command, needed, create->name, error)) &&
           check_paths(command, create->lake.location, &create->lake.properties, error) &&
           check_paths(command, NULL, &create->lake.serde_properties, error);
}

static bool check_alter_action(const Command *command, TableName table, const AlterAction *action,
                               Error *error) {
    bool indexes = action->kind == ALTER_ADD_KEY || action->kind == ALTER_DROP_KEY;
    if (indexes && check_table(command, PRIVILEGE_INDEX, table, error)) {
        return true;
    }
    bool renames = action->kind == ALTER_RENAME_TABLE;
    bool drops = renames || action->kind == ALTER_DROP_PARTITION;
    TableName renamed = action->new_table;
    renamed.catalog = renamed.catalog ? renamed.catalog : table.catalog;
    return check_table(command, PRIVILEGE_ALTER | (drops ? PRIVILEGE_DROP : 0), table, error) &&
           (!renames || check_name(command, PRIVILEGE_CREATE | PRIVILEGE_INSERT, renamed, error)) &&
           check_paths(command, action->location, &action->properties, error);
}

static bool check_alter_table(const Command *command, const AlterTableStatement *alter,
                              Error *error) {
    bool allowed =
        alter->actions.count || check_table(command, PRIVILEGE_ALTER, alter->name, error);
    for (size_t i = 0; allowed && i < alter->actions.count; i++) {
        allowed = check_alter_action(command, alter->name, &alter->actions.items[i], error);
    }
    return allowed;
}

static bool check_write(const Command *command, PrivilegeSet needed, TableName name, Error *error) {
    command->session->needs.to_write |= needed;
    return check_table(command, needed, name, error);
}

static bool check_insert(const Command *command, const InsertStatement *insert, Error *error) {
    PrivilegeSet needed = PRIVILEGE_INSERT;
    needed |= insert->overwrite || insert->replace ? PRIVILEGE_DELETE : 0;
    needed |= insert->on_duplicate.count ? PRIVILEGE_UPDATE | PRIVILEGE_SELECT : 0;
    return check_write(command, needed, insert->table, error);
}

static bool check_load(const Command *command, const LoadStatement *load, Error *error) {
    bool from_client = load->local && command->statement->kind == NODE_LOAD_DATA;
    PrivilegeSet needed =
        PRIVILEGE_INSERT | (load->overwrite || load->replace ? PRIVILEGE_DELETE : 0);
    return check_write(command, needed, load->table, error) &&
           (from_client || access_check(command->session, PRIVILEGE_FILE, error));
}

static bool reads_no_column(const ChangeStatement *change) {
    for (size_t i = 0; i < change->assignments.count; i++) {
        NodeKind kind = change->assignments.items[i].value->kind;
        if (kind != NODE_LITERAL && kind != NODE_PARAMETER && kind != NODE_DEFAULT) {
            return false;
        }
    }
    return !change->condition && !change->order.count;
}

/* With several tables, only the binder knows which one is written. */
static bool check_change(const Command *command, PrivilegeSet needed, const ChangeStatement *change,
                         Error *error) {
    Needs *needs = &command->session->needs;
    const Nodes *from = &change->from->list;
    needs->to_write = needed;
    if (from->count != 1 || from->items[0]->kind != NODE_RELATION) {
        return true;
    }
    needs->to_read = reads_no_column(change) ? needed : PRIVILEGE_SELECT;
    return check_table(command, needed, from->items[0]->relation.name, error);
}

static bool check_merge(const Command *command, const MergeStatement *merge, Error *error) {
    static const PrivilegeSet of_action[] = {[MERGE_UPDATE] = PRIVILEGE_UPDATE,
                                             [MERGE_DELETE] = PRIVILEGE_DELETE,
                                             [MERGE_INSERT] = PRIVILEGE_INSERT};
    PrivilegeSet needed = PRIVILEGE_SELECT;
    for (size_t i = 0; i < merge->clauses.count; i++) {
        needed |= of_action[merge->clauses.items[i].action];
    }
    return check_write(command, needed, merge->target->relation.name, error);
}

static bool check_set(const Command *command, const SetStatement *set, Error *error) {
    for (size_t i = 0; i < set->assignments.count; i++) {
        NamedScope scope = set->assignments.items[i].scope;
        if (scope == NAMED_GLOBAL || scope == NAMED_PERSIST) {
            return access_check_global_variables(command->session, error);
        }
    }
    return true;
}

/* The others show only what the session may see. */
static bool check_show(const Command *command, const ShowStatement *show, Error *error) {
    switch (show->kind) {
    case SHOW_CREATE_CATALOG:
        return access_check_on(command->session, PRIVILEGE_USE_CATALOG,
                               securable_catalog(show->name.catalog), error);
    case SHOW_SYNC_STATUS:
        return access_check(command->session, PRIVILEGE_ALTER_SYSTEM, error);
    default:
        return true;
    }
}

static bool check_location(const Command *command, const Node *statement, Error *error) {
    const LocationStatement *location = statement->location;
    return (statement->kind != NODE_CREATE_LOCATION ||
            access_check(command->session, PRIVILEGE_CREATE_LOCATION, error)) &&
           check_paths(command, NULL, &location->credential, error);
}

static bool check_system(const Command *command, const Node *statement, Error *error) {
    const PublishStatement *publish =
        statement->kind == NODE_PUBLISH_TABLE ? statement->publish : NULL;
    return access_check(command->session, PRIVILEGE_ALTER_SYSTEM, error) &&
           (!publish || (check_table(command, PRIVILEGE_SELECT, publish->table, error) &&
                         check_paths(command, publish->location, NULL, error)));
}

static bool check_definition(const Command *command, const Node *statement, Error *error) {
    switch (statement->kind) {
    case NODE_CREATE_DATABASE:
        return check_database(command, PRIVILEGE_CREATE, statement->database->name, error) &&
               check_paths(command, statement->database->location, &statement->database->properties,
                           error);
    case NODE_DROP_DATABASE:
        return check_database(command, PRIVILEGE_DROP, statement->database->name, error);
    case NODE_CREATE_TABLE:
    case NODE_CREATE_ODPS_TABLE:
        return check_create_table(command, statement->create_table, error);
    case NODE_ALTER_TABLE:
        return check_alter_table(command, statement->alter_table, error);
    case NODE_CREATE_VIEW: {
        const CreateViewStatement *view = statement->create_view;
        PrivilegeSet to_replace = view->or_replace || view->must_exist ? PRIVILEGE_DROP : 0;
        return check_name(command, PRIVILEGE_CREATE_VIEW | to_replace, view->name, error) &&
               check_paths(command, NULL, &view->properties, error);
    }
    case NODE_DROP_TABLE:
    case NODE_TRUNCATE:
        return check_each(command, check_table, PRIVILEGE_DROP, &statement->tables->names, error);
    case NODE_DROP_VIEW:
        return check_each(command, check_name, PRIVILEGE_DROP, &statement->tables->names, error);
    case NODE_RENAME_TABLE:
        return check_each(command, check_name, PRIVILEGE_ALTER | PRIVILEGE_DROP,
                          &statement->tables->names, error) &&
               check_each(command, check_name, PRIVILEGE_CREATE | PRIVILEGE_INSERT,
                          &statement->tables->new_names, error);
    case NODE_REPAIR_TABLE:
        return check_table(
            command, PRIVILEGE_ALTER | (statement->repair->drop_partitions ? PRIVILEGE_DROP : 0),
            statement->repair->name, error);
    case NODE_CREATE_FUNCTION:
        return check_database(command,
                              PRIVILEGE_CREATE_ROUTINE |
                                  (statement->routine->or_replace ? PRIVILEGE_ALTER_ROUTINE : 0),
                              statement->routine->name, error);
    case NODE_DROP_FUNCTION:
        return check_database(command, PRIVILEGE_ALTER_ROUTINE, statement->routine->name, error);
    case NODE_CREATE_CATALOG:
        return access_check(command->session, PRIVILEGE_CREATE_CATALOG, error) &&
               check_paths(command, NULL, &statement->catalog->properties, error);
    case NODE_ALTER_CATALOG:
    case NODE_DROP_CATALOG:
        return access_check_owner(command->session, securable_catalog(statement->catalog->name),
                                  error) &&
               check_paths(command, NULL, &statement->catalog->properties, error);
    case NODE_CREATE_LOCATION:
    case NODE_ALTER_LOCATION:
    case NODE_DROP_LOCATION:
        return check_location(command, statement, error);
    case NODE_ALTER_SYSTEM:
    case NODE_REPAIR_SYNC:
    case NODE_PUBLISH_TABLE:
    case NODE_UNPUBLISH_TABLE:
    case NODE_BACKUP:
        return check_system(command, statement, error);
    default:
        /* A kind that is added and not listed is for administrators alone. */
        return access_check(command->session, privileges_all(ON_SERVER), error);
    }
}

/* These check for themselves, as what they need depends on what is stored. */
static bool checks_itself(NodeKind kind) {
    static const NodeKind kinds[] = {
        NODE_USE,
        NODE_SET_CATALOG,
        NODE_BEGIN,
        NODE_COMMIT,
        NODE_ROLLBACK,
        NODE_DO,
        NODE_KILL,
        NODE_UNLOCK_TABLES,
        NODE_SAVEPOINT,
        NODE_ROLLBACK_TO_SAVEPOINT,
        NODE_RELEASE_SAVEPOINT,
        NODE_CREATE_USER,
        NODE_ALTER_USER,
        NODE_DROP_USER,
        NODE_GRANT,
        NODE_REVOKE,
        NODE_SHOW_GRANTS,
        NODE_CREATE_ROLE,
        NODE_DROP_ROLE,
        NODE_GRANT_ROLE,
        NODE_REVOKE_ROLE,
        NODE_SET_ROLE,
        NODE_SET_DEFAULT_ROLE,
        NODE_SHOW_LOCATIONS,
        NODE_SHOW_CREATE_LOCATION,
        NODE_SHOW_FILES,
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i] == kind) {
            return true;
        }
    }
    return false;
}

static bool check_statement(const Command *command, const Node *statement, Error *error) {
    switch (statement->kind) {
    case NODE_WITH:
        return check_statement(command, statement->with.child, error);
    case NODE_EXPLAIN:
        return check_statement(command, statement->explain->statement, error);
    case NODE_MULTI_INSERT:
        for (size_t i = 0; i < statement->list.count; i++) {
            if (!check_statement(command, statement->list.items[i], error)) {
                return false;
            }
        }
        command->session->needs.to_write = PRIVILEGE_INSERT;
        return true;
    case NODE_INSERT:
        return check_insert(command, statement->insert, error);
    case NODE_UPDATE:
        return check_change(command, PRIVILEGE_UPDATE, statement->change, error);
    case NODE_DELETE:
        return check_change(command, PRIVILEGE_DELETE, statement->change, error);
    case NODE_MERGE:
        return check_merge(command, statement->merge, error);
    case NODE_LOAD_DATA:
    case NODE_LOAD_PATH:
        return check_load(command, statement->load, error);
    case NODE_SELECT_OUTFILE:
    case NODE_INSERT_DIRECTORY:
        return access_check(command->session, PRIVILEGE_FILE, error);
    case NODE_OPTIMIZE_TABLE:
    case NODE_ANALYZE_TABLE:
        return check_each(command, check_write, PRIVILEGE_SELECT | PRIVILEGE_INSERT,
                          &statement->maintain->names, error);
    case NODE_LOCK_TABLES:
        return check_each(command, check_table, PRIVILEGE_SELECT | PRIVILEGE_LOCK_TABLES,
                          &statement->lock->read, error) &&
               check_each(command, check_table, PRIVILEGE_SELECT | PRIVILEGE_LOCK_TABLES,
                          &statement->lock->written, error);
    case NODE_REFRESH_TABLE:
        return check_each(command, check_table, PRIVILEGE_SELECT, &statement->tables->names, error);
    case NODE_REFRESH_CATALOG:
        return access_check_on(command->session, PRIVILEGE_USE_CATALOG,
                               securable_catalog(statement->catalog->name), error);
    case NODE_SET:
        return check_set(command, statement->set, error);
    case NODE_SHOW:
        return check_show(command, statement->show, error);
    default:
        return node_is_query(statement) || checks_itself(statement->kind) ||
               check_definition(command, statement, error);
    }
}

bool command_authorize(const Command *command, Error *error) {
    access_refresh(command->session);
    command->session->needs = (Needs){.to_read = PRIVILEGE_SELECT};
    return check_statement(command, command->statement, error);
}
