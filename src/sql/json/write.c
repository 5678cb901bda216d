/* The algebra to JSON. Unset fields are left out. */
#include "sql/json/json.h"
#include "sql/json/shape.h"

#include <jansson.h>
#include <string.h>

typedef VECTOR(uint64_t) Counts;

static json_t *write_node(Parser *parser, const Node *node);
static json_t *write_members(Parser *parser, const Shape *shape, const void *object, json_t *json);

static json_t *finish_string(Buffer *text) {
    json_t *json = json_stringn(buffer_text(text), text->length);
    buffer_release(text);
    return json;
}

/* Null in place of an empty list or object. */
static json_t *unless_empty(json_t *json) {
    if (json_array_size(json) + json_object_size(json) > 0) {
        return json;
    }
    json_decref(json);
    return NULL;
}

static json_t *write_names(const char *const *names, size_t count, bool as_columns) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, as_columns
                                        ? json_pack("{ssss}", "opType", "Column", "name", names[i])
                                        : json_string(names[i]));
    }
    return unless_empty(list);
}

/* Joined by dots, unless a part holds one. */
static json_t *write_qualifier(const char *const *parts, size_t count) {
    Buffer text = {0};
    bool is_plain = count > 0;
    for (size_t i = 0; i < count; i++) {
        is_plain = is_plain && !strchr(parts[i], '.');
        buffer_printf(&text, "%s%s", i > 0 ? "." : "", parts[i]);
    }
    if (is_plain) {
        return finish_string(&text);
    }
    buffer_release(&text);
    return write_names(parts, count, false);
}

static json_t *write_path(const TextList *parts, json_t *owner) {
    if (parts->count == 0) {
        return NULL;
    }
    json_object_set_new(owner, "qualifier", write_qualifier(parts->items, parts->count - 1));
    return json_string(parts->items[parts->count - 1]);
}

static json_t *write_literal(const Literal *literal, json_t *owner) {
    Buffer text = {0};
    const char *value_type = literal_to_text(&text, literal);
    if (literal->value.kind != VALUE_NULL) {
        json_object_set_new(owner, "value", finish_string(&text));
    }
    json_object_set_new(owner, "valueType", json_string(value_type));
    return NULL;
}

static json_t *write_type(Type type) {
    Buffer text = {0};
    type_to_text(&text, type);
    return finish_string(&text);
}

static json_t *write_count(Parser *parser, uint64_t count) {
    parser_refuse(parser, count > INT64_MAX ? "a count of 2^63 or more in the algebra" : NULL);
    return json_integer((json_int_t)count);
}

static json_t *write_counts(Parser *parser, const Counts *counts) {
    json_t *list = json_array();
    for (size_t i = 0; i < counts->count; i++) {
        json_array_append_new(list, write_count(parser, counts->items[i]));
    }
    return unless_empty(list);
}

static json_t *write_bytes(Parser *parser, Slice bytes) {
    parser_refuse(parser,
                  utf8_is_valid(bytes) ? NULL : "a separator that is not UTF-8 in the algebra");
    return bytes.length > 0 ? json_stringn(bytes.data, bytes.length) : NULL;
}

static json_t *write_properties(const Properties *properties) {
    json_t *json = json_object();
    for (size_t i = 0; i < properties->count; i++) {
        json_object_set_new(json, properties->items[i].key,
                            json_string(properties->items[i].value));
    }
    return unless_empty(json);
}

static json_t *write_children(Parser *parser, const Nodes *children) {
    json_t *list = json_array();
    for (size_t i = 0; i < children->count; i++) {
        json_array_append_new(list, write_node(parser, children->items[i]));
    }
    return unless_empty(list);
}

static json_t *write_records(Parser *parser, const Shape *shape, const AnyVector *records) {
    json_t *list = json_array();
    for (size_t i = 0; i < records->count; i++) {
        json_array_append_new(
            list, write_members(parser, shape, records->items + i * shape->size, json_object()));
    }
    return unless_empty(list);
}

/* NULL for one that is unset. */
static json_t *write_member(Parser *parser, const Member *member, const void *field,
                            json_t *owner) {
    const TextList *names = field;
    switch (member->kind) {
    case MEMBER_CHILD:
        return write_node(parser, *(const Node *const *)field);
    case MEMBER_CHILDREN:
        return write_children(parser, field);
    case MEMBER_NAME:
    case MEMBER_LOWER_NAME:
    case MEMBER_TEXT:
        return json_string(*(const char *const *)field);
    case MEMBER_NAMES:
    case MEMBER_COLUMNS:
        return write_names(names->items, names->count, member->kind == MEMBER_COLUMNS);
    case MEMBER_FLAG:
        return *(const bool *)field ? json_true() : NULL;
    case MEMBER_TRUTH:
    case MEMBER_OPPOSITE:
        return json_boolean(*(const bool *)field == (member->kind == MEMBER_TRUTH));
    case MEMBER_COUNT:
        return member->required || *(const uint64_t *)field > 0
                   ? write_count(parser, *(const uint64_t *)field)
                   : NULL;
    case MEMBER_COUNTS:
        return write_counts(parser, field);
    case MEMBER_CHOICE:
        return json_string(member->choices[*(const unsigned *)field]);
    case MEMBER_NULL_ORDER:
        return *(const NullOrder *)field == NULLS_LOWEST
                   ? NULL
                   : json_boolean(*(const NullOrder *)field == NULLS_FIRST);
    case MEMBER_BYTES:
        return write_bytes(parser, *(const Slice *)field);
    case MEMBER_TYPE:
        return write_type(*(const Type *)field);
    case MEMBER_CAST_TYPE:
        return write_type(**(const Type *const *)field);
    case MEMBER_PROPERTIES:
        return write_properties(field);
    case MEMBER_RECORD: {
        json_t *record = write_members(parser, member->shape, field, json_object());
        return member->required ? record : unless_empty(record);
    }
    case MEMBER_RECORDS:
        return write_records(parser, member->shape, field);
    case MEMBER_PATH:
        return write_path(field, owner);
    case MEMBER_LITERAL:
        return write_literal(field, owner);
    case MEMBER_QUALIFIER:
        return write_qualifier(names->items, names->count);
    case MEMBER_COMPANION:
        break;
    }
    return NULL;
}

static json_t *write_members(Parser *parser, const Shape *shape, const void *object, json_t *json) {
    for (size_t i = 0; i < shape->member_count; i++) {
        const Member *member = &shape->members[i];
        /* Jansson sets nothing for a NULL value. */
        json_object_set_new(
            json, member->key,
            write_member(parser, member, (const char *)object + member->offset, json));
    }
    return json;
}

static bool selects_all(const Projection *select) {
    const Node *first = select->targets.items[0]->target.expression;
    return select->targets.count == 1 && first->kind == NODE_STAR && first->column.parts.count == 0;
}

static bool needs_label(Arena *arena, const Target *target) {
    return !target->alias && target->aliases.count == 0 &&
           strcmp(target->label, default_label(arena, target->expression)) != 0;
}

static json_t *write_node(Parser *parser, const Node *node) {
    if (!node || parser->failed) {
        return NULL;
    }
    if (node->kind >= node_shape_count || !node_shapes[node->kind].name) {
        parser_fail(
            parser, ERROR_NOT_SUPPORTED,
            "%s has no JSON algebra; queries, CREATE TABLE and statements that change rows do",
            node_kind_name(node->kind));
        return NULL;
    }
    const Shape *shape = &node_shapes[node->kind];
    json_t *json = shape->untagged ? json_object() : json_pack("{ss}", "opType", shape->name);
    bool is_all = node->kind == NODE_PROJECTION && selects_all(&node->projection);
    if (node->kind == NODE_PROJECTION) {
        json_object_set_new(json, "all", json_boolean(is_all));
    }
    /* Every statement's structure hangs from the same place in the union. */
    write_members(parser, shape, shape->size > 0 ? (const void *)node->insert : node, json);
    if (is_all) {
        json_object_del(json, "targets");
    } else if (node->kind == NODE_TARGET && !needs_label(parser->arena, &node->target)) {
        json_object_del(json, "label");
    }
    return json;
}

static int append_json(const char *text, size_t size, void *buffer) {
    buffer_append(buffer, text, size);
    return 0;
}

const char *algebra_to_json(Parser *parser, const Node *statement) {
    json_t *json = write_node(parser, statement);
    Buffer text = {0};
    if (json) {
        json_dump_callback(json, append_json, &text, 0);
    }
    json_decref(json);
    return buffer_finish(&text, parser->arena);
}
