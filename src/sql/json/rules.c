/* What SQL's grammar guarantees of a tree, and so must be checked in one that came as JSON. */
#include "sql/json/shape.h"

#include <string.h>

/* NULL if the rule holds. */
static const char *require(bool holds, const char *rule) {
    return holds ? NULL : rule;
}

static bool is_bare_default(const Node *node) {
    return node->kind == NODE_DEFAULT && node->column.parts.count == 0;
}

static bool is_expression(const Node *node) {
    for (size_t i = 0; node->kind == NODE_ROW && i < node->list.count; i++) {
        if (is_bare_default(node->list.items[i])) {
            return false;
        }
    }
    return node->kind <= NODE_FUNCTION && node->kind != NODE_STAR && !is_bare_default(node) &&
           (node->kind != NODE_ROW || node->list.count > 0);
}

static bool is_constant(const Node *node) {
    return node->kind == NODE_LITERAL || node->kind == NODE_PARAMETER;
}

static bool is_change(const Node *node) {
    return node->kind == NODE_UPDATE || node->kind == NODE_DELETE;
}

static const struct {
    const char *description;
    NodeKind kind; /* for a role that one kind fills */
} ROLES[] = {
    [ROLE_EXPRESSION] = {.description = "an expression"},
    [ROLE_CELL] = {.description = "an expression or Default"},
    [ROLE_SELECTED] = {.description = "an expression or Asterisk"},
    [ROLE_CONSTANT] = {.description = "a Literal or Parameter"},
    [ROLE_LITERAL] = {"a Literal", NODE_LITERAL},
    [ROLE_OFFSET] = {.description = "a Literal, Parameter or Interval"},
    [ROLE_COLUMN] = {"a Column", NODE_COLUMN},
    [ROLE_LOADED] = {.description = "a Column without a qualifier, or a user's Variable"},
    [ROLE_CALL] = {"a Function", NODE_FUNCTION},
    [ROLE_ROW] = {"a Row", NODE_ROW},
    [ROLE_WHEN] = {"a condition and its result", NODE_WHEN},
    [ROLE_TARGET] = {"a Target", NODE_TARGET},
    [ROLE_SORT_KEY] = {"a sort key", NODE_SORT_KEY},
    [ROLE_WINDOW] = {"a Window", NODE_WINDOW},
    [ROLE_FRAME] = {"a Frame", NODE_FRAME},
    [ROLE_SAMPLE] = {"a Sample", NODE_SAMPLE},
    [ROLE_COMMON_TABLE] = {"a CommonTable", NODE_COMMON_TABLE},
    [ROLE_QUERY] = {.description = "a query"},
    [ROLE_CLAUSE] = {.description = "a relational operator"},
    [ROLE_TABLE] = {.description = "a table, such as a Relation, Join or TableSubQuery"},
    [ROLE_TABLES] = {"a RelationList", NODE_RELATION_LIST},
    [ROLE_WITH_BODY] = {.description = "a query, Update or Delete"},
    [ROLE_INSERT] = {.description = "an InsertDirectory, or a plain Insert of a query"},
    [ROLE_STATEMENT] = {.description = "a query or a statement"},
};

const char *role_description(Role role) {
    return ROLES[role].description;
}

bool role_admits(Role role, const Node *node) {
    NodeKind kind = node->kind;
    switch (role) {
    case ROLE_EXPRESSION:
        return is_expression(node);
    case ROLE_CELL:
        return is_expression(node) || kind == NODE_DEFAULT;
    case ROLE_SELECTED:
        return is_expression(node) || kind == NODE_STAR;
    case ROLE_CONSTANT:
        return is_constant(node);
    case ROLE_OFFSET:
        return is_constant(node) || kind == NODE_INTERVAL;
    case ROLE_LOADED:
        return (kind == NODE_COLUMN && node->column.parts.count == 1) ||
               (kind == NODE_VARIABLE && node->variable.scope == NAMED_USER);
    case ROLE_QUERY:
        return node_is_query(node);
    case ROLE_CLAUSE:
        return node_is_query(node) || (kind >= NODE_LIMIT && kind <= NODE_FILTER) ||
               kind == NODE_RELATION_LIST;
    case ROLE_TABLE:
        return kind >= NODE_RELATION_LIST && kind <= NODE_JOIN;
    case ROLE_WITH_BODY:
        return node_is_query(node) || is_change(node);
    case ROLE_INSERT:
        return kind == NODE_INSERT_DIRECTORY ||
               (kind == NODE_INSERT && node->insert->on_duplicate.count == 0);
    case ROLE_STATEMENT:
        return node_is_query(node) || kind == NODE_WITH || kind >= NODE_INSERT;
    default:
        return kind == ROLES[role].kind;
    }
}

const char *default_label(Arena *arena, const Node *expression) {
    Buffer label = {0};
    if (expression->kind == NODE_COLUMN) {
        return expression->column.parts.items[expression->column.parts.count - 1];
    }
    if (expression->kind == NODE_STAR) {
        return "*";
    }
    if (expression->kind != NODE_LITERAL || expression->literal.value.kind == VALUE_BYTES) {
        return expression->kind == NODE_FUNCTION ? expression->function.name : "?column?";
    }
    value_append_text(&label, expression->literal.value, NULL);
    label.length = utf8_valid_length((Slice){label.data, MINIMUM(label.length, MAX_LABEL_LENGTH)});
    return buffer_finish(&label, arena);
}

const char *finish_parameter(Parser *parser, void *object) {
    size_t index = ((const Node *)object)->parameter.index;
    if (!parser->lexer.options.allow_parameters || index >= MAX_PARAMETERS) {
        return "a Parameter needs a prepared statement, and an index below 65535";
    }
    parser->parameter_count = MAXIMUM(parser->parameter_count, index + 1);
    return NULL;
}

const char *finish_inserted(Parser *parser, void *object) {
    (void)object;
    return require(parser->in_on_duplicate, "Inserted may stand only in an Insert's onDuplicate");
}

const char *finish_collate(Parser *parser, void *object) {
    (void)parser;
    return require(is_known_collation(((const Node *)object)->named.name), "unknown collation");
}

const char *finish_timestamp_diff(Parser *parser, void *object) {
    (void)parser;
    return require(((const Node *)object)->temporal.unit <= UNIT_YEAR,
                   "TimestampDiff takes a single unit");
}

const char *finish_function(Parser *parser, void *object) {
    const FunctionCall *call = &((const Node *)object)->function;
    for (size_t i = 0; !is_hive(parser) && i < call->arguments.count; i++) {
        if (call->arguments.items[i]->kind == NODE_STAR) {
            return "an Asterisk is an argument only in HiveQL mode; count takes no params to count "
                   "rows";
        }
    }
    if ((call->order.count > 0 || call->separator) && strcmp(call->name, "group_concat") != 0) {
        return "only group_concat takes sortSpecs and a separator";
    }
    if (call->window && call->window->window.name) {
        return "a call's Window has no name; `base` refers to a named one";
    }
    return require(!call->distinct || call->arguments.count > 0, "distinct needs params");
}

const char *finish_target(Parser *parser, void *object) {
    Target *target = &((Node *)object)->target;
    if (target->label && strlen(target->label) > MAX_LABEL_LENGTH) {
        return "a label has at most 256 bytes";
    }
    target->label =
        target->label ? target->label : default_label(parser->arena, target->expression);
    int names = (target->alias != NULL) + (target->aliases.count > 0);
    return require(names <= (target->expression->kind != NODE_STAR),
                   "a Target has an alias or aliases, not both, and an Asterisk has neither");
}

static bool offset_fits(FrameEdge edge, const Node *offset) {
    return (edge == EDGE_PRECEDING || edge == EDGE_FOLLOWING) == (offset != NULL);
}

const char *finish_frame(Parser *parser, void *object) {
    (void)parser;
    const Frame *frame = &((const Node *)object)->frame;
    if (!offset_fits(frame->start, frame->start_offset) ||
        !offset_fits(frame->end, frame->end_offset)) {
        return "PRECEDING and FOLLOWING need an offset, and the other edges take none";
    }
    return require(frame_is_ordered(frame), "the frame ends before it starts");
}

const char *finish_sample(Parser *parser, void *object) {
    (void)parser;
    const Sample *sample = &((const Node *)object)->sample;
    if (sample->kind != SAMPLE_BUCKET && (sample->buckets || sample->keys.count > 0)) {
        return "only a BUCKET sample has buckets and keys";
    }
    return sample_fault(sample);
}

const char *finish_projection(Parser *parser, void *object) {
    (void)parser;
    const Projection *select = &((const Node *)object)->projection;
    for (size_t i = 0; i < select->windows.count; i++) {
        if (!select->windows.items[i]->window.name) {
            return "each of a Projection's windows needs a name";
        }
    }
    /* The kinds are declared in the order in which they nest, and each starts with its child. */
    const Node *clause = select->child;
    for (NodeKind kind = NODE_LIMIT; clause && kind <= NODE_FILTER; kind++) {
        clause = clause->kind == kind ? clause->filter.child : clause;
    }
    return require(
        !clause || clause->kind == NODE_RELATION_LIST,
        "below a Projection stand Limit, Sort, Having, Aggregation, Filter and RelationList, each "
        "once at most and in that order; put a query in a TableSubQuery");
}

const char *finish_sort(Parser *parser, void *object) {
    (void)parser;
    Sort *sort = &((Node *)object)->sort;
    sort->per_reducer |= sort->distribution.count > 0;
    return require(sort->keys.count + sort->distribution.count > 0, "a Sort needs sortSpecs");
}

const char *finish_aggregation(Parser *parser, void *object) {
    Aggregation *aggregation = &((Node *)object)->aggregation;
    for (size_t i = 0; i < aggregation->sets.count; i++) {
        const Node *set = aggregation->sets.items[i];
        if (set->list.count > 0 && !is_expression(set)) {
            return "a grouping set holds expressions";
        }
        add_groups(parser, &aggregation->groups, &set->list);
    }
    int ways = aggregation->rollup + aggregation->cube + (aggregation->sets.count > 0);
    return require(ways <= (aggregation->groups.count + aggregation->sets.count > 0),
                   "an Aggregation of groups has one of rollup, cube and groupingSets at most");
}

const char *finish_table_name(Parser *parser, void *object) {
    (void)parser;
    const TableName *name = object;
    if (name->catalog && !name->database) {
        return "a catalogName needs a databaseName";
    }
    return require(name->table[0] && (!name->database || name->database[0]) &&
                       (!name->catalog || name->catalog[0]),
                   "the name of a table, database or catalog cannot be empty");
}

const char *finish_relation(Parser *parser, void *object) {
    Relation *relation = &((Node *)object)->relation;
    return relation->version && relation->timestamp
               ? "a Relation has a version or a timestamp, not both"
               : finish_table_name(parser, &relation->name);
}

const char *finish_join(Parser *parser, void *object) {
    (void)parser;
    const Join *join = &((const Node *)object)->join;
    int ways = join->natural + (join->condition != NULL) + (join->columns.count > 0);
    if (join->natural && join->type >= JOIN_TYPE_SEMI) {
        return "a semi or anti join cannot be natural";
    }
    return require(
        ways == 1 || (ways == 0 && join->type == JOIN_TYPE_INNER),
        "a Join has one of joinQual, joinColumns and natural; only an INNER one may have none");
}
