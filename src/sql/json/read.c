/* JSON to the algebra. As in the parser, the first failure sticks. */
#include "sql/json/json.h"
#include "sql/json/shape.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

enum {
    MAX_JSON_SIZE = 16 << 20,
    /* A statement's own nodes stand above trees of the full depth. */
    MAX_NESTING = NODE_MAX_DEPTH + 8,
    QUOTED_LENGTH = 64,
    SHOWN_STEPS = 24,
};

typedef VECTOR(uint64_t) Counts;

/* A JSON value, and the way to it. */
typedef struct Place {
    json_t *json; /* NULL if it is absent */
    const struct Place *parent;
    const char *key; /* NULL in a list */
    size_t index;
} Place;

static const Node *read_node(Parser *parser, const Place *place, Role role);
static void read_members(Parser *parser, const Place *place, const Shape *shape, void *object);

static Place member_of(const Place *place, const char *key) {
    json_t *json = json_object_get(place->json, key);
    return (Place){.json = json_is_null(json) ? NULL : json, .parent = place, .key = key};
}

static Place item_of(const Place *place, size_t index) {
    return (Place){.json = json_array_get(place->json, index), .parent = place, .index = index};
}

static void append_path(Buffer *path, const Place *place, size_t steps) {
    if (!place->parent || steps == 0) {
        buffer_append_text(path, place->parent ? "$." : "$");
        return;
    }
    append_path(path, place->parent, steps - 1);
    if (place->key) {
        buffer_printf(path, ".%s", place->key);
    } else {
        buffer_printf(path, "[%zu]", place->index);
    }
}

static PRINTF_LIKE(3, 4) void reject(Parser *parser, const Place *place, const char *format, ...) {
    if (parser->failed) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *fault = arena_vprintf(parser->arena, format, arguments);
    va_end(arguments);
    Buffer path = {0};
    append_path(&path, place, SHOWN_STEPS);
    parser_fail(parser, ERROR_BAD_ARGUMENT, "Bad algebra at %s: %s",
                buffer_finish(&path, parser->arena), fault);
}

static const char *shortened(Parser *parser, const char *text) {
    Slice start = {text, strnlen(text, QUOTED_LENGTH)};
    return arena_slice_text(parser->arena, (Slice){text, utf8_valid_length(start)});
}

static Slice read_bytes(Parser *parser, const Place *place) {
    if (!json_is_string(place->json)) {
        reject(parser, place, "expected a string");
        return slice_of("");
    }
    return arena_slice(parser->arena,
                       (Slice){json_string_value(place->json), json_string_length(place->json)});
}

static const char *read_string(Parser *parser, const Place *place) {
    Slice text = read_bytes(parser, place);
    if (memchr(text.data, '\0', text.length)) {
        reject(parser, place, "only a Literal's value may hold a NUL");
    }
    return text.data;
}

static const char *checked_name(Parser *parser, const Place *place, const char *name) {
    if (utf8_character_count(slice_of(name)) > MAX_NAME_CHARACTERS) {
        reject(parser, place, "a name has at most %d characters", MAX_NAME_CHARACTERS);
    }
    return name;
}

static bool read_truth(Parser *parser, const Place *place) {
    if (place->json && !json_is_boolean(place->json)) {
        reject(parser, place, "expected true or false");
    }
    return json_is_true(place->json);
}

static uint64_t read_natural(Parser *parser, const Place *place) {
    if (!json_is_integer(place->json) || json_integer_value(place->json) < 0) {
        reject(parser, place, "expected a whole number that is not negative");
        return 0;
    }
    return (uint64_t)json_integer_value(place->json);
}

static unsigned read_choice(Parser *parser, const Place *place, const Member *member) {
    const char *name = read_string(parser, place);
    Buffer *valid = buffer_create(parser->arena);
    for (unsigned i = 0; i < member->choice_count; i++) {
        if (member->choices[i] && strcmp(member->choices[i], name) == 0) {
            return i;
        }
        if (member->choices[i]) {
            buffer_printf(valid, "%s%s", valid->length > 0 ? ", " : "", member->choices[i]);
        }
    }
    reject(parser, place, "expected one of %s", buffer_text(valid));
    return 0;
}

static Type read_type(Parser *parser, const Place *place) {
    Type type = {0};
    Error error = {0};
    if (!parse_type(parser->arena, read_bytes(parser, place), &type, &error)) {
        reject(parser, place, "%s", error.message);
    }
    return type;
}

static void read_properties(Parser *parser, const Place *place, Properties *properties) {
    if (!json_is_object(place->json)) {
        reject(parser, place, "expected an object of strings");
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(place->json, key, value) {
        Place entry = {.json = value, .parent = place, .key = shortened(parser, key)};
        if (!parser->failed) {
            parser_set_property(parser, properties, arena_text(parser->arena, key),
                                read_string(parser, &entry));
        }
    }
}

static void read_literal(Parser *parser, const Place *place, Literal *literal) {
    Place type_place = member_of(place->parent, "valueType");
    const char *value_type = read_string(parser, &type_place);
    if (parser->failed || (!place->json && strcmp(value_type, "Null") == 0)) {
        return;
    }
    Slice text = slice_of(json_is_true(place->json) ? "true" : "false");
    if (json_is_integer(place->json)) {
        text = slice_of(arena_printf(parser->arena, "%lld", json_integer_value(place->json)));
    } else if (!json_is_boolean(place->json)) {
        text = read_bytes(parser, place);
    }
    if (!literal_from_text(parser->arena, value_type, text, literal)) {
        reject(parser, place, "this is no value of the valueType '%s'",
               shortened(parser, value_type));
    }
}

static const char *read_listed_name(Parser *parser, const Place *place, MemberKind kind) {
    if (kind != MEMBER_COLUMNS || json_is_string(place->json)) {
        return checked_name(parser, place, read_string(parser, place));
    }
    const Node *column = read_node(parser, place, ROLE_COLUMN);
    if (parser->failed || column->column.parts.count > 1) {
        reject(parser, place, "this Column takes no qualifier");
        return "";
    }
    return column->column.parts.items[0];
}

static void read_item(Parser *parser, const Place *place, const Member *member, void *list) {
    Arena *arena = parser->arena;
    if (member->kind == MEMBER_CHILDREN) {
        vector_push(arena, (Nodes *)list, read_node(parser, place, member->role));
    } else if (member->kind == MEMBER_COUNTS) {
        vector_push(arena, (Counts *)list, read_natural(parser, place));
    } else if (member->kind == MEMBER_RECORDS) {
        AnyVector *records = list;
        size_t size = member->shape->size;
        records->items =
            arena_grow(arena, records->items, records->count, &records->capacity, size);
        read_members(parser, place, member->shape,
                     memset(records->items + size * records->count++, 0, size));
    } else {
        vector_push(arena, (TextList *)list, read_listed_name(parser, place, member->kind));
    }
}

static void read_list(Parser *parser, const Place *place, const Member *member, void *list) {
    if (!json_is_array(place->json) || (member->required && json_array_size(place->json) == 0)) {
        reject(parser, place, "expected a list%s", member->required ? " that is not empty" : "");
    }
    for (size_t i = 0; !parser->failed && i < json_array_size(place->json); i++) {
        Place item = item_of(place, i);
        read_item(parser, &item, member, list);
    }
}

static void read_qualifier(Parser *parser, const Place *place, TextList *parts) {
    if (json_is_array(place->json)) {
        read_list(parser, place, &(Member){.kind = MEMBER_NAMES}, parts);
    } else if (place->json) {
        Slice rest = slice_of(read_string(parser, place));
        for (Slice part; slice_split(&rest, '.', &part);) {
            vector_push(parser->arena, parts,
                        checked_name(parser, place, arena_slice_text(parser->arena, part)));
        }
    }
}

static void read_path(Parser *parser, const Place *place, TextList *parts) {
    Place qualifier = member_of(place->parent, "qualifier");
    read_qualifier(parser, &qualifier, parts);
    if (place->json || parts->count > 0) {
        vector_push(parser->arena, parts, checked_name(parser, place, read_string(parser, place)));
    }
}

static void read_member(Parser *parser, const Place *place, const Member *member, void *field) {
    switch (member->kind) {
    case MEMBER_CHILD:
        *(const Node **)field = read_node(parser, place, member->role);
        break;
    case MEMBER_CHILDREN:
    case MEMBER_NAMES:
    case MEMBER_COLUMNS:
    case MEMBER_COUNTS:
    case MEMBER_RECORDS:
        read_list(parser, place, member, field);
        break;
    case MEMBER_NAME:
        *(const char **)field = checked_name(parser, place, read_string(parser, place));
        break;
    case MEMBER_LOWER_NAME:
        *(const char **)field =
            parser_recase(parser, checked_name(parser, place, read_string(parser, place)), tolower);
        break;
    case MEMBER_TEXT:
        *(const char **)field = read_string(parser, place);
        break;
    case MEMBER_FLAG:
    case MEMBER_TRUTH:
    case MEMBER_OPPOSITE:
        *(bool *)field = read_truth(parser, place) != (member->kind == MEMBER_OPPOSITE);
        break;
    case MEMBER_COUNT:
        *(uint64_t *)field = read_natural(parser, place);
        break;
    case MEMBER_CHOICE:
        *(unsigned *)field = read_choice(parser, place, member);
        break;
    case MEMBER_NULL_ORDER:
        *(NullOrder *)field = read_truth(parser, place) ? NULLS_FIRST : NULLS_LAST;
        break;
    case MEMBER_BYTES:
        *(Slice *)field = read_bytes(parser, place);
        break;
    case MEMBER_TYPE:
        *(Type *)field = read_type(parser, place);
        break;
    case MEMBER_CAST_TYPE: {
        Type type = read_type(parser, place);
        *(const Type **)field = arena_copy(parser->arena, &type, sizeof type);
        break;
    }
    case MEMBER_PROPERTIES:
        read_properties(parser, place, field);
        break;
    case MEMBER_RECORD:
        read_members(parser, place, member->shape, field);
        break;
    case MEMBER_PATH:
        read_path(parser, place, field);
        break;
    case MEMBER_LITERAL:
        read_literal(parser, place, field);
        break;
    case MEMBER_QUALIFIER:
        read_qualifier(parser, place, field);
        break;
    case MEMBER_COMPANION:
        break;
    }
}

static bool has_key(const Shape *shape, const char *key) {
    for (size_t i = 0; i < shape->member_count; i++) {
        if (strcmp(shape->members[i].key, key) == 0) {
            return true;
        }
    }
    return strcmp(key, "opType") == 0 || (shape->negatable && strcmp(key, "not") == 0);
}

static void check_keys(Parser *parser, const Place *place, const Shape *shape) {
    if (!json_is_object(place->json)) {
        reject(parser, place, "expected an object");
    }
    for (void *entry = json_object_iter(place->json); entry && !parser->failed;
         entry = json_object_iter_next(place->json, entry)) {
        const char *key = json_object_iter_key(entry);
        if (!has_key(shape, key)) {
            Place unknown = {.parent = place, .key = shortened(parser, key)};
            reject(parser, &unknown, "%s has no such field", shape->name);
        }
    }
}

static void read_members(Parser *parser, const Place *place, const Shape *shape, void *object) {
    check_keys(parser, place, shape);
    for (size_t i = 0; !parser->failed && i < shape->member_count; i++) {
        const Member *member = &shape->members[i];
        Place inner = member_of(place, member->key);
        parser->in_on_duplicate |= strcmp(member->key, "onDuplicate") == 0;
        if (!inner.json && member->required) {
            reject(parser, &inner, "%s needs this field", shape->name);
        } else if (inner.json || member->kind == MEMBER_PATH || member->kind == MEMBER_LITERAL) {
            read_member(parser, &inner, member, (char *)object + member->offset);
        }
    }
    const char *fault = shape->finish && !parser->failed ? shape->finish(parser, object) : NULL;
    if (fault) {
        reject(parser, place, "%s", fault);
    }
}

static const Shape *find_shape(Parser *parser, const Place *place, Role role) {
    Place tag = member_of(place, "opType");
    if (!tag.json && (role == ROLE_SORT_KEY || role == ROLE_WHEN)) {
        return &node_shapes[role == ROLE_WHEN ? NODE_WHEN : NODE_SORT_KEY];
    }
    if (!tag.json) {
        reject(parser, place, "expected %s, as an object with an opType", role_description(role));
        return NULL;
    }
    const char *name = read_string(parser, &tag);
    for (size_t i = 0; i < node_shape_count; i++) {
        bool fits = i != NODE_IN_SUBQUERY || json_object_get(place->json, "subquery");
        if (fits && node_shapes[i].name && strcmp(node_shapes[i].name, name) == 0) {
            return &node_shapes[i];
        }
    }
    reject(parser, &tag, "'%s' is no opType", shortened(parser, name));
    return NULL;
}

/* In messages, a node's text is its opType. */
static const Node *place_node(Parser *parser, const Node *node) {
    Token start = {.position = {1, 1}, .text = slice_of(node_shapes[node->kind].name)};
    parser->taken_end = start.text.data + start.text.length;
    return parser_node(parser, &start, node);
}

/* "all": true stands for the one target `*`. */
static void expand_all(Parser *parser, const Place *place) {
    Place all = member_of(place, "all");
    if (!read_truth(parser, &all)) {
        return;
    }
    if (json_array_size(json_object_get(place->json, "targets")) > 0) {
        reject(parser, &all, "a Projection of all columns has no targets");
    }
    json_object_set_new(place->json, "targets",
                        json_pack("[{sss{ss}}]", "opType", "Target", "expr", "opType", "Asterisk"));
}

/* An Aggregation with targets is short for a Projection of them over it. */
static const Node *project_targets(Parser *parser, const Place *place, Node *aggregation) {
    Place targets = member_of(place, "targets");
    bool has_groups =
        aggregation->aggregation.groups.count + aggregation->aggregation.sets.count > 0;
    const Node *child =
        has_groups ? place_node(parser, aggregation) : aggregation->aggregation.child;
    const Place *owner = place->parent;
    while (owner && json_object_get(owner->json, "child") &&
           !json_object_get(owner->json, "targets")) {
        owner = owner->parent;
    }
    bool repeats_projection = place->key && strcmp(place->key, "child") == 0 && owner &&
                              json_equal(targets.json, json_object_get(owner->json, "targets"));
    if (!targets.json || repeats_projection) {
        if (!has_groups && !(repeats_projection && child)) {
            reject(parser, place, "an Aggregation needs groups or targets");
            return parser_no_node();
        }
        return child;
    }
    Node select = {.kind = NODE_PROJECTION, .projection = {.child = child}};
    read_list(parser, &targets,
              &(Member){.kind = MEMBER_CHILDREN, .role = ROLE_TARGET, .required = true},
              &select.projection.targets);
    const char *fault = parser->failed ? NULL : finish_projection(parser, &select);
    if (fault) {
        reject(parser, place, "%s", fault);
    }
    return place_node(parser, &select);
}

static const Node *read_shaped(Parser *parser, const Place *place, const Shape *shape) {
    Node node = {.kind = (NodeKind)(shape - node_shapes)};
    void *object = &node;
    if (shape->size > 0) {
        /* Every statement's structure hangs from the same place in the union. */
        object = arena_allocate(parser->arena, 1, shape->size);
        node.insert = object;
    }
    if (node.kind == NODE_PROJECTION) {
        expand_all(parser, place);
    }
    read_members(parser, place, shape, object);
    if (node.kind == NODE_AGGREGATION && !parser->failed) {
        return project_targets(parser, place, &node);
    }
    Place negation = member_of(place, "not");
    const Node *placed = place_node(parser, &node);
    return read_truth(parser, &negation)
               ? place_node(parser, &(Node){.kind = NODE_NOT, .unary = {placed}})
               : placed;
}

static const Node *read_node(Parser *parser, const Place *place, Role role) {
    const Shape *shape = find_shape(parser, place, role);
    if (++parser->nesting > MAX_NESTING) {
        reject(parser, place, "the tree is more than %d levels deep", NODE_MAX_DEPTH);
    }
    const Node *node =
        shape && !parser->failed ? read_shaped(parser, place, shape) : parser_no_node();
    parser->nesting--;
    bool lacks_list = (role == ROLE_TABLES || role == ROLE_CLAUSE) &&
                      node->kind != NODE_RELATION_LIST && role_admits(ROLE_TABLE, node);
    if (lacks_list) {
        Node list = {.kind = NODE_RELATION_LIST};
        vector_push(parser->arena, &list.list, node);
        node = place_node(parser, &list);
    }
    if (shape && !parser->failed && !role_admits(role, node)) {
        reject(parser, place, "expected %s, which this %s is not", role_description(role),
               shape->name);
    }
    return parser->failed ? parser_no_node() : node;
}

const Node *algebra_from_json(Parser *parser, Slice text) {
    if (text.length > MAX_JSON_SIZE) {
        parser_fail(parser, ERROR_TOO_BIG_SELECT,
                    "The algebra is larger than %d MB; split it into several statements",
                    MAX_JSON_SIZE >> 20);
    }
    if (parser->failed) {
        return parser_no_node();
    }
    json_error_t fault;
    Place root = {.json = json_loadb(text.data, text.length,
                                     JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault)};
    if (!root.json) {
        parser_fail(parser, ERROR_INVALID_JSON,
                    "The algebra is not valid JSON at line %d, column %d: %s", fault.line,
                    fault.column, fault.text);
        return parser_no_node();
    }
    /* Making nodes moves the parser's place in its text, so a copy does it. */
    Parser reader = parser_start(parser->arena, (Script){0}, parser->lexer.options, parser->error);
    const Node *statement = read_node(&reader, &root, ROLE_STATEMENT);
    json_decref(root.json);
    parser->parameter_count = reader.parameter_count;
    if (reader.failed) {
        parser_fail(parser, parser->error->code, "%s", parser->error->message);
    }
    return statement;
}
