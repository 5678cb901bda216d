/* One description of each node's JSON form, which the reader and the writer both follow. */
#pragma once

#include "sql/parser.h"

/* What may stand in a place. */
typedef enum Role {
    ROLE_EXPRESSION,
    ROLE_CELL,     /* an expression, or DEFAULT */
    ROLE_SELECTED, /* an expression, or a Star */
    ROLE_CONSTANT,
    ROLE_LITERAL,
    ROLE_OFFSET, /* a constant, or an Interval */
    ROLE_COLUMN,
    ROLE_LOADED, /* a Column or a Variable */
    ROLE_CALL,
    ROLE_ROW,
    ROLE_WHEN,
    ROLE_TARGET,
    ROLE_SORT_KEY,
    ROLE_WINDOW,
    ROLE_FRAME,
    ROLE_SAMPLE,
    ROLE_COMMON_TABLE,
    ROLE_QUERY,
    ROLE_CLAUSE, /* what a Projection stands over, or a query */
    ROLE_TABLE,  /* what FROM holds */
    ROLE_TABLES, /* a RelationList */
    ROLE_WITH_BODY,
    ROLE_INSERT,
    ROLE_STATEMENT,
} Role;

/* The comments give the field's type. */
typedef enum MemberKind {
    MEMBER_CHILD,      /* const Node * */
    MEMBER_CHILDREN,   /* Nodes */
    MEMBER_NAME,       /* const char * */
    MEMBER_LOWER_NAME, /* the same, put in lower case */
    MEMBER_TEXT,       /* the same, of any length */
    MEMBER_NAMES,      /* TextList */
    MEMBER_COLUMNS,    /* the same, written as Column nodes */
    MEMBER_FLAG,       /* bool, left out if false */
    MEMBER_TRUTH,      /* bool, always written */
    MEMBER_OPPOSITE,   /* the same, negated */
    MEMBER_COUNT,      /* 64 bits, not negative */
    MEMBER_COUNTS,     /* a vector of those */
    MEMBER_CHOICE,     /* an enum */
    MEMBER_NULL_ORDER, /* NullOrder */
    MEMBER_BYTES,      /* Slice */
    MEMBER_TYPE,       /* Type */
    MEMBER_CAST_TYPE,  /* const Type * */
    MEMBER_PROPERTIES, /* Properties */
    MEMBER_RECORD,     /* a structure */
    MEMBER_RECORDS,    /* a vector of them */
    MEMBER_PATH,       /* TextList: the key's string is the last part, after "qualifier" */
    MEMBER_LITERAL,    /* Literal: the key's value, with "valueType" */
    MEMBER_QUALIFIER,  /* TextList */
    MEMBER_COMPANION,  /* none: a key that another member reads */
} MemberKind;

typedef struct Shape Shape;

typedef struct Member {
    const char *key;
    MemberKind kind;
    size_t offset;
    bool required; /* a list must then not be empty */
    Role role;
    const Shape *shape;
    const char *const *choices; /* by the enum's value; some may be NULL */
    size_t choice_count;
} Member;

struct Shape {
    const char *name; /* a node's opType */
    const Member *members;
    size_t member_count;
    size_t size;    /* of a record or a statement's structure; 0 if the members are Node's own */
    bool negatable; /* "not": true puts a Not over it */
    bool untagged;  /* its place says what it is, so it is written without opType */
    /* Completes what has been read, and returns what is wrong with it as a whole; or NULL. */
    const char *(*finish)(Parser *parser, void *object);
};

/* The layout of every VECTOR. */
typedef VECTOR(char) AnyVector;

/* By NodeKind; one without a JSON form has no name (shapes.c). */
extern const Shape node_shapes[];
extern const size_t node_shape_count;

/* Rules (rules.c) */

bool role_admits(Role role, const Node *node);
/* "an expression": for messages. */
const char *role_description(Role role);
/* The label of a target that has none in its JSON. */
const char *default_label(Arena *arena, const Node *expression);

// clang-format off
#define FINISHERS(X) \
    X(parameter) X(inserted) X(collate) X(timestamp_diff) X(function) X(target) X(frame) \
    X(sample) X(projection) X(sort) X(aggregation) X(relation) X(join) X(table_name) X(insert) \
    X(update) X(delete) X(merge) X(merge_clause) X(layout) X(load_data) X(load_path) X(column) \
    X(key) X(transform) X(lake) X(directory) X(create_table)
// clang-format on
#define X(name) const char *finish_##name(Parser *parser, void *object);
FINISHERS(X)
#undef X

/* Values (value.c) */

/* Gives "valueType", and appends "value". */
const char *literal_to_text(Buffer *text, const Literal *literal);
bool literal_from_text(Arena *arena, const char *value_type, Slice text, Literal *literal);
