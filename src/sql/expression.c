/* Operators, at each dialect's precedence. */
#include "sql/parser.h"

typedef enum Level {
    LEVEL_NONE,       /* not an operator of the dialect */
    LEVEL_COMPARISON, /* and MySQL's IS */
    LEVEL_PREDICATE,  /* IN, BETWEEN, LIKE, REGEXP */
    LEVEL_HIVE_IS,
    LEVEL_BIT_OR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_BIT_XOR,
    LEVEL_CONCATENATION,
} Level;

typedef struct Operator {
    const char *text;
    NodeKind kind;
    Level in_mysql;
    Level in_hive;
} Operator;

static const Operator OPERATORS[] = {
    {"=", NODE_EQUALS, LEVEL_COMPARISON, LEVEL_COMPARISON},
    {"==", NODE_EQUALS, LEVEL_NONE, LEVEL_COMPARISON},
    {"<=>", NODE_NULL_SAFE_EQUALS, LEVEL_COMPARISON, LEVEL_COMPARISON},
    {"<>", NODE_NOT_EQUALS, LEVEL_COMPARISON, LEVEL_COMPARISON},
    {"!=", NODE_NOT_EQUALS, LEVEL_COMPARISON, LEVEL_COMPARISON},
    {"<", NODE_LESS, LEVEL_COMPARISON, LEVEL_PREDICATE},
    {"<=", NODE_LESS_OR_EQUALS, LEVEL_COMPARISON, LEVEL_PREDICATE},
    {">", NODE_GREATER, LEVEL_COMPARISON, LEVEL_PREDICATE},
    {">=", NODE_GREATER_OR_EQUALS, LEVEL_COMPARISON, LEVEL_PREDICATE},
    {"|", NODE_BIT_OR, LEVEL_BIT_OR, LEVEL_BIT_OR},
    {"&", NODE_BIT_AND, LEVEL_BIT_AND, LEVEL_BIT_AND},
    {"<<", NODE_SHIFT_LEFT, LEVEL_SHIFT, LEVEL_SHIFT},
    {">>", NODE_SHIFT_RIGHT, LEVEL_SHIFT, LEVEL_SHIFT},
    {"+", NODE_PLUS, LEVEL_SUM, LEVEL_SUM},
    {"-", NODE_MINUS, LEVEL_SUM, LEVEL_SUM},
    {"*", NODE_MULTIPLY, LEVEL_PRODUCT, LEVEL_PRODUCT},
    {"/", NODE_DIVIDE, LEVEL_PRODUCT, LEVEL_PRODUCT},
    {"DIV", NODE_INTEGER_DIVIDE, LEVEL_PRODUCT, LEVEL_PRODUCT},
    {"%", NODE_MODULO, LEVEL_PRODUCT, LEVEL_PRODUCT},
    {"MOD", NODE_MODULO, LEVEL_PRODUCT, LEVEL_NONE},
    {"^", NODE_BIT_XOR, LEVEL_BIT_XOR, LEVEL_BIT_XOR},
    {"||", NODE_CONCATENATE, LEVEL_CONCATENATION, LEVEL_SHIFT},
};

static Level level_of(const Parser *parser, const Operator *infix) {
    return is_hive(parser) ? infix->in_hive : infix->in_mysql;
}

static const Node *read_level(Parser *parser, Level lowest);

static const Node *negate_if(Parser *parser, const Token *start, bool negated, const Node *node) {
    return negated ? NEW_NODE(parser, *start, NODE_NOT, .unary = {node}) : node;
}

static bool take_not(Parser *parser) {
    return take(parser, "NOT") || (is_hive(parser) && take(parser, "!"));
}

static const Node *read_postfix(Parser *parser) {
    Token start = *peek(parser);
    const Node *node = read_primary(parser);
    for (;;) {
        if (take(parser, "[")) {
            const Node *index = read_expression(parser);
            expect(parser, "]");
            node = NEW_NODE(parser, start, NODE_SUBSCRIPT, .binary = {node, index});
        } else if (node->kind != NODE_LITERAL && take(parser, ".")) {
            const char *name = read_name(parser, "a field name");
            node = NEW_NODE(parser, start, NODE_FIELD, .named = {node, name});
        } else if (take(parser, "COLLATE")) {
            const char *name = read_collation(parser);
            node = NEW_NODE(parser, start, NODE_COLLATE, .named = {node, name});
        } else if (next_is(parser, "->") || next_is(parser, "->>")) {
            bool unquotes = slice_is(take_token(parser).text, "->>");
            node = parser_call(parser, &start, "json_extract", node, read_constant(parser));
            node = unquotes ? parser_call(parser, &start, "json_unquote", node, NULL) : node;
        } else {
            return node;
        }
    }
}

const Node *read_operand(Parser *parser) {
    Token start = *peek(parser);
    parser_enter(parser);
    const Node *node = NULL;
    if (take(parser, "+")) {
        node = read_operand(parser);
    } else if (take(parser, "-")) {
        node = NEW_NODE(parser, start, NODE_NEGATE, .unary = {read_operand(parser)});
    } else if (take(parser, "~")) {
        node = NEW_NODE(parser, start, NODE_BIT_NOT, .unary = {read_operand(parser)});
    } else if (take(parser, "!")) {
        node = negate_if(parser, &start, true, read_operand(parser));
    } else if (take(parser, "BINARY")) {
        node = parser_cast(parser, &start, read_operand(parser), type_of(TYPE_BLOB));
    } else {
        node = read_postfix(parser);
    }
    parser_leave(parser);
    return node;
}

/* After IS. */
static const Node *read_truth_test(Parser *parser, const Token *start, const Node *operand) {
    bool negated = take(parser, "NOT");
    if (take(parser, "DISTINCT FROM")) {
        const Node *right = read_level(parser, LEVEL_PREDICATE);
        return negate_if(
            parser, start, !negated,
            NEW_NODE(parser, *start, NODE_NULL_SAFE_EQUALS, .binary = {operand, right}));
    }
    NodeKind kind = NODE_IS_NULL;
    if (take(parser, "TRUE")) {
        kind = NODE_IS_TRUE;
    } else if (take(parser, "FALSE")) {
        kind = NODE_IS_FALSE;
    } else if (!TAKE_ANY(parser, "NULL", "UNKNOWN")) {
        parser_expected(parser, "NULL, TRUE, FALSE or UNKNOWN");
    }
    return negate_if(parser, start, negated, NEW_NODE(parser, *start, kind, .unary = {operand}));
}

static const Node *read_in(Parser *parser, const Token *start, const Node *operand) {
    const Node *query = NULL;
    parser_enter(parser);
    expect(parser, "(");
    Nodes values = read_query_or_expressions(parser, &query);
    expect(parser, ")");
    parser_leave(parser);
    return query ? NEW_NODE(parser, *start, NODE_IN_SUBQUERY, .binary = {operand, query})
                 : NEW_NODE(parser, *start, NODE_IN_LIST, .in_list = {operand, values});
}

static const Node *read_between(Parser *parser, const Token *start, const Node *operand) {
    const Node *low = read_arithmetic(parser);
    expect(parser, "AND");
    parser_enter(parser);
    const Node *high = read_level(parser, is_hive(parser) ? LEVEL_BIT_OR : LEVEL_PREDICATE);
    parser_leave(parser);
    return NEW_NODE(parser, *start, NODE_BETWEEN, .between = {operand, low, high});
}

static const Node *read_like_list(Parser *parser, const Token *start, const Node *operand) {
    FunctionCall call = {.name = next_is(parser, "LIKE ANY") ? "likeany" : "likeall"};
    TAKE_ANY(parser, "LIKE ANY (", "LIKE ALL (");
    vector_push(parser->arena, &call.arguments, operand);
    do {
        vector_push(parser->arena, &call.arguments, read_operand(parser));
    } while (take(parser, ","));
    expect(parser, ")");
    return NEW_NODE(parser, *start, NODE_FUNCTION, .function = call);
}

/* NULL, with nothing taken, if no predicate is next. */
static const Node *try_predicate(Parser *parser, const Token *start, const Node *operand) {
    bool negated = take_not(parser);
    const Node *node = NULL;
    if (take(parser, "IN")) {
        node = read_in(parser, start, operand);
    } else if (take(parser, "BETWEEN")) {
        node = read_between(parser, start, operand);
    } else if (is_hive(parser) &&
               (next_is(parser, "LIKE ANY (") || next_is(parser, "LIKE ALL ("))) {
        node = read_like_list(parser, start, operand);
    } else if (take(parser, "LIKE")) {
        const Node *pattern = read_arithmetic(parser);
        const Node *escape = take(parser, "ESCAPE") ? read_operand(parser) : NULL;
        node = NEW_NODE(parser, *start, NODE_LIKE, .like = {operand, pattern, escape});
    } else if (TAKE_ANY(parser, "REGEXP", "RLIKE")) {
        node = NEW_NODE(parser, *start, NODE_REGEXP, .binary = {operand, read_arithmetic(parser)});
    } else if (negated) {
        parser_expected(parser, "IN, BETWEEN, LIKE or REGEXP");
    } else if (take(parser, "SOUNDS LIKE")) {
        const Node *left = parser_call(parser, start, "soundex", operand, NULL);
        const Node *right = parser_call(parser, start, "soundex", read_arithmetic(parser), NULL);
        node = NEW_NODE(parser, *start, NODE_EQUALS, .binary = {left, right});
    } else {
        REFUSE_ANY(parser, "MEMBER OF");
    }
    return node ? negate_if(parser, start, negated, node) : NULL;
}

static const Operator *take_operator(Parser *parser, Level lowest) {
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++) {
        const Operator *candidate = &OPERATORS[i];
        bool applies = candidate->kind != NODE_CONCATENATE || parser->lexer.options.pipes_as_concat;
        if (applies && level_of(parser, candidate) >= lowest && take(parser, candidate->text)) {
            return candidate;
        }
    }
    return NULL;
}

static const Node *read_right_side(Parser *parser, const Token *start, const Node *left,
                                   const Operator *infix) {
    if (level_of(parser, infix) <= LEVEL_PREDICATE && infix->kind != NODE_NULL_SAFE_EQUALS &&
        (next_is(parser, "ALL (") || next_is(parser, "ANY (") || next_is(parser, "SOME ("))) {
        bool all = slice_is_word(take_token(parser).text, "ALL");
        const Node *query = read_parenthesised_query(parser);
        return NEW_NODE(parser, *start, NODE_QUANTIFIED,
                        .quantified = {left, query, infix->kind, all});
    }
    parser_enter(parser);
    const Node *right = read_level(parser, (Level)(level_of(parser, infix) + 1));
    parser_leave(parser);
    return NEW_NODE(parser, *start, infix->kind, .binary = {left, right});
}

/* Spares the items of long lists a search through all operators. */
static bool list_item_ends(Parser *parser) {
    return next_is(parser, ",") || next_is(parser, ")");
}

static Level level_of_is(Parser *parser) {
    bool compares = next_is(parser, "IS DISTINCT") || next_is(parser, "IS NOT DISTINCT");
    return is_hive(parser) && !compares ? LEVEL_HIVE_IS : LEVEL_COMPARISON;
}

static const Node *read_operators(Parser *parser, const Token *start, const Node *left,
                                  Level lowest) {
    while (!list_item_ends(parser)) {
        const Operator *infix = take_operator(parser, lowest);
        const Node *combined = NULL;
        if (infix) {
            combined = read_right_side(parser, start, left, infix);
        } else if (lowest <= level_of_is(parser) && take(parser, "IS")) {
            combined = read_truth_test(parser, start, left);
        } else if (lowest <= LEVEL_PREDICATE) {
            combined = try_predicate(parser, start, left);
        }
        if (!combined) {
            break;
        }
        left = combined;
    }
    return left;
}

static const Node *read_level(Parser *parser, Level lowest) {
    Token start = *peek(parser);
    return read_operators(parser, &start, read_operand(parser), lowest);
}

const Node *read_arithmetic_after(Parser *parser, const Token *start, const Node *first) {
    return read_operators(parser, start, first, LEVEL_BIT_OR);
}

const Node *read_arithmetic(Parser *parser) {
    return read_level(parser, LEVEL_BIT_OR);
}

static const Node *read_negation(Parser *parser) {
    Token start = *peek(parser);
    if (!take_not(parser)) {
        return read_level(parser, LEVEL_COMPARISON);
    }
    parser_enter(parser);
    const Node *operand = read_negation(parser);
    parser_leave(parser);
    return negate_if(parser, &start, true, operand);
}

/* Keeps the operands in order, in a tree of logarithmic depth. */
static const Node *balance(Parser *parser, const Token *start, NodeKind kind,
                           const Node *const *operands, size_t count) {
    if (count == 1) {
        return operands[0];
    }
    size_t half = (count + 1) / 2;
    const Node *left = balance(parser, start, kind, operands, half);
    const Node *right = balance(parser, start, kind, operands + half, count - half);
    return NEW_NODE(parser, *start, kind, .binary = {left, right});
}

static bool take_connective(Parser *parser, NodeKind kind) {
    if (kind == NODE_AND) {
        return take(parser, "AND") || take(parser, "&&");
    }
    return kind == NODE_XOR ? !is_hive(parser) && take(parser, "XOR")
                            : take(parser, "OR") || take(parser, "||");
}

static const Node *read_chain(Parser *parser, NodeKind kind, const Node *(*read_link)(Parser *)) {
    Token start = *peek(parser);
    const Node *first = read_link(parser);
    if (!take_connective(parser, kind)) {
        return first;
    }
    Nodes operands = {0};
    vector_push(parser->arena, &operands, first);
    do {
        vector_push(parser->arena, &operands, read_link(parser));
    } while (take_connective(parser, kind));
    return balance(parser, &start, kind, operands.items, operands.count);
}

static const Node *read_conjunction(Parser *parser) {
    return read_chain(parser, NODE_AND, read_negation);
}

static const Node *read_exclusion(Parser *parser) {
    return read_chain(parser, NODE_XOR, read_conjunction);
}

const Node *read_expression(Parser *parser) {
    return read_chain(parser, NODE_OR, read_exclusion);
}

Nodes read_expressions(Parser *parser) {
    Nodes expressions = {0};
    do {
        vector_push(parser->arena, &expressions, read_expression(parser));
    } while (take(parser, ","));
    return expressions;
}

const Node *read_value_or_default(Parser *parser) {
    Token start = *peek(parser);
    if (!next_is(parser, "DEFAULT (") && take(parser, "DEFAULT")) {
        return NEW_NODE(parser, start, NODE_DEFAULT, .column = {{0}});
    }
    return read_expression(parser);
}
