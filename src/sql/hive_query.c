/* The clauses that only HiveQL's queries have. */
#include "sql/parser.h"

#include <ctype.h>

bool next_is_key_list(const Parser *parser) {
    Parser ahead = *parser;
    if (!is_hive(parser) || !take(&ahead, "(") || query_starts_at(&ahead, 0)) {
        return false;
    }
    bool is_list = false;
    for (size_t depth = 1; depth > 0 && peek(&ahead)->kind != TOKEN_END;) {
        Token token = take_token(&ahead);
        depth += token_is(&token, "(");
        depth -= token_is(&token, ")");
        is_list |= depth == 1 && (token_is(&token, ",") || token_is(&token, "ASC") ||
                                  token_is(&token, "DESC") || token_is(&token, "NULLS"));
    }
    return is_list && !TAKE_ANY(&ahead, "IN", "NOT IN", "=");
}

Nodes read_keys(Parser *parser) {
    bool is_enclosed = next_is_key_list(parser) && take(parser, "(");
    Nodes keys = read_expressions(parser);
    if (is_enclosed) {
        expect(parser, ")");
    }
    return keys;
}

bool next_is_arrangement(Parser *parser) {
    return is_hive(parser) && (next_is(parser, "SORT BY") || next_is(parser, "DISTRIBUTE BY") ||
                               next_is(parser, "CLUSTER BY"));
}

Sort read_arrangement(Parser *parser) {
    Token start = *peek(parser);
    Sort sort = {.per_reducer = true};
    bool clusters = take(parser, "CLUSTER BY");
    if (clusters || take(parser, "DISTRIBUTE BY")) {
        sort.distribution = read_keys(parser);
    }
    for (size_t i = 0; clusters && i < sort.distribution.count; i++) {
        SortKey key = {.key = sort.distribution.items[i]};
        vector_push(parser->arena, &sort.keys,
                    NEW_NODE(parser, start, NODE_SORT_KEY, .sort_key = key));
    }
    if (!clusters && take(parser, "SORT BY")) {
        sort.keys = read_sort_keys(parser);
    }
    return sort;
}

static const Node *read_grouping_set(Parser *parser) {
    Token start = *peek(parser);
    Nodes members = {0};
    if (next_is_key_list(parser)) {
        members = read_keys(parser);
    } else if (!take(parser, "( )")) {
        vector_push(parser->arena, &members, read_expression(parser));
    }
    return NEW_NODE(parser, start, NODE_ROW, .list = members);
}

void add_groups(Parser *parser, Nodes *groups, const Nodes *members) {
    for (size_t i = 0; i < members->count && !parser->failed; i++) {
        size_t known = 0;
        while (known < groups->count &&
               !node_equals(groups->items[known], members->items[i], NULL, NULL)) {
            known++;
        }
        if (known == MAX_GROUPING_COLUMNS) {
            parser_refuse(parser, "GROUPING SETS of more than 64 expressions");
        } else if (known == groups->count) {
            vector_push(parser->arena, groups, members->items[i]);
        }
    }
}

void read_grouping_sets(Parser *parser, Aggregation *aggregation) {
    expect(parser, "(");
    do {
        const Node *set = read_grouping_set(parser);
        if (set->kind == NODE_ROW) {
            add_groups(parser, &aggregation->groups, &set->list);
        }
        vector_push(parser->arena, &aggregation->sets, set);
    } while (take(parser, ","));
    expect(parser, ")");
}

static const Node *count_literal(Parser *parser, const Token *start, uint64_t count) {
    Value value = value_integer((int64_t)MINIMUM(count, INT64_MAX));
    return NEW_NODE(parser, *start, NODE_LITERAL, .literal = {.value = value});
}

/* 100B, 10K, 5M or 1G, which is one word. */
static const Node *read_byte_count(Parser *parser) {
    static const char UNITS[] = {'B', 'K', 'M', 'G'};
    Token word = take_token(parser);
    int64_t count = 0;
    bool has_count = word.kind == TOKEN_WORD &&
                     slice_to_integer((Slice){word.text.data, word.text.length - 1}, &count);
    for (size_t i = 0; has_count && count <= INT32_MAX && i < sizeof UNITS; i++) {
        if (toupper((uint8_t)word.text.data[word.text.length - 1]) == UNITS[i]) {
            return count_literal(parser, &word, (uint64_t)count << 10 * i);
        }
    }
    parser_expected_at(parser, &word, "BUCKET, n PERCENT, n ROWS or a size such as 10M");
    return parser_no_node();
}

const Node *try_sample(Parser *parser) {
    Token start = *peek(parser);
    if (!take(parser, "TABLESAMPLE (")) {
        return NULL;
    }
    parser_refuse(parser, is_hive(parser) ? NULL : "TABLESAMPLE outside HiveQL mode");
    Sample sample = {.kind = SAMPLE_BUCKET};
    if (take(parser, "BUCKET")) {
        sample.amount = count_literal(parser, &start, read_count(parser, "a bucket's number"));
        expect(parser, "OUT OF");
        sample.buckets = count_literal(parser, &start, read_count(parser, "a number of buckets"));
        if (take(parser, "ON")) {
            sample.keys = read_expressions(parser);
        }
    } else if (peek(parser)->kind != TOKEN_NUMBER) {
        sample = (Sample){.kind = SAMPLE_BYTES, .amount = read_byte_count(parser)};
    } else if (token_is(peek_at(parser, 1), "PERCENT")) {
        sample = (Sample){.kind = SAMPLE_PERCENT, .amount = read_constant(parser)};
        expect(parser, "PERCENT");
    } else {
        sample.kind = SAMPLE_ROWS;
        sample.amount = count_literal(parser, &start, read_count(parser, "a number of rows"));
        expect(parser, "ROWS");
    }
    expect(parser, ")");
    const Node *node = NEW_NODE(parser, start, NODE_SAMPLE, .sample = sample);
    const char *fault = parser->failed ? NULL : sample_fault(&sample);
    if (fault) {
        parser_fail(parser, ERROR_BAD_ARGUMENT, "In TABLESAMPLE, %s", fault);
    }
    return node;
}

const char *sample_fault(const Sample *sample) {
    Value amount = sample->amount->literal.value;
    bool is_exact = amount.kind == VALUE_INTEGER ||
                    (amount.kind == VALUE_DECIMAL && sample->kind == SAMPLE_PERCENT);
    if (!is_exact || value_compare(amount, value_integer(0)) < 0) {
        return "the amount must be a plain number, and not negative";
    }
    if (sample->kind != SAMPLE_BUCKET) {
        bool too_much =
            sample->kind == SAMPLE_PERCENT && value_compare(amount, value_integer(100)) > 0;
        return too_much ? "the percentage must be from 0 to 100" : NULL;
    }
    Value buckets = sample->buckets ? sample->buckets->literal.value : (Value){0};
    bool fits = buckets.kind == VALUE_INTEGER && buckets.integer <= INT32_MAX &&
                amount.integer >= 1 && amount.integer <= buckets.integer;
    return fits ? NULL : "BUCKET x OUT OF y needs an x from 1 to y";
}

/* A comma also starts the next table of FROM, but Hive reads a name there as a column too. */
static TextList read_view_columns(Parser *parser) {
    TextList columns = {0};
    do {
        vector_push(parser->arena, &columns, read_name(parser, "a column name"));
    } while (!token_is(peek_at(parser, 1), "(") && !token_is(peek_at(parser, 2), ".") &&
             take(parser, ","));
    return columns;
}

const Node *read_lateral_views(Parser *parser, const Token *start, const Node *child) {
    while (TAKE_ANY(parser, "LATERAL VIEW", ", LATERAL VIEW")) {
        parser_refuse(parser,
                      is_hive(parser) ? NULL : "LATERAL VIEW outside HiveQL mode; use UNNEST");
        LateralView view = {.child = child, .outer = take(parser, "OUTER")};
        Token call = *peek(parser);
        view.function = try_call(parser);
        if (!view.function || view.function->kind != NODE_FUNCTION) {
            parser_expected_at(parser, &call, "a table function, such as explode(...)");
        }
        view.alias = next_is(parser, "AS") ? NULL : read_alias(parser);
        if (take(parser, "AS")) {
            view.columns =
                next_is(parser, "(") ? read_column_names(parser) : read_view_columns(parser);
        }
        child = NEW_NODE(parser, *start, NODE_LATERAL_VIEW, .lateral_view = view);
    }
    return child;
}

const Node *read_late_views(Parser *parser, const Node *from) {
    Token start = *peek(parser);
    if (!next_is(parser, "LATERAL VIEW")) {
        return from;
    }
    if (from->list.count != 1) {
        parser_refuse(parser, "LATERAL VIEW after SELECT over a list of tables; put it in FROM");
        return from;
    }
    Nodes relations = {0};
    vector_push(parser->arena, &relations, read_lateral_views(parser, &start, from->list.items[0]));
    return NEW_NODE(parser, start, NODE_RELATION_LIST, .list = relations);
}

bool try_hive_unit(Parser *parser, TimeUnit *unit) {
    static const struct {
        const char *phrase;
        TimeUnit unit;
    } UNITS[] = {
        {"YEAR TO MONTH", UNIT_YEAR_MONTH},
        {"DAY TO SECOND", UNIT_DAY_SECOND},
        {"YEAR", UNIT_YEAR},
        {"YEARS", UNIT_YEAR},
        {"MONTH", UNIT_MONTH},
        {"MONTHS", UNIT_MONTH},
        {"DAY", UNIT_DAY},
        {"DAYS", UNIT_DAY},
        {"HOUR", UNIT_HOUR},
        {"HOURS", UNIT_HOUR},
        {"MINUTE", UNIT_MINUTE},
        {"MINUTES", UNIT_MINUTE},
        {"SECOND", UNIT_SECOND},
        {"SECONDS", UNIT_SECOND},
    };
    for (size_t i = 0; is_hive(parser) && i < COUNT_OF(UNITS); i++) {
        if (take(parser, UNITS[i].phrase)) {
            *unit = UNITS[i].unit;
            return true;
        }
    }
    return false;
}
