/* What the parts of the recursive-descent parser share.
 *
 * The first failure sticks: from then on the text seems to have ended, so every loop stops and
 * every rule returns some harmless node or name, never NULL. Only the entry points test `failed`.
 * A "phrase" is keywords and symbols with one space between them, such as "IF NOT EXISTS". */
#pragma once

#include "sql/lexer.h"

enum {
    PARSER_LOOKAHEAD = 8,
    MAX_DEFINED_COLUMNS = 10000,
    MAX_GROUPING_COLUMNS = 64,
    MAX_LABEL_LENGTH = 256,
    /* Above MySQL's 64, since aliases and lake tables' names may be longer. */
    MAX_NAME_CHARACTERS = 256,
    MAX_PARAMETERS = 65535,
};

typedef struct Parser {
    Arena *arena;
    Error *error;
    bool failed;
    size_t defined_columns;

    Lexer lexer;
    Token ahead[PARSER_LOOKAHEAD]; /* a ring */
    size_t tokens_taken;
    size_t tokens_scanned;
    const char *taken_end; /* the end of the last token taken */

    size_t nesting;
    size_t node_count;
    size_t parameter_count;
    size_t unnamed_count; /* of subqueries without an alias */
    bool holds_secrets;   /* so messages must not quote the text */
    bool in_external_table;
    bool in_on_duplicate;     /* where VALUES(...) is a function */
    const char *row_alias;    /* of INSERT ... VALUES ... AS alias */
    size_t statement_nesting; /* of the outermost query, which alone may have INTO or INSERT */
    OutfileStatement *outfile;
} Parser;

Parser parser_start(Arena *arena, Script script, ParseOptions options, Error *error);
/* Whether all of the text has been read without a failure. */
MUST_USE bool parser_finish(Parser *parser);
bool is_hive(const Parser *parser);
/* Takes the tokens of one statement, and gives its text with ${name} replaced (substitute.c). */
MUST_USE bool parser_substitute(Parser *parser, Slice *text);

/* Tokens (parser.c). A peeked token stays valid only until the next one is taken. */

const Token *peek_at(Parser *parser, size_t distance);
const Token *peek(Parser *parser);
Token take_token(Parser *parser);
/* Splits a symbol, as the `>>` that closes two types. */
void take_first_byte(Parser *parser);
bool next_is(Parser *parser, const char *phrase);
bool take(Parser *parser, const char *phrase);
void expect(Parser *parser, const char *phrase);
/* Takes the first that matches of some phrases, and returns it; else NULL. */
const char *take_one_of(Parser *parser, const char *const *phrases, size_t count);
#define TAKE_ANY(parser, ...)                                                                      \
    take_one_of((parser), (const char *const[]){__VA_ARGS__},                                      \
                COUNT_OF(((const char *const[]){__VA_ARGS__})))

/* Failures (parser.c) */

void parser_fail(Parser *parser, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);
void parser_expected(Parser *parser, const char *what);
void parser_expected_at(Parser *parser, const Token *token, const char *what);
/* "<what> is not supported"; a NULL `what` does nothing. */
void parser_refuse(Parser *parser, const char *what);
#define REFUSE_ANY(parser, ...) parser_refuse((parser), TAKE_ANY((parser), __VA_ARGS__))
/* Every recursive rule brackets itself with these. */
void parser_enter(Parser *parser);
void parser_leave(Parser *parser);

/* Puts a node in the arena, as spanning from `start` to the last token taken. */
const Node *parser_node(Parser *parser, const Token *start, const Node *node);
#define NEW_NODE(parser, start, node_kind, ...)                                                    \
    parser_node((parser), &(start), &(Node){.kind = (node_kind), __VA_ARGS__})
/* What a rule returns when it has failed. */
const Node *parser_no_node(void);

/* Names (name.c) */

bool next_is_name(Parser *parser);
/* `what` is for the message, as in "a table name". */
const char *read_name(Parser *parser, const char *what);
/* Also takes a reserved word or a string. */
const char *read_word(Parser *parser, const char *what);
const char *read_lower_word(Parser *parser, const char *what);
/* Words joined by dots, in lower case. */
const char *read_dotted_word(Parser *parser, const char *what);
/* In parentheses. */
TextList read_column_names(Parser *parser);
TableName read_table_name(Parser *parser);
TableName read_database_name(Parser *parser);
/* Changes the case of ASCII letters, in a copy. */
const char *parser_recase(Parser *parser, const char *text, int (*convert)(int));

/* Literals (literal.c, source.c) */

/* The contents of a string or a quoted name. */
Slice parser_unquote(Parser *parser, const Token *token);
/* Checks that it is UTF-8 without NUL. */
const char *parser_checked_text(Parser *parser, Slice text, const char *what);
/* Any bytes. */
Slice read_string_bytes(Parser *parser, const char *what);
const char *read_text(Parser *parser, const char *what);
/* With Hive's octal and Unicode escapes. */
const char *read_hive_text(Parser *parser, const char *what);
uint64_t read_count(Parser *parser, const char *what);
/* A literal or a parameter. NULL, with nothing taken, if neither is next. */
const Node *try_literal(Parser *parser);
/* The literal, as a Cast if its token is such as 1Y, 1S or 1L. */
const Node *parser_suffixed(Parser *parser, const Token *number, const Node *literal);
/* A literal, whose sign becomes part of it, or a parameter. */
const Node *read_constant(Parser *parser);
const Node *parser_text_literal(Parser *parser, const Token *start, const char *text);
/* The source from `start` on, to store: UTF-8, without comments. If `portable`, it reads the same
 * under default options. */
const char *parser_source(Parser *parser, const Token *start, bool portable);

/* Expressions (expression.c, primary.c, call.c, window.c) */

const Node *read_expression(Parser *parser);
/* Stops before comparisons and predicates. */
const Node *read_arithmetic(Parser *parser);
const Node *read_arithmetic_after(Parser *parser, const Token *start, const Node *first);
/* Stops before any binary operator. */
const Node *read_operand(Parser *parser);
const Node *read_primary(Parser *parser);
Nodes read_expressions(Parser *parser);
const Node *read_value_or_default(Parser *parser);
/* The inside of parentheses: sets either `*query` or the list that it returns. */
Nodes read_query_or_expressions(Parser *parser, const Node **query);
const Node *read_column(Parser *parser);
/* `*`, or names and `.*`, as far as the parser can see ahead. NULL if neither is next. */
const Node *try_star(Parser *parser);
/* From its @ or @@ on. */
VariableReference read_variable(Parser *parser);
TimeUnit read_time_unit(Parser *parser);
/* NULL, with nothing taken, if no call is next. */
const Node *try_call(Parser *parser);
/* At the parenthesis after db.f. */
const Node *read_qualified_call(Parser *parser, const Token *start, const TextList *parts);
/* `second` may be NULL. */
const Node *parser_call(Parser *parser, const Token *start, const char *name, const Node *first,
                        const Node *second);
const Node *parser_cast(Parser *parser, const Token *start, const Node *operand, Type type);
bool frame_is_ordered(const Frame *frame);
/* After OVER, or a WINDOW clause's `name AS`. */
const Node *read_window(Parser *parser, const char *name);

/* Types (type.c) */

/* Sets `type` and the flags about it. */
void read_column_type(Parser *parser, ColumnDefinition *column);
Type read_cast_type(Parser *parser);
/* Refuses all but UTF-8 and binary; true for binary. */
bool read_character_set(Parser *parser);
bool is_known_collation(const char *name);
/* In lower case. */
const char *read_collation(Parser *parser);
/* After a column's COLLATE. */
void read_column_collation(Parser *parser, ColumnDefinition *column);

/* Queries (query.c, from.c) */

/* Whether a query begins that many tokens ahead, parentheses aside. */
bool query_starts_at(Parser *parser, size_t distance);
/* Where parentheses could also open a list of columns. */
bool next_is_query(Parser *parser);
bool query_continues(Parser *parser);
const Node *read_query(Parser *parser);
/* A query without its WITH clause. */
const Node *read_query_body(Parser *parser);
/* The rest of a query whose first operand, in parentheses, has been read. */
const Node *read_query_after(Parser *parser, const Token *start, const Node *first);
const Node *read_parenthesised_query(Parser *parser);
/* The WITH clause, and what `read_child` reads after it. */
const Node *read_with(Parser *parser, const Node *(*read_child)(Parser *));
/* The rows after VALUES. */
const Node *read_rows(Parser *parser);
/* Empty without ORDER BY. */
Nodes read_order_by(Parser *parser);
/* After ORDER BY or SORT BY. */
Nodes read_sort_keys(Parser *parser);
const Node *read_limit_value(Parser *parser);
/* NULL if no alias is next. */
const char *read_alias(Parser *parser);
const Node *read_relation_list(Parser *parser);
/* A table, a subquery or something in parentheses. */
const Node *read_table_factor(Parser *parser);
/* Sets `outfile`, if INTO is next. */
void read_into(Parser *parser);
/* SELECT and all its clauses, over a FROM that came first. */
const Node *read_select_over(Parser *parser, const Node *from);

/* HiveQL's clauses (hive_query.c) */

/* Whether parentheses hold all of a clause's keys, as in SORT BY (a, b DESC). */
bool next_is_key_list(const Parser *parser);
/* Expressions, which HiveQL may put in parentheses. */
Nodes read_keys(Parser *parser);
/* SORT BY, DISTRIBUTE BY or CLUSTER BY. */
bool next_is_arrangement(Parser *parser);
Sort read_arrangement(Parser *parser);
/* Adds those that it lacks. */
void add_groups(Parser *parser, Nodes *groups, const Nodes *members);
/* After GROUPING SETS. */
void read_grouping_sets(Parser *parser, Aggregation *aggregation);
/* NULL, with nothing taken, if no TABLESAMPLE is next. */
const Node *try_sample(Parser *parser);
/* What is wrong with its numbers; or NULL. */
const char *sample_fault(const Sample *sample);
/* Puts over `child` those that are next. */
const Node *read_lateral_views(Parser *parser, const Token *start, const Node *child);
/* The same after the select list of a FROM-first query, over its RelationList. */
const Node *read_late_views(Parser *parser, const Node *from);
bool try_hive_unit(Parser *parser, TimeUnit *unit);

/* Parts of statements (table.c, lake.c, change.c, file.c, object.c) */

/* Adds to `keys` those that the column declares. */
ColumnDefinition read_column_definition(Parser *parser, KeyDefinitions *keys);
void read_default(Parser *parser, ColumnDefinition *column);
/* Each of these returns false, with nothing taken, if what it reads is not next. */
bool try_key_definition(Parser *parser, KeyDefinition *key);
bool try_table_option(Parser *parser, TableOptions *options);
bool try_character_option(Parser *parser, const char **collation);
bool try_lake_action(Parser *parser, AlterAction *action);
/* `seen` starts at 0, and keeps any clause from being taken twice. */
bool try_lake_clause(Parser *parser, LakeOptions *lake, unsigned *seen);
/* From the parenthesised columns on. */
void read_key_columns(Parser *parser, KeyDefinition *key);
void skip_index_type(Parser *parser);
/* Refuses a key that is already there. */
void parser_set_property(Parser *parser, Properties *properties, const char *key,
                         const char *value);
/* A string, a number, TRUE or FALSE, as text. */
const char *read_property_value(Parser *parser, const char *(*read_string)(Parser *, const char *));
/* ('key' = 'value', ...) */
Properties read_hive_properties(Parser *parser);
/* [=] (KEY = 'value' ...), as catalogs and locations take them. */
Properties read_keyed_values(Parser *parser);
Assignments read_assignments(Parser *parser);
/* One INSERT or more, after a FROM that came first. */
const Node *read_inserts_over(Parser *parser, const Token *start, const Node *from);
/* A With node; or, over an INSERT, that statement with the common tables moved into its query. */
const Node *parser_with(Parser *parser, const Token *start, With with);
/* After INSERT: all but the query. NULL, with nothing taken, if no directory is next. */
DirectoryStatement *try_directory(Parser *parser);
/* After PARTITION. */
PartitionKeys read_partition_keys(Parser *parser, bool needs_values);

/* Statements. Each rule starts after the keywords that statement.c chose it by, and completes
 * a node whose kind is set. */

const Node *read_statement(Parser *parser);
void read_insert(Parser *parser, Node *node);
void read_replace(Parser *parser, Node *node);
void read_update(Parser *parser, Node *node);
void read_delete(Parser *parser, Node *node);
void read_create_table(Parser *parser, Node *node);
void read_create_temporary_table(Parser *parser, Node *node);
void read_create_external_table(Parser *parser, Node *node);
void read_alter_table(Parser *parser, Node *node);
void read_create_index(Parser *parser, Node *node);
void read_create_unique_index(Parser *parser, Node *node);
void read_drop_index(Parser *parser, Node *node);
void read_create_database(Parser *parser, Node *node);
void read_drop_database(Parser *parser, Node *node);
void read_use(Parser *parser, Node *node);
void read_create_view(Parser *parser, Node *node);
void read_alter_view(Parser *parser, Node *node);
void read_drop_tables(Parser *parser, Node *node);
void read_drop_temporary_tables(Parser *parser, Node *node);
void read_rename_tables(Parser *parser, Node *node);
void read_one_table(Parser *parser, Node *node);
void read_catalog_statement(Parser *parser, Node *node);
void read_repair_table(Parser *parser, Node *node);
void read_repair_sync(Parser *parser, Node *node);
void read_begin(Parser *parser, Node *node);
void read_transaction_end(Parser *parser, Node *node);
void read_savepoint(Parser *parser, Node *node);
void read_set(Parser *parser, Node *node);
void read_kill(Parser *parser, Node *node);
void read_show(Parser *parser, Node *node);
void read_describe(Parser *parser, Node *node);
void read_users(Parser *parser, Node *node);
void read_set_password(Parser *parser, Node *node);
void read_privileges(Parser *parser, Node *node);
void read_show_grants(Parser *parser, Node *node);
void read_roles(Parser *parser, Node *node);
void read_set_role(Parser *parser, Node *node);
void read_location_statement(Parser *parser, Node *node);
void read_replace_location(Parser *parser, Node *node);
void read_merge(Parser *parser, Node *node);
void read_load(Parser *parser, Node *node);
void read_backup(Parser *parser, Node *node);
void read_maintenance(Parser *parser, Node *node);
void read_publish(Parser *parser, Node *node);
void read_locks(Parser *parser, Node *node);
void read_create_function(Parser *parser, Node *node);
void read_replace_function(Parser *parser, Node *node);
void read_drop_function(Parser *parser, Node *node);
/* user[@host], or CURRENT_USER. */
UserSpecification read_account(Parser *parser);
