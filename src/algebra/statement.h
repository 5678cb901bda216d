/* The algebra's statements other than queries. Each is a Node whose member points to one of these
 * structures; include node.h to use them. A pointer is NULL where its clause was left out.
 * The parser refuses by name every clause that has no field here, apart from MySQL's hints and
 * physical options, which change no result. */
#pragma once

#include "algebra/type.h"
#include "base/properties.h"

typedef struct Node Node;
typedef VECTOR(const Node *) Nodes;

/* Each kind, and the member of Node's union that it uses. */
#define STATEMENT_KINDS(X)                                                                         \
    X(INSERT, insert)                                                                              \
    X(UPDATE, change)                                                                              \
    X(DELETE, change)                                                                              \
    X(CREATE_DATABASE, database)                                                                   \
    X(DROP_DATABASE, database)                                                                     \
    X(USE, database)                                                                               \
    X(CREATE_TABLE, create_table)                                                                  \
    X(ALTER_TABLE, alter_table) /* also CREATE INDEX and DROP INDEX */                             \
    X(CREATE_VIEW, create_view) /* also ALTER VIEW */                                              \
    X(DROP_TABLE, tables)                                                                          \
    X(DROP_VIEW, tables)                                                                           \
    X(RENAME_TABLE, tables)                                                                        \
    X(TRUNCATE, tables)                                                                            \
    X(REFRESH_TABLE, tables)                                                                       \
    X(BEGIN, transaction)                                                                          \
    X(COMMIT, transaction)                                                                         \
    X(ROLLBACK, transaction)                                                                       \
    X(SAVEPOINT, transaction)                                                                      \
    X(ROLLBACK_TO_SAVEPOINT, transaction)                                                          \
    X(RELEASE_SAVEPOINT, transaction)                                                              \
    X(SET, set)                                                                                    \
    X(ALTER_SYSTEM, set)                                                                           \
    X(SHOW, show) /* also DESC */                                                                  \
    X(EXPLAIN, explain)                                                                            \
    X(DO, list) /* of expressions */                                                               \
    X(KILL, kill)                                                                                  \
    X(CREATE_CATALOG, catalog)                                                                     \
    X(ALTER_CATALOG, catalog)                                                                      \
    X(DROP_CATALOG, catalog)                                                                       \
    X(SET_CATALOG, catalog)                                                                        \
    X(REFRESH_CATALOG, catalog)                                                                    \
    X(REPAIR_TABLE, repair) /* MSCK */                                                             \
    X(REPAIR_SYNC, repair)                                                                         \
    X(CREATE_USER, user)                                                                           \
    X(ALTER_USER, user) /* also SET PASSWORD */                                                    \
    X(DROP_USER, user)                                                                             \
    X(GRANT, user)                                                                                 \
    X(REVOKE, user)                                                                                \
    X(SHOW_GRANTS, user)                                                                           \
    X(CREATE_ROLE, user) /* the roles are in `users` */                                            \
    X(DROP_ROLE, user)                                                                             \
    X(GRANT_ROLE, user)                                                                            \
    X(REVOKE_ROLE, user)                                                                           \
    X(SET_ROLE, user)                                                                              \
    X(SET_DEFAULT_ROLE, user) /* also ALTER USER ... DEFAULT ROLE */                               \
    X(CREATE_LOCATION, location)                                                                   \
    X(ALTER_LOCATION, location)                                                                    \
    X(DROP_LOCATION, location)                                                                     \
    X(SHOW_LOCATIONS, location)                                                                    \
    X(SHOW_CREATE_LOCATION, location)                                                              \
    X(SHOW_FILES, location)                                                                        \
    X(MERGE, merge)                                                                                \
    X(MULTI_INSERT, list) /* of Insert and InsertDirectory, whose queries share one FROM */        \
    X(INSERT_DIRECTORY, directory)                                                                 \
    X(SELECT_OUTFILE, outfile)                                                                     \
    X(LOAD_DATA, load) /* LOAD DATA INFILE */                                                      \
    X(LOAD_PATH, load) /* LOAD DATA INPATH */                                                      \
    X(OPTIMIZE_TABLE, maintain)                                                                    \
    X(ANALYZE_TABLE, maintain)                                                                     \
    X(PUBLISH_TABLE, publish)                                                                      \
    X(UNPUBLISH_TABLE, publish)                                                                    \
    X(CREATE_FUNCTION, routine)                                                                    \
    X(DROP_FUNCTION, routine)                                                                      \
    X(CREATE_ODPS_TABLE, create_table) /* CREATE EXTERNAL TABLE ... PROPERTIES (...) */            \
    X(BACKUP, backup)                                                                              \
    X(LOCK_TABLES, lock)                                                                           \
    X(UNLOCK_TABLES, lock)

/* [[catalog.]database.]table. The name of a database has no `table`. */
typedef struct TableName {
    const char *catalog;
    const char *database;
    const char *table;
} TableName;
typedef VECTOR(TableName) TableNames;

/* Rows */

typedef struct Assignment {
    const Node *column; /* a Column */
    const Node *value;  /* may be Default */
} Assignment;
typedef VECTOR(Assignment) Assignments;

/* One entry of PARTITION (dt = '2024', region). */
typedef struct PartitionKey {
    const char *column;
    const Node *value; /* a Literal (a sign is part of it) or Parameter; NULL if dynamic */
} PartitionKey;
typedef VECTOR(PartitionKey) PartitionKeys;

/* INSERT ... SET has become columns and one row. */
typedef struct InsertStatement {
    TableName table;
    PartitionKeys partition;
    TextList columns;
    const Node *source; /* a query; in Values, a cell may be Default and a row empty */
    bool overwrite;
    bool if_not_exists; /* OVERWRITE ... PARTITION (...) IF NOT EXISTS */
    bool ignore;
    bool replace;
    /* `VALUES (...) AS new ... new.c` has become VALUES(c), an Inserted node. */
    Assignments on_duplicate;
} InsertStatement;

/* UPDATE and DELETE. With common tables, the statement is the child of a With. */
typedef struct ChangeStatement {
    const Node *from;        /* a RelationList; of one Relation in the single-table forms */
    TableNames targets;      /* a multi-table DELETE's tables or aliases; else empty */
    Assignments assignments; /* UPDATE's */
    const Node *condition;
    Nodes order; /* of SortKey */
    const Node *limit;
    bool ignore;
} ChangeStatement;

typedef enum MergeMatch {
    MERGE_MATCHED,
    MERGE_NOT_MATCHED, /* a row of the source alone */
    MERGE_NOT_MATCHED_BY_SOURCE,
} MergeMatch;

typedef enum MergeAction {
    MERGE_UPDATE,
    MERGE_DELETE,
    MERGE_INSERT, /* the one action of MERGE_NOT_MATCHED, and of no other */
} MergeAction;

typedef struct MergeClause {
    MergeMatch match;
    const Node *condition; /* AND ... */
    MergeAction action;
    bool by_name;            /* UPDATE SET * or INSERT * */
    Assignments assignments; /* UPDATE's */
    TextList columns;        /* INSERT's; empty for all */
    Nodes values;            /* INSERT's; each may be Default */
} MergeClause;

typedef struct MergeStatement {
    const Node *target; /* a Relation */
    const Node *source; /* a Relation or Derived */
    const Node *condition;
    VECTOR(MergeClause) clauses; /* the first that fits a row applies */
} MergeStatement;

/* Definitions */

typedef struct DatabaseStatement {
    TableName name;
    bool if_exists;
    bool if_not_exists;
    bool cascade;
    bool restricted;       /* RESTRICT */
    const char *collation; /* in lower case */
    const char *comment;
    const char *location;
    Properties properties; /* WITH DBPROPERTIES */
} DatabaseStatement;

/* A column's PRIMARY KEY or UNIQUE has become one of the statement's keys. */
typedef struct ColumnDefinition {
    const char *name;
    /* BOOLEAN is TYPE_BOOLEAN, which a local table turns into tinyint(1). STRING is mediumtext. */
    Type type;
    bool length_omitted; /* CHAR or BINARY alone: of length 1 in MySQL, but Hive's is unbounded */
    bool has_collation;  /* `type.collation` was stated, so the table's does not apply */
    bool not_null;
    bool nullable; /* NULL was stated */
    bool auto_increment;
    const Node *default_value;
    const char *default_text; /* parse_expression reads it back with default options */
    const Node *on_update;    /* a call of current_timestamp */
    const char *comment;
    /* Only in CREATE_ODPS_TABLE: the name in `AS (external$tablecol1)`, in lower case. */
    const char *mapped_to;
} ColumnDefinition;
typedef VECTOR(ColumnDefinition) ColumnDefinitions;

typedef enum KeyKind {
    KEY_PRIMARY,
    KEY_UNIQUE,
    KEY_INDEX,
} KeyKind;

typedef struct KeyDefinition {
    KeyKind kind;
    const char *name;
    TextList columns;
    VECTOR(uint64_t) prefixes; /* for each column, the n of `column(n)`, or 0 */
    const char *comment;
} KeyDefinition;
typedef VECTOR(KeyDefinition) KeyDefinitions;

/* MySQL's. Character sets other than UTF-8 are refused. */
typedef struct TableOptions {
    const char *comment;
    const char *engine;
    const char *collation;   /* in lower case */
    uint64_t auto_increment; /* or 0 */
} TableOptions;

/* One entry of PARTITIONED BY SPEC. */
typedef struct PartitionTransform {
    const char *name; /* in lower case; "identity" for a bare column */
    const char *column;
    int64_t argument; /* or 0 */
} PartitionTransform;
typedef VECTOR(PartitionTransform) PartitionTransforms;

/* Hive's clauses. */
typedef struct LakeOptions {
    const char *first_clause; /* such as "STORED AS", for refusing them; NULL if there is none */
    bool external;
    ColumnDefinitions partition_columns; /* PARTITIONED BY (dt STRING) */
    TextList partition_names;            /* PARTITIONED BY (dt) */
    PartitionTransforms partition_transforms;
    bool delimited; /* ROW FORMAT DELIMITED */
    const char *serde;
    /* WITH SERDEPROPERTIES, or DELIMITED's clauses under the metastore's keys: field.delim,
     * escape.delim, collection.delim, mapkey.delim, line.delim, serialization.null.format.
     * Here and in `properties`, '\001' and '\u0001' are read as Hive reads them. */
    Properties serde_properties;
    const char *stored_as; /* in lower case */
    const char *input_format;
    const char *output_format;
    const char *stored_by; /* "iceberg", or a class */
    const char *location;
    Properties properties; /* TBLPROPERTIES */
} LakeOptions;

typedef struct CreateTableStatement {
    TableName name;
    bool temporary;
    bool if_not_exists;
    ColumnDefinitions columns;
    KeyDefinitions keys;
    TableOptions options;
    LakeOptions lake;
    TableName like; /* if `like.table` is set */
    const Node *query;
    /* Only in CREATE_ODPS_TABLE, which has nothing else but a name, `if_not_exists`, columns and
     * a comment. The keys are as a catalog's. */
    Properties external_properties;
    TextList external_partitions; /* PARTITION BY (...) */
} CreateTableStatement;

typedef enum AlterKind {
    ALTER_ADD_COLUMN,         /* column, first, after */
    ALTER_CHANGE_COLUMN,      /* name, column, first, after; also MODIFY */
    ALTER_DROP_COLUMN,        /* name */
    ALTER_RENAME_COLUMN,      /* name, new_name */
    ALTER_SET_DEFAULT,        /* name, column.default_value and default_text; NULL drops it */
    ALTER_ADD_KEY,            /* key */
    ALTER_DROP_KEY,           /* name, which is "PRIMARY" for the primary key */
    ALTER_RENAME_KEY,         /* name, new_name */
    ALTER_RENAME_TABLE,       /* new_table */
    ALTER_SET_OPTIONS,        /* options */
    ALTER_ADD_PARTITION,      /* partition, location, if_not_exists */
    ALTER_DROP_PARTITION,     /* partition, if_exists */
    ALTER_SET_PROPERTIES,     /* properties */
    ALTER_UNSET_PROPERTIES,   /* properties, whose values are empty; if_exists */
    ALTER_SET_PARTITION_SPEC, /* transforms; none for `()` */
    ALTER_SET_COLUMN_TYPE,    /* ALTER COLUMN ... TYPE: name, column.type */
    ALTER_SET_COLUMN_COMMENT, /* name, column.comment */
    ALTER_SET_NULLABILITY,    /* {SET | DROP} NOT NULL: name, column.not_null */
    ALTER_MOVE_COLUMN,        /* name, first, after */
    ALTER_REPLACE_COLUMNS,    /* columns */
    ALTER_SET_LOCATION,       /* location; partition, if it is one partition's */
} AlterKind;

typedef struct AlterAction {
    AlterKind kind;
    const char *name;
    const char *new_name;
    TextList parents; /* for the nested column a.b.c: a and b, while c is the name */
    ColumnDefinition column;
    ColumnDefinitions columns;
    bool cascade; /* Hive's: the partitions' columns change too */
    Properties properties;
    PartitionTransforms transforms;
    bool first;
    const char *after;
    KeyDefinition key;
    TableName new_table;
    TableOptions options;
    PartitionKeys partition; /* each has a value */
    const char *location;
    bool if_exists;
    bool if_not_exists;
} AlterAction;

typedef struct AlterTableStatement {
    TableName name;
    VECTOR(AlterAction) actions;
} AlterTableStatement;

typedef struct CreateViewStatement {
    TableName name;
    bool or_replace;
    bool must_exist; /* ALTER VIEW */
    bool if_not_exists;
    TextList columns;
    const Node *query;
    /* Valid UTF-8. parse_query reads it back, given the options that it was written under. */
    const char *query_text;
    /* Only in HiveQL. */
    const char *comment;
    TextList column_comments; /* none, or one for each column, which may be NULL */
    Properties properties;
} CreateViewStatement;

typedef struct TablesStatement {
    TableNames names;
    TableNames new_names; /* RENAME's, one for each name */
    bool if_exists;
    bool temporary;
    bool purge;
} TablesStatement;

/* CREATE FUNCTION f(x INT) RETURNS INT RETURN expression, and DROP FUNCTION. */
typedef struct RoutineStatement {
    TableName name; /* `table` is the function's name */
    bool or_replace;
    bool if_exists;
    bool if_not_exists;
    Fields parameters;
    Type result;
    const Node *body;
    const char *body_text; /* parse_expression reads it back, given the same options */
    const char *comment;
} RoutineStatement;

/* Files */

/* MySQL's FIELDS and LINES clauses, with its defaults filled in. Each may be empty. */
typedef struct TextLayout {
    const char *character_set; /* in lower case, unchecked; or NULL */
    Slice field_terminator;
    Slice enclosure; /* this and `escape`: one byte at most */
    bool optionally_enclosed;
    Slice escape;
    bool escape_stated;
    Slice line_start;
    Slice line_terminator;
} TextLayout;

typedef struct LoadStatement {
    const char *path;
    bool local;
    TableName table;
    PartitionKeys partition;
    bool overwrite; /* INPATH's; all below is INFILE's */
    bool replace;
    bool ignore;
    TextLayout layout;
    uint64_t skipped_lines; /* IGNORE n LINES */
    Nodes fields;           /* each a Column of one part, or a user's Variable; empty for all */
    Assignments assignments;
} LoadStatement;

/* SELECT ... INTO OUTFILE */
typedef struct OutfileStatement {
    const Node *query;
    const char *path;
    TextLayout layout;
} OutfileStatement;

/* INSERT OVERWRITE [LOCAL] DIRECTORY */
typedef struct DirectoryStatement {
    const Node *query;
    bool local;
    LakeOptions lake; /* `location` is the directory; then only ROW FORMAT and STORED AS */
} DirectoryStatement;

typedef struct BackupStatement {
    const char *folder;
} BackupStatement;

/* Upkeep */

/* OPTIMIZE TABLE and ANALYZE TABLE. */
typedef struct MaintainStatement {
    TableNames names;
    PartitionKeys partition; /* only with one name; a key may lack its value */
    bool compute_statistics; /* Hive's form, which returns no rows */
    bool for_columns;        /* FOR [ALL] COLUMNS */
    TextList columns;        /* empty for all */
    bool no_scan;
} MaintainStatement;

typedef struct PublishStatement {
    TableName table;
    const char *name; /* AS */
    const char *location;
    uint32_t every_seconds; /* or 0 */
} PublishStatement;

/* Sessions */

typedef struct LockStatement {
    TableNames read;
    TableNames written;
} LockStatement;

typedef struct TransactionStatement {
    bool read_only;  /* BEGIN's */
    bool read_write; /* BEGIN's */
    bool snapshot;   /* BEGIN's WITH CONSISTENT SNAPSHOT */
    bool chain;      /* AND CHAIN */
    const char *savepoint;
} TransactionStatement;

typedef enum NamedScope {
    NAMED_NO_SCOPE, /* @@name, or a bare name in SET */
    NAMED_SESSION,
    NAMED_GLOBAL,
    NAMED_PERSIST,
    NAMED_USER, /* @name */
    NAMED_HIVE, /* only in SET, for a name that starts with hivevar: or hiveconf: */
} NamedScope;

/* SET NAMES and CHARACTER SET become assignments to character_set_client, _connection, _results
 * and collation_connection. SET TRANSACTION becomes ones to transaction_isolation (such as
 * 'READ-COMMITTED') and transaction_read_only. */
typedef struct VariableAssignment {
    NamedScope scope;
    const char *name; /* in lower case, dots included */
    const Node
        *value; /* NULL for DEFAULT; a system variable's bare word, as ON, is a text Literal */
    bool next_transaction_only; /* SET TRANSACTION with no scope */
} VariableAssignment;

typedef struct SetStatement {
    VECTOR(VariableAssignment) assignments;
} SetStatement;

/* The comments say which parts of `name` each has. */
typedef enum ShowKind {
    SHOW_CATALOGS,
    SHOW_CREATE_CATALOG,  /* catalog */
    SHOW_DATABASES,       /* [catalog] */
    SHOW_CREATE_DATABASE, /* [catalog.]database */
    SHOW_TABLES,          /* [[catalog.]database] */
    SHOW_TABLE_STATUS,    /* the same */
    SHOW_COLUMNS,         /* from here to SHOW_COLUMN_STATS: a table. Also DESC. */
    SHOW_INDEX,
    SHOW_CREATE_TABLE,
    SHOW_CREATE_VIEW,
    SHOW_PARTITIONS,
    SHOW_TABLE_STATS,
    SHOW_COLUMN_STATS,
    SHOW_VARIABLES,
    SHOW_STATUS,
    SHOW_WARNINGS,
    SHOW_ERRORS,
    SHOW_PROCESSLIST,
    SHOW_PARAMETERS,
    SHOW_SYNC_STATUS,
    SHOW_ENGINES,
    SHOW_CHARACTER_SETS,
    SHOW_COLLATIONS,
    SHOW_TRIGGERS, /* these two: [[catalog.]database] */
    SHOW_EVENTS,
    SHOW_PLUGINS,
    SHOW_FUNCTION_STATUS,
    SHOW_PROCEDURE_STATUS,
    SHOW_CREATE_FUNCTION, /* as a table's */
    SHOW_FUNCTIONS,       /* [[catalog.]database] */
    SHOW_FORMATTED,       /* DESCRIBE FORMATTED or EXTENDED: a table, and maybe `partition` */
    SHOW_PROPERTIES,      /* SHOW TBLPROPERTIES: a table; `like` is the one key wanted */
    SHOW_HOPS, /* SHOW CATALOG STATUS: catalog; SHOW DATABASE STATUS: [catalog.]database */
} ShowKind;

typedef struct ShowStatement {
    ShowKind kind;
    TableName name;
    bool full;
    bool global;
    bool if_not_exists; /* SHOW CREATE DATABASE's */
    /* One of these at most, and none for CREATE, PARTITIONS, STATS, WARNINGS, ERRORS and
     * PROCESSLIST. */
    const char *like;
    bool hive_pattern; /* in `like`, * stands for any text and | separates patterns */
    const Node *where;
    PartitionKeys partition; /* SHOW PARTITIONS t PARTITION (...) */
    /* The LIMIT of WARNINGS and ERRORS; `limit` is UINT64_MAX without one. */
    uint64_t offset;
    uint64_t limit;
} ShowStatement;

typedef struct ExplainStatement {
    const Node *statement; /* a query, Insert, Update, Delete or Merge */
    bool analyze;
} ExplainStatement;

typedef struct KillStatement {
    const Node *id; /* an expression */
    bool query_only;
} KillStatement;

/* Catalogs */

typedef struct CatalogStatement {
    const char *name;
    bool if_exists;
    bool if_not_exists;
    /* Keys are in upper case, each once. Numbers keep their text; true and false are "true" and
     * "false". An empty value is kept, so that ALTER can unset a key. */
    Properties properties;
} CatalogStatement;

typedef struct LocationStatement {
    const char *name;
    bool or_replace;
    bool if_exists;
    bool if_not_exists;
    const char *url;
    bool has_credential;
    Properties credential; /* as a catalog's properties */
    const char *sub_path;  /* SHOW FILES' */
    const char *pattern;   /* SHOW FILES' regular expression; the LIKE of SHOW LOCATIONS */
} LocationStatement;

typedef struct RepairStatement {
    TableName name;       /* for REPAIR SYNC: a table, a database, or nothing */
    bool add_partitions;  /* MSCK's default, ADD and SYNC */
    bool drop_partitions; /* MSCK's DROP and SYNC */
} RepairStatement;

/* Accounts */

typedef struct UserSpecification {
    const char *user;     /* NULL for CURRENT_USER */
    const char *host;     /* "%" if none was given */
    const char *plugin;   /* IDENTIFIED WITH, in lower case */
    const char *password; /* IDENTIFIED BY */
} UserSpecification;

typedef VECTOR(UserSpecification) UserSpecifications;

/* An account's option. */
typedef enum Switch {
    SWITCH_UNSTATED,
    SWITCH_ON,
    SWITCH_OFF,
} Switch;

typedef enum RoleChoice {
    ROLES_LISTED,  /* those in `roles`; none for NONE */
    ROLES_ALL,     /* all but those in `roles` */
    ROLES_DEFAULT, /* SET ROLE DEFAULT */
} RoleChoice;

typedef enum GrantLevel {
    GRANT_ON_TABLES,   /* `object` and `on_everything` say which */
    GRANT_ON_CATALOG,  /* `object.catalog` */
    GRANT_ON_LOCATION, /* `location` */
} GrantLevel;

typedef struct UserStatement {
    UserSpecifications users; /* SHOW GRANTS has exactly one */
    bool if_exists;
    bool if_not_exists;
    /* Options of CREATE USER and ALTER USER. */
    const char *default_catalog;
    Switch require_ssl;
    Switch locked;
    bool has_max_connections;
    uint32_t max_connections; /* MAX_USER_CONNECTIONS; 0 is no limit */
    /* Granted, revoked or set; CREATE USER's DEFAULT ROLE; SHOW GRANTS' USING. */
    UserSpecifications roles;
    RoleChoice role_choice;
    GrantLevel level;
    const char *location;
    /* In upper case, such as "SELECT" or "CREATE VIEW"; ALL PRIVILEGES is "ALL". */
    TextList privileges;
    /* A `*` is NULL. With `on_everything` (`*.*`, or REVOKE ALL with no ON) all three are;
     * otherwise a NULL database is the current one. */
    TableName object;
    bool on_everything;
    bool everywhere;   /* REVOKE ALL, GRANT OPTION with no ON: at every level */
    bool grant_option; /* WITH GRANT OPTION, or a role's WITH ADMIN OPTION */
} UserStatement;
