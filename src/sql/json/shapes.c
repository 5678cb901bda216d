/* The JSON form of each node and statement. docs/algebra.schema.json says the same. */
#include "sql/json/shape.h"

#define MEMBER(kind_, T, field, key_)                                                              \
    .key = (key_), .kind = MEMBER_##kind_, .offset = offsetof(T, field)
#define OPTIONAL(kind, T, field, key)                                                              \
    { MEMBER(kind, T, field, key) }
#define REQUIRED(kind, T, field, key)                                                              \
    { MEMBER(kind, T, field, key), .required = true }
#define MAYBE(role_, T, field, key)                                                                \
    { MEMBER(CHILD, T, field, key), .role = ROLE_##role_ }
#define ONE(role_, T, field, key)                                                                  \
    { MEMBER(CHILD, T, field, key), .role = ROLE_##role_, .required = true }
#define MANY(role_, T, field, key)                                                                 \
    { MEMBER(CHILDREN, T, field, key), .role = ROLE_##role_ }
#define SOME(role_, T, field, key)                                                                 \
    { MEMBER(CHILDREN, T, field, key), .role = ROLE_##role_, .required = true }
#define CHOICE(names, T, field, key)                                                               \
    {                                                                                              \
        MEMBER(CHOICE, T, field, key), .required = true, .choices = (names),                       \
                                       .choice_count = COUNT_OF(names)                             \
    }
#define RECORD(shape_, T, field, key)                                                              \
    { MEMBER(RECORD, T, field, key), .shape = &(shape_) }
#define RECORDS(shape_, T, field, key)                                                             \
    { MEMBER(RECORDS, T, field, key), .shape = &(shape_) }
#define COMPANION(key_)                                                                            \
    { .key = (key_), .kind = MEMBER_COMPANION }
#define TABLE_NAME(T, field)                                                                       \
    OPTIONAL(NAME, T, field.catalog, "catalogName"),                                               \
        OPTIONAL(NAME, T, field.database, "databaseName"),                                         \
        REQUIRED(NAME, T, field.table, "tableName")
#define MEMBERS(...)                                                                               \
    .members = (const Member[]){__VA_ARGS__},                                                      \
    .member_count = COUNT_OF(((const Member[]){__VA_ARGS__}))

#define UNARY(name, role)                                                                          \
    { (name), MEMBERS(ONE(role, Node, unary.operand, "child")) }
#define TEST(name, role)                                                                           \
    { (name), MEMBERS(ONE(role, Node, unary.operand, "child")), .negatable = true }
#define OPERANDS                                                                                   \
    ONE(EXPRESSION, Node, binary.left, "left"), ONE(EXPRESSION, Node, binary.right, "right")
#define BINARY(name)                                                                               \
    { (name), MEMBERS(OPERANDS) }
#define COLUMN_PATH(how) how(PATH, Node, column.parts, "name"), COMPANION("qualifier")
#define CONDITION(name)                                                                            \
    {                                                                                              \
        (name), MEMBERS(ONE(EXPRESSION, Node, filter.condition, "qual"),                           \
                        MAYBE(CLAUSE, Node, filter.child, "child"))                                \
    }
#define SET_OPERATION(name)                                                                        \
    {                                                                                              \
        (name), MEMBERS(OPTIONAL(TRUTH, Node, set_operation.distinct, "distinct"),                 \
                        ONE(QUERY, Node, set_operation.left, "left"),                              \
                        ONE(QUERY, Node, set_operation.right, "right"))                            \
    }
#define NAMED_QUERY                                                                                \
    REQUIRED(NAME, Node, derived.alias, "alias"),                                                  \
        OPTIONAL(NAMES, Node, derived.columns, "columns"),                                         \
        ONE(QUERY, Node, derived.query, "subquery")
#define CHANGED_ROWS                                                                               \
    OPTIONAL(FLAG, ChangeStatement, ignore, "ignore"), ONE(TABLES, ChangeStatement, from, "from"), \
        MAYBE(EXPRESSION, ChangeStatement, condition, "qual"),                                     \
        MANY(SORT_KEY, ChangeStatement, order, "sortSpecs"),                                       \
        MAYBE(CONSTANT, ChangeStatement, limit, "fetchFirstNum")
#define LOADED_FILE                                                                                \
    REQUIRED(TEXT, LoadStatement, path, "path"), OPTIONAL(FLAG, LoadStatement, local, "local"),    \
        TABLE_NAME(LoadStatement, table),                                                          \
        RECORDS(PARTITION_KEY, LoadStatement, partition, "partition")

static const char *const UNITS[] = {
#define X(unit) #unit,
    TIME_UNITS(X)
#undef X
};
static const char *const SCOPES[] = {[NAMED_NO_SCOPE] = "SYSTEM",
                                     [NAMED_SESSION] = "SESSION",
                                     [NAMED_GLOBAL] = "GLOBAL",
                                     [NAMED_PERSIST] = "PERSIST",
                                     [NAMED_USER] = "USER"};
static const char *const COMPARISONS[] = {
    [NODE_EQUALS] = "Equals",       [NODE_NOT_EQUALS] = "NotEquals",
    [NODE_LESS] = "LessThan",       [NODE_LESS_OR_EQUALS] = "LessThanOrEquals",
    [NODE_GREATER] = "GreaterThan", [NODE_GREATER_OR_EQUALS] = "GreaterThanOrEquals"};
static const char *const EDGES[] = {[EDGE_UNBOUNDED_PRECEDING] = "UNBOUNDED_PRECEDING",
                                    [EDGE_PRECEDING] = "PRECEDING",
                                    [EDGE_CURRENT_ROW] = "CURRENT_ROW",
                                    [EDGE_FOLLOWING] = "FOLLOWING",
                                    [EDGE_UNBOUNDED_FOLLOWING] = "UNBOUNDED_FOLLOWING"};
static const char *const SAMPLES[] = {[SAMPLE_BUCKET] = "BUCKET",
                                      [SAMPLE_PERCENT] = "PERCENT",
                                      [SAMPLE_ROWS] = "ROWS",
                                      [SAMPLE_BYTES] = "BYTES"};
static const char *const JOINS[] = {
    [JOIN_TYPE_INNER] = "INNER",       [JOIN_TYPE_LEFT] = "LEFT_OUTER",
    [JOIN_TYPE_RIGHT] = "RIGHT_OUTER", [JOIN_TYPE_FULL] = "FULL_OUTER",
    [JOIN_TYPE_SEMI] = "LEFT_SEMI",    [JOIN_TYPE_ANTI] = "LEFT_ANTI"};
static const char *const MATCHES[] = {[MERGE_MATCHED] = "MATCHED",
                                      [MERGE_NOT_MATCHED] = "NOT_MATCHED",
                                      [MERGE_NOT_MATCHED_BY_SOURCE] = "NOT_MATCHED_BY_SOURCE"};
static const char *const ACTIONS[] = {
    [MERGE_UPDATE] = "UPDATE", [MERGE_DELETE] = "DELETE", [MERGE_INSERT] = "INSERT"};
static const char *const KEYS[] = {
    [KEY_PRIMARY] = "PRIMARY", [KEY_UNIQUE] = "UNIQUE", [KEY_INDEX] = "INDEX"};

static const Shape TABLE = {"TableName",
                            MEMBERS(OPTIONAL(NAME, TableName, catalog, "catalogName"),
                                    OPTIONAL(NAME, TableName, database, "databaseName"),
                                    REQUIRED(NAME, TableName, table, "tableName")),
                            .size = sizeof(TableName), .finish = finish_table_name};
static const Shape ASSIGNMENT = {
    "Assignment",
    MEMBERS(ONE(COLUMN, Assignment, column, "column"), ONE(CELL, Assignment, value, "value")),
    .size = sizeof(Assignment)};
static const Shape PARTITION_KEY = {"PartitionKey",
                                    MEMBERS(REQUIRED(NAME, PartitionKey, column, "column"),
                                            MAYBE(CONSTANT, PartitionKey, value, "value")),
                                    .size = sizeof(PartitionKey)};
static const Shape MERGE_CLAUSE = {
    "MergeClause",
    MEMBERS(CHOICE(MATCHES, MergeClause, match, "match"),
            MAYBE(EXPRESSION, MergeClause, condition, "qual"),
            CHOICE(ACTIONS, MergeClause, action, "action"),
            OPTIONAL(FLAG, MergeClause, by_name, "byName"),
            RECORDS(ASSIGNMENT, MergeClause, assignments, "assignments"),
            OPTIONAL(NAMES, MergeClause, columns, "targetColumns"),
            MANY(CELL, MergeClause, values, "values")),
    .size = sizeof(MergeClause), .finish = finish_merge_clause};
static const Shape LAYOUT = {
    "Layout",
    MEMBERS(OPTIONAL(LOWER_NAME, TextLayout, character_set, "characterSet"),
            OPTIONAL(BYTES, TextLayout, field_terminator, "fieldTerminator"),
            OPTIONAL(BYTES, TextLayout, enclosure, "enclosure"),
            OPTIONAL(FLAG, TextLayout, optionally_enclosed, "optionallyEnclosed"),
            OPTIONAL(BYTES, TextLayout, escape, "escape"),
            OPTIONAL(FLAG, TextLayout, escape_stated, "escapeStated"),
            OPTIONAL(BYTES, TextLayout, line_start, "lineStart"),
            OPTIONAL(BYTES, TextLayout, line_terminator, "lineTerminator")),
    .size = sizeof(TextLayout), .finish = finish_layout};
static const Shape COLUMN_DEFINITION = {
    "ColumnDefinition",
    MEMBERS(REQUIRED(NAME, ColumnDefinition, name, "columnName"),
            REQUIRED(TYPE, ColumnDefinition, type, "dataType"),
            OPTIONAL(FLAG, ColumnDefinition, length_omitted, "lengthOmitted"),
            OPTIONAL(FLAG, ColumnDefinition, has_collation, "collationStated"),
            OPTIONAL(FLAG, ColumnDefinition, not_null, "notNull"),
            OPTIONAL(FLAG, ColumnDefinition, nullable, "nullable"),
            OPTIONAL(FLAG, ColumnDefinition, auto_increment, "autoIncrement"),
            OPTIONAL(TEXT, ColumnDefinition, default_text, "default"),
            MAYBE(CALL, ColumnDefinition, on_update, "onUpdate"),
            OPTIONAL(TEXT, ColumnDefinition, comment, "comment")),
    .size = sizeof(ColumnDefinition), .finish = finish_column};
static const Shape KEY = {"Key",
                          MEMBERS(CHOICE(KEYS, KeyDefinition, kind, "kind"),
                                  OPTIONAL(NAME, KeyDefinition, name, "name"),
                                  REQUIRED(NAMES, KeyDefinition, columns, "columns"),
                                  OPTIONAL(COUNTS, KeyDefinition, prefixes, "prefixes"),
                                  OPTIONAL(TEXT, KeyDefinition, comment, "comment")),
                          .size = sizeof(KeyDefinition), .finish = finish_key};
static const Shape TRANSFORM = {"Transform",
                                MEMBERS(REQUIRED(LOWER_NAME, PartitionTransform, name, "transform"),
                                        REQUIRED(NAME, PartitionTransform, column, "column"),
                                        OPTIONAL(COUNT, PartitionTransform, argument, "argument")),
                                .size = sizeof(PartitionTransform), .finish = finish_transform};
static const Shape STORAGE = {
    "Storage",
    MEMBERS(OPTIONAL(FLAG, LakeOptions, external, "external"),
            RECORDS(COLUMN_DEFINITION, LakeOptions, partition_columns, "partitionColumns"),
            OPTIONAL(NAMES, LakeOptions, partition_names, "partitionNames"),
            RECORDS(TRANSFORM, LakeOptions, partition_transforms, "partitionSpec"),
            OPTIONAL(FLAG, LakeOptions, delimited, "delimited"),
            OPTIONAL(TEXT, LakeOptions, serde, "serde"),
            OPTIONAL(PROPERTIES, LakeOptions, serde_properties, "serdeProperties"),
            OPTIONAL(LOWER_NAME, LakeOptions, stored_as, "storedAs"),
            OPTIONAL(TEXT, LakeOptions, input_format, "inputFormat"),
            OPTIONAL(TEXT, LakeOptions, output_format, "outputFormat"),
            OPTIONAL(NAME, LakeOptions, stored_by, "storedBy"),
            OPTIONAL(TEXT, LakeOptions, location, "location"),
            OPTIONAL(PROPERTIES, LakeOptions, properties, "properties")),
    .size = sizeof(LakeOptions), .finish = finish_lake};

const Shape node_shapes[] = {
    [NODE_LITERAL] = {"Literal",
                      MEMBERS(OPTIONAL(LITERAL, Node, literal, "value"), COMPANION("valueType"))},
    [NODE_PARAMETER] = {"Parameter", MEMBERS(REQUIRED(COUNT, Node, parameter.index, "index")),
                        .finish = finish_parameter},
    [NODE_COLUMN] = {"Column", MEMBERS(COLUMN_PATH(REQUIRED))},
    [NODE_STAR] = {"Asterisk", MEMBERS(OPTIONAL(QUALIFIER, Node, column.parts, "qualifier"))},
    [NODE_DEFAULT] = {"Default", MEMBERS(COLUMN_PATH(OPTIONAL))},
    [NODE_INSERTED] = {"Inserted", MEMBERS(COLUMN_PATH(REQUIRED)), .finish = finish_inserted},
    [NODE_VARIABLE] = {"Variable", MEMBERS(CHOICE(SCOPES, Node, variable.scope, "scope"),
                                           REQUIRED(LOWER_NAME, Node, variable.name, "name"))},
    [NODE_NOT] = UNARY("Not", EXPRESSION),
    [NODE_NEGATE] = UNARY("Negate", EXPRESSION),
    [NODE_BIT_NOT] = UNARY("BitNot", EXPRESSION),
    [NODE_IS_NULL] = TEST("IsNullPredicate", EXPRESSION),
    [NODE_IS_TRUE] = TEST("IsTruePredicate", EXPRESSION),
    [NODE_IS_FALSE] = TEST("IsFalsePredicate", EXPRESSION),
    [NODE_EXISTS] = TEST("ExistsPredicate", QUERY),
    [NODE_SUBQUERY] = UNARY("ScalarSubQuery", QUERY),
    [NODE_AND] = BINARY("And"),
    [NODE_OR] = BINARY("Or"),
    [NODE_XOR] = BINARY("Xor"),
    [NODE_EQUALS] = BINARY("Equals"),
    [NODE_NULL_SAFE_EQUALS] = BINARY("NullSafeEquals"),
    [NODE_NOT_EQUALS] = BINARY("NotEquals"),
    [NODE_LESS] = BINARY("LessThan"),
    [NODE_LESS_OR_EQUALS] = BINARY("LessThanOrEquals"),
    [NODE_GREATER] = BINARY("GreaterThan"),
    [NODE_GREATER_OR_EQUALS] = BINARY("GreaterThanOrEquals"),
    [NODE_PLUS] = BINARY("Plus"),
    [NODE_MINUS] = BINARY("Minus"),
    [NODE_MULTIPLY] = BINARY("Multiply"),
    [NODE_DIVIDE] = BINARY("Divide"),
    [NODE_INTEGER_DIVIDE] = BINARY("IntegerDivide"),
    [NODE_MODULO] = BINARY("Modular"),
    [NODE_CONCATENATE] = BINARY("Concatenate"),
    [NODE_BIT_AND] = BINARY("BitAnd"),
    [NODE_BIT_OR] = BINARY("BitOr"),
    [NODE_BIT_XOR] = BINARY("BitXor"),
    [NODE_SHIFT_LEFT] = BINARY("ShiftLeft"),
    [NODE_SHIFT_RIGHT] = BINARY("ShiftRight"),
    [NODE_REGEXP] = {"Regexp", MEMBERS(OPERANDS), .negatable = true},
    [NODE_SUBSCRIPT] = BINARY("Subscript"),
    [NODE_IN_SUBQUERY] = {"InPredicate",
                          MEMBERS(ONE(EXPRESSION, Node, binary.left, "left"),
                                  ONE(QUERY, Node, binary.right, "subquery")),
                          .negatable = true},
    [NODE_IN_LIST] = {"InPredicate",
                      MEMBERS(ONE(EXPRESSION, Node, in_list.operand, "left"),
                              SOME(EXPRESSION, Node, in_list.values, "values")),
                      .negatable = true},
    [NODE_QUANTIFIED] = {"QuantifiedPredicate",
                         MEMBERS(CHOICE(COMPARISONS, Node, quantified.comparison, "comparison"),
                                 OPTIONAL(TRUTH, Node, quantified.all, "all"),
                                 ONE(EXPRESSION, Node, quantified.operand, "left"),
                                 ONE(QUERY, Node, quantified.query, "subquery"))},
    [NODE_BETWEEN] = {"Between",
                      MEMBERS(ONE(EXPRESSION, Node, between.operand, "predicand"),
                              ONE(EXPRESSION, Node, between.low, "begin"),
                              ONE(EXPRESSION, Node, between.high, "end")),
                      .negatable = true},
    [NODE_LIKE] = {"LikePredicate",
                   MEMBERS(ONE(EXPRESSION, Node, like.operand, "left"),
                           ONE(EXPRESSION, Node, like.pattern, "right"),
                           MAYBE(EXPRESSION, Node, like.escape, "escape")),
                   .negatable = true},
    [NODE_CASE] = {"CaseWhen", MEMBERS(MAYBE(EXPRESSION, Node, case_when.operand, "operand"),
                                       SOME(WHEN, Node, case_when.branches, "whens"),
                                       MAYBE(EXPRESSION, Node, case_when.otherwise, "elseResult"))},
    [NODE_CAST] = {"Cast", MEMBERS(ONE(EXPRESSION, Node, cast.operand, "operand"),
                                   REQUIRED(CAST_TYPE, Node, cast.type, "target"))},
    [NODE_COLLATE] = {"Collate",
                      MEMBERS(REQUIRED(LOWER_NAME, Node, named.name, "collation"),
                              ONE(EXPRESSION, Node, named.operand, "child")),
                      .finish = finish_collate},
    [NODE_FIELD] = {"Field", MEMBERS(REQUIRED(NAME, Node, named.name, "name"),
                                     ONE(EXPRESSION, Node, named.operand, "child"))},
    [NODE_ROW] = {"Row", MEMBERS(MANY(CELL, Node, list, "values"))},
    [NODE_INTERVAL] = {"Interval", MEMBERS(CHOICE(UNITS, Node, temporal.unit, "unit"),
                                           ONE(EXPRESSION, Node, temporal.left, "child"))},
    [NODE_EXTRACT] = {"Extract", MEMBERS(CHOICE(UNITS, Node, temporal.unit, "unit"),
                                         ONE(EXPRESSION, Node, temporal.left, "child"))},
    [NODE_TIMESTAMP_DIFF] = {"TimestampDiff",
                             MEMBERS(CHOICE(UNITS, Node, temporal.unit, "unit"),
                                     ONE(EXPRESSION, Node, temporal.left, "left"),
                                     ONE(EXPRESSION, Node, temporal.right, "right")),
                             .finish = finish_timestamp_diff},
    [NODE_FUNCTION] = {"Function",
                       MEMBERS(REQUIRED(LOWER_NAME, Node, function.name, "signature"),
                               OPTIONAL(FLAG, Node, function.distinct, "distinct"),
                               MANY(SELECTED, Node, function.arguments, "params"),
                               MANY(SORT_KEY, Node, function.order, "sortSpecs"),
                               MAYBE(CONSTANT, Node, function.separator, "separator"),
                               MAYBE(WINDOW, Node, function.window, "window")),
                       .finish = finish_function},
    [NODE_WHEN] = {"When",
                   MEMBERS(ONE(EXPRESSION, Node, binary.left, "condition"),
                           ONE(EXPRESSION, Node, binary.right, "result")),
                   .untagged = true},
    [NODE_TARGET] = {"Target",
                     MEMBERS(ONE(SELECTED, Node, target.expression, "expr"),
                             OPTIONAL(NAME, Node, target.alias, "alias"),
                             OPTIONAL(NAMES, Node, target.aliases, "aliases"),
                             OPTIONAL(TEXT, Node, target.label, "label")),
                     .finish = finish_target},
    [NODE_SORT_KEY] = {"SortSpec",
                       MEMBERS(ONE(EXPRESSION, Node, sort_key.key, "key"),
                               OPTIONAL(OPPOSITE, Node, sort_key.descending, "asc"),
                               OPTIONAL(NULL_ORDER, Node, sort_key.nulls, "nullFirst")),
                       .untagged = true},
    [NODE_WINDOW] = {"Window", MEMBERS(OPTIONAL(NAME, Node, window.name, "name"),
                                       OPTIONAL(NAME, Node, window.base, "base"),
                                       MANY(EXPRESSION, Node, window.partition, "partitionKeys"),
                                       MANY(SORT_KEY, Node, window.order, "sortSpecs"),
                                       MAYBE(FRAME, Node, window.frame, "frame"))},
    [NODE_FRAME] = {"Frame",
                    MEMBERS(OPTIONAL(FLAG, Node, frame.is_range, "range"),
                            CHOICE(EDGES, Node, frame.start, "start"),
                            MAYBE(OFFSET, Node, frame.start_offset, "startOffset"),
                            CHOICE(EDGES, Node, frame.end, "end"),
                            MAYBE(OFFSET, Node, frame.end_offset, "endOffset")),
                    .finish = finish_frame},
    [NODE_SAMPLE] = {"Sample",
                     MEMBERS(CHOICE(SAMPLES, Node, sample.kind, "kind"),
                             ONE(LITERAL, Node, sample.amount, "amount"),
                             MAYBE(LITERAL, Node, sample.buckets, "buckets"),
                             MANY(EXPRESSION, Node, sample.keys, "keys")),
                     .finish = finish_sample},
    [NODE_COMMON_TABLE] = {"CommonTable", MEMBERS(NAMED_QUERY)},
    [NODE_WITH] = {"With", MEMBERS(OPTIONAL(FLAG, Node, with.recursive, "recursive"),
                                   SOME(COMMON_TABLE, Node, with.tables, "tables"),
                                   ONE(WITH_BODY, Node, with.child, "child"))},
    [NODE_PROJECTION] = {"Projection",
                         MEMBERS(COMPANION("all"),
                                 OPTIONAL(TRUTH, Node, projection.distinct, "distinct"),
                                 OPTIONAL(FLAG, Node, projection.locking, "locking"),
                                 SOME(TARGET, Node, projection.targets, "targets"),
                                 MANY(WINDOW, Node, projection.windows, "windows"),
                                 MAYBE(CLAUSE, Node, projection.child, "child")),
                         .finish = finish_projection},
    [NODE_LIMIT] = {"Limit", MEMBERS(ONE(CONSTANT, Node, limit.count, "fetchFirstNum"),
                                     MAYBE(CONSTANT, Node, limit.offset, "offset"),
                                     MAYBE(CLAUSE, Node, limit.child, "child"))},
    [NODE_SORT] = {"Sort",
                   MEMBERS(MANY(SORT_KEY, Node, sort.keys, "sortSpecs"),
                           OPTIONAL(FLAG, Node, sort.per_reducer, "perReducer"),
                           MANY(EXPRESSION, Node, sort.distribution, "distributeBy"),
                           MAYBE(CLAUSE, Node, sort.child, "child")),
                   .finish = finish_sort},
    [NODE_HAVING] = CONDITION("Having"),
    [NODE_AGGREGATION] = {"Aggregation",
                          MEMBERS(COMPANION("targets"),
                                  MANY(EXPRESSION, Node, aggregation.groups, "groups"),
                                  OPTIONAL(FLAG, Node, aggregation.rollup, "rollup"),
                                  OPTIONAL(FLAG, Node, aggregation.cube, "cube"),
                                  MANY(ROW, Node, aggregation.sets, "groupingSets"),
                                  MAYBE(CLAUSE, Node, aggregation.child, "child")),
                          .finish = finish_aggregation},
    [NODE_FILTER] = CONDITION("Filter"),
    [NODE_UNION] = SET_OPERATION("Union"),
    [NODE_EXCEPT] = SET_OPERATION("Except"),
    [NODE_INTERSECT] = SET_OPERATION("Intersect"),
    [NODE_VALUES] = {"Values", MEMBERS(SOME(ROW, Node, list, "rows"))},
    [NODE_RELATION_LIST] = {"RelationList", MEMBERS(SOME(TABLE, Node, list, "relations"))},
    [NODE_RELATION] = {"Relation",
                       MEMBERS(TABLE_NAME(Node, relation.name),
                               OPTIONAL(NAME, Node, relation.alias, "alias"),
                               MAYBE(CONSTANT, Node, relation.version, "version"),
                               MAYBE(EXPRESSION, Node, relation.timestamp, "timestamp"),
                               MAYBE(SAMPLE, Node, relation.sample, "sample")),
                       .finish = finish_relation},
    [NODE_DERIVED] = {"TableSubQuery",
                      MEMBERS(OPTIONAL(FLAG, Node, derived.lateral, "lateral"), NAMED_QUERY)},
    [NODE_LATERAL_VIEW] = {"LateralView",
                           MEMBERS(OPTIONAL(FLAG, Node, lateral_view.outer, "outer"),
                                   ONE(CALL, Node, lateral_view.function, "function"),
                                   OPTIONAL(NAME, Node, lateral_view.alias, "alias"),
                                   OPTIONAL(NAMES, Node, lateral_view.columns, "columns"),
                                   ONE(TABLE, Node, lateral_view.child, "child"))},
    [NODE_UNNEST] = {"Unnest", MEMBERS(ONE(EXPRESSION, Node, unnest.operand, "expr"),
                                       OPTIONAL(FLAG, Node, unnest.ordinality, "ordinality"),
                                       OPTIONAL(NAME, Node, unnest.alias, "alias"),
                                       OPTIONAL(NAMES, Node, unnest.columns, "columns"))},
    [NODE_JOIN] = {"Join",
                   MEMBERS(CHOICE(JOINS, Node, join.type, "joinType"),
                           OPTIONAL(TRUTH, Node, join.natural, "natural"),
                           ONE(TABLE, Node, join.left, "left"),
                           ONE(TABLE, Node, join.right, "right"),
                           MAYBE(EXPRESSION, Node, join.condition, "joinQual"),
                           OPTIONAL(COLUMNS, Node, join.columns, "joinColumns")),
                   .finish = finish_join},

    [NODE_INSERT] = {"Insert",
                     MEMBERS(OPTIONAL(TRUTH, InsertStatement, overwrite, "overwrite"),
                             OPTIONAL(FLAG, InsertStatement, ignore, "ignore"),
                             OPTIONAL(FLAG, InsertStatement, replace, "replace"),
                             TABLE_NAME(InsertStatement, table),
                             RECORDS(PARTITION_KEY, InsertStatement, partition, "partition"),
                             OPTIONAL(FLAG, InsertStatement, if_not_exists, "ifNotExists"),
                             OPTIONAL(NAMES, InsertStatement, columns, "targetColumns"),
                             ONE(QUERY, InsertStatement, source, "subquery"),
                             RECORDS(ASSIGNMENT, InsertStatement, on_duplicate, "onDuplicate")),
                     .size = sizeof(InsertStatement), .finish = finish_insert},
    [NODE_UPDATE] = {"Update",
                     MEMBERS(RECORDS(ASSIGNMENT, ChangeStatement, assignments, "assignments"),
                             CHANGED_ROWS),
                     .size = sizeof(ChangeStatement), .finish = finish_update},
    [NODE_DELETE] = {"Delete",
                     MEMBERS(RECORDS(TABLE, ChangeStatement, targets, "tables"), CHANGED_ROWS),
                     .size = sizeof(ChangeStatement), .finish = finish_delete},
    [NODE_MERGE] = {"Merge",
                    MEMBERS(ONE(TABLE, MergeStatement, target, "target"),
                            ONE(TABLE, MergeStatement, source, "source"),
                            ONE(EXPRESSION, MergeStatement, condition, "qual"),
                            RECORDS(MERGE_CLAUSE, MergeStatement, clauses, "clauses")),
                    .size = sizeof(MergeStatement), .finish = finish_merge},
    [NODE_MULTI_INSERT] = {"MultiInsert", MEMBERS(SOME(INSERT, Node, list, "inserts"))},
    [NODE_INSERT_DIRECTORY] = {"InsertDirectory",
                               MEMBERS(OPTIONAL(FLAG, DirectoryStatement, local, "local"),
                                       RECORD(STORAGE, DirectoryStatement, lake, "storage"),
                                       ONE(QUERY, DirectoryStatement, query, "subquery")),
                               .size = sizeof(DirectoryStatement), .finish = finish_directory},
    [NODE_SELECT_OUTFILE] = {"Outfile",
                             MEMBERS(REQUIRED(TEXT, OutfileStatement, path, "path"),
                                     {MEMBER(RECORD, OutfileStatement, layout, "layout"),
                                      .shape = &LAYOUT, .required = true},
                                     ONE(QUERY, OutfileStatement, query, "subquery")),
                             .size = sizeof(OutfileStatement)},
    [NODE_LOAD_DATA] = {"LoadData",
                        MEMBERS(LOADED_FILE, OPTIONAL(FLAG, LoadStatement, replace, "replace"),
                                OPTIONAL(FLAG, LoadStatement, ignore, "ignore"),
                                {MEMBER(RECORD, LoadStatement, layout, "layout"), .shape = &LAYOUT,
                                 .required = true},
                                OPTIONAL(COUNT, LoadStatement, skipped_lines, "skippedLines"),
                                MANY(LOADED, LoadStatement, fields, "fields"),
                                RECORDS(ASSIGNMENT, LoadStatement, assignments, "assignments")),
                        .size = sizeof(LoadStatement), .finish = finish_load_data},
    [NODE_LOAD_PATH] = {"LoadPath",
                        MEMBERS(LOADED_FILE, OPTIONAL(FLAG, LoadStatement, overwrite, "overwrite")),
                        .size = sizeof(LoadStatement), .finish = finish_load_path},
    [NODE_CREATE_TABLE] =
        {"CreateTable",
         MEMBERS(OPTIONAL(FLAG, CreateTableStatement, temporary, "temporary"),
                 OPTIONAL(FLAG, CreateTableStatement, if_not_exists, "ifNotExists"),
                 TABLE_NAME(CreateTableStatement, name),
                 RECORDS(COLUMN_DEFINITION, CreateTableStatement, columns, "tableElements"),
                 RECORDS(KEY, CreateTableStatement, keys, "keys"),
                 OPTIONAL(TEXT, CreateTableStatement, options.comment, "comment"),
                 OPTIONAL(NAME, CreateTableStatement, options.engine, "engine"),
                 OPTIONAL(LOWER_NAME, CreateTableStatement, options.collation, "collation"),
                 OPTIONAL(COUNT, CreateTableStatement, options.auto_increment, "autoIncrement"),
                 RECORD(STORAGE, CreateTableStatement, lake, "storage"),
                 RECORD(TABLE, CreateTableStatement, like, "like"),
                 MAYBE(QUERY, CreateTableStatement, query, "subquery")),
         .size = sizeof(CreateTableStatement), .finish = finish_create_table},
};

const size_t node_shape_count = COUNT_OF(node_shapes);
