/* Walks and compares nodes, driven by one table of their parts. */
#include "algebra/node.h"

#include <string.h>

typedef enum PartKind {
    PART_END,
    PART_CHILD,
    PART_CHILDREN,
    PART_NAME,
    PART_NAMES,
    PART_SCALAR,
    PART_VALUE,
    PART_TYPE,
} PartKind;

typedef struct Part {
    PartKind kind;
    size_t offset;
    size_t size;
} Part;

#define PART(kind, member)                                                                         \
    { kind, offsetof(Node, member), sizeof(((Node *)NULL)->member) }
#define CHILD(member) PART(PART_CHILD, member)
#define CHILDREN(member) PART(PART_CHILDREN, member)
#define NAME(member) PART(PART_NAME, member)
#define NAMES(member) PART(PART_NAMES, member)
#define SCALAR(member) PART(PART_SCALAR, member)
#define LAYOUT(member, ...) static const Part member##_parts[] = {__VA_ARGS__, {PART_END, 0, 0}}

LAYOUT(literal, PART(PART_VALUE, literal.value), SCALAR(literal.is_bit_pattern));
LAYOUT(parameter, SCALAR(parameter.index));
LAYOUT(column, NAMES(column.parts));
LAYOUT(variable, SCALAR(variable.scope), NAME(variable.name));
LAYOUT(unary, CHILD(unary.operand));
LAYOUT(binary, CHILD(binary.left), CHILD(binary.right));
LAYOUT(in_list, CHILD(in_list.operand), CHILDREN(in_list.values));
LAYOUT(quantified, SCALAR(quantified.comparison), SCALAR(quantified.all), CHILD(quantified.operand),
       CHILD(quantified.query));
LAYOUT(between, CHILD(between.operand), CHILD(between.low), CHILD(between.high));
LAYOUT(like, CHILD(like.operand), CHILD(like.pattern), CHILD(like.escape));
LAYOUT(case_when, CHILD(case_when.operand), CHILDREN(case_when.branches),
       CHILD(case_when.otherwise));
LAYOUT(cast, PART(PART_TYPE, cast.type), CHILD(cast.operand));
LAYOUT(named, NAME(named.name), CHILD(named.operand));
LAYOUT(list, CHILDREN(list));
LAYOUT(temporal, SCALAR(temporal.unit), CHILD(temporal.left), CHILD(temporal.right));
LAYOUT(function, NAME(function.name), SCALAR(function.distinct), CHILDREN(function.arguments),
       CHILDREN(function.order), CHILD(function.separator), CHILD(function.window));
LAYOUT(target, NAME(target.alias), NAMES(target.aliases), CHILD(target.expression));
LAYOUT(sort_key, SCALAR(sort_key.descending), SCALAR(sort_key.nulls), CHILD(sort_key.key));
LAYOUT(window, NAME(window.name), NAME(window.base), CHILDREN(window.partition),
       CHILDREN(window.order), CHILD(window.frame));
LAYOUT(frame, SCALAR(frame.is_range), SCALAR(frame.start), SCALAR(frame.end),
       CHILD(frame.start_offset), CHILD(frame.end_offset));
LAYOUT(with, SCALAR(with.recursive), CHILDREN(with.tables), CHILD(with.child));
LAYOUT(projection, SCALAR(projection.distinct), SCALAR(projection.locking),
       CHILDREN(projection.targets), CHILDREN(projection.windows), CHILD(projection.child));
LAYOUT(limit, CHILD(limit.count), CHILD(limit.offset), CHILD(limit.child));
LAYOUT(sort, SCALAR(sort.per_reducer), CHILDREN(sort.keys), CHILDREN(sort.distribution),
       CHILD(sort.child));
LAYOUT(filter, CHILD(filter.condition), CHILD(filter.child));
LAYOUT(aggregation, SCALAR(aggregation.rollup), SCALAR(aggregation.cube),
       CHILDREN(aggregation.groups), CHILDREN(aggregation.sets), CHILD(aggregation.child));
LAYOUT(set_operation, SCALAR(set_operation.distinct), CHILD(set_operation.left),
       CHILD(set_operation.right));
LAYOUT(relation, NAME(relation.name.catalog), NAME(relation.name.database),
       NAME(relation.name.table), NAME(relation.alias), CHILD(relation.version),
       CHILD(relation.timestamp), CHILD(relation.sample));
LAYOUT(sample, SCALAR(sample.kind), CHILD(sample.amount), CHILD(sample.buckets),
       CHILDREN(sample.keys));
LAYOUT(lateral_view, NAME(lateral_view.alias), NAMES(lateral_view.columns),
       SCALAR(lateral_view.outer), CHILD(lateral_view.child), CHILD(lateral_view.function));
LAYOUT(derived, NAME(derived.alias), NAMES(derived.columns), SCALAR(derived.lateral),
       CHILD(derived.query));
LAYOUT(unnest, NAME(unnest.alias), NAMES(unnest.columns), SCALAR(unnest.ordinality),
       CHILD(unnest.operand));
LAYOUT(join, SCALAR(join.type), SCALAR(join.natural), NAMES(join.columns), CHILD(join.left),
       CHILD(join.right), CHILD(join.condition));

static const Part *const LAYOUTS[] = {
#define X(kind, member) member##_parts,
    NODE_KINDS(X)
#undef X
};

static bool is_statement(const Node *node) {
    return (size_t)node->kind >= COUNT_OF(LAYOUTS);
}

static const void *part_of(const Node *node, const Part *part) {
    return (const char *)node + part->offset;
}

bool node_is_query(const Node *node) {
    switch (node->kind) {
    case NODE_PROJECTION:
    case NODE_UNION:
    case NODE_EXCEPT:
    case NODE_INTERSECT:
    case NODE_VALUES:
        return true;
    case NODE_WITH:
        return node_is_query(node->with.child);
    case NODE_LIMIT:
        return node->limit.child && node_is_query(node->limit.child);
    case NODE_SORT:
        return node->sort.child && node_is_query(node->sort.child);
    default:
        return false;
    }
}

const char *node_kind_name(NodeKind kind) {
#define X(name, member) #name,
    static const char *const NAMES[] = {NODE_KINDS(X) STATEMENT_KINDS(X)};
#undef X
    return NAMES[kind];
}

const char *time_unit_name(TimeUnit unit) {
#define X(name) #name,
    static const char *const NAMES[] = {TIME_UNITS(X)};
#undef X
    return NAMES[unit];
}

bool node_each_child(const Node *node, NodeVisitor visit, void *context) {
    if (is_statement(node)) {
        return true;
    }
    for (const Part *part = LAYOUTS[node->kind]; part->kind != PART_END; part++) {
        if (part->kind == PART_CHILD) {
            const Node *child = *(const Node *const *)part_of(node, part);
            if (child && !visit(child, context)) {
                return false;
            }
        } else if (part->kind == PART_CHILDREN) {
            const Nodes *children = part_of(node, part);
            for (size_t i = 0; i < children->count; i++) {
                if (!visit(children->items[i], context)) {
                    return false;
                }
            }
        }
    }
    return true;
}

static bool same_name(const char *a, const char *b) {
    return a && b ? name_equals(a, b) : a == b;
}

static bool same_names(const TextList *a, const TextList *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        same = name_equals(a->items[i], b->items[i]);
    }
    return same;
}

static bool same_value(const Value *a, const Value *b) {
    return a->kind == b->kind && a->scale == b->scale &&
           (a->kind == VALUE_NULL || value_compare(*a, *b) == 0);
}

static bool same_children(const Nodes *a, const Nodes *b, ColumnMatcher same_column,
                          void *context) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        same = node_equals(a->items[i], b->items[i], same_column, context);
    }
    return same;
}

static bool same_part(const Part *part, const void *a, const void *b, ColumnMatcher same_column,
                      void *context) {
    switch (part->kind) {
    case PART_CHILD:
        return node_equals(*(const Node *const *)a, *(const Node *const *)b, same_column, context);
    case PART_CHILDREN:
        return same_children(a, b, same_column, context);
    case PART_NAME:
        return same_name(*(const char *const *)a, *(const char *const *)b);
    case PART_NAMES:
        return same_names(a, b);
    case PART_VALUE:
        return same_value(a, b);
    case PART_TYPE:
        return type_equals(**(const Type *const *)a, **(const Type *const *)b);
    default:
        return memcmp(a, b, part->size) == 0;
    }
}

bool node_equals(const Node *a, const Node *b, ColumnMatcher same_column, void *context) {
    if (!a || !b || a->kind != b->kind || is_statement(a)) {
        return a == b;
    }
    if (a->kind == NODE_COLUMN && same_column) {
        return same_column(a, b, context);
    }
    for (const Part *part = LAYOUTS[a->kind]; part->kind != PART_END; part++) {
        if (!same_part(part, part_of(a, part), part_of(b, part), same_column, context)) {
            return false;
        }
    }
    return true;
}
