/* Statements that name files: LOAD DATA, INTO OUTFILE, OVERWRITE DIRECTORY and BACKUP. */
#include "sql/parser.h"

static Slice read_separator(Parser *parser) {
    Token start = *peek(parser);
    const Node *literal = try_literal(parser);
    ValueKind kind =
        literal && literal->kind == NODE_LITERAL ? literal->literal.value.kind : VALUE_NULL;
    if (kind != VALUE_TEXT && kind != VALUE_BYTES) {
        parser_expected_at(parser, &start, "a separator in quotes");
        return slice_of("");
    }
    return literal->literal.value.bytes;
}

static Slice read_one_byte(Parser *parser, const char *clause) {
    Slice separator = read_separator(parser);
    if (separator.length > 1) {
        parser_fail(parser, ERROR_BAD_ARGUMENT, "%s takes one ASCII character, or none", clause);
    }
    return separator;
}

static bool try_field_clause(Parser *parser, TextLayout *layout) {
    const char *enclosed = TAKE_ANY(parser, "OPTIONALLY ENCLOSED BY", "ENCLOSED BY");
    if (enclosed) {
        layout->optionally_enclosed = enclosed[0] == 'O';
        layout->enclosure = read_one_byte(parser, "ENCLOSED BY");
    } else if (take(parser, "TERMINATED BY")) {
        layout->field_terminator = read_separator(parser);
    } else if (take(parser, "ESCAPED BY")) {
        layout->escape = read_one_byte(parser, "ESCAPED BY");
        layout->escape_stated = true;
    } else {
        return false;
    }
    return true;
}

static bool try_line_clause(Parser *parser, TextLayout *layout) {
    const char *clause = TAKE_ANY(parser, "STARTING BY", "TERMINATED BY");
    if (clause) {
        *(clause[0] == 'S' ? &layout->line_start : &layout->line_terminator) =
            read_separator(parser);
    }
    return clause != NULL;
}

static void read_clauses(Parser *parser, TextLayout *layout,
                         bool (*try_clause)(Parser *, TextLayout *)) {
    if (!try_clause(parser, layout)) {
        parser_expected(parser, "TERMINATED BY or a clause like it");
    }
    while (try_clause(parser, layout)) {
    }
}

static TextLayout read_layout(Parser *parser) {
    TextLayout layout = {.field_terminator = slice_of("\t"),
                         .enclosure = slice_of(""),
                         .escape = slice_of(parser->lexer.options.no_backslash_escapes ? "" : "\\"),
                         .line_start = slice_of(""),
                         .line_terminator = slice_of("\n")};
    if (TAKE_ANY(parser, "CHARACTER SET", "CHARSET")) {
        layout.character_set = read_lower_word(parser, "a character set");
    }
    if (TAKE_ANY(parser, "FIELDS", "COLUMNS")) {
        read_clauses(parser, &layout, try_field_clause);
    }
    if (take(parser, "LINES")) {
        read_clauses(parser, &layout, try_line_clause);
    }
    return layout;
}

static const Node *read_field(Parser *parser) {
    Token start = *peek(parser);
    if (next_is(parser, "@")) {
        return NEW_NODE(parser, start, NODE_VARIABLE, .variable = read_variable(parser));
    }
    TextList parts = {0};
    vector_push(parser->arena, &parts, read_name(parser, "a column or a @variable"));
    return NEW_NODE(parser, start, NODE_COLUMN, .column = {parts});
}

/* What follows the table in LOAD DATA INFILE. */
static void read_load_details(Parser *parser, LoadStatement *load) {
    load->layout = read_layout(parser);
    if (take(parser, "IGNORE")) {
        load->skipped_lines = read_count(parser, "a number of lines");
        if (!take(parser, "ROWS")) {
            expect(parser, "LINES");
        }
    }
    if (!take(parser, "( )") && take(parser, "(")) {
        do {
            vector_push(parser->arena, &load->fields, read_field(parser));
        } while (take(parser, ","));
        expect(parser, ")");
    }
    if (take(parser, "SET")) {
        load->assignments = read_assignments(parser);
    }
}

void read_load(Parser *parser, Node *node) {
    LoadStatement *load = arena_new(parser->arena, LoadStatement);
    node->load = load;
    TAKE_ANY(parser, "LOW_PRIORITY", "CONCURRENT");
    load->local = take(parser, "LOCAL");
    bool moves_files = take(parser, "INPATH");
    if (!moves_files) {
        expect(parser, "INFILE");
    }
    node->kind = moves_files ? NODE_LOAD_PATH : NODE_LOAD_DATA;
    load->path = read_text(parser, "a path in quotes");
    load->overwrite = moves_files && take(parser, "OVERWRITE");
    load->replace = !moves_files && take(parser, "REPLACE");
    load->ignore = !moves_files && !load->replace && take(parser, "IGNORE");
    expect(parser, "INTO TABLE");
    load->table = read_table_name(parser);
    if (take(parser, "PARTITION")) {
        load->partition = read_partition_keys(parser, moves_files);
    }
    if (moves_files) {
        REFUSE_ANY(parser, "INPUTFORMAT");
    } else {
        read_load_details(parser, load);
    }
}

void read_into(Parser *parser) {
    if (!next_is(parser, "INTO")) {
        return;
    }
    REFUSE_ANY(parser, "INTO DUMPFILE");
    if (!take(parser, "INTO OUTFILE")) {
        parser_refuse(parser, "SELECT ... INTO variables; use SET @name = (SELECT ...)");
    }
    if (parser->nesting != parser->statement_nesting || parser->outfile) {
        parser_fail(parser, ERROR_WRONG_USAGE,
                    "Misplaced INTO OUTFILE: it may stand once, in a statement's outermost SELECT");
    }
    parser->outfile = arena_new(parser->arena, OutfileStatement);
    parser->outfile->path = read_text(parser, "a path in quotes");
    parser->outfile->layout = read_layout(parser);
}

DirectoryStatement *try_directory(Parser *parser) {
    bool local = take(parser, "OVERWRITE LOCAL DIRECTORY");
    if (!local &&
        !(peek_at(parser, 2)->kind == TOKEN_STRING && take(parser, "OVERWRITE DIRECTORY"))) {
        return NULL;
    }
    DirectoryStatement *directory = arena_new(parser->arena, DirectoryStatement);
    directory->local = local;
    directory->lake.location = read_text(parser, "a path in quotes");
    unsigned seen = 0;
    while ((next_is(parser, "ROW FORMAT") || next_is(parser, "STORED AS")) &&
           try_lake_clause(parser, &directory->lake, &seen)) {
    }
    return directory;
}

void read_backup(Parser *parser, Node *node) {
    BackupStatement backup = {.folder = read_text(parser, "a folder in quotes")};
    node->backup = arena_copy(parser->arena, &backup, sizeof backup);
}
