/* Chooses a statement's rule by its first words. */
#include "sql/json/json.h"
#include "sql/parser.h"

/* Statements of MySQL and of lake engines that get a refusal rather than a syntax error. */
static const char *const REFUSED[] = {
    "ALTER DATABASE",
    "ALTER SCHEMA",
    "ALTER EVENT",
    "ALTER FUNCTION",
    "ALTER PROCEDURE",
    "ALTER INSTANCE",
    "CALL",
    "CHANGE",
    "CHECK TABLE",
    "CHECKSUM TABLE",
    "CREATE EVENT",
    "CREATE FULLTEXT INDEX",
    "CREATE SPATIAL INDEX",
    "CREATE TEMPORARY MACRO",
    "CREATE TEMPORARY EXTERNAL TABLE",
    "CREATE OR REPLACE TABLE",
    "CREATE MATERIALIZED VIEW",
    "CREATE PROCEDURE",
    "CREATE SEQUENCE",
    "CREATE SERVER",
    "CREATE TABLESPACE",
    "CREATE TRANSACTIONAL TABLE",
    "CREATE TRIGGER",
    "DEALLOCATE PREPARE",
    "DFS",
    "DROP EVENT",
    "DROP PREPARE",
    "DROP PROCEDURE",
    "DROP TRIGGER",
    "EXECUTE",
    "EXPORT TABLE",
    "GET DIAGNOSTICS",
    "HANDLER",
    "HELP",
    "IMPORT TABLE",
    "INSTALL",
    "LOAD XML",
    "LOCK INSTANCE",
    "PREPARE",
    "PURGE",
    "RENAME USER",
    "REPAIR TABLE",
    "RESET",
    "RESTART",
    "SHUTDOWN",
    "SIGNAL",
    "START REPLICA",
    "START SLAVE",
    "STOP",
    "UNINSTALL",
    "XA",
};

/* A grant holds from the next statement, so scripts' FLUSH PRIVILEGES has nothing to do. */
static void read_flush(Parser *parser, Node *node) {
    (void)node;
    parser_refuse(parser, take(parser, "PRIVILEGES") ? NULL : "FLUSH");
}

static void read_do(Parser *parser, Node *node) {
    node->list = read_expressions(parser);
}

/* It becomes a SELECT of the JSON text. */
static void read_explain_algebra(Parser *parser, Node *node) {
    Token start = *peek(parser);
    parser_refuse(parser, next_is(parser, "EXPLAIN") ? "EXPLAIN ALGEBRA of an EXPLAIN" : NULL);
    const char *json = algebra_to_json(parser, read_statement(parser));
    Target target = {.expression = parser_text_literal(parser, &start, json),
                     .alias = "ALGEBRA",
                     .label = "ALGEBRA"};
    vector_push(parser->arena, &node->projection.targets,
                NEW_NODE(parser, start, NODE_TARGET, .target = target));
}

/* It becomes the statement that it describes, and so meets the same checks. */
static void read_execute_algebra(Parser *parser, Node *node) {
    *node = *algebra_from_json(parser, read_string_bytes(parser, "JSON in quotes"));
}

/* A phrase comes before those that it starts with. */
static const struct {
    const char *phrase;
    NodeKind kind;
    void (*read)(Parser *parser, Node *node);
} RULES[] = {
    {"INSERT", NODE_INSERT, read_insert},
    {"REPLACE", NODE_INSERT, read_replace},
    {"UPDATE", NODE_UPDATE, read_update},
    {"DELETE", NODE_DELETE, read_delete},
    {"MERGE INTO", NODE_MERGE, read_merge},
    {"LOAD DATA", NODE_LOAD_DATA, read_load},
    {"BEGIN WORK", NODE_BEGIN, read_begin},
    {"BEGIN", NODE_BEGIN, read_begin},
    {"START TRANSACTION", NODE_BEGIN, read_begin},
    {"COMMIT", NODE_COMMIT, read_transaction_end},
    {"SAVEPOINT", NODE_SAVEPOINT, read_savepoint},
    {"RELEASE SAVEPOINT", NODE_RELEASE_SAVEPOINT, read_savepoint},
    {"ROLLBACK", NODE_ROLLBACK, read_transaction_end},
    {"CREATE TABLE", NODE_CREATE_TABLE, read_create_table},
    {"CREATE TEMPORARY TABLE", NODE_CREATE_TABLE, read_create_temporary_table},
    {"CREATE EXTERNAL TABLE", NODE_CREATE_TABLE, read_create_external_table},
    {"CREATE DATABASE", NODE_CREATE_DATABASE, read_create_database},
    {"CREATE SCHEMA", NODE_CREATE_DATABASE, read_create_database},
    {"CREATE INDEX", NODE_ALTER_TABLE, read_create_index},
    {"CREATE UNIQUE INDEX", NODE_ALTER_TABLE, read_create_unique_index},
    {"CREATE EXTERNAL CATALOG", NODE_CREATE_CATALOG, read_catalog_statement},
    {"CREATE CATALOG", NODE_CREATE_CATALOG, read_catalog_statement},
    {"CREATE USER", NODE_CREATE_USER, read_users},
    {"CREATE ROLE", NODE_CREATE_ROLE, read_roles},
    {"CREATE LOCATION", NODE_CREATE_LOCATION, read_location_statement},
    {"CREATE OR REPLACE LOCATION", NODE_CREATE_LOCATION, read_replace_location},
    {"CREATE FUNCTION", NODE_CREATE_FUNCTION, read_create_function},
    {"CREATE OR REPLACE FUNCTION", NODE_CREATE_FUNCTION, read_replace_function},
    {"CREATE", NODE_CREATE_VIEW, read_create_view},
    {"ALTER TABLE", NODE_ALTER_TABLE, read_alter_table},
    {"ALTER CATALOG", NODE_ALTER_CATALOG, read_catalog_statement},
    {"ALTER SYSTEM SET", NODE_ALTER_SYSTEM, read_set},
    {"ALTER USER", NODE_ALTER_USER, read_users},
    {"ALTER LOCATION", NODE_ALTER_LOCATION, read_location_statement},
    {"ALTER", NODE_CREATE_VIEW, read_alter_view},
    {"DROP TABLE", NODE_DROP_TABLE, read_drop_tables},
    {"DROP TABLES", NODE_DROP_TABLE, read_drop_tables},
    {"DROP TEMPORARY TABLE", NODE_DROP_TABLE, read_drop_temporary_tables},
    {"DROP VIEW", NODE_DROP_VIEW, read_drop_tables},
    {"DROP DATABASE", NODE_DROP_DATABASE, read_drop_database},
    {"DROP SCHEMA", NODE_DROP_DATABASE, read_drop_database},
    {"DROP INDEX", NODE_ALTER_TABLE, read_drop_index},
    {"DROP CATALOG", NODE_DROP_CATALOG, read_catalog_statement},
    {"DROP USER", NODE_DROP_USER, read_users},
    {"DROP ROLE", NODE_DROP_ROLE, read_roles},
    {"DROP LOCATION", NODE_DROP_LOCATION, read_location_statement},
    {"DROP FUNCTION", NODE_DROP_FUNCTION, read_drop_function},
    {"RENAME TABLE", NODE_RENAME_TABLE, read_rename_tables},
    {"RENAME TABLES", NODE_RENAME_TABLE, read_rename_tables},
    {"TRUNCATE TABLE", NODE_TRUNCATE, read_one_table},
    {"TRUNCATE", NODE_TRUNCATE, read_one_table},
    {"REFRESH CATALOG", NODE_REFRESH_CATALOG, read_catalog_statement},
    {"REFRESH TABLE", NODE_REFRESH_TABLE, read_one_table},
    {"MSCK REPAIR TABLE", NODE_REPAIR_TABLE, read_repair_table},
    {"REPAIR SYNC", NODE_REPAIR_SYNC, read_repair_sync},
    {"ANALYZE", NODE_ANALYZE_TABLE, read_maintenance},
    {"OPTIMIZE", NODE_OPTIMIZE_TABLE, read_maintenance},
    {"PUBLISH TABLE", NODE_PUBLISH_TABLE, read_publish},
    {"UNPUBLISH TABLE", NODE_UNPUBLISH_TABLE, read_publish},
    {"BACKUP TO", NODE_BACKUP, read_backup},
    {"LOCK TABLES", NODE_LOCK_TABLES, read_locks},
    {"LOCK TABLE", NODE_LOCK_TABLES, read_locks},
    {"UNLOCK TABLES", NODE_UNLOCK_TABLES, read_locks},
    {"UNLOCK TABLE", NODE_UNLOCK_TABLES, read_locks},
    {"USE", NODE_USE, read_use},
    {"SET CATALOG", NODE_SET_CATALOG, read_catalog_statement},
    {"SET PASSWORD", NODE_ALTER_USER, read_set_password},
    {"SET ROLE", NODE_SET_ROLE, read_set_role},
    {"SET DEFAULT ROLE", NODE_SET_DEFAULT_ROLE, read_set_role},
    {"SET", NODE_SET, read_set},
    {"SHOW GRANTS", NODE_SHOW_GRANTS, read_show_grants},
    {"SHOW LOCATIONS", NODE_SHOW_LOCATIONS, read_location_statement},
    {"SHOW CREATE LOCATION", NODE_SHOW_CREATE_LOCATION, read_location_statement},
    {"SHOW FILES IN LOCATION", NODE_SHOW_FILES, read_location_statement},
    {"SHOW", NODE_SHOW, read_show},
    {"EXPLAIN ALGEBRA", NODE_PROJECTION, read_explain_algebra},
    {"EXECUTE ALGEBRA", NODE_PROJECTION, read_execute_algebra},
    {"EXPLAIN", NODE_EXPLAIN, read_describe},
    {"DESCRIBE", NODE_EXPLAIN, read_describe},
    {"DESC", NODE_EXPLAIN, read_describe},
    {"DO", NODE_DO, read_do},
    {"FLUSH", NODE_DO, read_flush},
    {"KILL", NODE_KILL, read_kill},
    {"GRANT", NODE_GRANT, read_privileges},
    {"REVOKE", NODE_REVOKE, read_privileges},
};

static const Node *read_after_common_tables(Parser *parser) {
    if (next_is(parser, "INSERT") && !is_hive(parser)) {
        parser_refuse(parser, "WITH before INSERT; put it before the SELECT");
    }
    bool changes_rows =
        next_is(parser, "INSERT") || next_is(parser, "UPDATE") || next_is(parser, "DELETE");
    return changes_rows ? read_statement(parser) : read_query_body(parser);
}

static const Node *read_outermost_query(Parser *parser) {
    Token start = *peek(parser);
    parser_enter(parser);
    parser->statement_nesting = parser->nesting;
    const Node *query = next_is(parser, "WITH") ? read_with(parser, read_after_common_tables)
                                                : read_query_body(parser);
    parser_leave(parser);
    if (!parser->outfile) {
        return query;
    }
    parser->outfile->query = query;
    return NEW_NODE(parser, start, NODE_SELECT_OUTFILE, .outfile = parser->outfile);
}

const Node *read_statement(Parser *parser) {
    Token start = *peek(parser);
    if (next_is_query(parser)) {
        return read_outermost_query(parser);
    }
    const char *extension =
        TAKE_ANY(parser, "CREATE TEMPORARY FUNCTION", "DROP TEMPORARY FUNCTION", "RELOAD",
                 "ADD JAR", "ADD JARS", "ADD FILE", "ADD FILES", "ADD ARCHIVE");
    if (extension) {
        parser_refuse(
            parser, arena_printf(parser->arena, "%s: it runs no Java UDFs or scripts", extension));
    }
    if (!next_is(parser, "EXECUTE ALGEBRA")) {
        parser_refuse(parser, take_one_of(parser, REFUSED, COUNT_OF(REFUSED)));
    }
    for (size_t i = 0; i < COUNT_OF(RULES); i++) {
        if (take(parser, RULES[i].phrase)) {
            Node node = {.kind = RULES[i].kind};
            RULES[i].read(parser, &node);
            return parser_node(parser, &start, &node);
        }
    }
    if (take(parser, "DROP")) {
        parser_expected(parser, "the kind of object, such as TABLE, VIEW or DATABASE");
    }
    parser_expected(parser, "a statement");
    return parser_no_node();
}
