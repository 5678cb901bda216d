/* The views and their columns, and the rows of those that describe the server. */
#include "catalog/information/parts.h"
#include "sql/lexer.h"

#include <ctype.h>
#include <string.h>

enum {
    TEXT_CHARACTERS = 2048,
};

static const struct {
    const char *name;
    const char *character_set;
    int id;
    const char *is_default;
} collations[] = {
    {"binary", "binary", 63, "Yes"},
    {"utf8mb4_0900_ai_ci", "utf8mb4", 255, ""},
    {"utf8mb4_0900_bin", "utf8mb4", 309, "Yes"},
};

static bool list_collations(Listing *listing, Error *error) {
    bool added = true;
    for (size_t i = 0; added && i < COUNT_OF(collations); i++) {
        added = ADD_ROW(listing, error, value_text(collations[i].name),
                        value_text(collations[i].character_set), value_integer(collations[i].id),
                        value_text(collations[i].is_default), value_text("Yes"), value_integer(1),
                        value_text("NO PAD"));
    }
    return added;
}

static bool list_character_sets(Listing *listing, Error *error) {
    return ADD_ROW(listing, error, value_text("binary"), value_text("binary"),
                   value_text("Binary pseudo charset"), value_integer(1)) &&
           ADD_ROW(listing, error, value_text("utf8mb4"), value_text("utf8mb4_0900_bin"),
                   value_text("UTF-8 Unicode"), value_integer(4));
}

/* Tools take InnoDB to mean transactions, so local tables go by that name. */
static bool list_engines(Listing *listing, Error *error) {
    return ADD_ROW(listing, error, value_text("InnoDB"), value_text("DEFAULT"),
                   value_text("Tarn's local tables, stored by DuckDB"), value_text("YES"),
                   value_text("NO"), value_text("NO"));
}

static bool list_keywords(Listing *listing, Error *error) {
    bool added = true;
    for (size_t i = 0; added && lexer_reserved_word(i); i++) {
        char *word = arena_text(listing->arena, lexer_reserved_word(i));
        for (char *letter = word; *letter; letter++) {
            *letter = (char)toupper((uint8_t)*letter);
        }
        added = ADD_ROW(listing, error, value_text(word), value_integer(1));
    }
    return added;
}

#define OF_TABLE "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME "
#define OF_CONSTRAINT "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME "
#define OF_TYPE                                                                                    \
    "DATA_TYPE CHARACTER_MAXIMUM_LENGTH# CHARACTER_OCTET_LENGTH# NUMERIC_PRECISION# "              \
    "NUMERIC_SCALE# DATETIME_PRECISION# CHARACTER_SET_NAME COLLATION_NAME "
#define OF_CLIENT "CHARACTER_SET_CLIENT COLLATION_CONNECTION"
#define OF_SIZES                                                                                   \
    "TABLE_ROWS# AVG_ROW_LENGTH# DATA_LENGTH# MAX_DATA_LENGTH# INDEX_LENGTH# DATA_FREE# "

/* In order of name. Those without rows describe what Tarn does not have; tools ask all the same. */
static const InformationView views[] = {
    {.name = "CHARACTER_SETS",
     .columns = "CHARACTER_SET_NAME DEFAULT_COLLATE_NAME DESCRIPTION MAXLEN#",
     .of_server = list_character_sets},
    {.name = "CHECK_CONSTRAINTS", .columns = OF_CONSTRAINT "CHECK_CLAUSE+"},
    {.name = "COLLATION_CHARACTER_SET_APPLICABILITY",
     .columns = "COLLATION_NAME CHARACTER_SET_NAME",
     .of_server = list_collations},
    {.name = "COLLATIONS",
     .columns =
         "COLLATION_NAME CHARACTER_SET_NAME ID# IS_DEFAULT IS_COMPILED SORTLEN# PAD_ATTRIBUTE",
     .of_server = list_collations},
    {.name = "COLUMN_PRIVILEGES",
     .columns = "GRANTEE " OF_TABLE "COLUMN_NAME PRIVILEGE_TYPE IS_GRANTABLE"},
    {.name = "COLUMN_STATISTICS", .columns = "SCHEMA_NAME TABLE_NAME COLUMN_NAME HISTOGRAM+"},
    {.name = "COLUMNS",
     .columns = OF_TABLE
     "COLUMN_NAME ORDINAL_POSITION# COLUMN_DEFAULT+ IS_NULLABLE " OF_TYPE
     "COLUMN_TYPE+ COLUMN_KEY EXTRA PRIVILEGES COLUMN_COMMENT+ GENERATION_EXPRESSION+ SRS_ID#",
     .database_column = "TABLE_SCHEMA",
     .of_table = list_columns},
    {.name = "ENGINES",
     .columns = "ENGINE SUPPORT COMMENT TRANSACTIONS XA SAVEPOINTS",
     .of_server = list_engines},
    {.name = "EVENTS",
     .columns =
         "EVENT_CATALOG EVENT_SCHEMA EVENT_NAME DEFINER TIME_ZONE EVENT_BODY EVENT_DEFINITION+ "
         "EVENT_TYPE EXECUTE_AT@ INTERVAL_VALUE INTERVAL_FIELD SQL_MODE STARTS@ ENDS@ STATUS "
         "ON_COMPLETION CREATED@ LAST_ALTERED@ LAST_EXECUTED@ EVENT_COMMENT ORIGINATOR# " OF_CLIENT
         " DATABASE_COLLATION"},
    {.name = "FILES",
     .columns =
         "FILE_ID# FILE_NAME FILE_TYPE TABLESPACE_NAME " OF_TABLE
         "LOGFILE_GROUP_NAME LOGFILE_GROUP_NUMBER# ENGINE FREE_EXTENTS# TOTAL_EXTENTS# "
         "EXTENT_SIZE# INITIAL_SIZE# MAXIMUM_SIZE# AUTOEXTEND_SIZE# DATA_FREE# STATUS EXTRA"},
    {.name = "KEY_COLUMN_USAGE",
     .columns = OF_CONSTRAINT OF_TABLE
     "COLUMN_NAME ORDINAL_POSITION# POSITION_IN_UNIQUE_CONSTRAINT# REFERENCED_TABLE_SCHEMA "
     "REFERENCED_TABLE_NAME REFERENCED_COLUMN_NAME",
     .database_column = "TABLE_SCHEMA",
     .of_table = list_constraint_parts,
     .only_local = true},
    {.name = "KEYWORDS", .columns = "WORD RESERVED#", .of_server = list_keywords},
    {.name = "PARAMETERS",
     .columns = "SPECIFIC_CATALOG SPECIFIC_SCHEMA SPECIFIC_NAME ORDINAL_POSITION# PARAMETER_MODE "
                "PARAMETER_NAME " OF_TYPE "DTD_IDENTIFIER+ ROUTINE_TYPE",
     .database_column = "SPECIFIC_SCHEMA",
     .of_database = list_parameters},
    {.name = "PARTITIONS",
     .columns = OF_TABLE
     "PARTITION_NAME SUBPARTITION_NAME PARTITION_ORDINAL_POSITION# SUBPARTITION_ORDINAL_POSITION# "
     "PARTITION_METHOD SUBPARTITION_METHOD PARTITION_EXPRESSION SUBPARTITION_EXPRESSION "
     "PARTITION_DESCRIPTION+ " OF_SIZES
     "CREATE_TIME@ UPDATE_TIME@ CHECK_TIME@ CHECKSUM# PARTITION_COMMENT+ NODEGROUP TABLESPACE_NAME",
     .database_column = "TABLE_SCHEMA",
     .of_table = list_partitions},
    {.name = "PLUGINS",
     .columns =
         "PLUGIN_NAME PLUGIN_VERSION PLUGIN_STATUS PLUGIN_TYPE PLUGIN_TYPE_VERSION PLUGIN_LIBRARY "
         "PLUGIN_LIBRARY_VERSION PLUGIN_AUTHOR PLUGIN_DESCRIPTION+ PLUGIN_LICENSE LOAD_OPTION"},
    {.name = "REFERENTIAL_CONSTRAINTS",
     .columns =
         OF_CONSTRAINT "UNIQUE_CONSTRAINT_CATALOG UNIQUE_CONSTRAINT_SCHEMA UNIQUE_CONSTRAINT_NAME "
                       "MATCH_OPTION UPDATE_RULE DELETE_RULE TABLE_NAME REFERENCED_TABLE_NAME"},
    {.name = "ROUTINES",
     .columns = "SPECIFIC_NAME ROUTINE_CATALOG ROUTINE_SCHEMA ROUTINE_NAME ROUTINE_TYPE " OF_TYPE
                "DTD_IDENTIFIER+ ROUTINE_BODY ROUTINE_DEFINITION+ EXTERNAL_NAME EXTERNAL_LANGUAGE "
                "PARAMETER_STYLE IS_DETERMINISTIC SQL_DATA_ACCESS SQL_PATH SECURITY_TYPE CREATED@ "
                "LAST_ALTERED@ SQL_MODE ROUTINE_COMMENT+ DEFINER " OF_CLIENT " DATABASE_COLLATION",
     .database_column = "ROUTINE_SCHEMA",
     .of_database = list_routines},
    {.name = "SCHEMATA",
     .columns = "CATALOG_NAME SCHEMA_NAME DEFAULT_CHARACTER_SET_NAME DEFAULT_COLLATION_NAME "
                "SQL_PATH DEFAULT_ENCRYPTION",
     .database_column = "SCHEMA_NAME",
     .of_database = list_schema},
    {.name = "STATISTICS",
     .columns = OF_TABLE
     "NON_UNIQUE# INDEX_SCHEMA INDEX_NAME SEQ_IN_INDEX# COLUMN_NAME COLLATION CARDINALITY# "
     "SUB_PART# PACKED NULLABLE INDEX_TYPE COMMENT INDEX_COMMENT IS_VISIBLE EXPRESSION+",
     .database_column = "TABLE_SCHEMA",
     .of_table = list_index_parts,
     .only_local = true},
    {.name = "TABLE_CONSTRAINTS",
     .columns = OF_CONSTRAINT "TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE ENFORCED",
     .database_column = "TABLE_SCHEMA",
     .of_table = list_constraints,
     .only_local = true},
    {.name = "TABLES",
     .columns = OF_TABLE "TABLE_TYPE ENGINE VERSION# ROW_FORMAT " OF_SIZES
                         "AUTO_INCREMENT# CREATE_TIME@ UPDATE_TIME@ CHECK_TIME@ TABLE_COLLATION "
                         "CHECKSUM# CREATE_OPTIONS TABLE_COMMENT+",
     .database_column = "TABLE_SCHEMA",
     .of_table = list_table},
    {.name = "TRIGGERS",
     .columns =
         "TRIGGER_CATALOG TRIGGER_SCHEMA TRIGGER_NAME EVENT_MANIPULATION EVENT_OBJECT_CATALOG "
         "EVENT_OBJECT_SCHEMA EVENT_OBJECT_TABLE ACTION_ORDER# ACTION_CONDITION ACTION_STATEMENT+ "
         "ACTION_ORIENTATION ACTION_TIMING ACTION_REFERENCE_OLD_TABLE ACTION_REFERENCE_NEW_TABLE "
         "ACTION_REFERENCE_OLD_ROW ACTION_REFERENCE_NEW_ROW CREATED@ SQL_MODE DEFINER " OF_CLIENT
         " DATABASE_COLLATION"},
    {.name = "VIEWS",
     .columns =
         OF_TABLE "VIEW_DEFINITION+ CHECK_OPTION IS_UPDATABLE DEFINER SECURITY_TYPE " OF_CLIENT,
     .database_column = "TABLE_SCHEMA",
     .of_table = list_view},
};

bool information_is_schema(const char *database) {
    return database && name_equals(database, "information_schema");
}

TextList information_view_names(Arena *arena) {
    TextList names = {0};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        vector_push(arena, &names, views[i].name);
    }
    return names;
}

const InformationView *information_find_view(const char *name, Error *error) {
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        if (name_equals(views[i].name, name)) {
            return &views[i];
        }
    }
    error_set(error, ERROR_NO_SUCH_TABLE,
              "Table 'information_schema.%s' doesn't exist. SHOW TABLES FROM information_schema "
              "lists those that do",
              name);
    return NULL;
}

static Type marked_type(char mark) {
    if (mark == '#' || mark == '@') {
        return type_of(mark == '#' ? TYPE_BIGINT : TYPE_TIMESTAMP);
    }
    Type type = mark == '+' ? type_of(TYPE_TEXT) : type_sized(TYPE_VARCHAR, TEXT_CHARACTERS);
    type.collation = COLLATION_IGNORING_CASE;
    return type;
}

ResultColumns information_columns(Arena *arena, const InformationView *view) {
    ResultColumns columns = {0};
    Slice rest = slice_of(view->columns);
    for (Slice name; slice_split(&rest, ' ', &name);) {
        char mark = name.data[name.length - 1];
        name.length -= strchr("#@+", mark) != NULL;
        vector_push(
            arena, &columns,
            (ResultColumn){.name = arena_slice_text(arena, name), .type = marked_type(mark)});
    }
    return columns;
}

const char *information_name_column(const InformationView *view, InformationName kind) {
    if (kind == INFORMATION_DATABASE) {
        return view->database_column;
    }
    return view->of_table ? "TABLE_NAME" : NULL;
}
